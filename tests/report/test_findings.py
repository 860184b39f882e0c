"""What the page says and shows, and the way from a finding to its ties and nodes."""

import re

import networkx as nx
import pytest

import mxdask as mx
from mxdask.analysis.findings import QUESTIONS, findings
from tests.support.browser import PHONE, column, opened, told
from tests.support.pages import LAYERS, LEADS, NODES, SHOCK, plain
from tests.support.waiting import soon


def bottom(page, selector):
    return max(
        each.bounding_box()["y"] + each.bounding_box()["height"]
        for each in page.locator(selector).all()
    )


def test_the_first_screen_has_three_answers_in_plain_words(page, results):
    answers = [own.findings[0].text for own in findings(results) if own.topic in QUESTIONS]
    assert page.locator(".answer").all_text_contents() == answers
    assert not [text for text in answers if ". " in text]
    assert page.locator("#answers svg").count() == 3
    assert bottom(page, "#answers article, #holds") <= 800
    assert "holds names and ties" in page.inner_text("#holds")
    assert not re.search(
        r"IINF|PageRank|MultiRank|entropy|null|--\w|\.csv|\bedge", page.inner_text("body")
    )
    page.click("#similarity-answer >> text=Method and caveats")
    assert page.locator("#similarity-method p").first.is_visible()


def test_no_term_comes_before_its_definition(page):
    text = page.evaluate("""() => {
        for (const term of document.querySelectorAll("dfn")) term.prepend("§");
        for (const part of document.querySelectorAll("h1, h2, nav")) part.remove();
        return document.body.innerText.toLowerCase();
    }""")
    for term in ("node", "layer", "snapshot", "community", "bits", "surprise", "effect"):
        assert text[text.index(term) - 1] == "§", term


def test_a_phone_s_first_screen_has_the_three_sentences(browser, report):
    with opened(browser, report, **PHONE) as page:
        assert bottom(page, ".answer") <= PHONE["height"]
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize(
    ("snapshots", "couplings"), [(9, ["ab", "cd"]), (2, ["ab", "cd"]), (9, []), (2, [])]
)
def test_text_tables_and_figures_name_the_same_significant_pairs(page_of, snapshots, couplings):
    planted = [(*pair, 0.3) for pair in couplings]
    net = mx.generate(nodes=400, layers=[*"abcd"], snapshots=snapshots, couplings=planted)
    results = mx.analyze(net, similarity_layers=2, permutations=2)
    test = results["lead_lag" if snapshots > 2 else "influence_checks"].to_dataframe().reset_index()
    expected = set(test[test.significant][["source_layer", "target_layer"]].itertuples(index=False))
    assert expected >= set(map(tuple, couplings))
    verbs = "(?:leads|moves together with|shares ties with|→)"
    with page_of(results) as page:
        page.emulate_media(media="print")
        page.wait_for_selector("#repeat[open]")
        said = re.findall(f"“(.)” {verbs} “(.)”", page.inner_text("#influence .findings"))
        rows = zip(*(column(page, "tests", x) for x in ("From", "To", "Finding")), strict=True)
        listed = [
            (a, b) for a, b, found in rows if found not in ("no link found", "too few changes")
        ]
        page.emulate_media(media="screen")
        assert set(said) == set(listed) == expected
        for figure in ("influence-answer", "influence")[: 1 + bool(expected)]:
            assert set(re.findall(f"(.) {verbs} (.):", " ".join(told(page, figure)))) == expected
            assert page.locator(f"#{figure}-figure polygon").count() == len(expected)
        assert not re.search("signific|leads|link", " ".join(told(page, "steps")))


def test_text_tables_and_figures_name_the_same_alike_pairs(page_of):
    def offices(seed, shift):
        graph = nx.planted_partition_graph(4, 20, 0.4, 0.02, seed=seed)
        return [(a * shift % 80, b * shift % 80) for a, b in graph.edges]

    layers = {"a": offices(0, 1), "b": offices(1, 1), "c": offices(2, 37), "d": offices(3, 37)}
    with page_of(mx.analyze(mx.read(layers))) as page:
        said = re.findall("“(.)” and “(.)” have", page.inner_text("#similarity .findings"))
        rows = zip(
            *(column(page, "similarity", x) for x in ("Layer", "With", "Finding")), strict=True
        )
        assert (
            set(said)
            == {(a, b) for a, b, found in rows if found == "alike"}
            == {(*"ab",), (*"cd",)}
        )
        for figure in ("similarity-answer", "similarity"):
            alike = [text for text in told(page, figure) if text.endswith(", alike")]
            assert {(text[0], text[6]) for text in alike} == set(said)
        assert page.locator('#similarity-figure [data-mark]:not([fill="white"])').count() == 4
        assert page.locator("#tree-figure .join:not([stroke-dasharray])").count() == 2


def pairs_in(table, layer, time):
    rows = table[(table.layer == layer) & (table.time == time)]
    return set(map(frozenset, zip(rows.source, rows.target, strict=True)))


def listed_pairs(page):
    page.click("#details .more")
    return list(
        map(frozenset, zip(*(column(page, "details", x) for x in ("Node", "With")), strict=True))
    )


def test_a_finding_leads_to_its_ties(page, table):
    page.click("#influence-answer >> text=See the ties")
    source, target = re.findall("“(.*?)”", page.inner_text("#details-title"))
    assert (source, target) in LEADS
    pairs, years = listed_pairs(page), map(int, column(page, "details", "Last"))
    assert len(pairs) == 100
    for pair, year in zip(pairs, years, strict=True):
        formed = pairs_in(table, source, year - 1) - pairs_in(table, source, year - 2)
        assert pair in formed & pairs_in(table, target, year)
    page.keyboard.press("Escape")
    assert soon(lambda: page.evaluate("history.state.depth") == 0)
    assert page.evaluate("document.activeElement.textContent") == "See the ties"

    page.locator("#shocks .findings >> text=See the ties").first.click()
    year, source, target = SHOCK
    shared = pairs_in(table, source, year - 1) & pairs_in(table, target, year)
    assert f"For {len(shared)} pairs" in page.inner_text("#details")
    assert f"it had {len(shared)} of them" in page.inner_text("#shocks .findings")
    assert set(listed_pairs(page)) <= shared


def test_a_node_leads_to_its_ranks_community_and_neighbours(page, results, table):
    page.locator("#ranks-answer a[data-node]").nth(1).click()
    node = page.text_content("#details-title")
    assert node == results["multirank"].score.to_series().nlargest(2).index[1]
    ranks = results["pagerank"].score.to_pandas().rank(axis=1, ascending=False)[node]
    shown = dict(
        zip(column(page, "details", "Layer"), column(page, "details", "Rank"), strict=False)
    )
    assert shown == {layer: str(int(rank)) for layer, rank in ranks.items()}
    own = results["communities"].community.sel(node=node).to_series()
    community = re.search(
        r"Rank 2 of 200 nodes\. It is in community (\d+)", page.inner_text("#details")
    )
    assert int(community[1]) in own.mode().tolist()
    ties = table[(table.source == node) | (table.target == node)]
    others = ties.target.where(ties.source == node, ties.source)
    assert f"ties to {others.nunique()} neighbours" in page.inner_text("#details")
    weights = ties.groupby([others, "layer"]).weight.sum().nlargest(10)
    assert column(page, "details", "Weight") == [f"{weight:g}" for weight in weights]

    neighbour = page.locator('#details td[data-column="Neighbour"] button').first
    name = neighbour.text_content()
    neighbour.click()
    assert page.text_content("#details-title") == name
    page.go_back()
    assert page.text_content("#details-title") == node
    page.locator("#details p button").first.click()
    assert node in column(page, "details", "Node")


def test_the_drawn_ties_are_the_network_s(page_of):
    layers = {"talk": nx.barbell_graph(4, 1), "work": nx.path_graph(5), "rest": [(0, 8)]}
    with page_of(mx.analyze(mx.read(layers), permutations=5)) as page:
        page.click("#panels summary")
        for layer in ("work", "rest"):
            page.get_by_label(layer, exact=True).uncheck()
        names = [int(text.split(",")[0]) for text in told(page, "network")]
        dots = [page.locator(f'#network-figure [data-mark="{place}"]') for place in range(9)]
        places = [complex(*(float(dot.get_attribute(x)) for x in ("cx", "cy"))) for dot in dots]
        path = re.findall(r"([\d.]+),([\d.]+)", page.get_attribute("#network-figure path", "d"))
    ends = [
        min(names, key=lambda n: abs(places[names.index(n)] - complex(float(x), float(y))))
        for x, y in path
    ]
    assert nx.utils.edges_equal(list(zip(ends[::2], ends[1::2], strict=True)), layers["talk"].edges)


def test_labels_stay_text_in_every_view(page, results):
    assert page.title() == page.inner_text("h1") == LAYERS[0]
    for part in ("#layers-table", "#tests-table", "#similarity-table", "#panels", "#source"):
        assert [x for x in LAYERS if x not in page.text_content(part)] == [], part
    for figure in ("influence", "steps", "influence-answer"):
        assert [x for x in LAYERS if x not in plain(" ".join(told(page, figure)))] == [], figure
    for node in NODES:
        page.fill("#ranks-table input", node)
        page.click('#ranks-table td[data-column="Node"] button')
        assert page.text_content("#details-title") == node
        assert page.locator("img, main b:not(figcaption > b), dialog b, svg script").count() == 0
        page.click("#details-close")
        assert soon(lambda: page.evaluate("history.state.depth") == 0)
    said = [x for own in findings(results)[3:] for x in own.findings if x.kind != "method"]
    assert page.locator(".findings span").all_text_contents()[-len(said) :] == [
        x.text for x in said
    ]


def test_weak_findings_are_marked(page_of):
    rings = {"a": nx.ring_of_cliques(4, 6), "b": nx.gnm_random_graph(24, 30, seed=1)}
    results = mx.analyze(mx.read(rings), permutations=30)
    with page_of(results) as page:
        weak = [x.text for section in findings(results) for x in section.findings if x.weak]
        assert page.locator(".weak + span").all_text_contents() == weak != []


def test_what_does_not_apply_is_listed(page_of):
    with page_of(mx.analyze(mx.read({"karate": nx.karate_club_graph()}))) as page:
        assert "only one time" in page.inner_text("#influence-answer")
        assert "one layer" in page.inner_text("#similarity-answer")
        assert page.locator("#left-out dt").count() == 5
        assert page.inner_text("h1") == "A network with 1 kind of tie"
        assert column(page, "ranks", "Node")[:2] == ["33", "0"]


@pytest.mark.parametrize(
    "kept",
    [
        [],
        ["node_ties"],
        ["communities", "node_ties"],
        ["iinf", "lead_lag", "shocks", "finding_ties"],
        ["layer_similarity", "mutual_information", "change_points"],
        ["multiplex_pagerank", "pagerank", "aggregate_pagerank"],
    ],
    ids=" ".join,
)
def test_any_result_may_be_absent(page_of, results, kept):
    reasons = {f"no_{name}": "This was not asked for." for name in results if name not in kept}
    some = {name: results[name] for name in kept} | {
        "network": results["network"].assign_attrs(reasons)
    }
    with page_of(some) as page:
        assert "not asked for" in page.inner_text("#left-out")
        if "node_ties" in kept:
            page.locator("#network-figure svg").press("Home")
            page.keyboard.press("Enter")
            assert column(page, "details", "Neighbour")


def test_a_network_with_nothing_to_find_has_a_page(page_of):
    net = mx.read({(1, "a"): [(0, 1)], (1, "b"): [(1, 2)], (2, "a"): []})
    with page_of(mx.analyze(net)) as page:
        assert told(page, "history") == ["2: 0 bits, 0 ties in both"]


def test_without_ties_the_page_says_so(page_of, results):
    with page_of(results, ties=False) as page:
        assert "none of its ties" in page.inner_text("#holds")
        assert page.locator("#drawing, [data-ties]").count() == 0
        page.locator("#ranks-answer a[data-node]").first.click()
        assert "holds no ties" in page.inner_text("#details")


def test_shared_ties_name_their_snapshot(page, table):
    page.locator("#overlap .findings >> text=See the ties").first.click()
    first, second = re.findall("“(.*?)”", page.inner_text("#details-title"))
    shared = pairs_in(table, first, 2011) & pairs_in(table, second, 2011)
    about = f"For {len(shared)} pairs of nodes, they had a tie in both in 2011."
    assert about in page.inner_text("#details")


def test_without_a_ranking_no_node_is_called_leading(page_of, table):
    results = mx.analyze(mx.read(table), sections="communities")
    with page_of(results) as page:
        assert column(page, "communities", "Some nodes")
        assert "leading" not in page.inner_text("body").lower()


def test_long_labels_break_at_underscores(page_of):
    name = "Express_intent_to_negotiate"
    graph = nx.relabel_nodes(nx.star_graph(5), {0: name})
    with page_of(mx.analyze(mx.read({"a": graph}), sections="ranks"), **PHONE) as page:
        assert page.locator("#ranks-answer .answer wbr").count() == 3
        assert name in "".join(page.locator("#ranks-answer svg text").all_text_contents())

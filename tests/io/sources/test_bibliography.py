from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import mxdask as mx


def by_definition(papers, max_authors, self_citations, by_year):
    kept = {p.id: p for p in papers.itertuples() if 0 < len(set(p.authors)) <= max_authors}
    weights = Counter()
    for paper in kept.values():
        team, when = sorted(set(paper.authors)), (paper.year,) if by_year else ()
        for pair in combinations(team, 2):
            weights[(*pair, "collaboration", *when)] += 1 / (len(team) - 1)
        for cited in set(paper.references) & set(kept):
            for source, target in product(team, set(kept[cited].authors)):
                if self_citations or source != target:
                    weights[(source, target, "citation", *when)] += 1
    return weights, sorted({author for paper in kept.values() for author in paper.authors})


@pytest.mark.parametrize(("self_citations", "by_year"), [(False, False), (True, True)])
def test_layers_match_their_definition(self_citations, by_year):
    random = np.random.default_rng(1)
    papers = pd.DataFrame(
        {
            "id": range(60),
            "authors": [[f"a{i}" for i in random.integers(40, size=n % 6)] for n in range(60)],
            "references": [random.integers(70, size=n % 7).tolist() for n in range(60)],
            "year": random.choice([2000, 2001, 2003], 60),
        }
    )
    options = {"max_authors": 4, "self_citations": self_citations, "by_year": by_year}
    net = mx.read_bibliography(papers, **options)
    weights, authors = by_definition(papers, **options)
    assert net.nodes.tolist() == authors
    found = {tuple(row[:-1]): row[-1] for row in net.to_pandas().itertuples(index=False)}
    assert found == pytest.approx(dict(weights))
    assert not by_year or net.times.tolist() == [2000, 2001, 2002, 2003]


PAPERS = pd.DataFrame(
    {
        "DOI": ["10.1/AB", "10.1/cd"],
        "Authors": ["Ada, A.; Bö;", "Cy"],
        "References": [None, "https://doi.org/10.1/ab;10.1/Ab; 10.9/elsewhere"],
    }
)
EDGES = [
    ["Ada, A.", "Bö", "collaboration", 1],
    ["Cy", "Ada, A.", "citation", 1],
    ["Cy", "Bö", "citation", 1],
]


@pytest.mark.parametrize(
    ("title", "separator", "encoding"),
    [("", ",", "utf-8"), ("My papers\r\n\r\n", ";", "cp1252"), ("", "\t", "utf-16")],
)
def test_files_as_people_save_them(tmp_path, title, separator, encoding):
    text = title + PAPERS.to_csv(sep=separator, index=False)
    (tmp_path / "x.csv").write_bytes(text.encode(encoding))
    net = mx.read_bibliography(tmp_path / "x.csv")
    assert net.to_pandas().to_numpy().tolist() == EDGES
    assert "not in the table: 1." in repr(net)


def test_excel(tmp_path):
    PAPERS.to_excel(tmp_path / "x.xlsx", index=False, startrow=2)
    assert mx.read_bibliography(tmp_path / "x.xlsx").to_pandas().to_numpy().tolist() == EDGES


def test_parquet(tmp_path):
    PAPERS.to_parquet(tmp_path / "x.parquet")
    assert mx.read_bibliography(tmp_path / "x.parquet").to_pandas().to_numpy().tolist() == EDGES


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,authors,refs\n1,a,\n1,b,\n", {}, "line 3: the paper '1' is listed twice"),
        ("id,authors,refs\n1,a,b,c\n", {}, "line 2 has 4 cells"),
        ("id,authors,refs,year\n1,a,,soon\n", {"by_year": True}, "line 2: cannot read 'soon'"),
        ("id,authors,author names,refs\n", {}, "Choose with authors="),
        ("id,authors,refs\n1,a,\n", {"authors": "autors"}, "Did you mean 'authors'"),
        ("id,authors,refs\n1,a;b,\n", {"max_authors": 1}, "no paper with 1 to 1 authors"),
        ("", {}, "has no rows"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, options, message):
    (tmp_path / "x.csv").write_text(text)
    with pytest.raises(mx.InputError, match=message):
        mx.read_bibliography(tmp_path / "x.csv", **options)


@pytest.mark.parametrize("rows", ["1.0,a,\n2.0,b,1; 9\n", "1,a,\n2,b,1.0\n"])
def test_ids_that_were_written_as_floats_still_match(tmp_path, rows):
    (tmp_path / "x.csv").write_text(f"id,authors,refs\n{rows}")
    found = mx.read_bibliography(tmp_path / "x.csv").to_pandas()
    assert found.to_numpy().tolist() == [["b", "a", "citation", 1]]

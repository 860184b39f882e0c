"""The page's main paths in a second browser."""

from tests.support.pages import LAYERS, SHOCK, plain
from tests.support.waiting import soon

HOME, ENTER, ESCAPE = "\ue011", "\ue007", "\ue00c"


def test_the_page_works_in_firefox(firefox_tab, report, results, tmp_path):
    tab = firefox_tab
    tab.open(report)
    assert tab.evaluate("'ready' in document.body.dataset"), tab.messages
    assert tab.text("h1") == LAYERS[0]
    assert (
        tab.evaluate("document.querySelectorAll('figure:not(:has(svg [data-mark]))').length") == 0
    )

    tab.evaluate("document.querySelector('#ranks-answer svg').focus()")
    tab.type(HOME + ENTER)
    assert tab.text("#details[open] h2") == results["multirank"].score.idxmax().item()
    tab.type(ESCAPE)
    assert soon(lambda: tab.evaluate("history.state.depth") == 0)

    tab.click("#ranks-table input")
    tab.type("lukasz")
    tab.click("#time")
    assert not tab.text("#time-name").startswith(str(SHOCK[0]))
    tab.click("#shocks-table .links button:last-child")
    assert plain(tab.text("#pair-name")) == " → ".join(SHOCK[1:])
    assert tab.text("#history-figure .now") == str(SHOCK[0])

    # Firefox is the browser that fills in controls by itself on a reload.
    tab.click("#time")
    year = tab.text("#history-figure .now")
    tab.reload()
    assert tab.text("#history-figure .now") == year != str(SHOCK[0])
    assert tab.evaluate("document.getElementById('time').valueAsNumber") == int(year) - 2001
    assert tab.evaluate("document.querySelector('#ranks-table input').value") == "lukasz"
    assert tab.text("#ranks-table td.node") == "Łukasz"

    for button, ending, start in (
        ("#ranks-table .downloads button", "csv", "\ufeffRank,Node".encode()),
        ("#steps-figure .downloads button", "svg", b"<svg"),
        ("#steps-figure .downloads button:last-child", "png", b"\x89PNG"),
    ):
        tab.click(button)
        pattern = f"*.{ending}"
        assert soon(lambda: any(x.read_bytes().startswith(start) for x in tmp_path.glob(pattern)))  # noqa: B023

    rows = "document.querySelectorAll('#tests-table tbody tr').length"
    tab.evaluate(f"addEventListener('beforeprint', () => (window.rows = {rows}))")
    assert tab.send("browsingContext.print", pageRanges=[1])["data"]
    assert tab.evaluate("window.rows") == results["lead_lag"].p_value.count()
    assert tab.messages == []

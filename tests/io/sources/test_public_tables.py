"""Public data sets that come as tables."""

import pandas as pd
import pytest

import mxdask as mx
from tests.support.reading import added_up, edges, refusal


def test_icews_sample(shared):
    folder = shared / "icews-2005-2015"
    columns = {"source": 0, "layer": 1, "target": 2, "time": 3}
    net = mx.read(folder / "icews_*.txt", **columns, period="year")
    assert (len(net.nodes), len(net.layers), len(net.times)) == (6613, 224, 11)
    assert net.to_pandas().weight.sum() == 92_367
    assert 'Nicholas "Nick" Xenophon' in net.nodes


def test_icews_raw_by_country_and_cameo_root(shared):
    path = shared / "icews-raw" / "events.2018.sample.tab"
    columns = {"source": "Source Country", "target": "Target Country", "layer": "CAMEO Code"}
    assert "'NA'" in refusal(path, **columns)
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    assert len(rows) == 3705
    expected = added_up((r[4], r[10], r[6][:2], 1) for r in rows if "NA" not in (r[4], r[10]))
    assert edges(mx.read(path, **columns, missing=["NA"], layer_prefix=2)) == expected


def test_icews_countries(shared):
    path = shared / "icews-countries" / "icews_countries.csv.gz"
    net = mx.read(path, layer_columns=["verb*", "matl*"], directed=True)
    assert (len(net.nodes), len(net.layers), net.times[0], net.times[-1]) == (152, 4, 2002, 2014)
    into = mx.iinf(net.sel(time=[2012, 2013])).iinf.sel(time=2013).to_pandas()
    assert into.loc["verbCoop", "matlCoop"] == pytest.approx(0.035273601, abs=1e-9)
    assert into.loc["matlCoop", "verbCoop"] == pytest.approx(0.018631020, abs=1e-9)


def test_alliances(shared):
    path = shared / "alliances" / "atop_alliance.csv"
    net = mx.read(path, source="ccode1", target="ccode2", layer_columns=["atop_*"], directed=True)
    assert (len(net.nodes), net.times[0], net.times[-1]) == (207, 1815, 2018)
    assert net.summary.layers.edges.to_dict() == pd.read_csv(path).iloc[:, 3:].sum().to_dict()


def test_us_airports(shared):
    path = shared / "us-airports" / "usairports_edges.csv"
    net = mx.read(path, layer="carrier", weight="passengers", directed=True)
    table = pd.read_csv(path, keep_default_na=False)[["origin", "dest", "Carrier", "Passengers"]]
    assert len(net.layers) == 118
    assert edges(net) == added_up(table.itertuples(index=False), directed=True)

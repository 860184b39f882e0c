"""What the rankings with no order of layers have in common."""

import dask
import pytest
import xarray as xr

import mxdask as mx
from tests.support.commands import run
from tests.support.rankings import OPTIONS, TABLE, network
from tests.support.stores import appended

CALLS = {
    "functional_pagerank": {"overlap": 2},
    "multirank": {},
    "participation": {},
    "random_walk": {"seeds": ["n3", "n20"]},
    "versatility": {"replicas": "all"},
}


def all_of(net):
    return {name: getattr(mx, name)(net, **options) for name, options in CALLS.items()}


def test_an_appended_store_spread_over_a_cluster_changes_nothing(tmp_path, request):
    expected = all_of(network().sel(time=0))
    request.getfixturevalue("client"), request.getfixturevalue("tiny_chunks")
    late = TABLE.source.isin(["n0", "n11"]) | TABLE.target.isin(["n0", "n11"])
    net = appended(tmp_path / "store", [TABLE[~late], TABLE[late]], **OPTIONS).sel(time=0)
    for name, found in all_of(net).items():
        values = [each for each in found if each not in ("iterations", "error_bound", "residual")]
        xr.testing.assert_allclose(found[values], expected[name][values], atol=2e-9)


def test_they_can_be_compared_and_plotted():
    results = all_of(network().sel(time=0))
    compared = mx.compare_rankings(*results.values(), top=5)
    assert compared.ranking.values.tolist() == list(CALLS)
    best = results["multirank"].score.idxmax().item()
    assert compared["rank"].sel(ranking="multirank", node=best) == 1
    assert mx.plot.top_nodes(results["multirank"]).get_yticklabels()[0].get_text() == best
    assert len(mx.plot.score_distribution(results).get_legend().get_texts()) == len(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_each_is_a_command_and_can_be_swept(name, tmp_path):
    store = tmp_path / "people.mx"
    network().save(store)
    expected = getattr(mx, name)(network(), **CALLS[name])
    flags = [
        word
        for option, values in CALLS[name].items()
        for value in (values if isinstance(values, list) else [values])
        for word in (f"--{option}", str(value))
    ]
    run("measure", name, str(store), *flags, "-o", str(tmp_path / "one.zarr"))
    xr.testing.assert_allclose(mx.open_results(tmp_path / "one.zarr")[name], expected)
    plan = {
        "data": str(store),
        "output": tmp_path / "out",
        "run": [{"measure": name, **CALLS[name]}],
    }
    assert mx.sweep(plan).computed == 1
    swept, first = mx.open_results(tmp_path / "out")[name], next(iter(expected))
    assert swept[first].values == pytest.approx(expected[first].values, nan_ok=True)


def test_a_grid_of_weighted_seeds_is_labelled_by_its_nodes(tmp_path):
    network().save(tmp_path / "people.mx")
    walks = {"measure": "random_walk", "grid": {"seeds": [{"n1": 2, "n3": 1}, {"n4": 2, "n5": 1}]}}
    mx.sweep({"data": str(tmp_path / "people.mx"), "output": tmp_path / "out", "run": [walks]})
    swept = mx.open_results(tmp_path / "out")["random_walk"]
    assert swept.seeds.values.tolist() == ["n1=2,n3=1", "n4=2,n5=1"]


@pytest.mark.parametrize("name", ["versatility", "random_walk"])
def test_tables_and_sweeps_follow_the_nodes_and_not_all_replicas(name, tmp_path):
    net, store = network(), tmp_path / "people.mx"
    net.save(store)
    printed = run("measure", name, store, *(["--seeds", "n3"] if name == "random_walk" else []))
    assert len(printed.stdout.splitlines()) == 1 + len(net.times) * len(net.nodes)
    assert "no room for 'layer_score'" in printed.stderr
    job = {"measure": name, **CALLS[name]}
    with dask.config.set({"mxdask.task-counts": 2 * len(net.nodes)}):
        mx.sweep({"data": str(store), "output": tmp_path / "out", "run": [job]})
    assert set(mx.open_results(tmp_path / "out")[name].dims) == {"time", "node"}

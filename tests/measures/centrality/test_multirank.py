import pytest

import mxdask as mx
from tests.reference import centrality_twins
from tests.support.rankings import assert_close, matrices, network


@pytest.mark.parametrize(
    ("a", "s", "gamma", "weighted"), [(1, 1, 1, True), (0, -1, 0.5, True), (0, 1, 2, False)]
)
def test_it_equals_its_twin(a, s, gamma, weighted, chunking):
    result = mx.multirank(network(), a=a, s=s, gamma=gamma, weighted=weighted)
    for time in (0, 1):
        scores, influence = centrality_twins.multirank(matrices(time, weighted), a, s, gamma)
        assert_close(result.score.sel(time=time), scores)
        assert_close(result.influence.sel(time=time), influence)
    assert result.influence.sel(time=1, layer="L3") == 0
    assert result.score.sel(node="alone").sum() == 0


def test_not_converging_is_an_error(monkeypatch):
    monkeypatch.setattr("mxdask.measures.centrality.multirank._MOST_ITERATIONS", 3)
    with pytest.raises(mx.ConvergenceError, match=r"at 0.*after 3 iterations"):
        mx.multirank(network().sel(time=[0]))


def test_airlines_as_in_the_authors_program(shared):
    result = mx.multirank(mx.read(shared / "eu-air" / "EUAirTransportation_multiplex.edges"))
    airports, airlines = (result[name].to_series().nlargest(2) for name in ("score", "influence"))
    # That program stops while the values still move in the fifth decimal.
    assert airports.to_dict() == pytest.approx({"EGSS": 0.03322, "EDDM": 0.02229}, abs=2e-5)
    assert airlines.to_dict() == pytest.approx({"Ryanair": 0.20948, "Easyjet": 0.11111}, abs=1e-4)

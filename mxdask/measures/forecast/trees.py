"""The learner: XGBoost's boosted trees, which correct the log of each tie's first guess.

It always has one thread. Dask supplies the others, and the trees are then the same everywhere.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats
from mxdask.measures.forecast.features import COLUMN, Features

_PARAMETERS = {
    "objective": "binary:logistic",
    "base_score": 0.5,  # Unused, but estimating it fails if every example happened.
    "nthread": 1,
    "max_depth": 7,
    "max_bin": 64,
    "learning_rate": 0.1,
    "min_child_weight": 10,
    "reg_lambda": 50,
    "gamma": 2,
    "max_delta_step": 3,
}
_MOST_TREES, _PATIENCE = 200, 10
_SCORED_AT_ONCE = 1 << 14
_HELD_OUT = 10  # One example in so many tells when to stop.
_LEAST_GUESS = 1e-15  # For a node or a layer with no past.


class Examples(NamedTuple):
    features: Array
    happened: Bools
    margins: Floats  # The log odds that the trees start from.


def grown(parts: list[Examples]) -> bytes:
    """Trees for these examples, as JSON."""
    import xgboost

    features, happened, margins = (np.concatenate(field) for field in zip(*parts, strict=True))
    held = np.arange(len(margins)) % _HELD_OUT == 1
    options: dict[str, Any] = {"nthread": 1, "max_bin": _PARAMETERS["max_bin"]}
    training = xgboost.QuantileDMatrix(
        features[~held], happened[~held], base_margin=margins[~held], **options
    )
    checking = xgboost.DMatrix(features[held], happened[held], base_margin=margins[held], nthread=1)
    booster = xgboost.train(
        _PARAMETERS,
        training,
        _MOST_TREES,
        evals=[(checking, "held")],
        callbacks=[xgboost.callback.EarlyStopping(rounds=_PATIENCE, save_best=True)],
        verbose_eval=False,
    )
    return bytes(booster.save_raw("json"))


def probabilities(trees: bytes, features: Features) -> Floats:
    found = np.empty(len(features.ties))
    for start in range(0, len(found), _SCORED_AT_ONCE):
        table = features.table(start, start + _SCORED_AT_ONCE)
        odds = first_odds(table)
        found[start : start + len(table)] = loaded(trees).inplace_predict(table, base_margin=odds)
    return found


@lru_cache(maxsize=4)
def loaded(trees: bytes) -> Any:
    import xgboost

    booster = xgboost.Booster(model_file=bytearray(trees))
    booster.set_param({"nthread": 1})
    return booster


def first_odds(features: Array) -> Floats:
    return np.log(np.maximum(features[:, COLUMN["guess"]], _LEAST_GUESS, dtype=np.float64))

"""Lead and lag by its definition, one change at a time."""

from collections import defaultdict

import numpy as np
from scipy import stats


def cube_of(table, nodes, directed):
    """Weights by [layer, time, source, target], from a table with numbered times and nodes."""
    layers = sorted(table.layer.unique())
    cube = np.zeros((len(layers), table.time.max() + 1, nodes, nodes))
    for row in table[table.source != table.target].itertuples():
        at = layers.index(row.layer), row.time
        cube[at][row.source, row.target] += row.weight
        if row.layer not in directed:
            cube[at][row.target, row.source] += row.weight
    return cube


def _changes(source, target, time, lag):
    """By stratum: amount, contrast, precision, lone ends, mutual, outcome and the four controls."""
    amounts, strata = source[time] - source[time - 1], defaultdict(list)
    for i, j in np.argwhere(amounts):
        ends = [np.delete(amounts[i], j), np.delete(amounts[:, j], i)]
        ends = [others[others != 0] for others in ends]
        mean = amounts[amounts != 0].mean()
        contrast = amounts[i, j] - mean - sum(end.mean() - mean for end in ends if len(end))
        precision = 1 / (1 + sum(1 / max(len(end), 1) for end in ends))
        lone = sum(len(end) == 0 for end in ends)
        now = time + lag - 1
        past = [*target[[now, now - 1, max(now - 2, 0)], i, j], target[now, j, i]]
        row = amounts[i, j], contrast, precision, lone, amounts[j, i] != 0, target[now + 1, i, j]
        strata[tuple(value > 0 for value in past)].append([*row, *past])
    return [np.array(rows) for rows in strata.values()]


def _left(values, controls, weights):
    root = np.sqrt(weights)
    fit, _, rank, _ = np.linalg.lstsq(controls * root[:, None], values * root, rcond=1e-7)
    return values - controls @ fit, rank


def _step(source, target, time, lag):
    sums = defaultdict(float)
    for rows in _changes(source, target, time, lag):
        d, r, w, lone, mutual, outcome = rows.T[:6]
        controls = np.column_stack([np.ones(len(d)), rows[:, 6:]])
        y, left = (_left(each, controls, np.ones(len(d)))[0] for each in (outcome, d))
        found = {"n": len(d), "dd": d @ d, "w": w.sum(), "lone": w @ lone, "outcome": w @ outcome}
        found |= {"plain dy": d @ y, "plain dd": d @ left, "plain yy": y @ y}
        (y, rank), (left, _) = _left(outcome, controls, w), _left(d, controls, w)
        squares = w**2 * (1 + mutual)
        spread, size = squares * (r - np.average(r, weights=w)) ** 2, w.sum() ** 2 / squares.sum()
        spread *= size / max(size - rank, 0.5)
        found |= {"ry": w @ (r * y), "rd": w @ (r * left), "yy": w @ y**2}
        found |= {"robust": spread @ y**2, "pooled": spread.sum() * np.average(y**2, weights=w)}
        for name, value in found.items():
            sums[name] += value
    return sums


def estimate(source, target, lag, weighted, arcs_per_tie=2):
    """The effect, lift, lift's error and p-value; NaN where nothing can be compared."""
    source, target = (np.log1p(x) if weighted else 1.0 * (x > 0) for x in (source, target))
    steps = [_step(source, target, time, lag) for time in range(1, len(source) - lag)]

    def total(name):
        return sum(step[name] for step in steps)

    by_pair = max(total("robust"), total("pooled"))
    if min(by_pair, total("rd")) < 1e-9:
        return dict.fromkeys(["effect", "lift", "lift_error", "p_value", "floor"], np.nan)
    slope, noise = total("ry") / total("rd"), total("yy") / total("w")
    plain = total("plain dy") / total("plain dd") * noise / (total("plain yy") / total("n"))
    equal = total("rd") ** 2 / sum(step["rd"] ** 2 for step in steps)
    by_step = sum((step["ry"] - slope * step["rd"]) ** 2 for step in steps)
    error = max(by_pair, by_step * equal / max(equal - 1, 1)) ** 0.5 / total("rd")
    slope = min(slope, plain, key=abs) if slope * plain > 0 else 0
    moves = np.diff(target, axis=0)[: len(steps)]
    of_target = np.mean(moves[moves != 0] ** 2)
    typical = np.sqrt(total("dd") / total("n") * of_target)
    if total("plain yy") / of_target / arcs_per_tie < 10:
        typical = np.nan
    law = stats.t(max(equal - 1, 1)) if len(steps) >= 6 else stats.norm
    span, mean = 1 if weighted else 2, total("outcome") / total("w")
    return {
        "effect": span * slope,
        "lift": span * slope / mean,
        "lift_error": span * error / mean,
        "p_value": np.nan if np.isnan(typical) else law.sf(slope / error),
        "floor": span * 0.1 * (1 + total("lone") / total("w")) * noise / (2 * typical),
    }

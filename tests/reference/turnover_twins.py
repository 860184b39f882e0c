"""Change points from Python sets, one link at a time."""

import math
from itertools import product
from statistics import median


def tie_sets(table, directed):
    """By layer, each snapshot's ties."""
    times = sorted(set(table.time))
    ties = {layer: [set() for _ in times] for layer in sorted(set(table.layer))}
    for row in table.itertuples():
        if row.source != row.target:
            kind = tuple if row.layer in directed else frozenset
            ties[row.layer][times.index(row.time)].add(kind([row.source, row.target]))
    return ties


def shortfall(links):
    """The score, and the shares kept and usual, of links given as (found, usual, possible)."""
    found, usual, ties = map(sum, zip(*links, strict=True))
    repeats = 1 + (len(links) - 1) * usual / ties
    high, low = (math.asin(math.sqrt((x + repeats) / (ties + 2 * repeats))) for x in (usual, found))
    deviation = math.sqrt(repeats / ties + 0.0025 * usual / ties)
    return 2 * (high - low) / deviation, found / ties, usual / ties


def spread(values):
    return 1.4826 * median(abs(value - median(values)) for value in values)


def fitted(series, reach, scale, stride):
    """By (earlier, later) snapshot, each link that has neighbours on the side of the stride."""
    sizes = {
        (s, t): (len(series[s]), len(series[t]))
        for s, t in product(range(len(series)), repeat=2)
        if 0 < t - s <= reach and series[s] and series[t]
    }
    rates = {(s, t): len(series[s] & series[t]) / scale(both) for (s, t), both in sizes.items()}
    offsets = [stride * n for n in range(1, 20) if abs(stride * n) >= reach][:5]
    links = {}
    for (s, t), both in sizes.items():
        if near := [rates[s + by, t + by] for by in offsets if (s + by, t + by) in rates]:
            usual = min(median(near) * scale(both), *both)
            links[s, t] = len(series[s] & series[t]), usual, min(both)
    return links


def change_points(series, threshold, cycle=7):
    """By position, the score and the two shares."""
    count, scatters, verdicts = len(series), [], {}
    reach = min(max(count // 10, 3), 7)
    for scale, period in product((min, math.prod), (1, cycle)):
        singles, cuts = [], []
        for side in (1, -1):
            links = fitted(series, reach, scale, side * period)
            steps = [shortfall([link])[0] for (s, t), link in links.items() if t - s == 1]
            drift = median(steps) if steps else 0
            singles += [step - drift for step in steps]
            for cut, gap in product(range(count), (0, 1)):
                if across := [link for (s, t), link in links.items() if s < cut <= t - gap]:
                    score, *shares = shortfall(across)
                    cuts += [score - drift] * (not gap)
                    verdicts.setdefault((cut, gap), []).append((score - max(drift, 0), *shares))
        if 2 * period < count and singles:
            scatters.append(max(spread(singles), spread(cuts) if count >= 10 * reach else 0))
    least = {place: min(each, key=lambda verdict: verdict[0]) for place, each in verdicts.items()}
    sharp = {cut: least[cut, 0][0] for cut in range(count) if series[cut] and (cut, 0) in least}
    found = {}
    for cut in sharp:
        if cut == max((other for other in sharp if abs(other - cut) <= reach), key=sharp.get):
            places = [place for place in ((cut, 0), (cut, 1), (cut - 1, 1)) if place in least]
            score, kept, usual = max(map(least.get, places), key=lambda verdict: verdict[0])
            score /= max(min(scatters), 1)
            if score > threshold and kept < 0.9 * usual:
                found[cut] = score, kept, usual
    return found

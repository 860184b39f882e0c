"""A forecast's features and scores from their definitions, on dense arrays."""

from itertools import product

import numpy as np


class Features:
    """``weights`` is by [time, layer, source, target], and symmetric in undirected layers."""

    def __init__(self, weights, directed, half_lives, partners, across_layers=True):
        self.weights = weights * (1 - np.eye(weights.shape[-1]))
        self.ties, self.directed = self.weights > 0, directed
        self.half_lives, self.partners, self.across = np.array(half_lives), partners, across_layers
        self.now, self.layers, self.nodes = weights.shape[:3]
        decay = np.array([self.recency(self.now - time) for time in range(self.now)])
        self.span = decay.sum(axis=0)
        shares = decay / [sum(self.recency(age)[0] for age in range(1, 200)), *self.span[1:]]
        self.rates = np.einsum("tluv,ts->luvs", self.ties, shares)
        self.strengths = np.einsum("tluv,ts->luvs", np.log1p(self.weights), shares)
        self.volumes = self.rates.mean(axis=3).sum(axis=(1, 2)) / (2 - np.array(directed))
        self.chances = {layer: self._chances(layer) for layer in range(self.layers)}

    def recency(self, age):
        return 0.5 ** ((age - 1) / self.half_lives)

    def _age(self, time, layer, u, v):
        earlier = np.flatnonzero(self.ties[:time, layer, u, v])
        return time - earlier[-1] if len(earlier) else np.inf

    def _possible(self, layer):
        pairs = product(range(self.nodes), repeat=2)
        return [(u, v) for u, v in pairs if u < v or (u > v and self.directed[layer])]

    def _leads(self, layer, u, v):
        """Each tie of the pair, with whether it runs against u → v in the layer."""
        for other in range(self.layers):
            yield other, False, u, v
            if self.directed[other]:
                yield other, self.directed[layer], v, u

    def _chances(self, layer):
        hits, trials = np.zeros((2, self.layers, 2, 4))
        for time, (u, v) in product(range(self.now), self._possible(layer)):
            for other, against, a, b in self._leads(layer, u, v):
                recency = self.recency(self._age(time, other, a, b))
                trials[other, int(against)] += recency
                hits[other, int(against)] += recency * self.ties[time, layer, u, v]
        doubled = [2 if self.directed[layer] and not own else 1 for own in self.directed]
        everything = (trials[:, 0] / np.array(doubled)[:, None]).sum(axis=0)
        usual = (hits.sum(axis=(0, 1)) + 0.1) / (2 * everything + 3 * self.span)
        imagined = np.broadcast_to(3 * self.span * usual, hits.shape).copy()
        imagined[layer] = 0.1
        chances = (hits + imagined) / (trials + 3 * self.span)
        for other in range(self.layers):
            chances[other, 1] *= self.directed[layer] and self.directed[other]
            chances[other] *= self.across or other == layer
        return chances

    def _raw_guess(self, layer, u, v):
        return sum(
            self.rates[other, a, b].mean() * self.chances[layer][other, int(against), 1]
            for other, against, a, b in self._leads(layer, u, v)
        )

    def _of_pair(self, layer, u, v):
        kinds = "own", "reverse", "others", "others_reverse"
        names = [*(f"rate_{scale}" for scale in range(4)), "freshness", "strength"]
        found = dict.fromkeys((f"{kind}_{name}" for kind in kinds for name in names), 0.0)
        leads, sums = [np.zeros(4)], np.zeros(5)
        for other, against, a, b in self._leads(layer, u, v):
            age, rates = self._age(self.now, other, a, b), self.rates[other, a, b]
            if age == np.inf or not (self.across or other == layer):
                continue
            kind = kinds[2 * (other != layer) + against]
            for scale in range(4):
                found[f"{kind}_rate_{scale}"] += rates[scale]
            found[f"{kind}_freshness"] = max(found[f"{kind}_freshness"], 1 / age)
            found[f"{kind}_strength"] += self.strengths[other, a, b, 3]
            sums[0] += rates.mean()
            if other != layer:
                chance = self.chances[layer][other, int(against)]
                leads.append(self.recency(age) * chance)
                anywhere = sum(
                    self.chances[k][other, :, 3].sum() * (1 + (own and not self.directed[other]))
                    for k, own in enumerate(self.directed)
                )
                strength = self.strengths[other, a, b, 0] * chance[0]
                sums[1:] += 1, rates[3] * chance[3], strength, rates[3] * anywhere
        for scale in range(4):
            found[f"led_{scale}"] = np.sum(leads, axis=0)[scale]
            found[f"best_lead_{scale}"] = np.max(leads, axis=0)[scale]
        times = np.flatnonzero(self.ties[:, layer, u, v])
        mass = sum(self._raw_guess(layer, *pair) for pair in self._possible(layer))
        return found | {
            "own_weight": np.log1p(self.weights[times[-1], layer, u, v]) if len(times) else 0,
            "own_first_age": self.now - times[0] if len(times) else 0,
            "pair_rate": sums[0],
            "other_channels": sums[1],
            "led_by_rate": sums[2],
            "led_by_strength": sums[3],
            "led_share": sums[2] / sums[4] if sums[4] else 0,
            "pair_guess": self._raw_guess(layer, u, v) * self.volumes[layer] / mass,
        }

    def _table(self, layers):
        """Rates by [side, node, half-life], degrees, and each node's closeness to its closest."""
        rates = self.rates[layers].sum(axis=0)
        closeness = np.zeros((self.nodes, self.nodes))
        for layer in layers:
            own = self.rates[layer].mean(axis=2)
            closeness += own + own.T * self.directed[layer]
        degrees = (closeness > 0).sum(axis=1)
        for row in closeness:
            row[np.argsort(-row.round(10), kind="stable")[self.partners :]] = 0
        return np.array([rates.sum(axis=1), rates.sum(axis=0)]), degrees, closeness

    def _of_nodes(self, layer, u, v):
        everything = list(range(self.layers)) if self.across else []
        tables = {"layer": self._table([layer]), "overall": self._table(everything)}
        means = [rates.mean(axis=2) for rates, _, _ in tables.values()]
        shares = np.array([mean / (mean[0].sum() or 1) for mean in means])
        if not self.directed[layer] and tuple(shares[:, 0, u]) < tuple(shares[:, 0, v]):
            u, v = v, u
        found, walk_share = {}, 0
        for table, (rates, degrees, closeness) in tables.items():
            for side, (end, node) in enumerate([("source", u), ("target", v)]):
                found |= {f"{table}_{end}_rate_{k}": rates[side, node, k] for k in range(4)}
                found[f"{table}_{end}_opposite_rate"] = rates[1 - side, node].mean()
                found[f"{table}_{end}_degree"] = degrees[node]
            both, sizes = closeness[u] * closeness[v], rates.mean(axis=2).sum(axis=0)
            walks = (both[both > 0] / closeness.sum(axis=0)[both > 0]).sum()
            found[f"{table}_shared"], found[f"{table}_shared_walks"] = (both > 0).sum(), walks
            found[f"{table}_shared_overlap"] = np.sqrt(both / (sizes[u] * sizes[v] or 1)).sum()
            ends = rates.mean(axis=2)
            found[f"{table}_by_chance"] = ends[0, u] * ends[1, v] / (ends[0].sum() or 1)
            walk_share += walks / (closeness.sum() or 1)
        known = max((degrees > 0).sum() for _, degrees, _ in tables.values())
        activity = np.where(shares.any(axis=0), shares.sum(axis=0), 0.05 / known) / 2
        ways = [(u, v), (v, u)][: 2 - self.directed[layer]]
        guess = sum(0.3 * activity[0, a] * activity[1, b] + 0.15 * walk_share for a, b in ways)
        return found | {
            "volume": self.volumes[layer],
            "trend": self.rates[layer, ..., 0].sum() / self.rates[layer].mean(axis=2).sum(),
            "stranger_guess": self.volumes[layer] * guess,
        }

    def of(self, layer, u, v):
        found = self._of_pair(layer, u, v) | self._of_nodes(layer, u, v)
        for end in ("source", "target"):
            in_layer, overall = found[f"layer_{end}_rate_3"], found[f"overall_{end}_rate_3"]
            found[f"own_of_{end}"] = found["own_rate_3"] / in_layer if in_layer else 0
            found[f"others_of_{end}"] = found["others_rate_3"] / overall if overall else 0
            found[f"layer_of_{end}"] = in_layer / overall if overall else 0
        found["persistence"], found["reciprocity"] = self.chances[layer][layer, :, 0]
        return found | {"guess": found["pair_guess"] + found["stranger_guess"]}


def reciprocal_rank(scores, answer, true_answers):
    """``scores`` is by candidate."""
    if answer not in scores:
        return 0
    wrong = [score for node, score in scores.items() if node not in true_answers]
    above, equal = sum(s > scores[answer] for s in wrong), sum(s == scores[answer] for s in wrong)
    return 1 / (1 + above + equal / 2)


def average_precision(scores, true_ties):
    """``scores`` is by candidate tie."""
    total = 0
    for tie in true_ties & scores.keys():
        given = [other for other, score in scores.items() if score >= scores[tie]]
        total += len(true_ties.intersection(given)) / len(given)
    return total / len(true_ties)

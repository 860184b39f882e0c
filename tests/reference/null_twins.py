"""Rewirings that keep degrees, and sequential p-values."""

from collections import Counter
from itertools import combinations


def rewirings(edges, directed, kind=lambda pair: 0):
    """Every edge set that swaps reach, where a swap's four pairs must be of one kind."""

    def pair(a, b):
        return (a, b) if directed else (min(a, b), max(a, b))

    start = frozenset(pair(*edge) for edge in edges)
    seen, waiting = {start}, [start]
    while waiting:
        graph = waiting.pop()
        for (a, b), second in combinations(graph, 2):
            for c, d in [second] if directed else [second, second[::-1]]:
                old, new = {(a, b), second}, {pair(a, d), pair(c, b)}
                stands = a != d and c != b and not new & graph
                reached = graph - old | new
                if stands and len(set(map(kind, old | new))) == 1 and reached not in seen:
                    seen.add(reached)
                    waiting.append(reached)
    return seen


def degrees(edges, directed):
    if directed:
        return Counter(a for a, _ in edges), Counter(b for _, b in edges)
    return Counter(node for edge in edges for node in edge)


def sequential_p(observed, draws):
    """The p-value, and how many draws it took."""
    hits = 0
    for made, value in enumerate(draws, 1):
        hits += value >= observed - 1e-12
        if hits == 10:
            return 10 / made, made
    return (1 + hits) / (1 + len(draws)), len(draws)

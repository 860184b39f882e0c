"""Each format's reader at one size and at ten times that, and a plain script on the same files.

python -m benchmarks.formats [EDGES]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import mxdask as mx
from benchmarks.timing import best_time


def random_network(edges: int) -> mx.Multiplex:
    random = np.random.default_rng(0)
    ends = np.char.add("v", random.integers(edges // 10, size=(2, edges)).astype(str))
    layers = random.choice(list("abcde"), edges)
    return mx.read(pd.DataFrame({"source": ends[0], "target": ends[1], "layer": layers}))


def write_files(net: mx.Multiplex, folder: Path) -> dict[str, Path]:
    paths = {"CoMuNe": "x_multiplex.edges", "multinet": "x.mpx", "GraphML": "x.graphml"}
    for name in paths.values():
        mx.write(net, folder / name)
    table = net.to_pandas()
    for end in ("source", "target"):
        table[end] = net.nodes.get_indexer(table[end]) + 1
    nodes = pd.DataFrame({"# index": np.arange(len(net.nodes)) + 1, " id": net.nodes})
    nodes.to_csv(folder / "nodes.csv", index=False)
    table.rename(columns={"source": "# source"}).to_csv(folder / "edges.csv", index=False)
    with open(folder / "x.net", "w") as stream:
        stream.write(f"*Vertices {len(nodes)}\n{nodes.to_csv(sep=' ', index=False, header=False)}")
        for number, (layer, own) in enumerate(table.groupby("layer"), start=1):
            stream.write(f'*Edges :{number} "{layer}"\n')
            own.drop(columns="layer").to_csv(stream, sep=" ", index=False, header=False)
    paths |= {"Pajek": "x.net", "Netzschleuder": "edges.csv"}
    return {kind: folder / name for kind, name in paths.items()}


def random_papers(count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    authors, references = (
        [";".join(map(str, row)) for row in random.integers(count, size=(count, 3))] for _ in "ar"
    )
    return pd.DataFrame({"id": range(count), "authors": authors, "references": references})


def matrices(edges: pd.DataFrame, nodes: int) -> list[csr_array]:
    """A symmetric matrix for each layer, from rows whose nodes are numbered from 1."""
    arcs = (
        csr_array((own.weight, (own.source - 1, own.target - 1)), (nodes, nodes))
        for _, own in edges.groupby("layer")
    )
    return [matrix + matrix.T for matrix in arcs]


def comune_by_pandas(path: Path) -> list[csr_array]:
    nodes = pd.read_csv(path.with_name("x_nodes.txt"), sep=" ")
    pd.read_csv(path.with_name("x_layers.txt"), sep=" ")
    edges = pd.read_csv(path, sep=" ", names=["layer", "source", "target", "weight"])
    return matrices(edges, len(nodes))


def netzschleuder_by_pandas(path: Path) -> list[csr_array]:
    nodes = pd.read_csv(path.with_name("nodes.csv"))
    return matrices(pd.read_csv(path).rename(columns={"# source": "source"}), len(nodes))


def script_time(kind: str, path: Path, net: mx.Multiplex) -> str:
    if kind == "GraphML":
        taken, graph = best_time(partial(nx.read_graphml, path))
        assert graph.number_of_edges() == net.summary.layers.edges.sum()
        return f"networkx {taken:.3g} s"
    script = {"CoMuNe": comune_by_pandas, "Netzschleuder": netzschleuder_by_pandas}.get(kind)
    if script is None:
        return ""
    taken, layers = best_time(partial(script, path))
    assert sum(matrix.sum() for matrix in layers) == 2 * net.to_pandas().weight.sum()
    return f"pandas {taken:.3g} s"


def main(edges: int) -> None:
    seconds: dict[str, list[float]] = {}
    others: dict[str, list[str]] = {}
    for size in (edges, 10 * edges):
        net = random_network(size)
        with tempfile.TemporaryDirectory() as folder:
            paths = write_files(net, Path(folder))
            for kind, path in paths.items():
                taken, read = best_time(partial(mx.read, path))
                assert read.to_pandas().equals(net.to_pandas()), kind
                seconds.setdefault(kind, []).append(taken)
                others.setdefault(kind, []).append(script_time(kind, path, net))
        taken, _ = best_time(partial(mx.read_bibliography, random_papers(size // 30)))
        seconds.setdefault("Bibliography (a paper for 30 edges)", []).append(taken)
    print(f"| Reader | {edges:,} edges | {10 * edges:,} edges | Growth | A plain script |")
    print("|---|---|---|---|---|")
    for kind, (small, large) in seconds.items():
        growth, script = f"{large / small:.1f}×", ", ".join(filter(None, others.get(kind, ())))
        print(f"| {kind} | {small:.3g} s | {large:.3g} s | {growth} | {script} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

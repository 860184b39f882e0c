"""A network as the files that the ``multixrank`` package reads."""

import json


def configuration(folder, net, seeds, restart, delta):
    """Write the layers, the seeds and the configuration, and return the last one's path."""
    table, layers = net.to_pandas(), [f"layer{place}.tsv" for place in range(len(net.layers))]
    for name, layer in zip(layers, net.layers, strict=True):
        rows = table[table.layer == layer][["source", "target", "weight"]]
        rows.to_csv(folder / name, sep="\t", header=False, index=False)
    (folder / "seeds.txt").write_text("".join(f"{seed}\n" for seed in seeds))
    kinds = [f"{directed:d}1" for directed in net.directed]  # Directed or not, and weighted.
    multiplex = {"layers": layers, "graph_type": kinds, "delta": delta}
    settings = {"multiplex": {"all": multiplex}, "seed": "seeds.txt", "r": restart}
    (folder / "config.yml").write_text(json.dumps(settings))
    return str(folder / "config.yml")

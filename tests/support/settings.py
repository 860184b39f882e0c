"""Dask settings that make small networks take the paths of large ones."""

TINY_CHUNKS = {
    "mxdask.partition-rows": 70,
    "mxdask.block-edges": 40,
    "mxdask.task-edges": 45,
    "mxdask.least-task-edges": 10,
    "mxdask.task-counts": 30,
    "mxdask.single-precision-nodes": 5,
}

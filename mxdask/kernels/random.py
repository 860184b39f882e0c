"""Random numbers as a function of a stream and a counter, so that no draw depends on another."""

import hashlib

import numpy as np

from mxdask.kernels.compiler.jit import kernel, unsigned

# 2⁶⁴ over the golden ratio, as int64. Multiplying by it spreads any bits into the highest ones.
GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)


def stream_for(*labels: object) -> int:
    """A 63-bit stream number that depends only on how the labels are written."""
    digest = hashlib.blake2b("\0".join(map(str, labels)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


@kernel
def random_bits(stream: int, counter: int) -> int:
    """The ``counter``-th output of the SplitMix64 generator started at ``stream``, as int64."""
    z = np.uint64(stream) + np.uint64(counter + 1) * unsigned(GOLDEN)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ z >> np.uint64(31))  # type: ignore[return-value]


@kernel
def random_below(stream: int, counter: int, bound: int) -> int:
    """A whole number in [0, bound) for a bound under 2³¹; uniform to one part in 2³²."""
    bits = random_bits(stream, counter)
    return ((bits >> 32 & 0xFFFFFFFF) * bound + ((bits & 0xFFFFFFFF) * bound >> 32)) >> 32

"""Random numbers as a function of a counter, so that no generator state is shared or saved."""

import numpy as np

from sparsewords._jit.compiler import piece

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # This is 2⁶⁴ / φ, where φ is the golden ratio.


@piece
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """The `counter`-th output of the SplitMix64 generator seeded with `key`."""
    bits = key + np.uint64(counter) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@piece
def unit_interval(bits: np.uint64) -> np.float64:
    """The top 53 bits as a number in [0, 1)."""
    return np.float64(np.int64(bits >> np.uint64(11))) * 2.0**-53

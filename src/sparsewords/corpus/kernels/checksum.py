"""A checksum of word ids that heeds their order, and yet can be taken in parts."""

import numpy as np

from sparsewords._core.arrays import Ids
from sparsewords._jit.compiler import kernel
from sparsewords._jit.random import random_bits


@kernel
def checksum(ids: Ids, start: int) -> np.uint64:
    """`ids` begin at `start` in the corpus. The parts' checksums add up to the whole's, modulo 2⁶⁴."""
    result = np.uint64(0)
    for at in range(len(ids)):
        result += random_bits(np.uint64(ids[at] + 1), start + at)
    return result

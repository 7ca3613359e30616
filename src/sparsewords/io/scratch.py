"""Arrays too large for memory, in temporary files that have no names and so vanish however the process ends."""

import tempfile
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from sparsewords._core.arrays import Array


def map_file(file: IO[bytes], dtype: Any) -> Array:
    """All that was written, read-only. The array outlives the file object."""
    file.flush()
    return np.asarray(np.memmap(file, dtype, "r")) if file.tell() else np.frombuffer(b"", dtype)


def on_disk(blocks: Iterable[Array], dtype: Any) -> Array:
    """The blocks end to end."""
    with tempfile.TemporaryFile() as file:
        for block in blocks:
            file.write(block.data)
        return map_file(file, dtype)

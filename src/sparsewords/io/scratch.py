"""Temporary files, and arrays too large for memory. The files have no names, and so vanish however the process ends."""

import io
import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from sparsewords._core.arrays import Array


class ScratchError(OSError):
    """The folder for temporary files cannot be written to."""


@contextmanager
def blaming_tmpdir() -> Iterator[None]:
    """For a block that writes to nothing but temporary files."""
    try:
        yield
    except OSError as error:
        cause = f"cannot write temporary files here ({error.strerror}); set TMPDIR to a folder with more room"
        raise ScratchError(error.errno, cause, tempfile.gettempdir()) from error


class _ScratchFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        with blaming_tmpdir():
            return super().write(data)


def temporary_file() -> IO[bytes]:
    """Like `tempfile.TemporaryFile()`, but a failure to write names the folder and TMPDIR."""
    with blaming_tmpdir(), tempfile.TemporaryFile() as file:
        return io.BufferedRandom(_ScratchFile(os.dup(file.fileno()), "r+"))


def map_file(file: IO[bytes], dtype: Any) -> Array:
    """All that was written, read-only. The array outlives the file object."""
    file.flush()
    if not file.tell():
        return np.frombuffer(b"", dtype)
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Only Linux has huge pages, with which reading one value maps 2 MB.
        mapped.madvise(mmap.MADV_NOHUGEPAGE)
    return np.ndarray(len(mapped) // np.dtype(dtype).itemsize, dtype, mapped)


def let_go(array: Array) -> None:
    """If `map_file` made the array, stop holding the pages that were read. They come back when they are next read."""
    if isinstance(array.base, mmap.mmap):
        with suppress(AttributeError, OSError):  # Windows has no such call, and locked pages refuse it.
            array.base.madvise(mmap.MADV_DONTNEED)


def on_disk(blocks: Iterable[Array], dtype: Any) -> Array:
    """The blocks end to end."""
    with temporary_file() as file:
        for block in blocks:
            file.write(block.data)
        return map_file(file, dtype)

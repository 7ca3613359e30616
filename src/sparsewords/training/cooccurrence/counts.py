"""The table of co-occurrence counts, built on all threads in bounded memory.

Each stretch of the corpus gives a small table, which goes to disk. Tables of a like size are summed a few at a time,
so that the disk holds little more than the answer.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ids, Ints
from sparsewords._core.csr import Csr
from sparsewords._core.machine import map_in_order
from sparsewords._core.progress import Callback, Progress
from sparsewords.io.scratch import on_disk
from sparsewords.training.cooccurrence.kernels.windows import ENTRY, add_tables, count_windows

STRETCH_PAIRS = 12_000_000  # A thread counts this many word pairs at once.
BLOCK_ENTRIES = 1_000_000  # After the counting, a thread holds about this many entries of the table at once.
SUMMED_TOGETHER = 32  # Tables are added up this many at a time.


def _as_csr(indptr: Ints, entries: Array) -> Csr:
    """View the kernels' entries, which keep each context beside its count, as a CSR matrix without copying them."""
    return Csr(indptr, entries["context"], entries["count"])


def row_blocks(indptr: Ints) -> Iterator[slice]:
    start = 0
    while start < len(indptr) - 1:
        stop = max(start + 1, int(np.searchsorted(indptr, indptr[start] + BLOCK_ENTRIES, "right")) - 1)
        yield slice(start, stop)
        start = stop


def _sum(tables: Sequence[Csr], threads: int) -> Csr:
    words = tables[0].row_count
    sizes = np.zeros(words + 1, np.int64)

    def add(rows: slice) -> Array:
        starts = np.array([table.indptr[rows.start : rows.stop + 1] for table in tables])
        parts = [table.block(rows) for table in tables]
        entries = np.empty(sum(len(part.data) for part in parts), ENTRY)
        np.concatenate([part.indices for part in parts], out=entries["context"])
        np.concatenate([part.data for part in parts], out=entries["count"])
        starts += (np.cumsum(starts[:, -1] - starts[:, 0]) - starts[:, -1])[:, None]
        indptr = np.zeros(starts.shape[1], np.int64)
        out = np.empty_like(entries)
        add_tables(entries, starts, words, indptr, out)
        sizes[rows.start + 1 : rows.stop + 1] = np.diff(indptr)
        return out[: indptr[-1]]

    blocks = row_blocks(np.sum([table.indptr for table in tables], axis=0))
    entries = on_disk(map_in_order(add, blocks, threads), ENTRY)
    return _as_csr(np.cumsum(sizes), entries)


def count_cooccurrences(ids: Ids, words: int, weights: Doubles, threads: int, callback: Callback) -> Csr:
    """A symmetric table with sorted rows. Two words d apart in a line count for `weights[d - 1]`."""
    stretch = max(1, STRETCH_PAIRS // (2 * len(weights)))

    def count(start: int) -> Csr:
        stop = min(start + stretch, len(ids))
        indptr = np.zeros(words + 1, np.int64)
        out = np.empty((stop - start) * 2 * len(weights), ENTRY)
        count_windows(ids, start, stop, weights, indptr, out)
        return _as_csr(indptr, on_disk([out[: indptr[-1]]], ENTRY))

    starts = range(0, len(ids), stretch)
    tables = []
    for done, table in enumerate(map_in_order(count, starts, threads), 1):
        tables.append(table)
        callback(Progress("counting", done / len(starts)))
        size = SUMMED_TOGETHER
        while done % size == 0:  # Sums of tables are summed in their turn, like a carry in addition.
            tables[-SUMMED_TOGETHER:] = [_sum(tables[-SUMMED_TOGETHER:], threads)]
            size *= SUMMED_TOGETHER
    return _sum(tables, threads)

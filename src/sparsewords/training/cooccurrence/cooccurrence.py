"""The table of co-occurrence counts, built on all threads in bounded memory.

Each stretch of the corpus gives a small table, which goes to disk. Tables of a like size are summed a few at a time,
so that the disk holds little more than the answer.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ids, Ints
from sparsewords._core.machine import map_in_order
from sparsewords._core.progress import Callback, Progress
from sparsewords.io.scratch import on_disk
from sparsewords.training.cooccurrence.kernels.windows import ENTRY, add_tables, count_windows

STRETCH_PAIRS = 12_000_000  # pairs that a thread counts at once
BLOCK_ENTRIES = 1_000_000  # entries that a thread holds at once afterwards
SUMMED_TOGETHER = 32  # tables


class Table(NamedTuple):
    """Compressed rows, one for each word."""

    bounds: Ints
    entries: Array  # of ENTRY, on disk

    def block(self, rows: slice) -> tuple[Ints, Array]:
        """The entries of those rows, and the word that each belongs to."""
        words = np.repeat(np.arange(rows.start, rows.stop), np.diff(self.bounds[rows.start : rows.stop + 1]))
        return words, self.entries[self.bounds[rows.start] : self.bounds[rows.stop]]


def row_blocks(bounds: Ints) -> Iterator[slice]:
    start = 0
    while start < len(bounds) - 1:
        stop = max(start + 1, int(np.searchsorted(bounds, bounds[start] + BLOCK_ENTRIES, "right")) - 1)
        yield slice(start, stop)
        start = stop


def _sum(tables: Sequence[Table], threads: int) -> Table:
    words = len(tables[0].bounds) - 1
    sizes = np.zeros(words + 1, np.int64)

    def add(rows: slice) -> Array:
        starts = np.array([table.bounds[rows.start : rows.stop + 1] for table in tables])
        entries = np.concatenate([table.entries[s[0] : s[-1]] for table, s in zip(tables, starts, strict=True)])
        starts += (np.cumsum(starts[:, -1] - starts[:, 0]) - starts[:, -1])[:, None]
        bounds, out = np.zeros(starts.shape[1], np.int64), np.empty_like(entries)
        add_tables(entries, starts, words, bounds, out)
        sizes[rows.start + 1 : rows.stop + 1] = np.diff(bounds)
        return out[: bounds[-1]]

    blocks = row_blocks(np.sum([table.bounds for table in tables], axis=0))
    entries = on_disk(map_in_order(add, blocks, threads), ENTRY)
    return Table(np.cumsum(sizes), entries)


def count_cooccurrences(ids: Ids, words: int, weights: Doubles, threads: int, callback: Callback) -> Table:
    """A symmetric table with sorted rows. Two words d apart in a line count for `weights[d - 1]`."""
    stretch = max(1, STRETCH_PAIRS // (2 * len(weights)))

    def count(start: int) -> Table:
        stop = min(start + stretch, len(ids))
        bounds, out = np.zeros(words + 1, np.int64), np.empty((stop - start) * 2 * len(weights), ENTRY)
        count_windows(ids, start, stop, weights, bounds, out)
        return Table(bounds, on_disk([out[: bounds[-1]]], ENTRY))

    starts, tables = range(0, len(ids), stretch), []
    for done, table in enumerate(map_in_order(count, starts, threads), 1):
        tables.append(table)
        callback(Progress("counting", done / len(starts)))
        size = SUMMED_TOGETHER
        while done % size == 0:  # like a carry in addition
            tables[-SUMMED_TOGETHER:] = [_sum(tables[-SUMMED_TOGETHER:], threads)]
            size *= SUMMED_TOGETHER
    return _sum(tables, threads)

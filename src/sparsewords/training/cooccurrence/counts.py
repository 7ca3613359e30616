"""The table of co-occurrence counts, built on all threads in bounded memory.

Each stretch of the corpus gives a small table, which goes to disk. Tables of a like size are summed a few at a time,
so that the disk holds little more than the answer.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sparsewords._core.matrices import Array, Csr, Doubles, Ids, Ints
from sparsewords._core.work import Callback, Progress, map_in_order, on_disk
from sparsewords._jit.compiler import kernel, piece

# --- Counting the words around each word. A row is summed in one dense array, which needs no hashing or sorting.

ENTRY = np.dtype([("context", np.int32), ("count", np.float32)])


@piece
def tally(context: int, count: float, sums: Doubles, out: Array, used: int) -> int:
    """Add to the row in progress, whose contexts end at `out[used]`. Returns where they end now."""
    if sums[context] == 0:
        out[used].context = context
        used += 1
    sums[context] += count
    return used


@piece
def close_row(sums: Doubles, entries: Array) -> None:
    for entry in entries:
        entry.count = sums[entry.context]
        sums[entry.context] = 0


@kernel
def count_windows(ids: Ids, start: int, stop: int, weights: Doubles, indptr: Ints, out: Array) -> None:
    """Fill compressed rows with the contexts of the words in `ids[start:stop]`, in no order within a row.

    A context at distance d counts for `weights[d - 1]`. A negative id ends a line.
    """
    words = len(indptr) - 1
    firsts = np.zeros(words + 2, np.int64)
    places = np.empty(stop - start, np.int64)
    for at in range(start, stop):
        if ids[at] >= 0:
            firsts[ids[at] + 2] += 1
    firsts = np.cumsum(firsts)
    for at in range(start, stop):
        if ids[at] >= 0:
            places[firsts[ids[at] + 1]] = at
            firsts[ids[at] + 1] += 1
    sums = np.zeros(words)
    used = int(np.intp(0))
    for word in range(words):
        for at in places[firsts[word] : firsts[word + 1]]:
            for direction in (-1, 1):
                for distance in range(1, len(weights) + 1):
                    other = at + direction * distance
                    if other < 0 or other >= len(ids) or ids[other] < 0:
                        break
                    used = tally(ids[other], weights[distance - 1], sums, out, used)
        close_row(sums, out[indptr[word] : used])
        indptr[word + 1] = used


@kernel
def add_tables(entries: Array, starts: Ints, words: int, indptr: Ints, out: Array) -> None:
    """Sum the same rows of several tables, sorting each by context. Row r of table t starts at `starts[t, r]`."""
    sums = np.zeros(words)
    used = int(np.intp(0))
    for row in range(len(indptr) - 1):
        for table in range(len(starts)):
            for entry in entries[starts[table, row] : starts[table, row + 1]]:
                used = tally(entry["context"], entry["count"], sums, out, used)
        found = out[indptr[row] : used]
        if 50 * len(found) > words:
            found["context"][:] = np.flatnonzero(sums)
        else:
            found["context"][:] = np.sort(found["context"])
        close_row(sums, found)
        indptr[row + 1] = used


# --- The table.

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

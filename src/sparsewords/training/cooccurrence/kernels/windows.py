"""Counting the words around each word. A row is summed in one dense array, which needs no hashing or sorting."""

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ids, Ints
from sparsewords._jit.compiler import kernel, piece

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

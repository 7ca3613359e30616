"""Character n-grams: for each word, the mean direction of the words that are spelled like it.

fastText adds some twenty n-gram rows to every update. Here n-grams are used once, on the finished vectors, so they
cost the kernel nothing, need no table in the model file, and cannot make a dimension of their own.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.rows import Rows, block_ranges, scale_rows
from sparsewords.text.ngrams import LONGEST, MAX_SPELLING, SHORTEST, ngram_weights

MAX_TABLE = 40_000_000  # The n-grams' table has at most this many values, so only the most shared n-grams are kept.


def _hashed_ngrams(words: Sequence[str], size: int) -> tuple[Array, Array]:
    """For each character n-gram of that size, the row of its word and a 64-bit hash."""
    marked = [f"<{word[:MAX_SPELLING]}>" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
    rows = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) for word in marked])
    starts = np.flatnonzero(rows[: 1 - size] == rows[size - 1 :])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(size):
        hashes = (hashes + letters[starts + offset]) * np.uint64(0x9E3779B97F4A7C15)
    return rows[starts], hashes


def ngram_matrix(words: Sequence[str], most: int) -> csr_array:
    """Ones where a word has an n-gram, for the n-grams that two or more words have."""
    rows = []
    columns = []
    known = 0
    for size in range(SHORTEST, LONGEST + 1):
        ngram_rows, hashes = _hashed_ngrams(words, size)
        distinct, numbers = np.unique(hashes, return_inverse=True)
        rows.append(ngram_rows)
        columns.append((known + numbers).astype(np.int32))
        known += len(distinct)
    places = np.concatenate(rows), np.concatenate(columns)
    matrix = csr_array((np.ones(len(places[0]), np.float32), places), (len(words), known))
    matrix.data[:] = 1
    sharers = np.bincount(matrix.indices, minlength=known)
    return matrix[:, np.sort(np.argsort(-sharers, kind="stable")[: min(most, int((sharers > 1).sum()))])]


class Spelling:
    def __init__(self, words: Sequence[str], rows: Rows) -> None:
        dim = rows.shape[1]
        self._ngrams = ngram_matrix(words, MAX_TABLE // dim)
        sharers = np.bincount(self._ngrams.indices, minlength=self._ngrams.shape[1])
        weights = ngram_weights(sharers)[:, None]
        units = scale_rows(rows, 1 / np.maximum(rows.norms, 1e-30)).as_matrix()
        holders = self._ngrams.T.tocsr()
        self._table = np.empty((len(sharers), dim), np.float32)
        for part in block_ranges(*self._table.shape):
            sums = holders[part] @ units
            self._table[part] = weights[part] * (sums.toarray() if hasattr(sums, "toarray") else sums)
        self._mean = np.asarray(units.mean(axis=0), np.float32)
        self._own_votes = self._ngrams @ weights
        self._other_votes = self._ngrams @ (weights * (sharers[:, None] - 1).astype(np.float32))

    def lookalikes(self, part: slice, units: Floats) -> Floats:
        """The weighted mean of the other words' centred unit vectors. `units` are these words' own."""
        votes = self._ngrams[part] @ self._table - self._own_votes[part] * units - self._other_votes[part] * self._mean
        # One more vote, for nothing, keeps a single lookalike from counting as much as many.
        return np.asarray(votes / (self._other_votes[part] + ngram_weights(np.array(2))))

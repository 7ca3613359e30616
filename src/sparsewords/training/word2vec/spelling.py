"""Character n-grams: for each word, the mean direction of the words that are spelled like it.

fastText adds some twenty n-gram rows to every update. Here n-grams are used once, on the finished vectors, so they
cost the kernel nothing, need no table in the model file, and cannot make a dimension of their own.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.machine import map_in_order
from sparsewords._core.rows import Rows, block_ranges, from_blocks, unit_rows
from sparsewords.text.ngrams import LONGEST, MAX_SPELLING, SHORTEST, ngram_weights

MAX_TABLE = 40_000_000  # So many values would hold a vector for each n-gram, and only the most shared ones are kept.
FEW_SHARERS = 8  # An n-gram with no more words than this gets no vector, as it is as quick to visit its words.


def _numbered_ngrams(letters: Array, rows: Array, size: int) -> tuple[Array, Array]:
    """For each character n-gram of that size, the row of its word and its number. `rows` has each letter's word."""
    starts = np.flatnonzero(rows[: 1 - size] == rows[size - 1 :])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(size):
        hashes = (hashes + letters[starts + offset]) * np.uint64(0x9E3779B97F4A7C15)
    return rows[starts], np.unique(hashes, return_inverse=True)[1].astype(np.int32)


def ngram_matrix(words: Sequence[str], most: int, threads: int) -> csr_array:
    """Ones where a word has an n-gram, for the n-grams that two or more words have."""
    marked = [f"<{word[:MAX_SPELLING]}>" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
    letter_rows = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) for word in marked])
    numbered = partial(_numbered_ngrams, letters, letter_rows)
    rows = []
    columns = []
    known = 0
    for ngram_rows, numbers in map_in_order(numbered, range(SHORTEST, LONGEST + 1), threads):
        rows.append(ngram_rows)
        columns.append(known + numbers)
        known += int(numbers.max(initial=-1)) + 1
    places = np.concatenate(rows), np.concatenate(columns)
    matrix = csr_array((np.ones(len(places[0]), np.float32), places), (len(words), known))
    matrix.data[:] = 1
    sharers = np.bincount(matrix.indices, minlength=known)
    return matrix[:, np.sort(np.argsort(-sharers, kind="stable")[: min(most, int((sharers > 1).sum()))])]


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


class Spelling:
    def __init__(self, words: Sequence[str], rows: Rows, threads: int = 1) -> None:
        dim = rows.shape[1]
        ngrams = ngram_matrix(words, MAX_TABLE // dim, threads)
        sharers = np.bincount(ngrams.indices, minlength=ngrams.shape[1])
        weights = ngram_weights(sharers)
        self._own_votes = (ngrams @ weights)[:, None]
        self._other_votes = (ngrams @ (weights * (sharers - 1).astype(np.float32)))[:, None]
        self._units = unit_rows(rows).as_matrix()
        self._mean = np.asarray(self._units.mean(axis=0), np.float32)
        voters = ngrams.T.tocsr()
        voters.data = np.repeat(weights, sharers)
        is_rare = sharers <= FEW_SHARERS
        self._rare_ngrams = ngrams[:, is_rare]
        self._rare_voters = voters[is_rare]
        self._common_ngrams = ngrams[:, ~is_rare]
        common_voters = voters[~is_rare]
        shape = common_voters.shape[0], dim
        sums = map_in_order(lambda part: _dense(common_voters[part] @ self._units), block_ranges(*shape), threads)
        self._table = from_blocks(sums, shape, sparse=False).values

    def lookalikes(self, part: slice, units: Floats) -> Floats:
        """The weighted mean of the other words' centred unit vectors. `units` are these words' own."""
        votes = _dense(self._rare_ngrams[part] @ self._rare_voters @ self._units)
        votes += self._common_ngrams[part] @ self._table
        votes -= self._own_votes[part] * units
        votes -= self._other_votes[part] * self._mean
        # One more vote, for nothing, keeps a single lookalike from counting as much as many.
        return np.asarray(votes / (self._other_votes[part] + ngram_weights(np.array(2))))

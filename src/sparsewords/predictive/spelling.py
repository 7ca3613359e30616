"""Character n-grams as a prior: a word's sum leans towards the dimensions of the words that are spelled like it.

fastText adds some twenty n-gram rows to every update. Here n-grams have no rows and cost the kernel nothing. A few
times in a run, each word gets the average unit vector of the words that share its n-grams, and G is shifted by that
in place of the last such shift. Where the text disagrees, its gradients undo the shift; so spelling matters most
where there is least text, and never makes a dimension of its own.
"""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from scipy.sparse import csr_array

from sparsewords.arrays import Array, Floats
from sparsewords.predictive.penalty import Penalty
from sparsewords.rows import block_ranges
from sparsewords.text.ngrams import LONGEST, MAX_SPELLING, SHORTEST, ngram_weights

MAX_NGRAMS = 400_000  # the most widely shared are kept
STRIP = 16  # dimensions that are worked on together, so that the n-grams' table is never held whole


def _hashed_ngrams(words: Sequence[str], size: int) -> tuple[Array, Array]:
    """Each n-gram of that size as its word's row and a 64-bit hash."""
    marked = [f"<{word[:MAX_SPELLING]}>" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
    owners = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) for word in marked])
    starts = np.flatnonzero(owners[: 1 - size] == owners[size - 1 :])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(size):
        hashes = (hashes + letters[starts + offset]) * np.uint64(0x9E3779B97F4A7C15)
    return owners[starts], hashes


def ngram_matrix(words: Sequence[str]) -> csr_array:
    """Ones where a word has an n-gram, for the n-grams that two or more words have."""
    rows, columns, known = [], [], 0
    for size in range(SHORTEST, LONGEST + 1):
        owners, hashes = _hashed_ngrams(words, size)
        distinct, numbers = np.unique(hashes, return_inverse=True)
        rows.append(owners)
        columns.append((known + numbers).astype(np.int32))
        known += len(distinct)
    places = np.concatenate(rows), np.concatenate(columns)
    matrix = csr_array((np.ones(len(places[0]), np.float32), places), (len(words), known))
    matrix.data[:] = 1
    sharers = np.bincount(matrix.indices, minlength=known)
    return matrix[:, np.sort(np.argsort(-sharers, kind="stable")[: min(MAX_NGRAMS, int((sharers > 1).sum()))])]


class Spelling:
    def __init__(self, words: Sequence[str], dim: int) -> None:
        self._ngrams = ngram_matrix(words)
        sharers = np.bincount(self._ngrams.indices, minlength=self._ngrams.shape[1])
        self._weights = ngram_weights(sharers)[:, None]
        self._own_votes = self._ngrams @ self._weights
        # One more vote, for nothing, keeps a single lookalike from counting as much as many.
        self._all_votes = (self._ngrams @ (self._weights * (sharers[:, None] - 1)) + ngram_weights(np.array(2))).astype(np.float32)
        self.shift = np.zeros((len(words), dim), np.float16)  # the part of G that came from spelling

    def lookalikes(self, vectors: Floats) -> Floats:
        """For each word, the weighted mean of the other words' vectors, less the mean of all such."""
        votes = self._ngrams @ (self._weights * (self._ngrams.T @ vectors)) - self._own_votes * vectors
        votes /= self._all_votes
        votes -= votes.mean(axis=0)
        return np.asarray(votes)

    def lean(self, sums: Floats, penalty: Penalty, threshold: float, strength: float, pool: Executor) -> None:
        words, dim = self.shift.shape
        norms = pool.map(lambda rows: np.linalg.norm(penalty.shrunk(rows, slice(dim), threshold), axis=1), block_ranges(words, dim))
        scale = 1 / np.maximum(np.concatenate(list(norms)), 1e-9)[:, None]

        def lean_strip(start: int) -> None:
            strip = slice(start, min(start + STRIP, dim))
            shift = (strength * self.lookalikes(scale * penalty.shrunk(slice(None), strip, threshold))).clip(-1e4, 1e4).astype(np.float16)
            sums[:, strip] += shift.astype(np.float32) - self.shift[:, strip]
            self.shift[:, strip] = shift

        list(pool.map(lean_strip, range(0, dim, STRIP)))

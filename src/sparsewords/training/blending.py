"""The best dense vectors that a run can give.

Training learns two vectors for each word, and their noise is largely independent. So the target vector is moved towards
what the context vector predicts it to be, and towards the words that are spelled like it.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from sparsewords._core.matrices import Array, Csr, Floats, Ints, block_ranges, indptr_of, unit
from sparsewords._core.work import blas_threads, map_in_order
from sparsewords._jit.compiler import bare_kernel
from sparsewords._jit.simd import LANES, add_to, aligned_zeros, for_kernels, load, padded, row, splat, store
from sparsewords.text.vocabulary import LONGEST_NGRAM, MAX_SPELLING, SHORTEST_NGRAM, ngram_weights
from sparsewords.vectors.dictionary import MAX_MAPPED_DIM

CONTEXT_BLEND = 2.75
SPELLING_BLEND = 3.3
SPELLING_FADES = 1000  # Spelling counts for 1 / √(1 + count / this), as it confuses names that are well known.
TELLING_SLOPE = 0.6  # Spelling counts in full if it predicts the vectors with this slope. That of codes has none.
TRUSTED_COUNT = 100  # A rarer word counts for less in a regression, and is less likely to be a top word.
RIDGE = 1000.0
FIT_WORDS = 30_000


class Contexts:
    """The context vectors, centred and of unit length."""

    def __init__(self, matrix: Array) -> None:
        self.dim = matrix.shape[1]
        self.dtype = matrix.dtype
        self._matrix = matrix
        self._mean = matrix.mean(axis=0, dtype=np.float32)

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return unit(self._matrix[rows] - self._mean)


def blend(
    targets: Iterator[Floats], contexts: Contexts, words: Sequence[str], counts: Ints, threads: int
) -> tuple[Floats, Ints]:
    """Each word's blended direction, and the number of non-zeros in its target vector. `targets` come in blocks."""
    dim = contexts.dim
    parts = list(block_ranges(len(words), dim))
    padded_units = aligned_zeros(len(words), padded(dim), contexts.dtype)
    units = padded_units[:, :dim]
    sizes = np.zeros(len(words), np.int64)
    for part, block in zip(parts, targets, strict=True):
        units[part] = unit(block)
        sizes[part] = np.count_nonzero(block, axis=1)
    blended = lookalikes(words, padded_units, threads)[:, :dim]
    sample = slice(None, None, len(words) // 2000 + 1)
    slope = np.sum(blended[sample] * (units[sample] - units[sample].mean(axis=0, dtype=np.float32)))
    trust = np.clip(slope / (np.square(blended[sample]).sum() + 1e-9) / TELLING_SLOPE, 0, 1)
    spelling = (trust * SPELLING_BLEND / np.sqrt(1 + counts / SPELLING_FADES)).astype(np.float32)[:, None]

    def mix(part: slice) -> None:
        values = units[part] + spelling[part] * blended[part]
        blended[part] = unit(values if prediction is None else values + contexts[part] @ prediction)

    with blas_threads(1):
        prediction = CONTEXT_BLEND * regress(contexts, units, counts, threads)[:-1] if dim <= MAX_MAPPED_DIM else None
        list(map_in_order(mix, parts, threads))
    return blended, sizes


def regress(inputs: Contexts | Floats, outputs: Array, counts: Ints, threads: int) -> Floats:
    """A ridge regression, in which rare words count for less. The last row is its constant."""
    sample = np.arange(0, len(counts), -(-len(counts) // FIT_WORDS))

    def moments(part: slice) -> Floats:
        rows = sample[part]
        known = np.hstack([inputs[rows], np.ones((len(rows), 1), np.float32)])
        trust = np.minimum(counts[rows], TRUSTED_COUNT).astype(np.float32)
        return np.asarray((known.T * trust) @ np.hstack([known, outputs[rows]]), np.float64)

    sums = np.asarray(sum(map_in_order(moments, block_ranges(len(sample), 2 * outputs.shape[1]), threads)))
    size = len(sums)
    penalty = np.diag([RIDGE] * (size - 1) + [0.0])
    return np.linalg.solve(sums[:, :size] + penalty, sums[:, size:]).astype(np.float32)


# --- Character n-grams: for each word, the mean direction of the words that are spelled like it.
#
# fastText adds some twenty n-gram rows to every update. Here n-grams are used once, on the finished vectors, so they
# cost the kernel nothing, need no table, and cannot make a dimension of their own.


def shared_ngrams(words: Sequence[str]) -> Iterator[Csr]:
    """For each size of n-gram, a row for each that two or more words have, with those words."""
    marked = [f"<{word[:MAX_SPELLING]}>" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
    letter_words = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) for word in marked])
    word_bits = np.uint64(len(words).bit_length())
    for size in range(SHORTEST_NGRAM, LONGEST_NGRAM + 1):
        starts = np.flatnonzero(letter_words[: 1 - size] == letter_words[size - 1 :])
        keys = np.zeros(len(starts), np.uint64)
        for offset in range(size):
            keys = (keys + letters[starts + offset]) * np.uint64(0x9E3779B97F4A7C15)
        # With the word in the low bits of the n-gram's hash, one sort brings each n-gram's words together.
        keys = np.sort(keys >> word_bits << word_bits | letter_words[starts].astype(np.uint64))
        keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
        sharers = np.unique(keys >> word_bits, return_counts=True)[1]
        shared = keys[np.repeat(sharers > 1, sharers)]
        yield Csr(indptr_of(sharers[sharers > 1]), (shared - (shared >> word_bits << word_bits)).astype(np.int32))


@bare_kernel
def add_votes(ngrams: Csr, weights: Floats, units: Array, first: int, total: Floats, votes: Floats) -> None:
    """Through each n-gram, give its words the others' vectors. It does as many columns from `first` as `total` has."""
    summed = row(total, 0)
    for ngram in range(len(weights)):
        weight = splat(weights[ngram])
        for at in range(0, total.shape[1], LANES):
            store(summed, at, splat(0.0))
        for entry in range(ngrams.indptr[ngram], ngrams.indptr[ngram + 1]):
            own = row(units, ngrams.indices[entry])
            for at in range(0, total.shape[1], LANES):
                add_to(summed, at, load(own, first + at))
        for entry in range(ngrams.indptr[ngram], ngrams.indptr[ngram + 1]):
            own = row(units, ngrams.indices[entry])
            received = row(votes, ngrams.indices[entry])
            for at in range(0, total.shape[1], LANES):
                add_to(received, first + at, weight * (load(summed, at) - load(own, first + at)))


def lookalikes(words: Sequence[str], units: Array, threads: int) -> Floats:
    """The weighted mean of the other words' centred vectors. `units` are padded to whole lanes."""
    votes = aligned_zeros(*units.shape)
    voters = np.zeros(len(words))
    columns = [lanes for lanes in np.array_split(np.arange(0, units.shape[1], LANES), threads) if len(lanes)]

    def vote(ngrams: Csr, weights: Floats, lanes: Ints) -> None:
        add_votes(ngrams, weights, for_kernels(units), int(lanes[0]), aligned_zeros(1, LANES * len(lanes)), votes)

    for ngrams in shared_ngrams(words):
        weights = ngram_weights(ngrams.sizes)
        list(map_in_order(partial(vote, ngrams, weights), columns, threads))
        voters += np.bincount(ngrams.indices, np.repeat(weights * (ngrams.sizes - 1), ngrams.sizes), len(words))
    mean = units.mean(axis=0, dtype=np.float32)
    for part in block_ranges(*votes.shape):
        weight = voters[part, None].astype(np.float32)
        # One more vote, for nothing, keeps a single lookalike from counting as much as many.
        votes[part] = (votes[part] - weight * mean) / (weight + ngram_weights(np.array(2)))
    return votes

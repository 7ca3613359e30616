"""Documents that are copies or near copies of each other, such as retweets and form letters, found by MinHash."""

import numpy as np

from sparsewords._core.matrices import Array, Csr, Ints

SHORTEST = 4  # Many people write "too expensive" by themselves, so a text of fewer words is no copy.
ALIKE = 0.7  # Near copies have this share of their words and word pairs in common.
ALIKE_IF_LONG = 0.5  # Longer texts agree so far only if one is made of the other, as a signed form letter is.
LONG = 25
BANDS = 16  # Two texts are compared if all the hashes of one band agree.
BAND_HASHES = 3


def _signatures(tokens: Csr) -> Array:
    """Each row's least value under each hash. Two rows agree in one as often as they agree in their contents."""
    words = tokens.indices.astype(np.uint32) + 1
    pairs = words + np.roll(words, -1) * np.uint32(2_654_435_761)
    ends = tokens.indptr[1:] - 1
    pairs[ends] = words[ends]
    terms = np.column_stack([words, pairs]).ravel()
    for _ in range(2):  # A product alone would keep the order of neighbouring numbers.
        terms = (terms ^ (terms >> 15)) * np.uint32(2_246_822_519)
    factors = np.random.default_rng(0).integers(2**32, size=BANDS * BAND_HASHES, dtype=np.uint32) | 1
    return np.column_stack([np.minimum.reduceat(terms * factor, 2 * tokens.indptr[:-1]) for factor in factors])


def originals(tokens: Csr, lengths: Ints) -> Ints:
    """For each document, the first of which it is a copy; or itself.

    `tokens` hold the known words, and `lengths` count all. Texts that differ in their rare words are not copies.
    """
    first = np.arange(tokens.row_count)
    rows = np.flatnonzero((lengths >= SHORTEST) & (3 * tokens.sizes > lengths))
    if not len(rows):
        return first
    signatures = _signatures(tokens.take(rows))
    known = (tokens.sizes / lengths.clip(1))[rows]
    least = np.where(lengths[rows] >= LONG, ALIKE_IF_LONG, ALIKE)
    own = np.arange(len(rows))
    for band in signatures.reshape(len(rows), BANDS, BAND_HASHES).transpose(1, 0, 2):
        keys = band.astype(np.uint64) @ np.array([1, 2**21 + 1, 2**42 + 1], np.uint64)
        _, starts, buckets = np.unique(keys, return_index=True, return_inverse=True)
        earlier = starts[buckets]
        agreement = (signatures == signatures[earlier]).mean(axis=1)
        is_copy = agreement * np.sqrt(np.minimum(known, known[earlier]).clip(0.5, 1)) >= least
        own = np.where(is_copy, np.minimum(own, earlier), own)
    while (own[own] != own).any():
        own = own[own]
    first[rows] = rows[own]
    return first

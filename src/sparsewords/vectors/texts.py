"""Vectors for what is not in the vocabulary: whole texts, and unknown words."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import plural, warn
from sparsewords._core.rows import SparseRows, block_ranges, unit
from sparsewords.text.ngrams import ngram_weights, ngrams
from sparsewords.vectors.data import VectorData

SMOOTHING = 1e-3  # This is a in the weight a / (a + p) of a word of frequency p (Arora, Liang and Ma, 2017).


def word_weights(data: VectorData) -> Floats:
    """What scales each word's vector to unit length times its weight. With no counts, Zipf's law stands in."""
    counts: Array | None = data.vocabulary.counts
    if counts is None or not counts.any():
        counts = 1 / np.arange(1, len(data.words) + 1)
    return np.asarray(SMOOTHING / (SMOOTHING + counts / counts.sum()) * data.inverse_norms, np.float32)


def keep_largest(block: Floats, count: int) -> Floats:
    if count < block.shape[1]:
        np.put_along_axis(block, np.argpartition(-np.abs(block), count, axis=1)[:, count:], 0, axis=1)
    return block


def embed(data: VectorData, texts: Sequence[str | list[str]], sparsity: float) -> SparseRows:
    from scipy.sparse import csr_array

    nonzeros = max(1, round(data.dim * (1 - sparsity)))
    weights = word_weights(data)
    empty = []

    def embed_block(part: slice) -> Floats:
        rows: list[int] = []
        uses: list[int] = []
        indptr = [0]
        for number in range(part.start, part.stop):
            known = Counter(data.vocabulary.rows_in(texts[number]))
            rows += known
            uses += known.values()
            indptr.append(len(rows))
            if not known:
                empty.append(number)
        values = np.sqrt(uses, dtype=np.float32) * weights[rows]
        bag = csr_array((values, rows, indptr), (len(indptr) - 1, len(data.words)))
        sums = bag @ data.rows.as_matrix()
        return unit(keep_largest(sums.toarray() if hasattr(sums, "toarray") else sums, nonzeros))

    no_rows = np.zeros((0, data.dim), np.float32)
    blocks = map(embed_block, block_ranges(len(texts), data.dim)) if texts else iter([no_rows])
    embedded = SparseRows.from_blocks(blocks, data.dim)
    if empty:
        warn(f"{plural(len(empty), 'text')} had no known word (the first is at index {empty[0]}), and became all zeros")
    return embedded


def guess(data: VectorData, word: str) -> Floats | None:
    """The mean direction of the words that share its character n-grams, the rarer n-grams counting for more."""
    spelled, starts = data.vocabulary.spellings
    votes = np.zeros(len(data.words), np.float32)
    for gram in ngrams(word):
        matches = [match.start() for match in re.finditer(re.escape(gram), spelled)]
        sharers = np.unique(np.searchsorted(starts, matches, "right") - 1)
        votes[sharers] += ngram_weights(np.array(len(sharers)))
    if not (voters := np.flatnonzero(votes * data.inverse_norms)).size:
        return None
    shares = votes * data.inverse_norms
    parts = (voters[part] for part in block_ranges(len(voters), data.dim))
    mean = sum((shares[part] @ data.rows.take(part) for part in parts), np.zeros(data.dim, np.float32))
    sparse = unit(keep_largest(mean[None], max(1, round(data.dim * (1 - data.sparsity)))))[0]
    return np.asarray(sparse * np.median(data.rows.norms), np.float32)

"""How well cosines rank word pairs as people did."""

from dataclasses import dataclass

import numpy as np

from sparsewords._core.display import Record
from sparsewords._core.matrices import Array, Doubles, block_ranges, unit
from sparsewords.evaluation.readers import match, read_pairs
from sparsewords.io.streams import PathLike
from sparsewords.vectors.wordvectors import WordVectors


@dataclass(frozen=True)
class SimilarityScore(Record):
    spearman: float | None  # It is None if too few pairs were usable, or all of them tie.
    used: int  # Only the pairs whose words are both known are used.
    total: int


def _ranks(values: Array) -> Doubles:
    """Ties share the mean of their ranks. (Importing scipy.stats for this would take seconds.)"""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Doubles = (np.cumsum(sizes) - sizes / 2)[groups]
    return ranks


def spearman(first: Array, second: Array) -> float | None:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def evaluate_similarity(vectors: WordVectors, path: PathLike, *, encoding: str | None = None) -> SimilarityScore:
    """Spearman's correlation between the scores in the file at `path` and the cosines of `vectors`.

    Only the pairs whose words are both known are used. The file's `encoding` is detected by default.
    """
    pairs = read_pairs(path, encoding)
    matches = match(vectors.vocabulary, path, [pair[:2] for pair in pairs])
    known = [(rows, pair.score) for rows, pair in zip(matches, pairs, strict=True) if rows]
    rows_of = np.array([rows for rows, _ in known], np.int64).reshape(-1, 2)
    cosines = np.zeros(len(known))
    for part in block_ranges(len(known), vectors.dim):
        first, second = (unit(vectors.rows.take(rows_of[part, side])) for side in (0, 1))
        cosines[part] = np.einsum("ij,ij->i", first, second)
    return SimilarityScore(spearman(cosines, np.array([score for _, score in known])), len(known), len(pairs))

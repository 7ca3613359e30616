"""Matching the dimensions of two models."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sparsewords._core.display import html_table
from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Doubles, best, block_ranges, unit
from sparsewords._core.options import check_real
from sparsewords._core.work import require_memory
from sparsewords.vectors.wordvectors import WordVectors

MIN_SHARED_WORDS = 10
OWN_NUMBER = 0.05  # Between dimensions that match nearly as well, the one of the same number is chosen.
MOVED_WORDS = 50
STILL = 0.99  # At this cosine, a word has not moved.


class Match(NamedTuple):
    first: int
    first_name: str
    second: int
    second_name: str
    correlation: float  # It is negative if a signed dimension recurs with its poles swapped.


class Unmatched(NamedTuple):
    dimension: int
    name: str
    best_correlation: float


class Moved(NamedTuple):
    word: str
    cosine: float  # This is between its vectors in the two models.
    first_neighbors: list[str]
    second_neighbors: list[str]


@dataclass(frozen=True)
class Comparison:
    shared_words: int
    threshold: float
    recurring: list[Match]  # The closest match comes first.
    only_first: list[Unmatched]  # The dimension that is least like any of the other model's comes first.
    only_second: list[Unmatched]
    # If most dimensions recur under their own numbers, these words differ most. The rarer half is left out.
    moved: list[Moved] = field(default_factory=list)

    def _repr_html_(self) -> str:
        rows = [
            *self.recurring,
            *((d, name, None, None, r) for d, name, r in self.only_first),
            *((None, None, *entry) for entry in self.only_second),
        ]
        return html_table(Match._fields, rows, f"{len(self.recurring)} dimensions recur")


def _correlations(first: WordVectors, second: WordVectors, shared: list[str]) -> Doubles:
    """The correlation of each dimension of `first` with each of `second`, over the shared words' unit vectors."""
    require_memory(40 * first.dim * second.dim, "comparing these models", "compare models of fewer dimensions")
    rows = [np.array([model.vocabulary.rows[word] for word in shared]) for model in (first, second)]
    products = np.zeros((first.dim, second.dim))
    moments = [np.zeros((2, model.dim)) for model in (first, second)]
    for part in block_ranges(len(shared), max(first.dim, second.dim)):
        a = unit(first.rows.take(rows[0][part]))
        b = unit(second.rows.take(rows[1][part]))
        products += a.T @ b / len(shared)
        for moment, block in zip(moments, (a, b), strict=True):
            sums = np.array([block.sum(axis=0, dtype=float), np.square(block).sum(axis=0, dtype=float)])
            moment += sums / len(shared)
    spreads = [np.sqrt(np.maximum(squares - mean**2, 1e-9)) for mean, squares in moments]
    return np.asarray(((products - np.outer(moments[0][0], moments[1][0])) / np.outer(*spreads)).clip(-1, 1))


def _moved(first: WordVectors, second: WordVectors, shared: list[str]) -> list[Moved]:
    rows = np.array([[model.vocabulary.rows[word] for word in shared] for model in (first, second)])
    if first.counts is not None and second.counts is not None:
        counts = np.minimum(first.counts[rows[0]], second.counts[rows[1]])
        rows = rows[:, counts >= np.median(counts)]
    cosines = np.ones(rows.shape[1])
    for part in block_ranges(len(cosines), first.dim):
        a = unit(first.rows.take(rows[0, part]))
        b = unit(second.rows.take(rows[1, part]))
        cosines[part] = np.where(a.any(axis=1) & b.any(axis=1), (a * b).sum(axis=1), 1)
    places = [place for place in best(-cosines, MOVED_WORDS) if cosines[place] < STILL]
    words = [first.words[rows[0, place]] for place in places]
    near = ([[other.word for other in model.most_similar(word, topn=3)] for word in words] for model in (first, second))
    return list(map(Moved, words, cosines[places].tolist(), *near))


def compare(first: WordVectors, second: WordVectors, *, threshold: float = 0.5) -> Comparison:
    """Pair off the dimensions of a `first` and a `second` model. A pair recurs at a correlation of `threshold`."""
    from scipy.optimize import linear_sum_assignment

    threshold = check_real("threshold", threshold, below=1, positive=True)
    shared = [word for word in first.words if word in second.vocabulary.rows]
    if len(shared) < MIN_SHARED_WORDS:
        raise InputError(f"the two models share only {len(shared)} words, too few to compare their dimensions by")
    correlations = _correlations(first, second, shared)
    signed = any((model.rows.values < 0).any() for model in (first, second))
    strengths = np.abs(correlations) if signed else correlations
    gains = np.where(strengths >= threshold, strengths + OWN_NUMBER * np.eye(*strengths.shape), 0)
    pairs = np.transpose(linear_sum_assignment(gains, maximize=True)).tolist()
    recurring = [
        Match(a, first.name_of(a), b, second.name_of(b), float(correlations[a, b]))
        for a, b in pairs
        if strengths[a, b] >= threshold
    ]
    kept_numbers = sum(match.first == match.second and match.correlation > 0 for match in recurring)

    def unmatched(model: WordVectors, taken: set[int], nearest: Doubles) -> list[Unmatched]:
        return [
            Unmatched(d, model.name_of(d), float(nearest[d])) for d in np.argsort(nearest).tolist() if d not in taken
        ]

    return Comparison(
        len(shared),
        threshold,
        sorted(recurring, key=lambda match: -abs(match.correlation)),
        unmatched(first, {match.first for match in recurring}, strengths.max(axis=1)),
        unmatched(second, {match.second for match in recurring}, strengths.max(axis=0)),
        _moved(first, second, shared) if first.dim == second.dim < 2 * kept_numbers else [],
    )

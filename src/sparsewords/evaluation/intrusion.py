"""Word intrusion: does an outsider stand out among a dimension's top words?

An intruder comes from the bottom half of the dimension and the top tenth of some other, as in Sun et al.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparsewords._core.display import Record
from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Array, Floats, Ints, Rows, best, blocks, select, unit
from sparsewords.vectors.wordvectors import WordVectors

TOP = 5
DEEP = 50
DRAWS = 10
NEAR = 25  # A judge's intruder is within this many candidates of a top word, in order of frequency.
MAX_DIMENSIONS = 1000  # If a model has more dimensions, a random sample of them is scored.


@dataclass(frozen=True)
class IntrusionScore(Record):
    dist_ratio: float | None  # As in the paper, this is the mean over dimensions, on the raw vectors.
    dist_ratio_unit_median: float | None  # This is the median on unit vectors, so lengths cannot inflate it.
    accuracy: float | None  # The judge found this share of the intruders. Guessing would find 1/6.
    accuracy_top50: float | None  # This is the accuracy when the five words are drawn from the top fifty.
    dimensions: int  # This many dimensions were examined.
    skipped: int  # This many of them had too few words, or identical ones, for DistRatio.
    zero_words: int
    dead_dimensions: int


def intrusion_sets(
    rows: Rows, dimensions: Array, depth: int, scale: Array | float = 1.0
) -> Iterator[tuple[Ints, Ints] | None]:
    """For each dimension its top words and its possible intruders, or None if it has too few of either."""
    medians = []
    high_somewhere = np.zeros(rows.shape[0], bool)
    for dimension in dimensions.tolist():
        column = rows.column(dimension) * scale
        median, high = np.quantile(column, [0.5, 0.9])
        high_somewhere |= (column >= high) & (column > median)
        medians.append(median)
    for dimension, median in zip(dimensions.tolist(), medians, strict=True):
        column = rows.column(dimension) * scale
        top = best(column, depth)
        intruders = np.flatnonzero((column <= median) & high_somewhere)
        yield (top, intruders) if len(top) == depth and column[top[-1]] > median and len(intruders) else None


def _dist_ratios(vectors: WordVectors, dimensions: Array, on_units: bool, random: np.random.Generator) -> list[float]:
    rows = vectors.rows
    ratios = []
    for found in intrusion_sets(rows, dimensions, TOP, rows.inverse_norms if on_units else 1.0):
        if found:
            words = rows.take(np.concatenate([found[0], random.choice(found[1], DRAWS)]))
            words = (unit(words) if on_units else words).astype(np.float64)
            distances = np.linalg.norm(words[:TOP, None] - words, axis=2)
            if (within := distances[:, :TOP].sum() / (TOP * (TOP - 1))) > 1e-6 * np.abs(words[0]).max():
                ratios.append(float(distances[:, TOP:].mean() / within))
    return ratios


def draw_question(top: Ints, intruders: Ints, random: np.random.Generator) -> Ints:
    """Five top words, then an intruder about as frequent; or frequency alone would give it away."""
    five = random.choice(top, TOP, replace=False)
    near = int(np.searchsorted(intruders, random.choice(five)))
    return np.append(five, random.choice(intruders[max(near - NEAR, 0) : near + NEAR]))


def _judged(
    rows: Rows, dimensions: Array, depth: int, judge: Rows, centre: Floats, random: np.random.Generator
) -> float:
    hits = 0
    for found in filter(None, intrusion_sets(rows, dimensions, depth)):
        for _ in range(DRAWS):
            six = unit(judge.take(draw_question(*found, random)) - centre)
            hits += int((six @ six.T).sum(axis=1).argmin() == TOP)
    return hits / (DRAWS * len(dimensions))


def evaluate_intrusion(vectors: WordVectors, *, judge: WordVectors | None = None, seed: int = 0) -> IntrusionScore:
    """How readable the dimensions of `vectors` are, by how far an intruder stands out among their top words.

    Other vectors may be given as a `judge`, who then tries to find each intruder. They should owe nothing to the
    vectors that they judge. The `seed` chooses the intruders.
    """
    random = np.random.default_rng(seed)
    rows = vectors.rows
    dimensions = np.arange(vectors.dim)
    if vectors.dim > MAX_DIMENSIONS:
        dimensions = np.sort(random.choice(vectors.dim, MAX_DIMENSIONS, replace=False))
    raw, on_units = (_dist_ratios(vectors, dimensions, on_units, random) for on_units in (False, True))
    accuracy = None
    deep_accuracy = None
    if judge is not None:
        judge_rows = map(judge.vocabulary.find_plain, vectors.words)
        shared = np.array([(row, other) for row, other in enumerate(judge_rows) if other is not None])
        if len(shared) <= TOP:
            raise InputError(f"the judge knows only {len(shared)} of these words")
        known = select(rows, shared[:, 0])
        judged = select(judge.rows, shared[:, 1])
        centre = np.sum([block.sum(axis=0) for block in blocks(judged)], axis=0) / len(shared)
        accuracy, deep_accuracy = (_judged(known, dimensions, depth, judged, centre, random) for depth in (TOP, DEEP))
    return IntrusionScore(
        dist_ratio=float(np.mean(raw)) if raw else None,
        dist_ratio_unit_median=float(np.median(on_units)) if on_units else None,
        accuracy=accuracy,
        accuracy_top50=deep_accuracy,
        dimensions=len(dimensions),
        skipped=len(dimensions) - len(raw),
        zero_words=int((rows.row_sizes == 0).sum()),
        dead_dimensions=int((rows.column_sizes == 0).sum()),
    )

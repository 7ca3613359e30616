"""The last step of the sparse recipes: what else is known about a word goes into its vector, at the same sparsity.

Training learns two vectors for each word, and their noise is largely independent. So the sparse one is moved towards
what the dense context vector predicts it to be, and towards the words that are spelled like it, and is then
thresholded back to as many non-zeros as it had.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.machine import blas_threads, map_in_order, return_free_memory
from sparsewords._core.rows import Rows, SparseRows, block_ranges, from_blocks, scale_rows, unit
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.vectors.ranking import best

TRUSTED_COUNT = 100  # A rarer word counts for less in the regression, and is less likely to be a top word.
RIDGE = 1000.0
MAX_DIM = 5000  # The regression's memory grows as the square of the number of dimensions.
FIT_WORDS = 30_000
VALUE_POWER = 0.8  # Values are raised to this power, so that a word's largest does not drown the others.
CORE_WORDS = 30  # This many top words define what a dimension is about.


class Contexts:
    """The context vectors, centred and of unit length."""

    def __init__(self, matrix: Floats) -> None:
        self._matrix = matrix
        self._mean = matrix.mean(axis=0, dtype=np.float32)

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return unit(self._matrix[rows] - self._mean)


def fit_prediction(rows: Rows, contexts: Contexts, counts: Ints) -> Floats:
    """Ridge regression from context vectors to the centred unit vectors of `rows`."""
    dim = rows.shape[1]
    sample = np.arange(0, len(counts), -(-len(counts) // FIT_WORDS))
    gram = RIDGE * np.eye(dim)
    cross = np.zeros((dim, dim))
    input_sum = np.zeros(dim)
    output_sum = np.zeros(dim)
    weight = 0.0
    for part in block_ranges(len(sample), dim):
        inputs = contexts[sample[part]]
        outputs = unit(rows.take(sample[part]))
        trust = np.minimum(counts[sample[part]], TRUSTED_COUNT).astype(np.float32)
        gram += (inputs.T * trust) @ inputs
        cross += (inputs.T * trust) @ outputs
        input_sum = input_sum + trust @ inputs
        output_sum = output_sum + trust @ outputs
        weight = weight + trust.sum()
    gram -= np.outer(input_sum, input_sum) / weight
    return np.linalg.solve(gram, cross - np.outer(input_sum, output_sum) / weight).astype(np.float32)


def keep_strongest(values: Floats, sizes: Ints, nonnegative: bool) -> Floats:
    """Soft-threshold each row so that it has that many non-zeros."""
    strengths = values if nonnegative else np.abs(values)
    dim = values.shape[1]
    ordered = np.sort(strengths, axis=1)
    floors = np.where(sizes < dim, ordered[np.arange(len(sizes)), dim - 1 - sizes], np.minimum(2 * ordered[:, 0], 0))
    kept: Floats = np.maximum(strengths - floors[:, None], 0)
    return kept if nonnegative else np.sign(values) * kept


def typicality(rows: Rows, contexts: Contexts, counts: Ints, threads: int) -> Floats:
    """Factors on the lengths, which change no cosine but decide which words head a dimension.

    A word is longer if its contexts are like those of its dimensions' core words, and if it is not rare.
    """
    cores = unit(np.array([contexts[best(rows.column(d), CORE_WORDS)].mean(axis=0) for d in range(rows.shape[1])]))

    def fit(part: slice) -> Floats:
        shares = np.square(np.square(unit(rows.take(part))))
        return np.asarray((shares * (contexts[part] @ cores.T)).sum(axis=1) / np.maximum(shares.sum(axis=1), 1e-30))

    with blas_threads(1):
        fits = np.concatenate(list(map_in_order(fit, block_ranges(*rows.shape), threads)))
    return np.asarray(np.maximum(fits, 0.05) ** 0.75 * np.minimum(counts / TRUSTED_COUNT, 1) ** 0.3)


def obstacle(words: int, dim: int) -> str | None:
    """Why vectors of that shape cannot be finished, if they cannot."""
    if dim > MAX_DIM:
        return f"it takes at most {MAX_DIM:,} dimensions, not {dim:,}"
    if dim > words:
        return f"there are more dimensions ({dim:,}) than words ({words:,})"
    return None


class Blend:
    """Each word's direction, moved towards what its context vector predicts and towards the words spelled like it."""

    def __init__(
        self, rows: Rows, contexts: Contexts, words: Sequence[str], counts: Ints, options: TrainOptions
    ) -> None:
        self._rows = rows
        self._contexts = contexts
        spelling_share = min(1, len(words) / options.recipe.spelling_words) ** 0.5
        self._spelling_blend = np.float32(spelling_share * options.recipe.spelling_blend)
        return_free_memory()
        with ThreadPoolExecutor(1) as pool, blas_threads(max(1, options.threads - 1)):
            prediction = pool.submit(fit_prediction, rows, contexts, counts)
            self._spelling = None
            if self._spelling_blend:
                from sparsewords.training.word2vec.spelling import Spelling  # This imports SciPy, which is slow.

                self._spelling = Spelling(words, rows, options.threads)
            self._prediction = np.float32(options.recipe.context_blend) * prediction.result()
        return_free_memory()

    def of(self, part: slice, spelling_shares: Floats | float = 1.0) -> Floats:
        units = unit(self._rows.take(part))
        values: Floats = units + self._contexts[part] @ self._prediction
        if self._spelling:
            values += self._spelling_blend * spelling_shares * self._spelling.lookalikes(part, units)
        return values


def _blended(rows: Rows, contexts: Contexts, words: Sequence[str], counts: Ints, options: TrainOptions) -> Rows:
    blend = Blend(rows, contexts, words, counts, options)
    lengths = rows.norms.astype(np.float32)[:, None]

    def blended(part: slice) -> Floats:
        values = blend.of(part)
        strongest = keep_strongest(values, rows.row_sizes[part], options.nonnegative)
        if options.recipe.hard_cut:
            # Where a word must keep more values than it has positive ones, the soft threshold has lifted them.
            kept = np.maximum(values, strongest) if options.nonnegative else values
            return np.asarray(lengths[part] ** np.float32(VALUE_POWER) * unit(kept * (strongest != 0)))
        values = lengths[part] * unit(strongest)
        used = values != 0
        values[used] = np.sign(values[used]) * np.abs(values[used]) ** np.float32(VALUE_POWER)
        return values

    with blas_threads(1):
        parts = map_in_order(blended, block_ranges(*rows.shape), options.threads)
        return from_blocks(parts, rows.shape, sparse=isinstance(rows, SparseRows))


def finish_vectors(
    rows: Rows, context_matrix: Floats, words: Sequence[str], counts: Ints, options: TrainOptions
) -> Rows:
    contexts = Contexts(context_matrix)
    finished = _blended(rows, contexts, words, counts, options)
    if not options.nonnegative:
        return finished
    return_free_memory()
    return scale_rows(finished, typicality(finished, contexts, counts, options.threads))

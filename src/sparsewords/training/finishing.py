"""The last step of the sparse recipes that do not recode: the blend is cut to as many non-zeros as the word had."""

from collections.abc import Sequence

import numpy as np

from sparsewords._core.matrices import Floats, Ints, Rows, SparseRows, block_ranges, from_blocks, scale_rows, unit
from sparsewords._core.work import blas_threads, map_in_order, return_free_memory
from sparsewords.training.options import ModelOptions
from sparsewords.training.recoding import Blend, Contexts, typicality

MAX_DIM = 5000  # The regression's memory grows as the square of the number of dimensions.
VALUE_POWER = 0.8  # Values are raised to this power, so that a word's largest does not drown the others.


def keep_strongest(values: Floats, sizes: Ints, nonnegative: bool) -> Floats:
    """Soft-threshold each row so that it has that many non-zeros."""
    strengths = values if nonnegative else np.abs(values)
    dim = values.shape[1]
    ordered = np.sort(strengths, axis=1)
    floors = np.where(sizes < dim, ordered[np.arange(len(sizes)), dim - 1 - sizes], np.minimum(2 * ordered[:, 0], 0))
    kept: Floats = np.maximum(strengths - floors[:, None], 0)
    return kept if nonnegative else np.sign(values) * kept


def obstacle(words: int, dim: int) -> str | None:
    """Why vectors of that shape cannot be finished, if they cannot."""
    if dim > MAX_DIM:
        return f"it takes at most {MAX_DIM:,} dimensions, not {dim:,}"
    if dim > words:
        return f"there are more dimensions ({dim:,}) than words ({words:,})"
    return None


def _blended(rows: Rows, contexts: Contexts, words: Sequence[str], counts: Ints, options: ModelOptions) -> Rows:
    blend = Blend(rows, contexts, words, counts, options)
    lengths = rows.norms.astype(np.float32)[:, None]

    def blended(part: slice) -> Floats:
        values = blend.of(part)
        strongest = keep_strongest(values, rows.row_sizes[part], options.nonnegative)
        if options.recipe.finishing.hard_cut:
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
    rows: Rows, context_matrix: Floats, words: Sequence[str], counts: Ints, options: ModelOptions
) -> Rows:
    contexts = Contexts(context_matrix)
    finished = _blended(rows, contexts, words, counts, options)
    if not options.nonnegative:
        return finished
    return_free_memory()
    return scale_rows(finished, typicality(finished, contexts, counts, options.threads))

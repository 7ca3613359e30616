"""Making trained vectors sparse: each word keeps the same few values, chosen to change the answers least.

A penalty on all words together gets its zeros most cheaply by deleting rare words. Here every word has a budget of its
own. What matters is measured by the Fisher information of the pooled vector, so a kept value can stand in for dropped
ones that push the answers the same way.
"""

from collections.abc import Iterator

import numpy as np

from sparsewords._core.errors import warn
from sparsewords._core.matrices import Array, DenseRows, Floats, Ints, Rows, SparseRows, block_ranges, indptr_of
from sparsewords._core.work import blas_threads, map_in_order, require_memory
from sparsewords._jit.compiler import kernel
from sparsewords.classifier.dataset import Dataset
from sparsewords.classifier.fitting import Fitter, Trainee
from sparsewords.classifier.network import backward, forward
from sparsewords.classifier.options import ClassifierOptions

# --- Choosing the few values of a vector that best stand in for all of it, by orthogonal least squares.
#
# The error of v as a stand-in for e is (v − e)ᵀ F (v − e), for a positive definite metric F. Each step takes the
# dimension that lowers it most once all values so far are fitted anew. A growing Cholesky factor of F makes that cheap.

ATTEMPTS = 3


@kernel
def _select(metric: Floats, pulls: Floats, signs: Array, factor: Floats, chosen: Ints, values: Floats) -> int:
    """Fill `chosen` and `values`, and say how many. `pulls` is F e."""
    dim = len(pulls)
    left = pulls.copy()  # This is F (e − v).
    novelty = np.empty(dim, np.float32)  # This is what remains of F's diagonal beside the chosen dimensions.
    for d in range(dim):
        novelty[d] = metric[d, d]
    gains = np.empty(dim, np.float32)
    ranks = gains.view(np.int32)  # Positive floats have the order of their bits, whose maximum the CPU finds in lanes.
    count = 0
    while count < len(chosen):
        for d in range(dim):
            is_allowed = (signs[d] > 1) | (np.float32(signs[d]) * left[d] > 0)
            gains[d] = left[d] * left[d] / novelty[d] * np.float32(is_allowed)
        highest = np.int32(0)
        for d in range(dim):
            highest = max(highest, ranks[d])
        if highest == 0:
            break
        best = 0
        while ranks[best] != highest:
            best += 1
        row = factor[count]
        for d in range(dim):
            row[d] = metric[best, d]
        for earlier in range(count):
            other = factor[earlier]
            overlap = other[best]
            for d in range(dim):
                row[d] -= overlap * other[d]
        inverse = np.float32(1) / np.sqrt(novelty[best])
        step = left[best] * inverse
        for d in range(dim):
            row[d] *= inverse
            left[d] -= step * row[d]
            novelty[d] -= row[d] * row[d]
        novelty[best] = np.float32(1e30)  # It is never chosen again.
        left[best] = 0
        chosen[count] = best
        values[count] = step
        count += 1
    for at in range(count - 1, -1, -1):
        for later in range(at + 1, count):
            values[at] -= factor[at, chosen[later]] * values[later]
        values[at] /= factor[at, chosen[at]]
    return count


@kernel
def pursue(metric: Floats, pulls: Floats, signs: Array, sizes: Ints, out: Floats) -> None:
    """Write at most `sizes[r]` values of each row r into `out`, which holds zeros.

    `signs` are 1, −1, 0 for neither, or more for both.
    Fitting anew can turn a value to a sign that it may not have. Its dimension is then barred, and the row starts over.
    """
    dim = pulls.shape[1]
    most = sizes.max()
    factor = np.empty((most, dim), np.float32)
    chosen = np.empty(most, np.int64)
    values = np.empty(most, np.float32)
    for r in range(len(pulls)):
        allowed = signs[r].copy()
        count = 0
        for _ in range(ATTEMPTS):
            count = _select(metric, pulls[r], allowed, factor, chosen[: sizes[r]], values)
            is_valid = True
            for at in range(count):
                if allowed[chosen[at]] <= 1 and allowed[chosen[at]] * values[at] < 0:
                    allowed[chosen[at]] = 0
                    is_valid = False
            if is_valid:
                break
        for at in range(count):
            if allowed[chosen[at]]:
                out[r, chosen[at]] = values[at]


# --- Pruning.

TEXTS = 2048  # The metric is estimated from at most this many texts.
DRAWS = 4096
TEMPERATURE = 2.0  # The network is too sure of its training texts to show which labels it could confuse.
RIDGE = 0.1  # This keeps a pruned vector near its original, even in ways that the network ignores.
MOST_EMPTY_WORDS = 0.05
MOST_DEAD_DIMENSIONS = 0.1
MOST_PRUNING_COST = 0.03  # This is in accuracy on the development rows.


def fisher_metric(trainee: Trainee, pooled: Floats, random: np.random.Generator) -> Floats:
    """How much a small change of a text's vector changes its probabilities, on average over the `pooled` texts."""
    dim = pooled.shape[1]
    require_memory(12 * dim * dim, f"pruning {dim:,} dimensions", "use fewer, or the preset quality")
    metric = np.zeros((dim, dim), np.float32)
    for rows in np.array_split(np.arange(DRAWS) % len(pooled), DRAWS // 256):
        values = forward(trainee.averaged.layers, pooled[rows])
        noise = random.standard_normal(values[-1].shape, np.float32)
        at_logits = trainee.loss.likely_gradient(values[-1] / TEMPERATURE, noise)
        at_pooled = backward(trainee.averaged.layers, values, at_logits)
        metric += at_pooled.T @ at_pooled
    metric /= float(metric.diagonal().mean()) or 1
    metric[np.diag_indices(dim)] += RIDGE
    return metric


def budgets(rows: Array, dim: int, sparsity: float) -> Ints:
    """How many values each word may keep. A fraction is spread evenly over the words, and none gets less than one."""
    each = max(1.0, round((1 - sparsity) * dim, 9))
    return np.asarray(np.floor((rows + 1) * each) - np.floor(rows * each), np.int64)


def pruned_blocks(trainee: Trainee, metric: Floats, signs: Array, sparsity: float, rows: Array) -> Iterator[Floats]:
    """The pruned vectors of those rows, some at a time."""
    dim = len(metric)

    def prune(part: slice) -> Floats:
        words = rows[part].astype(np.int32)
        vectors = trainee.masked(words, 0.0)
        if not trainee.options.masking.adds:  # A mask that closed altogether leaves a trace of the word.
            closed = ~vectors.any(axis=1)
            vectors[closed] = 0.01 * trainee.vectors[words[closed]]
        sizes = budgets(rows[part], dim, sparsity)
        if len(crowded := np.flatnonzero(np.count_nonzero(vectors, axis=1) > sizes)):
            kept = np.zeros((len(crowded), dim), np.float32)
            pursue(metric, vectors[crowded] @ metric, signs[words[crowded]], sizes[crowded], kept)
            vectors[crowded] = kept
        return vectors

    with blas_threads(1):
        yield from map_in_order(prune, block_ranges(len(rows), dim), trainee.options.threads)


def final_vectors(
    fitter: Fitter, data: Dataset, options: ClassifierOptions, rows: Array, random: np.random.Generator
) -> Rows:
    """Those rows, masked or pruned. The others are left empty."""
    trainee = fitter.trainee
    words, dim = trainee.vectors.shape
    threshold = fitter.threshold(trainee.averaged)
    prunes = options.masking.prunes and options.sparsity
    if prunes:
        texts = random.permutation(data.split.train)[:TEXTS]
        metric = fisher_metric(trainee, fitter.pooled(data.examples.bags.take(texts), threshold), random)
        parts = pruned_blocks(trainee, metric, data.start.signs, options.sparsity or 0, rows)
    else:
        parts = (trainee.masked(rows[part].astype(np.int32), threshold) for part in block_ranges(len(rows), dim))
    is_unmasked = options.mask == "none" and 2 * np.count_nonzero(trainee.vectors) > trainee.vectors.size
    if is_unmasked or (options.masking.adds and not prunes):
        dense = np.zeros((words, dim), np.float32)
        for part, block in zip(block_ranges(len(rows), dim), parts, strict=True):
            dense[rows[part]] = block
        return DenseRows(dense)
    found = SparseRows.from_blocks(parts, dim)
    sizes = np.zeros(words, np.int64)
    sizes[rows] = found.row_sizes
    return SparseRows(found.csr._replace(indptr=indptr_of(sizes)), dim)


def check_pruning(fitter: Fitter, accuracy: float, rows: int) -> None:
    """`accuracy` is that of the pruned network, on so many development `rows`."""
    before = fitter.history[fitter.best_epoch - 1].dev_accuracy or 0.0
    if before - accuracy > max(MOST_PRUNING_COST, 2 / rows**0.5):
        warn(
            f"pruning lowered the network's development accuracy from {before:.1%} to {accuracy:.1%}; "
            "give a lower `sparsity`, or vectors of more dimensions"
        )


def check_zeros(vectors: Rows, trainee: Trainee, is_pruned: bool) -> dict[str, float]:
    """Zeros are no virtue if they come from deleting words or dimensions. Returns the shares of those."""
    words, dim = vectors.shape
    seen = trainee.seen
    empty = float(((vectors.row_sizes[:seen] == 0) & trainee.vectors[:seen].any(axis=1)).mean())
    dead = float((vectors.column_sizes == 0).mean())
    if empty > MOST_EMPTY_WORDS or (dead > MOST_DEAD_DIMENSIONS and words > 10 * dim and not is_pruned):
        warn(
            f"the mask deleted {empty:.0%} of the training texts' words and {dead:.0%} of the dimensions outright; "
            "under the preset pruned, every word keeps a few values"
        )
    return {"all_zero_words": float((vectors.row_sizes == 0).mean()), "dead_dimensions": dead}

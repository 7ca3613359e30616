"""Making trained vectors sparse: each word keeps the same few values, chosen to change the answers least.

A penalty on all words together gets its zeros most cheaply by deleting rare words. Here every word has a budget of its
own. What matters is measured by the Fisher information of the pooled vector, so a kept value can stand in for dropped
ones that push the answers the same way.
"""

from collections.abc import Iterator

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.machine import blas_threads, map_in_order, require_memory
from sparsewords._core.rows import block_ranges
from sparsewords.classifier import layers
from sparsewords.classifier.kernels.pursuit import pursue
from sparsewords.classifier.network import Network

TEXTS = 2048  # The metric is estimated from at most this many texts.
DRAWS = 4096
TEMPERATURE = 2.0  # The network is too sure of its training texts to show which labels it could confuse.
RIDGE = 0.1  # This keeps a pruned vector near its original, even in ways that the network ignores.


def fisher_metric(network: Network, pooled: Floats, random: np.random.Generator) -> Floats:
    """How much a small change of a text's vector changes its probabilities, on average over the `pooled` texts."""
    dim = pooled.shape[1]
    require_memory(12 * dim * dim, f"pruning {dim:,} dimensions", "use fewer, or the preset quality")
    metric = np.zeros((dim, dim), np.float32)
    for rows in np.array_split(np.arange(DRAWS) % len(pooled), DRAWS // 256):
        values = layers.forward(network.averaged.layers, pooled[rows])
        noise = random.standard_normal(values[-1].shape, np.float32)
        at_logits = network.loss.likely_gradient(values[-1] / TEMPERATURE, noise)
        at_pooled = layers.backward(network.averaged.layers, values, at_logits)
        metric += at_pooled.T @ at_pooled
    metric /= float(metric.diagonal().mean()) or 1
    metric[np.diag_indices(dim)] += RIDGE
    return metric


def budgets(rows: Array, dim: int, sparsity: float) -> Ints:
    """How many values each word may keep. A fraction is spread evenly over the words, and none gets less than one."""
    each = max(1.0, round((1 - sparsity) * dim, 9))
    return np.asarray(np.floor((rows + 1) * each) - np.floor(rows * each), np.int64)


def pruned_blocks(network: Network, metric: Floats, signs: Array, sparsity: float, rows: Array) -> Iterator[Floats]:
    """The pruned vectors of those rows, some at a time."""
    dim = len(metric)

    def prune(part: slice) -> Floats:
        words = rows[part].astype(np.int32)
        vectors = network.masked(words, 0.0)
        if not network.options.adds:  # A mask that closed altogether leaves a trace of the word.
            closed = ~vectors.any(axis=1)
            vectors[closed] = 0.01 * network.vectors[words[closed]]
        sizes = budgets(rows[part], dim, sparsity)
        if len(crowded := np.flatnonzero(np.count_nonzero(vectors, axis=1) > sizes)):
            kept = np.zeros((len(crowded), dim), np.float32)
            pursue(metric, vectors[crowded] @ metric, signs[words[crowded]], sizes[crowded], kept)
            vectors[crowded] = kept
        return vectors

    with blas_threads(1):
        yield from map_in_order(prune, block_ranges(len(rows), dim), network.options.threads)

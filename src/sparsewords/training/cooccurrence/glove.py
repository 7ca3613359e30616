"""GloVe (Pennington, Socher and Manning, 2014)."""

import math
import time
from itertools import product
from typing import Any

import numpy as np

from sparsewords._core.errors import TrainingError
from sparsewords._core.matrices import Array, Csr, DenseRows, Floats, Rows, block_ranges
from sparsewords._core.work import (
    Callback,
    Progress,
    hold_signals,
    map_file,
    map_in_order,
    require_memory,
    temporary_file,
)
from sparsewords._jit.compiler import kernel
from sparsewords._jit.simd import LANES, add_to, aligned_zeros, load, padded, prefetch, root, row, splat, store, total
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.training.cooccurrence.counts import count_cooccurrences, row_blocks
from sparsewords.training.options import ModelOptions, epochs_for

# --- GloVe's AdaGrad step on ½ f(x) (w · c + b + b̃ − log x)², as Stanford's program takes it.

PAIR = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32)])
# A count x has the weight min(1, x / x_max) to this power.
LOG_X_MAX = math.log(100)
POWER = 0.75


@kernel
def fit_pairs(pairs: Array, matrix: Floats, biases: Floats, rate: float) -> float:
    """A step for each pair, and the sum of their losses. A pair's two numbers index `matrix` and `biases`.

    A row of `matrix` is a vector and then its sums of squared steps; one of `biases` is the same for a bias.
    """
    width = matrix.shape[1] // 2
    loss = 0.0
    for number in range(len(pairs)):
        pair = pairs[number]
        coming = pairs[min(number + 1, len(pairs) - 1)]
        w = row(matrix, pair["word"])
        c = row(matrix, pair["context"])
        product = splat(0.0)
        for at in range(0, width, LANES):
            product += load(w, at) * load(c, at)
        error = total(product) + biases[pair["word"], 0] + biases[pair["context"], 0] - pair["log_count"]
        weighted = math.exp(POWER * min(0.0, pair["log_count"] - LOG_X_MAX)) * error
        loss += weighted * error / 2
        step = rate * weighted
        next_w = row(matrix, coming["word"])
        next_c = row(matrix, coming["context"])
        for at in range(0, width, LANES):
            for offset in (at, width + at):
                prefetch(next_w, offset)
                prefetch(next_c, offset)
            old_w = load(w, at)
            old_c = load(c, at)
            for_w = splat(step) * old_c
            for_c = splat(step) * old_w
            store(w, at, old_w - for_w / root(load(w, width + at)))
            store(c, at, old_c - for_c / root(load(c, width + at)))
            add_to(w, width + at, for_w * for_w)
            add_to(c, width + at, for_c * for_c)
        for side in (pair["word"], pair["context"]):
            biases[side, 0] -= step / math.sqrt(biases[side, 1])
            biases[side, 1] += step * step
    return loss


# --- The epochs.

EPOCHS = 15  # A small corpus gets more.
BATCH_PAIRS = 500_000  # A thread shuffles and trains on so many at once.
FEWEST_BATCHES = 32


def in_batches(table: Csr) -> list[Array]:
    """The table's pairs on disk, in batches. Each batch is an even sample, and is read in one piece."""
    total = len(table.data)
    words = table.row_count
    batches = min(total, max(FEWEST_BATCHES, -(-total // BATCH_PAIRS)))
    ends = np.cumsum([len(range(batch, total, batches)) for batch in range(batches)])
    places = [0, *ends[:-1].tolist()]
    with temporary_file() as file:
        for rows in row_blocks(table.indptr):
            block = table.block(rows)
            pairs = np.empty(len(block.data), PAIR)
            pairs["word"] = rows.start + block.entry_rows()
            pairs["context"] = words + block.indices
            pairs["log_count"] = np.log(block.data)
            for batch in range(batches):
                taken = pairs[(batch - table.indptr[rows.start]) % batches :: batches]
                file.seek(places[batch] * PAIR.itemsize)
                file.write(taken.tobytes())
                places[batch] += len(taken)
        return np.split(map_file(file, PAIR), ends[:-1])


def fit(
    table: Csr, dim: int, epochs: int, rate: float, options: ModelOptions, callback: Callback
) -> tuple[DenseRows, list[dict[str, float]]]:
    """Each word's two vectors added together, and the loss of each epoch."""
    words = table.row_count
    random = np.random.default_rng(options.seed)
    width = padded(dim)
    matrix = aligned_zeros(2 * words, 2 * width)
    biases = np.tile(np.array([0, 1], np.float32), (2 * words, 1))
    matrix[:, width:] = 1
    for part in block_ranges(2 * words, dim):
        matrix[part, :dim] = (random.random((part.stop - part.start, dim), np.float32) - 0.5) / dim
    batches = in_batches(table)
    began = time.monotonic()

    def train_on(task: tuple[int, int]) -> float:
        batch = batches[task[1]]
        order = np.random.default_rng([options.seed, *task]).permutation(len(batch))
        return fit_pairs(batch.take(order), matrix, biases, rate)

    losses = np.zeros(epochs)
    tasks = product(range(epochs), range(len(batches)))
    for done, loss in enumerate(map_in_order(train_on, tasks, options.threads)):
        epoch = done // len(batches)
        fraction = (done + 1) / (epochs * len(batches))
        if not math.isfinite(loss):
            raise TrainingError(f"training diverged {fraction:.0%} of the way through; lower `alpha` (now {rate:g})")
        if fraction == 1:
            hold_signals()
        losses[epoch] += loss / len(table.data)
        left = (time.monotonic() - began) * (1 - fraction) / fraction
        mean = float(losses[epoch]) * len(batches) / (done % len(batches) + 1)
        callback(Progress("training", fraction, epoch + 1, epochs, seconds_left=left, loss=mean))
    history = [
        {"fraction": round(epoch / epochs, 4), "loss": float(f"{loss:.4g}"), "sparsity": 0.0}
        for epoch, loss in enumerate(losses, 1)
    ]
    return DenseRows(matrix[:words, :dim] + matrix[words:, :dim]), history


def check_memory(words: int, options: ModelOptions) -> None:
    """Each word has two vectors, their AdaGrad sums, and the exported vector."""
    subject = f"a model of {words:,} or more words and {options.dim:,} dimensions"
    require_memory(20 * words * options.dim, subject, "lower `dim` or raise `min_count`")


def learn(corpus: EncodedCorpus, options: ModelOptions, callback: Callback) -> tuple[Rows, dict[str, Any]]:
    weights = 1 / np.arange(1, options.window + 1)
    table = count_cooccurrences(corpus.ids, len(corpus.words), weights, options.threads, callback)
    epochs = options.epochs or epochs_for(corpus.tokens, EPOCHS)
    rows, history = fit(table, options.dim, epochs, options.alpha, options, callback)
    return rows, {"pairs": len(table.data), "epochs": epochs, "history": history}

"""GloVe (Pennington, Socher and Manning, 2014)."""

import math
import time
from itertools import product

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.csr import Csr
from sparsewords._core.errors import TrainingError
from sparsewords._core.machine import map_in_order, require_memory
from sparsewords._core.progress import Callback, Progress, hold_signals
from sparsewords._core.rows import DenseRows, block_ranges
from sparsewords._jit.simd import aligned_zeros, padded
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.corpus.epochs import epochs_for
from sparsewords.io.scratch import map_file, temporary_file
from sparsewords.training.cooccurrence.counts import count_cooccurrences, row_blocks
from sparsewords.training.cooccurrence.kernels.squares import PAIR, fit_pairs
from sparsewords.training.cooccurrence.options import CountOptions
from sparsewords.training.learner import Learner
from sparsewords.vectors.wordvectors import WordVectors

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


def glove(
    table: Csr, dim: int, epochs: int, rate: float, options: CountOptions, callback: Callback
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


class GloVe(Learner):
    options: CountOptions

    def resolve(self) -> CountOptions:
        return CountOptions.resolve(self, nonnegative=False, dim=300, epochs=None, alpha=0.05)

    def check_memory(self, words: int) -> None:
        """Each word has two vectors, their AdaGrad sums, and the exported vector."""
        assert self.options.dim
        subject = f"a model of {words:,} or more words and {self.options.dim:,} dimensions"
        require_memory(20 * words * self.options.dim, subject, "lower `dim` or raise `min_count`")

    def learn(self, corpus: EncodedCorpus, callback: Callback) -> WordVectors:
        options = self.options
        assert options.dim
        assert options.alpha
        weights = 1 / np.arange(1, options.window + 1)
        table = count_cooccurrences(corpus.ids, len(corpus.words), weights, options.threads, callback)
        epochs = options.epochs or epochs_for(corpus.tokens, EPOCHS)
        rows, history = glove(table, options.dim, epochs, options.alpha, options, callback)
        return self.finished(corpus, rows, pairs=len(table.data), epochs=epochs, history=history)

"""GloVe (Pennington, Socher and Manning, 2014)."""

import math
import time
from itertools import product

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.errors import TrainingError
from sparsewords._core.machine import map_in_order
from sparsewords._core.progress import Callback, Progress, hold_signals
from sparsewords._core.rows import DenseRows, block_ranges
from sparsewords._jit.simd import aligned_zeros, padded
from sparsewords.io.scratch import map_file, temporary_file
from sparsewords.training.cooccurrence.cooccurrence import Table, row_blocks
from sparsewords.training.cooccurrence.kernels.squares import PAIR, fit_pairs
from sparsewords.training.cooccurrence.options import CountOptions

HAND_PAIRS = 500_000  # that a thread shuffles and trains on at once
FEWEST_HANDS = 32


def deal(table: Table) -> list[Array]:
    """The table's pairs on disk, dealt out like cards: each hand is an even sample, and is read in one piece."""
    total, words = len(table.entries), len(table.bounds) - 1
    hands = min(total, max(FEWEST_HANDS, -(-total // HAND_PAIRS)))
    ends = np.cumsum([len(range(hand, total, hands)) for hand in range(hands)])
    places = [0, *ends[:-1].tolist()]
    with temporary_file() as file:
        for rows in row_blocks(table.bounds):
            owners, entries = table.block(rows)
            pairs = np.empty(len(entries), PAIR)
            pairs["word"], pairs["context"] = owners, words + entries["context"]
            pairs["log_count"] = np.log(entries["count"])
            for hand in range(hands):
                cards = pairs[(hand - table.bounds[rows.start]) % hands :: hands]
                file.seek(places[hand] * PAIR.itemsize)
                file.write(cards.tobytes())
                places[hand] += len(cards)
        return np.split(map_file(file, PAIR), ends[:-1])


def glove(
    table: Table, dim: int, epochs: int, rate: float, options: CountOptions, callback: Callback
) -> tuple[DenseRows, list[dict[str, float]]]:
    """Each word's two vectors added together, and the loss of each epoch."""
    words = len(table.bounds) - 1
    random, width = np.random.default_rng(options.seed), padded(dim)
    matrix, biases = aligned_zeros(2 * words, 2 * width), np.tile(np.array([0, 1], np.float32), (2 * words, 1))
    matrix[:, width:] = 1
    for part in block_ranges(2 * words, dim):
        matrix[part, :dim] = (random.random((part.stop - part.start, dim), np.float32) - 0.5) / dim
    hands, began = deal(table), time.monotonic()

    def train_on(task: tuple[int, int]) -> float:
        hand = hands[task[1]]
        order = np.random.default_rng([options.seed, *task]).permutation(len(hand))
        return fit_pairs(hand.take(order), matrix, biases, rate)

    losses = np.zeros(epochs)
    tasks = product(range(epochs), range(len(hands)))
    for done, loss in enumerate(map_in_order(train_on, tasks, options.threads)):
        epoch, fraction = done // len(hands), (done + 1) / (epochs * len(hands))
        if not math.isfinite(loss):
            raise TrainingError(f"training diverged {fraction:.0%} of the way through; lower --alpha (now {rate:g})")
        if fraction == 1:
            hold_signals()
        losses[epoch] += loss / len(table.entries)
        left = (time.monotonic() - began) * (1 - fraction) / fraction
        mean = float(losses[epoch]) * len(hands) / (done % len(hands) + 1)
        callback(Progress("training", fraction, epoch + 1, epochs, seconds_left=left, loss=mean))
    history = [
        {"fraction": round(epoch / epochs, 4), "loss": float(f"{loss:.4g}"), "sparsity": 0.0}
        for epoch, loss in enumerate(losses, 1)
    ]
    return DenseRows(matrix[:words, :dim] + matrix[words:, :dim]), history

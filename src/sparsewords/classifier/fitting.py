"""The epochs: shuffling, steering the mask's penalty, and stopping early."""

import math
import time
from dataclasses import dataclass

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr
from sparsewords._core.errors import TrainingError
from sparsewords._core.progress import Callback, Progress
from sparsewords.classifier import layers
from sparsewords.classifier.dataset import Examples
from sparsewords.classifier.features import parts_of
from sparsewords.classifier.network import Network, Shared, to_batch

STEER_EVERY = 10  # The threshold is set anew after this many steps.
STEERING_VALUES = 60_000
FINAL_VALUES = 1_500_000
# A small data set has few steps to an epoch, so each of these lasts at least so many steps.
RAMP_EPOCHS = 2
RAMP_STEPS = 100
PATIENCE_STEPS = 400
LEAST_STEPS = 400
POOLED_AT_ONCE = 256


@dataclass(frozen=True)
class Epoch:
    epoch: int
    loss: float
    sparsity: float
    dev_loss: float | None
    dev_accuracy: float | None  # This is the share of texts whose likeliest label is one of theirs.


class Fitter:
    def __init__(self, network: Network, train: Examples, random: np.random.Generator) -> None:
        self.network = network
        self._options = network.options
        self._seen = network.seen
        self._random = random
        self._train = train
        self._batch_size = min(self._options.batch_size, max(4, len(train.weights) // 8))
        self._per_epoch = -(-len(train.weights) // self._batch_size)
        self.max_epochs = self._options.epochs or max(self._options.max_epochs, -(-LEAST_STEPS // self._per_epoch))
        self._ramp = min(max(RAMP_EPOCHS * self._per_epoch, RAMP_STEPS), -(-self.max_epochs * self._per_epoch // 2))
        self.history: list[Epoch] = []
        self.best_epoch = 0

    def _sample(self, values: int) -> Array:
        count = min(self._seen, max(50, values // self.network.vectors.shape[1]))
        rows = (np.arange(count) + self._random.random()) * self._seen / count
        return rows.astype(np.int32).clip(max=self._seen - 1)

    def threshold(self, shared: Shared, values: int = FINAL_VALUES) -> float:
        """What gives the wanted share of zeros in W ⊙ mask, over the words seen in training."""
        if not self._options.sparsity:
            return self.network.threshold
        target = self._options.sparsity * min(1, self.network.steps / self._ramp)
        (vectors, *_), margins = self.network.read(self._sample(values), shared, 0.0)
        margins = margins[vectors != 0]
        zeros = round(target * vectors.size) - (vectors.size - margins.size)  # Sparse vectors already have zeros.
        if not margins.size:
            return 0.0
        if zeros > 0:
            return float(np.partition(margins, zeros - 1)[zeros - 1])
        return min(0.0, float(margins.min()) - 0.01)

    def run_epoch(self, examples: Examples) -> float:
        options = self._options
        random = self._random
        losses = []
        count = len(examples.weights)
        for rows in np.array_split(random.permutation(count), -(-count // self._batch_size)):
            if self.network.steps % STEER_EVERY == 0:
                self.network.threshold = self.threshold(self.network.shared, STEERING_VALUES)
            bags, labels, weights = examples.take(rows)
            word_dropout = options.word_dropout
            kept = random.random(len(bags.indices), np.float32) >= word_dropout if word_dropout else None
            draws = (random.random((len(rows), size), np.float32) for size in options.hidden)
            keeps = [np.divide(draw >= options.dropout, 1 - options.dropout, dtype=np.float32) for draw in draws]
            batch = to_batch(bags, options.pooling, kept)
            losses.append(self.network.step(batch, labels, weights, keeps))
        if not math.isfinite(loss := float(np.mean(losses))):
            raise TrainingError("training diverged; the vectors may hold extreme values")
        return loss

    def pooled(self, bags: Csr, threshold: float) -> Floats:
        batches = ((to_batch(part, self._options.pooling), part.row_count) for part in parts_of(bags, POOLED_AT_ONCE))
        return np.concatenate([self.network.pooled(batch, count, threshold) for batch, count in batches])

    def _record(self, loss: float, dev: Examples | None) -> Epoch:
        threshold = self.threshold(self.network.averaged, FINAL_VALUES // 5)
        dev_loss = None
        accuracy = None
        sparsity = float((self.network.masked(self._sample(FINAL_VALUES // 5), threshold) == 0).mean())
        if dev:
            logits = layers.forward(self.network.averaged.layers, self.pooled(dev.bags, threshold))[-1]
            losses = self.network.loss.of_each_text(logits, dev.labels)
            dev_loss = float(np.average(losses, weights=dev.weights))
            accuracy = dev.accuracy(logits)
        self.history.append(Epoch(len(self.history) + 1, loss, sparsity, dev_loss, accuracy))
        return self.history[-1]

    def fit(self, dev: Examples | None, callback: Callback) -> None:
        """Leave the network as it was after the epoch with the least development loss, among those at full sparsity."""
        network = self.network
        began = time.monotonic()
        state = [network.shared.flat, network.averaged.flat, *network.learned_rows()]
        best: list[Floats] = []
        best_loss = math.inf
        best_threshold = 0.0
        patience = max(self._options.patience, -(-PATIENCE_STEPS // self._per_epoch))
        for number in range(1, self.max_epochs + 1):
            epoch = self._record(self.run_epoch(self._train), dev)
            speed = number * len(self._train.bags.indices) / (time.monotonic() - began)
            callback(
                Progress(
                    "training",
                    number / self.max_epochs,
                    number,
                    self.max_epochs,
                    words_per_second=speed,
                    loss=epoch.loss,
                    sparsity=epoch.sparsity,
                    accuracy=epoch.dev_accuracy,
                )
            )
            if epoch.dev_loss is None or (self._options.sparsity and network.steps < self._ramp):
                self.best_epoch = number
            elif epoch.dev_loss < best_loss:
                best.clear()
                best += [array.copy() for array in state]
                best_loss = epoch.dev_loss
                best_threshold = network.threshold
                self.best_epoch = number
            elif number - self.best_epoch >= patience:
                break
        if best:
            for array, saved in zip(state, best, strict=True):
                array[:] = saved
            network.threshold = best_threshold

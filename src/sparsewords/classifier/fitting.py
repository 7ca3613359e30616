"""Fitting the network to labelled texts."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import TrainingError
from sparsewords._core.matrices import Array, Csr, Floats, Ids, Ints, unit
from sparsewords._core.work import Callback, Progress
from sparsewords._jit.compiler import kernel
from sparsewords.classifier.dataset import Dataset, Examples
from sparsewords.classifier.network import LOSSES, backward, forward, pooling_weights
from sparsewords.classifier.options import ClassifierOptions

# --- Masking and pooling a batch's rows, the gradient back to them, and Adam.

# These are the ways in which M changes a word's vector W.
REAL = 0  # The result is W ⊙ ReLU(M).
BINARY = 1  # The result is W ⊙ [M > 0].
ADDED = 2  # The result is W + M, times the word's own factor.


class Batch(NamedTuple):
    """A batch word by word. Row r of `texts` lists the texts in which the word `rows[r]` occurs, with its weights."""

    rows: Ids
    texts: Csr


@kernel
def mask_and_pool(batch: Batch, vectors: Floats, margins: Floats, factors: Floats, way: int, pooled: Floats) -> None:
    """Add each word's changed vector, with its weight, to its texts in `pooled`. The inputs have the batch's rows."""
    dim = vectors.shape[1]
    binary = way == BINARY
    zero = np.float32(0)
    one = np.float32(1)
    masked = np.empty(dim, np.float32)
    for r in range(len(batch.rows)):
        if way == ADDED:
            for d in range(dim):
                masked[d] = factors[r] * (vectors[r, d] + margins[r, d])
        else:
            for d in range(dim):
                margin = margins[r, d]
                masked[d] = vectors[r, d] * ((one if binary else margin) if margin > zero else zero)
        for at in range(batch.texts.indptr[r], batch.texts.indptr[r + 1]):
            weight = batch.texts.data[at]
            text = pooled[batch.texts.indices[at]]
            for d in range(dim):
                text[d] += weight * masked[d]


@kernel
def unpool(
    batch: Batch, vectors: Floats, margins: Floats, factors: Floats, way: int, gradient: Floats, vector_gradient: Floats
) -> None:
    """Replace `margins` by the gradient with respect to M, which passes straight through a binary mask.

    The gradient with respect to W goes to `vector_gradient`, unless that has no rows. If M is added, W stays fixed,
    and one more column of `margins` gets the gradient with respect to the logarithm of the word's factor.
    """
    dim = vectors.shape[1]
    binary = way == BINARY
    zero = np.float32(0)
    one = np.float32(1)
    masked = np.empty(dim, np.float32)
    for r in range(len(batch.rows)):
        masked[:] = zero
        for at in range(batch.texts.indptr[r], batch.texts.indptr[r + 1]):
            weight = batch.texts.data[at]
            text = gradient[batch.texts.indices[at]]
            for d in range(dim):
                masked[d] += weight * text[d]
        if way == ADDED:
            along = zero
            for d in range(dim):
                along += masked[d] * (vectors[r, d] + margins[r, d])
                margins[r, d] = factors[r] * masked[d]
            margins[r, dim] = factors[r] * along
            continue
        if len(vector_gradient):
            for d in range(dim):
                margin = margins[r, d]
                vector_gradient[r, d] = masked[d] * ((one if binary else margin) if margin > zero else zero)
        for d in range(dim):
            margins[r, d] = masked[d] * vectors[r, d] * (one if binary or margins[r, d] > zero else zero)


@kernel
def add_rows(out: Floats, matrix: Floats, rows: Ids, shift: Floats) -> None:
    """`out += matrix[rows] + shift`, with no copy."""
    for r in range(len(rows)):
        source = matrix[rows[r]]
        for d in range(out.shape[1]):
            out[r, d] += source[d] + shift[d]


@kernel
def adam(
    values: Floats,
    means: Floats,
    squares: Floats,
    steps: Ints,
    rows: Ids,
    gradient: Floats,
    rate: float,
    epsilon: float,
) -> None:
    """Adam on `values[rows]` alone. Each row counts its own steps, and its moments wait while it is not touched."""
    tiny = np.float32(1e-30)  # This keeps a fading moment out of the subnormal range, where arithmetic is slow.
    for r in range(len(rows)):
        row = rows[r]
        steps[row] += 1
        step = np.float32(rate / (1 - 0.9 ** float(steps[row])))
        unbias = np.float32(1 / (1 - 0.999 ** float(steps[row])))
        floor = np.float32(epsilon)
        value = values[row]
        mean = means[row]
        square = squares[row]
        for d in range(values.shape[1]):
            g = gradient[r, d]
            m = np.float32(0.9) * mean[d] + (np.float32(0.1) * g + tiny)
            v = np.float32(0.999) * square[d] + (np.float32(0.001) * g * g + tiny)
            mean[d] = m
            square[d] = v
            value[d] -= step * m / (np.sqrt(v * unbias) + floor)


# --- The network as it is trained: its parameters, the loss's gradient, and one optimiser step.
#
# A word's mask is ReLU(M), where M = own[word] + gate(W[word]) − threshold. Only the words that training shows move
# their own part; the gate, a small network, is how what they teach reaches all the others.
#
# A proximal L1 step lowers every positive entry of M by rate · λ. As entries below zero have no effect, that is the
# same as raising `threshold`, which settles the penalty of all untouched rows at no cost.
#
# A recipe that prunes afterwards has no penalty, and usually adds M to W. Then M has one more column, which gives each
# word a factor: in a sum alone, silencing a word would take every one of its values.

GATE_RATE = 1e-3
MOST_FACTOR = 50.0  # This keeps the gate from blowing up an unseen word that has a very long vector.


def to_batch(bags: Csr, pooling: str, kept: Array | None = None) -> Batch:
    """Turn texts' lists of words into words' lists of texts. `kept` says which occurrences survive word dropout."""
    count = bags.row_count
    keys = bags.indices.astype(np.int64) << 32 | bags.entry_rows()
    keys = np.sort(keys if kept is None else keys[kept])
    words = keys >> 32
    texts = keys & 0xFFFFFFFF
    starts = np.flatnonzero(np.diff(words, prepend=-1))
    weights = pooling_weights(np.bincount(texts, minlength=count), pooling)[texts]
    return Batch(words[starts].astype(np.int32), Csr(np.append(starts, len(keys)), texts, weights))


class Adam:
    def __init__(self, values: Floats, rate: float, epsilon: float = 1e-8) -> None:
        self.values = values
        self._rate = rate
        self._epsilon = epsilon
        self._means = np.zeros(values.shape, np.float32)
        self._squares = np.zeros(values.shape, np.float32)
        self._steps = np.zeros(len(values), np.int64)

    def step(self, rows: Ids, gradient: Floats) -> None:
        adam(self.values, self._means, self._squares, self._steps, rows, gradient, self._rate, self._epsilon)


class Shared:
    """The parameters that all words share, as views of one flat array: the layers, and after them the gate."""

    def __init__(self, dim: int, labels: int, options: ClassifierOptions) -> None:
        shapes = list(pairwise([dim, *options.layering.hidden, labels]))
        self.layer_size = sum((inputs + 1) * outputs for inputs, outputs in shapes)
        gate_shapes = (
            list(pairwise([dim, options.masking.gate_rank, dim + options.masking.adds]))
            if options.masking.gate_rank
            else []
        )
        gate_size = sum((inputs + 1) * outputs for inputs, outputs in gate_shapes)
        self.flat = np.zeros(self.layer_size + gate_size, np.float32)
        views = []
        at = 0
        for inputs, outputs in shapes + gate_shapes:
            block = self.flat[at : at + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            views.append((block[:-1], block[-1]))
            at += block.size
        self.layers = views[: len(shapes)]
        self.gate = views[len(shapes) :]

    def parts(self) -> tuple[Floats, Floats]:
        return self.flat[None, : self.layer_size], self.flat[None, self.layer_size :]


class Gradients(NamedTuple):
    loss: float
    own: Floats  # This is the gradient of `Trainee.own`, for the batch's words only.
    vectors: Floats


class Trainee:
    def __init__(
        self, vectors: Floats, seen: int, labels: int, options: ClassifierOptions, random: np.random.Generator
    ) -> None:
        """`vectors` is W, which becomes the network's; its first `seen` rows are the words that training shows."""
        self.vectors = vectors
        self.options = options
        self.threshold = 0.0
        self.steps = 0
        self.seen = seen
        self.loss = LOSSES[options.loss]
        self._way = ADDED if options.masking.adds else BINARY if options.mask == "binary" else REAL
        dim = vectors.shape[1]
        self.shared, self.averaged, self.gradient = (Shared(dim, labels, options) for _ in range(3))
        for weights, _ in self.shared.layers:
            limit = options.layering.start_range or len(weights) ** -0.5
            weights[:] = random.uniform(-limit, limit, weights.shape)
        if self.shared.gate:
            (first, first_bias), (second, _) = self.shared.gate
            first[:] = random.normal(0, dim**-0.5, first.shape)
            second[:] = random.normal(0, 0.02, second.shape)
            first_bias[:] = -vectors[:seen].mean(axis=0) @ first
        self.averaged = self.averaged if options.layering.averaging else self.shared
        self.averaged.flat[:] = self.shared.flat
        self.own: Floats = np.zeros((0, dim), np.float32)
        if options.masking.adds:
            # The rows of unseen words stay zero, and take no memory.
            self.own = np.zeros((len(vectors), dim + 1), np.float32)
        elif options.mask != "none":
            self.own = np.abs(vectors)
            mean_square = np.einsum("ij,ij->", vectors[:seen], vectors[:seen], dtype=float) / (seen * dim)
            self.own *= options.masking.mask_start[1] / math.sqrt(mean_square)
            self.own += options.masking.mask_start[0]
            if options.masking.mask_cap:
                threshold = np.quantile(self.own[: seen : 1 + seen // 2000], options.sparsity or 0)
                self.own.clip(max=np.float32(threshold + options.masking.mask_cap), out=self.own)
        rates = (options.layering.layer_rate, GATE_RATE)
        self._shared_adams = [Adam(part, rate) for part, rate in zip(self.shared.parts(), rates, strict=True)]
        self._own_adam = Adam(self.own[:seen], options.masking.mask_rate, options.masking.row_epsilon)
        trained_rows = seen if options.masking.vector_rate else 0
        self._vector_adam = Adam(vectors[:trained_rows], options.masking.vector_rate, options.masking.row_epsilon)

    def start_at(self, logits: Floats) -> None:
        for shared in (self.shared, self.averaged):
            shared.layers[-1][1][:] = logits

    def forget_moments(self) -> None:
        """Free most of the memory. No step can follow."""
        del self._own_adam, self._vector_adam

    def learned_rows(self) -> list[Floats]:
        return [self._own_adam.values, self._vector_adam.values]

    def read(self, rows: Ids, shared: Shared, threshold: float) -> tuple[list[Floats], Floats]:
        """The gate's values, of which the first is those rows of W; and the same rows of M."""
        values = forward(shared.gate, self.vectors[rows])
        if not len(self.own):
            return values, np.ones_like(values[0])
        margins = values[-1] if shared.gate else np.zeros((len(rows), self.own.shape[1]), np.float32)
        add_rows(margins, self.own, rows, np.full(margins.shape[1], -threshold, np.float32))
        return values, margins

    def _factors(self, margins: Floats) -> Floats:
        """Each word's factor, which counts only where M is added."""
        with np.errstate(over="ignore"):
            return np.asarray(np.exp(self.options.masking.factor_gain * margins[:, -1]).clip(max=MOST_FACTOR))

    def masked(self, rows: Ids, threshold: float) -> Floats:
        values, margins = self.read(rows, self.averaged, threshold)
        if self._way == ADDED:
            return np.asarray(self._factors(margins)[:, None] * (values[0] + margins[:, :-1]))
        return np.asarray(values[0] * (margins > 0 if self.options.mask == "binary" else np.maximum(margins, 0)))

    def pooled(self, batch: Batch, count: int, threshold: float) -> Floats:
        (vectors, *_), margins = self.read(batch.rows, self.averaged, threshold)
        pooled = np.zeros((count, vectors.shape[1]), np.float32)
        mask_and_pool(batch, vectors, margins, self._factors(margins), self._way, pooled)
        return pooled

    def _worst_nudge(self, pooled: Floats, labels: Csr, keeps: Sequence[Floats]) -> Floats:
        """The small change of each text that raises its loss most (Miyato, Dai and Goodfellow, 2017)."""
        values = forward(self.shared.layers, pooled, keeps)
        uphill = backward(self.shared.layers, values, self.loss.gradient(values[-1], labels), keeps)
        return np.asarray(
            self.options.layering.adversarial * np.linalg.norm(pooled, axis=1, keepdims=True) * unit(uphill)
        )

    def gradients(self, batch: Batch, labels: Csr, importance: Floats, keeps: Sequence[Floats]) -> Gradients:
        """Of the mean loss, each text weighted by its importance. The shared parameters' go to `gradient`."""
        count = labels.row_count
        gate_values, margins = self.read(batch.rows, self.shared, self.threshold)
        vectors = gate_values[0]
        pooled = np.zeros((count, self.vectors.shape[1]), np.float32)
        factors = self._factors(margins)
        mask_and_pool(batch, vectors, margins, factors, self._way, pooled)
        if self.options.layering.adversarial:
            pooled += self._worst_nudge(pooled, labels, keeps)
        values = forward(self.shared.layers, pooled, keeps)
        loss = float((importance * self.loss.of_each_text(values[-1], labels)).mean())
        errors = self.loss.gradient(values[-1], labels)
        errors *= importance[:, None] / count
        at_pooled = backward(self.shared.layers, values, errors, keeps, self.gradient.layers)
        at_vectors = np.empty((len(vectors) if self.options.masking.vector_rate else 0, vectors.shape[1]), np.float32)
        unpool(batch, vectors, margins, factors, self._way, at_pooled, at_vectors)
        if self._way == ADDED:
            margins[:, -1] *= self.options.masking.factor_gain * (factors < MOST_FACTOR)
        backward(self.shared.gate, gate_values, margins, out=self.gradient.gate, to_inputs=False)
        return Gradients(loss, margins, at_vectors)

    def step(self, batch: Batch, labels: Csr, importance: Floats, keeps: Sequence[Floats]) -> float:
        options = self.options
        gradients = self.gradients(batch, labels, importance, keeps)
        if len(self.own):
            self._own_adam.step(batch.rows, gradients.own)
        if options.masking.vector_rate:
            self._vector_adam.step(batch.rows, gradients.vectors)
        if options.layering.l2:
            self.gradient.flat += np.float32(options.layering.l2) * self.shared.flat
        for optimiser, gradient, rate in zip(
            self._shared_adams, self.gradient.parts(), (options.layering.layer_rate, GATE_RATE), strict=True
        ):
            if options.layering.weight_decay:
                optimiser.values *= 1 - rate * options.layering.weight_decay
            optimiser.step(np.zeros(1, np.int32), gradient)
        self.threshold += options.masking.mask_rate * (options.l1 or 0)
        self.steps += 1
        if options.layering.averaging:
            share = np.float32(1 - min(options.layering.averaging, self.steps / (self.steps + 9)))
            self.averaged.flat += share * (self.shared.flat - self.averaged.flat)
        return gradients.loss


# --- The epochs: shuffling, steering the mask's penalty, and stopping early.

STEER_EVERY = 10  # The threshold is set anew after this many steps.
STEERING_VALUES = 60_000
FINAL_VALUES = 1_500_000
# A small data set has few steps to an epoch, so each of these lasts at least so many steps.
RAMP_EPOCHS = 2
RAMP_STEPS = 100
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
    def __init__(self, data: Dataset, options: ClassifierOptions, random: np.random.Generator) -> None:
        """A recipe that prunes afterwards is trained with no sparsity."""
        self._options = options = replace(options, sparsity=None) if options.masking.prunes else options
        self._seen = data.start.seen
        self._random = random
        self._train = train = data.examples.take(data.split.train)
        labels = len(data.labelled.labels)
        self.trainee = Trainee(data.start.vectors, data.start.seen, labels, options, random)
        self.prior = self.trainee.loss.prior(np.bincount(train.labels.indices, minlength=labels) / len(train.weights))
        self.trainee.start_at(self.prior)
        self._batch_size = min(self._options.batch_size, max(4, len(train.weights) // 8))
        self._per_epoch = -(-len(train.weights) // self._batch_size)
        self.max_epochs = self._options.epochs or max(
            self._options.course.max_epochs, -(-LEAST_STEPS // self._per_epoch)
        )
        self._ramp = min(max(RAMP_EPOCHS * self._per_epoch, RAMP_STEPS), -(-self.max_epochs * self._per_epoch // 2))
        self.history: list[Epoch] = []
        self.best_epoch = 0

    def _sample(self, values: int) -> Array:
        count = min(self._seen, max(50, values // self.trainee.vectors.shape[1]))
        rows = (np.arange(count) + self._random.random()) * self._seen / count
        return rows.astype(np.int32).clip(max=self._seen - 1)

    def threshold(self, shared: Shared, values: int = FINAL_VALUES) -> float:
        """What gives the wanted share of zeros in W ⊙ mask, over the words seen in training."""
        if not self._options.sparsity:
            return self.trainee.threshold
        target = self._options.sparsity * min(1, self.trainee.steps / self._ramp)
        (vectors, *_), margins = self.trainee.read(self._sample(values), shared, 0.0)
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
            if self.trainee.steps % STEER_EVERY == 0:
                self.trainee.threshold = self.threshold(self.trainee.shared, STEERING_VALUES)
            bags, labels, weights = examples.take(rows)
            word_dropout = options.course.word_dropout
            kept = random.random(len(bags.indices), np.float32) >= word_dropout if word_dropout else None
            draws = (random.random((len(rows), size), np.float32) for size in options.layering.hidden)
            keeps = [
                np.divide(draw >= options.course.dropout, 1 - options.course.dropout, dtype=np.float32)
                for draw in draws
            ]
            batch = to_batch(bags, options.inputs.pooling, kept)
            losses.append(self.trainee.step(batch, labels, weights, keeps))
        if not math.isfinite(loss := float(np.mean(losses))):
            raise TrainingError("training diverged; the vectors may hold extreme values")
        return loss

    def pooled(self, bags: Csr, threshold: float) -> Floats:
        batches = (
            (to_batch(part, self._options.inputs.pooling), part.row_count) for part in bags.parts(POOLED_AT_ONCE)
        )
        return np.concatenate([self.trainee.pooled(batch, count, threshold) for batch, count in batches])

    def _record(self, loss: float, dev: Examples | None) -> Epoch:
        threshold = self.threshold(self.trainee.averaged, FINAL_VALUES // 5)
        dev_loss = None
        accuracy = None
        sparsity = float((self.trainee.masked(self._sample(FINAL_VALUES // 5), threshold) == 0).mean())
        if dev:
            logits = forward(self.trainee.averaged.layers, self.pooled(dev.bags, threshold))[-1]
            losses = self.trainee.loss.of_each_text(logits, dev.labels)
            dev_loss = float(np.average(losses, weights=dev.weights))
            accuracy = dev.accuracy(logits)
        self.history.append(Epoch(len(self.history) + 1, loss, sparsity, dev_loss, accuracy))
        return self.history[-1]

    def fit(self, dev: Examples | None, callback: Callback) -> None:
        """Leave the network as it was after the epoch with the least development loss, among those at full sparsity."""
        trainee = self.trainee
        began = time.monotonic()
        state = [trainee.shared.flat, trainee.averaged.flat, *trainee.learned_rows()]
        best: list[Floats] = []
        best_loss = math.inf
        best_threshold = 0.0
        course = self._options.course
        patience = max(course.patience, -(-course.patience_steps // self._per_epoch))
        last_gain = 0
        to_beat = math.inf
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
            if epoch.dev_loss is None or (self._options.sparsity and trainee.steps < self._ramp):
                self.best_epoch = last_gain = number
                continue
            if epoch.dev_loss < to_beat:
                to_beat = (1 - course.least_gain) * epoch.dev_loss
                last_gain = number
            if epoch.dev_loss < best_loss:
                best.clear()
                best += [array.copy() for array in state]
                best_loss = epoch.dev_loss
                best_threshold = trainee.threshold
                self.best_epoch = number
            if number - last_gain >= patience:
                break
        if best:
            for array, saved in zip(state, best, strict=True):
                array[:] = saved
            trainee.threshold = best_threshold

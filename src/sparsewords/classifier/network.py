"""The network as it is trained: its parameters, the loss's gradient, and one optimiser step.

A word's mask is ReLU(M), where M = own[word] + gate(W[word]) − threshold. Only the words that training shows move their
own part; the gate, a small network, is how what they teach reaches all the others.

A proximal L1 step lowers every positive entry of M by rate · λ. As entries below zero have no effect, that is the same
as raising `threshold`, which settles the penalty of all untouched rows at no cost.

A recipe that prunes afterwards has no penalty, and usually adds M to W. Then M has one more column, which gives each
word a factor: in a sum alone, silencing a word would take every one of its values.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ids
from sparsewords._core.csr import Csr
from sparsewords._core.rows import unit
from sparsewords.classifier import layers
from sparsewords.classifier.features import pooling_weights
from sparsewords.classifier.kernels.rows import ADDED, BINARY, REAL, Batch, adam, add_rows, pool, unpool
from sparsewords.classifier.losses import LOSSES
from sparsewords.classifier.options import ClassifierOptions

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
        shapes = list(pairwise([dim, *options.hidden, labels]))
        self.layer_size = sum((inputs + 1) * outputs for inputs, outputs in shapes)
        gate_shapes = list(pairwise([dim, options.gate_rank, dim + options.adds])) if options.gate_rank else []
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
    own: Floats  # This is the gradient of `Network.own`, for the batch's words only.
    vectors: Floats


class Network:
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
        self._way = ADDED if options.adds else BINARY if options.mask == "binary" else REAL
        dim = vectors.shape[1]
        self.shared, self.averaged, self.gradient = (Shared(dim, labels, options) for _ in range(3))
        for weights, _ in self.shared.layers:
            limit = options.start_range or len(weights) ** -0.5
            weights[:] = random.uniform(-limit, limit, weights.shape)
        if self.shared.gate:
            (first, first_bias), (second, _) = self.shared.gate
            first[:] = random.normal(0, dim**-0.5, first.shape)
            second[:] = random.normal(0, 0.02, second.shape)
            first_bias[:] = -vectors[:seen].mean(axis=0) @ first
        self.averaged = self.averaged if options.averaging else self.shared
        self.averaged.flat[:] = self.shared.flat
        self.own: Floats = np.zeros((0, dim), np.float32)
        if options.adds:
            # The rows of unseen words stay zero, and take no memory.
            self.own = np.zeros((len(vectors), dim + 1), np.float32)
        elif options.mask != "none":
            self.own = np.abs(vectors)
            mean_square = np.einsum("ij,ij->", vectors[:seen], vectors[:seen], dtype=float) / (seen * dim)
            self.own *= options.mask_start[1] / math.sqrt(mean_square)
            self.own += options.mask_start[0]
            if options.mask_cap:
                threshold = np.quantile(self.own[: seen : 1 + seen // 2000], options.sparsity or 0)
                self.own.clip(max=np.float32(threshold + options.mask_cap), out=self.own)
        rates = (options.layer_rate, options.gate_rate)
        self._shared_adams = [Adam(part, rate) for part, rate in zip(self.shared.parts(), rates, strict=True)]
        self._own_adam = Adam(self.own[:seen], options.mask_rate, options.row_epsilon)
        trained_rows = seen if options.vector_rate else 0
        self._vector_adam = Adam(vectors[:trained_rows], options.vector_rate, options.row_epsilon)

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
        values = layers.forward(shared.gate, self.vectors[rows])
        if not len(self.own):
            return values, np.ones_like(values[0])
        margins = values[-1] if shared.gate else np.zeros((len(rows), self.own.shape[1]), np.float32)
        add_rows(margins, self.own, rows, np.full(margins.shape[1], -threshold, np.float32))
        return values, margins

    def _factors(self, margins: Floats) -> Floats:
        """Each word's factor, which counts only where M is added."""
        with np.errstate(over="ignore"):
            return np.asarray(np.exp(self.options.factor_gain * margins[:, -1]).clip(max=MOST_FACTOR))

    def masked(self, rows: Ids, threshold: float) -> Floats:
        values, margins = self.read(rows, self.averaged, threshold)
        if self._way == ADDED:
            return np.asarray(self._factors(margins)[:, None] * (values[0] + margins[:, :-1]))
        return np.asarray(values[0] * (margins > 0 if self.options.mask == "binary" else np.maximum(margins, 0)))

    def pooled(self, batch: Batch, count: int, threshold: float) -> Floats:
        (vectors, *_), margins = self.read(batch.rows, self.averaged, threshold)
        pooled = np.zeros((count, vectors.shape[1]), np.float32)
        pool(batch, vectors, margins, self._factors(margins), self._way, pooled)
        return pooled

    def _worst_nudge(self, pooled: Floats, labels: Csr, keeps: Sequence[Floats]) -> Floats:
        """The small change of each text that raises its loss most (Miyato, Dai and Goodfellow, 2017)."""
        values = layers.forward(self.shared.layers, pooled, keeps)
        uphill = layers.backward(self.shared.layers, values, self.loss.gradient(values[-1], labels), keeps)
        return np.asarray(self.options.adversarial * np.linalg.norm(pooled, axis=1, keepdims=True) * unit(uphill))

    def gradients(self, batch: Batch, labels: Csr, importance: Floats, keeps: Sequence[Floats]) -> Gradients:
        """Of the mean loss, each text weighted by its importance. The shared parameters' go to `gradient`."""
        count = labels.row_count
        gate_values, margins = self.read(batch.rows, self.shared, self.threshold)
        vectors = gate_values[0]
        pooled = np.zeros((count, self.vectors.shape[1]), np.float32)
        factors = self._factors(margins)
        pool(batch, vectors, margins, factors, self._way, pooled)
        if self.options.adversarial:
            pooled += self._worst_nudge(pooled, labels, keeps)
        values = layers.forward(self.shared.layers, pooled, keeps)
        loss = float((importance * self.loss.of_each_text(values[-1], labels)).mean())
        errors = self.loss.gradient(values[-1], labels)
        errors *= importance[:, None] / count
        at_pooled = layers.backward(self.shared.layers, values, errors, keeps, self.gradient.layers)
        at_vectors = np.empty((len(vectors) if self.options.vector_rate else 0, vectors.shape[1]), np.float32)
        unpool(batch, vectors, margins, factors, self._way, at_pooled, at_vectors)
        if self._way == ADDED:
            margins[:, -1] *= self.options.factor_gain * (factors < MOST_FACTOR)
        layers.backward(self.shared.gate, gate_values, margins, out=self.gradient.gate, to_inputs=False)
        return Gradients(loss, margins, at_vectors)

    def step(self, batch: Batch, labels: Csr, importance: Floats, keeps: Sequence[Floats]) -> float:
        options = self.options
        gradients = self.gradients(batch, labels, importance, keeps)
        if len(self.own):
            self._own_adam.step(batch.rows, gradients.own)
        if options.vector_rate:
            self._vector_adam.step(batch.rows, gradients.vectors)
        if options.l2:
            self.gradient.flat += np.float32(options.l2) * self.shared.flat
        for optimiser, gradient, rate in zip(
            self._shared_adams, self.gradient.parts(), (options.layer_rate, options.gate_rate), strict=True
        ):
            if options.weight_decay:
                optimiser.values *= 1 - rate * options.weight_decay
            optimiser.step(np.zeros(1, np.int32), gradient)
        self.threshold += options.mask_rate * (options.l1 or 0)
        self.steps += 1
        if options.averaging:
            share = np.float32(1 - min(options.averaging, self.steps / (self.steps + 9)))
            self.averaged.flat += share * (self.shared.flat - self.averaged.flat)
        return gradients.loss

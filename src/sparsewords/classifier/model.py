"""A trained classifier as plain data, and its answers. Nothing here needs Numba or SciPy."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.csr import Csr
from sparsewords._core.rows import blocks
from sparsewords.classifier import layers
from sparsewords.classifier.features import pooling_weights, to_bags, to_sequences
from sparsewords.classifier.losses import LOSSES
from sparsewords.classifier.pairs import PairModel
from sparsewords.classifier.scores import Label
from sparsewords.vectors.data import VectorData, section

POOLED_TOGETHER = 64  # So many texts are answered at once.


@dataclass(frozen=True, eq=False)
class ClassifierData:
    vectors: VectorData  # These are masked. A word that training never showed has a count of zero.
    layers: layers.Layers
    labels: list[Label]
    label_counts: Ints
    pooling: str
    loss: str
    pairs: PairModel | None
    metadata: dict[str, Any]

    @property
    def word_counts(self) -> Ints:
        assert self.vectors.vocabulary.counts is not None
        return self.vectors.vocabulary.counts

    @property
    def columns(self) -> list[str | None]:
        """The text and label columns that the command trained it from."""
        names = map(section(self.metadata, "columns").get, ("text", "label"))
        return [name if isinstance(name, str) else None for name in names]

    @cached_property
    def _punctuation(self) -> list[int]:
        """The rows of punctuation marks. They help to label a text, but are not enough on their own."""
        rows = self.vectors.vocabulary.rows
        return [rows[sign] for sign in string.punctuation if sign in rows]

    def sequences(self, texts: Sequence[str]) -> Csr:
        vocabulary = self.vectors.vocabulary
        return to_sequences(list(map(vocabulary.tokens, texts)), vocabulary.rows)

    def _pool(self, bags: Csr) -> Floats:
        rows, columns = np.unique(bags.indices, return_inverse=True)
        shape = (bags.row_count, len(rows))
        uses = np.bincount(bags.entry_rows() * len(rows) + columns, minlength=shape[0] * shape[1]).reshape(shape)
        sums = uses.astype(np.float32) @ self.vectors.rows.take(rows)
        return np.asarray(sums * pooling_weights(bags.sizes, self.pooling)[:, None])

    def answer(self, texts: Sequence[str]) -> tuple[Floats, Ints]:
        """Probabilities, and the number of known words. With none, the probabilities are the labels' shares."""
        probabilities = np.zeros((len(texts), len(self.labels)), np.float32)
        known = np.zeros(len(texts), np.int64)
        for start in range(0, len(texts), POOLED_TOGETHER):
            part = slice(start, start + POOLED_TOGETHER)
            sequences = self.sequences(texts[part])
            bags = to_bags(sequences, self.pooling)
            logits = layers.forward(self.layers, self._pool(bags))[-1]
            if self.pairs:
                logits += self.pairs.logits(sequences)
            probabilities[part] = LOSSES[self.loss].probabilities(logits)
            known[part] = bags.keep(~np.isin(bags.indices, self._punctuation)).sizes
        probabilities[known == 0] = self.label_counts / self.label_counts.sum()
        return probabilities, known

    @cached_property
    def solo_logits(self) -> Floats:
        """How far each word, weighted as one of sixteen, raises each label's logit above the mean of all."""
        weight = pooling_weights(np.array(16), self.pooling)
        logits = np.concatenate(
            [layers.forward(self.layers, weight * block)[-1] for block in blocks(self.vectors.rows)]
        )
        logits -= layers.forward(self.layers, np.zeros((1, self.vectors.dim), np.float32))[-1]
        if self.pairs:
            each_word_alone = Csr(np.arange(len(logits) + 1), np.arange(len(logits), dtype=np.int32))
            logits += weight * self.pairs.logits(each_word_alone)
        return np.asarray(logits - logits.mean(axis=1, keepdims=True))

"""The words that matter most to a classifier."""

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.rows import block_ranges, blocks
from sparsewords.classifier import layers
from sparsewords.classifier.features import pooling_weights
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.pairs import ALONE
from sparsewords.vectors.ranking import Scored, ranked

TEXT_WORDS = 16  # A word is weighted as one of this many.
COMMON = 5


class TopWords:
    """What is kept here grows with the words or with the labels, but never with their product."""

    def __init__(self, model: ClassifierData) -> None:
        self._model = model
        self._weight = pooling_weights(np.array(TEXT_WORDS), model.pooling)
        self._seen = np.flatnonzero(model.word_counts)
        rows = model.vectors.rows
        empty = layers.forward(model.layers, np.zeros((1, rows.shape[1]), np.float32))[-2]
        hidden = [*model.layers[:-1], (model.layers[-1][0][:, :1], model.layers[-1][1][:1])]
        parts = (self._weight * rows.take(self._seen[part]) for part in block_ranges(len(self._seen), rows.shape[1]))
        self._hidden = np.concatenate([layers.forward(hidden, part)[-2] - empty for part in parts])
        self._mean_logits = self._hidden @ model.layers[-1][0].mean(axis=1)
        if model.pairs:
            ones = np.ones((1, len(model.labels)), np.float32)
            self._mean_logits += self._of_words(model.pairs.weights.dot(ones)[0]) / len(model.labels)

    def _of_words(self, weights: Floats) -> Floats:
        """From a weight for each term of the pair model, what each word seen in training adds."""
        assert self._model.pairs
        keys = self._model.pairs.keys
        wanted = self._seen << 32 | ALONE
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.asarray(self._weight * weights[places] * (keys[places] == wanted))

    def _ranked(self, places: Array, scores: Array, is_common: Array, count: int) -> list[Scored]:
        """Rare words are left out, unless too few would remain."""
        is_kept = scores > 0
        if (is_kept & is_common).sum() >= count:
            is_kept &= is_common
        words = [self._model.vectors.words[row] for row in self._seen[places[is_kept]].tolist()]
        return ranked(words, scores[is_kept], count)

    def longest(self, count: int) -> list[Scored]:
        """The words whose masked vectors have the largest L1 norm."""
        norms = np.concatenate([np.abs(block).sum(axis=1) for block in blocks(self._model.vectors.rows)])
        is_common = self._model.word_counts[self._seen] >= COMMON
        return self._ranked(np.arange(len(self._seen)), norms[self._seen], is_common, count)

    def of_label(self, label: int, count: int) -> list[Scored]:
        """The words of the label's texts that alone raise its logit furthest above the mean of all labels."""
        model = self._model
        places = np.arange(len(self._seen))
        is_common = model.word_counts[self._seen] >= COMMON
        if model.profiles:
            rows, texts = model.profiles.words.csr.row(label)
            is_seen = model.word_counts[rows] > 0
            places = np.searchsorted(self._seen, rows[is_seen])
            is_common = texts[is_seen] >= min(COMMON, max(2, model.label_counts[label] // 50))
        scores = self._hidden[places] @ model.layers[-1][0][:, label] - self._mean_logits[places]
        if model.pairs:
            scores += self._of_words(model.pairs.weights.column(label))[places]
        return self._ranked(places, scores, is_common, count)

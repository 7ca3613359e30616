"""Labelled texts as the arrays that training needs, split into their parts."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr
from sparsewords.classifier import splits
from sparsewords.classifier.features import to_bags, to_sequences
from sparsewords.classifier.labels import Labelled
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.spelling import Speller
from sparsewords.classifier.start import Start, starting_point
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.data import VectorData


class Examples(NamedTuple):
    bags: Csr
    labels: Csr
    weights: Floats

    def take(self, rows: Array) -> "Examples":
        return Examples(self.bags.take(rows), self.labels.take(rows), self.weights[rows])

    def accuracy(self, logits: Floats) -> float:
        """The share of the texts whose likeliest label is one of theirs."""
        is_best = logits.argmax(axis=1)[self.labels.entry_rows()] == self.labels.indices
        return int(is_best.sum()) / len(logits)


class Split(NamedTuple):
    """Which texts serve for what."""

    train: Array
    dev: Array
    shown: Array  # The model learns from these in the end: the training rows, and with a last pass the others too.
    judged: Array  # These decide whether word pairs pay.


class Dataset(NamedTuple):
    labelled: Labelled
    sequences: Csr
    examples: Examples
    split: Split
    start: Start


def _split(tokens: Sequence[Sequence[str]], data: Labelled, last_pass: bool, random: np.random.Generator) -> Split:
    own = data.own
    if own < len(tokens):
        return Split(np.arange(own), np.arange(own, len(tokens)), np.arange(own), np.arange(own, len(tokens)))
    strata = splits.strata(data.targets)
    is_dev = splits.development_rows(strata, splits.first_copies(tokens), random)
    train = np.flatnonzero(~is_dev)
    dev = np.flatnonzero(is_dev)
    # Many copies of a few texts leave none to hold out, and then the training rows show whether pairs pay.
    has_copies = not len(dev) and own >= splits.MIN_ROWS and np.bincount(strata).max() >= splits.MIN_OF_LABEL
    return Split(train, dev, np.arange(own) if last_pass else train, train if has_copies else dev)


def _balanced(data: Labelled, train: Array) -> Floats:
    """Weights under which all labels weigh the same. A text with several gets their mean, and one with none gets 1."""
    targets = data.targets.take(train)
    sizes = np.bincount(targets.indices, data.weights[train][targets.entry_rows()], len(data.labels))
    importance = sizes.sum() / len(data.labels) / np.where(sizes > 0, sizes, 1)
    sums = np.bincount(data.targets.entry_rows(), importance[data.targets.indices], len(data.texts))
    means = np.where(data.targets.sizes > 0, sums / np.maximum(data.targets.sizes, 1), 1)
    return np.asarray(data.weights * means, np.float32)


def prepare(
    data: Labelled,
    vectors: VectorData | None,
    tokenizer: Tokenizer,
    options: ClassifierOptions,
    random: np.random.Generator,
) -> Dataset:
    tokens = [tuple(map(sys.intern, tokenizer(text))) for text in data.texts]  # All uses of a word are one string.
    split = _split(tokens, data, options.last_pass, random)
    start = starting_point([tokens[row] for row in split.shown], vectors, tokenizer, options, random)
    sequences = to_sequences(tokens, start.vocabulary.rows, Speller(start.vocabulary) if options.spelling else None)
    del tokens  # The given vectors are still held, so this is where training takes the most memory.
    is_learned = np.repeat(np.isin(np.arange(sequences.row_count), split.shown), sequences.sizes)
    # A rare word may be read as an unseen one, which has no parameters to train.
    sequences.indices[is_learned & (sequences.indices >= start.seen)] = -1
    weights = _balanced(data, split.train) if options.balanced else data.weights
    return Dataset(data, sequences, Examples(to_bags(sequences, options.pooling), data.targets, weights), split, start)

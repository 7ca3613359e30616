"""Going on from a classifier with more rows, so that its answers change only where the rows speak against them.

The network stays as it is, and the linear model of words and pairs learns a correction. A row that was answered rightly
holds its probabilities where they were, and a row that was not pulls towards its label.
"""

from collections import Counter
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Csr, DenseRows, Floats, Ints, Rows, SparseRows, indptr_of, stack
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.confidence import Decider, LabelProfiles
from sparsewords.classifier.dataset import Labelled
from sparsewords.classifier.network import LOSSES, Layers, Network, forward, pool_all, to_bags
from sparsewords.classifier.pairs import corrected
from sparsewords.text.tokenizer import MAX_TOKEN
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.wordvectors import new_vectors

MOST_REHEARSED = 100  # A label gets at most so many made-up texts.
LEAST_TARGET = 0.002  # A smaller probability is taken for zero.
NEW_LABEL_WEIGHT = 10  # The rows of a new label have everything to teach, and count so many times, or more if few.


def retrained(start: Classifier, data: Labelled, random: np.random.Generator) -> tuple[Network, Decider]:
    old = start.decider
    if old.profiles is None:
        raise InputError("`start` has format version 1, which keeps too little to go on from; train it again")
    columns = np.array([data.labels.index(label) for label in old.labels])
    texts = data.texts[: data.own]
    targets = data.targets.block(slice(0, data.own))
    given_counts = np.bincount(targets.indices, minlength=len(data.labels))
    made_up = _rehearsal(start, old.profiles, given_counts[columns], random)

    before = np.zeros((data.own + len(made_up), len(data.labels)), np.float32)
    before[:, columns] = old.probabilities(start.network, texts + made_up)[0]
    label_counts = given_counts.copy()
    label_counts[columns] = np.maximum(given_counts[columns], old.label_counts)
    decider = replace(old, labels=data.labels, label_counts=label_counts)
    if old.choice:
        thresholds = np.full(len(data.labels), np.median(old.choice.thresholds), np.float32)
        thresholds[columns] = old.choice.thresholds
        decider = replace(decider, choice=old.choice._replace(thresholds=thresholds))
    for row, answer in enumerate(decider.chosen(before[: data.own])):
        if set(answer) != set(data.labels_of(row)):
            before[row] = 0
            before[row, targets.row(row)[0]] = 1
    wanted = SparseRows.from_blocks(iter([before * (before >= LEAST_TARGET)]), len(data.labels)).csr

    network = _with_words(start.network, texts)
    sequences = network.sequences(texts + made_up)
    bags = to_bags(sequences, network.pooling)
    pooled = pool_all(bags, network.vectors.rows, network.pooling)
    layers = _with_labels(network.layers, pooled, wanted, columns, len(data.labels))
    weights = np.append(data.weights[: data.own], np.ones(len(made_up), np.float32))
    is_new = ~np.isin(targets.indices, columns)
    fewness = min(MOST_REHEARSED, np.median(old.label_counts) * 4) / given_counts[targets.indices[is_new]]
    weights[targets.entry_rows()[is_new]] *= NEW_LABEL_WEIGHT * fewness.clip(1)
    offsets = forward(layers, pooled)[-1]
    is_exclusive = LOSSES[network.loss].is_exclusive
    pairs = corrected(
        network.pairs, columns, sequences, texts + made_up, offsets, wanted, weights, is_exclusive, random
    )

    own = bags.block(slice(0, data.own))
    profiles = LabelProfiles.of(own, targets, len(data.labels), network.vectors.rows, network.pooling)
    decider = replace(decider, profiles=profiles.including(old.profiles, columns))
    return replace(network, layers=layers, pairs=pairs), decider


def _rehearsal(start: Classifier, profiles: LabelProfiles, given: Ints, random: np.random.Generator) -> list[str]:
    """Where the earlier rows of a label are not given again, texts that are drawn from its words stand in for them."""
    texts = []
    for label, count in enumerate(start.decider.label_counts.tolist()):
        rows, holders = profiles.words.csr.row(label)
        for _ in range(min(MOST_REHEARSED, count) if 2 * given[label] < count else 0):
            drawn = random.permutation(rows[random.random(len(rows)) * count < holders])
            texts.append(" ".join(start.vectors.words[row] for row in drawn))
    return texts


def _with_words(network: Network, texts: list[str]) -> Network:
    """Words that it cannot read are added if they occur twice. They have no vectors, and count in the linear model."""
    vocabulary = network.vectors.vocabulary
    tokens = list(chain.from_iterable(map(vocabulary.tokens, texts)))
    unread = Counter(compress(tokens, network.sequences(texts).indices < 0))
    added = [word for word, count in unread.items() if count > 1 and len(word) <= MAX_TOKEN]
    words = vocabulary.words + added
    counts = Counter(tokens)
    merged = np.maximum(np.pad(network.word_counts, (0, len(added))), [counts[word] for word in words])
    rows = _with_empty_rows(network.vectors.rows, len(added))
    return replace(network, vectors=new_vectors(Vocabulary(words, merged, vocabulary.tokenizer), rows))


def _with_empty_rows(rows: Rows, count: int) -> Rows:
    if isinstance(rows, DenseRows):
        return DenseRows(np.pad(rows.values, ((0, count), (0, 0))))
    empty = Csr(indptr_of([0] * count), rows.csr.indices[:0])
    return SparseRows(stack([rows.csr, empty]), rows.dim)


def _with_labels(layers: Layers, pooled: Floats, wanted: Csr, columns: Ints, label_count: int) -> Layers:
    """A new label's weights point from the hidden values of all texts to those of its own."""
    *hidden, (old_weights, old_biases) = layers
    weights = np.zeros((len(old_weights), label_count), np.float32)
    biases = np.full(label_count, np.median(old_biases), np.float32)
    weights[:, columns] = old_weights
    biases[columns] = old_biases
    values = forward(layers, pooled)[-2]
    usual = old_weights.mean(axis=1)
    length = np.linalg.norm(old_weights.T - usual, axis=1).mean()
    for label in np.setdiff1d(np.arange(label_count), columns):
        direction = values[wanted.entry_rows()[wanted.indices == label]].mean(axis=0) - values.mean(axis=0)
        weights[:, label] = usual + length * direction / (np.linalg.norm(direction) + 1e-9)
    return [*hidden, (weights, biases)]

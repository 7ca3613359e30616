"""From a text to its logits. Nothing here needs Numba or SciPy."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Protocol, TypeAlias

import numpy as np

from sparsewords._core.matrices import (
    PART_ROWS,
    Array,
    Csr,
    Doubles,
    Floats,
    Ints,
    Rows,
    indptr_of,
    sorted_distinct,
    stack,
)
from sparsewords.classifier.spelling import FIRST_IDEOGRAPH, Speller
from sparsewords.io.tables import UNSPACED_RUN, word_lengths
from sparsewords.text.tokenizer import mask_details, normalise
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.wordvectors import WordVectors

# --- Texts as lists of vocabulary rows: a `Csr` with a row for each text.

POOLED_TOGETHER = 64  # So many texts are pooled at once.
NO_PAIRS = np.zeros(0, np.int64)


def to_sequences(
    texts: Sequence[Sequence[str]], rows: Mapping[str, int], speller: Speller | None = None, pairs: Ints = NO_PAIRS
) -> Csr:
    """Each text's tokens in order, with −1 for one that is unknown, even to the speller. `data` mark the respelled."""
    words = np.fromiter(map(rows.get, chain.from_iterable(texts), repeat(-1)), np.int32)
    sequences = Csr(indptr_of(list(map(len, texts))), words, np.zeros(len(words), bool))
    return speller.respelled(sequences, texts, pairs) if speller else sequences


def to_bags(sequences: Csr, pooling: str) -> Csr:
    """The words that are averaged: the known ones, and under root pooling each only once."""
    if sequences.row_count > PART_ROWS:
        return stack([to_bags(part, pooling) for part in sequences.parts()])
    keys = (sequences.entry_rows() << 32 | sequences.indices)[sequences.indices >= 0]
    keys = sorted_distinct(keys) if pooling == "root" else keys
    return Csr(np.searchsorted(keys >> 32, np.arange(len(sequences.indptr))), (keys & 0xFFFFFFFF).astype(np.int32))


def pooling_weights(sizes: Array, pooling: str) -> Floats:
    """What each word of a text with so many counts for."""
    return (np.maximum(sizes, 1) ** (-1.0 if pooling == "mean" else -0.5)).astype(np.float32)


def pool(bags: Csr, vectors: Rows, pooling: str) -> Floats:
    """A vector for each of a few texts."""
    rows, columns = np.unique(bags.indices, return_inverse=True)
    shape = (bags.row_count, len(rows))
    uses = np.bincount(bags.entry_rows() * len(rows) + columns, minlength=shape[0] * shape[1]).reshape(shape)
    sums = uses.astype(np.float32) @ vectors.take(rows)
    return np.asarray(sums * pooling_weights(bags.sizes, pooling)[:, None])


def pool_all(bags: Csr, vectors: Rows, pooling: str) -> Floats:
    parts = [pool(part, vectors, pooling) for part in bags.parts(POOLED_TOGETHER)]
    return np.concatenate([np.zeros((0, vectors.shape[1]), np.float32), *parts])


# --- The fully connected layers: ReLU on all but the last.

Layers: TypeAlias = Sequence[tuple[Floats, Floats]]  # Each layer has weights [inputs, outputs] and biases.


def forward(layers: Layers, inputs: Floats, keeps: Sequence[Floats] = ()) -> list[Floats]:
    """Every layer's input, then the logits. `keeps` are dropout's factors for the hidden layers."""
    values = [inputs]
    for depth, (weights, biases) in enumerate(layers):
        output = values[-1] @ weights
        output += biases
        if depth < len(layers) - 1:
            np.maximum(output, 0, out=output)
            if keeps:
                output *= keeps[depth]
        values.append(output)
    return values


def backward(
    layers: Layers,
    values: Sequence[Floats],
    gradient: Floats,
    keeps: Sequence[Floats] = (),
    out: Layers = (),
    to_inputs: bool = True,
) -> Floats:
    """From the gradient at the logits to that at the inputs. The layers' own gradients go to `out`, if given."""
    for depth in reversed(range(len(layers))):
        if out:
            np.matmul(values[depth].T, gradient, out=out[depth][0])
            gradient.sum(axis=0, out=out[depth][1])
        if depth or to_inputs:
            gradient = gradient @ layers[depth][0].T
        if depth:
            gradient *= values[depth] > 0
            if keeps:
                gradient *= keeps[depth - 1]
    return gradient


# --- What the network's last layer means: how logits become probabilities, and what training minimises.
#
# To add a loss, write a class with the methods of `Loss`, and list it in `LOSSES`. `ClassifierOptions.loss` chooses one
# by its name, which is saved with the model.


class Loss(Protocol):
    """`logits` have a row for each text and a column for each label. `labels` list each text's true columns."""

    is_exclusive: bool  # A text has exactly one label.

    def probabilities(self, logits: Floats) -> Floats:
        """The probability of each label, in the shape of `logits`. They sum to 1 only if labels exclude each other."""

    def of_each_text(self, logits: Floats, labels: Csr) -> Doubles:
        """Each text's loss."""

    def gradient(self, logits: Floats, labels: Csr) -> Floats:
        """The gradient of each text's loss with respect to its logits, in a new array."""

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        """The log-odds of one label for each text, and their gradient with respect to the logits."""

    def prior(self, shares: Doubles) -> Floats:
        """The logits that several models' evidence is added to, given the share of the texts that has each label."""

    def likely_gradient(self, logits: Floats, noise: Floats) -> Floats:
        """From standard normal `noise`, random gradients whose covariance is the loss's curvature at the logits."""


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


class SoftmaxLoss:
    """Cross-entropy, for texts that have exactly one label each."""

    is_exclusive = True

    def probabilities(self, logits: Floats) -> Floats:
        return softmax(logits)

    def of_each_text(self, logits: Floats, labels: Csr) -> Doubles:
        return -np.log(softmax(logits)[np.arange(len(logits)), labels.indices].astype(np.float64) + 1e-12)

    def gradient(self, logits: Floats, labels: Csr) -> Floats:
        errors = softmax(logits)
        errors[np.arange(len(logits)), labels.indices] -= 1
        return errors

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        others = logits.copy()
        others[:, label] = -np.inf
        gradient = -softmax(others)
        gradient[:, label] = 1
        return logits[:, label] - np.logaddexp.reduce(others, axis=1), gradient

    def prior(self, shares: Doubles) -> Floats:
        return np.zeros(len(shares), np.float32)

    def likely_gradient(self, logits: Floats, noise: Floats) -> Floats:
        probabilities = softmax(logits)
        draws = np.sqrt(probabilities) * noise
        return np.asarray(draws - probabilities * draws.sum(axis=1, keepdims=True))


class SigmoidLoss:
    """A yes or a no for each label, for texts that may have any number of them."""

    is_exclusive = False

    def probabilities(self, logits: Floats) -> Floats:
        return sigmoid(logits)

    def of_each_text(self, logits: Floats, labels: Csr) -> Doubles:
        texts = labels.entry_rows()
        own = np.bincount(texts, logits[texts, labels.indices], len(logits))
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return np.asarray(softplus.sum(axis=1, dtype=np.float64) - own)

    def gradient(self, logits: Floats, labels: Csr) -> Floats:
        errors = sigmoid(logits)
        errors[labels.entry_rows(), labels.indices] -= 1
        return errors

    def log_odds(self, logits: Floats, label: int) -> tuple[Floats, Floats]:
        gradient = np.zeros_like(logits)
        gradient[:, label] = 1
        return logits[:, label], gradient

    def prior(self, shares: Doubles) -> Floats:
        shares = shares.clip(1e-5, 1 - 1e-2)
        return np.log(shares / (1 - shares)).astype(np.float32)

    def likely_gradient(self, logits: Floats, noise: Floats) -> Floats:
        return np.asarray(np.sqrt(sigmoid(logits) * sigmoid(-logits)) * noise)


LOSSES: dict[str, Loss] = {"softmax": SoftmaxLoss(), "sigmoid": SigmoidLoss()}


# --- Runs of letters, for texts whose words are not enough.
#
# A dictionary cuts Chinese or Thai wrongly at every new name, and German makes new words out of known ones.

LETTER_KEYS = 1 << 62  # The keys of runs lie above this, and those of words and pairs below.
LONG_WORD = 12
LONG_OR_UNSPACED = 0.035  # English news has half this share of such words, and German twice as much.


def needs_letters(vocabulary: Vocabulary) -> bool:
    """Whether the training texts have many words of a script without spaces, or many that may be compounds."""
    counts = [
        count
        for word, count in zip(vocabulary.words, np.asarray(vocabulary.counts), strict=True)
        if (len(word) >= LONG_WORD and word.isalpha()) or UNSPACED_RUN.search(word)
    ]
    return bool(sum(counts) > LONG_OR_UNSPACED * np.asarray(vocabulary.counts).sum())


def _run_sizes(text: str) -> tuple[bool, bool, bool, bool]:
    """Whether a text is read in runs of one, two, three and four. That depends on its main script."""
    unspaced = UNSPACED_RUN.findall(text)
    if sum(map(word_lengths, unspaced)) <= 0.2 * text.count(" "):
        return False, False, False, True
    is_alphabet = max(unspaced, key=len) < FIRST_IDEOGRAPH
    return not is_alphabet, True, is_alphabet, is_alphabet


def letter_runs(texts: Sequence[str]) -> Csr:
    """The keys of each text's runs. Their `data` say where the middle of each stands in the normalised text."""
    plain = [f" {mask_details(normalise(text))} " for text in texts]
    lengths = list(map(len, plain))
    starts = indptr_of(lengths)
    letters = np.frombuffer("".join(plain).encode("utf-32-le", "surrogatepass"), "<u4")
    room = np.repeat(starts[1:], lengths) - np.arange(len(letters))
    hashes = np.zeros(len(letters), np.uint64)
    keys = []
    places = []
    for size, is_wanted in enumerate(zip(*map(_run_sizes, plain), strict=True), 1):
        hashes = (hashes + np.roll(letters, 1 - size)) * np.uint64(0x9E3779B97F4A7C15)
        at = np.flatnonzero(np.repeat(is_wanted, lengths) & (room >= size))
        keys.append((hashes[at] >> np.uint64(2)).astype(np.int64) | LETTER_KEYS)
        places.append(at + size // 2)
    middles = np.concatenate(places)
    order = np.argsort(middles, kind="stable")
    runs = Csr(np.searchsorted(middles[order], starts), np.concatenate(keys)[order])
    return runs._replace(data=middles[order] - starts[runs.entry_rows()] - 1)


# --- Word pairs: a linear model on TF-IDF of words and adjacent pairs, whose scores are added to the network's.
#
# An average of vectors cannot see "not good". A pair has no pre-trained vector to mask, so it gets a weight for each
# label instead, which is smaller and quicker. So does a run of letters.

ALONE = 2**31 - 1  # In the key of a single word, this takes the place of a pair's second word.


def term_keys(sequences: Csr, spelled: Sequence[str] = ()) -> tuple[Ints, Ints]:
    """Each known word and adjacent pair as first · 2³² + second, with its text; and the runs of `spelled` texts."""
    rows = sequences.indices.astype(np.int64)
    texts = sequences.entry_rows()
    known = rows >= 0
    paired = np.flatnonzero(known[:-1] & known[1:] & (texts[:-1] == texts[1:]))
    keys = [rows[known] << 32 | ALONE, rows[paired] << 32 | rows[paired + 1]]
    owners = [texts[known], texts[paired]]
    if spelled:
        runs = letter_runs(spelled)
        keys.append(runs.indices)
        owners.append(runs.entry_rows())
    return np.concatenate(keys), np.concatenate(owners)


def find_terms(sequences: Csr, texts: Sequence[str], keys: Ints, idf: Floats) -> Csr:
    """Each text's TF-IDF vector, of length one. Repeats count only beside runs of letters, which say little once."""
    has_letters = keys[-1] >= LETTER_KEYS
    wanted, owners = term_keys(sequences, texts if has_letters else ())
    distinct, which = np.unique(wanted, return_inverse=True)  # Searching in sorted order makes far fewer cache misses.
    places = np.searchsorted(keys, distinct).clip(max=len(keys) - 1)
    found = (keys[places] == distinct)[which]
    entries, uses = np.unique(owners[found] << 32 | places[which[found]], return_counts=True)
    owners = entries >> 32
    columns = entries & 0xFFFFFFFF
    values = idf[columns] * (1 + np.log(uses)) if has_letters else idf[columns]
    norms = np.sqrt(np.bincount(owners, np.square(values)))
    indptr = np.searchsorted(owners, np.arange(len(sequences.indptr)))
    return Csr(indptr, columns, (values / norms[owners]).astype(np.float32))


@dataclass(frozen=True)
class PairModel:
    keys: Ints  # The keys are sorted, for binary search.
    idf: Floats
    weights: Rows  # There is a row for each key and a column for each label.

    def parts(self, sequences: Csr, texts: Sequence[str]) -> tuple[Csr, Floats]:
        """The texts' terms, and what each adds to each label's score."""
        terms = find_terms(sequences, texts, self.keys, self.idf)
        return terms, self.weights.take(terms.indices) * terms.data[:, None]

    def logits(self, sequences: Csr, texts: Sequence[str]) -> Floats:
        terms, parts = self.parts(sequences, texts)
        logits = np.zeros((sequences.row_count, self.weights.shape[1]), np.float32)
        if (filled := terms.sizes > 0).any():
            logits[filled] = np.add.reduceat(parts, terms.indptr[:-1][filled])
        return logits


# --- The trained network.


@dataclass(frozen=True, eq=False)
class Network:
    vectors: WordVectors  # These are masked. A word that training never showed has a count of zero.
    layers: Layers
    pooling: str
    loss: str  # This is a key of `LOSSES`.
    pairs: PairModel | None
    spelling: bool  # An unknown word is read as a known one that is spelled nearly the same.
    dimension_names: list[list[str]] | None  # Each dimension has a name for its positive and its negative end.

    @property
    def word_counts(self) -> Ints:
        assert self.vectors.counts is not None
        return self.vectors.counts

    @cached_property
    def is_word(self) -> Array:
        """Punctuation marks help to label a text, but are not enough on their own. The last entry is for row −1."""
        rows = self.vectors.vocabulary.rows
        is_word = np.ones(len(rows) + 1, bool)
        is_word[[-1, *(rows[sign] for sign in string.punctuation if sign in rows)]] = False
        return is_word

    @cached_property
    def _speller(self) -> Speller | None:
        return Speller(self.vectors.vocabulary) if self.spelling else None

    def sequences(self, texts: Sequence[str]) -> Csr:
        vocabulary = self.vectors.vocabulary
        pairs = self.pairs.keys if self.pairs else NO_PAIRS
        return to_sequences(list(map(vocabulary.tokens, texts)), vocabulary.rows, self._speller, pairs)

    def pooled_and_logits(self, sequences: Csr, texts: Sequence[str]) -> tuple[Floats, Floats]:
        pooled = pool_all(to_bags(sequences, self.pooling), self.vectors.rows, self.pooling)
        logits = forward(self.layers, pooled)[-1]
        if self.pairs:
            logits += self.pairs.logits(sequences, texts)
        return pooled, logits

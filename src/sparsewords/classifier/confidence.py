"""Which labels a text gets, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Array, Csr, Doubles, Floats, Ints, Rows, SparseRows, indptr_of, unit
from sparsewords._core.options import check_real
from sparsewords.classifier.dataset import Examples
from sparsewords.classifier.network import LOSSES, POOLED_TOGETHER, Loss, Network, pool_all, to_bags
from sparsewords.classifier.scores import ClassifierScore, score_answers
from sparsewords.text.metadata import Label

# --- What each label's texts look like, and how much a new text is like them.
#
# Probabilities must add up to 1, so they can be high for a text that fits no label. Its likeness is then low.

CENTRE_TEXTS = 100  # A label's centre is the mean of at most about this many of its texts.


@dataclass(frozen=True, eq=False)
class LabelProfiles:
    words: SparseRows  # For each label and word, this has the number of the label's texts that hold the word.
    centres: Floats  # For each label, this has the mean of its texts' pooled vectors, each of length one.

    @classmethod
    def of(cls, bags: Csr, labels: Csr, label_count: int, vectors: Rows, pooling: str) -> "LabelProfiles":
        word_count, dim = vectors.shape
        texts = labels.entry_rows()
        found = []
        done = 0
        for part in bags.take(texts).parts():
            part = to_bags(part, "root")
            owners = labels.indices[done + part.entry_rows()]
            found.append(np.unique(owners << 32 | part.indices, return_counts=True))
            done += part.row_count
        keys, places = np.unique(np.concatenate([keys for keys, _ in found]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([counts for _, counts in found]))
        words = Csr(indptr_of(np.bincount(keys >> 32, minlength=label_count)), keys & 0xFFFFFFFF, counts)

        order = np.argsort(labels.indices, kind="stable")
        steps = np.maximum(1, np.bincount(labels.indices) // CENTRE_TEXTS)
        owners = labels.indices[order]
        sample = order[(np.arange(len(order)) - np.searchsorted(owners, owners)) % steps[owners] == 0]
        centres = np.zeros((label_count, dim), np.float32)
        for some in np.array_split(sample, -(-len(sample) // 4096)):
            np.add.at(centres, labels.indices[some], unit(pool_all(bags.take(texts[some]), vectors, pooling)))
        centres /= np.maximum(1, np.bincount(labels.indices[sample], minlength=label_count))[:, None]
        return cls(SparseRows.of(words, word_count), centres)

    @cached_property
    def _keys(self) -> Ints:
        return np.append(self.words.csr.entry_rows() << 32 | self.words.csr.indices, np.iinfo(np.int64).max)

    def likeness(self, sequences: Csr, pooled: Floats, labels: Array) -> Doubles:
        """From 0 to 1, how much each text is like those of its label in `labels`, by its words and by its vector."""
        texts = sequences.entry_rows()
        rows = sequences.indices.clip(min=0)
        keys = labels[texts] << 32 | rows
        is_known = sequences.indices >= 0
        is_shared = is_known & (self._keys[np.searchsorted(self._keys, keys)] == keys)
        spread = np.where(is_known, self.words.column_sizes[rows], 0)
        weights = np.log((len(self.centres) + 1) / (spread + 0.5))  # A word that few labels use says more.
        totals = np.maximum(np.bincount(texts, weights, len(labels)), 1e-9)
        shared = np.bincount(texts, weights * is_shared, len(labels)) / totals
        centres = self.centres[labels]
        # The cosine of the label's average text with its centre is the centre's length.
        closeness = np.einsum("ij,ij->i", unit(pooled), centres) / (np.einsum("ij,ij->i", centres, centres) + 1e-9)
        return np.asarray((0.2 + 0.8 * shared) * closeness.clip(0, 1))


# --- The answers.


class Answers(NamedTuple):
    """Each array has a row for each text."""

    probabilities: Floats  # Where labels exclude each other, a text with no known word gets their shares.
    confidence: Floats
    is_known: Array  # The model knows at least one of its words.
    is_familiar: Array  # At least one of its words occurs in the training texts.


class Choice(NamedTuple):
    """How probabilities become labels, where a text may have several."""

    thresholds: Floats
    at_least_one: bool  # Every training text had a label, so a text that reaches no threshold gets the likeliest.

    def columns(self, probabilities: Floats) -> list[list[int]]:
        """The labels of each text, the likeliest first."""
        chosen = []
        for row in probabilities:
            passing = np.flatnonzero(row >= self.thresholds)
            passing = passing[np.argsort(-row[passing], kind="stable")]
            chosen.append(passing.tolist() or [int(row.argmax())] * self.at_least_one)
        return chosen


@dataclass(frozen=True, eq=False)
class Decider:
    """From a network's logits to labels and a confidence. A file of format version 1 has none of the last three."""

    labels: list[Label]
    label_counts: Ints
    choice: Choice | None
    profiles: LabelProfiles | None
    dev_confidences: Floats | None

    def answer_from(self, network: Network, sequences: Csr, pooled: Floats, logits: Floats) -> Answers:
        """The answers for texts whose vectors and logits are already known."""
        probabilities = LOSSES[network.loss].probabilities(logits)
        is_word = network.is_word[sequences.indices]
        is_known = sequences.keep(is_word).sizes > 0
        seen = sequences.keep(is_word & (network.word_counts[sequences.indices] > 0)).sizes
        if not self.choice:
            probabilities[~is_known] = self.label_counts / self.label_counts.sum()
        seen_share = seen / np.maximum(1, sequences.keep(is_word | (sequences.indices < 0)).sizes)
        likeness = (
            self.profiles.likeness(sequences, pooled, probabilities.argmax(axis=1)) if self.profiles else seen_share
        )
        confidence = probabilities.max(axis=1) * likeness
        if self.choice:
            fits_none = [not columns for columns in self.choice.columns(probabilities)]
            confidence = np.where(fits_none, (1 - probabilities).prod(axis=1) * seen_share, confidence)
        confidence = confidence * is_known
        return Answers(probabilities, confidence.astype(np.float32), is_known, seen > 0)

    def answer(self, network: Network, texts: Sequence[str]) -> Answers:
        parts = []
        for start in range(0, max(1, len(texts)), POOLED_TOGETHER):
            some = texts[start : start + POOLED_TOGETHER]
            sequences = network.sequences(some)
            parts.append(self.answer_from(network, sequences, *network.pooled_and_logits(sequences, some)))
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def chosen(self, probabilities: Floats) -> list[list[Label]]:
        """The labels that each text gets."""
        columns = self.choice.columns(probabilities) if self.choice else probabilities.argmax(axis=1)[:, None].tolist()
        return [[self.labels[column] for column in own] for own in columns]

    def score(self, answers: Answers, truth: Sequence[Sequence[Label]]) -> ClassifierScore:
        probabilities, confidence, is_known, _ = answers
        likeliest = [self.labels[column] for column in probabilities.argmax(axis=1)]
        score = score_answers(truth, self.chosen(probabilities), likeliest, probabilities.max(axis=1), confidence)
        return replace(score, unknown_texts=int((~is_known).sum()))

    def cut_off(self, share: float | None) -> float:
        """The confidence that this share of the development rows falls below."""
        if share is None or not check_real("abstain", share, below=1):
            return 0.0
        if self.dev_confidences is None:
            raise InputError(
                "`abstain` takes its cut-off from the development rows, and this classifier has no record of any; "
                "train it again, on 100 rows or more, or with `dev` texts that have known words"
            )
        return float(np.quantile(self.dev_confidences, share))


# --- What the development rows decide once the network is trained.

RARITY_POWER = 0.08
TRUSTED_ROWS = 10  # A label with this many development rows is judged half by them, and half by all labels together.


def best_scale(evidence: Floats, prior: Floats, dev: Examples, loss: Loss) -> float:
    """The factor on the logits that has the least loss (temperature scaling). Few rows leave it near 1."""

    def cost(scale: float) -> float:
        losses = loss.of_each_text(prior + np.float32(scale) * evidence, dev.labels)
        return float(dev.weights @ losses) + 8 * math.log(scale) ** 2

    return float(min(np.geomspace(0.5, 2, 29), key=cost))


def _best_f1(probabilities: Array, is_true: Array) -> float:
    """The highest F1 that any threshold gives."""
    found = np.cumsum(is_true[np.argsort(-probabilities, kind="stable")])
    return float((2 * found / (np.arange(1, len(found) + 1) + found[-1])).max())


def label_thresholds(probabilities: Floats, labels: Csr) -> Floats:
    """The probability from which each label is given, where a text may have several.

    For calibrated probabilities, the threshold that maximises F1 is half that maximum (Lipton, Elkan and Naryanaswamy,
    2014). That is far steadier than a search. Each label's is averaged with that of all labels together, which serves
    macro-F1 and micro-F1 alike. The network understates rare labels, so theirs are lowered a little.
    """
    is_true = np.zeros(probabilities.shape, bool)
    is_true[labels.entry_rows(), labels.indices] = True
    overall = _best_f1(probabilities.ravel(), is_true.ravel())
    own = np.array([_best_f1(*columns) for columns in zip(probabilities.T, is_true.T, strict=True)])
    rows = is_true.sum(axis=0)
    own = (rows * own + TRUSTED_ROWS * overall) / (rows + TRUSTED_ROWS)
    rarity = ((rows + 1) / (rows.max() + 1)) ** RARITY_POWER
    return np.asarray(rarity * (own + overall) / 4, np.float32).clip(0.05, 0.5)


USUAL_MIX = 0.6, 0.3, 0.3
MIX_WITH_LETTERS = 0.1, 0.8, 0.3  # The network sees only words, and in such languages most of those are rare.


def blend(
    evidence: Sequence[Floats], usual: Sequence[float], prior: Floats, judged: Examples, loss: Loss
) -> tuple[list[float], Floats]:
    """The factors on the evidence of the network and the two pair models that have the least loss, and their mix.

    The last two are 0 where pairs do not pay.
    """
    stacked = np.stack(evidence, axis=-1)

    def cost(factors: Sequence[float]) -> float:
        losses = loss.of_each_text(prior + stacked @ np.array(factors, np.float32), judged.labels)
        # Where the rows are few, the last term holds the factors near a mix that is usually good.
        return float(judged.weights @ losses) + 4 * math.dist(factors, usual) ** 2

    steps = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
    factors = min(product([step for step in steps if step >= usual[0] / 2], steps, steps), key=cost)
    return list(factors), stacked @ np.array(factors, np.float32)

"""Which labels a text gets, and how sure that is."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, OptionError
from sparsewords._core.matrices import Array, Csr, Doubles, Floats, Ints, Rows, SparseRows, indptr_of, unit
from sparsewords._core.options import check_real
from sparsewords._core.work import blas_threads
from sparsewords.classifier.dataset import Examples
from sparsewords.classifier.network import LOSSES, Loss, Network, pool_all, to_bags
from sparsewords.classifier.scores import ClassifierScore, Coverage, score_answers
from sparsewords.text.metadata import Label

# --- What each label's texts look like, and how much a new text is like them.
#
# Probabilities must add up to 1, so they can be high for a text that fits no label. Its likeness is then low.

CENTRE_TEXTS = 100  # A label's centre is the mean of at most about this many of its texts.
RESPELLED_SHARE = 0.5  # A respelled word counts for this much, as the guess may be wrong.


@dataclass(frozen=True, eq=False)
class LabelProfiles:
    words: SparseRows  # For each label and word, this has the number of the label's texts that hold the word.
    centres: Floats  # For each label, this has the mean of its texts' pooled vectors, each of length one.

    @classmethod
    def of(cls, bags: Csr, labels: Csr, label_count: int, vectors: Rows, pooling: str) -> "LabelProfiles":
        word_count, dim = vectors.shape
        texts = labels.entry_rows()
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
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
        steps = np.maximum(1, np.bincount(labels.indices, minlength=label_count) // CENTRE_TEXTS)
        owners = labels.indices[order]
        sample = order[(np.arange(len(order)) - np.searchsorted(owners, owners)) % steps[owners] == 0]
        centres = np.zeros((label_count, dim), np.float32)
        for some in np.array_split(sample, len(sample) // 4096 + 1):
            np.add.at(centres, labels.indices[some], unit(pool_all(bags.take(texts[some]), vectors, pooling)))
        centres /= np.maximum(1, np.bincount(labels.indices[sample], minlength=label_count))[:, None]
        return cls(SparseRows.of(words, word_count), centres)

    @cached_property
    def _keys(self) -> Ints:
        return np.append(self.words.csr.entry_rows() << 32 | self.words.csr.indices, np.iinfo(np.int64).max)

    def including(self, earlier: "LabelProfiles", columns: Ints) -> "LabelProfiles":
        """With what was known of the labels that are now those `columns`. The same texts may have been given again."""
        old = earlier.words.csr
        keys = np.append(self._keys[:-1], columns[old.entry_rows()] << 32 | old.indices)
        keys, places = np.unique(keys, return_inverse=True)
        counts = np.zeros(len(keys))
        np.maximum.at(counts, places, np.append(self.words.values, old.data))
        words = Csr(indptr_of(np.bincount(keys >> 32, minlength=len(self.centres))), keys & 0xFFFFFFFF, counts)
        centres = self.centres.copy()
        centres[columns] = earlier.centres
        return LabelProfiles(SparseRows.of(words, self.words.dim), centres)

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
        counted = weights * is_shared * np.where(sequences.data, RESPELLED_SHARE, 1)
        shared = np.bincount(texts, counted, len(labels)) / totals
        centres = self.centres[labels]
        # The cosine of the label's average text with its centre is the centre's length.
        closeness = np.einsum("ij,ij->i", unit(pooled), centres) / (np.einsum("ij,ij->i", centres, centres) + 1e-9)
        has_vectors = pooled.any(axis=1) & centres.any(axis=1)  # Words that retraining added have none.
        return np.asarray((0.2 + 0.8 * shared) * np.where(has_vectors, closeness.clip(0, 1), 1))


# --- A greeting or a signature says nothing about the label, and must not sway the answer.

_GREETING = re.compile(
    r"\s*(?:(?:hi|hello|hey|dear|good morning|hallo|guten tag|bonjour|hola|ciao|olá)\b(?:(?: [\w.]+){0,3}[,!\n]|\.)?"
    r"|.{0,30},\n)"
)
_CLOSING = re.compile(
    r"\s(?:(?:many |best |kind |warm )?(?:thanks|thank you|thx|cheers|regards|sincerely|wishes|sent from my|danke"
    r"|viele grüße|mit freundlichen|merci|cordialement|gracias|saludos|grazie)\b(?! to)"
    r"|(?<=\n)(?:-- ?\n|\n(?=(?:.{0,60}\n){0,9}.{0,60}\Z)))"
)
LONGEST_SIGNATURE = 600
MOST_REMOVED = 0.4  # What is cut off is part of the message, if alone it has this share of the rest's confidence.


def without_courtesies(text: str) -> tuple[str, str]:
    """The text between what may be its greeting and its signature; and what those say besides their first words."""
    lower = text.replace("İ", "i").lower()  # Only that letter would grow longer.
    start = greeting.end() if (greeting := _GREETING.match(lower)) else 0
    closing = _CLOSING.search(lower, max(start + 2, len(text) - LONGEST_SIGNATURE))
    if not start and not closing:
        return text, ""
    end, rest = closing.span() if closing else (len(text), len(text))
    return text[start:end].strip(), f"{text[:start].strip().partition(' ')[2]} {text[rest:]}"


# --- The answers.

ANSWERED_TOGETHER = 512
ANSWERED_CHARACTERS = 100_000


class Answers(NamedTuple):
    """Each array has a row for each text."""

    probabilities: Floats  # Where labels exclude each other, a text with no known word gets their shares.
    confidence: Floats
    is_known: Array  # The model knows at least one of its words.
    is_familiar: Array  # At least one of its words occurs in the training texts, as it is spelled.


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


class Abstention(NamedTuple):
    """What a cut-off did on the development rows."""

    confidence: float  # A text with less gets no label.
    rows: int
    share: float  # This share of them got none.
    accuracy: float | None  # This share of the others was right. Older files do not say.


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """There is at least one. Long texts come fewer at a time, as the memory grows with words × labels."""
    size = int(np.clip(ANSWERED_CHARACTERS * len(texts) // (1 + sum(map(len, texts))), 8, ANSWERED_TOGETHER))
    return (texts[start : start + size] for start in range(0, max(1, len(texts)), size))


@dataclass(frozen=True, eq=False)
class Decider:
    """From a network's logits to labels and a confidence. A file of format version 1 has only the first two."""

    labels: list[Label]
    label_counts: Ints
    choice: Choice | None
    profiles: LabelProfiles | None
    dev_confidences: Floats | None  # These are in rising order.
    dev_right: Array | None = None  # This says of each whether its answer was right.

    def _read(self, network: Network, texts: Sequence[str]) -> tuple[Csr, Floats, Floats, Array, Array]:
        """The words, the pooled vectors, the probabilities, whether any word is known, and how many are familiar."""
        sequences = network.sequences(texts)
        pooled, logits = network.pooled_and_logits(sequences, texts)
        probabilities = LOSSES[network.loss].probabilities(logits)
        is_word = network.is_word[sequences.indices]
        is_known = sequences.keep(is_word).sizes > 0
        seen = sequences.keep(is_word & (network.word_counts[sequences.indices] > 0) & ~sequences.data).sizes
        if not self.choice:
            probabilities[~is_known] = self.label_counts / self.label_counts.sum()
        return sequences, pooled, probabilities, is_known, seen

    def probabilities(self, network: Network, texts: Sequence[str]) -> tuple[Floats, Array, Array]:
        """What `answer` gives, but for the confidence, which takes most of the time."""
        parts = (self._read(network, self.as_read(network, some))[2:] for some in _batches(texts))
        with blas_threads(1):  # The products are so small that more threads would only wait for each other.
            probabilities, is_known, seen = map(np.concatenate, zip(*parts, strict=True))
        return probabilities, is_known, seen > 0

    def _answer(self, network: Network, texts: Sequence[str]) -> Answers:
        sequences, pooled, probabilities, is_known, seen = self._read(network, texts)
        labels = probabilities.argmax(axis=1)
        words = sequences.keep(network.is_word[sequences.indices] | (sequences.indices < 0)).sizes
        seen_share = seen / np.maximum(1, words)
        likeness = self.profiles.likeness(sequences, pooled, labels) if self.profiles else seen_share
        confidence = probabilities.max(axis=1) * likeness
        if self.choice:
            fits_none = [not columns for columns in self.choice.columns(probabilities)]
            confidence = np.where(fits_none, (1 - probabilities).prod(axis=1) * seen_share, confidence)
        return Answers(probabilities, (confidence * is_known).astype(np.float32), is_known, seen > 0)

    def as_read(self, network: Network, texts: Sequence[str]) -> list[str]:
        """Each text without its greeting and signature, if it then gets a surer answer. Thanks may be the point."""
        texts = list(texts)
        cut = {} if self.choice else dict(enumerate(map(without_courtesies, texts)))
        if rows := [row for row, (shorter, _) in cut.items() if shorter != texts[row]]:
            versions = [version for row in rows for version in (texts[row], *cut[row])]
            whole, trimmed, removed = self._answer(network, versions).confidence.reshape(-1, 3).T
            for row in compress(rows, (trimmed > whole) & (removed < MOST_REMOVED * trimmed)):
                texts[row] = cut[row][0]
        return texts

    def answer(self, network: Network, texts: Sequence[str]) -> Answers:
        parts = (self._answer(network, self.as_read(network, some)) for some in _batches(texts))
        with blas_threads(1):
            return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def chosen(self, probabilities: Floats) -> list[list[Label]]:
        """The labels that each text gets."""
        columns = self.choice.columns(probabilities) if self.choice else probabilities.argmax(axis=1)[:, None].tolist()
        return [[self.labels[column] for column in own] for own in columns]

    def score(
        self, answers: Answers, truth: Sequence[Sequence[Label]], chosen: list[list[Label]] | None = None
    ) -> ClassifierScore:
        """A text with no known word has no answer. By default, the `chosen` labels follow from the `answers`."""
        probabilities, confidence, is_known, _ = answers
        likeliest = [self.labels[column] for column in probabilities.argmax(axis=1)]
        given = [
            own if known else [] for own, known in zip(chosen or self.chosen(probabilities), is_known, strict=True)
        ]
        score = score_answers(truth, given, likeliest, probabilities.max(axis=1), confidence)
        return replace(score, unknown_texts=int((~is_known).sum()))

    def calibrated(self, answers: Answers, truth: Sequence[Sequence[Label]], chosen: list[list[Label]]) -> "Decider":
        """With the record of the development rows, from which cut-offs are taken."""
        order = np.flatnonzero(answers.is_known)[np.argsort(answers.confidence[answers.is_known], kind="stable")]
        is_right = np.array([set(truth[row]) == set(chosen[row]) for row in order], np.uint8)
        return replace(self, dev_confidences=answers.confidence[order], dev_right=is_right) if len(order) else self

    def abstains_for(self, steps: Sequence[Coverage]) -> list[float | None]:
        """For each step, the `abstain` that has its cut-off. That needs a record of the development rows."""
        if self.dev_confidences is None:
            return [None] * len(steps)
        shares = np.linspace(0, 0.999, len(self.dev_confidences))
        found = np.interp([step.confidence for step in steps], self.dev_confidences, shares).round(3).tolist()
        return [share if step.coverage < 1 else 0 for step, share in zip(steps, found, strict=True)]

    def abstention(self, share: float | None, accuracy: float | None) -> Abstention | None:
        """The cut-off that refuses this `share` of the development rows, or the lowest that reaches the `accuracy`."""
        if share is not None and accuracy is not None:
            raise OptionError("give `abstain` or `accuracy`, not both: each decides the other")
        name = "abstain" if accuracy is None else "accuracy"
        if not check_real(name, share or accuracy or 0, below=1):
            return None
        confidences = self.dev_confidences
        if confidences is None or (accuracy and self.dev_right is None):
            raise InputError(
                f"`{name}` takes its cut-off from the development rows, and this classifier has no record of any; "
                "train it again, on 100 rows or more, or with `dev` texts that have known words"
            )
        # Rows of equal confidence are answered together.
        firsts = np.searchsorted(confidences, confidences)
        right = np.zeros(len(firsts)) if self.dev_right is None else self.dev_right
        answered = len(right) - firsts
        reached = np.cumsum(right[::-1], dtype=float)[::-1][firsts] / answered
        cut_off = float(np.quantile(confidences, share or 0))
        if accuracy:
            trusted = reached * answered / (answered + 1)  # The next text may be wrong, so few rows prove little.
            if trusted.max() < accuracy:
                raise InputError(
                    f"no cut-off reaches that `accuracy`; "
                    f"the {len(right):,} development rows can vouch for {trusted.max():.1%} at most"
                )
            cut_off = float(confidences[np.argmax(trusted >= accuracy)])
        refused = int(np.searchsorted(confidences, np.float32(cut_off)))
        known = None if self.dev_right is None else float(reached[refused])
        return Abstention(cut_off, len(confidences), refused / len(confidences), known)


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


def blend(evidence: Floats, usual: Sequence[float], prior: Floats, judged: Examples, loss: Loss) -> list[float]:
    """The factors on the evidence of the network and the two pair models that have the least loss.

    `evidence` has the three in its last axis. The last two are 0 where pairs do not pay.
    """

    @cache
    def cost(factors: tuple[float, ...]) -> float:
        losses = loss.of_each_text(prior + evidence @ np.array(factors, np.float32), judged.labels)
        # Where the rows are few, the last term holds the factors near a mix that is usually good.
        return float(judged.weights @ losses) + 4 * math.dist(factors, usual) ** 2

    steps = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
    ranges = [step for step in steps if step >= usual[0] / 2], steps, steps
    # The cost is convex, so a walk downhill from the usual mix visits few of the grid's points.
    best = tuple(usual)
    while True:
        near = (
            own[max(0, own.index(factor) - 1) : own.index(factor) + 2] for own, factor in zip(ranges, best, strict=True)
        )
        if cost(found := min(product(*near), key=cost)) >= cost(best):
            return list(best)
        best = found

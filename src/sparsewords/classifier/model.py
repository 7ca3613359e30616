"""A trained classifier as plain data, and its answers. Nothing here needs Numba or SciPy."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.csr import Csr
from sparsewords._core.errors import InputError
from sparsewords.classifier import layers
from sparsewords.classifier.features import POOLED_TOGETHER, pool, to_bags, to_sequences
from sparsewords.classifier.losses import LOSSES
from sparsewords.classifier.pairs import PairModel
from sparsewords.classifier.profiles import LabelProfiles
from sparsewords.classifier.scores import ClassifierScore, Label, score_answers
from sparsewords.classifier.spelling import Speller
from sparsewords.vectors.data import VectorData, section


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
class ClassifierData:
    """The fields that have defaults are missing from files of format version 1."""

    vectors: VectorData  # These are masked. A word that training never showed has a count of zero.
    layers: layers.Layers
    labels: list[Label]
    label_counts: Ints
    pooling: str
    loss: str
    pairs: PairModel | None
    metadata: dict[str, Any]
    spelling: bool = False
    choice: Choice | None = None
    profiles: LabelProfiles | None = None
    dev_confidences: Floats | None = None
    dimension_names: list[list[str]] | None = None  # Each dimension has a name for its positive and its negative end.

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
    def _is_word(self) -> Array:
        """Punctuation marks help to label a text, but are not enough on their own. The last entry is for row −1."""
        rows = self.vectors.vocabulary.rows
        is_word = np.ones(len(rows) + 1, bool)
        is_word[[-1, *(rows[sign] for sign in string.punctuation if sign in rows)]] = False
        return is_word

    @cached_property
    def speller(self) -> Speller | None:
        return Speller(self.vectors.vocabulary) if self.spelling else None

    def sequences(self, texts: Sequence[str]) -> Csr:
        vocabulary = self.vectors.vocabulary
        return to_sequences(list(map(vocabulary.tokens, texts)), vocabulary.rows, self.speller)

    def _answer_few(self, texts: Sequence[str]) -> Answers:
        sequences = self.sequences(texts)
        pooled = pool(to_bags(sequences, self.pooling), self.vectors.rows, self.pooling)
        logits = layers.forward(self.layers, pooled)[-1]
        if self.pairs:
            logits += self.pairs.logits(sequences)
        return self.answer_from(sequences, pooled, logits)

    def answer_from(self, sequences: Csr, pooled: Floats, logits: Floats) -> Answers:
        """The answers for texts whose vectors and logits are already known."""
        probabilities = LOSSES[self.loss].probabilities(logits)
        is_word = self._is_word[sequences.indices]
        is_known = sequences.keep(is_word).sizes > 0
        seen = sequences.keep(is_word & (self.word_counts[sequences.indices] > 0)).sizes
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

    def answer(self, texts: Sequence[str]) -> Answers:
        starts = range(0, max(1, len(texts)), POOLED_TOGETHER)
        parts = [self._answer_few(texts[start : start + POOLED_TOGETHER]) for start in starts]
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
        if share is None or not checks.real("abstain", share, below=1):
            return 0.0
        if self.dev_confidences is None:
            raise InputError(
                "`abstain` takes its cut-off from the development rows, and this classifier has no record of any; "
                "train it again, on 100 rows or more, or with `dev` texts that have known words"
            )
        return float(np.quantile(self.dev_confidences, share))

"""`Classifier`, the public front of `ClassifierData`."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain
from typing import Any

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords.classifier import explanation, storage
from sparsewords.classifier.explanation import TextExplanation
from sparsewords.classifier.labels import checked, respelled
from sparsewords.classifier.model import Answers, ClassifierData
from sparsewords.classifier.scores import ClassifierScore, Label
from sparsewords.classifier.words import TopWords
from sparsewords.io import container
from sparsewords.io.outputs import check_kind
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import as_texts
from sparsewords.vectors import storage as vector_storage
from sparsewords.vectors.ranking import Scored
from sparsewords.vectors.wordvectors import WordVectors, data_of, wrap


class Classifier:
    """A text classifier that explains its answers. `train_classifier` and `load_classifier` make one.

    Its `labels` give the order of `predict_proba`'s columns, and its `metadata` records how it was trained. Its
    `vectors` are the masked `WordVectors`. Their counts come from the training texts, and are zero for words that
    those never showed.
    """

    vectors: WordVectors
    labels: list[Label]
    metadata: dict[str, Any]
    _model: ClassifierData
    _top_words: TopWords | None = None

    def __init__(self, model: ClassifierData) -> None:
        vars(self).update(_model=model, vectors=wrap(model.vectors), labels=model.labels, metadata=model.metadata)

    def __setattr__(self, name: str, value: Any) -> None:
        """A caller may rename the labels, or put in edited vectors."""
        super().__setattr__(name, value)
        if name in ("vectors", "labels", "metadata"):
            self._model = replace(
                self._model, vectors=data_of(self.vectors), labels=self.labels, metadata=self.metadata
            )
            self._top_words = None

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no caches, and its names stay the same from release to release."""
        state = {name: value for name, value in vars(self).items() if name not in ("_model", "_top_words")}
        return state | {f"_{name}": getattr(self._model, name) for name in _PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update((name, value) for name, value in state.items() if not name.startswith("_"))
        state.setdefault("_loss", "softmax")
        hidden = {name: state[f"_{name}"] for name in _PICKLED if f"_{name}" in state}
        self._model = ClassifierData(data_of(self.vectors), labels=self.labels, metadata=self.metadata, **hidden)

    def __repr__(self) -> str:
        return f"<Classifier: {len(self.labels):,} labels, {len(self.vectors):,} words, {self.sparsity:.1%} zeros>"

    @property
    def sparsity(self) -> float:
        """The share of zeros in the masked vectors of the words seen in training."""
        return 1 - float(self._model.vectors.rows.row_sizes[self._model.word_counts > 0].mean()) / self.vectors.dim

    @property
    def token_sparsity(self) -> float:
        """The share of zeros when each word counts as often as training showed it."""
        share = self._model.vectors.token_sparsity
        assert share is not None  # A classifier always has counts.
        return share

    @property
    def multi_label(self) -> bool:
        """Whether a text may get several labels."""
        return self._model.choice is not None

    def _answer(self, texts: Iterable[str]) -> Answers:
        answers = self._model.answer(as_texts(texts))
        if len(unknown := np.flatnonzero(~answers.is_known)):
            outcome = "the answer for an empty text" if self.multi_label else "the commonest label"
            count = plural(len(unknown), "text")
            warn(f"{count} had no known word (the first is at index {unknown[0]}), and got {outcome}")
        return answers

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """A row of probabilities for each of the `texts`. One with no known word gets the labels' shares."""
        return self._answer(texts).probabilities

    def predict(self, texts: Iterable[str], *, abstain: float | None = None) -> list[Any]:
        """A label for each of the `texts`, or for a multi-label classifier a list of labels, the likeliest first.

        A warning counts the texts that have no known word, or no word of the training texts. With `abstain`, those get
        None instead, as do texts whose confidence is as low as that of this share of the development rows.
        """
        cut_off = self._model.cut_off(abstain)
        answers = self._model.answer(as_texts(texts)) if abstain else self._answer(texts)
        chosen = [own if self.multi_label else own[0] for own in self._model.chosen(answers.probabilities)]
        if abstain:
            is_sure = answers.is_familiar & (answers.confidence >= cut_off)
            return [labels if sure else None for labels, sure in zip(chosen, is_sure, strict=True)]
        if len(strange := np.flatnonzero(answers.is_known & ~answers.is_familiar)):
            warn(
                f"{plural(len(strange), 'text')} had no word of the training texts (the first is at index "
                f"{strange[0]}), and may fit no label"
            )
        return chosen

    def confidence(self, texts: Iterable[str]) -> Floats:
        """A number from 0 to 1 for each of the `texts`, which is low if the answer is in doubt or no label fits.

        It serves to rank texts, and is no probability.
        """
        return self._model.answer(as_texts(texts)).confidence

    def test(self, texts: Iterable[str], labels: Iterable[Any]) -> ClassifierScore:
        """How well it predicts the `labels` of the `texts`: accuracy, F1, confusions, calibration and coverage."""
        texts, truth = checked((texts, labels), self.multi_label)
        truth = respelled(truth, self.labels)
        if strangers := sorted(map(str, set(chain.from_iterable(truth)) - set(self.labels))):
            warn(f"training never showed the labels {listing(strangers)}, so their rows count as wrong")
        return self._model.score(self._model.answer(texts), truth)

    def _number_of(self, label: Label) -> int:
        if label not in self.labels:
            names = sorted(map(str, self.labels), key=lambda name: -SequenceMatcher(None, str(label), name).ratio())
            raise InputError(f"there is no label {label!r}; the labels are {listing(names)}")
        return self.labels.index(label)

    def explain(self, text: str, *, label: Label | None = None, against: Label | None = None) -> TextExplanation:
        """How much each word of a `text` speaks for the likeliest label, or for `label`, and how much against it.

        With `against`, it answers why the text got this label and not that one.
        """
        probabilities = self.predict_proba([text])[0]
        rival = None if against is None else self._number_of(against)
        likeliest = next(int(number) for number in np.argsort(-probabilities, kind="stable") if number != rival)
        number = likeliest if label is None else self._number_of(label)
        if number == rival:
            raise InputError(f"`label` and `against` are both {label!r}; give two different labels")
        return explanation.explain(self._model, text, number, float(probabilities[number]), rival)

    def top_words(self, label: Label | None = None, *, topn: int = 10) -> list[Scored]:
        """The `topn` words of a `label`'s texts that speak most for it; with none, those that the mask keeps most."""
        self._top_words = self._top_words or TopWords(self._model)
        if label is None:
            return self._top_words.longest(topn)
        return self._top_words.of_label(self._number_of(label), topn)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write it to one file at `path`. Only a classifier is replaced, unless `force` is given."""
        check_kind(path, "classifier", force)
        storage.write(path, self._model)


_PICKLED = (
    "layers",
    "label_counts",
    "pooling",
    "loss",
    "pairs",
    "spelling",
    "choice",
    "profiles",
    "dev_confidences",
    "dimension_names",
)


def model_of(classifier: Classifier) -> ClassifierData:
    return classifier._model  # noqa: SLF001


def load_classifier(path: PathLike) -> Classifier:
    """Open the file at `path`, which `Classifier.save` wrote."""
    file = container.load(path, "classifier")
    return Classifier(storage.from_container(file, vector_storage.from_container(file)))

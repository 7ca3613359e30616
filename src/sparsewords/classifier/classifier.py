"""`Classifier`, the public front of `ClassifierData`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords._core.rows import blocks
from sparsewords.classifier import explanation, storage
from sparsewords.classifier.explanation import TextExplanation
from sparsewords.classifier.labels import checked, respelled
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.scores import ClassifierScore, Label, score_predictions
from sparsewords.io import container
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import as_texts
from sparsewords.vectors import storage as vector_storage
from sparsewords.vectors.ranking import Scored, ranked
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

    def __init__(self, model: ClassifierData) -> None:
        vars(self).update(_model=model, vectors=wrap(model.vectors), labels=model.labels, metadata=model.metadata)

    def __setattr__(self, name: str, value: Any) -> None:
        """A caller may rename the labels, or put in edited vectors."""
        super().__setattr__(name, value)
        if name in ("vectors", "labels", "metadata"):
            self._model = replace(
                self._model, vectors=data_of(self.vectors), labels=self.labels, metadata=self.metadata
            )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no caches, and its names stay the same from release to release."""
        state = {name: value for name, value in vars(self).items() if name != "_model"}
        return state | {f"_{name}": getattr(self._model, name) for name in _PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update((name, value) for name, value in state.items() if not name.startswith("_"))
        state.setdefault("_loss", "softmax")
        hidden = {name: state[f"_{name}"] for name in _PICKLED}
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
        nonzeros = np.average(self._model.vectors.rows.row_sizes, weights=self._model.word_counts)
        return 1 - float(nonzeros) / self.vectors.dim

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """A row of probabilities for each of the `texts`. One with no known word gets the labels' shares."""
        probabilities, known = self._model.answer(as_texts(texts))
        if len(unknown := np.flatnonzero(known == 0)):
            warn(
                f"{plural(len(unknown), 'text')} had no known word (the first is at index {unknown[0]}), "
                "and got the commonest label"
            )
        return probabilities

    def predict(self, texts: Iterable[str]) -> list[Label]:
        """A label for each of the `texts`. One with no known word gets the commonest label, with a warning."""
        return [self.labels[number] for number in self.predict_proba(texts).argmax(axis=1).tolist()]

    def test(self, texts: Iterable[str], labels: Iterable[Label]) -> ClassifierScore:
        """How well it predicts the `labels` of the `texts`: accuracy, macro-F1, figures by label, and confusions."""
        texts, truth = checked((texts, labels))
        truth = respelled(truth, self.labels)
        if strangers := sorted(map(str, set(truth) - set(self.labels))):
            warn(f"training never showed the labels {listing(strangers)}, so their rows count as wrong")
        probabilities, known = self._model.answer(texts)
        predicted = [self.labels[number] for number in probabilities.argmax(axis=1)]
        return score_predictions(truth, predicted, int((known == 0).sum()))

    def _number_of(self, label: Label) -> int:
        if label not in self.labels:
            raise InputError(f"there is no label {label!r}; the labels are {listing(list(map(str, self.labels)))}")
        return self.labels.index(label)

    def explain(self, text: str, *, label: Label | None = None) -> TextExplanation:
        """How much each word of a `text` speaks for the predicted label, or for `label`, and how much against it."""
        probabilities = self.predict_proba([text])[0]
        number = int(probabilities.argmax()) if label is None else self._number_of(label)
        return explanation.explain(self._model, text, number, float(probabilities[number]))

    def top_words(self, label: Label | None = None, *, topn: int = 10) -> list[Scored]:
        """The `topn` words that alone speak most for a `label`; with none, those that the mask keeps most."""
        scores: Array
        if label is None:
            scores = np.concatenate([np.abs(block).sum(axis=1) for block in blocks(self._model.vectors.rows)])
        else:
            scores = self._model.solo_logits[:, self._number_of(label)]
        counts = self._model.word_counts
        least = 5 if (counts >= 5).sum() >= 10 * topn else 1  # Rare words are left out, unless too few would remain.
        return ranked(self.vectors.words, np.where((counts >= least) & (scores > 0), scores, -np.inf), topn)

    def save(self, path: PathLike) -> None:
        """Write it to one file at `path`. Of the masked vectors, the file holds only the non-zeros."""
        storage.write(path, self._model)


_PICKLED = ("layers", "label_counts", "pooling", "loss", "pairs")


def model_of(classifier: Classifier) -> ClassifierData:
    return classifier._model  # noqa: SLF001


def load_classifier(path: PathLike) -> Classifier:
    """Open the file at `path`, which `Classifier.save` wrote."""
    file = container.load(path, "classifier")
    return Classifier(storage.from_container(file, vector_storage.from_container(file)))

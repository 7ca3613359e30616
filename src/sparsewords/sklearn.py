"""Estimators for scikit-learn's pipelines and searches. They need the [sklearn] extra."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.errors import import_extra
from sparsewords.classifier.api import train_classifier
from sparsewords.classifier.explanation import TextExplanation
from sparsewords.classifier.labels import checked, checked_weights, from_indicators
from sparsewords.classifier.scores import Label
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import as_texts_or_tokens
from sparsewords.training.api import train
from sparsewords.vectors.wordvectors import WordVectors, load

import_extra("sklearn", "sklearn", "sparsewords.sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["MaskClassifier", "TextEmbedder"]


class _TakesTexts(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class MaskClassifier(ClassifierMixin, _TakesTexts):  # type: ignore[misc]
    """`train_classifier` as an estimator over raw texts. Its parameters mean what they do there.

    The fitted `Classifier` is `classifier_`. With `multi_label`, `predict` answers in the form that `fit` was given:
    a list of labels for each text, or a matrix of 0 and 1.
    """

    # An estimator that was pickled without these attributes has these values.
    encoder: PathLike | None = None
    examples = 30
    multi_label = False
    _columns: list[Any] | None = None

    def __init__(
        self,
        *,
        vectors: WordVectors | PathLike | None = None,
        encoder: PathLike | None = None,
        multi_label: bool = False,
        mask: str = "real",
        sparsity: float | None = None,
        l1: float | None = None,
        preset: str | None = None,
        pairs: bool | None = None,
        balanced: bool = False,
        unseen_words: int = 50_000,
        examples: int = 30,
        dim: int | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        tokenizer: str | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.vectors = vectors
        self.encoder = encoder
        self.multi_label = multi_label
        self.mask = mask
        self.sparsity = sparsity
        self.l1 = l1
        self.preset = preset
        self.pairs = pairs
        self.balanced = balanced
        self.unseen_words = unseen_words
        self.examples = examples
        self.dim = dim
        self.epochs = epochs
        self.batch_size = batch_size
        self.tokenizer = tokenizer
        self.seed = seed
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Iterable[str], y: Iterable[Any], sample_weight: Iterable[float] | None = None) -> Self:
        self.classifier_ = train_classifier(X, y, sample_weight=sample_weight, **self.get_params(deep=False))
        indicators = from_indicators(y) if self.multi_label else None
        self._columns = indicators[0] if indicators else None
        # For a matrix, scikit-learn's own estimators number the columns.
        self.classes_ = np.arange(len(indicators[0])) if indicators else np.array(self.classifier_.labels)
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        probabilities = self.classifier_.predict_proba(X)
        if self._columns is None:
            return probabilities
        in_columns = np.zeros((len(probabilities), len(self._columns)), np.float32)  # A label may have had no text.
        in_columns[:, list(map(self._columns.index, self.classifier_.labels))] = probabilities
        return in_columns

    def predict(self, X: Iterable[str]) -> Any:
        check_is_fitted(self)
        if not self.classifier_.multi_label:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        lists = self.classifier_.predict(X)
        if self._columns is None:
            return lists
        ticks = [[label in own for label in self._columns] for own in lists]
        return np.array(ticks, np.int64).reshape(len(lists), len(self._columns))

    def score(self, X: Iterable[str], y: Iterable[Any], sample_weight: Iterable[float] | None = None) -> float:
        """Accuracy. With `multi_label`, a text counts only if its labels are exactly right."""
        if not self.multi_label or self._columns is not None:
            return float(super().score(X, y, sample_weight))
        texts, truth = checked((X, y), multi_label=True)
        is_right = [set(wanted) == set(given) for wanted, given in zip(truth, self.predict(texts), strict=True)]
        return float(np.average(is_right, weights=checked_weights(sample_weight, len(texts))))

    def confidence(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        return self.classifier_.confidence(X)

    def explain(self, text: str, *, label: Label | None = None, against: Label | None = None) -> TextExplanation:
        check_is_fitted(self)
        return self.classifier_.explain(text, label=label, against=against)


class TextEmbedder(TransformerMixin, _TakesTexts):  # type: ignore[misc]
    """Texts to sparse, named features, by `WordVectors.embed`.

    With no `vectors`, `fit` trains them on its texts, with `train_options` as the options of `train`. `sparsity`
    is that of each row, as in `embed`.
    """

    def __init__(
        self,
        vectors: WordVectors | PathLike | None = None,
        *,
        sparsity: float | None = None,
        train_options: dict[str, Any] | None = None,
    ) -> None:
        self.vectors = vectors
        self.sparsity = sparsity
        self.train_options = train_options

    def fit(self, X: Iterable[str | Sequence[str]], y: object = None) -> Self:
        if self.vectors is None:
            self.vectors_ = train(as_texts_or_tokens(X), **(self.train_options or {}))
        else:
            self.vectors_ = self.vectors if isinstance(self.vectors, WordVectors) else load(self.vectors)
        return self

    def fit_transform(self, X: Iterable[str | Sequence[str]], y: object = None) -> Any:
        texts = as_texts_or_tokens(X)  # A generator can be read only once.
        return self.fit(texts).transform(texts)

    def transform(self, X: Iterable[str | Sequence[str]]) -> Any:
        check_is_fitted(self)
        return self.vectors_.embed(X, sparsity=self.sparsity)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array(self.vectors_.feature_names, object)

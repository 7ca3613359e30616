"""Estimators for scikit-learn's pipelines and searches. They need the [sklearn] extra."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np
from scipy.sparse import issparse

from sparsewords._core.errors import import_extra
from sparsewords._core.matrices import Array
from sparsewords._core.options import keyword
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.dataset import checked, checked_weights, from_indicators, one_column
from sparsewords.classifier.explain import TextExplanation
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.train import train_classifier
from sparsewords.io.documents import as_texts_or_tokens
from sparsewords.io.streams import PathLike
from sparsewords.text.metadata import Label
from sparsewords.training.train import train
from sparsewords.vectors.wordvectors import WordVectors, as_vectors

import_extra("sklearn", "sklearn", "sparsewords.sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["MaskClassifier", "TextEmbedder"]

Estimator = TypeVar("Estimator")


def _texts(X: Any) -> Any:
    return one_column(X, "X is the texts, so choose their column")


def _texts_or_tokens(X: Any) -> list[str | list[str]]:
    has_tokens_in_rows = isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] > 1
    return as_texts_or_tokens(X if has_tokens_in_rows else _texts(X))


class _TakesTexts(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _with_parameters(estimator: type[Estimator]) -> type[Estimator]:
    """Give it the classifier's options. It stores them unchecked until `fit`, as scikit-learn asks."""
    options = [
        each._replace(default=False) if each.name == "multi_label" else each for each in ClassifierOptions.declared()
    ]
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature([own, *map(keyword, options)], return_annotation=None)

    def __init__(self: Any, **given: Any) -> None:
        arguments = signature.bind(self, **given)
        arguments.apply_defaults()
        vars(self).update(arguments.kwargs)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    __init__.__qualname__ = f"{estimator.__name__}.__init__"
    estimator.__init__ = __init__  # type: ignore[method-assign]
    for each in options:  # A pickle that is older than an option thereby has its default.
        setattr(estimator, each.name, each.default)
    return estimator


@_with_parameters
class MaskClassifier(ClassifierMixin, _TakesTexts):  # type: ignore[misc]
    """`train_classifier` as an estimator over raw texts. Its parameters mean what they do there.

    The fitted `Classifier` is `classifier_`. As scikit-learn needs a label for every text, one with no known word gets
    the commonest, with a warning, where `classifier_.predict` gives None; its `confidence` is 0.

    With `multi_label`, `predict` answers in the form that `fit` was given:
    a list of labels for each text, or a matrix of 0 and 1. Such a matrix, of two or more columns, implies
    `multi_label`. The texts and the labels may each be a data frame or an array of one column.
    """

    classifier_: Classifier
    _columns: list[Any] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Iterable[str], y: Iterable[Any], sample_weight: Iterable[float] | None = None) -> Self:
        shape: tuple[int, ...] = getattr(y, "shape", ())
        is_matrix = len(shape) == 2 and shape[1] > 1
        multi_label = bool(self.multi_label or is_matrix)
        options = self.get_params(deep=False) | {"multi_label": multi_label}
        self.classifier_ = train_classifier(_texts(X), y, sample_weight=sample_weight, **options)
        indicators = from_indicators(y) if multi_label else None
        self._columns = indicators[0] if indicators else None
        if self._columns is None:
            self.classes_ = np.array(self.classifier_.labels)
        elif len(self._columns) == 2:
            # Scorers take [0, 1] for one binary label, and drop a column. So each column lists its own two classes.
            self.classes_ = np.array([[0, 1], [0, 1]])
        else:
            self.classes_ = np.arange(len(self._columns))  # scikit-learn's own estimators number the columns.
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        probabilities = self.classifier_.predict_proba(_texts(X))
        if self._columns is None:
            return probabilities
        in_columns = np.zeros((len(probabilities), len(self._columns)), np.float32)  # A label may have had no text.
        in_columns[:, list(map(self._columns.index, self.classifier_.labels))] = probabilities
        return in_columns

    def predict(self, X: Iterable[str]) -> Any:
        check_is_fitted(self)
        if not self.classifier_.multi_label:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        lists = [own or [] for own in self.classifier_.predict(_texts(X))]
        if self._columns is None:
            return lists
        ticks = [[label in own for label in self._columns] for own in lists]
        return np.array(ticks, np.int64).reshape(len(lists), len(self._columns))

    def score(self, X: Iterable[str], y: Iterable[Any], sample_weight: Iterable[float] | None = None) -> float:
        """Accuracy. With `multi_label`, a text counts only if its labels are exactly right."""
        check_is_fitted(self)
        texts, truth = checked((_texts(X), y), self.classifier_.multi_label)
        weights = None if sample_weight is None else checked_weights(sample_weight, len(texts))
        if not self.classifier_.multi_label:
            return float(super().score(texts, [own[0] for own in truth], weights))
        if self._columns is not None:
            return float(super().score(texts, y if issparse(y) else np.asarray(y).astype(np.int64), weights))
        is_right = [set(wanted) == set(given) for wanted, given in zip(truth, self.predict(texts), strict=True)]
        return float(np.average(is_right, weights=weights))

    def confidence(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        return self.classifier_.confidence(_texts(X))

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
            self.vectors_ = train(_texts_or_tokens(X), **(self.train_options or {}))
        else:
            self.vectors_ = as_vectors(self.vectors)
        return self

    def fit_transform(self, X: Iterable[str | Sequence[str]], y: object = None) -> Any:
        texts = _texts_or_tokens(X)  # A generator can be read only once.
        return self.fit(texts).transform(texts)

    def transform(self, X: Iterable[str | Sequence[str]]) -> Any:
        check_is_fitted(self)
        return self.vectors_.embed(_texts_or_tokens(X), sparsity=self.sparsity)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array(self.vectors_.feature_names, object)

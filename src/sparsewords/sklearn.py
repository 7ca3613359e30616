"""Estimators for scikit-learn's pipelines and searches. They need the [sklearn] extra."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.errors import import_extra
from sparsewords.classifier.api import train_classifier
from sparsewords.classifier.explanation import TextExplanation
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

    The fitted `Classifier` is `classifier_`.
    """

    examples = 30  # This is what an estimator that was pickled with no such option has.

    def __init__(
        self,
        *,
        vectors: WordVectors | PathLike | None = None,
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

    def fit(self, X: Iterable[str], y: Iterable[Any]) -> Self:
        self.classifier_ = train_classifier(X, y, **self.get_params(deep=False))
        self.classes_ = np.array(self.classifier_.labels)
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        return self.classifier_.predict_proba(X)

    def predict(self, X: Iterable[str]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def explain(self, text: str) -> TextExplanation:
        check_is_fitted(self)
        return self.classifier_.explain(text)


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

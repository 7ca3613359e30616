"""Word vectors as plain data. Everything inside the package works on this, and `WordVectors` is its public front."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.rows import Rows, select
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.dictionary import Dictionary

# These keys of the metadata are the package's own.
SECTIONS = ("tokenizer", "training", "coding", "encoder", "names", "columns")


def section(metadata: Mapping[str, Any], name: str) -> dict[str, Any]:
    """One of the `SECTIONS`. A user may have put anything under its name, which is then kept but means nothing."""
    return metadata[name] if isinstance(metadata.get(name), dict) else {}


@dataclass(frozen=True, eq=False)
class VectorData:
    """`metadata` is the record that is saved and shown. What steers behaviour is read from it once, by `of`."""

    vocabulary: Vocabulary
    rows: Rows
    metadata: dict[str, Any]
    names: dict[int, str]  # The user gave these to dimensions.
    has_context_dimensions: bool  # Dimension n stands for word n as a context, as in PPMI.
    dictionary: Dictionary | None
    coded_contexts: list[str]  # If the dictionary was learned on PPMI, its first inputs stood for these words.
    automatic_names: dict[int, str] = field(default_factory=dict, init=False)  # This fills up as they are asked for.

    @classmethod
    def of(
        cls,
        words: Iterable[str],
        rows: Rows,
        counts: Array | None,
        metadata: dict[str, Any],
        dictionary: Dictionary | None = None,
    ) -> Self:
        settings = metadata.get("tokenizer")
        names = [(int(key), name) for key, name in section(metadata, "names").items() if str(key).isdecimal()]
        contexts = section(metadata, "coding").get("first_contexts")
        return cls(
            Vocabulary(words, counts, Tokenizer.from_settings(settings) if isinstance(settings, dict) else None),
            rows,
            metadata,
            names={number: name for number, name in names if number < rows.shape[1] and isinstance(name, str)},
            has_context_dimensions=section(metadata, "training").get("method") == "ppmi",
            dictionary=dictionary,
            coded_contexts=contexts if isinstance(contexts, list) else [],
        )

    @classmethod
    def new(cls, vocabulary: Vocabulary, rows: Rows, dictionary: Dictionary | None = None, **sections: Any) -> Self:
        """Vectors that the package has just made. `sections` go into their metadata."""
        tokenizer = {"tokenizer": vocabulary.tokenizer.settings()} if vocabulary.tokenizer else {}
        return cls.of(vocabulary.words, rows, vocabulary.counts, tokenizer | sections, dictionary)

    @property
    def words(self) -> list[str]:
        return self.vocabulary.words

    @property
    def dim(self) -> int:
        return self.rows.shape[1]

    @property
    def sparsity(self) -> float:
        return 1 - int(self.rows.row_sizes.sum()) / (len(self.words) * self.dim)

    @property
    def token_sparsity(self) -> float | None:
        counts = self.vocabulary.counts
        if counts is None or not counts.any():
            return None
        return 1 - float(np.average(self.rows.row_sizes, weights=counts)) / self.dim

    @cached_property
    def inverse_norms(self) -> Floats:
        """One over each vector's length; for a zero vector, zero."""
        return (1 / np.where(self.rows.norms > 1e-38, self.rows.norms, np.inf)).astype(np.float32)

    def vector(self, word: str) -> Floats:
        vector: Floats = self.rows.take(np.array([self.vocabulary.index(word)]))[0]
        return vector

    def first(self, limit: int | None) -> Self:
        """Only the first words."""
        if limit is None or limit >= len(self.words):
            return self
        return replace(self, vocabulary=self.vocabulary.first(limit), rows=select(self.rows, np.arange(limit)))


def saved_names(names: Mapping[int, str]) -> dict[str, str]:
    """The section `names` of the metadata. JSON's keys are text."""
    return {str(number): name for number, name in names.items()}

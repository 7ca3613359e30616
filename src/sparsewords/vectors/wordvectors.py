"""The WordVectors type."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sparsewords.arrays import Array, Floats, Ints
from sparsewords.errors import InputError, OptionError, UnknownWordError, excerpt
from sparsewords.files.streams import PathLike
from sparsewords.formats import exports
from sparsewords.rows import DenseRows, Rows, SparseRows, compact, unit
from sparsewords.text.tokenizer import Tokenizer, normalise
from sparsewords.vectors import storage
from sparsewords.vectors.ranking import Scored, analogy_scores, check_method, ranked


class WordVectors:
    """Words, most frequent first, each with a vector. Treat it as read-only.

    `matrix` is a NumPy array or a SciPy sparse matrix with a row for each word; it is stored sparse if it is mostly
    zeros. `metadata` is anything that JSON can hold, and is saved with the vectors.
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: Any,
        *,
        counts: Array | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self.words: list[str] = list(words)
        shape = matrix.shape if hasattr(matrix, "shape") else np.shape(matrix)
        if len(shape) != 2 or shape[0] != len(self.words) or 0 in shape:
            raise InputError(
                f"{len(self.words):,} words need a matrix with that many rows and some columns; got {shape}"
            )
        if not all(isinstance(word, str) for word in self.words):
            raise InputError("every word must be a str")
        self._index = {word: row for row, word in enumerate(self.words)}
        if len(self._index) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._index[word] != row)
            raise InputError(f"the word {excerpt(repeated)} occurs twice")
        self._rows: Rows = matrix if isinstance(matrix, DenseRows | SparseRows) else compact(matrix)
        if self._rows.values.size and not np.isfinite([self._rows.values.min(), self._rows.values.max()]).all():
            raise InputError("the matrix has a value that is not finite")
        self.counts: Ints | None = None if counts is None else np.asarray(counts, np.int64)
        if self.counts is not None and self.counts.shape != (len(self.words),):
            raise InputError("counts must hold one number for each word")
        self.metadata: dict[str, Any] = dict(metadata or {})

    @property
    def dim(self) -> int:
        return self._rows.shape[1]

    @property
    def sparsity(self) -> float:
        """The share of the values that are zero."""
        return 1 - int(self._rows.row_sizes.sum()) / (len(self) * self.dim)

    @cached_property
    def matrix(self) -> Any:
        """A `scipy.sparse.csr_array`, or an ndarray when the vectors are dense."""
        return self._rows.as_matrix()

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) is not None

    def __getitem__(self, word: str) -> Floats:
        vector: Floats = self._rows.take(np.array([self.index(word)]))[0]
        return vector

    def __sklearn_clone__(self) -> "WordVectors":
        return self  # read-only, so a search over an estimator's options need not copy it

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim:,} dimensions, {self.sparsity:.1%} zeros>"

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_settings(self.metadata.get("tokenizer"))

    def _find(self, word: str) -> int | None:
        """A model whose tokenizer normalised its words normalises the question too."""
        row = self._index.get(word)
        if row is None and "tokenizer" in self.metadata and self._tokenizer.name != "whitespace":
            return self._index.get(normalise(word))
        return row

    def index(self, word: str) -> int:
        """The word's row. An unknown word raises `UnknownWordError`, which suggests others."""
        if not isinstance(word, str):
            raise TypeError(f"a word is a str; got {type(word).__name__}")
        if (row := self._find(word)) is None:
            from rapidfuzz import fuzz, process

            close = process.extract(word, self.words, scorer=fuzz.ratio, processor=normalise, limit=3, score_cutoff=70)
            raise UnknownWordError(word, [match[0] for match in close])
        return row

    @cached_property
    def _inverse_norms(self) -> Floats:
        norms = self._rows.norms
        return (1 / np.where(norms > 1e-38, norms, np.inf)).astype(np.float32)

    def _cosines(self, vectors: Floats) -> Floats:
        """With every word. A zero vector has a cosine of zero with everything."""
        cosines = self._rows.dot(unit(vectors))
        cosines *= self._inverse_norms
        return cosines

    def similarity(self, word: str, other: str) -> float:
        """The cosine of two words."""
        return float(np.clip(unit(self[word]) @ unit(self[other]), -1, 1))

    def most_similar(self, word: str | Array, *, topn: int = 10) -> list[Scored]:
        """The nearest words by cosine, to a word (which is left out) or to a vector."""
        vector = self[word] if isinstance(word, str) else self._checked(word)
        cosines = self._cosines(vector[None])[0]
        if isinstance(word, str):
            cosines[self.index(word)] = -np.inf
        return ranked(self.words, cosines, topn)

    def _checked(self, vector: Array) -> Floats:
        if (
            np.shape(vector) != (self.dim,)
            or np.asarray(vector).dtype.kind not in "fiu"
            or not np.isfinite(vector).all()
        ):
            raise InputError(f"expected a word, or a vector of {self.dim} finite values")
        return np.asarray(vector, np.float32)

    def analogy(self, a: str, b: str, c: str, *, topn: int = 10, method: str = "3cosmul") -> list[Scored]:
        """Answers to "a is to b as c is to ?", by `3cosmul` or `3cosadd`."""
        asked = np.array([self.index(word) for word in (a, b, c)])
        to_a, to_b, to_c = self._cosines(self._rows.take(asked))
        scores = analogy_scores(to_a, to_b, to_c, check_method(method))
        scores[asked] = -np.inf
        return ranked(self.words, scores, topn)

    def top_words(self, dimension: int, *, topn: int = 10, negative: bool = False) -> list[Scored]:
        """The words with the largest positive values in a dimension or, with `negative`, the largest negative ones."""
        if not 0 <= dimension < self.dim:
            raise OptionError(f"there is no dimension {dimension}; they run from 0 to {self.dim - 1}")
        sign = -1 if negative else 1
        column = sign * self._rows.column(dimension)
        return [
            Scored(word, sign * value)
            for word, value in ranked(self.words, np.where(column > 0, column, -np.inf), topn)
        ]

    def save(self, path: PathLike, *, format: str = "native") -> None:
        """Write atomically as `native`, `word2vec`, `word2vec-binary`, `glove`, `npz` or `projector`."""
        if format == "native":
            storage.write(path, self._stored())
        else:
            exports.export(path, format, self.words, self._rows)

    def _stored(self) -> storage.Stored:
        return storage.Stored(self.words, self._rows, self.counts, self.metadata)

    @classmethod
    def _from_stored(cls, stored: storage.Stored) -> "WordVectors":
        return cls(stored.words, stored.rows, counts=stored.counts, metadata=stored.metadata)


def load(path: PathLike, *, limit: int | None = None, encoding: str | None = None) -> WordVectors:
    """Open a native model, a checkpoint or another tool's vector file, recognised by content.

    `limit` reads only the first words.
    """
    return WordVectors._from_stored(storage.read(path, limit, encoding))

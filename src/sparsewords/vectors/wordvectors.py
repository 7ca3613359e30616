"""The WordVectors type."""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, overload

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError, listing
from sparsewords._core.machine import cores, map_in_order
from sparsewords._core.rows import MANY_QUERIES, DenseRows, Rows, SparseRows, compact, scale_columns, unit
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import Corpus, CorpusLike, as_texts, as_texts_or_tokens
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors import dimensions, explanations, storage
from sparsewords.vectors import texts as text_vectors
from sparsewords.vectors.dictionary import Dictionary, on_array
from sparsewords.vectors.dimensions import Dimension
from sparsewords.vectors.explanations import PairExplanation, WordExplanation
from sparsewords.vectors.formats import exports
from sparsewords.vectors.ranking import Scored, analogy_scores, best, check_method, ranked
from sparsewords.vectors.texts import Line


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
        self.metadata: dict[str, Any] = dict(metadata or {})
        settings = self.metadata.get("tokenizer")
        self.vocabulary = Vocabulary(
            words, counts, Tokenizer.from_settings(settings) if isinstance(settings, dict) else None
        )
        self.words = self.vocabulary.words
        self.counts = self.vocabulary.counts
        shape = matrix.shape if hasattr(matrix, "shape") else np.shape(matrix)
        if len(shape) != 2 or shape[0] != len(self.words) or 0 in shape:
            raise InputError(
                f"{len(self.words):,} words need a matrix with that many rows and some columns; got {shape}"
            )
        self._rows: Rows = matrix if isinstance(matrix, DenseRows | SparseRows) else compact(matrix)
        if self._rows.values.size and not np.isfinite([self._rows.values.min(), self._rows.values.max()]).all():
            raise InputError("the matrix has a value that is not finite")
        self._labels: dict[int, str] = {}
        self._dictionary: Dictionary | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may be older than the class, so only its data is taken from it."""
        self.__init__(state["words"], state["_rows"], counts=state["counts"], metadata=state["metadata"])  # type: ignore[misc]
        self._dictionary = state["_dictionary"]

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
        return isinstance(word, str) and self.vocabulary.find(word) is not None

    def __getitem__(self, word: str) -> Floats:
        vector: Floats = self._rows.take(np.array([self.index(word)]))[0]
        return vector

    def __sklearn_clone__(self) -> "WordVectors":
        return self  # read-only, so a search over an estimator's options need not copy it

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim:,} dimensions, {self.sparsity:.1%} zeros>"

    def index(self, word: str) -> int:
        """The word's row. An unknown word raises `UnknownWordError`, which suggests others."""
        return self.vocabulary.index(word)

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
        return math.fsum(explanations.direction(self[word]) * explanations.direction(self[other]))

    def most_similar(self, word: str | Array, *, topn: int = 10, dimension: int | str | None = None) -> list[Scored]:
        """The nearest words by cosine, to a word (which is left out) or to a vector.

        With `dimension`, the nearest in that one sense: a word's score is then the geometric mean of its cosine and
        of its unit vector's value in the dimension.
        """
        vector = self[word] if isinstance(word, str) else self._checked(word)
        scores = self._cosines(vector[None])[0]
        if dimension is not None:
            number = self.dimension_number(dimension)
            within = self._rows.column(number) * self._inverse_norms * (-1 if vector[number] < 0 else 1)
            scores = np.where((scores > 0) & (within > 0), np.sqrt(np.abs(scores * within)), -np.inf)
        if isinstance(word, str):
            scores[self.index(word)] = -np.inf
        return ranked(self.words, scores, topn)

    def most_similar_batch(self, words: Iterable[str], *, topn: int = 10) -> list[list[Scored]]:
        """`most_similar` for each of many words, on all cores."""
        rows = np.array([self.index(word) for word in as_texts(words)], np.int64)

        parts = (slice(start, start + MANY_QUERIES) for start in range(0, len(rows), MANY_QUERIES))

        def answer(part: slice) -> list[list[Scored]]:
            cosines = self._cosines(self._rows.take(rows[part]))
            cosines[np.arange(len(cosines)), rows[part]] = -np.inf
            return [ranked(self.words, scores, topn) for scores in cosines]

        return [found for answers in map_in_order(answer, parts, cores()) for found in answers]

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

    def dimension_number(self, dimension: int | str) -> int:
        """A dimension's number, from that, from the user's name for it, or from its automatic label."""
        if isinstance(dimension, str) and not dimension.isdecimal():
            named = (int(number) for number, name in self._names.items() if name == dimension)
            labelled = (number for number in range(self.dim) if self.name_of(number) == dimension)
            if (found := next(chain(named, labelled), None)) is None:
                given = f"; the names given so far are {listing(list(self._names.values()))}" if self._names else ""
                raise InputError(f"no dimension is named {dimension!r}{given}")
            return found
        number = int(dimension) if isinstance(dimension, str) else operator.index(dimension)
        if not 0 <= number < self.dim:
            raise OptionError(f"there is no dimension {number}; they run from 0 to {self.dim - 1}")
        return number

    @property
    def _names(self) -> dict[str, str]:
        names = storage.section(self.metadata, "names")
        return {str(key): name for key, name in names.items() if str(key).isdecimal() and isinstance(name, str)}

    def name_of(self, dimension: int) -> str:
        """The user's name for a dimension, or else a label made of its top words."""
        if dimension not in self._labels:
            self._labels[dimension] = self._names.get(str(dimension)) or dimensions.automatic_label(self, dimension)
        return self._labels[dimension]

    @property
    def feature_names(self) -> list[str]:
        """A distinct name for each dimension, such as "17 lake/river/basin"."""
        return [f"{number} {self.name_of(number)}" for number in range(self.dim)]

    def top_words(self, dimension: int | str, *, topn: int = 10, negative: bool = False) -> list[Scored]:
        """The words with the largest positive values in a dimension or, with `negative`, the largest negative ones."""
        owners, values = self._rows.column_entries(self.dimension_number(dimension))
        strengths = -values if negative else values
        places = best(np.where(strengths > 0, strengths, -np.inf), topn).tolist()
        return Results(Scored(self.words[owners[place]], float(values[place])) for place in places)

    def dimensions(
        self, which: Iterable[int | str] | None = None, *, word: str | None = None, topn: int = 10
    ) -> list[Dimension]:
        """Describe all dimensions, or those in `which`; with `word`, only those that it uses, its heaviest first."""
        numbers = list(range(self.dim) if which is None else map(self.dimension_number, _several(which)))
        if word is not None:
            weights = np.abs(self[word])
            numbers = sorted((number for number in numbers if weights[number]), key=lambda number: -weights[number])
        return Results(dimensions.describe(self, number, topn) for number in numbers)

    @overload
    def explain(self, word: str, *, topn: int = 10) -> WordExplanation: ...
    @overload
    def explain(self, word: str, other: str, *, topn: int = 10) -> PairExplanation: ...
    def explain(self, word: str, other: str | None = None, *, topn: int = 10) -> WordExplanation | PairExplanation:
        """A word's heaviest dimensions; or what two words share, and what sets them apart."""
        return (
            explanations.explain_word(self, word, topn)
            if other is None
            else explanations.explain_pair(self, word, other, topn)
        )

    def edit(
        self,
        *,
        names: Mapping[Any, str] | None = None,
        drop: Iterable[int | str] = (),
        damp: Mapping[Any, float] | None = None,
    ) -> "WordVectors":
        """A copy with dimensions renamed, zeroed (`drop`) or scaled by a factor (`damp`). They keep their numbers.

        A dimension is given by its number or its name. An empty name brings back the automatic label.
        """
        factors, renamed = np.ones(self.dim, np.float32), dict(self._names)
        for dimension, factor in (*(damp or {}).items(), *((dimension, 0) for dimension in _several(drop))):
            factors[self.dimension_number(dimension)] = checks.real("a damping factor", factor, below=1e6)
        for dimension, name in (names or {}).items():
            if not isinstance(name, str) or name.strip().isdecimal():
                raise InputError(f"a dimension's name must be text, and not just a number; got {name!r}")
            renamed[str(self.dimension_number(dimension))] = name.strip()
        renamed = {number: name for number, name in renamed.items() if name}
        if len(set(renamed.values())) < len(renamed):
            raise InputError(f"two dimensions would be named {Counter(renamed.values()).most_common(1)[0][0]!r}")
        rows, metadata = scale_columns(self._rows, factors), self.metadata | {"names": renamed}
        dictionary = self._dictionary and replace(self._dictionary, factors=self._dictionary.factors * factors)
        return self._from_stored(storage.Stored(self.words, rows, self.counts, metadata, dictionary=dictionary))

    @property
    def dictionary(self) -> Floats | None:
        """If `sparsify` made these vectors, a row for each dimension: its direction among the original ones."""
        return self._dictionary.atoms if self._dictionary else None

    def _needed_dictionary(self) -> Dictionary:
        if self._dictionary is None:
            raise InputError(
                "these vectors have no dictionary; only sparsify makes one, and only a native file keeps it"
            )
        return self._dictionary

    def encode(self, dense: Any, *, threads: int | None = None) -> Any:
        """Codes like these for more of the original kind: `WordVectors`, a matrix or one vector."""
        dictionary, count = self._needed_dictionary(), checks.threads(threads)
        if not isinstance(dense, WordVectors):
            return on_array(lambda rows: dictionary.encode(rows, count), dense)
        self._check_contexts(dense)
        metadata = dense._about_words() | {"names": self._names}
        rows = dictionary.encode(dense._rows, count)
        return self._from_stored(storage.Stored(dense.words, rows, dense.counts, metadata, dictionary=dictionary))

    def decode(self, codes: Any = None) -> Any:
        """What a code, or a matrix of them, stands for. With none, all of these words as dense `WordVectors`."""
        dictionary = self._needed_dictionary()
        if codes is not None and not isinstance(codes, WordVectors):
            return on_array(dictionary.decode, codes)
        source = codes or self
        rows = dictionary.decode(source._rows)
        return WordVectors(source.words, rows, counts=source.counts, metadata=source._about_words())

    def _first_contexts(self) -> list[str]:
        """For PPMI, the words that its first dimensions stand for, by which one corpus's is told from another's."""
        return self.words[: min(self.dim, 100)] if dimensions.are_contexts(self) else []

    def _check_contexts(self, dense: "WordVectors") -> None:
        learned = storage.section(self.metadata, "coding").get("first_contexts")
        if isinstance(learned, list) and any(map(operator.ne, learned, dense._first_contexts())):
            raise InputError("its dimensions stand for other context words than the dictionary was learned on")

    def _about_words(self) -> dict[str, Any]:
        """The metadata that still holds when the dimensions change."""
        return {"tokenizer": self.metadata["tokenizer"]} if "tokenizer" in self.metadata else {}

    def embed(self, texts: Iterable[str | Sequence[str]], *, sparsity: float | None = None) -> Any:
        """A `scipy.sparse.csr_array` with a unit row for each text or list of tokens.

        Its columns are `feature_names`. A row is the sum of its words' unit vectors, the common words counting for
        less, cut down to its largest values so that it has `sparsity` (by default that of the vectors).
        """
        share = self.sparsity if sparsity is None else checks.real("sparsity", sparsity, below=1)
        return text_vectors.embed(self, as_texts_or_tokens(texts), max(1, round(self.dim * (1 - share)))).as_matrix()

    def best_lines(
        self,
        dimension: int | str,
        corpus: CorpusLike,
        *,
        topn: int = 10,
        negative: bool = False,
        text_column: str | None = None,
        encoding: str | None = None,
        verbatim: bool = False,
    ) -> list[Line]:
        """The lines of a corpus, or rows of a table, that best show a dimension (or its negative pole)."""
        number = self.dimension_number(dimension)
        source = Corpus(corpus, ReadOptions(text_column, encoding, verbatim))
        return Results(text_vectors.best_lines(self, number, source, checks.whole("topn", topn, 1), negative))

    @cached_property
    def _spellings(self) -> tuple[str, Ints]:
        return "".join(f"<{word}>\n" for word in self.words), np.cumsum([0, *(len(word) + 3 for word in self.words)])

    def guess(self, word: str) -> Floats:
        """The word's vector if it is known; else one as sparse, from the known words that are spelled like it."""
        vector = None if word in self else text_vectors.guess(self, self.vocabulary.plain(word))
        return self[word] if vector is None else vector

    def to_gensim(self) -> Any:
        """A `gensim.models.KeyedVectors`, which holds the vectors dense."""
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.dim)
        keyed.add_vectors(self.words, self._rows.take(slice(None)))
        if self.counts is not None:
            keyed.allocate_vecattrs(["count"], [np.int64])
            keyed.expandos["count"][:] = self.counts
        return keyed

    @classmethod
    def from_gensim(cls, model: Any) -> "WordVectors":
        """From a `KeyedVectors`, or from a gensim model that has one as `wv`."""
        keyed = getattr(model, "wv", model)
        counts = keyed.expandos.get("count")
        if counts is not None and (np.diff(counts[: len(keyed)]) == -1).all():
            counts = None  # For a file with no counts, gensim invents them by counting down.
        return cls(map(str, keyed.index_to_key), np.array(keyed.vectors), counts=counts)

    def save(self, path: PathLike, *, format: str = "native") -> None:
        """Write atomically as `native`, `word2vec`, `word2vec-binary`, `glove`, `npz` or `projector`."""
        if format == "native":
            storage.write(path, self._stored())
        else:
            exports.export(path, format, self.words, self._rows)

    def _stored(self) -> storage.Stored:
        return storage.Stored(self.words, self._rows, self.counts, self.metadata, dictionary=self._dictionary)

    @classmethod
    def _from_stored(cls, stored: storage.Stored) -> "WordVectors":
        vectors = cls(stored.words, stored.rows, counts=stored.counts, metadata=stored.metadata)
        vectors._dictionary = stored.dictionary
        return vectors


def _several(dimensions: Iterable[int | str] | int) -> Iterable[int | str]:
    return dimensions if isinstance(dimensions, Iterable) and not isinstance(dimensions, str) else [dimensions]


def load(path: PathLike, *, limit: int | None = None, encoding: str | None = None) -> WordVectors:
    """Open a native model, a checkpoint or another tool's vector file, recognised by content.

    `limit` reads only the first words.
    """
    return WordVectors._from_stored(storage.read(path, limit, encoding))

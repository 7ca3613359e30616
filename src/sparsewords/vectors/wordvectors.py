"""`WordVectors`, the public front of `VectorData`. Each method checks its arguments and hands the work on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, warn
from sparsewords._core.rows import compact, is_finite
from sparsewords.io.streams import PathLike
from sparsewords.text.columns import TextColumns
from sparsewords.text.corpus import Corpus, CorpusLike, as_texts, as_texts_or_tokens
from sparsewords.text.files import ReadOptions
from sparsewords.text.metadata import Where
from sparsewords.vectors import codes as coding
from sparsewords.vectors import dimensions, editing, explanations, search, storage
from sparsewords.vectors import texts as embedding
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.dictionary import on_array
from sparsewords.vectors.dimensions import Dimension
from sparsewords.vectors.explanations import PairExplanation, WordExplanation
from sparsewords.vectors.formats import keyed_vectors, registry
from sparsewords.vectors.lines import Line, best_lines
from sparsewords.vectors.ranking import Scored


class WordVectors:
    """Words, most frequent first, each with a vector. Treat it as read-only; `edit` makes a changed copy.

    `vectors[word]` is a word's vector as a float32 array, and `word in vectors` says whether it has one. A model that
    was trained here also finds "King" as "king". Wherever a dimension is asked for, give its number or its name.

    Args:
        words: The words, with no repeats.
        matrix: A NumPy array or a SciPy sparse matrix, with a row for each word. It is stored sparse if it is mostly
            zeros.
        counts: How often each word occurred in the corpus, if that is known.
        metadata: Anything that JSON can hold. It is saved with the vectors.
    """

    words: list[str]
    counts: Ints | None
    metadata: dict[str, Any]
    _data: VectorData

    def __init__(
        self,
        words: Iterable[str],
        matrix: Any,
        *,
        counts: Array | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        words = list(words)
        shape = matrix.shape if hasattr(matrix, "shape") else np.shape(matrix)
        if len(shape) != 2 or shape[0] != len(words) or 0 in shape:
            raise InputError(f"{len(words):,} words need a matrix with that many rows and some columns; got {shape}")
        data = VectorData.of(words, compact(matrix), counts, dict(metadata or {}))
        data.vocabulary.check()
        if not is_finite(data.rows):
            raise InputError("the matrix has a value that is not finite")
        self._hold(data)

    def _hold(self, data: VectorData) -> None:
        vars(self).update(_data=data, words=data.words, counts=data.vocabulary.counts, metadata=data.metadata)

    def _current(self) -> VectorData:
        """The data, with whatever the caller has since done to the three plain attributes."""
        return VectorData.of(self.words, self._data.rows, self.counts, self.metadata, self._data.dictionary)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("words", "counts", "metadata"):
            self._hold(self._current())

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no caches, and its names stay the same from release to release."""
        state = {name: value for name, value in vars(self).items() if name != "_data"}
        return state | {"_rows": self._data.rows, "_dictionary": self._data.dictionary}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update((name, value) for name, value in state.items() if not name.startswith("_"))
        self._hold(VectorData.of(self.words, state["_rows"], self.counts, self.metadata, state["_dictionary"]))

    def __sklearn_clone__(self) -> "WordVectors":
        return self  # It is read-only, so a search over an estimator's options need not copy it.

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim:,} dimensions, {self.sparsity:.1%} zeros>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._data.vocabulary.find(word) is not None

    def __getitem__(self, word: str) -> Floats:
        return self._data.vector(word)

    @property
    def dim(self) -> int:
        """The number of dimensions."""
        return self._data.dim

    @property
    def sparsity(self) -> float:
        """The share of the values that are zero."""
        return self._data.sparsity

    @property
    def token_sparsity(self) -> float | None:
        """The share of zeros when each word counts as often as it occurs, or None if the counts are not known."""
        return self._current().token_sparsity

    @property
    def matrix(self) -> Any:
        """A `scipy.sparse.csr_array`, or an ndarray when the vectors are dense."""
        return self._data.rows.as_matrix()

    @property
    def feature_names(self) -> list[str]:
        """A distinct name for each dimension, such as "17 lake/river/basin"."""
        return [f"{number} {self.name_of(number)}" for number in range(self.dim)]

    @property
    def dictionary(self) -> Floats | None:
        """If `sparsify` made these vectors, a row for each dimension: its direction among the original ones."""
        return self._data.dictionary.atoms if self._data.dictionary else None

    def index(self, word: str) -> int:
        """The row of `word`. An unknown word raises `UnknownWordError`, which suggests others."""
        return self._data.vocabulary.index(word)

    def guess(self, word: str) -> Floats:
        """The vector of `word` if it is known; else one as sparse, from the known words that are spelled like it."""
        vector = None if word in self else embedding.guess(self._data, self._data.vocabulary.plain(word))
        return self[word] if vector is None else vector

    def similarity(self, word: str, other: str) -> float:
        """The cosine of `word` and `other`."""
        return explanations.cosine(self._data, word, other)

    def most_similar(self, word: str | Array, *, topn: int = 10, dimension: int | str | None = None) -> list[Scored]:
        """The `topn` nearest words by cosine, to a `word` (which is left out) or to a vector.

        With `dimension`, they are the nearest in that one sense. A word's score is then the geometric mean of its
        cosine and of its unit vector's value in the dimension.
        """
        return search.neighbors(self._data, word, topn, None if dimension is None else self.dimension_number(dimension))

    def most_similar_batch(self, words: Iterable[str], *, topn: int = 10) -> list[list[Scored]]:
        """The `topn` nearest words to each of many `words`, found on all cores."""
        return search.neighbors_of_each(self._data, as_texts(words), topn)

    def analogy(self, a: str, b: str, c: str, *, topn: int = 10, method: str = "3cosmul") -> list[Scored]:
        """The `topn` answers to "`a` is to `b` as `c` is to what?", by the `method` 3cosmul or 3cosadd."""
        return search.analogy(self._data, (a, b, c), topn, method)

    def dimension_number(self, dimension: int | str) -> int:
        """The number of a `dimension`, from that number, from your name for it, or from its automatic name."""
        return dimensions.number_of(self._data, dimension)

    def name_of(self, dimension: int) -> str:
        """Your name for a `dimension`, or else an automatic one that is made of its top words."""
        return dimensions.name_of(self._data, self.dimension_number(dimension))

    def top_words(self, dimension: int | str, *, topn: int = 10, negative: bool = False) -> list[Scored]:
        """The `topn` words with the largest values in a `dimension`; with `negative`, the most negative ones."""
        return dimensions.top_words(self._data, self.dimension_number(dimension), topn, negative)

    def dimensions(
        self, which: Iterable[int | str] | None = None, *, word: str | None = None, topn: int = 10
    ) -> list[Dimension]:
        """Describe all dimensions, or those in `which`, each with its `topn` words.

        With `word`, only the dimensions that it uses are described, its heaviest first.
        """
        numbers = range(self.dim) if which is None else dimensions.numbers_of(self._data, which)
        return dimensions.describe(self._data, numbers, topn, word)

    @overload
    def explain(self, word: str, *, topn: int = 10) -> WordExplanation: ...
    @overload
    def explain(self, word: str, other: str, *, topn: int = 10) -> PairExplanation: ...
    def explain(self, word: str, other: str | None = None, *, topn: int = 10) -> WordExplanation | PairExplanation:
        """The `topn` heaviest dimensions of a `word`; or what it shares with an `other`, and what sets them apart."""
        if other is None:
            return explanations.explain_word(self._data, word, topn)
        return explanations.explain_pair(self._data, word, other, topn)

    def edit(
        self,
        *,
        names: Mapping[Any, str] | None = None,
        drop: Iterable[int | str] = (),
        damp: Mapping[Any, float] | None = None,
    ) -> "WordVectors":
        """A copy with some dimensions changed. They all keep their numbers.

        Args:
            names: A new name for each of some dimensions. An empty name brings back the automatic one.
            drop: The dimensions to set to zero.
            damp: A factor for each of some dimensions, by which its values are multiplied.
        """
        return wrap(editing.edited(self._current(), names or {}, drop, damp or {}), type(self))

    def encode(self, dense: Any, *, threads: int | None = None) -> Any:
        """After `sparsify`, codes like these for more vectors of the original kind.

        Args:
            dense: `WordVectors`, a matrix or one vector. The result has the same form.
            threads: How many threads to use. The default is one for each core.
        """
        dictionary = coding.dictionary_of(self._data)
        count = checks.threads(threads)
        if isinstance(dense, WordVectors):
            return wrap(coding.encoded(self._data, data_of(dense), count), type(self))
        return on_array(lambda rows: dictionary.encode(rows, count), dense)

    def decode(self, codes: Any = None) -> Any:
        """After `sparsify`, the dense vectors that `codes` stand for: by default, those of all these words."""
        dictionary = coding.dictionary_of(self._data)
        if isinstance(codes, WordVectors | None):
            return wrap(coding.decoded(dictionary, data_of(codes or self)))
        return on_array(dictionary.decode, codes)

    def embed(self, texts: Iterable[str | Sequence[str]], *, sparsity: float | None = None) -> Any:
        """A `scipy.sparse.csr_array` with a unit row for each text, whose columns are `feature_names`.

        A row is the sum of its words' unit vectors, in which common words count for less.

        Args:
            texts: Each is a text, or a list of tokens.
            sparsity: A row keeps only its largest values, so that this share of it is zero. The default is the
                sparsity of the vectors.
        """
        share = self.sparsity if sparsity is None else checks.real("sparsity", sparsity, below=1)
        read = list(map(self._data.vocabulary.as_read, as_texts_or_tokens(texts)))
        return embedding.embed(self._data, read, share).as_matrix()

    def best_lines(
        self,
        dimension: int | str,
        corpus: CorpusLike,
        *,
        topn: int = 10,
        negative: bool = False,
        where: Where | None = None,
        text_column: TextColumns = None,
        encoding: str | None = None,
        verbatim: bool = False,
    ) -> list[Line]:
        """The `topn` lines of a `corpus` that best show a `dimension`; with `negative`, its other pole.

        A long line or cell is cut into passages. `where` chooses the rows of a table, as it does in a `Study`.
        `text_column`, `encoding` and `verbatim` say how the corpus is read, as they do for `train`.
        """
        number = self.dimension_number(dimension)
        source = Corpus(corpus, ReadOptions(text_column, encoding, verbatim))
        return Results(best_lines(self._data, number, source, checks.whole("topn", topn, 1), negative, where))

    def to_gensim(self) -> Any:
        """A `gensim.models.KeyedVectors`, which holds the vectors dense."""
        return keyed_vectors.to_gensim(self._data)

    @classmethod
    def from_gensim(cls, model: Any) -> "WordVectors":
        """Vectors from a gensim `model`, or from its `KeyedVectors`."""
        words, matrix, counts = keyed_vectors.from_gensim(model)
        return cls(words, matrix, counts=counts)

    def save(self, path: PathLike, *, format: str = "native", force: bool = False) -> None:
        """Write to `path` in a `format`, which is `native` or one of those that `convert` offers.

        Only vectors are replaced, unless `force` is given.
        """
        registry.check_kind_for(path, checks.choice("format", format, registry.WRITTEN), force)
        if format == "native":
            storage.write(path, self._data)
            return
        registry.WRITERS[format](path, self.words, self._data.rows)
        if (tokenizer := self._data.vocabulary.tokenizer) and tokenizer.phrases:
            warn(f"{path} holds the phrases as words with underscores; only a native file joins them in a text")


def wrap(data: VectorData, kind: type[WordVectors] = WordVectors) -> WordVectors:
    """Put the public front on data that the package made, and so has checked."""
    vectors = kind.__new__(kind)
    vectors._hold(data)  # noqa: SLF001
    return vectors


def data_of(vectors: WordVectors) -> VectorData:
    """The data behind the front. This is a function, as every member of the class is promised to users."""
    return vectors._data  # noqa: SLF001


def load(path: PathLike, *, limit: int | None = None, encoding: str | None = None) -> WordVectors:
    """Open a native model, a checkpoint, a classifier's vectors, or another tool's vector file.

    Args:
        path: The file. Its format is recognised by its content.
        limit: Read only so many of the first words.
        encoding: The encoding of a text file. By default it is detected.
    """
    _, data, _ = storage.open_file(path, limit, encoding)
    return wrap(data)

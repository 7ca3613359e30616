"""`WordVectors`, and its native file."""

import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, overload

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, warn
from sparsewords._core.matrices import Array, Floats, Ints, Rows, compact, is_finite, scale_columns, select
from sparsewords._core.options import ThreadOptions, check_choice, check_real, check_whole
from sparsewords.io import container
from sparsewords.io.container import Container, Contents, NativeModel
from sparsewords.io.documents import Corpus, CorpusLike, ReadOptions, TextColumns, as_texts, as_texts_or_tokens
from sparsewords.io.outputs import check_kind
from sparsewords.io.streams import PathLike, is_container, one_stream
from sparsewords.text.metadata import Where
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Scored, Vocabulary
from sparsewords.vectors import explanations, search
from sparsewords.vectors import texts as embedding
from sparsewords.vectors.dictionary import Dictionary, on_array
from sparsewords.vectors.dimensions import Dimension, Dimensions
from sparsewords.vectors.explanations import PairExplanation, WordExplanation
from sparsewords.vectors.formats import registry
from sparsewords.vectors.texts import Line

# These keys of the metadata are the package's own.
SECTIONS = ("tokenizer", "training", "coding", "encoder", "names", "columns")
COMPARED_CONTEXTS = 100


class WordVectors(NativeModel):
    """Words, each with a vector. It is read-only, and `edit` makes a changed copy.

    `vectors[word]` is a word's vector as a float32 array, and `word in vectors` says whether it has one. A model that
    was trained here has its most frequent words first, and also finds "King" as "king". Wherever a dimension is asked
    for, give its number or its name.

    Args:
        words: The words, with no repeats.
        matrix: A NumPy array or a SciPy sparse matrix, with a row for each word. It is stored sparse if it is mostly
            zeros.
        counts: How often each word occurred in the corpus, if that is known.
        metadata: Anything that JSON can hold. It is saved with the vectors.
    """

    vocabulary: Vocabulary
    rows: Rows
    metadata: dict[str, Any]
    coder: Dictionary | None  # If `sparsify` made the rows, this encodes more of them.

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
        vars(self).update(vars(from_parts(words, compact(matrix), counts, dict(metadata or {}))))
        self.vocabulary.check()
        if not is_finite(self.rows):
            raise InputError("the matrix has a value that is not finite")

    def __reduce__(self) -> tuple[Any, ...]:
        return vectors_from_bytes, (container.to_bytes(_contents(self, {})), self.metadata)

    def __sklearn_clone__(self) -> "WordVectors":
        return self  # It is read-only, so a search over an estimator's options need not copy it.

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim:,} dimensions, {self.sparsity:.1%} zeros>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.vocabulary.find(word) is not None

    def __getitem__(self, word: str) -> Floats:
        return self.rows.row(self.index(word))

    @cached_property
    def _dimensions(self) -> Dimensions:
        return Dimensions(self.vocabulary, self.rows, given_names(self), _is_ppmi(self))

    @property
    def words(self) -> list[str]:
        """The words, in the order of the rows."""
        return self.vocabulary.words

    @property
    def counts(self) -> Ints | None:
        """How often each word occurred in the corpus, or None if that is not known."""
        return self.vocabulary.counts

    @property
    def dim(self) -> int:
        """The number of dimensions."""
        return self.rows.shape[1]

    @property
    def sparsity(self) -> float:
        """The share of the values that are zero."""
        return 1 - int(self.rows.row_sizes.sum()) / (len(self) * self.dim)

    @property
    def token_sparsity(self) -> float | None:
        """The share of zeros when each word counts as often as it occurs, or None if the counts are not known."""
        if self.counts is None or not self.counts.any():
            return None
        return 1 - float(np.average(self.rows.row_sizes, weights=self.counts)) / self.dim

    @property
    def matrix(self) -> Any:
        """A `scipy.sparse.csr_array`, or an ndarray when the vectors are dense."""
        return self.rows.as_matrix()

    @property
    def feature_names(self) -> list[str]:
        """A distinct name for each dimension, such as "17 lake/river/basin"."""
        return [f"{number} {self.name_of(number)}" for number in range(self.dim)]

    @property
    def dictionary(self) -> Floats | None:
        """If `sparsify` made these vectors, a row for each dimension: its direction among the original ones."""
        return self.coder.atoms if self.coder else None

    def index(self, word: str) -> int:
        """The row of `word`. An unknown word raises `UnknownWordError`, which suggests others."""
        return self.vocabulary.index(word)

    def guess(self, word: str) -> Floats:
        """The vector of `word` if it is known; else one as sparse, from the known words that are spelled like it."""
        vector = None if word in self else embedding.guess(self.vocabulary, self.rows, self.vocabulary.plain(word))
        return self[word] if vector is None else vector

    def similarity(self, word: str, other: str) -> float:
        """The cosine of `word` and `other`."""
        return math.fsum(explanations.direction(self[word]) * explanations.direction(self[other]))

    def most_similar(self, word: str | Array, *, topn: int = 10, dimension: int | str | None = None) -> list[Scored]:
        """The `topn` nearest words by cosine, to a `word` (which is left out) or to a vector.

        With `dimension`, they are the nearest in that one sense. A word's score is then the geometric mean of its
        cosine and of its unit vector's value in the dimension.
        """
        return search.neighbors(
            self.vocabulary, self.rows, word, topn, None if dimension is None else self.dimension_number(dimension)
        )

    def most_similar_batch(self, words: Iterable[str], *, topn: int = 10) -> list[list[Scored]]:
        """The `topn` nearest words to each of many `words`, found on all cores."""
        return search.neighbors_of_each(self.vocabulary, self.rows, as_texts(words), topn)

    def analogy(self, a: str, b: str, c: str, *, topn: int = 10, method: str = "3cosmul") -> list[Scored]:
        """The `topn` answers to "`a` is to `b` as `c` is to what?", by the `method` 3cosmul or 3cosadd."""
        return search.analogy(self.vocabulary, self.rows, (a, b, c), topn, method)

    def dimension_number(self, dimension: int | str) -> int:
        """The number of a `dimension`, from that number, from your name for it, or from its automatic name."""
        return self._dimensions.number_of(dimension)

    def name_of(self, dimension: int) -> str:
        """Your name for a `dimension`, or else an automatic one that is made of its top words."""
        return self._dimensions.name_of(self.dimension_number(dimension))

    def top_words(self, dimension: int | str, *, topn: int = 10, negative: bool = False) -> list[Scored]:
        """The `topn` words with the largest values in a `dimension`; with `negative`, the most negative ones."""
        return self._dimensions.top_words(self.dimension_number(dimension), topn, negative)

    def dimensions(
        self, which: Iterable[int | str] | None = None, *, word: str | None = None, topn: int = 10
    ) -> list[Dimension]:
        """Describe all dimensions, or those in `which`, each with its `topn` words.

        With `word`, only the dimensions that it uses are described, its heaviest first.
        """
        numbers = range(self.dim) if which is None else self._dimensions.numbers_of(which)
        if word is not None:
            weights = np.abs(self[word])
            numbers = sorted((number for number in numbers if weights[number]), key=lambda number: -weights[number])
        return Results(self._dimensions.describe(number, topn) for number in numbers)

    @overload
    def explain(self, word: str, *, topn: int = 10) -> WordExplanation: ...
    @overload
    def explain(self, word: str, other: str, *, topn: int = 10) -> PairExplanation: ...
    def explain(self, word: str, other: str | None = None, *, topn: int = 10) -> WordExplanation | PairExplanation:
        """The `topn` heaviest dimensions of a `word`; or what it shares with an `other`, and what sets them apart."""
        if other is None:
            return explanations.explain_word(self._dimensions, word, topn)
        return explanations.explain_pair(self._dimensions, word, other, topn)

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
        factors = np.ones(self.dim, np.float32)
        for dimension, factor in (damp or {}).items():
            factors[self.dimension_number(dimension)] = check_real("damp", factor, below=1e6)
        factors[self._dimensions.numbers_of(drop)] = 0
        metadata = self.metadata | {"names": saved_names(self._dimensions.renamed(names or {}))}
        coder = self.coder and replace(self.coder, factors=self.coder.factors * factors)
        return from_parts(self.words, scale_columns(self.rows, factors), self.counts, metadata, coder)

    def encode(self, dense: Any, *, threads: int | None = None) -> Any:
        """After `sparsify`, codes like these for more vectors of the original kind.

        Args:
            dense: `WordVectors`, a matrix or one vector. The result has the same form.
            threads: How many threads to use. The default is one for each core.
        """
        coder = coder_of(self)
        encode = partial(coder.encode, threads=ThreadOptions().filled(threads=threads).on_this_machine().threads)
        if not isinstance(dense, WordVectors):
            return on_array(encode, dense)
        check_contexts(self, dense)
        return new_vectors(dense.vocabulary, encode(dense.rows), coder, names=saved_names(given_names(self)))

    def decode(self, codes: Any = None) -> Any:
        """After `sparsify`, the dense vectors that `codes` stand for: by default, those of all these words."""
        decode = coder_of(self).decode
        codes = self if codes is None else codes
        if not isinstance(codes, WordVectors):
            return on_array(decode, codes)
        return new_vectors(codes.vocabulary, decode(codes.rows))

    def embed(self, texts: Iterable[str | Sequence[str]], *, sparsity: float | None = None) -> Any:
        """A `scipy.sparse.csr_array` with a unit row for each text, whose columns are `feature_names`.

        A row is the sum of its words' unit vectors, in which common words count for less.

        Args:
            texts: Each is a text, or a list of tokens.
            sparsity: A row keeps only its largest values, so that this share of it is zero. The default is the
                sparsity of the vectors.
        """
        share = self.sparsity if sparsity is None else check_real("sparsity", sparsity, below=1)
        read = list(map(self.vocabulary.as_read, as_texts_or_tokens(texts)))
        return embedding.embed(self.vocabulary, self.rows, read, share).as_matrix()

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
        source = Corpus(corpus, ReadOptions(text_column=text_column, encoding=encoding, verbatim=verbatim))
        return Results(
            embedding.best_lines(
                self.vocabulary, self.rows, number, source, check_whole("topn", topn, 1), negative, where
            )
        )

    def to_gensim(self) -> Any:
        """A `gensim.models.KeyedVectors`, which holds the vectors dense."""
        return registry.to_gensim(self.vocabulary, self.rows)

    @classmethod
    def from_gensim(cls, model: Any) -> "WordVectors":
        """Vectors from a gensim `model`, or from its `KeyedVectors`."""
        words, matrix, counts = registry.from_gensim(model)
        return cls(words, matrix, counts=counts)

    def save(self, path: PathLike, *, format: str = "native", force: bool = False) -> None:
        """Write to `path` in a `format`, which is `native` or one of those that `convert` offers.

        Only vectors are replaced, unless `force` is given.
        """
        if check_choice("format", format, registry.WRITTEN) == "native":
            check_kind(path, "vectors", force)
            container.write(path, _contents(self, self.metadata))
            return
        registry.write(path, format, self.words, self.rows, force)
        if (tokenizer := self.vocabulary.tokenizer) and tokenizer.phrases:
            warn(f"{path} holds the phrases as words with underscores; only a native file joins them in a text")


def from_parts(
    words: Iterable[str], rows: Rows, counts: Array | None, metadata: dict[str, Any], coder: Dictionary | None = None
) -> WordVectors:
    """Vectors from parts that the package made or has checked."""
    settings = metadata.get("tokenizer")
    vectors = WordVectors.__new__(WordVectors)
    vectors.vocabulary = Vocabulary(
        words, counts, Tokenizer.from_settings(settings) if isinstance(settings, dict) else None
    )
    vectors.rows = rows
    vectors.metadata = metadata
    vectors.coder = coder
    return vectors


def new_vectors(vocabulary: Vocabulary, rows: Rows, coder: Dictionary | None = None, **sections: Any) -> WordVectors:
    """Vectors that have just been learned. `sections` go into their metadata."""
    tokenizer = vocabulary.tokenizer
    metadata = ({"tokenizer": tokenizer.settings()} if tokenizer else {}) | sections
    vectors = from_parts(vocabulary.words, rows, vocabulary.counts, metadata, coder)
    if tokenizer and tokenizer.name == "custom":  # The function cannot be saved, but serves until then.
        vectors.vocabulary.tokenizer = tokenizer.with_phrases(tokenizer.phrases)
    return vectors


def first_words(vectors: WordVectors, limit: int | None) -> WordVectors:
    if limit is None or limit >= len(vectors):
        return vectors
    counts = None if vectors.counts is None else vectors.counts[:limit]
    rows = select(vectors.rows, np.arange(limit))
    return from_parts(vectors.words[:limit], rows, counts, vectors.metadata, vectors.coder)


# --- What the metadata says.


def section(metadata: Mapping[str, Any], name: str) -> dict[str, Any]:
    """One of the `SECTIONS`. A user may have put anything under its name, which is then kept but means nothing."""
    return metadata[name] if isinstance(metadata.get(name), dict) else {}


def saved_names(names: Mapping[int, str]) -> dict[str, str]:
    """The section `names` of the metadata. JSON's keys are text."""
    return {str(number): name for number, name in names.items()}


def given_names(vectors: WordVectors) -> dict[int, str]:
    """The names that the user gave to dimensions."""
    names = ((int(key), name) for key, name in section(vectors.metadata, "names").items() if str(key).isdecimal())
    return {number: name for number, name in names if number < vectors.dim and isinstance(name, str)}


def _is_ppmi(vectors: WordVectors) -> bool:
    return section(vectors.metadata, "training").get("method") == "ppmi"


def first_contexts(vectors: WordVectors) -> list[str]:
    """For PPMI, the words that its first dimensions stand for, by which one corpus's is told from another's."""
    return vectors.words[: min(vectors.dim, COMPARED_CONTEXTS)] if _is_ppmi(vectors) else []


def check_contexts(codes: WordVectors, dense: WordVectors) -> None:
    learned_on = section(codes.metadata, "coding").get("first_contexts")
    if isinstance(learned_on, list) and any(map(operator.ne, learned_on, first_contexts(dense))):
        raise InputError("its dimensions stand for other context words than the dictionary was learned on")


def coder_of(codes: WordVectors) -> Dictionary:
    if codes.coder is None:
        raise InputError("these vectors have no dictionary; only sparsify makes one, and only a native file keeps it")
    return codes.coder


# --- The native file. Those of a checkpoint, a classifier and a study hold word vectors in the same way.


def to_tensors(vectors: WordVectors) -> dict[str, Array]:
    tensors = {"words": container.pack_strings(vectors.words), **container.pack_rows("matrix", vectors.rows)}
    return tensors if vectors.counts is None else tensors | {"counts": vectors.counts}


def _contents(vectors: WordVectors, metadata: dict[str, Any]) -> Contents:
    description: dict[str, Any] = {"metadata": metadata}
    tensors = to_tensors(vectors)
    if coder := vectors.coder:
        description["dictionary"] = coder.description()
        tensors |= coder.tensors()
    # A release that knows only version 1 can use all other vectors, but would encode wrongly with such a dictionary.
    is_new = coder and (coder.nonzeros or coder.whitening is not None)
    return Contents("vectors", description, tensors, 2 if is_new else 1)


def vectors_in(file: Container) -> WordVectors:
    words = file.strings("words")
    metadata = file.field("metadata", dict)
    if file.kind == "classifier":  # Its vectors must not carry its example texts to other people.
        metadata = {"tokenizer": section(metadata, "tokenizer")}
    elif "pair_weights" in section(metadata, "training"):  # These vectors were saved with a classifier's examples.
        metadata.pop("examples", None)
    counts = file.array("counts", np.int64, len(words)) if "counts" in file.tensors else None
    rows = file.rows("matrix", len(words))
    dictionary = Dictionary.from_container(file, rows.shape[1]) if "dictionary" in file.tensors else None
    return from_parts(words, rows, counts, metadata, dictionary)


def vectors_from_bytes(data: bytes, metadata: dict[str, Any]) -> WordVectors:
    """Pickles name this function, so it must keep its name and its module."""
    file = container.from_bytes(data, "vectors")
    file.description["metadata"] = metadata
    return vectors_in(file)


def check_limit(name: str, value: object) -> int:
    """It may be written as 1e6."""
    return check_whole(name, int(check_real(name, value)), 1, 2**63)


def open_file(path: PathLike, limit: int | None, encoding: str | None) -> tuple[str, WordVectors, Container | None]:
    """Read a file once, as it may be a pipe. Returns its format's name, its vectors and, if it is native, the rest."""
    limit = None if limit is None else check_limit("limit", limit)
    with one_stream(path) as stream:
        if not is_container(stream.head):
            name, words, rows = registry.read(stream, limit, encoding)
            return name, from_parts(words, rows, None, {}), None
        file = container.read(stream, "vectors", "checkpoint", "classifier", "study")
    return "native" if file.kind == "vectors" else file.kind, first_words(vectors_in(file), limit), file


def load(path: PathLike, *, limit: int | None = None, encoding: str | None = None) -> WordVectors:
    """Open a native model, a checkpoint, a classifier's vectors, or another tool's vector file.

    Args:
        path: The file. Its format is recognised by its content.
        limit: Read only so many of the first words.
        encoding: The encoding of a text file. By default it is detected.
    """
    return open_file(path, limit, encoding)[1]


def as_vectors(source: WordVectors | PathLike) -> WordVectors:
    """For an option that takes vectors or their file."""
    return source if isinstance(source, WordVectors) else load(source)

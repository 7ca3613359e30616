"""A study as plain data. Everything inside the package works on this, and `Study` is its public front."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from sparsewords._core.arrays import Array, Bytes, Doubles, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.errors import InputError, OptionError, UnknownWordError, listing
from sparsewords._core.rows import SparseRows, blocks
from sparsewords.text.metadata import Label, Metadata, Where, typed
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes.copies import originals
from sparsewords.themes.model import ThemeModel, word_counts
from sparsewords.themes.version1 import FirstModel
from sparsewords.vectors import dimensions
from sparsewords.vectors.data import VectorData, saved_names

DROPPED = -1
HOLDS = "the full text and the columns of the collection"
SAME_AS_PASSAGES = "\0"  # This is stored for a text's cell that is just its passages, a line each.
NAME_WORDS = 3
OWN_WORDS = 20  # A word can stand for a theme if it is among so many of its top words.


def joined_passages(passages: Iterable[str], sizes: Iterable[int]) -> Iterator[str]:
    """For each document, the text that `SAME_AS_PASSAGES` stands for."""
    remaining = iter(passages)
    return ("\n".join(islice(remaining, size)) for size in sizes)


class Strings(NamedTuple):
    """Many texts in one array of UTF-8, which takes less memory than a list and needs no work to load."""

    indptr: Ints
    characters: Bytes

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        encoded = [text.encode("utf-8", "replace") for text in texts]
        return cls(indptr_of(list(map(len, encoded))), np.frombuffer(b"".join(encoded), np.uint8))

    def get(self, number: int) -> str:
        return self.characters[self.indptr[number] : self.indptr[number + 1]].tobytes().decode("utf-8", "replace")

    def all(self) -> list[str]:
        data = self.characters.tobytes()
        return [data[start:end].decode("utf-8", "replace") for start, end in pairwise(self.indptr.tolist())]


class Passages(NamedTuple):
    texts: Strings
    tokens: Csr  # These are each passage's known words, in order.
    lengths: Ints  # These count all its words.
    documents: Ints


class Found(NamedTuple):
    """The themes as they were found, before any was merged or dropped."""

    model: ThemeModel
    vectors: SparseRows  # These are the loadings again, scaled so that a theme's telling words come first.
    shares: SparseRows  # There is a row for each passage.
    stability: Doubles
    marks: list[str]


@dataclass(frozen=True, eq=False)
class StudyData:
    record: dict[str, Any]  # This says what was read, and with which options.
    vocabulary: Vocabulary
    contexts: Floats  # These dense vectors stand for the words around a word's uses.
    passages: Passages
    metadata: Metadata
    found: Found
    owners: Ints  # Each theme that was found now belongs to this one: itself, one that it was merged into, or none.
    names: dict[int, str]  # The user gave these.

    @cached_property
    def numbers(self) -> list[int]:
        """The themes that are left."""
        return sorted(set(self.owners.tolist()) - {DROPPED})

    def edited(self, rows: SparseRows) -> SparseRows:
        """Values by theme, with merged themes added up and dropped ones at zero."""
        if len(self.numbers) == len(self.owners):
            return rows
        mapping = (self.owners[:, None] == np.arange(len(self.owners))).astype(np.float32)
        return SparseRows.from_blocks((block @ mapping for block in blocks(rows)), rows.dim) if rows.shape[0] else rows

    @cached_property
    def shares(self) -> SparseRows:
        return self.edited(self.found.shares)

    @cached_property
    def vectors(self) -> VectorData:
        rows = self.edited(self.found.vectors)
        unnamed = VectorData.new(self.vocabulary, rows)
        names = {number: _automatic_name(unnamed, number) for number in self.numbers}
        return VectorData.new(self.vocabulary, rows, names=saved_names(names | self.names))

    @cached_property
    def document_lengths(self) -> Ints:
        return np.bincount(self.passages.documents, self.passages.lengths, len(self.metadata.sources)).astype(np.int64)

    def _by_document(self, shares: SparseRows) -> Floats:
        """The mean of each document's passages, in which a passage counts by its length."""
        documents = self.passages.documents
        weights = self.passages.lengths / self.document_lengths[documents]
        rows = shares.csr.entry_rows()
        places = documents[rows] * shares.dim + shares.csr.indices
        sums = np.bincount(places, shares.values * weights[rows], len(self.metadata.sources) * shares.dim)
        return sums.reshape(-1, shares.dim).astype(np.float32)

    @cached_property
    def document_shares(self) -> Floats:
        return self._by_document(self.shares)

    @cached_property
    def tested_shares(self) -> Doubles:
        """Each document's shares of the themes that are left. Those of version 1 are made anew, free of its length."""
        if not isinstance(self.found.model, FirstModel):
            return self.document_shares[:, self.numbers].astype(np.float64)
        counts = word_counts(self.passages.tokens, len(self.vocabulary))
        shares = self.edited(self.found.model.mean_parts(counts, self.passages.lengths))
        return self._by_document(shares)[:, self.numbers].astype(np.float64)

    @cached_property
    def originals(self) -> Ints:
        """For each document, the first of which it is a copy; or itself."""
        sizes = np.bincount(self.passages.documents, self.passages.tokens.sizes, len(self.metadata.sources))
        return originals(Csr(indptr_of(sizes.astype(np.int64)), self.passages.tokens.indices), self.document_lengths)

    @cached_property
    def mean_shares(self) -> Doubles:
        """Each theme's share of the average document."""
        return np.asarray(self.document_shares.sum(axis=0, dtype=np.float64) / np.count_nonzero(self.document_lengths))

    @cached_property
    def columns(self) -> dict[str, list[Label | None]]:
        return {name: typed(cells) for name, cells in self.metadata.cells.items()}

    def summary(self) -> dict[str, Any]:
        return {
            "holds": HOLDS,
            "documents": len(self.metadata.sources),
            "passages": len(self.passages.lengths),
            "tokens": int(self.passages.lengths.sum()),
            "themes": len(self.numbers),
            "columns": list(self.metadata.cells),
            "options": self.record,
        }

    def choose(self, where: Where | None) -> Array:
        """For each document, whether it has text and meets the conditions."""
        return self.metadata.choose(where, self.document_lengths > 0)

    def name_of(self, theme: int) -> str:
        return self.vectors.names[theme]

    def number_of(self, theme: Any) -> int:
        """A theme's number, from itself, its number, its name, or one of its top words."""
        theme = getattr(theme, "number", theme)
        if isinstance(theme, str) and not theme.isdecimal():
            return self._named(theme)
        number = int(theme) if isinstance(theme, str | int | np.integer) else -1
        if not 0 <= number < len(self.owners):
            raise OptionError(f"there is no theme {theme!r}; they run from 0 to {len(self.owners) - 1}")
        if number not in self.numbers:
            owner = self.owners[number]
            raise OptionError(f"theme {number} was {'dropped' if owner == DROPPED else f'merged into theme {owner}'}")
        return number

    def _named(self, name: str) -> int:
        for number in self.numbers:
            if self.name_of(number).casefold() == name.casefold():
                return number
        try:
            weights = self.vectors.vector(name)
        except UnknownWordError as error:
            given = f"; the names given so far are {listing(list(self.names.values()))}" if self.names else ""
            raise InputError(f"no theme is named {name!r}, and {error}{given}") from error
        if not weights.any():
            raise InputError(f"no theme is named {name!r}, and that word is in no theme")
        word = self.vocabulary.words[self.vocabulary.index(name)]
        strongest: list[int] = np.argsort(-weights)[: np.count_nonzero(weights)].tolist()
        for number in strongest:
            if word in dict(dimensions.top_words(self.vectors, number, OWN_WORDS)):
                return number
        raise InputError(
            f"no theme has {name!r} among its top words, though it counts a little in theme {strongest[0]} "
            f"({self.name_of(strongest[0])}); to give it a theme, find more themes, or plant one from seed words"
        )


def _automatic_name(vectors: VectorData, theme: int) -> str:
    """The first few top words that do not begin alike."""
    chosen: dict[str, str] = {}
    for word, _ in dimensions.top_words(vectors, theme, 10):
        chosen.setdefault(word[:3] if len(word) < 5 else word[:4], word[:30])
    return "/".join(list(chosen.values())[:NAME_WORDS]) or "(empty)"

"""Themes, and the share that each has of a text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError, UnknownWordError, listing
from sparsewords._core.matrices import Array, Csr, Doubles, Floats, Ints, SparseRows, block_ranges, blocks, unit
from sparsewords.io.tables import rough_words
from sparsewords.text.vocabulary import top_words
from sparsewords.themes.collection import Passages
from sparsewords.themes.regression import sums_by
from sparsewords.vectors.wordvectors import WordVectors, new_vectors, saved_names

# --- Themes as weighted lists of words, and the share that each has of a text.
#
# Each use of a word counts by the word's weight, and is divided among the themes in the same way wherever it stands. So
# a share is a weighted mean over the text's words, and a short text has the same expected share as a long one.

RESERVE = 0.25  # "No theme" claims each word with this share of the force with which themes claim the average one.
BEALE = 2  # At this strength of the correction, pieces of 8 words have nearly the shares of their paragraphs.
ANY_WORD = 0.07  # Every word of a text, even an unknown one, counts this much more, and for no theme.
SECOND = 0.33  # A text's second theme has at least this much of its main theme's share.
LEAST_PART = 0.01  # A theme gets nothing of a word of which it would get less than this.


def word_counts(tokens: Csr, words: int) -> Any:
    """A SciPy matrix with how often each passage has each word."""
    from scipy.sparse import csr_array

    ones = np.ones(len(tokens.indices), np.float32)
    counts = csr_array((ones, np.array(tokens.indices), tokens.indptr.copy()), (tokens.row_count, words))
    counts.sum_duplicates()
    return counts


def weighted(counts: Any, word_weights: Floats) -> Any:
    """Each passage as a unit vector of its words' weights, in which a repeated word counts by its logarithm."""
    rows = counts.copy()
    rows.data = (1 + np.log(rows.data)) * word_weights[rows.indices]
    rows.data /= np.repeat(np.sqrt((rows * rows).sum(axis=1) + 1e-12), np.diff(rows.indptr))
    rows.eliminate_zeros()
    return rows


def as_rows(matrix: Floats) -> SparseRows:
    return SparseRows.from_blocks(iter([matrix]), matrix.shape[1])


def share_weights(counts: Any, lengths: Array, evidence: Floats) -> Any:
    """Each text's counts over its whole weight, so that times the words' parts they give its shares.

    `lengths` count the texts' unknown words too. A ratio of few terms is biased towards its light ones. So, as in
    Beale's estimator, heavy words count again.
    """
    weights = evidence + np.float32(ANY_WORD)
    rows = counts.copy()
    unknown = ANY_WORD * (lengths - rows.sum(axis=1)).clip(0)
    totals = rows @ weights + unknown + 1e-30
    rows.data *= 1 + BEALE * weights[rows.indices] / np.repeat(totals, np.diff(rows.indptr))
    totals = rows @ weights + unknown * (1 + BEALE * ANY_WORD / totals) + 1e-30
    rows.data /= np.repeat(totals, np.diff(rows.indptr))
    return rows


@dataclass(frozen=True)
class ThemeModel:
    word_weights: Floats  # Rare and topical words weigh more.
    loadings: SparseRows  # There is a row for each word, and a column of unit length for each theme.
    uses: Array  # Each word was used so often in the collection.
    floor: float = field(default=0.0, kw_only=True)  # A text has no theme if none has this share of it.
    favours_long_texts: ClassVar[bool] = False  # If true, `shares` cannot be tested, and `mean_parts` stands in.

    @cached_property
    def evidence(self) -> Floats:
        """What one use of each word counts, from 0 to 1. It levels off, or one word would outweigh a short text."""
        strengths = self.word_weights * np.sqrt(self.loadings.norms)
        return np.asarray(strengths / (strengths + np.average(strengths, weights=self.uses) + 1e-12), np.float32)

    @cached_property
    def parts(self) -> SparseRows:
        """What one use of each word gives to each theme."""
        words = self.loadings.csr.entry_rows()
        claims = np.square(self.loadings.values * self.word_weights[words])
        themes = self.loadings.csr.indices
        claims /= np.bincount(themes, claims)[themes] + 1e-30  # A theme of common words claims as much as any.
        totals = np.bincount(words, claims, len(self.uses))
        parts = (
            claims / (totals + RESERVE * np.average(totals, weights=self.uses * self.evidence + 1e-12) + 1e-30)[words]
        )
        given = self.loadings.with_values((parts * self.evidence[words]).astype(np.float32))
        return SparseRows(given.csr.keep(parts >= LEAST_PART), given.dim)

    def worth(self, theme: int) -> Floats:
        """How strongly each word speaks for a theme."""
        return self.word_weights * self.loadings.column(theme)

    @cached_property
    def _dense_parts(self) -> Floats:
        return self.parts.take(slice(None))

    def mean_parts(self, counts: Any, lengths: Array) -> SparseRows:
        parts = self._dense_parts
        ranges = list(block_ranges(counts.shape[0], parts.shape[1])) or [slice(0, 0)]
        found = (share_weights(counts[rows], lengths[rows], self.evidence) @ parts for rows in ranges)
        return SparseRows.from_blocks(found, parts.shape[1])

    def shares(self, counts: Any, lengths: Array | None = None) -> SparseRows:
        """Each theme's share of each text. They add up to less than 1, as many words belong to no theme."""
        return self.mean_parts(counts, np.zeros(counts.shape[0]) if lengths is None else lengths)


@dataclass(frozen=True)
class TaughtModel(ThemeModel):
    """Its `loadings` are the words' parts themselves, as groups of rows have taught them."""

    given_evidence: Floats

    @cached_property
    def evidence(self) -> Floats:
        return self.given_evidence

    @cached_property
    def parts(self) -> SparseRows:
        return self.loadings

    def worth(self, theme: int) -> Floats:
        return np.asarray(self.loadings.column(theme) * (self.word_weights > 0))

    def shares(self, counts: Any, lengths: Array | None = None) -> SparseRows:
        shares = super().shares(counts, lengths)
        rows = shares.csr.entry_rows()
        has_theme = np.bincount(rows[shares.values >= self.floor], minlength=shares.shape[0]) > 0
        return SparseRows(shares.csr.keep(has_theme[rows]), shares.dim)


NO_THEME = -1
PRIOR_ROWS = 1.0  # A word is taken to be in so many more rows, of no group, so that one use proves little.
FOLDS = 10


def rows_with_word(counts: Any, labels: Ints, groups: int) -> Floats:
    """For each word and group, how many of the group's rows have the word."""
    return np.asarray(sums_by(labels + 1, counts.sign(), groups + 1)[1:].T.toarray(), np.float32)


def loyalties(counts: Any, labels: Ints, groups: int) -> Floats:
    """For each word and group, the share of the word's rows that are in the group, beyond that of any word."""
    together = rows_with_word(counts, labels, groups)
    usual = together.sum(axis=0) / max(1, counts.nnz)
    shares = together / (counts.sign().sum(axis=0)[:, None] + PRIOR_ROWS)
    return np.asarray(((shares - usual) / (1.001 - usual)).clip(0), np.float32)


def ranked_themes(shares: Floats) -> tuple[Ints, Ints]:
    """Each row's main theme and its second."""
    rows = np.arange(len(shares))
    main = shares.argmax(axis=1)
    others = shares.copy()
    others[rows, main] = 0
    has_second = others.max(axis=1) > SECOND * shares[rows, main]
    return np.where(shares.any(axis=1), main, NO_THEME), np.where(has_second, others.argmax(axis=1), NO_THEME)


# --- The themes of a study, as they were found and as they were edited.

DROPPED = -1
MOST_THEMES = 1000
TOP_WORDS = 10
OWN_WORDS = 20  # A word can stand for a theme if it is among so many of its top words.


@dataclass(frozen=True)
class Theme:
    number: int
    name: str  # The user's name for it, or else a few of its words.
    words: list[str]
    share: float  # This is its share of the average document.
    stability: float  # This runs from 0 to 1. At 0.5 or more, each half of the documents gives the theme by itself.
    mark: str  # This is "numbers", "grammar", "one document" or "empty" if the theme is only that, and else "".
    rows: int  # So many documents have it as their main theme.
    new: bool  # The study that was applied to this collection did not have it.


class Found(NamedTuple):
    """The themes as they were found, before any was merged or dropped."""

    model: ThemeModel
    vectors: SparseRows  # These are the loadings again, scaled so that a theme's telling words come first.
    shares: SparseRows  # There is a row for each passage.
    stability: Doubles
    marks: list[str]
    contexts: Floats  # These dense vectors stand for the words around a word's uses.
    names: list[str]  # Each theme's own phrases. Where this is empty, its top words name it.
    new: list[int]  # These themes were found only when the study was applied.


class Meanings(NamedTuple):
    """What an encoder made of the passages that were grouped. With these, they can be grouped again without it."""

    passages: Ints
    codes: Array  # These are unit vectors in 8 bits.

    @classmethod
    def of(cls, passages: Ints, vectors: Floats) -> "Meanings":
        largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
        return cls(passages, np.round(127 * vectors / largest).astype(np.int8))

    @property
    def vectors(self) -> Floats:
        return unit(self.codes.astype(np.float32))


@dataclass(frozen=True, eq=False)
class ThemeSet:
    """An edit only records which theme each now belongs to, so no share has to be computed again."""

    passages: Passages
    found: Found
    owners: Ints  # Each theme that was found now belongs to this one: itself, one that it was merged into, or none.
    names: dict[int, str]  # The user gave these.
    meanings: Meanings | None = None

    @cached_property
    def numbers(self) -> list[int]:
        """The themes that are left."""
        return sorted(set(self.owners.tolist()) - {DROPPED})

    def as_edited(self, rows: SparseRows) -> SparseRows:
        """Values by theme, with merged themes added up and dropped ones at zero."""
        if len(self.numbers) == len(self.owners):
            return rows
        mapping = (self.owners[:, None] == np.arange(len(self.owners))).astype(np.float32)
        return SparseRows.from_blocks((block @ mapping for block in blocks(rows)), rows.dim) if rows.shape[0] else rows

    @cached_property
    def shares(self) -> SparseRows:
        return self.as_edited(self.found.shares)

    @cached_property
    def word_rows(self) -> SparseRows:
        return self.as_edited(self.found.vectors)

    @cached_property
    def vectors(self) -> WordVectors:
        names = {number: self.name_of(number) for number in self.numbers}
        return new_vectors(self.passages.vocabulary, self.word_rows, names=saved_names(names))

    @cached_property
    def document_shares(self) -> Floats:
        return self.passages.by_document(self.shares)

    def claims(self, found_shares: Floats) -> Floats:
        """What decides the main themes. A merged theme counts by its largest part, so it takes no row from another."""
        is_left = self.owners == np.arange(len(self.owners))
        claims = found_shares * is_left
        for part in np.flatnonzero(~is_left & (self.owners != DROPPED)):
            owner = self.owners[part]
            claims[:, owner] = np.maximum(claims[:, owner], found_shares[:, part])
        return np.asarray(claims)

    @cached_property
    def ranks_of_passages(self) -> Ints:
        """A row with each passage's main theme, and one with its second."""
        return np.concatenate([ranked_themes(self.claims(block)) for block in blocks(self.found.shares)], axis=1)

    @cached_property
    def ranks_of_documents(self) -> Ints:
        is_as_found = len(self.numbers) == len(self.owners)
        shares = self.document_shares if is_as_found else self.claims(self.passages.by_document(self.found.shares))
        return np.array(ranked_themes(shares))

    @property
    def main_of_passages(self) -> Ints:
        return np.asarray(self.ranks_of_passages[0])

    @property
    def main_of_documents(self) -> Ints:
        return np.asarray(self.ranks_of_documents[0])

    @cached_property
    def sizes(self) -> Ints:
        """For each theme, how many documents have it as their main one."""
        return np.bincount(self.main_of_documents + 1, minlength=len(self.owners) + 1)[1:]

    @property
    def unthemed(self) -> int:
        """How many documents have text, and no theme."""
        return int(self.passages.has_text.sum() - self.sizes.sum())

    @cached_property
    def tested_shares(self) -> Doubles:
        """Each document's shares of the themes that are left, free of its length."""
        shares = self.document_shares
        if self.found.model.favours_long_texts:
            counts = word_counts(self.passages.tokens, len(self.passages.vocabulary))
            parts = self.found.model.mean_parts(counts, self.passages.lengths)
            shares = self.passages.by_document(self.as_edited(parts))
        elif self.found.model.floor:
            unseen = self.passages.by_document(self._shares_if_unseen())
            shares = unseen * (shares.sum(axis=0) / (unseen.sum(axis=0) + 1e-12))
        return shares[:, self.numbers].astype(np.float64)

    def _shares_if_unseen(self) -> SparseRows:
        """Each passage's shares by what the other documents say of its words (cross-fitting).

        A short text has taught its own words its theme, and the shorter it is, the more. A test would take that for a
        difference between any groups that differ in length.
        """
        counts = word_counts(self.passages.tokens, len(self.passages.vocabulary))
        evidence = self.found.model.evidence
        rows = share_weights(counts, self.passages.lengths, evidence)
        folds = (self.passages.originals % FOLDS)[self.passages.documents]
        shares = np.zeros((len(folds), len(self.owners)), np.float32)
        for fold in np.unique(folds):
            learned = loyalties(counts[folds != fold], self.main_of_passages[folds != fold], len(self.owners))
            shares[folds == fold] = rows[folds == fold] @ (learned * evidence[:, None])
        return as_rows(shares)

    @cached_property
    def mean_shares(self) -> Doubles:
        """Each theme's share of the average document."""
        return np.asarray(self.document_shares.sum(axis=0, dtype=np.float64) / self.passages.has_text.sum())

    def shares_of(self, texts: Sequence[str | Sequence[str]]) -> SparseRows:
        vocabulary = self.passages.vocabulary
        lengths = np.array([rough_words(text) if isinstance(text, str) else len(text) for text in texts])
        return self.as_edited(
            self.found.model.shares(word_counts(vocabulary.sequences(texts), len(vocabulary)), lengths)
        )

    def top_words(self, theme: int, topn: int = TOP_WORDS) -> list[str]:
        return [word for word, _ in top_words(self.passages.vocabulary.words, self.word_rows, theme, topn)]

    def name_of(self, theme: int) -> str:
        """The user's name for it, or else its phrases, or else its first few top words that do not begin alike."""
        if theme in self.names:
            return self.names[theme]
        if self.found.names[theme]:
            return self.found.names[theme]
        chosen: dict[str, str] = {}
        for word in self.top_words(theme):
            chosen.setdefault(word[:3] if len(word) < 5 else word[:4], word[:30])
        return "/".join(list(chosen.values())[:3]) or "(empty)"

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

    def numbers_of(self, themes: Any) -> list[int]:
        """The same, for one theme or for several."""
        return list(map(self.number_of, [themes] if is_one(themes) else themes))

    def _named(self, name: str) -> int:
        for number in self.numbers:
            if self.name_of(number).casefold() == name.casefold():
                return number
        try:
            weights = self.vectors[name]
        except UnknownWordError as error:
            given = f"; the names given so far are {listing(list(self.names.values()))}" if self.names else ""
            raise InputError(f"no theme is named {name!r}, and {error}{given}") from error
        if not weights.any():
            raise InputError(f"no theme is named {name!r}, and that word is in no theme")
        word = self.passages.vocabulary.words[self.passages.vocabulary.index(name)]
        strongest: list[int] = np.argsort(-weights)[: np.count_nonzero(weights)].tolist()
        for number in strongest:
            if word in self.top_words(number, OWN_WORDS):
                return number
        raise InputError(
            f"no theme has {name!r} among its top words, though it counts a little in theme {strongest[0]} "
            f"({self.name_of(strongest[0])}); to give it a theme, find more themes, or plant one from seed words"
        )

    def described(self) -> list[Theme]:
        """A merged theme has its parts' mean stability, weighted by their sizes, and a mark only if all have one."""
        found = self.found
        sizes = np.bincount(found.shares.csr.indices, found.shares.values, len(self.owners)) + 1e-9

        def describe(number: int) -> Theme:
            parts = np.flatnonzero(self.owners == number)
            stability = float(np.average(found.stability[parts], weights=sizes[parts]))
            mark = min(found.marks[part] for part in parts)
            share = float(self.mean_shares[number])
            words = self.top_words(number)
            rows = int(self.sizes[number])
            return Theme(
                number, self.name_of(number), words, share, stability, mark, rows, set(parts) <= set(found.new)
            )

        return Results(map(describe, self.numbers))


def is_one(theme: object) -> bool:
    """Whether it is one theme, and not a list of them."""
    return isinstance(theme, str) or not isinstance(theme, Iterable)

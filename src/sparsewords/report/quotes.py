"""Choosing the texts that a study's page quotes, so that it stays small however large the collection is."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.matrices import Array, Ints, places_in_groups
from sparsewords.text.metadata import NO_GROUP, Grouping
from sparsewords.text.passages import densest, known_words
from sparsewords.themes import reading
from sparsewords.themes.shares import NO_THEME, ThemeSet

FOR_A_THEME = 20
FOR_A_GROUP = 5
MOST_QUOTES = 25_000
TEXT_BYTES = 14_000_000  # Prose packs to less than half of this.
LONGEST = 2500  # Of a text with more characters, the part with most of the marked words is kept.


class _Offer(NamedTuple):
    turn: int
    number: int  # This is the number of the passage, or of the row.
    entry: list[Any]  # This is filled if the page has room.
    theme: int
    words: list[int] | None  # Without these, the words that earn it the theme are marked.


class Quotes:
    """Every group of every chart gets its best text before any gets its second.

    Long texts are quoted by the passage, and short ones by the row. The page gets an entry for each use of a quote,
    which holds the quote's place among all, and the rows of the words to mark. An entry that found no room is empty.
    """

    def __init__(self, themes: ThemeSet, groupings: Sequence[Grouping], by_rows: bool) -> None:
        self._groupings = groupings
        self._by_rows = by_rows
        self._themes = themes
        self._passages = passages = themes.passages
        self._tokens = passages.document_tokens if by_rows else passages.tokens
        self._documents = np.arange(passages.document_count) if by_rows else passages.documents
        self._offers: list[_Offer] = []
        self.has_all = True  # Once they are filled, this says whether every text is quoted whole.
        self._worth = cache(partial(reading.word_worth, self._themes))
        self._known_words = lru_cache(1000)(partial(known_words, passages.vocabulary))

    def _offer(self, turn: int, number: int, theme: int, words: list[int] | None = None) -> list[Any]:
        self._offers.append(_Offer(turn, number, [], theme, words))
        return self._offers[-1].entry

    def _ranked(self, theme: int) -> tuple[Ints, Array]:
        """The passages that show a theme, or all the rows that have it as their main one; and its share of each."""
        if not self._by_rows:
            return reading.ranked_passages(self._themes, theme)
        rows = np.flatnonzero((self._themes.main_of_documents == theme) & self._passages.has_text)
        if theme == NO_THEME:
            return rows, np.zeros(len(rows))
        ranked = self._passages.documents[reading.ranked_passages(self._themes, theme)[0]]
        rows = np.append(ranked[np.isin(ranked, rows)], rows)
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
        return rows, self._themes.document_shares[rows, theme]

    def of_theme(self, theme: int) -> list[tuple[float, list[Any]]]:
        """Shares with their entries, the best first."""
        numbers, shares = self._ranked(theme)
        ranks = np.arange(len(numbers))
        turns = ranks * FOR_A_GROUP // FOR_A_THEME
        for grouping in self._groupings:
            groups = grouping.numbers[self._documents[numbers]]
            turns = np.where(groups == NO_GROUP, turns, np.minimum(turns, places_in_groups(groups, ranks)))
        wanted = np.flatnonzero((turns < FOR_A_GROUP) | self._by_rows)
        chosen = zip(turns[wanted].tolist(), numbers[wanted].tolist(), shares[wanted].tolist(), strict=True)
        return [(round(share, 4), self._offer(turn, number, theme)) for turn, number, share in chosen]

    def of_word(self, passages: Iterable[int], rows: list[int]) -> list[list[Any]]:
        """Entries for passages that show a word, the best first. Its `rows` are those of the phrases with it too."""
        numbers = (int(self._passages.documents[passage]) if self._by_rows else passage for passage in passages)
        return [self._offer(turn, number, NO_THEME, rows) for turn, number in enumerate(numbers)]

    def _words(self, offer: _Offer) -> list[int]:
        tokens = self._tokens.row(offer.number)[0]
        if offer.words is not None:
            return sorted(set(offer.words).intersection(tokens.tolist()))
        return [] if offer.theme == NO_THEME else reading.earning_rows(tokens, self._worth(offer.theme))

    def _text(self, number: int, words: list[int]) -> str:
        ends = [number, number + 1]
        passages = range(*(np.searchsorted(self._passages.documents, ends) if self._by_rows else ends))
        text = "\n".join(map(self._passages.texts.get, passages))
        if len(text) <= LONGEST:
            return text
        self.has_all = False
        places = self._known_words(text)
        return densest(text, places[np.isin(places[:, 2], words), :2].tolist(), LONGEST)[0]

    def fill(self) -> tuple[list[tuple[str, int]], list[int]]:
        """Fill the entries. It returns each quote's text with the place of its document, and those documents."""
        quotes: dict[tuple[int, str], int] = {}
        room = TEXT_BYTES
        for offer in sorted(self._offers, key=lambda offer: offer.turn):
            if room <= 0 or len(quotes) == MOST_QUOTES:
                break
            words = self._words(offer)
            quote = offer.number, self._text(offer.number, words)
            if quote not in quotes:
                quotes[quote] = len(quotes)
                room -= len(quote[1].encode("utf-8", "replace"))
            offer.entry.extend([quotes[quote], words])
        texts = self._passages.has_text.sum() if self._by_rows else len(self._documents)
        self.has_all &= bool(len(quotes) == texts)
        documents, places = np.unique(self._documents[[number for number, _ in quotes]], return_inverse=True)
        return [(text, place) for (_, text), place in zip(quotes, places.tolist(), strict=True)], documents.tolist()

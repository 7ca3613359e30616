"""Choosing the passages that a study's page holds, so that it stays small however large the collection is."""

from itertools import pairwise
from typing import Any

from sparsewords._core.arrays import Array, Ints
from sparsewords.report.columns import Columns
from sparsewords.text.marking import densest, places_of
from sparsewords.themes import reading

FOR_A_THEME = 12
FOR_A_POINT = 5
TEXT_BYTES = 14_000_000  # Prose packs to less than half of this.
LONGEST = 2500  # Of a passage with more characters, the part with most of the theme's words is kept.
EXAMPLE_LENGTH = 260

Point = tuple[str, int] | None  # This is a column and the place of one of its groups, or None for the whole collection.


class PassagePool:
    """Every point of every chart gets its best passage before any gets its second."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._data = columns.data
        self._offers: list[tuple[int, float, int, Point, int]] = []
        self._documents: set[int] = set()

    def offer(self, theme: int, point: Point, passages: Ints, shares: Array) -> None:
        """The `passages` come with the best first."""
        for rank in range(min(len(passages), FOR_A_POINT if point else FOR_A_THEME)):
            self._offers.append((rank if point else -1, float(shares[rank]), theme, point, int(passages[rank])))

    def example(self, passage: reading.Passage) -> dict[str, Any]:
        """A short part of a passage, in pieces. Every second piece is marked."""
        self._documents.add(passage.document)
        text, places = densest(passage.text, passage.spans, EXAMPLE_LENGTH)
        cuts = [0, *(end for place in places for end in place), len(text)]
        return {"document": passage.document, "pieces": [text[start:end] for start, end in pairwise(cuts)]}

    def _text(self, passage: int, theme: int) -> str:
        text = self._data.passages.texts.get(passage)
        if len(text) <= LONGEST:
            return text
        worth = reading.word_worth(self._data, theme)
        has_words = self._data.passages.tokens.row(passage)[0].size  # Masking may have taken them all.
        rows = set(reading.earning_rows(self._data, passage, worth) if has_words else ())
        return densest(text, places_of(self._data.vocabulary, text, rows), LONGEST)[0]

    def contents(self) -> dict[str, Any]:
        """The texts; for each point its passages, as [text, document, share]; and what is known of their documents."""
        texts: dict[str, int] = {}
        points: dict[str, list[tuple[int, int, float]]] = {}
        room = TEXT_BYTES
        for _, share, theme, point, passage in sorted(self._offers, key=lambda offer: offer[0]):
            if room <= 0:
                break
            text = self._text(passage, theme)
            if text not in texts:
                texts[text] = len(texts)
                room -= len(text.encode("utf-8", "replace"))
            document = int(self._data.passages.documents[passage])
            self._documents.add(document)
            entries = points.setdefault(f"{theme} {point[1]} {point[0]}" if point else str(theme), [])
            if all(entry[0] != texts[text] for entry in entries):
                entries.append((texts[text], document, round(share, 3)))
        documents = {document: self._columns.heading(document) for document in sorted(self._documents)}
        return {"texts": list(texts), "points": points, "documents": documents}

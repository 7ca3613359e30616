"""Benchmarks ignore case. Where a vocabulary has several cases of a word, the earliest stands for all."""

import unicodedata
from collections.abc import Iterable, Sequence

from sparsewords.vectors.wordvectors import WordVectors


def fold(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.lower().replace("’", "'"))


class Matcher:
    def __init__(self, vectors: WordVectors) -> None:
        self._rows: dict[str, int] = {}
        self.first_case = [self._rows.setdefault(fold(word), row) for row, word in enumerate(vectors.words)]

    def row(self, word: str) -> int | None:
        return self._rows.get(fold(word))

    def rows(self, words: Iterable[str]) -> Sequence[int] | None:
        """None unless every word is known."""
        rows = [self._rows.get(fold(word), -1) for word in words]
        return None if -1 in rows else rows

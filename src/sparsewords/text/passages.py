"""Cutting a document into passages, and marking the words that earned a passage its score."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from sparsewords._core.matrices import Ints
from sparsewords.io.tables import rough_words
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary

UNITS = ("paragraph", "line", "document")

MOST_WORDS = 250  # A longer paragraph is cut between sentences.
HEADING_WORDS = 4  # A paragraph of so few words is joined to the next.
SHORT_LINE_WORDS = 15  # Lines that are shorter on average, as in verse or a list, make one paragraph together.

_BLANK_LINE = re.compile(r"\n\s*\n")
_CUTS = re.compile(r"[.!?…؟।][\"'”’»)]*\s|[。！？][”’」』）]*"), re.compile(r"[\s，、；]")


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line]


def _paragraphs(text: str) -> Iterator[str]:
    for block in _BLANK_LINE.split(text):
        lines = _lines(block)
        words = rough_words(block)
        if words > MOST_WORDS or words >= SHORT_LINE_WORDS * len(lines):
            yield from lines
        else:
            yield "\n".join(lines)


def _even_parts(paragraph: str) -> Iterator[str]:
    count = -(-rough_words(paragraph) // MOST_WORDS)
    size = len(paragraph) // count
    start = 0
    for aim in range(size, count * size, size):
        cuts = (pattern.search(paragraph, aim, aim + size // 3) for pattern in _CUTS)
        if cut := next(filter(None, cuts), None):
            yield paragraph[start : cut.end()].strip()
            start = cut.end()
    yield paragraph[start:].strip()


def cut(text: str, unit: str) -> list[str]:
    """The passages of a text, by one of the `UNITS`. Together they hold every word of it, in order."""
    if unit == "line" or not text.strip():
        return _lines(text)
    if unit == "document":
        return [text.strip()]
    passages: list[str] = []
    waiting = ""
    for paragraph in _paragraphs(text):
        waiting = f"{waiting}\n{paragraph}".lstrip()
        if rough_words(waiting[:1000]) > HEADING_WORDS:
            passages += filter(None, _even_parts(waiting))
            waiting = ""
    if waiting and passages:
        passages[-1] += f"\n{waiting}"
    return passages or [waiting]


# --- Showing which words of a text earned its score.

Place = tuple[int, int]  # A word is text[start:end].


def known_words(vocabulary: Vocabulary, text: str) -> Ints:
    """A line for each known word of the text: its start, its end and its row. Words of one phrase share a place."""
    found = [
        (start, end, row)
        for token, start, end in (vocabulary.tokenizer or Tokenizer()).spans(text)
        for row in ([vocabulary.rows[token]] if token in vocabulary.rows else vocabulary.rows_in([token]))
    ]
    return np.array(found, np.int64).reshape(-1, 3)


def places_of(vocabulary: Vocabulary, text: str, rows: Collection[int]) -> list[Place]:
    """Where the words of those rows stand in the text."""
    return list(
        dict.fromkeys((start, end) for start, end, row in known_words(vocabulary, text).tolist() if row in rows)
    )


def marked(text: str, places: Iterable[Place]) -> str:
    parts = []
    done = 0
    for start, end in places:
        parts += [text[done:start], "**", text[start:end], "**"]
        done = end
    return "".join(parts) + text[done:]


def densest(text: str, places: Sequence[Place], length: int) -> tuple[str, list[Place]]:
    """About `length` characters of the text with the most marks, and those marks' new places. Cuts show as "…"."""
    if len(text) <= length:
        return text, list(places)
    starts = [start for start, _ in places[:1000]] or [0]
    best = max(starts, key=lambda start: sum(start <= other < start + 0.8 * length for other in starts))
    start = max(0, min(best - length // 10, len(text) - length))
    if start:
        start = max(start, text.find(" ", start, best) + 1)
    end = start + length
    if end < len(text) and (space := text.rfind(" ", end - length // 10, end)) > 0:
        end = space
    shift = start - (start > 0)
    inside = [(first - shift, last - shift) for first, last in places if start <= first and last <= end]
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text)), inside

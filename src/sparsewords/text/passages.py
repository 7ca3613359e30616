"""Cutting a document into passages."""

import re
from collections.abc import Iterator

UNITS = ("paragraph", "line", "document")

MOST_WORDS = 250  # A longer paragraph is cut between sentences.
HEADING_WORDS = 4  # A paragraph of so few words is joined to the next.
SHORT_LINE_WORDS = 15  # Lines that are shorter on average, as in verse or a list, make one paragraph together.

_BLANK_LINE = re.compile(r"\n\s*\n")
_CUTS = re.compile(r"[.!?…。؟।][\"'”’»)]*\s"), re.compile(r"\s")


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line]


def _paragraphs(text: str) -> Iterator[str]:
    for block in _BLANK_LINE.split(text):
        lines = _lines(block)
        words = len(block.split())
        if words > MOST_WORDS or words >= SHORT_LINE_WORDS * len(lines):
            yield from lines
        else:
            yield "\n".join(lines)


def _even_parts(paragraph: str) -> Iterator[str]:
    count = -(-len(paragraph.split()) // MOST_WORDS)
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
        if len(waiting.split(None, HEADING_WORDS)) > HEADING_WORDS:
            passages += filter(None, _even_parts(waiting))
            waiting = ""
    if waiting and passages:
        passages[-1] += f"\n{waiting}"
    return passages or [waiting]

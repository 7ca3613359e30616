"""Showing which words of a text earned its score."""

from collections.abc import Collection, Iterable, Sequence

from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary

Place = tuple[int, int]  # A word is text[start:end].


def places_of(vocabulary: Vocabulary, text: str, rows: Collection[int]) -> list[Place]:
    """Where the words of those rows stand in the text."""
    spans = (vocabulary.tokenizer or Tokenizer()).spans(text)

    def is_wanted(token: str) -> bool:
        own = vocabulary.rows.get(token)
        return own in rows if own is not None else any(row in rows for row in vocabulary.rows_in([token]))

    found = ((span.start, span.end) for span in spans if is_wanted(span.token))
    return list(dict.fromkeys(found))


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

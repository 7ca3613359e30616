"""A corpus as numbered pieces, a few megabytes at a time.

A piece is what stands between white space. No token spans white space, so the tokenizer needs to see each distinct
piece only once, and everything that grows with the corpus is done by kernels, on all threads.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Bytes, Ids, Ints
from sparsewords.corpus.counting import token_lines
from sparsewords.corpus.kernels.interning import LINE_END, number_pieces
from sparsewords.text.documents import Document
from sparsewords.text.tokenizer import Tokenizer

SEGMENT_CHARACTERS = 1 << 21
SEGMENT_TOKENS = 1 << 18
TABLE_PIECES = 500_000
TABLE_BYTES = 1 << 26


class Segment(NamedTuple):
    distinct: Bytes | list[str]  # Bytes hold pieces, each followed by a space. A list holds ready-made tokens.
    counts: Ints
    numbers: Ids  # Each is an index into `distinct`, or LINE_END.


class PieceTable:
    """Numbers pieces in the order that they first appear."""

    def __init__(self, pieces: int, size: int) -> None:
        slots = 1 << (2 * pieces).bit_length()
        self._distinct = np.empty(size, np.uint8)
        self._starts = np.zeros(slots, np.int32)
        self._slots = np.zeros(slots, np.int32)
        self.known = 0

    def number(self, text: Bytes) -> Ids | None:
        """None if the table is too small for the text."""
        numbers = np.empty(len(text), np.int32)
        if self._starts[self.known] + len(text) > len(self._distinct):
            return None
        count, self.known = number_pieces(text, numbers, self._distinct, self._starts, self._slots, self.known)
        return numbers[:count].copy() if count >= 0 else None

    @property
    def distinct(self) -> Bytes:
        return self._distinct[: self._starts[self.known]]

    def pieces(self) -> list[str]:
        return self.distinct.tobytes().decode("utf-8", "surrogatepass").split(" ")[:-1]


def batches(documents: Iterable[Document], tokenizer: Tokenizer) -> Iterator[str | list[str | None]]:
    """Text for a named rule to cut, or ready tokens with None for each line end.

    A caller's own tokenizer runs here, on the caller's thread, as it may not be safe on others.
    """
    texts: list[str] = []
    tokens: list[str | None] = []
    characters = 0
    for document in documents:
        is_text = document.tokens is None and tokenizer.name != "custom"
        if texts and (not is_text or characters >= SEGMENT_CHARACTERS):
            yield "".join(texts)
            texts = []
            characters = 0
        if tokens and (is_text or len(tokens) >= SEGMENT_TOKENS):
            yield tokens
            tokens = []
        if is_text:
            texts.append(document.text)
            characters += len(document.text)
        else:
            for line in token_lines(document, tokenizer):
                tokens += line
                tokens.append(None)
            tokens.pop()
    if texts or tokens:
        yield "".join(texts) or tokens


def to_segment(batch: str | list[str | None]) -> Segment:
    distinct: Bytes | list[str]
    if isinstance(batch, str):
        text = np.frombuffer((batch + " ").encode("utf-8", "surrogatepass"), np.uint8)
        room = 100_000
        while (numbers := (table := PieceTable(room, len(text))).number(text)) is None:
            room *= 4
        # Being read-only like `text`, this array needs no kernel of its own.
        distinct = np.frombuffer(table.distinct.tobytes(), np.uint8)
        known = table.known
    else:
        distinct = [word for word in dict.fromkeys(batch) if word is not None]
        index: dict[str | None, int] = {None: LINE_END} | {word: number for number, word in enumerate(distinct)}
        numbers = np.fromiter(map(index.__getitem__, batch), np.int32, len(batch))
        known = len(distinct)
    return Segment(distinct, np.bincount(numbers + 1, minlength=known + 1)[1:], numbers)

"""A few megabytes of corpus at a time, as ids into a small vocabulary of their own."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from sparsewords.arrays import Ids, Ints
from sparsewords.text.corpus import Passage
from sparsewords.text.counting import token_lines
from sparsewords.text.kernels.interning import LINE_END, expand, number_pieces
from sparsewords.text.tokenizer import Tokenizer

SEGMENT_CHARACTERS = 1 << 21
SEGMENT_TOKENS = 1 << 18


class Segment(NamedTuple):
    words: list[str]
    counts: Ints
    ids: Ids  # into `words`, or LINE_END


def batches(passages: Iterable[Passage], tokenizer: Tokenizer) -> Iterator[str | list[str | None]]:
    """Text for a named rule to cut, or ready tokens with None for each line end.

    A caller's own tokenizer runs here, on the caller's thread, as it may not be safe on others.
    """
    texts: list[str] = []
    tokens: list[str | None] = []
    characters = 0
    for passage in passages:
        is_text = isinstance(passage.content, str) and tokenizer.name != "custom"
        if texts and (not is_text or characters >= SEGMENT_CHARACTERS):
            yield "".join(texts)
            texts, characters = [], 0
        if tokens and (is_text or len(tokens) >= SEGMENT_TOKENS):
            yield tokens
            tokens = []
        if is_text:
            texts.append(str(passage.content))
            characters += len(passage.content)
        else:
            for line in token_lines(passage, tokenizer):
                tokens += line
                tokens.append(None)
            tokens.pop()
    if texts or tokens:
        yield "".join(texts) or tokens


def to_segment(batch: str | list[str | None], tokenizer: Tokenizer) -> Segment:
    if isinstance(batch, str):
        return _from_text(batch, tokenizer)
    words = [word for word in dict.fromkeys(batch) if word is not None]
    index: dict[str | None, int] = {None: LINE_END} | {word: number for number, word in enumerate(words)}
    ids = np.fromiter(map(index.__getitem__, batch), np.int32, len(batch))
    return Segment(list(map(str, words)), np.bincount(ids[ids >= 0], minlength=len(words)), ids)


def _from_text(text: str, tokenizer: Tokenizer) -> Segment:
    """No token spans white space, so the tokenizer needs to see each distinct piece only once."""
    pieces, distinct = _pieces(text)
    cut = [
        [piece] if piece.isalpha() and piece.isascii() and piece.islower() else tokenizer(piece) for piece in distinct
    ]
    index: dict[str, int] = {}
    tokens = np.array([index.setdefault(token, len(index)) for token in chain.from_iterable(cut)], np.int32)
    bounds = np.cumsum([0, *map(len, cut)], dtype=np.int64)
    counts = np.zeros(len(index), np.int64)
    ids = np.empty(expand(pieces, bounds, tokens, np.empty(0, np.int32), counts), np.int32)
    expand(pieces, bounds, tokens, ids, counts)
    return Segment(list(index), counts, ids)


def _pieces(text: str) -> tuple[Ids, list[str]]:
    data = np.frombuffer((text + " ").encode("utf-8", "surrogatepass"), np.uint8)
    pieces, distinct = np.empty(len(data), np.int32), np.empty(len(data), np.uint8)
    slots, count, used = 1 << 16, -1, 0
    while count < 0:
        slots *= 4
        count, used = number_pieces(data, pieces, distinct, np.zeros(slots, np.int32), np.zeros(slots, np.int32))
    return pieces[:count], distinct[:used].tobytes().decode("utf-8", "surrogatepass").split(" ")[:-1]

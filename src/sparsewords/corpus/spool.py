"""The corpus on disk between the two passes of encoding, while the vocabulary is not yet known.

A piece is what stands between white space. No token spans white space, so the tokenizer needs to see each distinct
piece only once, and everything that grows with the corpus is done by kernels, on all threads.
"""

import marshal
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import repeat
from typing import IO, NamedTuple

import numpy as np

from sparsewords._core.matrices import Bytes, Csr, Ids, Ints, indptr_of
from sparsewords._core.work import temporary_file
from sparsewords._jit.compiler import bare_kernel, piece, whole
from sparsewords._jit.simd import Pointer, past, pointer_to
from sparsewords.io.documents import Document
from sparsewords.text.tokenizer import BREAK, Tokenizer, token_lines

# --- The kernels, which number the pieces of UTF-8 text without the GIL.

LINE_END = -1


@piece
def is_same(left: Pointer, right: Pointer, length: int) -> bool:
    same = 0
    while same < length and left[same] == right[same]:
        same += 1
    return same == length


@bare_kernel
def number_pieces(text: Bytes, pieces: Ids, distinct: Bytes, starts: Ids, table: Ids, known: int) -> tuple[int, int]:
    """Write each piece's number, or LINE_END, to `pieces`; and each new piece and a space to `distinct`.

    `text` ends in white space. `table` is a hash table, a power of two in size, of the `known` pieces so far;
    `starts[n]` is where piece n begins in `distinct`. Returns how much of `pieces` was used, or -1 if the table
    became half full first; and how many pieces are now known.
    """
    letters = pointer_to(text)
    stored = pointer_to(distinct)
    begins = pointer_to(starts)
    slots = pointer_to(table)
    numbers = pointer_to(pieces)
    count = 0
    begin = 0
    digest = np.uint64(0)
    for at in range(len(text)):
        byte = letters[at]
        if byte > 32 or not (byte == 32 or 9 <= byte <= 13):
            digest = (digest + np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        if at > begin:
            length = at - begin
            slot = whole(digest >> np.uint64(36)) & (len(table) - 1)
            while slots[slot] > 0:
                start = begins[slots[slot] - 1]
                fits = begins[slots[slot]] - start == length + 1
                if fits and is_same(past(stored, start), past(letters, begin), length):
                    break
                slot = (slot + 1) & (len(table) - 1)
            if slots[slot] == 0:
                if 2 * known >= len(table):
                    return -1, known
                start = begins[known]
                for offset in range(length):
                    stored[start + offset] = letters[begin + offset]
                stored[start + length] = 32
                known += 1
                slots[slot] = known
                begins[known] = start + length + 1
            numbers[count] = slots[slot] - 1
            count += 1
        if byte == 10:
            numbers[count] = LINE_END
            count += 1
        begin = at + 1
        digest = np.uint64(0)
    return count, known


@bare_kernel
def expand(numbers: Ids, pieces: Ids, indptr: Ints, ids: Ids, out: Ids) -> int:
    """Replace each number, but for LINE_END, by `ids[indptr[n] : indptr[n + 1]]`, where n is `pieces[number]`.

    Returns the length of the result, of which `out` has as much as fits.
    """
    length = 0
    for number in numbers:
        if number == LINE_END:
            if length < len(out):
                out[length] = LINE_END
            length += 1
        else:
            for at in range(indptr[pieces[number]], indptr[pieces[number] + 1]):
                if length < len(out):
                    out[length] = ids[at]
                length += 1
    return length


# --- Segments: the text as numbered pieces, a few megabytes at a time.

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

    A caller's own tokenizer runs here, on the caller's thread, as it may not be safe on others. So does
    one that already has phrases, which span white space.
    """
    texts: list[str] = []
    tokens: list[str | None] = []
    characters = 0
    for document in tokenizer.with_spacing_learned(documents):
        is_text = document.tokens is None and tokenizer.name != "custom" and not tokenizer.phrases
        if texts and (not is_text or characters >= SEGMENT_CHARACTERS):
            yield tokenizer.spaced("".join(texts))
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
        yield tokenizer.spaced("".join(texts)) or tokens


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


# --- Exact word counts in bounded memory.

MAX_HELD = 1_000_000  # With more distinct words than this in memory, the counts are moved to disk.
PARTS = 64


def word_hash(word: str) -> int:
    """Unlike Python's, it is the same in every process."""
    return zlib.crc32(word.encode("utf-8", "surrogatepass"))


class Tally:
    """When too many words are held they go to disk, parted by hash so that each part can be summed alone."""

    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._counts: dict[str, int] = {}
        self._parts: list[IO[bytes]] = []
        self._spills = 0

    def add(self, counts: Iterable[tuple[str, int]]) -> None:
        held = self._counts
        known = self._counts.get
        for word, count in counts:
            held[word] = known(word, 0) + count
        if len(held) > MAX_HELD:
            self._spill()

    def _spill(self) -> None:
        self._parts = self._parts or [self._files.enter_context(temporary_file()) for _ in range(PARTS)]
        parted: list[dict[str, int]] = [{} for _ in range(PARTS)]
        while self._counts:
            word, count = self._counts.popitem()
            parted[word_hash(word) % PARTS][word] = count
        for file, part in zip(self._parts, parted, strict=True):
            marshal.dump(marshal.dumps(part), file)  # One string of bytes is far quicker to read back.
        self._counts = {}
        self._spills = self._spills + 1

    @property
    def has_spilled(self) -> bool:
        return bool(self._parts)

    def items(self, part: int | None = None) -> Iterator[tuple[str, int]]:
        """Every word with its count, or only those whose hash leaves that remainder by PARTS."""
        if part is None and not self._parts:
            yield from self._counts.items()
            return
        if self._counts or not self._parts:
            self._spill()
        for file in self._parts if part is None else [self._parts[part]]:
            file.seek(0)
            totals: dict[str, int] = {}
            for _ in range(self._spills):
                for word, count in marshal.loads(marshal.load(file)).items():
                    totals[word] = totals.get(word, 0) + count
            yield from totals.items()


# --- Volumes of segments.
#
# A volume's segments share one numbering of their pieces, so its words are tokenised, counted and looked up once. When
# its table is full a new volume starts, which bounds the memory.

LEFT_OUT = -9  # A word that is given this id does not appear among the ids.


class Spooled(NamedTuple):
    """A segment's numbers index `pieces`, and each of those is a row of `words`, which holds that piece's word ids."""

    numbers: Ids
    pieces: Ids
    words: Csr

    def word_ids(self) -> Ids:
        out = np.empty(len(self.numbers) * 5 // 4, np.int32)  # Most pieces are one word.
        while (length := expand(self.numbers, self.pieces, self.words.indptr, self.words.indices, out)) > len(out):
            out = np.empty(length, np.int32)
        return out[:length]


class Spool:
    """Its temporary files have no names, so they vanish however the process ends."""

    def __init__(self, tokenizer: Tokenizer, files: ExitStack) -> None:
        self._tokenizer = tokenizer
        self.tally = Tally(files)
        self.tokens = 0
        self._segments = files.enter_context(temporary_file())
        self._volumes = files.enter_context(temporary_file())
        self._volume_count = 0
        self._pending = 0
        self._table: PieceTable | None = None
        self._counts = np.zeros(0, np.int64)

    def add(self, segment: Segment) -> None:
        if isinstance(segment.distinct, list):
            self.close_volume()
            self._write(segment.numbers, np.arange(len(segment.distinct), dtype=np.int32))
            self._write_volume(([word] for word in segment.distinct), segment.counts)
            return
        while self._table is None or (pieces := self._table.number(segment.distinct)) is None:
            self.close_volume()
            room = max(TABLE_PIECES, len(segment.counts))
            self._table = PieceTable(room, max(TABLE_BYTES, len(segment.distinct)))
            self._counts = np.zeros(2 * room + 1, np.int64)
        self._counts[pieces] += segment.counts
        self._write(segment.numbers, pieces)

    def _write(self, numbers: Ids, pieces: Ids) -> None:
        marshal.dump((numbers.data, pieces.data), self._segments)
        self._pending += 1

    def _cut(self, piece: str) -> list[str]:
        tokenizer = self._tokenizer
        bare = piece if tokenizer.finds_phrases else piece.rstrip(",.;:)").lstrip("(")
        if tokenizer.normalises and bare.isascii() and bare.isalpha():  # Most pieces are, and need no search.
            return [bare.lower()]
        return tokenizer.of_spaced(piece)

    def close_volume(self) -> None:
        if self._table is not None:
            pieces = self._table.pieces()
            self._table = None
            plain = (piece.isalpha() and piece.isascii() and piece.islower() for piece in pieces)
            cut = ([piece] if is_word else self._cut(piece) for piece, is_word in zip(pieces, plain, strict=True))
            self._write_volume(cut, self._counts[: len(pieces)])

    def _write_volume(self, cut: Iterable[list[str]], piece_counts: Ints) -> None:
        words = []
        sizes = []
        for tokens in cut:
            words += tokens
            sizes.append(len(tokens))
        counts = np.repeat(piece_counts, sizes)
        self.tally.add(zip(words, counts.tolist(), strict=True))
        marshal.dump(marshal.dumps((self._pending, words, sizes)), self._volumes)
        self.tokens += int(counts.sum())
        if self._tokenizer.finds_phrases:
            self.tokens -= int(counts[[word == BREAK for word in words]].sum())
        self._volume_count += 1
        self._pending = 0

    def replay(self, index: dict[str, int], unknown: int = LEFT_OUT) -> Iterator[Spooled]:
        """Words that are not in `index` get the id `unknown`."""
        self._segments.seek(0)
        self._volumes.seek(0)
        for _ in range(self._volume_count):
            segment_count, words, sizes = marshal.loads(marshal.load(self._volumes))
            ids = np.fromiter(map(index.get, words, repeat(unknown)), np.int32, len(words))
            known = Csr(indptr_of(sizes), ids).keep(ids != LEFT_OUT)
            for _ in range(segment_count):
                numbers, pieces = (np.frombuffer(data, np.int32) for data in marshal.load(self._segments))
                yield Spooled(numbers, pieces, known)

"""The corpus on disk between the two passes of encoding, while the vocabulary is not yet known.

Segments are gathered into volumes. A volume's segments share one numbering of their pieces, so its words are
tokenised, counted and looked up once. When its table is full a new volume starts, which bounds the memory.
"""

import marshal
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import repeat
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Ids, Ints
from sparsewords._core.csr import Csr, indptr_of
from sparsewords.corpus import segments
from sparsewords.corpus.kernels.interning import expand
from sparsewords.corpus.segments import PieceTable, Segment
from sparsewords.corpus.tally import Tally
from sparsewords.io.scratch import temporary_file
from sparsewords.text.phrases import BREAK
from sparsewords.text.tokenizer import Tokenizer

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
            room = max(segments.TABLE_PIECES, len(segment.counts))
            self._table = PieceTable(room, max(segments.TABLE_BYTES, len(segment.distinct)))
            self._counts = np.zeros(2 * room + 1, np.int64)
        self._counts[pieces] += segment.counts
        self._write(segment.numbers, pieces)

    def _write(self, numbers: Ids, pieces: Ids) -> None:
        marshal.dump((numbers.data, pieces.data), self._segments)
        self._pending += 1

    def close_volume(self) -> None:
        if self._table is not None:
            pieces = self._table.pieces()
            self._table = None
            plain = (piece.isalpha() and piece.isascii() and piece.islower() for piece in pieces)
            cut = ([piece] if is_word else self._tokenizer(piece) for piece, is_word in zip(pieces, plain, strict=True))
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

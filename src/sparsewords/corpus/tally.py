"""Exact word counts in bounded memory."""

import marshal
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

from sparsewords.io.scratch import temporary_file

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

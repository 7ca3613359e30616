"""What the readers and writers of other tools' formats share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords._core.matrices import Floats, Rows, select
from sparsewords._core.work import require_memory
from sparsewords.io.container import MAX_DIM

MAX_WORD_BYTES = 1 << 16

_UNWRITABLE = re.compile("[\x00-\x20\ud800-\udfff]|^\ufeff|^$")


class Header(NamedTuple):
    rows: int
    dim: int


def parse_header(name: str, line: str) -> Header | None:
    match = re.fullmatch(r'\s*"?([0-9]{1,30})"?[ \t,;]+"?([0-9]{1,30})"?[\s,;]*', line, re.ASCII)
    if match and not 0 < int(match[2]) <= MAX_DIM:
        raise InputError(
            f"{name}, line 1: the header claims {int(match[2]):,} dimensions; the range is 1 to {MAX_DIM:,}"
        )
    return Header(int(match[1]), int(match[2])) if match else None


class GrowingMatrix:
    """Rows that arrive in batches. A header's row count is checked against memory, and is never trusted further."""

    def __init__(self, name: str, dim: int, expected: int | None) -> None:
        self._name = name
        self._count = 0
        self._require(expected or 0, dim, f"the header claims {expected or 0:,} rows of {dim:,} values, which")
        self._values = np.empty((expected or 0, dim), np.float32)  # Pages that are never written take no memory.

    def _require(self, rows: int, dim: int, subject: str) -> None:
        require_memory(4 * rows * dim, f"{self._name}: {subject}", "if it is sound, take its first rows with `limit`")

    def add(self, batch: Floats) -> None:
        end = self._count + len(batch)
        dim = self._values.shape[1]
        if end > len(self._values):
            self._require(end * 5 // 4, dim, "loading it")
            self._values.resize((end * 5 // 4, dim), refcheck=False)
        self._values[self._count : end] = batch
        self._count = end

    def finish(self) -> Floats:
        self._values.resize((self._count, self._values.shape[1]), refcheck=False)
        return self._values


def check_row_count(name: str, header: Header | None, found: int, limit: int | None) -> None:
    if header and found != header.rows and found != limit:
        message = f"{name}: the header says {header.rows:,} rows, but the file has {found:,}"
        if found < header.rows:
            raise InputError(f"{message}; is it truncated?")
        warn(f"{message}; all were read")
    if not found:
        raise InputError(f"{name}: the file holds no vectors")


def drop_duplicates(name: str, words: list[str], rows: Rows) -> tuple[list[str], Rows]:
    first: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    if not repeats:
        return words, rows
    warn(f"{name}: {plural(len(repeats), 'duplicate word')} ({listing(repeats, 3)}); the first of each was kept")
    return list(first), select(rows, np.fromiter(first.values(), np.int64))


def check_words(words: Sequence[str], format_name: str) -> None:
    """Refuse words that this or any other reader would get back changed."""
    for row, word in enumerate(words, 1):
        if _UNWRITABLE.search(word) or len(word) > MAX_WORD_BYTES // 4:
            raise InputError(
                f"the {format_name} format cannot hold the word {excerpt(word)} (row {row}), which is empty, "
                "too long or has a space or control character; use the native or npz format"
            )

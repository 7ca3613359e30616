"""Vectors as text, a word and its values on each line: word2vec and fastText (with a header) and GloVe (without).

Words may hold any Unicode space, so lines are split on ASCII separators only.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords._core.rows import Rows, blocks, compact
from sparsewords.io.atomic import atomic_file
from sparsewords.io.kinds import kind_of
from sparsewords.io.prose import markup
from sparsewords.io.streams import PathLike, is_packed
from sparsewords.vectors.formats.exchange import GrowingMatrix, Header, check_row_count, check_words

BATCH_VALUES = 1 << 19

_NUMBER = re.compile(r"(?i)[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.ASCII)
# A data frame's first line: "word" or nothing, and then names or 0, 1, ...
COLUMN_NAMES = re.compile(r'(?i)"?(word|token|term|)"?([\t,;])"?([a-z]+_?\d|0"?\2"?1"?(\2"?2|$))')
_GAP = re.compile("[ \t]+")


def _fields(line: str, separator: str) -> list[str]:
    """Split a line into fields: one or several for the word, and then one for each value."""
    if separator == " ":
        return _GAP.split(line.strip(" \t"))
    if separator == "\t":
        word, _, values = line.partition("\t")
        return [word, *(_GAP.split(values.strip(" \t")) if values.strip(" \t") else [])]
    try:
        word, *cells = next(csv.reader([line.rstrip(separator + " ")], delimiter=separator), None) or [""]
    except csv.Error:
        return [line]
    return [word, *(cell.strip() for cell in cells)]


def _count_values(fields: list[str]) -> int:
    non_numbers = (count for count, field in enumerate(reversed(fields[1:])) if not _NUMBER.fullmatch(field))
    return next(non_numbers, len(fields) - 1)


def layout(lines: Sequence[str]) -> tuple[str, int]:
    """The separator that yields the most numbers at the ends of the lines, and the usual number of them."""
    found = {}
    for separator in "\t ;,":
        found[separator] = Counter(_count_values(_fields(line, separator)) for line in lines).most_common(1)[0][0]
    best = max(found, key=found.__getitem__)
    return best, found[best]


class _Reader:
    def __init__(self, name: str, separator: str, dim: int) -> None:
        self.name = name
        self.separator = separator
        self.dim = dim

    def quickly(self, lines: Sequence[tuple[int, str]]) -> tuple[list[str], Floats] | None:
        """Well-formed lines go through NumPy's C parser."""
        parts = [line.rstrip(" \t").partition(self.separator) for _, line in lines]
        if self.separator not in " \t" or not all(word and values for word, _, values in parts):
            return None
        try:
            matrix = np.loadtxt([values for _, _, values in parts], np.float32, None, self.separator, ndmin=2)
        except ValueError:
            return None
        fits = matrix.shape == (len(lines), self.dim) and np.isfinite(matrix).all()
        return ([word for word, _, _ in parts], matrix) if fits else None

    def carefully(self, number: int, line: str) -> tuple[str, Floats]:
        where = f"{self.name}, line {number}"
        fields = _fields(line, self.separator)
        if self.separator == " " and line[0] == " " and len(fields) == self.dim and _NUMBER.fullmatch(fields[0]):
            fields.insert(0, line[: len(line) - len(line.lstrip(" ")) - 1] or " ")
        found = _count_values(fields)
        if found != self.dim or (self.separator != " " and len(fields) > found + 1):
            if found < self.dim < len(fields):
                raise InputError(f"{where}: {excerpt(fields[-1 - found])} is not a number")
            cut = "; is the file truncated?" if found < self.dim else ""
            raise InputError(
                f"{where}: {plural(len(fields) - 1, 'value')} after {excerpt(fields[0])}, expected {self.dim}{cut}"
            )
        word = " ".join(fields[: -self.dim])
        with np.errstate(over="ignore"):
            values = np.array([float(x.replace(",", ".").replace("−", "-")) for x in fields[-self.dim :]], np.float32)
        if not np.isfinite(values).all():
            raise InputError(f"{where}: the word {excerpt(word)} has a non-finite value")
        if not word.strip(" "):
            warn(f"{where}: the word is blank")
        return word, values

    def parse(self, lines: Sequence[tuple[int, str]]) -> tuple[list[str], Floats]:
        """One odd line costs little: the batch is halved until it stands alone."""
        if result := self.quickly(lines):
            return result
        if len(lines) <= 8 or self.separator not in " \t":
            rows = [self.carefully(number, line) for number, line in lines]
            return [word for word, _ in rows], np.stack([values for _, values in rows])
        words, upper = self.parse(lines[: len(lines) // 2])
        more, lower = self.parse(lines[len(lines) // 2 :])
        return words + more, np.concatenate([upper, lower])


def read(
    name: str, lines: Iterator[tuple[int, str]], header: Header | None, separator: str, dim: int, limit: int | None
) -> tuple[list[str], Rows]:
    """`lines` are the numbered rows that follow any header."""
    reader = _Reader(name, separator, dim)
    words = []
    matrix = GrowingMatrix(name, dim, min(header.rows, limit or header.rows) if header else None)
    lines = islice(lines, limit)
    while batch := list(islice(lines, 1 + BATCH_VALUES // dim)):
        more, values = reader.parse(batch)
        words += more
        matrix.add(values)
    check_row_count(name, header, len(words), limit)
    if separator == " " and (spaced := [word for word in words if " " in word.strip(" ")]):
        warn(f"{name}: {plural(len(spaced), 'word')} with spaces inside ({listing(spaced, 3)}) were kept whole")
    return words, compact(matrix.finish())


def formatted_rows(rows: Rows, separator: str) -> Iterator[str]:
    """Nine significant digits bring every float32 back exactly."""
    template = separator.join(["%.9g"] * rows.shape[1])
    return (template % tuple(row.tolist()) for block in blocks(rows) for row in block)


def write(path: PathLike, words: Sequence[str], rows: Rows, *, header: bool) -> None:
    check_words(words, "word2vec" if header else "glove")
    start = words[0].encode()
    is_misleading = is_packed(start) or kind_of(start) or COLUMN_NAMES.match(words[0])
    if not header and (is_misleading or markup.recognises(f"{words[0]} 0", "")):
        raise InputError(
            f"a glove file that starts with {excerpt(words[0])} would be taken for another kind; use word2vec"
        )
    with atomic_file(path) as file:
        if header:
            file.write(b"%d %d\n" % rows.shape)
        for word, values in zip(words, formatted_rows(rows, " "), strict=True):
            ending = ".0" if values.isdigit() else ""  # Otherwise a first row such as "4 1" would pass for a header.
            file.write(f"{word} {values}{ending}\n".encode())

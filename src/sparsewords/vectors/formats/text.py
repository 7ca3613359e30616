"""Vectors as text: word2vec's layout, GloVe's, a data frame's, and index:value."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords._core.matrices import Csr, Floats, Rows, SparseRows, blocks, compact
from sparsewords.io.container import MAX_DIM
from sparsewords.io.delimited import split_line
from sparsewords.io.markup import MARKUP_START
from sparsewords.io.outputs import atomic_file
from sparsewords.io.streams import PathLike, Stream, Text, is_packed, kind_of, refusal
from sparsewords.io.tables import is_number
from sparsewords.vectors.formats.exchange import GrowingMatrix, Header, check_row_count, check_words, parse_header

# --- Vectors as R and pandas write a table: with quoted words, names above the columns, or a number before each word.


class Frame(NamedTuple):
    separator: str
    has_header: bool
    has_row_numbers: bool
    dim: int


def _cells(line: str, separator: str) -> list[str]:
    """A line that cannot be split is one cell."""
    has_backslashes = '\\"' in line and separator in " \t"  # This is how write.table marks a quote.
    return split_line(line.rstrip(separator + " "), separator, has_backslashes) or [line]


def _frame_of(lines: Sequence[str]) -> Frame | None:
    """None for the plain layouts, which have a faster reader."""
    for separator in "\t;, ":
        first, *rest = (_cells(line, separator) for line in lines)
        rows = rest or [first]
        width = len(rows[0])
        if width < 2 or any(len(cells) != width or not is_number(cells[-1]) for cells in rows):
            continue
        is_numbered = all(cells[0].isdecimal() for cells in rows) and not all(is_number(cells[1]) for cells in rows)
        dim = width - 1 - is_numbered
        # Above the values stand names, or else 0, 1, 2 and so on after an empty corner.
        is_counted = first[-dim:] == list(map(str, range(dim))) and first[0] == ""
        has_header = bool(rest) and len(first) >= dim and (is_counted or not any(map(is_number, first[-dim:])))
        is_quoted = all(re.match(f'".*"{separator}', line) for line in lines[has_header:])
        if is_quoted or (separator != " " and (has_header or is_numbered)) or (has_header and len(first) == dim > 1):
            return Frame(separator, has_header, is_numbered, dim)
    return None


def _plain_lines(frame: Frame, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each row as its word and values, with tabs between them."""
    return ((number, "\t".join(_cells(line, frame.separator)[frame.has_row_numbers :])) for number, line in lines)


# --- A word and its values on each line: word2vec and fastText (with a header), and GloVe (without).
#
# Words may hold any Unicode space, so lines are split on ASCII separators only.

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
    word, *cells = _cells(line, separator)
    return [word, *(cell.strip() for cell in cells)]


def _count_values(fields: list[str]) -> int:
    non_numbers = (count for count, field in enumerate(reversed(fields[1:])) if not _NUMBER.fullmatch(field))
    return next(non_numbers, len(fields) - 1)


def _layout(lines: Sequence[str]) -> tuple[str, int]:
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


def _read_rows(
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
    if not header and (is_misleading or MARKUP_START.match(f"{words[0]} 0")):
        raise InputError(
            f"a glove file that starts with {excerpt(words[0])} would be taken for another kind; use word2vec"
        )
    with atomic_file(path) as file:
        if header:
            file.write(b"%d %d\n" % rows.shape)
        for word, values in zip(words, formatted_rows(rows, " "), strict=True):
            ending = ".0" if values.isdigit() else ""  # Otherwise a first row such as "4 1" would pass for a header.
            file.write(f"{word} {values}{ending}\n".encode())


# --- Sparse vectors as text: a word, then `index:value` for each non-zero, with indices from 0.

_ENTRY = re.compile(r"([0-9]{1,18}):([-+]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_LARGEST = float(np.finfo(np.float32).max)


def _is_index_value(lines: Sequence[str]) -> bool:
    ends = [fields[-1] for line in lines if len(fields := re.split("[ \t]+", line.strip(" \t"))) > 1]
    return bool(ends) and 2 * sum(bool(_ENTRY.fullmatch(end)) for end in ends) > len(ends)


def _read_index_value(
    name: str, lines: Iterator[tuple[int, str]], header: Header | None, limit: int | None
) -> tuple[list[str], Rows]:
    words = []
    values = array("f")
    indices = array("q")
    indptr = [0]
    most = header.dim if header else MAX_DIM
    for number, line in islice(lines, limit):
        word, *fields = re.split("[ \t]+", line.strip(" \t"))
        row: dict[int, float] = {}
        for field in fields:
            if not (entry := _ENTRY.fullmatch(field)) or abs(float(entry[2])) > _LARGEST:
                raise InputError(f"{name}, line {number}: {excerpt(field)} is not a finite index:value pair")
            if (index := int(entry[1])) >= most or index in row:
                cause = "is given twice" if index in row else f"is outside 0 to {most - 1:,}"
                raise InputError(f"{name}, line {number}: in the index:value format, the index {index} {cause}")
            row[index] = float(entry[2])
        for index in sorted(row):
            if np.float32(row[index]):
                indices.append(index)
                values.append(row[index])
        words.append(word)
        indptr.append(len(values))
    check_row_count(name, header, len(words), limit)
    dim = header.dim if header else max(indices, default=0) + 1
    return words, SparseRows.of(Csr(np.array(indptr), np.array(indices), np.array(values)), dim)


# --- Telling the layouts apart.


def read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[str, tuple[list[str], Rows]]:
    """The layout's name, with the words and their rows."""
    name = stream.name
    if kind := kind_of(stream.head):
        raise InputError(f"{name}: {refusal(kind, 'word vectors')}")
    text = Text(stream, encoding)
    if MARKUP_START.match(text.start):
        raise InputError(f"{name}: this is an HTML or XML page, not word vectors; a download may have failed")
    lines = ((number, line) for number, line in enumerate(text.lines(), 1) if line.strip(" \t,;"))
    start = list(islice(lines, 20))
    if not start:
        raise InputError(f"{name}: the file is empty")
    if header := parse_header(name, start[0][1]):
        start = start[1:]
    sample = [line for _, line in start]
    if not sample or _is_index_value(sample):
        return "index:value", _read_index_value(name, chain(start, lines), header, limit)
    if not header and (frame := _frame_of(sample)):
        plain = _plain_lines(frame, chain(start[frame.has_header :], lines))
        return "glove", _read_rows(name, plain, None, "\t", frame.dim, limit)
    separator, dim = _layout(sample)
    if dim == 0:
        raise InputError(
            f"{name}, line {start[0][0]}: not word vectors; expected a word and then numbers, got {excerpt(sample[0])}"
        )
    firsts = [line.split(separator)[0] for line in sample]
    all_values = all(map(is_number, firsts)) and (len(set(firsts)) < len(firsts) or "." in "".join(firsts))
    if not header and separator != " " and all_values:
        raise InputError(f"{name}: rows of numbers with no words, as in an export for the projector, cannot be read")
    if not header and COLUMN_NAMES.match(sample[0]):
        start = start[1:]
    rows = _read_rows(name, chain(start, lines), header, separator, header.dim if header else dim, limit)
    return "word2vec" if header else "glove", rows

"""Vectors as R and pandas write a table: with quoted words, names above the columns, or a number before each word."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sparsewords._core.errors import InputError
from sparsewords.io.cells import is_number


class Frame(NamedTuple):
    separator: str
    has_header: bool
    has_row_numbers: bool
    dim: int


def _cells(line: str, separator: str) -> list[str]:
    escape = "\\" if '\\"' in line and separator in " \t" else None  # This is how write.table marks a quote.
    return next(csv.reader([line.rstrip(" ")], delimiter=separator, escapechar=escape))


def recognise(lines: Sequence[str]) -> Frame | None:
    """None for the plain layouts, which have a faster reader."""
    for separator in "\t;, ":
        try:
            first, *rest = (_cells(line, separator) for line in lines)
        except csv.Error:
            continue
        has_header = bool(rest) and (not is_number(first[-1]) or first[-2:] == [str(len(rest[0]) - n) for n in (4, 3)])
        rows = rest if has_header else [first, *rest]
        if len({len(cells) for cells in rows}) > 1 or len(rows[0]) < 2 or not is_number(rows[0][-1]):
            continue
        is_numbered = all(cells[0].isdecimal() for cells in rows) and not all(is_number(cells[1]) for cells in rows)
        is_quoted = all(re.match(f'".*"{separator}', line) for line in lines[has_header:])
        is_named = has_header and len(rows[0]) - len(first) in (0, 1) and not any(map(is_number, first[2:-1]))
        if (is_quoted or is_named or (is_numbered and separator != " ")) and (
            is_named or is_numbered or not has_header
        ):
            return Frame(separator, has_header, is_numbered, len(rows[0]) - 1 - is_numbered)
    return None


def plain_lines(name: str, frame: Frame, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each row as its word and values, with tabs between them."""
    for number, line in lines:
        try:
            yield number, "\t".join(_cells(line, frame.separator)[frame.has_row_numbers :])
        except csv.Error as error:
            raise InputError(f"{name}, line {number}: not a word and its values ({error})") from error

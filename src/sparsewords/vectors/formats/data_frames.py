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
    reader = csv.reader([line.rstrip(separator + " ")], delimiter=separator, escapechar=escape, skipinitialspace=True)
    return next(reader)


def recognise(lines: Sequence[str]) -> Frame | None:
    """None for the plain layouts, which have a faster reader."""
    for separator in "\t;, ":
        try:
            first, *rest = (_cells(line, separator) for line in lines)
        except csv.Error:
            continue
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


def plain_lines(name: str, frame: Frame, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each row as its word and values, with tabs between them."""
    for number, line in lines:
        try:
            yield number, "\t".join(_cells(line, frame.separator)[frame.has_row_numbers :])
        except csv.Error as error:
            raise InputError(f"{name}, line {number}: not a word and its values ({error})") from error

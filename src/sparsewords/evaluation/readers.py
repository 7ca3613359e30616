"""Similarity and analogy files, in their original layouts or saved again from a spreadsheet."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sparsewords.errors import InputError, excerpt, listing, plural, warn
from sparsewords.files import delimited, tables, typed_tables
from sparsewords.files.decoding import Text
from sparsewords.files.delimited import Record
from sparsewords.files.streams import PathLike, one_stream

_SCORE_NAME = re.compile(r"(?i)simlex|score|human|mean|^sim|relatedness|rating|gold")


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class Question(NamedTuple):
    section: str
    words: tuple[str, ...]


def _records(path: PathLike, encoding: str | None, width: int) -> tuple[str, list[Record]]:
    """The cells of each line that is neither blank nor a comment. Rows have at least `width` cells."""
    with one_stream(path) as stream:
        records: Iterator[Record]
        if stream.is_workbook:
            records = typed_tables.workbook_records(stream, ())
        else:
            lines = ["" if re.match(r'"?(#( |$)|sep=.$)', line) else line for line in Text(stream, encoding).lines()]
            sample = [line for line in lines[:300] if line.strip() and not line.startswith(":")]
            separator = delimited.find_separator(sample)
            if separator and delimited.usual_width(delimited.sample_rows(sample, separator))[0] >= width:
                records = delimited.records(stream.name, iter(lines), separator)
            else:
                records = ((number, re.findall("[^ \t]+", line)) for number, line in enumerate(lines, 1))
        rows = [(number, [cell.strip() for cell in cells]) for number, cells in records if "".join(cells).strip()]
    if not rows:
        raise InputError(f"{stream.name}: the file is empty")
    used = [
        column
        for column in range(max(len(cells) for _, cells in rows))
        if any(cells[column:] and cells[column] for _, cells in rows)
    ]
    return stream.name, [
        (number, _without_blank_end([cells[c] for c in used if c < len(cells)])) for number, cells in rows
    ]


def _without_blank_end(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".").replace("−", "-")) if tables.is_number(cell) else None
    except ValueError:
        return None
    return value if value is not None and abs(value) < 1e300 else None


def read_pairs(path: PathLike, encoding: str | None = None) -> list[Pair]:
    """Two words, then a score: the column that a header names so, or else the first that holds numbers."""
    name, rows = _records(path, encoding, 3)
    numeric = [[_number(cell) is not None for cell in cells] for _, cells in rows]

    def mostly_numbers(column: int) -> bool:
        return 2 * sum(column < len(row) and row[column] for row in numeric) >= sum(len(row) > 2 for row in numeric) > 0

    widest = max(map(len, numeric))
    first = int(widest > 3 and mostly_numbers(0) and not mostly_numbers(2))  # a column of row numbers
    columns = [column for column in range(first + 2, widest) if mostly_numbers(column)]
    if not columns:
        raise InputError(f"{name}, line {rows[-1][0]}: expected two words and a score, got {listing(rows[-1][1], 4)}")
    start = next(i for i, row in enumerate(numeric) if row[columns[0] : columns[0] + 1] == [True])
    above = [(number, cells) for number, cells in rows[:start] if len(cells) > columns[0]]
    header = above[-1][1] if above else []
    if header and not any(
        re.search(r"(?i)word|term|^w\d|^[ab12]$", cell) or _SCORE_NAME.search(cell) for cell in header
    ):
        warn(f"{name}, line {above[-1][0]}: its score is not a number, so the line was taken for a header")
    column = next((c for c in columns if c < len(header) and _SCORE_NAME.search(header[c])), columns[0])
    if not header and start and len(rows[start - 1][1]) == 2 and start == 1 and not rows[0][1][0].endswith(":"):
        warn(f"{name}, line {rows[0][0]}: it has no score, so the line was taken for a title")
    pairs = []
    for number, cells in rows[start:]:
        if cells == header:
            continue
        if len(cells) <= column or not cells[first] or not cells[first + 1]:
            raise InputError(f"{name}, line {number}: expected two words and a score, got {listing(cells, 4)}")
        if (score := _number(cells[column])) is None:
            raise InputError(f"{name}, line {number}: the score {excerpt(cells[column])} is not a number")
        pairs.append(Pair(cells[first], cells[first + 1], score))
    return pairs


def read_questions(path: PathLike, encoding: str | None = None) -> list[Question]:
    """Four words a line; a line that starts with a colon names a section."""
    name, rows = _records(path, encoding, 4)
    questions, section = [], ""
    for number, cells in rows:
        if cells[0].startswith(":"):
            section = " ".join(cells).lstrip(": ")
        elif len(cells) == 4 and all(cells):
            questions.append(Question(section, tuple(cells)))
        else:
            raise InputError(f"{name}, line {number}: {plural(sum(map(bool, cells)), 'word')}, expected 4")
    if not questions:
        raise InputError(f"{name}: no questions found")
    return questions

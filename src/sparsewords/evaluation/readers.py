"""Similarity and analogy files, in their original layouts or saved again from a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import delimited, tables, typed_tables
from sparsewords.io.decoding import Text
from sparsewords.io.delimited import Record
from sparsewords.io.streams import PathLike, one_stream

_WORD_NAME = re.compile(r"(?i)word|term|^w\d")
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
    cell = unicodedata.normalize("NFKC", cell)
    try:
        value = float(cell.replace(",", ".").replace("−", "-")) if tables.is_number(cell) else None
    except ValueError:
        return None
    return value if value is not None and abs(value) < 1e300 else None


def _is_header(cells: list[str]) -> bool:
    names = sum(bool(_WORD_NAME.search(cell) or _SCORE_NAME.search(cell)) for cell in cells)
    return len(cells) > 2 and names >= 2 and not any(map(tables.is_number, cells[:3]))  # raters may be numbered


def _pair_columns(rows: list[list[str]], header: list[str]) -> tuple[int, int, int] | None:
    """The two words' columns and the score's."""
    wide = [cells for cells in rows if len(cells) > 2]
    columns = range(max(map(len, wide), default=0))
    numeric = [
        c for c in columns if 2 * sum(c < len(cells) and _number(cells[c]) is not None for cells in wide) >= len(wide)
    ]
    words = [column for column in columns if column not in numeric][:2]
    words = words if len(words) == 2 else [0, 1]  # the words are numerals
    scores = sorted((column for column in numeric if column not in words), key=lambda column: column < words[0])
    named = [column for column in scores if column < len(header) and _SCORE_NAME.search(header[column])]
    return (words[0], words[1], (named or scores)[0]) if scores else None


def read_pairs(path: PathLike, encoding: str | None = None) -> list[Pair]:
    """Two words and a score: the column that a header names so, or else the first after the words to hold numbers."""
    name, rows = _records(path, encoding, 3)
    header, body = [], rows
    for at, (_, cells) in enumerate(rows[:10]):
        if _is_header(cells):
            header, body = cells, [row for row in rows[at + 1 :] if row[1] != cells]
        if header or (len(cells) > 2 and _number(cells[-1]) is not None):
            break
    if (columns := _pair_columns([cells for _, cells in body], header)) is None:
        raise InputError(f"{name}, line {rows[-1][0]}: expected two words and a score, got {listing(rows[-1][1], 4)}")
    pairs: list[Pair] = []
    for number, cells in body:
        first, second, score = (cells[column] if column < len(cells) else "" for column in columns)
        if first and second and (value := _number(score)) is not None:
            pairs.append(Pair(first, second, value))
        elif not pairs and not header:
            warn(f"{name}, line {number}: it has no score, so it was taken for a title or a header")
        elif first and second and score:
            raise InputError(f"{name}, line {number}: the score {excerpt(score)} is not a number")
        else:
            raise InputError(f"{name}, line {number}: expected two words and a score, got {listing(cells, 4)}")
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

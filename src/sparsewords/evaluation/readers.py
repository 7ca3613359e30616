"""Similarity and analogy files, in their original layouts or saved again from a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import delimited, typed_tables
from sparsewords.io.streams import PathLike, Text, one_stream
from sparsewords.io.tables import GridRow, as_text, is_number, usual_width
from sparsewords.text.vocabulary import Vocabulary, without_tags

_WORD_NAME = re.compile(r"(?i)word|term|^w\d")
_SECTION_NAME = re.compile(r"(?i)^(category|section|relation|type|group|class|pos)s?$")
_QUESTION_NAME = re.compile(r"(?i)(word|term|w)[ _]?[1-4a-d]|[a-d]|[ab][*']|answer|target|expected")
_ANSWER_NAMES = ("answer", "target", "expected")
_SCORE_NAME = re.compile(r"(?i)simlex|score|human|mean|^sim|relatedness|rating|gold")


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class Question(NamedTuple):
    section: str
    words: tuple[str, ...]


def _records(path: PathLike, encoding: str | None, width: int) -> tuple[str, list[GridRow]]:
    """The cells of each line that is neither blank nor a comment. Rows have at least `width` cells."""
    with one_stream(path) as stream:
        records: Iterator[GridRow]
        if stream.is_workbook:
            sheets, _ = typed_tables.workbook_sheets(stream)
            if len(sheets) > 1:
                raise InputError(
                    f"{stream.name}: it has the sheets {listing(list(sheets))}; save the one to read alone"
                )
            records = chain.from_iterable(sheets.values())
        else:
            lines = ["" if re.match(r'"?(#( |$)|sep=.$)', line) else line for line in Text(stream, encoding).lines()]
            sample = [line for line in lines[:300] if line.strip() and not line.startswith(":")]
            dialect = delimited.find_dialect(sample)
            cells = delimited.sample_rows(sample, dialect) if dialect else []
            if (
                dialect
                and delimited.has_columns(sample, dialect._replace(is_spaced=False))
                and usual_width(cells) >= width
            ):
                records = delimited.records(stream.name, iter(lines), dialect)
            else:
                records = ((number, re.findall("[^ \t]+", line)) for number, line in enumerate(lines, 1))
        rows = [(number, [as_text(cell).strip() for cell in cells]) for number, cells in records]
        rows = [(number, cells) for number, cells in rows if any(cells)]
    if not rows:
        raise InputError(f"{stream.name}: the file is empty")
    widest = max(len(cells) for _, cells in rows)
    used = [column for column in range(widest) if any(cells[column:] and cells[column] for _, cells in rows)]
    rows = [(number, _without_blank_end([cells[c] for c in used if c < len(cells)])) for number, cells in rows]
    return stream.name, rows


def _without_blank_end(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell)
    try:
        value = float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else None
    except ValueError:
        return None
    return value if value is not None and abs(value) < 1e300 else None


def _is_header(cells: list[str]) -> bool:
    names = sum(any(name.search(cell) for name in (_WORD_NAME, _SCORE_NAME, _SECTION_NAME)) for cell in cells)
    return len(cells) > 2 and names >= 2 and not any(map(is_number, cells[:3]))  # Later columns may be numbered raters.


def _word_columns(rows: list[list[str]], header: list[str], candidates: list[int], count: int) -> list[int]:
    """The columns that the header names as words, or else the first that hold no category, such as a part of speech."""
    named = [column for column in candidates if column < len(header) and _WORD_NAME.search(header[column])]
    if len(named) == count:
        return named
    others = [c for c in candidates if c >= len(header) or not _SECTION_NAME.search(header[c])]
    variety = {column: len({cells[column] for cells in rows if column < len(cells)}) for column in others}
    varied = [column for column in others if 3 * variety[column] > max(variety.values())]
    return (varied if len(varied) >= count else others)[:count]


def _pair_columns(rows: list[list[str]], header: list[str]) -> tuple[int, int, int] | None:
    """The two words' columns and the score's."""
    wide = [cells for cells in rows if len(cells) > 2]
    columns = range(max(map(len, wide), default=0))
    numeric = [
        c for c in columns if 2 * sum(c < len(cells) and _number(cells[c]) is not None for cells in wide) >= len(wide)
    ]
    words = [column for column in columns if column not in numeric]
    words = _word_columns(wide, header, words, 2)
    words = words if len(words) == 2 else [0, 1]  # The words may themselves be numerals.
    scores = sorted((column for column in numeric if column not in words), key=lambda column: column < words[0])
    named = [column for column in scores if column < len(header) and _SCORE_NAME.search(header[column])]
    return (words[0], words[1], (named or scores)[0]) if scores else None


def read_pairs(path: PathLike, encoding: str | None = None) -> list[Pair]:
    """Two words and a score: the column that a header names so, or else the first after the words to hold numbers."""
    name, rows = _records(path, encoding, 3)
    header = []
    body = rows
    for at, (_, cells) in enumerate(rows[:10]):
        if _is_header(cells):
            header = cells
            body = [row for row in rows[at + 1 :] if row[1] != cells]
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


def _question_columns(rows: list[list[str]], header: list[str]) -> tuple[list[int], int | None]:
    """The four words' columns, and the section's if there is one."""
    named = [column for column, name in enumerate(header) if _QUESTION_NAME.fullmatch(name)]
    if len(named) == 4:  # The columns may stand in any order, but the answer is the last word.
        named.sort(key=lambda column: (header[column].lower() in _ANSWER_NAMES, re.findall(r"\d", header[column])))
        return named, next((column for column, name in enumerate(header) if _SECTION_NAME.search(name)), None)
    width = usual_width(rows)
    if width <= 4:
        return [0, 1, 2, 3], None
    wide = [cells for cells in rows if len(cells) == width]
    worded = [column for column in range(width) if not all(is_number(cells[column]) for cells in wide)]
    sections = [column for column in worded if column < len(header) and _SECTION_NAME.search(header[column])]
    if not header and len(worded) == 5:  # A section's name is on many rows, and is not a word of any question.
        ends = (worded[0], worded[-1])
        sections = [column for column in ends if 2 * len({cells[column] for cells in wide}) <= len(wide)]
        sections.sort(key=lambda column: len({cells[column] for cells in wide}))
    words = _word_columns(wide, header, [column for column in worded if column not in sections[:1]], 4)
    if len(words) < 4 or (not header and len(worded) > 4 + len(sections[:1])):
        return [0, 1, 2, 3], None
    return words, sections[0] if sections else None


def _names_questions(cells: list[str]) -> bool:
    """Four short names, such as a b c d, may be a question themselves; with a fifth column they are a header."""
    names = [cell for cell in cells if _QUESTION_NAME.fullmatch(cell) or _SECTION_NAME.fullmatch(cell)]
    return len(names) >= 3 if len(cells) > 4 else sum(len(name) > 3 for name in names) == 4


def read_questions(path: PathLike, encoding: str | None = None) -> list[Question]:
    """Four words a line. A line that starts with a colon names a section, and so may a column."""
    name, rows = _records(path, encoding, 4)
    titles = next((at for at, (_, cells) in enumerate(rows[:10]) if sum(map(bool, cells)) >= 4), 0)
    header = rows[titles][1] if _names_questions(rows[titles][1]) else []
    rows = rows[titles + 1 :] if header else rows
    columns, named_in = _question_columns([cells for _, cells in rows if not cells[0].startswith(":")], header)
    questions = []
    section = ""
    for number, cells in rows:
        words = tuple(cells[column] for column in columns if column < len(cells) and cells[column])
        if cells[0].startswith(":"):
            section = " ".join(cells).lstrip(": ")
        elif len(words) == 4 and (len(cells) == 4 or header or named_in is not None or columns[-1] > 3):
            own = cells[named_in].lstrip(": ") if named_in is not None and named_in < len(cells) else section
            questions.append(Question(own, words))
        else:
            found = len(words) if len(words) < 4 else sum(map(bool, cells))
            raise InputError(f"{name}, line {number}: {plural(found, 'word')}, expected 4")
    if not questions:
        raise InputError(f"{name}: no questions found")
    return questions


# --- Benchmarks ignore case. Where a vocabulary has several cases of a word, the earliest stands for all.


def match(vocabulary: Vocabulary, path: PathLike, entries: Sequence[Sequence[str]]) -> list[list[int] | None]:
    """The rows of each pair's or question's words, or None unless all of them are known."""
    words = list(dict.fromkeys(chain.from_iterable(entries)))
    rows = list(map(vocabulary.find_plain, words))
    if rows.count(None) > len(rows) / 2 and (bare := without_tags(words)):
        warn(f"{path}: its words carry tags, as {excerpt(words[0])} does, which the vectors lack; they were ignored")
        rows = list(map(vocabulary.find_plain, bare))
    known = {word: row for word, row in zip(words, rows, strict=True) if row is not None}
    return [[known[word] for word in entry] if all(word in known for word in entry) else None for entry in entries]

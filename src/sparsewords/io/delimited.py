"""Separated values, such as CSV: their dialect, and lines split into cells, quoted or not."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from sparsewords._core.errors import InputError
from sparsewords.io.streams import MAX_LINE, Text
from sparsewords.io.tables import SAMPLE_ROWS, GridRow, Table, fold, from_grid, header_names, rough_words, usual_width

KIND = "separated values"
SEPARATORS = "\t,;|"
SAMPLE_CHARACTERS = 20_000
WINDOW = 2000  # So many lines of a tab-separated file are judged together.

_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_ESCAPED_QUOTE = re.compile(r'\\"[^"\t,;|\n]')  # A cell such as "C:\temp\" is ordinary CSV, and does not match.


class Dialect(NamedTuple):
    separator: str
    has_backslashes: bool = False  # A quote inside a cell is written \\", as Spark and MySQL do.
    is_spaced: bool = False  # A space follows each separator, and is no part of the cell.


def separators_around(lines: Sequence[str], names: Collection[str]) -> list[str]:
    """The separators that set off one of the lower-case `names`, in the first line where any does."""
    for line in lines[:30]:
        cells = {each: line.casefold().split(each) for each in SEPARATORS if each in line}
        if found := [each for each in cells if any(cell.strip('"\t ') in names for cell in cells[each])]:
            return found
    return []


def find_dialect(lines: Sequence[str], separators: Iterable[str] = SEPARATORS) -> Dialect | None:
    """None if the lines are a single column."""
    sample = "\n".join(line for line in lines if line.strip())[:SAMPLE_CHARACTERS].replace("\0", "")
    candidates = [separator for separator in separators if separator in sample]
    if not candidates:
        return None
    separator = candidates[0]
    has_backslashes = bool(_ESCAPED_QUOTE.search(sample))
    if len(candidates) > 1 or has_backslashes:  # Otherwise there is nothing to choose, and the import is slow.
        import clevercsv

        if len(sample) == SAMPLE_CHARACTERS and sample.count("\n") > 5:
            sample = sample.rpartition("\n")[0]
        found = clevercsv.Detector().detect(sample, delimiters=candidates)
        separator = (found and found.delimiter) or separator
        has_backslashes = has_backslashes and found is not None and found.escapechar == "\\"
    first_cells = next(line for line in lines if separator in line).split(separator)
    is_spaced = all(cell.startswith(" ") for cell in first_cells[1:]) or re.search(rf'\{separator} +"\w', sample)
    return Dialect(separator, has_backslashes, bool(is_spaced))


def sample_rows(lines: Sequence[str], dialect: Dialect) -> list[list[str]]:
    """A forgiving reading of the first lines, for guesses only. They may end inside a quoted cell."""
    if dialect.separator == "\t" or dialect.has_backslashes:
        with suppress(InputError):
            return [cells for _, cells in records("", iter(lines), dialect) if any(cells)]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    return [cells for cells in csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True) if any(cells)]


def single_column(name: str, lines: Iterator[str], start: Sequence[str]) -> Iterator[GridRow]:
    """Each line is a cell, unless the first lines show that cells are quoted and may go on over a line end."""
    cells = re.findall(rf"(?m)^(?:{_QUOTED.pattern}$|.*)", "\n".join(start))
    split = _quoted_records if any("\n" in cell for cell in cells) else records
    return ((line, ["\t".join(parts)]) for line, parts in split(name, lines, Dialect("\t"), 1))


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def records(name: str, lines: Iterator[str], dialect: Dialect, first_line: int = 1) -> Iterator[GridRow]:
    """Split lines into cells. Quotes work as in CSV, except in tab-separated files that plainly use none."""
    window: list[str] = []
    width = 0
    is_literal = False
    while dialect.separator == "\t" and (window := list(islice(lines, WINDOW))):
        if window[-1].count('"') % 2:  # Perhaps a quoted cell goes on.
            window.extend(islice(lines, 1))
        rows = [line.split("\t") for line in window]
        titles = 0 if width else next((at for at, row in enumerate(rows) if len(row) > 1), 0)
        width = width or len(rows[titles])
        is_regular = all(len(row) == width or not "".join(row).strip() for row in rows[titles:])
        quotes = [cell for row in rows[titles:] for cell in row if '"' in cell]
        if not is_regular and not is_literal and any(cell.startswith('"') for cell in quotes):
            break
        is_literal = is_literal or not all(map(_QUOTED.fullmatch, quotes))
        if quotes and not is_literal:
            rows = [list(map(_unquote, row)) for row in rows]
        yield from enumerate(rows, first_line)
        first_line += len(window)
    yield from _quoted_records(name, chain(window, lines), dialect, first_line)


def _quoted_records(name: str, lines: Iterator[str], dialect: Dialect, first_line: int) -> Iterator[GridRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    if dialect.has_backslashes:  # The csv module drops every backslash, so those that escape nothing are doubled.
        lines = (re.sub(r'(\\["\\])|\\', lambda found: found[1] or "\\\\", line) for line in lines)
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=dialect.separator,
        escapechar="\\" if dialect.has_backslashes else None,
        doublequote=not dialect.has_backslashes,
        skipinitialspace=dialect.is_spaced,
        strict=True,
    )
    start = first_line
    try:
        for cells in reader:
            yield start, cells
            start = first_line + reader.line_num
    except csv.Error as error:
        cause = "text after a closing quote" if "expected after" in str(error) else "a quote that is never closed"
        raise InputError(f'{name}, line {start}: {cause}; write a quote inside a quoted cell as ""') from error


def has_columns(lines: Sequence[str], dialect: Dialect) -> bool:
    """Prose has commas too. But its lines do not agree on how many, and a space follows each."""
    rows = sample_rows(lines, dialect)
    width = usual_width(rows)
    is_like_prose = not any(re.search(rf"\{dialect.separator}[^\s\d\"'”’]", line) for line in lines)
    least = 1 if is_like_prose and dialect.is_spaced and dialect.separator in ",;" else 0.3
    return width > 1 and sum(len(cells) == width for cells in rows) >= least * len(rows)


def separated_table(text: Text, names: Collection[str]) -> Table:
    """`names` are columns to look for, which helps to find the separator and the header."""
    wanted = header_names(names)
    lines = text.lines()
    start = list(islice(lines, SAMPLE_ROWS))
    if start and (declared := re.fullmatch(r'"?sep=([^"\w])"?', start[0])):  # This is Excel's convention.
        return from_grid(text.name, KIND, records(text.name, chain(start[1:], lines), Dialect(declared[1]), 2), wanted)
    named = separators_around(start, wanted)
    first = next((line for line in start if line.strip()), "")
    spellings = {*wanted, *(f'"{name}"' for name in wanted)}
    is_one_name = fold(first) in spellings and not separators_around(start[:10], wanted)
    dialect = None if is_one_name else find_dialect(start, named or SEPARATORS)
    if dialect and (named or has_columns(start, dialect)):
        return from_grid(text.name, KIND, records(text.name, chain(start, lines), dialect), wanted)
    return from_grid(text.name, "one column", single_column(text.name, chain(start, lines), start), wanted)


def is_tabbed(lines: Sequence[str]) -> bool:
    """Whether all rows have the same number of tabs, which do more than indent them."""
    if len(lines) < 3 or "\t" not in lines[0].strip():
        return False
    first, *widths = map(len, sample_rows(lines, Dialect("\t")))
    return len(set(widths)) == 1 and widths[0] - first in (0, 1)


def starts_with_header(lines: Sequence[str], names: Iterable[str]) -> bool:
    """Whether the first row has short cells, one of which has one of the `names`, above rows of the same width."""
    wanted = header_names(names)
    for separator in separators_around(lines[:10], wanted):
        rows = sample_rows(lines[:50], Dialect(separator, is_spaced=True))
        for at, header in enumerate(rows[:10]):
            is_named = len(header) > 1 and bool(wanted & set(map(fold, header)))
            below = [len(row) == len(header) for row in rows[at + 1 :]]
            if is_named and all(rough_words(cell) < 4 for cell in header) and 2 * sum(below) > len(below):
                return at == 0 or len(rows[0]) < len(header)
    return False


def split_line(line: str, separator: str, has_backslashes: bool = False) -> list[str] | None:
    """The cells of a line that stands alone, or None if it cannot be split."""
    escape = "\\" if has_backslashes else None
    try:
        return next(csv.reader([line], delimiter=separator, escapechar=escape, skipinitialspace=True))
    except csv.Error:
        return None

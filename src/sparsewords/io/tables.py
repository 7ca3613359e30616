"""A table of any format, as a header and rows whose cells keep their types."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeAlias

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import delimited, json_tables, typed_tables
from sparsewords.io.cells import as_text, distinct, fold
from sparsewords.io.decoding import Text
from sparsewords.io.delimited import Record
from sparsewords.io.headers import find_layout
from sparsewords.io.streams import Stream

Row: TypeAlias = tuple[int, Mapping[str, Any]]  # The line on which it starts, and its cells by their keys.

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json")
SAMPLE_ROWS = 200
SAMPLE_OBJECTS = 1000  # The header of a JSON table holds the keys of so many rows.


class MissingColumnError(InputError):
    """A table has no such column."""


@dataclass
class Table:
    """Rows that can be read once. `sample` holds the first of them as text, for guessing columns."""

    name: str
    kind: str
    header: list[str]  # With no header in the file, the columns are called 1, 2 and so on.
    sample: list[list[str]]
    rows: Iterator[Row]
    unit: str = "line"  # What the rows' numbers count.
    has_header: bool = True
    title_rows: int = 0

    @cached_property
    def keys(self) -> list[str]:
        """The columns' keys in a row: their names, made distinct."""
        return distinct(self.header)

    def find(self, names: Iterable[str]) -> list[int]:
        wanted = set(map(fold, names))
        return [column for column, name in enumerate(self.header) if fold(name) in wanted]

    def column(self, name: str) -> int:
        """A column by its name, in any case, or by its number from 1."""
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        matches = [column for column, known in enumerate(self.header) if known == name] or self.find([name])
        if len(matches) > 1:
            raise InputError(f"{self.name}: {len(matches)} columns are named {name!r}; give the number of one, from 1")
        if not matches:
            raise MissingColumnError(f"{self.name}: no column {name!r}; the columns are {listing(self.header)}")
        return matches[0]

    def known(self, name: str | None) -> str | None:
        """The name, if one column has it."""
        return name if name is not None and len(self.find([name])) == 1 else None

    def values(self, column: int) -> list[str]:
        """The filled cells of a column in the sample."""
        return [cell for cells in self.sample if (cell := cells[column].strip())]


def is_typed(stream: Stream) -> bool:
    return typed_tables.is_workbook(stream) or typed_tables.is_parquet(stream)


def is_declared(text: Text, suffix: str) -> bool:
    """Whether a text file says that it is a table, by its name or by being JSON."""
    return suffix in TABLE_SUFFIXES or json_tables.is_json(text, suffix)


def open_typed(stream: Stream, names: Iterable[str]) -> Table:
    """A workbook or a Parquet file. `names` are columns to look for, which helps to find the header."""
    if typed_tables.is_parquet(stream):
        return from_objects(stream.name, "Parquet", enumerate(typed_tables.parquet_rows(stream), 1), "row")
    wanted = _folded(names)
    return _from_grid(stream.name, "workbook", typed_tables.workbook_records(stream, wanted), wanted, "row")


def open_text(text: Text, suffix: str, names: Iterable[str]) -> Table:
    """JSON or separated values. `names` are columns to look for, which helps to find the header."""
    wanted = _folded(names)
    if json_tables.is_json(text, suffix):
        return _from_json(text, suffix, wanted)
    lines = text.lines()
    start = list(islice(lines, SAMPLE_ROWS))
    if start and (declared := re.fullmatch(r'"?sep=([^"\w])"?', start[0])):  # This is Excel's convention.
        records = delimited.records(text.name, chain(start[1:], lines), delimited.Dialect(declared[1]), 2)
        return _from_grid(text.name, "separated values", records, wanted)
    named = delimited.separators_around(start, wanted)
    first = next((line for line in start if line.strip()), "")
    spellings = {*wanted, *(f'"{name}"' for name in wanted)}
    is_one_name = fold(first) in spellings and not delimited.separators_around(start[:10], wanted)
    dialect = None if is_one_name else delimited.find_dialect(start, named or delimited.SEPARATORS)
    if dialect and (named or has_columns(start, dialect)):
        records = delimited.records(text.name, chain(start, lines), dialect)
        return _from_grid(text.name, "separated values", records, wanted)
    return _from_grid(text.name, "one column", delimited.single_column(text.name, chain(start, lines), start), wanted)


def has_columns(lines: Sequence[str], dialect: delimited.Dialect) -> bool:
    """Prose has commas too. But its lines do not agree on how many, and a space follows each."""
    rows = delimited.sample_rows(lines, dialect)
    width = delimited.usual_width(rows)
    is_like_prose = not any(re.search(rf"\{dialect.separator}[^\s\d\"'”’]", line) for line in lines)
    least = 1 if is_like_prose and dialect.is_spaced and dialect.separator in ",;" else 0.3
    return width > 1 and sum(len(cells) == width for cells in rows) >= least * len(rows)


def _folded(names: Iterable[str]) -> set[str]:
    """The column names in the form in which cells are compared with them. Columns given by number are left out."""
    return {fold(name) for name in names if not name.isdecimal()}


def _from_json(text: Text, suffix: str, names: Collection[str]) -> Table:
    values: Iterable[tuple[int, Any]]
    if json_tables.is_json_lines(text, suffix):
        unit = "line"
        values = json_tables.line_values(text)
    else:
        unit = "item"
        items = json_tables.items(text, names)
        if items and all(isinstance(item, list) for item in items):
            return _from_grid(text.name, "JSON", enumerate(items, 1), names, unit)
        values = enumerate((item if isinstance(item, dict | list) else {"text": item} for item in items), 1)
    rows = ((number, json_tables.as_row(f"{text.name}, {unit} {number}", value)) for number, value in values)
    return from_objects(text.name, "JSON", rows, unit)


def from_objects(name: str, kind: str, rows: Iterator[Row], unit: str = "line") -> Table:
    """A table of rows that name their own cells."""
    start = list(islice(rows, SAMPLE_OBJECTS))
    header = list(dict.fromkeys(key for _, row in start for key in row))
    if not header:
        raise MissingColumnError(f"{name}: the file is empty")
    sample = [[as_text(row.get(key)) for key in header] for _, row in start[:SAMPLE_ROWS]]
    return Table(name, kind, header, sample, chain(start, rows), unit)


def _is_filled(cells: Iterable[Any]) -> bool:
    return any(as_text(cell).strip() for cell in cells)


def _from_grid(name: str, kind: str, records: Iterator[Record], names: Collection[str], unit: str = "line") -> Table:
    start = list(islice(records, SAMPLE_ROWS))
    grid = [[as_text(cell).lstrip("\ufeff") for cell in cells] for _, cells in start]  # Joined files have more marks.
    if not any(map(_is_filled, grid)):
        raise InputError(f"{name}: the file is empty")
    layout = find_layout(grid, names)
    if layout.header is None:
        header = [str(number) for number in range(1, layout.width + 1)]
    else:
        header = [""] * (layout.width - len(grid[layout.header])) + [cell.strip() for cell in grid[layout.header]]
    sample = [cells for cells in grid[layout.body :] if len(cells) >= layout.width and _is_filled(cells)]
    titles = sum(map(_is_filled, grid[: layout.body if layout.header is None else layout.header]))
    table = Table(name, kind, header, sample, iter(()), unit, layout.header is not None, titles)
    doubts = [f"{name}, {unit} {start[at][0]}: {doubt}" for at, doubt in layout.doubts.items()]
    table.rows = _grid_rows(table, chain(start[layout.body :], records), doubts)
    return table


def _grid_rows(table: Table, records: Iterator[Record], doubts: Iterable[str]) -> Iterator[Row]:
    """Each row, with a cell for each column. An empty line is no row, unless the table has one column."""
    for doubt in doubts:  # They matter only if the table is read, so they wait until now.
        warn(doubt)
    width = len(table.header)
    named = max((column + 1 for column, name in enumerate(table.header) if name), default=width)
    repeats = []
    for line, cells in records:
        if not _is_filled(cells):
            if len(cells) < 2 <= width:
                continue
        elif len(cells) < named or _is_filled(cells[width:]):
            advice = "; put quotes round a cell that holds the separator" if len(cells) > width else ""
            raise InputError(
                f"{table.name}, {table.unit} {line}: {plural(len(cells), 'field')}, but the "
                f"{'header' if table.has_header else 'first row'} has {width} ({excerpt(as_text(cells[0]))}){advice}"
            )
        elif table.has_header and width > 1 and [as_text(cell).strip("\ufeff ") for cell in cells] == table.header:
            repeats.append(line)
            continue
        yield line, dict(zip(table.keys, cells + [""] * (width - len(cells)), strict=False))
    if repeats:
        warn(f"{table.name}, {table.unit} {repeats[0]}: skipped {plural(len(repeats), 'repeat')} of the header")

"""A table of any format, as a header and rows whose cells keep their types."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, permutations
from typing import Any, TypeAlias

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import chats, delimited, json_tables, mail, typed_tables
from sparsewords.io.cells import as_text, distinct, fold
from sparsewords.io.decoding import SAMPLE_BYTES, Text
from sparsewords.io.delimited import Record
from sparsewords.io.headers import find_layout
from sparsewords.io.streams import Stream

Row: TypeAlias = tuple[int, Mapping[str, Any]]  # The line on which it starts, and its cells by their keys.

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json")
SAMPLE_ROWS = 200
SAMPLE_OBJECTS = 1000  # The header of JSON Lines holds the keys of so many rows, until the table is read `whole`.
SPLIT_NAMES = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval", "holdout"}
BETWEEN_COLUMNS = " + "  # This stands between the names of several columns that make one text.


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
    part: str | None = None  # If several sheets were read as one, the column with this key names each row's.
    hidden: tuple[str, ...] = ()  # These keys are of a workbook's hidden columns, or of others that are as private.

    @cached_property
    def keys(self) -> list[str]:
        """The columns' keys in a row: their names, made distinct."""
        return distinct(self.header)

    def find(self, names: Iterable[str]) -> list[int]:
        wanted = set(map(fold, names))
        return [column for column, name in enumerate(self.header) if fold(name) in wanted]

    def column(self, name: str) -> int:
        """A column by its name, in any case, or by its number from 1. Its sheet may come first: Sheet2!text."""
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        matches = [column for column, known in enumerate(self.header) if known == name] or self.find([name])
        if len(matches) > 1:
            raise InputError(f"{self.name}: {len(matches)} columns are named {name!r}; give the number of one, from 1")
        if not matches and "!" in name and self.kind in ("workbook", "JSON"):
            return self.column(name.partition("!")[2])
        if not matches:
            raise MissingColumnError(f"{self.name}: no column {name!r}; the columns are {listing(self.header)}")
        return matches[0]

    def columns(self, name: str) -> list[int]:
        """One column, or several whose names are joined by `BETWEEN_COLUMNS`."""
        return list(map(self.column, [name] if self.find([name]) else name.split(BETWEEN_COLUMNS)))

    def known(self, name: str | None) -> str | None:
        """The name, if one column has it, or one has each of those that it joins."""
        names = [] if name is None else [name] if self.find([name]) else name.split(BETWEEN_COLUMNS)
        return name if all(len(self.find([each])) == 1 for each in names) else None

    def whole(self) -> "Table":
        """The table with a column for every key, however late it first appears. JSON Lines are then held in memory."""
        is_json_lines = self.kind == "JSON" and self.unit == "line"
        return from_objects(self.name, self.kind, list(self.rows)) if is_json_lines else self

    def values(self, column: int) -> list[str]:
        """The filled cells of a column in the sample."""
        return [cell for cells in self.sample if (cell := cells[column].strip())]


def open_bytes(stream: Stream, names: Collection[str], encoding: str | None) -> Table | None:
    """A workbook, a Parquet file or mail. `names` are columns to look for, which helps to find the header."""
    if typed_tables.is_parquet(stream):
        return from_objects(stream.name, "Parquet", enumerate(typed_tables.parquet_rows(stream), 1), "row")
    if mail.recognises(stream):
        return replace(from_objects(stream.name, mail.KIND, mail.rows(stream, encoding)), hidden=("Subject",))
    if not typed_tables.is_workbook(stream):
        return None
    sheets, hidden = typed_tables.workbook(stream)
    grids = {
        key: _from_grid(stream.name, "workbook", iter(rows), _folded(names), "row") for key, rows in sheets.items()
    }
    table = _one_table(grids, names, "sheet")
    return replace(table, hidden=tuple(key for column, key in enumerate(table.keys) if column in hidden))


def is_declared(text: Text, suffix: str) -> bool:
    """Whether a text file says that it is a table, by its name or by being JSON."""
    return suffix in TABLE_SUFFIXES or json_tables.is_json(text, suffix)


def looks_like_one(text: Text, names: Iterable[str]) -> bool:
    """Whether a file of any name is a chat log, has tabs between columns, or has a header with one of the `names`."""
    lines = [line for line in text.start.split("\n")[: -1 if len(text.start) == SAMPLE_BYTES else None] if line.strip()]
    return _is_tabbed(lines) or chats.recognises(text) or _starts_with_header(lines[:50], _folded(names))


def _is_tabbed(lines: Sequence[str]) -> bool:
    """Whether all rows have the same number of tabs, which do more than indent them."""
    if len(lines) < 3 or "\t" not in lines[0].strip():
        return False
    first, *widths = map(len, delimited.sample_rows(lines, delimited.Dialect("\t")))
    return len(set(widths)) == 1 and widths[0] - first in (0, 1)


def _starts_with_header(lines: Sequence[str], names: set[str]) -> bool:
    """Whether the first row has short cells, one of which has one of the `names`, above rows of the same width."""
    for separator in delimited.separators_around(lines[:10], names):
        rows = delimited.sample_rows(lines, delimited.Dialect(separator, is_spaced=True))
        for at, header in enumerate(rows[:10]):
            is_named = len(header) > 1 and bool(names & set(map(fold, header)))
            below = [len(row) == len(header) for row in rows[at + 1 :]]
            if is_named and all(len(cell.split()) < 4 for cell in header) and 2 * sum(below) > len(below):
                return at == 0 or len(rows[0]) < len(header)
    return False


def open_text(text: Text, suffix: str, names: Collection[str]) -> Table:
    """JSON, a chat log or separated values. `names` are columns to look for, which helps to find the header."""
    wanted = _folded(names)
    if json_tables.is_json(text, suffix):
        return _from_json(text, suffix, names)
    if suffix not in TABLE_SUFFIXES and chats.recognises(text):
        return from_objects(text.name, chats.KIND, chats.rows(text))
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
    forms = (
        form for name in names for each in (name, *name.split(BETWEEN_COLUMNS)) for form in (each, *each.split("!"))
    )
    return {fold(form) for form in forms if not form.isdecimal()}


def _one_table(parts: Mapping[str, Table], names: Collection[str], noun: str) -> Table:
    """A file's sheets, or its lists of rows, as one table. A name such as Sheet2!text chooses one of them."""
    wanted = [fold(each) for name in names for each in name.split(BETWEEN_COLUMNS)]
    asked = [table for key, table in parts.items() if any(name.startswith(f"{fold(key)}!") for name in wanted)]
    if len(asked) > 1:
        raise InputError(f"{asked[0].name}: name only one {noun}; to read several together, give them the same header")
    if asked or len(parts) == 1:
        return next(iter(asked or parts.values()))
    sizes = {key: sum(len(cell) for cells in table.sample for cell in cells) for key, table in parts.items()}
    named = [key for key in parts if parts[key].find(_folded(names))]
    main = max(named or parts, key=sizes.__getitem__)
    first = parts[main]
    keys = [key for key in parts if list(map(fold, parts[key].header)) == list(map(fold, first.header))]
    # Notes and codebooks are small. Where the user named the columns, a sheet that lacks them is not meant either.
    candidates = named if named and len(names) < 3 else parts
    rivals = [key for key in candidates if 4 * sizes[key] > sizes[main] or (key in named and parts[key].sample[10:])]
    texts = [{max(cells, key=len) for cells in parts[key].sample} for key in keys]
    are_copies = any(2 * len(one & other) > len(one) for one, other in permutations(texts, 2))
    are_splits = len(keys) > 1 and any(fold(key) in SPLIT_NAMES for key in keys)
    if are_copies or are_splits or not set(rivals) <= set(keys):
        example = f"{main}!{first.header[next(iter(first.find(_folded(names))), -1)]}"
        raise InputError(
            f"{first.name}: cannot tell which {noun} to read, of {listing([k for k in parts if k in keys + rivals])}, "
            f"as they differ or overlap; put its name before the column's, as in `text_column` {example!r}"
        )
    if others := [key for key in parts if key not in keys]:
        warn(f"{first.name}: read the {noun} {listing(keys)}, and passed over {listing(others)}")
    if len(keys) == 1:
        return first
    own = distinct([*first.keys, noun])[-1]
    rows = (
        (line, dict(zip(first.keys, map(row.get, parts[key].keys), strict=True)) | {own: key})
        for key in keys
        for line, row in parts[key].rows
    )
    sample = [[*cells, key] for key in keys for cells in parts[key].sample]
    return replace(first, header=[*first.header, own], sample=sample, rows=rows, part=own)


def _from_json(text: Text, suffix: str, names: Collection[str]) -> Table:
    def from_values(values: Iterable[tuple[int, Any]], unit: str) -> Iterator[Row]:
        return ((number, json_tables.as_row(f"{text.name}, {unit} {number}", value)) for number, value in values)

    def from_items(items: list[Any]) -> Table:
        if items and all(isinstance(item, list) for item in items):
            return _from_grid(text.name, "JSON", enumerate(items, 1), _folded(names), "item")
        objects = (item if isinstance(item, dict | list) else {"text": item} for item in items)
        return from_objects(text.name, "JSON", list(from_values(enumerate(objects, 1), "item")), "item")

    if json_tables.is_json_lines(text, suffix):
        return from_objects(text.name, "JSON", from_values(json_tables.line_values(text), "line"))
    parts = json_tables.parts(text, _folded(names))
    return _one_table({key: from_items(items) for key, items in parts.items()}, names, "list")


def from_objects(name: str, kind: str, rows: Iterator[Row] | list[Row], unit: str = "line") -> Table:
    """A table of rows that name their own cells."""
    start = rows if isinstance(rows, list) else list(islice(rows, SAMPLE_OBJECTS))
    header = list(dict.fromkeys(key for _, row in start for key in row))
    if not header:
        raise MissingColumnError(f"{name}: the file is empty")
    sample = [[as_text(row.get(key)) for key in header] for _, row in start[:SAMPLE_ROWS]]
    return Table(name, kind, header, sample, iter(rows) if rows is start else chain(start, rows), unit)


def _is_filled(cells: Iterable[Any]) -> bool:
    return any(as_text(cell).strip() for cell in cells)


def _from_grid(name: str, kind: str, records: Iterator[Record], names: Collection[str], unit: str = "line") -> Table:
    start = list(islice(records, SAMPLE_ROWS))
    grid = [[as_text(cell).lstrip("\ufeff") for cell in cells] for _, cells in start]  # Joined files have more marks.
    if not any(map(_is_filled, grid)):
        raise InputError(f"{name}: the file is empty")
    if grid[0][:1] == ["PT"] and all(cells[len(grid[0]) :] == [""] for cells in grid[1:] if any(cells)):
        grid[1:] = [cells[:-1] for cells in grid[1:]]  # Web of Science ends each row but the header with a separator.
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

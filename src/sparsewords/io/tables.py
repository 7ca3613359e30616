"""A table of any format as a header and rows of text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import delimited, typed_tables
from sparsewords.io.decoding import Text
from sparsewords.io.delimited import Record
from sparsewords.io.streams import Stream

TEXT_NAMES = (
    *("text", "body", "content", "sentence", "review", "message", "comment", "description"),
    *("document", "tweet", "abstract", "question", "transcript"),
)
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json")
SAMPLE_ROWS = 200


class MissingColumnError(InputError):
    """A table has no such column."""


def is_typed_table(stream: Stream) -> bool:
    old_excel = stream.suffix == ".xls" and stream.head.startswith(b"\xd0\xcf\x11\xe0")
    return stream.is_workbook or old_excel or bool(re.match(rb"PAR1[\x00-\x1f]", stream.head))


def is_json(lines: Sequence[str]) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', "\n".join(lines[:20])))


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s*", cell))


def _fold(name: str) -> str:
    return name.strip().casefold()


def _spelled(names: Iterable[str]) -> list[str]:
    """Less the columns that are given by number."""
    return [name for name in names if not name.isdecimal()]


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


class Table:
    """Rows that can be read once. `sample` holds the first of them, for guessing columns."""

    def __init__(self, name: str, records: Iterator[Record], kind: str, names: Sequence[str] = ()) -> None:
        self.name, self.kind = name, kind
        self.unit = "row" if kind in ("workbook", "Parquet") else "line"
        self._records = records
        self._start = list(islice(records, SAMPLE_ROWS))
        if not any(_filled(cells) for _, cells in self._start):
            raise InputError(f"{name}: the file is empty")
        self.header_is_certain = self._start[0][0] == 0
        at = 0 if self.header_is_certain else self._find_header(names)
        titles = sum(bool(_filled(cells)) for _, cells in self._start[:at])
        self._header_record, self._start = self._start[at], self._start[at + 1 :]
        self.header = [cell.strip() for cell in self._header_record[1]]
        self.has_header = True
        self.blank_rows = 0
        self.title_rows = titles

    def _find_header(self, names: Sequence[str]) -> int:
        """Titles and notes above the header fill fewer cells than the rows below do."""
        rows = [cells for _, cells in self._start]
        width, wanted = delimited.usual_width(rows)[0], set(map(_fold, _spelled(names)))
        filled = [i for i, cells in enumerate(rows) if _filled(cells)]
        full = [i for i in filled if _filled(rows[i]) >= min(2, width)] or filled
        usual = sorted(_filled(rows[i]) for i in full)[len(full) // 2]
        first = next((i for i in full if len(rows[i]) == width and _filled(rows[i]) >= usual - 1), full[0])
        for i in (*full[:30], *filled[:30]):
            named = [c for c, cell in enumerate(rows[i]) if _fold(cell) in wanted]
            # A name is a value if it comes again further down; and below the first row, one guessed name may be too.
            recurs = any(row != rows[i] and row[c : c + 1] == [rows[i][c]] for c in named for row in rows[i:])
            convincing = i <= first or len(named) >= min(2, len(wanted))
            if named and convincing and not recurs and (len(rows[i]) > 1 or width == 1):
                self.header_is_certain = True
                if i > first:
                    warn(
                        f"{self.name}, {self.unit} {self._start[i][0]}: took this for the header, "
                        "and skipped the rows above"
                    )
                return i
        return first

    @property
    def sample(self) -> list[list[str]]:
        return [cells for _, cells in self._start if len(cells) >= len(self.header) and _filled(cells)]

    def header_is_data(self) -> None:
        """Take the header as the first row, and call the columns 1, 2, ..."""
        self._start.insert(0, self._header_record)
        self.header, self.has_header = [str(number) for number in range(1, len(self.header) + 1)], False

    def settle_header(self, text_column: int) -> None:
        """A header that reads like the texts below it is the first of them."""
        name = self.header[text_column]
        like_text = len(name.split()) >= min(4, self.words_per_cell(text_column) / 2 + 1) or name.endswith((".", "!"))
        if not self.header_is_certain and like_text:
            self.header_is_data()

    def find(self, names: Iterable[str]) -> list[int]:
        wanted = set(map(_fold, names))
        return [column for column, name in enumerate(self.header) if _fold(name) in wanted]

    def column(self, name: str) -> int:
        """A column by its name, in any case, or by its number from 1."""
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        matches = [i for i, known in enumerate(self.header) if known == name] or self.find([name])
        if len(matches) > 1:
            raise InputError(f"{self.name}: {len(matches)} columns are named {name!r}; give the number of one, from 1")
        if matches:
            return matches[0]
        raise MissingColumnError(f"{self.name}: no column {name!r}; the columns are {listing(self.header)}")

    def words_per_cell(self, column: int) -> float:
        rows = self.sample
        return sum(len(cells[column][:2000].split()) for cells in rows) / max(1, len(rows))

    def known(self, name: str | None) -> str | None:
        """The name, if a column has it."""
        return name if name is not None and len(self.find([name])) == 1 else None

    def text_column(self, name: str | None, taken: Sequence[int] = ()) -> int:
        """The named column; or, with no name, the one that obviously holds the text."""
        if name is not None:
            return self.column(name)
        free = [column for column in range(len(self.header)) if column not in taken]
        for known in (["text"], TEXT_NAMES):
            if len(matches := [column for column in self.find(known) if column in free]) == 1:
                return matches[0]
        lengths = sorted(((self.words_per_cell(column), column) for column in free), reverse=True)
        if len(lengths) == 1 or (lengths and lengths[0][0] >= max(2.5, 2 * lengths[1][0])):
            return lengths[0][1]
        raise MissingColumnError(
            f"{self.name}: cannot tell which column holds the text; give --text-column, one of {listing(self.header)}"
        )

    def rows(self, keep_blank: bool = False) -> Iterator[Record]:
        """Each row, with exactly the header's number of cells."""
        width, repeats = len(self.header), []
        named = max((i + 1 for i, name in enumerate(self.header) if name), default=width)
        for line, cells in chain(self._start, self._records):
            if not any(cell.strip() for cell in cells):
                is_row = len(cells) > 1 or self.kind in ("JSON", "Parquet")  # and not just an empty line
                self.blank_rows += is_row
                if keep_blank and (is_row or width == 1):
                    yield line, [""] * width
            elif len(cells) < named or (len(cells) > width and _filled(cells[width:])):
                advice = "; put quotes round a cell that holds the separator" if len(cells) > width else ""
                raise InputError(
                    f"{self.name}, {self.unit} {line}: {plural(len(cells), 'field')}, but the "
                    f"{'header' if self.has_header else 'first row'} has {width} ({excerpt(cells[0])}){advice}"
                )
            elif self.has_header and width > 1 and [cell.strip("\ufeff ") for cell in cells] == self.header:
                repeats.append(line)
            else:
                yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
        if repeats:
            warn(f"{self.name}, {self.unit} {repeats[0]}: skipped {plural(len(repeats), 'repeat')} of the header")


def table_from_lines(name: str, lines: Iterator[str], names: Sequence[str] = ()) -> Table:
    """JSON or separated values. `names` are columns to look for, which helps to find the header."""
    start, names = list(islice(lines, SAMPLE_ROWS)), _spelled(names)
    if is_json(start):
        is_array = bool(re.match(r"\s*(\[|\{[ \t]*\n)", "\n".join(start[:20])))  # or one object over several lines
        return Table(name, typed_tables.json_records(name, chain(start, lines), is_array), "JSON")
    if start and (declared := re.fullmatch(r'"?sep=([^"\w])"?', start[0])):  # Excel's convention
        return Table(name, delimited.records(name, chain(start[1:], lines), declared[1], 2), "separated values", names)
    first = next((line for line in start if line.strip()), "")
    lone_column = _fold(first).strip('"') in map(_fold, names) and not _names_below(start, names)
    separator = None if lone_column else delimited.find_separator(start, names)
    if separator is None:
        split = delimited.quoted_records if delimited.has_quoted_newline(start) else delimited.records
        joined = ((n, ["\t".join(cells)]) for n, cells in split(name, chain(start, lines), "\t", 1))
        return Table(name, joined, "one column", names)
    return Table(name, delimited.records(name, chain(start, lines), separator), "separated values", names)


def _names_below(lines: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a wider header follows, which makes the first line a title."""
    wanted = set(map(_fold, names))
    rows = (re.split(f"[{delimited.SEPARATORS}]", line) for line in lines[1:10])
    return any(len(cells) > 1 and wanted & {_fold(cell).strip('"') for cell in cells} for cells in rows)


def open_table(stream: Stream, encoding: str | None = None, names: Sequence[str] = ()) -> Table:
    if not is_typed_table(stream):
        return table_from_lines(stream.name, Text(stream, encoding).lines(), names)
    if stream.head.startswith(b"PAR1"):
        return Table(stream.name, typed_tables.parquet_records(stream), "Parquet")
    return Table(stream.name, typed_tables.workbook_records(stream, names), "workbook", names)

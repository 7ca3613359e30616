"""A table of any format as a header and rows of text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sparsewords.errors import InputError, excerpt, listing, plural, warn
from sparsewords.files import delimited, typed_tables
from sparsewords.files.decoding import Text
from sparsewords.files.delimited import Record
from sparsewords.files.streams import Stream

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
        self._header_record, self._start = self._start[at], self._start[at + 1 :]
        self.header = [cell.strip() for cell in self._header_record[1]]
        self.has_header = True
        self.blank_rows = 0

    def _find_header(self, names: Sequence[str]) -> int:
        """Titles and notes above the header fill fewer cells than the rows below do."""
        rows = [cells for _, cells in self._start]
        width = delimited.usual_width(rows)[0]
        wanted = set(map(_fold, names))
        full = [i for i, cells in enumerate(rows) if _filled(cells) >= min(2, width)] or [
            i for i, cells in enumerate(rows) if _filled(cells)
        ]
        for candidates in (full, range(len(rows))):
            for i in candidates[:30]:
                if wanted & set(map(_fold, rows[i])) and (len(rows[i]) > 1 or width == 1):
                    self.header_is_certain = True
                    return i
        usual = sorted(_filled(rows[i]) for i in full)[len(full) // 2]
        return next((i for i in full if len(rows[i]) == width and _filled(rows[i]) >= usual - 1), full[0])

    @property
    def sample(self) -> list[list[str]]:
        return [cells for _, cells in self._start if len(cells) >= len(self.header) and _filled(cells)]

    def header_is_data(self) -> None:
        """Take the header as the first row, and call the columns 1, 2, ..."""
        self._start.insert(0, self._header_record)
        self.header, self.has_header = [str(number) for number in range(1, len(self.header) + 1)], False

    def settle_header(self, text_column: int) -> None:
        """A header that reads like the texts below it is the first of them."""
        words = len(self.header[text_column].split())
        if not self.header_is_certain and words >= min(4, self.words_per_cell(text_column) / 2 + 1):
            self.header_is_data()

    def find(self, names: Iterable[str]) -> list[int]:
        wanted = set(map(_fold, names))
        return [column for column, name in enumerate(self.header) if _fold(name) in wanted]

    def column(self, name: str) -> int:
        """A column by its name, in any case, or by its number from 1."""
        matches = [i for i, known in enumerate(self.header) if known == name] or self.find([name])
        if len(matches) > 1:
            raise InputError(f"{self.name}: {len(matches)} columns are named {name!r}; give the number of one, from 1")
        if matches:
            return matches[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise MissingColumnError(f"{self.name}: no column {name!r}; the columns are {listing(self.header)}")

    def words_per_cell(self, column: int) -> float:
        rows = self.sample
        return sum(len(cells[column][:2000].split()) for cells in rows) / max(1, len(rows))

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
    start = list(islice(lines, SAMPLE_ROWS))
    if is_json(start):
        is_array = "".join(start[:20]).lstrip().startswith("[")
        return Table(name, typed_tables.json_records(name, chain(start, lines), is_array), "JSON")
    if start and (declared := re.fullmatch(r'"?sep=([^"\w])"?', start[0])):  # Excel's convention
        return Table(name, delimited.records(name, chain(start[1:], lines), declared[1], 2), "separated values", names)
    first = next((line for line in start if line.strip()), "")
    lone_column = _fold(first).strip('"') in map(_fold, names) and not _names_below(start, names)
    separator = None if lone_column else delimited.find_separator(start, names)
    if separator is None:
        joined = ((n, ["\t".join(cells)]) for n, cells in delimited.records(name, chain(start, lines), "\t"))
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

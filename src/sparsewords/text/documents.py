"""What every reader yields: a text, the other columns of its row, and where it came from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, repeat
from typing import Any, NamedTuple

from sparsewords.io.cells import as_text
from sparsewords.io.tables import BETWEEN_COLUMNS, Table

# What programs, forums and citation indexes write where there is no text.
_NO_TEXT = re.compile(
    r"\s*(?:None|NaT|\\N|(?i:#?n/?a|n\.a\.|<na>|nan|\(?null\)?|#(?:name\?|value!|ref!|error!)|no abstract available\.?"
    r"|\[ ?(?:removed|deleted)(?: by \w+)? ?\]|\[(?:no abstract|abstract not)(?: available)?\.?\])"
    r"|<@\w+> has (?:joined|left) the channel)\s*"
)


@dataclass
class Origin:
    """One file, filled in as it is read."""

    name: str
    kind: str = "text"
    encoding: str | None = None
    column: str | None = None  # The name of the text's column, in a table.
    text_keys: Sequence[str] = ()  # A row has its text under these keys.
    part: str | None = None  # If several sheets were read as one, a row names its own under this key.
    hidden: Sequence[str] = ()  # A report does not show the columns with these keys by itself.
    skipped_rows: int = 0
    unit: str = "line"  # What a document's `line` counts: in a workbook, for one, it is a row.
    repairs: dict[str, int] = field(default_factory=dict)  # Each fault that was mended, with its first line.


class Document(NamedTuple):
    """A row of a table, a paragraph of a page, or a run of lines of plain text."""

    origin: Origin
    line: int
    text: str
    columns: Mapping[str, Any] = {}  # The whole row, with the types that the file gave its cells.
    tokens: list[str] | None = None  # The caller's own tokens, which stand in place of the text.

    @property
    def place(self) -> str:
        part = f" of {self.cell(self.origin.part)}" if self.origin.part else ""
        return f"{self.origin.unit} {self.line}{part}" if self.line else self.origin.name

    def lines(self) -> Iterable[tuple[int, str | list[str]]]:
        """What a reader would call its lines, with their numbers. A row of a table is one, however many it holds."""
        if self.tokens is not None or self.origin.column:
            return [(self.line, self.text if self.tokens is None else self.tokens)]
        numbers = count(self.line) if self.origin.kind == "text" else repeat(self.line)
        return zip(numbers, self.text.split("\n"), strict=False)

    def other_cells(self) -> dict[str, str]:
        return {key: self.cell(key) for key in self.columns if key not in self.origin.text_keys}

    def cell(self, key: str) -> str:
        """A column as text. A spreadsheet shows its booleans, and exports them, in capitals."""
        value = self.columns.get(key)
        return str(value).upper() if isinstance(value, bool) and self.origin.kind == "workbook" else as_text(value)


def text_in(cell: object) -> str:
    """A mark such as NA or [removed] stands for no text."""
    text = as_text(cell)
    return "" if len(text) < 50 and _NO_TEXT.fullmatch(text) else text


def with_newlines(text: str) -> str:
    """A text from Python, with the line ends that it would have if read from a file."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def table_documents(table: Table, columns: Sequence[int], origin: Origin | None = None) -> Iterator[Document]:
    """A document for every row, with a line of text from each of the `columns`."""
    origin = origin or Origin(table.name)
    origin.kind = table.kind
    origin.unit = table.unit
    origin.column = BETWEEN_COLUMNS.join(table.header[column] or str(column + 1) for column in columns)
    origin.text_keys = keys = [table.keys[column] for column in columns]
    origin.part = table.part
    origin.hidden = table.hidden

    def text_of(row: Mapping[str, Any]) -> str:
        return "\n".join(text for key in keys if (text := text_in(row.get(key))))

    return (Document(origin, line, text_of(row), row) for line, row in table.rows)

"""What every reader yields: a text, the other columns of its row, and where it came from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, repeat
from typing import Any, NamedTuple

from sparsewords.io.cells import as_text
from sparsewords.io.tables import Table


@dataclass
class Origin:
    """One file, filled in as it is read."""

    name: str
    kind: str = "text"
    encoding: str | None = None
    column: str | None = None  # The name of the text's column, in a table.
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
        return f"{self.origin.unit} {self.line}" if self.line else self.origin.name

    def lines(self) -> Iterable[tuple[int, str | list[str]]]:
        """What a reader would call its lines, with their numbers. A row of a table is one, however many it holds."""
        if self.tokens is not None or self.origin.column:
            return [(self.line, self.text if self.tokens is None else self.tokens)]
        numbers = count(self.line) if self.origin.kind == "text" else repeat(self.line)
        return zip(numbers, self.text.split("\n"), strict=False)

    def cell(self, key: str) -> str:
        """A column as text. A spreadsheet shows its booleans, and exports them, in capitals."""
        value = self.columns.get(key)
        return str(value).upper() if isinstance(value, bool) and self.origin.kind == "workbook" else as_text(value)


def table_documents(table: Table, column: int, origin: Origin | None = None) -> Iterator[Document]:
    """A document for every row, with its text from `column`."""
    origin = origin or Origin(table.name)
    origin.kind = table.kind
    origin.unit = table.unit
    origin.column = table.header[column] or str(column + 1)
    key = table.keys[column]
    return (Document(origin, line, as_text(row.get(key)), row) for line, row in table.rows)

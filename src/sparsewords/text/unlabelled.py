"""Texts to be labelled: the rows of a table, or the lines of a plain file. No row is ever skipped."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sparsewords._core.errors import warn
from sparsewords.io import delimited, json_tables, pipes, tables
from sparsewords.io.cells import fold
from sparsewords.io.decoding import Text
from sparsewords.io.kinds import kind_of
from sparsewords.io.streams import Stream, is_packed
from sparsewords.io.tables import Table
from sparsewords.text import columns, fasttext
from sparsewords.text.documents import Document, table_documents


def _starts_with_header(text: Text, names: Sequence[str]) -> bool:
    """Whether the first row has short cells, one of which names the text column, above rows of the same width."""
    lines = text.start.split("\n")[:50]
    wanted = set(map(fold, names))
    for separator in delimited.separators_around(lines[:10], wanted):
        rows = delimited.sample_rows(lines, delimited.Dialect(separator, is_spaced=True))
        for at, header in enumerate(rows[:10]):
            is_named = len(header) > 1 and bool(wanted & set(map(fold, header)))
            below = [len(row) == len(header) for row in rows[at + 1 :]]
            if is_named and all(len(cell.split()) < 4 for cell in header) and 2 * sum(below) > len(below):
                return at == 0 or len(rows[0]) < len(header)
    return False


def read_unlabelled(
    stream: Stream, text_column: str | None, usual_column: str | None, encoding: str | None
) -> tuple[Table, Iterator[Document]]:
    """The table and its rows. `usual_column` is taken if the table has it, and no other is asked for."""
    text_names = [text_column] if text_column else [*columns.TEXT_NAMES, *filter(None, [usual_column])]
    names = text_names if text_column else [*text_names, *columns.LABEL_NAMES]
    if tables.is_typed(stream):
        table = tables.open_typed(stream, names)
    else:
        text = Text(stream, encoding)
        if fasttext.recognises(text):
            table = fasttext.as_table(text)
            return table, table_documents(table, 1)
        is_declared = text_column or tables.is_declared(text, stream.suffix)
        if not text.start.strip() or not (is_declared or _starts_with_header(text, text_names)):
            table = Table(text.name, "text", ["text"], [], enumerate(({"text": line} for line in text.lines()), 1))
            return table, table_documents(table, 0)
        table = tables.open_text(text, stream.suffix, names)
    column = columns.text_column(table, text_column or table.known(usual_column))
    if text_column is None and not table.has_header and len(table.header) > 1:
        warn(f"{table.name}: read the text from column {column + 1} alone; for whole lines, name the file .txt")
    return table, table_documents(table, column)


def has_a_text_a_line(start: bytes, text_column: str | None, usual_column: str | None) -> bool:
    """Whether input that starts so is plain lines or JSON Lines. Any other table must be read as a whole."""
    if b"\0" in start or kind_of(start) or is_packed(start):
        return False
    lines = start.decode("utf-8-sig", "replace").strip().split("\n")[:10]
    if re.match(r'\[\s*($|[{\["])|\{\s*($|")', lines[0]):
        return bool(re.fullmatch(r'\{\s*".*\}\s*', lines[0]))
    names = set(map(fold, [*columns.TEXT_NAMES, *filter(None, [usual_column])]))
    has_header = any(
        all(len(cell.split()) < 4 for cell in line.split(separator))
        for line in lines
        for separator in delimited.separators_around([line], names)
    )
    return not text_column and fasttext.PREFIX not in lines[0] and not has_header


def read_as_it_comes(
    pipe: pipes.Pipe, text_column: str | None, usual_column: str | None, encoding: str | None
) -> tuple[Table, Iterator[list[Document]]]:
    """The table, and each batch of its rows as soon as it has arrived. `has_a_text_a_line` must hold."""

    def as_text(data: bytes) -> Text:
        return Text(Stream(pipes.NAME, io.BytesIO(data)), encoding)

    is_json = as_text(pipe.start).start.lstrip().startswith("{")
    table = Table(pipes.NAME, "text", ["text"], [], iter(()))
    column = 0
    if is_json:
        table = tables.open_text(as_text(pipe.start), ".jsonl", ())
        column = columns.text_column(table, text_column or table.known(usual_column))

    def rows_of(text: Text, first: int) -> Iterator[tables.Row]:
        if not is_json:
            return enumerate(({"text": line} for line in text.lines()), first)
        values = json_tables.line_values(text, first)
        return ((line, json_tables.as_row(f"{pipes.NAME}, line {line}", value)) for line, value in values)

    def batches() -> Iterator[list[Document]]:
        line = 1
        for burst in pipe.bursts():
            yield list(table_documents(replace(table, rows=rows_of(as_text(burst), line)), column))
            line += burst.count(b"\n")

    return table, batches()

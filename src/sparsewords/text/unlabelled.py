"""Texts to be labelled: the rows of a table, or the lines of a plain file. No row is ever skipped."""

import io
import re
from collections.abc import Iterator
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


def read_unlabelled(
    stream: Stream, text_column: str | None, usual_column: str | None, encoding: str | None, needs_header: bool
) -> tuple[Table, Iterator[Document]]:
    """The table and its rows. `usual_column` is taken if the table has it, and no other is asked for.

    `needs_header` says that the header must have every column before a row is read.
    """
    text_names = [text_column] if text_column else [*columns.TEXT_NAMES, *filter(None, [usual_column])]
    names = text_names if text_column else [*text_names, *columns.LABEL_NAMES]
    if not (table := tables.open_bytes(stream, names, encoding)):
        text = Text(stream, encoding)
        if fasttext.recognises(text):
            table = fasttext.as_table(text)
            return table, table_documents(table, [1])
        is_declared = text_column or tables.is_declared(text, stream.suffix)
        if not text.start.strip() or not (is_declared or tables.looks_like_one(text, text_names)):
            table = Table(text.name, "text", ["text"], [], enumerate(({"text": line} for line in text.lines()), 1))
            return table, table_documents(table, [0])
        table = tables.open_text(text, stream.suffix, names)
    table = table.whole() if needs_header else table
    chosen = columns.text_columns(table, text_column or table.known(usual_column))
    if text_column is None and not table.has_header and len(table.header) > 1 and stream.suffix == ".csv":
        warn(f"{table.name}: read the text from column {chosen[0] + 1} alone; for whole lines, name the file .txt")
    return table, table_documents(table, chosen)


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
    chosen = [0]
    if is_json:
        table = tables.open_text(as_text(pipe.start), ".jsonl", ())
        chosen = columns.text_columns(table, text_column or table.known(usual_column))

    def rows_of(text: Text, first: int) -> Iterator[tables.Row]:
        if not is_json:
            return enumerate(({"text": line} for line in text.lines()), first)
        values = json_tables.line_values(text, first)
        return ((line, json_tables.as_row(f"{pipes.NAME}, line {line}", value)) for line, value in values)

    def batches() -> Iterator[list[Document]]:
        line = 1
        for burst in pipe.bursts():
            yield list(table_documents(replace(table, rows=rows_of(as_text(burst), line)), chosen))
            line += burst.count(b"\n")

    return table, batches()

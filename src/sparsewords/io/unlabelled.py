"""Texts to be labelled: the rows of a table, or the lines of a plain file. No row is ever skipped."""

import io
import os
import re
import select
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from sparsewords._core.errors import InputError, warn
from sparsewords.io import delimited, formats, json_tables
from sparsewords.io.documents import Document, table_documents
from sparsewords.io.formats import File
from sparsewords.io.streams import HEAD_BYTES, MAX_LINE, Stream, Text, is_packed, kind_of
from sparsewords.io.tables import LABEL_NAMES, TEXT_NAMES, Row, Table, choose_text_columns, fold, rough_words

# --- Standard input that arrives a little at a time, from a person or from a program that waits for each answer.

NAME = "standard input"
PAUSE_SECONDS = 0.2


def is_pipe() -> bool:
    """Whether standard input is a pipe, a socket or a terminal that can be watched for a pause."""
    try:
        return os.name == "posix" and not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError):
        return False


class Pipe(io.RawIOBase):
    """`start` has what came before the first pause at a line's end. `is_waiting` is false if there was no pause."""

    def __init__(self) -> None:
        self._number = sys.stdin.fileno()
        self.start = b""
        self.is_waiting = False
        self._has_ended = False
        while not self.is_waiting and len(self.start) < HEAD_BYTES and (data := self._next(HEAD_BYTES)):
            self.start += data
            self.is_waiting = data.endswith(b"\n") and not select.select([self._number], [], [], PAUSE_SECONDS)[0]
        self._unread = self.start

    def _next(self, size: int) -> bytes:
        data = b"" if self._has_ended else os.read(self._number, size)
        self._has_ended = not data  # A terminal would wait for a second Ctrl-D.
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        data = self._unread[: len(buffer)] or self._next(len(buffer))
        self._unread = self._unread[len(data) :]
        buffer[: len(data)] = data
        return len(data)

    def as_file(self) -> IO[bytes]:
        return io.BufferedReader(self)

    def bursts(self) -> Iterator[bytes]:
        """Whole lines, as many as have arrived each time."""
        rest = b""
        while data := self.read(HEAD_BYTES):
            lines, end, rest = (rest + data).rpartition(b"\n")
            if len(rest) > MAX_LINE:
                raise InputError(f"{NAME}: a line of more than {MAX_LINE:,} characters")
            if end:
                yield lines + end
        if rest:
            yield rest


# --- The rows.


def _line_rows(text: Text, first: int) -> Iterator[Row]:
    return enumerate(({"text": line} for line in text.lines()), first)


def read_unlabelled(
    stream: Stream, text_column: str | None, usual_column: str | None, encoding: str | None, needs_header: bool
) -> tuple[Table, Iterator[Document]]:
    """The table and its rows. `usual_column` is taken if the table has it, and no other is asked for.

    `needs_header` says that the header must have every column before a row is read.
    """
    text_names = [text_column] if text_column else [*TEXT_NAMES, *filter(None, [usual_column])]
    file = File(stream, encoding, text_names, () if text_column else LABEL_NAMES, has_labels=True)
    found = formats.table_format_of(file)
    if found is None and not (text_column and file.text.start.strip()):
        table = Table(stream.name, "text", ["text"], [], _line_rows(file.text, 1))
        return table, table_documents(table, [0])
    table = (found or formats.SEPARATED).read(file)
    if table.kind == formats.FASTTEXT:
        return table, table_documents(table, [1])
    table = table.whole() if needs_header else table
    chosen = choose_text_columns(table, text_column or table.known(usual_column))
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
    names = set(map(fold, [*TEXT_NAMES, *filter(None, [usual_column])]))
    has_header = any(
        all(rough_words(cell) < 4 for cell in line.split(separator))
        for line in lines
        for separator in delimited.separators_around([line], names)
    )
    return not text_column and formats.LABEL_PREFIX not in lines[0] and not has_header


def read_as_it_comes(
    pipe: Pipe, text_column: str | None, usual_column: str | None, encoding: str | None
) -> tuple[Table, Iterator[list[Document]]]:
    """The table, and each batch of its rows as soon as it has arrived. `has_a_text_a_line` must hold."""

    def decoded(data: bytes) -> Text:
        return Text(Stream(NAME, io.BytesIO(data)), encoding)

    is_json = decoded(pipe.start).start.lstrip().startswith("{")
    table = Table(NAME, "text", ["text"], [], iter(()))
    chosen = [0]
    if is_json:
        table = json_tables.json_table(decoded(pipe.start), ".jsonl", ())
        chosen = choose_text_columns(table, text_column or table.known(usual_column))

    def rows_of(text: Text, first: int) -> Iterator[Row]:
        if not is_json:
            return _line_rows(text, first)
        values = json_tables.line_values(text, first)
        return ((line, json_tables.as_row(f"{NAME}, line {line}", value)) for line, value in values)

    def batches() -> Iterator[list[Document]]:
        line = 1
        for burst in pipe.bursts():
            yield list(table_documents(replace(table, rows=rows_of(decoded(burst), line)), chosen))
            line += burst.count(b"\n")

    return table, batches()

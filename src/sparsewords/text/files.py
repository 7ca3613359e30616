"""One file of a corpus as documents, whether it is plain text, a table or a page with markup."""

import codecs
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sparsewords._core.errors import InputError, MissingExtraError, plural, warn
from sparsewords.io import chats, mail, tables
from sparsewords.io.decoding import NotTextError, Text
from sparsewords.io.prose import registry
from sparsewords.io.shards import Shard
from sparsewords.io.streams import Stream, is_packed
from sparsewords.text import columns, repairs
from sparsewords.text.blocks import blocks
from sparsewords.text.documents import Document, Origin, table_documents
from sparsewords.text.tokenizer import Tokenizer


class ReadOptions(NamedTuple):
    text_column: columns.TextColumns = None
    encoding: str | None = None
    verbatim: bool = False  # Markup is read as text, and nothing is repaired.


class FileReader:
    """Reads files one after another, and keeps in `origins` how each was read."""

    def __init__(self, options: ReadOptions, tokenizer: Tokenizer, keeps_empty_rows: bool = False) -> None:
        self._keeps_empty_rows = keeps_empty_rows
        self._options = options
        self._column = columns.one_name(options.text_column)
        self._names = columns.TEXT_NAMES if self._column is None else [self._column]
        self._repairs = tokenizer.normalises and not options.verbatim  # The other tokenizers promise to change nothing.
        self.origins: list[Origin] = []

    def documents(self, stream: Stream) -> Iterator[Document]:
        """Each one's text ends with a line end, unless a very long line goes on in the next."""
        origin = Origin(stream.name)
        self.origins.append(origin)
        try:
            return self._open(stream, origin)
        except (NotTextError, MissingExtraError, tables.MissingColumnError) as error:
            if not stream.found:
                raise
            origin.kind = "skipped"  # A folder may hold pictures or a catalogue beside its texts.
            warn(f"skipped {error}")
            return iter(())

    def shard_documents(self, shards: Iterable[Shard]) -> Iterator[Document]:
        """A worker's part of a corpus."""
        for shard in shards:
            if shard.is_whole:
                for stream in shard.streams():
                    yield from self.documents(stream)
            else:
                with shard.open() as stream:
                    self.origins.append(Origin(stream.name))
                    yield from self._plain(self.origins[-1], Text(stream, self._options.encoding))

    def is_divisible(self, stream: Stream) -> bool:
        """Whether it is plain UTF-8 text whose lines stand alone, which can be read from anywhere."""
        if is_packed(stream.head):
            return False
        try:
            with warnings.catch_warnings(action="ignore"):  # The worker that reads the file will warn.
                text = Text(stream, self._options.encoding)
        except InputError:
            return False
        if codecs.lookup(text.encoding).name != "utf-8" or self._is_table(stream, text):
            return False
        is_prose = not self._options.verbatim and (mail.recognises(stream) or registry.from_text(text, stream.suffix))
        return not is_prose and not (self._repairs and repairs.spans_lines(text.start))

    def repaired(self, document: Document) -> Iterator[Document]:
        """A cell, a paragraph or a caller's text, in blocks that all have the document's own line."""
        origin = document.origin
        for _, text in blocks(origin.name, document.line, [document.text]):
            if self._repairs:
                text, faults = repairs.repair(text, is_typeset=origin.kind == "PDF")
                for fault in faults:
                    origin.repairs.setdefault(fault, document.line)
            yield Document(origin, document.line, text, document.columns)

    def _open(self, stream: Stream, origin: Origin) -> Iterator[Document]:
        _, encoding, verbatim = self._options
        if not (verbatim and mail.recognises(stream)) and (table := tables.open_bytes(stream, self._names, encoding)):
            return self._rows(stream, origin, table)
        if prose := registry.from_bytes(stream):
            return self._prose(origin, prose)
        text = Text(stream, encoding)
        origin.encoding = text.encoding
        if not verbatim and (prose := registry.from_text(text, stream.suffix)):
            return self._prose(origin, prose)
        if self._is_table(stream, text):
            return self._rows(stream, origin, tables.open_text(text, stream.suffix, self._names))
        return self._plain(origin, text)

    def _is_table(self, stream: Stream, text: Text) -> bool:
        if not text.start.strip():
            return False
        if tables.is_declared(text, stream.suffix) or (self._column and not stream.found):
            return True
        return bool(self._column or not self._options.verbatim) and tables.looks_like_one(text, self._names)

    def _plain(self, origin: Origin, text: Text) -> Iterator[Document]:
        for line, block in blocks(origin.name, 1, text.chunks()):
            if self._repairs:
                block, faults = repairs.repair(block)
                for fault, lines_before in faults.items():
                    origin.repairs.setdefault(fault, line + lines_before)
            yield Document(origin, line, block)
        origin.encoding = text.encoding

    def _prose(self, origin: Origin, prose: registry.Prose) -> Iterator[Document]:
        origin.kind = prose.kind
        origin.unit = prose.unit
        has_text = False
        for line, text in prose.parts:
            has_text = has_text or bool(text.strip())
            yield from self.repaired(Document(origin, line, text))
        if not has_text:
            warn(f"{origin.name}: it holds no prose; if its words are in its markup, give `verbatim`")

    def _rows(self, stream: Stream, origin: Origin, table: tables.Table) -> Iterator[Document]:
        is_beside_tables = stream.found and table.kind in (mail.KIND, chats.KIND)
        chosen = columns.announced_text_columns(table, table.known(self._column) if is_beside_tables else self._column)
        return self._with_text(origin, table, table_documents(table, chosen, origin))

    def _with_text(self, origin: Origin, table: tables.Table, documents: Iterator[Document]) -> Iterator[Document]:
        for document in documents:
            if document.text.strip():
                yield from self.repaired(document)
            elif self._keeps_empty_rows:
                yield document
            elif table.kind != "one column":
                origin.skipped_rows += 1
        if origin.skipped_rows:
            rows = plural(origin.skipped_rows, "row")
            warn(f"{origin.name}: skipped {rows} with no text in the column {origin.column!r}")
        origin.skipped_rows += table.title_rows


def report_on(name: str, options: ReadOptions, origins: Sequence[Origin]) -> None:
    """Once a corpus is read, say what was repaired: one warning for each kind of fault, however many files had it."""
    if options.text_column and not any(origin.column for origin in origins):
        raise InputError(f"{name}: no file has a column {columns.one_name(options.text_column)!r}")
    for fault, remedy in repairs.REMEDIES.items():
        if faulty := [origin for origin in origins if fault in origin.repairs]:
            first = faulty[0]
            others = f" and in {plural(len(faulty) - 1, 'other file')}" if len(faulty) > 1 else ""
            where = f"{first.name}, {first.unit} {first.repairs[fault]}"
            warn(f"{where}: {remedy}, from here on{others}; `verbatim` leaves the text as it is")

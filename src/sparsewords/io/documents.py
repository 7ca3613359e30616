"""Files and texts as `Document`s: each is a text, the other columns of its row, and where it came from."""

import codecs
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sparsewords._core.errors import InputError, MissingExtraError, excerpt, plural, warn, without_credentials
from sparsewords._core.options import Options, option, yes_or_no
from sparsewords.io import formats, repairs
from sparsewords.io.formats import File, ProseFormat, TableFormat
from sparsewords.io.shards import Shard, is_url
from sparsewords.io.streams import (
    NotTextError,
    PathLike,
    Stream,
    Text,
    check_encoding,
    check_readable,
    is_packed,
    streams,
    text_blocks,
)
from sparsewords.io.tables import (
    BETWEEN_COLUMNS,
    TEXT_NAMES,
    MissingColumnError,
    Table,
    announced_text_columns,
    as_text,
)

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


# --- One file as documents, whether it is plain text, a table or a page with markup.


TextColumns: TypeAlias = str | Sequence[str] | None


def one_name(names: TextColumns) -> str | None:
    """Inside the package, and in a saved classifier, several columns that make one text have one name."""
    return names if names is None or isinstance(names, str) else BETWEEN_COLUMNS.join(map(str, names)) or None


@dataclass(frozen=True, kw_only=True)
class EncodingOptions(Options):
    encoding: str | None = option(None, "The encoding of the files. Default: detected.", check_encoding)


@dataclass(frozen=True, kw_only=True)
class TableOptions(EncodingOptions):
    text_column: TextColumns = option(
        None,
        "In a table, the column of texts: its name, or its number from 1. Several make one text. Default: guessed.",
    )


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TableOptions):
    verbatim: bool = option(False, "Read markup as text, and repair nothing, such as hyphens at line ends.", yes_or_no)


class FileReader:
    """Reads files one after another, and keeps in `origins` how each was read."""

    def __init__(self, options: ReadOptions, may_repair: bool, keeps_empty_rows: bool = False) -> None:
        """`may_repair` is false for a tokenizer that promises to change nothing."""
        self._keeps_empty_rows = keeps_empty_rows
        self._options = options
        self._column = one_name(options.text_column)
        self._repairs = may_repair and not options.verbatim
        self.origins: list[Origin] = []

    def documents(self, stream: Stream) -> Iterator[Document]:
        """Each one's text ends with a line end, unless a very long line goes on in the next."""
        origin = Origin(stream.name)
        self.origins.append(origin)
        try:
            return self._open(stream, origin)
        except (NotTextError, MissingExtraError, MissingColumnError) as error:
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
        file = self._file(stream)
        try:
            with warnings.catch_warnings(action="ignore"):  # The worker that reads the file will warn.
                if is_packed(stream.head) or self._format_of(file):
                    return False
                text = file.text
        except InputError:
            return False
        return codecs.lookup(text.encoding).name == "utf-8" and not (self._repairs and repairs.spans_lines(text.start))

    def repaired(self, document: Document) -> Iterator[Document]:
        """A cell, a paragraph or a caller's text, in blocks that all have the document's own line."""
        origin = document.origin
        for _, text in text_blocks(origin.name, document.line, [document.text]):
            if self._repairs:
                text, faults = repairs.repair(text, is_typeset=origin.kind == "PDF")
                for fault in faults:
                    origin.repairs.setdefault(fault, document.line)
            yield Document(origin, document.line, text, document.columns)

    def _file(self, stream: Stream) -> File:
        names = TEXT_NAMES if self._column is None else [self._column]
        sees_markup = not self._options.verbatim
        sees_columns = sees_markup or bool(self._column)
        return File(stream, self._options.encoding, names, sees_markup=sees_markup, sees_columns=sees_columns)

    def _format_of(self, file: File) -> TableFormat | ProseFormat | None:
        """A file that the user named, and asked for a column of, is a table however little it looks like one."""
        found = formats.format_of(file)
        if found is None and self._column and not file.stream.found and file.text.start.strip():
            return formats.SEPARATED
        return found

    def _open(self, stream: Stream, origin: Origin) -> Iterator[Document]:
        file = self._file(stream)
        found = self._format_of(file)
        if found is None:
            return self._plain(origin, file.text)
        origin.encoding = file.encoding_used
        if isinstance(found, ProseFormat):
            return self._prose(origin, found, found.read(file))
        table = found.read(file)
        is_beside_tables = stream.found and table.own_text  # The column that is asked for may be of those.
        chosen = announced_text_columns(table, table.known(self._column) if is_beside_tables else self._column)
        return self._with_text(origin, table, table_documents(table, chosen, origin))

    def _plain(self, origin: Origin, text: Text) -> Iterator[Document]:
        for line, block in text_blocks(origin.name, 1, text.chunks()):
            if self._repairs:
                block, faults = repairs.repair(block)
                for fault, lines_before in faults.items():
                    origin.repairs.setdefault(fault, line + lines_before)
            yield Document(origin, line, block)
        origin.encoding = text.encoding

    def _prose(self, origin: Origin, kind: ProseFormat, parts: Iterator[tuple[int, str]]) -> Iterator[Document]:
        origin.kind = kind.name
        origin.unit = kind.unit
        has_text = False
        for line, text in parts:
            has_text = has_text or bool(text.strip())
            yield from self.repaired(Document(origin, line, text))
        if not has_text:
            warn(f"{origin.name}: it holds no prose; if its words are in its markup, give `verbatim`")

    def _with_text(self, origin: Origin, table: Table, documents: Iterator[Document]) -> Iterator[Document]:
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
        raise MissingColumnError(f"{name}: no file has a column {one_name(options.text_column)!r}")
    for fault, remedy in repairs.REMEDIES.items():
        if faulty := [origin for origin in origins if fault in origin.repairs]:
            first = faulty[0]
            others = f" and in {plural(len(faulty) - 1, 'other file')}" if len(faulty) > 1 else ""
            where = f"{first.name}, {first.unit} {first.repairs[fault]}"
            warn(f"{where}: {remedy}, from here on{others}; `verbatim` leaves the text as it is")


# --- Whatever a user calls a corpus.

CorpusLike: TypeAlias = PathLike | Iterable[os.PathLike[str] | str | Sequence[str]]


class Corpus:
    """A path, or an iterable of paths, texts and token lists. It is read once."""

    def __init__(self, source: CorpusLike, options: ReadOptions | None = None) -> None:
        self.options = options or ReadOptions()
        self._items = [_as_path(source)] if isinstance(source, str | os.PathLike) else source
        if isinstance(source, bytes) or not isinstance(self._items, Iterable):
            raise InputError(
                f"a corpus is a path, or an iterable of paths, texts or token lists; got {type(source).__name__}"
            )
        if hasattr(source, "columns"):
            raise InputError("a corpus cannot be a whole data frame; pass its column of texts")
        listed = self._items if isinstance(self._items, list | tuple) else []
        self.paths = [item for item in listed if isinstance(item, os.PathLike)]
        for path in self.paths:
            check_readable(path)
        self.name = name_of(self.paths)
        self.lone_path = self.paths[0] if self.paths and len(listed) == 1 else None
        self.origins: list[Origin] = []
        self.has_token_lists = False

    def documents(self, may_repair: bool) -> Iterator[Document]:
        reader = FileReader(self.options, may_repair)
        self.origins = reader.origins
        given = Origin("the corpus", kind="texts", unit="text")
        has_warned = False
        for number, item in enumerate(self._items, 1):
            if isinstance(item, os.PathLike):
                for stream in streams(item):
                    yield from reader.documents(stream)
                continue
            if not self.origins or self.origins[0] is not given:
                self.origins.insert(0, given)
            if isinstance(item, str):
                has_warned = has_warned or _warn_if_it_names_a_file(item, number)
                yield from reader.repaired(Document(given, number, with_newlines(text_in(item))))
            else:
                self.has_token_lists = True
                yield Document(given, number, "", tokens=_as_tokens(item, number))
        report_on(self.name, self.options, self.origins)


def name_of(paths: Sequence[PathLike]) -> str:
    return ", ".join(os.fspath(path) for path in paths[:3]) + (", …" if len(paths) > 3 else "") or "the corpus"


def as_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
        raise InputError(f"expected a list of texts, got a {type(texts).__name__}")
    checked = list(texts)
    for number, text in enumerate(checked, 1):
        if not isinstance(text, str):
            raise InputError(f"text {number} is {text!r:.40}, not a str")
    return checked


def as_texts_or_tokens(items: Iterable[str | Sequence[str]]) -> list[str | list[str]]:
    if isinstance(items, str | bytes) or hasattr(items, "columns"):
        raise InputError(f"expected a list of texts, got a {type(items).__name__}")
    return [item if isinstance(item, str) else _as_tokens(item, number) for number, item in enumerate(items, 1)]


def _as_tokens(item: object, number: int) -> list[str]:
    tokens = list(item) if isinstance(item, Iterable) and not isinstance(item, bytes) else None
    if tokens is None or not all(isinstance(token, str) for token in tokens):
        raise InputError(f"text {number} is {excerpt(repr(item))}, not a str, a list of str or (in a corpus) a Path")
    return tokens


def _as_path(source: PathLike) -> os.PathLike[str]:
    if isinstance(source, str) and (not source or "\n" in source or "\0" in source or len(source) > 4000):
        raise InputError(f"a lone str is taken as a path, and {excerpt(source)} is none; put a text in a list")
    return Path(source)


def _warn_if_it_names_a_file(text: str, number: int) -> bool:
    if number > 1000 or len(text) >= 1024:
        return False
    if os.path.isfile(text):
        warn(f"{text!r} names a file, but was taken as text; to read the file, pass Path({text!r})")
        return True
    if number == 1 and is_url(text) and " " not in text:
        warn(f"{without_credentials(text)!r} is a URL, but was taken as text; only train with `ray` reads URLs")
    return False

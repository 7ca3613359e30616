"""Whatever a user calls a corpus, as a stream of passages."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from sparsewords._core.errors import InputError, excerpt, plural, warn
from sparsewords.io import tables
from sparsewords.io.decoding import NotTextError, Text, binary_kind, check_encoding, unicode_form
from sparsewords.io.shards import Shard, is_url
from sparsewords.io.streams import PathLike, Stream, check_readable, is_packed, streams

CorpusLike: TypeAlias = PathLike | Iterable[os.PathLike[str] | str | Sequence[str]]

MAX_UNBROKEN = 1 << 20  # characters with no space, line end or comma

_LAST_BREAK = re.compile(r"(?s).*[ \t\n]"), re.compile(r"(?s).*[,;，。、]")


@dataclass
class Origin:
    """One file of a corpus, filled in as it is read."""

    name: str
    kind: str = "text"
    encoding: str | None = None
    column: str | None = None
    skipped_rows: int = 0


class Passage(NamedTuple):
    """Text that starts on `line`, or one line of ready tokens. A long line goes on in the next passage."""

    origin: Origin
    line: int
    content: str | list[str]


class Corpus:
    """A path, or an iterable of paths, texts and token lists. It is read once."""

    def __init__(self, source: CorpusLike, *, text_column: str | None = None, encoding: str | None = None) -> None:
        check_encoding(encoding)
        self._items = [_as_path(source)] if isinstance(source, str | os.PathLike) else source
        if isinstance(source, bytes) or not isinstance(self._items, Iterable):
            raise InputError(
                f"a corpus is a path, or an iterable of paths, texts or token lists; got {type(source).__name__}"
            )
        if hasattr(source, "columns"):
            raise InputError("a corpus cannot be a whole data frame; pass its column of texts")
        self._text_column, self._encoding = text_column, encoding
        self.origins: list[Origin] = []
        paths = (
            [item for item in self._items if isinstance(item, os.PathLike)]
            if isinstance(self._items, list | tuple)
            else []
        )
        for path in paths:
            check_readable(path)
        self.paths, self.name = paths, name_of(paths)
        self.lone_path = paths[0] if paths and len(list(self._items)) == 1 else None

    def passages(self) -> Iterator[Passage]:
        given, warned = Origin("the corpus"), False
        for number, item in enumerate(self._items, 1):
            if isinstance(item, os.PathLike):
                for stream in streams(item):
                    yield from self._read(stream)
                continue
            if not self.origins or self.origins[0] is not given:
                self.origins.insert(0, given)
            if isinstance(item, str):
                if not warned and number <= 1000 and len(item) < 1024 and os.path.isfile(item):
                    warn(f"{item!r} names a file, but was taken as text; to read the file, pass Path({item!r})")
                    warned = True
                elif not warned and number == 1 and len(item) < 1024 and is_url(item) and " " not in item:
                    warn(f"{item!r} is a URL, but was taken as text; only train with ray= reads URLs")
                yield from _cut(given, [item.replace("\r\n", "\n").replace("\r", "\n")], number)
                continue
            tokens = list(item) if isinstance(item, Iterable) and not isinstance(item, bytes) else None
            if tokens is None or not all(isinstance(token, str) for token in tokens):
                raise InputError(
                    f"item {number} of the corpus is not a Path, a str or a list of str: {excerpt(repr(item))}"
                )
            yield Passage(given, number, tokens)
        check_column(self.name, self._text_column, self.origins)

    def shard_passages(self, shards: Iterable[Shard]) -> Iterator[Passage]:
        """A worker's part of a corpus, read with this one's settings."""
        for shard in shards:
            if shard.is_whole:
                for stream in shard.streams():
                    yield from self._read(stream)
            else:
                with shard.open() as stream:
                    yield from _cut(Origin(stream.name), Text(stream, self._encoding).chunks(), 1)

    def is_divisible(self, stream: Stream) -> bool:
        """Whether it is plain UTF-8 text, which can be read from anywhere."""
        head = stream.head
        if is_packed(head) or head.startswith(b"PK") or binary_kind(head) or unicode_form(head) not in (None, "utf-8"):
            return False
        start = head.decode("utf-8", "replace")
        is_utf8 = codecs.lookup(self._encoding).name == "utf-8" if self._encoding else "\ufffd" not in start[:-1]
        return is_utf8 and not self._is_table(stream, _first_lines(head, "utf-8"))

    def _read(self, stream: Stream) -> Iterator[Passage]:
        origin = Origin(stream.name)
        self.origins.append(origin)
        if tables.is_typed_table(stream):
            yield from self._read_table(origin, tables.open_table(stream, names=self._names()), stream.found)
            return
        try:
            text = Text(stream, self._encoding)
        except NotTextError as error:
            if not stream.found:
                raise
            origin.kind = "skipped"
            warn(f"skipped {error}")
            return
        if self._is_table(stream, _first_lines(stream.head, text.encoding)):
            yield from self._read_table(
                origin, tables.table_from_lines(stream.name, text.lines(), self._names()), stream.found
            )
        else:
            yield from _cut(origin, text.chunks(), 1)
        origin.encoding = text.encoding

    def _names(self) -> Sequence[str]:
        return tables.TEXT_NAMES if self._text_column is None else [self._text_column]

    def _is_table(self, stream: Stream, start: list[str]) -> bool:
        if not "".join(start).strip():
            return False
        if stream.suffix in tables.TABLE_SUFFIXES or tables.is_json(start):
            return True
        if self._text_column is None:
            return False
        cells = {cell.strip('" ').casefold() for line in start for cell in re.split("[\t,;|]", line)}
        return not stream.found or self._text_column.casefold() in cells  # a folder may hold plain text beside tables

    def _read_table(self, origin: Origin, table: tables.Table, found: bool) -> Iterator[Passage]:
        try:
            column = table.text_column(self._text_column)
        except tables.MissingColumnError as error:
            if not found:
                raise
            origin.kind = "skipped"  # an index or a catalogue, beside the texts
            warn(f"skipped {error}")
            return
        table.settle_header(column)
        origin.kind, origin.column = table.kind, table.header[column] or str(column + 1)
        if self._text_column is None and len(table.header) > 1 and origin.column.casefold() != "text":
            warn(f"{origin.name}: read the text from the column {origin.column!r}; --text-column chooses another")
        for line, cells in table.rows():
            if cells[column].strip():
                yield from _cut(origin, [cells[column]], line)
            else:
                origin.skipped_rows += 1
        origin.skipped_rows += table.blank_rows
        if origin.skipped_rows:
            rows = plural(origin.skipped_rows, "row")
            warn(f"{origin.name}: skipped {rows} with nothing in the column {origin.column!r}")
        origin.skipped_rows += table.title_rows


def _first_lines(head: bytes, encoding: str) -> list[str]:
    return head[:65536].decode(encoding, "replace").lstrip("\ufeff").splitlines()[:50]


def name_of(paths: Sequence[PathLike]) -> str:
    return ", ".join(os.fspath(path) for path in paths[:3]) + (", …" if len(paths) > 3 else "") or "the corpus"


def check_column(name: str, text_column: str | None, origins: Iterable[Origin]) -> None:
    if text_column is not None and not any(origin.column for origin in origins):
        raise InputError(f"{name}: no file has a column {text_column!r}")


def as_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
        raise InputError(f"expected a list of texts, got a {type(texts).__name__}")
    checked = list(texts)
    for number, text in enumerate(checked, 1):
        if not isinstance(text, str):
            raise InputError(f"text {number} is {text!r:.40}, not a str")
    return checked


def _as_path(source: PathLike) -> os.PathLike[str]:
    if isinstance(source, str) and (not source or "\n" in source or "\0" in source or len(source) > 4000):
        raise InputError(f"a lone str is taken as a path, and {excerpt(source)} is none; put a text in a list")
    return Path(source)


def _cut(origin: Origin, chunks: Iterable[str], line: int) -> Iterator[Passage]:
    """Passages that never end inside a word, the last of which ends its line."""
    rest = ""
    for chunk in chunks:
        if len(rest) > MAX_UNBROKEN:
            end = rest.rfind("\n") + 1
            if len(rest) - end > MAX_UNBROKEN:  # a very long line is cut between words
                end = _last_break(origin, line, rest)
            yield Passage(origin, line, rest[:end])
            line, rest = line + rest.count("\n", 0, end), rest[end:]
        rest += chunk
    if len(rest) > MAX_UNBROKEN:
        _last_break(origin, line, rest.rstrip("\n"))
    if rest:
        yield Passage(origin, line, rest if rest.endswith("\n") else rest + "\n")


def _last_break(origin: Origin, line: int, text: str) -> int:
    start = max(0, len(text) - MAX_UNBROKEN)
    for pattern in _LAST_BREAK:
        if found := pattern.match(text, start):
            return found.end()
    if start == 0:
        return len(text)
    line += text.count("\n")
    raise InputError(f"{origin.name}, line {line}: a token of more than {MAX_UNBROKEN:,} characters; is this text?")

"""Reading a collection: documents, each with its passages and with what is known about it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from sparsewords._core.errors import InputError, plural, warn
from sparsewords.io import frames
from sparsewords.io.cells import cells_of
from sparsewords.io.streams import PathLike, streams
from sparsewords.text.columns import TextColumns, announced_text_columns, one_name
from sparsewords.text.corpus import Corpus, as_texts_or_tokens
from sparsewords.text.documents import Document, Origin, table_documents, text_in, with_newlines
from sparsewords.text.files import FileReader, ReadOptions, report_on
from sparsewords.text.metadata import Metadata
from sparsewords.text.passages import cut
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.themes.data import SAME_AS_PASSAGES, joined_passages


@dataclass
class Collection:
    """Every cell is text, as a person would have typed it. It is read as a number or a date only when asked."""

    name: str
    passages: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # Each document has so many of the passages.
    sources: list[str] = field(default_factory=list)  # Where each document came from, such as "a.csv, line 7".
    rows: list[dict[str, str]] = field(default_factory=list)  # Each document's cells.
    text_columns: list[str] = field(default_factory=list)
    hidden_columns: list[str] = field(default_factory=list)  # A report does not show these by itself.

    def add(self, passages: list[str], source: str, row: Mapping[str, Any]) -> None:
        self.passages += passages
        self.sizes.append(len(passages))
        self.sources.append(source)
        self.rows.append(cells_of(row))

    def columns(self) -> dict[str, list[str]]:
        names = dict.fromkeys(name for row in self.rows for name in row)
        return {name: [row.get(name, "") for row in self.rows] for name in names}

    def metadata(self, date_order: str | None) -> Metadata:
        """The texts' own cells are kept for the export, but not stored twice."""
        columns = self.columns()
        for name in columns.keys() & self.text_columns:
            cells = zip(columns[name], joined_passages(self.passages, self.sizes), strict=True)
            columns[name] = [SAME_AS_PASSAGES if cell and cell == text else cell for cell, text in cells]
        return Metadata(columns, self.sources, self.text_columns, date_order)


def _place_columns(root: Path, name: str) -> dict[str, str]:
    """A file's path within the folder that was named, and the folders on that path: folder, folder2 and so on."""
    inside = name.removeprefix(str(root)).lstrip(":/\\") if root != Path() else name
    *folders, _ = Path(inside or root.name).parts
    levels = {f"folder{level if level > 1 else ''}": folder for level, folder in enumerate(folders, 1)}
    return {"file": Path(inside or root.name).as_posix(), **levels}


def _read_path(root: Path, reader: FileReader, catalogue: PathLike | None) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each document's text, source and columns."""
    for stream in streams(root):
        if catalogue and os.path.isfile(stream.name) and os.path.samefile(stream.name, catalogue):
            continue
        place = _place_columns(root, stream.name)
        is_empty = True
        # A long row comes in several parts, which share its cells.
        for _, group in groupby(reader.documents(stream), lambda part: id(part.columns)):
            first, *rest = group
            origin = first.origin
            source = f"{place['file']}, {first.place}" if origin.column else place["file"]
            between = "" if origin.kind == "text" or origin.column else "\n"
            is_empty = False
            row = {key: first.cell(key) for key in first.columns}
            yield between.join(part.text for part in (first, *rest)), source, place | row
        if is_empty and reader.origins[-1].kind == "text":
            yield "", place["file"], place


def _given_documents(source: Any, text_column: TextColumns) -> Iterator[Document]:
    if frames.is_frame(source):
        table = frames.as_table(source)
        return table_documents(table, announced_text_columns(table, one_name(text_column)))
    origin = Origin("the texts", kind="texts", unit="text")
    items = as_texts_or_tokens("" if _is_missing(item) else item for item in source)
    return (Document(origin, number, text_in(item)) for number, item in enumerate(items, 1))


def _is_missing(item: object) -> bool:
    return item is None or (not isinstance(item, Iterable) and str(item) in ("nan", "<NA>"))


def _read_given(source: Any, reader: FileReader, column: TextColumns) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    for document in _given_documents(source, column):
        origin = document.origin
        if not reader.origins:
            reader.origins.append(origin)
        text = with_newlines(document.text)
        repaired = "".join(part.text for part in reader.repaired(document._replace(text=text)))
        yield repaired, document.place, document.columns


def read_collection(
    source: Any, unit: str, options: ReadOptions, tokenizer: Tokenizer, catalogue: PathLike | None
) -> Collection:
    """A row of a table, a message of a mailbox and any other file is a document. The `catalogue` is no document."""
    reader = FileReader(options, tokenizer, keeps_empty_rows=True)
    if frames.is_frame(source):
        paths = []
        name = frames.NAME
    else:
        source = list(source) if isinstance(source, Iterator) else source
        corpus = Corpus(source, options)
        paths = [Path(path) for path in corpus.paths]
        name = corpus.name if paths else "the texts"
        if paths and not corpus.lone_path and len(paths) < len(source):
            raise InputError("a collection is either paths or texts, and cannot mix the two")
    collection = Collection(name)
    row: Mapping[str, Any]
    for path in paths:
        for text, place, row in _read_path(path, reader, catalogue):
            collection.add(cut(text, unit), place, {**({"path": str(path)} if len(paths) > 1 else {}), **row})
    if not paths:
        for text, place, row in _read_given(source, reader, options.text_column):
            collection.add(cut(text, unit), place, row)
    report_on(name, options, reader.origins)
    if not collection.passages:
        raise InputError(f"{name}: there is no text")
    if len(reader.origins) == 1 and paths and reader.origins[0].column:  # One table needs no column for its name.
        own_name = Path(reader.origins[0].name).name
        for cells in collection.rows:
            if cells["file"] == own_name:
                del cells["file"]
    text_keys = {key or "unnamed" for origin in reader.origins for key in origin.text_keys}
    collection.text_columns = [key for key in collection.columns() if key in text_keys]
    collection.hidden_columns = sorted({key or "unnamed" for origin in reader.origins for key in origin.hidden})
    if empty := [place for place, size in zip(collection.sources, collection.sizes, strict=True) if not size]:
        warn(f"{name}: {plural(len(empty), 'document')} with no text will count in no result; the first is {empty[0]}")
    return collection

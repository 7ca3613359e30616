"""Reading a collection: documents, each with its passages and with what is known about it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from sparsewords._core.errors import InputError, plural, warn
from sparsewords._core.matrices import Array, Bytes, Csr, Floats, Ints, SparseRows, indptr_of
from sparsewords.io.documents import (
    Corpus,
    Document,
    FileReader,
    Origin,
    ReadOptions,
    TextColumns,
    as_texts_or_tokens,
    one_name,
    report_on,
    table_documents,
    text_in,
    with_newlines,
)
from sparsewords.io.streams import PathLike, streams
from sparsewords.io.tables import (
    FRAME_NAME,
    MissingColumnError,
    announced_text_columns,
    cells_of,
    frame_table,
    is_frame,
    rough_words,
)
from sparsewords.text.metadata import Metadata
from sparsewords.text.passages import cut
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes.copies import originals

SAME_AS_PASSAGES = "\0"  # This is stored for a text's cell that is just its passages, a line each.


def joined_passages(passages: Iterable[str], sizes: Iterable[int]) -> Iterator[str]:
    """For each document, the text that `SAME_AS_PASSAGES` stands for."""
    remaining = iter(passages)
    return ("\n".join(islice(remaining, size)) for size in sizes)


@dataclass
class Documents:
    """A collection while it is read. Every cell is text, as a person would have typed it."""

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

    @cached_property
    def lengths(self) -> Ints:
        """How many words each passage has, once all are read."""
        return np.array(list(map(rough_words, self.passages)), np.int64)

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
    if is_frame(source):
        table = frame_table(source)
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


def read_collection(source: Any, unit: str, options: ReadOptions, catalogue: PathLike | None) -> Documents:
    """A row of a table, a message of a mailbox and any other file is a document. The `catalogue` is no document."""
    reader = FileReader(options, may_repair=True, keeps_empty_rows=True)
    if is_frame(source):
        paths = []
        name = FRAME_NAME
    else:
        source = list(source) if isinstance(source, Iterator) else source
        corpus = Corpus(source, options)
        paths = [Path(path) for path in corpus.paths]
        name = corpus.name if paths else "the texts"
        if paths and not corpus.lone_path and len(paths) < len(source):
            raise InputError("a collection is either paths or texts, and cannot mix the two")
    collection = Documents(name)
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


def read_again(source: Any, unit: str, options: ReadOptions, usual_columns: Sequence[str]) -> Documents:
    """A collection that follows another, whose text stood in the `usual_columns`. It may have a column of its own."""
    source = list(source) if isinstance(source, Iterator) else source
    if usual_columns and not options.text_column:
        with suppress(MissingColumnError):
            return read_collection(source, unit, replace(options, text_column=usual_columns), None)
    return read_collection(source, unit, options, None)


# --- The passages as a study keeps them.


class Strings(NamedTuple):
    """Many texts in one array of UTF-8, which takes less memory than a list and needs no work to load."""

    indptr: Ints
    characters: Bytes

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        encoded = [text.encode("utf-8", "replace") for text in texts]
        return cls(indptr_of(list(map(len, encoded))), np.frombuffer(b"".join(encoded), np.uint8))

    def get(self, number: int) -> str:
        return self.characters[self.indptr[number] : self.indptr[number + 1]].tobytes().decode("utf-8", "replace")

    def all(self) -> list[str]:
        data = self.characters.tobytes()
        return [data[start:end].decode("utf-8", "replace") for start, end in pairwise(self.indptr.tolist())]


@dataclass(frozen=True, eq=False)
class Passages:
    vocabulary: Vocabulary
    texts: Strings
    tokens: Csr  # These are each passage's known words, in order.
    lengths: Ints  # These count all its words.
    documents: Ints  # Each passage is of this document.
    document_count: int  # Those with no text count too.

    @classmethod
    def of(cls, collection: Documents, vocabulary: Vocabulary, tokens: Csr | None = None) -> Self:
        """Without `tokens`, the passages are read by the vocabulary."""
        tokens = vocabulary.sequences(collection.passages) if tokens is None else tokens
        documents = np.repeat(np.arange(len(collection.sizes)), collection.sizes)
        return cls(
            vocabulary, Strings.of(collection.passages), tokens, collection.lengths, documents, len(collection.sizes)
        )

    @cached_property
    def document_lengths(self) -> Ints:
        return np.bincount(self.documents, self.lengths, self.document_count).astype(np.int64)

    @property
    def has_text(self) -> Array:
        """For each document, whether it has any passage."""
        return self.document_lengths > 0

    @cached_property
    def originals(self) -> Ints:
        """For each document, the first of which it is a copy; or itself."""
        return originals(self.document_tokens, self.document_lengths)

    @property
    def document_tokens(self) -> Csr:
        sizes = np.bincount(self.documents, self.tokens.sizes, self.document_count)
        return Csr(indptr_of(sizes.astype(np.int64)), self.tokens.indices)

    def by_document(self, shares: SparseRows) -> Floats:
        """The mean of each document's passages, in which a passage counts by its length."""
        weights = self.lengths / self.document_lengths[self.documents]
        rows = shares.csr.entry_rows()
        places = self.documents[rows] * shares.dim + shares.csr.indices
        sums = np.bincount(places, shares.values * weights[rows], self.document_count * shares.dim)
        return sums.reshape(-1, shares.dim).astype(np.float32)

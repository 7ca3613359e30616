"""Texts with labels: from a table, from fastText's format, or from a folder for each label."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sparsewords._core.errors import InputError, MissingExtraError, excerpt, listing, plural, warn
from sparsewords.io import tables
from sparsewords.io.decoding import NotTextError, Text
from sparsewords.io.prose import registry
from sparsewords.io.streams import PathLike, Stream, is_hidden, one_stream, streams
from sparsewords.text import columns, fasttext
from sparsewords.text.documents import Document, Origin, table_documents
from sparsewords.text.labels import labels_in, merge_spellings, warn_of_joined


@dataclass(frozen=True)
class LabelledTexts:
    texts: list[str]
    labels: list[str]
    text_column: str | None = None  # The names of the columns that were read, in a table with a header.
    label_column: str | None = None

    def __len__(self) -> int:
        return len(self.texts)


def read_labelled(
    path: PathLike, *, text_column: str | None = None, label_column: str | None = None, encoding: str | None = None
) -> LabelledTexts:
    """Read texts and their labels. Labels stay as typed, less the spaces around them.

    Rows with no text or no label are skipped, with a warning.

    Args:
        path: A table, a file of fastText's lines, or a folder that has a folder for each label.
        text_column: The column of texts: its name, or its number from 1. By default it is guessed.
        label_column: The column of labels, in the same way.
        encoding: The encoding of the files. By default it is detected.
    """
    return read_labelled_like(path, (None, None), text_column, label_column, encoding)


def read_labelled_like(
    path: PathLike, usual: Sequence[str | None], text_column: str | None, label_column: str | None, encoding: str | None
) -> LabelledTexts:
    """`usual` names a text and a label column to take, if the table has them and no others are asked for."""
    if os.path.isdir(path):
        return _gather(os.fspath(path), _from_folders(Path(path), encoding), "label")
    asked = [name for name in (text_column, label_column) if name]
    names = asked or [*columns.TEXT_NAMES, *columns.LABEL_NAMES, *filter(None, usual)]
    with one_stream(path) as stream:
        if tables.is_typed(stream):
            table = tables.open_typed(stream, names)
        elif fasttext.recognises(text := Text(stream, encoding)):
            return _gather(stream.name, table_documents(fasttext.as_table(text), 1), "label")
        else:
            table = tables.open_text(text, stream.suffix, names)
        text_at, label_at = columns.text_and_label_columns(
            table, text_column or table.known(usual[0]), label_column or table.known(usual[1])
        )
        documents = table_documents(table, text_at)
        if "answer" in table.header and table.header[label_at] != "answer":
            documents = _accepted(table, documents)
        data = _gather(stream.name, documents, table.keys[label_at])
    if not table.has_header:
        return data
    return replace(data, text_column=table.header[text_at], label_column=table.header[label_at])


def _accepted(table: tables.Table, documents: Iterator[Document]) -> Iterator[Document]:
    """Prodigy keeps the rows whose label was found wrong, and marks them in the column `answer`."""
    is_prodigy = set(table.values(table.header.index("answer"))) <= {"accept", "reject", "ignore"}
    refused = []
    for document in documents:
        if is_prodigy and document.cell("answer") in ("reject", "ignore"):
            refused.append(document.place)
        else:
            yield document
    if refused:
        rows = plural(len(refused), "row")
        warn(f"{table.name}: {rows} skipped for the answer 'reject' or 'ignore', the first at {refused[0]}")


def _from_folders(root: Path, encoding: str | None) -> Iterator[Document]:
    entries = sorted(entry for entry in root.iterdir() if not is_hidden(entry.name))
    folders = [entry for entry in entries if entry.is_dir()]
    if not folders:
        raise InputError(f"{root}: no labels found; expected a folder for each label, with a file for each text")
    splits = [folder.name for folder in folders if folder.name.lower() in columns.SPLIT_NAMES]
    if len(splits) >= min(2, len(folders)):
        raise InputError(f"{root}: {listing(splits)} name splits, not labels; give one, such as {root / splits[-1]}")
    if loose := [entry.name for entry in entries if not entry.is_dir()]:
        warn(f"{root}: skipped {plural(len(loose), 'file')} outside the labels' folders: {listing(loose, 3)}")
    for folder in folders:
        for stream in streams(folder):
            try:
                yield Document(Origin(stream.name), 0, _whole_text(stream, encoding).strip(), {"label": folder.name})
            except (NotTextError, MissingExtraError) as error:
                warn(f"skipped {error}")


def _whole_text(stream: Stream, encoding: str | None) -> str:
    prose = registry.from_bytes(stream, encoding)
    if prose is None:
        text = Text(stream, encoding)
        prose = registry.from_text(text, stream.suffix)
    return "\n".join(part for _, part in prose.parts) if prose else text.whole("split it")


def _label_of(document: Document, key: str) -> str:
    """The row's one label, which is empty if it has none."""
    where = f"{document.origin.name}, {document.place}"
    cell = document.columns.get(key)
    if document.origin.kind == fasttext.KIND:
        labels = [label.rstrip(",;") for label in document.cell(key).split()]
        if len(labels) == 1 and re.search("[,;]", labels[0]):
            raise InputError(
                f"{where}: the label is joined to the text by a comma or semicolon "
                f"({excerpt(fasttext.PREFIX + labels[0])}); put a space between them"
            )
    elif isinstance(cell, list | dict):
        labels = labels_in(where, cell)
    else:
        labels = [document.cell(key)]
    if len(labels) > 1:
        raise InputError(f"{where}: {len(labels)} labels ({listing(labels)}), but a text can have only one")
    return labels[0].strip() if labels else ""


def _gather(name: str, documents: Iterator[Document], label_key: str) -> LabelledTexts:
    texts = []
    labels = []
    places = []
    skipped = []
    blank = 0
    for document in documents:
        label = _label_of(document, label_key)
        if document.text.strip() and label:
            texts.append(document.text)
            labels.append(label)
            places.append(document.place)
        elif any(document.cell(key).strip() for key in document.columns):
            skipped.append(document.place)
        else:
            blank += document.origin.kind != fasttext.KIND
    if not texts:
        raise InputError(f"{name}: no row has both a text and a label")
    if skipped:
        rows = plural(len(skipped) + blank, "row")
        warn(f"{name}: {rows} skipped for lack of a text or a label, the first at {skipped[0]}")
    warn_of_joined(name, labels, places)
    return LabelledTexts(texts, merge_spellings(name, labels))

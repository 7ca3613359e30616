"""Texts with labels: from a table, from fastText's format, or from a folder for each label."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sparsewords._core.errors import InputError, MissingExtraError, excerpt, listing, plural, warn
from sparsewords.io import mail, tables
from sparsewords.io.decoding import NotTextError, Text
from sparsewords.io.prose import registry
from sparsewords.io.streams import PathLike, Stream, is_hidden, one_stream, streams
from sparsewords.text import columns, fasttext
from sparsewords.text.documents import Document, Origin, table_documents
from sparsewords.text.labels import labels_in, merge_spellings, refuse_joined, split_cells


@dataclass(frozen=True)
class LabelledTexts:
    texts: list[str]
    labels: list[Any]  # Each is a str, or with `multi_label` a list of them.
    text_column: str | None = None  # The names of the columns that were read, in a table with a header.
    label_column: str | None = None
    places: list[str] = field(default_factory=list, compare=False, repr=False)  # Each is a row's line, or its file.

    def __len__(self) -> int:
        return len(self.texts)


def read_labelled(
    path: PathLike,
    *,
    text_column: columns.TextColumns = None,
    label_column: str | None = None,
    encoding: str | None = None,
    multi_label: bool | None = None,
) -> LabelledTexts:
    """Read texts and their labels. Labels stay as typed, less the spaces around them.

    Rows with no text or no label are skipped, with a warning.

    Args:
        path: A table, a file of fastText's lines, or a folder that has a folder for each label.
        text_column: The column of texts: its name, or its number from 1. Several, in a list, make one text. By
            default it is guessed.
        label_column: The column of labels, in the same way.
        encoding: The encoding of the files. By default it is detected.
        multi_label: Whether each text has a list of labels, which may be empty. They come from a list, a cell such as
            "a, b", a column of 0 and 1 for each label, or fastText's lines. `label_column` may then name several
            columns, with commas between. By default, cells that join several labels are refused; False makes a
            class of each combination.
    """
    return read_labelled_like(path, (None, None), text_column, label_column, encoding, multi_label)


def read_labelled_like(
    path: PathLike,
    usual: Sequence[str | None],
    text_columns: columns.TextColumns,
    label_column: str | None,
    encoding: str | None,
    multi_label: bool | None = None,
    labels: Iterable[object] = (),
) -> LabelledTexts:
    """`usual` names a text and a label column to take, if the table has them and no others are asked for.

    `labels` are those of a classifier, which help to read several labels to a text.
    """
    known = list(map(str, labels))
    gather = partial(_gather_lists if multi_label else _gather, known=known)
    if os.path.isdir(path):
        return gather(os.fspath(path), _from_folders(Path(path), encoding), "label")
    text_column = columns.one_name(text_columns)
    asked = [name for name in (text_column, label_column) if name]
    names = asked or [*columns.TEXT_NAMES, *columns.LABEL_NAMES, *filter(None, usual)]
    with one_stream(path) as stream:
        if not (table := tables.open_bytes(stream, names, encoding)):
            if fasttext.recognises(text := Text(stream, encoding)):
                return gather(stream.name, table_documents(fasttext.as_table(text), [1]), "label")
            table = tables.open_text(text, stream.suffix, names).whole()
        text_column = text_column or table.known(usual[0])
        label_column = label_column or table.known(usual[1])
        if multi_label and (several := columns.label_columns(table, text_column, label_column, known)):
            return _from_columns(table, columns.text_columns(table, text_column, several), several)
        text_at, label_at = columns.text_and_label_columns(table, text_column, label_column, bool(multi_label))
        documents = table_documents(table, text_at)
        if "answer" in table.header and table.header[label_at] != "answer":
            documents = _accepted(table, documents)
        data = gather(stream.name, documents, table.keys[label_at])
    if multi_label is None:
        refuse_joined(stream.name, data.labels, data.places, known)
    if not table.has_header:
        return data
    return replace(data, text_column=_name_of(table, text_at), label_column=table.header[label_at])


def _name_of(table: tables.Table, text_at: list[int]) -> str | None:
    return columns.one_name([table.header[column] for column in text_at])


def _from_columns(table: tables.Table, text_at: list[int], several: list[int]) -> LabelledTexts:
    """Either each of those columns stands for a label and holds ticks, or each holds a label's name."""
    filled = [column for column in several if table.values(column)]
    holds_ticks = 2 * sum(columns.holds_ticks(table, column) for column in filled) >= len(filled)

    def label_in(document: Document, column: int) -> str:
        cell = document.cell(table.keys[column])
        if not holds_ticks:
            return cell
        if (is_ticked := columns.is_ticked(cell)) is None:
            raise InputError(
                f"{table.name}, {document.place}: the column {table.header[column]!r} has {excerpt(cell)}, but a "
                "label's column holds 0 or 1; correct it, or list the labels' columns with `label_column`"
            )
        return table.header[column] if is_ticked else ""

    def with_list(document: Document) -> Document:
        return document._replace(columns={"label": [label_in(document, column) for column in several]})

    data = _gather_lists(table.name, map(with_list, table_documents(table, text_at)), "label")
    return replace(data, text_column=_name_of(table, text_at))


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
    splits = [folder.name for folder in folders if folder.name.lower() in tables.SPLIT_NAMES]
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
    if mail.recognises(stream):
        return "\n".join(row["text"] for _, row in mail.rows(stream, encoding))
    prose = registry.from_bytes(stream)
    if prose is None:
        text = Text(stream, encoding)
        prose = registry.from_text(text, stream.suffix)
    return "\n".join(part for _, part in prose.parts) if prose else text.whole("split it")


def _labels_of(document: Document, key: str) -> list[str] | str:
    """The row's labels if its format lists them, and otherwise its cell."""
    where = f"{document.origin.name}, {document.place}"
    cell = document.columns.get(key)
    if document.origin.kind == fasttext.KIND:
        labels = [label.rstrip(",;") for label in document.cell(key).split()]
        if len(labels) == 1 and re.search("[,;]", labels[0]):
            raise InputError(
                f"{where}: the label is joined to the text by a comma or semicolon "
                f"({excerpt(fasttext.PREFIX + labels[0])}); put a space between them"
            )
        return labels
    return labels_in(where, cell) if isinstance(cell, list | dict) else document.cell(key)


def _label_of(document: Document, key: str) -> str:
    """The row's one label, which is empty if it has none."""
    labels = _labels_of(document, key)
    if isinstance(labels, list) and len(labels) > 1:
        raise InputError(
            f"{document.origin.name}, {document.place}: {len(labels)} labels ({listing(labels)}), "
            "but a text can have only one without `multi_label`"
        )
    return "".join(labels).strip()


def _gather(name: str, documents: Iterator[Document], label_key: str, known: Sequence[str]) -> LabelledTexts:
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
    return LabelledTexts(texts, merge_spellings(name, labels, known), places=places)


def _gather_lists(name: str, documents: Iterator[Document], label_key: str, known: Sequence[str] = ()) -> LabelledTexts:
    texts = []
    cells = []
    places = []
    skipped = []
    for document in documents:
        cell = _labels_of(document, label_key)
        if document.text.strip():
            texts.append(document.text)
            cells.append(cell)
            places.append(document.place)
        elif "".join(cell).strip():
            skipped.append(document.place)
    parts = split_cells({cell for cell in cells if isinstance(cell, str)}, set(known))
    lists = [parts[cell] if isinstance(cell, str) else list(filter(None, map(str.strip, cell))) for cell in cells]
    if not any(lists):
        raise InputError(f"{name}: no row has both a text and a label")
    if skipped:
        warn(f"{name}: {plural(len(skipped), 'row')} skipped for lack of a text, the first at {skipped[0]}")
    if blank := [
        place for place, cell in zip(places, cells, strict=True) if isinstance(cell, str) and not cell.strip()
    ]:
        warn(
            f"{name}: {plural(len(blank), 'row')} with an empty cell taken to fit no label, the first at {blank[0]}; "
            "remove any that were never labelled"
        )
    used = list(chain.from_iterable(lists))
    if set(map(str.casefold, used)) in ({"0", "1"}, {"false", "true"}) and max(map(len, lists)) > 1:
        raise InputError(f"{name}: the labels are lists of 0 and 1; write their names, or give each label a column")
    spelled = dict(zip(used, merge_spellings(name, used, known), strict=True))
    return LabelledTexts(texts, [list(dict.fromkeys(map(spelled.get, own))) for own in lists], places=places)

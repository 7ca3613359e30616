"""Texts with labels: from a table, from fastText's format, or from a folder for each label."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import tables
from sparsewords.io.decoding import NotTextError, Text
from sparsewords.io.streams import PathLike, is_hidden, one_stream, streams
from sparsewords.io.tables import Table

LABEL_NAMES = ("label", "labels", "class", "category", "target", "sentiment", "topic", "tag", "intent", "type", "y")

_PREFIX = "__label__"
_LABEL = re.compile(rf"(?<!\S){_PREFIX}(\S*)")


@dataclass(frozen=True)
class LabelledTexts:
    texts: list[str]
    labels: list[str]
    text_column: str | None = None  # the names of the columns that were read, in a table with a header
    label_column: str | None = None

    def __len__(self) -> int:
        return len(self.texts)


def read_labelled(
    path: PathLike, *, text_column: str | None = None, label_column: str | None = None, encoding: str | None = None
) -> LabelledTexts:
    """Read texts and their labels. Labels stay as typed, less the spaces around them.

    Rows with no text or no label are skipped, with a warning. Columns are guessed where that is obvious.
    """
    return read_labelled_like(path, (None, None), text_column, label_column, encoding)


def read_labelled_like(
    path: PathLike, usual: Sequence[str | None], text_column: str | None, label_column: str | None, encoding: str | None
) -> LabelledTexts:
    """`usual` names a text and a label column to take, if the table has them and no others are asked for."""
    if os.path.isdir(path):
        return _gather(os.fspath(path), _from_folders(Path(path), encoding))
    names = [name for name in (text_column, label_column) if name] or (
        *tables.TEXT_NAMES,
        *LABEL_NAMES,
        *filter(None, usual),
    )
    with one_stream(path) as stream:
        if tables.is_typed_table(stream):
            table = tables.open_table(stream, names=names)
        else:
            lines = Text(stream, encoding).lines()
            start = list(islice(lines, 50))
            if is_fasttext(start):
                return _gather(stream.name, fasttext_rows(stream.name, chain(start, lines)))
            table = tables.table_from_lines(stream.name, chain(start, lines), names)
        text, label = choose_columns(table, text_column or table.known(usual[0]), label_column or table.known(usual[1]))
        rows = ((f"{table.unit} {n}", cells[text], cells[label]) for n, cells in table.rows())
        data = _gather(stream.name, rows, table)
    return replace(data, text_column=table.header[text], label_column=table.header[label]) if table.has_header else data


def is_fasttext(start: list[str]) -> bool:
    lines = [line for line in start if line.strip()]
    return bool(lines) and (
        lines[0].lstrip().startswith(_PREFIX) or sum(bool(_LABEL.search(x)) for x in lines) > len(lines) / 2
    )


def split_fasttext(line: str) -> tuple[list[str], str]:
    return _LABEL.findall(line), _LABEL.sub("", line).strip()


def fasttext_rows(name: str, lines: Iterator[str]) -> Iterator[tuple[str, str, str]]:
    for number, line in enumerate(lines, 1):
        if not (line := line.lstrip("\ufeff")).strip():
            continue
        labels, text = split_fasttext(line)
        if len(labels) > 1:
            raise InputError(
                f"{name}, line {number}: {len(labels)} labels ({listing(labels)}), but a text can have only one"
            )
        if labels and re.search("[,;].", labels[0]):
            raise InputError(
                f"{name}, line {number}: the label is joined to the text by a comma or semicolon "
                f"({excerpt(_PREFIX + labels[0])}); put a space between them"
            )
        yield f"line {number}", text, labels[0].rstrip(",;") if labels else ""


def choose_columns(table: Table, text_column: str | None, label_column: str | None) -> tuple[int, int]:
    if len(table.header) < 2:
        raise InputError(
            f"{table.name}: no labels found; expected a table with a text and a label column, "
            f"lines that start with {_PREFIX}, or a folder for each label"
        )
    label = None if label_column is None else table.column(label_column)
    for known in (["label"], LABEL_NAMES):
        if label is None and len(matches := table.find(known)) == 1 and table.header[matches[0]] != text_column:
            label = matches[0]
    if len(table.header) == 2 and text_column is None and label is None and not table.find(tables.TEXT_NAMES):
        text = _longer(table)
    else:
        text = table.text_column(text_column, () if label is None else [label])
    if label is None:
        label = _guess_label(table, text)
    if label == text:
        raise InputError(f"{table.name}: the column {table.header[text]!r} cannot be both the text and the label")
    recurs = any(cells[label].strip() == table.header[label] for cells in table.sample)
    if not table.header_is_certain and (recurs or len(table.header[text].split()) > 3):
        labels = Counter(cells[label] for cells in table.sample)
        if recurs or labels.total() < 10 or min(labels.values()) == 1:
            table.header_is_data()
        else:  # every label but this one repeats, as under a survey's questions
            warn(f"{table.name}: took the first row for a header, as its label {table.header[label]!r} is on no other")
    return text, label


def _longer(table: Table) -> int:
    lengths = [sum(len(cells[column]) for cells in table.sample) for column in (0, 1)]
    return int(lengths[1] > lengths[0])


def _guess_label(table: Table, text: int) -> int:
    """The only other column, or the only one whose values repeat."""
    rows = table.sample
    others = [
        c for c, name in enumerate(table.header) if c != text and (name or any(cells[c].strip() for cells in rows))
    ]
    repeating = [column for column in others if len({cells[column] for cells in rows}) <= 0.75 * len(rows)]
    plausible = table.header_is_certain or any(cells[c].strip() == table.header[c] for c in others for cells in rows)
    if len(others) == 1 and plausible and table.header[others[0]].casefold() not in ("id", ""):
        return others[0]
    if len(repeating) == 1:
        return repeating[0]
    raise InputError(
        f"{table.name}: no labels found that are obvious; give --label-column, one of {listing(table.header)}"
    )


def _from_folders(root: Path, encoding: str | None) -> Iterator[tuple[str, str, str]]:
    entries = sorted(entry for entry in root.iterdir() if not is_hidden(entry.name))
    if not any(entry.is_dir() for entry in entries):
        raise InputError(f"{root}: no labels found; expected a folder for each label, with a file for each text")
    if loose := [entry.name for entry in entries if not entry.is_dir()]:
        warn(f"{root}: skipped {plural(len(loose), 'file')} outside the labels' folders: {listing(loose, 3)}")
    for folder in filter(Path.is_dir, entries):
        for stream in streams(folder):
            try:
                yield stream.name, "".join(Text(stream, encoding).chunks()).strip(), folder.name
            except NotTextError as error:
                warn(f"skipped {error}")


def _gather(name: str, rows: Iterator[tuple[str, str, str]], table: Table | None = None) -> LabelledTexts:
    texts, labels, skipped = [], [], []
    for place, text, label in rows:
        if text.strip() and label.strip():
            texts.append(text)
            labels.append(label.strip())
        else:
            skipped.append(place)
    if not texts:
        raise InputError(f"{name}: no row has both a text and a label")
    if skipped:
        count = len(skipped) + (table.blank_rows if table else 0)
        warn(f"{name}: {plural(count, 'row')} skipped for lack of a text or a label, the first at {skipped[0]}")
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            warn(f"{name}: the labels {other!r} and {label!r} differ only in case, and are kept apart")
            break
    return LabelledTexts(texts, labels)

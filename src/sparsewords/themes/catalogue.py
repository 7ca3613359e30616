"""Adding columns to a collection from a table of its own, such as a list of its files with their years."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import frames, tables
from sparsewords.io.cells import cells_of, fold
from sparsewords.io.decoding import Text
from sparsewords.io.streams import one_stream
from sparsewords.themes.collection import Collection

KEY_NAMES = ("file", "filename", "file_name", "file name", "path", "name", "id", "document")

Row = tuple[str, dict[str, str]]  # Where it stands, and its cells.


def _rows(table: tables.Table) -> list[Row]:
    rows = ((f"{table.name}, {table.unit} {line}", cells_of(row)) for line, row in table.rows)
    return [(place, cells) for place, cells in rows if any(cells.values()) or table.name == frames.NAME]


def _read(source: Any) -> tuple[str, list[Row]]:
    if frames.is_frame(source):
        return "`metadata`", _rows(frames.as_table(source))
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"`metadata` is a path or a data frame; got {type(source).__name__}")
    with one_stream(source) as stream:
        if tables.is_typed(stream):
            return stream.name, _rows(tables.open_typed(stream, KEY_NAMES))
        return stream.name, _rows(tables.open_text(Text(stream, None), stream.suffix, KEY_NAMES))


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).casefold().replace("\\", "/").removeprefix("./")


def _file_name(cell: str) -> str:
    return PurePosixPath(_plain(cell)).name


def _stem(cell: str) -> str:
    path = PurePosixPath(_plain(cell))
    return path.stem if path.suffix[1:].isalpha() else path.name


def _path_stem(cell: str) -> str:
    return _plain(cell).removesuffix(_file_name(cell)) + _stem(cell)


def _best_keys(collection: Collection, rows: list[Row]) -> tuple[str, list[str], list[str]] | None:
    """The catalogue's column that matches the most documents, with the key of each document and of each row."""
    theirs = list(dict.fromkeys(name for _, cells in rows for name in cells))
    best = None
    most = (0, 0)
    for own, cells in collection.columns().items():
        forms: list[Callable[[str], str]] = [_plain, _path_stem, _file_name, _stem] if own == "file" else [_plain]
        for form in forms:
            own_keys = list(map(form, cells))
            if len(set(own_keys)) < len(set(map(_plain, cells))):  # Files in two folders have the same name.
                continue
            for other in theirs if own == "file" else [name for name in theirs if fold(name) == fold(own)]:
                keys = [form(row.get(other, "")) for _, row in rows]
                shared = set(own_keys) & set(keys) - {""}
                if (matched := (len(shared), sum(key in shared for key in own_keys))) > most:
                    most = matched
                    best = other, own_keys, keys
    return best


def add_catalogue(collection: Collection, source: Any) -> None:
    """Rows are matched by a file's name or by a shared column. A data frame with neither is matched by position."""
    name, rows = _read(source)
    found = _best_keys(collection, rows)
    if found is None and not collection.columns() and len(rows) == len(collection.rows):
        collection.rows = [cells for _, cells in rows]
        return
    if found is None:
        raise InputError(
            f"{name}: no column names the documents, such as {excerpt(collection.sources[0])}; add a column of file "
            "names, or one that the collection's table has too, or give exactly one row for each text"
        )
    column, own_keys, keys = found
    by_key: dict[str, dict[str, str]] = {}
    for key, (place, cells) in zip(keys, rows, strict=True):
        if key and by_key.setdefault(key, cells) != cells:
            raise InputError(f"{place}: a second, different row for {excerpt(cells[column])}; keep one")
    for key, row in zip(own_keys, collection.rows, strict=True):
        added = {other: cell for other, cell in by_key.get(key, {}).items() if other != column}
        row |= {f"{other}_2" if row.get(other, cell) != cell else other: cell for other, cell in added.items()}
    if lone := [place for place, key in zip(collection.sources, own_keys, strict=True) if key not in by_key]:
        warn(f"{name} has no row for {plural(len(lone), 'document')}: {listing(lone, 3)}")
    uses = Counter(own_keys)
    if unused := [place for key, (place, _) in zip(keys, rows, strict=True) if not key or not uses[key]]:
        warn(f"{unused[0]}: no document matches this row; there are {plural(len(unused), 'such row')} in all")

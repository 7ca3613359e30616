"""Adding columns to a collection from a table of its own, such as a list of its files with their years."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import PurePosixPath
from typing import Any

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io import tables
from sparsewords.io.formats import File, read_table
from sparsewords.io.streams import one_stream
from sparsewords.io.tables import FRAME_NAME, cells_of, fold, frame_table, is_frame, tidy
from sparsewords.text.metadata import MISSING
from sparsewords.themes.collection import Documents

KEY_NAMES = ("file", "filename", "file_name", "file name", "path", "name", "id", "document")

Row = tuple[str, dict[str, str]]  # Where it stands, and its cells.


def _rows(table: tables.Table, collection: Documents) -> list[Row]:
    collection.hidden_columns += table.hidden
    rows = ((f"{table.name}, {table.unit} {line}", cells_of(row)) for line, row in table.rows)
    return [(place, cells) for place, cells in rows if any(cells.values()) or table.name == FRAME_NAME]


def _path(cell: str) -> str:
    return unicodedata.normalize("NFC", tidy(cell)).replace("\\", "/").removeprefix("./")


def _name(cell: str) -> str:
    return PurePosixPath(_path(cell)).name


def _stem(cell: str) -> str:
    path = PurePosixPath(_path(cell))
    return path.stem if path.suffix[1:].isalpha() else path.name


def _path_stem(cell: str) -> str:
    return _path(cell).removesuffix(_name(cell)) + _stem(cell)


_CASES: list[Callable[[str], str]] = [str, str.casefold]
# Each pair has the forms in which a file's path, and the catalogue's cell, are compared.
_FILE_FORMS = [
    (_path, _path),
    (_path_stem, _path),
    (_name, _name),
    (_stem, _name),
    (_path_stem, _path_stem),
    (_stem, _stem),
]


def _read(source: Any, collection: Documents) -> tuple[str, list[Row]]:
    """A first row that names no document is the header, in whatever language it is."""
    if is_frame(source):
        return "`metadata`", _rows(frame_table(source), collection)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"`metadata` is a path or a data frame; got {type(source).__name__}")
    with one_stream(source) as stream:
        table = read_table(File(stream, names=KEY_NAMES))
        known = {form(row["file"]) for row in collection.rows if "file" in row for form in (_name, _stem)}
        if table.has_header or not table.sample or not known.isdisjoint(map(_name, table.sample[0])):
            return stream.name, _rows(table, collection)
    with one_stream(source) as stream:
        return stream.name, _rows(read_table(File(stream, names=table.sample[0])), collection)


def _possible_keys(collection: Documents, rows: list[Row]) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each column of the catalogue that could match, with the key of each document and of each row."""
    theirs = list(dict.fromkeys(name for _, cells in rows for name in cells))
    for own, cells in collection.columns().items():
        is_file = own == "file"
        others = [name for name in theirs if is_file or fold(name) == fold(own)]
        forms = _FILE_FORMS if is_file else [(_path, _path)]
        for other, case, (own_form, form) in product(others, _CASES, forms):
            own_keys = [case(own_form(cell)) for cell in cells]
            if not is_file or len(set(own_keys)) == len(set(cells)):  # Otherwise two files would have one key.
                yield other, own_keys, [case(form(row.get(other, ""))) for _, row in rows]


def _matches(own_keys: list[str], keys: list[str]) -> tuple[int, int]:
    shared = set(own_keys) & set(keys) - {""}
    return len(shared), sum(key in shared for key in own_keys)


def _add_column(collection: Documents, catalogue: str, column: str, cells: list[str]) -> None:
    """The cells fill the gaps of a column that has their name, unless they contradict it."""
    pairs = [(row.get(column, ""), cell) for row, cell in zip(collection.rows, cells, strict=True)]
    clashes = [at for at, (own, cell) in enumerate(pairs) if len({tidy(own), tidy(cell)} - MISSING) > 1]
    if clashes:
        warn(f"{catalogue} gives {collection.sources[clashes[0]]} another {column!r}, so its column is {column}_2")
    for row, (own, cell) in zip(collection.rows, pairs, strict=True):
        if clashes:
            row[f"{column}_2"] = cell
        elif tidy(own) in MISSING:
            row[column] = cell or own


def add_catalogue(collection: Documents, source: Any) -> None:
    """Rows are matched by a file's name or by a shared column. A data frame with neither is matched by position."""
    name, rows = _read(source, collection)
    matching = (keys for keys in _possible_keys(collection, rows) if any(_matches(*keys[1:])))
    found = max(matching, key=lambda keys: _matches(*keys[1:]), default=None)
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
    for other in dict.fromkeys(other for _, cells in rows for other in cells if other != column):
        _add_column(collection, name, other, [by_key.get(key, {}).get(other, "") for key in own_keys])
    if lone := [place for place, key in zip(collection.sources, own_keys, strict=True) if key not in by_key]:
        warn(f"{name} has no row for {plural(len(lone), 'document')}: {listing(lone, 3)}")
    uses = Counter(own_keys)
    if unused := [place for key, (place, _) in zip(keys, rows, strict=True) if not key or not uses[key]]:
        warn(f"{unused[0]}: no document matches this row; there are {plural(len(unused), 'such row')} in all")

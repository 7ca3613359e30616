"""Workbooks and Parquet files, whose cells have types. They need the [tables] extra."""

import re
import struct
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import IO, Any

from sparsewords._core.errors import InputError, import_extra
from sparsewords.io.streams import Stream
from sparsewords.io.tables import GridRow, Table, distinct, from_grid, from_objects, header_names, one_table

MOST_COLUMNS = 16_384  # A sheet has no more.


def _hidden_columns(file: IO[bytes]) -> set[int]:
    """The columns, from 0, that any sheet hides. No reader of all three formats says which they are."""
    hidden = []
    if not zipfile.is_zipfile(file):
        file.seek(0)
        records = map(struct.Struct("<HH4xH").unpack, re.findall(rb"(?s)\x7d\x00\x0c\x00(.{10})", file.read()))
        return {column for first, last, flags in records if flags & 1 for column in range(first, min(last + 1, 256))}
    with zipfile.ZipFile(file) as book:
        pages = [book.read(name) for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+|content.xml", name)]
    for page in pages:
        column = 0
        for tag, inside in re.findall(rb"<(?:\w+:)?(col|table-column|table) ([^<>]*)>", page):
            own = dict(re.findall(rb"""([\w-]+)=["']([\w]*)""", inside))
            first = int(own.get(b"min") or column + 1) - 1
            column = (
                0 if tag == b"table" else int(own.get(b"max") or first + int(own.get(b"number-columns-repeated", 1)))
            )
            if own.get(b"hidden") in (b"1", b"true") or own.get(b"visibility") == b"collapse":
                hidden.append(range(first, min(column, MOST_COLUMNS)))
    return set().union(*hidden)


def workbook_sheets(stream: Stream) -> tuple[dict[str, list[GridRow]], set[int]]:
    """The rows of each visible sheet that has any, and the hidden columns."""
    calamine = import_extra("python_calamine", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            }
            hidden = _hidden_columns(file)
        except BaseException as error:
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # The reader is in Rust.
                raise
            raise InputError(f"{stream.name}: not a readable workbook ({error})") from error
    filled = {name: rows for name, rows in sheets.items() if any(cell != "" for row in rows for cell in row)}
    if not filled:
        raise InputError(f"{stream.name}: every visible sheet is empty")
    return {name: list(enumerate(map(_with_whole_numbers, rows), 1)) for name, rows in filled.items()}, hidden


def _with_whole_numbers(row: list[Any]) -> list[Any]:
    """A workbook stores every number as a float."""
    return [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]


def workbook_table(stream: Stream, names: Collection[str]) -> Table:
    sheets, hidden = workbook_sheets(stream)
    wanted = header_names(names)
    grids = {key: from_grid(stream.name, "workbook", iter(rows), wanted, "row") for key, rows in sheets.items()}
    table = one_table(grids, names, "sheet")
    return replace(table, hidden=tuple(key for column, key in enumerate(table.keys) if column in hidden))


def _python_values(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # No Python datetime holds nanoseconds, or a database's "infinity".
        return list(column.cast("string").to_pylist())


def _parquet_rows(stream: Stream) -> Iterator[dict[str, Any]]:
    parquet = import_extra("pyarrow.parquet", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            for batch in parquet.ParquetFile(file).iter_batches(batch_size=1024, use_threads=False):
                keys = distinct(batch.schema.names)
                for row in zip(*map(_python_values, batch.columns), strict=True):
                    yield dict(zip(keys, row, strict=True))
        except Exception as error:  # Arrow raises many kinds.
            raise InputError(f"{stream.name}: not a readable Parquet file ({error})") from error


def parquet_table(stream: Stream) -> Table:
    return from_objects(stream.name, "Parquet", enumerate(_parquet_rows(stream), 1), "row")

"""Workbooks and Parquet files, whose cells have types. They need the [tables] extra."""

import re
import struct
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from sparsewords._core.errors import InputError, import_extra
from sparsewords.io.cells import distinct
from sparsewords.io.delimited import Record
from sparsewords.io.streams import Stream

MOST_COLUMNS = 16_384  # A sheet has no more.


def is_workbook(stream: Stream) -> bool:
    return stream.is_workbook or (stream.suffix == ".xls" and stream.head.startswith(b"\xd0\xcf\x11\xe0"))


def is_parquet(stream: Stream) -> bool:
    return bool(re.match(rb"PAR1[\x00-\x1f]", stream.head))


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


def workbook(stream: Stream) -> tuple[dict[str, list[Record]], set[int]]:
    """The rows of each visible sheet that has any, and the hidden columns."""
    calamine = import_extra("python_calamine", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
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


def _python_values(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # No Python datetime holds nanoseconds, or a database's "infinity".
        return list(column.cast("string").to_pylist())


def parquet_rows(stream: Stream) -> Iterator[dict[str, Any]]:
    parquet = import_extra("pyarrow.parquet", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            for batch in parquet.ParquetFile(file).iter_batches(batch_size=1024, use_threads=False):
                keys = distinct(batch.schema.names)
                for row in zip(*map(_python_values, batch.columns), strict=True):
                    yield dict(zip(keys, row, strict=True))
        except Exception as error:  # Arrow raises many kinds.
            raise InputError(f"{stream.name}: not a readable Parquet file ({error})") from error

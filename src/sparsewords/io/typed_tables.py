"""Workbooks and Parquet files, whose cells have types. They need the [tables] extra."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from sparsewords._core.errors import InputError, import_extra, listing, warn
from sparsewords.io.cells import as_text, distinct, fold
from sparsewords.io.delimited import Record
from sparsewords.io.streams import Stream


def is_workbook(stream: Stream) -> bool:
    return stream.is_workbook or (stream.suffix == ".xls" and stream.head.startswith(b"\xd0\xcf\x11\xe0"))


def is_parquet(stream: Stream) -> bool:
    return bool(re.match(rb"PAR1[\x00-\x1f]", stream.head))


def _visible_sheets(stream: Stream) -> dict[str, list[list[Any]]]:
    calamine = import_extra("python_calamine", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            return {
                sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            }
        except BaseException as error:
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # The reader is in Rust.
                raise
            raise InputError(f"{stream.name}: not a readable workbook ({error})") from error


def workbook_records(stream: Stream, names: Collection[str]) -> Iterator[Record]:
    """The first visible sheet that has one of the lower-case `names`, or else the longest."""
    sheets = {name: rows for name, rows in _visible_sheets(stream).items() if rows}
    if not sheets:
        raise InputError(f"{stream.name}: every visible sheet is empty")
    named = (name for name in sheets if any(fold(as_text(cell)) in names for row in sheets[name][:30] for cell in row))
    chosen = next(named, None) or max(sheets, key=lambda name: len(sheets[name]))
    if len(sheets) > 1:
        warn(f"{stream.name}: read the sheet {chosen!r} and not {listing([name for name in sheets if name != chosen])}")
    for number, row in enumerate(sheets[chosen], 1):
        # A workbook stores every number as a float.
        yield number, [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]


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

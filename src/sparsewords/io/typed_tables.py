"""Tables whose cells have types (JSON, spreadsheets, Parquet), read as the text that a person would have typed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from sparsewords._core.errors import InputError, import_extra, listing, warn
from sparsewords.io.delimited import Record
from sparsewords.io.streams import Stream

MAX_JSON = 1 << 28  # characters in a file that is one JSON array; JSON Lines have no limit


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, list):
        return " ".join(map(as_text, value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | bool) else str(value)


def _parse(name: str, text: str, line: int) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str, strict=False)
    except (json.JSONDecodeError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
        ) from error


def _objects(name: str, lines: Iterator[str], is_array: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    values: Iterable[tuple[int, Any]]
    if is_array:
        whole, size = [], 0
        for line in lines:
            whole.append(line)
            if (size := size + len(line)) > MAX_JSON:
                raise InputError(f"{name}: a JSON array of more than {MAX_JSON:,} characters; use JSON Lines")
        parsed = _parse(name, "\n".join(whole), 1)
        values = enumerate(parsed if isinstance(parsed, list) else [parsed], 1)
    else:
        values = ((n, _parse(name, line.lstrip("\ufeff"), n)) for n, line in enumerate(lines, 1) if line.strip())
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{name}, {'item' if is_array else 'line'} {number}: expected a JSON object")
        yield number, value


def json_records(name: str, lines: Iterator[str], is_array: bool) -> Iterator[Record]:
    """A header of the keys in the first thousand objects, then a record for each object."""
    objects = _objects(name, lines, is_array)
    first = list(islice(objects, 1000))
    keys = list(dict.fromkeys(key for _, value in first for key in value))
    yield 0, keys
    for number, value in chain(first, objects):
        yield number, [as_text(value.get(key)) for key in keys]


def workbook_records(stream: Stream, names: Sequence[str]) -> Iterator[Record]:
    """The first sheet that has one of the named columns, or else the longest."""
    calamine = import_extra("python_calamine", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
        except BaseException as error:
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # the Rust reader's
                raise
            raise InputError(f"{stream.name}: not a readable workbook ({error})") from error
    filled = {name: rows for name, rows in sheets.items() if rows}
    if not filled:
        return
    wanted = {name.strip().casefold() for name in names}
    named = (
        n for n, rows in filled.items() if any(as_text(c).strip().casefold() in wanted for r in rows[:30] for c in r)
    )
    chosen = next(named, None) or max(filled, key=lambda name: len(filled[name]))
    if len(filled) > 1:
        warn(f"{stream.name}: read the sheet {chosen!r} and not {listing([name for name in filled if name != chosen])}")
    for number, row in enumerate(filled[chosen], 1):
        yield number, [as_text(cell) for cell in row]


def parquet_records(stream: Stream) -> Iterator[Record]:
    parquet = import_extra("pyarrow.parquet", "tables", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            table = parquet.ParquetFile(file)
            yield 0, list(table.schema_arrow.names)
            number = 0
            for batch in table.iter_batches(batch_size=1024, use_threads=False):
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    yield number, [as_text(cell) for cell in row]
        except Exception as error:  # Arrow raises many kinds
            raise InputError(f"{stream.name}: not a readable Parquet file ({error})") from error

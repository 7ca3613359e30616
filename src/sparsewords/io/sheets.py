"""Writing rows that are safe to open in a spreadsheet."""

import codecs
import csv
import io
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path

from sparsewords._core.errors import OptionError
from sparsewords.io.atomic import atomic_file
from sparsewords.io.cells import is_number
from sparsewords.io.streams import PathLike


def safe_cell(cell: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running text as a formula."""
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠"))
    return "'" + cell if risky and not is_number(cell.removesuffix("%")) and cell.strip("-") else cell


def encode_row(cells: Sequence[str], separator: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="\r\n").writerow(map(safe_cell, cells))
    return line.getvalue()[:-2].encode("utf-8", "replace") + b"\n"


def separator_for(path: PathLike) -> str:
    """A tab if the name ends in .tsv, .tab or .txt, and else a comma. Other tools' formats are refused."""
    suffixes = {suffix.lower() for suffix in Path(path).suffixes}
    if other := suffixes & {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".rds", ".dta", ".sav"}:
        raise OptionError(f"{path}: tables are written as .csv or .tsv, and not as {other.pop()}")
    return "\t" if suffixes & {".tsv", ".tab", ".txt"} else ","


def _as_cell(value: object) -> str:
    if isinstance(value, str | Integral):
        return str(value)
    return f"{value:.6g}" if isinstance(value, Real) and not math.isnan(value) else ""


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Cells are texts, numbers or None. Fractions keep six digits."""
    separator = separator_for(path)
    with atomic_file(path) as file:
        if Path(path).suffix.lower() == ".csv":
            file.write(codecs.BOM_UTF8)  # Without this mark, Excel assumes a legacy encoding.
        file.write(encode_row(header, separator))
        file.writelines(encode_row(list(map(_as_cell, row)), separator) for row in rows)

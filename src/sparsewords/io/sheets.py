"""Writing rows that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from sparsewords.io.cells import is_number


def safe_cell(cell: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running text as a formula."""
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠"))
    return "'" + cell if risky and not is_number(cell) else cell


def encode_row(cells: Sequence[str], separator: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="\r\n").writerow(map(safe_cell, cells))
    return line.getvalue()[:-2].encode("utf-8", "replace") + b"\n"

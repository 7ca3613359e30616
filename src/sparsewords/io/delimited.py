"""Separated values: finding the separator, and splitting lines into records, quoted or not."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TypeAlias

from sparsewords._core.errors import InputError
from sparsewords.io.decoding import MAX_LINE

Record: TypeAlias = tuple[int, list[str]]  # the line on which it starts, and its cells

SEPARATORS = "\t,;|"
WINDOW = 2000  # lines that are judged together

_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


def sample_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    """A forgiving reading of the first lines, for guesses only."""
    if separator == "\t":
        with suppress(InputError):  # the sample may end inside a quoted cell
            return [cells for _, cells in records("", iter(lines), separator) if any(cells)]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    return [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if any(row)]


def usual_width(rows: Iterable[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of cells above one (the earliest, in a tie), and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def find_separator(lines: Sequence[str], names: Sequence[str] = ()) -> str | None:
    """The separator under which the rows agree best; one that reveals a column in `names` wins outright."""
    wanted = {name.strip().casefold() for name in names}

    def merit(separator: str) -> tuple[bool, float]:
        rows = sample_rows(lines, separator)
        width, agreeing = usual_width(rows)
        named = any(len(row) > 1 and wanted & {cell.strip().casefold() for cell in row} for row in rows[:30])
        # Prose has commas too, so between equals a separator that is rare in prose is the likelier.
        return named, agreeing / max(1, len(rows)) + 0.01 * (separator != ",") * (width > 1)

    (named, agreement), best = max(
        ((merit(separator), separator) for separator in SEPARATORS), key=lambda pair: pair[0]
    )
    return best if named or agreement >= 0.3 else None


def has_quoted_newline(lines: Sequence[str]) -> bool:
    """Whether one column of lines holds a well-quoted cell that goes on over a line end."""
    cells = re.findall(rf"(?m)^(?:{_QUOTED.pattern}$|.*)", "\n".join(lines))
    return any("\n" in cell for cell in cells)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def records(name: str, lines: Iterator[str], separator: str, first_line: int = 1) -> Iterator[Record]:
    """Split lines into cells. Quotes work as in CSV, except in tab-separated files that plainly use none."""
    window: list[str] = []
    width, literal = 0, False
    while separator == "\t" and (window := list(islice(lines, WINDOW))):
        if window[-1].count('"') % 2:  # perhaps a quoted cell that goes on
            window.extend(islice(lines, 1))
        rows = [line.split("\t") for line in window]
        titles = 0 if width else next((i for i, row in enumerate(rows) if len(row) > 1), 0)
        body, width = rows[titles:], width or len(rows[titles])
        regular = all(len(row) == width or not "".join(row).strip() for row in body)
        quotes = [cell for row in body for cell in row if '"' in cell]
        if not regular and not literal and any(cell.startswith('"') for cell in quotes):
            break
        literal = literal or not all(map(_QUOTED.fullmatch, quotes))
        yield from enumerate(
            rows if literal or not quotes else ([_unquote(c) for c in row] for row in rows), first_line
        )
        first_line += len(window)
    yield from quoted_records(name, chain(window, lines), separator, first_line)


def quoted_records(name: str, lines: Iterator[str], separator: str, first_line: int) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=True)
    start = first_line
    try:
        for cells in reader:
            yield start, cells
            start = first_line + reader.line_num
    except csv.Error as error:
        cause = "a quote that is never closed" if "expected after" not in str(error) else "text after a closing quote"
        raise InputError(f'{name}, line {start}: {cause}; write a quote inside a quoted cell as ""') from error

"""Where the rows of a grid begin: below its titles, and below its header if it has one."""

import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sparsewords.io.cells import fold
from sparsewords.io.delimited import usual_width

Grid = Sequence[Sequence[str]]

# What Qualtrics and SurveyMonkey write in the last row of their headers.
_SURVEY_MARK = re.compile(r'\{"ImportId"|Open-Ended Response$')


class Layout(NamedTuple):
    header: int | None  # The row that names the columns.
    body: int  # The first row of data.
    width: int
    doubts: dict[int, str]  # What to tell the user about a row.


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _vote(name: str, values: list[str], names: Collection[str]) -> int:
    """Above zero if `name` is unlike the values below it, as a header is; below zero if it is one of them."""
    if not name or not values:
        return 0
    if name in values:
        return -2
    lengths = [len(value[:2000].split()) for value in values]
    words = len(name.split())
    are_labels = len(values) >= 4 and list(Counter(values).values()).count(1) <= 1 and max(lengths) < 3
    if are_labels and not name.endswith((".", "!")):
        return 1
    if all(re.match(r"\W?\d", value) for value in values) and max(lengths) < 3:  # These are numbers or dates.
        return -1 if re.match(r"\W?\d", name) else 1
    if name.endswith("?"):  # This is a survey's question, unless the texts are questions too.
        return -1 if 2 * sum(value.endswith("?") for value in values) > len(values) else 0
    if words >= 4 or name.endswith((".", "!")):
        return -1
    if statistics.median(lengths) >= 2 and (words == 1 or any(word in names for word in fold(name).split())):
        return 1
    return -1 if words > 1 and (name.islower() or words >= min(lengths) > 1) else 0


def _votes(row: Sequence[str], below: Grid, names: Collection[str] = ()) -> int:
    """How much more a row looks like a header than like the rows below it."""
    if [cell for cell in row if cell] == list(map(str, range(_filled(row)))):  # A data frame with no names.
        return 2
    rows = [cells for cells in below if len(cells) >= len(row) and cells != row]
    columns = ([cells[at].strip() for cells in rows if cells[at].strip()] for at in range(len(row)))
    return sum(_vote(name.strip(), values, names) for name, values in zip(row, columns, strict=True))


def _names_columns(rows: Grid, at: int, names: Collection[str], least: int) -> bool:
    """Whether the row holds so many of the `names`, and they do not come again further down, as values would."""
    row = rows[at]
    named = [column for column, cell in enumerate(row) if fold(cell) in names]
    recurs = any(cells != row and cells[c : c + 1] == [row[c]] for c in named for cells in rows[at:])
    return len(named) >= least and not recurs


def _under_header(rows: Grid, header: int, doubts: dict[int, str]) -> Layout:
    """A survey's export goes on for a row or two below the names, with the questions and the tool's own codes."""
    body = header + 1
    for at in range(header + 1, min(header + 3, len(rows))):
        if any(map(_SURVEY_MARK.match, rows[at])):
            body = at + 1
    if body == header + 1 < len(rows) - 4 and _votes(rows[body], rows[body + 1 :]) >= 3:
        doubts = doubts | {body: "took this row for a second header, and skipped it"}
        body += 1
    below = [cells for cells in rows[body:] if cells]
    # R writes a number before each row, and no name above those.
    named = len(rows[header])
    is_numbered = len(below) > 1 and all(len(cells) == named + 1 and cells[0].isdecimal() for cells in below)
    return Layout(header, body, named + is_numbered, doubts)


def find_layout(rows: Grid, names: Collection[str]) -> Layout:
    """`names` are lower-case names that a header is likely to hold. Some row must have a filled cell."""
    width = usual_width(rows)
    filled = [at for at, cells in enumerate(rows) if _filled(cells)]
    # Titles and notes above the header fill fewer cells than the rows below do.
    full = [at for at in filled if _filled(rows[at]) >= min(2, width)] or filled
    usual = statistics.median_high(_filled(rows[at]) for at in full)
    first = next((at for at in full if len(rows[at]) == width and _filled(rows[at]) >= usual - 1), full[0])
    for at in (*full[:30], *filled[:30]):
        least = 1 if at <= first or len(names) < 2 else 2  # Further down, one usual name may well be a value.
        if _names_columns(rows, at, names, least) and (len(rows[at]) > 1 or width == 1):
            late = {at: "took this for the header, and skipped the rows above"} if at > first else {}
            return _under_header(rows, at, late)
    votes = _votes(rows[first], rows[first + 1 :], names)
    if votes > 0:
        doubt = "took the first row for a header; if it is not one, put a header above it"
        is_plain = votes > 1 and all(len(cell.split()) < 4 for cell in rows[first])
        return _under_header(rows, first, {} if is_plain else {first: doubt})
    doubt = "took the first row for data; if it is a header, give one of its names as `text_column`"
    doubts = {first: doubt} if votes == 0 else {}
    width = len(rows[first])
    while first > filled[0] and len(rows[first - 1]) == width:  # With no header, a row with gaps is no title.
        first -= 1
    if first > filled[0]:
        doubts[filled[0]] = "took this for a title, and skipped it"
    return Layout(None, first, width, doubts)

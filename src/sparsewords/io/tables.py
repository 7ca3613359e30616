"""What every format with rows is read as: a `Table`, with a header, and rows whose cells keep their types."""

import json
import re
import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, permutations
from typing import Any, NamedTuple, Self, TypeAlias

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn

# --- A cell keeps its type, and `as_text` gives what a person would have typed for it.

_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d) 00:00:00$")


class SpelledFloat(float):
    """A number from a JSON file. It remembers its spelling, as the label 1.10 is not the label 1.1."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def _flat(values: list[Any]) -> list[Any]:
    """The items of nested lists, in order. It is a loop, as JSON can be nested deeper than Python may recurse."""
    while any(isinstance(value, list) for value in values):
        values = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return values


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, SpelledFloat):
        return value.spelling
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, list):
        items = _flat(value)
        if any(isinstance(item, dict) and item.keys() >= {"type", "text"} for item in items):  # Telegram's styles.
            pieces = [as_text(item.get("text") if isinstance(item, dict) else item) for item in items]
            return ("" if any(isinstance(item, str) for item in items) else " ").join(pieces)
        return " ".join(map(as_text, items))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | bool) else str(value)


def tidy(cell: str) -> str:
    """A cell as it is compared. A data frame turns a plain date into midnight, and that is undone."""
    return _MIDNIGHT.sub("", cell.strip()) if ":" in cell else cell.strip()


def cells_of(row: Mapping[str, Any]) -> dict[str, str]:
    """A row as text, with its own spelling and spaces."""
    return {name or "unnamed": cell if isinstance(cell, str) else tidy(as_text(cell)) for name, cell in row.items()}


# Chinese and Japanese, and then Thai, Lao, Burmese and Khmer, put no spaces between their words.
IDEOGRAPHS = (
    "\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af"
)
UNSPACED_ALPHABETS = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u1000-\u103f\u1050-\u108f\u1780-\u17d3"
UNSPACED_RUN = re.compile(f"([{IDEOGRAPHS}{UNSPACED_ALPHABETS}]+)")


def word_lengths(run: str) -> float:
    """An `UNSPACED_RUN` is about as long as so many words."""
    return len(run) / (1.7 if run[0] > "\u3000" else 4)


def rough_words(text: str) -> int:
    """About how many words a text has, in any script."""
    pieces = text.split()
    if text.isascii() or not UNSPACED_RUN.search(text):
        return len(pieces)
    return sum(max(1, round(sum(map(word_lengths, UNSPACED_RUN.findall(piece))))) for piece in pieces)


def spelled(words: Sequence[str]) -> str:
    """Words as their script writes them together."""
    return ("" if any(map(UNSPACED_RUN.fullmatch, words)) else " ").join(words)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s*", cell))


def fold(name: str) -> str:
    """A column's name as it is compared: in any case, and with any spaces around it."""
    return name.strip().casefold()


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with _2, _3 and so on added to the repeats."""
    taken: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for name in names:
        new = name
        while new in taken:
            copies[name] += 1
            new = f"{name}_{copies[name] + 1}"
        taken[new] = None
    return list(taken)


# --- Where the rows of a grid begin: below its titles, and below its header if it has one.

Grid = Sequence[Sequence[str]]

# What Qualtrics and SurveyMonkey write in the last row of their headers.
_SURVEY_MARK = re.compile(r'\{"ImportId"|Open-Ended Response$')


class Layout(NamedTuple):
    header: int | None  # The row that names the columns.
    body: int  # The first row of data.
    width: int
    doubts: dict[int, str]  # What to tell the user about a row.


def usual_width(rows: Iterable[Sequence[object]]) -> int:
    """The commonest number of cells above one; in a tie, the earliest."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _vote(name: str, values: list[str], names: Collection[str]) -> int:
    """Above zero if `name` is unlike the values below it, as a header is; below zero if it is one of them."""
    if not name or not values:
        return 0
    if name in values:
        return -2
    lengths = [rough_words(value[:2000]) for value in values]
    words = rough_words(name)
    are_labels = len(values) >= 4 and list(Counter(values).values()).count(1) <= 1 and max(lengths) < 3
    if are_labels and not name.endswith((".", "!", "。", "！")):
        return 1
    if all(re.match(r"\W?\d", value) for value in values) and max(lengths) < 3:  # These are numbers or dates.
        return -1 if re.match(r"\W?\d", name) else 1
    if name.endswith(("?", "？")):  # This is a survey's question, unless the texts are questions too.
        return -1 if 2 * sum(value.endswith(("?", "？")) for value in values) > len(values) else 0
    if words >= 4 or name.endswith((".", "!", "。", "！")):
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
        is_plain = votes > 1 and all(rough_words(cell) < 4 for cell in rows[first])
        return _under_header(rows, first, {} if is_plain else {first: doubt})
    doubt = "took the first row for data; if it is a header, give one of its names as `text_column`"
    doubts = {first: doubt} if votes == 0 else {}
    width = len(rows[first])
    while first > filled[0] and len(rows[first - 1]) == width:  # With no header, a row with gaps is no title.
        first -= 1
    if first > filled[0]:
        doubts[filled[0]] = "took this for a title, and skipped it"
    return Layout(None, first, width, doubts)


# --- The table, made from a grid or from rows that name their cells.

Row: TypeAlias = tuple[int, Mapping[str, Any]]  # The line on which it starts, and its cells by their keys.
GridRow: TypeAlias = tuple[int, list[Any]]  # The line on which a row starts, and its cells.

CODED_NAMES = ("main_theme", "second_theme", "deciding_words")  # A study's export has these columns.
SAMPLE_ROWS = 200
SAMPLE_OBJECTS = 1000  # The header of JSON Lines holds the keys of so many rows, until the table is read `whole`.
SPLIT_NAMES = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval", "holdout"}
BETWEEN_COLUMNS = " + "  # This stands between the names of several columns that make one text.


class MissingColumnError(InputError):
    """A table has no such column."""


@dataclass
class Table:
    """Rows that can be read once. `sample` holds the first of them as text, for guessing columns."""

    name: str
    kind: str
    header: list[str]  # With no header in the file, the columns are called 1, 2 and so on.
    sample: list[list[str]]
    rows: Iterator[Row]
    unit: str = "line"  # What the rows' numbers count.
    has_header: bool = True
    title_rows: int = 0
    part: str | None = None  # If several sheets were read as one, the column with this key names each row's.
    own_text: tuple[str, ...] = ()  # These columns make the text, if the format itself says so.
    hidden: tuple[str, ...] = ()  # These keys are of a workbook's hidden columns, or of others that are as private.

    @cached_property
    def keys(self) -> list[str]:
        """The columns' keys in a row: their names, made distinct."""
        return distinct(self.header)

    def find(self, names: Iterable[str]) -> list[int]:
        wanted = set(map(fold, names))
        return [column for column, name in enumerate(self.header) if fold(name) in wanted]

    def column(self, name: str) -> int:
        """A column by its name, in any case, or by its number from 1. Its sheet may come first: Sheet2!text."""
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        matches = [column for column, known in enumerate(self.header) if known == name] or self.find([name])
        if len(matches) > 1:
            raise InputError(f"{self.name}: {len(matches)} columns are named {name!r}; give the number of one, from 1")
        if not matches and "!" in name and self.kind in ("workbook", "JSON"):
            return self.column(name.partition("!")[2])
        if not matches:
            raise MissingColumnError(f"{self.name}: no column {name!r}; the columns are {listing(self.header)}")
        return matches[0]

    def columns(self, name: str) -> list[int]:
        """One column, or several whose names are joined by `BETWEEN_COLUMNS`."""
        return list(map(self.column, [name] if self.find([name]) else name.split(BETWEEN_COLUMNS)))

    def known(self, name: str | None) -> str | None:
        """The name, if one column has it, or one has each of those that it joins."""
        names = [] if name is None else [name] if self.find([name]) else name.split(BETWEEN_COLUMNS)
        return name if all(len(self.find([each])) == 1 for each in names) else None

    def whole(self) -> "Table":
        """The table with a column for every key, however late it first appears. JSON Lines are then held in memory."""
        is_json_lines = self.kind == "JSON" and self.unit == "line"
        return from_objects(self.name, self.kind, list(self.rows)) if is_json_lines else self

    def values(self, column: int) -> list[str]:
        """The filled cells of a column in the sample."""
        return [cell for cells in self.sample if (cell := cells[column].strip())]


def header_names(names: Iterable[str]) -> set[str]:
    """The column names in the form in which cells are compared with them. Columns given by number are left out."""
    forms = (
        form for name in names for each in (name, *name.split(BETWEEN_COLUMNS)) for form in (each, *each.split("!"))
    )
    return {fold(form) for form in forms if not form.isdecimal()}


def one_table(parts: Mapping[str, Table], names: Collection[str], noun: str) -> Table:
    """A file's sheets, or its lists of rows, as one table. A name such as Sheet2!text chooses one of them."""
    wanted = [fold(each) for name in names for each in name.split(BETWEEN_COLUMNS)]
    asked = [table for key, table in parts.items() if any(name.startswith(f"{fold(key)}!") for name in wanted)]
    if len(asked) > 1:
        raise InputError(f"{asked[0].name}: name only one {noun}; to read several together, give them the same header")
    asked = asked or [table for table in parts.values() if len(table.find(CODED_NAMES)) == len(CODED_NAMES)][:1]
    if asked or len(parts) == 1:
        return next(iter(asked or parts.values()))
    sizes = {key: sum(len(cell) for cells in table.sample for cell in cells) for key, table in parts.items()}
    named = [key for key in parts if parts[key].find(header_names(names))]
    main = max(named or parts, key=sizes.__getitem__)
    first = parts[main]
    keys = [key for key in parts if list(map(fold, parts[key].header)) == list(map(fold, first.header))]
    # Notes and codebooks are small. Where the user named the columns, a sheet that lacks them is not meant either.
    candidates = named if named and len(names) < 3 else parts
    rivals = [key for key in candidates if 4 * sizes[key] > sizes[main] or (key in named and parts[key].sample[10:])]
    texts = [{max(cells, key=len) for cells in parts[key].sample} for key in keys]
    are_copies = any(2 * len(one & other) > len(one) for one, other in permutations(texts, 2))
    are_splits = len(keys) > 1 and any(fold(key) in SPLIT_NAMES for key in keys)
    if are_copies or are_splits or not set(rivals) <= set(keys):
        example = f"{main}!{first.header[next(iter(first.find(header_names(names))), -1)]}"
        raise InputError(
            f"{first.name}: cannot tell which {noun} to read, of {listing([k for k in parts if k in keys + rivals])}, "
            f"as they differ or overlap; put its name before the column's, as in `text_column` {example!r}"
        )
    if others := [key for key in parts if key not in keys]:
        warn(f"{first.name}: read the {noun} {listing(keys)}, and passed over {listing(others)}")
    if len(keys) == 1:
        return first
    own = distinct([*first.keys, noun])[-1]
    rows = (
        (line, dict(zip(first.keys, map(row.get, parts[key].keys), strict=True)) | {own: key})
        for key in keys
        for line, row in parts[key].rows
    )
    sample = [[*cells, key] for key in keys for cells in parts[key].sample]
    return replace(first, header=[*first.header, own], sample=sample, rows=rows, part=own)


def from_objects(name: str, kind: str, rows: Iterator[Row] | list[Row], unit: str = "line") -> Table:
    """A table of rows that name their own cells."""
    start = rows if isinstance(rows, list) else list(islice(rows, SAMPLE_OBJECTS))
    header = list(dict.fromkeys(key for _, row in start for key in row))
    if not header:
        raise MissingColumnError(f"{name}: the file is empty")
    sample = [[as_text(row.get(key)) for key in header] for _, row in start[:SAMPLE_ROWS]]
    return Table(name, kind, header, sample, iter(rows) if rows is start else chain(start, rows), unit)


def _is_filled(cells: Iterable[Any]) -> bool:
    return any(as_text(cell).strip() for cell in cells)


def from_grid(name: str, kind: str, records: Iterator[GridRow], names: Collection[str], unit: str = "line") -> Table:
    start = list(islice(records, SAMPLE_ROWS))
    grid = [[as_text(cell).lstrip("\ufeff") for cell in cells] for _, cells in start]  # Joined files have more marks.
    if not any(map(_is_filled, grid)):
        raise InputError(f"{name}: the file is empty")
    if grid[0][:1] == ["PT"] and all(cells[len(grid[0]) :] == [""] for cells in grid[1:] if any(cells)):
        grid[1:] = [cells[:-1] for cells in grid[1:]]  # Web of Science ends each row but the header with a separator.
    layout = find_layout(grid, names)
    if layout.header is None:
        header = [str(number) for number in range(1, layout.width + 1)]
    else:
        header = [""] * (layout.width - len(grid[layout.header])) + [cell.strip() for cell in grid[layout.header]]
    sample = [cells for cells in grid[layout.body :] if len(cells) >= layout.width and _is_filled(cells)]
    titles = sum(map(_is_filled, grid[: layout.body if layout.header is None else layout.header]))
    table = Table(name, kind, header, sample, iter(()), unit, layout.header is not None, titles)
    doubts = [f"{name}, {unit} {start[at][0]}: {doubt}" for at, doubt in layout.doubts.items()]
    table.rows = _grid_rows(table, chain(start[layout.body :], records), doubts)
    return table


def _grid_rows(table: Table, records: Iterator[GridRow], doubts: Iterable[str]) -> Iterator[Row]:
    """Each row, with a cell for each column. An empty line is no row, unless the table has one column."""
    for doubt in doubts:  # They matter only if the table is read, so they wait until now.
        warn(doubt)
    width = len(table.header)
    named = max((column + 1 for column, name in enumerate(table.header) if name), default=width)
    repeats = []
    for line, cells in records:
        if not _is_filled(cells):
            if len(cells) < 2 <= width:
                continue
        elif len(cells) < named or _is_filled(cells[width:]):
            advice = "; put quotes round a cell that holds the separator" if len(cells) > width else ""
            raise InputError(
                f"{table.name}, {table.unit} {line}: {plural(len(cells), 'field')}, but the "
                f"{'header' if table.has_header else 'first row'} has {width} ({excerpt(as_text(cells[0]))}){advice}"
            )
        elif table.has_header and width > 1 and [as_text(cell).strip("\ufeff ") for cell in cells] == table.header:
            repeats.append(line)
            continue
        yield line, dict(zip(table.keys, cells + [""] * (width - len(cells)), strict=False))
    if repeats:
        warn(f"{table.name}, {table.unit} {repeats[0]}: skipped {plural(len(repeats), 'repeat')} of the header")


# --- Tables that a caller holds in memory: a pandas or Polars data frame, a dictionary of columns, or a list of rows.

FRAME_NAME = "the data frame"


def is_frame(source: object) -> bool:
    has_rows = isinstance(source, list | tuple) and bool(source) and all(isinstance(row, Mapping) for row in source)
    return has_rows or isinstance(source, Mapping) or hasattr(source, "columns")


def _frame_columns(source: Any) -> Mapping[Any, Iterable[Any]]:
    """Each column's values, with None for a missing one."""
    import narwhals

    if any(getattr(getattr(source, "index", None), "names", ())):  # An index with a name holds data, such as dates.
        source = source.reset_index(drop=set(source.index.names) <= set(source.columns))
    try:
        frame = narwhals.from_native(source, eager_only=True)
    except (TypeError, narwhals.exceptions.NarwhalsError) as error:
        raise InputError(f"{FRAME_NAME} cannot be read ({error})") from error
    return {
        column.name: [
            None if is_null else value for value, is_null in zip(column.to_list(), column.is_null(), strict=True)
        ]
        for column in frame.iter_columns()
    }


def frame_table(source: Any) -> Table:
    rows = source
    if not isinstance(source, list | tuple):
        given = source if isinstance(source, Mapping) else _frame_columns(source)
        if not all(isinstance(values, Iterable) and not isinstance(values, str) for values in given.values()):
            raise InputError("a dictionary must give each column's name with a list of its values")
        columns = [list(values) for values in given.values()]
        if len(set(map(len, columns))) > 1:
            raise InputError("the columns of the dictionary differ in length")
        rows = [dict(zip(given, row, strict=True)) for row in zip(*columns, strict=True)]
    if not rows:
        raise InputError(f"{FRAME_NAME} has no rows")
    named = ({str(name): value for name, value in row.items()} for row in rows)
    return from_objects(FRAME_NAME, "data frame", list(enumerate(named, 1)), "row")


# --- Which column holds the texts.


TEXT_NAMES = (
    *("text", "body", "content", "sentence", "review", "message", "comment", "description"),
    *("document", "tweet", "abstract", "question", "transcript", "full_text", "selftext", "ab"),
)
PLAIN_LABEL_NAMES = ("label", "labels", "class", "target", "y")
LABEL_NAMES = (*PLAIN_LABEL_NAMES, "category", "sentiment", "topic", "tag", "intent", "type")

# A number, a code, a link, a file's name, a date with its time, or JSON.
_IDENTIFIER = re.compile(r"(?=.*\d)[!-~]+|https?://\S+|\S+\.[a-z]{3,4}|[\d\W]{8,}[AP]?M?|\{\".*")


def _holds_identifiers(table: Table, column: int) -> bool:
    values = table.values(column)
    return len(values) > 1 and all(_IDENTIFIER.fullmatch(value[:300]) for value in values)


def words_per_cell(table: Table, column: int) -> float:
    return sum(rough_words(value[:2000]) for value in table.values(column)) / max(1, len(table.sample))


def repeats_itself(table: Table, column: int, share: float) -> bool:
    """Whether the column's different values are at most that share of its filled cells."""
    return len(set(table.values(column))) <= share * len(table.values(column))


def choose_text_columns(table: Table, name: str | None, taken: Sequence[int] = ()) -> list[int]:
    """The named columns; or, with no name, the one that obviously holds the text."""
    if name is None and table.own_text:
        return list(map(table.column, table.own_text))
    if name is None and len(post := table.find(["title", "selftext"])) == 2:  # Many of Reddit's posts are only a title.
        return sorted(post, key=lambda column: table.header[column] == "selftext")
    return [_guess_text(table, taken)] if name is None else table.columns(name)


def _guess_text(table: Table, taken: Sequence[int]) -> int:
    free = [column for column in range(len(table.header)) if column not in taken]
    wordy = [column for column in free if not _holds_identifiers(table, column)]
    prose = [
        column for column in wordy if words_per_cell(table, column) >= 4 and not repeats_itself(table, column, 0.5)
    ]
    # Beside prose, a column of a few values holds a channel or a survey's question, whatever its name.
    stock = [column for column in wordy if prose and table.values(column) and repeats_itself(table, column, 0.2)]
    wordy = [column for column in wordy if column not in stock]
    if len(matches := [column for column in table.find(["text"]) if column in free and column not in stock]) == 1:
        return matches[0]
    if len(matches := [column for column in table.find(TEXT_NAMES) if column in wordy]) == 1 and table.values(
        matches[0]
    ):
        return matches[0]
    if not free:
        raise MissingColumnError(f"{table.name}: no column is left to hold the text")
    if not wordy:
        raise MissingColumnError(
            f"{table.name}: the column {table.header[free[0]]!r} holds identifiers such as "
            f"{excerpt(table.values(free[0])[0])}, and no column holds text; to read it anyway, give `text_column`"
        )
    lengths = sorted(((words_per_cell(table, column), column) for column in wordy), reverse=True)
    runner_up = lengths[1][0] if len(lengths) > 1 else 1
    if len(free) == 1 or lengths[0][0] >= max(2.5, 2 * runner_up):
        return lengths[0][1]
    raise MissingColumnError(
        f"{table.name}: cannot tell which column holds the text; give `text_column`, one of {listing(table.header)}"
    )


def announced_text_columns(table: Table, name: str | None) -> list[int]:
    """As `choose_text_columns`, but a guess is told if another column has sentences too, or a likelier name."""
    chosen = choose_text_columns(table, name)
    others = set(range(len(table.header))) - set(chosen)
    has_rival = any(words_per_cell(table, column) >= 4 for column in others)
    has_rival = has_rival or not all(map(table.values, others.intersection(table.find(TEXT_NAMES))))
    if name is None and not table.own_text and not table.find(["text", "selftext"]) and has_rival:
        warn(f"{table.name}: read the text from the column {table.header[chosen[0]]!r}; `text_column` chooses others")
    return chosen

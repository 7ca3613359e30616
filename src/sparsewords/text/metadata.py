"""Choosing and grouping documents by what is known about them: their year, their author and so on."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ints
from sparsewords._core.errors import InputError, OptionError, excerpt, listing, plural, warn
from sparsewords.io.cells import cells_of, fold
from sparsewords.text import times
from sparsewords.text.labels import label_key
from sparsewords.text.times import Step, Time

MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "n.d.", "?", "-", "–")
)
NO_GROUP = -1
LONGEST_CELL = 80

Label = int | float | str
Where = Mapping[str, Any]


class Grouping(NamedTuple):
    labels: list[Label]
    numbers: Ints  # This is each document's place in `labels`, or `NO_GROUP`.
    starts: Doubles | None = None  # If the groups are periods, they start at these times.
    times: Doubles | None = None  # Then this is the time of each document that has a group.
    step: Step | None = None


def _key(cell: str) -> str:
    """Cells with one key are one value: Whig and "whig ", or 1 and 1.0."""
    return label_key(" ".join(unicodedata.normalize("NFC", cell).casefold().split()))


def _as_number(cell: str) -> int | float | None:
    if re.fullmatch(r"(0|-?[1-9]\d{0,14})(\.0+)?", cell):
        return int(cell.split(".")[0])
    return float(cell) if re.fullmatch(r"-?(0|[1-9]\d{0,14})\.\d{1,17}", cell) else None


def typed(cells: Sequence[str]) -> list[Label | None]:
    """A column for a data frame: numbers, if all cells are that or missing; or else the text. A gap is None."""
    numbers = {cell: _as_number(cell) for cell in set(cells) - MISSING}
    if numbers and None not in numbers.values():
        return list(map(numbers.get, cells))
    return [cell or None for cell in cells]


def described(source: str, cells: Mapping[str, object]) -> list[str]:
    """A document's source and its short cells, for a heading. A file's name is not given twice."""
    known = {name: cell for name, cell in cells.items() if cell is not None}
    shown = (f"{name}: {cell}" for name, cell in known.items() if name != "file" or str(cell) not in source)
    return [*filter(None, [source]), *(cell for cell in shown if len(cell) <= LONGEST_CELL)]


class Metadata:
    """The cells of every document. Methods take `chosen`, which says for each document whether it counts."""

    def __init__(self, cells: dict[str, list[str]], sources: list[str]) -> None:
        self.cells = cells
        self.sources = sources

    def name_of(self, name: str) -> str:
        """The column's own spelling of its name."""
        matches = [name] if name in self.cells else [own for own in self.cells if fold(own) == fold(str(name))]
        if matches:
            return matches[0]
        if not self.cells:
            raise OptionError(f"there is no column {name!r}, as the texts did not come from a table")
        raise OptionError(f"there is no column {name!r}; the columns are {listing(list(self.cells))}")

    def _report(self, name: str, is_lacking: Array, lack: str) -> None:
        if len(rows := np.flatnonzero(is_lacking)):
            cell = self.cells[name][rows[0]]
            first = self.sources[rows[0]] + (f", which has {excerpt(cell)}" if cell else "")
            warn(f"left out {plural(len(rows), 'document')} with {lack} in the column {name!r}; the first is {first}")

    def categories(self, name: str, chosen: Array) -> Grouping:
        """A group for each value, under its commonest spelling, in sorted order."""
        name = self.name_of(name)
        cells = self.cells[name]
        uses = Counter(cells[row] for row in np.flatnonzero(chosen) if cells[row] not in MISSING)
        spellings: dict[str, str] = {}
        for cell, _ in uses.most_common():
            spellings.setdefault(_key(cell), cell)
        if other := next((cell for cell in uses if spellings[_key(cell)] != cell), None):
            warn(f"in the column {name!r}, {excerpt(other)} was counted as {excerpt(spellings[_key(other)])}")
        values = typed(list(spellings.values()))
        is_exact = len(set(values)) == len(values)  # As numbers, the sections 1.1 and 1.10 would be one.
        labels: dict[str, Label | None] = dict(zip(spellings, values if is_exact else spellings.values(), strict=True))
        keys = sorted(labels, key=lambda key: (label if isinstance(label := labels[key], int | float) else 0, key))
        places = {key: place for place, key in enumerate(keys)}
        by_cell = {cell: places[_key(cell)] for cell in uses}
        numbers = np.where(chosen, [by_cell.get(cell, NO_GROUP) for cell in cells], NO_GROUP)
        self._report(name, chosen & (numbers == NO_GROUP), "no value")
        return Grouping([label for key in keys if (label := labels[key]) is not None], numbers)

    def times_of(self, name: str) -> list[Time | None]:
        cells = self.cells[name]
        read = times.read_times(name, [cell for cell in dict.fromkeys(cells) if cell not in MISSING])
        unread = [row for row, cell in enumerate(cells) if cell in read and read[cell] is None]
        if 2 * len(unread) >= sum(cell in read for cell in cells):
            example = f": {self.sources[unread[0]]} has {excerpt(cells[unread[0]])}" if unread else ""
            raise InputError(f"the column {name!r} does not hold years, dates or numbers{example}")
        return [read.get(cell) for cell in cells]

    def holds_times(self, name: str) -> bool:
        """Whether the column is best read as years or dates, by a sample of its cells."""
        cells = [cell for cell in dict.fromkeys(self.cells[name]) if cell not in MISSING][:200]
        unlike = re.compile(r"_|\.\w{3,4}$|(?:[\W\d]*[^\W\d]){20}")  # This finds codes, file names and titles.
        read = [None if unlike.search(cell[:100]) else times.read_time(cell) for cell in cells]
        return times.are_years(read)

    def periods(self, name: str, step: Step | None, chosen: Array, most: int = times.MOST_PERIODS) -> Grouping:
        """A group for each period that has a document. With no `step`, there are at most about `most`."""
        name = self.name_of(name)
        read = [time if is_chosen else None for time, is_chosen in zip(self.times_of(name), chosen, strict=True)]
        known = list(filter(None, read))
        step = times.check_step(step) if step is not None else times.usual_step(known, most) if known else 1
        if isinstance(step, str) and not times.are_precise(known, step):
            row = next(row for row, time in enumerate(read) if time and not time.fits(step))
            raise InputError(
                f"the column {name!r} does not give the {step} of many documents: {self.sources[row]} has "
                f"{excerpt(self.cells[name][row])}; take a longer `step`, or write dates as 2023-03-07"
            )
        periods = {time: period for time in set(known) if (period := times.period_of(time, step))}
        ordered = sorted(set(periods.values()))
        places = {period: place for place, period in enumerate(ordered)}
        numbers = np.array([places[periods[time]] if time in periods else NO_GROUP for time in read])
        self._report(name, chosen & (numbers == NO_GROUP), "no date" if isinstance(step, str) else "no readable time")
        starts = np.array([period.start for period in ordered], np.float64)
        values = np.array([time.value if time else np.nan for time in read])
        return Grouping([period.label for period in ordered], numbers, starts, values, step)

    def _span(self, name: str, text: str) -> tuple[Time, Time]:
        if span := times.span_of(text, times.starts_with_day(dict.fromkeys(self.cells[name]))[0]):
            return span
        raise OptionError(f"`where`: {excerpt(text)} is not a year, a date or a number")

    def _between(self, name: str, low: str, high: str) -> Array:
        """Both ends count, and a decade, a year, a quarter or a month at an end counts whole."""
        read = self.times_of(name)
        self._report(name, np.array([time is None for time in read]), "no readable time")
        start = self._span(name, low.strip())[0].value if low.strip() else -np.inf
        last = self._span(name, high.strip())[1] if high.strip() else Time(np.inf)
        return np.array([time is not None and time.value >= start and times.is_until(time, last) for time in read])

    def _matching(self, name: str, wanted: Any) -> Array:
        if isinstance(wanted, range) and wanted.step == 1:
            return self._between(name, str(wanted.start), str(wanted.stop - 1))
        if isinstance(wanted, Iterable) and not isinstance(wanted, str):
            matches = [self._matching(name, each) for each in wanted]
            return np.asarray(np.any([np.zeros(len(self.sources), bool), *matches], axis=0))
        text = cells_of({name: wanted})[name]
        cells = self.cells[name]
        same = {cell for cell in set(cells) if _key(cell) == _key(text) or (not text and cell in MISSING)}
        is_same = np.array([cell in same for cell in cells])
        low, dots, high = text.partition("..")
        if dots and not same:
            return self._between(name, low, high)
        span = times.span_of(text, False) if self.holds_times(name) else None
        # A condition such as 1850-51 is a range, unless the column itself has such values.
        if span and not (same and span[1].value - span[0].value >= 1):
            return np.asarray(is_same | self._between(name, text, text))
        if same:
            return is_same
        values = [cell for cell, _ in Counter(cells).most_common() if cell not in MISSING]
        raise OptionError(f"no document has {excerpt(text)} in the column {name!r}; it holds {listing(values, 8)}")

    def choose(self, where: Where | None, chosen: Array) -> Array:
        """Those of the chosen documents that meet every condition."""
        if not isinstance(where, Mapping | None):
            raise OptionError(f'`where` is a dictionary, such as {{"year": "1945..1989"}}; got {where!r}')
        for name, wanted in (where or {}).items():
            chosen = chosen & self._matching(self.name_of(name), wanted)
        if not chosen.any():
            raise InputError("no document meets the conditions of `where`")
        return chosen

"""Choosing and grouping documents by what is known about them: their year, their author and so on."""

import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, OptionError, excerpt, listing, plural, warn
from sparsewords._core.matrices import Array, Doubles, Ints
from sparsewords.io.tables import cells_of, fold, tidy
from sparsewords.text import dates
from sparsewords.text.dates import Step, Time
from sparsewords.text.labelled import label_key

MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "n.d.", "?", "-", "–")
)
NO_GROUP = -1
LONGEST_CELL = 80
NO_ANSWER = (-9999, -999, -99, -98, -9, -8, 98, 99, 998, 999, 9999)
SCALE_VALUES = 5  # A column of so many different numbers or times is a scale, and not a few groups.
SAMPLE = 50  # So many cells show whether a column holds times.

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
    return label_key(cell.casefold())


def _as_number(cell: str) -> int | float | None:
    if re.fullmatch(r"(0|-?[1-9]\d{0,14})(\.0+)?", cell):
        return int(cell.split(".")[0])
    return float(cell) if re.fullmatch(r"-?(0|[1-9]\d{0,14})\.\d{1,17}", cell) else None


def typed(cells: Sequence[str]) -> list[Label | None]:
    """A column for a data frame: numbers, if all cells are that or missing; or else the text. A gap is None.

    Prices such as 3.50 and 4.25 are numbers, but the sections 1.9 and 1.10 are not.
    """
    numbers = {cell: _as_number(cell) for cell in set(cells) - MISSING}
    decimals = {cell.partition(".")[2] for cell in numbers}
    are_sections = len(set(map(len, decimals)) - {0}) > 1 and any(digits[1:].endswith("0") for digits in decimals)
    if numbers and None not in numbers.values() and not are_sections:
        return list(map(numbers.get, cells))
    return [cell or None for cell in cells]


def described(source: str, cells: Mapping[str, object]) -> list[str]:
    """A document's source and its short cells, for a heading. A file's name is not given twice."""
    known = {name: cell for name, cell in cells.items() if cell is not None}
    shown = (f"{name}: {cell}" for name, cell in known.items() if name != "file" or str(cell) not in source)
    return [*filter(None, [source]), *(cell for cell in shown if len(cell) <= LONGEST_CELL)]


class Metadata:
    """The cells of every document. Methods take `chosen`, which says for each document whether it counts."""

    def __init__(
        self,
        given: dict[str, list[str]],
        sources: list[str],
        text_columns: Collection[str] = (),
        date_order: str | None = None,
    ) -> None:
        self.given = given  # Here each cell stands as it was typed, and the texts' own columns are among the others.
        self.cells = {name: list(map(tidy, cells)) for name, cells in given.items() if name not in text_columns}
        self.sources = sources
        self.date_order = date_order  # This settles 3/4/2020 in a column that does not.

    @cached_property
    def values(self) -> dict[str, list[Label | None]]:
        """Each column as a data frame would have it."""
        return {name: typed(cells) for name, cells in self.cells.items()}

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
        # Among codes such as EMEA or DE, NA is North America or Namibia.
        are_codes = all(re.fullmatch(r"(?!YES|NO$|TRUE|FALSE)[A-Z]{2,5}|", cell) for cell in set(cells))
        missing = MISSING - {"NA"} if are_codes else MISSING
        uses = Counter(cells[row] for row in np.flatnonzero(chosen) if cells[row] not in missing)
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

    def _sample(self, name: str) -> list[str]:
        cells = [cell for cell in dict.fromkeys(self.cells[name]) if cell not in MISSING]
        return random.Random(0).sample(cells, min(SAMPLE, len(cells)))

    def times_of(self, name: str, as_dates: bool | None = None) -> list[Time | None]:
        """A sample is read first, since it is slow to find that a cell holds no date in any language."""
        cells = self.cells[name]
        for distinct in (self._sample(name), [cell for cell in dict.fromkeys(cells) if cell not in MISSING]):
            read = dates.read_times(name, distinct, self.date_order, as_dates)
            unread = [row for row, cell in enumerate(cells) if cell in read and read[cell] is None]
            if 2 * len(unread) >= sum(cell in read for cell in cells):
                example = f": {self.sources[unread[0]]} has {excerpt(cells[unread[0]])}" if unread else ""
                raise InputError(f"the column {name!r} does not hold years, dates or numbers{example}")
        old = sorted((time.value, cell) for cell, time in read.items() if time and time.day and time.value < 1990)
        if short := [(int(year), cell) for year, cell in old if not re.search(r"\d{4}", cell)]:
            warn(f"the column {name!r} has years of two digits, and {excerpt(short[0][1])} was taken for {short[0][0]}")
        return [read.get(cell) for cell in cells]

    def holds_times(self, name: str) -> bool:
        """Whether the column is best read as years or dates, by a sample of its cells."""
        unlike = re.compile(r"_|@|\.[a-z]\w{2,3}$|^\D*$|(?:[\W\d]*[^\W\d]){20}")  # Codes, file names and titles.
        sample = self._sample(name)
        likely = [cell for cell in sample if not unlike.search(cell[:100])]
        if len(likely) <= 0.8 * len(sample):
            return False
        read = dates.read_times(name, likely, self.date_order, as_dates=None)
        return sum(map(dates.is_year, read.values())) > 0.8 * len(sample)

    def _refuse_doubt(self, name: str, read: Sequence[Time | None]) -> None:
        for row, time in enumerate(read):
            if time and time.precision == dates.IN_DOUBT:
                raise InputError(
                    f"the column {name!r} does not show whether the day or the month comes first: {self.sources[row]} "
                    f"has {excerpt(self.cells[name][row])}; find the themes with `date_order` dmy or mdy, "
                    "or write dates as 2023-03-07"
                )

    def periods(self, name: str, step: Step | None, chosen: Array, most: int = dates.MOST_PERIODS) -> Grouping:
        """A group for each period that has a document. With no `step`, there are at most about `most`."""
        name = self.name_of(name)
        chosen = self._without_codes(name, chosen)
        is_named = isinstance(step, str) and step.isalpha()
        step = None if step is None else dates.check_step(step)
        is_amount = isinstance(step, int | float) and step >= 1000  # No period of years is so long.
        every = self.times_of(name, True if is_named else False if is_amount else None)
        read = [time if is_chosen else None for time, is_chosen in zip(every, chosen, strict=True)]
        known = list(filter(None, read))
        years = {int(time.value) for time in known}
        is_short = step is None and len(years) < 3  # Whole years would then show too little.
        step = step or (dates.usual_step(known, most) if known else 1)
        if is_short or isinstance(step, str) or step % 1:
            self._refuse_doubt(name, read)
        if isinstance(step, str) and not dates.are_precise(known, step):
            row = next(row for row, time in enumerate(read) if time and not dates.fits(time, step))
            raise InputError(
                f"the column {name!r} does not give the {step} of many documents: {self.sources[row]} has "
                f"{excerpt(self.cells[name][row])}; take a longer `step`, or write dates as 2023-03-07"
            )
        periods = {time: period for time in set(known) if (period := dates.period_of(time, step))}
        ordered = sorted(set(periods.values()))
        places = {period: place for place, period in enumerate(ordered)}
        numbers = np.array([places[periods[time]] if time in periods else NO_GROUP for time in read])
        self._report(name, chosen & (numbers == NO_GROUP), "no date" if isinstance(step, str) else "no readable time")
        starts = np.array([period.start for period in ordered], np.float64)
        values = np.array([time.value if time else np.nan for time in read])
        return Grouping([period.label for period in ordered], numbers, starts, values, step)

    def _without_codes(self, name: str, chosen: Array) -> Array:
        """Surveys write -99 or 999 for no answer. Such a number is missing if it lies far beyond all the others."""
        numbers = {cell: number for cell in set(self.cells[name]) if (number := _as_number(cell)) is not None}
        others = [number for number in numbers.values() if number not in NO_ANSWER]
        if len(others) < SCALE_VALUES - 1:
            return chosen
        reach = max(others) - min(others)
        codes = {cell for cell, number in numbers.items() if not min(others) - reach <= number <= max(others) + reach}
        is_code = np.array([cell in codes for cell in self.cells[name]])
        self._report(name, chosen & is_code, "a code for no answer")
        return np.asarray(chosen & ~is_code)

    def grouping(self, name: str, step: Step | None, chosen: Array, most: int = dates.MOST_PERIODS) -> Grouping:
        """Periods for a scale, or a group for each of its values if those are few; and otherwise categories."""
        name = self.name_of(name)
        cells = set(self.cells[name]) - MISSING
        numbers = [_as_number(cell) for cell in cells]
        if step is not None:
            return self.periods(name, step, chosen)
        if SCALE_VALUES <= len(set(numbers)) == len(cells) <= most and None not in numbers:
            groups = self.categories(name, self._without_codes(name, chosen))
            if all(isinstance(label, int | float) for label in groups.labels):
                starts = np.array(groups.labels, np.float64)
                return groups._replace(starts=starts, times=np.append(starts, np.nan)[groups.numbers])
        is_amount = all(dates.NUMBER.fullmatch(cell.strip("$£€¥% ")) and not re.match(r"0\d", cell) for cell in cells)
        is_scale = len(cells) >= SCALE_VALUES and (is_amount or self.holds_times(name))
        return self.periods(name, None, chosen, most) if is_scale else self.categories(name, chosen)

    def _span(self, name: str, text: str) -> tuple[Time, Time] | None:
        """The first and the last time that a condition takes in. It is read as the column's cells are."""
        order = dates.order_of(dict.fromkeys(self.cells[name])) or self.date_order
        first = dates.read_times(name, [text], order, as_dates=None)[text]
        if first and first.precision == dates.IN_DOUBT:
            raise OptionError(f"`where`: {excerpt(text)} may start with its day or its month; write it as 2023-03-07")
        if first and first.day and dates.NUMBER.fullmatch(text) and not self.holds_times(name):
            first = Time(float(text))
        return first and (first, dates.end_of(first, text))

    def _between(self, name: str, low: str, high: str) -> Array:
        """Both ends count, and a decade, a year, a quarter, a month or a week at an end counts whole."""
        ends = {text: self._span(name, text) for text in (low.strip(), high.strip()) if text}
        if unread := [text for text, span in ends.items() if not span]:
            raise OptionError(f"`where`: {excerpt(unread[0])} is not a year, a date or a number")
        wants_days = any(span and span[0].day for span in ends.values())
        are_years = all(span and dates.is_year(span[0]) for span in ends.values())
        read = self.times_of(name, True if wants_days else None if are_years else False)
        if wants_days:
            self._refuse_doubt(name, read)
        self._report(name, np.array([time is None for time in read]), "no readable time")
        start = (ends.get(low.strip()) or (Time(-np.inf),))[0].value
        last = (ends.get(high.strip()) or (Time(np.inf),))[-1]
        return np.array([time is not None and time.value >= start and dates.is_until(time, last) for time in read])

    def _matching(self, name: str, wanted: Any) -> Array:
        if isinstance(wanted, range) and wanted.step == 1:
            return self._between(name, str(wanted.start), str(wanted.stop - 1))
        if isinstance(wanted, Iterable) and not isinstance(wanted, str):
            matches = [self._matching(name, each) for each in wanted]
            return np.asarray(np.any([np.zeros(len(self.sources), bool), *matches], axis=0))
        text = tidy(cells_of({name: wanted})[name])
        cells = self.cells[name]
        same = {cell for cell in set(cells) if _key(cell) == _key(text) or (not text and cell in MISSING)}
        is_same = np.array([cell in same for cell in cells])
        low, dots, high = text.partition("..")
        if dots and not same:
            return self._between(name, low, high)
        span = self._span(name, text) if self.holds_times(name) else None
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

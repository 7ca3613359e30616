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

Label = int | float | str
Where = Mapping[str, Any]


class Grouping(NamedTuple):
    labels: list[Label]
    numbers: Ints  # This is each document's place in `labels`, or `NO_GROUP`.
    starts: Doubles | None = None  # If the groups are periods, they start at these times.
    step: Step | None = None


def _key(cell: str) -> str:
    """Cells with one key are one value: Whig and "whig ", or 1 and 1.0."""
    return label_key(" ".join(unicodedata.normalize("NFC", cell).casefold().split()))


def _as_label(cell: str) -> Label:
    return int(cell.split(".")[0]) if re.fullmatch(r"(0|-?[1-9]\d{0,14})(\.0+)?", cell) else cell


def typed(cells: Sequence[str]) -> list[Label | None]:
    """A column for a data frame: None for what is missing, and whole numbers if all the rest are."""
    labels = {cell: _as_label(cell) for cell in set(cells) - MISSING}
    is_whole = all(isinstance(label, int) for label in labels.values())
    return [None if cell in MISSING else labels[cell] if is_whole else cell for cell in cells]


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
        labels = dict(zip(spellings, typed(list(spellings.values())), strict=True))
        keys = sorted(labels, key=lambda key: (label if isinstance(label := labels[key], int) else 0, key))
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
        read = (
            times.read_time(cell)
            for cell in cells
            if len(re.findall(r"[^\W\d]", cell)) < 20 and not re.search(r"_|\.\w{3,4}$", cell)
        )
        return sum(1 for time in read if time and 500 <= time.value < 2200) > 0.8 * len(cells)

    def periods(self, name: str, step: Step | None, chosen: Array, most: int = times.MOST_PERIODS) -> Grouping:
        """A group for each period that has a document. With no `step`, there are at most about `most`."""
        name = self.name_of(name)
        read = [time if is_chosen else None for time, is_chosen in zip(self.times_of(name), chosen, strict=True)]
        known = set(filter(None, read))
        step = times.check_step(step) if step is not None else times.usual_step(known, most) if known else 1
        if isinstance(step, str) and not any(time.day for time in known):
            raise OptionError(f"the column {name!r} holds no dates, so `step` must be a number")
        periods = {time: period for time in known if (period := times.period_of(time, step))}
        ordered = sorted(set(periods.values()))
        places = {period: place for place, period in enumerate(ordered)}
        numbers = np.array([places[periods[time]] if time in periods else NO_GROUP for time in read])
        self._report(name, chosen & (numbers == NO_GROUP), "no date" if isinstance(step, str) else "no readable time")
        starts = np.array([period.start for period in ordered], np.float64)
        return Grouping([period.label for period in ordered], numbers, starts, step)

    def _between(self, name: str, low: str, high: str) -> Array:
        """Both ends count, and a year or a month at an end counts whole."""
        read = self.times_of(name)
        inside = np.array([time is not None for time in read])
        self._report(name, ~inside, "no readable time")
        for end, sign in ((low.strip(), 1), (high.strip(), -1)):
            if not end:
                continue
            if (bound := times.read_time(end)) is None:
                raise OptionError(f"`where`: {excerpt(end)} is not a year, a date or a number")
            step: Step = 1 if bound.day is None else "month" if len(re.findall(r"\w+", end)) == 2 else "day"
            starts = [time and (times.period_of(time, step) if time.day else None) for time in read]
            values = [
                start.start if start else time.value if time else 0 for time, start in zip(read, starts, strict=True)
            ]
            inside &= sign * (np.array(values) - bound.value) >= 0
        return inside

    def _matching(self, name: str, wanted: Any) -> Array:
        if isinstance(wanted, range) and wanted.step == 1:
            return self._between(name, str(wanted.start), str(wanted.stop - 1))
        if isinstance(wanted, Iterable) and not isinstance(wanted, str):
            matches = [self._matching(name, each) for each in wanted]
            return np.asarray(np.any([np.zeros(len(self.sources), bool), *matches], axis=0))
        text = cells_of({name: wanted})[name]
        cells = self.cells[name]
        same = {cell for cell in set(cells) if _key(cell) == _key(text) or (not text and cell in MISSING)}
        if same:
            return np.array([cell in same for cell in cells])
        low, dots, high = text.partition("..")
        if dots or (times.read_time(text) and self.holds_times(name)):
            return self._between(name, low, high if dots else low)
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

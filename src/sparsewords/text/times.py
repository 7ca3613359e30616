"""Years, dates and other numbers as people type them, and the periods that they fall in."""

import calendar
import math
import re
import warnings
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sparsewords._core import checks
from sparsewords._core.errors import OptionError, excerpt, warn

CALENDAR_STEPS = ("year", "quarter", "month", "week", "day")
YEARS = 500, 2200  # A column whose times nearly all lie between these is taken to hold years.
MOST_PERIODS = 30  # With no step given, the smallest round one is taken that makes no more periods than this.

Step = int | float | str

# Catalogues write "c. 1850", "[1850?]", "1850s" and "1850-51". A range counts as its first year.
_YEAR = re.compile(
    r"(?i)\W*(?:(?:c|ca|circa|about|um|vers|fy)\W*)?(\d{4})(?:('?s)|\s?[-–/]\s?(\d{4}|1[3-9]|[2-9]\d))?\W*"
)
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_QUARTER = re.compile(r"(?i)(?=.*\b(\d{4}))(?:\d{4}\W?Q([1-4])|Q([1-4])\W?\d{4})")
_TWO_NUMBERS_FIRST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_FOUR_DIGITS = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")


class Time(NamedTuple):
    value: float  # For a date, this is its year with a fraction.
    day: date | None = None  # None if only a year or another number is known.
    precision: str = "year"  # This is one of the `CALENDAR_STEPS`. A month or a quarter has its first `day`.

    def fits(self, step: str) -> bool:
        """Whether it is precise enough to lie in one period of that step."""
        return CALENDAR_STEPS.index(self.precision) >= CALENDAR_STEPS.index(step)


class Period(NamedTuple):
    start: float
    label: int | float | str


def _of_day(day: date, precision: str = "day") -> Time:
    return Time(day.year + (day.timetuple().tm_yday - 1) / 366, day, precision)


def _as_date(cell: str, is_day_first: bool) -> Time | None:
    """A year of two digits is never in the future."""
    from dateutil import parser

    is_day_first = is_day_first and bool(_TWO_NUMBERS_FIRST.match(cell))
    try:
        with warnings.catch_warnings(action="ignore"):  # An unknown time zone does not change the day as written.
            day, other = (parser.parse(cell, default=datetime(1, 1, n), dayfirst=is_day_first).date() for n in (1, 2))
        precision = "day" if day == other else "month"
        if str(day.year) not in cell and day.year > date.today().year:
            day = day.replace(year=day.year - 100)
    except (ValueError, OverflowError):
        return None
    return _of_day(day, precision) if day.year > 1 else None


def read_time(cell: str, is_day_first: bool = False) -> Time | None:
    """None if the cell holds no time. Of a date that cannot be read, as in another language, the year is kept."""
    cell = cell.replace("−", "-")
    if len(cell) > 100:
        return None
    if _NUMBER.fullmatch(cell):
        day = _as_date(cell, False) if re.fullmatch(r"[12]\d{3}[01]\d[0-3]\d", cell) else None
        return day or Time(float(cell.replace(",", "")))
    if year := _YEAR.fullmatch(cell):
        return Time(int(year[1]))
    if quarter := _QUARTER.fullmatch(cell):
        return _of_day(date(max(1, int(quarter[1])), 3 * int(quarter[2] or quarter[3]) - 2, 1), "quarter")
    if any(map(str.isdigit, cell)) and (day := _as_date(cell, is_day_first)):
        return day
    years = _FOUR_DIGITS.findall(cell)
    return Time(int(years[0])) if years else None


def starts_with_day(cells: Collection[str]) -> tuple[bool, str | None]:
    """Whether 3/4/2020 is in April, which is decided by the whole column; and a doubtful cell if that was a guess."""
    dates = [found for cell in cells if (found := _TWO_NUMBERS_FIRST.match(cell))]
    day_first = any(int(found[1]) > 12 for found in dates)
    month_first = any(int(found[3]) > 12 for found in dates)
    doubtful = [
        found[0] for found in dates if int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12
    ]
    if day_first != month_first or not doubtful:
        return day_first, None
    return "." in doubtful[0], doubtful[0]


def _is_year(time: Time | None) -> bool:
    return time is not None and YEARS[0] <= time.value < YEARS[1]


def are_years(times: Collection[Time | None]) -> bool:
    return sum(map(_is_year, times)) > 0.8 * len(times)


def read_times(name: str, cells: Collection[str]) -> dict[str, Time | None]:
    """The time of each distinct cell. Among years, a stray number such as 19100 is no time."""
    day_first, doubtful = starts_with_day(cells)
    if doubtful:
        warn(
            f"the column {name!r} does not show whether {excerpt(doubtful)} starts with its day or its month; "
            f"it was taken for the {'day' if day_first else 'month'}, which matters only for periods under a year"
        )
    times = {cell: read_time(cell, day_first) for cell in cells}
    years = {cell: int(time.value) for cell, time in times.items() if time and time.day}
    if short := sorted((year, cell) for cell, year in years.items() if str(year) not in cell):
        warn(
            f"the column {name!r} has years of two digits, which were taken to run from {short[0][0]} "
            f"({excerpt(short[0][1])}) to {short[-1][0]} ({excerpt(short[-1][1])})"
        )
    if are_years(list(filter(None, times.values()))):
        return {cell: time if _is_year(time) else None for cell, time in times.items()}
    return times


def span_of(text: str, is_day_first: bool) -> tuple[Time, Time] | None:
    """The first and the last time that a text takes in, such as the ends of 2020-Q3, of the 1850s or of 1850-55."""
    if (first := read_time(text, is_day_first)) is None:
        return None
    if first.day and first.precision != "day":
        month = first.day.month + (2 if first.precision == "quarter" else 0)
        return first, _of_day(date(first.day.year, month, calendar.monthrange(first.day.year, month)[1]))
    if year := _YEAR.fullmatch(text):
        ending = year[3] or ("9" if year[2] else "")
        return first, Time(int(year[1][: 4 - len(ending)] + ending))
    return first, first


def is_until(time: Time, last: Time) -> bool:
    """A date counts as its year if `last` is only a year."""
    return (math.floor(time.value) if time.day and not last.day else time.value) <= last.value


def check_step(step: Step) -> Step:
    """A length in years, or in the column's own unit; or one of the `CALENDAR_STEPS`."""
    if isinstance(step, str) and step.lower().removesuffix("s") in CALENDAR_STEPS:
        name = step.lower().removesuffix("s")
        return 1 if name == "year" else name
    if isinstance(step, str) and not _NUMBER.fullmatch(step):
        raise OptionError(f"`step` must be a number, or one of {', '.join(CALENDAR_STEPS)}; got {step!r}")
    length = checks.real("step", float(step) if isinstance(step, str) else step, positive=True)
    return int(length) if length.is_integer() else length


def period_of(time: Time, step: Step) -> Period | None:
    """Periods start at multiples of the step, so that 10 makes decades. A year alone lies in no month."""
    if not isinstance(step, str):
        start = round(math.floor(time.value / step + 1e-9) * step, 9)
        return Period(start, start)
    if (day := time.day) is None or not time.fits(step):
        return None
    if step == "week":
        day -= timedelta(day.weekday())
    elif step != "day":
        day = date(day.year, day.month - (day.month - 1) % (3 if step == "quarter" else 1), 1)
    labels = {"month": day.isoformat()[:7], "quarter": f"{day.year}-Q{(day.month + 2) // 3}"}
    return Period(_of_day(day).value, labels.get(step, day.isoformat()))


def are_precise(times: Collection[Time], step: str) -> bool:
    return sum(time.fits(step) for time in times) >= 0.9 * len(times)


def usual_step(times: Collection[Time], most: int = MOST_PERIODS) -> Step:
    """`times` has an entry for each document."""
    span = max(time.value for time in times) - min(time.value for time in times)
    for step, in_a_year in (("day", 366), ("week", 52), ("month", 12), ("quarter", 4)):
        if span * in_a_year < most and are_precise(times, step):
            return step
    is_whole = all(time.day or float(time.value).is_integer() for time in times)
    powers = range(0 if is_whole else -6, 101)
    lengths: list[float] = [round(10**power * digit, 9) for power in powers for digit in (1, 2, 5)]
    return next(length for length in lengths if span / length < most)

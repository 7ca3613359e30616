"""Reading a column of years, dates or other numbers. The column as a whole shows how each cell is meant."""

import calendar
import functools
import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from sparsewords._core.errors import OptionError
from sparsewords._core.options import check_real

YEARS = 500, 2200  # A column whose times nearly all lie between these is taken to hold years.
ORDERS = ("dmy", "mdy")
IN_DOUBT = "in doubt"  # This is the precision of a date whose day and month may be swapped.

# Catalogues write "c. 1850", "[1850?]", "1850s" and "1850-51". A range counts as its first year.
YEAR = re.compile(
    r"(?i)\W*(?:(?:c|ca|circa|about|um|vers|fy)\W*)?(\d{4})(?:('?s)|\s?[-–/]\s?(\d{4}|1[3-9]|[2-9]\d))?\W*"
)
NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_QUARTER = re.compile(r"(?i)(?=.*\b(\d{4}))(?:\d{4}\W?Q([1-4])|Q([1-4])\W?\d{4})")
_WEEK = re.compile(r"(?i)(\d{4})\W?(?:[CK]?W|week ?)(\d\d?)|(?:[CK]?W|week) ?(\d\d?)\W+(\d{4})")
_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(?<!\d )(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(?!:)")
# Without its time of day, a column has few different cells, and dateparser takes a millisecond for each.
_CLOCK = re.compile(
    r"(?i)(?:T|上午|下午)?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?\s?m\b\.?)?(?:\s?(?:Z\b|[+-]\d\d:?\d\d))?"
)
_NAMED_LIKE_DATES = re.compile(r"(?i)date|datum|timestamp|fecha|created|updated|submitted|[_ ](at|on)$")
_UNIX_START = date(1970, 1, 1)
_EXCEL_START = date(1899, 12, 30)


class Time(NamedTuple):
    value: float  # For a date, this is its year with a fraction.
    day: date | None = None  # None if only a year or another number is known.
    precision: str = "year"  # A quarter, a month or a week has its first `day`.

    @classmethod
    def of(cls, day: date, precision: str = "day") -> "Time":
        return cls(day.year + (day.timetuple().tm_yday - 1) / 366, day, precision)


@functools.cache
def _parser(order: str, *required: str) -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"DATE_ORDER": order, "PARSERS": ["absolute-time"], "REQUIRE_PARTS": list(required)}
    return DateDataParser(settings=settings | {"PREFER_DAY_OF_MONTH": "first"})


def _full_year(digits: str) -> int:
    """A year of two digits is never in the future."""
    return int(digits) if len(digits) > 2 else date.today().year - (date.today().year - int(digits)) % 100


def _in_figures(found: re.Match[str], order: str) -> Time | None:
    day, month = (found[1], found[3]) if order == "dmy" else (found[3], found[1])
    with suppress(ValueError):
        return Time.of(date(_full_year(found[4]), int(month), int(day)))
    return None


@functools.lru_cache(1 << 16)
def _in_words(text: str) -> Time | None:
    """After a month alone, as in Jan-21, two digits are the year. Of a range such as 2021 Mar-Apr, the start counts."""
    text = re.sub(r"^([^\W\d]{3,10}\.?)[-/' ’]+(\d\d)$", lambda short: f"{short[1]} {_full_year(short[2])}", text)
    text = re.sub(r"(?<=^\d{4} [A-Za-z]{3})-[A-Za-z]{3}$", "", text)
    try:
        found = _parser("YMD" if re.match(r"\d{4}", text) else "DMY", "month", "year").get_date_data(text)
        day = found.date_obj.date()
        year = day.year if str(day.year) in text else _full_year(str(day.year % 100))
        return Time.of(day.replace(year=year), found.period)
    except (AttributeError, ValueError, OverflowError):
        return None


def read_time(cell: str, order: str = "mdy") -> Time | None:
    """None if the cell holds no time. Of a date that cannot be read, such as "spring 2020", the year is kept."""
    cell = re.sub(r"^[$£€¥] ?(?=\d)|(?<=\d) ?[%€]$", "", cell.replace("−", "-"))
    if len(cell) > 100 or not re.search(r"\d", cell):
        return None
    if week := _WEEK.fullmatch(cell):
        cell = f"{week[1] or week[4]}-W{int(week[2] or week[3]):02}"
    with suppress(ValueError):
        if re.match(r"[12]\d{3}(-?W|-\d\d-|\d{4}($|T))", cell):
            return Time.of(datetime.fromisoformat(cell).date(), "week" if week else "day")
    if NUMBER.fullmatch(cell):
        return Time(float(cell.replace(",", "")))
    if year := YEAR.fullmatch(cell):
        return Time(int(year[1]))
    if quarter := _QUARTER.fullmatch(cell):
        return Time.of(date(max(1, int(quarter[1])), 3 * int(quarter[2] or quarter[3]) - 2, 1), "quarter")
    if figures := _DAY_AND_MONTH.search(cell):
        time = _in_figures(figures, order) or _in_figures(figures, ORDERS[order == "dmy"])
    else:
        time = None if week else _in_words(" ".join(_CLOCK.sub(" ", cell).split()).strip(", "))
    if time:
        return time
    years = re.findall(r"(?<![\w.])[12]\d{3}(?!\d)", cell)
    return Time(int(years[0])) if years else None


def _number_as_date(cell: str, is_meant: bool) -> Time | None:
    """A month such as 202003 or 03.2020, Unix time in any unit, or a spreadsheet's count of days.

    The last, and Unix time before 2001, look like any amount, and are taken only if a date `is_meant`.
    """
    if month := re.fullmatch(r"((?:1[89]|20)\d\d)(0[1-9]|1[0-2])(?:\.0)?|(0?[1-9]|1[0-2])\.((?:1[5-9]|20)\d\d)", cell):
        return Time.of(date(int(month[1] or month[4]), int(month[2] or month[3]), 1), "month")
    if not re.fullmatch(r"\d+(\.\d+)?([eE]\+?\d+)?", cell):
        return None
    latest = date(date.today().year + 2, 1, 1)
    for seconds in (float(cell) / 1000**power for power in range(4)):
        if (2e8 if is_meant else 1e9) < seconds < (latest - _UNIX_START).total_seconds():
            return Time.of(_UNIX_START + timedelta(seconds=seconds))
    is_serial = is_meant and 10_000 < float(cell) < (latest - _EXCEL_START).days
    return Time.of(_EXCEL_START + timedelta(float(cell))) if is_serial else None


@functools.cache
def _weekday(name: str) -> int | None:
    day = _parser("DMY").get_date_data(name).date_obj if name.isalpha() else None
    return day and day.weekday()


def _order_shown(cell: str) -> str | None:
    """Of the two readings, only one may exist, or fall on the weekday that the cell names."""
    if not (found := _DAY_AND_MONTH.search(cell)):
        return None
    weekday = _weekday(cell[: found.start()].strip("., "))
    days = {order: time.day for order in ORDERS if (time := _in_figures(found, order)) and time.day}
    fitting = [order for order, day in days.items() if len(days) == 1 or day.weekday() == weekday]
    return fitting[0] if len(fitting) == 1 else None


def order_of(cells: Collection[str]) -> str | None:
    """Whether 3/4/2020 starts with its day or its month, unless the cells show neither or both."""
    shown = set(map(_order_shown, cells)) - {None}
    return shown.pop() if len(shown) == 1 else None


def _in_any_order(cell: str) -> Time | None:
    if own := _order_shown(cell):
        return read_time(cell, own)
    readings = {read_time(cell, order) for order in ORDERS} - {None}
    time = next(iter(readings), None)
    return Time(int(time.value), None, IN_DOUBT) if time and len(readings) > 1 else time


def is_year(time: Time | None) -> bool:
    return time is not None and YEARS[0] <= time.value < YEARS[1]


def read_times(name: str, cells: Collection[str], order: str | None, as_dates: bool | None) -> dict[str, Time | None]:
    """The time of each distinct cell. Among years, a stray number such as 19100 is no time.

    Numbers are dates only if nearly all could be. `as_dates` says whether the question needs dates, or amounts.
    """
    is_meant = as_dates or bool(_NAMED_LIKE_DATES.search(name))
    numbers = {cell: _number_as_date(cell, is_meant) for cell in cells if as_dates is not False and NUMBER.match(cell)}
    numbers = {cell: time for cell, time in numbers.items() if time or NUMBER.fullmatch(cell)}
    numbers = numbers if sum(map(bool, numbers.values())) > 0.9 * len(numbers) else {}
    order = order_of(cells) or order
    times = {cell: numbers.get(cell) or (read_time(cell, order) if order else _in_any_order(cell)) for cell in cells}
    if sum(map(is_year, times.values())) > 0.8 * sum(map(bool, times.values())):
        return {cell: time if is_year(time) else None for cell, time in times.items()}
    return times


# --- Spans of time, and the periods that times fall in.

CALENDAR_STEPS = ("year", "quarter", "month", "week", "day")
MOST_PERIODS = 30  # With no step given, the smallest round one is taken that makes no more periods than this.

Step = int | float | str


class Period(NamedTuple):
    start: float
    label: int | float | str


def fits(time: Time, step: str) -> bool:
    """Whether it is precise enough to lie in one period of that step."""
    return time.precision in CALENDAR_STEPS[CALENDAR_STEPS.index(step) :]


def end_of(first: Time, text: str) -> Time:
    """The last time that a text takes in, such as the end of 2020-Q3, of the 1850s or of 1850-55."""
    if first.day and first.precision == "week":
        return Time.of(first.day + timedelta(6))
    if first.day and first.precision != "day":
        month = first.day.month + (2 if first.precision == "quarter" else 0)
        return Time.of(date(first.day.year, month, calendar.monthrange(first.day.year, month)[1]))
    if year := YEAR.fullmatch(text):
        ending = year[3] or ("9" if year[2] else "")
        return Time(int(year[1][: 4 - len(ending)] + ending))
    return first


def is_until(time: Time, last: Time) -> bool:
    """A date counts as its year if `last` is only a year."""
    return (math.floor(time.value) if time.day and not last.day else time.value) <= last.value


def check_step(step: Step) -> Step:
    """A length in years, or in the column's own unit; or one of the `CALENDAR_STEPS`."""
    if isinstance(step, str) and step.lower().removesuffix("s") in CALENDAR_STEPS:
        name = step.lower().removesuffix("s")
        return 1 if name == "year" else name
    if isinstance(step, str) and not NUMBER.fullmatch(step):
        raise OptionError(f"`step` must be a number, or one of {', '.join(CALENDAR_STEPS)}; got {step!r}")
    length = check_real("step", float(step) if isinstance(step, str) else step, positive=True)
    return int(length) if length.is_integer() else length


def period_of(time: Time, step: Step) -> Period | None:
    """Periods start at multiples of the step, so that 10 makes decades such as 1850–1859.

    A year alone lies in no month.
    """
    if not isinstance(step, str):
        start = round(math.floor(time.value / step + 1e-9) * step, 9)
        end = round(start + step - (step % 1 == 0), 9)
        return Period(start, start if step == 1 else f"{start}{'–' if start >= 0 else ' to '}{end}")
    if (day := time.day) is None or not fits(time, step):
        return None
    if step == "week":
        day -= timedelta(day.weekday())
    elif step != "day":
        day = date(day.year, day.month - (day.month - 1) % (3 if step == "quarter" else 1), 1)
    labels = {"month": day.isoformat()[:7], "quarter": f"{day.year}-Q{(day.month + 2) // 3}"}
    return Period(Time.of(day).value, labels.get(step, day.isoformat()))


def are_precise(times: Collection[Time], step: str) -> bool:
    return sum(fits(time, step) for time in times) >= 0.9 * len(times)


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

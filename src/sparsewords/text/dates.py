"""Reading a column of years, dates or other numbers. The column as a whole shows how each cell is meant."""

import functools
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

YEARS = 500, 2200  # A column whose times nearly all lie between these is taken to hold years.
ORDERS = ("dmy", "mdy")
IN_DOUBT = "in doubt"  # This is the precision of a date whose day and month may be swapped.

# Catalogues write "c. 1850", "[1850?]", "1850s" and "1850-51". A range counts as its first year.
YEAR = re.compile(
    r"(?i)\W*(?:(?:c|ca|circa|about|um|vers|fy)\W*)?(\d{4})(?:('?s)|\s?[-–/]\s?(\d{4}|1[3-9]|[2-9]\d))?\W*"
)
NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_QUARTER = re.compile(r"(?i)(?=.*\b(\d{4}))(?:\d{4}\W?Q([1-4])|Q([1-4])\W?\d{4})")
_DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\b")
# Without its time of day, a column has few different cells, and dateparser takes a millisecond for each.
_CLOCK = re.compile(
    r"(?i)(?:T|上午|下午)?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?\s?m\b\.?)?(?:\s?(?:Z\b|[+-]\d\d:?\d\d))?"
)
_NAMED_LIKE_DATES = re.compile(r"(?i)dat[eau]|time|day|fecha|created|updated|submitted|[_ ](at|on)$")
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
def _parser(order: str, needs_year: bool = True) -> Any:
    from dateparser.date import DateDataParser

    required = ["month", "year"] if needs_year else []
    settings: Any = {"DATE_ORDER": order.upper(), "PARSERS": ["absolute-time"], "REQUIRE_PARTS": required}
    return DateDataParser(settings=settings | {"PREFER_DAY_OF_MONTH": "first"})


@functools.lru_cache(1 << 16)
def _as_date(text: str, order: str) -> Time | None:
    """A year of two digits is never in the future. Beside only a month, as in Jan-21, two digits are the year."""
    if short := re.fullmatch(r"([^\W\d]{3,10}\.?)[-/' ’]+(\d\d)|(\d\d)-([^\W\d]{3,10})", text):
        month, year = (short[1], short[2]) if short[1] else (short[4], short[3])
        time = _as_date(f"{month} 20{year}", order)
        return time if time and time.value < date.today().year + 1 else _as_date(f"{month} 19{year}", order)
    try:
        found = _parser("ymd" if re.match(r"\d{4}", text) else order).get_date_data(text)
        day = found.date_obj.date()
        if str(day.year) not in text and day.year > date.today().year:
            day = day.replace(year=day.year - 100)
    except (AttributeError, ValueError, OverflowError):
        return None
    return Time.of(day, found.period)


def read_time(cell: str, order: str = "mdy") -> Time | None:
    """None if the cell holds no time. Of a date that cannot be read, such as "spring 2020", the year is kept."""
    cell = cell.replace("−", "-")
    if len(cell) > 100 or not re.search(r"\d", cell):
        return None
    with suppress(ValueError):
        if re.match(r"[12]\d{3}(-?W|-\d\d-|\d{4}($|T))", cell):
            precision = "week" if re.fullmatch(r"\d{4}-?W\d\d", cell) else "day"
            return Time.of(datetime.fromisoformat(cell).date(), precision)
    if NUMBER.fullmatch(cell):
        return Time(float(cell.replace(",", "")))
    if year := YEAR.fullmatch(cell):
        return Time(int(year[1]))
    if quarter := _QUARTER.fullmatch(cell):
        return Time.of(date(max(1, int(quarter[1])), 3 * int(quarter[2] or quarter[3]) - 2, 1), "quarter")
    text = " ".join(_CLOCK.sub(" ", cell).split()).strip(", ")
    if "W" not in text[4:6] and (time := _as_date(text, order if _DAY_AND_MONTH.search(text) else "dmy")):
        return time
    years = re.findall(r"(?<![\w.])[12]\d{3}(?!\d)", cell)
    return Time(int(years[0])) if years else None


def _number_as_date(cell: str, may_be_serial: bool) -> Time | None:
    """A month such as 202003 or 03.2020, Unix time from 1990 on in any unit, or a spreadsheet's count of days."""
    if month := re.fullmatch(r"((?:1[89]|20)\d\d)(0[1-9]|1[0-2])(?:\.0)?|(0?[1-9]|1[0-2])\.((?:1[5-9]|20)\d\d)", cell):
        return Time.of(date(int(month[1] or month[4]), int(month[2] or month[3]), 1), "month")
    if not re.fullmatch(r"\d+(\.\d+)?([eE]\+?\d+)?", cell):
        return None
    for seconds in (float(cell) / 1000**power for power in range(4)):
        if 20 < seconds / 86400 / 365.25 < date.today().year + 2 - 1970:
            return Time.of(_UNIX_START + timedelta(seconds=seconds))
    return Time.of(_EXCEL_START + timedelta(float(cell))) if may_be_serial and 10_000 < float(cell) < 60_000 else None


@functools.cache
def _weekday(name: str) -> int | None:
    day = _parser("dmy", False).get_date_data(name).date_obj if name.isalpha() else None
    return day and day.weekday()


def _order_shown(cell: str) -> str | None:
    """A number above 12 is the day. And of the two readings, only one may fall on the weekday that the cell names."""
    if not (found := _DAY_AND_MONTH.search(cell)):
        return None
    if max(int(found[1]), int(found[3])) > 12:
        return "dmy" if int(found[1]) > 12 else "mdy"
    weekday = _weekday(cell[: found.start()].strip("., "))
    if weekday is None:
        return None
    fitting = [
        order for order in ORDERS if (time := _as_date(found[0], order)) and time.day and time.day.weekday() == weekday
    ]
    return fitting[0] if len(fitting) == 1 else None


def order_of(cells: Collection[str]) -> str | None:
    """Whether 3/4/2020 starts with its day or its month, unless the cells show neither or both."""
    shown = set(map(_order_shown, cells)) - {None}
    return shown.pop() if len(shown) == 1 else None


def _in_any_order(cell: str) -> Time | None:
    readings = {read_time(cell, _order_shown(cell) or order) for order in ORDERS} - {None}
    time = next(iter(readings), None)
    return Time(int(time.value), None, IN_DOUBT) if time and len(readings) > 1 else time


def is_year(time: Time | None) -> bool:
    return time is not None and YEARS[0] <= time.value < YEARS[1]


def read_times(name: str, cells: Collection[str], order: str | None, wants_days: bool) -> dict[str, Time | None]:
    """The time of each distinct cell. Among years, a stray number such as 19100 is no time.

    A number such as 44197 is a spreadsheet's date only if the column's `name` says so, or the caller `wants_days`.
    """
    may_be_serial = wants_days or bool(_NAMED_LIKE_DATES.search(name))
    numbers = {cell: _number_as_date(cell, may_be_serial) for cell in cells if NUMBER.match(cell)}
    numbers = {cell: time for cell, time in numbers.items() if time or NUMBER.fullmatch(cell)}
    numbers = numbers if sum(map(bool, numbers.values())) > 0.9 * len(numbers) else {}
    order = order_of(cells) or order
    times = {cell: numbers.get(cell) or (read_time(cell, order) if order else _in_any_order(cell)) for cell in cells}
    if sum(map(is_year, times.values())) > 0.8 * sum(map(bool, times.values())):
        return {cell: time if is_year(time) else None for cell, time in times.items()}
    return times

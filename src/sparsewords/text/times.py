"""Spans of time, and the periods that times fall in."""

import calendar
import math
from collections.abc import Collection
from datetime import date, timedelta
from typing import NamedTuple

from sparsewords._core import checks
from sparsewords._core.errors import OptionError
from sparsewords.text.dates import NUMBER, YEAR, Time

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
    length = checks.real("step", float(step) if isinstance(step, str) else step, positive=True)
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

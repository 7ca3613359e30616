"""A cell keeps its type, and `as_text` gives what a person would have typed for it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Self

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
        return " ".join(map(as_text, _flat(value)))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | bool) else str(value)


def cells_of(row: Mapping[str, Any]) -> dict[str, str]:
    """A row as text. A data frame turns a plain date into midnight, and that is undone."""
    return {name or "unnamed": _MIDNIGHT.sub("", as_text(value).strip()) for name, value in row.items()}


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

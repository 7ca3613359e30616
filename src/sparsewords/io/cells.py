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

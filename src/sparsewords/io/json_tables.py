"""JSON as rows: JSON Lines, arrays, the layouts of data frames, and the exports of annotation tools."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from sparsewords._core.errors import InputError, listing, warn
from sparsewords.io.cells import SpelledFloat, fold
from sparsewords.io.decoding import Text

ROW_KEYS = ("data", "rows", "records", "items", "examples", "results")  # An object's rows usually lie under these.

_DECODER = json.JSONDecoder(parse_float=SpelledFloat, strict=False)
_GAP = re.compile(r"[\s\ufeff]*")


def is_json(text: Text, suffix: str) -> bool:
    is_named_so = suffix in (".json", ".jsonl", ".ndjson") and re.search(r"(?m)^[ \t]*+[\[{]", text.start)
    return bool(is_named_so or re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', text.start))


def is_json_lines(text: Text, suffix: str) -> bool:
    has_one_a_line = re.match(r"\s*\{.*\}[ \t]*\n[\s\ufeff]*\{", text.start)
    return bool(has_one_a_line) or (suffix in (".jsonl", ".ndjson") and text.start.lstrip().startswith('{"'))


def _values(name: str, text: str, line: int) -> Iterator[Any]:
    """The JSON values in a text that starts on `line`."""
    at = 0
    while (at := next(_GAP.finditer(text, at)).end()) < len(text):
        try:
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line += getattr(error, "lineno", 1) - 1
            cause = getattr(error, "msg", "a number is too long, or the nesting too deep")
            raise InputError(f"{name}, line {line}: not valid JSON ({cause})") from error
        yield value


def line_values(text: Text, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.lines(), first_line):
        for value in _values(text.name, line, number):
            yield number, value


def items(text: Text, names: Collection[str]) -> list[Any]:
    """The rows of a file that is not JSON Lines. `names` are lower-case names that a column is likely to have."""
    values = list(_values(text.name, text.whole("write it as JSON Lines"), 1))
    if len(values) > 1:
        return values
    return _unfold(text.name, values[0], names) if isinstance(values[0], dict) else list(values[0])


def _unfold(name: str, whole: dict[str, Any], names: Collection[str]) -> list[Any]:
    """The rows of one object, which is a row itself unless it is laid out as a table."""
    parts = list(whole.values())
    named = [whole[key] for key in whole if fold(key) in names]
    holders = [key for key, part in whole.items() if _holds_rows(part)]
    if "data" in holders and isinstance(whole.get("columns"), list) and isinstance(whole["data"][0], list):
        if any(not isinstance(row, list) or len(row) != len(whole["columns"]) for row in whole["data"]):
            raise InputError(f"{name}: a row under 'data' does not have a cell for each of the 'columns'")
        return [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
    if parts and all(isinstance(part, dict) for part in parts):
        is_by_row = any(fold(key) in names for key in parts[0]) or len(parts) > len(parts[0])
        if is_by_row and not named:
            return parts
        index = dict.fromkeys(row for part in parts for row in part)
        return [{column: part.get(row) for column, part in whole.items()} for row in index]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts) and len(holders) < len(parts):
        return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    usual = [key for key in holders if key in ROW_KEYS]
    if not holders or (not usual and any(isinstance(value, str) for value in named)):
        return [whole]
    chosen = max(usual or holders, key=lambda key: len(whole[key]))
    if others := [key for key in holders if key != chosen]:
        warn(f"{name}: read the rows under {chosen!r}, and not those under {listing(others)}")
    return list(whole[chosen])


def _holds_rows(part: Any) -> bool:
    return isinstance(part, list) and bool(part) and isinstance(part[0], dict | list)


def as_row(where: str, value: Any) -> dict[str, Any]:
    """An object's keys are its columns. Label Studio nests the text and the chosen labels, which are brought up."""
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected a JSON object")
    if not isinstance(value.get("data"), dict) or not isinstance(value.get("annotations"), list):
        return value
    try:
        results = [
            result for made in value["annotations"] if not made.get("was_cancelled") for result in made["result"]
        ]
        choices = dict.fromkeys(choice for result in results for choice in result["value"].get("choices", []))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{where}: its 'annotations' are not as Label Studio writes them") from error
    return {**value["data"], "label": list(choices), **value}

"""JSON as rows: JSON Lines, arrays, the layouts of data frames, and the nested exports of other programs."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sparsewords._core.errors import InputError
from sparsewords.io.streams import Text
from sparsewords.io.tables import Row, SpelledFloat, Table, fold, from_grid, from_objects, header_names, one_table

ROW_KEYS = ("data", "rows", "records", "items", "examples", "results", "messages")  # Rows usually lie under these.
WRAPPERS = ("data", "_source", "node", "fields", "attributes")  # A row's own cells may lie under one of these.
DEEPEST = 50  # Rows and cells are looked for down to this depth.

_DECODER = json.JSONDecoder(parse_float=SpelledFloat, strict=False)
_GAP = re.compile(r"[\s\ufeff]*")
ASSIGNMENT = r"(?:\s*(?:(?:var|let|const) )?[\w.$]{1,100} = (?=[\[{]))?"  # Twitter's archive is a script.


class FlatRow(dict[str, Any]):
    """The cells of an object's inner objects, under names such as user.name, beside the object as it was `nested`."""

    nested: dict[str, Any]


def _is_json_lines(text: Text, suffix: str) -> bool:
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


def _parts(text: Text, names: Collection[str]) -> dict[str, list[Any]]:
    """The rows of a file that is not JSON Lines, by the key that they lie under, if there are several lists of them.

    `names` are lower-case names that a column is likely to have.
    """
    whole = re.sub(rf"\A{ASSIGNMENT}", lambda start: "\n" * start[0].count("\n"), text.whole("write it as JSON Lines"))
    values = list(_values(text.name, whole.rstrip().removesuffix(";"), 1))
    value = values if len(values) > 1 else values[0]
    found = _unfold(text.name, value, names) if isinstance(value, dict) else {"": list(value)}
    for key, rows in found.items():
        objects = [_unwrapped(row) for row in rows if isinstance(row, dict)]
        sentences = sum(any(isinstance(cell, str) and cell.count(" ") > 2 for cell in row.values()) for row in objects)
        if sentences <= max(1, len(rows) / 2) and not any(_has_text(row, names) for row in objects):
            found[key] = list(_rows_within(rows, names, DEEPEST)) or rows
    return found


def _has_text(row: dict[str, Any], names: Collection[str]) -> bool:
    return any(fold(key) in names and isinstance(cell, str | list) for key, cell in row.items())


def _rows_within(value: Any, names: Collection[str], depth: int, is_listed: bool = False) -> Iterator[Any]:
    """The items of lists that have one of the `names`, however deep they lie, and then the replies to each."""
    if isinstance(value, dict) and is_listed and _has_text(row := _unwrapped(value), names):
        yield {key: cell for key, cell in row.items() if key != "replies"}
        value = {"replies": row.get("replies")}
    if depth and isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _rows_within(part, names, depth - 1, isinstance(value, list))


def _unfold(name: str, whole: dict[str, Any], names: Collection[str]) -> dict[str, list[Any]]:
    """The rows of one object, which is a row itself unless it is laid out as a table."""
    values = list(whole.values())
    named = [whole[key] for key in whole if fold(key) in names]
    holders = [key for key, part in whole.items() if _holds_rows(part)]
    if "data" in holders and isinstance(whole.get("columns"), list) and isinstance(whole["data"][0], list):
        if any(not isinstance(row, list) or len(row) != len(whole["columns"]) for row in whole["data"]):
            raise InputError(f"{name}: a row under 'data' does not have a cell for each of the 'columns'")
        return {"": [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]}
    if values and all(isinstance(part, dict) for part in values):
        is_by_row = any(fold(key) in names for key in values[0]) or len(values) > len(values[0])
        if is_by_row and not named:
            return {"": values}
        index = dict.fromkeys(row for part in values for row in part)
        return {"": [{column: part.get(row) for column, part in whole.items()} for row in index]}
    if all(isinstance(part, list) and len(part) == len(values[0]) for part in values) and len(holders) < len(values):
        return {"": [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]}
    if not holders or (set(holders).isdisjoint(ROW_KEYS) and any(isinstance(value, str) for value in named)):
        return {"": [whole]}
    return {key: whole[key] for key in holders}


def _holds_rows(part: Any) -> bool:
    return isinstance(part, list) and bool(part) and isinstance(part[0], dict | list)


def _unwrapped(row: dict[str, Any]) -> dict[str, Any]:
    """The cells of {"tweet": {...}}, or of {"kind": "t1", "data": {...}}, brought up."""
    for key, cell in row.items():
        if isinstance(cell, dict) and (len(row) == 1 or key in WRAPPERS):
            outer = {own: value for own, value in row.items() if own != key}
            return outer | {f"{key}.{own}" if own in outer else own: value for own, value in cell.items()}
    return row


def _flat(row: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    """An object that holds no text stays one cell, as it may be a score for each label."""
    for key, cell in row.items():
        if depth and isinstance(cell, dict) and any(isinstance(inner, str | dict) for inner in cell.values()):
            yield from _flat(cell, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, cell


def _chosen_labels(where: str, annotations: list[Any]) -> list[Any]:
    try:
        results = [result for made in annotations if not made.get("was_cancelled") for result in made["result"]]
        return list(dict.fromkeys(choice for result in results for choice in result["value"].get("choices", [])))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{where}: its 'annotations' are not as Label Studio writes them") from error


def as_row(where: str, value: Any) -> dict[str, Any]:
    """An object's keys are its columns. The labels that were chosen in Label Studio make a column too."""
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected a JSON object")
    if not any(isinstance(cell, dict) for cell in value.values()):
        return value
    row = FlatRow(_flat(_unwrapped(value), "", DEEPEST))
    row.nested = value
    if isinstance(value.get("data"), dict) and isinstance(value.get("annotations"), list) and "label" not in value:
        row["label"] = _chosen_labels(where, value["annotations"])
    return row


def json_table(text: Text, suffix: str, names: Collection[str]) -> Table:
    def from_values(values: Iterable[tuple[int, Any]], unit: str) -> Iterator[Row]:
        return ((number, as_row(f"{text.name}, {unit} {number}", value)) for number, value in values)

    def from_items(items: list[Any]) -> Table:
        if items and all(isinstance(item, list) for item in items):
            return from_grid(text.name, "JSON", enumerate(items, 1), header_names(names), "item")
        objects = (item if isinstance(item, dict | list) else {"text": item} for item in items)
        return from_objects(text.name, "JSON", list(from_values(enumerate(objects, 1), "item")), "item")

    if _is_json_lines(text, suffix):
        return from_objects(text.name, "JSON", from_values(line_values(text), "line"))
    parts = _parts(text, header_names(names))
    return one_table({key: from_items(items) for key, items in parts.items()}, names, "list")

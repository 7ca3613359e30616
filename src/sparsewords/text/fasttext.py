"""fastText's format, in which a word that starts with __label__ labels its line."""

import re
from collections.abc import Iterator

from sparsewords.io.decoding import Text
from sparsewords.io.tables import Row, Table, from_objects

KIND = "fastText"
PREFIX = "__label__"

_LABEL = re.compile(rf"(?<!\S){PREFIX}(\S*)")


def recognises(text: Text) -> bool:
    lines = [line for line in text.start.split("\n")[:50] if line.strip()]
    labelled = sum(bool(_LABEL.search(line)) for line in lines)
    return bool(lines) and (lines[0].lstrip().startswith(PREFIX) or labelled > len(lines) / 2)


def _rows(text: Text) -> Iterator[Row]:
    for number, line in enumerate(text.lines(), 1):
        line = line.lstrip("\ufeff")
        yield number, {"label": " ".join(_LABEL.findall(line)), "text": _LABEL.sub("", line).strip()}


def as_table(text: Text) -> Table:
    """The columns are `label`, with spaces between a line's labels, and `text`."""
    table = from_objects(text.name, KIND, _rows(text))
    table.has_header = False
    return table

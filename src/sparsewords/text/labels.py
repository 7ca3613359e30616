"""Labels as people and tools write them: in lists, joined by a sign, or as 1 here and 1.0 there."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

from sparsewords._core.errors import InputError, excerpt, listing, plural, warn
from sparsewords.io.cells import as_text
from sparsewords.text.tokenizer import normalise

_SIGNS = re.compile(r"[,;|#\n]+")
_WEAK_SIGNS = re.compile(r"[\s/+&]+")  # These are also common inside the name of one label.
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_QUOTED_LIST = re.compile(rf"\s*(?:(?:{_QUOTED.pattern})[,\s]*)+")  # Python, NumPy and JSON write lists so.


def label_key(label: object) -> str:
    """Labels with one key are the same label: 1 and 1.0, or "Food." and food. But 01 is not 1, 1.10 1.1, nor IT it."""
    text = " ".join(str(label).split())
    if number := re.fullmatch(r"(-?(?:0|[1-9]\d*))\.0+", text):
        return number[1]
    text = re.sub(r"(?<=[\w)]) ?[.,;:。]$", "", text)
    return normalise(text) if len(text) > 2 else text


def labels_in(where: str, cell: list[Any] | dict[str, Any]) -> list[str]:
    """The labels in a list, or in an object that has a score or a tick for each label."""
    if isinstance(cell, dict) and isinstance(cell.get("choices"), list):
        cell = cell["choices"]
    if isinstance(cell, list) and not any(isinstance(label, list | dict) for label in cell):
        return list(dict.fromkeys(filter(None, map(as_text, cell))))
    if isinstance(cell, dict) and all(isinstance(score, int | float | None) for score in cell.values()):
        return [label for label, score in cell.items() if (score or 0) >= 0.5]
    raise InputError(f"{where}: {excerpt(as_text(cell))} is not a label; choose another column with `label_column`")


def joined_labels(labels: Collection[str]) -> dict[str, list[str]]:
    """Those of the distinct `labels` that are several others joined, each with its parts."""
    parts = {label: [part.strip("'\" ") for part in _SIGNS.split(label.strip("[](){}")) if part] for label in labels}
    alone = {own[0] for own in parts.values() if len(own) == 1}
    uses = Counter(part for own in parts.values() for part in set(own))
    joined = {}
    for label, own in parts.items():
        weak = _WEAK_SIGNS.split(label)
        if len(own) > 1 and (label[0] == "[" or alone & set(own) or all(uses[part] > 1 for part in own)):
            joined[label] = own
        elif len(weak) > 1 and alone >= set(weak):
            joined[label] = weak
    return joined


def _listed(cell: str) -> list[str] | None:
    """The labels of a cell that is written as Python, NumPy or JSON write a list or an object."""
    if _QUOTED_LIST.fullmatch(_without_brackets(cell)):
        return [single or double for single, double in _QUOTED.findall(cell)]
    with suppress(ValueError, RecursionError):
        if isinstance(scores := json.loads(cell), dict):
            return labels_in("", scores)
    return None


def _without_brackets(cell: str) -> str:
    found = re.fullmatch(r"\[([^][]*)\]|\(([^()]*)\)|\{([^{}]*)\}", cell.strip())
    return "".join(found.groups("")) if found else cell.strip()


def split_cells(cells: Collection[str], known: Collection[str] = ()) -> dict[str, list[str]]:
    """The labels in each of the distinct cells of a column that may hold several. A `known` label is never cut.

    One sign separates them, so that a label can hold the others. Any other sign separates only labels that also
    stand alone.
    """
    parts = {
        cell: own for cell in cells if (own := [cell.strip()] if cell.strip() in known else _listed(cell)) is not None
    }
    bare = {cell: _without_brackets(cell) for cell in cells if cell not in parts}
    uses = {sign: sum(sign in text for text in bare.values()) for sign in "|;\n,"}
    # Whoever needed one of the rarer signs did so because the labels have commas.
    sign = next(sign for sign, count in uses.items() if 10 * count > max(uses.values()) or sign == ",")
    pieces = {cell: [piece.strip().strip('"') for piece in text.split(sign)] for cell, text in bare.items()}
    joined = joined_labels({*known, *filter(None, chain.from_iterable(pieces.values()))})
    # Where a sign does the separating, a space is part of a label's name.
    joined = {
        label: own
        for label, own in joined.items()
        if label not in known and (set(own) <= set(known) or not (uses[sign] and own == label.split()))
    }
    parts |= {cell: [label for piece in own for label in joined.get(piece, [piece])] for cell, own in pieces.items()}
    return {cell: list(dict.fromkeys(filter(None, own))) for cell, own in parts.items()}


def refuse_joined(name: str, labels: Iterable[str], places: Iterable[str], known: Collection[str] = ()) -> None:
    """`places` says where each label stands. A `known` label is one, whatever it looks like."""
    rows = list(zip(labels, places, strict=True))
    joined = joined_labels({label for label, _ in rows})
    if found := [(label, place) for label, place in rows if label in joined and label not in known]:
        label, place = found[0]
        raise InputError(
            f"{name}, {place}: {excerpt(label)} seems to be {len(joined[label])} labels ({listing(joined[label])}), "
            f"and {plural(len(found), 'row')} in all have several; give `multi_label` if so, "
            "or turn it off (`no_multi_label`) to make a class of each combination"
        )


def merge_spellings(name: str, labels: list[str], known: Collection[str]) -> list[str]:
    """Each label in its shortest spelling, or else its commonest, with a warning. A `known` label stays as it is."""
    spellings: dict[str, str] = {}
    for label in sorted(dict(Counter(labels).most_common()), key=len):
        spellings.setdefault(label_key(label), label)
    chosen = {label: label if label in known else spellings[label_key(label)] for label in dict.fromkeys(labels)}
    if other := next((label for label in chosen if chosen[label] != label), None):
        warn(f"{name}: the labels {chosen[other]!r} and {other!r} are the same value, and were merged")
    return [chosen[label] for label in labels]

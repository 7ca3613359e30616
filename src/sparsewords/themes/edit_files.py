"""The file in which a study's report saves its reader's edits."""

import hashlib
import json
from typing import NamedTuple

from sparsewords._core.errors import InputError, excerpt
from sparsewords.io.streams import PathLike, Text, one_stream
from sparsewords.themes.shares import ThemeSet

FORMAT = "sparsewords theme edits"
VERSION = 1


class Edits(NamedTuple):
    names: dict[int, str]
    merge: list[list[int]]
    drop: list[int]


def header_for(themes: ThemeSet) -> dict[str, str | int]:
    """What a file says besides its edits. A number means another theme in another study, so it names its own."""
    digest = hashlib.sha256(themes.found.shares.values.tobytes()).hexdigest()[:16]
    return {"format": FORMAT, "version": VERSION, "study": digest}


def _are_numbers(value: object) -> bool:
    return isinstance(value, list) and all(type(number) is int for number in value)


def read_edits(path: PathLike, themes: ThemeSet) -> Edits:
    """What the study already has of these edits is left out, so a file may be applied again after more were added."""
    with one_stream(path) as stream:
        text = "".join(Text(stream, None).chunks())
    try:
        file = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is no JSON, as a report saves: {error.msg}") from None
    except (RecursionError, ValueError):
        file = None
    if not isinstance(file, dict) or file.get("format") != FORMAT:
        raise InputError(f"{path}: this is no file of edits; a study's report saves one under Edits")
    if file.get("version") != VERSION:
        raise InputError(f"{path}: its format comes from a newer sparsewords; upgrade to apply it")
    header = header_for(themes)
    if file.get("study") != header["study"]:
        raise InputError(f"{path}: these edits are of another study, or of this one before a split; write a new report")
    if unknown := file.keys() - {*header, *Edits._fields}:
        raise InputError(f"{path}: {excerpt(min(unknown))} is no kind of edit; those are names, merge and drop")

    names = file.get("names", {})
    merge = file.get("merge", [])
    drop = file.get("drop", [])
    if not isinstance(names, dict) or not all(key.isdecimal() and isinstance(names[key], str) for key in names):
        raise InputError(f"{path}: names must give a text for each theme's number, as in " + '{"3": "railways"}')
    if not isinstance(merge, list) or not all(map(_are_numbers, [*merge, drop])):
        raise InputError(f"{path}: merge must hold lists of themes' numbers, and drop one such list")
    owners = dict(enumerate(themes.owners.tolist()))
    if absent := {*map(int, names), *drop, *(number for group in merge for number in group)} - owners.keys():
        raise InputError(f"{path}: the study has no theme {min(absent)}")
    groups = (
        [first, *(number for number in others if owners[number] != owners[first])]
        for first, *others in filter(None, merge)
    )
    return Edits(
        {int(key): name for key, name in names.items()},
        [group for group in groups if len(group) > 1],
        [number for number in drop if owners[number] >= 0],
    )

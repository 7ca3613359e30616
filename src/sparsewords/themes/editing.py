"""Naming, merging and dropping themes. Every theme keeps its number."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sparsewords._core.errors import InputError, OptionError, excerpt
from sparsewords.io.streams import PathLike, Text, one_stream
from sparsewords.themes.shares import DROPPED, ThemeSet, is_one


def checked_name(name: object) -> str:
    if not isinstance(name, str) or name.strip().isdecimal():
        raise InputError(f"a theme's name must be text, and not just a number; got {name!r}")
    return name.strip()


def edited(themes: ThemeSet, names: Mapping[Any, str], merge: Iterable[Any], drop: Any) -> ThemeSet:
    """Themes are meant as they stand before the edit. A merged theme takes the number of the first of its parts."""
    owners = themes.owners.copy()
    groups = list(merge)
    for group in [groups] if groups and all(map(is_one, groups)) else groups:
        numbers = [] if is_one(group) else list(dict.fromkeys(map(themes.number_of, group)))
        if len(numbers) < 2:
            raise OptionError(f"`merge` needs two or more different themes; got {group!r}")
        for number in numbers[1:]:
            owners[owners == owners[number]] = owners[numbers[0]]
    given = dict(themes.names)
    for theme, name in names.items():
        given[int(owners[themes.number_of(theme)])] = checked_name(name)
    for number in themes.numbers_of(drop):
        owners[owners == owners[number]] = DROPPED
    if (owners == DROPPED).all():
        raise OptionError("`drop` would leave no theme")
    given = {number: name for number, name in given.items() if name and owners[number] == number}
    result = replace(themes, owners=owners, names=given)
    uses = Counter(result.name_of(number).casefold() for number in result.numbers)
    if repeated := [name.casefold() for name in given.values() if uses[name.casefold()] > 1]:
        raise InputError(f"two themes would be named {repeated[0]!r}; to make one theme of them, use `merge`")
    return result


# --- The file in which a study's report saves its reader's edits.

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
        [number for number in drop if owners[number] != DROPPED],
    )

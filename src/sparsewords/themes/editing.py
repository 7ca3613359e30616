"""Naming, merging and dropping themes. Every theme keeps its number."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sparsewords._core.errors import InputError, OptionError
from sparsewords.themes.data import DROPPED, StudyData


def _is_one(theme: object) -> bool:
    return isinstance(theme, str) or not isinstance(theme, Iterable)


def checked_name(name: object) -> str:
    if not isinstance(name, str) or name.strip().isdecimal():
        raise InputError(f"a theme's name must be text, and not just a number; got {name!r}")
    return name.strip()


def edited(data: StudyData, names: Mapping[Any, str], merge: Iterable[Any], drop: Any) -> StudyData:
    """Themes are meant as they stand before the edit. A merged theme takes the number of the first of its parts."""
    owners = data.owners.copy()
    groups = list(merge)
    for group in [groups] if groups and all(map(_is_one, groups)) else groups:
        numbers = [] if _is_one(group) else list(dict.fromkeys(map(data.number_of, group)))
        if len(numbers) < 2:
            raise OptionError(f"`merge` needs two or more different themes; got {group!r}")
        for number in numbers[1:]:
            owners[owners == owners[number]] = owners[numbers[0]]
    given = dict(data.names)
    for theme, name in names.items():
        given[int(owners[data.number_of(theme)])] = checked_name(name)
    for number in map(data.number_of, [drop] if _is_one(drop) else drop):
        owners[owners == owners[number]] = DROPPED
    if (owners == DROPPED).all():
        raise OptionError("`drop` would leave no theme")
    given = {number: name for number, name in given.items() if name and owners[number] == number}
    result = replace(data, owners=owners, names=given)
    uses = Counter(result.name_of(number).casefold() for number in result.numbers)
    if repeated := [name.casefold() for name in given.values() if uses[name.casefold()] > 1]:
        raise InputError(f"two themes would be named {repeated[0]!r}")
    return result

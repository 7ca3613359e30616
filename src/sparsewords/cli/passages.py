"""Choosing passages on the command line, and printing them with their words marked."""

from collections.abc import Iterable, Sequence
from typing import Annotated, TypeAlias

import typer

from sparsewords._core.errors import OptionError
from sparsewords.cli.output import has_styles, safe
from sparsewords.text.marking import Place, densest

Conditions: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="COLUMN=VALUE",
        help="Only documents with this value, or in a range such as year=1945..1989. Repeat it to allow more values of "
        "a column, or to add a condition on another.",
    ),
]


def conditions(given: Iterable[str] | None) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for condition in given or ():
        column, sign, value = condition.partition("=")
        if not sign or column.endswith(("<", ">", "!")) or value.startswith("="):
            raise OptionError(f"--where takes a value or a range, as in party=Whig or year=1945..; got {condition!r}")
        where.setdefault(column.strip(), []).append(value.strip())
    return where


def print_marked(text: str, places: Sequence[Place], length: int, indent: str = "  ") -> None:
    """On a terminal the marked words are bold and underlined, and anywhere else they stand between asterisks."""
    before, after = ("\x1b[1;4m", "\x1b[0m") if has_styles() else ("**", "**")
    text, places = densest(text.replace("\n", " ").replace("\t", " "), places, length)
    parts = [indent]
    done = 0
    for start, end in places:
        parts += [safe(text[done:start]), before, safe(text[start:end]), after]
        done = end
    print("".join(parts) + safe(text[done:]))

"""Flags: those that are made from the library's options, and those that several commands share."""

import inspect
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, get_args, get_origin

import typer

from sparsewords._core.errors import OptionError, with_flags
from sparsewords._core.options import Option, Options, keyword
from sparsewords.corpus.preparing import EncodeOptions
from sparsewords.io.documents import ReadOptions

Command = TypeVar("Command", bound=Callable[..., None])


def _flag(record: type[Options], name: str) -> Any:
    """The option as Typer takes it. Its help names other options by their flags."""
    options = {each.name: each for each in record.declared()}
    _, kind, default, declaration = options[name]
    names = with_flags(f"`{name}`")
    if declaration.opposite:
        names += f"/--{declaration.opposite}"
    elif bool in (kind, *get_args(kind)) and default is not False:
        names += f"/--no-{names[2:]}"
    help = re.sub(r"`(\w+)`", lambda word: with_flags(word[0]) if word[1] in options else word[1], declaration.help)
    return typer.Option(names, help=help, metavar=declaration.metavar)


def _typed_as(each: Option) -> Any:
    """What the command line can give of all that the option takes."""
    kinds = [get_origin(kind) or kind for kind in get_args(each.type) or [each.type]]
    if os.PathLike in kinds:
        return Path
    return list[str] if Sequence in kinds else kinds[0]


def with_options(
    record: type[Options], *, only: Collection[str] = (), without: Collection[str] = (), **types: Any
) -> Callable[[Command], Command]:
    """Give a command a flag for each option, which it receives in `**options`.

    They stand between its arguments and its own keyword-only flags. `types` says what a flag takes, where the option's
    own type does not.
    """

    def parameter(each: Option) -> inspect.Parameter:
        default = None if each.default == () else each.default
        kind = types.get(each.name) or _typed_as(each)
        kind = kind | None if default is None else kind
        return keyword(each).replace(default=default, annotation=Annotated[kind, _flag(record, each.name)])

    def decorate(command: Command) -> Command:
        chosen = (each for each in record.declared() if each.name in (only or [each.name]))
        flags = [parameter(each) for each in chosen if each.name not in ("callback", *without)]
        *own, _ = inspect.signature(command).parameters.values()
        parameters = sorted([*flags, *own], key=lambda each: each.kind)
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


Encoding: TypeAlias = Annotated[str | None, _flag(ReadOptions, "encoding")]
TextColumn: TypeAlias = Annotated[list[str] | None, _flag(ReadOptions, "text_column")]
Verbatim: TypeAlias = Annotated[bool, _flag(ReadOptions, "verbatim")]
Force: TypeAlias = Annotated[bool, _flag(EncodeOptions, "force")]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Quiet: TypeAlias = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]
Vectors: TypeAlias = Annotated[Path, typer.Argument(help="A model, or any vector file.", show_default=False)]
Top: TypeAlias = Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many words to show.")]
Limit: TypeAlias = Annotated[int | None, typer.Option(min=1, help="Read only this many words of the vector file.")]
Paths: TypeAlias = Annotated[
    list[Path], typer.Argument(help="Files or folders, or - for standard input.", show_default=False)
]
Output: TypeAlias = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.", show_default=False)]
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


def split_at_equals(flag: str, value: str, example: str, at_last: bool = False) -> tuple[str, str]:
    left, sign, right = value.rpartition("=") if at_last else value.partition("=")
    if not sign:
        raise OptionError(f"{flag} needs an equals sign, as in {flag} {example}; got {value!r}")
    return left, right

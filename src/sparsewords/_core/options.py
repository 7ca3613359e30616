"""Declaring an option once, with its default, its help and its check.

A job's options are the fields of a frozen record. Its function takes them from there by `takes`, and so do the
command, the estimator and the reference. Throughout the library, a message or a help text puts an option's name in
backticks. The command turns that into its flag.
"""

import inspect
import math
import textwrap
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
from functools import partial, wraps
from numbers import Integral, Real
from types import NoneType
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, get_args

from sparsewords._core.errors import OptionError
from sparsewords._core.work import Callback, Progress, cores

Check: TypeAlias = Callable[[str, Any], Any]  # It is given an option's name and value, and returns the value to keep.


# --- Checks.


def check_whole(name: str, value: object, least: int, most: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise OptionError(f"`{name}` must be a whole number from {least} to {most:,}; got {value!r}")
    return int(value)


def check_real(name: str, value: object, *, below: float = math.inf, positive: bool = False) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not 0 <= float(value) < below
        or (positive and value == 0)
    ):
        bounds = ("above 0" if positive else "at least 0") + (f" and below {below:g}" if below < math.inf else "")
        raise OptionError(f"`{name}` must be a number {bounds}; got {value!r}")
    return float(value)


def check_choice(name: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise OptionError(f"`{name}` must be one of {', '.join(known)}; got {value!r}")
    return value


def whole(least: int, most: int = 2**31 - 1) -> Check:
    return partial(check_whole, least=least, most=most)


def real(*, below: float = math.inf, positive: bool = False) -> Check:
    return partial(check_real, below=below, positive=positive)


def one_of(known: Collection[str]) -> Check:
    return partial(check_choice, known=known)


def yes_or_no(name: str, value: object) -> bool:
    return bool(value)


# --- Records of options.


class Declaration(NamedTuple):
    help: str  # If the default is None, this ends with what that stands for, as in "Default: guessed."
    check: Check | None
    python: str  # This is more help, about what only a program can give.
    metavar: str | None  # The command's help shows this in place of the value.
    opposite: str | None  # This names the flag that turns the option off, in place of "no" and its own name.


def option(
    default: Any,
    help: str,
    check: Check | None = None,
    *,
    python: str = "",
    metavar: str | None = None,
    opposite: str | None = None,
) -> Any:
    """A field that users may set. One that a preset or the data fills in is None by default, whatever its type says."""
    return field(default=default, metadata={"option": Declaration(help, check, python, metavar, opposite)})


class Option(NamedTuple):
    name: str
    type: Any
    default: Any
    declaration: Declaration


Step = TypeVar("Step", bound="Options")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each value is checked when the record is made. A job's record inherits from those of its steps."""

    def __post_init__(self) -> None:
        for each in self.declared():
            value = getattr(self, each.name)
            if value is None and NoneType not in get_args(each.type) and each.type is not bool:
                value = each.default
            if each.declaration.check and value is not None:
                value = each.declaration.check(each.name, value)
            object.__setattr__(self, each.name, value)

    @classmethod
    def declared(cls) -> list[Option]:
        """The options that users may set: the record's own first, and then those that it inherits."""
        known = {each.name: each for each in fields(cls) if each.metadata}
        names = dict.fromkeys(name for kind in cls.__mro__ for name in inspect.get_annotations(kind) if name in known)
        ordered = (known[name] for name in names)
        return [Option(each.name, each.type, each.default, each.metadata["option"]) for each in ordered]

    @classmethod
    def reworded(cls, name: str, help: str) -> Any:
        """An inherited option, with help that suits one job."""
        [own] = (each for each in cls.declared() if each.name == name)
        return field(default=own.default, metadata={"option": own.declaration._replace(help=help)})

    def filled(self, **defaults: Any) -> Self:
        """The same options, with the `defaults` in place of those that are None."""
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})

    def part(self, kind: type[Step]) -> Step:
        """Only the options of one step."""
        return kind(**{each.name: getattr(self, each.name) for each in fields(kind)})

    def values(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, kw_only=True)
class ThreadOptions(Options):
    threads: int = option(None, "How many threads to use. Default: one for each core.", whole(1, 1024))

    def on_this_machine(self) -> Self:
        return self.filled(threads=cores())


@dataclass(frozen=True, kw_only=True)
class SeedOptions(Options):
    seed: int = option(0, "With one thread, the same seed gives the same bytes.", whole(0, 2**63 - 1))


@dataclass(frozen=True, kw_only=True)
class ProgressOptions(Options):
    callback: Callback | None = option(None, "A function that is called with a `Progress` as the work goes on.")

    def report(self, progress: Progress) -> None:
        if self.callback:
            self.callback(progress)


@dataclass(frozen=True, kw_only=True)
class PenaltyOptions(Options):
    """The two ways to ask for zeros."""

    sparsity: float | None = option(None, "The share of zeros to reach. Default: 0.9.", real(below=1))
    # A larger penalty could overflow single precision.
    l1: float | None = option(None, "A fixed penalty, in place of `sparsity`.", real(below=1e12))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sparsity is not None and self.l1 is not None:
            raise OptionError(
                "give `sparsity` or `l1`, not both: the second fixes the penalty that the first would steer"
            )


@dataclass(frozen=True, kw_only=True)
class CapOptions(PenaltyOptions):
    """The third way, where words are coded one by one."""

    nonzeros: int | None = option(
        None,
        "The most values that any word may have, in place of `sparsity`. The default `dim` is then 50 times this, but "
        "at most 3,000, or a tenth of the words.",
        whole(1, 1000),
        metavar="K",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nonzeros and (self.sparsity is not None or self.l1 is not None):
            raise OptionError("`nonzeros` decides the zeros by itself; give it without `sparsity` and `l1`")

    @property
    def asks_for_zeros(self) -> bool:
        """Whether the caller chose any of the three ways."""
        return (self.sparsity, self.l1, self.nonzeros) != (None, None, None)

    def wide_dim(self, words: int) -> int:
        """The default width under `nonzeros`. Wide codes lose less while each dimension has words to learn from."""
        assert self.nonzeros
        return min(3000, max(2 * self.nonzeros, min(50 * self.nonzeros, words // 10)))


Whole = TypeVar("Whole")


def varied(recipe: Whole, **changes: Any) -> Whole:
    """A dataclass that has named tuples as its parts, with each change made where there is a field of its name."""
    values = dict(vars(recipe))
    for name, value in changes.items():
        if name in values:
            values[name] = value
        else:
            [part] = (key for key, own in values.items() if name in getattr(type(own), "_fields", ()))
            values[part] = values[part]._replace(**{name: value})
    return type(recipe)(**values)


# --- A function that takes a record's options as keywords.

Result = TypeVar("Result")


def keyword(each: Option) -> inspect.Parameter:
    kind = each.type | None if each.default is None else each.type
    return inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=kind)


def _documented(each: Option) -> str:
    meaning, lead, default = each.declaration.help.partition(" Default: ")
    text = f"{each.name}: {meaning} {each.declaration.python}".rstrip() + lead + default
    return textwrap.fill(text, 116, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)


def takes(record: type[Options]) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Make a public function of a job whose last parameter is a record, and whose docstring ends with its `Args:`.

    Type checkers and editors find its signature in the package's stub, which `make reference` writes.
    """
    options = record.declared()

    def decorate(job: Callable[..., Result]) -> Callable[..., Result]:
        own = inspect.signature(job)
        *inputs, last = own.parameters.values()
        signature = own.replace(parameters=[*inputs, *map(keyword, options)])

        @wraps(job)
        def function(*arguments: Any, **keywords: Any) -> Result:
            try:
                given = signature.bind(*arguments, **keywords).arguments
            except TypeError as error:
                raise TypeError(f"{job.__name__}(): {error}") from None
            given_inputs = {each.name: given.pop(each.name) for each in inputs if each.name in given}
            return job(**given_inputs, **{last.name: record(**given)})

        function.__signature__ = signature  # type: ignore[attr-defined]
        function.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        function.__annotations__["return"] = signature.return_annotation
        function.__doc__ = "\n".join([inspect.cleandoc(job.__doc__ or ""), *map(_documented, options)])
        return function

    return decorate

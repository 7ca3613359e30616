"""The exceptions that users catch, and the one warning category."""

import importlib
import inspect
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Input that cannot be read or used. The message names the file, the line and the cause."""


class OptionError(InputError):
    """An option whose value is out of range, or that conflicts with another."""


class UnknownWordError(InputError, KeyError):
    """A word that is not in the vocabulary. `suggestions` holds similar words that are."""

    def __init__(self, word: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(word, suggestions)
        self.word = word
        self.suggestions = list(suggestions)

    def __str__(self) -> str:
        hint = f"; did you mean {', '.join(map(repr, self.suggestions))}?" if self.suggestions else ""
        return f"{self.word!r} is not in the vocabulary{hint}"


class TrainingError(RuntimeError):
    """Training diverged, so there is no model."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message gives the command that installs it."""


class SparsewordsWarning(UserWarning):
    """Something odd about the input or the result, which did not stop the work."""


def warn(message: str) -> None:
    """Warn, attributing the warning to the first caller outside this package."""
    level = 1
    frame = inspect.currentframe()
    package = str(Path(__file__).parent.parent)
    while frame and frame.f_code.co_filename.startswith(package):
        level = level + 1
        frame = frame.f_back
    warnings.warn(message, SparsewordsWarning, stacklevel=level)


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """If `source` is a path, put it in front of errors about what was loaded from it."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | os.PathLike) or str(error).startswith(str(source)):
            raise
        raise (OptionError if isinstance(error, OptionError) else InputError)(f"{source}: {error}") from error


def import_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the [{extra}] extra: run pip install ".[{extra}]" in a clone of sparsewords'
        ) from error


def without_credentials(text: str) -> str:
    """The text, with no user or password in its URLs, and no query, which may hold a signature."""
    text = re.sub(r"(\w\w://?)[^/]*@", r"\1***@", text)
    return re.sub(r"""(\w\w:/[^\s?]*)\?[^\s'"]*=[^\s'"]*""", r"\1", text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excerpt(text: str, length: int = 40) -> str:
    """User text for a message: quoted, escaped and short."""
    return repr(text if len(text) <= length else text[:length] + "…")


def listing(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(excerpt, names[:most])) + more


def with_flags(message: object) -> str:
    """The library's message, with each `option_name` as its flag, for the terminal or a report."""
    text = re.sub(r"`([a-z][a-z0-9_]+)=False`", r"`no_\1`", str(message))
    return re.sub(r"`([a-z][a-z0-9_]+)`", lambda name: "--" + name[1].replace("_", "-"), text)

"""The list of commands, and how failures end."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from sparsewords._core.errors import (
    InputError,
    MissingExtraError,
    OptionError,
    SparsewordsWarning,
    TrainingError,
    with_flags,
)
from sparsewords.cli import classifier, demo, evaluate, meaning, queries, themes, train
from sparsewords.cli.output import note

# These name a column, a label or a file.
NAMING_FLAGS = (
    *("by", "over", "cluster", "label_column", "label", "against", "metadata", "seed_words", "stop_words", "words"),
    *("vectors", "encoder", "dictionary", "judge", "dev", "data", "output"),
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    demo.demo,
    train.train,
    train.preview,
    train.encode,
    train.sparsify,
    train.distil,
    evaluate.evaluate,
    queries.info,
    queries.neighbors,
    queries.analogy,
    meaning.dims,
    meaning.explain,
    meaning.lines,
    meaning.edit,
    meaning.compare,
    meaning.report,
    queries.convert,
):
    app.command()(command)
app.add_typer(themes.app, name="themes")
app.add_typer(classifier.app, name="classifier")


class _Command(TyperCommand):
    """A later setting overrides an earlier one, as is usual. But a second column or file would be lost unnoticed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for flag in given:
            if given.count(flag) > 1 and not flag.multiple and flag.name in NAMING_FLAGS:
                raise OptionError(f"{flag.opts[0]} is given twice, and takes only one value")
        return super().parse_args(ctx, args)


for group in (app, themes.app, classifier.app):
    for registered in group.registered_commands:
        registered.cls = _Command


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("sparsewords", version("sparsewords"))
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Word vectors that people can read. Start with: sparsewords demo"""


def _fail(message: object, status: int) -> NoReturn:
    note(f"error: {with_flags(message)}")
    sys.exit(status)


class _Stop(BaseException):
    """Ctrl-C or SIGTERM. It is not a KeyboardInterrupt, which Typer would turn into an exit of its own."""


def _stop(number: int, frame: Any) -> NoReturn:
    raise _Stop(number)


def run(arguments: list[str] | None = None) -> None:
    """Run one command line. Ends in SystemExit, with one message and no traceback for anything a user can cause."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SparsewordsWarning)
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {with_flags(message)}")
            try:
                app(arguments, prog_name="sparsewords")
            finally:
                sys.stdout.flush()
    except OptionError as error:
        _fail(error, 2)
    except (InputError, TrainingError, MissingExtraError) as error:
        _fail(error, 1)
    except BrokenPipeError:  # The reader of the output, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
    except MemoryError:
        _fail("out of memory; use fewer words or dimensions", 1)


def main() -> None:
    gc.set_threshold(20_000)  # Commands make many objects but few cycles, so Python need not look for those as often.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    atexit.register(gc.freeze)  # This spares a last search for cycles, in memory that is about to be given up.
    try:
        run()
    except _Stop as stop:
        note("stopped")
        os._exit(128 + stop.args[0])  # This does not wait for a thread that may be compiling.

"""Printing. Results go to stdout; progress, notes and warnings to stderr. Users' text is never taken for markup."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, TypeAlias

import typer
from rich.cells import cell_len
from rich.console import Console

from sparsewords._core.display import plain
from sparsewords._core.errors import OptionError
from sparsewords._core.progress import Callback, Progress, ignore
from sparsewords.vectors.ranking import Scored

AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Quiet: TypeAlias = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]
Encoding: TypeAlias = Annotated[str | None, typer.Option(help="The input's encoding. Default: detected.")]
TextColumn: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(help="In a table, the column of texts: its name, or its number from 1. Repeatable. Default: guessed."),
]
Force: TypeAlias = Annotated[
    bool, typer.Option("--force", help="Replace the output even if it is another kind of file.")
]
Verbatim: TypeAlias = Annotated[
    bool, typer.Option("--verbatim", help="Read markup as text, and repair nothing, such as hyphens at line ends.")
]
Threads: TypeAlias = Annotated[int | None, typer.Option(help="How many threads to use. Default: one for each core.")]

LOG_SECONDS = 10  # Progress lines come this far apart when stderr is not a terminal.

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """Text with control characters spelled out, so that it cannot move the cursor or recolour the terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: str = "") -> None:
    print(safe(text))


def note(text: str) -> None:
    with suppress(OSError):  # A log that has closed, as tee does on Ctrl-C, must not cost a run.
        print(safe(text), file=sys.stderr)


def with_flags(message: object) -> str:
    """The library's message, with each `option_name` as the flag --option-name."""
    return re.sub(r"`([a-z][a-z0-9_]+)`", lambda name: "--" + name[1].replace("_", "-"), str(message))


def has_styles() -> bool:
    console = Console()
    return bool(console.color_system) and not console.no_color


def heading(text: str) -> None:
    print(f"\x1b[1m{safe(text)}\x1b[0m" if has_styles() else safe(text))


def split_at_equals(flag: str, value: str, example: str, at_last: bool = False) -> tuple[str, str]:
    left, sign, right = value.rpartition("=") if at_last else value.partition("=")
    if not sign:
        raise OptionError(f"{flag} needs an equals sign, as in {flag} {example}; got {value!r}")
    return left, right


def print_json(value: Any) -> None:
    print(json.dumps(plain(value), indent=2, allow_nan=False))


def percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> None:
    """Columns aligned by `align`, an "l" or an "r" for each. No cell is ever cut, however narrow the terminal."""
    cells = [[safe(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        line = "  ".join(
            cell + gap if side == "l" else gap + cell for cell, gap, side in zip(row, gaps, align, strict=True)
        )
        (heading if header and number == 0 else say)(line.rstrip())


def words_of(ranked: Iterable[Scored]) -> str:
    return " ".join(f'"{word}"' if " " in word else word for word, _ in ranked)


def print_ranked(ranked: Sequence[Scored], score_name: str, as_json: bool) -> None:
    if as_json:
        print_json(ranked)
    else:
        table(["word", score_name], [(word, f"{score:.3f}") for word, score in ranked], "lr")


def _figures(progress: Progress) -> str:
    left = None if progress.seconds_left is None else divmod(round(progress.seconds_left), 60)
    parts = (
        progress.epoch and f"epoch {progress.epoch}/{progress.epochs}",
        progress.fraction is None and progress.words and f"{progress.words:,} words",
        progress.words_per_second and f"{progress.words_per_second / 1e6:.2f}M words/s",
        progress.loss is not None and f"loss {progress.loss:.3f}",
        progress.accuracy is not None and f"accuracy {progress.accuracy:.1%}",
        progress.sparsity is not None and f"{progress.sparsity:.1%} zeros",
        left and f"{left[0]}:{left[1]:02} left",
    )
    return "  ".join(str(part) for part in parts if part)


@contextmanager
def progress_bar(quiet: bool = False) -> Iterator[Callback]:
    """A live bar on a terminal, and a line now and then anywhere else."""
    if quiet:
        yield ignore
    elif not sys.stderr.isatty():
        yield progress_lines()
    else:
        from rich import progress as bars
        from rich.table import Column

        figures = bars.TextColumn("{task.fields[figures]}", markup=False, table_column=Column(no_wrap=True))
        columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(None), figures
        with bars.Progress(
            *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
        ) as bar:
            tasks: dict[str, bars.TaskID] = {}

            def update(progress: Progress) -> None:
                if progress.stage not in tasks:
                    while tasks:
                        bar.remove_task(tasks.popitem()[1])
                    tasks[progress.stage] = bar.add_task(
                        progress.stage, total=None if progress.fraction is None else 1, figures=""
                    )
                bar.update(tasks[progress.stage], completed=progress.fraction or 0, figures=_figures(progress))

            yield update


def progress_lines() -> Callback:
    last = time.monotonic()

    def update(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_SECONDS or progress.fraction == 1:
            last = time.monotonic()
            done = "" if progress.fraction is None else f" {progress.fraction:.0%}"
            note(f"{progress.stage}{done}  {_figures(progress)}".rstrip())

    return update

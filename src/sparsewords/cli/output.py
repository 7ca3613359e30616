"""What a command gives its user: results on stdout, progress and warnings on stderr, and its model, safely saved.

Users' text is never taken for markup.
"""

import json
import re
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer
from rich.cells import cell_len
from rich.console import Console

from sparsewords._core.display import plain
from sparsewords._core.errors import plural, with_flags
from sparsewords._core.work import Callback, Progress, hold_signals, ignore, keeping_result
from sparsewords.classifier.classifier import Classifier
from sparsewords.text.passages import Place, densest
from sparsewords.text.vocabulary import Scored
from sparsewords.themes.study import Study
from sparsewords.vectors.health import measure_health, problems
from sparsewords.vectors.wordvectors import WordVectors

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def safe(text: object) -> str:
    """Text with control characters spelled out, so that it cannot move the cursor or recolour the terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: str = "") -> None:
    print(safe(text))


def note(text: str) -> None:
    with suppress(OSError):  # A log that has closed, as tee does on Ctrl-C, must not cost a run.
        print(safe(text), file=sys.stderr)


def has_styles() -> bool:
    console = Console()
    return bool(console.color_system) and not console.no_color


def heading(text: str) -> None:
    print(f"\x1b[1m{safe(text)}\x1b[0m" if has_styles() else safe(text))


def print_json(value: Any) -> None:
    print(json.dumps(plain(value), indent=2, allow_nan=False))


def percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> None:
    """Columns aligned by `align`, an "l" or an "r" for each. No cell is ever cut, however narrow the terminal."""
    cells = [[safe(cell) for cell in row] for row in (header, *rows) if row]
    if sys.stdout.isatty():  # Without a left-to-right mark, a cell in Arabic or Hebrew swaps places with the next.
        cells = [[cell + "\u200e" * bool(_RIGHT_TO_LEFT.search(cell)) for cell in row] for row in cells]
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


# --- Commands that are printed for the user to paste.


def _for_windows(argument: str) -> str:
    """list2cmdline quotes only what holds a space, but the shells also act on signs such as & and ;."""
    if re.fullmatch(r"[\w./:\\=+-]+", argument):
        return argument
    return '"' + subprocess.list2cmdline([" " + argument]).removeprefix('" ')


def command_line(arguments: Sequence[str]) -> str:
    """Quoted for this system, since Windows takes a single quote as part of the argument."""
    return " ".join(map(_for_windows, arguments)) if sys.platform == "win32" else shlex.join(arguments)


# --- Progress.

LOG_SECONDS = 10  # Progress lines come this far apart when stderr is not a terminal.


def _figures(progress: Progress) -> str:
    left = None if progress.seconds_left is None else divmod(round(progress.seconds_left), 60)
    parts = (
        progress.epoch and f"epoch {progress.epoch}/{progress.epochs}",
        progress.fraction is None and progress.words and f"{progress.words:,} words",
        progress.words_per_second and f"{round(progress.words_per_second, -3):,.0f} words/s",
        progress.loss is not None and f"loss {progress.loss:.3f}",
        progress.accuracy is not None and f"dev accuracy {progress.accuracy:.1%}",
        progress.sparsity and f"{progress.sparsity:.1%} zeros",
        left and f"{left[0]}:{left[1]:02} left",
    )
    return "  ".join(str(part) for part in parts if part)


@contextmanager
def progress_bar(quiet: bool = False) -> Iterator[Callback]:
    """A live bar on a terminal, and a line now and then anywhere else."""
    if quiet:
        yield ignore
    elif not sys.stderr.isatty():
        yield _progress_lines()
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


def _progress_lines() -> Callback:
    last = time.monotonic()

    def update(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_SECONDS or progress.fraction == 1:
            last = time.monotonic()
            done = "" if progress.fraction is None else f" {progress.fraction:.0%}"
            note(f"{progress.stage}{done}  {_figures(progress)}".rstrip())

    return update


# --- Saving a model that took long to make, and telling the user about it.


@contextmanager
def saving_before_stopping() -> Iterator[None]:
    """Around training and saving. A signal that comes between the two ends the command only after the block."""
    with keeping_result() as signals:
        yield
    if signals:
        raise typer.Exit(128 + signals[0])


def save_or_rescue(model: WordVectors | Classifier | Study, output: Path) -> None:
    hold_signals()
    try:
        model.save(output, force=True)  # The output was checked before the work began.
    except OSError:
        spare = Path(tempfile.gettempdir(), f"sparsewords-{secrets.token_hex(4)}.safetensors")
        with suppress(OSError):
            model.save(spare)
            note(f"The model is in {spare} instead.")
        raise


def health_line(vectors: WordVectors) -> str:
    found = problems(health := measure_health(vectors), vectors.metadata)
    by_tokens = f" ({health.token_sparsity:.1%} by tokens)" if health.token_sparsity else ""
    return (
        f"Health: {'see the ' + ('warning' if len(found) == 1 else 'warnings') + ' above' if found else 'good'}. "
        f"{plural(health.words, 'word')} × {plural(health.dim, 'dimension')}, {health.sparsity:.1%} zeros{by_tokens}, "
        f"{plural(health.zero_words, 'all-zero word')}, {plural(health.dead_dimensions, 'dead dimension')}, "
        f"mean cosine {health.mean_cosine:.2f}."
    )


def deliver(vectors: WordVectors, output: Path, began: float, as_json: bool) -> None:
    save_or_rescue(vectors, output)
    correlation = vectors.metadata.get("coding", {}).get("cosine_correlation")
    if as_json:
        health = measure_health(vectors)
        loss = {"cosine_correlation": correlation} if "coding" in vectors.metadata else {}
        print_json(
            {
                "model": str(output),
                **asdict(health),
                **loss,
                "problems": list(map(with_flags, problems(health, vectors.metadata))),
            }
        )
        return
    say(f"Wrote {output} in {time.monotonic() - began:.0f} s.")
    say(health_line(vectors))
    if correlation is not None:
        say(f"The cosines before and after have a correlation of {correlation:.3f}, where 1 means nothing was lost.")

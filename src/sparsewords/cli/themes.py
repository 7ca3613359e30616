"""The themes commands that make, show and change a study. Those that ask questions of it are in `questions`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from sparsewords._core import checks
from sparsewords._core.errors import OptionError, plural
from sparsewords.cli import questions
from sparsewords.cli.models import save_or_rescue, saving_before_stopping
from sparsewords.cli.output import (
    AsJson,
    Encoding,
    Force,
    Quiet,
    TextColumn,
    Threads,
    Verbatim,
    note,
    percent,
    print_json,
    progress_bar,
    say,
    split_at_equals,
    table,
)
from sparsewords.cli.questions import StudyPath
from sparsewords.cli.shell import command_line
from sparsewords.io.locks import locked
from sparsewords.io.outputs import check_not_input, check_output
from sparsewords.io.sheets import separator_for
from sparsewords.themes.api import find_themes
from sparsewords.themes.data import DROPPED
from sparsewords.themes.reading import Theme
from sparsewords.themes.stability import STABLE
from sparsewords.themes.study import data_of, load_study

FIRST_THEMES = 10  # So many are shown when a study has been made.

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Find the themes of a collection, by group and over time."
)


def print_themes(themes: list[Theme]) -> None:
    rows = [
        (
            theme.number,
            theme.name + f" [{theme.mark}]" * bool(theme.mark),
            percent(theme.share),
            f"{theme.stability:.2f}",
            " ".join(theme.words),
        )
        for theme in themes
    ]
    table(["theme", "name", "share %", "stability", "top words"], rows, "rlrrl")


def _numbers(text: str | None) -> list[int] | None:
    try:
        return None if text is None else list(map(int, text.split(",")))
    except ValueError as error:
        raise OptionError(f"--themes needs whole numbers, with commas between; got {text!r}") from error


def _print_trials(trials: list[dict[str, float]], kept: int) -> None:
    rows = [
        (
            trial["themes"],
            *(f"{trial[name]:.3f}" for name in ("fit", "coherence", "stability")),
            "kept" * (trial["themes"] == kept),
        )
        for trial in trials
    ]
    table(["themes", "held-out fit", "coherence", "stability", ""], rows, "rrrrl")
    say("The number that is kept falls least short of the best, over the three figures together.")
    say()


def find(
    collection: Annotated[
        list[Path], typer.Argument(help="Tables with a row for each document, or files or folders.", show_default=False)
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The study to write.", show_default=False)],
    themes: Annotated[
        str | None,
        typer.Option(metavar="N[,N...]", help="How many, or the best of several. Default: 5 to 100, by the size."),
    ] = None,
    text_column: TextColumn = None,
    passages: Annotated[str, typer.Option(help="Cut documents by paragraph, line or document.")] = "paragraph",
    metadata: Annotated[
        Path | None, typer.Option(help="A table of further columns, with a column of file names or a shared one.")
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(help="dmy or mdy, if no date in a column such as 3/4/2020 shows which.")
    ] = None,
    seed_words: Annotated[
        Path | None, typer.Option(help='A file of themes to plant, a line each: "railways: railroad, freight".')
    ] = None,
    stop_words: Annotated[Path | None, typer.Option(help="A file of words to keep out of the themes.")] = None,
    phrases: Annotated[bool, typer.Option(help="Make one word of each phrase, such as social security.")] = True,
    vectors: Annotated[
        Path | None, typer.Option(help="Word vectors from a larger corpus, to help short texts.")
    ] = None,
    encoding: Encoding = None,
    verbatim: Verbatim = False,
    seed: Annotated[int, typer.Option(help="This draws the halves by which stability is measured.")] = 0,
    threads: Threads = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Find the themes of a collection, and save them with its texts as a study."""
    began = time.monotonic()
    check_output(output, "study", [*collection, metadata, seed_words, stop_words, vectors], force)
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            study = find_themes(
                collection,
                themes=_numbers(themes),
                text_column=text_column,
                passages=passages,
                metadata=metadata,
                date_order=date_order,
                seed_words=seed_words or (),
                stop_words=stop_words or (),
                phrases=phrases,
                vectors=vectors,
                encoding=encoding,
                verbatim=verbatim,
                seed=seed,
                threads=threads,
                callback=callback,
            )
        save_or_rescue(study, output)
    facts = data_of(study).summary()
    if as_json:
        print_json({"study": str(output), **facts, "themes": study.themes})
        return
    stable = sum(theme.stability >= STABLE for theme in study.themes)
    say(f"Wrote {output} in {time.monotonic() - began:.0f} s. It holds the full text, so share it as you would that.")
    say(
        f"Read {plural(facts['documents'], 'document')}, {plural(facts['passages'], 'passage')} and "
        f"{plural(facts['tokens'], 'word')}. Columns: {', '.join(study.columns) or 'none'}."
    )
    if trials := facts["options"]["tried"]:
        _print_trials(trials, len(study.themes))
    say(f"Found {plural(len(study.themes), 'theme')}, of which {stable} came back in both halves of the collection.")
    say()
    print_themes(study.themes[:FIRST_THEMES])
    say()
    say(f"See them all:  {command_line(['sparsewords', 'themes', 'list', str(output)])}")
    say(f"Explore them:  {command_line(['sparsewords', 'report', str(output)])}")


def list_themes(
    study: StudyPath,
    sort: Annotated[str | None, typer.Option(help="share, or stability. Marked themes stay last.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the themes, with their shares of the average document and their stability."""
    key = sort and checks.choice("sort", sort, ("share", "stability"))
    themes = load_study(study).themes
    if key:
        themes.sort(key=lambda theme: (bool(theme.mark), -getattr(theme, key)))
    if as_json:
        print_json(themes)
    else:
        print_themes(themes)


def edit(
    study: StudyPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The study to write, which may be the same one.")],
    rename: Annotated[list[str] | None, typer.Option(metavar="THEME=NAME", help="Name a theme. Repeatable.")] = None,
    merge: Annotated[
        list[str] | None, typer.Option(metavar="THEME,THEME", help="Make one theme of several. Repeatable.")
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="THEME", help="Leave a theme out. Repeatable.")] = None,
    force: Force = False,
) -> None:
    """Name, merge or drop themes. All keep their numbers."""
    if not (rename or merge or drop):
        raise OptionError("nothing to do; give --rename, --merge or --drop")
    names = dict(split_at_equals("--rename", value, "17=railways") for value in rename or ())
    groups = [[theme.strip() for theme in group.split(",")] for group in merge or ()]
    check_output(output, "study", [], force)
    if study.suffix.lower() == ".zip":
        check_not_input(output, [study])
    with locked(output):  # Of two edits in place, the second must read what the first wrote.
        opened = load_study(study)
        edited = opened.edit(names=names, merge=groups, drop=drop or ())
        edited.save(output, force=force)
    for theme in opened.themes:
        if (owner := data_of(edited).owners[theme.number]) != theme.number:
            note(
                f"Theme {theme.number} ({theme.name}) was {'dropped' if owner == DROPPED else f'merged into {owner}'}."
            )
    note(f"Wrote {output}, with {plural(len(edited.themes), 'theme')}.")


def export(
    study: StudyPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .csv or .tsv to write.", show_default=False)],
    per: Annotated[str, typer.Option(help="A row for each document, or for each passage.")] = "document",
    force: Force = False,
) -> None:
    """Write each theme's share beside the collection's own columns, for R, pandas or a spreadsheet."""
    separator_for(output)
    check_output(output, "shares", [study], force)
    load_study(study).export(output, per=per, force=force)
    note(f"Wrote {output}.")


app.command()(find)
app.command("list")(list_themes)
for command in (questions.passages, questions.compare, questions.trend, questions.usage, edit, export):
    app.command()(command)

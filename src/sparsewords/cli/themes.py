"""The themes commands that make, show and change a study. Those that ask questions of it are in `questions`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from sparsewords._core.errors import OptionError, plural
from sparsewords._core.options import check_choice
from sparsewords.cli import questions
from sparsewords.cli.flags import AsJson, Force, Quiet, split_at_equals, with_options
from sparsewords.cli.output import (
    command_line,
    note,
    percent,
    print_json,
    progress_bar,
    save_or_rescue,
    saving_before_stopping,
    say,
    table,
)
from sparsewords.cli.questions import StudyPath
from sparsewords.io.outputs import check_not_input, check_output, locked, separator_for
from sparsewords.text.vocabulary import has_forms
from sparsewords.themes.find import ThemeOptions, find_themes
from sparsewords.themes.quality import STABLE
from sparsewords.themes.shares import DROPPED, Theme
from sparsewords.themes.study import load_study, summary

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


@with_options(ThemeOptions, themes=str, metadata=Path)
def find(
    collection: Annotated[
        list[Path], typer.Argument(help="Tables with a row for each document, or files or folders.", show_default=False)
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The study to write.", show_default=False)],
    *,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Find the themes of a collection, and save them with its texts as a study."""
    began = time.monotonic()
    files = (options[name] for name in ("metadata", "seed_words", "stop_words", "vectors"))
    check_output(output, "study", [*collection, *files], force)
    options["themes"] = _numbers(options["themes"])
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            study = find_themes(collection, callback=callback, **options)
        save_or_rescue(study, output)
    facts = summary(study)
    if as_json:
        print_json({"study": str(output), **facts, "themes": study.themes})
        return
    stable = sum(theme.stability >= STABLE for theme in study.themes)
    say(f"Wrote {output} in {time.monotonic() - began:.0f} s. It holds the full text, so share it as you would that.")
    say(
        f"Read {plural(facts['documents'], 'document')}, {plural(facts['passages'], 'passage')} and "
        f"{plural(facts['tokens'], 'word')}. Columns: {', '.join(study.columns) or 'none'}."
    )
    language = study.record["language"]
    forms = "The forms of a word count as one" if has_forms(language) else "Each form of a word counts by itself"
    say(f"Language: {language}. {forms}." + " If that is wrong, give --language." * (options["language"] is None))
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
    key = sort and check_choice("sort", sort, ("share", "stability"))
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
        if (owner := edited.theme_set.owners[theme.number]) != theme.number:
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

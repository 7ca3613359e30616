"""The themes commands that make, show and change a study. Those that ask questions of it are in `questions`."""

import time
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from sparsewords._core.errors import OptionError, plural
from sparsewords._core.options import check_choice
from sparsewords.cli import questions
from sparsewords.cli.flags import AsJson, Encoding, Force, Quiet, TextColumn, split_at_equals, with_options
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
from sparsewords.encoders.files import ONNX_COPY
from sparsewords.io.outputs import check_not_input, check_output, is_workbook, locked, separator_for
from sparsewords.text.vocabulary import has_forms
from sparsewords.themes.find import ThemeOptions, find_themes
from sparsewords.themes.quality import STABLE
from sparsewords.themes.reading import typical_text
from sparsewords.themes.shares import DROPPED, Theme
from sparsewords.themes.study import Study, load_study, summary

FIRST_THEMES = 10  # So many are shown when a study has been made.
SLIGHT_CHANGE = 0.1  # An edit that changes a theme's rows by no more than this share is told in one line for all.

Collection: TypeAlias = Annotated[
    list[Path], typer.Argument(help="Tables with a row for each document, or files or folders.", show_default=False)
]
NewStudy: TypeAlias = Annotated[Path, typer.Option("--output", "-o", help="The study to write.", show_default=False)]

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Find the themes of a collection, by group and over time."
)


def print_themes(study: Study, themes: list[Theme]) -> None:
    """A theme of short texts is named by its phrases, so a typical text says more of it than its top words would."""
    is_short = study.record.get("grouped") == "rows"
    rows = [
        (
            theme.number,
            theme.name + f" [{theme.mark}]" * bool(theme.mark) + " [new]" * theme.new,
            f"{theme.rows:,}",
            percent(theme.rows / study.theme_set.passages.has_text.sum() if is_short else theme.share),
            f"{theme.stability:.2f}",
            typical_text(study.theme_set, theme.number) if is_short else " ".join(theme.words),
        )
        for theme in themes
    ]
    share, last = ("%", "a typical text") if is_short else ("share %", "top words")
    table(["theme", "name", "rows", share, "stability", last], rows, "rlrrrl")


def _print_unthemed(study: Study) -> None:
    if count := study.theme_set.unthemed:
        say(f"No theme fits {plural(count, 'row')} ({count / study.theme_set.passages.has_text.sum():.1%}).")


def _print_what_was_read(study: Study, output: Path, began: float) -> None:
    facts = summary(study)
    say(f"Wrote {output} in {time.monotonic() - began:.0f} s. It holds the full text, so share it as you would that.")
    say(
        f"Read {plural(facts['documents'], 'document')}, {plural(facts['passages'], 'passage')} and "
        f"{plural(facts['tokens'], 'word')}. Columns: {', '.join(study.columns) or 'none'}."
    )


def _print_next_steps(output: Path) -> None:
    say()
    say(f"See them all:    {command_line(['sparsewords', 'themes', 'list', str(output)])}")
    say(f"Explore them:    {command_line(['sparsewords', 'report', str(output)])}")
    say(f"Code every row:  {command_line(['sparsewords', 'themes', 'export', str(output), '-o', 'coded.csv'])}")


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


@with_options(ThemeOptions, themes=str, metadata=Path, encoder=str, like=Path)
def find(
    collection: Collection,
    output: NewStudy,
    *,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Find the themes of a collection, and save them with its texts as a study."""
    began = time.monotonic()
    files = (options[name] for name in ("metadata", "seed_words", "stop_words", "vectors", "like"))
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
    _print_what_was_read(study, output, began)
    language = study.record["language"]
    forms = "The forms of a word count as one" if has_forms(language) else "Each form of a word counts by itself"
    say(f"Language: {language}. {forms}." + " If that is wrong, give --language." * (options["language"] is None))
    if trials := facts["options"]["tried"]:
        _print_trials(trials, len(study.themes))
    say(f"Found {plural(len(study.themes), 'theme')}, of which {stable} came back in both halves of the collection.")
    _print_unthemed(study)
    if study.record["grouped"] == "rows" and not options["encoder"]:
        example = ONNX_COPY if study.record["function_words"] == "en" else "with a model of their language"
        say(f"These texts are short. --encoder {example} would also group those that say one thing in other words.")
    say()
    print_themes(study, study.themes[:FIRST_THEMES])
    _print_next_steps(output)


def apply(
    study: StudyPath,
    collection: Collection,
    output: NewStudy,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    encoder: Annotated[str | None, typer.Option(help="The study's encoder, if its folder has moved.")] = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Code another collection with a study's themes. Say which grew or shrank, and find what is new."""
    began = time.monotonic()
    check_output(output, "study", [study, *collection], force)
    with saving_before_stopping():
        with progress_bar(quiet) as callback:
            coded = load_study(study).apply(
                collection, text_column=text_column, encoding=encoding, encoder=encoder, callback=callback
            )
        save_or_rescue(coded, output)
    if as_json:
        print_json({"study": str(output), **summary(coded), "themes": coded.themes, "shifts": coded.shifts})
        return
    _print_what_was_read(coded, output, began)
    _print_unthemed(coded)
    say()
    if shifts := [shift for shift in coded.shifts if shift.verdict]:
        rows = [(each.theme, each.name, each.verdict, percent(each.before), percent(each.after)) for each in shifts]
        table(["theme", "name", "change", "before %", "now %"], rows, "rllrr")
    else:
        say("No theme has clearly grown or shrunk.")
    say()
    if new := [theme for theme in coded.themes if theme.new]:
        print_themes(coded, new)
    else:
        say("No theme is new.")
    _print_next_steps(output)


def list_themes(
    study: StudyPath,
    sort: Annotated[str | None, typer.Option(help="rows, share or stability. Marked themes stay last.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the themes, with their rows and their stability."""
    key = sort and check_choice("sort", sort, ("rows", "share", "stability"))
    opened = load_study(study)
    themes = opened.themes
    if key:
        themes.sort(key=lambda theme: (bool(theme.mark), -getattr(theme, key)))
    if as_json:
        print_json(themes)
    else:
        print_themes(opened, themes)
        _print_unthemed(opened)


def _note_changed_themes(before: Study, after: Study) -> None:
    """A split or a drop also moves a few rows among the other themes."""
    earlier = {theme.number: theme for theme in before.themes}
    slight = []
    for theme in after.themes:
        old = earlier.get(theme.number)
        if not old or old.name != theme.name or abs(theme.rows - old.rows) > SLIGHT_CHANGE * old.rows:
            note(f"Theme {theme.number} is now {theme.name}, with {plural(theme.rows, 'row')}.")
        elif theme.rows != old.rows:
            slight.append(abs(theme.rows - old.rows))
    if slight:
        note(f"{plural(len(slight), 'other theme')} gained or lost up to {plural(max(slight), 'row')}.")


def edit(
    study: StudyPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The study to write, which may be the same one.")],
    rename: Annotated[list[str] | None, typer.Option(metavar="THEME=NAME", help="Name a theme. Repeatable.")] = None,
    merge: Annotated[
        list[str] | None, typer.Option(metavar="THEME,THEME", help="Make one theme of several. Repeatable.")
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="THEME", help="Leave a theme out. Repeatable.")] = None,
    split: Annotated[list[str] | None, typer.Option(metavar="THEME", help="Cut a theme in two. Repeatable.")] = None,
    themes: Annotated[
        int | None, typer.Option(metavar="N", help="Merge the closest or split the broadest, until so many are left.")
    ] = None,
    edits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Make the edits that the study's report has saved.")
    ] = None,
    force: Force = False,
) -> None:
    """Name, merge, split or drop themes, or go coarser or finer. All keep their numbers."""
    if not (rename or merge or drop or split or edits) and themes is None:
        raise OptionError("nothing to do; give --rename, --merge, --split, --drop, --themes or --edits")
    names = dict(split_at_equals("--rename", value, "17=railways") for value in rename or ())
    groups = [[theme.strip() for theme in group.split(",")] for group in merge or ()]
    check_output(output, "study", [edits], force)
    if study.suffix.lower() == ".zip":
        check_not_input(output, [study])
    with locked(output):  # Of two edits in place, the second must read what the first wrote.
        opened = load_study(study)
        edited = opened.edit(names=names, merge=groups, drop=drop or (), split=split or (), themes=themes, edits=edits)
        edited.save(output, force=force)
    for theme in opened.themes:
        if (owner := edited.theme_set.owners[theme.number]) != theme.number:
            note(
                f"Theme {theme.number} ({theme.name}) was {'dropped' if owner == DROPPED else f'merged into {owner}'}."
            )
    _note_changed_themes(opened, edited)
    note(f"Wrote {output}, with {plural(len(edited.themes), 'theme')}.")


def export(
    study: StudyPath,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .xlsx, .csv or .tsv to write.", show_default=False)
    ],
    per: Annotated[str, typer.Option(help="A row for each document, or for each passage.")] = "document",
    force: Force = False,
) -> None:
    """Write each row's themes beside its own columns, for a spreadsheet, R or pandas."""
    if not is_workbook(output):
        separator_for(output)
    check_output(output, "shares", [study], force)
    load_study(study).export(output, per=per, force=force)
    note(f"Wrote {output}.")


app.command()(find)
app.command("list")(list_themes)
for command in (
    questions.passages,
    questions.search,
    questions.compare,
    questions.trend,
    questions.usage,
    edit,
    apply,
    export,
):
    app.command()(command)

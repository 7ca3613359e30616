"""The themes commands that ask questions of a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from sparsewords._core.errors import plural
from sparsewords.cli.output import AsJson, Force, heading, note, percent, print_json, say, table, words_of
from sparsewords.cli.passages import Conditions, conditions, print_marked
from sparsewords.io import sheets
from sparsewords.io.outputs import check_output
from sparsewords.text.metadata import Label, described
from sparsewords.themes.comparisons import FEW_UNITS, LEVEL, Comparison, Comparisons, Trend, clearest_first
from sparsewords.themes.reading import Passage
from sparsewords.themes.study import Study, data_of, load_study
from sparsewords.themes.usage import Change, Usage

StudyPath: TypeAlias = Annotated[Path, typer.Argument(help="A study from: themes find.", show_default=False)]
Cluster: TypeAlias = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Count documents that share a value, such as an author, as one.")
]
PeriodLength: TypeAlias = Annotated[
    str | None, typer.Option(help="A period's length: years, or quarter, month, week or day. Default: a round one.")
]
Table: TypeAlias = Annotated[
    Path | None, typer.Option("--output", "-o", help="Also write every theme and group to this .csv or .tsv.")
]
TopThemes: TypeAlias = Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many themes to print.")]
Chosen: TypeAlias = Annotated[
    list[str] | None, typer.Option("--theme", help="Print only this theme, with all its groups. Repeatable.")
]

PASSAGE_LENGTH = 2000  # At most so many characters of a passage are printed.
EXAMPLE_LENGTH = 240
SIDE_BY_SIDE = 4  # With more groups, only the highest and the lowest are printed.
SPARKS = "▁▂▃▄▅▆▇█"
NO_INTERVAL = "-"


def _source_of(passage: Passage) -> str:
    return " · ".join(described(passage.source, passage.metadata))


def passages(
    study: StudyPath,
    theme: Annotated[str, typer.Argument(help="Its number, its name, or one of its words.", show_default=False)],
    where: Conditions = None,
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many passages to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show the passages that best show a theme, with its words marked."""
    opened = load_study(study)
    found = opened.passages(theme, where=conditions(where), topn=top)
    if as_json:
        print_json(found)
        return
    number = data_of(opened).number_of(theme)
    heading(f"Theme {number}: {data_of(opened).name_of(number)}")
    if not found:
        note("No passage of these documents has this theme.")
    for passage in found:
        say()
        heading(f"{passage.score:.0%}  {_source_of(passage)}")
        print_marked(passage.text, passage.spans, PASSAGE_LENGTH)


def _chance(value: float) -> str:
    return f"{value:.4f}" if value < 0.01 else f"{value:.3f}"


def _interval(result: Comparison, group: Label) -> str:
    ends = result.intervals[group]
    return f"{percent(ends[0], 2)}–{percent(ends[1], 2)}" if ends else NO_INTERVAL


def _share(result: Comparison, group: Label) -> str:
    return f"{percent(result.means[group], 2)} ({_interval(result, group)})"


def _print_in_full(result: Comparison, column: str, unit: str) -> None:
    say()
    heading(f"Theme {result.theme}: {result.name}  p = {_chance(result.p)}  q = {_chance(result.q)}")
    if isinstance(result, Trend):
        say(f"Slope: {100 * result.slope:+.3g} points for each year or unit, q = {_chance(result.slope_q)}")
    rows = [
        (group, f"{result.sizes[group]:,}", percent(mean, 2), _interval(result, group))
        for group, mean in result.means.items()
    ]
    table([column, f"{unit}s", "share %", "95% interval"], rows, "lrrr")


def _by_share(result: Comparison) -> list[Label]:
    """The groups, lowest first. Tiny ones would be at the ends by chance, so they are left out unless most are."""
    large = [group for group, size in result.sizes.items() if size >= FEW_UNITS]
    return sorted(large if len(large) > len(result.sizes) // 2 else result.sizes, key=result.means.__getitem__)


def _print_groups(results: Sequence[Comparison]) -> None:
    sizes = results[0].sizes

    def cells(result: Comparison) -> list[str]:
        if len(sizes) <= SIDE_BY_SIDE:
            return [_share(result, group) for group in sizes]
        ordered = _by_share(result)
        return [f"{group} {_share(result, group)}" for group in (ordered[-1], ordered[0])]

    header = [f"{group} (n={size:,})" for group, size in sizes.items()]
    header = header if len(sizes) <= SIDE_BY_SIDE else ["highest", "lowest"]
    rows = [(result.theme, result.name, _chance(result.p), _chance(result.q), *cells(result)) for result in results]
    table(["theme", "name", "p", "q", *header], rows, "rlrr" + "l" * len(header))
    say("Shares are percentages of the average document, with 95% intervals.")


def _print_periods(results: Sequence[Trend]) -> None:
    rows = []
    for result in results:
        peak = _by_share(result)[-1]
        top = max(result.means.values()) or 1
        heights = (round((len(SPARKS) - 1) * mean / top) for mean in result.means.values())
        course = "rises" if result.slope > 0 else "falls"
        overall = course if result.slope_q < LEVEL else "-"
        sparks = "".join(SPARKS[height] for height in heights)
        rows.append((result.theme, result.name, _chance(result.q), overall, sparks, peak, _share(result, peak)))
    periods = list(results[0].means)
    header = ["theme", "name", "q", "overall", f"{periods[0]} to {periods[-1]}", "peak", "share % at peak"]
    table(header, rows, "rlrllll")


def _deliver(
    study: Study, results: Comparisons[Any], column: str, cluster: str | None, chosen: list[str] | None, top: int
) -> None:
    unit = "document" if cluster is None else "cluster"
    is_trend = isinstance(results[0], Trend)
    shown = _only(study, results, chosen)
    groups = plural(len(results[0].sizes), "period" if is_trend else "group")
    heading(
        f"{sum(result.q < LEVEL for result in results)} of {plural(len(results), 'theme')} differ among {groups} of "
        f"{column} at q < {LEVEL}. The unit is {'the document' if cluster is None else f'each value of {cluster}'}."
    )
    if chosen:
        for result in shown:
            _print_in_full(result, column, unit)
        return
    (_print_periods if is_trend else _print_groups)(clearest_first(results)[:top])
    if top < len(results):
        say(f"These are the {top} clearest. --top shows more, --theme one in full, and -o writes all.")


def _check_table(output: Path | None, study: Path, force: bool) -> None:
    if output:
        sheets.separator_for(output)
        check_output(output, "comparison", [study], force)


def _write_table(output: Path | None, results: Comparisons[Any]) -> None:
    if output:
        rows = results.rows()
        sheets.write_table(output, list(rows[0]), (row.values() for row in rows))
        note(f"Wrote {output}.")


def compare(
    study: StudyPath,
    by: Annotated[str, typer.Option(metavar="COLUMN", help="The column of groups.", show_default=False)],
    cluster: Cluster = None,
    where: Conditions = None,
    output: Table = None,
    theme: Chosen = None,
    top: TopThemes = 20,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Test each theme for a difference between groups."""
    _check_table(output, study, force)
    opened = load_study(study)
    results = opened.compare(by, cluster=cluster, where=conditions(where))
    _write_table(output, results)
    if as_json:
        print_json(_only(opened, results, theme))
    else:
        _deliver(opened, results, by, cluster, theme, top)


def _only(study: Study, results: Sequence[Comparison], chosen: list[str] | None) -> list[Comparison]:
    numbers = [data_of(study).number_of(theme) for theme in chosen or ()]
    return [result for result in results if not numbers or result.theme in numbers]


def trend(
    study: StudyPath,
    over: Annotated[str, typer.Option(metavar="COLUMN", help="A column of years or dates.", show_default=False)],
    step: PeriodLength = None,
    cluster: Cluster = None,
    where: Conditions = None,
    output: Table = None,
    theme: Chosen = None,
    top: TopThemes = 20,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Test each theme for a change over time."""
    _check_table(output, study, force)
    opened = load_study(study)
    results = opened.trend(over, step=step, cluster=cluster, where=conditions(where))
    _write_table(output, results)
    if as_json:
        print_json(_only(opened, results, theme))
    else:
        _deliver(opened, results, over, cluster, theme, top)


def _print_usage(word: str, by: str, found: list[Usage]) -> None:
    if len(found) > 1:
        verdict = "differ" if found[0].p < LEVEL else "do not clearly differ"
        heading(f"The contexts of {word} {verdict} by {by}: p = {_chance(found[0].p)}, by shuffling.")
    for group in found:
        say()
        heading(f"{group.group}: {plural(group.uses, 'use')} in {plural(group.documents, 'document')}")
        say(f"  near    {words_of(group.neighbors)}")
        say("  themes  " + ", ".join(f"{name} {share:.0%}" for name, share in group.themes))
        for passage in group.passages:
            say(f"  {_source_of(passage)}")
            print_marked(passage.text, passage.spans, EXAMPLE_LENGTH, "    ")


def _print_changes(found: list[Change]) -> None:
    if not any(change.q < LEVEL for change in found):
        heading(f"No word's contexts clearly differ, at q < {LEVEL}." + " These come nearest." * bool(found))
    for change in found:
        heading(f"{change.word}  change {change.change:.3f}  q = {_chance(change.q)}  {plural(change.uses, 'use')}")
        table([], [(f"  {group}", " ".join(words)) for group, words in change.neighbors.items()], "ll")


def usage(
    study: StudyPath,
    by: Annotated[str, typer.Option(metavar="COLUMN", help="A column of groups, years or dates.", show_default=False)],
    word: Annotated[
        str | None, typer.Argument(help="A word or a phrase. Default: find those that differ most.")
    ] = None,
    step: PeriodLength = None,
    cluster: Cluster = None,
    where: Conditions = None,
    top: Annotated[
        int, typer.Option("--top", "--topn", "-n", min=1, help="How many neighbours to show; with no WORD, words.")
    ] = 10,
    as_json: AsJson = False,
) -> None:
    """Show how a word is used in each group or period, or list the words whose use differs most."""
    options: dict[str, Any] = {"by": by, "step": step, "cluster": cluster, "where": conditions(where), "topn": top}
    found: list[Any] = load_study(study).usage(word, **options)
    if as_json:
        print_json(found)
    elif word is None:
        _print_changes(found)
    else:
        _print_usage(word, by, found)

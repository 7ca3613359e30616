"""The themes commands that ask questions of a study."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from sparsewords._core.errors import plural, with_flags
from sparsewords.cli.flags import AsJson, Conditions, Force, conditions
from sparsewords.cli.output import heading, note, percent, print_json, print_marked, say, table, words_of
from sparsewords.io import outputs
from sparsewords.io.outputs import check_output
from sparsewords.text.metadata import Label, described
from sparsewords.themes.effects import LEVEL, Comparison, Comparisons, Curves, Trend, chance, clearest_first, points
from sparsewords.themes.question import DOCUMENT
from sparsewords.themes.reading import Passage
from sparsewords.themes.shares import NO_THEME
from sparsewords.themes.study import Study, load_study
from sparsewords.themes.usage import Change, Usage

StudyPath: TypeAlias = Annotated[Path, typer.Argument(help="A study from: themes find.", show_default=False)]
Cluster: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The independent unit, such as the author; or none. Default: found."),
]
Adjust: TypeAlias = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Hold this column fixed. Repeatable.")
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
HITS = 20
THEMES_OF_HITS = 5
SENTENCES = 5  # So many of the clearest findings are put in words.
SIDE_BY_SIDE = 4  # With more groups, only the two that differ most clearly are printed.
SPARKS = "▁▂▃▄▅▆▇█"
NO_INTERVAL = "-"


def _source_of(passage: Passage) -> str:
    return " · ".join(described(passage.source, passage.metadata))


def passages(
    study: StudyPath,
    theme: Annotated[str, typer.Argument(help="Its number, its name, or one of its words.", show_default=False)],
    where: Conditions = None,
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many passages to show.")] = 10,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Show so many of its passages, at random.")] = None,
    doubtful: Annotated[bool, typer.Option("--doubtful", help="Show those that fit it least clearly.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the passages that best show a theme, with its words marked."""
    opened = load_study(study)
    found = opened.passages(theme, where=conditions(where), topn=top, sample=sample, doubtful=doubtful)
    if as_json:
        print_json(found)
        return
    number = opened.theme_set.number_of(theme)
    heading(f"Theme {number}: {opened.theme_set.name_of(number)}")
    if not found:
        note("No passage of these documents has this theme.")
    for passage in found:
        say()
        heading(f"{passage.score:.0%}  {_source_of(passage)}")
        print_marked(passage.text, passage.spans, PASSAGE_LENGTH)


def search(
    study: StudyPath,
    query: Annotated[str, typer.Argument(help="Words or a phrase. immigr* is any word that starts so.")],
    where: Conditions = None,
    top: Annotated[
        int | None, typer.Option("--top", "--topn", "-n", min=1, help="How many to show. Default: 20; as JSON, all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show where words or a phrase occur, in any of their forms."""
    opened = load_study(study)
    found = opened.search(query, where=conditions(where))
    if as_json:
        print_json(found[:top])
        return
    themes = opened.theme_set
    names = {number: themes.name_of(number) for number in themes.numbers} | {NO_THEME: "no theme"}
    apart = sum(hit.score < 1 for hit in found)
    say(f"Found in {plural(len(found), 'passage')}" + f", of which {apart:,} have the words apart" * bool(apart) + ".")
    counts = Counter(names[themes.main_of_passages[hit.passage]] for hit in found)
    table([], [(f"  {count:,}", name) for name, count in counts.most_common(THEMES_OF_HITS)], "rl")
    for hit in found[: top or HITS]:
        say()
        heading(f"{_source_of(hit)} · {names[themes.main_of_passages[hit.passage]]}")
        print_marked(hit.text, hit.spans, EXAMPLE_LENGTH)


def _chance(value: float) -> str:
    return chance("", value).replace(" ", "").removeprefix("=")


def _interval(result: Comparison, group: Label) -> str:
    ends = result.intervals[group]
    return f"{percent(ends[0], 2)}–{percent(ends[1], 2)}" if ends else NO_INTERVAL


def _share(result: Comparison, group: Label) -> str:
    return f"{percent(result.means[group], 2)} ({_interval(result, group)})"


def _print_means(result: Comparison, column: str) -> None:
    rows = [
        (group, f"{result.sizes[group]:,}", percent(mean, 2), _interval(result, group))
        for group, mean in result.means.items()
    ]
    table([column, "documents" if result.unit == DOCUMENT else "clusters", "share %", "95% interval"], rows, "lrrr")


def _print_in_full(result: Comparison, column: str) -> None:
    say()
    heading(f"Theme {result.theme}: {result.name}")
    say(result.summary)
    if isinstance(result, Curves):
        for group, curve in result.curves.items():
            say()
            say(f"{group}: {curve.summary}")
            _print_means(curve, "period")
    else:
        _print_means(result, column)
    if result.pairs and len(result.means) > 2:
        rows = [
            (pair.higher, pair.lower, _points(pair.difference, pair.interval), _chance(pair.p)) for pair in result.pairs
        ]
        table(["higher", "lower", "points (95% interval)", "p"], rows, "lllr")


def _points(effect: float, interval: tuple[float, float] | None) -> str:
    return f"{points(effect)} ({' to '.join(map(points, interval)) if interval else NO_INTERVAL})"


def _print_groups(results: Sequence[Comparison]) -> None:
    sizes = results[0].sizes

    def cells(result: Comparison) -> list[str]:
        if len(sizes) <= SIDE_BY_SIDE:
            return [_share(result, group) for group in sizes]
        return [f"{group} {_share(result, group)}" for group in result.between or ()]

    header = [f"{group} (n={size:,})" for group, size in sizes.items()]
    header = header if len(sizes) <= SIDE_BY_SIDE else ["higher", "lower"]
    rows = [
        (result.theme, result.name, _points(result.effect, result.effect_interval), _chance(result.q), *cells(result))
        for result in results
    ]
    table(["theme", "name", "difference", "q", *header], rows, "rllr" + "l" * len(header))
    say(
        "Shares are percentages of the average document, with 95% intervals. A difference is the higher less the "
        "lower, and n counts units."
    )


def _print_periods(results: Sequence[Trend]) -> None:
    rows = []
    for result in results:
        peak = result.peak
        top = max(result.means.values()) or 1
        heights = (round((len(SPARKS) - 1) * mean / top) for mean in result.means.values())
        course = "rises" if result.slope > 0 else "falls"
        overall = course if result.slope_q < LEVEL else "-"
        sparks = "".join(SPARKS[height] for height in heights)
        rows.append((result.theme, result.name, _chance(result.q), overall, sparks, peak, _share(result, peak)))
    periods = list(results[0].means)
    header = ["theme", "name", "q", "overall", f"{periods[0]} to {periods[-1]}", "peak", "share % at peak"]
    table(header, rows, "rlrllll")
    say("q tests for any change. Overall is the slope, or - if that is not clear. The peak's share has a 95% interval.")


def _deliver(
    study: Study,
    results: Comparisons[Any],
    column: str,
    output: Path | None,
    chosen: list[str] | None,
    top: int,
    as_json: bool,
) -> None:
    if output:
        rows = results.rows()
        outputs.write_table(output, list(rows[0]), (row.values() for row in rows))
        note(f"Wrote {output}.")
    numbers = [study.theme_set.number_of(theme) for theme in chosen or ()]
    shown = [result for result in results if not numbers or result.theme in numbers]
    if as_json:
        print_json(shown)
        return
    is_trend = isinstance(results[0], Trend)
    findings = [result for result in clearest_first(results) if result.q < LEVEL]
    groups = plural(len(results[0].sizes), "group")
    change = f"change with {column}" if is_trend else f"differ among {groups} of {column}"
    heading(f"{len(findings)} of {plural(len(results), 'theme')} {change} at q < {LEVEL}. {with_flags(results.method)}")
    if chosen:
        for result in shown:
            _print_in_full(result, column)
        return
    (_print_periods if is_trend else _print_groups)(clearest_first(results)[:top])
    say()
    for result in findings[: min(top, SENTENCES)] or clearest_first(results)[:1]:
        say(result.summary)
    if top < len(results):
        say("These are the clearest. --top shows more, --theme one in full, and -o writes all.")


def _check_table(output: Path | None, study: Path, force: bool) -> None:
    if output:
        outputs.separator_for(output)
        check_output(output, "comparison", [study], force)


def compare(
    study: StudyPath,
    by: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column of groups, or of numbers for a slope.", show_default=False)
    ],
    adjust: Adjust = None,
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
    results = opened.compare(by, adjust=adjust or (), cluster=cluster, where=conditions(where))
    _deliver(opened, results, by, output, theme, top, as_json)


def trend(
    study: StudyPath,
    over: Annotated[str, typer.Option(metavar="COLUMN", help="A column of years or dates.", show_default=False)],
    step: PeriodLength = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Give each group a curve, and test whether those differ.")
    ] = None,
    adjust: Adjust = None,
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
    results = opened.trend(over, step=step, by=by, adjust=adjust or (), cluster=cluster, where=conditions(where))
    _deliver(opened, results, by or over, output, theme, top, as_json)


def _print_usage(word: str, by: str, found: list[Usage]) -> None:
    if len(found) > 1:
        verdict = "differ" if found[0].p < LEVEL else "do not clearly differ"
        heading(f"The contexts of {word} {verdict} by {by}: {chance('p', found[0].p)}.")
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
        heading(f"{change.word}  change {change.change:.3f}  {chance('q', change.q)}  {plural(change.uses, 'use')}")
        table([], [(f"  {group}", " ".join(words)) for group, words in change.neighbors.items()], "ll")


def usage(
    study: StudyPath,
    by: Annotated[str, typer.Option(metavar="COLUMN", help="A column of groups, years or dates.", show_default=False)],
    word: Annotated[
        str | None, typer.Argument(help="A word or a phrase. Default: find those that differ most.")
    ] = None,
    step: PeriodLength = None,
    adjust: Adjust = None,
    cluster: Cluster = None,
    where: Conditions = None,
    top: Annotated[
        int, typer.Option("--top", "--topn", "-n", min=1, help="How many neighbours to show; with no WORD, words.")
    ] = 10,
    as_json: AsJson = False,
) -> None:
    """Show how a word is used in each group or period, or list the words whose use differs most."""
    options: dict[str, Any] = {"by": by, "step": step, "adjust": adjust or (), "cluster": cluster, "topn": top}
    found: Any = load_study(study).usage(word, where=conditions(where), **options)
    if as_json:
        print_json(found)
        return
    say(with_flags(found.method))
    if word is None:
        _print_changes(found)
    else:
        _print_usage(word, by, found)

"""Commands that show and change what dimensions mean."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sparsewords._core.errors import OptionError, listing, plural
from sparsewords._core.options import check_choice
from sparsewords.classifier.classifier import load_classifier
from sparsewords.cli.classifier_training import read_for
from sparsewords.cli.flags import (
    AsJson,
    Conditions,
    Encoding,
    Force,
    Limit,
    Output,
    Paths,
    TextColumn,
    Top,
    Vectors,
    Verbatim,
    conditions,
    split_at_equals,
)
from sparsewords.cli.output import heading, note, print_json, print_marked, say, table, words_of
from sparsewords.io.outputs import check_not_input, check_output, locked
from sparsewords.io.streams import kind_at
from sparsewords.report.page import write_report
from sparsewords.text.metadata import described
from sparsewords.themes.study import load_study
from sparsewords.vectors import comparison
from sparsewords.vectors.explanations import PairExplanation, Part
from sparsewords.vectors.wordvectors import load, open_file

EXCERPT = 300  # At most this many characters of a corpus line are shown.


def dims(
    vectors: Vectors,
    which: Annotated[
        list[str] | None, typer.Argument(metavar="[N]...", help="Numbers (from 0) or names. Default: all.")
    ] = None,
    word: Annotated[
        str | None, typer.Option("--word", "--search", help="Only those that this word uses, its heaviest first.")
    ] = None,
    sort: Annotated[str | None, typer.Option(help="coherence, or words.")] = None,
    top: Top = 8,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """List dimensions with their names and top words."""
    key = sort and check_choice("sort", sort, ("coherence", "words"))
    found = load(vectors, limit=limit, encoding=encoding).dimensions(which or None, word=word, topn=top)
    if key:
        found.sort(key=lambda dimension: -getattr(dimension, key))
    if as_json:
        print_json(found)
        return
    rows: list[tuple[object, ...]] = []
    for d in found:
        rows.append(
            (
                d.dimension,
                d.name,
                f"{d.words:,}",
                f"{d.coherence:.2f}",
                "+ " * bool(d.negative_words) + words_of(d.top_words),
            )
        )
        if d.negative_words:
            rows.append(("", "", "", "", "− " + words_of(d.negative_words)))
    table(["dim", "name", "words", "coherence", "top words"], rows, "rlrrl")


def _bar(share: float) -> str:
    return "█" * round(20 * abs(share)) or "▏"


def explain(
    vectors: Vectors,
    word: Annotated[str, typer.Argument(help="The word to explain.")],
    other: Annotated[str | None, typer.Argument(help="A second word, to compare with.")] = None,
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many dimensions to show.")] = 8,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Show a word's dimensions, or what two words share and what sets them apart."""
    model = load(vectors, limit=limit, encoding=encoding)
    found = model.explain(word, topn=top) if other is None else model.explain(word, other, topn=top)
    if as_json:
        print_json(found)
    elif isinstance(found, PairExplanation):
        _print_pair(found, top)
    else:
        say(f"{word} uses {found.nonzeros:,} of {model.dim:,} dimensions.")
        rows = [
            (
                s.dimension,
                s.name,
                f"{s.weight:.2f}",
                _bar(s.weight / found.dimensions[0].weight / 2),
                words_of(s.neighbors),
            )
            for s in found.dimensions
        ]
        table(["dim", "name", "weight", "", "neighbours in this sense"], rows, "rlrll")


def _print_pair(found: PairExplanation, top: int) -> None:
    def rows(parts: list[Part]) -> list[tuple[object, ...]]:
        return [(f"  {dimension}", name, f"{value:.3f}", _bar(value)) for dimension, name, value in parts]

    shared = rows(found.shared[:top])
    rest = found.shared[top:]
    if rest:
        shared.append(("", f"{len(rest)} more", f"{sum(part.value for part in rest):.3f}", ""))
    heading(f"Shared: these add up to the cosine of {found.word} and {found.other}, {found.cosine:.3f}")
    table([], shared, "rlrl")
    for word, parts in ((found.word, found.word_only), (found.other, found.other_only)):
        say()
        heading(f"More {word}")
        table([], rows(parts), "rlrl")


def lines(
    vectors: Vectors,
    dimension: Annotated[str, typer.Argument(help="Its number or name.")],
    corpus: Paths,
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many lines to show.")] = 10,
    negative: Annotated[bool, typer.Option("--negative", help="The other pole of a signed dimension.")] = False,
    where: Conditions = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    verbatim: Verbatim = False,
    as_json: AsJson = False,
) -> None:
    """List the lines of a corpus that best show a dimension."""
    found = load(vectors).best_lines(
        dimension,
        corpus,
        topn=top,
        negative=negative,
        where=conditions(where),
        text_column=text_column,
        encoding=encoding,
        verbatim=verbatim,
    )
    if as_json:
        print_json(found)
        return
    if not found:
        note("No line has a word that uses this dimension.")
    for line in found:
        heading(f"{line.file}:{line.line}  {line.score:.3f}  {' '.join(line.words)}")
        if cells := " · ".join(described("", line.metadata)):
            say(f"  {cells}")
        print_marked(line.text, line.spans, EXCERPT)


def edit(
    vectors: Vectors,
    output: Output,
    rename: Annotated[list[str] | None, typer.Option(metavar="DIM=NAME", help="Name a dimension. Repeatable.")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="DIM", help="Zero a dimension. Repeatable.")] = None,
    damp: Annotated[list[str] | None, typer.Option(metavar="DIM=FACTOR", help="Scale a dimension. Repeatable.")] = None,
    force: Force = False,
) -> None:
    """Rename, drop or damp dimensions, given by number or name, and save the result."""
    if not (rename or drop or damp):
        raise OptionError("nothing to do; give --rename, --drop or --damp")
    names = dict(split_at_equals("--rename", value, "17=rivers") for value in rename or ())
    scaled = dict(split_at_equals("--damp", value, "rivers=0.5", at_last=True) for value in damp or ())
    try:
        factors = {dimension: float(factor) for dimension, factor in scaled.items()}
    except ValueError as error:
        raise OptionError(f"--damp needs a number as its factor: {error}") from error
    check_output(output, "vectors", [], force)
    with locked(output):  # Of two edits in place, the second must read what the first wrote.
        name, data, _ = open_file(vectors, None, None)
        # Only a native model, outside any archive, is written back as what it was.
        if name != "native" or vectors.suffix.lower() == ".zip":
            check_not_input(output, [vectors])
        data.edit(names=names).edit(drop=drop or (), damp=factors).save(output, force=force)
    note(f"Wrote {output}.")


def compare(
    first: Vectors,
    second: Vectors,
    threshold: Annotated[float, typer.Option(help="The correlation at which a dimension counts as recurring.")] = 0.5,
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many of each kind to show.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Match two models' dimensions: which recur or are new, and which words moved. Studies are matched by passages."""
    are_studies = kind_at(first) == kind_at(second) == "study"
    if are_studies:
        found = load_study(first).match(load_study(second), threshold=threshold)
    else:
        found = comparison.compare(load(first), load(second), threshold=threshold)
    if as_json:
        print_json(found)
        return
    recurring = len({match.first for match in found.recurring})
    over = "their passages" if are_studies else f"{found.shared_words:,} shared words"
    heading(
        f"{recurring} of {recurring + len(found.only_first)} {'themes' if are_studies else 'dimensions'} recur, "
        f"at a correlation of {threshold:g} over {over}"
    )
    table([], [(f"  {a}", a_name, b, b_name, f"{r:.2f}") for a, a_name, b, b_name, r in found.recurring[:top]], "rlrlr")
    for path, alone in ((first, found.only_first), (second, found.only_second)):
        say()
        heading(f"{len(alone)} only in {path}, with their best correlations")
        table([], [(f"  {number}", name, f"{nearest:.2f}") for number, name, nearest in alone[:top]], "rlr")
    if found.moved:
        say()
        heading("The words that moved most")
        rows = [(word, f"{cosine:.2f}", " ".join(a), " ".join(b)) for word, cosine, a, b in found.moved[:top]]
        table(["word", "cosine", "neighbours in the first", "in the second"], rows, "lrll")


def report(
    model: Annotated[
        Path, typer.Argument(help="A model, a classifier, a study or any vector file.", show_default=False)
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")] = Path("report.html"),
    title: Annotated[str | None, typer.Option(help="The page's title. Default: the model's file name.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="For a classifier: labelled texts to take scores and examples from.")
    ] = None,
    text_column: TextColumn = None,
    label_column: Annotated[str | None, typer.Option(help="The column of labels in --data.")] = None,
    encoding: Encoding = None,
    cluster: Annotated[
        str | None, typer.Option(help="For a study: the independent unit, or none. Default: found in the data.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", help="For a study: show this column beside the passages, and chart it if possible. Repeatable."
        ),
    ] = None,
    unmasked: Annotated[
        bool, typer.Option("--unmasked", help="Show the e-mail addresses, links and long numbers in texts and words.")
    ] = False,
    force: Force = False,
) -> None:
    """Write one HTML file to explore a model with. It works offline."""
    check_output(output, "report", [model, data], force)
    kind = kind_at(model)
    write = partial(write_report, cluster=cluster, columns=columns or (), unmasked=unmasked, force=force)
    if data:
        classifier = load_classifier(model)
        labelled = read_for(classifier, data, text_column, label_column, encoding)
        held = write(classifier, output, title=title or model.name, data=labelled)
    else:
        held = write(model, output, title=title)
    if held or kind == "study":
        names = f"{plural(len(held), 'column')}: {listing(held, len(held))}" if held else "no column"
        note(f"The page holds {names}; --column adds one. Read its passages for names before you hand it on.")
    elif kind == "classifier" and not data:
        note("The page quotes no text. --data adds examples.")
    note(f"Wrote {output}. Open {output.resolve().as_uri()}")

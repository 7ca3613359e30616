"""The classifier commands that use a trained classifier, and the group that holds all of them."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from sparsewords._core.errors import InputError, OptionError, excerpt, plural
from sparsewords._core.work import temporary_file
from sparsewords.classifier.classifier import Classifier, load_classifier
from sparsewords.classifier.dataset import respelled
from sparsewords.classifier.explain import TextExplanation
from sparsewords.classifier.prediction import Predictor, in_batches
from sparsewords.classifier.scores import ClassifierScore
from sparsewords.cli.classifier_training import (
    Data,
    LabelColumn,
    audit,
    interval_of,
    read_for,
    say_zeros,
    train,
    usual_columns,
    written,
    zeros_of,
)
from sparsewords.cli.flags import AsJson, Encoding, Force, TextColumn, Top
from sparsewords.cli.output import heading, note, percent, print_json, safe, say, table, words_of
from sparsewords.io import unlabelled
from sparsewords.io.documents import one_name
from sparsewords.io.outputs import atomic_file, check_output, separator_for, write_table
from sparsewords.io.streams import one_stream
from sparsewords.io.tables import LABEL_NAMES
from sparsewords.io.unlabelled import has_a_text_a_line, read_as_it_comes, read_unlabelled

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Train, test and use text classifiers that explain their answers."
)

Model: TypeAlias = Annotated[Path, typer.Argument(help="A classifier file.", show_default=False)]

app.command()(train)
app.command()(audit)


@app.command("test")
def score_command(
    model: Model,
    data: Data,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score a classifier on labelled texts."""
    classifier = load_classifier(model)
    rows = read_for(classifier, data, text_column, label_column, encoding)
    score = classifier.test(rows.texts, rows.labels)
    if as_json:
        print_json(asdict(score) | zeros_of(classifier))
    else:
        _print_score(score, classifier)


def _print_score(score: ClassifierScore, classifier: Classifier) -> None:
    rows = plural(score.rows, "row")
    if classifier.multi_label:
        say(f"Micro-F1 {percent(score.micro_f1)}% and macro-F1 {score.macro_f1:.1%} on {rows}.")
        baseline = score.majority_baseline
        say(f"Accuracy, with all labels exactly right, {score.accuracy:.1%}; majority baseline {baseline:.1%}.")
    else:
        baseline = score.majority_baseline
        accuracy = f"Accuracy {score.accuracy:.1%} on {rows} ({interval_of(score.interval)})"
        say(f"{accuracy}; macro-F1 {score.macro_f1:.1%}; majority baseline {baseline:.1%}.")
    if absent := sum(not label.rows for label in score.labels):
        say(f"Macro-F1 counts a zero for {plural(absent, 'label')} that no row has, but that some rows were given.")
    say_zeros(classifier)
    if score.unknown_texts:
        say(f"{plural(score.unknown_texts, 'text')} had no known word, and got no answer.")
    say()
    table(
        ["label", "precision", "recall", "F1", "rows"],
        [(s.label, *map(percent, (s.precision, s.recall, s.f1)), s.rows) for s in score.labels],
        "lrrrr",
    )
    if score.confusions:
        say()
        table(
            ["confused: label", "taken for", "rows"],
            [(c.label, c.predicted, c.rows) for c in score.confusions[:10]],
            "llr",
        )
    say()
    say(f"Calibration error {percent(score.calibration_error)}%: the mean gap between probability and accuracy.")
    bins = [(percent(part.probability), percent(part.accuracy), part.rows) for part in score.calibration]
    table(["probability", "accuracy", "rows"], bins, "rrr")
    say()
    say("If only the most confident rows are answered:")
    steps = [
        (
            percent(step.coverage),
            "-" if share is None else f"{share:.3f}",
            f"{step.accuracy:.3f}",
            f"{step.confidence:.3f}",
        )
        for step, share in zip(score.coverage, classifier.decider.abstains_for(score.coverage), strict=True)
    ]
    table(["coverage", "--abstain", "--accuracy", "least confidence"], steps, "rrrr")


@app.command("compare")
def compare_command(
    old: Annotated[Path, typer.Argument(help="The classifier in use.", show_default=False)],
    new: Annotated[Path, typer.Argument(help="The one that would replace it.", show_default=False)],
    data: Data,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many of each kind to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show what a new classifier mends and breaks, on labelled texts that neither has learned from."""
    later = load_classifier(new)
    rows = read_for(later, data, text_column, label_column, encoding)
    found = load_classifier(old).compare(later, rows.texts, rows.labels)
    if as_json:
        print_json(found)
        return
    say(f"Accuracy went from {found.old_accuracy:.1%} to {found.new_accuracy:.1%} on {plural(found.rows, 'row')}.")
    say(f"{plural(found.changed, 'answer')} changed: {len(found.mended):,} mended and {len(found.broken):,} broken.")
    verdict = "better" if len(found.mended) > len(found.broken) else "worse"
    verdict = f"The new one is {verdict}" if found.p < 0.05 else "That could be chance"
    say(f"{verdict} (McNemar's test, p = {found.p:.2g}).")
    if found.labels:
        say()
        table(["label", "rows", "mended", "broken"], list(map(astuple, found.labels)), "lrrr")
    for name, changes in (("broken", found.broken), ("mended", found.mended)):
        cells = [(rows.places[c.row], written(c.old), written(c.new), excerpt(rows.texts[c.row], 70)) for c in changes]
        if cells:
            say()
            table([name, "old answer", "new answer", "text"], cells[:top], "llll")


@app.command()
def suggest(
    model: Model,
    data: Annotated[Path, typer.Argument(help="Texts. Rows that have a label are passed over.", show_default=False)],
    top: Annotated[int, typer.Option("--top", "--topn", "-n", min=1, help="How many rows to list.")] = 50,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv or .tsv file to label.")] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """List the unlabelled rows that are most worth labelling next."""
    if output:
        separator_for(output)
        check_output(output, "suggestions", [model, data], force)
    classifier = load_classifier(model)
    text_name, label_name = usual_columns(classifier)
    with one_stream(data) as stream:
        rows, every = read_unlabelled(stream, one_name(text_column), text_name, encoding, needs_header=True)
        columns = (
            [rows.column(label_column)]
            if label_column
            else rows.find([label_name or "label"]) or rows.find(LABEL_NAMES)
        )
        keys = [rows.keys[column] for column in columns]
        documents = [document for document in every if not any(document.cell(key).strip() for key in keys)]
    if not documents:
        raise InputError(f"{data}: every row has a label already")
    found = classifier.suggest([document.text for document in documents], topn=top)
    cells = [(documents[s.row].place, written(s.guess), s.doubt, documents[s.row].text) for s in found]
    header = ["place", "guess", "doubt", "text"]
    if output:
        write_table(output, [*header, "label"], [(*row, None) for row in cells])
        note(f"Wrote {plural(len(cells), 'row')} to {output}. Fill in its last column.")
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in cells])
    elif not output:
        table(
            header, [(place, guess, f"{doubt:.2f}", excerpt(text, 90)) for place, guess, doubt, text in cells], "llrl"
        )


def _print(lines: Iterable[bytes]) -> None:
    if sys.stdout.isatty():
        sys.stdout.writelines(safe(line.decode().removesuffix("\n")) + "\n" for line in lines)
    else:
        sys.stdout.buffer.writelines(lines)
    sys.stdout.flush()


def _write_whole(parts: Iterator[bytes], path: Path | None) -> None:
    """To a file or to standard output, which gets nothing unless all rows could be read."""
    if path:
        with atomic_file(path) as file:
            if path.suffix.lower() == ".csv":
                file.write(codecs.BOM_UTF8)  # Without this mark, Excel assumes a legacy encoding.
            file.writelines(parts)
        return
    with temporary_file() as spool:
        spool.writelines(parts)
        spool.seek(0)
        _print(spool)


@app.command()
def predict(
    model: Model,
    data: Annotated[
        Path, typer.Argument(help="A table, or a text on each line. Default: standard input.", show_default=False)
    ] = Path("-"),
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each word's signed contribution, by integrated gradients.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=1, help="List this many likeliest labels, in place of a column for each label.")
    ] = None,
    abstain: Annotated[
        float | None,
        typer.Option(
            help="A share, such as 0.1: give no label to texts as doubtful as that share of the development rows."
        ),
    ] = None,
    *,
    accuracy: Annotated[
        float | None,
        typer.Option(help="In place of --abstain, the accuracy that is wanted of the answers, such as 0.98."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .tsv or .jsonl file. Default: CSV on standard output."),
    ] = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines.")] = False,
    force: Force = False,
) -> None:
    """Label texts: one row out for each row in, with its other columns kept."""
    suffixes = {suffix.lower() for suffix in output.suffixes[-2:]} if output else set()
    if suffixes & {".xlsx", ".xls", ".parquet"}:
        raise OptionError(f"{output}: predictions are written as .csv, .tsv or .jsonl")
    output = None if str(output) == "-" else output
    if output:
        check_output(output, "predictions", [model, data], force)
    classifier = load_classifier(model)
    if abstention := classifier.decider.abstention(abstain, accuracy):
        right = "" if abstention.accuracy is None else f", and {abstention.accuracy:.1%} of the others were right"
        note(
            f"Texts below a confidence of {abstention.confidence:.3f} get no label. "
            f"Of {plural(abstention.rows, 'development row')}, {abstention.share:.1%} got none{right}."
        )
    predictor = Predictor(classifier, explain, top, abstention)
    if str(data) == "-" and sys.stdin.isatty():
        note("Type a text on each line, and end with Ctrl-D.")
    pipe = unlabelled.Pipe() if str(data) == "-" and not output and unlabelled.is_pipe() else None
    usual_column = usual_columns(classifier)[0]
    column = one_name(text_column)
    is_json = as_json or bool(suffixes & {".jsonl", ".ndjson", ".json"})
    is_live = pipe and pipe.is_waiting and has_a_text_a_line(pipe.start, column, usual_column)
    with ExitStack() as stack:
        if pipe and is_live:
            rows, batches = read_as_it_comes(pipe, column, usual_column, encoding)
        else:
            stream = stack.enter_context(one_stream(data, pipe.as_file() if pipe else None))
            rows, documents = read_unlabelled(stream, column, usual_column, encoding, needs_header=not is_json)
            batches = in_batches(documents)
        if is_json:
            parts = predictor.json_lines(batches)
        else:
            parts = predictor.table(rows, batches, "\t" if ".tsv" in suffixes else ",")
        if is_live:
            for part in parts:
                _print(part.splitlines(keepends=True))
        else:
            _write_whole(parts, output)


def _print_explanation(reason: TextExplanation, top: int) -> None:
    rival = "" if reason.against is None else f", and not {reason.against}"
    heading(f"{reason.label} ({reason.probability:.1%}){rival}")
    strongest = sorted(reason.terms, key=lambda term: -abs(term.score))[:top]
    table(["word or pair", "contribution"], [(reason.shown(term), f"{score:+.2f}") for term, score in strongest], "lr")
    if reason.dimensions:
        say()
        shares = [(share.dimension, share.name, f"{share.score:+.2f}") for share in reason.dimensions]
        table(["dimension", "name", "contribution"], shares, "rlr")
    say()


@app.command("explain")
def explain_command(
    model: Model,
    text: Annotated[str, typer.Argument(help="The text, in quotes.", show_default=False)],
    label: Annotated[str | None, typer.Option(help="The label to explain. Default: each that is predicted.")] = None,
    against: Annotated[str | None, typer.Option(help="Explain why it is not this label.")] = None,
    top: Top = 12,
    as_json: AsJson = False,
) -> None:
    """Explain why one text gets its label, or why it gets that and not another."""
    classifier = load_classifier(model)
    decider = classifier.decider
    answers = decider.answer(classifier.network, [text])
    if not answers.is_known[0]:
        raise InputError(f"the classifier knows no word of {excerpt(text)}")
    rival = None if against is None else respelled([[against]], classifier.labels)[0][0]
    answer = decider.chosen(answers.probabilities)[0]
    predicted = [own for own in answer if own != rival]
    labels = predicted if label is None else respelled([[label]], classifier.labels)[0]
    reasons = [classifier.explain(text, label=own, against=rival) for own in labels]
    reasons = reasons or [classifier.explain(text, against=rival)]
    confidence = float(answers.confidence[0])
    if as_json:
        print_json({"answer": answer, "confidence": confidence, "explanations": reasons})
        return
    for reason in reasons:
        _print_explanation(reason, top)
    if reasons[0].unknown_words:
        say(f"Ignored as unknown: {' '.join(reasons[0].unknown_words)}")
    doubt = "" if answers.is_familiar[0] else " No word of it is in the training texts, so it may fit no label."
    rank = ""
    if decider.dev_confidences is not None:
        rank = f", above that of {(decider.dev_confidences < confidence).mean():.0%} of the development rows"
    say(f"The answer is {', '.join(map(str, answer)) or 'no label'}. Its confidence is {confidence:.2f}{rank}.{doubt}")


@app.command()
def words(model: Model, top: Top = 12, as_json: AsJson = False) -> None:
    """List the words that the mask keeps most, and those that speak most for each label."""
    classifier = load_classifier(model)
    kept = classifier.top_words(topn=top)
    by_label = {label: classifier.top_words(label, topn=top) for label in classifier.labels}
    if as_json:
        print_json({"kept_most": kept, "labels": by_label})
        return
    heading("The mask keeps most")
    say(words_of(kept))
    say()
    table(["label", "words that speak for it"], [(label, words_of(ranked)) for label, ranked in by_label.items()], "ll")

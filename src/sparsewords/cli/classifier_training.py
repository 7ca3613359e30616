"""The classifier commands that learn from labelled texts."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from sparsewords._core.errors import InputError, OptionError, excerpt, listing, plural
from sparsewords._core.work import Callback, Progress
from sparsewords.classifier.audit import audit_labels, cross_validate
from sparsewords.classifier.classifier import Classifier, load_classifier
from sparsewords.classifier.prediction import BETWEEN_LABELS
from sparsewords.classifier.train import FitOptions, train_classifier
from sparsewords.cli.flags import AsJson, Encoding, Force, Quiet, TextColumn, with_options
from sparsewords.cli.output import (
    note,
    percent,
    print_json,
    progress_bar,
    save_or_rescue,
    saving_before_stopping,
    say,
    table,
    words_of,
)
from sparsewords.io import outputs
from sparsewords.io.documents import TextColumns
from sparsewords.io.outputs import check_output
from sparsewords.io.streams import check_readable
from sparsewords.text.labelled import LabelledTexts, read_labelled_like
from sparsewords.vectors.wordvectors import load, section

SHOWN_SUSPECTS = 20

Data: TypeAlias = Annotated[
    Path, typer.Argument(help="A table, fastText lines, or a folder for each label.", show_default=False)
]
LabelColumn: TypeAlias = Annotated[
    str | None, typer.Option(help="The column of labels: its name, or its number from 1. Default: guessed.")
]


def _by_fold(show: Callback, folds: int) -> Callback:
    """Progress that says which fold it is of."""
    fold = 0

    def relabel(progress: Progress) -> None:
        nonlocal fold
        fold += progress.stage == "reading"
        show(replace(progress, stage=f"training {fold} of {folds}") if progress.stage == "training" else progress)

    return relabel


def _note_read(rows: LabelledTexts, multi_label: bool | None, quiet: bool) -> set[str]:
    """Say which columns were read, and return the labels."""
    labels = {label for own in rows.labels for label in own} if multi_label else set(rows.labels)
    if rows.text_column and not quiet:
        source = repr(rows.label_column) if rows.label_column else f"several columns ({listing(sorted(labels))})"
        note(f"Read {plural(len(rows), 'row')}: texts from {rows.text_column!r}, labels from {source}.")
    return labels


def _read(
    data: Path,
    text_column: TextColumns,
    label_column: str | None,
    encoding: str | None,
    multi_label: bool | None,
    quiet: bool,
    uses_unlabelled: bool = False,
) -> LabelledTexts:
    rows = read_labelled_like(data, (None, None), text_column, label_column, encoding, multi_label, (), uses_unlabelled)
    labels = _note_read(rows, multi_label, quiet)
    if uses_unlabelled and rows.unlabelled and not quiet:
        note(f"{plural(len(rows.unlabelled), 'more row')} with no label will be learned from as well.")
    if len(labels) == 1:
        raise InputError(f"{data}: there is only one label, {labels.pop()!r}; a classifier needs two or more")
    return rows


@with_options(FitOptions, without=["sample_weight", "unlabelled"], encoder=str, dev=Path)
def train(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The model file to write. Optional with --folds.")
    ] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Cross-validate first, with this many folds.")] = None,
    *,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Train a classifier on labelled texts."""
    dev = options["dev"]
    vectors = options["vectors"]
    multi_label = options["multi_label"]
    if output is None and folds is None:
        raise OptionError("give the model file to write with -o, or --folds to cross-validate only")
    if output:
        check_output(output, "classifier", [data, dev, vectors, options["encoder"], options["start"]], force)
    for path in filter(None, (data, dev, vectors)):
        check_readable(path)
    if options["start"]:
        start = options["start"] = load_classifier(options["start"])
        multi_label = multi_label or start.multi_label or None
        rows = read_for(start, data, text_column, label_column, encoding)
        _note_read(rows, multi_label, quiet)
    else:
        rows = _read(data, text_column, label_column, encoding, multi_label, quiet, uses_unlabelled=True)
        options["unlabelled"] = rows.unlabelled
    columns = {"text": rows.text_column, "label": rows.label_column}
    known = sorted({label for own in rows.labels for label in own}) if multi_label else []
    usual = list(columns.values())
    options["dev"] = dev and read_labelled_like(dev, usual, text_column, label_column, encoding, multi_label, known)
    options["multi_label"] = bool(multi_label)
    result: dict[str, Any] = {}
    if folds:
        options["vectors"] = vectors and load(vectors)  # With no folds they stay a path, and are freed before training.
        with progress_bar(quiet) as show:
            scores = cross_validate(rows.texts, rows.labels, folds=folds, callback=_by_fold(show, folds), **options)
        accuracies = [score.accuracy for score in scores]
        spread = statistics.stdev(accuracies)
        macro_f1 = statistics.mean(score.macro_f1 for score in scores)
        result["cross_validation"] = {
            "accuracy": statistics.mean(accuracies),
            "spread": spread,
            "macro_f1": macro_f1,
            "folds": accuracies,
        }
        if not as_json:
            say(f"{folds}-fold accuracy {statistics.mean(accuracies):.1%} ± {percent(spread)}, macro-F1 {macro_f1:.1%}")
    with saving_before_stopping():
        if output:
            with progress_bar(quiet) as callback:
                model = train_classifier(rows.texts, rows.labels, callback=callback, **options)
            model.metadata["columns"] = columns
            save_or_rescue(model, output)
            result |= {
                "model": str(output),
                **zeros_of(model),
                **model.metadata["training"],
                "sparsity": model.sparsity,
            }
            if not as_json:
                _print_trained(model, output)
                if options["start"] and (added := [own for own in model.labels if own not in start.labels]):
                    say(f"New labels: {listing(list(map(str, added)))}.")
        if as_json:
            print_json(result)


def usual_columns(model: Classifier) -> list[str | None]:
    """The text and label columns that it was trained from."""
    names = map(section(model.metadata, "columns").get, ("text", "label"))
    return [name if isinstance(name, str) else None for name in names]


def read_for(
    model: Classifier, data: Path, text_column: TextColumns, label_column: str | None, encoding: str | None
) -> LabelledTexts:
    """Labelled texts, from the columns that the classifier was trained on."""
    usual = usual_columns(model)
    multi_label = model.multi_label or None
    return read_labelled_like(data, usual, text_column, label_column, encoding, multi_label, model.labels)


def zeros_of(model: Classifier) -> dict[str, float]:
    return {"sparsity": model.sparsity, "token_sparsity": model.token_sparsity}


def say_zeros(model: Classifier) -> None:
    say(f"Zeros: {model.sparsity:.1%} over the words seen in training, {model.token_sparsity:.1%} weighted by tokens.")
    if pairs := model.network.pairs:
        values = int(model.vectors.rows.row_sizes.sum())
        weights = int(pairs.weights.row_sizes.sum())
        say(f"The vectors keep {values:,} values, and word pairs add {weights:,} weights.")


def written(answer: Any) -> str:
    """A label, a list of labels, or no answer."""
    return BETWEEN_LABELS.join(map(str, answer)) if isinstance(answer, list) else "" if answer is None else str(answer)


def interval_of(ends: Sequence[float]) -> str:
    return f"95% interval {percent(ends[0])} to {percent(ends[1])}"


def _print_trained(model: Classifier, output: Path) -> None:
    training = model.metadata["training"]
    say(
        f"Wrote {output}: {plural(len(model.labels), 'label')}, {plural(len(model.vectors), 'word')}, "
        f"{output.stat().st_size / 1e6:.1f} MB."
    )
    if (dev := training.get("dev")) and model.multi_label:
        rows = plural(dev["rows"], "row")
        say(f"Development micro-F1 {dev['micro_f1']:.1%} and macro-F1 {dev['macro_f1']:.1%} on {rows}.")
    elif dev:
        say(
            f"Development accuracy {dev['accuracy']:.1%} ({interval_of(dev['interval'])}) on "
            f"{plural(dev['rows'], 'row')}; the majority baseline is {dev['majority_baseline']:.1%}."
        )
    elif training.get("retrained"):
        say("To see what changed, run `sparsewords classifier compare OLD NEW DATA` on rows that neither has seen.")
    else:
        say("Too few different texts to hold any out, so only cross-validation (--folds) can estimate the accuracy.")
    if training.get("guessed_rows"):
        say(f"It also learned from {plural(training['guessed_rows'], 'row')} whose labels it guessed.")
    say_zeros(model)
    say(f"The mask keeps most: {words_of(model.top_words())}")


@with_options(FitOptions, only=["vectors", "encoder", "multi_label", "seed", "threads"], encoder=str)
def audit(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv or .tsv file for all the suspect rows.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="Each row is judged by one of this many classifiers.")] = 5,
    *,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
    **options: Any,
) -> None:
    """List the rows whose label is probably wrong, the most suspect first."""
    vectors = options["vectors"]
    multi_label = options["multi_label"]
    if output:
        outputs.separator_for(output)
        check_output(output, "suspects", [data, vectors, options["encoder"]], force)
    for path in filter(None, (data, vectors)):
        check_readable(path)
    rows = _read(data, text_column, label_column, encoding, multi_label, quiet)
    options["multi_label"] = bool(multi_label)
    with progress_bar(quiet) as show:
        suspects = audit_labels(rows.texts, rows.labels, folds=folds, callback=_by_fold(show, folds), **options)

    header = ["place", "label", "suggested", "score", "text"]
    cells = [(rows.places[s.row], written(s.label), written(s.suggested), s.score, rows.texts[s.row]) for s in suspects]
    if output:
        outputs.write_table(output, header, cells)
    if as_json:
        print_json([asdict(s) | {"place": rows.places[s.row], "text": rows.texts[s.row]} for s in suspects])
        return
    if cells:
        table(header, [(*row[:3], f"{row[3]:.3f}", excerpt(row[4], 80)) for row in cells[:SHOWN_SUSPECTS]], "lllrl")
        say()
    more = f" The first {SHOWN_SUSPECTS} are shown." if len(cells) > SHOWN_SUSPECTS else ""
    more += f" Wrote all to {output}." if output else " To get all, give -o FILE." * bool(more)
    say(f"The classifiers disagree with {len(cells):,} of {plural(len(rows), 'row')}.{more}")

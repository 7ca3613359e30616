"""The classifier commands that learn from labelled texts."""

import statistics
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from sparsewords._core.errors import InputError, OptionError, excerpt, listing, plural
from sparsewords._core.progress import Callback, Progress
from sparsewords.classifier.api import cross_validate, train_classifier
from sparsewords.classifier.audit import audit_labels
from sparsewords.classifier.classifier import Classifier, model_of
from sparsewords.classifier.options import PRESETS
from sparsewords.classifier.prediction import BETWEEN_LABELS
from sparsewords.cli.models import save_or_rescue, saving_before_stopping
from sparsewords.cli.output import (
    AsJson,
    Encoding,
    Force,
    Quiet,
    TextColumn,
    Threads,
    note,
    percent,
    print_json,
    progress_lines,
    say,
    table,
    words_of,
)
from sparsewords.cli.train import Seed
from sparsewords.io import sheets
from sparsewords.io.outputs import check_output
from sparsewords.io.streams import check_readable
from sparsewords.text.columns import TextColumns
from sparsewords.text.labelled import LabelledTexts, read_labelled, read_labelled_like
from sparsewords.vectors.wordvectors import load

SHOWN_SUSPECTS = 20

Data: TypeAlias = Annotated[
    Path, typer.Argument(help="A table, fastText lines, or a folder for each label.", show_default=False)
]
LabelColumn: TypeAlias = Annotated[
    str | None, typer.Option(help="The column of labels: its name, or its number from 1. Default: guessed.")
]
MultiLabel: TypeAlias = Annotated[
    bool | None,
    typer.Option(
        help="A text may have several labels, or none. Default: one, and cells that join several are refused."
    ),
]
Vectors: TypeAlias = Annotated[Path | None, typer.Option(help="Vectors to start from. Default: learn them from DATA.")]
Encoder: TypeAlias = Annotated[
    str | None, typer.Option(help="In place of --vectors, a sentence encoder: its name on Hugging Face, or its folder.")
]


def _show_epoch(progress: Progress) -> None:
    if progress.stage == "training":
        accuracy = "" if progress.accuracy is None else f"  dev accuracy {progress.accuracy:.1%}"
        zeros = f"  sparsity {percent(progress.sparsity)}%" if progress.sparsity else ""
        note(f"epoch {progress.epoch:>2}  loss {progress.loss:.3f}{accuracy}{zeros}")


def _with_distilling(show: Callback) -> Callback:
    lines = progress_lines()
    return lambda progress: (lines if progress.stage == "distilling" else show)(progress)


def _read(
    data: Path,
    text_column: TextColumns,
    label_column: str | None,
    encoding: str | None,
    multi_label: bool | None,
    quiet: bool,
) -> LabelledTexts:
    rows = read_labelled(
        data, text_column=text_column, label_column=label_column, encoding=encoding, multi_label=multi_label
    )
    labels = {label for own in rows.labels for label in own} if multi_label else set(rows.labels)
    if rows.text_column and not quiet:
        source = repr(rows.label_column) if rows.label_column else f"several columns ({listing(sorted(labels))})"
        note(f"Read {plural(len(rows), 'row')}: texts from {rows.text_column!r}, labels from {source}.")
    if len(labels) == 1:
        raise InputError(f"{data}: there is only one label, {labels.pop()!r}; a classifier needs two or more")
    return rows


def train(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The model file to write. Optional with --folds.")
    ] = None,
    vectors: Vectors = None,
    encoder: Encoder = None,
    dev: Annotated[Path | None, typer.Option(help="Labelled texts to stop early by. Default: a tenth of DATA.")] = None,
    multi_label: MultiLabel = None,
    mask: Annotated[str, typer.Option(help="The kind of mask: real, binary or none.")] = "real",
    sparsity: Annotated[
        float | None, typer.Option(help="The share of zeros over the words seen in training. Default: 0.9.")
    ] = None,
    l1: Annotated[float | None, typer.Option("--l1", help="A fixed penalty, in place of --sparsity.")] = None,
    preset: Annotated[
        str | None,
        typer.Option(help=f"A recipe: {', '.join(PRESETS)}. Default: pruned, or quality with --l1 or a binary mask."),
    ] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Cross-validate first, with this many folds.")] = None,
    pairs: Annotated[
        bool | None, typer.Option(help="Add a linear model of word pairs, where it pays. Default: on.")
    ] = None,
    balanced: Annotated[bool, typer.Option("--balanced", help="Weigh every label equally, however rare.")] = False,
    unseen_words: Annotated[
        int, typer.Option(help="How many of the vectors' words to keep that DATA never shows.")
    ] = 50_000,
    examples: Annotated[int, typer.Option(help="How many development texts to keep in the model's metadata.")] = 0,
    dim: Annotated[int | None, typer.Option(help="Dimensions, when there are no --vectors. Default: 300.")] = None,
    epochs: Annotated[
        int | None,
        typer.Option(help="The most passes over the texts. Default: until the development loss stops falling."),
    ] = None,
    batch_size: Annotated[int | None, typer.Option(help="The texts in each step. Default: 64.")] = None,
    tokenizer: Annotated[
        str | None, typer.Option(help="How to cut the texts: signs, words or whitespace. Default: signs.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Train a classifier on labelled texts."""
    if output is None and folds is None:
        raise OptionError("give the model file to write with -o, or --folds to cross-validate only")
    if output:
        check_output(output, "classifier", [data, dev, vectors, encoder], force)
    for path in filter(None, (data, dev, vectors)):
        check_readable(path)
    rows = _read(data, text_column, label_column, encoding, multi_label, quiet)
    columns = {"text": rows.text_column, "label": rows.label_column}
    known = sorted({label for own in rows.labels for label in own}) if multi_label else []
    usual = list(columns.values())
    held = dev and read_labelled_like(dev, usual, text_column, label_column, encoding, multi_label, known)
    options: dict[str, Any] = dict(  # noqa: C408
        vectors=load(vectors) if vectors and folds else vectors,  # From a path, they are freed before training starts.
        encoder=encoder,
        multi_label=bool(multi_label),
        dev=held,
        mask=mask,
        sparsity=sparsity,
        l1=l1,
        preset=preset,
        pairs=pairs,
        balanced=balanced,
        unseen_words=unseen_words,
        examples=examples,
        dim=dim,
        epochs=epochs,
        batch_size=batch_size,
        tokenizer=tokenizer,
        seed=seed,
        threads=threads,
        callback=None if quiet else _with_distilling(_show_epoch),
    )
    result: dict[str, Any] = {}
    if folds:
        scores = cross_validate(rows.texts, rows.labels, folds=folds, **options)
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
            model = train_classifier(rows.texts, rows.labels, **options)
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
        if as_json:
            print_json(result)


def read_for(
    model: Classifier, data: Path, text_column: TextColumns, label_column: str | None, encoding: str | None
) -> LabelledTexts:
    """Labelled texts, from the columns that the classifier was trained on."""
    usual = model_of(model).columns
    multi_label = model.multi_label or None
    return read_labelled_like(data, usual, text_column, label_column, encoding, multi_label, model.labels)


def zeros_of(model: Classifier) -> dict[str, float]:
    return {"sparsity": model.sparsity, "token_sparsity": model.token_sparsity}


def say_zeros(model: Classifier) -> None:
    say(f"Zeros: {model.sparsity:.1%} over the words seen in training, {model.token_sparsity:.1%} weighted by tokens.")
    data = model_of(model)
    if data.pairs:
        values = int(data.vectors.rows.row_sizes.sum())
        weights = int(data.pairs.weights.row_sizes.sum())
        say(f"The vectors keep {values:,} values, and word pairs add {weights:,} weights.")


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
        pairs = ", with word pairs" if training["pair_weights"] else ""
        say(
            f"Development accuracy {dev['accuracy']:.1%} on {plural(dev['rows'], 'row')} at epoch "
            f"{training['best_epoch']}{pairs}; the majority baseline is {dev['majority_baseline']:.1%}."
        )
    else:
        say("Too few different texts to hold any out, so only cross-validation (--folds) can estimate the accuracy.")
    say_zeros(model)
    say(f"The mask keeps most: {words_of(model.top_words())}")


def _count_folds(folds: int) -> Callable[[Progress], None]:
    numbers = iter(range(1, folds + 1))

    def show(progress: Progress) -> None:
        if progress.stage == "reading":
            note(f"Training classifier {next(numbers)} of {folds}.")

    return show


def audit(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv or .tsv file for all the suspect rows.")
    ] = None,
    vectors: Vectors = None,
    encoder: Encoder = None,
    multi_label: MultiLabel = None,
    folds: Annotated[int, typer.Option(min=2, help="Each row is judged by one of this many classifiers.")] = 5,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """List the rows whose label is probably wrong, the most suspect first."""
    if output:
        sheets.separator_for(output)
        check_output(output, "suspects", [data, vectors, encoder], force)
    for path in filter(None, (data, vectors)):
        check_readable(path)
    rows = _read(data, text_column, label_column, encoding, multi_label, quiet)
    options = {
        "vectors": vectors,
        "encoder": encoder,
        "multi_label": bool(multi_label),
        "seed": seed,
        "threads": threads,
    }
    suspects = audit_labels(
        rows.texts,
        rows.labels,
        folds=folds,
        callback=None if quiet else _with_distilling(_count_folds(folds)),
        **options,
    )

    def written(labels: Any) -> str:
        return BETWEEN_LABELS.join(labels) if multi_label else str(labels)

    header = ["place", "label", "suggested", "score", "text"]
    cells = [(rows.places[s.row], written(s.label), written(s.suggested), s.score, rows.texts[s.row]) for s in suspects]
    if output:
        sheets.write_table(output, header, cells)
    if as_json:
        print_json([asdict(s) | {"place": rows.places[s.row], "text": rows.texts[s.row]} for s in suspects])
        return
    if cells:
        table(header, [(*row[:3], f"{row[3]:.3f}", excerpt(row[4], 80)) for row in cells[:SHOWN_SUSPECTS]], "lllrl")
        say()
    more = f" The first {SHOWN_SUSPECTS} are shown." if len(cells) > SHOWN_SUSPECTS else ""
    more += f" Wrote all to {output}." if output else " To get all, give -o FILE." * bool(more)
    say(f"The classifiers disagree with {len(cells):,} of {plural(len(rows), 'row')}.{more}")

"""The classifier commands."""

import codecs
import statistics
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Annotated, Any, TypeAlias

import typer

from sparsewords._core.errors import InputError, OptionError, plural
from sparsewords._core.progress import Progress
from sparsewords.classifier import prediction
from sparsewords.classifier.api import cross_validate, train_classifier
from sparsewords.classifier.classifier import Classifier, load_classifier, model_of
from sparsewords.classifier.options import PRESETS
from sparsewords.classifier.scores import ClassifierScore
from sparsewords.cli.models import save_or_rescue, saving_before_stopping
from sparsewords.cli.output import (
    AsJson,
    Encoding,
    Quiet,
    TextColumn,
    Threads,
    heading,
    note,
    percent,
    print_json,
    safe,
    say,
    table,
    words_of,
)
from sparsewords.cli.queries import Top
from sparsewords.cli.train import Seed
from sparsewords.io.atomic import atomic_file
from sparsewords.io.outputs import check_output
from sparsewords.io.scratch import temporary_file
from sparsewords.io.streams import check_readable, one_stream
from sparsewords.text.labelled import read_labelled, read_labelled_like
from sparsewords.text.labels import JOINED_ADVICE
from sparsewords.text.unlabelled import read_unlabelled
from sparsewords.vectors.wordvectors import load

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Train, test and use text classifiers that explain their answers."
)

Model: TypeAlias = Annotated[Path, typer.Argument(help="A classifier file.", show_default=False)]
Data: TypeAlias = Annotated[
    Path, typer.Argument(help="A table, fastText lines, or a folder for each label.", show_default=False)
]
LabelColumn: TypeAlias = Annotated[
    str | None, typer.Option(help="The column of labels: its name, or its number from 1. Default: guessed.")
]


def _show_epoch(progress: Progress) -> None:
    if progress.stage == "training":
        accuracy = "" if progress.accuracy is None else f"  dev accuracy {progress.accuracy:.1%}"
        note(f"epoch {progress.epoch:>2}  loss {progress.loss:.3f}{accuracy}  sparsity {percent(progress.sparsity)}%")


@app.command()
def train(
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The model file to write. Optional with --folds.")
    ] = None,
    vectors: Annotated[Path | None, typer.Option(help="Vectors to start from. Default: learn them from DATA.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Labelled texts to stop early by. Default: a tenth of DATA.")] = None,
    mask: Annotated[str, typer.Option(help="The kind of mask: real, binary or none.")] = "real",
    sparsity: Annotated[
        float | None, typer.Option(help="The share of zeros over the words seen in training. Default: 0.9.")
    ] = None,
    l1: Annotated[float | None, typer.Option("--l1", help="A fixed penalty, in place of --sparsity.")] = None,
    preset: Annotated[str | None, typer.Option(help=f"A recipe: {', '.join(PRESETS)}. Default: quality.")] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Cross-validate first, with this many folds.")] = None,
    pairs: Annotated[
        bool | None, typer.Option(help="Add a linear model of word pairs, where it pays. Default: on.")
    ] = None,
    balanced: Annotated[bool, typer.Option("--balanced", help="Weigh every label equally, however rare.")] = False,
    unseen_words: Annotated[
        int, typer.Option(help="How many of the vectors' words to keep that DATA never shows.")
    ] = 50_000,
    examples: Annotated[
        int, typer.Option(help="How many texts to keep in the model for its report; 0 if they are private.")
    ] = 30,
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
) -> None:
    """Train a classifier on labelled texts."""
    if output is None and folds is None:
        raise OptionError("give the model file to write with -o, or --folds to cross-validate only")
    if output:
        check_output(output, [data, dev, vectors])
    for path in filter(None, (data, dev, vectors)):
        check_readable(path)
    rows = read_labelled(data, text_column=text_column, label_column=label_column, encoding=encoding)
    columns = {"text": rows.text_column, "label": rows.label_column}
    held = dev and read_labelled_like(dev, list(columns.values()), text_column, label_column, encoding)
    if rows.text_column and not quiet:
        note(f"Read {plural(len(rows), 'row')}: texts from {rows.text_column!r}, labels from {rows.label_column!r}.")
    warnings.filterwarnings("ignore", f".*{JOINED_ADVICE}")  # Reading has said so, and with the line.
    if len(set(rows.labels)) == 1:
        raise InputError(f"{data}: there is only one label, {rows.labels[0]!r}; a classifier needs two or more")
    options: dict[str, Any] = dict(  # noqa: C408
        vectors=vectors and load(vectors),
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
        callback=None if quiet else _show_epoch,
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
            result |= {"model": str(output), **_zeros(model), **model.metadata["training"], "sparsity": model.sparsity}
            if not as_json:
                _print_trained(model, output)
        if as_json:
            print_json(result)


def _zeros(model: Classifier) -> dict[str, float]:
    return {"sparsity": model.sparsity, "token_sparsity": model.token_sparsity}


def _say_zeros(model: Classifier) -> None:
    say(f"Zeros: {model.sparsity:.1%} over the words seen in training, {model.token_sparsity:.1%} weighted by tokens.")


def _print_trained(model: Classifier, output: Path) -> None:
    training = model.metadata["training"]
    say(
        f"Wrote {output}: {plural(len(model.labels), 'label')}, {plural(len(model.vectors), 'word')}, "
        f"{output.stat().st_size / 1e6:.1f} MB."
    )
    if dev := training.get("dev"):
        pairs = ", with word pairs" if training["pair_weights"] else ""
        say(
            f"Development accuracy {dev['accuracy']:.1%} on {plural(dev['rows'], 'row')} at epoch "
            f"{training['best_epoch']}{pairs}; the majority baseline is {dev['majority_baseline']:.1%}."
        )
    else:
        say("Too few different texts to hold any out, so only cross-validation (--folds) can estimate the accuracy.")
    _say_zeros(model)
    if training["pair_weights"]:
        say(f"Word pairs paid, and add {training['pair_weights']:,} weights.")
    say(f"The mask keeps most: {words_of(model.top_words())}")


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
    rows = read_labelled_like(data, model_of(classifier).columns, text_column, label_column, encoding)
    score = classifier.test(rows.texts, rows.labels)
    if as_json:
        print_json(asdict(score) | _zeros(classifier))
    else:
        _print_score(score, classifier)


def _print_score(score: ClassifierScore, classifier: Classifier) -> None:
    say(
        f"Accuracy {score.accuracy:.1%} on {plural(score.rows, 'row')}; macro-F1 {score.macro_f1:.1%}; "
        f"majority baseline {score.majority_baseline:.1%}."
    )
    _say_zeros(classifier)
    if score.unknown_texts:
        say(f"{plural(score.unknown_texts, 'text')} had no known word, and got the commonest label.")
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


@contextmanager
def _whole_or_nothing(path: Path | None) -> Iterator[IO[bytes]]:
    """A file, or standard output, which gets nothing unless all rows could be read."""
    if path and str(path) != "-":
        with atomic_file(path) as file:
            if path.suffix.lower() == ".csv":
                file.write(codecs.BOM_UTF8)  # Without this mark, Excel assumes a legacy encoding.
            yield file
        return
    with temporary_file() as spool:
        yield spool
        spool.seek(0)
        if sys.stdout.isatty():
            sys.stdout.writelines(safe(line.decode().removesuffix("\n")) + "\n" for line in spool)
        else:
            sys.stdout.buffer.writelines(spool)


@app.command()
def predict(
    model: Model,
    data: Annotated[
        Path, typer.Argument(help="A table, or a text on each line. Default: standard input.", show_default=False)
    ] = Path("-"),
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each word's signed contribution, by integrated gradients.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .tsv or .jsonl file. Default: CSV on standard output."),
    ] = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines.")] = False,
) -> None:
    """Label texts: one row out for each row in, with its other columns kept."""
    suffixes = {suffix.lower() for suffix in output.suffixes[-2:]} if output else set()
    if suffixes & {".xlsx", ".xls", ".parquet"}:
        raise OptionError(f"{output}: predictions are written as .csv, .tsv or .jsonl")
    if output and str(output) != "-":
        check_output(output, [model, data], may_be_pipe=True)
    classifier = load_classifier(model)
    if str(data) == "-" and sys.stdin.isatty():
        note("Type a text on each line, and end with Ctrl-D.")
    with one_stream(data) as stream, _whole_or_nothing(output) as file:
        rows, documents = read_unlabelled(stream, text_column, model_of(classifier).columns[0], encoding)
        if as_json or suffixes & {".jsonl", ".ndjson", ".json"}:
            prediction.write_json_lines(file, classifier, documents, explain)
        else:
            prediction.write_table(file, classifier, rows, documents, explain, "\t" if ".tsv" in suffixes else ",")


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

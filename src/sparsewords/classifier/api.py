"""Training and cross-validating a classifier."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords._core.errors import InputError, listing, warn
from sparsewords._core.progress import Callback, ignore
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.labels import LabelledLike, checked, numbered, respelled
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.scores import ClassifierScore, Label
from sparsewords.classifier.splits import first_copies, fold_numbers
from sparsewords.io.streams import PathLike
from sparsewords.text.labels import warn_of_joined
from sparsewords.text.tokenizer import RULES, Tokenizer
from sparsewords.vectors.wordvectors import WordVectors, data_of, load


def _development_set(dev: LabelledLike, known: list[Label]) -> list[tuple[str, Label]]:
    texts, labels = checked(dev)
    rows = list(zip(texts, respelled(labels, known), strict=True))
    strangers = {label for _, label in rows}.difference(known)
    kept = [(text, label) for text, label in rows if label not in strangers]
    names = listing(sorted(map(str, strangers)))
    if not kept:
        raise InputError(f"the development set has none of the training set's labels, but {names}")
    if strangers:
        warn(f"left out the development rows labelled {names}, which training never shows")
    return kept


def train_classifier(
    texts: Iterable[str],
    labels: Iterable[Label],
    *,
    vectors: WordVectors | PathLike | None = None,
    dev: LabelledLike | None = None,
    mask: str = "real",
    sparsity: float | None = None,
    l1: float | None = None,
    preset: str | None = None,
    pairs: bool | None = None,
    balanced: bool = False,
    unseen_words: int = 50_000,
    examples: int = 30,
    dim: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    tokenizer: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    callback: Callback | None = None,
) -> Classifier:
    """Train a deep averaging network whose word vectors pass through a learned mask.

    Args:
        texts: The texts to learn from.
        labels: A label for each text, which is a str or a number.
        vectors: Word vectors to start from, or their path. With none, vectors are learned from the texts.
        dev: Texts and labels to stop early by. By default a tenth of each label's rows is split off.
        mask: `real` scales each value, `binary` keeps or drops it, and `none` leaves the vectors dense.
        sparsity: The share of zeros to reach over the words seen in training. The default is 0.9.
        l1: A fixed penalty, in place of a share of zeros.
        preset: `quality`, the default, or `paper` for the settings of Sattigeri and Thiagarajan.
        pairs: Whether to add a linear model of words and word pairs, where it pays. It is on under `quality`.
        balanced: Whether every label weighs the same, however rare it is.
        unseen_words: How many of the vectors' most frequent words to keep, though training never shows them.
        examples: How many texts to keep in the model for its report. Give 0 if they are private.
        dim: The number of dimensions, when no vectors are given. The default is 300.
        epochs: The most passes over the texts. By default, training stops when the development loss stops falling.
        batch_size: The number of texts in each step. The default is 64.
        tokenizer: `signs`, `words` or `whitespace`. The default is `signs`, unless the vectors used `whitespace`.
        seed: With one thread, the same seed gives the same model.
        threads: How many threads to use. The default is one for each core.
        callback: A function that is called with a `Progress` after each epoch.
    """
    options = ClassifierOptions.resolve(
        preset,
        vectors is not None,
        mask=mask,
        sparsity=sparsity,
        l1=l1,
        pairs=pairs,
        balanced=balanced,
        unseen_words=unseen_words,
        examples=examples,
        dim=dim,
        epochs=epochs,
        batch_size=batch_size,
        seed=seed,
        threads=threads,
    )
    rule = None if tokenizer is None else checks.choice("tokenizer", tokenizer, RULES)
    texts, labels = checked((texts, labels))
    numbers = numbered(labels)
    warn_of_joined("the labels", map(str, labels), (f"number {row}" for row in range(1, len(labels) + 1)))
    held = [] if dev is None else _development_set(dev, list(numbers))
    given = None if vectors is None else data_of(vectors if isinstance(vectors, WordVectors) else load(vectors))
    theirs = given and given.vocabulary.tokenizer
    rule = rule or ("whitespace" if theirs and theirs.name == "whitespace" else "signs")

    from sparsewords.classifier.trainer import fit_classifier  # Numba takes most of a second to import.

    all_numbers = np.array([numbers[label] for label in (*labels, *(label for _, label in held))])
    all_texts = [*texts, *(text for text, _ in held)]
    callback = callback or ignore
    cutter = Tokenizer(rule).with_phrases(theirs.phrases if theirs else ())
    model = fit_classifier(all_texts, all_numbers, list(numbers), len(held), given, cutter, options, callback)
    return Classifier(model)


def cross_validate(
    texts: Iterable[str], labels: Iterable[Label], *, folds: int = 10, **options: Any
) -> list[ClassifierScore]:
    """Score a classifier on each of so many `folds`, after training it on the others.

    Each fold has its share of each of the `labels`, and copies of one of the `texts` stay in one fold. Any other
    `options` are those of `train_classifier`.
    """
    texts, labels = checked((texts, labels))
    numbers = numbered(labels)
    random = np.random.default_rng(checks.seed(options.get("seed", 0)))
    copies = first_copies(map(Tokenizer(options.get("tokenizer") or "signs"), texts))
    if checks.whole("folds", folds, 2, len(texts)) > len(set(copies)):
        raise InputError(f"{folds} folds need as many different texts, and there are {len(set(copies))}")
    assigned = fold_numbers(np.array([numbers[label] for label in labels]), copies, folds, random)
    if not isinstance(options.get("vectors"), WordVectors | None):
        options["vectors"] = load(options["vectors"])

    def part(chosen: Any) -> tuple[list[str], list[Label]]:
        return [texts[row] for row in np.flatnonzero(chosen)], [labels[row] for row in np.flatnonzero(chosen)]

    return [train_classifier(*part(assigned != fold), **options).test(*part(assigned == fold)) for fold in range(folds)]

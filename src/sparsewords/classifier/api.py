"""Training and cross-validating a classifier."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords._core.progress import Callback, ignore
from sparsewords.classifier.classifier import Classifier, as_labels, respelled
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.scores import ClassifierScore, Label
from sparsewords.classifier.splits import first_copies, fold_numbers
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import as_texts
from sparsewords.text.labelled import LabelledTexts
from sparsewords.text.labels import warn_of_joined
from sparsewords.text.tokenizer import RULES, Tokenizer
from sparsewords.vectors.wordvectors import WordVectors, load

MAX_LABELS = 10_000


def _checked(texts: Iterable[str], labels: Iterable[Label]) -> tuple[list[str], list[Label]]:
    texts, labels = as_texts(texts), as_labels(labels)
    if not texts or len(texts) != len(labels):
        raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(labels), 'label')}")
    return texts, labels


def _distinct(labels: list[Label]) -> list[Label]:
    counts = Counter(labels)
    if len(counts) == 1:
        raise InputError(f"there is only one label, {labels[0]!r}; a classifier needs two or more")
    if len(counts) > MAX_LABELS or len(counts) == len(labels) > 20:
        raise InputError(
            f"{len(labels):,} rows have {len(counts):,} different labels (the limit is {MAX_LABELS:,}); "
            "is the label column right?"
        )
    return sorted(counts, key=lambda label: (isinstance(label, str), label))


def train_classifier(
    texts: Iterable[str],
    labels: Iterable[Label],
    *,
    vectors: WordVectors | PathLike | None = None,
    dev: LabelledTexts | tuple[Iterable[str], Iterable[Label]] | None = None,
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
    """Train a deep averaging network whose word vectors pass through a learned `real` or `binary` mask, or `none`.

    With no `vectors`, they are learned too. With no `dev` (texts and labels), a stratified tenth is split off to stop
    early by. `pairs` (on by default) adds a linear model of words and word pairs, if the development set shows that it
    pays. `unseen_words` of the vectors' most frequent words are kept though training never shows them, and
    `examples` texts are kept in the model for its report.
    """
    options = ClassifierOptions.resolve(
        preset, vectors is not None, mask=mask, sparsity=sparsity, l1=l1, pairs=pairs, balanced=balanced,
        unseen_words=unseen_words, examples=examples, dim=dim, epochs=epochs, batch_size=batch_size, seed=seed,
        threads=threads,
    )  # fmt: skip
    rule = None if tokenizer is None else checks.choice("tokenizer", tokenizer, RULES)
    texts, labels = _checked(texts, labels)
    numbers = {label: number for number, label in enumerate(_distinct(labels))}
    warn_of_joined("the labels", map(str, labels), (f"number {row}" for row in range(1, len(labels) + 1)))
    held = []
    if dev is not None:
        dev_texts, dev_labels = _checked(*((dev.texts, dev.labels) if isinstance(dev, LabelledTexts) else dev))
        held = list(zip(dev_texts, respelled(dev_labels, list(numbers)), strict=True))
    if strangers := sorted({str(label) for _, label in held if label not in numbers}):
        held = [(text, label) for text, label in held if label in numbers]
        if not held:
            raise InputError(f"the development set has none of the training set's labels, but {listing(strangers)}")
        warn(f"left out the development rows labelled {listing(strangers)}, which training never shows")
    if vectors is not None and not isinstance(vectors, WordVectors):
        vectors = load(vectors)
    theirs = vectors and vectors.vocabulary.tokenizer
    rule = rule or ("whitespace" if theirs and theirs.name == "whitespace" else "signs")

    from sparsewords.classifier.trainer import fit_classifier  # Numba takes most of a second to import

    all_numbers = np.array([numbers[label] for label in (*labels, *(label for _, label in held))])
    all_texts = [*texts, *(text for text, _ in held)]
    return fit_classifier(
        all_texts, all_numbers, list(numbers), len(held), vectors, Tokenizer(rule), options, callback or ignore
    )


def cross_validate(
    texts: Iterable[str], labels: Iterable[Label], *, folds: int = 10, **options: Any
) -> list[ClassifierScore]:
    """The score of each stratified fold, by a classifier trained on the others with `train_classifier`'s options."""
    texts, labels = _checked(texts, labels)
    numbers = {label: number for number, label in enumerate(_distinct(labels))}
    random = np.random.default_rng(checks.seed(options.get("seed", 0)))
    copies = first_copies(Tokenizer("words")(text) or [text] for text in texts)
    if checks.whole("folds", folds, 2, len(texts)) > len(set(copies)):
        raise InputError(f"{folds} folds need as many different texts, and there are {len(set(copies))}")
    assigned = fold_numbers(np.array([numbers[label] for label in labels]), copies, folds, random)
    if not isinstance(options.get("vectors"), WordVectors | None):
        options["vectors"] = load(options["vectors"])

    def part(chosen: Any) -> tuple[list[str], list[Label]]:
        return [texts[row] for row in np.flatnonzero(chosen)], [labels[row] for row in np.flatnonzero(chosen)]

    return [train_classifier(*part(assigned != fold), **options).test(*part(assigned == fold)) for fold in range(folds)]

"""Training and cross-validating a classifier."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Array
from sparsewords._core.errors import InputError, OptionError, excerpt, listing, warn
from sparsewords._core.progress import Callback, Progress, ignore
from sparsewords.classifier import splits
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.explanation import dimension_names
from sparsewords.classifier.labels import (
    Labelled,
    LabelledLike,
    LabelLists,
    checked,
    checked_weights,
    numbered,
    respelled,
    to_targets,
)
from sparsewords.classifier.options import ClassifierOptions, VectorKind
from sparsewords.classifier.scores import ClassifierScore, Label
from sparsewords.encoders.api import COMMON_WORDS, distilled
from sparsewords.encoders.files import locate
from sparsewords.io.streams import PathLike
from sparsewords.text.labels import joined_labels, refuse_joined
from sparsewords.text.tokenizer import RULES, Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.wordvectors import WordVectors, data_of, load

READABLE_SPARSITY = 0.5  # Vectors with this share of zeros are taken to have dimensions that mean something.


def _development_set(dev: LabelledLike, known: list[Label], multi_label: bool) -> tuple[list[str], LabelLists]:
    texts, labels = checked(dev, multi_label)
    labels = respelled(labels, known)
    strangers = set(chain.from_iterable(labels)).difference(known)
    is_kept = [not own or not strangers.issuperset(own) for own in labels]
    names = listing(sorted(map(str, strangers)))
    if not any(is_kept):
        raise InputError(f"the development set has none of the training set's labels, but {names}")
    if strangers:
        what = "labels" if multi_label else "rows labelled"
        warn(f"left out the development {what} {names}, which training never shows")
        labels = [[label for label in own if label not in strangers] for own in labels]
    return list(compress(texts, is_kept)), list(compress(labels, is_kept))


def _refuse_joined(labels: LabelLists) -> None:
    refuse_joined("the labels", (str(own[0]) for own in labels), (f"number {row + 1}" for row in range(len(labels))))


def _labelled(
    data: LabelledLike, dev: LabelledLike | None, sample_weight: Iterable[float] | None, multi_label: bool | None
) -> Labelled:
    texts, labels = checked(data, bool(multi_label))
    weights = checked_weights(sample_weight, len(texts))
    if multi_label is None:
        _refuse_joined(labels)
    if multi_label and max(map(len, labels)) == 1 and (joined := joined_labels({str(own[0]) for own in labels if own})):
        warn(f"{excerpt(min(joined))} seems to be several labels, and was taken for one; give each text a list")
    texts = list(compress(texts, weights))
    labels = list(compress(labels, weights))
    numbers = numbered(labels)
    dev_texts, dev_labels = ([], []) if dev is None else _development_set(dev, list(numbers), bool(multi_label))
    weights = np.append(weights[weights > 0], np.ones(len(dev_texts), np.float32))
    return Labelled(texts + dev_texts, list(numbers), to_targets(labels + dev_labels, numbers), weights, len(texts))


def _tokenizer(rule: str | None) -> Tokenizer:
    """A classifier is made to be handed on, so no address, link or long number becomes one of its words."""
    return Tokenizer(rule or "signs", private=True, verbatim=True)


def _kind_of(vectors: VectorData | None) -> VectorKind:
    if vectors is None:
        return "none"
    return "readable" if vectors.sparsity >= READABLE_SPARSITY else "dense"


def _from_encoder(
    encoder: PathLike, texts: list[str], tokenizer: Tokenizer, options: ClassifierOptions, callback: Callback
) -> VectorData:
    counts = dict(Counter(chain.from_iterable(map(tokenizer, texts))).most_common())
    if not counts:
        raise InputError("the training texts have no words")
    own = Vocabulary(counts, np.array(list(counts.values())), tokenizer)
    return distilled(locate(encoder), own, min(COMMON_WORDS, options.unseen_words), options.threads, callback)


def train_classifier(
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    vectors: WordVectors | PathLike | None = None,
    encoder: PathLike | None = None,
    dev: LabelledLike | None = None,
    multi_label: bool | None = None,
    sample_weight: Iterable[float] | None = None,
    mask: str = "real",
    sparsity: float | None = None,
    l1: float | None = None,
    preset: str | None = None,
    pairs: bool | None = None,
    balanced: bool = False,
    unseen_words: int = 50_000,
    examples: int = 0,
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
        labels: A label for each text, which is a str or a number. With `multi_label`, a list of labels for each
            text, or a matrix or data frame that has a column of 0 and 1 for each label.
        vectors: Word vectors to start from, or their path. With none, vectors are learned from the texts.
        encoder: In place of `vectors`, a sentence encoder's name or folder, as for `distil`. It gives a vector to each
            word of the texts, and to 20,000 common ones.
        dev: Texts and labels to stop early by. By default a tenth of each label's rows is split off.
        multi_label: Whether a text may have several labels, or none. By default it has one, and labels that join
            several others are refused; False makes a class of each combination.
        sample_weight: How much each text counts. A text of weight 0 is left out.
        mask: `real` scales each value, `binary` keeps or drops it, and `none` leaves the vectors dense.
        sparsity: The share of zeros to reach over the words seen in training. The default is 0.9.
        l1: A fixed penalty, in place of a share of zeros.
        preset: `pruned` keeps a few values of every word, `quality` learns its mask under a penalty, and `paper` has
            the settings of Sattigeri and Thiagarajan. The default is `pruned`, or `quality` with a binary mask or `l1`.
        pairs: Whether to add a linear model of words and word pairs, where it pays. It is off only under `paper`.
        balanced: Whether every label weighs the same, however rare it is.
        unseen_words: How many of the vectors' most frequent words to keep, though training never shows them.
        examples: How many development texts to keep in the model's metadata.
        dim: The number of dimensions, when no vectors are given. The default is 300.
        epochs: The most passes over the texts. By default, training stops when the development loss stops falling.
        batch_size: The number of texts in each step. The default is 64.
        tokenizer: `signs`, `words` or `whitespace`. The default is `signs`, unless the vectors used `whitespace`.
        seed: With one thread, the same seed gives the same model.
        threads: How many threads to use. The default is one for each core.
        callback: A function that is called with a `Progress` after each epoch.
    """
    rule = None if tokenizer is None else checks.choice("tokenizer", tokenizer, RULES)
    labelled = _labelled((texts, labels), dev, sample_weight, multi_label)
    if vectors is not None and encoder is not None:
        raise OptionError("give `vectors` or `encoder`, not both")
    given = None if vectors is None else data_of(vectors if isinstance(vectors, WordVectors) else load(vectors))
    options = ClassifierOptions.resolve(
        preset,
        _kind_of(given) if encoder is None else "dense",
        multi_label=bool(multi_label),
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
    if encoder is not None:
        # Held-out texts must not add their words, since new texts will not.
        own_texts = labelled.texts[: labelled.own]
        given = _from_encoder(encoder, own_texts, _tokenizer(rule), options, callback or ignore)
    theirs = given and given.vocabulary.tokenizer
    rule = rule or ("whitespace" if theirs and theirs.name == "whitespace" else "signs")
    cutter = _tokenizer(rule).with_phrases(theirs.phrases if theirs else ())

    from sparsewords.classifier.dataset import prepare  # Numba takes most of a second to import.
    from sparsewords.classifier.trainer import Trainer

    callback = callback or ignore
    callback(Progress("reading"))
    random = np.random.default_rng(options.seed)
    data = prepare(labelled, given, cutter, options, random)
    options = options.for_size(int(data.examples.bags.sizes[data.split.shown].sum()))
    is_readable = _kind_of(given) == "readable" and options.mask != "none"
    names = dimension_names(given, data.start.vocabulary) if given and is_readable else None
    origin = {"encoder": given.metadata["encoder"]} if given and "encoder" in given.metadata else {}
    del given  # Vectors that were loaded here can be larger than all that training needs.
    model = Trainer(data, options, random, names).run(callback)
    return Classifier(replace(model, metadata=model.metadata | origin))


def held_out(
    texts: list[str], labels: LabelLists, folds: int, options: dict[str, Any]
) -> Iterator[tuple[Array, Classifier]]:
    """For each fold, its rows, and a classifier that was trained on all others with the `options`."""
    strata = splits.strata(to_targets(labels, numbered(labels)))
    random = np.random.default_rng(checks.seed(options.get("seed", 0)))
    copies = splits.first_copies(map(_tokenizer(options.get("tokenizer")), texts))
    if checks.whole("folds", folds, 2, len(texts)) > len(set(copies)):
        raise InputError(f"{folds} folds need as many different texts, and there are {len(set(copies))}")
    assigned = splits.fold_numbers(strata, copies, folds, random)
    if options.get("multi_label") is None:
        _refuse_joined(labels)
    options = options | {"multi_label": bool(options.get("multi_label"))}
    weights = checked_weights(options.pop("sample_weight", None), len(texts))
    if not isinstance(options.get("vectors"), WordVectors | None):
        options["vectors"] = load(options["vectors"])
    given = labels if options.get("multi_label") else [own[0] for own in labels]
    for fold in range(folds):
        is_kept = assigned != fold
        if len(set(chain.from_iterable(compress(labels, is_kept)))) < 2:
            raise InputError("the folds need two or more labels that each have several different texts")
        kept = list(compress(texts, is_kept)), list(compress(given, is_kept))
        yield np.flatnonzero(~is_kept), train_classifier(*kept, sample_weight=weights[is_kept], **options)


def cross_validate(
    texts: Iterable[str], labels: Iterable[Any], *, folds: int = 10, **options: Any
) -> list[ClassifierScore]:
    """Score a classifier on each of so many `folds`, after training it on the others.

    Each fold has its share of each of the `labels`, and copies of one of the `texts` stay in one fold. Any other
    `options` are those of `train_classifier`.
    """
    multi_label = bool(options.get("multi_label"))
    texts, lists = checked((texts, labels), multi_label)
    return [
        classifier.test([texts[row] for row in rows], [lists[row] if multi_label else lists[row][0] for row in rows])
        for rows, classifier in held_out(texts, lists, folds, options)
    ]

"""From labelled texts to a trained classifier."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr
from sparsewords._core.machine import blas_threads
from sparsewords._core.progress import Callback, Progress, hold_signals
from sparsewords._core.rows import DenseRows, Rows, SparseRows, block_ranges
from sparsewords.classifier import splits
from sparsewords.classifier.features import to_bags, to_sequences
from sparsewords.classifier.fitting import Examples, Fitter
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.network import Network
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.pair_fitting import PairFitter, blend
from sparsewords.classifier.pairs import PairModel
from sparsewords.classifier.scores import Label, score_predictions
from sparsewords.classifier.start import starting_point
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.data import VectorData

EXAMPLE_CHARACTERS = 1000


class Split(NamedTuple):
    """Which texts serve for what."""

    train: Array
    dev: Array
    shown: Array  # The model learns from these in the end: the training rows, and with a last pass the others too.
    judged: Array  # These decide whether word pairs pay.


def _split(
    tokens: Sequence[Sequence[str]], numbers: Array, own: int, last_pass: bool, random: np.random.Generator
) -> Split:
    """The texts after the first `own` are the user's development set."""
    if own < len(tokens):
        return Split(np.arange(own), np.arange(own, len(tokens)), np.arange(own), np.arange(own, len(tokens)))
    is_dev = splits.development_rows(numbers, splits.first_copies(tokens), random)
    train = np.flatnonzero(~is_dev)
    dev = np.flatnonzero(is_dev)
    # Many copies of a few texts leave none to hold out, and then the training rows show whether pairs pay.
    has_copies = not len(dev) and own >= splits.MIN_ROWS and np.bincount(numbers).max() >= splits.MIN_OF_LABEL
    return Split(train, dev, np.arange(own) if last_pass else train, train if has_copies else dev)


def _add_pairs(
    fitter: Fitter, sequences: Csr, numbers: Array, split: Split, logits: Floats, random: np.random.Generator
) -> tuple[PairModel | None, float, Floats]:
    """The pair model (None if it does not help), the factor on the network's `logits`, and the mixed logits."""
    pair_fitter = PairFitter(sequences, split.shown, numbers, fitter.importance, random)
    trials = [pair_fitter.logits(weights, split.judged) for weights in pair_fitter.fit(split.train)]
    factors, mixed = blend([logits, *trials], numbers[split.judged], fitter.importance, fitter.network.loss)
    return pair_fitter.model(split.shown, factors[1:]) if any(factors[1:]) else None, factors[0], mixed


def _masked_rows(network: Network, threshold: float) -> Rows:
    words, dim = network.vectors.shape
    if network.options.mask == "none" and 2 * np.count_nonzero(network.vectors) > network.vectors.size:
        return DenseRows(network.vectors)
    parts = (np.arange(part.start, part.stop, dtype=np.int32) for part in block_ranges(words, dim))
    return SparseRows.from_blocks((network.masked(rows, threshold) for rows in parts), dim)


def fit_classifier(
    texts: Sequence[str],
    numbers: Array,
    labels: list[Label],
    given_dev: int,
    vectors: VectorData | None,
    tokenizer: Tokenizer,
    options: ClassifierOptions,
    callback: Callback,
) -> ClassifierData:
    """`numbers` index `labels`. The last `given_dev` texts are the user's development set."""
    random = np.random.default_rng(options.seed)
    own = len(texts) - given_dev
    callback(Progress("reading"))
    tokens = [list(map(sys.intern, tokenizer(text))) for text in texts]  # A word's million occurrences are one string.
    split = _split(tokens, numbers, own, options.last_pass, random)
    start = starting_point([tokens[row] for row in split.shown], vectors, tokenizer, options, random)
    sequences = to_sequences(tokens, start.vocabulary.rows)
    del tokens
    examples = Examples(to_bags(sequences, options.pooling), numbers)
    network = Network(start.vectors, start.seen, len(labels), options, random)
    fitter = Fitter(network, examples.take(split.train), len(labels), random)
    pairs = None
    network_factor = 1.0
    with blas_threads(options.threads):
        fitter.fit(examples.take(split.dev) if len(split.dev) else None, callback)
        history = list(map(asdict, fitter.history))
        record: dict[str, Any] = {"rows": own, "best_epoch": fitter.best_epoch, "history": history}
        if len(split.judged):
            logits = fitter.logits(examples.bags.take(split.judged), fitter.threshold(network.averaged))
            if options.pairs:
                pairs, network_factor, logits = _add_pairs(fitter, sequences, numbers, split, logits, random)
        if len(split.dev):
            truth = [labels[number] for number in numbers[split.dev]]
            record["dev"] = asdict(score_predictions(truth, [labels[number] for number in logits.argmax(axis=1)]))
        if len(split.shown) > len(split.train):
            fitter.run_epoch(examples)
        hold_signals()
        rows = _masked_rows(network, fitter.threshold(network.averaged))
    record["pair_weights"] = int(pairs.weights.row_sizes.sum()) if pairs else 0
    for array in network.averaged.layers[-1]:
        array *= network_factor
    candidates = split.dev if len(split.dev) else split.train
    kept = candidates[np.argsort(splits.rank_in_label(numbers[candidates], random), kind="stable")[: options.examples]]
    as_lists = {"hidden": list(options.hidden), "mask_start": list(options.mask_start)}  # JSON has no tuples.
    return ClassifierData(
        vectors=VectorData.new(start.vocabulary, rows),
        layers=[(weights.copy(), biases.copy()) for weights, biases in network.averaged.layers],
        labels=labels,
        label_counts=np.bincount(numbers[:own], minlength=len(labels)),
        pooling=options.pooling,
        loss=options.loss,
        pairs=pairs,
        metadata={
            "tokenizer": tokenizer.settings(),
            "training": asdict(replace(options, dim=rows.shape[1])) | record | as_lists,
            "examples": [{"text": texts[row][:EXAMPLE_CHARACTERS], "label": labels[numbers[row]]} for row in kept],
        },
    )

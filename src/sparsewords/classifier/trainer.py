"""From labelled texts to a Classifier."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.machine import blas_threads
from sparsewords._core.progress import Callback, Progress, hold_signals
from sparsewords._core.rows import DenseRows, Rows, SparseRows, block_ranges
from sparsewords.classifier import splits, vocabulary
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.features import Bags
from sparsewords.classifier.fitting import Examples, Fitter
from sparsewords.classifier.network import Network
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.pair_fitting import PairFitter, blend
from sparsewords.classifier.scores import Label, score_predictions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.wordvectors import WordVectors

EXAMPLE_CHARACTERS = 1000


def _masked_rows(network: Network, threshold: float) -> Rows:
    words, dim = network.vectors.shape
    if network.options.mask == "none" and 2 * np.count_nonzero(network.vectors) > network.vectors.size:
        return DenseRows(network.vectors)
    parts = (np.arange(part.start, part.stop, dtype=np.int32) for part in block_ranges(words, dim))
    return SparseRows.from_blocks((network.masked(rows, threshold) for rows in parts), dim)


def fit_classifier(
    texts: Sequence[str],
    numbers: Array,
    labels: Sequence[Label],
    given_dev: int,
    vectors: WordVectors | None,
    tokenizer: Tokenizer,
    options: ClassifierOptions,
    callback: Callback,
) -> Classifier:
    """`numbers` index `labels`. The last `given_dev` texts are the user's development set."""
    random, own = np.random.default_rng(options.seed), len(texts) - given_dev
    callback(Progress("reading"))
    tokens = [list(map(sys.intern, tokenizer(text))) for text in texts]  # a word's million occurrences are one string
    if given_dev:
        is_dev = np.arange(len(texts)) >= own
    else:
        is_dev = splits.development_rows(numbers, splits.first_copies(tokens), random)
    last_pass = options.last_pass and not given_dev and bool(is_dev.any())
    train_rows, dev_rows = np.flatnonzero(~is_dev), np.flatnonzero(is_dev)
    shown = np.arange(own) if last_pass else train_rows
    known = vocabulary.build([tokens[row] for row in shown], vectors, tokenizer, options, random)
    sequences = Bags.of(tokens, {word: row for row, word in enumerate(known.words)})
    del tokens
    examples = Examples(sequences.pooled(options.pooling), numbers)
    dev = examples.take(dev_rows) if len(dev_rows) else None
    network = Network(known.vectors, known.seen, len(labels), options, random)
    fitter = Fitter(network, known, examples.take(train_rows), len(labels), random)
    pairs, network_factor = None, 1.0
    with blas_threads(options.threads):
        fitter.fit(dev, callback)
        record: dict[str, Any] = {
            "rows": own,
            "best_epoch": fitter.best_epoch,
            "history": list(map(asdict, fitter.history)),
        }
        # Many copies of a few texts leave none to hold out, and then the training rows show whether pairs pay.
        judged_rows = dev_rows if dev else train_rows
        if dev or (own >= splits.MIN_ROWS and np.bincount(numbers).max() >= splits.MIN_OF_LABEL):
            judged = examples.take(judged_rows)
            logits = fitter.logits(judged.bags, fitter.threshold(network.averaged))
            if options.pairs:
                pair_fitter = PairFitter(sequences, shown, numbers, fitter.importance, random)
                trials = [pair_fitter.logits(weights, judged_rows) for weights in pair_fitter.fit(train_rows)]
                (network_factor, *factors), logits = blend([logits, *trials], judged.labels, fitter.importance)
                pairs = pair_fitter.model(shown, factors) if any(factors) else None
        if dev:
            truth, answers = ([labels[n] for n in side] for side in (dev.labels, logits.argmax(axis=1)))
            record["dev"] = asdict(score_predictions(truth, answers))
        if last_pass:
            fitter.run_epoch(examples)
        hold_signals()
        rows = _masked_rows(network, fitter.threshold(network.averaged))
    record["pair_weights"] = int(pairs.weights.row_sizes.sum()) if pairs else 0
    for array in network.averaged.layers[-1]:
        array *= network_factor
    candidates = dev_rows if dev else np.arange(own)
    chosen = candidates[
        np.argsort(splits.rank_in_label(numbers[candidates], random), kind="stable")[: options.examples]
    ]
    metadata = {
        "tokenizer": tokenizer.settings(),
        "training": asdict(replace(options, dim=rows.shape[1]))
        | record
        | {"hidden": list(options.hidden), "mask_start": list(options.mask_start)},
        "examples": [{"text": texts[row][:EXAMPLE_CHARACTERS], "label": labels[numbers[row]]} for row in chosen],
    }
    masked = WordVectors(known.words, rows, counts=known.counts, metadata={"tokenizer": tokenizer.settings()})
    layers = [(weights.copy(), biases.copy()) for weights, biases in network.averaged.layers]
    return Classifier(
        masked,
        layers,
        labels,
        np.bincount(numbers[:own], minlength=len(labels)),
        options.pooling,
        pairs,
        metadata,
    )

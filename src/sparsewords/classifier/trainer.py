"""From labelled texts to a Classifier."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sparsewords.arrays import Array
from sparsewords.classifier import splits, vocabulary
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.features import Bags, with_pairs
from sparsewords.classifier.fitting import Examples, Fitter
from sparsewords.classifier.network import Network
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.scores import Label, score_predictions
from sparsewords.progress import Callback, Progress
from sparsewords.rows import DenseRows, Rows, SparseRows, block_ranges
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.wordvectors import WordVectors

EXAMPLE_CHARACTERS = 1000


def _features(texts: Sequence[str], tokenizer: Tokenizer, pairs: bool) -> list[list[str]]:
    """Interned, so that a million occurrences of a word are one string."""
    return [list(map(sys.intern, with_pairs(tokenizer(text)) if pairs else tokenizer(text))) for text in texts]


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
    is_dev = np.arange(len(texts)) >= own if given_dev else splits.development_rows(numbers, random)
    last_pass = options.last_pass and not given_dev and bool(is_dev.any())
    features = _features(texts, tokenizer, options.pairs)
    shown = features if last_pass else [text for text, held in zip(features, is_dev, strict=True) if not held]
    known = vocabulary.build(shown, vectors, tokenizer, options, random)
    examples = Examples(
        Bags.of(features, {word: row for row, word in enumerate(known.words)}, options.pooling == "root"), numbers
    )
    del features, shown
    dev_rows = np.flatnonzero(is_dev)
    dev = examples.take(dev_rows) if len(dev_rows) else None
    network = Network(known.vectors, known.seen, len(labels), options, random)
    fitter = Fitter(network, known, examples.take(np.flatnonzero(~is_dev)), len(labels), random)
    with threadpool_limits(options.threads, "blas"):
        fitter.fit(dev, callback)
        record: dict[str, Any] = {
            "rows": own,
            "best_epoch": fitter.best_epoch,
            "history": list(map(asdict, fitter.history)),
        }
        if dev:
            answers = fitter.probabilities(dev.bags, fitter.threshold(network.averaged)).argmax(axis=1)
            record["dev"] = asdict(score_predictions([labels[n] for n in dev.labels], [labels[n] for n in answers]))
        if last_pass:
            fitter.run_epoch(examples)
        rows = _masked_rows(network, fitter.threshold(network.averaged))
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
        options.pairs,
        metadata,
    )

"""From a corpus to PPMI or GloVe vectors."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sparsewords._core.machine import require_memory
from sparsewords._core.progress import Callback, hold_signals
from sparsewords._core.rows import Rows
from sparsewords.corpus.epochs import epochs_for
from sparsewords.corpus.source import Source
from sparsewords.training.cooccurrence.cooccurrence import count_cooccurrences
from sparsewords.training.cooccurrence.glove import glove
from sparsewords.training.cooccurrence.options import GLOVE_EPOCHS, CountOptions
from sparsewords.training.cooccurrence.ppmi import ppmi
from sparsewords.vectors.storage import Stored


def train_on_counts(source: Source, options: CountOptions, callback: Callback) -> Stored:
    is_glove = options.method == "glove"

    def check_memory(words: int) -> None:
        if is_glove and options.dim:  # two vectors, their AdaGrad sums, and the export
            subject = f"a model of {words:,} or more words and {options.dim:,} dimensions"
            require_memory(20 * words * options.dim, subject, "lower --dim or raise --min-count")

    check_memory(1)
    corpus = source.encode(options.min_count, options.threads, check_memory, callback)
    weights = 1 / np.arange(1, options.window + 1) if is_glove else np.ones(options.window)
    table = count_cooccurrences(corpus.ids, len(corpus.words), weights, options.threads, callback)
    rows: Rows
    record: dict[str, Any] = asdict(options) | {"tokens": corpus.tokens, "pairs": len(table.entries)}
    if options.dim and options.alpha:  # only GloVe has a rate
        record["epochs"] = epochs = options.epochs or epochs_for(corpus.tokens, GLOVE_EPOCHS)
        rows, record["history"] = glove(table, options.dim, epochs, options.alpha, options, callback)
    else:
        rows = ppmi(table, min(len(corpus.words), options.dim or 2**24), options.threads)
    hold_signals()
    metadata = {"tokenizer": source.tokenizer.settings(), "training": record | {"dim": rows.shape[1]}}
    return Stored(corpus.words, rows, corpus.counts, metadata)

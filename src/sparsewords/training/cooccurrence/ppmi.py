"""Positive pointwise mutual information: max(0, log(p(word, context) / (p(word) · p(context))))."""

from typing import Any

import numpy as np

from sparsewords._core.matrices import Csr, Doubles, Rows, SparseRows, stack
from sparsewords._core.work import Callback, map_in_order, require_memory
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.training.cooccurrence.counts import count_cooccurrences, row_blocks
from sparsewords.training.options import ModelOptions


def ppmi(table: Csr, contexts: int, threads: int) -> SparseRows:
    """The columns of the most frequent contexts. Leaving out the others changes no value."""
    words = table.row_count
    require_memory(
        14 * min(len(table.data), words * contexts),
        f"a PPMI matrix of {words:,} words and {contexts:,} contexts",
        "lower `dim` or `window`, or raise `min_count`",
    )

    def row_totals(rows: slice) -> Doubles:
        block = table.block(rows)
        return np.bincount(block.entry_rows(), block.data, block.row_count).astype(np.float64)

    totals = np.concatenate(list(map_in_order(row_totals, row_blocks(table.indptr), threads)))
    everything = totals.sum()

    def positive(rows: slice) -> Csr:
        block = table.block(rows)
        ratios = block.data * everything / (totals[rows][block.entry_rows()] * totals[block.indices])
        kept = block._replace(data=ratios).keep((ratios > 1) & (block.indices < contexts))
        return SparseRows.of(kept._replace(data=np.log(kept.data)), contexts).csr

    return SparseRows.of(stack(list(map_in_order(positive, row_blocks(table.indptr), threads))), contexts)


def check_memory(words: int, options: ModelOptions) -> None:
    """The matrix's size is known only once the pairs are counted, so `ppmi` checks it."""


def learn(corpus: EncodedCorpus, options: ModelOptions, callback: Callback) -> tuple[Rows, dict[str, Any]]:
    words = len(corpus.words)
    table = count_cooccurrences(corpus.ids, words, np.ones(options.window), options.threads, callback)
    return ppmi(table, min(words, options.dim or 2**24), options.threads), {"pairs": len(table.data)}

"""Positive pointwise mutual information: max(0, log(p(word, context) / (p(word) · p(context))))."""

import numpy as np

from sparsewords._core.arrays import Doubles
from sparsewords._core.csr import Csr, stack
from sparsewords._core.machine import map_in_order, require_memory
from sparsewords._core.progress import Callback
from sparsewords._core.rows import SparseRows
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.training.cooccurrence.counts import count_cooccurrences, row_blocks
from sparsewords.training.cooccurrence.options import CountOptions
from sparsewords.training.learner import Learner
from sparsewords.vectors.wordvectors import WordVectors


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


class Ppmi(Learner):
    options: CountOptions

    def resolve(self) -> CountOptions:
        return CountOptions.resolve(self, nonnegative=True, dim=None)

    def learn(self, corpus: EncodedCorpus, callback: Callback) -> WordVectors:
        words = len(corpus.words)
        threads = self.options.threads
        table = count_cooccurrences(corpus.ids, words, np.ones(self.options.window), threads, callback)
        rows = ppmi(table, min(words, self.options.dim or 2**24), threads)
        return self.finished(corpus, rows, pairs=len(table.data))

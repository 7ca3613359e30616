"""Positive pointwise mutual information: max(0, log(p(word, context) / (p(word) · p(context))))."""

import numpy as np

from sparsewords._core.arrays import Array, Doubles
from sparsewords._core.machine import map_in_order, require_memory
from sparsewords._core.rows import SparseRows
from sparsewords.training.cooccurrence.cooccurrence import Table, row_blocks


def ppmi(table: Table, contexts: int, threads: int) -> SparseRows:
    """The columns of the most frequent contexts. Leaving out the others changes no value."""
    words = len(table.bounds) - 1
    require_memory(
        14 * min(len(table.entries), words * contexts),
        f"a PPMI matrix of {words:,} words and {contexts:,} contexts",
        "lower --dim or --window, or raise --min-count",
    )

    def row_totals(rows: slice) -> Doubles:
        owners, entries = table.block(rows)
        return np.bincount(owners - rows.start, entries["count"], rows.stop - rows.start).astype(np.float64)

    totals = np.concatenate(list(map_in_order(row_totals, row_blocks(table.bounds), threads)))
    everything = totals.sum()

    def positive(rows: slice) -> tuple[Array, Array, Array]:
        owners, entries = table.block(rows)
        ratios = entries["count"] * everything / (totals[owners] * totals[entries["context"]])
        kept = (ratios > 1) & (entries["context"] < contexts)
        sizes = np.bincount(owners[kept] - rows.start, minlength=rows.stop - rows.start)
        return np.log(ratios[kept]).astype(np.float32), entries["context"][kept].astype(index_type), sizes

    index_type = SparseRows.index_type(contexts)
    parts = map_in_order(positive, row_blocks(table.bounds), threads)
    values, indices, sizes = map(np.concatenate, zip(*parts, strict=True))
    return SparseRows.of(values, indices, np.append(0, np.cumsum(sizes)), contexts)

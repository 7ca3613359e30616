"""Exchanging vectors with gensim, in memory."""

from typing import Any

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords.vectors.data import VectorData


def to_gensim(data: VectorData) -> Any:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(data.dim)
    keyed.add_vectors(data.words, data.rows.take(slice(None)))
    if data.vocabulary.counts is not None:
        keyed.allocate_vecattrs(["count"], [np.int64])
        keyed.expandos["count"][:] = data.vocabulary.counts
    return keyed


def from_gensim(model: Any) -> tuple[list[str], Array, Array | None]:
    """The words, their matrix, and their counts if those are real."""
    keyed = getattr(model, "wv", model)
    counts = keyed.expandos.get("count")
    if counts is not None and (np.diff(counts[: len(keyed)]) == -1).all():
        counts = None  # For a file with no counts, gensim invents them by counting down.
    return list(map(str, keyed.index_to_key)), np.array(keyed.vectors), counts

"""Word pairs: a linear model on TF-IDF of words and adjacent pairs, whose scores are added to the network's.

An average of vectors cannot see "not good". A pair has no pre-trained vector to mask, so it gets a weight for each
label instead, which is smaller and quicker.
"""

from dataclasses import dataclass

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.csr import Csr
from sparsewords._core.rows import Rows
from sparsewords.classifier.features import sorted_distinct

ALONE = 2**31 - 1  # In the key of a single word, this takes the place of a pair's second word.


def term_keys(sequences: Csr) -> tuple[Ints, Ints]:
    """Each known word and adjacent pair as first · 2³² + second, with its text."""
    rows = sequences.indices.astype(np.int64)
    texts = sequences.entry_rows()
    known = rows >= 0
    paired = np.flatnonzero(known[:-1] & known[1:] & (texts[:-1] == texts[1:]))
    keys = np.concatenate([rows[known] << 32 | ALONE, rows[paired] << 32 | rows[paired + 1]])
    return keys, np.concatenate([texts[known], texts[paired]])


def find_terms(sequences: Csr, keys: Ints, idf: Floats) -> Csr:
    """Each text's TF-IDF vector, of length one."""
    wanted, texts = term_keys(sequences)
    distinct, which = np.unique(wanted, return_inverse=True)  # Searching in sorted order makes far fewer cache misses.
    places = np.searchsorted(keys, distinct).clip(max=len(keys) - 1)
    found = (keys[places] == distinct)[which]
    entries = sorted_distinct(texts[found] << 32 | places[which[found]])
    texts = entries >> 32
    columns = entries & 0xFFFFFFFF
    norms = np.sqrt(np.bincount(texts, np.square(idf[columns])))
    indptr = np.searchsorted(texts, np.arange(len(sequences.indptr)))
    return Csr(indptr, columns, (idf[columns] / norms[texts]).astype(np.float32))


@dataclass(frozen=True)
class PairModel:
    keys: Ints  # The keys are sorted, for binary search.
    idf: Floats
    weights: Rows  # There is a row for each key and a column for each label.

    def parts(self, sequences: Csr) -> tuple[Csr, Floats]:
        """The texts' terms, and what each adds to each label's score."""
        terms = find_terms(sequences, self.keys, self.idf)
        return terms, self.weights.take(terms.indices) * terms.data[:, None]

    def logits(self, sequences: Csr) -> Floats:
        terms, parts = self.parts(sequences)
        logits = np.zeros((sequences.row_count, self.weights.shape[1]), np.float32)
        if (filled := terms.sizes > 0).any():
            logits[filled] = np.add.reduceat(parts, terms.indptr[:-1][filled])
        return logits

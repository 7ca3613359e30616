"""Word pairs: a linear model on TF-IDF of words and adjacent pairs, whose scores are added to the network's.

An average of vectors cannot see "not good". A pair has no pre-trained vector to mask, so it gets a weight for each
label instead, which is smaller and quicker.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.rows import Rows
from sparsewords.classifier.features import Bags, sorted_distinct

ALONE = 2**31 - 1  # in place of the second word of a pair


class Terms(NamedTuple):
    """The non-zeros of texts' unit TF-IDF vectors, text by text."""

    texts: Ints
    columns: Ints
    values: Floats


def term_keys(sequences: Bags) -> tuple[Ints, Ints]:
    """Each known word and adjacent pair as first · 2³² + second, with its text."""
    rows, texts = sequences.rows.astype(np.int64), sequences.owners()
    known = rows >= 0
    paired = np.flatnonzero(known[:-1] & known[1:] & (texts[:-1] == texts[1:]))
    keys = np.concatenate([rows[known] << 32 | ALONE, rows[paired] << 32 | rows[paired + 1]])
    return keys, np.concatenate([texts[known], texts[paired]])


def find_terms(sequences: Bags, keys: Ints, idf: Floats) -> Terms:
    wanted, texts = term_keys(sequences)
    distinct, which = np.unique(wanted, return_inverse=True)  # a search in order is far kinder to the cache
    places = np.searchsorted(keys, distinct).clip(max=len(keys) - 1)
    found = (keys[places] == distinct)[which]
    entries = sorted_distinct(texts[found] << 32 | places[which[found]])
    texts, columns = entries >> 32, entries & 0xFFFFFFFF
    norms = np.sqrt(np.bincount(texts, np.square(idf[columns])))
    return Terms(texts, columns, (idf[columns] / norms[texts]).astype(np.float32))


@dataclass(frozen=True)
class PairModel:
    keys: Ints  # sorted
    idf: Floats
    weights: Rows  # a row for each key, a column for each label

    def parts(self, sequences: Bags) -> tuple[Terms, Floats]:
        """The texts' terms, and what each adds to each label's score."""
        terms = find_terms(sequences, self.keys, self.idf)
        return terms, self.weights.take(terms.columns) * terms.values[:, None]

    def logits(self, sequences: Bags) -> Floats:
        (terms, parts), logits = (
            self.parts(sequences),
            np.zeros((len(sequences.sizes), self.weights.shape[1]), np.float32),
        )
        if len(starts := np.flatnonzero(np.diff(terms.texts, prepend=-1))):
            logits[terms.texts[starts]] = np.add.reduceat(parts, starts)
        return logits

    def words_of(self, columns: Array) -> tuple[Ints, Ints]:
        """The two words of each term; a lone word is both."""
        first, second = self.keys[columns] >> 32, self.keys[columns] & 0xFFFFFFFF
        return first, np.where(second == ALONE, first, second)

"""What each label's texts look like, and how much a new text is like them.

Probabilities must add up to 1, so they can be high for a text that fits no label. Its likeness is then low.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Floats, Ints
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.rows import Rows, SparseRows, unit
from sparsewords.classifier.features import parts_of, pool_all, to_bags

CENTRE_TEXTS = 100  # A label's centre is the mean of at most about this many of its texts.


@dataclass(frozen=True, eq=False)
class LabelProfiles:
    words: SparseRows  # For each label and word, this has the number of the label's texts that hold the word.
    centres: Floats  # For each label, this has the mean of its texts' pooled vectors, each of length one.

    @classmethod
    def of(cls, bags: Csr, labels: Csr, label_count: int, vectors: Rows, pooling: str) -> "LabelProfiles":
        word_count, dim = vectors.shape
        texts = labels.entry_rows()
        found = []
        done = 0
        for part in parts_of(bags.take(texts)):
            part = to_bags(part, "root")
            owners = labels.indices[done + part.entry_rows()]
            found.append(np.unique(owners << 32 | part.indices, return_counts=True))
            done += part.row_count
        keys, places = np.unique(np.concatenate([keys for keys, _ in found]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([counts for _, counts in found]))
        words = Csr(indptr_of(np.bincount(keys >> 32, minlength=label_count)), keys & 0xFFFFFFFF, counts)

        order = np.argsort(labels.indices, kind="stable")
        steps = np.maximum(1, np.bincount(labels.indices) // CENTRE_TEXTS)
        owners = labels.indices[order]
        sample = order[(np.arange(len(order)) - np.searchsorted(owners, owners)) % steps[owners] == 0]
        centres = np.zeros((label_count, dim), np.float32)
        for some in np.array_split(sample, -(-len(sample) // 4096)):
            np.add.at(centres, labels.indices[some], unit(pool_all(bags.take(texts[some]), vectors, pooling)))
        centres /= np.maximum(1, np.bincount(labels.indices[sample], minlength=label_count))[:, None]
        return cls(SparseRows.of(words, word_count), centres)

    @cached_property
    def _keys(self) -> Ints:
        return np.append(self.words.csr.entry_rows() << 32 | self.words.csr.indices, np.iinfo(np.int64).max)

    def likeness(self, sequences: Csr, pooled: Floats, labels: Array) -> Doubles:
        """From 0 to 1, how much each text is like those of its label in `labels`, by its words and by its vector."""
        texts = sequences.entry_rows()
        rows = sequences.indices.clip(min=0)
        keys = labels[texts] << 32 | rows
        is_known = sequences.indices >= 0
        is_shared = is_known & (self._keys[np.searchsorted(self._keys, keys)] == keys)
        spread = np.where(is_known, self.words.column_sizes[rows], 0)
        weights = np.log((len(self.centres) + 1) / (spread + 0.5))  # A word that few labels use says more.
        totals = np.maximum(np.bincount(texts, weights, len(labels)), 1e-9)
        shared = np.bincount(texts, weights * is_shared, len(labels)) / totals
        centres = self.centres[labels]
        # The cosine of the label's average text with its centre is the centre's length.
        closeness = np.einsum("ij,ij->i", unit(pooled), centres) / (np.einsum("ij,ij->i", centres, centres) + 1e-9)
        return np.asarray((0.2 + 0.8 * shared) * closeness.clip(0, 1))

"""Going on from an earlier model with new text, while each dimension keeps its number and its meaning.

The run starts from the earlier vectors. What it learns is then carried into the earlier dimensions, by a regression
over the words that both have. A word moves by the new text's share of its occurrences, so most hardly move at all.
"""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, OptionError
from sparsewords._core.matrices import (
    Array,
    Floats,
    Ints,
    SparseRows,
    block_ranges,
    from_blocks,
    unit,
)
from sparsewords._core.work import blas_threads, require_memory
from sparsewords.io.container import pack_strings
from sparsewords.text.tokenizer import RULES, Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.training.blending import TRUSTED_COUNT, regress
from sparsewords.training.options import DIM, TrainOptions
from sparsewords.training.recoding import familiarity, keep_strongest
from sparsewords.training.word2vec.model import keep_probabilities
from sparsewords.vectors.dictionary import MAX_MAPPED_DIM
from sparsewords.vectors.health import SPARSITY_TOLERANCE
from sparsewords.vectors.wordvectors import WordVectors, given_names, new_vectors, saved_names, section

TARGET_LENGTH = 4.0  # These are about the lengths that training leaves.
CONTEXT_LENGTH = 8.0
COMMON_SHARE = 2e-4  # A few lines cannot show that "the" is common, and a new word would take after it.


class Start:
    def __init__(self, vectors: WordVectors) -> None:
        if vectors.dim > MAX_MAPPED_DIM:
            raise OptionError(f"`start` may have at most {MAX_MAPPED_DIM:,} dimensions; it has {vectors.dim:,}")
        self.vectors = vectors
        self._is_signed = bool(vectors.rows.values.min(initial=0) < 0)
        parts = block_ranges(*vectors.rows.shape)
        self._mean = sum(unit(vectors.rows.take(part)).sum(axis=0) for part in parts) / np.float32(len(vectors))
        self._narrowing = np.eye(vectors.dim, dtype=np.float32)  # Wide codes are trained in fewer dimensions.
        if vectors.dim > DIM:
            drawn = np.random.default_rng(0).standard_normal((vectors.dim, DIM), np.float32)
            self._narrowing = np.linalg.qr(drawn).Q

    def options_for_run(self, asked: TrainOptions) -> TrainOptions:
        """The run learns dense vectors. The earlier model decides their shape, which options may only repeat."""
        vectors = self.vectors
        agrees = {
            "dim": asked.dim in (None, vectors.dim),
            "sparsity": asked.sparsity is None or abs(asked.sparsity - vectors.sparsity) <= SPARSITY_TOLERANCE,
            "nonzeros": asked.nonzeros in (None, vectors.rows.row_sizes.max()),
            "nonnegative": asked.nonnegative in (None, not self._is_signed),
            "l1": asked.l1 is None,
        }
        if differing := [f"`{name}`" for name, is_same in agrees.items() if not is_same]:
            raise OptionError(f"`start` decides the dimensions and the zeros; leave out {' and '.join(differing)}")
        digest = hashlib.sha256(pack_strings(vectors.words).data)
        digest.update(np.ascontiguousarray(vectors.rows.values).data)
        shape: dict[str, Any] = {"dim": self._narrowing.shape[1], "sparsity": 0, "nonzeros": None, "nonnegative": None}
        own = vectors.vocabulary.tokenizer
        verbatim = asked.verbatim or bool(own and own.verbatim)
        return replace(asked, start_digest=digest.hexdigest()[:16], verbatim=verbatim, **shape)

    def tokenizer(self, asked: Tokenizer) -> Tokenizer:
        """The new text is cut as the earlier was, with the same phrases."""
        own = self.vectors.vocabulary.tokenizer
        if asked.finds_phrases and not (own and own.phrases):
            raise OptionError("`start` was trained with no phrases; leave out `phrases`")
        if own and own.name == "custom" != asked.name:
            raise OptionError("`start` was trained with a tokenizer of your own; give the same `tokenizer` again")
        if not own or own.name not in RULES:
            return asked.with_phrases(own.phrases) if own else asked
        if asked.name not in (Tokenizer().name, own.name):
            raise OptionError(f"`start` was trained with the tokenizer {own.name}; leave out `tokenizer`")
        return Tokenizer.from_settings(own.settings())

    def _rows_of(self, words: list[str]) -> Ints:
        """Each word's row in the earlier model, or −1."""
        rows = self.vectors.vocabulary.rows
        return np.array([rows.get(word, -1) for word in words], np.int64)

    def _centred(self, rows: Ints) -> Floats:
        return np.asarray(unit(self.vectors.rows.take(rows)) - self._mean)

    def warm(self, words: list[str], contexts: Array, sums: Array, keep: Floats) -> None:
        """Give a new run the earlier vectors, and thin out the words that were common in the earlier text."""
        rows = self._rows_of(words)
        known = np.flatnonzero(rows >= 0)
        if not len(known):
            raise InputError("the corpus and `start` have no words in common to go on from; train without `start`")
        if self.vectors.counts is not None and self.vectors.counts.any():
            earlier = keep_probabilities(self.vectors.counts.clip(1), COMMON_SHARE)
            keep[known] = np.minimum(keep[known], earlier[rows[known]])
        for part in block_ranges(len(known), self.vectors.dim):
            directions = unit(self._centred(rows[known[part]]) @ self._narrowing)
            contexts[known[part], : directions.shape[1]] = CONTEXT_LENGTH * directions
            sums[known[part], : directions.shape[1]] = TARGET_LENGTH * directions

    def updated(self, vocabulary: Vocabulary, units: Floats, record: dict[str, Any]) -> WordVectors:
        """The earlier words and the new ones. `units` are the run's dense vectors for its `vocabulary`."""
        earlier = self.vectors
        assert vocabulary.counts is not None
        run_rows = self._rows_of(vocabulary.words)
        added = np.flatnonzero(run_rows < 0)
        words = earlier.words + [vocabulary.words[row] for row in added]
        require_memory(
            8 * len(words) * int(earlier.rows.row_sizes.mean() + 1), "the updated model", "raise `min_count`"
        )
        in_run = np.array([vocabulary.rows.get(word, -1) for word in words])
        new_counts = np.where(in_run >= 0, vocabulary.counts[in_run], 0)
        # Without counts, the earlier text is taken to have had each word at least as often as the new one.
        old_counts = new_counts[: len(earlier)].clip(TRUSTED_COUNT) if earlier.counts is None else earlier.counts
        counts = np.pad(old_counts, (0, len(added))) + new_counts
        shares = (new_counts / np.maximum(counts, 1)).astype(np.float32)[:, None]
        mean_sizes = np.diff(np.rint(np.arange(len(added) + 1) * earlier.rows.row_sizes.mean())).astype(np.int64)
        sizes = np.append(earlier.rows.row_sizes, mean_sizes.clip(1))
        lengths = np.append(earlier.rows.norms, np.median(earlier.rows.norms) * familiarity(vocabulary.counts[added]))
        with blas_threads(1):
            carry = self._carrier(units, run_rows, vocabulary.counts)
        is_alive = earlier.rows.column_sizes > 0

        def block(rows: Ints) -> Floats:
            values = earlier.rows.take(rows.clip(max=len(earlier) - 1)) * (rows < len(earlier))[:, None]
            moving = np.flatnonzero(in_run[rows] >= 0)
            own = rows[moving]
            now = unit(units[in_run[own]] @ carry[:-1] + carry[-1]) + self._mean
            now = unit(keep_strongest(now * is_alive, sizes[own], not self._is_signed))
            mixed = (1 - shares[own]) * unit(values[moving]) + shares[own] * now
            values[moving] = (
                unit(keep_strongest(mixed, sizes[own], not self._is_signed) * is_alive) * lengths[own, None]
            )
            return values

        order = np.arange(len(words)) if earlier.counts is None else np.argsort(-counts, kind="stable")
        parts = (block(order[part]) for part in block_ranges(len(words), earlier.dim))
        rows = from_blocks(parts, (len(words), earlier.dim), isinstance(earlier.rows, SparseRows))
        known_counts = None if earlier.counts is None else counts[order]
        merged = Vocabulary([words[row] for row in order], known_counts, vocabulary.tokenizer)
        before = section(earlier.metadata, "training")
        shape = {"dim": earlier.dim, "sparsity": None, "nonnegative": not self._is_signed, "new_words": len(added)}
        shape |= {"nonzeros": before.get("nonzeros")}
        return new_vectors(merged, rows, training=record | shape, names=saved_names(given_names(earlier)))

    def _carrier(self, units: Floats, rows: Ints, counts: Ints) -> Floats:
        """The affine map from the run's vectors to the earlier ones, centred. Few words leave it as the run began."""
        shared = np.flatnonzero(rows >= 0)[: 10**7 // self.vectors.dim]
        begun = self._narrowing.T
        errors = self._centred(rows[shared]) - units[shared] @ begun
        correction = regress(units[shared], errors, counts[shared], 1)
        return np.vstack([begun + correction[:-1], correction[-1]])

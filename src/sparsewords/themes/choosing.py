"""Choosing among numbers of themes, by held-out fit, coherence and stability."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.rows import SparseRows
from sparsewords.themes.model import ThemeModel

HELD_OUT_PASSAGES = 4000
THEMED = 0.3  # This share of a passage's words is predicted by its themes, and the rest by their frequencies.
TOP_WORDS = 10


class Trial(NamedTuple):
    themes: int
    fit: float
    coherence: float
    stability: float  # This is the mean over the themes.


def held_out_fit(model: ThemeModel, counts: Any) -> float:
    """The bits saved on each of half the words of unseen passages, by knowing the themes of their other half."""
    counts = counts[:: 1 + counts.shape[0] // HELD_OUT_PASSAGES]
    seen = counts.copy()
    seen.data = np.random.default_rng(0).binomial(counts.data.astype(np.int64), 0.5).astype(np.float32)
    hidden = (counts - seen).tocoo()
    shares = model.shares(seen).take(slice(None))
    shares /= shares.sum(axis=1, keepdims=True) + 1e-12
    parts = model.parts.take(slice(None))
    usual = (model.uses @ model.evidence) / (model.evidence[:, None] + 1e-12)
    lifts = parts / (model.uses @ parts + 1e-12) * usual  # A theme makes a word so many times as likely.
    predicted = np.einsum("ij,ij->i", shares[hidden.row], lifts[hidden.col])
    weights = hidden.data * model.evidence[hidden.col] * (shares.sum(axis=1) > 0)[hidden.row]
    return float(weights @ np.log2(THEMED * predicted + 1 - THEMED) / (weights.sum() + 1e-12))


def coherence(ranked: SparseRows, counts: Any) -> float:
    """The mean normalised PMI, over passages, of each theme's top words."""
    present = counts.sign().tocsc()
    scores = []
    for theme in range(ranked.dim):
        words, values = ranked.column_entries(theme)
        top = present[:, words[np.argsort(-values)[:TOP_WORDS]]]
        together = (top.T @ top).toarray().astype(np.float64) / (counts.shape[0] + 1) + 1e-12
        npmi = np.log(together / np.outer(together.diagonal(), together.diagonal())) / -np.log(together)
        scores.append(npmi[np.triu_indices(len(npmi), 1)].sum() / (TOP_WORDS * (TOP_WORDS - 1) / 2))
    return float(np.mean(scores))


def best(trials: Sequence[Trial]) -> int:
    """Fit favours many themes, and stability few. The best trial falls least short of the best on each, in all."""
    scores = np.array([trial[1:] for trial in trials])
    shortfalls = (scores.max(axis=0) - scores) / (np.abs(scores).max(axis=0) + 1e-12)
    return int(shortfalls.sum(axis=1).argmin())

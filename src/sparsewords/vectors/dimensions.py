"""Describing dimensions: their words, a label and how well the words hang together."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sparsewords._core.rows import unit
from sparsewords.vectors.ranking import Scored
from sparsewords.vectors.storage import section

if TYPE_CHECKING:
    from sparsewords.vectors.wordvectors import WordVectors

LABEL_WORDS = 3
LABEL_CANDIDATES = 20
COHERENCE_WORDS = 10


@dataclass(frozen=True)
class Dimension:
    dimension: int
    name: str  # the user's, or else an automatic label
    words: int  # how many words use it
    coherence: float
    top_words: list[Scored]
    negative_words: list[Scored]  # the other pole, if the vectors are signed


def are_contexts(vectors: "WordVectors") -> bool:
    """Whether dimension n stands for word n as a context."""
    return bool(section(vectors.metadata, "training").get("method") == "ppmi")


def automatic_label(vectors: "WordVectors", dimension: int) -> str:
    """A few of the top words: the better known first, and no two that begin alike. For PPMI, the context word."""
    if are_contexts(vectors) and dimension < len(vectors):
        return f"near {vectors.words[dimension][:30]}"
    top = vectors.top_words(dimension, topn=LABEL_CANDIDATES) or vectors.top_words(
        dimension, topn=LABEL_CANDIDATES, negative=True
    )
    chosen: list[str] = []
    for word, _ in sorted(top, key=lambda scored: -abs(scored.score) * (vectors.index(scored.word) + 100) ** -0.08):
        if len(chosen) < LABEL_WORDS and not any(word[:4] == other[:4] for other in chosen):
            chosen.append(word[:30])
    return "/".join(chosen) or "(unused)"


def coherence(vectors: "WordVectors", dimension: int) -> float:
    """The mean cosine among the top words in the other dimensions, so that sharing this one counts for nothing."""
    top = vectors.top_words(dimension, topn=COHERENCE_WORDS)
    if len(top) < 2:
        return 0.0
    used, rows = vectors._rows.take_narrow(np.array([vectors.index(word) for word, _ in top]))
    rows[:, used == dimension] = 0
    cosines = (units := unit(rows)) @ units.T
    return float((cosines.sum() - cosines.trace()) / (len(top) * (len(top) - 1)))


def describe(vectors: "WordVectors", dimension: int, topn: int) -> Dimension:
    return Dimension(
        dimension,
        vectors.name_of(dimension),
        int(vectors._rows.column_sizes[dimension]),
        coherence(vectors, dimension),
        vectors.top_words(dimension, topn=topn),
        vectors.top_words(dimension, topn=topn, negative=True),
    )

"""What the page needs to know about word vectors."""

import base64
from typing import Any

import numpy as np

from sparsewords._core.errors import warn, with_flags
from sparsewords._core.matrices import Array, Floats, SparseRows, blocks, first_columns, select, unit
from sparsewords.evaluation.intrusion import TOP, draw_question, intrusion_sets
from sparsewords.report.maps import map_positions
from sparsewords.report.masking import masked_vectors, shown_settings
from sparsewords.vectors.dimensions import Dimension
from sparsewords.vectors.health import lasting_problems, measure_health
from sparsewords.vectors.wordvectors import WordVectors, from_parts, section

MAX_DIM = 5000
MAX_VALUES = 2_200_000  # Each value takes 5⅓ bytes of the page.
MAX_WORDS = 100_000
TOP_WORDS = 20
MAPPED = 500
QUESTIONS = 200
STARTERS = 12
COMMON_WORDS = 4000  # The words that are suggested first are among so many of the commonest,
GRAMMAR = 0.05  # but not in this first share of them.


def _encoded(array: Array, dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode()


def _matrix(vectors: WordVectors) -> dict[str, Any]:
    """The most frequent words that fit: their lengths, and their unit vectors in 16 bits."""
    fitting = int(np.searchsorted(np.cumsum(vectors.rows.row_sizes), MAX_VALUES, "right"))
    count = max(1, min(MAX_WORDS, fitting))
    rows = select(vectors.rows, np.arange(count))
    units = SparseRows.from_blocks(map(unit, blocks(rows)), vectors.dim)
    return {
        "words": vectors.words[:count],
        "indptr": _encoded(units.csr.indptr, "<u4"),
        "indices": _encoded(units.csr.indices, "<u2"),
        "values": _encoded(np.rint(units.values * 32767), "<i2"),
        "norms": _encoded(rows.norms.clip(max=3e38), "<f4"),
    }


def _centres(vectors: WordVectors, dimensions: list[Dimension]) -> Floats:
    """For each dimension, the direction in which its top words differ from those of the others."""
    if not dimensions:
        return np.zeros((0, vectors.dim), np.float32)
    top_rows = (np.array([vectors.index(word) for word, _ in d.top_words]) for d in dimensions)
    centres = np.array([unit(vectors.rows.take(rows)).mean(axis=0) for rows in top_rows])
    centres[np.arange(len(centres)), [d.dimension for d in dimensions]] *= 0.3  # Otherwise each is like only itself.
    return unit(centres - centres.mean(axis=0))


def _map(dimensions: list[Dimension], centres: Floats) -> list[tuple[int, float, float]]:
    return [(d.dimension, x, y) for d, (x, y) in zip(dimensions, map_positions(centres).tolist(), strict=True)]


def _starters(vectors: WordVectors, dimensions: list[Dimension], centres: Floats) -> list[tuple[str, int, int]]:
    """Common words whose two heaviest dimensions are clear and unrelated. No dimension serves for two words."""
    if len(dimensions) < 2:
        return []
    last = min(COMMON_WORDS, max(2 * STARTERS, len(vectors) // 4), len(vectors))
    rows = np.arange(int(GRAMMAR * last), last)
    numbers = [d.dimension for d in dimensions]
    values = np.concatenate([unit(block)[:, numbers] for block in blocks(select(vectors.rows, rows))])
    firsts, seconds = np.argsort(-values, axis=1)[:, :2].T
    # A dimension whose top words are all common is one of grammar, and no sense.
    is_sense = [np.median([vectors.index(word) for word, _ in d.top_words]) > last / 2 for d in dimensions]
    coherences = np.array([d.coherence for d in dimensions]).clip(0) * is_sense
    scores = values[np.arange(len(rows)), seconds] * np.sqrt(np.minimum(coherences[firsts], coherences[seconds]))
    scores *= (1 - (centres @ centres.T)[firsts, seconds].clip(0)) ** 4
    found: list[tuple[str, int, int]] = []
    for at in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]:
        word = vectors.words[rows[at]]
        senses = numbers[firsts[at]], numbers[seconds[at]]
        is_word = not any(map(str.isdigit, word)) and (len(word) > 3 or not word.isascii())
        if is_word and not any(set(senses) & set(other[1:]) for other in found):
            found.append((word, *senses))
    return found[:STARTERS]


def _quiz(vectors: WordVectors) -> list[dict[str, Any]]:
    """Word intrusion questions for a sample of the dimensions. The last word of each is the intruder."""
    random = np.random.default_rng(0)
    asked = random.permutation(vectors.dim)[:QUESTIONS]
    return [
        {"dimension": dimension, "words": [vectors.words[row] for row in draw_question(*found, random)]}
        for dimension, found in zip(asked.tolist(), intrusion_sets(vectors.rows, asked, TOP), strict=True)
        if found
    ]


def vector_data(vectors: WordVectors, unmasked: bool) -> dict[str, Any]:
    if not unmasked:
        vectors = masked_vectors(vectors)
    health = measure_health(vectors)
    if vectors.dim > MAX_DIM:
        warn(
            f"the report shows the first {MAX_DIM:,} of the {vectors.dim:,} dimensions, and its cosines use only those"
        )
        vectors = from_parts(vectors.words, first_columns(vectors.rows, MAX_DIM), vectors.counts, vectors.metadata)
    dimensions = vectors.dimensions(topn=TOP_WORDS)
    shown = sorted((d for d in dimensions if d.top_words), key=lambda d: -d.coherence)[:MAPPED]
    centres = _centres(vectors, shown)
    return {
        "matrix": _matrix(vectors),
        "dimensions": [
            {
                "name": d.name,
                "words": d.words,
                "coherence": round(d.coherence, 3),
                **{
                    pole: [[word, float(f"{value:.3g}")] for word, value in top]
                    for pole, top in (("top", d.top_words), ("bottom", d.negative_words))
                },
            }
            for d in dimensions
        ],
        "map": _map(shown, centres),
        "starters": _starters(vectors, shown, centres),
        "quiz": _quiz(vectors),
        "health": health,
        "problems": list(map(with_flags, lasting_problems(health, vectors.metadata))),
        "training": shown_settings(section(vectors.metadata, "training") or section(vectors.metadata, "coding")),
    }

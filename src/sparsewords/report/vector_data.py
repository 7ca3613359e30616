"""What the page needs to know about word vectors."""

import base64
from dataclasses import replace
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.errors import warn
from sparsewords._core.rows import SparseRows, blocks, first_columns, select, unit
from sparsewords.evaluation.intrusion import TOP, draw_question, intrusion_sets
from sparsewords.report.layout import map_positions
from sparsewords.report.masking import masked_vectors, shown_settings
from sparsewords.vectors.data import section
from sparsewords.vectors.dimensions import Dimension
from sparsewords.vectors.health import measure_health
from sparsewords.vectors.wordvectors import WordVectors, data_of, wrap

MAX_DIM = 5000
MAX_VALUES = 2_200_000  # Each value takes 5⅓ bytes of the page.
MAX_WORDS = 100_000
TOP_WORDS = 20
MAPPED = 500
QUESTIONS = 200


def _encoded(array: Array, dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode()


def _matrix(vectors: WordVectors) -> dict[str, Any]:
    """The most frequent words that fit: their lengths, and their unit vectors in 16 bits."""
    fitting = int(np.searchsorted(np.cumsum(data_of(vectors).rows.row_sizes), MAX_VALUES, "right"))
    count = max(1, min(MAX_WORDS, fitting))
    rows = select(data_of(vectors).rows, np.arange(count))
    units = SparseRows.from_blocks(map(unit, blocks(rows)), vectors.dim)
    return {
        "words": vectors.words[:count],
        "indptr": _encoded(units.csr.indptr, "<u4"),
        "indices": _encoded(units.csr.indices, "<u2"),
        "values": _encoded(np.rint(units.values * 32767), "<i2"),
        "norms": _encoded(rows.norms.clip(max=3e38), "<f4"),
    }


def _map(vectors: WordVectors, dimensions: list[Dimension]) -> list[tuple[int, float, float]]:
    shown = sorted((d for d in dimensions if d.top_words), key=lambda d: -d.coherence)[:MAPPED]
    if not shown:
        return []
    top_rows = (np.array([vectors.index(word) for word, _ in d.top_words]) for d in shown)
    centres = np.array([unit(data_of(vectors).rows.take(rows)).mean(axis=0) for rows in top_rows])
    centres[np.arange(len(shown)), [d.dimension for d in shown]] *= 0.3  # Otherwise each is like only itself.
    points = map_positions(unit(centres - centres.mean(axis=0))).round(4).tolist()
    return [(d.dimension, x, y) for d, (x, y) in zip(shown, points, strict=True)]


def _quiz(vectors: WordVectors) -> list[dict[str, Any]]:
    """Word intrusion questions for a sample of the dimensions. The last word of each is the intruder."""
    random = np.random.default_rng(0)
    asked = random.permutation(vectors.dim)[:QUESTIONS]
    return [
        {"dimension": dimension, "words": [vectors.words[row] for row in draw_question(*found, random)]}
        for dimension, found in zip(asked.tolist(), intrusion_sets(data_of(vectors).rows, asked, TOP), strict=True)
        if found
    ]


def vector_data(vectors: WordVectors, unmasked: bool) -> dict[str, Any]:
    if not unmasked:
        vectors = wrap(masked_vectors(data_of(vectors)))
    health = measure_health(data_of(vectors))
    if vectors.dim > MAX_DIM:
        warn(
            f"the report shows the first {MAX_DIM:,} of the {vectors.dim:,} dimensions, and its cosines use only those"
        )
        vectors = wrap(replace(data_of(vectors), rows=first_columns(data_of(vectors).rows, MAX_DIM)))
    dimensions = vectors.dimensions(topn=TOP_WORDS)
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
        "map": _map(vectors, dimensions),
        "quiz": _quiz(vectors),
        "health": health,
        "training": shown_settings(section(vectors.metadata, "training") or section(vectors.metadata, "coding")),
    }

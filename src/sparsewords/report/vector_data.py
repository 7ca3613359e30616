"""What the page needs to know about word vectors."""

import base64
from typing import Any

import numpy as np

from sparsewords._core.errors import warn
from sparsewords._core.matrices import Array, Doubles, Floats, SparseRows, blocks, first_columns, select, unit
from sparsewords.evaluation.intrusion import TOP, draw_question, intrusion_sets
from sparsewords.report.masking import masked_vectors, shown_settings
from sparsewords.vectors.dimensions import Dimension
from sparsewords.vectors.health import measure_health
from sparsewords.vectors.wordvectors import WordVectors, from_parts, section

# --- Placing dimensions on a map, so that those with related words lie together.

NEIGHBOURS = 7
ROUNDS = 300


def map_positions(directions: Floats) -> Doubles:
    """Points in the unit square for unit vectors, by exact t-SNE on a nearest-neighbour graph.

    For a few hundred points that is a dozen lines, and spares the core install scikit-learn.
    """
    count = len(directions)
    if count < 4:
        return np.column_stack([(np.arange(count) + 0.5) / count, np.full(count, 0.5)])
    cosines = directions @ directions.T
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argsort(-cosines, axis=1)[:, : min(NEIGHBOURS, count - 1)]
    wanted = np.zeros((count, count))
    np.put_along_axis(wanted, nearest, 1 / np.arange(2, nearest.shape[1] + 2), axis=1)
    wanted = (wanted + wanted.T) / (2 * wanted.sum())
    points = np.random.default_rng(0).normal(0, 0.01, (count, 2))
    velocity = np.zeros((count, 2))
    for step in range(ROUNDS):
        squares = np.square(points).sum(axis=1)
        closeness = 1 / (1 + np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
        np.fill_diagonal(closeness, 0)
        pull = ((4 if step < ROUNDS // 4 else 1) * wanted - closeness / closeness.sum()) * closeness
        velocity = 0.8 * velocity + count / 4 * (pull @ points - pull.sum(axis=1)[:, None] * points)
        points += velocity
    return _spread(_fitted(points))


def _fitted(points: Doubles) -> Doubles:
    return np.asarray((points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9))


def _spread(points: Doubles) -> Doubles:
    """t-SNE makes tight clumps. Pushing close points apart leaves room for their labels."""
    room = 0.75 / len(points) ** 0.5
    for _ in range(60):
        gaps = points[:, None] - points
        distances = np.linalg.norm(gaps, axis=2, keepdims=True) + 1e-9
        points = points + 0.25 * (gaps / distances * np.maximum(room - distances, 0)).sum(axis=1)
    return _fitted(points)


# --- The rest of the page.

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


def _map(vectors: WordVectors, dimensions: list[Dimension]) -> list[tuple[int, float, float]]:
    shown = sorted((d for d in dimensions if d.top_words), key=lambda d: -d.coherence)[:MAPPED]
    if not shown:
        return []
    top_rows = (np.array([vectors.index(word) for word, _ in d.top_words]) for d in shown)
    centres = np.array([unit(vectors.rows.take(rows)).mean(axis=0) for rows in top_rows])
    centres[np.arange(len(shown)), [d.dimension for d in shown]] *= 0.3  # Otherwise each is like only itself.
    points = map_positions(unit(centres - centres.mean(axis=0))).round(4).tolist()
    return [(d.dimension, x, y) for d, (x, y) in zip(shown, points, strict=True)]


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

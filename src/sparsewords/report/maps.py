"""Placing dimensions or themes on a map, so that related ones lie together."""

import numpy as np

from sparsewords._core.matrices import Doubles, Floats

NEIGHBOURS = 7
ROUNDS = 300


def map_positions(directions: Floats) -> Doubles:
    """Points in the unit square for unit vectors, by exact t-SNE on a nearest-neighbour graph.

    For a few hundred points that is a dozen lines, and spares the core install scikit-learn.
    """
    count = len(directions)
    if count < 4:
        return np.column_stack([(np.arange(count) + 0.5) / max(1, count), np.full(count, 0.5)])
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
    return _spread(_fitted(points)).round(4)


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

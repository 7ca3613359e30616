"""Affine maps that are fitted to the words' directions: whitening before coding, and decoding after it.

A map is one matrix, whose last row is the constant that is added.
"""

import numpy as np

from sparsewords._core.arrays import Doubles, Floats
from sparsewords._core.rows import Rows, block_ranges, unit

WHITENING = 0.5  # With 0 the variances would stay as they are, and with 1 they would all become equal.
WORDS_PER_DIMENSION = 5  # With fewer, a map would be fitted to chance.
MAX_DIM = 5000  # Fitting takes memory as the square of the dimensions, and time as their cube.
MOST_WORDS = 60_000
LEAST_VARIANCE = 1e-4
RIDGE = 1e-3  # This is a share of the mean variance.


def can_fit(words: int, dim: int) -> bool:
    return dim <= MAX_DIM and words >= WORDS_PER_DIMENSION * dim


def mapped(vectors: Floats, affine: Floats) -> Floats:
    """The directions that the vectors' directions are mapped to. A zero vector stays zero."""
    return unit((unit(vectors) @ affine[:-1] + affine[-1]) * vectors.any(axis=1, keepdims=True))


def _moments(*sides: Rows) -> tuple[Doubles, Doubles]:
    """The mean and the covariance of the unit vectors of an even sample of the words, with the sides joined."""
    filled = np.flatnonzero(sides[0].norms)
    sample = filled[:: -(-len(filled) // MOST_WORDS)]
    width = sum(side.shape[1] for side in sides)
    sums = np.zeros(width)
    products = np.zeros((width, width))
    for part in block_ranges(len(sample), 128):
        joined = np.hstack([unit(side.take(sample[part])) for side in sides])
        sums += joined.sum(axis=0)
        products += joined.T @ joined
    mean = sums / len(sample)
    return mean, products / len(sample) - np.outer(mean, mean)


def _power(covariance: Doubles, exponent: float, floor: float) -> Doubles:
    """No variance counts as less than `floor` times the mean one."""
    variances, axes = np.linalg.eigh(covariance)
    variances = variances.clip(0)  # Rounding can make them negative.
    return np.asarray((axes * np.maximum(variances, floor * variances.mean() + 1e-20) ** exponent) @ axes.T)


def fit_whitening(rows: Rows, strength: float = WHITENING) -> Floats:
    """Centre the vectors, and shrink their widest directions, which otherwise drown the fine differences."""
    mean, covariance = _moments(rows)
    if covariance.trace() < LEAST_VARIANCE:  # The vectors are all alike, and centring would leave only rounding errors.
        return np.eye(len(mean) + 1, len(mean), dtype=np.float32)
    matrix = _power(covariance, -strength / 2, RIDGE)
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32)


def fit_decoder(codes: Rows, dense: Rows) -> Floats:
    """Least squares from the codes to the dense vectors, stretched so that the results vary as the vectors do.

    Least squares alone shrinks the directions that the codes predict less well, which blurs related words together.
    """
    dim = codes.shape[1]
    mean, covariance = _moments(codes, dense)
    own = covariance[:dim, :dim]
    matrix = np.linalg.solve(own + (RIDGE * own.diagonal().mean() + 1e-20) * np.eye(dim), covariance[:dim, dim:])
    predicted = matrix.T @ own @ matrix
    root = _power(predicted, 0.5, RIDGE)
    inverse_root = _power(predicted, -0.5, RIDGE)
    # Of all maps from one covariance to another, this one moves the vectors least.
    matrix = matrix @ inverse_root @ _power(root @ covariance[dim:, dim:] @ root, 0.5, 0) @ inverse_root
    return np.vstack([matrix, mean[dim:] - mean[:dim] @ matrix]).astype(np.float32)

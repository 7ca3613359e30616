"""Sparse, non-negative word vectors whose dot products give back a matrix of associations.

Here a matrix of vectors has a row for each dimension and a column for each word, as that is how it is updated.
"""

import numpy as np

from sparsewords._core.arrays import Floats

SPARE_DIRECTIONS = 60
POWER_STEPS = 5
VARIMAX_STEPS = 20
POSITIVE_STEPS = 20
FITTING_STEPS = 10


def leading_factors(matrix: Floats, count: int) -> Floats:
    """The eigenvectors of the largest eigenvalues, each times the root of its eigenvalue, by subspace iteration.

    It starts from sums of the matrix's own rows and not at random, so the same text always gives the same themes.
    """
    from scipy import linalg

    width = min(len(matrix), count + SPARE_DIRECTIONS)
    basis = np.stack([matrix[start::width].sum(axis=0) for start in range(width)], axis=1)
    for _ in range(POWER_STEPS):
        basis = matrix @ linalg.lu(basis, permute_l=True, check_finite=False)[0]
    basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    values, directions = np.linalg.eigh(basis.T @ (matrix @ basis))
    factors = (basis @ directions) * np.sqrt(values.clip(1e-6))
    return np.ascontiguousarray(factors.T[::-1][:count], np.float32)


def _rotated(factors: Floats) -> Floats:
    """Turn the factors until each has a few large values (varimax), and then until those are positive."""

    def towards(target: Floats) -> Floats:
        left, _, right = np.linalg.svd(target @ factors.T)
        return np.asarray(left @ right @ factors, np.float32)

    turned = factors
    for _ in range(VARIMAX_STEPS):
        turned = towards(turned * turned * turned)
    turned = turned * np.sign((turned * turned * turned).sum(axis=1, keepdims=True))
    for _ in range(POSITIVE_STEPS):
        turned = towards(np.square(np.maximum(turned, 0)))
    return turned


def sweep(rows: Floats, targets: Floats, gram: Floats) -> None:
    """Improve each row in turn, in place, towards the non-negative solution of gram @ rows = targets (HALS)."""
    for row, products in enumerate(gram):
        rows[row] += (targets[row] - products @ rows) / (products[row] + 1e-12)
        np.maximum(rows[row], 0, out=rows[row])


def sparse_vectors(matrix: Floats, factors: Floats) -> Floats:
    """Symmetric NMF from the rotated `factors`: two copies are fitted in turn, each pulled towards the other."""
    vectors = np.maximum(_rotated(factors), 0)
    twin = vectors.copy()
    for _ in range(FITTING_STEPS):
        gram = vectors @ vectors.T
        pull = np.median(gram.diagonal()) / 2
        sweep(twin, vectors @ matrix + pull * vectors, gram + pull * np.eye(len(gram), dtype=np.float32))
        vectors, twin = twin, vectors
    return vectors

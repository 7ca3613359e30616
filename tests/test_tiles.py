"""The tiles against NumPy, in the shape that each width of register gives them."""

import numpy as np
import pytest

from sparsewords._jit import tiles
from sparsewords._jit.compiler import bare_kernel
from sparsewords._jit.simd import row


@pytest.fixture(params=[("x86_64", ["+avx", "+avx512f"]), ("x86_64", ["+avx"]), ("x86_64", []), ("aarch64", ["+neon"])])
def products(request, monkeypatch, tmp_path):
    """LLVM maps a vector of any width to this CPU, so every shape can be tried here."""
    monkeypatch.setattr(tiles, "cpu_features", lambda: request.param)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    @bare_kernel
    def both(inputs, outputs, scores, sums):
        width = inputs.shape[1]
        four = row(inputs, 0), row(inputs, 1), row(inputs, 2), row(inputs, 3)
        tiles.dot_tile(four, row(outputs, 0), width, row(scores, 0), scores.shape[1], row(sums, 0))
        five = row(sums, 0), row(sums, 1), row(sums, 2), row(sums, 3), row(sums, 0)
        tiles.combination_tile(five, row(outputs, 0), width, row(scores, 0), scores.shape[1], 3)

    return both


def test_tiles_are_matrix_products(products):
    random = np.random.default_rng(0)
    for width in (16, 32, 48, 112, 304):
        inputs, outputs, sums = (random.normal(size=(rows, width)).astype(np.float32) for rows in (4, 5, 4))
        scores, expected = np.ones((5, 6), np.float32), sums.copy()
        products(inputs, outputs, scores, sums)
        np.testing.assert_allclose(scores, np.c_[outputs @ inputs.T, np.ones((5, 2))], atol=1e-4)
        np.add.at(expected, [0, 1, 2, 3, 0], scores[:3, :5].T @ outputs[:3])
        np.testing.assert_allclose(sums, expected, atol=1e-4)

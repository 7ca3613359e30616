"""An orthogonal rotation towards sparsity, which changes no cosine."""

from collections.abc import Callable

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.machine import blas_threads
from sparsewords._core.rows import Rows, unit
from sparsewords.sparse_coding.options import CodingOptions

SAMPLE_VALUES = 15_000_000
VARIMAX_ROUNDS = 30
ROUNDS = 70
GUIDING_SPARSITY = 0.9  # The rotation aims at this sparsity when no threshold is asked for.


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right, np.float32)


def learn_rotation(rows: Rows, options: CodingOptions, report: Callable[[float, float], None]) -> tuple[Floats, float]:
    """The new axes as rows, and the threshold for unit vectors.

    Varimax finds axes with heavy tails. From there, each round turns towards the vectors' soft-thresholded selves,
    which lowers ½‖x − Da‖² + λ‖a‖₁ among orthogonal dictionaries.
    """
    words, dim = rows.shape
    sample = unit(rows.take(slice(None, None, -(-words * dim // SAMPLE_VALUES))))
    rotation = np.eye(dim, dtype=np.float32)
    rounds = options.epochs or ROUNDS
    with blas_threads(options.threads):
        for number in range(rounds):
            turned = sample @ rotation
            sizes = np.abs(turned[:: max(1, len(turned) // 1000)])
            threshold = options.l1 or np.quantile(sizes, options.sparsity or GUIDING_SPARSITY)
            if number * ROUNDS < VARIMAX_ROUNDS * rounds:
                squares = np.square(turned)
                turned *= squares - squares.mean(axis=0)
            else:
                turned -= turned.clip(-threshold, threshold)
            rotation = _nearest_rotation(sample.T @ turned)
            report((number + 1) / rounds, 0.0 if options.sparsity == 0 else float((sizes <= threshold).mean()))
        turned = sample @ rotation
    rotation *= np.where((turned * turned * turned).sum(axis=0) < 0, -1, 1)  # The heavier tail becomes positive.
    if not options.sparsity:
        return np.ascontiguousarray(rotation.T), options.l1 or 0.0
    sizes = np.abs(turned)
    sizes[np.arange(len(sizes)), sizes.argmax(axis=1)] = 2  # A word always keeps its largest value.
    return np.ascontiguousarray(rotation.T), float(np.quantile(sizes, options.sparsity, method="lower"))

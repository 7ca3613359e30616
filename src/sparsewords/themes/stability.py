"""How far each theme is found again in other samples of the documents."""

from collections.abc import Iterator

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Floats, Ints
from sparsewords._core.rows import unit

STABLE = 0.5  # A theme with this stability or more counts as found again.
SPLITS = 2
FEW_DOCUMENTS = 10  # With fewer documents than this, runs of neighbouring passages are sampled in their place.
RUNS = 20
COMPARED_PASSAGES = 20_000


def halves(documents: Ints, seed: int) -> Iterator[Array]:
    """The passages of one random half of the documents, then those of the other half; and so on for each split."""
    units = np.unique(documents, return_inverse=True)[1]
    if units.max() + 1 < FEW_DOCUMENTS:
        units = np.unique(np.arange(len(documents)) * RUNS // len(documents), return_inverse=True)[1]
    random = np.random.default_rng(seed)
    for _ in range(SPLITS):
        sides = random.permutation(units.max() + 1)[units] % 2
        yield from (np.flatnonzero(sides == side) for side in (0, 1))


def best_matches(shares: Floats, other_shares: Floats, planted: int) -> Doubles:
    """For each theme, the highest correlation over passages that it has with any theme of another model.

    The first themes are `planted` in both models, and each of those must match its own counterpart.
    """
    ours, theirs = (unit(each.T - each.mean(axis=0)[:, None]) for each in (shares, other_shares))
    correlations = (ours @ theirs.T).clip(0, 1).astype(np.float64)
    return np.append(correlations.diagonal()[:planted], correlations[planted:].max(axis=1))


def stability(matches: list[Doubles]) -> Doubles:
    """A theme must be found in both halves of a split, so the worse half counts. `matches` come as `halves` do."""
    return np.asarray(np.reshape(matches, (SPLITS, 2, -1)).min(axis=1).mean(axis=0))

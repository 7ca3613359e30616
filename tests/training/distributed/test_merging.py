import numpy as np
import pytest

import sparsewords as sw
from sparsewords.training.distributed.merging import Changes, merge, stiff_directions


def offer(change, exposure, updates=0.0):
    rows = np.arange(len(change), dtype=np.int32)
    figures = (np.full(len(change), value) for value in (exposure, updates))
    return Changes.between(change.astype(np.float32), np.zeros((1, change.shape[1]), np.float32), rows, *figures)


def unpacked(changes, shape):
    changes.add_to(matrix := np.zeros(shape, np.float32))
    return matrix


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_only_touched_rows_travel_and_packing_loses_little():
    change = np.random.default_rng(0).normal(size=(50, 304)) * np.logspace(-6, 3, 50)[:, None]
    change[::2] = 0
    changes = offer(change, 1)
    assert changes.rows.tolist() == list(range(1, 50, 2))
    assert max(map(error, unpacked(changes, change.shape)[1::2], change[1::2])) < 0.02


@pytest.mark.parametrize(("exposure", "factor"), [(1e-4, 1), (1e4, 1 / 4)])
def test_rare_words_are_summed_and_frequent_ones_averaged(exposure, factor):
    changes = np.random.default_rng(0).normal(size=(4, 200, 32))
    merged = merge([offer(change, exposure, updates=100) for change in changes])
    assert error(unpacked(merged, (200, 32)), factor * changes.sum(axis=0)) < 0.02
    np.testing.assert_allclose(merged.updates, factor * 400, rtol=1e-3)


def test_a_row_that_one_worker_touched_is_not_damped():
    change = np.random.default_rng(0).normal(size=(40, 16))
    mine = np.arange(40)[:, None] < 10
    merged = merge([offer(change * mine, 1e3), offer(change * ~mine, 1e3), offer(0 * change, 1e3)])
    assert error(unpacked(merged, change.shape), change) < 0.02


def test_merging_lands_where_one_machine_would():
    """Rows relax towards a goal, twenty times as fast along one direction, which the gradients then favour."""
    random, stiffness = np.random.default_rng(0), np.append(25.0, np.ones(63))
    goal = random.normal(size=(2000, 64))
    own, alone = (goal * -np.expm1(-exposure * stiffness) for exposure in (0.05, 8 * 0.05))
    merged = unpacked(merge([offer(own, 0.05)] * 8), goal.shape)
    assert error(merged, alone) < 0.25 * min(error(own, alone), error(8 * own, alone))


def test_stiff_directions_are_the_leading_eigenvectors():
    changes = np.random.default_rng(0).normal(size=(3000, 200)).astype(np.float32)
    changes[:, [7, 3]] *= np.float32([8, 4])
    directions, stiffness = stiff_directions(changes)
    assert np.abs(directions[[7, 3], [0, 1]]).min() > 0.98
    assert stiffness[0] > stiffness[1] > 3 * stiffness[2] > stiffness[-1] == 1


def test_divergence_is_not_packed_away():
    with pytest.raises(sw.TrainingError, match="diverged"):
        merge([offer(np.full((2, 16), np.nan), 1)])

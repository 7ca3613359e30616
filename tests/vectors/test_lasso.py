import numpy as np
import pytest
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.linear_model import ElasticNet

import sparsewords as sw
from sparsewords._core.matrices import DenseRows, compact, unit
from sparsewords.vectors.lasso import Solver, update_atoms


def directions(count, width, seed):
    return unit(np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32))


def objective(x, code, atoms, l1, ridge=0):
    return np.square(x - code @ atoms).sum(-1) / 2 + l1 * np.abs(code).sum(-1) + ridge * np.square(code).sum(-1) / 2


def plain_descent(x, atoms, l1, ridge, nonnegative):
    code = np.zeros(len(atoms))
    for _ in range(150):
        for j, atom in enumerate(atoms):
            alone = atom @ (x - code @ atoms) + code[j] * (atom @ atom)
            size = max((alone if nonnegative else abs(alone)) - l1, 0)
            code[j] = np.sign(alone) * size / (atom @ atom + ridge)
    return code


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize(("count", "ridge"), [(15, 0.0), (120, 0.0), (120, 1.0)])
def test_codes_are_optimal(count, ridge, nonnegative):
    atoms, data, l1 = directions(count, 30, 0) * np.float32(0.9), directions(4, 30, 1), 0.05
    solver = Solver(atoms, ridge, nonnegative, 2)
    codes = solver.codes(DenseRows(data), l1).take(slice(None))
    restarted = solver.codes(compact(data), l1, solver.codes(DenseRows(data), 0.2)).take(slice(None))
    np.testing.assert_allclose(*(objective(data, c, atoms, l1, ridge) for c in (codes, restarted)), rtol=1e-3)
    oracle = ElasticNet(
        (l1 + ridge) / 30,
        l1_ratio=l1 / (l1 + ridge),
        fit_intercept=False,
        positive=nonnegative,
        tol=1e-6,
        max_iter=10**5,
    )
    for x, code in zip(data.astype(float), codes.astype(float), strict=True):
        ours = objective(x, code, atoms, l1, ridge)
        for other in (plain_descent(x, atoms, l1, ridge, nonnegative), oracle.fit(atoms.T.astype(float), x).coef_):
            assert ours == pytest.approx(objective(x, other, atoms, l1, ridge), rel=1e-3)
        nudged = code + 1e-3 * np.vstack([np.eye(count), -np.eye(count)])
        allowed = nudged[nudged.min(axis=1) >= 0] if nonnegative else nudged
        assert objective(x, allowed, atoms, l1, ridge).min() > ours - 1e-6


def test_the_blocked_atom_update_equals_one_atom_at_a_time():
    codes, data, atoms = directions(200, 70, 0), directions(200, 9, 1), directions(70, 9, 2)
    uses, targets, expected = codes.T @ codes, 3 * codes.T @ data, atoms.astype(float)
    for j in range(70):
        expected[j] += (targets[j] - uses[j] @ expected) / uses[j, j]
        expected[j] /= max(1, np.linalg.norm(expected[j]))
    update_atoms(atoms, uses, targets)
    np.testing.assert_allclose(atoms, expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", ["sc", "nnse"])
def test_the_dictionary_is_as_good_as_scikit_learns(method):
    random = np.random.default_rng(0)
    data = unit(np.eye(24, dtype=np.float32)[random.integers(24, size=(600, 3))].sum(axis=1) @ directions(24, 20, 1))
    vectors, positive = sw.WordVectors(map(str, range(600)), data), method == "nnse"
    ours = sw.sparsify(vectors, method=method, preset="paper", dim=24, l1=0.1).dictionary
    peer = MiniBatchDictionaryLearning(
        24, alpha=0.1, max_iter=15, fit_algorithm="cd", positive_code=positive, random_state=0
    )
    costs = [
        objective(
            data, Solver(atoms, 0.0, positive, 1).codes(DenseRows(data), 0.1).take(slice(None)), atoms, 0.1
        ).mean()
        for atoms in (ours, peer.fit(data).components_)
    ]
    assert np.linalg.norm(ours, axis=1).max() < 1.0001
    assert costs[0] < 1.02 * costs[1]


def test_under_tau_the_atom_update_reaches_the_least_of_the_penalised_objective():
    codes, data, atoms = directions(200, 40, 0), 30 * directions(200, 9, 1), directions(40, 9, 2)
    for _ in range(30):
        update_atoms(atoms, codes.T @ codes, codes.T @ data, 0.7)
    np.testing.assert_allclose(atoms, np.linalg.solve(codes.T @ codes + 0.7 * np.eye(40), codes.T @ data), atol=1e-3)
    assert np.linalg.norm(atoms, axis=1).max() > 1


@pytest.mark.filterwarnings("ignore:.*dead dimension")
def test_learning_under_tau_minimises_faruquis_objective():
    data = directions(500, 12, 0)
    vectors = sw.WordVectors(map(str, range(500)), data)
    options = {"method": "sc", "preset": "paper", "dim": 16, "l1": 0.1, "epochs": 150, "threads": 1}

    def cost(atoms):
        codes = Solver(atoms, 0.0, False, 1).codes(DenseRows(data), 0.1).take(slice(None))
        return objective(data, codes, atoms, 0.1).mean() + 3e-3 * np.square(atoms).sum() / 2

    penalised, in_ball = (sw.sparsify(vectors, tau=tau, **options).dictionary for tau in (3e-3, None))
    assert cost(penalised) < min(cost(in_ball), cost(1.2 * penalised), cost(0.8 * penalised))

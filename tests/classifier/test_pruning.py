"""Pruning against a plain NumPy twin, and what it promises about the zeros."""

import numpy as np
import pytest
from helpers import dense, tickets, train

import sparsewords as sw
from sparsewords.classifier.pruning import budgets, pursue
from sparsewords.classifier.starting import EITHER

DIM = 12


def problem(seed):
    random = np.random.default_rng(seed)
    root = random.normal(size=(DIM, 5))
    return (root @ root.T + 0.1 * np.eye(DIM)).astype(np.float32), random.normal(size=(20, DIM)).astype(np.float32)


def pruned(metric, vectors, signs, size):
    out = np.zeros_like(vectors)
    pursue(metric, vectors @ metric, signs.astype(np.int8), np.full(len(vectors), size), out)
    return out


def plain_greedy(metric, vector, size):
    def fitted(dimensions):
        values = np.zeros(DIM)
        values[dimensions] = np.linalg.solve(metric[np.ix_(dimensions, dimensions)], (metric @ vector)[dimensions])
        return values

    def error(dimensions):
        return (fitted(dimensions) - vector) @ metric @ (fitted(dimensions) - vector)

    chosen = []
    for _ in range(size):
        chosen = min(([*chosen, d] for d in range(DIM) if d not in chosen), key=error)
    return fitted(chosen)


@pytest.mark.parametrize("size", [1, 4, DIM])
def test_the_kernel_is_greedy_least_squares(size):
    metric, vectors = problem(0)
    expected = [plain_greedy(metric.astype(float), vector, size) for vector in vectors]
    np.testing.assert_allclose(pruned(metric, vectors, np.full(vectors.shape, EITHER), size), expected, atol=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_signs_are_kept_and_the_error_falls(seed):
    metric, vectors = problem(seed)
    signs = np.sign(vectors) * (np.arange(DIM) > 0)
    kept = pruned(metric, vectors, signs, 6)
    assert (np.sign(kept) == signs)[kept != 0].all()
    assert set(np.count_nonzero(kept, axis=1)) <= set(range(1, 7))
    before, after = (np.einsum("ij,jk,ik->i", gap, metric, gap) for gap in (vectors, vectors - kept))
    assert np.median(after / before) < 0.1


def test_budgets_average_to_the_target_and_are_never_zero():
    assert set(budgets(np.arange(1000), 300, 0.9)) == {30}
    assert budgets(np.arange(1000), 25, 0.9).mean() == pytest.approx(2.5, abs=0.001)
    assert set(budgets(np.arange(1000), 25, 0.999)) == {1}


@pytest.fixture(scope="module")
def dense_vectors(corpus_file):
    return train(corpus_file, sparsity=0)


def test_every_word_keeps_a_few_values_of_its_own_sign(dense_vectors):
    model = sw.train_classifier(*tickets(), vectors=dense_vectors, sparsity=0.75, threads=1)
    masked = dense(model.vectors)
    given = np.array([dense_vectors[word] for word in model.vectors])
    assert np.count_nonzero(masked, axis=1).min() >= 1
    assert np.count_nonzero(masked, axis=1).max() == np.ceil(dense_vectors.dim / 4)
    assert (masked * given >= 0).all()
    assert model.metadata["training"]["all_zero_words"] == 0
    assert model.metadata["training"]["dead_dimensions"] == pytest.approx(1 - masked.any(axis=0).mean())


def test_readable_vectors_gain_no_dimension(classifier, vectors):
    given = np.array([vectors[word] for word in classifier.vectors])
    assert not dense(classifier.vectors)[given == 0].any()
    assert dense(classifier.vectors).any(axis=1).all()


def test_zeros_that_come_from_deleting_words_get_a_warning(dense_vectors):
    with pytest.warns(sw.SparsewordsWarning, match=r"the mask deleted \d+% of the training texts' words"):
        sw.train_classifier(*tickets(), vectors=dense_vectors, preset="quality", sparsity=0.97, threads=1)


def test_pruning_that_costs_accuracy_gets_a_warning():
    labels = np.arange(1200) % 60
    with pytest.warns(sw.SparsewordsWarning, match="pruning lowered the network's development accuracy"):
        sw.train_classifier(
            [f"w{label}" for label in labels],
            labels,
            dev=([f"w{n} again" for n in range(60)] * 3, [*range(60)] * 3),
            dim=8,
            threads=1,
        )


def test_a_penalty_chooses_the_preset_that_has_one():
    model = sw.train_classifier(*tickets(36), l1=0.0, dim=8, epochs=1)
    assert model.metadata["training"]["preset"] == "quality"
    with pytest.raises(sw.InputError, match="the preset pruned has no penalty"):
        sw.train_classifier(*tickets(36), l1=0.1, preset="pruned")

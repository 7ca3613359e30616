"""What holds for every loss in the registry."""

import numpy as np
import pytest
from helpers import tickets

import sparsewords as sw
from sparsewords._core.matrices import Csr
from sparsewords.classifier.network import LOSSES
from sparsewords.classifier.options import ClassifierOptions

LOGITS = np.random.default_rng(0).normal(size=(5, 4))
LABELS = Csr(np.arange(6), np.array([0, 3, 1, 1, 2]))


@pytest.fixture(params=LOSSES)
def name(request):
    return request.param


@pytest.fixture
def loss(name):
    return LOSSES[name]


def finite_differences(function):
    steps = 1e-5 * np.eye(LOGITS.shape[1])
    return np.column_stack([(function(LOGITS + step) - function(LOGITS - step)) / 2e-5 for step in steps])


def test_the_gradient_is_that_of_the_loss(loss):
    expected = finite_differences(lambda logits: loss.of_each_text(logits, LABELS))
    np.testing.assert_allclose(loss.gradient(LOGITS.copy(), LABELS), expected, atol=1e-5)


def test_a_classifier_trains_with_it(name, vectors, monkeypatch, tmp_path):
    monkeypatch.setattr(ClassifierOptions, "loss", name)
    sw.train_classifier(*tickets(), vectors=vectors, threads=1).save(tmp_path / "m")
    model = sw.load_classifier(tmp_path / "m")
    assert model.metadata["training"]["loss"] == name
    assert model.test(*tickets(200, seed=1)).accuracy > 0.9


def test_the_log_odds_are_those_of_the_probabilities(loss):
    log_odds, gradient = loss.log_odds(LOGITS, 2)
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), loss.probabilities(LOGITS)[:, 2], atol=1e-6)
    np.testing.assert_allclose(gradient, finite_differences(lambda logits: loss.log_odds(logits, 2)[0]), atol=1e-5)


def test_likely_gradients_have_the_curvature_as_their_covariance(loss):
    noise = np.random.default_rng(0).normal(size=(100_000, 4))
    draws = loss.likely_gradient(np.tile(LOGITS[0], (len(noise), 1)), noise)
    curvature = [finite_differences(lambda x, k=k: loss.gradient(x, LABELS)[:, k])[0] for k in range(4)]
    np.testing.assert_allclose(np.cov(draws.T), curvature, atol=5e-3)


def test_the_sigmoid_loss_takes_no_label_or_several():
    from sklearn.metrics import log_loss

    labels = Csr(np.array([0, 0, 2, 3, 7, 7]), np.array([0, 3, 1, 0, 1, 2, 3]))
    ticks = np.zeros(LOGITS.shape)
    ticks[labels.entry_rows(), labels.indices] = 1
    loss = LOSSES["sigmoid"]
    expected = log_loss(ticks.ravel(), loss.probabilities(LOGITS).ravel(), normalize=False)
    assert loss.of_each_text(LOGITS, labels).sum() == pytest.approx(expected)
    np.testing.assert_allclose(loss.gradient(LOGITS, labels), loss.probabilities(LOGITS) - ticks)

"""What holds for every loss in the registry."""

import numpy as np
import pytest

from sparsewords.classifier.losses import LOSSES

LOGITS = np.random.default_rng(0).normal(size=(5, 4))
LABELS = np.array([0, 3, 1, 1, 2])

pytestmark = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)


def finite_differences(function):
    steps = 1e-5 * np.eye(LOGITS.shape[1])
    return np.column_stack([(function(LOGITS + step) - function(LOGITS - step)) / 2e-5 for step in steps])


def test_the_gradient_is_that_of_the_loss(loss):
    expected = finite_differences(lambda logits: loss.of_each_text(logits, LABELS))
    np.testing.assert_allclose(loss.gradient(LOGITS.copy(), LABELS), expected, atol=1e-5)


def test_the_log_odds_are_those_of_the_probabilities(loss):
    log_odds, gradient = loss.log_odds(LOGITS, 2)
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), loss.probabilities(LOGITS)[:, 2], atol=1e-6)
    np.testing.assert_allclose(gradient, finite_differences(lambda logits: loss.log_odds(logits, 2)[0]), atol=1e-5)

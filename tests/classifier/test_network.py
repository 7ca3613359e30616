"""The training step against finite differences, and against the same rule in plain NumPy."""

import numpy as np
import pytest

from sparsewords._core.matrices import Csr
from sparsewords._core.options import varied
from sparsewords.classifier.fitting import GATE_RATE, Trainee, to_batch
from sparsewords.classifier.network import LOSSES, forward, to_sequences
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.classifier.pairs import PairFitter, descend

WORDS, DIM, LABELS, TEXTS = 30, 7, 3, 4
BASE = varied(ClassifierOptions(l1=0.5), hidden=(5, 4), gate_rank=3, l2=0.01, row_epsilon=1e-4, averaging=0.9)
VARIANTS = {
    "gated": BASE,
    "binary": varied(BASE, mask="binary"),
    "tuned": varied(BASE, gate_rank=0, vector_rate=0.01, pooling="mean"),
    "added": varied(BASE, adds=True, factor_gain=0.4, l1=None),
    "many labels": varied(BASE, multi_label=True),
    "unmasked": varied(BASE, gate_rank=0, vector_rate=0.01, mask="none", l1=None),
}


def one_each(labels):
    return Csr(np.arange(len(labels) + 1), labels)


def make(options):
    random = np.random.default_rng(0)
    network = Trainee(random.normal(size=(WORDS, DIM)).astype(np.float32), WORDS, LABELS, options, random)
    network.shared.flat[:] = network.averaged.flat[:] = random.normal(0, 0.5, len(network.shared.flat))
    network.threshold = 1.2
    return network, random


def draw(random):
    bags = Csr(np.array([0, 3, 3, 8, 14]), random.integers(WORDS, size=14).astype(np.int32))
    keeps = [2 * (random.random((TEXTS, size)) < 0.8).astype(np.float32) for size in BASE.layering.hidden]
    return bags, one_each(random.integers(LABELS, size=TEXTS)), random.uniform(0.5, 2, TEXTS).astype(np.float32), keeps


def parameters(network):
    return {
        "flat": network.shared.flat.astype(float),
        "own": network.own.astype(float),
        "w": network.vectors.astype(float),
    }


def plain_loss(network, values, threshold, example, anchor):
    """Around `anchor`, a binary mask is the step function plus the identity: the straight-through estimator."""
    options, (bags, labels, importance, keeps) = network.options, example

    def unpack(flat):
        shapes, at, layers = [weights.shape for weights, _ in network.shared.layers + network.shared.gate], 0, []
        for inputs, outputs in shapes:
            block = flat[at : (at := at + (inputs + 1) * outputs)].reshape(-1, outputs)
            layers.append((block[:-1], block[-1]))
        return layers

    def margins(v):
        (a, b), (c, d) = unpack(v["flat"])[3:] or [(np.zeros((DIM, 1)), 0), (np.zeros((1, DIM)), 0)]
        return v["own"] + np.maximum(v["w"] @ a + b, 0) @ c + d - threshold

    if options.mask == "binary":
        mask = (margins(anchor) > 0) + margins(values) - margins(anchor)
    else:
        mask = np.maximum(margins(values), 0) if options.mask == "real" else 1
    if options.masking.adds:
        factors = np.minimum(np.exp(options.masking.factor_gain * margins(values)[:, DIM:]), 50)
        words = factors * (values["w"] + margins(values)[:, :DIM])
    else:
        words = values["w"] * mask
    texts = np.split(bags.indices, bags.indptr[1:-1])
    power = 1 if options.inputs.pooling == "mean" else 0.5
    h = np.array([words[rows].sum(axis=0) / max(1, len(rows)) ** power for rows in texts])
    *hidden, (weights, biases) = unpack(values["flat"])[:3]
    for (a, b), keep in zip(hidden, keeps, strict=True):
        h = np.maximum(h @ a + b, 0) * keep
    logits = h @ weights + biases
    normaliser = np.logaddexp.reduce(logits, axis=1) if options.loss == "softmax" else np.logaddexp(0, logits).sum(1)
    return np.mean(importance * (normaliser - logits[np.arange(TEXTS), labels.indices]))


def numeric_gradient(network, values, name, threshold, example):
    gradient = np.zeros_like(values[name])
    for index in np.ndindex(gradient.shape):
        step = np.zeros_like(gradient)
        step[index] = 1e-6
        up, down = (
            plain_loss(network, values | {name: values[name] + s}, threshold, example, values) for s in (step, -step)
        )
        gradient[index] = (up - down) / 2e-6
    return gradient


@pytest.mark.parametrize("variant", VARIANTS)
def test_gradients_by_finite_differences(variant):
    network, random = make(VARIANTS[variant])
    example, values = draw(random), parameters(network)
    batch = to_batch(example[0], network.options.inputs.pooling)
    found = network.gradients(batch, *example[1:])
    numeric = {name: numeric_gradient(network, values, name, 1.2, example) for name in values}
    assert found.loss == pytest.approx(plain_loss(network, values, 1.2, example, values), rel=1e-4)
    np.testing.assert_allclose(network.gradient.flat, numeric["flat"], atol=1e-4)
    if variant != "unmasked":
        assert numeric["own"].any()
        np.testing.assert_allclose(found.own, numeric["own"][batch.rows], atol=1e-4)
    if network.options.masking.vector_rate:
        np.testing.assert_allclose(found.vectors, numeric["w"][batch.rows], atol=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_whole_steps_against_plain_numpy(variant):
    network, random = make(options := VARIANTS[variant])
    values, threshold = parameters(network), network.threshold
    flat_rate = np.where(
        np.arange(len(values["flat"])) < network.shared.layer_size, options.layering.layer_rate, GATE_RATE
    )
    rates = {"flat": flat_rate, "own": options.masking.mask_rate, "w": options.masking.vector_rate}
    means, squares, counts = ({name: np.zeros_like(value) for name, value in values.items()} for _ in range(3))
    averaged = values["flat"].copy()
    for step in range(1, 6):
        example = draw(random)
        network.step(to_batch(example[0], options.inputs.pooling), *example[1:])
        gradients = {name: numeric_gradient(network, values, name, threshold, example) for name in values}
        gradients["flat"] += options.layering.l2 * values["flat"]
        values["flat"] *= 1 - flat_rate * options.layering.weight_decay
        for name in (name for name in values if values[name].size):
            rows, epsilon = (
                (slice(None), 1e-8) if name == "flat" else (np.unique(example[0].indices), options.masking.row_epsilon)
            )
            counts[name][rows] += 1
            means[name][rows] = 0.9 * means[name][rows] + 0.1 * gradients[name][rows]
            squares[name][rows] = 0.999 * squares[name][rows] + 0.001 * gradients[name][rows] ** 2
            mean, square = (
                means[name][rows] / (1 - 0.9 ** counts[name][rows]),
                squares[name][rows] / (1 - 0.999 ** counts[name][rows]),
            )
            values[name][rows] -= rates[name] * mean / (np.sqrt(square) + epsilon)
        values["own"] -= options.masking.mask_rate * (options.l1 or 0)  # the L1 step, here on every row at once
        averaged += (1 - min(0.9, step / (step + 9))) * (values["flat"] - averaged)
    np.testing.assert_allclose(network.shared.flat, values["flat"], atol=5e-5)
    np.testing.assert_allclose(network.averaged.flat, averaged, atol=5e-5)
    np.testing.assert_allclose(network.own - network.threshold, values["own"] - threshold, atol=5e-5)
    np.testing.assert_allclose(network.vectors, values["w"], atol=5e-5)


def test_a_very_long_vector_gets_a_bounded_factor():
    network, _ = make(VARIANTS["added"])
    network.vectors *= 1e4
    rows = np.arange(WORDS, dtype=np.int32)
    (vectors, *_), margins = network.read(rows, network.averaged, 0.0)
    factors = network.masked(rows, 0.0)[:, 0] / (vectors + margins[:, :DIM])[:, 0]
    assert factors.max() == pytest.approx(50)


def test_a_factor_at_its_bound_gets_no_gradient():
    network, random = make(VARIANTS["added"])
    network.own[::2, DIM] = 100
    bags, labels, importance, keeps = draw(random)
    batch = to_batch(bags, "root")
    at_factors = network.gradients(batch, labels, importance, keeps)[1][:, DIM]
    assert not at_factors[batch.rows % 2 == 0].any()
    assert at_factors[batch.rows % 2 == 1].any()


def test_the_recipe_follows_the_size_of_the_data_only_where_it_adds():
    pruned = varied(ClassifierOptions(), adds=True, gate_rank=128, word_dropout=0.3)
    assert pruned.for_size(0) == pruned
    large = pruned.for_size(10**7)
    assert (
        large.masking.factor_gain,
        large.course.word_dropout,
        large.masking.mask_rate,
        large.masking.gate_rank,
    ) == pytest.approx((0.6, 0.2, 5e-3, 64))
    assert BASE.for_size(10**7) == BASE


def test_the_adversarial_nudge_is_the_steepest_way_up():
    network, random = make(varied(VARIANTS["added"], adversarial=1e-3))
    bags, labels, importance, keeps = draw(random)
    batch = to_batch(bags, "root")
    nudged = network.gradients(batch, labels, importance, keeps).loss
    pooled = network.pooled(batch, TEXTS, network.threshold).astype(float)

    def losses(inputs):
        return network.loss.of_each_text(forward(network.shared.layers, inputs, keeps)[-1], labels)

    slopes = np.column_stack([(losses(pooled + step) - losses(pooled - step)) / 2e-6 for step in 1e-6 * np.eye(DIM)])
    rises = 1e-3 * np.linalg.norm(pooled, axis=1) * np.linalg.norm(slopes, axis=1)
    assert nudged - np.mean(importance * losses(pooled)) == pytest.approx(np.mean(importance * rises), rel=0.05)


@pytest.mark.parametrize("name", LOSSES)
def test_the_pair_kernel_is_logistic_regression(name):
    random = np.random.default_rng(0)
    inputs = random.random((5, 4)).astype(np.float32)
    labels = random.integers(3, size=5)
    order = random.integers(5, size=20)
    prior = np.array([0.5, 0, -1], np.float32)
    weights, expected = np.zeros((4, 3), np.float32), np.zeros((4, 3))
    terms = Csr(np.arange(0, 21, 4), np.tile(np.arange(4), 5), inputs.ravel())
    descend(
        weights, prior[None], LOSSES[name].is_exclusive, terms, one_each(labels), order, np.full(20, 0.5, np.float32)
    )
    for text in order:
        powers = np.exp(prior + inputs[text] @ expected)
        probabilities = powers / (powers.sum() if name == "softmax" else 1 + powers)
        expected += 0.5 * np.outer(inputs[text], np.eye(3)[labels[text]] - probabilities)
    np.testing.assert_allclose(weights, expected, atol=1e-5)


def test_naive_bayes_weights_equal_the_formula():
    random = np.random.default_rng(0)
    texts, labels = [random.choice(list("abcdef"), 5).tolist() for _ in range(40)], random.integers(3, size=40)
    sequences, every = to_sequences(texts, {word: row for row, word in enumerate("abcdef")}), np.arange(40)
    ones = np.ones(40, np.float32)
    fitter = PairFitter(sequences, one_each(labels), every, np.zeros(3, np.float32), is_exclusive=True)
    model = fitter.model(fitter.fit(every, ones, ones, random), (0, 1))
    terms, totals = model.parts(sequences, ())[0], np.zeros(model.weights.shape)
    np.add.at(totals, (terms.indices, labels[terms.entry_rows()]), terms.data)
    weights = np.log1p(totals / (0.1 * totals.sum(axis=0) / totals.sum(axis=0).mean()))
    np.testing.assert_allclose(model.weights.take(slice(None)), weights, rtol=1e-5)
    np.testing.assert_allclose(fitter.logits(weights, every), model.logits(sequences, ()), rtol=1e-5)

import numpy as np
import pytest

from sparsewords._core.matrices import compact, unit
from sparsewords.text.vocabulary import ngram_weights, ngrams
from sparsewords.training.finishing import keep_strongest
from sparsewords.training.options import ModelOptions
from sparsewords.training.recoding import Blend, Contexts, Spelling, fit_prediction


@pytest.mark.parametrize("few", [1, 2, 8])
def test_lookalikes_equal_a_plain_count(monkeypatch, few):
    monkeypatch.setattr("sparsewords.training.recoding.FEW_SHARERS", few)
    words, matrix = (
        ["walk", "walked", "talked", "banana", "bananas", "é", "talk"],
        np.random.default_rng(0).random((7, 4)),
    )
    units = unit(matrix.astype(np.float32))
    votes = np.zeros((7, 7))
    for gram in {gram for word in words for gram in ngrams(word)}:
        holders = np.array([gram in ngrams(word) for word in words])
        votes += np.outer(holders, holders) * ngram_weights(holders.sum())
    np.fill_diagonal(votes, 0)
    expected = votes @ (units - units.mean(axis=0)) / (votes.sum(axis=1, keepdims=True) + ngram_weights(np.array(2)))
    np.testing.assert_allclose(Spelling(words, compact(matrix)).lookalikes(slice(0, 7), units), expected, atol=1e-5)


def test_the_regression_finds_a_rotation():
    random = np.random.default_rng(0)
    contexts, rotation = random.normal(size=(20_000, 5)).astype(np.float32), np.linalg.qr(random.normal(size=(5, 5)))[0]
    found = fit_prediction(compact(contexts @ rotation), Contexts(contexts), np.full(20_000, 100))
    np.testing.assert_allclose(found, rotation, atol=0.02)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_each_row_keeps_its_number_of_nonzeros(nonnegative):
    sizes = np.arange(9)
    kept = keep_strongest(np.random.default_rng(0).normal(size=(9, 8)).astype(np.float32), sizes, nonnegative)
    assert np.count_nonzero(kept, axis=1).tolist() == sizes.tolist()
    assert (kept.min() >= 0) == nonnegative


def test_turbo_trusts_spelling_less_among_few_words():
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(100)]
    rows, contexts = compact(random.random((100, 4))), Contexts(random.random((100, 4), np.float32))
    shares = {}
    for preset in ("quality", "turbo"):
        options = ModelOptions(method="cbow", preset=preset).under_preset()
        blend = Blend(rows, contexts, words, np.full(100, 50), options)
        shares[preset] = (blend.of(slice(None)) - blend.of(slice(None), 0.0)) / options.recipe.finishing.spelling_blend
    assert shares["quality"].any()
    np.testing.assert_allclose(shares["turbo"], 0.1 * shares["quality"], atol=1e-6)

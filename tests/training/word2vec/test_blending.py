import numpy as np
import pytest

from sparsewords._core.matrices import unit
from sparsewords._jit.simd import aligned_zeros, converts_halves
from sparsewords.text.vocabulary import ngram_weights, ngrams
from sparsewords.training.blending import Contexts, blend, lookalikes, regress


@pytest.mark.parametrize("dtype", [np.float32, np.float16] if converts_halves() else [np.float32])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_lookalikes_equal_a_plain_count(threads, dtype):
    words = ["walk", "walked", "talked", "banana", "bananas", "é", "talk"]
    padded = aligned_zeros(7, 48, dtype)
    padded[:] = np.random.default_rng(0).random((7, 48))
    units = padded.astype(float)
    votes = np.zeros((7, 7))
    for gram in {gram for word in words for gram in ngrams(word)}:
        holders = np.array([gram in ngrams(word) for word in words])
        votes += np.outer(holders, holders) * ngram_weights(holders.sum())
    np.fill_diagonal(votes, 0)
    expected = votes @ (units - units.mean(axis=0)) / (votes.sum(axis=1, keepdims=True) + ngram_weights(np.array(2)))
    np.testing.assert_allclose(lookalikes(words, padded, threads), expected, atol=1e-5)


def test_the_regression_finds_a_rotation_and_a_constant():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(20_000, 5)).astype(np.float32)
    rotation = np.linalg.qr(random.normal(size=(5, 5)))[0]
    found = regress(inputs, inputs @ rotation + 3, np.full(20_000, 100), 2)
    np.testing.assert_allclose(found, np.vstack([rotation, np.full(5, 3)]), atol=0.01)


@pytest.mark.parametrize("is_telling", [True, False])
def test_spelling_counts_only_where_it_tells_the_meaning(is_telling):
    """Product codes look alike by chance, and must not be drawn together."""
    random = np.random.default_rng(0)
    stems = ["".join(random.choice(list("abcdefghijklmnop"), 7)) for _ in range(300)]
    words = [stem + ending for stem in stems for ending in "123"]
    meanings = random.normal(size=(900, 32))
    if is_telling:
        meanings = np.repeat(meanings[:300], 3, axis=0) + 0.7 * random.normal(size=(900, 32))
    targets = unit(meanings.astype(np.float32))
    blended, sizes = blend(iter([targets]), Contexts(np.zeros_like(targets)), words, np.full(900, 20), 1)
    before, after = ((matrix[0::3] * matrix[1::3]).sum(axis=1).mean() for matrix in (targets, blended))
    assert after - before > 0.2 if is_telling else abs(after - before) < 0.1
    assert sizes.tolist() == [32] * 900

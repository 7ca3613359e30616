import numpy as np
import pytest

from sparsewords._core.matrices import Csr, unit
from sparsewords._jit.simd import LANES
from sparsewords.training import cosines, recoding
from sparsewords.training.cosines import DAMPING, ENTRY, UNUSED_SHARE, Scratch, step_block

DIM = 20


def example(words, seed=0):
    """Dense directions that sparse ones lie behind, and noisy codes of them."""
    random = np.random.default_rng(seed)
    hidden = random.random((words, DIM)) ** 6
    units = unit((hidden - hidden.mean(axis=0)).astype(np.float32))
    noisy = (hidden + 0.5 * random.random((words, DIM))).astype(np.float32)
    return units, recoding.largest(iter(np.array_split(noisy, 3)), random.integers(2, 7, words), 1.0)


def as_dense(codes):
    matrix = np.zeros((codes.row_count, DIM))
    matrix[codes.entry_rows(), codes.indices] = codes.data
    return matrix


def errors_and_weights(code, place, others, block):
    target = (block.overlap + (1 - block.overlap) * block.cosines[:, place]).clip(0)
    weights = block.importance * (1 + np.maximum(others @ code, target)) ** 8
    weights[place] = 0
    errors = target - others @ code
    return errors - np.average(errors, weights=weights), weights


def plain_step(code, size, place, others, block, rate):
    errors, weights = errors_and_weights(code, place, others, block)
    slopes = (weights * errors) @ others
    curvatures = weights @ others**2
    ease = (curvatures + DAMPING * curvatures.mean()) ** -0.5
    step = ease * (slopes - code * (ease * code @ slopes) / (ease * code @ code))
    step *= rate / np.sqrt(np.where(code > 0, step**2, UNUSED_SHARE * step.clip(0) ** 2).sum())
    moved = np.where(code > 0, code + step, ENTRY * step).clip(0)
    moved[np.argsort(-moved)[size:]] = 0
    return moved / np.linalg.norm(moved)


def stepped(own, rate):
    units, codes = example(90, seed=own)
    block = cosines.make_block(units, np.arange(own) * 2, np.arange(50, 90), 0.1)
    moved = Csr(codes.indptr, codes.indices.copy(), codes.data.copy())
    scratch = Scratch(*(np.zeros((rows, LANES), np.float32) for rows in [DIM] * 3 + [len(block.words)] * 2))
    step_block(codes, block, rate, scratch, moved)
    return codes, block, as_dense(moved)


@pytest.mark.parametrize("own", [1, 16, 37])
def test_a_step_against_plain_numpy(own):
    codes, block, after = stepped(own, 0.3)
    before = as_dense(codes)
    expected = before.copy()
    for place, word in enumerate(block.words[:own]):
        expected[word] = plain_step(before[word], codes.sizes[word], place, before[block.words], block, 0.3)
    np.testing.assert_allclose(after, expected, atol=1e-4)
    assert ((after > 0) & (before == 0)).any() or own == 1


def test_a_small_step_lowers_each_words_error_as_finite_differences_say():
    codes, block, after = stepped(20, 1e-3)
    before = as_dense(codes)
    others = before[block.words]
    for place, word in enumerate(block.words[:20]):
        errors, weights = errors_and_weights(before[word], place, others, block)
        change = after[word] - before[word]
        later = errors - others @ change
        fall = (weights @ errors**2 - weights @ later**2) / 2
        assert fall > 0
        assert fall == pytest.approx((weights * errors) @ others @ change, rel=0.1)


def test_fitting_brings_the_cosines_closer_on_any_number_of_threads():
    units, codes = example(1000)
    one, two = (
        cosines.fit_cosines(units, example(1000)[1], DIM, 20, 0.1, threads, lambda _: None) for threads in (1, 2)
    )
    fitted = as_dense(one)
    np.testing.assert_allclose(fitted, as_dense(two), atol=1e-3)
    before, after = (np.corrcoef((m @ m.T).ravel(), (units @ units.T).ravel())[0, 1] for m in (as_dense(codes), fitted))
    assert after > before + 0.1
    assert (np.count_nonzero(fitted, axis=1) <= codes.sizes).all()
    assert fitted.min() == 0


def test_blocks_hold_every_word_once_and_related_words_together():
    random = np.random.default_rng(0)
    topics = random.integers(2, size=4000)
    units = unit((np.eye(DIM)[topics] + 0.05 * random.normal(size=(4000, DIM))).astype(np.float32))
    blocks = cosines.related_blocks(units, random, 2)
    assert sorted(np.concatenate(blocks)) == list(range(4000))
    assert all(len(block) <= cosines.BLOCK_WORDS and len(set(topics[block])) == 1 for block in blocks)

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_lines, topic_purity

import sparsewords as sw
from sparsewords._core.work import ignore
from sparsewords.training.cooccurrence import counts as cooccurrence
from sparsewords.training.cooccurrence import glove
from sparsewords.training.cooccurrence.glove import PAIR, fit_pairs


def quietly(corpus, **options):
    with recorded_warnings():
        return sw.train(corpus, **{"min_count": 1, "threads": 1} | options)


def naive_counts(lines, words, weights):
    counts = np.zeros((len(words), len(words)))
    for line in lines:
        rows = [words.index(word) for word in line if word in words]
        for i, row in enumerate(rows):
            for j, other in enumerate(rows):
                if 0 < abs(i - j) <= len(weights):
                    counts[row, other] += weights[abs(i - j) - 1]
    return counts


def random_lines(seed):
    random = np.random.default_rng(seed)
    return [[f"w{n % 300}" for n in random.zipf(1.3, random.integers(0, 30))] for _ in range(120)]


@pytest.fixture
def _tiny_pieces(monkeypatch):
    """So that a small text spills hundreds of tables, and sums them at several levels."""
    monkeypatch.setattr(cooccurrence, "STRETCH_PAIRS", 100)
    monkeypatch.setattr(cooccurrence, "BLOCK_ENTRIES", 150)
    monkeypatch.setattr(cooccurrence, "SUMMED_TOGETHER", 3)


@pytest.mark.parametrize(("seed", "window", "min_count", "dim"), [(0, 10, 1, None), (1, 2, 3, None), (2, 5, 2, 7)])
@pytest.mark.parametrize("spill", [False, True])
def test_ppmi_equals_a_naive_count(seed, window, min_count, dim, spill, request):
    if spill:
        request.getfixturevalue("_tiny_pieces")
    lines = random_lines(seed)
    vectors = quietly(lines, method="ppmi", window=window, min_count=min_count, dim=dim, threads=3)
    assert set(vectors.words) == {w for w, n in Counter(w for line in lines for w in line).items() if n >= min_count}
    counts = naive_counts(lines, vectors.words, np.ones(window))
    ratios = counts * counts.sum() / np.maximum(np.outer(counts.sum(axis=1), counts.sum(axis=0)), 1)
    np.testing.assert_allclose(dense(vectors), np.log(np.maximum(ratios, 1))[:, :dim], atol=1e-6)
    assert vectors.matrix.has_canonical_format


@pytest.mark.usefixtures("_tiny_pieces")
def test_glove_is_given_every_weighted_count_once():
    lines, words, weights = random_lines(3), [f"w{n}" for n in range(300)], 1 / np.arange(1, 5)
    ids = np.array([n for line in lines for n in (*map(words.index, line), -1)], np.int32)
    batches = glove.in_batches(cooccurrence.count_cooccurrences(ids, 300, weights, 2, ignore))
    pairs, found = np.concatenate(batches), np.zeros((300, 300))
    np.add.at(found, (pairs["word"], pairs["context"] - 300), np.exp(pairs["log_count"]))
    np.testing.assert_allclose(found, naive_counts(lines, words, weights), rtol=1e-5)
    assert np.ptp([len(batch) for batch in batches]) <= 1


def glove_model():
    random = np.random.default_rng(0)
    matrix = np.hstack([random.normal(0, 0.3, (6, 32)), np.ones((6, 32))]).astype(np.float32)
    return matrix, np.column_stack([random.normal(size=6), np.ones(6)]).astype(np.float32)


@pytest.mark.parametrize("count", [0.3, 20, 500])
def test_a_glove_step_follows_the_gradient(count):
    def loss(values):
        return (
            min(1, count / 100) ** 0.75
            * (values[0, :-1] @ values[1, :-1] + values[:, -1].sum() - np.log(count)) ** 2
            / 2
        )

    def parameters():
        return np.hstack([matrix[[1, 4], :32], biases[[1, 4], :1]]).astype(float)

    matrix, biases = glove_model()
    before = parameters()
    assert fit_pairs(np.array([(1, 4, np.log(count))], PAIR), matrix, biases, 0.5) == pytest.approx(loss(before), 1e-4)
    nudges = 1e-5 * np.eye(before.size).reshape(-1, *before.shape)
    gradient = [(loss(before + nudge) - loss(before - nudge)) / 2e-5 for nudge in nudges]
    np.testing.assert_allclose((before - parameters()).ravel() / 0.5, gradient, rtol=1e-3, atol=1e-6)


def test_glove_steps_equal_plain_adagrad():
    random, (matrix, biases) = np.random.default_rng(1), glove_model()
    pairs = np.array([(random.integers(3), random.integers(3, 6), random.uniform(-1, 6)) for _ in range(60)], PAIR)
    values, squares = np.hstack([matrix[:, :32], biases[:, :1]]).astype(float), np.ones((6, 33))
    for word, context, log_count in pairs.tolist():
        error = values[word, :-1] @ values[context, :-1] + values[word, -1] + values[context, -1] - log_count
        steps = (
            np.column_stack([values[[context, word], :-1], [1, 1]])
            * 0.05
            * error
            * min(1, np.exp(log_count) / 100) ** 0.75
        )
        values[[word, context]] -= steps / np.sqrt(squares[[word, context]])
        squares[[word, context]] += steps**2
    fit_pairs(pairs, matrix, biases, 0.05)
    np.testing.assert_allclose(np.hstack([matrix[:, :32], biases[:, :1]]), values, atol=1e-4)


@pytest.mark.parametrize("options", [{"method": "ppmi"}, {"method": "glove", "dim": 20, "alpha": 0.2}])
def test_topics_are_found_and_one_thread_repeats_itself(options, tmp_path):
    # GloVe ignores pairs that never occur, so each line also gets a stray word from another.
    lines, seen = [line.split() for line in topic_lines(6000)], []
    corpus = [[*line, other[0]] for line, other in pairwise(lines)]
    vectors = quietly(corpus, callback=seen.append, **options)
    assert topic_purity(vectors) > 0.95
    assert seen[-1].fraction == 1
    vectors.save(tmp_path / "a")
    quietly(corpus, **options).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "glove", "sparsity": 0.9}, "use sparsify"),
        ({"method": "ppmi", "l1": 0.1}, "no penalty"),
        ({"method": "ppmi", "epochs": 3}, "does not take `epochs`"),
        ({"method": "glove", "checkpoint": "run"}, "does not take `checkpoint`"),
        ({"method": "glove", "ray": "local"}, "does not take `ray`"),
    ],
)
def test_options_that_do_not_apply_are_refused(corpus_file, options, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.train(corpus_file, **options)


def test_glove_says_when_it_diverges():
    with pytest.raises(sw.TrainingError, match="lower `alpha`"):
        quietly(list(topic_lines(300)), method="glove", dim=8, alpha=1e30)

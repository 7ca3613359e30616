from pathlib import Path

import numpy as np
import pytest
from helpers import CASES, dense, recorded_warnings, topic_lines, topic_purity, train

import sparsewords as sw
from sparsewords._jit.simd import converts_halves
from sparsewords.training.options import PRESETS, ModelOptions
from sparsewords.training.word2vec.model import new_weights, suits_halves

RECIPES = [(preset, method) for preset, recipes in PRESETS.items() for method in recipes]


@pytest.mark.parametrize(("preset", "method"), RECIPES)
def test_every_recipe_finds_the_topics(corpus_file, preset, method):
    sparsity = None if preset == "word2vec" else 0.7
    vectors = train(corpus_file, preset=preset, method=method, sparsity=sparsity, epochs=10, threads=2)
    assert topic_purity(vectors) > 0.95
    assert vectors.sparsity == pytest.approx(sparsity or 0, abs=0.005)


@pytest.mark.parametrize("method", ["cbow", "skipgram"])
@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("sparsity", [0.2, 0.9, 0.97])
def test_sparsity_is_reached_and_no_word_is_empty(corpus_file, method, nonnegative, sparsity):
    vectors = train(corpus_file, method=method, nonnegative=nonnegative, sparsity=sparsity, dim=50)
    assert vectors.sparsity == pytest.approx(sparsity, abs=0.005)
    assert dense(vectors).any(axis=1).all()
    assert (dense(vectors).min() >= 0) == nonnegative


@pytest.mark.parametrize("preset", [None, "fast", "turbo", "paper"])
def test_a_fixed_penalty_makes_more_zeros_as_it_grows(corpus_file, preset):
    steered = train(corpus_file, preset=preset, sparsity=0.8).metadata["training"]["final_l1"]
    weak, strong = (train(corpus_file, preset=preset, l1=steered * factor).sparsity for factor in (0.1, 3))
    assert weak < 0.8 < strong


def last_loss(vectors):
    """An untrained model has about 5. Purity cannot tell, as the spelling of these words gives their topics away."""
    return vectors.metadata["training"]["history"][-1]["loss"]


@pytest.mark.parametrize("options", [{"sparsity": 0}, {"sparsity": 0.5, "nonnegative": False}])
def test_turbo_makes_signed_vectors_too(corpus_file, options):
    vectors = train(corpus_file, preset="turbo", **options)
    assert dense(vectors).dtype == np.float32
    assert dense(vectors).min() < 0
    assert topic_purity(vectors) > 0.95
    assert last_loss(vectors) < 2.5


def test_turbo_learns_at_a_rate_whose_steps_float16_would_round_away(corpus_file):
    assert last_loss(train(corpus_file, preset="turbo", alpha=0.01, dim=40, epochs=60)) < 2.5


def test_only_the_presets_that_round_at_random_store_float16():
    halved = {
        preset for preset, method in RECIPES if suits_halves(ModelOptions(method=method, preset=preset).under_preset())
    }
    assert halved == ({"turbo", "fast", "recoded", "quality"} if converts_halves() else set())


def test_first_weights_do_not_depend_on_blocks_or_threads(monkeypatch):
    monkeypatch.setattr("sparsewords._core.matrices.BLOCK_VALUES", 21)
    weights = new_weights(11, ModelOptions(method="cbow", dim=7, threads=3).under_preset(), np.random.default_rng(0))
    first, second = np.random.default_rng(0).random((2, 11, 7), np.float32)
    np.testing.assert_allclose(weights.contexts[:, :7], (first - 0.5) / 7, atol=1e-7)
    np.testing.assert_allclose(weights.sums[:, :7], second / 100, atol=1e-7)


def test_no_penalty_gives_a_dense_matrix(corpus_file):
    vectors = train(corpus_file, sparsity=0)
    assert isinstance(vectors.matrix, np.ndarray)
    assert vectors.sparsity == 0
    assert topic_purity(vectors) > 0.95


@pytest.mark.parametrize("dim", [1, 2, 15, 17, 333])
def test_any_dimension_works(corpus_file, dim):
    vectors = train(corpus_file, dim=dim, epochs=1)
    assert vectors.dim == dim
    assert dense(vectors).any(axis=1).all()


def test_one_thread_and_a_seed_give_the_same_bytes(corpus_file, tmp_path):
    def saved(seed):
        train(corpus_file, seed=seed, epochs=2).save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    assert saved(1) == saved(1) != saved(2)


def test_paths_texts_tokens_and_iterators_agree(corpus_file, vectors):
    for corpus in (str(corpus_file), iter([corpus_file]), topic_lines(), (line.split() for line in topic_lines())):
        np.testing.assert_array_equal(dense(train(corpus)), dense(vectors))


def test_the_end_of_a_long_line_is_trained():
    vectors = train(CASES / "corpus/one_long_line.txt.gz", preset="word2vec", epochs=10)
    assert np.linalg.norm(vectors["lantern"]) > 5 * 0.5 / np.sqrt(40)  # five times the longest starting vector


def test_epochs_follow_the_corpus(corpus_file):
    epochs = [
        train(list(topic_lines(lines)), epochs=None, dim=8, preset="fast").metadata["training"]["epochs"]
        for lines in (500, 12_000)
    ]
    assert epochs[0] > epochs[1] > 5


def test_defaults_suit_a_small_corpus(corpus_file):
    with recorded_warnings() as messages:
        assert topic_purity(sw.train(corpus_file, dim=50)) > 0.95
    assert not messages


@pytest.mark.parametrize("words", [2, 3, 12])
@pytest.mark.parametrize(("preset", "method"), RECIPES)
def test_a_tiny_vocabulary_does_not_diverge(words, preset, method):
    lines = np.random.default_rng(0).choice(list("abcdefghijkl")[:words], (300, 30)).tolist()
    assert np.abs(dense(train(lines, preset=preset, method=method))).max() < 100


def test_callback_sees_the_run(corpus_file):
    seen = []
    train(corpus_file, callback=seen.append)
    steps = [progress for progress in seen if progress.stage == "training"]
    assert seen[0].stage == "reading"
    assert [step.fraction for step in steps] == sorted(step.fraction for step in steps)
    assert (steps[-1].fraction, steps[-1].epoch, steps[-1].seconds_left) == (1, 5, 0)
    assert steps[-1].loss < steps[0].loss
    assert steps[-1].sparsity == pytest.approx(0.5, abs=0.02)
    assert steps[-1].words_per_second > 0


@pytest.mark.parametrize("preset", [None, "fast", "turbo", "paper", "word2vec"])
def test_divergence_is_an_error(corpus_file, preset):
    with pytest.raises(sw.TrainingError, match="lower `alpha`"):
        train(corpus_file, preset=preset, alpha=1e5)


def test_a_collapsed_model_is_reported(corpus_file):
    with pytest.warns(sw.SparsewordsWarning, match="collapsed.*raise `epochs`"):
        sw.train(corpus_file, preset="word2vec", epochs=5, threads=1)


def test_dead_dimensions_are_reported(corpus_file):
    with recorded_warnings() as messages:
        sw.train(corpus_file, preset="paper", sparsity=0.999, epochs=1)
    assert any("dead dimensions" in message for message in messages)


@pytest.mark.parametrize(
    "options",
    [
        {"sparsity": 1},
        {"sparsity": 90},
        {"sparsity": float("nan")},
        {"sparsity": 0.5, "l1": 1},
        {"l1": -1},
        {"dim": 0},
        {"dim": 2.5},
        {"window": 0},
        {"negative": 0},
        {"epochs": 0},
        {"alpha": 0},
        {"threads": 0},
        {"seed": -1},
        {"method": "lda"},
        {"preset": "slow"},
        {"preset": "word2vec", "sparsity": 0.5},
        {"resume": True},
        {"tokenizer": "bpe"},
        {"encoding": "klingon"},
    ],
)
def test_bad_options_are_named_before_anything_is_read(options):
    def unread():
        pytest.fail("the corpus was read")
        yield

    with pytest.raises(sw.InputError, match=next(iter(options))):
        sw.train(unread(), **options)


def test_a_model_too_large_for_memory_is_refused(corpus_file, monkeypatch):
    monkeypatch.setattr("sparsewords._core.work.memory_limit", lambda: 2 * 10**9)
    with pytest.raises(sw.InputError, match=r"needs about \d\.\d GB.*lower `dim`"):
        train(corpus_file, dim=1_000_000)


def test_a_word_on_each_line_is_refused():
    with pytest.raises(sw.InputError, match="windows stop at line ends"):
        train(["one", "word", "each"])


def test_a_missing_file_is_found_before_the_others_are_read(corpus_file):
    seen = []
    with pytest.raises(sw.InputError, match=r"absent\.txt: no such file"):
        sw.train([corpus_file, Path("absent.txt")], callback=seen.append)
    assert not seen

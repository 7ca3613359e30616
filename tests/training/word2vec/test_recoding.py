from itertools import pairwise

import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_purity, train

import sparsewords as sw
from sparsewords._core.options import varied
from sparsewords._core.work import Interrupted
from sparsewords.training.options import PRESETS
from sparsewords.training.recoding import keep_strongest, share_out


def sizes(vectors):
    return np.count_nonzero(dense(vectors), axis=1)


@pytest.mark.parametrize("method", ["cbow", "skipgram"])
def test_the_default_trains_with_few_zeros_and_then_recodes(corpus_file, method):
    seen = []
    vectors = train(corpus_file, method=method, sparsity=0.9, callback=seen.append)
    assert vectors.metadata["training"]["recoded"]
    assert vectors.metadata["training"]["history"][-1]["sparsity"] == pytest.approx(0.5, abs=0.01)
    assert vectors.sparsity == pytest.approx(0.9, abs=0.005)
    assert sizes(vectors).min() > 0
    assert vectors.matrix.min() == 0
    assert topic_purity(vectors) > 0.95
    assert (seen[-1].stage, seen[-1].fraction) == ("recoding", 1)
    assert vectors.token_sparsity == pytest.approx(1 - np.average(sizes(vectors), weights=vectors.counts) / vectors.dim)


def test_dense_vectors_are_whitened_and_stay_dense(corpus_file):
    vectors = train(corpus_file, sparsity=0)
    assert (vectors.sparsity, vectors.metadata["training"]["recoded"]) == (0, True)
    assert topic_purity(vectors) > 0.95


@pytest.mark.parametrize("options", [{"sparsity": 0.6}, {"nonnegative": False}, {"sparsity": None, "l1": 0.1}])
def test_other_zeros_are_made_by_the_penalty(corpus_file, options):
    with recorded_warnings():
        vectors = train(corpus_file, **options)
    record = vectors.metadata["training"]
    assert not record["recoded"]
    assert vectors.sparsity == pytest.approx(record["history"][-1]["sparsity"], abs=0.02)
    assert topic_purity(vectors) > 0.95


@pytest.mark.parametrize("nonnegative", [False, True])
def test_each_row_keeps_its_number_of_nonzeros(nonnegative):
    kept = keep_strongest(np.random.default_rng(0).normal(size=(9, 8)).astype(np.float32), np.arange(9), nonnegative)
    assert np.count_nonzero(kept, axis=1).tolist() == list(range(9))
    assert (kept.min() >= 0) == nonnegative
    assert np.count_nonzero(keep_strongest(np.ones((9, 8), np.float32), np.arange(9), nonnegative)) == 36


def test_dimensions_recur_under_their_numbers_with_another_seed():
    random = np.random.default_rng(0)
    subjects = random.integers(800, size=(60, 25))
    lines = [[f"w{word}" for word in random.choice(subjects[line % 60], 10)] for line in range(12_000)]
    first, second = (train(lines, seed=seed, dim=50) for seed in (1, 2))
    assert sum(match.first == match.second for match in sw.compare(first, second).recurring) >= 30


def test_the_presets_differ_only_in_effort():
    for method in ("cbow", "skipgram"):
        recipes = [PRESETS[name][method] for name in ("turbo", "fast", "recoded", "quality")]
        for less, more in pairwise(recipes):
            assert less.defaults.epochs < more.defaults.epochs
            assert less.passes < more.passes
            assert less.atom_steps <= more.atom_steps
            assert varied(less, epochs=more.defaults.epochs, passes=more.passes, atom_steps=more.atom_steps) == more


@pytest.mark.parametrize(("dim", "width"), [(None, 20), (12, 12), (320, 320)])
def test_no_word_has_more_than_its_nonzeros(corpus_file, dim, width):
    with recorded_warnings():
        vectors = train(corpus_file, sparsity=None, nonzeros=4, dim=dim, preset="fast")
    assert (vectors.dim, sizes(vectors).max()) == (width, 4)
    assert sizes(vectors).min() > 0
    assert topic_purity(vectors) > 0.9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sparsity": 0.9}, "without `sparsity`"),
        ({"preset": "paper"}, "give it to sparsify"),
        ({"nonnegative": False}, "give it to sparsify"),
        ({"method": "glove"}, "does not take `nonzeros`"),
    ],
)
def test_what_nonzeros_cannot_go_with(corpus_file, options, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.train(corpus_file, nonzeros=4, **options)


def stop_midway(progress):
    if (progress.epoch or 0) >= 3:
        raise Interrupted(2)


@pytest.mark.parametrize(("first", "later"), [({"nonzeros": 4, "sparsity": None},) * 2, ({"preset": "quality"}, {})])
def test_a_run_resumes_exactly_under_the_preset_that_it_began_with(corpus_file, tmp_path, first, later):
    with recorded_warnings():
        with pytest.raises(Interrupted):
            train(corpus_file, checkpoint=tmp_path, callback=stop_midway, epochs=4, **first)
        resumed = train(corpus_file, checkpoint=tmp_path, resume=True, epochs=4, **later)
        np.testing.assert_array_equal(dense(resumed), dense(train(corpus_file, epochs=4, **first)))


@pytest.mark.parametrize(("mean", "dim"), [(30, 300), (1.5, 15), (7.3, 40)])
def test_values_are_shared_out_by_frequency(mean, dim):
    shares = share_out(10**7 // np.arange(1, 5001), mean, dim)
    assert shares.mean() == pytest.approx(mean, abs=0.01)
    assert 1 <= shares.min() <= shares.max() <= np.ceil(3 * mean)
    assert shares[:100].mean() > 1.5 * shares[-100:].mean()


def test_the_commands_state_the_zeros_by_tokens_too(command, corpus_file, tmp_path):
    model = tmp_path / "model"
    result = command("train", corpus_file, "-o", model, "--nonzeros", 4, "--epochs", 3, "--dim", 20, "--quiet")
    assert f"({sw.load(model).token_sparsity:.1%} by tokens)" in result.out
    assert command("info", model, "--json").json()["most_nonzeros"] == 4

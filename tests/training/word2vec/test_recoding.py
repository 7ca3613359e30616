import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_purity, train

import sparsewords as sw
from sparsewords._core.work import Interrupted
from sparsewords.training.recoding import share_out


@pytest.fixture
def enough_words(monkeypatch):
    monkeypatch.setattr("sparsewords.training.options.FEWEST_RECODED_WORDS", 200)


def sizes(vectors):
    return np.count_nonzero(dense(vectors), axis=1)


@pytest.mark.parametrize("method", ["cbow", "skipgram"])
def test_the_default_trains_with_few_zeros_and_then_recodes(corpus_file, enough_words, method):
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


def test_dense_vectors_are_whitened_and_stay_dense(corpus_file, enough_words):
    vectors = train(corpus_file, sparsity=0)
    assert (vectors.sparsity, vectors.metadata["training"]["recoded"]) == (0, True)
    assert topic_purity(vectors) > 0.95


@pytest.mark.parametrize(
    "options", [{"sparsity": 0.6}, {"nonnegative": False}, {"dim": 60}, {"sparsity": None, "l1": 0.1}]
)
def test_what_cannot_be_recoded_is_trained_as_under_quality(corpus_file, enough_words, options):
    with recorded_warnings():
        default, quality = (train(corpus_file, preset=preset, epochs=2, **options) for preset in (None, "quality"))
    np.testing.assert_array_equal(dense(default), dense(quality))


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
def test_a_run_resumes_exactly_under_the_preset_that_it_began_with(corpus_file, enough_words, tmp_path, first, later):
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

"""What holds for every method of training, on a corpus with planted topics."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_lines, topic_purity

import sparsewords as sw
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.options import METHODS

OPTIONS = {"dim": 48, "min_count": 1, "threads": 1, "seed": 3}
# GloVe learns nothing from pairs that never occur, so each line ends with stray words from another, as real text does.
LINES = [" ".join([line, *other.split()[:2]]) for line, other in pairwise(topic_lines(3000))]


def trained(corpus, method, **options):
    with recorded_warnings():
        return sw.train(corpus, method=method, **OPTIONS | options)


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method):
    return trained(LINES, method)


def test_neighbours_share_a_topic(model):
    assert topic_purity(model) > 0.9


def test_it_has_the_corpus_words_with_their_counts(model):
    assert dict(zip(model.words, model.counts.tolist(), strict=True)) == sw.count_words(LINES)
    assert model.counts.tolist() == sorted(model.counts.tolist(), reverse=True)
    assert dense(model).shape == (len(model), OPTIONS["dim"])
    assert np.isfinite(dense(model)).all()


def test_it_records_how_it_was_made(model, method):
    training = model.metadata["training"]
    assert {name: training[name] for name in OPTIONS} == OPTIONS
    assert (training["method"], training["tokens"]) == (method, sw.count_words(LINES).total())
    assert model.metadata["tokenizer"] == Tokenizer().settings()


def test_it_comes_back_from_a_file_and_from_a_pickle(model, tmp_path):
    model.save(tmp_path / "m")
    for copy in (sw.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert (copy.words, copy.metadata) == (model.words, model.metadata)
        np.testing.assert_array_equal(dense(copy), dense(model))


def test_an_encoded_corpus_gives_the_same(model, method, tmp_path):
    sw.encode_corpus(LINES, tmp_path / "corpus", min_count=1)
    np.testing.assert_array_equal(dense(trained(tmp_path / "corpus", method)), dense(model))


def test_it_reports_progress_and_leaves_out_rare_words(method):
    seen = []
    vectors = trained([*LINES[:100], "aa1 once"], method, min_count=2, threads=2, callback=seen.append)
    assert "once" not in vectors
    assert (seen[0].stage, seen[-1].fraction) == ("reading", 1)


@pytest.mark.parametrize("option", ["dim", "min_count", "threads", "seed"])
def test_a_bad_option_is_refused_by_name_before_reading(method, option):
    def unread():
        pytest.fail("the corpus was read")
        yield

    with pytest.raises(sw.InputError, match=f"`{option}` must be"):
        trained(unread(), method, **{option: -1})

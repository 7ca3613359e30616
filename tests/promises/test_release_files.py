"""The files that release a815f5c saved give the answers that it gave. Add a release's files; never change one."""

import json
import pickle
import shutil

import numpy as np
import pytest
from helpers import DATA, dense, recorded_warnings, train

import sparsewords as sw

FOLDER = DATA / "releases/a815f5c"
ANSWERS = json.loads((FOLDER / "answers.json").read_text("utf-8"))
TEXTS = ["otter by the weir", "warm rye loaf", "a late train", "ticket for the ferry"]
RUN = {"preset": "quality", "dim": 16, "sparsity": 0.6, "epochs": 8, "seed": 1}


def load(name):
    return sw.load(FOLDER / f"{name}.safetensors")


@pytest.mark.parametrize("name", ANSWERS["vectors"])
def test_every_word_has_its_vector(name):
    vectors = load(name)
    assert vectors.words == list(ANSWERS["vectors"][name])
    assert dense(vectors).tolist() == list(ANSWERS["vectors"][name].values())


def test_queries():
    vectors = load("sparse")
    assert vectors.name_of(0) == ANSWERS["name_of_0"]
    assert vectors.counts.tolist() == ANSWERS["counts"]
    assert dict(vectors.most_similar("Otter", topn=3)) == pytest.approx(dict(ANSWERS["neighbours_of_otter"]), abs=1e-5)
    assert vectors.explain("otter", "heron").cosine == pytest.approx(ANSWERS["cosine_of_otter_and_heron"], abs=1e-5)
    np.testing.assert_allclose(vectors.embed(TEXTS).toarray(), ANSWERS["embedded"], atol=1e-5)


def test_the_dictionary():
    codes = load("coded")
    decoded = codes.decode(codes.encode(load("dense")["otter"]))
    np.testing.assert_allclose(decoded, ANSWERS["otter_encoded_and_decoded"], atol=1e-4)


def test_predictions():
    classifier = sw.load_classifier(FOLDER / "classifier.safetensors")
    assert classifier.predict(TEXTS) == ANSWERS["predictions"]
    np.testing.assert_allclose(classifier.predict_proba(TEXTS), ANSWERS["probabilities"], atol=1e-5)


def test_the_encoded_corpus_trains_as_its_text_does():
    from_ids = train(FOLDER / "corpus.safetensors", **RUN)
    from_text = train(FOLDER / "corpus.txt", **RUN)
    assert from_ids.words == from_text.words
    np.testing.assert_array_equal(dense(from_ids), dense(from_text))


def test_the_checkpoint_goes_on_from_where_it_stopped(tmp_path):
    shutil.copytree(FOLDER / "run", tmp_path / "run")
    history = load("run/checkpoint").metadata["training"]["history"]
    reports = []
    vectors = train(FOLDER / "corpus.txt", checkpoint=tmp_path / "run", resume=True, callback=reports.append, **RUN)
    assert min(report.epoch for report in reports if report.stage == "training") == 5
    assert vectors.metadata["training"]["history"][: len(history)] == history
    river = {"heron", "reed", "weir", "ferry", "eel", "marsh", "trout", "bank", "current", "willow", "oar"}
    assert vectors.most_similar("otter")[0].word in river


def test_the_checkpoint_reads_its_corpus_as_the_release_did(tmp_path):
    """Today the first line would be taken for a tag, and the corpus would seem to have changed."""
    shutil.copytree(FOLDER / "run", tmp_path / "run")
    first, rest = (FOLDER / "corpus.txt").read_text("utf-8").split("\n", 1)
    (tmp_path / "a.html").write_text(f"<{first}>\n{rest}", "utf-8")
    vectors = train(tmp_path / "a.html", checkpoint=tmp_path / "run", resume=True, **RUN)
    assert vectors.metadata["tokenizer"] == {"rule": "words", "version": 1}
    assert vectors.counts.tolist() == load("run/checkpoint").counts.tolist()


def test_pickled_estimators():
    with recorded_warnings():  # scikit-learn warns of a pickle from another of its versions
        classifier, on_codes, on_dense = pickle.loads((FOLDER / "estimators.pickle").read_bytes())
    expected = ANSWERS["estimators"]
    np.testing.assert_allclose(classifier.predict_proba(TEXTS), expected["probabilities"], atol=1e-5)
    np.testing.assert_allclose(on_codes.transform(TEXTS).toarray(), expected["embedded"], atol=1e-5)
    np.testing.assert_allclose(on_dense.transform(TEXTS).toarray(), expected["embedded_dense"], atol=1e-5)
    assert on_codes.get_feature_names_out().tolist() == expected["feature_names"]
    np.testing.assert_array_equal(on_codes.vectors_.dictionary, load("coded").dictionary)
    assert classifier.explain(TEXTS[1]).label == "bakery"
    assert set(classifier.fit(TEXTS, list("abab")).predict(TEXTS)) <= {"a", "b"}

"""A pickle holds a model's native file, so it opens wherever that does."""

import copy
import pickle
import pickletools

import numpy as np
import pytest
from helpers import DATA, dense, recorded_warnings, tickets

import sparsewords as sw
from sparsewords.sklearn import MaskClassifier, TextEmbedder

FOLDER = DATA / "versions"
TEXTS = ["aa1 biling dd1", "aa1 aa2 Social Security"]
MODELS = {
    "codes-1": (sw.load, lambda codes: dense(codes.decode())),
    "vectors-2": (sw.load, lambda codes: codes.encode(dense(sw.load(FOLDER / "vectors-1.safetensors"))).toarray()),
    "classifier-2": (sw.load_classifier, lambda model: np.c_[model.predict_proba(TEXTS), model.confidence(TEXTS)]),
    "study-1": (sw.load_study, lambda study: study.transform(TEXTS).toarray()),
    "study-2": (sw.load_study, lambda study: study.transform(TEXTS).toarray()),
}


def own_modules(pickled):
    """The package's modules that a pickle names."""
    strings = (argument for _, argument, _ in pickletools.genops(pickled) if isinstance(argument, str))
    return {text for text in strings if text.startswith("sparsewords.")}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_pickled_as_its_file(name):
    load, answers = MODELS[name]
    model = load(FOLDER / f"{name}.safetensors")
    pickled = pickle.dumps(model)
    assert b"format_version" in pickled
    assert own_modules(pickled) == {type(model).__module__}
    for twin in (pickle.loads(pickled), copy.copy(model), copy.deepcopy(model)):
        np.testing.assert_array_equal(answers(twin), answers(model))


def test_an_estimator_names_no_inner_class(vectors):
    texts, labels = tickets(60, 0)
    fitted = MaskClassifier(vectors=vectors, epochs=1).fit(texts, labels), TextEmbedder(vectors).fit(texts)
    pickled = pickle.dumps(fitted)
    assert own_modules(pickled) == {"sparsewords.sklearn", sw.Classifier.__module__, sw.WordVectors.__module__}
    classifier, embedder = pickle.loads(pickled)
    np.testing.assert_array_equal(classifier.predict_proba(texts), fitted[0].predict_proba(texts))
    assert (embedder.transform(texts) != fitted[1].transform(texts)).nnz == 0


def test_damage_is_noticed(vectors):
    pickled = bytearray(pickle.dumps(vectors))
    pickled[pickled.index(b"aa1")] ^= 1
    with pytest.raises(sw.InputError, match="the pickled model: the file is damaged"):
        pickle.loads(pickled)


def test_what_the_second_release_pickled_answers_as_it_did():
    with recorded_warnings():  # scikit-learn warns of a pickle from another of its versions
        estimator, expected = pickle.loads((DATA / "releases/d3079cd/estimator.pickle").read_bytes())
    assert estimator.predict(TEXTS) == expected["labels"]
    np.testing.assert_allclose(estimator.predict_proba(TEXTS), expected["probabilities"], atol=1e-5)
    np.testing.assert_allclose(estimator.confidence(TEXTS), expected["confidence"], atol=1e-5)
    again = pickle.loads(pickle.dumps(estimator))
    np.testing.assert_allclose(again.confidence(TEXTS), expected["confidence"], atol=1e-5)


def test_metadata_that_json_cannot_hold_is_kept(vectors, classifier):
    for model in map(copy.copy, (vectors, classifier)):
        model.metadata = model.metadata | {"score": np.float32(0.5), 3: (FOLDER,)}
        assert pickle.loads(pickle.dumps(model)).metadata == model.metadata


def test_a_shallow_copy_shares_its_matrix(vectors):
    assert copy.copy(vectors).rows is vectors.rows
    assert copy.deepcopy(vectors).rows is not vectors.rows

"""Things that programs do with the release's objects, beyond calling their methods."""

import copy
import pickle

import numpy as np
import pytest

import sparsewords as sw
from sparsewords._core.display import Results


def test_assigned_attributes_are_saved_and_edited(tmp_path):
    vectors = sw.WordVectors(["a", "b"], np.eye(2))
    vectors.words = ["mill", "reed"]
    vectors.counts = np.array([5, 3])
    vectors.metadata = {"source": "letters"}
    vectors.metadata["names"] = {"0": "milling"}
    vectors.edit(names={1: "river"}).save(tmp_path / "m")
    loaded = sw.load(tmp_path / "m", limit=1e6)
    assert (loaded.words, loaded.counts.tolist()) == (["mill", "reed"], [5, 3])
    assert loaded.metadata == {"source": "letters", "names": {"0": "milling", "1": "river"}}
    assert loaded.name_of("0") == "milling"


def test_a_subclass_and_its_own_attributes_survive():
    class Mine(sw.WordVectors):
        pass

    vectors = Mine(["a", "b"], np.eye(2))
    vectors.source = "letters"
    assert type(vectors.edit(drop=[0])) is Mine
    assert copy.copy(vectors).source == "letters"


def test_a_classifier_takes_new_labels_and_edited_vectors(classifier):
    changed = copy.copy(classifier)
    changed.labels = [label.upper() for label in classifier.labels]
    assert changed.explain("aa1 aa2").label == changed.predict(["aa1 aa2"])[0] == "BILLING"
    changed.vectors = classifier.vectors.edit(drop=range(classifier.vectors.dim))
    assert changed.predict_proba(["aa1 aa2"]).max() < classifier.predict_proba(["aa1 aa2"]).max()


@pytest.mark.parametrize(
    ("module", "kind"), [("display", Results), ("progress", sw.Progress), ("errors", sw.UnknownWordError)]
)
def test_pickles_find_classes_that_have_moved(module, kind):
    assert pickle.loads(f"csparsewords.{module}\n{kind.__name__}\n.".encode()) is kind


def test_a_users_own_tokenizer_rule_warns_and_still_embeds():
    with pytest.warns(sw.SparsewordsWarning, match="'spacy' in the metadata is not one of this package's"):
        vectors = sw.WordVectors(["Mill", "reed"], np.eye(2), metadata={"tokenizer": {"rule": "spacy"}})
    assert vectors.embed(["Mill"]).toarray().tolist() == [[1, 0]]

"""A file of each released format version still opens, and answers as it did. Add files here; never change one."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, dense, train

import sparsewords as sw
from sparsewords.io.container import VERSIONS

FOLDER = DATA / "versions"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", [f"{kind}-{n}" for kind, latest in VERSIONS.items() for n in range(1, latest + 1)])
def test_old_files_open(name):
    if name.startswith("corpus"):
        vectors = train(FOLDER / f"{name}.safetensors", method="ppmi", epochs=None)
        np.testing.assert_array_equal(dense(vectors), dense(train(FOLDER / "corpus.txt", method="ppmi", epochs=None)))
        return
    vectors, expected = sw.load(FOLDER / f"{name}.safetensors"), ANSWERS[name]
    assert len(vectors) == expected["words"]
    assert vectors["aa1"].tolist() == expected["aa1"]
    if "names" in expected:
        assert vectors.metadata["names"] == expected["names"]
    if name.startswith("classifier"):
        chances = sw.load_classifier(FOLDER / f"{name}.safetensors").predict_proba(["aa1 bb2 dd3 aa1!"])[0]
        np.testing.assert_allclose(chances, expected["probabilities"], atol=1e-5)


def test_a_classifier_of_version_2_answers_as_it_did():
    classifier, expected = sw.load_classifier(FOLDER / "classifier-2.safetensors"), ANSWERS["classifier-2"]
    text = "aa1 biling dd1"
    assert classifier.predict([text]) == [expected["labels"]]
    # The record is of the word that "biling" is read as, and a respelled word has less confidence than that.
    assert classifier.confidence(["aa1 billing dd1"])[0] == pytest.approx(expected["confidence"], abs=1e-5)
    assert [share.name for share in classifier.explain(text).dimensions] == expected["dimensions"]


def test_an_old_study_answers_as_it_did():
    study, expected = sw.load_study(FOLDER / "study-1.safetensors"), ANSWERS["study-1"]
    assert [theme.name for theme in study.themes] == expected["themes"]
    assert study.passages("farming")[0].marked == expected["passage"]
    table = pd.DataFrame(study.table())
    assert table.filter(like="theme_0_").iloc[:, 0].groupby(table.party).mean().to_dict() == pytest.approx(
        expected["means"]
    )
    assert study.transform(["aa1 aa2 Social Security"]).toarray()[0] == pytest.approx(expected["shares"], abs=1e-5)
    assert [group.uses for group in study.usage("energy", by="party")] == expected["uses"]


def test_a_study_of_version_2_keeps_its_cells_its_order_of_dates_and_its_tokenizer():
    study, expected = sw.load_study(FOLDER / "study-2.safetensors"), ANSWERS["study-2"]
    assert study.table()["text"][:3] == expected["texts"]
    assert list(study.trend("sent", step="month")[0].sizes) == ["2021-01", "2021-02", "2021-03"]
    assert study.transform(expected["texts"][:1]).toarray()[0] == pytest.approx(expected["shares"], abs=1e-5)


def test_an_old_dictionary_encodes_and_decodes():
    codes, original = sw.load(FOLDER / "codes-1.safetensors"), sw.load(FOLDER / "vectors-1.safetensors")
    np.testing.assert_allclose(codes.encode(original["aa1"]), ANSWERS["codes-1"]["aa1"], atol=1e-3)
    np.testing.assert_allclose(codes.decode()["aa1"], ANSWERS["codes-1"]["decoded"], atol=1e-5)


def test_a_dictionary_of_version_2_encodes_as_it_did():
    codes, original = sw.load(FOLDER / "vectors-2.safetensors"), sw.load(FOLDER / "vectors-1.safetensors")
    np.testing.assert_allclose(codes.encode(original["aa1"] + 0.01), ANSWERS["vectors-2"]["aa1"], atol=1e-3)


@pytest.mark.parametrize(("options", "version"), [({"sparsity": 0.8}, 1), ({"nonzeros": 10}, 2)])
def test_vectors_get_the_earliest_version_that_can_hold_them(options, version, tmp_path):
    vectors = sw.WordVectors(map(str, range(200)), np.random.default_rng(0).normal(size=(200, 20)))
    sw.sparsify(vectors, method="rotate", **options).save(tmp_path / "codes")
    assert f'format_version\\": {version}'.encode() in (tmp_path / "codes").read_bytes()


def test_an_old_checkpoint_resumes(tmp_path):
    shutil.copy(FOLDER / "checkpoint-1.safetensors", tmp_path / "checkpoint.safetensors")
    before = sw.load(tmp_path / "checkpoint.safetensors").metadata["training"]["history"]
    options = {"preset": "quality", "dim": 8, "sparsity": 0.5, "window": 2}
    seen = []
    vectors = train(FOLDER / "corpus.txt", checkpoint=tmp_path, resume=True, callback=seen.append, **options)
    fractions = [progress.fraction for progress in seen if progress.stage == "training"]
    assert (fractions[0], fractions[-1]) == (pytest.approx(0.505, abs=0.002), 1)  # The file was saved halfway.
    history = vectors.metadata["training"]["history"]
    assert history[: len(before)] == before
    # The loss began at 5.07, and would be back there if the saved weights had been lost.
    assert history[len(before)]["loss"] < before[-1]["loss"]
    assert len(vectors) == ANSWERS["checkpoint-1"]["words"]

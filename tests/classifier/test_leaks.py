"""Copies of a text stay on one side of a split, and training texts stay out of shared vectors."""

import numpy as np
import pytest
from helpers import tickets
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw
from sparsewords.classifier.dataset import development_rows, first_copies, fold_numbers
from sparsewords.sklearn import MaskClassifier


def random_rows():
    """Each text comes four times, with small differences, and its label is random."""
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{number}" for number in random.integers(1000, size=8)) for _ in range(200)]
    labels = random.integers(2, size=200).tolist()
    return [*texts, *texts, *map(str.upper, texts), *(text + " ." for text in texts)], labels * 4


def test_random_labels_score_by_chance():
    assert sw.train_classifier(*random_rows(), dim=32, threads=1).metadata["training"]["dev"]["accuracy"] < 0.8
    assert np.mean([score.accuracy for score in sw.cross_validate(*random_rows(), folds=3, dim=32, threads=1)]) < 0.62


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3)), min_size=100, max_size=150))
def test_no_text_is_on_both_sides(rows):
    texts, labels = np.array(rows).T
    copies = first_copies([str(text)] for text in texts)
    is_dev = development_rows(labels, copies, np.random.default_rng(0))
    assert not set(texts[is_dev]) & set(texts[~is_dev])
    assert set(labels[~is_dev]) == set(labels)
    folds = fold_numbers(labels, copies, 3, np.random.default_rng(0))
    assert len(set(zip(texts, folds, strict=True))) == len(set(texts))


def test_too_few_different_texts_for_the_folds():
    with pytest.raises(sw.InputError, match="3 folds need as many different texts, and there are 2"):
        sw.cross_validate(["late", "card"] * 9, ["post", "bank"] * 9, folds=3)


def test_vectors_from_a_classifier_hold_none_of_its_texts(command, tmp_path):
    classifier = sw.train_classifier(*tickets(120), examples=3, dim=8, epochs=1)
    classifier.save(tmp_path / "c")
    example = classifier.metadata["examples"][0]["text"].encode()
    assert example in (tmp_path / "c").read_bytes()
    sw.load(tmp_path / "c").save(tmp_path / "loaded")
    command("convert", tmp_path / "c", tmp_path / "converted", "--format", "native")
    command("edit", tmp_path / "c", "-o", tmp_path / "edited", "--drop", 0)
    for name in ("loaded", "converted", "edited"):
        assert example not in (tmp_path / name).read_bytes()


def test_the_estimator_can_keep_no_examples():
    assert MaskClassifier(examples=0, dim=8, epochs=1).fit(*tickets(120)).classifier_.metadata["examples"] == []


def test_the_kept_examples_are_cut_short():
    texts, labels = tickets(600)
    texts = [f"{text} {'.' * 1000} secret{row}" for row, text in enumerate(texts)]
    examples = sw.train_classifier(texts, labels, examples=20, threads=1).metadata["examples"]
    assert len(examples) == 20
    assert "secret" not in str(examples)

"""Typing errors, confidence, explanations, top words, weights and the audit."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, DESK, desk, tickets, topic_word
from sklearn.calibration import calibration_curve

import sparsewords as sw
from sparsewords.classifier.network import Speller
from sparsewords.classifier.scores import score_answers
from sparsewords.sklearn import MaskClassifier
from sparsewords.text.vocabulary import Vocabulary

WORDS = {"card": 9, "transfer": 5, "cart": 3, "the": 2, "überweisung": 2, "transfers": 0, "图书馆员": 1, "marcel": 0}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("trgansfer", "transfer"),
        ("tarnsfer", "transfer"),
        ("ransfer", "transfer"),
        ("transfet", "transfer"),
        ("transferring", "transfer"),
        ("carx", "card"),  # It is as near to "cart", which is rarer.
        ("crd", "card"),
        ("teh", "the"),
        ("uberweisung", "überweisung"),
        ("thy", None),  # A short word has too many neighbours.
        ("hard", None),
        ("marcle", "marcel"),
        ("parcel", None),  # Training never showed "marcel", and the first letters differ.
        ("card7", None),
        ("transatlantic", None),
        ("图书馆长", None),
    ],
)
def test_spelling(typed, meant):
    row = Speller(Vocabulary(WORDS, list(WORDS.values()))).row_of(typed)
    assert (None if row < 0 else list(WORDS)[row]) == meant


def test_a_mistyped_text_is_answered_like_the_clean_one(desk_classifier):
    clean, mistyped = desk_classifier.predict_proba(["my transfer is pending", "my trgansfer is pendign zebra"])
    np.testing.assert_allclose(mistyped, clean, rtol=1e-4)
    explanation = desk_classifier.explain("my trgansfer zebra")
    assert explanation.read_as == {"trgansfer": "transfer"}
    assert explanation.unknown_words == ["zebra"]
    assert explanation.shown(explanation.terms[0].word) == "trgansfer, read as transfer"


def test_a_word_that_is_typed_in_two_ways_is_shown_in_both(desk_classifier):
    assert desk_classifier.explain("Transfer my trgansfer").shown("transfer") == "transfer/trgansfer, read as transfer"


def test_a_label_in_another_case_is_the_same_label(desk_classifier):
    assert desk_classifier.test(["refund my money"], ["Refund"]).accuracy == 1


def test_a_rare_word_may_be_spelled_like_one_that_training_never_shows():
    texts, labels = desk(2100)
    texts[0] += " giraffx"
    words = [*{word for text in texts[1:] for word in text.split()}, "giraffe"]
    vectors = sw.WordVectors(sorted(words), np.random.default_rng(0).normal(size=(len(words), 20)))
    model = sw.train_classifier(texts, labels, vectors=vectors, sparsity=0.5, epochs=2, threads=1)
    assert model.explain("card giraffx").read_as == {"giraffx": "giraffe"}
    assert model.test(*desk(seed=1)).accuracy > 0.95


def test_confidence_is_low_for_texts_that_fit_no_label(desk_classifier):
    fitting = desk_classifier.confidence(desk(100, seed=1)[0])
    strange = desk_classifier.confidence(["hello thanks", "money makes every giraffe climb volcanoes", "zebra", ""])
    assert 0 <= strange.min() <= strange.max() < np.quantile(fitting, 0.05) <= fitting.max() <= 1


def test_words_that_training_never_showed_get_a_warning(classifier):
    text = f"{topic_word(0, 22)} {topic_word(0, 23)}"
    with pytest.warns(sw.SparsewordsWarning, match="1 text had no word of the training texts"):
        assert classifier.predict([text]) == ["billing"]
    assert classifier.predict([text], abstain=0.01) == [None]


def test_abstaining_refuses_about_the_share_asked_for(vectors):
    model = sw.train_classifier(*tickets(), vectors=vectors, dev=tickets(400, seed=1), threads=1)
    assert model.predict(tickets(400, seed=1)[0], abstain=0.2).count(None) == pytest.approx(80, abs=3)
    assert model.predict(tickets(400, seed=2)[0], abstain=0.2).count(None) == pytest.approx(80, abs=30)
    with pytest.raises(sw.InputError, match="`abstain` must be a number"):
        model.predict(["aa1"], abstain=1)


def test_a_released_classifier_has_confidence_but_no_cut_off():
    model = sw.load_classifier(DATA / "versions/classifier-1.safetensors")
    whole, half = model.confidence(["aa1", "aa1 zebra"])
    assert half == pytest.approx(whole / 2)
    assert model.top_words(model.labels[0])
    with pytest.raises(sw.InputError, match="train it again"):
        model.predict(["aa1"], abstain=0.1)


def test_calibration_and_coverage():
    probabilities = np.random.default_rng(0).uniform(0.31, 1, 500)
    is_right = np.random.default_rng(1).random(500) < probabilities**2
    score = score_answers([[int(right)] for right in is_right], [[1]] * 500, [1] * 500, probabilities, probabilities)
    accuracies, means = calibration_curve(is_right, probabilities, n_bins=10)
    assert [part.accuracy for part in score.calibration] == pytest.approx(accuracies)
    rows = [part.rows for part in score.calibration]
    assert score.calibration_error == pytest.approx(np.average(abs(accuracies - means), weights=rows))
    assert score.coverage[0].accuracy == score.accuracy
    assert score.coverage[-1].accuracy == is_right[probabilities > np.median(probabilities)].mean()


def test_why_this_label_and_not_that(desk_classifier):
    text = "refund money card please"
    explanation = desk_classifier.explain(text, against="card")
    probabilities = dict(zip(desk_classifier.labels, desk_classifier.predict_proba([text])[0], strict=True))
    total = explanation.baseline + sum(score for _, score in explanation.contributions)
    assert total == pytest.approx(np.log(probabilities["refund"] / probabilities["card"]), abs=0.05)
    assert (explanation.label, explanation.against, explanation.contributions[-1].word) == ("refund", "card", "card")
    with pytest.raises(sw.InputError, match="two different labels"):
        desk_classifier.explain(text, label="card", against="card")


def test_a_pair_is_shown_as_a_pair():
    texts, labels = ["dog bites man", "man bites dog"] * 100, ["dull", "news"] * 100
    explanation = sw.train_classifier(texts, labels, dim=8, sparsity=0.5, threads=1).explain("man bites dog")
    assert {term for term, _ in explanation.terms[:2]} == {"man bites", "bites dog"}
    assert sum(dict(explanation.terms).values()) == pytest.approx(sum(dict(explanation.contributions).values()))


def test_readable_vectors_name_the_dimensions_that_decided(classifier, desk_classifier):
    dimensions = classifier.explain("aa1 aa2 dd3 ee4").dimensions
    assert [word[:2] for word in dimensions[0].name.split(", ")] == ["aa"] * 3
    assert dimensions[0].score == max(share.score for share in dimensions) > 0
    assert desk_classifier.explain("refund").dimensions == []


def test_top_words_are_words_of_the_labels_texts(desk_classifier):
    for label, words in DESK.items():
        found = [word for word, _ in desk_classifier.top_words(label, topn=50)]
        assert set(found[:5]) == set(words)
        assert not set(found) & {word for other in DESK if other != label for word in DESK[other]}


def test_top_words_need_no_matrix_of_words_by_labels():
    texts = [f"a{label} b{label} c{label}" for label in range(1500)] * 2
    model = sw.train_classifier(texts, [*range(1500)] * 2, dim=8, mask="none", epochs=1, pairs=False, threads=1)
    tracemalloc.start()
    found = {word for label in range(0, 1500, 50) for word, _ in model.top_words(label)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found
    assert all(int(word[1:]) % 50 == 0 for word in found)
    assert peak < 4 * 4500 * 1500


def test_weights_settle_a_conflict():
    texts, labels = ["maybe"] * 100 + ["no"] * 100, ["rare"] * 30 + ["common"] * 170
    weights = [9 if label == "rare" else 1 for label in labels]
    assert sw.train_classifier(texts, labels, dim=50, threads=1).predict(["maybe"]) == ["common"]
    assert MaskClassifier(dim=50, threads=1).fit(texts, labels, sample_weight=weights).predict(["maybe"]) == ["rare"]


def test_a_weight_of_zero_leaves_the_row_out():
    texts, labels = desk(60)
    options = {"dim": 20, "epochs": 2, "threads": 1}
    model = sw.train_classifier([*texts, "zebra"], [*labels, "odd"], sample_weight=[2] * 60 + [0], **options)
    expected = sw.train_classifier(texts, labels, **options).predict_proba(texts)
    np.testing.assert_array_equal(model.predict_proba(texts), expected)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, float("nan")], ["a", "b"]])
def test_bad_weights(weights):
    with pytest.raises(sw.InputError, match="weight"):
        sw.train_classifier(["a", "b"], ["x", "y"], sample_weight=weights)


def test_the_audit_finds_flipped_labels():
    texts, labels = desk()
    flipped = {row: labels[row] for row in range(0, 300, 30)}
    for row in flipped:
        labels[row] = next(label for label in DESK if label != labels[row])
    suspects = sw.audit_labels(texts, labels, folds=3, dim=30, threads=1)
    assert {suspect.row: suspect.suggested for suspect in suspects[:10]} == flipped
    table = pd.DataFrame(suspects)
    assert list(table) == ["row", "label", "suggested", "score"]
    assert table.score.is_monotonic_decreasing
    assert table.label.tolist() == [labels[row] for row in table.row]


@pytest.mark.parametrize("name", ["classifier", "desk_classifier", "multi_classifier"])
def test_files_and_pickles_keep_everything(request, name, tmp_path):
    model = request.getfixturevalue(name)
    texts = ["aa1 trgansfer pending card", "bb2 dd3 refund"]
    model.top_words()
    model.save(tmp_path / "m")
    for again in sw.load_classifier(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert again.predict(texts, abstain=0.1) == model.predict(texts, abstain=0.1)
        assert again.predict(texts) == model.predict(texts)
        assert again.explain(texts[0]) == model.explain(texts[0])
        assert again.top_words(model.labels[0]) == model.top_words(model.labels[0])
        np.testing.assert_array_equal(again.confidence(texts), model.confidence(texts))


def test_development_rows_keep_words_that_only_the_vectors_know():
    random = np.random.default_rng(0)
    words = [f"w{row}" for row in range(200)]
    labels = np.arange(200) % 2
    vectors = sw.WordVectors(words, random.normal(size=(200, 6)) + 6 * labels[:, None] - 3)
    model = sw.train_classifier(words, labels, vectors=vectors, preset="paper", mask="none", epochs=30, threads=1)
    assert model.metadata["training"]["dev"]["accuracy"] == 1


def test_only_the_rows_that_are_learned_from_size_the_recipe():
    texts, labels = desk(40)
    alone, with_dev = (
        sw.train_classifier(texts, labels, dev=dev, dim=8, epochs=1, mask="none").metadata["training"]["factor_gain"]
        for dev in (None, desk(400, seed=1))
    )
    assert alone == with_dev == pytest.approx(0.6 * sum(len(set(text.split())) for text in texts) / 500_000)


def test_development_texts_with_no_known_word_do_not_lower_the_cut_off():
    texts, labels = desk(100, seed=1)
    dev = texts + ["qqqqqq"] * 100, labels * 2
    classifier = sw.train_classifier(*desk(200), dev=dev, dim=8, epochs=2, mask="none")
    assert 40 <= classifier.predict(texts, abstain=0.5).count(None) <= 55

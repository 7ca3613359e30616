"""A classifier in use: when it does not know, when it is retrained, and when few rows have labels."""

import csv
import random

import numpy as np
import pytest
from helpers import DESK, desk, recorded_warnings
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import sparsewords as sw
from sparsewords.classifier import teaching
from sparsewords.classifier.choosing import compare_answers, mcnemar, most_telling
from sparsewords.classifier.confidence import without_courtesies
from sparsewords.classifier.scores import wilson
from sparsewords.sklearn import MaskClassifier

SMALL = {"dim": 24, "sparsity": 0.5, "threads": 1}
LOGIN = [f"{a} {b} please" for a in ("password", "login", "locked") for b in ("forgotten", "reset", "username")] * 3


def write(path, *columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([["text", "label"], *zip(*columns, strict=True)])
    return path


@pytest.fixture(scope="module")
def model():
    return sw.train_classifier(*desk(), **SMALL)


# --- No answer.


def test_every_way_in_gives_no_answer_to_unknown_words(model):
    with recorded_warnings():
        assert model.predict(["zzz qqq", "refund twice"]) == [None, "refund"]
        assert model.explain("zzz qqq").label is None
        for label in DESK:  # One of them is the commonest.
            assert model.test(["zzz qqq"], [label]).accuracy == 0
        estimator = MaskClassifier(**SMALL).fit(*desk())
        assert estimator.predict(["zzz qqq"])[0] in DESK
    assert estimator.confidence(["zzz qqq"]).tolist() == [0]


def test_a_real_word_is_respelled_only_where_its_neighbours_agree():
    frames = [
        "please cancel it",
        "i want to cancel",
        "i have a certain dance card",
        "my offer is late",
        "i have a card",
    ]
    rows = [
        (f"{frame} {end}", "stop" if "cancel" in frame else "other")
        for frame in frames
        for end in "abcdefghijklmnopqrstuvwxyz"
    ]
    model = sw.train_classifier(*zip(*rows, strict=True), **SMALL)
    assert model.explain("i have cancer").unknown_words == ["cancer"]
    assert model.explain("i want to cancer").read_as == {"cancer": "cancel"}
    assert model.explain("i have cancxl").read_as == {"cancxl": "cancel"}
    right, mistyped = model.confidence(["please cancel it", "please cancle it"])
    assert mistyped < 0.9 * right
    assert model.predict(["cancle"], abstain=0.001) == [None]


@pytest.mark.parametrize(
    "frame",
    [
        "Hi, {} Thanks",
        "Hi {} thank you!",
        "Dear Mr. Smith,\n{}\n\nBest regards,\nA. Customer\nAcme",
        "{}\n\nAcme Ltd\n+1 555",
    ],
)
def test_greetings_and_signatures_change_no_answer(model, frame):
    assert without_courtesies(frame.format("where is my card"))[0] == "where is my card"
    texts = [text for text in desk(60, seed=1)[0] if "hello" not in text and "thanks" not in text]
    wrapped = list(map(frame.format, texts))
    assert (model.confidence(wrapped) >= model.confidence(texts) - 1e-5).all()
    assert model.predict(wrapped) == model.predict(texts)


def test_thanks_stay_where_they_decide_the_label():
    rows = [
        (f"that is {word} {end}", end) for word in ["fine", "good", "it", "all", "odd"] for end in ("thanks", "why")
    ] * 3
    model = sw.train_classifier(*zip(*rows, strict=True), **SMALL)
    assert model.predict(["that is good thanks"]) == ["thanks"]
    assert without_courtesies("it failed thanks to you")[0] == "it failed thanks to you"


def test_a_message_after_thanks_is_no_signature(model):
    text = "plastic thanks but refund my money charged twice"
    assert model.explain(text).text == text
    assert model.predict([text]) == ["refund"]


def test_few_development_rows_vouch_for_no_high_accuracy(model):
    with pytest.raises(sw.InputError, match=r"30 development rows can vouch for 96\.8% at most"):
        model.predict(["refund"], accuracy=0.98)


def test_abstaining_by_accuracy(command, tmp_path):
    texts, labels = desk(1500)
    vague = [f"please help {word}" for word in ("today", "again", "still", "about", "why", "my")]
    draw = random.Random(0)
    texts += [f"{draw.choice(vague)} {draw.choice(vague)} {draw.choice(vague)}" for _ in range(500)]
    labels += [draw.choice(list(DESK)) for _ in range(500)]
    sw.train_classifier(texts, labels, **SMALL).save(tmp_path / "model")
    model = sw.load_classifier(tmp_path / "model")
    answers = model.predict(texts, accuracy=0.99)
    answered = [answer == label for answer, label in zip(answers, labels, strict=True) if answer]
    assert np.mean(answered) > 0.96 > model.test(texts, labels).accuracy
    assert len(answered) > 1200
    said = command(
        "classifier", "predict", tmp_path / "model", write(tmp_path / "a.csv", texts, labels), "--accuracy", 0.99
    )
    assert all(part in said.err for part in ("below a confidence of", "got none", "of the others were right"))
    with pytest.raises(sw.InputError, match="not both"):
        model.predict(texts, accuracy=0.9, abstain=0.1)


# --- An honest figure.


def random_rows(count):
    draw = random.Random(1)
    words = ["".join(draw.choices("bcdfgklmnprstaeiou", k=7)) for _ in range(900)]
    return [(" ".join(draw.sample(words, 8)), draw.choice("abcd")) for _ in range(count)]


@pytest.mark.parametrize("detail", ["ticket {}", "T-{}x", "https://example.org/{}"])
def test_rows_that_differ_only_in_a_detail_are_not_scored_against_each_other(detail):
    rows = [(f"{text} {detail.format(at)}", label) for at, (text, label) in enumerate(random_rows(150) * 4)]
    with recorded_warnings():
        dev = sw.train_classifier(*zip(*rows, strict=True), **SMALL).metadata["training"]["dev"]
        folds = sw.cross_validate(*zip(*rows, strict=True), folds=2, **SMALL)
    assert max(dev["accuracy"], *(fold.accuracy for fold in folds)) < 0.6


def test_development_rows_that_repeat_training_rows_are_left_out():
    rows = random_rows(300)
    with recorded_warnings() as messages:
        model = sw.train_classifier(*zip(*rows[:260], strict=True), dev=tuple(zip(*rows[200:], strict=True)), **SMALL)
    assert any("left out 60 development rows" in message for message in messages)
    assert model.metadata["training"]["dev"]["rows"] == 40


@pytest.mark.parametrize(("right", "rows"), [(0, 7), (7, 7), (13, 20), (830, 900)])
def test_the_interval_and_the_paired_test_against_scipy(right, rows):
    assert wilson(right / rows, rows) == pytest.approx(binomtest(right, rows).proportion_ci(method="wilson"), abs=1e-4)
    assert mcnemar(right, rows - right) == pytest.approx(binomtest(right, rows).pvalue)


# --- Retraining.


@pytest.mark.parametrize("with_old_rows", [True, False])
def test_a_new_label_is_learned_and_the_old_answers_stay(model, tmp_path, with_old_rows):
    texts, labels = desk() if with_old_rows else ([], [])
    sw.train_classifier(texts + LOGIN, labels + ["login"] * len(LOGIN), start=model).save(tmp_path / "new")
    new = sw.load_classifier(tmp_path / "new")
    others = desk(200, seed=5)[0]
    assert new.predict(others, abstain=1e-9) == model.predict(others, abstain=1e-9)
    assert new.predict(["my password is forgotten"]) == ["login"]
    assert new.confidence(["password forgotten"])[0] > 0.8
    assert new.explain("my password is forgotten").contributions[0].word in ("password", "forgotten")
    assert "password" in [word for word, _ in new.top_words("login")]
    assert "dev" not in new.metadata["training"]  # The earlier classifier may have learned any of the rows.


def test_rows_that_speak_against_an_answer_change_it(model):
    moved = [f"courier delivery {word}" for word in ("today", "again", "still", "please", "help", "why")] * 20
    new = sw.train_classifier(moved, ["transfer"] * len(moved), start=model)
    assert [each.predict(["courier delivery"]) for each in (model, new)] == [["card"], ["transfer"]]
    assert new.predict(["plastic card"]) == ["card"]


def test_several_labels_to_a_text_can_be_retrained():
    texts, labels = desk(multi_label=True)
    old = sw.train_classifier(texts, labels, multi_label=True, **SMALL)
    new = sw.train_classifier(texts + LOGIN, labels + [["login"]] * len(LOGIN), start=old)
    assert new.predict(["password reset please"]) == [["login"]]
    assert sw.train_classifier(["my the"], [[]], start=old).labels == old.labels
    assert old.compare(new, *desk(100, seed=3, multi_label=True)).changed <= 3


def test_start_refuses_folds_and_names_options_that_it_cannot_use(model):
    with pytest.raises(sw.InputError, match="does not go with `folds`"):
        sw.cross_validate(*desk(), start=model)
    with pytest.warns(sw.SparsewordsWarning, match="not used: `dim`"):
        sw.train_classifier(*desk(), start=model, dim=5)


def test_comparing_counts_each_kind_of_change():
    found = compare_answers(list("aabbb"), ["a", "b", "a", None, "b"], ["b", "a", "c", "b", "b"])
    assert (found.old_accuracy, found.new_accuracy, found.changed) == (0.4, 0.6, 4)
    assert [[change.row for change in own] for own in (found.mended, found.broken)] == [[1, 3], [0]]
    assert [(c.label, c.rows, c.mended, c.broken) for c in found.labels] == [("a", 2, 1, 1), ("b", 3, 1, 0)]


def test_the_commands_retrain_and_compare(model, command, tmp_path):
    model.save(old := tmp_path / "old")
    data = write(tmp_path / "more.csv", LOGIN, ["login"] * len(LOGIN))
    assert command("classifier", "train", data, "-o", old, "--start", old).status == 1
    assert "classifier compare" in command("classifier", "train", data, "-o", tmp_path / "new", "--start", old).out
    assert "was trained on these texts" in command("classifier", "compare", old, tmp_path / "new", data).err
    held = write(tmp_path / "held.csv", [f"my {text}" for text in LOGIN], ["login"] * len(LOGIN))
    said = command("classifier", "compare", old, tmp_path / "new", held).out
    assert "27 mended and 0 broken" in said
    assert "The new one is better" in said


# --- Few labels.


def test_the_teachers_regression_against_scikit_learn():
    draw = np.random.default_rng(0)
    features = teaching.centred(draw.normal(size=(90, 12)).astype(np.float32))
    labels = (features[:, :3] + 0.2 * draw.normal(size=(90, 3))).argmax(axis=1)
    peer = LogisticRegression(C=teaching.INVERSE_PENALTY, fit_intercept=False, tol=1e-8).fit(features, labels)
    np.testing.assert_allclose(
        teaching.regression(features, labels, 3, features), peer.predict_proba(features), atol=0.02
    )


def test_a_text_that_is_far_from_every_labelled_one_gets_no_guess():
    draw = np.random.default_rng(0)
    groups = np.repeat([0, 1, 0, 1, 2], 20)
    features = teaching.unit((np.eye(8)[groups] + 0.1 * draw.normal(size=(100, 8))).astype(np.float32))
    guesses = teaching.settled(features, groups[:40], np.full((60, 2), 0.5, np.float32))
    assert 30 < len(guesses.texts) <= guesses.texts.max() + 1 <= 40
    assert guesses.labels.tolist() == groups[40 + guesses.texts].tolist()


def test_rows_with_no_label_teach_new_words(command, tmp_path):
    texts, labels = desk(60)
    others, truth = desk(400, seed=2)
    others = [f"{text} {label}x{label}" for text, label in zip(others, truth, strict=True)]
    data = write(tmp_path / "some.csv", texts + others, labels + [""] * len(others))
    done = command("classifier", "train", data, "-o", tmp_path / "model", "--dim", 24, "--sparsity", 0.5)
    assert "whose labels it guessed" in done.out
    assert "skipped" not in done.err
    assert sw.load_classifier(tmp_path / "model").predict([f"{label}x{label}" for label in DESK]) == list(DESK)


def test_unlabelled_texts_are_never_kept_as_examples():
    texts, labels = desk(12)
    model = sw.train_classifier(texts, labels, unlabelled=desk(100, seed=2)[0], examples=30, **SMALL)
    assert {example["text"] for example in model.metadata["examples"]} == set(texts)


def test_suggestions_are_doubtful_and_unlike_each_other():
    groups = np.repeat(np.arange(4), 25)
    vectors = (np.eye(8)[groups] + 0.02 * np.random.default_rng(0).normal(size=(100, 8))).astype(np.float32)
    assert sorted(groups[most_telling(vectors, np.where(groups < 3, 0.9, 0.1).astype(np.float32), 3)]) == [0, 1, 2]


def test_suggest_passes_over_labelled_rows_and_keeps_a_file_that_was_filled_in(model, command, tmp_path):
    model.save(tmp_path / "model")
    texts = ["card refund", "plastic card arrived", "money transfer", "money transfer"]
    arguments = "classifier", "suggest", tmp_path / "model", write(tmp_path / "a.csv", texts, ["card", "", "", ""])
    assert [row["text"] for row in command(*arguments, "--json").json()] == ["money transfer", "plastic card arrived"]
    for _ in range(2):
        assert command(*arguments, "-o", tmp_path / "next.csv").status == 0
    (tmp_path / "next.csv").write_bytes((tmp_path / "next.csv").read_bytes().replace(b"transfer,", b"transfer,refund"))
    assert command(*arguments, "-o", tmp_path / "next.csv").status == 1

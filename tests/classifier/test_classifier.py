import subprocess
import sys

import numpy as np
import pytest
from helpers import CASES, dense, tickets, topic_word, train
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

import sparsewords as sw
from sparsewords.classifier.dataset import development_rows
from sparsewords.classifier.scores import score_predictions
from sparsewords.sklearn import MaskClassifier, TextEmbedder

TEST = tickets(200, seed=1)


@pytest.fixture(scope="module")
def dense_vectors(corpus_file):
    return train(corpus_file, sparsity=0)


@pytest.mark.filterwarnings("ignore:the mask deleted")
@pytest.mark.parametrize("start", ["dense_vectors", "vectors", None])
@pytest.mark.parametrize("mask", ["real", "binary", "none"])
def test_every_model_learns_from_every_start(request, start, mask):
    model = sw.train_classifier(*tickets(), vectors=start and request.getfixturevalue(start), mask=mask, pairs=False)
    assert model.test(*TEST).accuracy > 0.9
    if mask == "none":
        assert model.sparsity == 0
    elif start == "vectors":  # Words that had fewer values than their budget keep what they had.
        assert 0.88 < model.sparsity < 0.94
    else:
        assert model.sparsity == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize("mask", ["real", "binary", "none"])
def test_the_papers_settings_learn(dense_vectors, mask):
    assert sw.train_classifier(*tickets(), vectors=dense_vectors, mask=mask, preset="paper").test(*TEST).accuracy > 0.9


def test_masked_vectors_are_the_given_ones_times_a_mask(dense_vectors):
    model = sw.train_classifier(*tickets(), vectors=dense_vectors, mask="binary", sparsity=0.5)
    masked, given = dense(model.vectors), np.array([dense_vectors[word] for word in model.vectors])
    ratios = (masked / given)[masked != 0]
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-4)
    counts = model.vectors.counts
    assert model.sparsity == pytest.approx((masked[counts > 0] == 0).mean())
    assert model.token_sparsity == pytest.approx(np.average((masked == 0).mean(axis=1), weights=counts))


@pytest.mark.filterwarnings("ignore:.*no word of the training texts")
def test_unseen_words_carry_what_their_neighbours_taught(classifier):
    assert classifier.vectors.counts[classifier.vectors.index("aa22")] == 0
    assert classifier.predict([f"{topic_word(topic, 22)} {topic_word(topic, 23)}" for topic in range(3)]) == [
        "billing",
        "account",
        "shipping",
    ]


def test_pairs_see_word_order():
    texts, labels = ["dog bites man", "man bites dog"] * 100, ["dull", "news"] * 100
    model = sw.train_classifier(texts, labels, dim=8, sparsity=0.5)
    assert model.predict(texts[:2]) == labels[:2]
    explanation = model.explain(texts[0])
    total = explanation.baseline + sum(score for _, score in explanation.contributions)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(explanation.probability, abs=0.005)
    assert sw.train_classifier(texts, labels, dim=8, sparsity=0.5, pairs=False).test(texts, labels).accuracy == 0.5


def test_explanations_are_faithful(classifier):
    random, after_top, after_random = np.random.default_rng(0), [], []
    for text in TEST[0]:
        explanation, words = classifier.explain(text), text.split()
        for gone, results in (
            ([word for word, _ in explanation.contributions[:2]], after_top),
            (random.choice(words, 2), after_random),
        ):
            rest = " ".join(word for word in words if word not in gone)
            results.append(
                explanation.probability
                - classifier.predict_proba([rest])[0, classifier.labels.index(explanation.label)]
            )
    assert np.mean(after_top) > 5 * abs(np.mean(after_random))
    assert np.mean(after_top) > 0.4


def test_contributions_add_up_to_the_log_odds(classifier):
    explanation = classifier.explain("aa1 aa1 bb2 dd3 zebra", label="account")
    total = explanation.baseline + sum(score for _, score in explanation.contributions)
    assert total == pytest.approx(np.log(explanation.probability / (1 - explanation.probability)), abs=0.05)
    assert explanation.contributions[0].word == "bb2"
    assert explanation.contributions[-1].word == "aa1"
    assert explanation.unknown_words == ["zebra"]


def test_top_words(classifier):
    assert [word[:2] for word, _ in classifier.top_words("billing", topn=5)] == ["aa"] * 5
    assert classifier.top_words(topn=1)[0].score == pytest.approx(
        np.abs(classifier.vectors[classifier.top_words()[0].word]).sum()
    )


def test_a_text_with_no_known_word_is_flagged(classifier):
    with pytest.warns(sw.SparsewordsWarning, match="2 texts had no known word"):
        assert len(classifier.predict(["zebra", "aa1", ""])) == 3
    assert classifier.predict([]) == []


def test_a_few_dozen_rows_and_a_lone_label():
    texts, labels = tickets(36)
    texts = [f"{label} {text}" for text, label in zip(texts, labels, strict=True)]
    model = sw.train_classifier([*texts, "zebra crossing"], [*labels, "odd"])
    assert model.predict(["billing", "account", "shipping", "zebra crossing"]) == [
        "billing",
        "account",
        "shipping",
        "odd",
    ]


def test_balancing_lifts_a_rare_label():
    texts, labels = ["maybe"] * 100 + ["no"] * 400, ["rare"] * 30 + ["common"] * 470
    answers = [
        sw.train_classifier(texts, labels, balanced=balanced, dim=50).predict(["maybe"])[0]
        for balanced in (False, True)
    ]
    assert answers == ["common", "rare"]


def test_the_development_set_is_stratified():
    labels = np.repeat([0, 1, 2], [900, 100, 3])
    is_dev = development_rows(labels, np.arange(len(labels)), np.random.default_rng(0))
    assert np.bincount(labels[is_dev], minlength=3).tolist() == [90, 10, 0]


def test_early_stopping_keeps_the_best_epoch():
    texts, labels = tickets(2000)
    noise = np.random.default_rng(0).permutation(labels).tolist()
    dev_texts, dev_labels = texts[:200], noise[:200]
    model = sw.train_classifier(
        texts[200:],
        noise[200:],
        dev=(dev_texts, dev_labels),
        preset="quality",
        dim=64,
        sparsity=0.5,
        epochs=60,
        pairs=False,
        threads=1,
    )
    history = model.metadata["training"]["history"]
    best = min((epoch for epoch in history if epoch["sparsity"] > 0.499), key=lambda epoch: epoch["dev_loss"])
    assert model.metadata["training"]["best_epoch"] == best["epoch"] < len(history) < 60
    chances = model.predict_proba(dev_texts)[np.arange(200), [model.labels.index(label) for label in dev_labels]]
    assert -np.log(chances).mean() == pytest.approx(best["dev_loss"], abs=1e-4)
    assert history[-1]["dev_loss"] > best["dev_loss"] + 1e-3


def test_rows_sorted_by_label_do_no_harm():
    data = sw.read_labelled(CASES / "labelled/ft_sorted_by_label.txt")
    assert min(score.accuracy for score in sw.cross_validate(data.texts, data.labels, folds=3)) > 0.95


def test_saving_keeps_answers_and_label_types(tmp_path, vectors):
    texts, labels = tickets()
    for name in "ab":
        model = sw.train_classifier(texts, np.unique(labels, return_inverse=True)[1], vectors=vectors, threads=1)
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    again = sw.load_classifier(tmp_path / "a")
    assert again.labels == [0, 1, 2]
    np.testing.assert_array_equal(again.predict_proba(TEST[0]), model.predict_proba(TEST[0]))
    assert sw.load(tmp_path / "a").words == model.vectors.words
    script = (
        "import sys, sparsewords as sw; sw.load_classifier(sys.argv[1]).explain('aa1'); print({'numba', "
        "'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "a"], text=True) == "set()\n"


def test_vectors_are_not_a_classifier(model_file):
    with pytest.raises(sw.InputError, match="a vectors file, not a classifier"):
        sw.load_classifier(model_file)


def test_scores_agree_with_scikit_learn():
    from sklearn.metrics import accuracy_score, f1_score

    truth, answers = np.random.default_rng(0).integers([[4], [5]], size=(2, 100)).tolist()
    score = score_predictions([[label] for label in truth], [[label] for label in answers])
    assert (score.accuracy, score.macro_f1) == pytest.approx(
        (accuracy_score(truth, answers), f1_score(truth, answers, average="macro"))
    )


def test_the_estimators(vectors):
    texts, labels = tickets(240)
    assert cross_val_score(MaskClassifier(vectors=vectors), texts, labels, cv=2, scoring="roc_auc_ovr").min() > 0.95
    search = GridSearchCV(Pipeline([("model", MaskClassifier(dim=64))]), {"model__sparsity": [0.5, 0.8]}, cv=2)
    assert search.fit(np.array(texts), labels).score(*TEST) > 0.9
    pipeline = make_pipeline(TextEmbedder(vectors, sparsity=0), LogisticRegression(C=100)).fit(texts, labels)
    assert pipeline.score(*TEST) > 0.9
    assert pipeline[:-1].get_feature_names_out().tolist() == vectors.feature_names

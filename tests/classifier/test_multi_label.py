"""Several labels to a text: reading them, learning them and scoring them."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import desk
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

import sparsewords as sw
from sparsewords._core.matrices import Csr
from sparsewords.classifier.confidence import label_thresholds
from sparsewords.classifier.scores import score_predictions
from sparsewords.sklearn import MaskClassifier
from sparsewords.text.labelled import read_labelled_like

TEXTS = ["my card is late", "refund the card fee", "where is my money"]
LISTS = [["card"], ["card", "refund"], ["refund"]]
QUICK = {"multi_label": True, "dim": 40, "sparsity": 0.7, "threads": 1}


def table(cells, header="text\tlabel"):
    return "\n".join([header, *(f"{text}\t{cell}" for text, cell in zip(TEXTS, cells, strict=True))]) + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.tsv", table(map(sign.join, LISTS))) for sign in (",", ", ", ";", " | ", " ", "/", "#")),
        ("a.tsv", table(map(str, LISTS))),
        ("a.tsv", table(str(np.array(own)) for own in LISTS)),
        ("a.tsv", table(map(",".join, LISTS), "text\ttags")),
        ("a.tsv", table(["1\t0", "1\t1", "0\t1"], "text\tcard\trefund")),
        ("a.tsv", table(["7\tx\t", "8\tX\tx", "9\t\tx"], "text\tid\tcard\trefund")),
        ("a.tsv", table(["TRUE\t0.0", "true\t1.0", "False\t1.0"], "comment_text\tcard\trefund")),
        ("a.tsv", table(["card\t", "card\trefund", "refund\t"], "text\ttag1\ttag2")),
        ("a.tsv", table(["card\tyes\tno", "card;refund\tno\tno", "refund\tno\tyes"], "text\ttopics\tvip\tclosed")),
        ("a.tsv", table(["{card}", '{"card",refund}', '{"card": 0, "refund": 1}'])),
        ("a.jsonl", "\n".join(json.dumps({"text": t, "labels": own}) for t, own in zip(TEXTS, LISTS, strict=True))),
        ("a.txt", "\n".join("".join(f"__label__{x} " for x in own) + t for t, own in zip(TEXTS, LISTS, strict=True))),
    ],
)
def test_every_way_of_writing_them_reads_alike(write, name, content):
    data = sw.read_labelled(write(name, content), multi_label=True)
    assert (data.texts, data.labels) == (TEXTS, LISTS)


@pytest.mark.parametrize("labels", [["lost card", "fees, charges"], ["C#", "A/B"], ["(EU) fees", "card (lost)"]])
def test_a_label_may_hold_other_signs(write, labels):
    path = write("a.tsv", table([labels[0], "; ".join(labels), labels[1]]))
    assert sw.read_labelled(path, multi_label=True).labels == [labels[:1], labels, labels[1:]]


def test_the_labels_columns_can_be_listed(write):
    path = write("a.tsv", table(["1\t0\t1", "1\t1\t0", "0\t1\t1"], "text\tcard\trefund\tis_closed"))
    assert sw.read_labelled(path, label_column="card,refund", multi_label=True).labels == LISTS
    with pytest.raises(sw.InputError, match="in several columns; give `multi_label`"):
        sw.read_labelled(path)


def test_a_bad_tick_names_its_line(write):
    path = write("a.tsv", table(["1\t0", "1\tmaybe", "0\t1"], "text\tcard\trefund"))
    with pytest.raises(sw.InputError, match="line 3: the column 'refund' has 'maybe'"):
        sw.read_labelled(path, multi_label=True)


def test_a_classifiers_labels_settle_how_a_file_is_read(write):
    def read(content, known):
        return read_labelled_like(write("a.tsv", content), (None, None), None, None, None, True, known).labels

    assert read(table(["a, b", "c d", "c;d"]), ["a, b", "c", "d"]) == [["a, b"], ["c", "d"], ["c", "d"]]
    ticks = table(["1\t0\t1", "1\t1\t0", "0\t1\t1"], "text\tcard\trefund\tis_closed")
    assert read(ticks, ["card", "refund"]) == LISTS
    with pytest.raises(sw.InputError, match="no column for 'fee'"):
        read(ticks, ["card", "fee", "refund"])


def test_lists_of_0_and_1_are_never_taken_for_labels(write):
    ticks = [[1, 0, 0], [1, 1, 0], [0, 0, 1]]
    assert sw.train_classifier(TEXTS, ticks, epochs=1, **QUICK).labels == [0, 1, 2]
    with pytest.raises(sw.InputError, match="lists of 0 and 1"):
        sw.read_labelled(write("a.tsv", table(ticks)), multi_label=True)


def test_an_empty_answer_is_as_confident_as_it_is_likely(multi_classifier):
    texts = ["hello thanks today", "zebra"]
    assert multi_classifier.predict(texts, abstain=0.001)[1] is None
    assert multi_classifier.predict(texts[:1]) == [[]]
    none_applies = (1 - multi_classifier.predict_proba(texts[:1])).prod()
    assert multi_classifier.confidence(texts[:1])[0] == pytest.approx(none_applies, rel=1e-4)


def test_coverage_follows_the_confidence_of_all_answers(multi_classifier):
    texts, labels = desk(100, seed=3, multi_label=True)
    confidence = np.sort(multi_classifier.confidence(texts))[::-1]
    for part in multi_classifier.test(texts, labels).coverage:
        assert part.confidence == pytest.approx(confidence[round(100 * part.coverage) - 1])


def test_an_empty_cell_is_no_label(write):
    with pytest.warns(
        sw.SparsewordsWarning, match="1 row with an empty cell taken to fit no label, the first at line 3"
    ):
        assert sw.read_labelled(write("a.tsv", table(["a", "", "a,b"])), multi_label=True).labels == [
            ["a"],
            [],
            ["a", "b"],
        ]


def test_lists_without_the_option_name_it():
    with pytest.raises(sw.InputError, match="give `multi_label`"):
        sw.train_classifier(TEXTS, LISTS)


def test_it_learns_none_one_or_two(multi_classifier):
    texts, labels = desk(200, seed=1, multi_label=True)
    assert (
        np.mean([sorted(got) == want for got, want in zip(multi_classifier.predict(texts), labels, strict=True)]) > 0.95
    )
    assert multi_classifier.test(texts, labels).micro_f1 > 0.97
    explanation = multi_classifier.explain("refund money card plastic", label="card")
    assert {word for word, _ in explanation.contributions[:2]} == {"card", "plastic"}
    total = explanation.baseline + sum(score for _, score in explanation.contributions)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(explanation.probability, abs=0.01)


def test_if_every_row_had_a_label_every_text_gets_one():
    rows = [row for row in zip(*desk(multi_label=True), strict=True) if row[1]]
    assert len(sw.train_classifier(*zip(*rows, strict=True), **QUICK).predict(["hello thanks"])[0]) >= 1


def test_scores_agree_with_scikit_learn():
    truth, answers = np.random.default_rng(0).random((2, 200, 4)) < 0.3
    score = score_predictions(*([np.flatnonzero(row).tolist() for row in matrix] for matrix in (truth, answers)))
    expected = [accuracy_score(truth, answers), *(f1_score(truth, answers, average=way) for way in ("macro", "micro"))]
    assert [score.accuracy, score.macro_f1, score.micro_f1] == pytest.approx(expected)


def test_thresholds_come_near_the_best_f1():
    random = np.random.default_rng(0)
    probabilities = random.beta(0.3, 2, (20_000, 2)).astype(np.float32)
    truth = random.random(probabilities.shape) < probabilities
    found = label_thresholds(probabilities, Csr(np.append(0, truth.sum(axis=1).cumsum()), np.nonzero(truth)[1]))
    best = max(f1_score(truth.ravel(), probabilities.ravel() >= cut) for cut in np.arange(0.1, 0.6, 0.05))
    assert f1_score(truth, probabilities >= found, average="micro") > best - 0.005


def test_scikit_learn_gets_back_the_form_that_it_gave():
    texts, labels = desk(multi_label=True)
    matrix = MultiLabelBinarizer().fit_transform(labels)
    assert cross_val_score(MaskClassifier(**QUICK), texts, matrix, cv=2, scoring="f1_micro").min() > 0.9
    assert MaskClassifier(**QUICK).fit(texts, labels).score(texts, labels) > 0.9
    frame = pd.DataFrame(matrix, columns=["z", "y", "x"]).assign(never=0)
    model = MaskClassifier(**QUICK).fit(texts, frame)
    assert model.predict(["my card delivery", "hello"]).tolist() == [[1, 0, 0, 0], [0, 0, 0, 0]]
    assert model.predict_proba(["my card delivery"]).argmax() == 0
    assert model.explain("my card delivery").label == "z"


def test_the_audit_finds_a_missing_label():
    texts, labels = desk(multi_label=True)
    row = next(row for row, own in enumerate(labels) if len(own) == 2)
    whole, labels[row] = labels[row], labels[row][:1]
    first = sw.audit_labels(texts, labels, folds=3, **QUICK)[0]
    assert (first.row, first.label, sorted(first.suggested)) == (row, whole[:1], whole)

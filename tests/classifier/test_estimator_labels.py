"""The shapes in which scikit-learn's users hold their texts and labels."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import desk
from scipy.sparse import csr_array
from sklearn.compose import ColumnTransformer
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict, cross_val_score

import sparsewords as sw
from sparsewords.sklearn import MaskClassifier, TextEmbedder

QUICK = {"dim": 32, "sparsity": 0.5, "threads": 1}
TEXTS, LABELS = desk(150)
MANY_TEXTS, LISTS = desk(multi_label=True)
TICKS = np.array([[label in own for label in ("refund", "card")] for own in LISTS], np.int64)
FRAME = pd.DataFrame(TICKS, columns=["refund", "card"])
FRAMES = {
    "pandas": lambda values: pd.DataFrame({"column": values}),
    "polars": lambda values: pl.DataFrame({"column": values}),
    "arrow": lambda values: pa.table({"column": values}),
}
COLUMNS = FRAMES | {"array": lambda values: np.array(values)[:, None]}
MATRICES = {
    "array": TICKS,
    "sparse": csr_array(TICKS),
    "pandas": FRAME,
    "nullable": FRAME.astype("Int64"),
    "mixed": FRAME.astype({"card": bool}),
    "polars": pl.DataFrame(TICKS, schema=list(FRAME)),
    "arrow": pa.table(FRAME),
}


@pytest.mark.parametrize("labels", [LABELS, [int(label == "card") for label in LABELS]], ids=["text", "0 and 1"])
@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_one_column_is_as_good_as_a_list(column, labels):
    weights = [1.0, 2.0] * 75
    expected = MaskClassifier(**QUICK).fit(TEXTS, labels, weights)
    model = MaskClassifier(**QUICK).fit(column(TEXTS), column(labels), column(weights))
    assert model.classes_.tolist() == sorted(set(labels))
    assert model.predict(column(TEXTS)).tolist() == expected.predict(TEXTS).tolist()
    np.testing.assert_array_equal(model.predict_proba(column(TEXTS)), expected.predict_proba(TEXTS))
    np.testing.assert_array_equal(model.confidence(column(TEXTS)), expected.confidence(TEXTS))
    others = labels[::-1]
    share = np.average(expected.predict(TEXTS) == others, weights=weights)
    assert model.score(column(TEXTS), column(others), column(weights)) == pytest.approx(share)


@pytest.mark.parametrize("column", ["pandas", "polars", "array"])
def test_columns_can_be_cross_validated(column):
    X, y = map(COLUMNS[column], (TEXTS, LABELS))
    assert cross_val_score(MaskClassifier(**QUICK), X, y, cv=2, scoring="f1_macro").min() > 0.9


@pytest.mark.parametrize("column", FRAMES.values(), ids=FRAMES)
def test_one_column_may_hold_lists_of_labels(column):
    model = MaskClassifier(multi_label=True, **QUICK).fit(column(MANY_TEXTS), column(LISTS))
    assert model.predict(column(["my card delivery"])) == [["card"]]
    assert model.score(column(MANY_TEXTS), column(LISTS)) > 0.9


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("y", MATRICES.values(), ids=MATRICES)
def test_a_matrix_of_two_columns(y, multi_label):
    model = MaskClassifier(multi_label=multi_label, **QUICK).fit(MANY_TEXTS, y)
    assert model.multi_label is multi_label
    assert (model.predict(MANY_TEXTS) == TICKS).mean() > 0.95
    assert model.score(MANY_TEXTS, y) > 0.9
    for name in ("roc_auc", "average_precision", "f1_macro"):
        assert get_scorer(name)(model, MANY_TEXTS, TICKS) > 0.9


def test_two_columns_keep_their_order_across_folds():
    found = cross_val_predict(MaskClassifier(**QUICK), MANY_TEXTS, FRAME, cv=2, method="predict_proba")
    assert (found.round() == TICKS).mean() > 0.9


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (FRAME.astype(str), LISTS, "expected one column, got 2; X is the texts"),
        (MANY_TEXTS, FRAME * 2, "only 0 and 1"),
        (MANY_TEXTS, FRAME.astype("Int64").shift(), "only 0 and 1"),
        (MANY_TEXTS, FRAME.set_axis(["card", "card"], axis=1), "two columns of labels are named 'card'"),
        (TEXTS, pd.DataFrame({"label": [*LABELS[1:], None]}), "label 150 is"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(X, y, message):
    with pytest.raises(sw.InputError, match=message):
        MaskClassifier(**QUICK).fit(X, y)


def test_a_frames_column_names_are_never_taken_for_its_labels():
    with pytest.raises(sw.InputError, match="give `multi_label`"):
        sw.train_classifier(MANY_TEXTS[:2], FRAME[:2])


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_the_embedder_takes_one_column_as_texts(column, vectors):
    texts = [" ".join(vectors.words[start : start + 3]) for start in range(5)]
    found = TextEmbedder(vectors).fit_transform(column(texts))
    np.testing.assert_array_equal(found.toarray(), vectors.embed(texts).toarray())


def test_the_embedder_takes_a_list_of_one_column_name_and_rows_of_tokens(vectors):
    tokens = np.array(vectors.words[:6]).reshape(3, 2)
    texts = list(map(" ".join, tokens))
    expected = vectors.embed(texts).toarray()
    columns = ColumnTransformer([("text", TextEmbedder(vectors), ["text"])], sparse_threshold=0)
    np.testing.assert_array_equal(columns.fit_transform(pd.DataFrame({"text": texts, "age": 1})), expected)
    np.testing.assert_array_equal(TextEmbedder(vectors).fit_transform(tokens).toarray(), expected)


def test_an_estimator_holds_no_text_unless_asked():
    def kept(**options):
        saved = pickle.dumps(MaskClassifier(**QUICK, **options).fit(TEXTS, LABELS))
        return [text for text in TEXTS if text.encode() in saved]

    assert kept(examples=5)
    assert not kept()

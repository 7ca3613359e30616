import pickle

import numpy as np
import pytest
import scipy.sparse
from helpers import dense
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw


@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.4, 1.0]))
def test_queries_equal_plain_numpy(seed, density):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(30, 12)) * (random.random((30, 12)) < density)
    vectors = sw.WordVectors(map(str, range(30)), matrix)
    units = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-30)
    cosines = units @ units.T
    np.testing.assert_allclose(
        [score for _, score in vectors.most_similar("0", topn=99)], np.sort(cosines[0, 1:])[::-1], atol=1e-5
    )
    assert vectors.similarity("1", "2") == pytest.approx(cosines[1, 2], abs=1e-5)
    a, b, c = (cosines[:3, 3:] + 1) / 2
    assert vectors.analogy("0", "1", "2")[0].score == pytest.approx((b * c / (a + 0.001)).max(), rel=1e-3)
    assert vectors.analogy("0", "1", "2", method="3cosadd")[0].score == pytest.approx(
        2 * (b + c - a).max() - 1, abs=1e-5
    )
    column = matrix[:, 3]
    assert [int(word) for word, _ in vectors.top_words(3, topn=99)] == [i for i in np.argsort(-column) if column[i] > 0]
    assert [int(word) for word, _ in vectors.top_words(3, topn=99, negative=True)] == [
        i for i in np.argsort(column) if column[i] < 0
    ]
    assert vectors.sparsity == pytest.approx((matrix == 0).mean())


def test_the_interface(vectors):
    assert isinstance(vectors.matrix, scipy.sparse.csr_array)
    np.testing.assert_array_equal(vectors.matrix.toarray(), dense(vectors))
    assert (vectors["aa1"].shape, vectors["aa1"].dtype) == ((40,), np.float32)
    assert vectors.words[0].startswith("the")
    assert "AA1" in vectors
    assert 3 not in vectors
    assert dict(vectors.most_similar(vectors["aa1"], topn=len(vectors)))["aa1"] == pytest.approx(1)
    assert pickle.loads(pickle.dumps(vectors)).most_similar("aa1") == vectors.most_similar("aa1")


def test_a_words_vector_finds_that_word_first():
    """Trained vectors would not do, as words with one non-zero in the same dimension tie at a cosine of 1."""
    vectors = sw.WordVectors("abc", scipy.sparse.csr_array([[1.0, 0, 0], [3, 1, 0], [0, 1, 2]]))
    for word in vectors.words:
        assert vectors.most_similar(vectors[word])[0] == (word, pytest.approx(1))


def test_a_vector_is_a_copy():
    vectors = sw.WordVectors(["a"], np.ones((1, 2)))
    vectors["a"][0] = 5
    assert vectors["a"].tolist() == [1, 1]


def test_unknown_words_get_suggestions():
    vectors = sw.WordVectors(["Harbour", "mill"], np.eye(2))
    for error in (KeyError, sw.InputError):
        with pytest.raises(error, match="did you mean 'Harbour'"):
            vectors["harbor"]


@pytest.mark.parametrize(
    ("words", "matrix", "cause"),
    [
        (["a", "a"], np.eye(2), "'a' occurs twice"),
        (["a"], np.eye(2), r"a matrix with that many rows.*got \(2, 2\)"),
        (["a"], [[np.nan]], "not finite"),
        ([1], [[1]], "must be a str"),
        ([], np.eye(0), r"some columns; got \(0, 0\)"),
    ],
)
def test_malformed_vectors_are_refused(words, matrix, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.WordVectors(words, matrix)

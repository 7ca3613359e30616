import numpy as np
import pytest
from gensim.models import KeyedVectors
from helpers import dense

import sparsewords as sw


@pytest.fixture(scope="module")
def theirs():
    keyed = KeyedVectors(6)
    keyed.add_vectors([f"w{n}" for n in range(40)], np.random.default_rng(0).normal(size=(40, 6)).astype(np.float32))
    return keyed


@pytest.fixture(scope="module")
def ours(theirs):
    return sw.WordVectors(theirs.index_to_key, theirs.vectors)


@pytest.mark.parametrize(
    ("format_name", "options"),
    [("word2vec", {}), ("word2vec-binary", {"binary": True}), ("glove", {"no_header": True})],
)
def test_gensim_loads_our_exports(vectors, tmp_path, format_name, options):
    vectors.save(tmp_path / "a", format=format_name)
    keyed = KeyedVectors.load_word2vec_format(str(tmp_path / "a"), **options)
    assert keyed.index_to_key == vectors.words
    np.testing.assert_array_equal(keyed.vectors, dense(vectors))


@pytest.mark.parametrize("binary", [False, True])
def test_we_load_gensims_exports(theirs, tmp_path, binary):
    theirs.save_word2vec_format(str(tmp_path / "a"), binary=binary)
    np.testing.assert_array_equal(sw.load(tmp_path / "a").matrix, theirs.vectors)


def test_a_gensim_pickle_is_named(theirs, tmp_path):
    theirs.save(str(tmp_path / "a"))
    with pytest.raises(sw.InputError, match="this is a Python pickle"):
        sw.load(tmp_path / "a")


def test_queries_agree(theirs, ours):
    assert dict(ours.most_similar("w1")) == pytest.approx(dict(theirs.most_similar("w1")), abs=1e-5)
    assert ours.analogy("w1", "w2", "w3")[0].word == theirs.most_similar_cosmul(["w2", "w3"], ["w1"])[0][0]


def test_scores_agree(theirs, ours, write):
    random = np.random.default_rng(0)
    pairs = write(
        "pairs", "".join(f"w{a}\tw{b}\t{random.integers(5)}\n" for a, b in random.integers(45, size=(200, 2)) if a != b)
    )
    assert sw.evaluate_similarity(ours, pairs).spearman == pytest.approx(
        theirs.evaluate_word_pairs(str(pairs))[1][0], abs=1e-4
    )
    questions = write(
        "questions", ": all\n" + "".join("w{} w{} w{} w{}\n".format(*random.permutation(42)[:4]) for _ in range(1000))
    )
    assert (
        sw.evaluate_analogy(ours, questions, method="3cosadd").accuracy
        == theirs.evaluate_word_analogies(str(questions))[0]
        > 0
    )


def test_to_and_from_keyed_vectors(vectors):
    keyed = vectors.to_gensim()
    assert keyed.most_similar("aa1")[0][1] == pytest.approx(vectors.most_similar("aa1")[0].score, abs=1e-5)
    assert keyed.get_vecattr(vectors.words[0], "count") == vectors.counts[0]
    back = sw.WordVectors.from_gensim(keyed)
    assert (back.words, back.counts.tolist()) == (vectors.words, vectors.counts.tolist())
    np.testing.assert_array_equal(back.matrix.toarray(), dense(vectors))

import math

import numpy as np
import pytest
from helpers import dense, train

import sparsewords as sw

WORDS = ["bank", "river", "shore", "loan", "money", "<b>"]
MATRIX = np.array([[2, 3, 0, 0], [4, 0, 1, 0], [3, 0, 1, 0], [0, 5, 0, 0], [0, 4, -1, 0], [0, 0, 0, 1]])


@pytest.fixture
def small():
    return sw.WordVectors(WORDS, MATRIX)


def test_a_word_shows_its_senses(small):
    money, river = small.explain("bank").dimensions
    assert (money.dimension, money.weight, money.share) == (1, 3, pytest.approx(9 / 13))
    assert [word for word, _ in money.neighbors] == ["loan", "money"]
    assert [word for word, _ in river.neighbors] == ["river", "shore"]


def test_contributions_sum_exactly_to_the_cosine(vectors, small):
    for word, other in np.random.default_rng(0).choice(vectors.words, (50, 2)).tolist():
        pair = vectors.explain(word, other, topn=1)
        assert math.fsum(part.value for part in pair.shared) == pair.cosine == vectors.similarity(word, other)
    pair = small.explain("river", "money")
    assert [[part.dimension for part in parts] for parts in (pair.shared, pair.word_only[:1], pair.other_only[:1])] == [
        [2],
        [0],
        [1],
    ]
    assert pair.cosine == pytest.approx(-1 / 17)


def test_dimensions(small):
    third = small.dimensions([2])[0]
    assert (third.name, third.words, third.negative_words) == ("river/shore", 3, [("money", -1)])
    assert third.coherence == pytest.approx(1)
    assert [found.dimension for found in small.dimensions(word="bank")] == [1, 0]


def test_edits_are_saved_and_leave_the_original(small, tmp_path):
    small.edit(names={0: "water", 1: "finance"}).edit(drop=["water"], damp={"finance": 0.5}).save(tmp_path / "a")
    edited = sw.load(tmp_path / "a")
    assert edited["bank"].tolist() == [0, 1.5, 0, 0]
    assert edited.feature_names[:2] == ["0 water", "1 finance"]
    assert edited.top_words("finance")[0].word == "loan"
    np.testing.assert_array_equal(dense(small), MATRIX)
    for change, cause in [
        ({"names": {2: "water"}}, "two dimensions would be named 'water'"),
        ({"drop": ["sky"]}, "no dimension is named 'sky'"),
        ({"damp": {0: -1}}, "`damp` must be a number at least 0"),
        ({"names": {2: "7"}}, "not just a number"),
    ]:
        with pytest.raises(sw.InputError, match=cause):
            edited.edit(**change)


def test_texts_get_sparse_unit_vectors(small):
    with pytest.warns(sw.SparsewordsWarning, match="1 text had no known word"):
        rows = small.embed(["The River shore!", "zebra", "loan money bank"], sparsity=0.75).toarray()
    np.testing.assert_allclose(rows, [[1, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]])
    assert small.embed([]).shape == (0, 4)


def test_best_lines_give_file_and_line(small, write):
    first, second = (
        write("a.txt", "a loan\r\n\r\nthe bank\r\n"),
        write("b.csv", 'id,text\n1,"two\nlines"\n2,river shore\n'),
    )
    assert [(line.file, line.line) for line in small.best_lines(0, [first, second])] == [
        (str(second), 4),
        (str(first), 3),
    ]


def test_unknown_words_can_be_guessed_from_spelling(small):
    assert small.most_similar(small.guess("rivers"))[0].word == "river"
    assert small.guess("bank").tolist() == small["bank"].tolist()
    with pytest.raises(sw.UnknownWordError):
        small.guess("zzz")


def test_compare_finds_shuffled_flipped_and_new_dimensions():
    random, words = np.random.default_rng(0), list(map(str, range(500)))
    matrix = random.normal(size=(500, 6))
    other = np.c_[matrix[:, [3, 0, 1]], -matrix[:, 2], random.normal(size=500)]
    found = sw.compare(sw.WordVectors(words, matrix), sw.WordVectors(words[::-1], other[::-1]))
    assert {(m.first, m.second, m.correlation > 0) for m in found.recurring} == {
        (3, 0, True),
        (0, 1, True),
        (1, 2, True),
        (2, 3, False),
    }
    assert ({entry.dimension for entry in found.only_first}, [entry.dimension for entry in found.only_second]) == (
        {4, 5},
        [4],
    )


def test_topics_recur_under_another_seed(corpus_file, vectors):
    assert len(sw.compare(vectors, train(corpus_file, seed=1)).recurring) >= 8


def test_batches_equal_single_queries(vectors):
    assert vectors.most_similar_batch(vectors.words, topn=3) == [
        vectors.most_similar(word, topn=3) for word in vectors.words
    ]


def test_notebook_tables_escape_words(small, classifier):
    for result in (small.top_words(3), small.dimensions(), small.explain("<b>"), small.explain("<b>", "bank")):
        assert "&lt;b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
    assert "macro_f1" in classifier.test(["aa1"], ["billing"])._repr_html_()


def test_the_commands(command, small, write, tmp_path):
    small.save(model := tmp_path / "a")
    assert (
        command(
            "edit", model, "-o", model, "--rename", "0=[bold]=water", "--damp", "[bold]=water=0.5", "--drop", 3
        ).status
        == 0
    )
    assert "[bold]=water" in command("explain", model, "bank").out
    assert command("explain", model, "bank", "river").out.splitlines()[0].endswith(f"{2 / math.sqrt(50):.3f}")
    assert command("dims", model, "--word", "shore", "--json").json()[0]["name"] == "[bold]=water"
    assert "− money" in command("dims", model, "--sort", "coherence").out
    assert command("neighbors", model, "bank", "--dimension", 0, "--json").json()[0]["word"] == "river"
    assert command("lines", model, 1, write("a.txt", "no\na loan")).out.startswith(f"{tmp_path}/a.txt:2")

"""Looking words up: in cased, tagged and ready-made vocabularies."""

import gensim
import numpy as np
import pytest
from helpers import recorded_warnings, train

import sparsewords as sw
from sparsewords.sklearn import TextEmbedder
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary

TOKENS = ["Thames", "Haus/NOUN", "river", "e-mail", "the", "mill"]


@pytest.fixture(scope="module")
def from_tokens():
    random = np.random.default_rng(0)
    return train([list(map(str, random.permutation(TOKENS))) for _ in range(200)], dim=16, sparsity=0.5)


def test_a_model_of_token_lists_finds_its_own_words(from_tokens, tmp_path):
    from_tokens.save(tmp_path / "m")
    vectors = sw.load(tmp_path / "m")
    assert vectors.metadata["tokenizer"]["rule"] == "tokens"
    for word in TOKENS:
        direction = vectors[word] / np.linalg.norm(vectors[word])
        for row in vectors.embed([word, [word]], sparsity=0).toarray():
            np.testing.assert_allclose(row, direction, atol=1e-6)
    with pytest.warns(sw.SparsewordsWarning, match="trained on lists of tokens"):
        found = [vectors.words[row] for row in vectors.vocabulary.rows_in("The Thames, a RIVER. Haus/NOUN")]
    assert found == ["the", "Thames", "river", "Haus/NOUN"]


def test_a_run_on_token_lists_resumes(tmp_path):
    first = train([TOKENS] * 50, dim=4, checkpoint=tmp_path)
    seen = []
    again = train([TOKENS] * 50, dim=4, checkpoint=tmp_path, resume=True, callback=seen.append)
    assert not [progress for progress in seen if progress.stage == "training" and progress.fraction < 1]
    assert (first.matrix != again.matrix).sum() == 0
    assert again.metadata["tokenizer"]["rule"] == "tokens"


def test_best_lines_of_token_lists(from_tokens):
    dimension = int(from_tokens["Haus/NOUN"].argmax())
    (line,) = from_tokens.best_lines(dimension, [["unknown"], ["Haus/NOUN", "unknown"]])
    assert (line.line, line.words, line.text) == (2, ["Haus/NOUN"], "Haus/NOUN unknown")


def test_an_embedder_takes_a_generator(vectors):
    texts = ["aa1 aa2", "bb1"]
    assert (TextEmbedder(vectors).fit_transform(iter(texts)) != vectors.embed(texts)).sum() == 0
    with recorded_warnings():
        embedder = TextEmbedder(train_options={"min_count": 1, "dim": 8})
        assert embedder.fit_transform(text for text in texts * 5).shape == (10, 8)


@pytest.mark.parametrize("pattern", ["{}_NOUN", "{}/NN", "{}-n", "{}|NOUN", "/c/en/{}"])
def test_plain_text_finds_tagged_words(pattern):
    words = [pattern.format(word) for word in ("otter", "reed", "River")]
    vectors = sw.WordVectors(words, np.eye(3))
    assert vectors.embed([words[1]], sparsity=0).toarray().tolist() == [[0, 1, 0]]
    with pytest.warns(sw.SparsewordsWarning, match="carry tags or prefixes"):
        assert vectors.embed(["a river"], sparsity=0).toarray().tolist() == [[0, 0, 1]]
    with pytest.raises(sw.UnknownWordError) as raised:
        vectors["otter"]
    assert raised.value.suggestions == words[:1]


def test_compounds_are_not_tags():
    assert Vocabulary(["new_york", "ice_cream", "the", "mill", "well-known"]).find("new", exact=False) is None


def test_a_model_keeps_the_tokenizer_version_that_it_was_trained_with():
    old = Vocabulary(["houſe", "house"], tokenizer=Tokenizer.from_settings({"rule": "words", "version": 1}))
    assert old.rows_in("Houſe") == [0]
    assert Vocabulary(["house"], tokenizer=Tokenizer()).rows_in("Houſe") == [0]


@pytest.mark.parametrize("settings", [{"rule": "morphemes", "version": 1}, {"rule": "words", "version": 99}])
def test_an_unknown_tokenizer_cuts_no_text(settings, tmp_path):
    with recorded_warnings():
        sw.WordVectors(["mill", "reed"], np.eye(2), metadata={"tokenizer": settings}).save(tmp_path / "m")
    with pytest.warns(sw.SparsewordsWarning, match="unknown to this release"):
        vectors = sw.load(tmp_path / "m")
    assert vectors.embed([["reed"]]).toarray().tolist() == [[0, 1]]
    with pytest.raises(sw.InputError, match="unknown to this release"):
        vectors.embed(["reed"])


@pytest.mark.parametrize("value", ["bert-base", ["a"], 3, None, {"mine": [1]}])
def test_a_users_metadata_may_use_any_key(value, command, tmp_path):
    metadata = dict.fromkeys(["tokenizer", "training", "coding", "names", "columns", "examples"], value)
    sw.WordVectors(["mill", "reed"], np.eye(2), metadata=metadata).save(tmp_path / "m")
    vectors = sw.load(tmp_path / "m")
    assert vectors.metadata == metadata
    assert vectors.embed(["Reed"]).toarray().tolist() == [[0, 1]]
    assert vectors.edit(names={0: "mills"}).name_of(0) == "mills"
    assert command("info", tmp_path / "m").status == 0
    assert command("report", tmp_path / "m", "-o", tmp_path / "r.html").status == 0


def test_counts_that_gensim_invents_are_dropped(vectors, tmp_path):
    vectors.save(tmp_path / "a.txt", format="word2vec")
    loaded = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "a.txt")
    assert sw.WordVectors.from_gensim(loaded).counts is None
    assert sw.WordVectors.from_gensim(vectors.to_gensim()).counts.tolist() == vectors.counts.tolist()


def test_a_users_own_tokenizer_rule_warns_and_still_embeds():
    with pytest.warns(sw.SparsewordsWarning, match="'spacy' in the metadata is not one of this package's"):
        vectors = sw.WordVectors(["Mill", "reed"], np.eye(2), metadata={"tokenizer": {"rule": "spacy"}})
    assert vectors.embed(["Mill"]).toarray().tolist() == [[1, 0]]

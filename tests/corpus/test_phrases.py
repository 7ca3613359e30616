"""Phrases are found by association, saved with the vocabulary, and joined wherever text is read."""

import numpy as np
import pytest
from helpers import tickets, topic_lines, train

import sparsewords as sw
from sparsewords.corpus import phrases
from sparsewords.corpus.encoding import encode
from sparsewords.io.documents import Corpus
from sparsewords.text.tokenizer import Tokenizer

ADDITIONS = ["Social Security.", "New York City,", "according to", "salt, pepper.", "social", "security", "to", "city"]


def lines():
    random = np.random.default_rng(0)
    for line in topic_lines(2000):
        words = line.split()
        words.insert(random.integers(len(words)), random.choice(ADDITIONS))
        yield " ".join(words)


@pytest.fixture(scope="module")
def phrased():
    return train(list(lines()), phrases=True, epochs=1)


def test_only_true_phrases_are_joined(phrased):
    """No clause ends with "according to", and a comma parts salt from pepper."""
    assert {word for word in phrased.words if "_" in word} == {"social_security", "new_york_city"}


def test_a_common_word_joins_one_that_hardly_occurs_without_it():
    openings = ["new york,", "new", "new", "new", "new"]
    texts = [f"{openings[number % 5]} {line}" for number, line in enumerate(topic_lines(2000))]
    assert [word for word in train(texts, phrases=True, epochs=1).words if "_" in word] == ["new_york"]


def test_the_ids_are_what_the_saved_tokenizer_gives(monkeypatch):
    monkeypatch.setattr(phrases, "BLOCK_IDS", 1000)
    encoded = encode(Corpus(list(lines())), Tokenizer(finds_phrases=True), min_count=1, threads=2)
    vocabulary = encoded.vocabulary
    expected = [token for line in lines() for token in vocabulary.tokenizer(line)]
    assert [vocabulary.words[row] for row in encoded.ids if row >= 0] == expected
    assert vocabulary.counts[vocabulary.rows["social_security"]] == expected.count("social_security") > 200


def test_a_phrase_that_is_left_too_rare_is_read_as_its_words():
    texts = [*lines(), *["new york"] * 3]
    encoded = encode(Corpus(texts), Tokenizer(finds_phrases=True), min_count=5, threads=1)
    texts += ["new", "york"] * 2
    with_words = encode(Corpus(texts), Tokenizer(finds_phrases=True), min_count=5, threads=1)
    assert "york" not in encoded.vocabulary.rows
    assert with_words.vocabulary.counts[with_words.vocabulary.rows["york"]] == 5
    assert with_words.ids[with_words.ids >= 0].tolist() == [
        row for text in texts for row in with_words.vocabulary.rows_in(text)
    ]


def test_an_export_keeps_phrases_as_words(phrased, tmp_path):
    with pytest.warns(sw.SparsewordsWarning, match="only a native file joins them"):
        phrased.save(tmp_path / "a.txt", format="glove")
    assert sw.load(tmp_path / "a.txt").index("social security") == phrased.index("social_security")


def test_explain_and_embed_agree_after_saving(phrased, tmp_path, command):
    phrased.save(tmp_path / "a")
    loaded = sw.load(tmp_path / "a")
    own = loaded["social_security"]
    np.testing.assert_array_equal(loaded["Social Security"], own)
    np.testing.assert_allclose(
        loaded.embed(["social-security!"], sparsity=0).toarray()[0], own / np.linalg.norm(own), atol=1e-6
    )
    assert (
        command("explain", tmp_path / "a", "social security", "--json").json()["dimensions"][0]["dimension"]
        == own.argmax()
    )
    apart = loaded.embed(["social. Security", "security social"], sparsity=0).toarray()
    np.testing.assert_allclose(apart[0], apart[1], atol=1e-6)
    assert not np.allclose(apart[0], own / np.linalg.norm(own), atol=1e-3)


def test_an_encoded_corpus_keeps_its_phrases(tmp_path):
    sw.encode_corpus(list(lines()), tmp_path / "with", min_count=1, phrases=True)
    assert "new york city" in train(tmp_path / "with", epochs=1)
    sw.encode_corpus(list(lines()), tmp_path / "without", min_count=1)
    with pytest.raises(ValueError, match="was encoded with no phrases"):
        train(tmp_path / "without", phrases=True)


def test_a_classifier_and_its_report_take_the_phrases_of_the_vectors(phrased, tmp_path):
    texts, labels = tickets(150)
    texts = [
        f"{text} Social Security" if label == "billing" else text for text, label in zip(texts, labels, strict=True)
    ]
    classifier = sw.train_classifier(texts, labels, vectors=phrased, threads=1)
    assert "social_security" in dict(classifier.explain(texts[0]).contributions)
    sw.write_report(classifier, tmp_path / "a.html", data=(texts, labels))
    assert '["Social Security",' in (tmp_path / "a.html").read_text()

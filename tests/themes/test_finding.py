"""Themes recover what was planted, and say how far they can be trusted."""

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from helpers import TOPIC_WORDS, dense, recorded_warnings, speeches, topic_lines, topic_word

import sparsewords as sw
from sparsewords.themes import grouping, shares


def texts(documents=120):
    return [row["text"] for row in speeches(documents)]


def test_each_topic_becomes_one_stable_theme(study, theme_of):
    assert sorted(theme_of.values()) == list(range(8))
    for letter, number in theme_of.items():
        theme = study.themes[number]
        assert all(word[:2] == letter * 2 or word in ("energy", "social_security") for word in theme.words)
        assert theme.words == [word for word, _ in study.vectors.top_words(number)]
        assert theme.stability > 0.9
        assert not theme.mark
    shares = [theme.share for theme in study.themes]
    assert shares == sorted(shares, reverse=True)


def test_long_texts_get_as_many_themes_as_they_have_topics():
    assert len(sw.find_themes(speeches()).themes) == 8


def test_a_text_gets_only_the_themes_that_it_mentions(study, theme_of):
    shares = study.transform(["aa1 aa2 aa3 aa4 the", "aa1 aa2 aa3 ff1 ff2 ff3", "the the nonsense", ""]).toarray()
    assert [np.flatnonzero(row).tolist() for row in shares] == [
        [theme_of["a"]],
        sorted([theme_of["a"], theme_of["f"]]),
        [],
        [],
    ]
    assert shares.sum(axis=1).max() < 1
    assert study.transform([]).shape == (0, 8)


def test_stored_passages_have_the_shares_that_transform_gives(study):
    table = study.table(per="passage")
    stored = np.array([values for name, values in table.items() if name.startswith("theme_")]).T
    np.testing.assert_allclose(study.transform(table["text"]).toarray(), stored, atol=1e-6)


def test_neither_the_seed_nor_the_threads_change_the_themes(study):
    again = sw.find_themes(speeches(), themes=8, seed=5, threads=1)
    np.testing.assert_array_equal(dense(again.vectors), dense(study.vectors))
    assert [theme.stability for theme in again.themes] != [theme.stability for theme in study.themes]


def test_themes_of_noise_are_unstable_and_say_so():
    random = np.random.default_rng(0)
    noise = [" ".join(f"w{number}" for number in random.integers(400, size=30)) for _ in range(600)]
    with pytest.warns(sw.SparsewordsWarning, match="none of the 6 themes came back"):
        found = sw.find_themes(noise, themes=6)
    assert max(theme.stability for theme in found.themes) < 0.5


def test_numbers_and_one_documents_names_are_marked_and_come_last():
    random = np.random.default_rng(0)
    documents = texts()
    for number in range(0, 120, 2):
        units = random.choice([f"unit{letter}" for letter in "abcdefghijkl"], 12)
        documents[number] += "\n" + " ".join(f"{random.integers(999)} {unit}" for unit in units)
    names = [f"name{letter}" for letter in "abcdefghijkl"]
    documents[7] += "".join("\n" + " ".join(random.choice(names, 16)) for _ in range(60))
    found = sw.find_themes(documents, themes=10, phrases=False).themes
    assert {theme.words[0][:4]: theme.mark for theme in found[8:]} == {"unit": "numbers", "name": "one document"}
    assert not any(theme.mark for theme in found[:8])
    assert next(theme.stability for theme in found if theme.mark == "one document") < 0.3


def test_short_common_words_that_go_together_are_marked_as_grammar():
    random = np.random.default_rng(0)
    pronouns = ["he", "him", "his", "has", "had", "was", "she", "her", "it", "is", "we", "us"]
    lines = [line.replace("the", "common") for line in topic_lines(2000)]
    lines += [" ".join(random.choice(pronouns, 20)) for _ in range(600)]
    found = sw.find_themes(lines, themes=9, phrases=False).themes
    assert [theme.mark for theme in found] == [""] * 8 + ["grammar"]
    assert set(found[8].words) <= set(pronouns)
    assert found[8].share > found[0].share


def test_stop_words_are_in_no_theme(write):
    path = write("stop.txt", "AA1, aa2  # a comment\nsecurity\n")
    for stop_words in (path, ["AA1", "aa2", "security"]):
        vectors = sw.find_themes(texts(), themes=8, stop_words=stop_words).vectors
        assert [bool(vectors[word].any()) for word in ("aa1", "aa2", "social security", "aa3")] == [False] * 3 + [True]


def test_seed_words_plant_a_theme_that_would_be_missed(write):
    random = np.random.default_rng(0)
    documents = texts()
    rare = ["rail", "track", "freight", "engine", "depot", "wagon"]
    for number in range(0, 120, 10):
        documents[number] += "\n" + " ".join(random.choice([*rare, "the"], 12))
    assert not {word for theme in sw.find_themes(documents, themes=8).themes for word in theme.words} & set(rare)
    with pytest.warns(sw.SparsewordsWarning, match=r"seeds.txt, line 2: left out 'zeppelin'"):
        found = sw.find_themes(documents, themes=8, seed_words=write("seeds.txt", "\nrailways: Rail, track, zeppelin"))
    assert (found.themes[0].name, set(found.themes[0].words[:6])) == ("railways", set(rare))
    assert all(passage.document % 10 == 0 for passage in found.passages("railways"))


def test_seed_words_that_keep_no_company_give_an_unstable_theme():
    random = np.random.default_rng(0)
    strays = ["banana", "quartz", "violin"]
    documents = [f"{stray} {text}" for stray, text in zip(random.choice(strays, 120), texts(), strict=True)]
    assert sw.find_themes(documents, themes=9, seed_words={"junk": strays}).themes[0].stability < 0.5


def test_given_vectors_join_words_that_never_meet(vectors):
    """Each text has words from only one half of its topic, so only the vectors can tell that the halves are one."""
    random = np.random.default_rng(0)
    halves = zip(random.integers(8, size=1500), random.integers(2, size=1500), strict=True)
    lines = [" ".join(topic_word(topic, 12 * half + n) for n in random.integers(12, size=3)) for topic, half in halves]

    def joined_topics(**options):
        with recorded_warnings():
            found = sw.find_themes(lines, themes=8, **options).vectors
        return sum(found.similarity(topic_word(topic, 0), topic_word(topic, 20)) > 0.9 for topic in range(8))

    assert joined_topics() < joined_topics(vectors=vectors) == 8  # Some halves are joined by their letters alone.


@pytest.mark.parametrize(
    ("collection", "options", "message"),
    [
        (["one two", "three"], {}, "too little text"),
        (["", " "], {}, "there is no text"),
        (texts(10), {"themes": 900}, "too little text for 900 themes"),
        (texts(10), {"themes": 0}, "`themes`"),
        (texts(10), {"passages": "page"}, "`passages`"),
        (texts(10), {"seed_words": {"air": ["zeppelin"]}}, "none of 'zeppelin' is frequent enough"),
        (texts(10), {"themes": 1, "seed_words": [["aa1"], ["bb1"]]}, "more than `themes`"),
    ],
)
def test_what_cannot_be_done_is_refused(collection, options, message):
    with pytest.raises(ValueError, match=message):
        sw.find_themes(collection, **options)


def test_associations_are_those_of_a_plain_count():
    random = np.random.default_rng(0)
    present = (random.random((300, TOPIC_WORDS)) < 0.1).astype(np.float32)
    present[:80, :4] = 1
    found = grouping.associate(scipy.sparse.csr_array(present), None, np.zeros(TOPIC_WORDS, bool))
    pairs = [(a, b) for a in range(TOPIC_WORDS) for b in range(TOPIC_WORDS) if a != b]
    together = {(a, b): (present[:, a] * present[:, b]).sum() for a, b in pairs}
    meetings = [sum(together[pair] for pair in pairs if pair[0] == word) for word in range(TOPIC_WORDS)]
    weights = found.topicality * np.minimum(present.sum(axis=0), 15) ** 0.25
    for a, b in pairs:
        pmi = np.log((together[a, b] + 5) / (meetings[a] * meetings[b] / (sum(meetings) + 1) + 5))
        normalised = pmi / max(1, np.log(302 / (together[a, b] + 1)))
        assert found.matrix[a, b] == pytest.approx(max(0, normalised - 0.05) * weights[a] * weights[b], abs=1e-5)


def test_leading_factors_are_numpys_eigenvectors():
    random = np.random.default_rng(0)
    tall = random.random((200, 12)) ** 4
    matrix = (tall @ tall.T).astype(np.float32)
    values, directions = np.linalg.eigh(matrix)
    expected = (directions[:, -5:] * values[-5:]) @ directions[:, -5:].T
    found = grouping.leading_factors(matrix, 5)
    np.testing.assert_allclose(found.T @ found, expected, atol=1e-3)


def test_shares_are_those_of_a_plain_loop_over_the_words(study):
    data = study.theme_set
    text = "aa1 aa1 the bb2 energy"
    rows = data.passages.vocabulary.rows_in(text)
    evidence = data.found.model.evidence[rows]
    evidence = evidence + shares.ANY_WORD
    raised = 1 + shares.BEALE * evidence / evidence.sum()
    parts = data.found.model.parts.take(np.array(rows))
    assert (parts.sum(axis=1) <= evidence).all()
    np.testing.assert_allclose(study.transform([text]).toarray()[0], raised @ parts / (raised @ evidence), rtol=1e-5)

"""Words in every script, and the forms of a word, from the tokenizer to the models that carry it."""

import numpy as np
import pytest
from helpers import CHINESE, chinese, recorded_warnings, train
from hypothesis import given
from hypothesis import strategies as st

import sparsewords as sw
from sparsewords.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我们喜欢北京的大学。", "我们 喜欢 北京 的 大学"),
        ("今日は天気が良いので、公園を散歩", "今日 は 天気 が 良い ので 公園 を 散歩"),
        ("ฉันชอบกินข้าวผัด", "ฉัน ชอบ กิน ข้าว ผัด"),
        ("新的iPhone 15很好用 really", "新的 iphone 15 很好 用 really"),
        ("L’école d'été, jusqu'à aujourd'hui", "l école d été jusqu à aujourd'hui"),
        ("dell’anno", "dell anno"),
        ("I'd say it's O'Brien's", "i'd say it's o'brien's"),
        ("great👍🏽👍 ❤️🇫🇷", "great 👍 👍 ❤ 🇫🇷"),
        ("שלום עולם", "שלום עולם"),
    ],
)
def test_words_are_found(text, words):
    assert Tokenizer()(text) == words.split()


@given(st.lists(st.sampled_from(["我们", "喜欢", "大学", "ข้าว", "l’été", "Word", "👍🏽", " ", "，", "\n"])))
def test_every_word_is_found_where_it_stands(pieces):
    text = "".join(pieces)
    spans = Tokenizer().spans(text)
    assert [span.token for span in spans] == Tokenizer()(text)
    assert all(Tokenizer()(text[start:end]) == [token] for token, start, end in spans)


def test_text_that_is_already_segmented_stays_as_it_is():
    text = "北京大学 的 学生 喜欢 中华人民共和国 的 历史"
    assert set(sw.count_words([text] * 3)) == set(text.split())


def test_an_earlier_tokenizer_cuts_as_it_did():
    earlier = Tokenizer.from_settings({"rule": "words", "version": 3})
    assert earlier("我们喜欢 l'école 👍") == ["我们喜欢", "l'école"]


def test_vectors_keep_each_form_and_read_new_text_as_their_own(tmp_path):
    train([*chinese()[0], "tariff tariffs"], dim=8).save(tmp_path / "model")
    vectors = sw.load(tmp_path / "model")
    assert {"足球", "tariff", "tariffs"} <= set(vectors.words)
    np.testing.assert_array_equal(*vectors.embed(["足球比赛", ["足球", "比赛"]]).toarray())


@pytest.mark.parametrize("how", ["function", "lists", "spaces"])
def test_a_model_of_the_users_own_tokens_warns_of_raw_text(how, tmp_path):
    texts = chinese()[0]
    corpus = {"function": texts, "lists": map(list, texts), "spaces": map(" ".join, texts)}[how]
    train(list(corpus), dim=8, **({"tokenizer": list} if how == "function" else {})).save(tmp_path / "model")
    with recorded_warnings() as messages:
        sw.load(tmp_path / "model").embed(["今天的足球比赛很好看"])
    assert any("cut it in the same way first" in message for message in messages)


def test_chinese_themes_are_made_of_words_and_mark_them():
    study = sw.find_themes(chinese()[0], themes=3)
    assert study.record["language"] == "zh"
    assert {frozenset(theme.words[:5]) for theme in study.themes} == set(map(frozenset, CHINESE.values()))
    passage = study.passages("足球")[0]
    assert {passage.text[start:end] for start, end in passage.spans} & set(CHINESE["体育"])


@pytest.fixture(scope="module")
def german():
    subjects = "Haus Häuser Häusern Dach Dächer Mauer Mauern", "Kind Kinder Kindern Schule Schulen Lehrer Lehrern"
    random = np.random.default_rng(0)
    return [
        {"seite": "ab"[row // 2 % 2], "text": "Wir haben die {}, und auch eine {} mit {} gesehen.".format(*words)}
        for row in range(300)
        for words in [random.choice(subjects[row % 2].split(), 3)]
    ]


def test_themes_join_the_forms_of_a_word(german, tmp_path):
    sw.find_themes(german, themes=2, phrases=False, stop_words=["Mauern"]).save(tmp_path / "study")
    study = sw.load_study(tmp_path / "study")
    assert study.record["language"] == "de"
    words = {word for theme in study.themes for word in theme.words}
    assert len(words & {"haus", "häuser", "häusern"}) == 1
    assert not words & {"mauer", "mauern"}
    uses = sum(row["text"].count("Haus") + row["text"].count("Häuser") for row in german)
    with recorded_warnings():  # The texts are near copies of each other.
        assert sum(group.uses for group in study.usage("Haus", by="seite")) == uses
    first, second, unseen = study.transform(["Haus", "Häusern", "Hauses"]).toarray()
    assert first.any()
    assert first.tolist() == second.tolist() == unseen.tolist()


def test_the_language_is_said_and_can_be_overruled(german, write, command, tmp_path):
    texts = write("texte.csv", "text\n" + "".join(f'"{row["text"]}"\n' for row in german))
    assert "Language: de." in command("themes", "find", texts, "-o", tmp_path / "a", "--themes", 2).out
    command("themes", "find", texts, "-o", tmp_path / "b", "--themes", 2, "--language", "none")
    assert {"haus", "häuser"} <= set(sw.load_study(tmp_path / "b").vectors.words)
    assert "--language" in command("themes", "find", texts, "-o", tmp_path / "c", "--language", "German").err


def test_a_classifier_reads_chinese_and_its_explanations_add_up(tmp_path):
    sw.train_classifier(*chinese(), dim=30, threads=1).save(tmp_path / "model")
    classifier = sw.load_classifier(tmp_path / "model")
    assert classifier.test(*chinese(60, seed=1)).accuracy > 0.95
    found = classifier.explain("今天的股票，银行！")
    assert found.label == "财经"
    assert {word for word, _ in found.contributions[:2]} == {"股票", "银行"}
    log_odds = np.log(found.probability / (1 - found.probability))
    for parts in (found.contributions, found.terms):
        assert found.baseline + sum(score for _, score in parts) == pytest.approx(log_odds, abs=0.05)


def test_a_classifier_reads_the_parts_of_a_compound_that_it_has_never_seen():
    heads = ["verwaltung", "gesellschaft", "entwicklung", "untersuchung", "vereinigung", "besprechung"]
    rows = [(f"die {part}{head} von heute", part) for part in ("fußball", "steuer") for head in heads] * 10
    classifier = sw.train_classifier(*zip(*rows, strict=True), dim=30, threads=1)
    texts = ["die jugendfußballabteilung von heute", "die einkommensteuerbehörde von heute"]
    assert classifier.predict(texts) == ["fußball", "steuer"]
    assert classifier.explain(texts[0]).contributions[0].word == "jugendfußballabteilung"


def test_a_table_on_a_terminal_keeps_its_columns_in_order(capsys, monkeypatch):
    from sparsewords.cli.output import table

    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    table([], [("שלום", 1), ("中文", 2)], "lr")
    assert capsys.readouterr().out == "שלום\u200e  1\n中文  2\n"

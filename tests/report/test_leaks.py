"""A page is made to be handed on. With default settings it holds nothing that points to a person."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import DATA, as_csv, desk, page_data, recorded_warnings, topic_lines

import sparsewords as sw
from sparsewords.text import tokenizer
from sparsewords.text.metadata import Metadata

ROWS = 60
TEXTS = list(topic_lines(ROWS))
NAMES = [f"{first} {last}" for first in ("Ada", "Bram", "Cleo", "Dov", "Edda", "Finn") for last in "KLMNOPQRST"]


@pytest.fixture
def page(tmp_path):
    """Write a report, and give all its data, unpacked. Under "all" it is one text."""

    def written(model, **options):
        with recorded_warnings():
            held = sw.write_report(model, tmp_path / "page.html", **options)
        data = page_data(tmp_path / "page.html")
        assert held == data.get("columns", [])
        # A fraction's digits could spell any number.
        return data | {"all": re.sub(r"(?<![\w\"])\d+\.\d+", "", json.dumps(data, ensure_ascii=False))}

    return written


def charts(data):
    return [axis for axis in data["axes"] if axis["is_usual"]]


def found(collection, **options):
    with recorded_warnings():
        return sw.find_themes(collection, themes=3, threads=1, **options)


@pytest.fixture(scope="module")
def survey():
    """Makes a study with the given columns. A short column is repeated."""
    data = found(TEXTS, stop_words=["secretword"])

    def with_columns(columns, sources=data.metadata.sources, **record):
        cells = {name: [str(own[row % len(own)]) for row in range(ROWS)] for name, own in columns.items()}
        return sw.Study(data.theme_set, Metadata(cells, sources), data.record | record)

    return with_columns


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("who", NAMES),
        ("who", [*NAMES[:-1], NAMES[0]]),
        ("who", NAMES[:20]),
        ("who", ["Anonymous"] * 40 + NAMES[:20]),
        ("who", [""] * 50 + NAMES[:5] * 2),
        ("Last name", NAMES[:5]),
        *((heading, NAMES[:5]) for heading in ("RecipientLastName", "Name of respondent", "Nom", "sender", "From")),
        ("Date of birth", ["1960-01-20", "1971-03-14"]),
        ("respondent_id", NAMES[:5]),
        ("owner", ["ada@example.org", "bram@example.org"]),
        ("profile", ["https://example.org/ada", "www.example.org/bram"]),
        ("tel", ["+44 20 7946 0958", "(555) 010-9999"]),
        ("account", ["4111111111111111", "5500000000000004"]),
    ],
)
def test_a_column_that_points_to_people_is_left_out(column, cells, survey, page):
    data = page(survey({column: cells, "region": ["north", "south"]}))
    assert data["columns"] == ["region"]
    assert not [cell for cell in (f'"{column}', *cells) if cell and cell in data["all"]]


def test_ordinary_columns_are_charted(survey, page):
    presidents = [name for name in NAMES[:14] for _ in range(4)] + NAMES[14:18]
    columns = {"party": ["Whig", "Tory"], "president": presidents, "year": range(1950, 1956), "rating": range(1, 6)}
    data = page(survey(columns | {"product name": ["kettle", "lamp", "fan"]}))
    sizes = {chart["column"]: len(chart["labels"]) for chart in charts(data)}
    assert sizes == {"party": 2, "president": 18, "year": 6, "rating": 5, "product name": 3}
    first = ["party: Whig", "president: Ada K", "year: 1950", "rating: 1", "product name: kettle"]
    assert data["documents"][0][1:] == first
    assert "secretword" not in data["all"]


@pytest.mark.parametrize("strays", [NAMES[:6], ["ada@example.org"] * 6])
def test_stray_values_of_an_ordinary_column_are_pooled(strays, survey, page):
    data = page(survey({"department": ["sales", "stores"] * 27 + strays}))
    [chart] = charts(data)
    assert dict(zip(chart["labels"], chart["documents"], strict=True)) == {"sales": 27, "stores": 27, "(others)": 6}
    assert not [cell for cell in strays if cell in data["all"]]


def test_dates_long_before_the_others_are_taken_for_births(survey, page):
    columns = {"Q3": [f"{1950 + row % 40}-03-17" for row in range(ROWS)], "sent": ["2021-01-05", "2021-03-05"]}
    assert page(survey(columns))["columns"] == ["sent"]


def test_a_date_is_shown_as_its_period(survey, page):
    data = page(survey({"joined": [f"{1940 + row}-03-17" for row in range(ROWS)]}))
    assert data["documents"][0][1:] == ["joined: 1940–1941"]
    assert "03-17" not in data["all"]
    assert min(axis["step"] for axis in data["axes"]) == 2


@pytest.mark.parametrize(
    ("cells", "secret"),
    [
        (["2011-03-17 14:33:07", "2017-07-02 08:01:55", "2023-11-30 09:12:44"], "14:33|03-17"),
        (["19990317", "20040702", "20081130", "20120504", "20150906"], "19990317|03-17"),
        ([f"2024-03-{1 + row % 7:02}" for row in range(ROWS - 1)] + ["2024-05-10"], "05-10"),
    ],
)
def test_no_other_step_and_no_word_usage_gives_a_date_away(cells, secret, survey, page):
    data = page(survey({"sent": cells}))
    assert data["columns"] == ["sent"]
    assert not re.search(secret, data["all"])


def test_a_week_is_not_passed_off_as_its_monday(survey, page):
    data = page(survey({"sent": ["2024-03-06"] * (ROWS - 1) + ["2024-05-10"]}))
    assert data["documents"][0][1:] == ["sent: week of 2024-03-04"]


def test_dates_in_doubt_stop_the_page_only_if_they_are_named(survey, page):
    study = survey({"sent": [f"{day}/{month}/2020" for day in (1, 2, 3) for month in (4, 5)], "side": "ab"})
    assert page(study)["columns"] == ["side"]
    with pytest.raises(sw.InputError, match="the day or the month"):
        page(study, columns=["sent"])


def test_hidden_columns_and_the_cluster_are_shown_only_if_named(survey, page):
    aliases = [f"alias {letter}" for letter in "abcdefghij"]
    columns = {"Grade": ["good", "poor", "fair"], "author": NAMES[:10], "alias": aliases, "side": ["left", "right"]}
    study = survey(columns, hidden_columns=["Grade"])
    data = page(study, cluster="author")
    assert data["columns"] == ["side"]
    assert not re.search("Grade|poor|Ada|alias", data["all"])
    data = page(study, cluster="author", columns=["grade", "author"])
    assert {chart["column"] for chart in charts(data)} == {"Grade", "author", "side"}


def test_a_named_column_is_shown_as_it_is(survey, page):
    others = {f"q{number}": "ab" for number in range(6)}
    study = survey(others | {"email": [f"p{row}@example.org" for row in range(ROWS)], "section": ["1.10", "2.20"]})
    assert page(study)["columns"] == list(others)
    data = page(study, columns=["email", "section"])
    assert data["documents"][0][-2:] == ["email: p0@example.org", "section: 1.10"]
    assert [chart["column"] for chart in charts(data)] == [*others, "section"]


def test_sources_paths_and_headings_are_masked(survey, page):
    names = ("Ada K/ada@example.org.txt", "Ada K/call_555_010_9999.txt", "Ada K/letter.txt")
    columns = {"path": ["/home/ada/old", r"C:\Users\ada\new"], "bram@example.org": "xy", "file": NAMES}
    study = survey(columns, [*names] * 20)
    data = page(study)
    assert {heading[0] for heading in data["documents"]} == {
        "•••@•••••••.•••.•••",
        "call_•••_•••_••••.txt",
        "letter.txt",
    }
    assert data["axes"][0]["labels"] == ["new", "old"]
    assert not re.search("(?i)ada|bram", data["all"])
    assert "letter.txt" not in page(study, cluster="file")["all"]


CONTACTS = "zelda.quux@corpmail.example 555-010-9999 4111111111111111 https://intranet.example/payslips"
PIECES = "zelda|quux|corpmail|9999|4111|intranet|payslips"


@pytest.mark.parametrize("version", [2, tokenizer.VERSION])
def test_passages_and_the_words_taken_from_them_are_masked(version, page, monkeypatch):
    monkeypatch.setattr(tokenizer, "VERSION", version)  # Version 2 cut addresses into words.
    rows = [
        {"text": f"{text} {CONTACTS} {text}" if text.count("aa") else text, "side": "ab"[row % 2]}
        for row, text in enumerate(topic_lines(200))
    ]
    rows.append({"text": f"{CONTACTS} " * 40, "side": "a"})
    study = found(rows, passages="document")
    assert version > 2 or "zelda" in study.vectors
    data = page(study)
    assert not re.findall(PIECES, data["all"])
    assert any(re.search(r"\baa\d+ •••••\.••••@", text) for text, _ in data["quotes"])
    assert data["usage"][0]["words"]
    assert CONTACTS in page(study, unmasked=True)["all"]


def test_an_address_is_masked_before_its_passage_is_cut(page):
    rows = [
        {"text": f"{text} {'zelda.quux@corpmail.example ' * 120}{text}", "side": "ab"[row % 2]}
        for row, text in enumerate(TEXTS)
    ]
    data = page(found(rows, passages="document"))
    assert any(text.endswith("…") or text.startswith("…") for text, _ in data["quotes"])
    assert not re.findall("zel|quu|corp", data["all"])


def test_the_command_says_which_columns_the_page_holds(write, command, tmp_path):
    rows = [{"text": text, "who": NAMES[row], "side": "ab"[row % 2]} for row, text in enumerate(TEXTS)]
    found(write("survey.csv", as_csv(rows)), text_column="text").save(tmp_path / "study")
    report = ("report", tmp_path / "study", "-o", tmp_path / "page.html")
    assert "holds 1 column: 'side';" in command(*report).err
    named = command(*report, "--column", "who", "--column", "side", "--unmasked")
    assert "holds 2 columns: 'who', 'side';" in named.err
    assert "are not masked" in (tmp_path / "page.html").read_text()
    assert "there is no column 'whom'" in command(*report, "--column", "whom").err


def test_only_a_study_takes_columns(desk_classifier, page):
    with pytest.raises(sw.InputError, match="only a study's report"):
        page(desk_classifier, columns=["who"])


@pytest.mark.parametrize("name", ["releases/a815f5c/classifier", "versions/classifier-2"])
def test_the_texts_in_an_older_classifier_are_not_shown(name, page):
    classifier = sw.load_classifier(DATA / f"{name}.safetensors")
    texts = [example["text"] for example in classifier.metadata["examples"]]
    data = page(classifier)
    assert texts
    assert not data["examples"]
    assert not [text for text in texts if text in data["all"]]


def test_a_classifiers_examples_are_masked_and_keep_their_marks(desk_classifier, page):
    texts = [f"{CONTACTS} refnud money", "card " * 598 + CONTACTS]
    data = page(desk_classifier, data=(texts, ["refund", "zelda@corpmail.example"]))
    assert not re.findall(PIECES, data["all"])
    reason = next(example for example in data["examples"] if example["labels"] == ["refund"])["reasons"][0]
    assert [piece for piece, worth in reason["pieces"] if worth > 0] == ["refnud", "money"]
    assert reason["read_as"] == [["refnud", "refund"]]
    data = page(desk_classifier, data=(texts, ["refund", "card"]), unmasked=True)
    assert "zelda.quux@corpmail.example" in data["all"]


PERSONAL = ["4111111111111111", "4111111111111112", "555_010_9999", "zelda.quux.of.accounts@corpmail.example"]


def test_a_classifiers_words_and_labels_are_masked(desk_classifier, page):
    renamed = dict(zip(("courier", "plastic", "money", "pending"), PERSONAL, strict=True))
    own = desk_classifier.vectors
    words = [renamed.get(word, word) for word in own.words]
    vectors = sw.WordVectors(words, own.matrix, counts=own.counts, metadata=own.metadata)
    decider = replace(desk_classifier.decider, labels=["quux@corpmail.example", "zeld@corpmail.example", "transfer"])
    older = sw.Classifier(replace(desk_classifier.network, vectors=vectors), decider, desk_classifier.metadata)
    assert all(word in page(older, unmasked=True)["all"] for word in PERSONAL)
    texts, _ = desk(5)
    for data in (page(older), page(older, data=([f"{text} {PERSONAL[0]}" for text in texts], ["transfer"] * 5))):
        assert not re.findall(PIECES, data["all"])
        assert len({label["name"] for label in data["labels"]}) == 3


@pytest.mark.parametrize(
    "metadata",
    [{"training": {"method": "ppmi"}}, {"coding": {"first_contexts": PERSONAL}, "names": {"0": PERSONAL[3][:30]}}],
)
def test_the_words_of_vectors_are_masked(metadata, page):
    words = [*PERSONAL, "mill", "1990_2000", "b52"]
    vectors = sw.WordVectors(words, np.eye(7) + 0.1, metadata=metadata)
    data = page(vectors)
    assert not re.findall(PIECES, data["all"])
    assert data["matrix"]["words"][4:] == words[4:]
    assert len(set(data["matrix"]["words"])) == 7
    assert page(vectors, unmasked=True)["matrix"]["words"] == words

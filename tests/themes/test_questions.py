"""A study's answers about the facts that `speeches` plants."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import recorded_warnings, speeches

import sparsewords as sw


def test_passages_come_with_their_marks_and_metadata(study, theme_of):
    found = study.passages("social security", where={"party": "whig", "year": "1910..1919"}, topn=3)
    assert len(found) == 3
    for passage in found:
        row = speeches()[passage.document]
        assert passage.text in row.pop("text").split("\n")
        assert passage.metadata == row
        assert (row["party"], row["year"] // 10) == ("Whig", 191)
        marks = {passage.text[start:end].lower().replace(" ", "_") for start, end in passage.spans}
        assert marks == set(passage.words)
        assert "the" not in marks
        assert passage.marked.endswith("**Social Security**.")
        assert passage.score == pytest.approx(study.transform([passage.text])[0, theme_of["e"]])


def test_compare_finds_the_planted_difference(study, theme_of):
    results = study.compare("party", cluster="author")
    planted = results[theme_of["a"]]
    assert planted.q < 0.01
    assert planted.sizes == {"Tory": 10, "Whig": 10}
    assert planted.intervals["Tory"][1] < planted.intervals["Whig"][0] < planted.means["Whig"]
    assert sum(result.q < 0.01 for result in results) == 1
    frame = pd.DataFrame(study.table())
    expected = frame.groupby(["party", "author"]).mean(numeric_only=True).groupby("party").mean()
    assert planted.means == pytest.approx(expected.filter(like=f"theme_{planted.theme}_").iloc[:, 0].to_dict())
    assert pd.DataFrame(results.rows()).shape == (16, 15)


def test_trend_finds_the_planted_rise_with_scipys_slope(study, theme_of):
    results = study.trend("year", step=10)
    planted = results[theme_of["b"]]
    frame = pd.DataFrame(study.table())
    line = scipy.stats.linregress(frame.year, frame.filter(like=f"theme_{planted.theme}_").iloc[:, 0])
    assert planted.slope == pytest.approx(line.slope, rel=1e-4)
    assert list(planted.means) == [f"{start}–{start + 9}" for start in range(1900, 1960, 10)]
    assert [result.theme for result in results if result.slope_q < 0.01] == [planted.theme]
    assert planted.q < 0.01


def test_a_slope_does_not_depend_on_where_periods_begin(study, theme_of):
    slopes = [study.trend("year", step=step, where={"year": "1925..1954"})[theme_of["b"]].slope for step in (5, 50)]
    assert slopes[1] == pytest.approx(slopes[0], rel=0.5)


def test_shorter_documents_are_no_finding_in_any_question():
    """The later documents have a tenth of the text, and nothing else changes."""
    random = np.random.default_rng(0)
    paragraphs = random.permutation([line for row in speeches(200) for line in row["text"].split("\n")])
    texts = np.split(paragraphs, np.cumsum([45] * 40 + [4] * 10))[:50]
    rows = [{"year": 1900 + 50 * (number >= 40), "text": "\n".join(text)} for number, text in enumerate(texts)]
    found = sw.find_themes(rows, themes=8)
    assert min(result.q for result in [*found.compare("year"), *found.trend("year", step=50)]) > 0.05
    with recorded_warnings():
        p_values = [found.usage(f"{2 * topic}{n}", by="year", step=50)[0].p for topic in "abcdefgh" for n in range(4)]
    # A topic's words share their passages, so false findings come in bunches. Unless length is allowed for, most are.
    assert np.mean(np.less(p_values, 0.05)) < 0.2


def test_a_word_stands_only_for_a_theme_that_it_leads(study, theme_of):
    ranked = [word for word, _ in study.vectors.top_words(theme_of["a"], topn=25)]
    assert study.passages(ranked[19]) == study.passages(theme_of["a"])
    with pytest.raises(ValueError, match=f"no theme has '{ranked[20]}' among its top words"):
        study.passages(ranked[20])


def test_words_that_are_no_phrase_are_found_across_one(study):
    texts = [line for row in speeches() for line in row["text"].split("\n")]
    uses = sum(" the Social" in text for text in texts)
    assert sum(group.uses for group in study.usage("the social", by="party")) == uses > 20
    with pytest.raises(ValueError, match="is used in none"):
        study.usage("security the", by="party")


def test_too_few_clusters_get_a_warning(study):
    with pytest.warns(sw.SparsewordsWarning, match=r"too few clusters \(values of 'author'\): 2 of the 2 groups"):
        results = study.compare("party", cluster="author", where={"author": ["author 0", "author 1", "author 2"]})
    assert results[0].intervals["Whig"] is None
    assert min(result.p for result in results) > 0.3
    with pytest.warns(sw.SparsewordsWarning, match="too few clusters"):
        study.usage("aa1", by="party", cluster="author", where={"author": ["author 0", "author 1", "author 2"]})


def test_usage_follows_a_word_from_one_topic_to_another(study, theme_of):
    early, *_, late = study.usage("Energy", by="year", step=10)
    assert ({word[:2] for word, _ in early.neighbors}, {word[:2] for word, _ in late.neighbors}) == ({"cc"}, {"dd"})
    assert late.themes[0].word == study.themes[theme_of["d"]].name
    assert late.p < 0.001
    assert all("**energy**" in passage.marked and passage.metadata["year"] >= 1950 for passage in late.passages)
    assert study.usage("energy", by="party", cluster="author")[0].p > 0.05


def test_a_word_is_also_counted_inside_a_phrase(study):
    uses = sum(row["text"].count("Security") for row in speeches())
    for word in ("security", "social security"):
        assert sum(group.uses for group in study.usage(word, by="party")) == uses


def test_the_word_that_changed_comes_first_and_alone(study):
    changes = study.usage(by="year")
    assert changes[0].word == "energy"
    assert changes[0].change > 10 * max([change.change for change in changes[1:]], default=0)
    assert [change.word for change in changes if change.q < 0.05] == ["energy"]


def test_edits_keep_numbers_and_add_up_shares(study, tmp_path):
    study.edit(names={1: "farming"}, merge=[[1, 2]], drop=[0]).save(tmp_path / "a")
    edited = sw.load_study(tmp_path / "a")
    assert [theme.number for theme in edited.themes] == [1, 3, 4, 5, 6, 7]
    assert edited.themes[0].name == "farming"
    assert edited.themes[0].share == pytest.approx(study.themes[1].share + study.themes[2].share)
    assert [replace(theme, rows=0) for theme in edited.themes[1:]] == [
        replace(theme, rows=0) for theme in study.themes[3:]
    ]
    texts = [" ".join(theme.words) for theme in study.themes]
    before, after = (each.transform(texts).toarray() for each in (study, edited))
    np.testing.assert_allclose(after[:, :3], np.c_[np.zeros(8), before[:, 1] + before[:, 2], np.zeros(8)])
    assert [result.theme for result in edited.compare("party")] == [1, 3, 4, 5, 6, 7]
    with pytest.raises(ValueError, match="theme 2 was merged into theme 1"):
        edited.passages(2)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda study: study.compare("parti"), "no column 'parti'; the columns are 'year', 'party'"),
        (lambda study: study.compare("party", where={"party": "Whig"}), "only 'Whig', so there is nothing to compare"),
        (lambda study: study.passages(0, where={"party": "Wig"}), "no document has 'Wig' in the column 'party'"),
        (lambda study: study.passages(0, where={"year": "2000.."}), "no document meets"),
        (lambda study: study.passages(8), "they run from 0 to 7"),
        (lambda study: study.passages("zeppelin"), "no theme is named 'zeppelin'"),
        (lambda study: study.trend("party"), "does not hold years, dates or numbers: row 1 has 'Tory'"),
        (
            lambda study: study.trend("year", step="month"),
            "does not give the month of many documents: row 1 has '1900'",
        ),
        (lambda study: study.trend("year", step=0), "`step`"),
        (lambda study: study.compare("author", cluster="Author"), "each group would have only one unit"),
        (lambda study: study.edit(names={0: study.themes[1].name}), "two themes would be named"),
        (lambda study: study.edit(merge=[[1]]), "two or more"),
        (lambda study: study.edit(drop=range(8)), "would leave no theme"),
        (lambda study: study.edit(names={0: "a", 1: "A"}), "two themes would be named"),
    ],
)
def test_a_question_that_cannot_be_answered_names_the_cause(study, question, message):
    with pytest.raises(ValueError, match=message):
        question(study)


def test_a_saved_study_gives_the_same_answers(study, study_file):
    opened = sw.load_study(study_file)
    assert opened.themes == study.themes
    assert opened.passages(3) == study.passages(3)
    assert opened.compare("party") == study.compare("party")
    assert opened.usage("energy", by="year") == study.usage("energy", by="year")
    assert sw.load(study_file).top_words(2) == study.vectors.top_words(2)


def test_an_export_reads_back_and_holds_no_formula(tmp_path):
    rows = [row | {"note": "=1+1", "words": "-3"} for row in speeches(40)]
    rows[1]["text"] = ""
    with recorded_warnings():
        study = sw.find_themes(rows, themes=4).edit(names={0: "@odd, name"})
    study.export(tmp_path / "a.csv")
    frame = pd.read_csv(tmp_path / "a.csv")
    assert frame.year.tolist() == [row["year"] for row in rows]
    assert (set(frame.note), set(frame.words)) == ({"'=1+1"}, {-3})
    shares = frame.filter(like="theme_")
    assert shares.isna().all(axis=1).tolist() == [number == 1 for number in range(40)]
    assert shares.mean().tolist() == pytest.approx([theme.share for theme in study.themes], rel=1e-4)
    study.export(tmp_path / "a.tsv", per="passage")
    with (tmp_path / "a.tsv").open(newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file, delimiter="\t")]
    assert texts == [line for row in rows for line in row["text"].splitlines()]

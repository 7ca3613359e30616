"""A sheet of short texts, from finding its themes to coding next month's."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse
from helpers import SUBJECTS, as_csv, page_data, recorded_warnings, sheet, speeches
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import sparsewords as sw
from sparsewords.themes import shares, teaching, tree

ROWS = sheet()
TEXTS = [row["message"] for row in ROWS]


@pytest.fixture(scope="module")
def coded():
    return sw.find_themes(ROWS, themes=4, text_column="message")


def agreement(study):
    table = study.table()
    return adjusted_rand_score(table["subject"], table["main_theme"])


def theme_with(study, word):
    return int(study.transform([word]).toarray().argmax())


def test_each_subject_is_a_stable_theme_that_is_named_by_its_words(coded):
    assert agreement(coded) == 1
    assert [theme.rows for theme in coded.themes] == pd.DataFrame(ROWS).subject.value_counts().tolist()
    for theme in coded.themes:
        own = next(words.split() for words in SUBJECTS.values() if theme.words[0] in words)
        assert set(theme.name.replace("/", "").split()) <= {*own, "and", "not", "is", "with", "for", "a", "the"}
        assert (theme.stability > 0.8, theme.mark, theme.new) == (True, "", False)


@pytest.mark.parametrize("count", [3, 6])
def test_the_number_of_themes_follows_the_subjects(count):
    study = sw.find_themes(sheet(600, subjects=list(SUBJECTS)[:count]), text_column="message")
    assert count <= len(study.themes) <= 2 * count
    table = pd.DataFrame(study.table())
    assert table.groupby("main_theme").subject.nunique().max() == 1


def test_neither_the_order_of_rows_nor_the_threads_change_the_themes(coded):
    again = sw.find_themes(ROWS[::-1], themes=4, text_column="message", threads=1, seed=3)
    assert [theme.name for theme in again.themes] == [theme.name for theme in coded.themes]
    np.testing.assert_allclose(again.transform(TEXTS).toarray(), coded.transform(TEXTS).toarray(), atol=1e-5)


def test_a_text_that_fits_nothing_has_no_theme_and_is_counted(command, tmp_path):
    study = sw.find_themes([*TEXTS, "zebra quartz", "why is the"], themes=4)
    assert study.table()["main_theme"][-2:] == ["", ""]
    assert study.transform(["why is the"]).nnz == 0
    study.save(tmp_path / "s")
    assert "No theme fits 2 rows" in command("themes", "list", tmp_path / "s").out


def test_function_words_are_no_subject():
    chatter = np.random.default_rng(0).choice(["i", "think", "we", "should", "be", "they", "so", "not"], (150, 6))
    themes = sw.find_themes([*TEXTS, *map(" ".join, chatter)], themes=5).themes
    assert [theme.mark for theme in themes] == ["", "", "", "", "grammar"]


def test_an_answer_that_many_give_is_a_theme():
    study = sw.find_themes([*TEXTS, *["Too expensive"] * 150], themes=5)
    assert (study.themes[0].name, study.themes[0].rows) == ("too expensive", 150)


def test_seed_words_plant_a_theme_among_short_texts():
    texts = [*TEXTS, *(row["message"] for row in sheet(12, subjects=["voucher"]))]
    study = sw.find_themes(texts, themes=5, seed_words={"offers": ["voucher", "coupon", "discount"]})
    assert study.table()["main_theme"] == [*study.table()["main_theme"][:400], *["offers"] * 12]
    assert study.themes[0].rows == 12


def test_a_saved_study_codes_as_it_did(coded, tmp_path):
    coded.save(tmp_path / "s")
    opened = sw.load_study(tmp_path / "s")
    assert opened.themes == coded.themes
    stored = pd.DataFrame(opened.table()).filter(like="theme_")
    np.testing.assert_allclose(opened.transform(TEXTS).toarray(), stored, atol=1e-6)
    assert stored.sum(axis=1).max() < 1


def test_coarser_finer_and_split(coded):
    two = coded.edit(themes=2)
    assert (len(two.themes), sum(theme.rows for theme in two.themes)) == (2, 400)
    assert agreement(two.edit(themes=4)) == 1
    merged = coded.edit(merge=[[0, 1]], names={2: "mine"})
    split = merged.edit(split=0)
    assert agreement(split) == 1
    assert [(theme.number, theme.new) for theme in split.themes] == [(0, False), (2, False), (3, False), (4, False)]
    assert split.themes[1].name == "mine"


def test_a_split_of_long_texts_divides_the_share_and_leaves_the_others(study):
    merged = study.edit(merge=[[0, 1]])
    split = merged.edit(split=[0])
    before, after = ({theme.number: theme.share for theme in each.themes} for each in (merged, split))
    assert after.pop(0) + after.pop(8) == pytest.approx(before.pop(0), rel=0.01)
    assert after == pytest.approx(before, rel=0.01)
    assert {split.themes[at].words[0][:2] for at in (0, -1)} == {study.themes[at].words[0][:2] for at in (0, 1)}


def test_copies_cannot_be_split():
    study = sw.find_themes([*TEXTS, *["Too expensive"] * 150], themes=5)
    with pytest.raises(sw.InputError, match="too few different texts"):
        study.edit(split=[0])


def test_apply_keeps_the_themes_and_edits_and_finds_nothing_in_more_of_the_same(coded):
    edited = coded.edit(names={0: "first"}, drop=[3])
    later = edited.apply(sheet(seed=1))
    assert [(theme.number, theme.name) for theme in later.themes] == [
        (each.number, each.name) for each in edited.themes
    ]
    assert not any(shift.verdict for shift in later.shifts)
    np.testing.assert_allclose(later.transform(TEXTS).toarray(), edited.transform(TEXTS).toarray(), atol=1e-6)


def test_apply_finds_what_is_new_and_what_grew(coded, command, write, tmp_path):
    coded.save(tmp_path / "june")
    july = write("july.csv", as_csv(sheet(500, 1, list(SUBJECTS), [0.44, 0.12, 0.12, 0.12, 0.1, 0.1])))
    said = command("themes", "apply", tmp_path / "june", july, "-o", tmp_path / "july").out
    later = sw.load_study(tmp_path / "july")
    assert [theme.number for theme in later.themes if theme.new] == [4, 5]
    assert agreement(later) == 1
    assert later.shifts[0][::5] == (theme_with(coded, "parcel"), "grew")
    assert (said.count("[new]"), said.count("grew")) == (2, 1)
    assert not any(theme.new for theme in later.apply(july).themes)
    assert "input" in command("themes", "apply", tmp_path / "june", july, "-o", tmp_path / "june").err


@pytest.mark.parametrize("texts", [["zebra"], ["", "parcel courier"], ["???"] * 20, ["parcel courier"] * 20])
def test_apply_to_next_to_nothing(coded, texts):
    with recorded_warnings():
        later = coded.apply(texts)
    assert len(later.themes) == 4
    assert sum(theme.rows for theme in later.themes) == texts.count("parcel courier")


def test_apply_to_long_texts(study):
    later = study.apply(speeches(40, seed=1))
    assert [theme.name for theme in later.themes] == [theme.name for theme in study.themes]
    assert len(later.compare("party")) == 8


def test_themes_recur_between_halves_and_keep_their_names(coded, command, tmp_path):
    coded.edit(names={theme_with(coded, "parcel"): "shipping"}).save(tmp_path / "a")
    other = sw.find_themes(sheet(400, 1, list(SUBJECTS)[:5]), themes=5, text_column="message", like=tmp_path / "a")
    assert other.table()["main_theme"].count("shipping") == other.table()["subject"].count("delivery")
    other.save(tmp_path / "b")
    found = command("compare", tmp_path / "a", tmp_path / "b", "--json").json()
    assert (len(found["recurring"]), found["only_first"]) == (4, [])
    assert [lone["dimension"] for lone in found["only_second"]] == [theme_with(other, "privacy cookies")]


def test_a_sample_and_the_doubtful_rows():
    study = sw.find_themes([*TEXTS, "parcel courier refund"], themes=4)
    theme = theme_with(study, "parcel")
    sample = [passage.passage for passage in study.passages(theme, sample=15)]
    assert len(set(sample)) == 15
    assert sample != sorted(sample)
    assert {ROWS[row]["subject"] for row in sample if row < 400} == {"delivery"}
    assert study.passages(theme, doubtful=True)[0].text == "parcel courier refund"


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("tariff", ["New **tariffs** on wool", "Wool, and a **Tariff**"]),
        ("tariff on wool", ["New **tariffs on wool**"]),
        ("wool tariff", ["New **tariffs** on **wool**", "**Wool**, and a **Tariff**"]),
        ("woo*", ["New tariffs on **wool**", "**Wool**, and a Tariff"]),
        ("woo", []),
        ("on_wool", ["New tariffs **on wool**"]),
        ("final", ["**ﬁnal** 我的 快递"]),
        ("的快递", ["ﬁnal 我**的 快递**"]),
        ("école", ["à l’**École**"]),
        ("京大", ["北**京大**学 c++"]),
        ("(", []),
    ],
)
def test_search_finds_any_form_however_rare(query, marked):
    study = sw.find_themes(
        [*TEXTS, "New tariffs on wool", "Wool, and a Tariff", "à l’École", "北京大学 c++", "ﬁnal 我的 快递"], themes=4
    )
    assert [hit.marked for hit in study.search(query)] == marked


def test_search_among_some_documents(coded, command, tmp_path):
    coded.save(tmp_path / "s")
    count = sum("parcel" in row["message"] and row["channel"] == "chat" for row in ROWS)
    said = command("themes", "search", tmp_path / "s", "parcels", "--where", "channel=chat").out
    assert said.startswith(f"Found in {count} passages.")
    assert "**parcel**" in said


def test_a_workbook_keeps_cells_as_text_and_counts_the_themes(tmp_path):
    rows = [row | {"note": "=1+1", "stars": "4"} for row in ROWS]
    study = sw.find_themes(rows, themes=4, text_column="message").edit(names={0: "late, or lost (2x)"})
    study.export(tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    header, first = (list(row) for row in book["rows"].iter_rows(max_row=2))
    assert [cell.value for cell in header[:9]] == [*rows[0], "main_theme", "second_theme", "deciding_words"]
    assert [(first[at].value, first[at].data_type) for at in (0, 4, 5)] == [("0000", "s"), ("=1+1", "s"), (4, "n")]
    assert all(cell.value.isidentifier() for cell in header)
    assert set(first[8].value.split(", ")) <= set(ROWS[0]["message"].lower().replace("?", "").split())
    overview = pd.read_excel(tmp_path / "a.xlsx", "themes", engine="openpyxl")
    assert overview.rows.tolist() == [*(theme.rows for theme in study.themes), 0]


@pytest.mark.parametrize("name", ["coded.xlsx", "coded.csv"])
def test_a_corrected_export_trains_a_classifier_and_is_not_overwritten(coded, command, tmp_path, name):
    path = tmp_path / name
    coded.export(path)
    coded.export(path)
    is_book = name.endswith("xlsx")
    sheets = pd.read_excel(path, None, engine="openpyxl") if is_book else {"": pd.read_csv(path)}
    rows = next(iter(sheets.values()))
    rows.loc[rows.subject == "login", "main_theme"] = "access"
    if is_book:
        with pd.ExcelWriter(path) as book:
            for title, frame in sheets.items():
                frame.to_excel(book, sheet_name=title, index=False)
    else:
        rows.to_csv(path, index=False)
    with pytest.raises(sw.InputError, match="overwritten"):
        coded.export(path)
    assert command("classifier", "train", path, "-o", tmp_path / "model", "--dim", 20).status == 0
    assert sw.load_classifier(tmp_path / "model").predict(["my password is locked"]) == ["access"]


def test_a_cell_that_a_workbook_would_cut_is_refused(tmp_path):
    study = sw.find_themes(
        [row | {"note": "x" * 40_000 * (row["id"] == "0007")} for row in ROWS], text_column="message"
    )
    with pytest.raises(sw.InputError, match="'note' has more in row 8"):
        study.export(tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_the_graph_and_the_tree_are_those_of_a_plain_count_and_of_scikit_learn():
    points = np.random.default_rng(0).random((200, 12)).astype(np.float32) ** 4
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    rows = tree.Neighbourhood(scipy.sparse.csr_array(points), None)
    expected = np.zeros((200, 200))
    for row, likeness in enumerate(points @ points.T):
        expected[row, np.argsort(-likeness)[1:11]] = 1
    np.testing.assert_array_equal(rows.graph.toarray(), np.maximum(expected, expected.T))
    np.testing.assert_allclose(rows.places @ rows.places.T, points @ points.T, atol=1e-3)
    theirs = AgglomerativeClustering(7).fit_predict(points)
    assert adjusted_rand_score(tree.cut(tree.ward(points), 7), theirs) == 1


def test_teaching_mends_the_rows_that_the_words_counts_get_wrong():
    random = np.random.default_rng(0)
    counts = scipy.sparse.csr_array((random.random((300, 200)) < 0.04).astype(np.float32))
    labels = (counts @ random.random((200, 5)) ** 4).argmax(axis=1)
    parts = teaching.parts_of_groups(counts, labels, 5, np.full(200, 0.9, np.float32))
    before, after = (
        np.mean((counts @ each).argmax(axis=1) == labels) for each in (shares.loyalties(counts, labels, 5), parts)
    )
    assert before < 0.95
    assert after > 0.98
    assert parts.min() >= 0
    assert parts.sum(axis=1).max() <= 0.9 + 1e-6


def test_going_coarser_keeps_the_users_names(coded):
    assert {theme.name for theme in coded.edit(names={2: "mine", 3: "yours"}, themes=1).themes} == {"mine"}


def test_the_pieces_of_a_stable_theme_are_stable_if_they_are_subjects(coded):
    assert min(theme.stability for theme in coded.edit(merge=[[0, 1]]).edit(split=0).themes) > 0.8


def test_a_file_of_one_new_subject_gives_that_theme(coded):
    new = coded.apply(sheet(60, 5, ["voucher"])).themes[4:]
    assert sum(theme.rows for theme in new) == 60
    assert all(theme.words[0] in SUBJECTS["voucher"] and not theme.mark for theme in new)


def test_an_edit_makes_no_theme_grow_or_shrink(coded):
    later = coded.apply(sheet(seed=1))
    assert [shift[2:] for shift in later.edit(split=0).shifts] == [shift[2:] for shift in later.shifts]


def test_an_automatic_name_that_was_kept_stays_automatic(coded):
    again = sw.find_themes(sheet(seed=1), themes=4, text_column="message", like=coded)
    assert {theme.name for theme in again.themes} == {theme.name for theme in coded.themes}
    assert not again.theme_set.names


@pytest.mark.parametrize("column", ["second_theme", "notes"])
def test_other_work_by_hand_is_not_overwritten_either(coded, tmp_path, column):
    coded.export(path := tmp_path / "a.csv")
    pd.read_csv(path).assign(**{column: "mine"}).to_csv(path, index=False)
    with pytest.raises(sw.InputError, match="changed by hand"):
        coded.export(path)


def test_an_export_of_an_export_can_be_replaced(coded, tmp_path):
    coded.export(tmp_path / "a.csv")
    again = sw.find_themes(tmp_path / "a.csv", themes=3, text_column="message")
    again.export(tmp_path / "b.csv")
    again.edit(names={0: "=changed"}).export(tmp_path / "b.csv")
    again.export(tmp_path / "b.csv")
    assert "changed" not in (tmp_path / "b.csv").read_text()


@pytest.mark.filterwarnings("ignore:.*came back in both halves")
def test_a_report_shows_no_account_number_from_an_earlier_study(tmp_path):
    account = "GB29 NWBK 6016 1331 9268 19 DE89370400440532013000"
    for texts in (
        [text + f" {account}" * ("refund" in text) for text in TEXTS],
        [row["text"].replace("aa1 ", f"aa1 {account} ") for row in speeches(24)],
    ):
        earlier = sw.find_themes(texts)
        for study in (
            earlier,
            earlier.apply([text.replace(account, "") for text in texts]),
            sw.find_themes(texts, like=earlier),
        ):
            sw.write_report(study, tmp_path / "a.html")
            assert not re.search("nwbk|de8937", str(page_data(tmp_path / "a.html")))


def test_groups_that_differ_only_in_length_do_not_differ_in_their_themes():
    """Most words are rare and mean nothing, so only the rows that taught them could make them matter."""
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("bcdfgklmnprstaeiou"), (1500, 7))]
    odds = 1 / np.arange(5, 1505)
    rows = [
        {"side": side, "text": " ".join(random.choice(words, length, p=odds / odds.sum()))}
        for side, length in [("terse", 5), ("wordy", 30)] * 400
    ]
    with recorded_warnings():
        study = sw.find_themes(rows, themes=8, language="none")
    results = study.compare("side")
    assert min(result.q for result in results) > 0.05
    assert [np.mean(list(result.means.values())) for result in results] == pytest.approx(
        [theme.share for theme in study.themes], rel=0.02
    )


def test_a_merged_theme_has_just_the_rows_of_its_parts():
    """The mixed rows have most of one subject, but more of the two others together."""
    rows = [row["message"] for row in sheet()]
    study = sw.find_themes([*rows, *["parcel courier tracking, refund money, password login"] * 5], themes=4)
    first, second = (int(study.vectors[word].argmax()) for word in ("refund", "password"))
    merged = study.edit(merge=[first, second])
    assert merged.transform(["parcel courier tracking, refund money, password login"]).argmax() == first
    sizes = {theme.number: theme.rows for theme in study.themes}
    sizes[first] += sizes.pop(second)
    assert {theme.number: theme.rows for theme in merged.themes} == sizes
    assert merged.table()["main_theme"].count(merged.theme_set.name_of(first)) == sizes[first]


def test_no_best_passage_has_next_to_nothing_of_its_theme():
    rows = speeches(40)
    rows[0] |= {"party": "Lone", "text": "bb1 bb2 bb3 " * 60 + "aa1"}
    study = sw.find_themes(rows, themes=8)
    theme = int(study.vectors["aa1"].argmax())
    assert study.table(per="passage")[next(n for n in study.table() if n.startswith(f"theme_{theme}_"))][0] > 0
    assert study.passages(theme, where={"party": "Lone"}) == []

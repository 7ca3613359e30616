"""However a collection is kept, it gives the same documents and columns."""

import json

import pandas as pd
import polars as pl
import pytest
from helpers import as_csv, recorded_warnings, speeches

import sparsewords as sw

ROWS = speeches(24)
FRAME = pd.DataFrame(ROWS)


def read(collection, **options):
    """Each document's columns with its number of passages and of words, and the warnings."""
    with recorded_warnings() as messages:
        table = pd.DataFrame(sw.find_themes(collection, themes=8, **options).table())
    return table.drop(columns=["document", "source", *table.filter(like="theme_")]), messages


def assert_is_whole(table):
    assert table[["year", "party", "author"]].equals(FRAME[["year", "party", "author"]])
    assert set(table.passages) == {10}
    assert table.words.tolist() == [len(row["text"].split()) for row in ROWS]


@pytest.mark.parametrize(
    "collection",
    [
        FRAME,
        FRAME.set_index("year"),
        FRAME.astype({"year": float, "party": "category"}),
        pl.DataFrame(ROWS),
        FRAME.to_dict("list"),
    ],
)
def test_data_frames(collection):
    table, messages = read(collection)
    assert_is_whole(table)
    assert not messages


def test_files_of_tables(write, tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", index=False)
    FRAME.to_parquet(tmp_path / "a.parquet")
    write("a.jsonl", "\n".join(map(json.dumps, ROWS)))
    write("a.csv", as_csv(ROWS).replace(",", ";").replace("\n", "\r\n").encode("utf-16"))
    for name in ("a.xlsx", "a.parquet", "a.jsonl", "a.csv"):
        table, messages = read(tmp_path / name)
        assert_is_whole(table)
        own = ["main_theme", "second_theme", "deciding_words", "passages", "words"]
        assert (list(table), messages) == (["year", "party", "author", "text", *own], [])


@pytest.fixture
def folder(write, tmp_path):
    for number, row in enumerate(ROWS):
        write(f"talks/{row['year'] // 30}/talk {number:02}.txt", row["text"])
    return tmp_path / "talks"


def catalogue():
    return [
        {"Name": f"Talk {number:02}", "year": row["year"], "party": row["party"], "author": row["author"]}
        for number, row in enumerate(ROWS)
    ]


def test_a_folder_takes_columns_from_its_subfolders_and_from_a_table_inside_it(folder, write):
    table, messages = read(folder, metadata=write("talks/list.csv", as_csv(catalogue()[::-1])))
    assert_is_whole(table)
    assert table.folder.tolist() == [row["year"] // 30 for row in ROWS]
    assert not messages


def test_files_and_rows_that_do_not_match_are_reported(folder, write):
    rows = catalogue()
    rows[3]["Name"] = "lost"
    table, messages = read(folder, metadata=write("list.csv", as_csv(rows)))
    assert table.year.isna().sum() == 1
    assert "has no row for 1 document: '63/talk 03.txt'" in messages[0]
    assert "list.csv, line 5: no document matches this row" in messages[1]


def test_a_table_that_matches_nothing_or_twice_is_refused(folder, write):
    with pytest.raises(sw.InputError, match="no column names the documents"):
        read(folder, metadata=write("list.csv", "name,year\nother,1900\n"))
    with pytest.raises(sw.InputError, match=r"list.csv, line 3: a second, different row for 'talk 01'"):
        read(folder, metadata=write("list.csv", "name,year\ntalk 01,1900\ntalk 01,1901\n"))


def test_a_catalogue_may_have_its_header_in_any_language(folder, write):
    rows = [{"Datei": row["Name"], "Partei": row["party"]} for row in catalogue()]
    table, messages = read(folder, metadata=write("list.csv", as_csv(rows)))
    assert table.Partei.tolist() == FRAME.party.tolist()
    assert not messages


def test_names_that_differ_after_a_dot_or_in_case_are_different_files(write, tmp_path):
    names = [f"{'talk' if number % 2 else 'Talk'} vol.{'abcdefghijkl'[number // 2]}" for number in range(len(ROWS))]
    for number, (name, row) in enumerate(zip(names, ROWS, strict=True)):
        write(f"talks/{number % 2}/{name}.txt", row["text"])
    rows = [{"name": name, "year": row["year"]} for name, row in zip(names, ROWS, strict=True)]
    table, messages = read(tmp_path / "talks", metadata=write("list.csv", as_csv(rows)))
    assert table.year.tolist() == [*FRAME.year[::2], *FRAME.year[1::2]]
    assert not messages


def test_a_catalogue_fills_the_gaps_of_a_column_unless_it_contradicts_it():
    frame = FRAME.assign(id=range(len(FRAME)))
    table, messages = read(frame.assign(party=frame.party.where(frame.id > 5)), metadata=frame[["id", "party"]])
    assert_is_whole(table)
    assert not messages
    table, messages = read(frame, metadata=frame[["id"]].assign(party="Whig"))
    assert_is_whole(table)
    assert set(table.party_2) == {"Whig"}
    assert "gives row 1 another 'party', so its column is party_2" in messages[0]


def test_a_column_named_path_is_kept_when_several_files_are_read(write):
    rows = [row | {"path": "uphill"} for row in ROWS]
    table, _ = read([write("a.csv", as_csv(rows[:12])), write("b.csv", as_csv(rows[12:]))])
    assert set(table.path) == {"uphill"}


def test_texts_take_their_columns_by_position():
    assert_is_whole(read(FRAME.text, metadata=FRAME.drop(columns="text"))[0])


def test_missing_values_are_counted_where_they_matter():
    frame = FRAME.astype({"year": object})
    frame.loc[[2, 5], "party"] = [None, "NA"]
    frame.loc[[3, 4], "year"] = ["unknown", "c. 1910"]
    frame.loc[7, "text"] = None
    with pytest.warns(
        sw.SparsewordsWarning, match="1 document with no text will count in no result; the first is row 8"
    ):
        study = sw.find_themes(frame, themes=8)
    with pytest.warns(
        sw.SparsewordsWarning, match="left out 2 documents with no value in the column 'party'; the first is row 3"
    ):
        assert sum(study.compare("party")[0].sizes.values()) == 21
    with pytest.warns(
        sw.SparsewordsWarning, match="left out 1 document with no readable time .* row 4, which has 'unknown'"
    ):
        assert study.trend("year", step=20)[0].sizes == {"1900–1919": 6, "1920–1939": 8, "1940–1959": 8}

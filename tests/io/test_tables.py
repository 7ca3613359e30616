"""Headers, dialects and JSON layouts, as `read_labelled` sees them."""

import json
import re

import openpyxl
import pandas
import pytest
from helpers import recorded_warnings

import sparsewords as sw

ROWS = [("the parcel is late", "post"), ("my card was refused", "bank"), ("a box came wet", "post")]
FRAME = pandas.DataFrame(ROWS, columns=["text", "label"])


def rows_of(path, **options):
    data = sw.read_labelled(path, **options)
    return list(zip(data.texts, data.labels, strict=True))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "values"])
def test_every_orientation_of_a_data_frame(write, orient, indent):
    assert rows_of(write("a.json", FRAME.to_json(orient=orient, indent=indent))) == ROWS


@pytest.mark.parametrize(
    "whole",
    [
        FRAME.to_dict("list"),
        {"description": "tickets", "data": FRAME.to_dict("records")},
        {"tickets": FRAME.to_dict("records"), "count": 3},
        [{"text": text, "label": [label]} for text, label in ROWS],
        [{"text": text, "accept": [label], "answer": "accept"} for text, label in ROWS],
        [{"text": text, "topic": {"choices": [label]}} for text, label in ROWS],
        [{"text": text, "cats": {"post": label == "post", "bank": label == "bank"}} for text, label in ROWS],
        [{"data": {"text": t}, "annotations": [{"result": [{"value": {"choices": [label]}}]}]} for t, label in ROWS],
    ],
)
def test_other_json(write, whole):
    assert rows_of(write("a.json", json.dumps(whole))) == ROWS


def test_one_of_several_splits_is_read_only_by_its_name(write):
    whole = {"train": FRAME.to_dict("records"), "test": FRAME.to_dict("records")[:1]}
    path = write("a.json", json.dumps(whole))
    with pytest.raises(sw.InputError, match=r"which list to read, of 'train', 'test'.*`text_column` 'train!text'"):
        rows_of(path)
    assert rows_of(path, text_column="train!text") == ROWS
    assert rows_of(path, text_column="test!text") == ROWS[:1]


def test_a_json_label_keeps_its_spelling(write):
    path = write("a.jsonl", '{"text": "a", "label": 1.10}\n{"text": "b", "label": 1.1}\n{"text": "c", "label": true}')
    assert sw.read_labelled(path).labels == ["1.10", "1.1", "true"]


@pytest.mark.parametrize(
    "rows",
    [
        [("river", "otter weir"), ("bank", "loan with high interest"), ("river", "heron on the far bank")],
        [("river", "otter weir"), ("bank", "loan rate"), ("bank", "cash desk"), ("bank", "bad card")],
        [("river", "otter weir"), *[("bank", "loan with interest"), ("post", "a late parcel")] * 5],
        [("river", "otter"), ("bank", "loan with high interest"), ("river", "heron on the far bank")],
        [("1", "weir"), ("0", "loan with high interest"), ("2", "heron on the far bank"), ("0", "a bad card")],
    ],
)
def test_a_short_first_row_is_no_header(write, rows):
    with recorded_warnings():
        assert rows_of(write("a.csv", "\n".join(map(",".join, rows)))) == [(text, label) for label, text in rows]


def test_a_doubt_about_the_first_row_is_told(write):
    path = write("a.csv", "river,otter weir\n" + "bank,loan with interest\npost,a late parcel\n" * 5)
    with pytest.warns(sw.SparsewordsWarning, match="line 1: took the first row for data"):
        assert len(sw.read_labelled(path)) == 11


def test_a_first_row_with_a_gap_is_no_title(write):
    with pytest.warns(sw.SparsewordsWarning, match="1 row skipped .* at line 1"):
        assert rows_of(write("a.csv", "no label here,\n" + "\n".join(map(",".join, ROWS)))) == ROWS


@pytest.mark.parametrize(
    ("second", "warnings"),
    [(",,Open-Ended Response,Response", []), ("Start Date,Progress,Comment,Area", ["line 2: .* second header"])],
)
def test_a_surveys_second_header(write, second, warnings):
    lines = [f"2024-03-0{day},100,{text},{label}" for day, (text, label) in enumerate(ROWS * 2, 1)]
    with recorded_warnings() as messages:
        assert rows_of(write("a.csv", "\n".join(["start,done,text,label", second, *lines]))) == ROWS * 2
    for pattern, message in zip(warnings, messages, strict=True):
        assert re.search(pattern, message)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r'"it says \"no\", see C:\new"', r'it says "no", see C:\new'),
        (r'"it says \""no\"", twice"', r"it says \"no\", twice"),
        (r'"in C:\temp\"', "in C:\\temp\\"),
        ("  two spaces", "  two spaces"),
    ],
)
def test_backslashes_and_spaces(write, cell, text):
    path = write("a.csv", f"label,text\npost,{cell}\nbank,a bad card\npost,{cell}\n")
    assert sw.read_labelled(path).texts == [text, "a bad card", text]


@pytest.mark.parametrize(
    "content",
    [
        "\ufefflabel,text\npost,the parcel is late\n\ufefflabel,text\nbank,my card was refused\npost,a box came wet\n",
        '"text"\t"label"\n' + "".join(f'"{n}"\t"{text}"\t"{label}"\n' for n, (text, label) in enumerate(ROWS, 1)),
        '"Comment\n(verbatim)",label\n' + "\n".join(map(",".join, ROWS)),
    ],
)
def test_odd_headers(write, content):
    with recorded_warnings():
        assert rows_of(write("a.csv", content)) == ROWS
        assert "post" not in sw.count_words(write("a.csv", content))


@pytest.mark.parametrize("header", ["Why did you call us?,2024", "What went wrong today?,Which team should take it?"])
def test_a_header_over_a_closed_set_of_labels(write, header):
    with pytest.warns(sw.SparsewordsWarning, match="took the first row for a header"):
        assert len(sw.read_labelled(write("a.csv", f"{header}\n" + "a late parcel,0\na bad card,1\n" * 5))) == 10


def test_a_first_label_that_is_called_text_swaps_no_columns(write):
    path = write("a.csv", "tell her i am late,text\n" + "read my shopping list,list\nset an alarm for six,alarm\n" * 2)
    with pytest.raises(sw.InputError, match="the labels would be sentences"):
        sw.read_labelled(path)
    with recorded_warnings():
        assert sw.read_labelled(path, text_column="1", label_column="2").labels[0] == "text"


@pytest.mark.parametrize(
    "content",
    [
        'He said, "It is good" and left.\nThe barn is new.\nThe mill is old.\nAll is well.\n',
        "It is good, but long.\nDull, slow, and bad.\nFine.\nWell, it is a film.\n",
    ],
)
def test_one_column_of_prose_with_commas(write, content):
    assert sw.count_words(write("a.csv", content)) == sw.count_words([content])


def test_a_hidden_sheet_is_never_read_and_a_visible_copy_is_not_guessed_at(tmp_path):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    for sheet, rows in (
        (book.active, ROWS * 5),
        (book.create_sheet("Now"), ROWS),
        (book.create_sheet("Old"), ROWS[:1]),
    ):
        for row in [("text", "label"), *rows]:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(sw.InputError, match="which sheet to read, of 'Now', 'Old',"):
        rows_of(tmp_path / "a.xlsx")
    assert rows_of(tmp_path / "a.xlsx", text_column="now!text") == ROWS


def test_identifiers_are_not_taken_for_text(write):
    lines = [f"R{number},{text},{label}" for number, (text, label) in enumerate(ROWS)]
    assert rows_of(write("a.csv", "\n".join(["review,remarks,label", *lines]))) == ROWS
    path = write("a.csv", "file,label\ncat.jpg,a\ndog.jpg,b\n")
    with pytest.raises(sw.InputError, match=r"'file' holds identifiers such as 'cat\.jpg'"):
        sw.read_labelled(path)
    assert sw.read_labelled(path, text_column="file").texts == ["cat.jpg", "dog.jpg"]


def test_a_column_of_splits_is_not_taken_for_the_labels(write):
    lines = [f"{text},{split},{label}" for text, label in ROWS for split in ("train", "test")]
    assert sw.read_labelled(write("a.csv", "\n".join(["text,part,team", *lines]))).label_column == "team"

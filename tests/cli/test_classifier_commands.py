import csv
import io
import json
import sys

import pytest
from helpers import CASES, tickets


@pytest.fixture(scope="module")
def model(classifier, tmp_path_factory):
    classifier.save(path := tmp_path_factory.mktemp("classifier") / "model")
    return path


def test_train_and_test(command, write, tmp_path):
    data = write(
        "a.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in zip(*tickets(300), strict=True))
    )
    trained = command("classifier", "train", data, "-o", tmp_path / "m", "--folds", 2, "--dim", 100)
    assert "2-fold accuracy" in trained.out
    assert "dev accuracy" in trained.err
    score = command("classifier", "test", tmp_path / "m", data, "--json").json()
    assert (score["rows"], len(score["labels"]), round(score["sparsity"], 2)) == (300, 3, 0.9)
    assert score["accuracy"] > 0.95 > 0.5 > score["majority_baseline"]
    assert "macro-F1" in command("classifier", "test", tmp_path / "m", data).out
    assert command("info", tmp_path / "m", "--json").json()["labels"] == ["account", "billing", "shipping"]
    assert command("classifier", "words", tmp_path / "m", "--json").json()["labels"]["billing"][0]["word"][:2] == "aa"


def test_one_label_names_the_file(command, tmp_path):
    assert "one_class.csv" in command("classifier", "train", CASES / "labelled/one_class.csv", "-o", tmp_path / "m").err


def test_a_row_out_for_each_row_in(command, model, write, tmp_path):
    data = write("a.csv", 'id;prediction;text\n01;-5;"aa1\naa2"\n02;=1+1;zebra\n;;\n04;x;@bb1 bb2\n')
    result = command("classifier", "predict", model, data, "--explain", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["prediction"], row["text"], row["prediction_2"], row["flag"]) for row in rows] == [
        ("01", "-5", "aa1\naa2", "billing", ""),
        ("02", "'=1+1", "zebra", "", "no known word"),
        ("", "", "", "", "no known word"),
        ("04", "x", "'@bb1 bb2", "account", ""),
    ]
    assert rows[0]["probability"] == rows[0]["p(billing)"]
    assert "aa1 +" in rows[0]["explanation"]
    assert "so the new prediction is prediction_2" in result.err
    assert "1 text had no known word (the first is at line 4)" in result.err
    assert "1 row had an empty or missing text (the first is at line 5)" in result.err


def test_lines_on_standard_input(command, model, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"aa1, aa2\n\ncc1, cc2\n")))
    answers = map(json.loads, command("classifier", "predict", model, "--json").out.splitlines())
    assert [answer["prediction"] for answer in answers] == ["billing", None, "shipping"]


def test_a_bad_row_prints_nothing(command, model, write):
    result = command("classifier", "predict", model, write("a.csv", "id,text\n" + "1,aa1\n" * 3000 + "2,a,b\n"))
    assert (result.status, result.out) == (1, "")
    assert "line 3002" in result.err


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", 'text\n"aa1,\naa2"\n"bb1, bb2"\n', ["aa1,\naa2", "bb1, bb2"]),
        ("a", "aa1 or call, text, or mail\n", ["aa1 or call, text, or mail"]),
        (
            "a.csv",
            "river,aa1 weir\nbank,bb1 bb2 bb3 bb4\nriver,aa1 aa2 aa3\n",
            ["aa1 weir", "bb1 bb2 bb3 bb4", "aa1 aa2 aa3"],
        ),
        ("a.csv", "id,text\n1,  aa1\n2,aa2\n", ["  aa1", "aa2"]),
        ("a", "id\ttext\n1\taa1\n", ["aa1"]),
        ("a.tsv", "aa1!\naa1 aa2 aa3 aa4 aa5\n", ["aa1!", "aa1 aa2 aa3 aa4 aa5"]),
    ],
)
def test_tables_and_plain_lines_are_told_apart(command, model, write, name, content, texts):
    answers = map(json.loads, command("classifier", "predict", model, write(name, content), "--json").out.splitlines())
    assert [list(answer["row"].values())[-1] for answer in answers] == texts


def test_json_lines_come_back_with_their_types(command, model, write):
    rows = [{"id": 7, "tags": ["a"], "open": True, "score": 0.5, "by": None, "text": " aa1"}] * 1000
    rows.append({"text": "bb1", "late": {"key": 1}})
    data = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    out = command("classifier", "predict", model, data, "--json").out
    assert [json.dumps(json.loads(line)["row"]) for line in out.splitlines()] == list(map(json.dumps, rows))
    as_table = command("classifier", "predict", model, data)
    assert as_table.out.splitlines()[1].startswith('7,"[""a""]",true,0.5,, aa1,,billing')
    assert as_table.out.splitlines()[-1].startswith(',,,,,bb1,"{""key"": 1}",')


def test_the_model_remembers_its_columns_and_punctuation_is_no_word(command, write, tmp_path):
    data = write("a.csv", "subject,body,team\n" + "card!,the same,bank\nparcel?,the same,post\n" * 10)
    command("classifier", "train", data, "-o", tmp_path / "m", "--text-column", "subject", "--label-column", "team")
    assert command("classifier", "test", tmp_path / "m", data, "--json").json()["accuracy"] == 1
    out = command(
        "classifier", "predict", tmp_path / "m", write("b.csv", "body,subject\ncard,parcel\ncard,zebra!\n"), "--json"
    ).out
    assert [json.loads(line)["prediction"] for line in out.splitlines()] == ["post", None]

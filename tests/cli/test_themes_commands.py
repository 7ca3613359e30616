"""The themes commands, from a spreadsheet to a table."""

import subprocess
import sys

import pandas as pd
import pytest
from helpers import as_csv, speeches

import sparsewords as sw


def test_find_then_ask_without_the_collection(command, write, tmp_path, study):
    collection = write("talks.csv", as_csv(speeches()))
    made = command("themes", "find", collection, "-o", tmp_path / "s", "--themes", 8)
    assert "It holds the full text" in made.out
    assert "120 documents, 1,200 passages" in made.out
    collection.unlink()
    assert [theme["words"] for theme in command("themes", "list", tmp_path / "s", "--json").json()] == [
        theme.words for theme in study.themes
    ]
    facts = command("info", tmp_path / "s", "--json").json()
    assert (facts["format"], facts["columns"]) == ("study", ["year", "party", "author"])
    assert "full text" in facts["holds"]
    shown = command("themes", "passages", tmp_path / "s", "ee1", "--where", "year=1900", "-n", 1).out
    assert "talks.csv, line " in shown
    assert "year: 1900" in shown
    assert "**Social Security**." in shown


def test_compare_prints_the_finding_first_and_writes_every_row(command, study_file, study, theme_of, tmp_path):
    arguments = ("themes", "compare", study_file, "--by", "party", "--cluster", "author")
    lines = command(*arguments, "-o", tmp_path / "a.csv").out.splitlines()
    assert "The unit is each value of author" in lines[0]
    assert lines[2].split()[0] == str(theme_of["a"])
    expected = pd.DataFrame(study.compare("party", cluster="author").rows())
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), expected, rtol=1e-5)
    assert [result["theme"] for result in command(*arguments, "--theme", "aa1", "--json").json()] == [theme_of["a"]]


def test_trend_and_usage(command, study_file, theme_of):
    arguments = ("themes", "trend", study_file, "--over", "year", "--step", 10)
    first = command(*arguments).out.splitlines()[2].split()
    assert (first[0], first[3]) == (str(theme_of["b"]), "rises")
    in_full = command(*arguments, "--theme", "bb1", "--where", "year=..1919", "--where", "year=1950..").out
    assert [line.split()[:2] for line in in_full.splitlines()[-3:]] == [
        [period, "20"] for period in ("1900–1909", "1910–1919", "1950–1959")
    ]
    assert (
        "The contexts of energy differ by year" in command("themes", "usage", study_file, "energy", "--by", "year").out
    )
    assert command("themes", "usage", study_file, "--by", "year").out.splitlines()[1].startswith("energy ")


def test_edit_in_place_and_export(command, study, tmp_path):
    path = tmp_path / "s"
    study.save(path)
    assert command("themes", "edit", path, "-o", path, "--rename", "1=a b", "--merge", "1,2", "--drop", 0).status == 0
    assert command("themes", "export", path, "-o", tmp_path / "a.csv").status == 0
    columns = list(pd.read_csv(tmp_path / "a.csv").filter(like="theme_"))
    assert (len(columns), columns[0]) == (6, "theme_1_a_b")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["export", "STUDY", "-o", "STUDY"], 1, "input"),
        (["compare", "STUDY", "--by", "party", "-o", "STUDY"], 1, "input"),
        (["export", "STUDY", "-o", "a.ods"], 2, "written as .csv or .tsv"),
        (["passages", "STUDY", "0", "--where", "year>=1900"], 2, "year=1945.."),
        (["usage", "STUDY", "enregy", "--by", "year"], 1, "energy"),
        (["trend", "STUDY", "--over", "year", "--step", "soon"], 2, "--step must be a number"),
        (["list", "MODEL"], 1, "study"),
    ],
)
def test_mistakes(command, study_file, model_file, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    before = study_file.read_bytes()
    result = command("themes", *({"STUDY": study_file, "MODEL": model_file}.get(each, each) for each in arguments))
    assert (result.status, result.out) == (status, "")
    assert message in result.err
    assert study_file.read_bytes() == before
    assert not list(tmp_path.iterdir())


def test_texts_cannot_steer_the_terminal(command, tmp_path):
    rows = [
        row | {"party": "\x1b[31m" + row["party"], "text": row["text"].replace(".", " \x07.")} for row in speeches(40)
    ]
    sw.find_themes(rows, themes=8, verbatim=True).save(tmp_path / "s")
    for arguments in (["passages", 0], ["compare", "--by", "party"], ["usage", "energy", "--by", "party"]):
        out = command("themes", arguments[0], tmp_path / "s", *arguments[1:]).out
        assert "\\x1b[31mWhig" in out
        assert not {"\x1b", "\x07"} & set(out)


def test_lines_show_the_part_of_a_speech_that_scored(command, write, model_file, vectors):
    rows = [
        {"year": year, "text": "bb1 bb2 cc3 dd4 " * 300 + f"\naa1 aa2 aa3 aa4 AA5 in {year}"} for year in (1900, 1950)
    ]
    arguments = (
        "lines",
        model_file,
        int(vectors["aa1"].argmax()),
        write("a.csv", as_csv(rows)),
        "--where",
        "year=1950",
    )
    best = command(*arguments, "--json").json()[0]
    assert (best["line"], best["text"], best["metadata"]) == (4, "aa1 aa2 aa3 aa4 AA5 in 1950", {"year": 1950})
    assert {best["text"][start:end].lower() for start, end in best["spans"]} == set(best["words"])
    assert best["marked"] in command(*arguments).out


def test_reading_a_study_imports_neither_numba_nor_scipy(study_file):
    script = "import sys, sparsewords as sw; sw.load_study(sys.argv[1]).passages(0)"
    script += "; print({'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script, study_file], text=True) == "set()\n"

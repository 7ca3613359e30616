import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CASES

import sparsewords as sw


def test_from_text_to_answers(command, corpus_file, tmp_path):
    model = tmp_path / "model.safetensors"
    trained = command("train", corpus_file, "-o", model, "--dim", 50, "--sparsity", 0.8)
    assert trained.status == 0
    assert "Health: good" in trained.out
    assert all(figure in trained.err for figure in ("words/s", "loss", "zeros", "left"))
    assert command("info", model, "--json").json()["sparsity"] == pytest.approx(0.8, abs=0.005)
    assert "training.preset" in command("info", model).out
    assert command("neighbors", model, "aa1", "--json").json()[0]["word"].startswith("aa")
    assert command("analogy", model, "aa1", "aa2", "bb1").out.split()[2].startswith("bb")
    assert [entry["dimension"] for entry in command("dims", model, 3, 1, "--json").json()] == [3, 1]
    assert command("convert", model, tmp_path / "a.bin").status == 0
    assert command("info", tmp_path / "a.bin", "--json").json()["format"] == "word2vec-binary"


def test_preview(command):
    result = command("preview", CASES / "corpus/mixed_folder", "--json")
    files = result.json()["files"]
    assert [file["encoding"] for file in files] == ["utf-8", "utf-8", "cp1252", "utf-16", "utf-8"]
    assert {(file["lines"], file["tokens"], file["first_tokens"][1]) for file in files} == {(1, 7, "café")}
    assert result.err.count("warning:") == 1
    assert "body" in command("preview", CASES / "corpus/export.csv", "--text-column", "body").out


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("train absent.txt -o out", 1, "absent.txt: no such file"),
        ("train {corpus} -o absent/out", 1, "folder does not exist"),
        ("train {corpus} -o {corpus}", 1, "would be overwritten"),
        ("train {corpus} -o out --sparsity 90", 2, "below 1"),
        ("train {corpus} -o out --resume", 2, "--checkpoint"),
        ("train {corpus} -o out --alpha 1e6 --dim 8 --epochs 2 --quiet", 1, "diverged"),
        ("neighbors {model} aaa1", 1, "did you mean 'aa1'"),
        ("dims {model} 40", 2, "0 to 39"),
        ("convert {model} out --format xml", 2, "word2vec-binary"),
        ("info .", 1, "is a folder"),
    ],
)
def test_failures_are_one_line_and_leave_nothing(
    command, corpus_file, model_file, tmp_path, monkeypatch, arguments, status, cause
):
    monkeypatch.chdir(tmp_path)
    result = command(*arguments.format(corpus=corpus_file, model=model_file).split())
    assert (result.status, result.out) == (status, "")
    (message,) = result.err.splitlines()
    assert message.startswith("error: ")
    assert cause in message
    assert not os.listdir(tmp_path)


def test_the_library_names_the_option_and_the_command_the_flag(command, corpus_file, tmp_path):
    with pytest.raises(sw.InputError, match=r"^`min_count` must be"):
        sw.train(corpus_file, min_count=0)
    assert "error: --min-count must be" in command("train", corpus_file, "-o", tmp_path / "m", "--min-count", 0).err


def test_no_message_of_the_library_names_a_flag():
    source = Path(sw.__file__).parent
    modules = [path for path in source.rglob("*.py") if path.parent.name != "cli"]
    assert [path.name for path in modules if re.search(r"(?<!ray start) --[a-z]", path.read_text("utf-8"))] == []


def test_words_stay_text_in_the_terminal(command, tmp_path):
    sw.WordVectors(["a", "[bold]", "\x1b[2J"], np.ones((3, 2))).save(tmp_path / "a")
    out = command("neighbors", tmp_path / "a", "a").out
    assert "[bold]" in out
    assert "\\x1b[2J" in out
    assert "\x1b" not in out


def test_queries_import_neither_numba_nor_scipy(model_file):
    script = (
        "import sys, sparsewords as sw, sparsewords.cli; v = sw.load(sys.argv[1]);"
        "v.most_similar('aa1'); v.analogy('aa1', 'aa2', 'bb1'); v.top_words(0);"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, model_file], text=True) == "set()\n"


def test_demo(command, tmp_path):
    result = command("demo", "-o", tmp_path)
    assert result.status == 0
    assert "Try next" in result.out
    assert "matrices" in dict(sw.load(tmp_path / "model.safetensors").most_similar("matrix"))
    filters = sw.load_study(tmp_path / "study.safetensors").passages("filter")
    assert {passage.metadata["package"] for passage in filters} <= {"scipy.signal", "scipy.ndimage"}
    assert filters
    assert (tmp_path / "study.html").as_uri() in result.out

"""No command or call writes over what it reads."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import DATA, topic_lines

import sparsewords as sw

SMALL = "--dim 8 --epochs 1 --min-count 1 --threads 1 --quiet"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, write, vectors, classifier, study_file):
    monkeypatch.chdir(tmp_path)
    write("texts/a.txt", "\n".join(topic_lines(200)))
    write("texts/deep/b.txt", "\n".join(topic_lines(200, seed=1)))
    for number in range(4):
        write(f"labelled/{'ab'[number % 2]}/{number}.txt", f"aa{number} bb{number}")
    os.symlink("texts/a.txt", "link.txt")
    vectors.save("m")
    vectors.save("v.txt", format="word2vec")
    vectors.save("p.metadata.tsv", format="glove")
    classifier.save("classifier")
    shutil.copy(study_file, "study.csv")
    with zipfile.ZipFile("m.zip", "w") as archive:
        archive.write("m")
    shutil.copytree(DATA / "releases/a815f5c/run", "run")


@pytest.mark.parametrize(
    "line",
    [
        f"train texts -o texts/a.txt {SMALL}",
        f"train texts -o texts/deep/b.txt {SMALL}",
        f"train texts -o link.txt {SMALL}",
        f"train texts -o run/checkpoint.safetensors {SMALL}",
        f"train texts -o new/checkpoint.safetensors --checkpoint new {SMALL}",
        f"train texts -o new --checkpoint new {SMALL}",
        "train file://{folder}/texts/*.txt -o texts/a.txt --ray local --workers 0",
        "encode texts -o texts/a.txt",
        "classifier train labelled -o labelled/a/0.txt",
        "convert m m --format glove",
        "convert m m --limit 10",
        "convert v.txt v.txt --limit 10",
        "convert p.metadata.tsv p.tsv",
        "edit v.txt -o v.txt --drop 0",
        "edit m.zip -o m.zip --drop 0",
        "edit classifier -o classifier --drop 0",
        "report classifier --data labelled -o labelled/a/0.txt",
        "themes find texts -o texts/a.txt",
        "themes find texts --stop-words v.txt -o v.txt",
        "themes find texts --metadata v.txt -o v.txt",
        "themes find texts --vectors m -o m",
        "themes compare study.csv --by party -o study.csv",
        "themes trend study.csv --over year -o study.csv",
        "themes export study.csv -o study.csv",
        "report study.csv -o study.csv",
        "edit study.csv -o study.csv --drop 0",
    ],
)
def test_a_command_refuses(line, command, tmp_path):
    before = contents()
    result = command(*(part.format(folder=tmp_path) for part in line.split()))
    assert result.status == (2 if "--checkpoint" in line else 1)  # Two flags that conflict are an error of usage.
    assert "would be overwritten" in result.err
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("texts/a.txt", f"train - -o texts/a.txt {SMALL}"),
        ("texts/a.txt", "encode - -o texts/a.txt"),
        ("texts/a.txt", "classifier predict classifier -o texts/a.txt"),
        ("v.txt", "sparsify - -o v.txt"),
        ("v.txt", "convert - v.txt --limit 3"),
        ("v.txt", "edit - -o v.txt --drop 0"),
    ],
)
def test_standard_input_counts_as_an_input(name, line, command, monkeypatch):
    before = contents()
    with open(name) as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "would be overwritten" in command(*line.split()).err
    assert contents() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda: sw.write_report("m", "m"),
        lambda: sw.encode_corpus("texts", "texts/a.txt"),
        lambda: sw.encode_corpus(Path("texts").glob("*.txt"), "texts/a.txt"),
    ],
    ids=["report", "folder", "generator"],
)
def test_a_call_refuses(call):
    before = contents()
    with pytest.raises(sw.InputError, match="would be overwritten"):
        call()
    assert contents() == before


def test_a_model_in_the_corpus_folder_can_be_trained_again(command):
    for dim in (8, 9):
        assert command(*f"train texts -o texts/model {SMALL} --dim {dim}".split()).status == 0
        assert sw.load("texts/model").dim == dim


def test_demo_spares_a_model_that_it_did_not_make(command):
    shutil.copy("m", "model.safetensors")
    before = contents()
    assert "demo would overwrite" in command("demo", "-o", ".").err
    assert contents() == before


@pytest.mark.parametrize("name", ["m", "m.gz"])
def test_edits_in_place_at_once_are_all_kept(name, vectors):
    vectors.save(name)
    before = set(os.listdir())
    # Saving is slowed, so that without a lock every process would read before any had written.
    script = """
import sys, time, sparsewords as sw
from sparsewords.cli import main
save = sw.WordVectors.save
sw.WordVectors.save = lambda *arguments, **options: time.sleep(0.5) or save(*arguments, **options)
print(flush=True)
sys.stdin.read()
main()
"""
    names = {"0": "first", "1": "second", "2": "third"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", script, "edit", name, "-o", name, "--rename", f"{number}={title}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for number, title in names.items()
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert sw.load(name).metadata["names"] == names
    assert set(os.listdir()) == before

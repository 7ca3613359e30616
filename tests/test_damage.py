"""Random damage to any file gives a valid result or an InputError that names the file, and never another exception."""

import zlib

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import scipy.sparse
from helpers import CASES, DATA, EXPECTED, recorded_warnings

import sparsewords as sw

PIECES = [b"\n", b"\r", b" ", b"\t", b",", b'"', b"\0", b"\xff", b"9" * 30, b"-", b":", b"e", b"{", b"\xef\xbb\xbf"]


def damaged(data, random):
    for _ in range(random.integers(1, 4)):
        at, length = int(random.integers(len(data) + 1)), int(random.integers(1, 12))
        data = [
            data[:at],
            data[:at] + data[at + length :],
            data[:at] + random.bytes(1) + data[at + 1 :],
            data[:at] + PIECES[random.integers(len(PIECES))] + data[at:],
        ][random.integers(4)]
    return data


def load_vectors(path):
    vectors = sw.load(path)
    assert np.isfinite(vectors.matrix.data if scipy.sparse.issparse(vectors.matrix) else vectors.matrix).all()
    vectors.most_similar(vectors.words[0])


def reader_for(name):
    if "pairs" in name or "analogy" in name:
        evaluate = sw.evaluate_similarity if "pairs" in name else sw.evaluate_analogy
        return lambda path: evaluate(sw.load(CASES / "benchmarks/vectors.txt"), path)
    return {"corpus": sw.count_words, "labelled": sw.read_labelled}.get(name.split("/")[0], load_vectors)


def survives(source, reader, folder, rounds=60):
    data, random, path = (
        source.read_bytes(),
        np.random.default_rng(zlib.crc32(source.name.encode())),
        folder / f"x{source.suffix}",
    )
    refusals = []
    for _ in range(rounds):
        path.write_bytes(damaged(data, random))
        try:
            with recorded_warnings():
                reader(path)
        except sw.InputError as error:
            refusals.append(str(error))
    assert [message for message in refusals if not message.startswith(str(path))] == []


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith("/")])
def test_damaged_samples(name, tmp_path):
    survives(CASES / name, reader_for(name), tmp_path)


@pytest.mark.parametrize("path", sorted(DATA.glob("versions/*.safetensors")), ids=lambda path: path.stem)
def test_damaged_models(path, tmp_path):
    readers = {
        "classifier": lambda path: sw.load_classifier(path).predict(["aa1"]),
        "study": lambda path: sw.load_study(path).passages(0),
        "codes": lambda path: sw.load(path).decode(),
        "corpus": lambda path: sw.train(path, method="ppmi", min_count=1),
    }
    survives(path, readers.get(path.stem.split("-")[0], load_vectors), tmp_path, 300)


def test_damaged_typed_tables(tmp_path, write):
    book = openpyxl.Workbook()
    for row in (["text", "label"], ["late parcel", "a"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    pyarrow.parquet.write_table(pyarrow.table({"text": ["late"], "label": [1]}), tmp_path / "a.parquet")
    write("a.jsonl", '{"text": "late", "label": 1}\n{"text": ["a"], "label": {"b": null}}\n')
    for name in ("a.xlsx", "a.parquet", "a.jsonl"):
        survives(tmp_path / name, sw.read_labelled, tmp_path, 200)

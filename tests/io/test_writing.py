"""Compressed outputs, locks and temporary files."""

import bz2
import errno
import fcntl
import gzip
import io
import lzma
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from helpers import dense, train

import sparsewords as sw
from sparsewords.io.outputs import atomic_file


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
@pytest.mark.parametrize("name", ["model", "out.npz", "out.bin", "out.txt"])
def test_the_name_compresses_every_format(name, suffix, module, model_file, command, tmp_path):
    for target in (name, name + suffix):
        assert command("convert", model_file, tmp_path / target).status == 0
    unpacked = module.decompress((tmp_path / (name + suffix)).read_bytes())
    if name == "out.npz":
        np.testing.assert_array_equal(scipy.sparse.load_npz(io.BytesIO(unpacked)).toarray(), dense(sw.load(model_file)))
    else:
        assert unpacked == (tmp_path / name).read_bytes()


def test_compressed_classifiers_and_corpora_are_read_back(classifier, corpus_file, vectors, command, tmp_path):
    classifier.save(tmp_path / "classifier.gz")
    assert command("encode", corpus_file, "-o", tmp_path / "corpus.gz", "--min-count", 1).status == 0
    assert {path.read_bytes()[:2] for path in tmp_path.iterdir()} == {b"\x1f\x8b"}
    assert sw.load_classifier(tmp_path / "classifier.gz").labels == classifier.labels
    np.testing.assert_array_equal(dense(train(tmp_path / "corpus.gz")), dense(vectors))


@pytest.mark.parametrize(("module", "name"), [("lzma", "model.xz"), ("bz2", "model.bz2")])
def test_a_missing_compressor_is_named_before_training(module, name, command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, module, None)
    result = command("train", "missing.txt", "-o", tmp_path / name)
    assert f"{name}: cannot write: this Python was built without {module}" in result.err


def test_a_writer_leaves_the_files_of_a_living_one(tmp_path):
    with atomic_file(tmp_path / "a") as first:
        first.write(b"first")
        with atomic_file(tmp_path / "b") as second:
            second.write(b"second")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"first", "b": b"second"}


def test_a_file_system_without_locks(corpus_file, monkeypatch, tmp_path):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    train(corpus_file, checkpoint=tmp_path, epochs=2).save(tmp_path / "model")
    assert sorted(os.listdir(tmp_path)) == ["checkpoint.safetensors", "model"]


@pytest.mark.parametrize("line", ["train text -o out", "train encoded -o out", "encode text -o out", "info model.gz"])
def test_a_full_tmpdir_is_named(line, corpus_file, model_file, write, tmp_path):
    write("text", corpus_file.read_bytes())
    write("model.gz", gzip.compress(model_file.read_bytes()))
    sw.encode_corpus(corpus_file, tmp_path / "encoded")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    script = (
        "import resource, sys; from sparsewords.cli import main; sys.dont_write_bytecode = True;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); main()"
    )
    environment = os.environ | {"TMPDIR": str(scratch)}
    result = subprocess.run(
        [sys.executable, "-c", script, *line.split()], capture_output=True, text=True, cwd=tmp_path, env=environment
    )
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: {scratch}: cannot write temporary files here")
    assert "set TMPDIR" in result.stderr
    assert not os.listdir(scratch)

import json
import re

import numpy as np
import pytest
import scipy.sparse
from helpers import dense
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors import safe_open
from safetensors.numpy import save_file

import sparsewords as sw
from sparsewords.io.container import _checksum
from sparsewords.io.markup import MARKUP_START
from sparsewords.io.streams import is_packed, kind_of
from sparsewords.vectors.formats import registry
from sparsewords.vectors.formats.registry import WRITTEN
from sparsewords.vectors.formats.text import COLUMN_NAMES

values = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.just(0.0) | st.sampled_from([1.0, 3.0])
plain_words = st.text(st.characters(min_codepoint=33, codec="utf-8"), min_size=1) | st.sampled_from(
    ["2", "nan", "1:2", "a,b", "a;1", '"', "#", "word", "\u00a0", "\u2028", "\x85", "%PDF-", "<html>", "BZh91AY&SY"]
)


@st.composite
def models(draw):
    words = draw(st.lists(plain_words | st.text(), min_size=1, max_size=6, unique=True))
    return sw.WordVectors(words, draw(arrays(np.float32, (len(words), draw(st.integers(1, 5))), elements=values)))


def reload(path, format_name):
    if format_name == "npz":
        return np.load(path)["words"].tolist(), scipy.sparse.load_npz(path).toarray()
    if format_name == "projector":
        words = registry.words_path(path).read_bytes().decode().split("\n")[:-1]
        return words, np.loadtxt(path, np.float32, delimiter="\t", ndmin=2)
    vectors = sw.load(path)
    return vectors.words, dense(vectors)


# The words that a format cannot hold. A format that is not listed must hold them all.
NOT_ONE_FIELD = r"[\x00-\x20]|\A\ufeff|\A\Z"
UNWRITABLE = {
    "word2vec": NOT_ONE_FIELD,
    "word2vec-binary": NOT_ONE_FIELD,
    "glove": NOT_ONE_FIELD,
    "npz": r"\x00\Z",
    "projector": r"[\t\r\n]|\A\s*\Z",
}


def cause_of_refusal(format_name, words):
    if format_name in UNWRITABLE and any(re.search(UNWRITABLE[format_name], word) for word in words):
        return f"the {format_name} format cannot hold the word"
    # A glove file has no header, so its first word is what a reader tells the kind of file by.
    start = words[0].encode()
    is_page = MARKUP_START.match(f"{words[0]} 0")
    if format_name == "glove" and (is_packed(start) or kind_of(start) or COLUMN_NAMES.match(words[0]) or is_page):
        return "would be taken for another kind"
    return None


@pytest.mark.parametrize("format_name", WRITTEN)
@given(models())
@example(sw.WordVectors(["%PDF-", "a"], np.eye(2)))
@example(sw.WordVectors(["a", "%PDF-"], np.eye(2)))
@example(sw.WordVectors(["<html"], [[1]]))
@example(sw.WordVectors(["a b"], [[1]]))
@example(sw.WordVectors(["0"], [np.frombuffer(b"\n\n\n\n", "<f4")]))
@example(sw.WordVectors(["0"], [np.frombuffer(b"\na 2", "<f4")]))
@example(sw.WordVectors(["a\tb\0"], [[1]]))
def test_a_model_survives_unless_the_format_cannot_hold_its_words(tmp_path_factory, format_name, model):
    path = tmp_path_factory.mktemp("trip") / "out"
    if cause := cause_of_refusal(format_name, model.words):
        with pytest.raises(sw.InputError, match=cause):
            model.save(path, format=format_name)
        assert not list(path.parent.iterdir())
        return
    model.save(path, format=format_name)
    words, matrix = reload(path, format_name)
    assert words == model.words
    np.testing.assert_array_equal(matrix, dense(model))


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("format_name", ["word2vec", "word2vec-binary", "glove", "native"])
def test_a_limit_reads_the_first_rows(vectors, tmp_path, format_name, name):
    vectors.save(tmp_path / name, format=format_name)
    first = sw.load(tmp_path / name, limit=7)
    assert first.words == vectors.words[:7]
    np.testing.assert_array_equal(dense(first), dense(vectors)[:7])


@pytest.mark.parametrize("format_name", ["word2vec", "word2vec-binary", "glove"])
def test_files_longer_than_a_buffer(tmp_path, format_name):
    model = sw.WordVectors([f"é{n}" for n in range(5000)], np.random.default_rng(0).normal(size=(5000, 250)))
    model.save(tmp_path / "a", format=format_name)
    np.testing.assert_array_equal(sw.load(tmp_path / "a").matrix, model.matrix)


def test_the_native_file_keeps_everything(vectors, model_file):
    again = sw.load(model_file)
    assert again.metadata == vectors.metadata
    assert again.metadata["tokenizer"]["rule"] == "words"
    assert again.counts.tolist() == vectors.counts.tolist()
    with safe_open(model_file, "np") as file:
        assert file.get_tensor("matrix.indices").dtype == np.uint16


def test_more_dimensions_than_sixteen_bits(tmp_path):
    sw.WordVectors(["a"], scipy.sparse.csr_array(([2.0], ([0], [70_000])), (1, 70_001))).save(tmp_path / "a")
    assert sw.load(tmp_path / "a")["a"][70_000] == 2


def rewritten(source, target, edit):
    """A changed copy whose checksums are right, so that only the validation of arrays stands in the way."""
    with safe_open(source, "np") as file:
        header, tensors = json.loads(file.metadata()["sparsewords"]), {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    del header["_checksum"]
    edit(header, tensors)
    save_file(
        tensors, target, {"sparsewords": json.dumps(header | {"crc32": {k: _checksum(v) for k, v in tensors.items()}})}
    )
    return target


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda header, _: header.update(format_version=99), "version 99 .* upgrade"),
        (lambda header, _: header.update(metadata=3), "damaged .*'metadata' is missing or malformed"),
        (lambda _, tensors: tensors["matrix.indices"].put(-1, 40), "out of range"),
        (lambda _, tensors: tensors["matrix.indptr"].put(1, -5), "out of order"),
        (lambda _, tensors: tensors["matrix.shape"].put(1, 10**12), "damaged .*'matrix.indices' .* wrong type"),
        (lambda _, tensors: tensors["matrix.data"].put(0, np.nan), "not finite"),
        (lambda _, tensors: tensors.pop("words"), "'words' is missing"),
    ],
)
def test_malformed_native_files(model_file, tmp_path, edit, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.load(rewritten(model_file, tmp_path / "a", edit))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1000000000000 3\na 1 2 3\n", "1,000,000,000,000 rows"),
        (b"1000000000000 1\na \0\0\0\0", "1,000,000,000,000 rows"),
        (b"1 1000000000000\na 1 2 3\n", "1,000,000,000,000 dimensions"),
        (b"a 1 2\nb 1 2\nc 1 2 3\n", "line 3: 3 values"),
        (b"a 1 2\nb 1 2\nc 1 x\n", "line 3: 'x' is not a number"),
        (b"a 1 1e99\n", "non-finite"),
        (b"2 3\na 0:1\nb 3:1\n", "line 3: .* index 3 is outside"),
        (b"just some prose\nand more\n", "not word vectors"),
    ],
)
def test_malformed_foreign_files(write, content, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.load(write("a", content))


@pytest.mark.parametrize(
    "content", ["a,0.5,2\nb,1,3\n", "word;d1;d2\na;0,5;2\nb;1;3\n", ",0,1\na,0.5,2\nb,1,3", "a   0.5  2\n\nb\t1 3\n"]
)
def test_vectors_from_spreadsheets_and_by_hand(write, content):
    vectors = sw.load(write("a", content))
    assert (vectors.words, dense(vectors).tolist()) == (["a", "b"], [[0.5, 2], [1, 3]])


def test_no_header_length_passes_for_another_format(tmp_path):
    for padding in range(0, 1600, 8):
        sw.WordVectors(["a"], [[1]], metadata={"note": " " * padding}).save(tmp_path / "a")
        assert sw.load(tmp_path / "a").words == ["a"]


def test_a_projector_export_is_not_misread(vectors, tmp_path):
    vectors.save(tmp_path / "a.tsv", format="projector")
    with pytest.raises(sw.InputError, match="no words"):
        sw.load(tmp_path / "a.tsv")


def test_an_exported_npz_is_named_when_it_is_given_back(vectors, tmp_path):
    vectors.save(tmp_path / "a.npz", format="npz")
    with pytest.raises(sw.InputError, match="an npz file can be written for SciPy, but not read"):
        sw.load(tmp_path / "a.npz")


def test_a_bad_topn_is_refused_by_name(vectors):
    with pytest.raises(sw.InputError, match="`topn` must be a whole number"):
        vectors.most_similar("aa1", topn="three")

import numpy as np
import pytest
from helpers import DATA, recorded_warnings

import sparsewords as sw
from sparsewords.io import container
from sparsewords.io.streams import one_stream


def read(path, kind):
    with one_stream(path) as stream:
        return container.read(stream, kind)


@pytest.mark.parametrize("kind", container.VERSIONS)
def test_every_flipped_bit_of_the_header_is_noticed(kind, tmp_path):
    path = tmp_path / "file"
    description = {"labels": ["yes"], "cursor": 12, "metadata": {"note": "header-crc32:00000000"}}
    container.write(path, container.Contents(kind, description, {"counts": np.arange(3)}))
    assert read(path, kind).description.items() >= description.items()
    whole = path.read_bytes()
    for bit in range(8 * (8 + int.from_bytes(whole[:8], "little"))):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        with pytest.raises(sw.InputError, match=f"^{path}: "):
            read(path, kind)


def test_a_renamed_label_is_called_damage(classifier, tmp_path):
    path = tmp_path / "classifier"
    classifier.save(path)
    path.write_bytes(path.read_bytes().replace(b"billing", b"cilling", 1))
    with pytest.raises(sw.InputError, match=r"damaged \(its header's checksum"):
        sw.load_classifier(path)


def test_a_file_without_the_checksum_opens_and_gains_one(tmp_path):
    released = DATA / "releases/a815f5c/sparse.safetensors"
    sw.load(released).save(tmp_path / "again")
    earlier = read(released, "vectors").description
    later = read(tmp_path / "again", "vectors").description
    assert later.keys() - earlier.keys() == {"_checksum"}
    assert later["format_version"] == 1


@pytest.mark.parametrize("value", [{1, 2}, b"bytes", float("nan"), np.arange(2), {1: "a", "b": "c"}], ids=repr)
def test_metadata_that_is_not_json(value, write):
    path = write("model", "earlier")
    with pytest.raises(sw.InputError, match=f"^{path}: cannot save metadata that JSON cannot hold"):
        sw.WordVectors(["a"], [[1]], metadata={"note": value}).save(path, force=True)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("method", ["nnse", "rotate"])
def test_any_penalty_is_refused_or_saves_a_file_that_loads(method, model_file, command, tmp_path):
    result = command("sparsify", model_file, "-o", tmp_path / "codes", "--method", method, "--l1", "1e300")
    assert result.status == 2
    assert "l1 must be a number at least 0 and below 1e+12" in result.err
    with recorded_warnings():
        sw.sparsify(model_file, method=method, l1=9.9e11, threads=1).save(tmp_path / "codes")
    assert sw.load(tmp_path / "codes").metadata["coding"]["l1"] == 9.9e11


def test_a_saved_dictionary_with_a_huge_penalty_loads(tmp_path):
    file = read(DATA / "releases/a815f5c/coded.safetensors", "vectors")
    file.description["dictionary"]["l1"] = 1e300
    container.write(tmp_path / "codes", container.Contents("vectors", file.description, file.tensors))
    assert "otter" in sw.load(tmp_path / "codes").decode()

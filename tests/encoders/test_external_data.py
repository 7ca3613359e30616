"""Networks that keep their weights in other files."""

import numpy as np
import pytest
from onnx import ModelProto, TensorProto

import sparsewords as sw
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import data_files, locate


def test_data_is_found_wherever_a_tensor_can_be(write):
    model = ModelProto(ir_version=8)
    attribute = model.graph.node.add().attribute.add(f=1.5, i=-1)
    function = model.functions.add()
    sparse = model.graph.sparse_initializer.add()
    tensors = [
        model.graph.initializer.add(),
        sparse.values,
        sparse.indices,
        attribute.t,
        attribute.tensors.add(),
        attribute.g.initializer.add(),
        attribute.graphs.add().node.add().attribute.add().t,
        attribute.sparse_tensor.values,
        attribute.sparse_tensors.add().values,
        function.node.add().attribute.add().t,
        function.attribute_proto.add().t,
    ]
    names = [f"é{number:02}" for number in range(len(tensors))]
    for tensor, name in zip(tensors, names, strict=True):
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        tensor.external_data.add(key="offset", value="0")
    model.metadata_props.add(key="location", value="no file")
    assert data_files(write("model.onnx", model.SerializeToString())) == names


@pytest.mark.parametrize("size", [0, 1, 1000])
def test_a_network_that_is_cut_short_is_named(size, tiny):
    network = tiny.folder / "onnx/model.onnx"
    network.write_bytes(network.read_bytes()[:size])
    with pytest.raises(sw.InputError, match=r"cannot load the encoder \(model\.onnx"):
        locate(tiny.folder)


def test_the_revision_covers_the_data_which_must_be_there(tiny, write):
    weights = tiny.keep_weights_at("weights.bin")
    with pytest.raises(sw.InputError, match=r"needs 'weights\.bin'"):
        locate(tiny.folder)
    write("tiny/onnx/weights.bin", weights)
    before = locate(tiny.folder).revision
    write("tiny/onnx/weights.bin", weights[::-1])
    assert locate(tiny.folder).revision != before


@pytest.mark.parametrize("location", ["../../outside", "a/../../../outside", "{outside}", r"..\..\outside", "C:x", ""])
def test_a_name_may_not_leave_the_folder(location, tiny, write, tmp_path):
    write("outside", tiny.keep_weights_at(location.format(outside=tmp_path / "outside")))
    with pytest.raises(sw.InputError, match="no file inside the network's folder"):
        locate(tiny.folder)


def test_a_link_may_leave_the_folder_only_as_the_networks_own_does(tiny, write, tmp_path):
    (tiny.folder / "onnx/weights.bin").symlink_to(write("blobs/1/weights", tiny.keep_weights_at("weights.bin")))
    with pytest.raises(sw.InputError, match="a link out of the model's folder"):
        locate(tiny.folder)
    # The hub's cache may keep each large file in a folder of its own.
    network = tiny.folder / "onnx/model.onnx"
    (tmp_path / "blobs/2").mkdir()
    network.symlink_to(network.rename(tmp_path / "blobs/2/network"))
    found = Encoder(locate(tiny.folder), 1).encode(["card"])[0]
    np.testing.assert_allclose(found, tiny.rows("card").mean(axis=0), atol=1e-5)

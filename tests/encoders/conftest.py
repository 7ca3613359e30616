"""An encoder that is small enough to check by hand: its network only looks up a vector for each token."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import DESK, FILLERS
from onnx import TensorProto, external_data_helper, helper, numpy_helper

WHOLE_WORDS = [*FILLERS, *(word for words in DESK.values() for word in words), "social", "security", "zebra", "lion"]
TOKENS = ["[UNK]", "[CLS]", "[SEP]", "a", "##s", "##ed", "42", *WHOLE_WORDS]
TABLE = np.random.default_rng(0).normal(size=(len(TOKENS), 48)).astype(np.float32)


def tokenizer_json():
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(TOKENS)},
        },
    }


def network(output, location=None):
    table = numpy_helper.from_array(TABLE, "table")
    if location is not None:
        external_data_helper.set_external_data(table, location, 0, TABLE.nbytes)
        table.ClearField("raw_data")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], [output])],
        "look-up",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["texts", "tokens", TABLE.shape[1]])],
        [table],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8).SerializeToString()


@pytest.fixture
def make_encoder(write):
    def make(pooling="mean_tokens", steps=("Transformer", "Pooling", "Normalize"), output="last_hidden_state"):
        modules = [{"path": f"{at}_{step}", "type": f"sentence_transformers.{step}"} for at, step in enumerate(steps)]
        write("tiny/onnx/model.onnx", network(output))
        write("tiny/tokenizer.json", json.dumps(tokenizer_json()))
        write("tiny/1_Pooling/config.json", json.dumps({f"pooling_mode_{pooling}": True}))
        return write("tiny/modules.json", json.dumps(modules)).parent

    return make


@pytest.fixture
def tiny(make_encoder, write):
    def rows(*tokens):
        return TABLE[[TOKENS.index(token) for token in ("[CLS]", *tokens, "[SEP]")]]

    def keep_weights_at(location):
        """The network then names that file. Its content is returned, and not written."""
        write("tiny/onnx/model.onnx", network("last_hidden_state", location))
        return TABLE.tobytes()

    def configure(**settings):
        write("tiny/config_sentence_transformers.json", json.dumps(settings))

    return SimpleNamespace(
        folder=make_encoder(), rows=rows, whole_words=WHOLE_WORDS, keep_weights_at=keep_weights_at, configure=configure
    )

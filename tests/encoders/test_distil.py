import json
import subprocess
import sys
from hashlib import sha256

import numpy as np
import pytest
from helpers import desk

import sparsewords as sw
from sparsewords.encoders.encoder import Encoder
from sparsewords.encoders.files import locate
from sparsewords.sklearn import MaskClassifier

POOLINGS = {
    "mean_tokens": lambda rows: rows.mean(axis=0),
    "cls_token": lambda rows: rows[0],
    "max_tokens": lambda rows: rows.max(axis=0),
    "lasttoken": lambda rows: rows[-1],
    "mean_sqrt_len_tokens": lambda rows: rows.sum(axis=0) / len(rows) ** 0.5,
    "weightedmean_tokens": lambda rows: sum((at + 1) * row for at, row in enumerate(rows)) / sum(range(len(rows) + 1)),
}


@pytest.mark.parametrize("pooling", POOLINGS)
def test_the_models_own_pooling_is_followed_whatever_shares_a_batch(pooling, tiny, make_encoder):
    texts = {
        "cards": ("card", "##s"),
        "lion": ("lion",),
        "social security cards": ("social", "security", "card", "##s"),
    }
    expected = [POOLINGS[pooling](tiny.rows(*tokens)) for tokens in texts.values()]
    found = Encoder(locate(make_encoder(pooling)), 1).encode(list(texts) * 200)
    np.testing.assert_allclose(found, expected * 200, atol=1e-5)


def test_the_tokenizers_own_padding_and_truncation_are_replaced(tiny):
    path = tiny.folder / "tokenizer.json"
    padding = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[UNK]"}
    truncation = {"max_length": 3, "direction": "Left", "strategy": "LongestFirst", "stride": 0}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"padding": padding, "truncation": truncation}))
    found = Encoder(locate(tiny.folder), 1).encode(["zebra lion", "zebra " * 126 + "lion " * 50])
    expected = [tiny.rows("zebra", "lion").mean(axis=0), tiny.rows(*["zebra"] * 126).mean(axis=0)]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("prompts", "default", "used"),
    [
        ({"query": "zebra ", "passage": "lion ", "STS": "social "}, "passage", ["lion"]),
        ({"query": "zebra ", "passage": "lion ", "STS": "social "}, None, ["social"]),
        ({"query": "zebra ", "passage": "lion "}, None, ["zebra"]),
        ({"query": "zebra ", "document": "lion "}, None, ["zebra"]),
        ({"query": "zebra ", "document": ""}, None, []),
        ({"query": "zebra ", "passage": "lion ", "bare": ""}, "bare", []),
        (None, None, []),
    ],
)
def test_the_models_prompt_goes_before_each_word_and_is_recorded(prompts, default, used, tiny):
    tiny.configure(prompts=prompts, default_prompt_name=default)
    found = Encoder(locate(tiny.folder), 1).encode(["cards"])[0]
    np.testing.assert_allclose(found, tiny.rows(*used, "card", "##s").mean(axis=0), atol=1e-5)
    assert sw.distil(tiny.folder, ["card"]).metadata["encoder"].get("prompt", "").split() == used


def test_a_prompt_makes_no_word_readable_and_may_not_crowd_words_out(tiny):
    tiny.configure(prompts={"query": "zebra "}, default_prompt_name="query")
    with pytest.raises(sw.InputError, match="can read none"):
        sw.distil(tiny.folder, ["дом"])
    tiny.configure(prompts={"query": "zebra " * 200}, default_prompt_name="query")
    with pytest.raises(sw.InputError, match="its prompt is over"):
        sw.distil(tiny.folder, ["card"])


@pytest.mark.parametrize(
    ("mode", "weights"), [("mean", [0, 0, 0, 1, 1]), ("weightedmean", [0, 0, 0, 4, 5]), ("cls", [1, 0, 0, 0, 0])]
)
def test_a_model_may_leave_its_prompt_out_of_the_pooling(mode, weights, tiny):
    tiny.configure(prompts={"query": "zebra lion "}, default_prompt_name="query")
    (tiny.folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": mode, "include_prompt": False}))
    expected = np.average(tiny.rows("zebra", "lion", "card"), axis=0, weights=weights)
    np.testing.assert_allclose(Encoder(locate(tiny.folder), 1).encode(["card"])[0], expected, atol=1e-5)


def test_a_list_of_words_keeps_its_order_and_its_phrases(tiny, tmp_path):
    sw.distil(tiny.folder, ["zebra", "social security", "cards", "zebra"]).save(tmp_path / "model")
    vectors = sw.load(tmp_path / "model")
    assert vectors.words == ["zebra", "social_security", "cards"]
    digest = sha256((tiny.folder / "onnx/model.onnx").read_bytes()).hexdigest()
    assert vectors.metadata["encoder"]["model"] == "tiny"
    assert vectors.metadata["encoder"]["revision"] == f"sha256:{digest}"
    text, phrase = vectors.embed(["Social Security"]).toarray()[0], vectors["social_security"]
    assert text @ phrase == pytest.approx(np.linalg.norm(text) * np.linalg.norm(phrase), rel=1e-4)


def test_a_corpus_gives_its_words_and_then_the_encoders_whole_words(tiny):
    steps = []
    vectors = sw.distil(tiny.folder, corpus=["cards cards refund", "cards refund refunded"], callback=steps.append)
    assert vectors.words == ["cards", "refund", "card", *(w for w in tiny.whole_words if w not in ("refund", "card"))]
    assert vectors.counts[:3].tolist() == [3, 2, 0]
    assert [step.fraction for step in steps if step.stage == "distilling"][-1] == 1


def test_the_encoders_words_in_the_users_alphabet_come_first(tiny):
    assert sw.distil(tiny.folder, ["a zebras"], common_words=1).words == ["a_zebras", "zebra"]


def test_words_that_the_encoder_cannot_read_are_named(tiny):
    with pytest.warns(sw.SparsewordsWarning, match="left out 1 word that tiny cannot read: .*дом"):
        assert sw.distil(tiny.folder, ["дом", "card"]).words == ["card"]
    with pytest.raises(sw.InputError, match="an encoder for their language"):
        sw.distil(tiny.folder, ["дом"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("onnx/model.onnx", None, "no ONNX file.*optimum-cli"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("onnx/model.onnx", "not a network", "cannot load the encoder"),
        ("config_sentence_transformers.json", "{", "cannot read its prompt"),
        ("config_sentence_transformers.json", '{"prompts": {"query": 3}}', "a prompt is not text"),
        ("config_sentence_transformers.json", '{"default_prompt_name": "lost"}', "cannot read its prompt.*lost"),
        ("tokenizer.json", "{", "cannot load the encoder"),
        ("modules.json", "[3]", "modules.json"),
        ("1_Pooling/config.json", "{}", "step Pooling"),
    ],
)
def test_a_missing_or_damaged_file_is_named(name, content, message, tiny):
    (tiny.folder / name).unlink(missing_ok=True)
    if content:
        (tiny.folder / name).write_text(content)
    with pytest.raises(sw.InputError, match=message):
        sw.distil(tiny.folder, ["card"])


def test_a_model_that_would_give_wrong_vectors_is_refused(make_encoder):
    with pytest.raises(sw.InputError, match="step Dense"):
        sw.distil(make_encoder(steps=("Transformer", "Pooling", "Dense")), ["card"])
    with pytest.raises(sw.InputError, match="choose a sentence encoder"):
        sw.distil(make_encoder(output="logits"), ["card"])


def test_a_model_that_names_no_pooling_gets_the_mean_and_a_warning(tiny):
    (tiny.folder / "modules.json").unlink()
    with pytest.warns(sw.SparsewordsWarning, match="their mean is taken"):
        assert sw.distil(tiny.folder, ["card"]).metadata["encoder"]["pooling"] == "mean"


def test_the_command(tiny, command, write, tmp_path):
    corpus = write("texts.txt", "my card arrived\n" * 3)
    words = write("words.txt", "\ufeffsocial security\r\n\r\nzebras\r\n")
    result = command(
        "distil", tiny.folder, corpus, "--words", words, "--common-words", 0, "-o", tmp_path / "m", "--json"
    )
    assert result.json()["words"] == 5
    assert sw.load(tmp_path / "m").words[3:] == ["social_security", "zebras"]
    assert result.json()["encoder"]["revision"] in command("info", tmp_path / "m").out
    assert "--words" in command("distil", tiny.folder, "-o", tmp_path / "m").err
    assert command("distil", tiny.folder, "--words", words, "-o", words).status != 0


@pytest.mark.parametrize("name", ["onnx/model.onnx", "tokenizer.json"])
@pytest.mark.parametrize("start", ["distil {encoder} {data}", "classifier train {data} --encoder {encoder}"])
def test_the_encoders_files_are_not_overwritten(start, name, tiny, command, write):
    data = write("data.csv", "text,label\n" + "my card,card\nmy money,refund\n" * 10)
    before = (tiny.folder / name).read_bytes()
    assert command(*start.format(encoder=tiny.folder, data=data).split(), "-o", tiny.folder / name).status != 0
    assert (tiny.folder / name).read_bytes() == before


def test_a_classifier_starts_from_an_encoder_and_needs_none_afterwards(tiny, command, write, tmp_path):
    data = write("data.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in zip(*desk(), strict=True)))
    assert command("classifier", "train", data, "--encoder", tiny.folder, "-o", tmp_path / "m").status == 0
    script = f"""
import json, sys, sparsewords as sw
model = sw.load_classifier({str(tmp_path / "m")!r})
loaded = sorted({{"onnxruntime", "tokenizers", "huggingface_hub"}} & set(sys.modules))
origin = model.metadata["encoder"]["model"]
print(json.dumps([model.predict(["refund my money"]), origin, "zebra" in model.vectors, loaded]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [["refund"], "tiny", True, []]


def test_an_encoder_serves_folds_and_scikit_learn_but_not_beside_vectors(tiny, vectors):
    texts, labels = desk(120)
    options = {"encoder": tiny.folder, "sparsity": 0.5, "threads": 1}
    assert min(score.accuracy for score in sw.cross_validate(texts, labels, folds=2, **options)) > 0.9
    assert MaskClassifier(**options).fit(texts, labels).score(*desk(50, 1)) > 0.9
    with pytest.raises(sw.InputError, match="not both"):
        sw.train_classifier(texts, labels, vectors=vectors, **options)

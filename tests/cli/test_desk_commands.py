"""The classifier's commands, as a support desk would use them."""

import csv
import io
import json
import select
import subprocess
import sys

import pytest
from helpers import desk


@pytest.fixture
def model(desk_classifier, tmp_path):
    desk_classifier.save(tmp_path / "desk.safetensors")
    return tmp_path / "desk.safetensors"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def as_tsv(texts, labels):
    return "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in zip(texts, labels, strict=True))


def test_top_labels_explanations_and_ignored_words(command, model, write):
    path = write("new.txt", "my trgansfer is pending zebra\nzebra\n")
    first, second = rows_of(command("classifier", "predict", model, path, "--top", 2, "--explain").out)
    assert list(first)[1:7] == ["prediction", "probability", "label_1", "probability_1", "label_2", "probability_2"]
    assert first["prediction"] == first["label_1"] == "transfer" != first["label_2"]
    assert "trgansfer, read as transfer +" in first["explanation"]
    assert (first["ignored"], second["ignored"], second["flag"]) == ("zebra", "zebra", "no known word")
    answer = json.loads(
        command("classifier", "predict", model, path, "--top", 2, "--explain", "--json").out.split("\n")[0]
    )
    assert [each["label"] for each in answer["top"]] == [first["label_1"], first["label_2"]]
    assert (answer["read_as"], answer["ignored"]) == ({"trgansfer": "transfer"}, ["zebra"])


def test_abstaining(command, model, write):
    result = command(
        "classifier", "predict", model, write("new.txt", "please refund my money\nhello\n"), "--abstain", 0.05
    )
    assert [(row["prediction"], row["flag"]) for row in rows_of(result.out)] == [("refund", ""), ("", "low confidence")]
    assert "1 text had low confidence (the first is at line 2)" in result.err
    assert "differ from the training texts" not in result.err


def test_abstaining_on_far_more_texts_than_asked_for_is_explained(command, model, write):
    texts = desk(60, seed=1)[0]
    plain = command("classifier", "predict", model, write("a.txt", "\n".join(texts)), "--abstain", 0.1)
    signed = write("b.txt", "".join(f"dear sirs {text} yours faithfully head of purchasing\n" for text in texts))
    assert "differ from the training texts" in command("classifier", "predict", model, signed, "--abstain", 0.1).err
    assert "differ from the training texts" not in plain.err


def test_a_row_with_no_text_is_named_by_its_line(command, model, write):
    path = write("new.jsonl", '{"text": "refund my money"}\n\n{"body": "lost card"}\n')
    assert (
        "1 row had an empty or missing text (the first is at line 3)"
        in command("classifier", "predict", model, path).err
    )


def test_a_text_of_unseen_words_is_flagged(command, classifier, write, tmp_path):
    classifier.save(tmp_path / "m")
    (row,) = rows_of(command("classifier", "predict", tmp_path / "m", write("new.txt", "aa22 aa23\n"), "--explain").out)
    assert (row["prediction"], row["flag"]) == ("billing", "no word of the training texts")
    assert row["dimensions"].startswith("aa")


def test_explain(command, model):
    out = command("classifier", "explain", model, "refnud money card zebra", "--against", "card").out
    assert out.startswith("refund (")
    assert "and not card" in out
    assert "refnud, read as refund" in out
    assert "Ignored as unknown: zebra" in out


def test_test_shows_calibration_and_coverage(command, model, write):
    out = command("classifier", "test", model, write("held.tsv", as_tsv(*desk(seed=1)))).out
    assert "Calibration error" in out
    assert out.split("least confidence\n")[1].split()[:3] == ["100.0", "0.000", "1.000"]


def test_audit(command, write, tmp_path):
    texts, labels = desk(120)
    texts[7], labels[7] = "=1+1 refund my money", "card"
    command("classifier", "audit", write("a.tsv", as_tsv(texts, labels)), "-o", tmp_path / "out.csv", "--folds", 2)
    first = rows_of((tmp_path / "out.csv").read_text("utf-8-sig"))[0]
    assert [first[key] for key in ("place", "label", "suggested", "text")] == [
        "line 9",
        "card",
        "refund",
        "'" + texts[7],
    ]


def test_several_labels_from_a_file_to_answers(command, write, tmp_path):
    rows = [(text, labels) for text, labels in zip(*desk(multi_label=True), strict=True) if labels]
    path = write("a.txt", "".join("".join(f"__label__{x} " for x in labels) + text + "\n" for text, labels in rows))
    model = tmp_path / "m.safetensors"
    assert "--multi-label" in command("classifier", "train", path, "-o", model).err
    assert "micro-F1" in command("classifier", "train", path, "-o", model, "--multi-label", "--dim", 100).out
    assert json.loads(command("classifier", "test", model, path, "--json").out)["micro_f1"] > 0.95
    (row,) = rows_of(
        command("classifier", "predict", model, write("n.txt", "refund money card courier"), "--explain").out
    )
    assert sorted(row["prediction"].split("; ")) == ["card", "refund"]
    assert sorted(part.split(":")[0] for part in row["explanation"].split(" | ")) == ["card", "refund"]


def start_predicting(model, *flags):
    arguments = [sys.executable, "-m", "sparsewords", "classifier", "predict", model, *flags]
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)


@pytest.mark.parametrize("form", ["{}", '{{"id": 1, "text": "{}"}}'])
def test_a_pipe_is_answered_line_by_line(model, form):
    with start_predicting(model, "--json") as process:
        for text, label in ("question, please refund my money", "refund"), ("my café card arrived", "card"):
            process.stdin.write(form.format(text).encode() + b"\n")
            assert select.select([process.stdout], [], [], 60)[0]
            answer = json.loads(process.stdout.readline())
            assert (answer["row"]["text"], answer["prediction"]) == (text, label)
        assert process.communicate() == (b"", b"")
        assert process.returncode == 0


def test_a_table_that_pauses_is_still_read_as_a_table(model):
    with start_predicting(model) as process:
        process.stdin.write(b"id,text\n")
        assert not select.select([process.stdout], [], [], 2)[0]
        (row,) = rows_of(process.communicate(b'7,"refund\nmy money"\n')[0].decode())
    assert (row["id"], row["prediction"]) == ("7", "refund")

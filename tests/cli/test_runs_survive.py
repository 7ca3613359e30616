"""A finished run is never thrown away, and what would spoil a run is refused before it starts."""

import errno
import os
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pytest
import safetensors.numpy
from helpers import dense, recorded_warnings, tickets, train

import sparsewords as sw
from sparsewords.cli import output
from sparsewords.io import container
from sparsewords.training.word2vec import run
from sparsewords.vectors import wordvectors

SMALL = ["--dim", "16", "--epochs", "2", "--min-count", "1", "--sample", "0", "--threads", "1"]
OPTIONS = {"dim": 16, "epochs": 2, "min_count": 1, "sample": 0, "threads": 1}


@pytest.fixture(autouse=True)
def _signals_raise():
    """Ctrl-C is ignored in a background job, and a SIGTERM that nothing holds would end the tests."""

    def fail(number, frame):
        raise AssertionError("the signal was not held")

    previous = {number: signal.signal(number, fail) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in previous.items():
        assert signal.signal(number, handler) is fail


@pytest.fixture
def learners(corpus_file, model_file, write):
    table = write("rows.csv", "text,label\n" + "".join(f"{a},{b}\n" for a, b in zip(*tickets(90), strict=True)))
    return {
        "cbow": ["train", corpus_file, *SMALL, "--quiet"],
        "glove": ["train", corpus_file, "--method", "glove", *SMALL, "--quiet"],
        "ppmi": ["train", corpus_file, "--method", "ppmi", "--quiet"],
        "sparsify": ["sparsify", model_file, "--method", "rotate", "--quiet"],
        "classifier": ["classifier", "train", table, "--dim", 8, "--epochs", 1, "--no-pairs", "--quiet"],
    }


def signal_at(monkeypatch, owner, name, number=signal.SIGINT):
    original = getattr(owner, name)

    def signalling(*arguments, **options):
        signal.raise_signal(number)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, signalling)


def fill_disk(monkeypatch, is_full):
    original = safetensors.numpy.save_file

    def save_file(tensors, path, metadata):
        if is_full(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        original(tensors, path, metadata)

    monkeypatch.setattr(safetensors.numpy, "save_file", save_file)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("learner", ["cbow", "glove", "ppmi", "sparsify", "classifier"])
@pytest.mark.parametrize("moment", [(wordvectors, "from_parts"), (container, "write")], ids=["before", "saving"])
def test_a_signal_after_training(learners, learner, moment, number, command, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:

        def after_training(progress):
            if progress.stage == "encoding":
                signal_at(patch, *moment, number)

        if learner == "sparsify":  # It also makes vectors of its input.
            patch.setattr(output, "ignore", after_training)
        else:
            signal_at(patch, *moment, number)
        result = command(*learners[learner], "-o", tmp_path / "model")
    assert result.status == 128 + number
    assert "the result was kept" in result.err
    assert "aa1" in sw.load(tmp_path / "model")
    assert sorted(os.listdir(tmp_path)) == ["model", "rows.csv"]


def test_a_call_returns_the_model_after_a_signal_in_the_last_step(corpus_file):
    def stop(progress):
        if progress.stage == "training" and progress.fraction == 1:
            signal.raise_signal(signal.SIGINT)

    with recorded_warnings() as messages:
        try:
            vectors = sw.train(corpus_file, callback=stop, **OPTIONS)
        except KeyboardInterrupt:
            pytest.fail("the model was thrown away")
    assert any("the result was kept" in message for message in messages)
    np.testing.assert_array_equal(dense(vectors), dense(train(corpus_file, **OPTIONS)))


def test_a_closed_log_costs_no_model(corpus_file, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["train", corpus_file, "-o", tmp_path / "model", *SMALL]
    subprocess.run([sys.executable, "-m", "sparsewords", *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert sw.load(tmp_path / "model").dim == 16


@pytest.mark.parametrize("epochs", [1, 3])
def test_a_checkpoint_that_cannot_be_written_is_one_warning(learners, epochs, command, monkeypatch, tmp_path):
    folder = tmp_path / "run"
    fill_disk(monkeypatch, lambda path: folder in path.parents)
    result = command(*learners["cbow"], "--epochs", epochs, "-o", tmp_path / "model", "--checkpoint", folder)
    assert result.status == 0
    assert result.err.count("checkpoint.safetensors: no checkpoint was saved") == 1
    assert "No space left" in result.err
    assert sw.load(tmp_path / "model").dim == 16


def test_a_stop_names_no_checkpoint_that_was_not_written(learners, command, monkeypatch, tmp_path):
    fill_disk(monkeypatch, lambda path: True)
    signal_at(monkeypatch, run.Run, "advance")
    result = command(*learners["cbow"], "-o", tmp_path / "model")
    assert result.status == 130
    assert "Stopped, with no checkpoint" in result.err
    assert os.listdir(tmp_path) == ["rows.csv"]


@pytest.mark.parametrize("learner", ["cbow", "classifier"])
def test_a_model_that_cannot_be_saved_goes_to_tmpdir(learners, learner, command, monkeypatch, tmp_path):
    spare = tmp_path / "spare"
    spare.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spare))
    fill_disk(monkeypatch, lambda path: spare not in path.parents)
    result = command(*learners[learner], "-o", tmp_path / "model")
    [rescued] = spare.iterdir()
    assert result.status == 1
    assert f"The model is in {rescued} instead" in result.err
    assert "aa1" in sw.load(rescued)


def test_a_tmpdir_that_fills_at_the_end_costs_no_model(corpus_file, monkeypatch, tmp_path):
    def remove_tmpdir(progress):
        if progress.stage == "training":
            monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    expected = train(corpus_file, **OPTIONS)
    monkeypatch.setattr(run, "PUT_AWAY_BYTES", 0)
    np.testing.assert_array_equal(dense(train(corpus_file, callback=remove_tmpdir, **OPTIONS)), dense(expected))


@pytest.mark.parametrize("line", ["train missing", "encode - ", "sparsify missing", "classifier train missing"])
def test_a_pipe_is_refused_before_the_input_is_read(line, command, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    result = command(*line.split(), "-o", tmp_path / "pipe")
    assert result.status == 1
    assert result.err.startswith(f"error: {tmp_path / 'pipe'}: cannot write: it is a pipe")


def test_a_second_run_on_a_checkpoint_is_refused(corpus_file, tmp_path):
    results = []

    def start_another(progress):
        if progress.stage == "training" and not results:
            arguments = ["train", corpus_file, "-o", tmp_path / "model", "--checkpoint", tmp_path / "run", "--resume"]
            line = [sys.executable, "-m", "sparsewords", *arguments, *SMALL]
            results.append(subprocess.run(line, capture_output=True, text=True))

    first = train(corpus_file, checkpoint=tmp_path / "run", callback=start_another, **OPTIONS)
    assert results[0].returncode == 1
    assert results[0].stderr.startswith(f"error: {tmp_path / 'run'}: another run keeps its checkpoint here")
    np.testing.assert_array_equal(dense(first), dense(sw.load(tmp_path / "run/checkpoint.safetensors")))


def test_what_a_killed_run_left_is_cleared_by_the_next(learners, command, tmp_path):
    script = "import os; from sparsewords.cli import main; os.fsync = lambda _: os.kill(os.getpid(), 9); main()"
    arguments = [*learners["cbow"], "-o", tmp_path / "model"]
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == -9
    assert os.listdir(tmp_path) != ["rows.csv"]
    assert command(*arguments).status == 0
    assert sorted(os.listdir(tmp_path)) == ["model", "rows.csv"]


@pytest.mark.parametrize(
    ("stage", "outcome"), [("training", "trained 205 words"), ("reading", "changed while it was being read")]
)
def test_an_encoded_corpus_is_emptied_in_mid_run(stage, outcome, corpus_file, tmp_path):
    sw.encode_corpus(corpus_file, tmp_path / "encoded", min_count=1)
    script = """
import os, sys, sparsewords as sw
path, stage = sys.argv[1:]
def empty(progress):
    if progress.stage == stage:
        os.truncate(path, 0)
try:
    print("trained", len(sw.train(path, dim=16, epochs=2, min_count=1, threads=1, callback=empty)), "words")
except sw.InputError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "encoded", stage], capture_output=True, text=True)
    assert result.returncode == 0
    assert outcome in result.stdout


def test_the_resume_command_is_quoted_for_windows(learners, command, monkeypatch, tmp_path):
    from sparsewords.cli import output

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        output, "sys", type("Windows", (), {"platform": "win32", "stderr": property(lambda _: sys.stderr)})()
    )
    monkeypatch.setattr(sys, "argv", ["sparsewords", "train", r"C:\texts", "R&D\\", "it's", "-o", "a model"])
    signal_at(monkeypatch, run.Run, "advance")
    assert command(*learners["cbow"], "-o", "a model").err.splitlines()[-1].strip() == (
        r"""sparsewords train C:\texts "R&D\\" "it's" -o "a model" --checkpoint "a model.checkpoint" --resume"""
    )

import os
import shlex
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import topic_lines, train
from safetensors.numpy import load_file

import sparsewords as sw
from sparsewords._jit.simd import converts_halves
from sparsewords.training.options import CHECKPOINT_FILE

OPTIONS = "--dim 64 --epochs 40 --min-count 1 --sample 0 --threads 1 --quiet".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def _ctrl_c_is_not_ignored():
    """It is in a background job, and training leaves an ignored signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def stop_at(fraction):
    def callback(progress):
        if progress.stage == "training" and progress.fraction >= fraction:
            os.kill(os.getpid(), signal.SIGINT)

    return callback


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "fast", "l1": 0.1},
        {"preset": "paper"},
        {"preset": "word2vec", "method": "skipgram"},
        {"preset": "turbo"},
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(corpus_file, tmp_path, options):
    train(corpus_file, **options).save(tmp_path / "unbroken")
    for fraction in (0.03, 0.5):
        with pytest.raises(KeyboardInterrupt):
            train(
                corpus_file, checkpoint=tmp_path / "run", resume=fraction > 0.1, callback=stop_at(fraction), **options
            )
    seen = []
    train(corpus_file, checkpoint=tmp_path / "run", resume=True, callback=seen.append, **options).save(
        tmp_path / "resumed"
    )
    assert min(progress.fraction for progress in seen if progress.stage == "training") > 0.5
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


@pytest.fixture
def stopped(corpus_file, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(corpus_file, checkpoint=tmp_path, callback=stop_at(0.5))
    return tmp_path


def test_changes_are_refused_by_name(corpus_file, stopped):
    for name, value in {"dim": 41, "epochs": 6, "seed": 3, "tokenizer": "whitespace", "preset": "paper"}.items():
        with pytest.raises(sw.InputError, match=f"`{name}` was .* and is now {value}"):
            train(corpus_file, checkpoint=stopped, resume=True, **{name: value})
    with pytest.raises(sw.InputError, match="the corpus has changed"):
        train(list(topic_lines())[::-1], checkpoint=stopped, resume=True)


@pytest.mark.parametrize("began_in_halves", [True, False])
def test_turbo_resumes_on_a_cpu_that_differs_in_float16(corpus_file, tmp_path, monkeypatch, began_in_halves):
    if not converts_halves():
        pytest.skip("this CPU cannot convert float16")
    losses = []
    for halves, fraction in ((began_in_halves, 0.5), (not began_in_halves, 0.53)):
        monkeypatch.setattr("sparsewords.training.word2vec.model.converts_halves", lambda halves=halves: halves)
        with pytest.raises(KeyboardInterrupt):
            train(corpus_file, preset="turbo", checkpoint=tmp_path, resume=fraction > 0.5, callback=stop_at(fraction))
        assert load_file(tmp_path / CHECKPOINT_FILE)["state.sums"].dtype == (np.float16 if halves else np.float32)
        history = sw.load(tmp_path / CHECKPOINT_FILE).metadata["training"]["history"]
        losses.append(history[-1]["loss"])
    assert history[-1]["fraction"] > 0.5
    assert losses[1] == pytest.approx(losses[0], abs=0.5)
    assert history[0]["loss"] > losses[1] + 2


def test_an_unfinished_run_is_not_overwritten(corpus_file, stopped):
    with pytest.raises(sw.InputError, match="`resume`"):
        train(corpus_file, checkpoint=stopped)


def test_a_checkpoint_loads_as_vectors_and_resumes_on_more_threads(corpus_file, stopped, vectors):
    assert sw.load(stopped / CHECKPOINT_FILE).words == vectors.words
    seen = []
    resumed = train(corpus_file, checkpoint=stopped, resume=True, threads=2, callback=seen.append)
    assert min(progress.fraction for progress in seen if progress.stage == "training") > 0.5
    assert resumed.sparsity == pytest.approx(0.9, abs=0.005)


def test_every_epoch_is_saved(corpus_file, tmp_path):
    versions = set()

    def look(progress):
        if (tmp_path / CHECKPOINT_FILE).exists():
            versions.add((tmp_path / CHECKPOINT_FILE).read_bytes())

    train(corpus_file, checkpoint=tmp_path, callback=look, epochs=3)
    assert len(versions | {(tmp_path / CHECKPOINT_FILE).read_bytes()}) == 3


def launch(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "sparsewords", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(condition, process):
    while not condition() and process.poll() is None:
        pass


@pytest.fixture(scope="module")
def unbroken(corpus_file, tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "model"
    launch("train", corpus_file, "-o", path, *OPTIONS).communicate()
    return path.read_bytes()


def test_kill_9_at_random_moments_and_during_saves(corpus_file, tmp_path, unbroken):
    folder, random, mid_save = tmp_path / "run", np.random.default_rng(0), 0
    folder.mkdir()
    arguments = (
        "train",
        corpus_file,
        "-o",
        tmp_path / "model",
        "--checkpoint",
        folder,
        "--checkpoint-every",
        0,
        *OPTIONS,
    )

    def stamp():
        return (folder / CHECKPOINT_FILE).exists() and (folder / CHECKPOINT_FILE).stat().st_mtime_ns

    def is_saving():
        return any(name.endswith(".partial") for name in os.listdir(folder))

    for attempt in range(20):
        before, process = stamp(), launch(*arguments, *["--resume"] * bool(attempt))
        wait_for(lambda: stamp() != before, process)  # noqa: B023
        time.sleep(random.uniform(0, 0.03))
        if attempt % 2:
            wait_for(is_saving, process)
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        mid_save += is_saving()
        if mid_save and attempt >= 4:
            break
    assert mid_save
    launch(*arguments, "--resume").communicate()
    assert (tmp_path / "model").read_bytes() == unbroken
    assert os.listdir(folder) == [CHECKPOINT_FILE]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_the_command_that_resumes(corpus_file, tmp_path, unbroken, number):
    process = launch("train", corpus_file, "-o", tmp_path / "a model", "--checkpoint", tmp_path / "run", *OPTIONS)
    wait_for((tmp_path / "run" / CHECKPOINT_FILE).exists, process)
    process.send_signal(number)
    message = process.communicate()[1]
    assert process.returncode == 128 + number
    assert not (tmp_path / "a model").exists()
    launch(*shlex.split(message.splitlines()[-1])[1:]).communicate()
    assert (tmp_path / "a model").read_bytes() == unbroken


def test_a_run_without_a_checkpoint_folder_is_rescued(corpus_file, tmp_path, command, monkeypatch):
    from sparsewords.cli import output

    monkeypatch.setattr(output, "ignore", stop_at(0.3))
    result = command("train", corpus_file, "-o", tmp_path / "model", *OPTIONS)
    assert result.status == 130
    assert f"--checkpoint {tmp_path}/model.checkpoint --resume" in result.err
    assert len(sw.load(tmp_path / "model.checkpoint" / CHECKPOINT_FILE)) == 205

"""On real Ray processes. `make test-ray` runs these in a network namespace that has nothing but loopback."""

import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import dense, recorded_warnings, topic_purity, train
from in_process_team import in_process

import sparsewords as sw
from sparsewords.training.distributed.team import on_loopback

pytestmark = pytest.mark.ray
OPTIONS = {"dim": 40, "epochs": 5, "min_count": 1, "sample": 0, "threads": 1}
FLAGS = [part for name, value in OPTIONS.items() for part in (f"--{name.replace('_', '-')}", str(value))]


@pytest.fixture(autouse=True)
def _only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.fail("these tests start Ray, so run them with make test-ray")


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    # Ray would otherwise write a token into the home folder of whoever runs the tests.
    monkeypatch.setenv("RAY_AUTH_TOKEN", "testing")


def command_line(*arguments):
    return [sys.executable, "-m", "sparsewords", "train", *map(str, arguments), "--quiet", *FLAGS]


@contextmanager
def cluster_of(cpus, **options):
    with on_loopback():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=cpus, include_dashboard=False, **options)
            yield cluster
        finally:
            cluster.shutdown()


def workers_alive(busy_with=None):
    """This namespace's: the processes that Ray has named after the class."""
    listed = subprocess.run(
        [
            "pgrep",
            "-f",
            "--ns",
            str(os.getpid()),
            "--nslist",
            "net",
            f"^ray::Worker{f'.{busy_with}' if busy_with else ''}",
        ],
        capture_output=True,
    )
    return list(map(int, listed.stdout.split()))


def test_a_local_ray_contacts_loopback_only(corpus_file, tmp_path):
    assert shutil.which("strace"), "this test needs strace"
    tracing = "strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmmsg", "-o", tmp_path / "calls"
    ran = subprocess.run(
        [*tracing, *command_line(corpus_file, "-o", tmp_path / "model", "--ray", "local")], capture_output=True
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.startswith(b"Wrote")
    calls = (tmp_path / "calls").read_text()
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', calls))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in calls
    assert topic_purity(sw.load(tmp_path / "model")) > 0.95


def test_two_nodes_finish_though_a_worker_and_then_a_node_are_killed(corpus_file):
    with cluster_of(1) as cluster:  # The head has room for one worker, so the second node surely gets another.
        second = cluster.add_node(num_cpus=1)
        losses = []

        def kill(progress):
            if progress.stage == "training" and progress.fraction > 0.2 and not losses:
                losses.append(os.kill(workers_alive()[0], signal.SIGKILL))
            elif progress.stage == "training" and progress.fraction > 0.6 and len(losses) == 1:
                losses.append(cluster.remove_node(second, allow_graceful=False))
                cluster.add_node(num_cpus=1)

        with recorded_warnings() as messages:
            vectors = sw.train(corpus_file, ray=cluster.address, callback=kill, **OPTIONS)
    assert vectors.metadata["training"]["workers"] == 2
    assert sum("was lost" in message for message in messages) >= 2
    with in_process():
        unbroken = train(corpus_file, ray="here", workers=2)
    np.testing.assert_allclose(dense(vectors), dense(unbroken), atol=1e-4)


def test_a_cluster_without_cpus_is_asked_for_them(corpus_file, tmp_path):
    """The test plays the autoscaler: it reads the demand that Ray reports, and adds a node."""
    with cluster_of(0) as cluster:
        from ray.autoscaler.v2.sdk import get_cluster_status

        line = command_line(corpus_file, "-o", tmp_path / "model", "--ray", cluster.address, "--workers", 2)
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as driver:
            demands = []
            while driver.poll() is None and not demands:
                time.sleep(0.1)
                reported = get_cluster_status(cluster.address).resource_demands.ray_task_actor_demand
                demands = [count for demand in reported for count in demand.bundles_by_count if count.bundle]
            cluster.add_node(num_cpus=2)
            said = driver.communicate()[1]
    assert [demand.bundle for demand in demands] == [{"CPU": 1}]
    assert driver.returncode == 0, said
    assert "no free CPUs" not in said


def test_a_cluster_that_does_not_grow_shares_its_cpus(corpus_file, monkeypatch):
    monkeypatch.setattr("sparsewords.training.distributed.team.SCALING_MINUTES", 0.2)
    with cluster_of(0) as cluster, recorded_warnings() as messages:
        vectors = sw.train(corpus_file, ray=cluster.address, workers=2, **OPTIONS)
    assert sum("no free CPUs" in message for message in messages) == 2
    assert topic_purity(vectors) > 0.95


def test_a_client_trains_and_a_wrong_or_missing_token_is_explained(corpus_file, tmp_path, monkeypatch):
    # Ray's proxy forks for each client, and gRPC's handlers for a fork can crash the child.
    monkeypatch.setenv("GRPC_ENABLE_FORK_SUPPORT", "0")
    with cluster_of(2, ray_client_server_port=10001) as cluster:
        client = "ray://127.0.0.1:10001"
        subprocess.run(command_line(corpus_file, "-o", tmp_path / "model", "--ray", client), check=True)
        monkeypatch.delenv("RAY_AUTH_TOKEN")
        monkeypatch.setenv("HOME", str(tmp_path))
        faults = [{}, {"RAY_AUTH_TOKEN": "mistyped"}, {"RAY_AUTH_MODE": "disabled"}]
        for address, fault in itertools.product([cluster.address, client], faults):
            line = command_line(corpus_file, "-o", tmp_path / "other", "--ray", address)
            ran = subprocess.run(line, env=os.environ | fault, capture_output=True, text=True)
            assert re.match("error: .*token.*RAY_AUTH_TOKEN_PATH", ran.stderr.splitlines()[-1])
            assert "Traceback" not in ran.stderr
    assert topic_purity(sw.load(tmp_path / "model")) > 0.95


def test_a_killed_driver_resumes_with_more_workers(corpus_file, tmp_path):
    arguments = corpus_file, "-o", tmp_path / "model", "--ray", "local", "--checkpoint", tmp_path / "run"
    with subprocess.Popen(command_line(*arguments, "--workers", 2)) as driver:
        while driver.poll() is None and not (tmp_path / "run/checkpoint.safetensors").exists():
            time.sleep(0.01)
        driver.kill()
    assert not (tmp_path / "model").exists()
    history = sw.load(tmp_path / "run/checkpoint.safetensors").metadata["training"]["history"]
    subprocess.run(command_line(*arguments, "--workers", 3, "--resume"), check=True)
    vectors = sw.load(tmp_path / "model")
    assert vectors.metadata["training"]["history"][: len(history)] == history
    assert vectors.metadata["training"]["workers"] == 3
    assert topic_purity(vectors) > 0.95
    assert not workers_alive()


def test_shards_on_s3(corpus_file, tmp_path, monkeypatch):
    import s3fs
    from moto.server import ThreadedMotoServer

    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "testing")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        system, lines = s3fs.S3FileSystem(), corpus_file.read_bytes().splitlines(keepends=True)
        system.mkdir("texts")
        system.pipe(
            {"texts/a/1.txt": b"".join(lines[:700]), "texts/a/2.txt": b"".join(lines[700:]), "texts/a/.b": b"x"}
        )
        subprocess.run(command_line("s3://texts/a", "-o", tmp_path / "model", "--ray", "local"), check=True)
        with pytest.raises(sw.InputError, match="s3://texts/b: no such file"):
            sw.train("s3://texts/b", ray="local")
    finally:
        server.stop()
    vectors = sw.load(tmp_path / "model")
    assert dict(zip(vectors.words, vectors.counts.tolist(), strict=True)) == sw.count_words(corpus_file)


@pytest.mark.parametrize("stage", ["reading", "training"])
def test_a_signal_stops_the_driver_and_its_workers(corpus_file, tmp_path, stage):
    """The corpus is so long, or the epochs so many, that only the signal can end the run in time."""
    corpus, run = [corpus_file] * (5000 if stage == "reading" else 1), tmp_path / "run"
    line = command_line(*corpus, "-o", tmp_path / "model", "--ray", "local", "--checkpoint", run)
    with subprocess.Popen([*line, "--epochs", "2000"], stderr=subprocess.PIPE, text=True) as driver:
        while driver.poll() is None and not (
            workers_alive("read") if stage == "reading" else (run / "checkpoint.safetensors").exists()
        ):
            time.sleep(0.05)
        driver.terminate()
        said = driver.communicate()[1]
    assert driver.returncode == 128 + signal.SIGTERM, said
    assert ("--resume" if stage == "training" else "stopped") in said
    assert "Traceback" not in said
    assert not workers_alive()

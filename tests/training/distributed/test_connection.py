"""What is asked of a cluster, with a mock in place of Ray."""

import socket
from unittest import mock

import pytest
from helpers import recorded_warnings

import sparsewords as sw
from sparsewords.training.distributed import team
from sparsewords.training.distributed.team import PLACEMENT_SECONDS


def start_workers(monkeypatch, cpus, workers, threads):
    """Returns the CPUs that each worker asked for, the seconds that they would wait, and the warnings."""
    ray = mock.MagicMock()
    ray.nodes.return_value = [{"Alive": True, "Resources": {"CPU": count} if count else {}} for count in cpus]
    ray.wait.side_effect = lambda calls, **options: (calls, [])
    monkeypatch.setattr(team, "import_ray", lambda: ray)
    with recorded_warnings() as messages, team.team_at("auto", workers, threads):
        asked = [call.kwargs["num_cpus"] for call in ray.remote().options.call_args_list]
    return asked, ray.wait.call_args.kwargs["timeout"], messages


def test_workers_take_the_cpus_that_there_are(monkeypatch):
    assert start_workers(monkeypatch, [0, 4, 6], None, None) == ([4, 4], PLACEMENT_SECONDS, [])


@pytest.mark.parametrize(
    ("cpus", "workers", "threads", "expected"),
    [([0], None, None, [1]), ([0], 2, 8, [8, 8]), ([2], 3, None, [1, 1, 1]), ([4, 4], 1, 8, [8])],
)
def test_a_cluster_that_is_too_small_is_asked_to_grow(monkeypatch, cpus, workers, threads, expected):
    asked, seconds, (message,) = start_workers(monkeypatch, cpus, workers, threads)
    assert asked == expected
    assert seconds > PLACEMENT_SECONDS
    assert "to grow" in message


def test_auto_does_not_wait_for_a_cluster_that_is_gone(write, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        write("ray/ray_current_cluster", f"{address}\n")
        with pytest.raises(sw.InputError, match=f"cannot reach .* {address}"), team.team_at("auto", 1, 1):
            pass

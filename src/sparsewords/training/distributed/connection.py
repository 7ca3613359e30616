"""Starting a local Ray that stays on loopback, or joining a cluster."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from sparsewords._core.errors import InputError, OptionError, import_extra, plural, warn
from sparsewords._core.machine import cores
from sparsewords.training.distributed.team import PLACEMENT_SECONDS, Team

CONNECT_SECONDS = 3
LOCAL_WORKERS = 2
SCALING_MINUTES = 5  # A cloud may take this long to start a node.

_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_HTTP2_SETTINGS = b"\4"


def check_reachable(address: str) -> None:
    """Ray would go on trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host = parts.hostname
        port = parts.port
    except ValueError:
        host = None
        port = None
    if not host or not port:
        raise OptionError(f"`ray` must be local, auto, HOST:PORT or ray://HOST:PORT; got {address!r}")
    try:
        with closing(socket.create_connection((host, port), CONNECT_SECONDS)) as link:
            if os.environ.get("RAY_USE_TLS", "0").lower() not in ("1", "true"):
                link.sendall(_HTTP2_GREETING)
                if link.recv(9)[3:4] != _HTTP2_SETTINGS:
                    raise OSError("something else answers there")
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot reach a Ray cluster at {address} ({cause}); check the address that `ray start --head` printed"
        ) from error


def _noted_address() -> str | None:
    """Where Ray would look for the cluster that this machine is in, which may be gone."""
    from ray._private.utils import read_ray_address

    address = os.environ.get("RAY_ADDRESS") or read_ray_address() or ""
    return address if ":" in address else None


def import_ray() -> Any:
    return import_extra("ray", "ray", "training on Ray")


@contextmanager
def on_loopback() -> Iterator[Any]:
    """Ray, with whatever it starts in the block kept from looking outside the machine.

    Left alone, it finds its own address by way of a public DNS server, and its API server asks the cloud metadata
    services where it is, even with usage reporting off. We have no use for that server.
    """
    with patch.dict(os.environ, _ON_LOOPBACK):
        ray = import_ray()
        with (
            patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
            patch("ray._private.node.Node.start_api_server", lambda *_, **__: None),
        ):
            yield ray


def _init(ray: Any, stack: ExitStack, address: str, **options: Any) -> None:
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, **_QUIET, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot use Ray at {address}: {' '.join(str(error).split())}") from error
    stack.callback(ray.shutdown)
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)  # Ray's handler would exit without a checkpoint.


@contextmanager
def team_at(address: str, workers: int | None, threads: int | None) -> Iterator[tuple[Team, int]]:
    """A team, and the threads of each worker. A program that has joined a cluster already stays in it."""
    with ExitStack() as stack:
        if address not in ("local", "auto"):
            check_reachable(address)
        elif address == "auto" and not import_ray().is_initialized() and (noted := _noted_address()):
            check_reachable(noted)
        ray = stack.enter_context(on_loopback()) if address == "local" else import_ray()
        patience = PLACEMENT_SECONDS
        if address == "local":
            workers = workers or LOCAL_WORKERS
            threads = threads or max(1, cores() // workers)
            if not ray.is_initialized():
                _init(ray, stack, address, num_cpus=0, num_gpus=0, include_dashboard=False)
            reserved = 0  # On one machine, the workers need not reserve CPUs.
        else:
            if not ray.is_initialized():
                _init(ray, stack, address)
            cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
            workers = workers or max(1, sum(map(bool, cpus)))
            most = max((n for n in range(1, max(cpus) + 1) if sum(c // n for c in cpus) >= workers), default=0)
            threads = threads or max(1, most)
            # An autoscaler adds nodes only for CPUs that are asked for, so workers ask even if there are too few.
            reserved = threads
            if threads > most:
                patience = 60 * SCALING_MINUTES
                warn(
                    f"the cluster's {plural(sum(cpus), 'CPU')} cannot hold {plural(workers, 'worker')} of "
                    f"{plural(threads, 'thread')}; waiting up to {SCALING_MINUTES} minutes for it to grow. If it has "
                    "no autoscaler, lower `workers` or `threads`"
                )
        team = Team(ray, workers, reserved)
        stack.callback(team.stop_workers)
        team.start_workers(range(workers), patience)
        yield team, threads

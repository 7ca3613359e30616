"""Workers as Ray actors. No other module knows of Ray."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeVar
from unittest.mock import patch
from urllib.parse import urlsplit

from sparsewords._core.errors import InputError, OptionError, TrainingError, import_extra, plural, warn
from sparsewords._core.work import cores, interruptibly
from sparsewords.training.distributed.worker import Worker

Result = TypeVar("Result")

MAX_FAILURES = 4  # The run gives up after this many failures with no work done between them.
PLACEMENT_SECONDS = 30  # A worker waits this long for CPUs of its own.


class WorkerLostError(Exception):
    """A worker died, or something that it made went with its node."""


class Team:
    """Calls return at once with references, which other calls can take without the driver seeing the data."""

    def __init__(self, ray: Any, size: int, cpus: int) -> None:
        """Each worker reserves that many CPUs, if they are free."""
        self._ray = ray
        self.size = size
        self._cpus = cpus
        self._kind = ray.remote(Worker)
        self._workers: list[Any] = [None] * size

    def start_workers(self, numbers: Sequence[int], patience: float = PLACEMENT_SECONDS) -> None:
        """Start these workers. One that finds no free CPUs in `patience` seconds shares those of others."""

        def launch(cpus: int) -> Any:
            return self._kind.options(num_cpus=cpus, scheduling_strategy="SPREAD").remote()

        for number in numbers:
            self._workers[number] = launch(self._cpus)
        if self._cpus:
            calls = {self.call(number, "state"): number for number in numbers}
            waiting = partial(self._ray.wait, list(calls), num_returns=len(calls), timeout=patience)
            for late in interruptibly(waiting)[1]:
                warn(f"the cluster has no free CPUs for worker {calls[late]}, so it shares those of others")
                self._ray.kill(self._workers[calls[late]])
                self._workers[calls[late]] = launch(0)

    def stop_workers(self) -> None:
        for worker in filter(None, self._workers):
            self._ray.kill(worker)

    def call(self, number: int, method: str, *arguments: Any, results: int = 1) -> Any:
        return getattr(self._workers[number], method).options(num_returns=results).remote(*arguments)

    def share(self, value: Any) -> Any:
        """A reference to pass to many workers."""
        return self._ray.put(value)

    def get(self, references: Sequence[Any]) -> list[Any]:
        errors = self._ray.exceptions
        try:
            return list(interruptibly(lambda: self._ray.get(list(references))))  # Ray would swallow our signals.
        except errors.RayError as error:
            cause = error.cause if isinstance(error, errors.RayTaskError) else error
            if isinstance(cause, errors.RayError):
                raise WorkerLostError(str(cause).strip().splitlines()[-1]) from error
            raise cause from None

    def ask_all(self, method: str, *arguments: Any) -> list[Any]:
        return self.get([self.call(number, method, *arguments) for number in range(self.size)])

    def _is_lost(self, number: int) -> bool:
        try:
            self.get([self.call(number, "state")])
        except WorkerLostError:
            return True
        return False

    def persist(self, work: Callable[[], Result]) -> Result:
        """Do the work, replacing lost workers and starting it again as need be."""
        failures = 0
        while True:
            try:
                return work()
            except WorkerLostError as error:
                if (failures := failures + 1) == MAX_FAILURES:
                    raise TrainingError(
                        f"workers were lost {failures} times in a row ({error}); each node needs this version of "
                        "sparsewords and enough memory"
                    ) from error
            lost = list(filter(self._is_lost, range(self.size)))
            for number in lost:
                warn(f"worker {number} was lost, and is being replaced; its work will be redone")
            if lost:
                self.start_workers(lost)


# --- Starting a local Ray that stays on loopback, or joining a cluster.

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

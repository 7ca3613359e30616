"""Workers as Ray actors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from sparsewords._core.errors import TrainingError, warn
from sparsewords._core.progress import interruptibly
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

"""What a learner tells its caller while it works, and how it is stopped."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from sparsewords._core.errors import warn

Result = TypeVar("Result")

PATIENCE_SECONDS = 10  # After this long, a second signal no longer waits for a checkpoint or a model to be saved.


@dataclass(frozen=True)
class Progress:
    """One report to a callback. Figures that the stage does not have are None."""

    stage: str  # "reading", "compiling", "training", ...
    fraction: float | None = None  # This share of the stage is done.
    epoch: int | None = None  # Epochs are counted from 1.
    epochs: int | None = None
    words: int | None = None  # This many tokens have been read or trained on so far.
    words_per_second: float | None = None
    seconds_left: float | None = None
    loss: float | None = None
    sparsity: float | None = None
    accuracy: float | None = None


Callback: TypeAlias = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The callback of a caller who gave none."""


class Interrupted(KeyboardInterrupt):
    """Training stopped on a signal. `checkpoint` is the folder that it can be resumed from, if any."""

    def __init__(self, signal_number: int, checkpoint: Path | None = None) -> None:
        message = f"training was stopped; a checkpoint is in {checkpoint}" if checkpoint else "training was stopped"
        super().__init__(message)
        self.signal_number = signal_number
        self.checkpoint = checkpoint


@dataclass
class _Guard:
    handlers: ExitStack = field(default_factory=ExitStack)
    received: list[int] = field(default_factory=list)
    holding: bool = False


_guard: ContextVar[_Guard | None] = ContextVar("guard", default=None)


@contextmanager
def keeping_result() -> Iterator[list[int]]:
    """A block in which `hold_signals` may be called. It yields the list of the signals that were held.

    They stay held until the outermost such block ends, so a command can cover both training and saving.
    """
    if outer := _guard.get():
        yield outer.received
        return
    guard = _Guard()
    with guard.handlers:
        guard.handlers.callback(_guard.reset, _guard.set(guard))
        yield guard.received
    if guard.received:
        warn("the signal to stop came when training was over, so the result was kept")


def hold_signals() -> list[int]:
    """From now on, note Ctrl-C and SIGTERM in the returned list instead of acting on them."""
    guard = _guard.get()
    if guard is None:
        return []
    if not guard.holding:
        guard.holding = True
        guard.handlers.enter_context(_noting_signals(guard.received))
    return guard.received


@contextmanager
def _noting_signals(received: list[int]) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous: dict[int, Any] = {
        number: handler for number in numbers if (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN)
    }
    times: list[float] = []

    def note(number: int, frame: Any) -> None:
        received.append(number)
        times.append(time.monotonic())
        if times[-1] - times[0] > PATIENCE_SECONDS:
            signal.signal(number, previous[number])
            signal.raise_signal(number)

    for number in previous:
        signal.signal(number, note)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def interruptibly(work: Callable[[], Result]) -> Result:
    """Do work that Ctrl-C cannot break into, such as compiling, on another thread."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.2)
    return outcome.result()

"""What long work needs of its process: cores, memory and temporary files, and a way to report and to stop."""

import ctypes
import functools
import io
import math
import mmap
import os
import re
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from sparsewords._core.errors import InputError, warn

# --- The cores and the memory that this process may use.

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROOT = Path("/")
_M_ARENA_MAX = -8  # This is the GNU C library's number for the setting.


def _text_of(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:  # This is not Linux, or the group has no such file.
        return ""


def _numbers_in(*paths: Path) -> list[int]:
    """The files' numbers, leaving out the "max" and the -1 that stand for no limit."""
    return [int(field) for path in paths for field in _text_of(path).split() if field.isdigit()]


@functools.cache
def _control_groups(root: Path, controller: str) -> list[Path]:
    """The folders of this process's cgroup and of those around it, since the limit of each applies."""
    memberships = _text_of(root / "proc/self/cgroup")
    mounts = _text_of(root / "proc/self/mountinfo")
    folders = []
    # Version 1 has a tree for each controller. Version 2 has one tree, and names no controller.
    for kind, controllers in (("cgroup2", ""), (rf"cgroup .*\b{controller}\b", rf"[\w,]*\b{controller}\b[\w,]*")):
        groups = [Path(name) for name in re.findall(rf"(?m)^\d+:{controllers}:(.*)", memberships)]
        for top, mount_point in re.findall(rf"(?m)^\S+ \S+ \S+ (\S+) /(\S*) .* - {kind}", mounts):
            folders.append(root / mount_point)
            # A container's mount may show only the part of the tree below `top`.
            for group in groups:
                inner = [path for path in (group, *group.parents) if Path(top) in path.parents]
                folders += [root / mount_point / path.relative_to(top) for path in inner]
    return folders


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _control_groups(_ROOT, "cpu"):
        match _numbers_in(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                count = min(count, math.ceil(quota / period))
    return count


def memory_limit() -> int | None:
    """The least of the physical memory, the cgroups' limits and what is left of the address space, in bytes."""
    limits = []
    for group in _control_groups(_ROOT, "memory"):
        limits += _numbers_in(group / "memory.max", group / "memory.limit_in_bytes")
    with suppress(ImportError, AttributeError, ValueError, OSError):  # Windows has neither interface.
        import resource

        page = os.sysconf("SC_PAGE_SIZE")
        limits.append(page * os.sysconf("SC_PHYS_PAGES"))
        if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            limits.append(max(0, address_space - page * sum(_numbers_in(_ROOT / "proc/self/statm")[:1])))
    return min(limits, default=None)


def require_memory(needed: int, subject: str, advice: str) -> None:
    limit = memory_limit()
    if limit is not None and needed > limit:
        raise InputError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory, and there is {limit / 1e9:,.1f} GB; {advice}"
        )


def share_one_heap() -> None:
    """Make new threads reuse each other's freed memory. It holds for the whole process, so only a command may ask."""
    with suppress(AttributeError, OSError, TypeError):  # Only the GNU C library gives each thread a heap of its own.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """The GNU C library keeps freed memory for the thread that freed it, where later work may never find it."""
    with suppress(AttributeError, OSError, TypeError):  # Other systems have no such call.
        ctypes.CDLL(None).malloc_trim(0)


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()  # It is cached because finding the libraries takes milliseconds.


def blas_threads(count: int) -> AbstractContextManager[object]:
    """Within the block, NumPy's matrix products use that many threads."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=count, user_api="blas"))


def map_in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """`map` on threads, reading only a few items ahead so that a stream is never held whole."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


# --- Temporary files, and arrays too large for memory. The files have no names, and so vanish however the process ends.


class ScratchError(OSError):
    """The folder for temporary files cannot be written to."""


@contextmanager
def blaming_tmpdir() -> Iterator[None]:
    """For a block that writes to nothing but temporary files."""
    try:
        yield
    except OSError as error:
        cause = f"cannot write temporary files here ({error.strerror}); set TMPDIR to a folder with more room"
        raise ScratchError(error.errno, cause, tempfile.gettempdir()) from error


class _ScratchFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        with blaming_tmpdir():
            return super().write(data)


def temporary_file() -> IO[bytes]:
    """Like `tempfile.TemporaryFile()`, but a failure to write names the folder and TMPDIR."""
    with blaming_tmpdir(), tempfile.TemporaryFile() as file:
        return io.BufferedRandom(_ScratchFile(os.dup(file.fileno()), "r+"))


def map_file(file: IO[bytes], dtype: Any) -> NDArray[Any]:
    """All that was written, read-only. The array outlives the file object."""
    file.flush()
    if not file.tell():
        return np.frombuffer(b"", dtype)
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Only Linux has huge pages, with which reading one value maps 2 MB.
        mapped.madvise(mmap.MADV_NOHUGEPAGE)
    return np.ndarray(len(mapped) // np.dtype(dtype).itemsize, dtype, mapped)


def let_go(array: NDArray[Any]) -> None:
    """If `map_file` made the array, stop holding the pages that were read. They come back when they are next read."""
    if isinstance(array.base, mmap.mmap):
        with suppress(AttributeError, OSError):  # Windows has no such call, and locked pages refuse it.
            array.base.madvise(mmap.MADV_DONTNEED)


def on_disk(blocks: Iterable[NDArray[Any]], dtype: Any) -> NDArray[Any]:
    """The blocks end to end."""
    with temporary_file() as file:
        for block in blocks:
            file.write(block.data)
        return map_file(file, dtype)


# --- Reporting progress, and stopping on a signal.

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

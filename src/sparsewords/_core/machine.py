"""The cores and the memory that this process may use."""

import ctypes
import functools
import math
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from sparsewords._core.errors import InputError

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

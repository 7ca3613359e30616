"""The cores and the memory that this process may use."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from sparsewords._core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def _numbers_in(path: str) -> list[int]:
    try:
        return [int(field) for field in Path(path).read_text().split()]
    except (OSError, ValueError):  # not Linux, or "max"
        return []


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if len(quota := _numbers_in("/sys/fs/cgroup/cpu.max")) == 2:
        count = min(count, -(-quota[0] // quota[1]))
    return count


def memory_limit() -> int | None:
    """The least of the physical memory, the container's limit and what is left of the address space, in bytes."""
    limits = _numbers_in("/sys/fs/cgroup/memory.max") + _numbers_in("/sys/fs/cgroup/memory/memory.limit_in_bytes")
    with suppress(ImportError, AttributeError, ValueError, OSError):  # Windows has neither interface
        import resource

        page = os.sysconf("SC_PAGE_SIZE")
        limits.append(page * os.sysconf("SC_PHYS_PAGES"))
        if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            limits.append(max(0, address_space - page * sum(_numbers_in("/proc/self/statm")[:1])))
    return min(limits, default=None)


def require_memory(needed: int, subject: str, advice: str) -> None:
    limit = memory_limit()
    if limit is not None and needed > limit:
        raise InputError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory, and there is {limit / 1e9:,.1f} GB; {advice}"
        )


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()  # finding the libraries takes milliseconds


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

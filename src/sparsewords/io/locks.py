"""Locks between processes, and working folders that a later run clears if their owner was killed.

The system frees a lock however its process ends, so whatever is not locked has no living owner.
"""

import errno
import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".sparsewords-"
_DIGITS = 16


@contextmanager
def _holding(lock: Path, wait_seconds: float) -> Iterator[None]:
    from filelock import FileLock  # Commands that write nothing should not wait for this import.

    with FileLock(lock, timeout=wait_seconds):
        try:
            yield
        finally:
            # A waiter notices that the file has gone, and makes a new one.
            # Windows cannot delete an open file, and there filelock deletes it on release.
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _holding_if_possible(lock: Path, wait_seconds: float) -> Iterator[None]:
    """Some network file systems have no locks, and files must still be written there."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding(lock, wait_seconds))
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP):
                raise
            stack.callback(lock.unlink, missing_ok=True)
        yield


def locked(path: str | os.PathLike[str], wait_seconds: float = -1) -> AbstractContextManager[None]:
    """Be the only holder of a file, which need not exist. Waits for ever, or raises TimeoutError after that long."""
    target = Path(os.path.realpath(path))
    digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()
    return _holding_if_possible(target.with_name(f"{_PREFIX}{digest[:_DIGITS]}.lock"), wait_seconds)


def _clear_abandoned(parent: Path) -> None:
    for entry in list(parent.glob(_PREFIX + "[0-9a-f]" * _DIGITS + "*")):
        # What is in use raises TimeoutError, and what belongs to another user PermissionError.
        with suppress(OSError), _holding(entry.with_suffix(".lock"), 0):
            shutil.rmtree(entry.with_suffix(".partial"))


@contextmanager
def working_folder(parent: Path, mode: int = 0o777) -> Iterator[Path]:
    """A new hidden folder in `parent`, which is deleted afterwards."""
    _clear_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(_DIGITS // 2)}.partial"
    with _holding_if_possible(folder.with_suffix(".lock"), -1):
        try:
            folder.mkdir(mode)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

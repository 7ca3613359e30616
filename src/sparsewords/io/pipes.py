"""Standard input that arrives a little at a time, from a person or from a program that waits for each answer."""

import io
import os
import select
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any

from sparsewords._core.errors import InputError
from sparsewords.io.decoding import MAX_LINE
from sparsewords.io.streams import HEAD_BYTES

NAME = "standard input"
PAUSE_SECONDS = 0.2


def is_pipe() -> bool:
    """Whether standard input is a pipe, a socket or a terminal that can be watched for a pause."""
    try:
        return os.name == "posix" and not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError):
        return False


class Pipe(io.RawIOBase):
    """`start` has what came before the first pause at a line's end. `is_waiting` is false if there was no pause."""

    def __init__(self) -> None:
        self._number = sys.stdin.fileno()
        self.start = b""
        self.is_waiting = False
        self._has_ended = False
        while not self.is_waiting and len(self.start) < HEAD_BYTES and (data := self._next(HEAD_BYTES)):
            self.start += data
            self.is_waiting = data.endswith(b"\n") and not select.select([self._number], [], [], PAUSE_SECONDS)[0]
        self._unread = self.start

    def _next(self, size: int) -> bytes:
        data = b"" if self._has_ended else os.read(self._number, size)
        self._has_ended = not data  # A terminal would wait for a second Ctrl-D.
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        data = self._unread[: len(buffer)] or self._next(len(buffer))
        self._unread = self._unread[len(data) :]
        buffer[: len(data)] = data
        return len(data)

    def as_file(self) -> IO[bytes]:
        return io.BufferedReader(self)

    def bursts(self) -> Iterator[bytes]:
        """Whole lines, as many as have arrived each time."""
        rest = b""
        while data := self.read(HEAD_BYTES):
            lines, end, rest = (rest + data).rpartition(b"\n")
            if len(rest) > MAX_LINE:
                raise InputError(f"{NAME}: a line of more than {MAX_LINE:,} characters")
            if end:
                yield lines + end
        if rest:
            yield rest

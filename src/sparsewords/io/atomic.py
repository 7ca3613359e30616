"""Writing a file so that it is either whole or not there, and an earlier one survives any failure."""

import bz2
import errno
import gzip
import lzma
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sparsewords._core.errors import InputError
from sparsewords.io.streams import PathLike

_COMPRESSORS: dict[str, Any] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb"),  # noqa: SIM115
}


def _is_special(path: PathLike) -> bool:
    """A device or a pipe, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _create_beside(target: Path) -> Path:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist")
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    partial.touch(exist_ok=False)
    return partial


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write: {error.strerror or error}", os.fspath(path)) from error


def check_writable(path: PathLike) -> None:
    """Raise now the OSError that writing to `path` would raise after hours of work."""
    if not _is_special(path):
        with _naming(path):
            _create_beside(Path(os.path.realpath(path))).unlink()


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` if the block ends well."""
    with _naming(path):
        if _is_special(path):
            raise OSError(errno.EINVAL, "it is not a regular file")
        target = Path(os.path.realpath(path))
        partial = _create_beside(target)
        try:
            mode = stat.S_IMODE((target if target.exists() else partial).stat().st_mode)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.chmod(mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Like `open(path, "wb")`, but atomic, and compressed if the name ends in .gz, .bz2 or .xz."""
    if _is_special(path):
        with open(path, "wb") as device:
            yield device
        return
    with atomic_path(path) as partial, partial.open("wb") as file:
        if compress := _COMPRESSORS.get(Path(path).suffix.lower()):
            with compress(file) as packed:
                yield packed
        else:
            yield file


def check_not_input(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    for path in inputs:
        if path is not None and os.path.isfile(path) and os.path.isfile(output) and os.path.samefile(path, output):
            raise InputError(f"{output}: this is an input too, and would be overwritten; choose another output")

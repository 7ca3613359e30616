"""Writing a file so that it is either whole or not there, and an earlier one survives any failure.

A file is compressed if its name ends in .gz, .bz2 or .xz.
"""

import errno
import importlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from sparsewords.io.locks import working_folder
from sparsewords.io.scratch import ScratchError
from sparsewords.io.streams import PathLike

_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def _compressor(path: PathLike) -> Callable[[IO[bytes]], AbstractContextManager[IO[bytes]]]:
    """What to wrap the open file in. The module is imported late, since Python can be built without it."""
    name = _COMPRESSION_MODULES.get(Path(path).suffix.lower())
    if name is None:
        return nullcontext
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        raise OSError(errno.ENOTSUP, f"this Python was built without {name}; end the name in .gz instead") from error
    if name == "gzip":  # Without a name or a time in it, the same content gives the same bytes.
        return lambda file: module.GzipFile("", "wb", 6, file, mtime=0)
    return lambda file: module.open(file, "wb")


def is_special(path: PathLike) -> bool:
    """A device or a pipe, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def _partial_file(path: PathLike) -> Iterator[Path]:
    """An empty file near `path`, in a folder of its own because safetensors puts temporary files beside it."""
    target = Path(os.path.realpath(path))
    try:
        if is_special(path):
            raise OSError(errno.EINVAL, "it is a pipe or a device, and this output needs a regular file")
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        if not target.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "its folder does not exist")
        with working_folder(target.parent) as folder:
            partial = folder / "partial"
            partial.touch()
            yield partial
    except ScratchError:
        raise
    except OSError as error:
        raise OSError(error.errno, f"cannot write: {error.strerror or error}", os.fspath(path)) from error


def check_writable(path: PathLike) -> None:
    """Raise now the OSError that writing a regular file at `path` would raise after hours of work."""
    with _partial_file(path):
        _compressor(path)


@contextmanager
def _replacing(path: PathLike) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    with _partial_file(path) as partial:
        mode = stat.S_IMODE((target if target.exists() else partial).stat().st_mode)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.chmod(mode)
        partial.replace(target)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, whose content replaces `path` if the block ends well."""
    with _replacing(path) as partial:
        compress = _compressor(path)
        yield partial
        if compress is not nullcontext:
            plain = partial.rename(partial.with_name("plain"))
            with plain.open("rb") as source, partial.open("wb") as file, compress(file) as packed:
                shutil.copyfileobj(source, packed)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Like `open(path, "wb")`, but atomic unless it is a pipe or a device."""
    if is_special(path):
        with open(path, "wb") as device:
            yield device
        return
    with _replacing(path) as partial, partial.open("wb") as file, _compressor(path)(file) as packed:
        yield packed

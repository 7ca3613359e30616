"""Opening files, folders, archives and standard input as decompressed byte streams."""

import importlib
import io
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

from sparsewords._core.errors import InputError, listing, warn, without_credentials
from sparsewords.io.scratch import temporary_file

PathLike: TypeAlias = str | os.PathLike[str]

HEAD_BYTES = 1 << 18
MAX_LAYERS = 4  # Compressed files and archives may be nested this deep.

# Each name, with its first bytes and its module. Python may be built without a module, so it is imported when needed.
_COMPRESSIONS = {
    "gzip": (rb"\x1f\x8b", "gzip"),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", "bz2"),
    "xz": (rb"\xfd7zXZ\x00", "lzma"),
}


class Stream(io.RawIOBase):
    """Bytes that are read once. `head` holds the first of them, so that the content can be recognised."""

    def __init__(self, name: str, source: IO[bytes], *, layers: tuple[str, ...] = (), found: bool = False) -> None:
        self.name = name
        self.layers = layers  # These are the compressions and archives that the stream came out of.
        self.found = found  # The file was found in a folder or an archive, and the user did not name it.
        self.is_workbook = False
        self.is_docx = False
        self._source = source
        self._served = 0
        self.head = self._fetch(HEAD_BYTES)

    @property
    def suffix(self) -> str:
        """The file name's extension, ignoring that of any compression."""
        return PurePath(re.sub(r"(\.(gz|bz2|xz|zip))+$", "", self.name.lower())).suffix

    def _fetch(self, size: int) -> bytes:
        try:
            return self._source.read(size)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each compression has exceptions of its own.
            cause = "is truncated" if isinstance(error, EOFError) else f"is damaged or unreadable ({error})"
            raise InputError(f"{self.name}: the {self.layers[-1] + ' ' if self.layers else ''}file {cause}") from error

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        start = self.head[self._served :] if size < 0 else self.head[self._served : self._served + size]
        self._served += len(start)
        if len(start) == size or len(self.head) < HEAD_BYTES:
            return start
        return start + self._fetch(size - len(start) if size >= 0 else -1)

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    @contextmanager
    def seekable_file(self) -> Iterator[IO[bytes]]:
        """The same bytes with random access, copied to a temporary file unless they are a file already."""
        if isinstance(self._source, io.BufferedReader | io.BufferedRandom) and self._source.seekable():
            self._source.seek(0)
            yield self._source
            return
        with temporary_file() as copy:
            shutil.copyfileobj(self, copy)
            copy.seek(0)
            yield copy


def streams(path: PathLike) -> Generator[Stream, None, None]:
    """Everything at `path`: a file, `-` for standard input, or each file of a folder or zip archive, in name order.

    A stream is good until the next one is asked for.
    """
    if os.fspath(path) == "-":
        yield from unpack(Stream("standard input", sys.stdin.buffer))
        return
    folder = os.path.isdir(path)
    for file in visible_files(Path(path)) if folder else [Path(path)]:
        with _open(file) as source:
            yield from unpack(Stream(str(file), source, found=folder))


@contextmanager
def one_stream(path: PathLike, standard_input: IO[bytes] | None = None) -> Iterator[Stream]:
    """The single file at `path`, which may be compressed or the only member of a zip archive."""
    if os.path.isdir(path):
        raise InputError(f"{path}: this is a folder; name a file in it")
    with ExitStack() as stack:
        if os.fspath(path) == "-":
            stream = Stream("standard input", standard_input or sys.stdin.buffer)
        else:
            stream = Stream(os.fspath(path), stack.enter_context(_open(Path(path))))
        contents = unpack(stream, single=True)
        stack.callback(contents.close)
        yield next(contents)


def check_readable(path: PathLike) -> None:
    if os.fspath(path) != "-" and not os.access(path, os.R_OK):
        hint = "; only train with `ray` reads URLs" if re.match(r"\w{2,}:[/:]", os.fspath(path)) else ""
        cause = "permission denied" if os.path.exists(path) else "no such file or folder"
        raise InputError(f"{without_credentials(os.fspath(path))}: {cause}{hint}")


def is_packed(head: bytes) -> bool:
    return any(re.match(magic, head) for magic, _ in _COMPRESSIONS.values())


def is_hidden(name: str) -> bool:
    """Dot files, and what operating systems and Office leave in folders."""
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:
        return  # This is a link back up the tree, whose files are being read already.
    try:
        entries = sorted(entry for entry in folder.iterdir() if not is_hidden(entry.name))
    except OSError as error:
        raise InputError(f"{folder}: cannot list this folder ({error.strerror})") from error
    for entry in entries:
        if entry.is_dir():
            yield from visible_files(entry, ancestors | {real})
        elif entry.is_file():
            yield entry
        else:
            warn(f"{entry}: skipped, as it is a broken link or not a regular file")


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file or folder") from error
    except OSError as error:
        raise InputError(f"{path}: cannot open this file ({error.strerror})") from error


def unpack(stream: Stream, single: bool = False) -> Generator[Stream, None, None]:
    if len(stream.layers) > MAX_LAYERS:
        raise InputError(f"{stream.name}: more than {MAX_LAYERS} layers of compression")
    for kind, (magic, module) in _COMPRESSIONS.items():
        if re.match(magic, stream.head):
            try:
                opener = importlib.import_module(module).open
            except ImportError as error:
                raise InputError(f"{stream.name}: this Python has no {module} module; unpack the file first") from error
            with opener(stream) as inner:
                yield from unpack(Stream(stream.name, inner, layers=(*stream.layers, kind), found=stream.found), single)
            return
    if stream.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with stream.seekable_file() as file:
            yield from _unzip(stream, file, single)
    else:
        yield stream


def _unzip(stream: Stream, file: IO[bytes], single: bool) -> Iterator[Stream]:
    try:
        archive = zipfile.ZipFile(file)
    except Exception as error:
        raise InputError(f"{stream.name}: the zip archive is truncated or damaged ({error})") from error
    names = archive.namelist()
    if "[Content_Types].xml" in names or "mimetype" in names:  # These mark an office document, not a bundle of files.
        file.seek(0)
        document = Stream(stream.name, file, layers=stream.layers, found=stream.found)
        document.is_workbook = any(name.startswith("xl/") for name in names) or b".spreadsheet" in stream.head[:100]
        document.is_docx = any(name.startswith("word/") for name in names)
        yield document
        return
    members = sorted(name for name in names if not name.endswith("/") and not any(map(is_hidden, PurePath(name).parts)))
    if single and len(members) != 1:
        raise InputError(
            f"{stream.name}: a zip archive with {len(members)} members ({listing(members)}); unpack the one you want"
        )
    for member in members:
        name = f"{stream.name}/{member}"
        try:
            source = archive.open(member)
        except Exception as error:
            raise InputError(f"{name}: cannot be unpacked ({error})") from error
        with source:
            inner = Stream(name, source, layers=(*stream.layers, "zip"), found=stream.found or len(members) > 1)
            yield from unpack(inner, single)

"""Files on a shared disk or at fsspec URLs, which workers read whole or in ranges of bytes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from sparsewords._core.errors import InputError
from sparsewords.io.streams import PathLike, Stream, check_readable, is_hidden, unpack, visible_files

SEARCHED_BYTES = 1 << 18  # for a place to cut a file


def is_url(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"(\w+::)*[a-zA-Z][\w+.-]+://.+", name) is not None


@contextmanager
def _naming(address: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{address}: no such file or folder; every worker must be able to read it") from error
    except Exception as error:  # each file system has exceptions of its own
        raise InputError(f"{address}: cannot read this ({str(error) or type(error).__name__})") from error


class _Range:
    def __init__(self, file: IO[bytes], shard: "Shard") -> None:
        self._file, self._address, self._left = file, shard.address, shard.stop - shard.start

    def read(self, size: int = -1) -> bytes:
        wanted = self._left if size < 0 else min(size, self._left)
        with _naming(self._address):
            data = self._file.read(wanted) if wanted else b""
        if len(data) < wanted:
            raise InputError(f"{self._address}: the file became shorter while it was read")
        self._left -= wanted
        return data


class Shard(NamedTuple):
    """The bytes from `start` to `stop` of a file."""

    address: str  # an absolute path or a URL
    size: int  # of the whole file
    found: bool  # in a folder
    start: int
    stop: int

    @property
    def is_whole(self) -> bool:
        return self.stop - self.start == self.size

    @contextmanager
    def open(self) -> Iterator[Stream]:
        import fsspec

        with _naming(self.address):
            system, path = fsspec.url_to_fs(self.address) if is_url(self.address) else (None, self.address)
            file = system.open(path, "rb") if system else open(path, "rb")  # noqa: SIM115
            if self.start:
                file.seek(self.start)
        with file:
            name = f"{self.address} (from byte {self.start:,})" if self.start else self.address
            yield Stream(name, cast(IO[bytes], _Range(file, self)), found=self.found)

    def streams(self) -> Iterator[Stream]:
        """What a whole file holds, decompressed."""
        with self.open() as stream:
            yield from unpack(stream)

    def end_of_word(self, offset: int) -> int | None:
        """Soon after `offset`, where a line's last word ends, or else any word."""
        with self._replace(start=offset, stop=min(self.size, offset + SEARCHED_BYTES)).open() as stream:
            found = re.search(rb"\S[\r\n]", stream.head) or re.search(rb"\S[ \t]", stream.head)
        return offset + found.start() + 1 if found else None


def _remote_files(url: str) -> list[Shard]:
    import fsspec

    with _naming(url):
        system, path = fsspec.url_to_fs(url)
        is_pattern = "*" in path
        info: dict[str, Any] = {"type": "pattern"} if is_pattern else system.info(path)
        if info["type"] == "file":
            if info["size"] is None:
                raise InputError(f"{url}: the server does not tell the file's size; copy it to a shared folder")
            return [Shard(url, info["size"], False, 0, info["size"])]
        listed = system.glob(path, detail=True) if is_pattern else system.find(path, detail=True)
    if not listed:
        raise InputError(f"{url}: no file is there")
    chain = "".join(url.partition("://")[2].partition("::")[1:])  # as in zip://*::s3://bucket/texts.zip
    depth = len(PurePosixPath(path.partition("*")[0] + "x").parts) - is_pattern
    return [
        Shard(system.unstrip_protocol(name) + chain, listed[name]["size"], True, 0, listed[name]["size"])
        for name in sorted(listed, key=PurePosixPath)
        if listed[name]["type"] == "file" and not any(map(is_hidden, PurePosixPath(name).parts[depth:]))
    ]


def whole_files(place: PathLike) -> list[Shard]:
    """A file, or those in a folder in name order. A URL may hold a * pattern."""
    if is_url(place):
        return _remote_files(os.fspath(place))
    check_readable(place)
    is_folder = os.path.isdir(place)
    if not is_folder and not os.path.isfile(place):
        raise InputError(f"{place}: workers cannot share a pipe or standard input; save the text to a file")
    files = visible_files(Path(place)) if is_folder else [Path(place)]
    return [Shard(str(file.absolute()), size := file.stat().st_size, is_folder, 0, size) for file in files]

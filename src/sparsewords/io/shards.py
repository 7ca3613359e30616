"""Files on a shared disk or at fsspec URLs, which workers read whole or in ranges of bytes."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast
from urllib.parse import urlsplit

from sparsewords._core.errors import InputError, without_credentials
from sparsewords.io.streams import PathLike, Stream, check_readable, is_hidden, unpack, visible_files

SEARCHED_BYTES = 1 << 18  # A place to cut a file is looked for within this many bytes.
SILENT_SECONDS = 300  # A web server may send nothing for this long before the read fails.

_WEB = ("http://", "https://")


def is_url(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"(\w+::)*[a-zA-Z][\w+.-]+://.+", name) is not None


@contextmanager
def _naming(address: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Each file system has exceptions of its own.
        if isinstance(error, FileNotFoundError):
            # Over HTTP, a refused password or connection is reported as a missing file too.
            cause = f", or no access to it ({error.__cause__})" if error.__cause__ else ""
            problem = f"no such file or folder{cause}; every worker must be able to read it"
        else:
            problem = f"cannot read this ({str(error) or type(error).__name__})"
        # The original exception is left out of the traceback, as it may hold the password.
        raise InputError(f"{without_credentials(address)}: {without_credentials(problem)}") from None


class _Range:
    """A shard's bytes. Unlike the file's, its reads are short only at the end."""

    def __init__(self, file: IO[bytes], shard: "Shard") -> None:
        self._file = file
        self._address = shard.address
        self._left = shard.stop - shard.start

    def read(self, size: int = -1) -> bytes:
        wanted = self._left if size < 0 else min(size, self._left)
        data = bytearray()
        with _naming(self._address):
            while len(data) < wanted:
                if not (part := self._file.read(wanted - len(data))):
                    raise EOFError("the file became shorter while it was read")
                data += part
        self._left -= wanted
        return bytes(data)


def _file_system(address: str, start: int) -> tuple[Any, str]:
    """The file system to read from byte `start` of a file, and the file's path in it."""
    import fsspec

    if not is_url(address):
        return fsspec.filesystem("file"), address
    options = {}
    if address.startswith(_WEB) and not start:
        import aiohttp

        # One request for the whole file works on servers that have no ranges, but it may last for hours.
        options = {"block_size": 0, "timeout": aiohttp.ClientTimeout(sock_read=SILENT_SECONDS)}
    return cast(tuple[Any, str], fsspec.url_to_fs(address, **options))


class Shard(NamedTuple):
    """The bytes from `start` to `stop` of a file."""

    address: str  # This is an absolute path or a URL.
    size: int  # This is the size of the whole file.
    found: bool  # The file was found in a folder, and the user did not name it.
    start: int
    stop: int

    @property
    def is_whole(self) -> bool:
        return self.stop - self.start == self.size

    @contextmanager
    def open(self) -> Iterator[Stream]:
        with _naming(self.address):
            system, path = _file_system(self.address, self.start)
            file = system.open(path, "rb")
            if self.start:
                file.seek(self.start)
        with file:
            name = without_credentials(self.address) + (f" (from byte {self.start:,})" if self.start else "")
            yield Stream(name, cast(IO[bytes], _Range(file, self)), found=self.found)

    def streams(self) -> Iterator[Stream]:
        """What a whole file holds, decompressed."""
        with self.open() as stream:
            yield from unpack(stream)

    def end_of_word(self, offset: int) -> int | None:
        """Soon after `offset`, where a line's last word ends, or else any word."""
        try:
            with self._replace(start=offset, stop=min(self.size, offset + SEARCHED_BYTES)).open() as stream:
                found = re.search(rb"\S[\r\n]", stream.head) or re.search(rb"\S[ \t]", stream.head)
        except InputError:  # Some servers give a file only from its start. Other faults recur when it is read whole.
            return None
        return offset + found.start() + 1 if found else None


def _is_folder(info: dict[str, Any]) -> bool:
    """Over HTTP everything is a file. A folder is a page whose path, after any redirects, ends in no file name."""
    is_index = info.get("mimetype") == "text/html" and not posixpath.basename(urlsplit(info["url"]).path)
    return is_index or info["type"] == "directory"


def _visible(system: Any, folder: str, entries: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The entries of a listing that lie below `folder` and are not hidden, with their true types and sizes."""
    for entry in entries:
        name = entry["name"].removeprefix(folder)
        parts = PurePosixPath(name.lstrip("/")).parts
        # An index page also has links that sort it, lead to a place in it, or write to its owner.
        is_other_link = folder.startswith(_WEB) and re.search(r"[?#]|mailto:", name)
        if parts and not any(map(is_hidden, parts)) and not is_other_link:
            is_vague = entry["type"] == "link" or (entry["type"] == "file" and entry["size"] is None)
            yield system.info(entry["name"]) | {"name": entry["name"]} if is_vague else entry


def _walk(system: Any, folder: str) -> Iterator[dict[str, Any]]:
    """Everything below a folder. The `find` of fsspec would pass in silence over one that cannot be listed."""
    for entry in _visible(system, folder.rstrip("/"), system.ls(folder, detail=True)):
        yield from _walk(system, entry["name"]) if _is_folder(entry) else [entry]


def _remote_file(url: str, info: dict[str, Any], found: bool) -> Shard:
    # An FTP server lists a link with the size of the link itself.
    if info["size"] is None or info["type"] != "file" or info.get("unix.mode", "").startswith("l"):
        name = without_credentials(url)
        raise InputError(f"{name}: the server does not tell the file's size; copy it to a shared folder")
    return Shard(url, info["size"], found, 0, info["size"])


def _remote_files(url: str) -> list[Shard]:
    import fsspec

    # Part of such a password would be taken for the port, and shown in the error.
    if re.search(r"://[^/:@\[]+:(?!\d*[/?#])[^@]*[/?#][^@]*@", url.split("::")[-1]):
        raise InputError("a URL's password cannot hold /, ? or #; set it for fsspec, as in FSSPEC_FTP_PASSWORD")
    with _naming(url):
        system, path = fsspec.url_to_fs(url)
        if "*" in path:
            folder = re.split(r"[*?\[]", path)[0].rpartition("/")[0]
            entries = list(_visible(system, folder, system.glob(path, detail=True).values()))
        elif _is_folder(info := system.info(path)):
            folder = path.rstrip("/")
            entries = list(_walk(system, path))
        else:
            return [_remote_file(url, info, found=False)]
    files = {
        PurePosixPath(entry["name"].removeprefix(folder).lstrip("/")): entry
        for entry in entries
        if not _is_folder(entry)
    }
    if not files:
        raise InputError(f"{without_credentials(url)}: no file is there")
    # Listed names lack the host and the credentials, so each address is built on the URL that was given.
    scheme, _, rest = url.partition("://")
    place, link, archive = rest.partition("::")  # As in zip://*.txt::s3://bucket/texts.zip.
    base = place.rstrip("/").removesuffix(path.removeprefix(folder).strip("/"))
    return [
        _remote_file(f"{scheme}://{posixpath.join(base, name)}{link}{archive}", files[name], found=True)
        for name in sorted(files)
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

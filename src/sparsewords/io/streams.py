"""From files to text: opening them, unpacking them, and decoding their bytes."""

import codecs
import importlib
import io
import json
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

import numpy as np

from sparsewords._core.errors import InputError, OptionError, listing, warn, without_credentials
from sparsewords._core.work import temporary_file

# --- Naming a file by its first bytes, so that a refusal can say what the file really is.

_KINDS = (
    # First, since it starts with a length, which may look like any other mark.
    (rb"(?s).{8}\{\s*\"(__metadata__|[^\"]*\":\s*\{\s*\"(dtype|shape))", "a safetensors file"),
    (rb"\x80[\x02-\x05]", "a Python pickle"),
    (rb"\xba\x16\x4f\x2f", "a fastText model"),
    (rb"%PDF-", "a PDF document"),
    (rb"\x93NUMPY", "a NumPy array"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image"),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf", "an office document"),
    (rb"PAR1[\x00-\x1f]", "a Parquet table"),
    (rb"(?s).{257}ustar(\x00|  \x00)", "a tar archive"),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive"),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive"),
    (rb"SQLite format 3", "an SQLite database"),
    (rb"(\xef\xbb\xbf)?FN (Clarivate|Thomson Reuters|ISI)", "a file of Web of Science's tagged records"),
    (rb"version https://git-lfs", "a Git LFS pointer"),
)
_ADVICE = {
    "a safetensors file": "an encoded corpus can only be given to train, and alone",
    "a Python pickle": "pickles can run code, so they are never loaded. From gensim, export with "
    "model.wv.save_word2vec_format(path, binary=True)",
    "a fastText model": "use the .vec file that fastText writes beside it",
    "a Git LFS pointer": "fetch the real file with git lfs pull",
    "a file of Web of Science's tagged records": "export it again as a tab-delimited file",
    "a tar archive": "unpack it first",
    "a Zstandard archive": "unpack it first",
    "a 7z or RAR archive": "unpack it first",
    "an office document": "save it as plain text, CSV, xlsx or docx",
}


def kind_of(head: bytes) -> str | None:
    """A phrase such as "a PDF document", or None for anything unrecognised."""
    return next((kind for magic, kind in _KINDS if re.match(magic, head)), None)


def refusal(kind: str, wanted: str) -> str:
    return f"this is {kind}, not {wanted}" + (f"; {_ADVICE[kind]}" if kind in _ADVICE else "")


# --- Files, folders, archives and standard input as decompressed streams of bytes.

PathLike: TypeAlias = str | os.PathLike[str]

HEAD_BYTES = 1 << 18
KEY = "sparsewords"  # A native file has its description under this key of its safetensors header.
MAX_HEADER_BYTES = 100_000_000  # The safetensors format allows no more.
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
        self.is_docx = False
        self._source = source
        self._served = 0
        self.head = self._fetch(HEAD_BYTES)
        self.is_workbook = self.suffix == ".xls" and self.head.startswith(b"\xd0\xcf\x11\xe0")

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


def is_container(head: bytes) -> bool:
    return kind_of(head) == "a safetensors file"


def kind_at(path: PathLike) -> str | None:
    """The kind of a safetensors file, compressed or not: "" if its header names none, and None for any other file."""
    if not os.path.isfile(path):  # A look at a pipe would use it up.
        return None
    kind = None
    with suppress(ValueError, TypeError, KeyError, RecursionError), one_stream(os.path.abspath(path)) as stream:
        if is_container(stream.head):
            kind = ""
            length = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(min(length, MAX_HEADER_BYTES)))
            kind = str(json.loads(header["__metadata__"][KEY])["kind"])
    return kind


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
    if single and members and all(member.endswith(".npy") for member in members):
        raise InputError(f"{stream.name}: an npz file can be written for SciPy, but not read; open the native model")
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


# --- Bytes to text. Every reader of text comes through here, so all treat encodings and line ends alike.

CHUNK_BYTES = 1 << 22
SAMPLE_BYTES = 1 << 16  # The detector sees this many, and `Text.start` has at most as many characters.
MAX_LINE = 1 << 26  # In characters, for files that are read a line at a time. A corpus's lines have no limit.
MAX_WHOLE = 1 << 28  # In characters, for files that must be held whole, such as a JSON array.

_TELLING_BYTE = re.compile(rb"[^\x01-\x7f]")
_LINE_END = re.compile(r"\r\n?|\n")


class NotTextError(InputError):
    """The file holds no text that can be read."""


def check_encoding(name: str, encoding: str) -> str:
    try:
        b" ".decode(encoding or "utf-8", "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(f"unknown {name} {encoding!r}; try utf-8, utf-16, cp1252, cp1251 or shift_jis") from error
    return encoding


def count_line_ends(text: str) -> int:
    """On megabytes this is several times as fast as `text.count`, which would take half the time of reading."""
    return int(np.count_nonzero(np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8) == ord("\n")))


def _is_nearly(data: bytes, encoding: str, strays: int = 0) -> bool:
    """Whether the bytes that do not fit are few: half as many as the letters outside ASCII that do, or `strays`."""
    text = data.decode(encoding, "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return 0 < bad <= max(strays, (good + 1) // 2)


class Text:
    """A stream as text, with every kind of line end turned into "\\n". It can be read once.

    `start` holds the first characters, so that the format can be recognised before anything is consumed.
    """

    def __init__(self, stream: Stream, encoding: str | None = None) -> None:
        if kind := kind_of(stream.head):
            raise NotTextError(f"{stream.name}: {refusal(kind, 'text')}")
        self.name = stream.name
        self.encoding = check_encoding("encoding", encoding or "utf-8")
        self._stream = stream
        self._is_named = encoding is not None
        self._is_settled = self._is_named
        self._decoder = codecs.getincrementaldecoder(self.encoding)()
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._line = 1
        self._has_ended = False
        self._first = self._read(max(CHUNK_BYTES, SAMPLE_BYTES)).lstrip("\ufeff")
        self.start = self._first[:SAMPLE_BYTES]

    def chunks(self) -> Iterator[str]:
        yield self._first
        while not self._has_ended:
            yield self._read(CHUNK_BYTES)

    def lines(self) -> Iterator[str]:
        """The lines, without their ends."""
        rest = ""
        done = 0
        for chunk in self.chunks():
            lines = (rest + chunk).split("\n")
            if len(lines[0]) > MAX_LINE:  # Only the first can be longer than a chunk.
                raise InputError(f"{self.name}, line {done + 1}: a line of more than {MAX_LINE:,} characters")
            rest = lines.pop()
            done += len(lines)
            yield from lines
        if rest:
            yield rest

    def whole(self, advice: str) -> str:
        """All of the text. `advice` says what to do if there is too much."""
        chunks = []
        size = 0
        for chunk in self.chunks():
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_WHOLE:
                raise InputError(f"{self.name}: a file of this kind may have {MAX_WHOLE:,} characters; {advice}")
        return "".join(chunks)

    def _read(self, size: int) -> str:
        data = self._stream.read(size)
        # Plain ASCII says nothing about the encoding, so the detector waits for the first byte that does.
        is_telling = not self._is_settled and (not data.isascii() or b"\0" in data)
        if is_telling:  # That byte may be the chunk's last, and the detector needs what follows it.
            data += self._stream.read(SAMPLE_BYTES)
            size += SAMPLE_BYTES
        self._has_ended = len(data) < size
        if self._has_ended and b"\0" not in data[-8:] and "16" not in self.encoding:
            data = data.removesuffix(b"\x1a")  # DOS marks the end of a file.
        if is_telling:
            self._detect(data)
        text = self._newlines.decode(self._decode(data), final=self._has_ended)
        self._line += count_line_ends(text)
        return text

    def _detect(self, data: bytes) -> None:
        import chardet

        if _is_nearly(data, "utf-8"):  # Every detector rules UTF-8 out for one bad byte.
            data = data.decode("utf-8", "ignore").encode()
        first = max(0, next(_TELLING_BYTE.finditer(data)).start() - 1000)
        sample = data[first : first + SAMPLE_BYTES]
        # Latin-1 is left out because cp1252 reads every text that it does, and curly quotes too.
        found = chardet.detect(sample, compat_names=False, exclude_encodings=["latin-1"])["encoding"]
        if found is None and self._line == 1:
            raise NotTextError(f"{self.name}: this is binary data, not text; if it is text, name its encoding")
        self._is_settled = True
        self.encoding = "utf-8" if found in (None, "ascii", "utf-8-sig") else str(found)
        self._decoder = codecs.getincrementaldecoder(self.encoding)()
        if not self.encoding.startswith("utf"):
            where = self._place_after(data.decode("utf-8", "replace").partition("\ufffd")[0])
            warn(f"{where}: not UTF-8, so the file was read as {self.encoding}; if that is wrong, give `encoding`")

    def _decode(self, data: bytes) -> str:
        state = self._decoder.getstate()
        try:
            return self._decoder.decode(data, final=self._has_ended)
        except UnicodeError as error:
            where = self._place_after((state[0] + data)[: getattr(error, "start", 0)].decode(self.encoding, "ignore"))
            if self._is_named and not _is_nearly(data, self.encoding, strays=10):
                raise InputError(f"{where}: not valid {self.encoding}; give the right one with `encoding`") from error
            warn(f"{where}: some bytes are not valid {self.encoding}, and each was read as \ufffd")
            self._decoder.setstate(state)
            self._decoder.errors = "replace"
            return self._decoder.decode(data, final=self._has_ended)

    def _place_after(self, text: str) -> str:
        return f"{self.name}, line {self._line + len(_LINE_END.findall(text))}"


# --- Text of any length, cut into blocks of a few megabytes.

MAX_UNBROKEN = 1 << 20  # So many characters may go by with no space, line end or comma.

_LAST_BREAK = re.compile(r"(?s).*[ \t\n]"), re.compile(r"(?s).*[,;，。、]")


def text_blocks(name: str, line: int, chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Blocks that never end inside a word, each with its first line. The last of them ends its line."""
    rest = ""
    for chunk in chunks:
        if len(rest) > MAX_UNBROKEN:
            end = rest.rfind("\n") + 1
            if len(rest) - end > MAX_UNBROKEN:  # A very long line is cut between words.
                end = _last_break(name, line, rest)
            block = rest[:end]
            yield line, block
            line += count_line_ends(block)
            rest = rest[end:]
        rest += chunk
    if len(rest) > MAX_UNBROKEN:
        _last_break(name, line, rest.rstrip("\n"))
    if rest:
        yield line, rest if rest.endswith("\n") else rest + "\n"


def _last_break(name: str, line: int, text: str) -> int:
    start = max(0, len(text) - MAX_UNBROKEN)
    for pattern in _LAST_BREAK:
        if found := pattern.match(text, start):
            return found.end()
    if start == 0:
        return len(text)
    line += text.count("\n")
    raise InputError(f"{name}, line {line}: a token of more than {MAX_UNBROKEN:,} characters; is this text?")

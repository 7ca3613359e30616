"""Bytes to text. Every reader of text comes through here, so all treat encodings and line ends alike."""

import codecs
import io
import re
from collections.abc import Iterator

import numpy as np

from sparsewords._core.errors import InputError, OptionError, warn
from sparsewords.io.kinds import kind_of, refusal
from sparsewords.io.streams import Stream

CHUNK_BYTES = 1 << 22
SAMPLE_BYTES = 1 << 16  # The detector sees this many, and `Text.start` has at most as many characters.
MAX_LINE = 1 << 26  # In characters, for files that are read a line at a time. A corpus's lines have no limit.
MAX_WHOLE = 1 << 28  # In characters, for files that must be held whole, such as a JSON array.

_TELLING_BYTE = re.compile(rb"[^\x01-\x7f]")
_LINE_END = re.compile(r"\r\n?|\n")


class NotTextError(InputError):
    """The file holds no text that can be read."""


def check_encoding(name: str | None) -> None:
    try:
        b" ".decode(name or "utf-8", "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(f"unknown encoding {name!r}; try utf-8, utf-16, cp1252, cp1251 or shift_jis") from error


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
        check_encoding(encoding)
        if kind := kind_of(stream.head):
            raise NotTextError(f"{stream.name}: {refusal(kind, 'text')}")
        self.name = stream.name
        self.encoding = encoding or "utf-8"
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

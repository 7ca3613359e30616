"""Bytes to text. Every reader of text comes through here, so all treat encodings and line ends alike."""

import codecs
import io
import re
from collections.abc import Iterator

from sparsewords._core.errors import InputError, OptionError, warn
from sparsewords.io.kinds import kind_of, refusal
from sparsewords.io.streams import Stream

CHUNK_BYTES = 1 << 22
MAX_LINE = 1 << 26  # characters, in files that are read a line at a time; a corpus's lines have no limit

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPED = re.compile("[\udc80-\udcff]")  # what errors="surrogateescape" makes of a byte that is not UTF-8
_AS_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
# Signs that Windows-1252 is the wrong guess: an unassigned byte, a symbol or a capital inside a word, or a run of
# accented letters, which is what another alphabet turns into.
_NOT_WESTERN = re.compile("\ufffd|[a-z][¡-¬®-³µ¶¸-¿×÷ƒˆ˜†‡‰‹›‚„][a-z]|[a-z][À-ÞŠŒŽŸ]|[^\x00-\x7f\xa0]{4}")


class NotTextError(InputError):
    """The file is binary."""


def check_encoding(name: str | None) -> None:
    try:
        b" ".decode(name or "utf-8", "ignore")
    except (LookupError, UnicodeError) as error:
        raise OptionError(f"unknown encoding {name!r}; try utf-8, utf-16, cp1252, cp1251 or shift_jis") from error


def unicode_form(head: bytes) -> str | None:
    """The encoding that a byte-order mark declares, or that the zero bytes of unmarked UTF-16 betray."""
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    sample = head[: min(len(head), 4096) // 2 * 2]
    for name, high, low in (("utf-16-le", sample[1::2], sample[::2]), ("utf-16-be", sample[::2], sample[1::2])):
        if high.count(0) > 0.1 * len(high) > 5 * low.count(0):
            text = sample.decode(name, "ignore")
            if (" " in text or "\n" in text) and not _CONTROL.search(text.encode()):
                return name
    return None


def binary_kind(head: bytes) -> str | None:
    """What a file is, if it is not text."""
    if (kind := kind_of(head)) and kind != "an HTML or XML page":
        return kind
    if unicode_form(head) is None and len(_CONTROL.findall(head[:8192])) > max(1, len(head[:8192]) // 100):
        return "binary data"
    return None


def _guess_legacy(data: bytes) -> str:
    sample = b"\n".join([line for line in data.splitlines() if not line.isascii()][:500])[: 1 << 16]
    western = sample.decode("cp1252", "replace")
    accented = len(re.findall("[^\x00-\x7f]+", western))
    if len(_NOT_WESTERN.findall(western)) <= accented / 10:
        return "cp1252"
    from charset_normalizer import from_bytes

    mostly_ascii = sum(byte > 127 for byte in sample) < len(sample) / 4
    # On a few accents the detector's answer is arbitrary, so Latin alphabets are told apart by the signs above.
    for name in ("cp1250", "mac_roman", "cp850") if mostly_ascii else ():
        if not _NOT_WESTERN.search(sample.decode(name, "replace")):
            return name
    match = from_bytes(sample, cp_exclusion=["utf_16", "utf_16_le", "utf_16_be"]).best()
    return match.encoding if match else "cp1252"


class Text:
    """A stream as text, with every kind of line end turned into "\\n". It can be read once.

    With no encoding given it is read as Unicode if it can be; otherwise a legacy encoding is guessed, with a warning.
    """

    def __init__(self, stream: Stream, encoding: str | None = None) -> None:
        check_encoding(encoding)
        self.name, self._stream = stream.name, stream
        if (kind := kind_of(stream.head) if encoding else binary_kind(stream.head)) and kind != "an HTML or XML page":
            raise NotTextError(f"{self.name}: {refusal(kind, 'text')}")
        marked = next((name for mark, name in _MARKS if stream.head.startswith(mark)), None)
        self.encoding = marked or encoding or unicode_form(stream.head) or "utf-8"
        self._guessing = encoding is None and self.encoding == "utf-8"
        self._decoder = codecs.getincrementaldecoder(self.encoding)()
        self._seen_utf8, self._warned, self._line = marked is not None, False, 1

    def chunks(self) -> Iterator[str]:
        newlines, first = io.IncrementalNewlineDecoder(None, translate=True), True
        while True:
            data = self._stream.read(CHUNK_BYTES)
            text = newlines.decode(self._decode(data), final=not data)
            if len(data) < CHUNK_BYTES:
                text = text.removesuffix("\x1a")  # DOS marks the end of a file
            if text:
                yield text.lstrip("\ufeff") if first else text
                first, self._line = False, self._line + text.count("\n")
            if not data:
                return

    def lines(self) -> Iterator[str]:
        """The lines, without their ends."""
        rest = ""
        for chunk in self.chunks():
            *whole, rest = (rest + chunk).split("\n")
            if len(rest) > MAX_LINE:
                raise InputError(f"{self.name}, line {self._line}: a line of more than {MAX_LINE:,} characters")
            yield from whole
        if rest:
            yield rest

    def _decode(self, data: bytes) -> str:
        held = self._decoder.getstate()[0]
        try:
            text = self._decoder.decode(data, final=not data)
        except UnicodeError as error:
            before = (held + data)[: getattr(error, "start", 0)].decode(self.encoding, "ignore")
            where = f"{self.name}, line {self._line + len(_LINE_END.findall(before))}"
            if not self._guessing:
                raise InputError(f"{where}: not valid {self.encoding}; give the right one with --encoding") from error
            return self._decode_leniently(data, where)
        self._seen_utf8 = self._seen_utf8 or not text.isascii()
        return text

    def _decode_leniently(self, data: bytes, where: str) -> str:
        held = self._decoder.getstate()[0]
        self._decoder.errors = "surrogateescape"
        text = self._decoder.decode(data, final=not data)
        self._decoder.errors = "strict"
        stray = len(_ESCAPED.findall(text))
        valid = len(text) - len(text.encode("ascii", "ignore")) - stray
        if self._seen_utf8 or valid >= stray:
            if not self._warned:
                warn(f"{where}: UTF-8 text with bytes that are not UTF-8; those were read as cp1252")
            self._seen_utf8 = self._warned = True
            return text.translate(_AS_CP1252)
        data = held + data
        self.encoding, self._guessing = _guess_legacy(data), False
        warn(f"{where}: not UTF-8, so the file was read as {self.encoding}; if that is wrong, give --encoding")
        self._decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        return self._decoder.decode(data)

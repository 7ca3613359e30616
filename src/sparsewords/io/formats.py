"""Telling a file's format, and choosing its reader.

To add a format, write a reader that gives a `Table` or numbered paragraphs, and a recogniser here; then list the two in
`FORMATS`, before any format that would take the file too. Chat logs are an example: `messages.chat_table` names its
text in `own_text`, and `_is_chat` heeds `sees_columns`, as a guess must give way to `verbatim`.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sparsewords.io import delimited, json_tables, markup, messages, prose, typed_tables
from sparsewords.io.streams import SAMPLE_BYTES, Stream, Text
from sparsewords.io.tables import Table, from_objects

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json")
MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".xml", ".tei")
FASTTEXT = "fastText"
LABEL_PREFIX = "__label__"  # In fastText's format, a word that starts so labels its line.

_LABEL = re.compile(rf"(?<!\S){LABEL_PREFIX}(\S*)")
_MAIL_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*){2,}")
_MAIL_SIGN = re.compile(rb"(?im)^(Message-ID|MIME-Version|Received|Return-Path):")


@dataclass
class File:
    """A stream, with what its caller hopes to find there."""

    stream: Stream
    encoding: str | None = None
    names: Collection[str] = ()  # A first line with one of these is a header.
    other_names: Collection[str] = ()  # These help to find the header, once the file is known to be a table.
    has_labels: bool = False  # Only then can it be in fastText's format.
    sees_markup: bool = True  # If false, mail, pages and subtitles are plain text.
    sees_columns: bool = True  # If false, text is a table only if its name or its JSON says so.

    @cached_property
    def text(self) -> Text:
        """Asking for it starts to use up the stream, and raises `NotTextError` if that is binary."""
        return Text(self.stream, self.encoding)

    @cached_property
    def first_lines(self) -> list[str]:
        """The whole lines of the text's start that are not blank."""
        lines = self.text.start.split("\n")
        return [line for line in lines[: -1 if len(self.text.start) == SAMPLE_BYTES else None] if line.strip()]

    @property
    def encoding_used(self) -> str | None:
        """None unless the file is being read as text."""
        return self.text.encoding if "text" in vars(self) else None

    @property
    def columns(self) -> list[str]:
        return [*self.names, *self.other_names]


class TableFormat(NamedTuple):
    recognises: Callable[[File], object]
    read: Callable[[File], Table]


class ProseFormat(NamedTuple):
    name: str
    recognises: Callable[[File], object]
    read: Callable[[File], Iterator[tuple[int, str]]]  # It yields each paragraph or page, with its number.
    unit: str  # This is what those numbers count.


def _starts_with(magic: bytes) -> Callable[[File], object]:
    return lambda file: re.match(magic, file.stream.head)


def _is_mail(file: File) -> bool:
    """A .txt file is not taken for mail, as one that starts with a message may go on with any other text."""
    stream = file.stream
    if not file.sees_markup or stream.suffix == ".txt":
        return False
    if not (headers := _MAIL_HEADERS.match(re.sub(rb"\r\n?", b"\n", stream.head))):
        return False
    is_named_so = stream.suffix in (".eml", ".mbox") or headers[0].startswith(b"From ")
    return is_named_so or bool(_MAIL_SIGN.search(headers[0]) and re.search(rb"(?im)^From:", headers[0]))


def _is_markup(file: File) -> object:
    is_named_so = file.stream.suffix in MARKUP_SUFFIXES and file.text.start.lstrip().startswith("<")
    return file.sees_markup and (is_named_so or markup.MARKUP_START.match(file.text.start))


def _read_markup(file: File) -> Iterator[tuple[int, str]]:
    text = file.text
    is_html = file.stream.suffix in (".html", ".htm") or text.start.lstrip().lower().startswith("<!doctype html")
    return markup.paragraphs(text.name, text.chunks(), is_html)


def _is_subtitles(file: File) -> bool:
    return file.sees_markup and any(re.match(start, file.text.start) for start in prose.SUBTITLE_STARTS.values())


def _is_fasttext(file: File) -> bool:
    lines = [line for line in file.text.start.split("\n")[:50] if line.strip()] if file.has_labels else []
    labelled = sum(bool(_LABEL.search(line)) for line in lines)
    return bool(lines) and (lines[0].lstrip().startswith(LABEL_PREFIX) or labelled > len(lines) / 2)


def _read_fasttext(file: File) -> Table:
    """The columns are `label`, with spaces between a line's labels, and `text`."""
    lines = (line.lstrip("\ufeff") for line in file.text.lines())
    rows = ({"label": " ".join(_LABEL.findall(line)), "text": _LABEL.sub("", line).strip()} for line in lines)
    return replace(from_objects(file.stream.name, FASTTEXT, enumerate(rows, 1)), has_header=False, own_text=("text",))


def _is_json(file: File) -> object:
    start = file.text.start
    is_named_so = file.stream.suffix in (".json", ".jsonl", ".ndjson") and re.search(r"(?m)^[ \t]*+[\[{]", start)
    return is_named_so or re.match(json_tables.ASSIGNMENT + r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', start)


def _is_chat(file: File) -> bool:
    """A diary has times too, and colons. But what stands before its colons does not come again, as senders do."""
    if not file.sees_columns or file.stream.suffix in TABLE_SUFFIXES:
        return False
    lines = [line for line in file.text.start.split("\n")[:200] if line.strip()]
    stamped = list(filter(None, (messages.CHAT_MESSAGE.match(line[:300]) for line in lines)))
    senders = [sender for found in stamped if (sender := found["nick"] or found["sender"])]
    is_regular = len(senders) > len(stamped) / 2 and len(stamped) >= len(lines) / 5
    return is_regular and len(set(senders)) <= 0.7 * len(senders) and any(map(messages.CHAT_MESSAGE.match, lines[:2]))


def _is_separated(file: File) -> bool:
    """Whether its name says so, or it has tabs between columns, or a header with one of the `names`."""
    if file.stream.suffix in TABLE_SUFFIXES:
        return bool(file.text.start.strip())
    lines = file.first_lines
    if not file.sees_columns or not any(separator in line for line in lines[:10] for separator in delimited.SEPARATORS):
        return False
    return delimited.is_tabbed(lines) or delimited.starts_with_header(lines, file.names)


MAIL = TableFormat(_is_mail, lambda file: messages.mail_table(file.stream, file.encoding))
SEPARATED = TableFormat(_is_separated, lambda file: delimited.separated_table(file.text, file.columns))

# The first format that recognises a file reads it. A file that none recognises is plain text.
FORMATS: tuple[TableFormat | ProseFormat, ...] = (
    # These go by `file.stream`, and so must come before any that asks for `file.text`.
    TableFormat(_starts_with(rb"PAR1[\x00-\x1f]"), lambda file: typed_tables.parquet_table(file.stream)),
    MAIL,
    TableFormat(
        lambda file: file.stream.is_workbook, lambda file: typed_tables.workbook_table(file.stream, file.columns)
    ),
    ProseFormat("docx", lambda file: file.stream.is_docx, lambda file: prose.docx_paragraphs(file.stream), "paragraph"),
    ProseFormat("PDF", _starts_with(rb"%PDF-"), lambda file: prose.pdf_pages(file.stream), "page"),
    ProseFormat("RTF", _starts_with(rb"\{\\rtf"), lambda file: prose.rtf_paragraphs(file.stream), "paragraph"),
    # These are text.
    ProseFormat("markup", _is_markup, _read_markup, "line"),
    ProseFormat("subtitles", _is_subtitles, lambda file: prose.subtitle_paragraphs(file.text), "cue"),
    TableFormat(_is_fasttext, _read_fasttext),
    TableFormat(_is_json, lambda file: json_tables.json_table(file.text, file.stream.suffix, file.columns)),
    TableFormat(_is_chat, lambda file: messages.chat_table(file.text)),
    SEPARATED,
)


def format_of(file: File) -> TableFormat | ProseFormat | None:
    return next((each for each in FORMATS if each.recognises(file)), None)


def table_format_of(file: File) -> TableFormat | None:
    return next((each for each in FORMATS if isinstance(each, TableFormat) and each.recognises(file)), None)


def read_table(file: File) -> Table:
    """For a file that must be a table, whatever it looks like."""
    return (table_format_of(file) or SEPARATED).read(file)


def whole_text(file: File) -> str:
    """For a file that is one text, such as a letter."""
    for each in FORMATS:
        if each is MAIL and each.recognises(file):
            return "\n".join(row["text"] for _, row in MAIL.read(file).rows)
        if isinstance(each, ProseFormat) and each.recognises(file):
            return "\n".join(part for _, part in each.read(file))
    return file.text.whole("split it")

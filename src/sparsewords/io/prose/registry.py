"""Which reader a document needs."""

from collections.abc import Iterator
from typing import NamedTuple

from sparsewords.io.decoding import Text
from sparsewords.io.prose import markup, office, subtitles
from sparsewords.io.streams import Stream


class Prose(NamedTuple):
    kind: str
    unit: str  # What the parts' numbers count.
    parts: Iterator[tuple[int, str]]  # Each paragraph or page, with its number.


def from_bytes(stream: Stream) -> Prose | None:
    """For the formats that say themselves how their text is encoded."""
    if stream.is_docx:
        return Prose("docx", "paragraph", office.docx_paragraphs(stream))
    if stream.head.startswith(b"%PDF-"):
        return Prose("PDF", "page", office.pdf_pages(stream))
    if stream.head.startswith(rb"{\rtf"):
        return Prose("RTF", "paragraph", office.rtf_paragraphs(stream))
    return None


def from_text(text: Text, suffix: str) -> Prose | None:
    """For the formats that are text with markup."""
    if markup.recognises(text.start, suffix):
        return Prose("markup", "line", markup.paragraphs(text.name, text.chunks(), markup.is_page(text.start, suffix)))
    if subtitles.format_of(text.start):
        return Prose("subtitles", "cue", subtitles.paragraphs(text))
    return None

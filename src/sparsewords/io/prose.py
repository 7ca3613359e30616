"""The prose of Word documents, PDFs, RTF and subtitles."""

import html
import re
from collections.abc import Iterator

from sparsewords._core.errors import InputError, import_extra, plural, warn
from sparsewords.io.streams import NotTextError, Stream, Text

# --- Word documents and PDFs need the [documents] extra.


def docx_paragraphs(stream: Stream) -> Iterator[tuple[int, str]]:
    """The paragraphs of the body, its tables and its text boxes, numbered from 1."""
    docx = import_extra("docx", "documents", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            body = docx.Document(file).element.body
            # Word stores a text box again, as a fallback for older programs.
            texts = dict.fromkeys(body.xpath(".//w:p[not(ancestor::*[local-name()='Fallback'])]"), "")
            # A run is asked for its text directly, as a paragraph's own text lacks tracked insertions.
            for run in body.xpath(".//w:p//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"):
                if (paragraph := next(run.iterancestors("{*}p"))) in texts:
                    texts[paragraph] += run.text
        except Exception as error:  # Zip, XML and the library each have their own.
            raise NotTextError(f"{stream.name}: not a readable Word document ({error})") from error
    return enumerate(texts.values(), 1)


def rtf_paragraphs(stream: Stream) -> Iterator[tuple[int, str]]:
    """The paragraphs, numbered from 1."""
    from striprtf.striprtf import rtf_to_text

    try:
        text = rtf_to_text(stream.read().decode("cp1252", "replace"))  # type: ignore[no-untyped-call]
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16")  # An emoji is written as two halves.
    except Exception as error:  # An unknown code page, or bytes that do not fit it.
        raise NotTextError(f"{stream.name}: not a readable RTF document ({error})") from error
    return enumerate(whole.split("\n"), 1)


def pdf_pages(stream: Stream) -> Iterator[tuple[int, str]]:
    """The text of each page, numbered from 1."""
    pypdf = import_extra("pypdf", "documents", f"reading {stream.name}")
    with stream.seekable_file() as file:
        try:
            pages = [page.extract_text() for page in pypdf.PdfReader(file).pages]
        except pypdf.errors.FileNotDecryptedError as error:
            raise NotTextError(f"{stream.name}: this PDF needs a password; save a copy without one") from error
        except Exception as error:  # A damaged PDF raises many kinds.
            raise NotTextError(f"{stream.name}: not a readable PDF ({error})") from error
    if not any(page.strip() for page in pages):
        raise NotTextError(f"{stream.name}: this PDF has no text, as when it is scanned; run OCR on it first")
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page.strip()]:
        warn(f"{stream.name}: no text on {plural(len(blank), 'page')} (the first is {blank[0]}); scans need OCR")
    return enumerate(pages, 1)


# --- What is said in SubRip, WebVTT, SubStation and YouTube's SBV subtitles.

PAUSE = 2000  # A silence of so many milliseconds ends a paragraph.

SUBTITLE_STARTS = {
    "vtt": r"(?s)\s*+WEBVTT\b.*?\d\d:\d\d\.\d+ *-->",
    "srt": r"\s*+\d++ *+\n\s*+\d++:\d\d:\d\d[,.]\d++ *+-->",
    "ass": r"\s*+\[Script Info\]",
    "sbv": r"\s*+\d++:\d\d:\d\d\.\d++,\d++:\d\d:\d\d\.\d++ *+\n",
}
_SBV_TIMES = re.compile(r"(?m)^([\d:.]{9,}+),([\d:.]{9,}+) *$")
_BARE_SIGN = re.compile(
    r"(?i)<(?!/?(?:[bius]|rt|ruby|br ?/?|c(?:\.[\w.-]+)?|(?:font|v|lang|span)\b[^<>\n]*)>|[\d:.]+>)"
)


def subtitle_paragraphs(text: Text) -> Iterator[tuple[int, str]]:
    """Runs of speech, each with the number of its first cue. A cue alone would be too short for a window of words."""
    import pysubs2

    name = next(name for name, start in SUBTITLE_STARTS.items() if re.match(start, text.start))
    # The parser takes a last line of digits for the next cue's number, so it is given one.
    content = text.whole("split it") + "\n\n0" * (name != "ass")
    if name == "sbv":  # It is SubRip with no numbers and no arrows.
        name = "srt"
        content = _SBV_TIMES.sub(r"0\n\1 --> \2", content)
    content = _BARE_SIGN.sub("&lt;", content)  # The parser would drop all that follows as a tag.
    try:
        cues = pysubs2.SSAFile.from_string(content, format_=name).get_text_events()
    except Exception as error:  # Each format's parser has exceptions of its own.
        raise InputError(f"{text.name}: the subtitles cannot be read ({error})") from error
    said: list[str] = []
    first = 1
    for number, cue in enumerate(cues, 1):
        if said and cue.start - cues[number - 2].end > PAUSE:
            yield first, " ".join(said)
            said = []
            first = number
        # In WebVTT, notes and the next cue's name follow a blank line, and a time may stand before each word.
        spoken = cue.plaintext.partition("\n\n")[0] if name == "vtt" else cue.plaintext
        spoken = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), re.sub(r"<[\d:.]+>", "", spoken))
        lines = [line.strip() for line in spoken.split("\n") if line.strip()]
        # Rolling captions show the last line again.
        is_rolling = name == "vtt" and len(cue.plaintext.split()) > 1 and lines[:1] == said[-1:]
        said += lines[1:] if is_rolling else lines
    yield first, " ".join(said)

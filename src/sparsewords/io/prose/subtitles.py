"""What is said in SubRip, WebVTT, SubStation and YouTube's SBV subtitles."""

import html
import re
from collections.abc import Iterator

from sparsewords._core.errors import InputError
from sparsewords.io.decoding import Text

PAUSE = 2000  # A silence of so many milliseconds ends a paragraph.

_STARTS = {
    "vtt": r"(?s)\s*+WEBVTT\b.*?\d\d:\d\d\.\d+ *-->",
    "srt": r"\s*+\d++ *+\n\s*+\d++:\d\d:\d\d[,.]\d++ *+-->",
    "ass": r"\s*+\[Script Info\]",
    "sbv": r"\s*+\d++:\d\d:\d\d\.\d++,\d++:\d\d:\d\d\.\d++ *+\n",
}
_SBV_TIMES = re.compile(r"(?m)^([\d:.]{9,}+),([\d:.]{9,}+) *$")
_BARE_SIGN = re.compile(
    r"(?i)<(?!/?(?:[bius]|rt|ruby|br ?/?|c(?:\.[\w.-]+)?|(?:font|v|lang|span)\b[^<>\n]*)>|[\d:.]+>)"
)


def format_of(start: str) -> str | None:
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), None)


def paragraphs(text: Text) -> Iterator[tuple[int, str]]:
    """Runs of speech, each with the number of its first cue. A cue alone would be too short for a window of words."""
    import pysubs2

    name = format_of(text.start)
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

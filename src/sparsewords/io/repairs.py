"""Faults that real collections have, and that would otherwise be counted as words.

No repair changes the number of lines, so a line's number still says where it stands in its file.
"""

import html
import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from html.entities import html5
from itertools import compress, count, pairwise

# Each fault, with what a warning says of it. Joining wrapped lines changes no word, and so needs no warning.
REMEDIES = {
    "mojibake": "mended UTF-8 that was once read in another encoding (mojibake)",
    "escapes": "read written-out line breaks and letters, such as \\n, as what they stand for",
    "html": "took out HTML tags and read HTML entities",
    "gutenberg": "left out Project Gutenberg's header and licence",
    "hyphens": "joined words that were hyphenated at line ends",
}

SAMPLE = 1 << 16  # How lines are broken is judged from so many characters.

_TAG = re.compile(
    r"(?i)<(?P<end>/?)(?:(?P<inline>a|b|i|u|s|em|strong|span|font|mark|small|big|ins|abbr|wbr)|(?P<alone>p|br|hr|li)"
    r"|div|center|su[bp]|[uod]l|h[1-6]|img|pre|code|blockquote|table|tbody|t[dhr]|html|body|doc|ref)"
    r"""(?P<attributes>(?: ++[\w-]++ *+= *+(?:"[^"<>\n]*+"|'[^'<>\n]*+'|[^\s<>]++))*+ *+/?)>"""
)
TAG_REACH = 5000  # A tag's end is looked for within so many characters.
_ENTITY = re.compile(r"&(?:amp;)*([a-zA-Z][a-zA-Z0-9]{1,7};|#\d{1,7};|#[xX][0-9a-fA-F]{1,6};)")
# A written-out \n is known by what is next to it, as \new is a path on Windows and \nu a letter in LaTeX.
_WRITTEN_OUT = re.compile(r"\\(?:(?<=\w\w[.!?,]\\)n|n(?![a-z])|[rn]\\n|u[0-9a-fA-F]{4})")
_ESCAPE = re.compile(r"(?<!\\)\\++(?:r(?=\\++n)|n|t(?![a-z])|u(?P<code>[0-9a-fA-F]{4}))")
# In a formula or a path, a backslash starts a word. In a line with one, a \n must be doubled or precede a capital.
_FORMULA_OR_PATH = re.compile(r"[A-Z]:\\[^n]|\\(?:[a-mo-qsv-zA-Z(\[]|[rt][a-z])|\$[^\s\d]|\\(?:nu|neq?|neg|nabla)\b")
_PLAIN_ESCAPE = re.compile(
    r"(?P<path>\b[A-Z]:\\\S*+)|(?<!\\)(?:(?:\\++[rn]){1,8}\\++n|\\++n(?=[A-Z]))|\\u(?P<code>[0-9a-fA-F]{4})"
)
# The first byte of a UTF-8 character and one that goes on, as Windows, Cyrillic and Macintosh code pages show them.
_GOES_ON = "[\x80-¿ŒœŠšŸŽžƒˆ˜–-›€™]"
_MISREAD = re.compile(
    "[Â-ÆÎ-Ñ×-ÙĂĹà-ðвРС‚√]"  # A pattern that starts with a set of characters is searched ten times as fast.
    f"(?:(?<=[Â-ÙĂĹ]){_GOES_ON}|(?<=[à-ð]){_GOES_ON}{{2}}|(?<=в)Ђ|(?<=[РС])[\x80-¿ЂЃЉ-Џђѓѕ-џ]|(?<=[‚√])[\xa0-ÿ†])"
)
_GUTENBERG_MARK = re.compile(r"(?m)^\*{3} ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG(?:[^*]{0,300}\*{3}|.*)")
_GUTENBERG_HEADER = re.compile(r"(?m)^.{0,20}Project Gutenberg")
_LICENCE_END = re.compile(r"about\s+new\s+eBooks\.")
HEADER_CHARACTERS = 10_000
LICENCE_CHARACTERS = 30_000
_END_HYPHEN = re.compile(r"[-\u00ad\u2010¬⸗](?<=[^\W\d_].) ?\n[ \t]*(?=[^\W\d_])")
_HYPHENATED = re.compile(rf"\b([^\W\d_]{{2,}}+){_END_HYPHEN.pattern}([^\W\d_]+)(\S*) ?")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_CONJUNCTIONS = ("and", "or", "und", "oder", "och", "og", "eller")  # As in "short- and long-term".
_PARAGRAPH = re.compile(r"(?m)^[^\S\n]*+\S.*+(?:\n[^\S\n]*+\S.*+)+")
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_SENTENCE_END = re.compile(r"[.!?:;…。؟।—][\W\d_]*$")

Mend = Callable[[str], str]


def _in_place_of(tag: re.Match[str]) -> str:
    """A bare tag that is never closed may be text, as in a<b>c. An inline tag may stand inside a word."""
    text = tag.string
    if tag[0] == "</s>" and text.rfind("<s>", max(0, tag.start() - TAG_REACH), tag.start()) < 0:
        return tag[0]  # Language models end a sentence so.
    starts_line = tag.start() == 0 or text[tag.start() - 1] in "\n>"
    if not (tag["end"] or tag["attributes"] or tag["alone"] or starts_line):
        closer = text.find(f"</{tag[0][1:]}", tag.end(), tag.end() + TAG_REACH)
        if closer < 0 or text.find(tag[0], tag.end(), closer) >= 0:
            return tag[0]
    is_between_elements = tag["end"] and text.startswith("<", tag.end()) and not text.startswith("</", tag.end())
    return "" if tag["inline"] and not is_between_elements else " "


def _without_markup(text: str) -> str:
    def character(entity: re.Match[str]) -> str:
        is_known = entity[1] in html5 or entity[1].startswith("#")
        return html.unescape("&" + entity[1]).replace("\n", " ").replace("\r", " ") if is_known else entity[0]

    return _TAG.sub(_in_place_of, _ENTITY.sub(character, text))


def _on_lines(text: str, sign: re.Pattern[str], mend: Mend) -> str:
    """Apply `mend` to each line in which the pattern `sign` is found."""
    parts = []
    done = 0
    while found := sign.search(text, done):
        start = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", found.start())
        end = len(text) if end < 0 else end
        parts += [text[done:start], mend(text[start:end])]
        done = end
    return "".join(parts) + text[done:]


def _unescaped(line: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape.lastgroup == "path":
            return escape[0]
        code = int(escape["code"] or "20", 16)
        return " " if code < 0x20 or 0xD800 <= code < 0xE000 else chr(code)

    return (_PLAIN_ESCAPE if _FORMULA_OR_PATH.search(line) else _ESCAPE).sub(character, line)


def _decoded_again(line: str) -> str:
    import ftfy

    return ftfy.fix_encoding(line)


def _licence_end(text: str, start: int, stop: int) -> int:
    """Where the licence that may follow a book ends. The next book, or the end of the text, is at `stop`."""
    if found := _LICENCE_END.search(text, start, min(stop, start + LICENCE_CHARACTERS)):
        return found.end()
    is_licence = stop - start < LICENCE_CHARACTERS and "gutenberg" in text[start:stop].lower()
    return stop if is_licence else start


def _without_licence(text: str) -> str:
    """Blank out what stands before each book's START line and after its END line."""
    marks = list(_GUTENBERG_MARK.finditer(text))
    parts = []
    done = 0
    for mark, stop in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
        is_start = mark[1] == "START"
        reach = HEADER_CHARACTERS if is_start else 300  # Some books say "End of Project Gutenberg's..." just above.
        header = _GUTENBERG_HEADER.search(text, max(done, mark.start() - reach), mark.start())
        start = header.start() if header else mark.start()
        end = mark.end() if is_start else _licence_end(text, mark.end(), stop)
        parts += [text[done:start], "\n" * text.count("\n", start, end)]
        done = end
    return "".join(parts) + text[done:]


def _without_hyphens(text: str) -> str:
    """Move the rest of each word up. Its hyphen stays if the text shows that the word is a compound."""
    words = set(_WORD.findall(_HYPHENATED.sub(" ", text).lower()))

    def joined(found: re.Match[str]) -> str:
        first, second, rest = found.groups()
        is_compound = f"{first}-{second}".lower() in words or second in words or second in _CONJUNCTIONS
        keeps_hyphen = not second.islower() or (is_compound and (first + second).lower() not in words)
        return f"{first}{'-' * keeps_hyphen}{second}{rest}\n"

    return _HYPHENATED.sub(joined, text)


def _one_line(paragraph: re.Match[str]) -> str:
    return paragraph[0].replace("\n", " ") + "\n" * paragraph[0].count("\n")


def _unwrapped(text: str) -> str:
    """Messages that were cut to one width look wrapped too. But they have no blank lines, and stop in mid-sentence."""
    if not _BLANK_LINE.search(text.strip()):
        return text
    return _PARAGRAPH.sub(lambda found: _one_line(found) if _SENTENCE_END.search(found[0][-20:]) else found[0], text)


def _is_wrapped(sample: str) -> bool:
    """Whether lines end where a margin is reached, in mid-sentence, and not where their texts end."""
    lines = sample.split("\n")
    breaks = [(line, after.split(None, 1)[0]) for line, after in pairwise(lines) if line.strip() and after.strip()]
    if len(breaks) < 3:
        return False
    margin = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    if not 30 <= margin <= 140:
        return False
    is_full = [len(line) + len(word) >= 0.85 * margin for line, word in breaks]
    goes_on = [not word[0].isupper() and not re.search(r"[.!?]\W{0,2}$", line) for line, word in breaks]
    sentences = len(re.findall(r"\w[.,;!?] ", sample))
    looks_wrapped = sum(is_full) >= 0.7 * len(breaks) and sum(goes_on) >= 0.4 * len(breaks)
    return looks_wrapped and sentences >= len(breaks) / 5


def _repairs(text: str) -> Iterator[tuple[str, Mend]]:
    """The repairs that the text may need. Most texts need none, so a quick test comes before each."""
    if not text.isascii():
        yield "mojibake", lambda text: _on_lines(text, _MISREAD, _decoded_again)
    if "\\" in text:
        yield "escapes", lambda text: _on_lines(text, _WRITTEN_OUT, _unescaped)
    if "<" in text or "&" in text:
        yield "html", _without_markup
    if "*" in text and "PROJECT GUTENBERG" in text:
        yield "gutenberg", _without_licence


def _line_repairs(text: str, is_typeset: bool = False) -> Iterator[tuple[str, Mend]]:
    sample = text.lstrip("\n")[:SAMPLE]
    if "\n" not in sample.rstrip("\n"):
        return
    wrapped = _is_wrapped(sample)
    if (wrapped and _END_HYPHEN.search(text)) or len(_END_HYPHEN.findall(sample)) >= max(2, sample.count("\n") / 50):
        yield "hyphens", _without_hyphens
    if wrapped:
        yield "wrapping", (lambda text: _PARAGRAPH.sub(_one_line, text)) if is_typeset else _unwrapped


def spans_lines(start: str) -> bool:
    """Whether a text that starts so needs a repair that looks at more than one line."""
    return "PROJECT GUTENBERG" in start or any(_line_repairs(start))


def repair(text: str, is_typeset: bool = False) -> tuple[str, dict[str, int]]:
    """The mended text, and each kind of fault that it had, with the number of lines before the first.

    `is_typeset` says that its format ends lines at a margin, as a PDF does.
    """
    faults = {}
    for choose in (_repairs, partial(_line_repairs, is_typeset=is_typeset)):
        for fault, mend in choose(text):
            mended = mend(text)
            if mended != text:
                changes = map(operator.ne, text.split("\n"), mended.split("\n"))
                faults[fault] = next(compress(count(), changes), 0)
            text = mended
    return text, faults

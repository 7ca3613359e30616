"""The paragraphs of HTML, TEI and other XML."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import chain

from sparsewords._core.errors import InputError, warn

# The elements that hold no prose, those that end a paragraph, and those that may stand inside a word.
_HIDDEN = re.compile("script|style|template|noscript|svg|nav|select|teiheader|fw|del|facsimile")
_BLOCK = re.compile(
    r"p|div\d?|h[1-6r]|head|title|body|li|d[dt]|t[dhr]|caption|figcaption|blockquote|pre|section|article|header|footer"
    "|lg|sp|speaker|stage|item|cell|ab|opener|closer|para|text|description|abstract|doc|page"
)
_INLINE = re.compile(
    "a|b|i|u|s|em|strong|span|font|small|big|mark|ins|abbr|acronym|bdi|bdo|cite|dfn|strike|tt|var|wbr"
    "|hi|ex|am|g|c|add|unclear|supplied|choice|corr|reg|expan"
)
_EMPTY = re.compile("br|hr|img|input|meta|link|wbr|area|base|col|embed|source|track")
_FIRST_READING = ("sic", "orig", "abbr")  # TEI gives a word twice in a <choice>: as written, and as edited.
MARKUP_START = re.compile(r"(?is)\s*(<!--.*?-->\s*)?<(!doctype\s|\?xml\s|(html|tei|teicorpus)[\s>])")
_ROOT = re.compile(r"html|tei(\.2|corpus)?")
# A parser would take the rest of "a<b is true" for a tag, up to the next > that it meets.
_BARE_SIGN = re.compile(r"""<(?=[A-Za-z](?:(?!=['"])[^<>])*+<|[A-Za-z](?: [^<>"=\s/]++)+ \w>)""")
PROSE_SPACES = 4
MAX_OPEN = 200  # Elements that are never closed, as <p> often is not, are forgotten beyond this depth.


class _Parser(HTMLParser):
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]  # In TEI, a <title> may hold other elements.

    def __init__(self, is_html: bool) -> None:
        super().__init__()
        self.unclosed: tuple[str, int] | None = None  # The first element that hid text up to a wrong end, and its line.
        self._hidden_from = 0
        self._is_html = is_html
        self._is_known = is_html  # Whether it is HTML or TEI, whose tags mean what is listed above.
        self.finished: list[tuple[int, str]] = []
        self._words: list[str] = []
        self._line = 0
        self._open: list[tuple[str, bool]] = []  # Each open element, and whether its text is hidden.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.rpartition(":")[2]
        self._is_html = self._is_html or tag == "html"
        self._is_known = self._is_known or bool(_ROOT.fullmatch(tag))
        parent, is_hidden = self._open[-1] if self._open else ("", False)
        if self._is_known and not is_hidden:
            self._hidden_from = self.getpos()[0]
            is_hidden = bool(_HIDDEN.fullmatch(tag)) or (parent == "choice" and tag in _FIRST_READING)
        before = self._words[-1].rstrip() if self._words else ""
        if ("break", "no") in attrs or (tag == "lb" and re.search(r"\w-$", before[-2:])):  # This line ends in a word.
            self._words[-1:] = [before.removesuffix("-")]
        elif not is_hidden:
            self._separate(tag)
        for _, value in attrs if not self._is_known else ():
            if value and value.count(" ") >= PROSE_SPACES:  # Some dumps keep their texts in attributes.
                self.handle_data(value)
                self.end_paragraph()
        if not _EMPTY.fullmatch(tag):
            self._open.append((tag, is_hidden))
            del self._open[2:-MAX_OPEN]

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if not _EMPTY.fullmatch(tag.rpartition(":")[2]):
            self._open.pop()

    def handle_endtag(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        depth = next((at for at in reversed(range(len(self._open))) if self._open[at][0] == tag), None)
        was_hidden = depth is not None and self._open[depth][1]
        if depth is not None:
            self.close_from(depth, was_hidden)
        if depth in (0, 1) and not _INLINE.fullmatch(tag):  # In any XML, the root's children are its records.
            self.end_paragraph()
        elif not was_hidden:
            self._separate(tag)

    def close_from(self, depth: int, is_hidden: bool) -> None:
        """Close the element at `depth`, and any that were left open inside it."""
        hidden = [tag for tag, hides in self._open[depth:] if hides]
        if hidden and not is_hidden:
            self.unclosed = self.unclosed or (hidden[0], self._hidden_from)
        del self._open[depth:]

    def handle_data(self, data: str) -> None:
        if self._open and self._open[-1][1]:
            return
        if not self._line and data.strip():
            self._line = self.getpos()[0] + data.count("\n", 0, len(data) - len(data.lstrip()))
        self._words.append(data)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def _separate(self, tag: str) -> None:
        if _BLOCK.fullmatch(tag) or (tag == "u" and not self._is_html):  # In TEI, <u> is an utterance.
            self.end_paragraph()
        elif not (self._is_known and _INLINE.fullmatch(tag)):
            self._words.append(" ")

    def end_paragraph(self) -> None:
        if self._line:
            self.finished.append((self._line, " ".join("".join(self._words).split())))
        self._words = []
        self._line = 0


def paragraphs(name: str, chunks: Iterable[str], is_html: bool) -> Iterator[tuple[int, str]]:
    """Each paragraph, with the line on which it starts. `is_html` says that it is HTML, whatever its root."""
    parser = _Parser(is_html)
    try:
        for chunk in chain(chunks, ["\n"]):  # Without the line end, the parser would hold back a last entity.
            parser.feed(_BARE_SIGN.sub("&lt;", chunk))
            yield from parser.finished
            parser.finished.clear()
    except (AssertionError, ValueError) as error:  # The parser asserts when it meets a declaration that it cannot read.
        raise InputError(f"{name}, line {parser.getpos()[0]}: the markup cannot be read ({error})") from error
    # What is left over is text, or a tag that never ends. The parser's own `close` takes quadratic time on the latter.
    parser.handle_data(parser.rawdata)
    parser.close_from(0, is_hidden=False)
    if parser.unclosed:
        tag, line = parser.unclosed
        warn(f"{name}, line {line}: <{tag}> is never closed, so text after it was left out; `verbatim` would keep it")
    parser.end_paragraph()
    yield from parser.finished

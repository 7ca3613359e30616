"""Text to tokens."""

import copy
import functools
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from sparsewords._core.errors import InputError, OptionError, warn
from sparsewords._core.options import option, yes_or_no
from sparsewords.io.documents import Document, ReadOptions
from sparsewords.io.tables import IDEOGRAPHS, UNSPACED_ALPHABETS, UNSPACED_RUN, word_lengths

# --- What in a text may point to a person: e-mail addresses, links, and long numbers such as those of phones and cards.

LONG_NUMBER = 7  # A number with so many digits is long.

_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef"  # Chinese, Japanese and Thai put no space around a link.
_PART = rf"(?:[^\W{_UNSPACED}]|[%+-])++"
_ADDRESS = rf"(?<![^\W{_UNSPACED}])(?<![%+-])(?:mailto:)?(?:{_PART}[.']){{0,8}}{_PART}[@＠]{_PART}(?:\.{_PART})++"
# A host with no scheme needs a path, and a usual ending or a digit in that. "fine.it/they" and ASP.NET/C# are no links.
_ENDINGS = "com|org|net|edu|gov|info|biz|app|dev|io|co|ly|be|gl|gg|me|tv|uk|de|fr|es|nl|ch|pl|ru|jp|cn|br|in|ca|au|eu"
_HOST = rf"(?:[A-Za-z0-9-]++\.){{1,4}}(?:(?:{_ENDINGS})(?=/[\w~@])|[a-z]{{2,4}}(?=/[A-Za-z_~-]*+\d))"
_LINK = rf"(?:(?<![A-Za-z0-9.-])(?:(?i:www)\.|{_HOST})|(?i:https?|ftp)://)[^\s<>\"|{_UNSPACED}]+"
_LINK += r"(?<![.,;:!?'”’)\]])"
_YEAR = r"(?:1[5-9]|20)\d\d"
_DATE = rf"(?:{_YEAR}[-./_][01]?\d[-./_][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./](?:{_YEAR}|\d\d(?= \d\d?:)))(?![-./]?\d)"
_YEARS = rf"{_YEAR}(?: ?[-–/] ?|[ _]){_YEAR}(?:[ _]{_YEAR})*+"
_AMOUNT = r"\d{1,3}(?:[ .]\d{3})?[ .]000[ .]000|\d{1,4}00[01] ?[-–] ?\d{1,4}(?:000|999)|0\.\d++|\d\.\d{1,8}+"
_HARMLESS = rf"{_DATE}|(?:{_YEARS}|{_AMOUNT})(?![-./_ ]?\d)"
_DIGIT = r"(?:(?:[-‐‑–./_ \u00a0]|  |\) ?| \(| [-/] )?\d)"
_START = r"(?:\b[A-Z]{2}\d\d ?(?:[A-Z]{4} ?)?|[+(])?"  # An IBAN starts with its country and its bank.
_NUMBER = rf"(?<!\d)(?:{_HARMLESS}|(?P<long_number>{_START}\d{_DIGIT}{{{LONG_NUMBER - 1},}}+))"

_LINK_OR_ADDRESS = re.compile(f"(?P<web_link>{_LINK})|(?P<email_address>{_ADDRESS})")
_ANY = re.compile(f"{_LINK_OR_ADDRESS.pattern}|{_NUMBER}")
_DIGITS = re.compile(rf"\d(?:\D{{0,3}}\d){{{LONG_NUMBER - 1}}}")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def _may_have_link(text: str) -> bool:
    """Most texts have none, and this is a hundred times as fast as looking for one."""
    return "/" in text or "@" in text or "＠" in text or "ww." in text or "WW." in text


def _may_have_details(text: str) -> bool:
    return _may_have_link(text) or bool(_DIGITS.search(text))


def without_links(text: str) -> str:
    """The text with spaces in place of its links and addresses. Its length stays."""
    return _LINK_OR_ADDRESS.sub(lambda found: " " * len(found[0]), text) if _may_have_link(text) else text


def personal_details(text: str) -> Iterator[re.Match[str]]:
    """Each one's `lastgroup` names its kind: web_link, email_address or long_number."""
    if _may_have_details(text):
        yield from (found for found in _ANY.finditer(text) if found.lastgroup)


def mask_details(text: str) -> str:
    """The text with • for each letter and digit of its addresses, links and long numbers. Its length stays."""
    pieces = []
    done = 0
    for found in personal_details(text):
        pieces += [text[done : found.start()], _LETTER_OR_DIGIT.sub("•", found[0])]
        done = found.end()
    return "".join(pieces) + text[done:]


# --- Joining the words of known phrases. `corpus/phrases.py` finds the phrases.

BREAK = ""  # This stands among tokens where punctuation stood. No phrase reaches across it.
PHRASE_ROUNDS = 2  # Each round joins pairs, so a phrase has up to four words.


def join_phrases(tokens: Iterable[str], pairs: Collection[str]) -> list[str]:
    """The tokens without breaks, and with each of the `pairs`, such as "social security", made one token."""
    for _ in range(PHRASE_ROUNDS):
        result: list[str] = []
        is_free = False
        for token in tokens:
            if is_free and f"{result[-1]} {token}" in pairs:
                result[-1] += f"_{token}"
                is_free = False
            else:
                result.append(token)
                is_free = True
        tokens = result
    return [token for token in result if token != BREAK]


# --- Finding the words in scripts that have no spaces, by ICU's dictionaries.

SPACING_SAMPLE = 200_000  # So many characters at the start of a corpus show whether its user has segmented it.
_GAP = re.compile(f"[{IDEOGRAPHS}{UNSPACED_ALPHABETS}] +(?=[{IDEOGRAPHS}{UNSPACED_ALPHABETS}])")
_OTHER_BYTES = bytes([*range(0xE0), 0xE2])


def _looks_segmented(text: str, runs: Sequence[str], most_words: float) -> bool:
    """Whether spaces part the runs, and the average run has room for no more than so many words."""
    return sum(map(word_lengths, runs)) <= most_words * len(runs) and len(_GAP.findall(text)) >= 0.4 * len(runs) > 0


def _may_be_unspaced(text: str) -> bool:
    """A quick test by the first bytes of those scripts in UTF-8, which spares most other text the search for them."""
    return bool(text.encode("utf-8", "ignore").translate(None, _OTHER_BYTES))


def _with_spaces(text: str) -> str:
    """The text with a space on each side of every word of those scripts. One call of ICU serves all their runs."""
    from icu4py.breakers import WordBreaker

    parts = UNSPACED_RUN.split(text)
    parts[1::2] = " ".join(WordBreaker("\n".join(parts[1::2]), "")).split(" \n ")
    return " ".join(parts)


# --- The tokenizer.

TokenizerLike: TypeAlias = str | Callable[[str], Iterable[str]]

MAX_TOKEN = 1000  # A token with more characters is left out of the vocabulary.

# ZWNJ and ZWJ are parts of words in Persian and in Indic scripts; geresh and gershayim, in Hebrew.
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:['_·\u05f3\u05f4\u200c\u200d]|(?<=\d)[.,](?=\d))[\p{L}\p{M}\p{N}]+)*"
_ASCII_WORD = r"[a-z0-9]+(?:(?:['_]|(?<=\d)[.,](?=\d))[a-z0-9]+)*"
# An emoji is a flag, or pictures that are joined into one. A skin tone after it makes no other word.
_PICTURE = r"(?![©®‼⁉™↔-↪▪-◾〰〽])\p{Extended_Pictographic}"
_EMOJI = rf"\p{{Regional_Indicator}}{{2}}|{_PICTURE}(?:[\ufe0f\p{{Emoji_Modifier}}]?\u200d{_PICTURE})*"
_EMOJI_ENDING = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]*")
# French, Italian and Catalan drop these words' last vowel before another.
_ELIDED = "c d j l m n s t qu jusqu lorsqu puisqu quoiqu un all coll dall dell nell sull quell quest nessun senz anch"
_AFTER_ELIDED = "|".join(rf"(?<=\b{word}')" for word in _ELIDED.split())
_ELISION = re.compile(rf"'(?=[aeiouyhà-ÿœ\d])(?:{_AFTER_ELIDED})")
_SIGN = r"[!?\p{Sc}\p{So}%]"
_PUNCTUATION = r"[^\s-]|(?<!\w)-|-(?!\w)"  # A hyphen between two words does not part them.
_WHOLE = re.compile("(?s).+")
# These are the soft hyphen, the word joiner, the byte order mark, two marks of direction and the Arabic tatweel.
_INVISIBLE = re.compile("[\u00ad\u2060\ufeff\u200e\u200f\u0640]")
_FULL_WIDTH_OR_LIGATURE = re.compile("[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")
# Posts use mathematical, letterlike and circled letters as bold and italic ones.
_STYLED = re.compile("[\U0001d400-\U0001d7ff\U0001f130-\U0001f149Ⓐ-ⓩℂℊ-ℎℐ-ℒℕℙ-ℝℤℨℬℭℯ-ℱℳℴ]")
# Slack and Discord write mentions and their own emoji so, and a workbook writes control characters so.
_CODE = re.compile(
    r"<(?:[@#][!&]?[A-Z0-9]{6,30}|![a-z]{4,8}(?:\^\w{1,30})?|a?:\w{1,32}:\d{6,30})[|>]|_x00[01][0-9A-Fa-f]_"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # These colour codes turn up in logs from a terminal.
_NOT_SPACE = re.compile("[^ \t\n\r\f\v]+")

_OWN_CUTS = {"tokens": "lists of tokens", "custom": "the tokens of a function, which is not saved with it"}
RULES = ("words", "signs", "whitespace")
# A saved model keeps the version that it was trained with. Version 1 kept the long s apart from s. Versions 1 and 2
# kept styled letters apart from plain ones, and cut links and codes into words. Up to version 3, no words were found in
# scripts without spaces, elided words were not split off, and only the rule `signs` had emoji.
VERSION = 4


@functools.cache
def _finders(rule: str, marks_breaks: bool, has_emoji: bool) -> list[Callable[[str], list[str]]]:
    """Two token finders: one for ASCII text, where the standard library is faster, and one for any text."""
    import regex

    signs = rule == "signs"
    patterns = [_ASCII_WORD + "|[!?$%]" * signs, _WORD + f"|{_EMOJI}" * has_emoji + f"|{_SIGN}" * signs]
    if marks_breaks:  # Where the group takes no part in a match, findall gives the empty string.
        patterns = [f"({pattern})|{_PUNCTUATION}" for pattern in patterns]
    return [re.compile(patterns[0]).findall, regex.compile(patterns[1]).findall]


def _folded(letter: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", letter[0])


def normalise(text: str, version: int = VERSION) -> str:
    """Lower case and NFC. NFKC would change Thai, so only Latin ligatures, wide and styled letters are folded."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if text.isascii():
        return text.lower()
    text = _FULL_WIDTH_OR_LIGATURE.sub(_folded, _INVISIBLE.sub("", text))
    if version > 1:
        text = text.replace("ſ", "s")
    if version > 2:
        text = _STYLED.sub(_folded, text)
    return unicodedata.normalize("NFC", text.replace("’", "'").replace("İ", "i").lower())


class Span(NamedTuple):
    token: str
    start: int
    end: int


class Tokenizer:
    """A named rule, which can be saved with a model, or the caller's own function, which cannot.

    - `words`: lower-cased runs of letters, marks and digits, with inner apostrophes, underscores and decimal points,
      and emoji. A run in a script without spaces is cut into its words, unless the user has done that;
    - `signs`: the same, and each `!`, `?`, `%`, currency sign and other symbol as a token;
    - `whitespace`: whatever stands between ASCII spaces, unchanged.

    A model that was trained on the caller's token lists has the rule `tokens`. That cuts text as `words` does, but
    the model's `Vocabulary` first looks for each piece of the text as it stands.

    Under the first two, links, e-mail addresses and the codes of chat programs give no token. Under any rule, a
    `private` tokenizer gives only a token that names the kind for each link, address and long number; and the words of
    each of its `phrases` are joined into one token, such as social_security.
    """

    def __init__(
        self,
        rule: TokenizerLike = "words",
        *,
        finds_phrases: bool = False,
        private: bool = False,
        verbatim: bool = False,
    ) -> None:
        if not callable(rule) and rule not in RULES:
            raise OptionError(f"`tokenizer` must be one of {', '.join(RULES)}, or a function; got {rule!r}")
        self._function = rule if callable(rule) else None
        self.name = "custom" if callable(rule) else rule
        self.version = VERSION
        self.phrases: frozenset[str] = frozenset()  # Each is two tokens with a space between them.
        self.finds_phrases = finds_phrases  # While a corpus is searched for phrases, its tokens have breaks among them.
        self.private = private
        self.is_segmented = False  # In the model's own texts, the user had put spaces between words that have none.
        self.language: str | None = None
        self.forms: dict[str, str] = {}  # A model that joins the forms of a word knows each by one of them.
        self._caution: str | None = None  # This is said once, when a text must be read unlike the model's own.
        self.verbatim = verbatim  # The model's texts were read with no repairs, and so are any new ones.

    @property
    def normalises(self) -> bool:
        """Whether its tokens are in lower case and NFC."""
        return self.name in ("words", "signs", "tokens") and self.version <= VERSION

    @property
    def repairs(self) -> bool:
        """Whether its model's texts were repaired. Under version 1 none were."""
        return self.normalises and not self.verbatim and self.version > 1

    def __call__(self, text: str) -> list[str]:
        return self.joined(self.unjoined(text))

    def unjoined(self, text: str) -> list[str]:
        """The single words. If phrases matter, there is a `BREAK` for each punctuation mark."""
        return self.of_spaced(self.spaced(text))

    def of_spaced(self, text: str) -> list[str]:
        """The same, for what `spaced` has given, or any piece of that between white space."""
        if not self.private or not _may_have_details(text):
            return self._words(self._without_codes(text))
        return [word for piece, _, kind in self._pieces(text) for word in ([kind] if kind else self._words(piece))]

    @property
    def _finds_words(self) -> bool:
        return self.normalises and self.version > 3

    def learn_spacing(self, texts: Iterable[str]) -> None:
        """See from the first of a model's own texts whether they are already segmented."""
        sample = ""
        for text in texts:
            sample += text[:SPACING_SAMPLE] + "\n"
            if len(sample) > SPACING_SAMPLE:
                break
        self.is_segmented = self._finds_words and _looks_segmented(sample, UNSPACED_RUN.findall(sample), 2)

    def with_spacing_learned(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The same documents, of which the first have been shown to `learn_spacing`."""
        rest = iter(documents)
        shown: deque[Document] = deque()  # `tee` would hold dozens of large documents at a time, all the way through.

        def texts() -> Iterator[str]:
            for document in rest:
                shown.append(document)
                yield " ".join(document.tokens or [document.text])

        self.learn_spacing(texts())
        return chain((shown.popleft() for _ in range(len(shown))), rest)

    def _needs_spaces(self, line: str) -> bool:
        """A line is taken to be like the model's own texts, unless it plainly is not."""
        if not _may_be_unspaced(line) or not (runs := UNSPACED_RUN.findall(line)):
            return False
        if not self.is_segmented:
            return len(runs) < 5 or not _looks_segmented(line, runs, 1.5)
        is_raw = max(map(word_lengths, runs)) > 5 and not _looks_segmented(line, runs, 2)
        if is_raw:
            self.warn_of_raw_text()
        return is_raw

    def spaced(self, text: str) -> str:
        """The text with spaces between its words, in whatever script they are."""
        if text.isascii() or not self._finds_words:
            return text
        lines = text.split("\n")
        raw = [number for number, line in enumerate(lines) if not line.isascii() and self._needs_spaces(line)]
        if not raw:
            return text
        for number, line in zip(raw, _with_spaces("\n".join(lines[n] for n in raw)).split("\n"), strict=True):
            lines[number] = line
        return "\n".join(lines)

    def warn_of_raw_text(self) -> None:
        if self._caution:
            warn(self._caution)
        self._caution = None

    def _without_codes(self, text: str) -> str:
        """Spaces take their place, so that every word keeps its own."""
        if self.version < 3 or not self.normalises:
            return text
        if "<" in text or "_x0" in text:
            text = _CODE.sub(lambda code: " " * len(code[0]), text)
        return text if self.private else without_links(text)

    def _pieces(self, text: str) -> Iterator[tuple[str, int, str | None]]:
        """The text in pieces, each with its start. One that must not be cut into words comes with its kind."""
        text = self._without_codes(text)
        done = 0
        for detail in personal_details(text) if self.private else ():
            yield text[done : detail.start()], done, None
            yield detail[0], detail.start(), detail.lastgroup
            done = detail.end()
        yield text[done:], done, None

    def _words(self, text: str) -> list[str]:
        if self._function:
            return list(self._function(text))
        if self.name in ("whitespace", "custom"):
            if self.name == "custom":
                self.warn_of_raw_text()
            return _NOT_SPACE.findall(text)
        if not self.normalises:
            raise InputError(self._unknown())
        text = normalise(text, self.version)
        if self.version > 3 and "'" in text:
            text = _ELISION.sub(" ", text)
        return _finders(self.name, self.finds_phrases or bool(self.phrases), self.version > 3)[not text.isascii()](text)

    def joined(self, tokens: list[str]) -> list[str]:
        return join_phrases(tokens, self.phrases) if self.phrases else tokens

    def with_phrases(self, phrases: Iterable[str]) -> "Tokenizer":
        tokenizer = copy.copy(self)
        tokenizer.phrases = frozenset(phrases)
        tokenizer.finds_phrases = False
        return tokenizer

    def _word_spans(self, text: str, origin: int) -> Iterator[Span]:
        """Where normalising moves characters, a word is placed by the piece between white space that holds it."""
        stays_in_place = self.normalises and normalise(text, self.version) == text.replace("’", "'").lower()
        for piece in (_WHOLE if stays_in_place and "İ" not in text else _NOT_SPACE).finditer(text):
            plain = normalise(piece[0], self.version) if self.normalises else piece[0]
            is_placed = len(plain) == len(piece[0])
            offset = origin + piece.start()
            end = 0
            for word in self._words(piece[0]):
                start = plain.find(word, end)
                end = start + len(word)
                first, last = (start, end) if is_placed and start >= 0 else (0, len(piece[0]))
                last += len(next(_EMOJI_ENDING.finditer(piece[0], last))[0])
                yield Span(word, offset + first, offset + last)

    def spans(self, text: str) -> list[Span]:
        """The tokens of a text, each with the characters that it came from."""
        spaced = self.spaced(text)
        words: list[Span] = []
        for piece, start, kind in self._pieces(spaced):
            words += [Span(kind, start, start + len(piece))] if kind else self._word_spans(piece, start)
        if spaced != text:  # Only spaces were added, so the other characters pair off.
            places = dict(
                zip(*([at for at, sign in enumerate(own) if sign != " "] for own in (spaced, text)), strict=True)
            )
            words = [Span(word, places[start], places[end - 1] + 1) for word, start, end in words if word]
        parts = (span for span in words if span.token)
        spans = []
        for token in self.joined([span.token for span in words]):
            first = next(parts)
            last = first
            length = len(first.token)
            while length < len(token):
                last = next(parts)
                length += 1 + len(last.token)
            spans.append(Span(token, first.start, last.end))
        return spans

    def _unknown(self) -> str:
        return (
            f"the model's tokenizer ({self.name!r}, version {self.version}) is unknown to this release, "
            "so text cannot be cut into its words; upgrade sparsewords, or pass lists of tokens"
        )

    def settings(self) -> dict[str, Any]:
        optional = {
            "phrases": sorted(self.phrases),
            "private": self.private,
            "verbatim": self.verbatim,
            "segmented": self.is_segmented,
            "language": self.language,
            "forms": [f"{form} {word}" for form, word in sorted(self.forms.items())],
        }
        return {"rule": self.name, "version": self.version} | {key: value for key, value in optional.items() if value}

    def for_token_lists(self) -> "Tokenizer":
        """What to record for a model whose words did not all come through this tokenizer."""
        return self.from_settings(self.settings() | {"rule": "tokens"}) if self.normalises else self

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Tokenizer":
        """The rule that a model was trained with. A function is not saved, so text is then cut at white space."""
        tokenizer = cls(private=settings.get("private") is True, verbatim=settings.get("verbatim") is True)
        rule = str(settings.get("rule", "words"))
        tokenizer.name = rule
        tokenizer.version = settings["version"] if isinstance(settings.get("version"), int) else 1
        if isinstance(settings.get("phrases"), list):
            tokenizer.phrases = frozenset(map(str, settings["phrases"]))
        if isinstance(settings.get("language"), str) and isinstance(forms := settings.get("forms", []), list):
            tokenizer.language = settings["language"]
            tokenizer.forms = dict(str(pair).partition(" ")[::2] for pair in forms)
        tokenizer.is_segmented = settings.get("segmented") is True
        if rule in _OWN_CUTS or tokenizer.is_segmented:
            tokenizer._caution = (
                f"the model was trained on {_OWN_CUTS.get(rule, 'text that was already segmented')}, and raw text may "
                "be cut into other words than those; cut it in the same way first"
            )
        is_known = rule in ("whitespace", "custom") or tokenizer.normalises
        if not is_known and "version" not in settings:
            warn(f"the tokenizer {rule!r} in the metadata is not one of this package's, so text is cut at white space")
            tokenizer.name = "whitespace"
        elif not is_known:
            warn(tokenizer._unknown())
        return tokenizer


def token_lines(document: Document, tokenizer: Tokenizer) -> Iterator[list[str]]:
    """The tokens of each line. The last list belongs to a line that has not ended, and may be empty."""
    if document.tokens is not None:
        yield from (document.tokens, [])
        return
    for number, line in enumerate(document.text.split("\n"), document.line):
        tokens = tokenizer(line) if line else []
        if tokenizer.name == "custom" and not all(isinstance(token, str) for token in tokens):
            raise InputError(f"{document.origin.name}, line {number}: the tokenizer returned something other than str")
        yield tokens


@dataclass(frozen=True, kw_only=True)
class TokenizerOptions(ReadOptions):
    tokenizer: TokenizerLike = option(
        "words",
        "`words`; `signs`, which keeps ! ? and %; or `whitespace`, which takes ready tokens as they are.",
        python="It may also be a function from a line to its tokens. That is not saved, so a model that is loaded "
        "again warns when it is given raw text.",
    )


@dataclass(frozen=True, kw_only=True)
class CorpusOptions(TokenizerOptions):
    phrases: bool = option(
        False,
        'Find phrases, such as "social security", and give each a vector. The model joins them in any text it reads.',
        yes_or_no,
    )

    def new_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, finds_phrases=self.phrases, verbatim=self.verbatim)

"""Text to tokens."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from sparsewords._core.errors import OptionError

TokenizerLike: TypeAlias = str | Callable[[str], Iterable[str]]

MAX_TOKEN = 1000  # characters

# ZWNJ and ZWJ are parts of words in Persian and in Indic scripts; geresh and gershayim, in Hebrew.
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:['_·\u05f3\u05f4\u200c\u200d]|(?<=\d)[.,](?=\d))[\p{L}\p{M}\p{N}]+)*"
_ASCII_WORD = r"[a-z0-9]+(?:(?:['_]|(?<=\d)[.,](?=\d))[a-z0-9]+)*"
_SIGN = r"[!?\p{Sc}\p{So}%]"
_INVISIBLE = re.compile("[\u00ad\u2060\ufeff\u200e\u200f\u0640]")  # soft hyphen, joiner, marks of direction, tatweel
_FULL_WIDTH_OR_LIGATURE = re.compile("[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # as in a terminal's logs
_NOT_SPACE = re.compile("[^ \t\n\r\f\v]+")

RULES = ("words", "signs", "whitespace")


@functools.cache
def _finders(rule: str) -> tuple[Callable[[str], list[str]], Callable[[str], list[str]]]:
    """For ASCII text, where the standard library is faster, and for any text."""
    import regex

    signs = rule == "signs"
    return re.compile(_ASCII_WORD + "|[!?$%]" * signs).findall, regex.compile(_WORD + f"|{_SIGN}" * signs).findall


def normalise(text: str) -> str:
    """Lower case and NFC. NFKC would change Thai, so only Latin ligatures and full-width forms are folded."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if text.isascii():
        return text.lower()
    text = _FULL_WIDTH_OR_LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text.replace("’", "'").replace("İ", "i").lower())


class Tokenizer:
    """A named rule, which can be saved with a model, or the caller's own function, which cannot.

    - `words`: lower-cased runs of letters, marks and digits, with inner apostrophes, underscores and decimal points;
    - `signs`: the same, and each `!`, `?`, `%`, currency sign and emoji as a token;
    - `whitespace`: whatever stands between ASCII spaces, unchanged.
    """

    def __init__(self, rule: TokenizerLike = "words") -> None:
        if not callable(rule) and rule not in RULES:
            raise OptionError(f"tokenizer must be one of {', '.join(RULES)}, or a function; got {rule!r}")
        self._function = rule if callable(rule) else None
        self.name = "custom" if callable(rule) else rule

    def __call__(self, text: str) -> list[str]:
        if self._function:
            return list(self._function(text))
        if self.name == "whitespace":
            return _NOT_SPACE.findall(text)
        return _finders(self.name)[not text.isascii()](normalise(text))

    def settings(self) -> dict[str, Any]:
        return {"rule": self.name, "version": 1}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any] | None) -> "Tokenizer":
        """The rule that a model was trained with. A function is not saved, so its place is taken by `whitespace`."""
        rule = (settings or {}).get("rule", "words")
        return cls(rule if rule in RULES else "whitespace")

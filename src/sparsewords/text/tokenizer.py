"""Text to tokens."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from sparsewords._core.errors import InputError, OptionError, warn

TokenizerLike: TypeAlias = str | Callable[[str], Iterable[str]]

MAX_TOKEN = 1000  # A token with more characters is left out of the vocabulary.

# ZWNJ and ZWJ are parts of words in Persian and in Indic scripts; geresh and gershayim, in Hebrew.
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:['_·\u05f3\u05f4\u200c\u200d]|(?<=\d)[.,](?=\d))[\p{L}\p{M}\p{N}]+)*"
_ASCII_WORD = r"[a-z0-9]+(?:(?:['_]|(?<=\d)[.,](?=\d))[a-z0-9]+)*"
_SIGN = r"[!?\p{Sc}\p{So}%]"
# These are the soft hyphen, the word joiner, the byte order mark, two marks of direction and the Arabic tatweel.
_INVISIBLE = re.compile("[\u00ad\u2060\ufeff\u200e\u200f\u0640]")
_FULL_WIDTH_OR_LIGATURE = re.compile("[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # These colour codes turn up in logs from a terminal.
_NOT_SPACE = re.compile("[^ \t\n\r\f\v]+")

RULES = ("words", "signs", "whitespace")
VERSION = 2  # Version 1 kept the long s apart from s. A saved model keeps the version that it was trained with.


@functools.cache
def _finders(rule: str) -> tuple[Callable[[str], list[str]], Callable[[str], list[str]]]:
    """Two token finders: one for ASCII text, where the standard library is faster, and one for any text."""
    import regex

    signs = rule == "signs"
    return re.compile(_ASCII_WORD + "|[!?$%]" * signs).findall, regex.compile(_WORD + f"|{_SIGN}" * signs).findall


def normalise(text: str, version: int = VERSION) -> str:
    """Lower case and NFC. NFKC would change Thai, so only Latin ligatures and full-width forms are folded."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if text.isascii():
        return text.lower()
    text = _FULL_WIDTH_OR_LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _INVISIBLE.sub("", text))
    if version > 1:
        text = text.replace("ſ", "s")
    return unicodedata.normalize("NFC", text.replace("’", "'").replace("İ", "i").lower())


class Tokenizer:
    """A named rule, which can be saved with a model, or the caller's own function, which cannot.

    - `words`: lower-cased runs of letters, marks and digits, with inner apostrophes, underscores and decimal points;
    - `signs`: the same, and each `!`, `?`, `%`, currency sign and emoji as a token;
    - `whitespace`: whatever stands between ASCII spaces, unchanged.

    A model that was trained on the caller's token lists has the rule `tokens`. That cuts text as `words` does, but
    the model's `Vocabulary` first looks for each piece of the text as it stands.
    """

    version = 1  # This is what a tokenizer that was pickled with no version has.

    def __init__(self, rule: TokenizerLike = "words") -> None:
        if not callable(rule) and rule not in RULES:
            raise OptionError(f"`tokenizer` must be one of {', '.join(RULES)}, or a function; got {rule!r}")
        self._function = rule if callable(rule) else None
        self.name = "custom" if callable(rule) else rule
        self.version = VERSION

    @property
    def normalises(self) -> bool:
        """Whether its tokens are in lower case and NFC."""
        return self.name in ("words", "signs", "tokens") and self.version <= VERSION

    def __call__(self, text: str) -> list[str]:
        if self._function:
            return list(self._function(text))
        if self.name == "whitespace":
            return _NOT_SPACE.findall(text)
        if not self.normalises:
            raise InputError(self._unknown())
        return _finders(self.name)[not text.isascii()](normalise(text, self.version))

    def _unknown(self) -> str:
        return (
            f"the model's tokenizer ({self.name!r}, version {self.version}) is unknown to this release, "
            "so text cannot be cut into its words; upgrade sparsewords, or pass lists of tokens"
        )

    def settings(self) -> dict[str, Any]:
        return {"rule": self.name, "version": self.version}

    def for_token_lists(self) -> "Tokenizer":
        """What to record for a model whose words did not all come through this tokenizer."""
        return self.from_settings(self.settings() | {"rule": "tokens"}) if self.normalises else self

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Tokenizer":
        """The rule that a model was trained with. A function is not saved, so its place is taken by `whitespace`."""
        tokenizer = cls()
        rule = str(settings.get("rule", "words"))
        tokenizer.name = "whitespace" if rule == "custom" else rule
        tokenizer.version = settings["version"] if isinstance(settings.get("version"), int) else 1
        if tokenizer.name != "whitespace" and not tokenizer.normalises and "version" not in settings:
            warn(f"the tokenizer {rule!r} in the metadata is not one of this package's, so text is cut at white space")
            tokenizer.name = "whitespace"
        elif tokenizer.name != "whitespace" and not tokenizer.normalises:
            warn(tokenizer._unknown())
        return tokenizer

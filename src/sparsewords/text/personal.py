"""What in a text may point to a person: e-mail addresses, links, and long numbers such as those of phones and cards."""

import re

LONG_NUMBER = 7  # A number with so many digits is long.

_MAILBOX = "A-Za-z0-9À-ÖØ-öø-ɏЀ-ӿ_%+-"
_PART = f"[{_MAILBOX}]++"
_ADDRESS = rf"(?<![{_MAILBOX}])(?:mailto:)?(?:{_PART}[.']){{0,8}}{_PART}@{_PART}(?:\.{_PART})++"
# A host with no scheme needs a path and a usual ending, or "fine.it/they" would be a link.
_HOST = r"(?:[a-z0-9-]++\.){1,4}(?:com|org|net|edu|gov|io|co|ly|be|gl|gg|me|tv|uk|de|fr|ru|jp|cn|br|in|ca|au|eu)(?=/\w)"
# Chinese, Japanese and Thai put no space after a link.
_LINK = rf"(?i:(?<![a-z0-9.-])(?:www\.|{_HOST})|(?:https?|ftp)://)[^\s<>\"\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef]+"
_LINK += r"(?<![.,;:!?'”’)\]])"
_YEAR = r"(?:1[5-9]|20)\d\d"
_HARMLESS = (  # Dates, runs of years, round sums and fractions.
    rf"(?:{_YEAR}[-.][01]?\d[-.][0-3]?\d|[0-3]?\d[-.][0-3]?\d[-.]{_YEAR})(?![-.]?\d)"
    rf"|(?:{_YEAR}(?: ?[-–] ?| ){_YEAR}(?: {_YEAR})*+|\d{{1,3}}(?:[ .]\d{{3}})?[ .]000[ .]000|\d\.\d++)(?![-. ]?\d)"
)
_DIGIT = r"(?:(?:[-‐‑–. \u00a0]|\) ?| \(| - )?\d)"
_NUMBER = rf"(?<!\d)(?<!\d,)(?:(?P<harmless>{_HARMLESS})|[+(]?\d{_DIGIT}{{{LONG_NUMBER - 1},}}+)"

_SIGN_OF_LINK = re.compile(r"://|[wW]\.|\.[a-zA-Z]{2,3}/")
_LINKS = re.compile(_LINK)
_ADDRESSES = re.compile(_ADDRESS)
_NUMBERS = re.compile(_NUMBER)
_LETTER_OR_DIGIT = re.compile(r"\w")


def masked(text: str) -> str:
    """The text with • for each letter and digit of its addresses, links and long numbers. Its length stays."""

    def dots(found: re.Match[str]) -> str:
        return found[0] if found.lastgroup == "harmless" else _LETTER_OR_DIGIT.sub("•", found[0])

    return _NUMBERS.sub(dots, _ADDRESSES.sub(dots, _LINKS.sub(dots, text)))

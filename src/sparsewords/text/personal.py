"""What in a text may point to a person: e-mail addresses, links, and long numbers such as those of phones and cards."""

import re
from collections.abc import Iterator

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


def without_links(text: str) -> str:
    """The text with spaces in place of its links and addresses. Its length stays."""
    return _LINK_OR_ADDRESS.sub(lambda found: " " * len(found[0]), text) if _may_have_link(text) else text


def details(text: str) -> Iterator[re.Match[str]]:
    """Each one's `lastgroup` names its kind: web_link, email_address or long_number."""
    if _may_have_link(text) or _DIGITS.search(text):
        yield from (found for found in _ANY.finditer(text) if found.lastgroup)


def masked(text: str) -> str:
    """The text with • for each letter and digit of its addresses, links and long numbers. Its length stays."""
    pieces = []
    done = 0
    for found in details(text):
        pieces += [text[done : found.start()], _LETTER_OR_DIGIT.sub("•", found[0])]
        done = found.end()
    return "".join(pieces) + text[done:]

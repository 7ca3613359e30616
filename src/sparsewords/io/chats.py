"""Chat logs as tables, such as those of WhatsApp and IRC. Each message starts with a time and a sender."""

import re
from collections.abc import Iterator

from sparsewords.io.decoding import Text

KIND = "chat"

_DAY = r"\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}\.?"
_CLOCK = r"(?:[^\W\d]{1,3} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_MESSAGE = re.compile(
    rf"\u200e?(?:\[?(?P<date>{_DAY},?[ T]{_CLOCK}|{_CLOCK}, {_DAY})\]?|\[{_CLOCK}\]|{_CLOCK}(?=\s+(?:<|From )))"
    r"(?: [-–])?\s+(?:<(?P<nick>[^<>]{1,40})> ?|(?P<sender>[^:]{1,60}):(?: |$))?(?P<text>.*)"
)
# What the program wrote itself: in angle brackets, after an invisible mark, or as a file's name.
_NOTICE = re.compile(
    r"^\u200e.*|<[^<>\d@:]{5,40}>$|^[\w-]+\.\w{3,4} \([^()]{5,30}\)$|^(This message was deleted|null)$"
)


def recognises(text: Text) -> bool:
    lines = [line for line in text.start.split("\n")[:100] if line.strip()]
    stamped = list(filter(None, (_MESSAGE.match(line[:300]) for line in lines)))
    senders = sum(bool(found["nick"] or found["sender"]) for found in stamped)
    is_regular = senders > max(1, len(stamped) / 2) and len(stamped) >= len(lines) / 5
    return is_regular and any(map(_MESSAGE.match, lines[:2]))


def rows(text: Text) -> Iterator[tuple[int, dict[str, str]]]:
    """A line with no time goes on with the message above it. One with no sender is the program's, and has no text."""
    first = 1
    row = {"date": "", "sender": "", "text": ""}
    lines: list[str] = []
    for number, line in enumerate(text.lines(), 1):
        if not (found := _MESSAGE.match(line)):
            lines.append(line)
            continue
        if any(row.values()) or any(lines):
            yield first, row | {"text": "\n".join(lines).strip()}
        first = number
        row = {"date": found["date"] or "", "sender": found["nick"] or found["sender"] or "", "text": ""}
        lines = [_NOTICE.sub("", found["text"])] if row["sender"] else []
    yield first, row | {"text": "\n".join(lines).strip()}

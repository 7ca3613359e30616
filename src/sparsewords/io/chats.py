"""Chat logs as tables, such as those of WhatsApp and IRC. Each message starts with a time and a sender."""

import re
from collections.abc import Iterator

from sparsewords.io.decoding import Text

KIND = "chat"

_DAY = r"\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}\.?"
_CLOCK = r"(?:[^\W\d]{1,3} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_MESSAGE = re.compile(
    rf"\u200e?(?:\[?(?P<date>{_DAY},?[ T]{_CLOCK}|{_CLOCK}, {_DAY})\]?|\[{_CLOCK}\]|{_CLOCK}(?=\s+(?:<|From )))"
    r"(?P<dash> [-–])?\s+(?:<(?P<nick>[^<>]{1,40})> ?|(?P<sender>[^:\s]{1,30}+(?: [^:\s]{1,30}+){0,4}):(?: |$))?"
    r"(?P<text>.*)"
)
# What WhatsApp wrote itself: in angle brackets, after an invisible mark, as a file's name, or for a deleted message.
_NOTICE = re.compile(
    r"^(?:\u200e.*|<[^<>]{5,40}>|[\w-]+\.\w{3,4} \([^()]{5,30}\)|null"
    r"|This message was deleted|You deleted this message"
    r"|Diese Nachricht wurde gelöscht|Ce message a été supprimé|Se eliminó este mensaje|Mensagem apagada)\.?$"
    r"|\u200e?<This message was edited>$"
)


def recognises(text: Text) -> bool:
    """A diary has times too, and colons. But what stands before its colons does not come again, as senders do."""
    lines = [line for line in text.start.split("\n")[:200] if line.strip()]
    stamped = list(filter(None, (_MESSAGE.match(line[:300]) for line in lines)))
    senders = [sender for found in stamped if (sender := found["nick"] or found["sender"])]
    is_regular = len(senders) > len(stamped) / 2 and len(stamped) >= len(lines) / 5
    return is_regular and len(set(senders)) <= 0.7 * len(senders) and any(map(_MESSAGE.match, lines[:2]))


def rows(text: Text) -> Iterator[tuple[int, dict[str, str]]]:
    """A line with no time goes on with the message above it. In WhatsApp, one with no sender is a notice."""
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
        lines = [_NOTICE.sub("", found["text"])] if row["sender"] or not found["dash"] else []
    yield first, row | {"text": "\n".join(lines).strip()}

"""Mail and chat logs as tables, with a row for each message."""

import email
import email.policy
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage, Message
from itertools import islice

import webencodings

from sparsewords._core.errors import InputError, listing, plural, warn
from sparsewords.io import markup
from sparsewords.io.streams import Stream, Text
from sparsewords.io.tables import Table, from_objects

# --- E-mail.

COLUMNS = ("Date", "From", "Subject")

# In a mailbox, a message starts with such a line, above a header. A sentence may start with "From" too.
_ENVELOPE = re.compile(r"From (?:\S+ .{0,40}\d\d:\d\d.*|\S*\s*)\n[\w-]+:")
_PREFIXES = re.compile(r"(?i)^(?:\s*(?:re|aw|sv|fwd?|wg|tr)(?:\[\d+\])? ?:)+")
_FORWARDED = re.compile(r"(?i)\s*(?:fwd?|wg|tr) ?:")
_QUOTED_LINES = re.compile(r"(?m)^>.*\n?")
_WHO_WROTE = re.compile(r"(?m)^(?:On .{0,200}\n)?(?=.{0,300}(?:@|wrote|writes|schrieb|écrit)).{1,300}[:：] *\n+(?=>)")
# Outlook quotes with no marks, below a few headers. A line of two hyphens and a space starts a signature.
_EARLIER_MESSAGE = re.compile(
    r"(?ms)^(?:-{3,}+[^-\n]{5,40}-{3,}+\s++)?(?:From|Von|De|Van|Da|От) ?: .{1,400}?"
    r"\s(?:Subject|Betreff|Objet|Asunto|Assunto|Onderwerp|Oggetto|Тема) ?:.*"
)
_SIGNATURE = re.compile(r"(?ms)^-- \n.{0,1000}+\Z")


def _messages(stream: Stream) -> Iterator[tuple[int, bytes]]:
    """Each message with its first line. Latin-1 stands for the bytes, so that any kind of line end is understood."""
    is_mailbox = stream.head.removeprefix(b"\xef\xbb\xbf").startswith(b"From ")
    lines: list[str] = []
    first = 1
    for number, line in enumerate(io.TextIOWrapper(io.BufferedReader(stream), "latin-1"), 1):
        if is_mailbox and len(lines) > 1 and _ENVELOPE.match(lines[-1] + line):
            yield first, "".join(lines[:-1]).encode("latin-1")
            lines = lines[-1:]
            first = number - 1
        is_escaped = is_mailbox and line.startswith(">From ")
        lines.append(line[is_escaped:] if lines else line.removeprefix("\xef\xbb\xbf"))
    yield first, "".join(lines).encode("latin-1")


def _lines_of_page(where: str, page: str) -> Iterator[str]:
    """The paragraphs of HTML, with > before those that are quoted, as in plain text."""
    depth = 0
    for part in re.split(r"(?i)(</?blockquote\b[^<>]*>)", page):
        depth += (part[:11].lower() == "<blockquote") - (part[:12].lower() == "</blockquote")
        yield from ("> " * (depth > 0) + text for _, text in markup.paragraphs(where, [part], is_html=True))


def _decoded(where: str, part: Message, encoding: str | None) -> str:
    """A charset's label means what it does to a browser. With no useful label, the bytes are read as a file's are."""
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    label = part.get_content_charset("")
    known = None if encoding or "ascii" in label else webencodings.lookup(label)
    if known and known.name not in ("utf-8", "replacement"):
        text = known.codec_info.decode(data, "replace")[0].replace("\r\n", "\n")
    else:
        text = Text(Stream(where, io.BytesIO(data)), encoding).whole("split it")
    return "\n".join(_lines_of_page(where, text)) if part.get_content_subtype() == "html" else str(text)


def _body(where: str, part: Message, encoding: str | None) -> str:
    """Every text that a mail program would show. Of alternatives, that is the first with anything in it."""
    if part.get_content_disposition() == "attachment":
        return ""
    if not part.is_multipart():  # A message whose parts cannot be found is read whole.
        return _decoded(where, part, encoding) if part.get_content_maintype() in ("text", "multipart") else ""
    inner = (_body(where, each, encoding) for each in part.get_payload() if isinstance(each, Message))
    texts = (text for text in inner if text.strip())
    return next(texts, "") if part.get_content_subtype() == "alternative" else "\n\n".join(texts)


def _is_document(part: EmailMessage) -> bool:
    """Whether it is an attachment that may hold prose, unlike a picture or a signature."""
    kind = f"{part.get_content_type()} {part.get_filename('')}".lower()
    return part.is_attachment() and bool(re.search(r"^(text|message)/|pdf|word|\.(docx?|odt|rtf|txt)$", kind))


def _mail_rows(stream: Stream, encoding: str | None) -> Iterator[tuple[int, dict[str, str]]]:
    """A message's text is its subject and its body, less its signature and what it quotes from earlier ones."""
    attached = []
    replies = []
    for line, data in _messages(stream):
        where = f"{stream.name}, line {line}"
        try:
            message = email.message_from_bytes(data, policy=email.policy.default)
            row = {name: str(message.get(name, "")) for name in COLUMNS}
            body = _body(where, message, encoding)
            parts = filter(_is_document, islice(message.walk(), 1, None))
            attached += [part.get_filename() or part.get_content_type() for part in parts]
        except InputError:
            raise
        except Exception as error:  # Some headers break the parser.
            raise InputError(f"{where}: the message cannot be read ({error})") from error
        is_reply = "In-Reply-To" in message or _PREFIXES.match(row["Subject"]) or _WHO_WROTE.search(body)
        if is_reply and not _FORWARDED.match(row["Subject"]):
            own = _QUOTED_LINES.sub("", _WHO_WROTE.sub("", _EARLIER_MESSAGE.sub("", body)))
            replies += [where] * (own != body)
            body = own
        yield line, row | {"text": f"{_PREFIXES.sub('', row['Subject']).strip()}\n\n{_SIGNATURE.sub('', body)}"}
    if replies:
        warn(f"{replies[0]}: left out the earlier messages that are quoted in {plural(len(replies), 'answer')}")
    if attached:
        warn(f"{stream.name}: skipped {plural(len(attached), 'attachment')} ({listing(attached, 3)})")


def mail_table(stream: Stream, encoding: str | None) -> Table:
    return replace(
        from_objects(stream.name, "e-mail", _mail_rows(stream, encoding)), own_text=("text",), hidden=("Subject",)
    )


# --- Chat logs, such as those of WhatsApp and IRC. Each message starts with a time and a sender.

_DAY = r"\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}\.?"
_CLOCK = r"(?:[^\W\d]{1,3} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
CHAT_MESSAGE = re.compile(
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


def _chat_rows(text: Text) -> Iterator[tuple[int, dict[str, str]]]:
    """A line with no time goes on with the message above it. In WhatsApp, one with no sender is a notice."""
    first = 1
    row = {"date": "", "sender": "", "text": ""}
    lines: list[str] = []
    for number, line in enumerate(text.lines(), 1):
        if not (found := CHAT_MESSAGE.match(line)):
            lines.append(line)
            continue
        if any(row.values()) or any(lines):
            yield first, row | {"text": "\n".join(lines).strip()}
        first = number
        row = {"date": found["date"] or "", "sender": found["nick"] or found["sender"] or "", "text": ""}
        lines = [_NOTICE.sub("", found["text"])] if row["sender"] or not found["dash"] else []
    yield first, row | {"text": "\n".join(lines).strip()}


def chat_table(text: Text) -> Table:
    return replace(from_objects(text.name, "chat", _chat_rows(text)), own_text=("text",))

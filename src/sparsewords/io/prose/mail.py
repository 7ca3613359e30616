"""The subjects and bodies of e-mail: one message, or a mailbox of them."""

import email
import email.policy
import io
import re
from collections.abc import Iterator
from email.message import EmailMessage, Message
from itertools import islice

from sparsewords._core.errors import InputError, OptionError, listing, plural, warn
from sparsewords.io.decoding import Text
from sparsewords.io.prose import markup
from sparsewords.io.streams import Stream

_ENVELOPE = re.compile(rb"From \S+ .{0,40}\d\d:\d\d")  # In a mailbox, this line starts each message.
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*){2,}")
_SIGN = re.compile(rb"(?im)^(Message-ID|MIME-Version|Received|Return-Path):")


def recognises(stream: Stream) -> bool:
    """A .txt file is not taken for mail, as one that starts with a message may go on with any other text."""
    headers = _HEADERS.match(stream.head)
    if not headers or stream.suffix == ".txt":
        return False
    return stream.suffix in (".eml", ".mbox") or bool(
        _SIGN.search(headers[0]) and re.search(rb"(?im)^From:", headers[0])
    )


def _messages(stream: Stream) -> Iterator[tuple[int, bytes]]:
    is_mailbox = bool(_ENVELOPE.match(stream.head))
    lines: list[bytes] = []
    first = 1
    for number, line in enumerate(io.BufferedReader(stream), 1):
        if is_mailbox and lines and not lines[-1].strip() and _ENVELOPE.match(line):
            yield first, b"".join(lines)
            lines = []
            first = number
        lines.append(line if lines else line.removeprefix(b"\xef\xbb\xbf"))
    yield first, b"".join(lines)


def _decoded(where: str, part: Message, encoding: str | None) -> str:
    """A part's own word for its charset is often wrong, so the text is read as a file of those bytes would be."""
    payload = part.get_payload(decode=True)
    stream = Stream(where, io.BytesIO(payload if isinstance(payload, bytes) else b""))
    charset = part.get_content_charset("us-ascii")
    text = Text(stream, encoding or (None if charset in ("us-ascii", "utf-8") else charset)).whole("split it")
    if part.get_content_subtype() != "html":
        return text
    return "\n".join(paragraph for _, paragraph in markup.paragraphs(where, [text], is_html=True))


def _body(where: str, part: Message, encoding: str | None) -> str:
    """Every text that a mail program would show. Of alternatives, that is the first with anything in it."""
    if part.get_content_disposition() == "attachment":
        return ""
    if not part.is_multipart():  # A message whose parts cannot be found is read whole.
        return _decoded(where, part, encoding) if part.get_content_maintype() in ("text", "multipart") else ""
    inner = (_body(where, each, encoding) for each in part.get_payload() if isinstance(each, Message))
    texts = (text for text in inner if text.strip())
    return next(texts, "") if part.get_content_subtype() == "alternative" else "\n\n".join(texts)


def messages(stream: Stream, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Each message's subject and body, with the line on which the message starts."""
    attached = []
    for line, data in _messages(stream):
        where = f"{stream.name}, line {line}"
        try:
            message = email.message_from_bytes(data, policy=email.policy.default)
            text = f"{message.get('Subject', '')}\n\n{_body(where, message, encoding)}"
            attached += [
                part.get_filename() or part.get_content_type()
                for part in islice(message.walk(), 1, None)
                if _is_document(part)
            ]
        except OptionError as error:
            raise InputError(f"{where}: {error}") from error
        except InputError:
            raise
        except Exception as error:  # An unknown charset, or a header that breaks the parser.
            raise InputError(f"{where}: the message cannot be read ({error})") from error
        yield line, text
    if attached:
        warn(f"{stream.name}: skipped {plural(len(attached), 'attachment')} ({listing(attached, 3)})")


def _is_document(part: EmailMessage) -> bool:
    """Whether it is an attachment that may hold prose, unlike a picture or a signature."""
    kind = f"{part.get_content_type()} {part.get_filename('')}".lower()
    return part.is_attachment() and bool(re.search(r"^(text|message)/|pdf|word|\.(docx?|odt|rtf|txt)$", kind))

"""word2vec's binary format: a text header, then for each row a word, a space, float32 values and perhaps a newline."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from sparsewords._core.errors import InputError, excerpt, plural, warn
from sparsewords._core.matrices import Rows, blocks, compact
from sparsewords.io.outputs import atomic_file
from sparsewords.io.streams import PathLike, Stream
from sparsewords.vectors.formats.exchange import (
    MAX_WORD_BYTES,
    GrowingMatrix,
    Header,
    check_row_count,
    check_words,
    parse_header,
)

_HEADER = re.compile(rb"[0-9]{1,30} [0-9]{1,30} ?\r?\n")
_NUMBER = re.compile(rb"[-+.,0-9]+([eE][-+]?[0-9]+)?")
_CHUNK_BYTES = 1 << 22


def _is_text(body: bytes, count: int) -> bool:
    """Whether it has so many lines, and they end in numbers. Under `index:value`, a word may stand alone."""
    rows = [fields for line in body.splitlines() if (fields := line.split())]
    ends = [fields[-1].split(b":")[-1] for fields in rows if len(fields) > 1]
    return len(rows) == count and bool(ends) and all(map(_NUMBER.fullmatch, ends))


def recognises(head: bytes) -> bool:
    """A header, and after the first word something that is not numbers written out."""
    if not (header := _HEADER.match(head)):
        return False
    body = head[header.end() :]
    count, dim = map(int, header[0].split())
    first_row = re.split(rb"[\r\n]", body.lstrip(b"\r\n"), maxsplit=1)[0].split()
    numbers = first_row[1:][-dim:][:1000]
    if len(first_row) > min(dim, 1000) and all(_NUMBER.fullmatch(field) for field in numbers):
        return False
    if re.search(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]", body):
        return True
    # Small files may have no control byte by chance. Then rows of the binary length must end where the file does.
    at = 0
    while 0 < (end := body.find(b" ", at + 1)) < len(body) - 4 * dim:
        at = end + 1 + 4 * dim
    return at > 0 and body[at:] in (b"", b"\n") and not _is_text(body, count)


def _batches(stream: Stream, header: Header, wanted: int | None) -> Iterator[tuple[list[bytes], list[bytes]]]:
    size = 4 * header.dim
    data = b""
    found = 0
    while chunk := stream.read(max(_CHUNK_BYTES, size)):
        data = data + chunk
        at = 0
        words = []
        values = []
        while found != wanted and 0 <= (end := data.find(b" ", at + 1, at + MAX_WORD_BYTES)) < len(data) - size:
            words.append(data[at:end].lstrip(b"\n"))
            values.append(data[end + 1 : end + 1 + size])
            at = end + 1 + size
            found = found + 1
        yield words, values
        data = data[at:]
        if found == wanted:
            return
        if len(data) >= MAX_WORD_BYTES and b" " not in data[1:MAX_WORD_BYTES]:
            raise InputError(
                f"{stream.name}, row {found + 1}: a word of more than {MAX_WORD_BYTES:,} bytes; the file is damaged"
            )
    if data.strip(b"\r\n"):
        raise InputError(f"{stream.name}: the file ends inside row {found + 1:,} of {header.rows:,}; is it truncated?")


def read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[list[str], Rows]:
    """Its words are always UTF-8, whatever the `encoding`."""
    line = stream.read(stream.head.index(b"\n") + 1)
    header = parse_header(stream.name, line.decode())
    assert header is not None
    matrix = GrowingMatrix(stream.name, header.dim, min(header.rows, limit or header.rows))
    words: list[str] = []
    invalid = []
    for raw_words, values in _batches(stream, header, limit):
        batch = np.frombuffer(b"".join(values), "<f4").reshape(-1, header.dim)
        start = len(words)
        for raw in raw_words:
            words.append(word := raw.decode("utf-8", "replace"))
            if "\ufffd" in word and word.encode() != raw:
                invalid.append(len(words))
        if not (finite := np.isfinite(batch).all(axis=1)).all():
            row = start + int(finite.argmin())
            raise InputError(f"{stream.name}, row {row + 1}: the word {excerpt(words[row])} has a non-finite value")
        matrix.add(batch)
    check_row_count(stream.name, header, len(words), limit)
    if invalid:
        warn(
            f"{stream.name}, row {invalid[0]}: {plural(len(invalid), 'word')} not valid UTF-8; bad bytes became U+FFFD"
        )
    return words, compact(matrix.finish())


def write(path: PathLike, words: Sequence[str], rows: Rows) -> None:
    check_words(words, "word2vec-binary")
    remaining = iter(words)
    with atomic_file(path) as file:
        file.write(b"%d %d\n" % rows.shape)
        for block in blocks(rows):
            file.write(b"".join(next(remaining).encode() + b" " + row.tobytes() + b"\n" for row in block.astype("<f4")))

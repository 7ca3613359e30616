"""Telling apart the layouts of vectors as text: word2vec's, GloVe's, a data frame's, and index:value."""

from itertools import chain, islice

from sparsewords._core.errors import InputError, excerpt
from sparsewords._core.rows import Rows
from sparsewords.io.cells import is_number
from sparsewords.io.decoding import Text
from sparsewords.io.kinds import kind_of, refusal
from sparsewords.io.prose import markup
from sparsewords.io.streams import Stream
from sparsewords.vectors.formats import data_frames, index_value, text_vectors
from sparsewords.vectors.formats.exchange import parse_header


def read(stream: Stream, limit: int | None, encoding: str | None) -> tuple[str, tuple[list[str], Rows]]:
    """The layout's name, with the words and their rows."""
    name = stream.name
    if kind := kind_of(stream.head):
        raise InputError(f"{name}: {refusal(kind, 'word vectors')}")
    text = Text(stream, encoding)
    if markup.recognises(text.start, ""):
        raise InputError(f"{name}: this is an HTML or XML page, not word vectors; a download may have failed")
    lines = ((number, line) for number, line in enumerate(text.lines(), 1) if line.strip(" \t,;"))
    start = list(islice(lines, 20))
    if not start:
        raise InputError(f"{name}: the file is empty")
    if header := parse_header(name, start[0][1]):
        start = start[1:]
    sample = [line for _, line in start]
    if not sample or index_value.recognises(sample):
        return "index:value", index_value.read(name, chain(start, lines), header, limit)
    if not header and (frame := data_frames.recognise(sample)):
        plain = data_frames.plain_lines(name, frame, chain(start[frame.has_header :], lines))
        return "glove", text_vectors.read(name, plain, None, "\t", frame.dim, limit)
    separator, dim = text_vectors.layout(sample)
    if dim == 0:
        raise InputError(
            f"{name}, line {start[0][0]}: not word vectors; expected a word and then numbers, got {excerpt(sample[0])}"
        )
    firsts = [line.split(separator)[0] for line in sample]
    all_values = all(map(is_number, firsts)) and (len(set(firsts)) < len(firsts) or "." in "".join(firsts))
    if not header and separator != " " and all_values:
        raise InputError(f"{name}: rows of numbers with no words, as in an export for the projector, cannot be read")
    if not header and text_vectors.COLUMN_NAMES.match(sample[0]):
        start = start[1:]
    rows = text_vectors.read(name, chain(start, lines), header, separator, header.dim if header else dim, limit)
    return "word2vec" if header else "glove", rows

"""Texts to be labelled: the rows of a table, or the lines of a plain file. No row is ever skipped."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from sparsewords.files import tables
from sparsewords.files.decoding import Text
from sparsewords.files.streams import Stream
from sparsewords.text.labelled import LABEL_NAMES, is_fasttext, split_fasttext


class Sheet(NamedTuple):
    header: list[str]
    text_column: int
    rows: Iterator[list[str]]


def read_sheet(stream: Stream, text_column: str | None, encoding: str | None) -> Sheet:
    names = [text_column] if text_column else (*tables.TEXT_NAMES, *LABEL_NAMES)
    if tables.is_typed_table(stream):
        return _from_table(tables.open_table(stream, names=names), text_column)
    lines = Text(stream, encoding).lines()
    start = list(islice(lines, 50))
    lines = chain(start, lines)
    if is_fasttext(start):
        return Sheet(["label", "text"], 1, ([" ".join(labels), text] for labels, text in map(split_fasttext, lines)))
    headers = [[cell.strip('" ').casefold() for cell in re.split("[\t,;|]", line)] for line in start[:10]]
    has_header = any(len(cells) > 1 and "text" in cells for cells in headers) or any(
        set(cells) & set(tables.TEXT_NAMES) and all(len(cell.split()) < 3 for cell in cells) and len(cells) > 1
        for cells in headers[:1]
    )
    is_table = text_column or has_header or stream.suffix in tables.TABLE_SUFFIXES or tables.is_json(start)
    if is_table and "".join(start).strip():
        return _from_table(tables.table_from_lines(stream.name, lines, names), text_column)
    return Sheet(["text"], 0, ([line] for line in lines))


def _from_table(table: tables.Table, text_column: str | None) -> Sheet:
    column = table.text_column(text_column)
    table.settle_header(column)
    return Sheet(table.header, column, (cells for _, cells in table.rows(keep_blank=True)))

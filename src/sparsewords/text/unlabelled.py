"""Texts to be labelled: the rows of a table, or the lines of a plain file. No row is ever skipped."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from sparsewords.io import delimited, tables
from sparsewords.io.decoding import Text
from sparsewords.io.streams import Stream
from sparsewords.text.labelled import LABEL_NAMES, is_fasttext, split_fasttext


class Sheet(NamedTuple):
    header: list[str]
    text_column: int
    rows: Iterator[list[str]]


def _starts_with_header(lines: list[str], names: Sequence[str]) -> bool:
    """Short cells of which one names the text column, over rows of the same width."""
    if (separator := delimited.find_separator(lines, names)) is None:
        return False
    rows, wanted = delimited.sample_rows(lines, separator), {name.casefold() for name in names}
    for at, header in enumerate(rows[:10]):
        named = any(cell.strip().casefold() in wanted for cell in header)
        below = [len(row) == len(header) for row in rows[at + 1 :]]
        if named and len(header) > 1 and all(len(cell.split()) < 4 for cell in header) and 2 * sum(below) > len(below):
            return at == 0 or len(rows[0]) < len(header)
    return False


def read_sheet(stream: Stream, text_column: str | None, usual_column: str | None, encoding: str | None) -> Sheet:
    """`usual_column` is taken if the table has it, and no other is asked for."""
    text_names = [text_column] if text_column else [*tables.TEXT_NAMES, *filter(None, [usual_column])]
    names = text_names if text_column else [*text_names, *LABEL_NAMES]
    if tables.is_typed_table(stream):
        table = tables.open_table(stream, names=names)
    else:
        lines = Text(stream, encoding).lines()
        start = list(islice(lines, 50))
        lines = chain(start, lines)
        if is_fasttext(start):
            return Sheet(
                ["label", "text"], 1, ([" ".join(labels), text] for labels, text in map(split_fasttext, lines))
            )
        declared = text_column or stream.suffix in tables.TABLE_SUFFIXES or tables.is_json(start)
        if not "".join(start).strip() or not (declared or _starts_with_header(start, text_names)):
            return Sheet(["text"], 0, ([line] for line in lines))
        table = tables.table_from_lines(stream.name, lines, names)
    column = table.text_column(text_column or table.known(usual_column))
    table.settle_header(column)
    return Sheet(table.header, column, (cells for _, cells in table.rows(keep_blank=True)))

"""Sparse vectors as text: a word, then `index:value` for each non-zero, with indices from 0."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from sparsewords._core.csr import Csr
from sparsewords._core.errors import InputError, excerpt
from sparsewords._core.rows import Rows, SparseRows
from sparsewords.io.container import MAX_DIM
from sparsewords.vectors.formats.exchange import Header, check_row_count

_ENTRY = re.compile(r"([0-9]{1,18}):([-+]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_LARGEST = float(np.finfo(np.float32).max)


def recognises(lines: Sequence[str]) -> bool:
    ends = [fields[-1] for line in lines if len(fields := re.split("[ \t]+", line.strip(" \t"))) > 1]
    return bool(ends) and 2 * sum(bool(_ENTRY.fullmatch(end)) for end in ends) > len(ends)


def read(
    name: str, lines: Iterator[tuple[int, str]], header: Header | None, limit: int | None
) -> tuple[list[str], Rows]:
    words = []
    values = array("f")
    indices = array("q")
    indptr = [0]
    most = header.dim if header else MAX_DIM
    for number, line in islice(lines, limit):
        word, *fields = re.split("[ \t]+", line.strip(" \t"))
        row: dict[int, float] = {}
        for field in fields:
            if not (entry := _ENTRY.fullmatch(field)) or abs(float(entry[2])) > _LARGEST:
                raise InputError(f"{name}, line {number}: {excerpt(field)} is not a finite index:value pair")
            if (index := int(entry[1])) >= most or index in row:
                cause = "is given twice" if index in row else f"is outside 0 to {most - 1:,}"
                raise InputError(f"{name}, line {number}: in the index:value format, the index {index} {cause}")
            row[index] = float(entry[2])
        for index in sorted(row):
            if np.float32(row[index]):
                indices.append(index)
                values.append(row[index])
        words.append(word)
        indptr.append(len(values))
    check_row_count(name, header, len(words), limit)
    dim = header.dim if header else max(indices, default=0) + 1
    return words, SparseRows.of(Csr(np.array(indptr), np.array(indices), np.array(values)), dim)

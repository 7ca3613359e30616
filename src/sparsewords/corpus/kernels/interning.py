"""Numbering the space-separated pieces of UTF-8 text, without the GIL."""

import numpy as np

from sparsewords._core.arrays import Bytes, Ids, Ints
from sparsewords._jit.compiler import bare_kernel, piece, whole

LINE_END = -1


@piece
def find_slot(text: Bytes, begin: int, length: int, digest: np.uint64, distinct: Bytes, starts: Ids, table: Ids) -> int:
    """Where in the table the piece at `begin` is, or the free slot where it belongs."""
    slot = whole(digest >> np.uint64(36)) & (len(table) - 1)
    while table[slot] > 0:
        start = starts[table[slot] - 1]
        same = 0
        if starts[table[slot]] - start == length + 1:
            while same < length and distinct[start + same] == text[begin + same]:
                same += 1
            if same == length:
                break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@bare_kernel
def number_pieces(text: Bytes, pieces: Ids, distinct: Bytes, starts: Ids, table: Ids, known: int) -> tuple[int, int]:
    """Write each piece's number, or LINE_END, to `pieces`; and each new piece and a space to `distinct`.

    `text` ends in white space. `table` is a hash table, a power of two in size, of the `known` pieces so far;
    `starts[n]` is where piece n begins in `distinct`. Returns how much of `pieces` was used, or -1 if the table
    became half full first; and how many pieces are now known.
    """
    count = 0
    begin = whole(0)
    digest = np.uint64(0)
    for at in range(len(text)):
        byte = text[at]
        if byte > 32 or not (byte == 32 or 9 <= byte <= 13):
            digest = (digest + np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        if at > begin:
            length = at - begin
            slot = find_slot(text, begin, length, digest, distinct, starts, table)
            if table[slot] == 0:
                if 2 * known >= len(table):
                    return -1, known
                start = starts[known]
                for offset in range(length):
                    distinct[start + offset] = text[begin + offset]
                distinct[start + length] = 32
                known += 1
                table[slot] = known
                starts[known] = start + length + 1
            pieces[count] = table[slot] - 1
            count += 1
        if byte == 10:
            pieces[count] = LINE_END
            count += 1
        begin = at + 1
        digest = np.uint64(0)
    return count, known


@bare_kernel
def expand(numbers: Ids, pieces: Ids, indptr: Ints, ids: Ids, out: Ids) -> int:
    """Replace each number, but for LINE_END, by `ids[indptr[n] : indptr[n + 1]]`, where n is `pieces[number]`.

    Returns the length of the result, of which `out` has as much as fits.
    """
    length = 0
    for number in numbers:
        if number == LINE_END:
            if length < len(out):
                out[length] = LINE_END
            length += 1
        else:
            for at in range(indptr[pieces[number]], indptr[pieces[number] + 1]):
                if length < len(out):
                    out[length] = ids[at]
                length += 1
    return length

"""Numbering the space-separated pieces of UTF-8 text, without the GIL."""

import numpy as np

from sparsewords._core.arrays import Bytes, Ids, Ints
from sparsewords._jit.compiler import bare_kernel, piece, whole
from sparsewords._jit.simd import Pointer, past, pointer_to

LINE_END = -1


@piece
def is_same(left: Pointer, right: Pointer, length: int) -> bool:
    same = 0
    while same < length and left[same] == right[same]:
        same += 1
    return same == length


@bare_kernel
def number_pieces(text: Bytes, pieces: Ids, distinct: Bytes, starts: Ids, table: Ids, known: int) -> tuple[int, int]:
    """Write each piece's number, or LINE_END, to `pieces`; and each new piece and a space to `distinct`.

    `text` ends in white space. `table` is a hash table, a power of two in size, of the `known` pieces so far;
    `starts[n]` is where piece n begins in `distinct`. Returns how much of `pieces` was used, or -1 if the table
    became half full first; and how many pieces are now known.
    """
    letters = pointer_to(text)
    stored = pointer_to(distinct)
    begins = pointer_to(starts)
    slots = pointer_to(table)
    numbers = pointer_to(pieces)
    count = 0
    begin = 0
    digest = np.uint64(0)
    for at in range(len(text)):
        byte = letters[at]
        if byte > 32 or not (byte == 32 or 9 <= byte <= 13):
            digest = (digest + np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        if at > begin:
            length = at - begin
            slot = whole(digest >> np.uint64(36)) & (len(table) - 1)
            while slots[slot] > 0:
                start = begins[slots[slot] - 1]
                fits = begins[slots[slot]] - start == length + 1
                if fits and is_same(past(stored, start), past(letters, begin), length):
                    break
                slot = (slot + 1) & (len(table) - 1)
            if slots[slot] == 0:
                if 2 * known >= len(table):
                    return -1, known
                start = begins[known]
                for offset in range(length):
                    stored[start + offset] = letters[begin + offset]
                stored[start + length] = 32
                known += 1
                slots[slot] = known
                begins[known] = start + length + 1
            numbers[count] = slots[slot] - 1
            count += 1
        if byte == 10:
            numbers[count] = LINE_END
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

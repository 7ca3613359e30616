"""Numbering the space-separated pieces of UTF-8 text, without the GIL."""

import numpy as np

from sparsewords.arrays import Bytes, Ids, Ints
from sparsewords.jit.compiler import kernel, piece

LINE_END = -1


@piece
def find_slot(word: Bytes, digest: np.uint64, distinct: Bytes, starts: Ids, table: Ids) -> int:
    """Where in the table the word is, or the free slot where it belongs."""
    slot = int(np.int64(digest >> np.uint64(36))) & (len(table) - 1)
    while table[slot] > 0:
        start, same = starts[table[slot] - 1], 0
        if starts[table[slot]] - start == len(word) + 1:
            while same < len(word) and distinct[start + same] == word[same]:
                same += 1
            if same == len(word):
                break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def number_pieces(text: Bytes, pieces: Ids, distinct: Bytes, starts: Ids, table: Ids) -> tuple[int, int]:
    """Write each piece's number, or LINE_END, to `pieces`; and each new piece and a space to `distinct`.

    `text` ends in white space. `table` is a hash table of zeros whose size is a power of two above the number
    of distinct pieces; `starts[n]` is where piece n begins in `distinct`. Returns how much of `pieces` and of
    `distinct` was used, or (-1, -1) if the table is too small.
    """
    count = known = begin = 0
    digest = np.uint64(0)
    for at in range(len(text)):
        byte = text[at]
        if byte > 32 or not (byte == 32 or 9 <= byte <= 13):
            digest = (digest + np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        if at > begin:
            slot, length = find_slot(text[begin:at], digest, distinct, starts, table), at - begin
            if table[slot] == 0:
                if 2 * known >= len(table):
                    return -1, -1
                start = starts[known]
                for offset in range(length):
                    distinct[start + offset] = text[begin + offset]
                distinct[start + length] = 32
                known += 1
                table[slot], starts[known] = known, start + length + 1
            pieces[count] = table[slot] - 1
            count += 1
        if byte == 10:
            pieces[count] = LINE_END
            count += 1
        begin, digest = at + 1, np.uint64(0)
    return count, starts[known]


@kernel
def expand(pieces: Ids, bounds: Ints, tokens: Ids, out: Ids, counts: Ints) -> int:
    """Replace piece n by `tokens[bounds[n] : bounds[n + 1]]`, counting the tokens. Returns the length.

    Writes nothing where `out` is too short, so that a first call with no room tells how much is needed.
    """
    length = 0
    for number in pieces:
        if number == LINE_END:
            if length < len(out):
                out[length] = LINE_END
            length += 1
            continue
        for at in range(bounds[number], bounds[number + 1]):
            if length < len(out):
                out[length] = tokens[at]
                counts[tokens[at]] += 1
            length += 1
    return length

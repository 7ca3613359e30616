"""An encoded corpus in a file, so that many runs tokenise once."""

import os
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Ids
from sparsewords._core.errors import InputError, OptionError
from sparsewords.corpus.encoding import EncodedCorpus, id_blocks
from sparsewords.io import container
from sparsewords.io.scratch import on_disk
from sparsewords.io.streams import PathLike, one_stream
from sparsewords.text.tokenizer import Tokenizer

CHECKED_IDS = 1 << 24  # part of the format


class StoredCorpus(NamedTuple):
    name: str
    encoded: EncodedCorpus
    tokenizer: Tokenizer
    min_count: int
    checksums: list[int]  # of each block of the ids, so that a worker can check its part alone
    path: str
    size: int  # in bytes, when the file was opened

    def word_counts(self, min_count: int) -> Iterator[tuple[str, int]]:
        """Of all its words, provided that they include those that reach `min_count`."""
        if min_count < self.min_count:
            raise OptionError(
                f"{self.name} was encoded without the words that occur under {self.min_count} times, so min_count "
                f"cannot be {min_count}; encode it again with that --min-count"
            )
        return zip(self.encoded.words, self.encoded.counts.tolist(), strict=True)

    def ids(self, words: int, part: slice) -> Ids:
        """That part of the ids, checked, and without all but the first so many words.

        They are copied to a temporary file, since a run would crash if a file that it has mapped were overwritten.
        """
        return on_disk((block[block < words] for block in self._checked_blocks(part)), np.int32)

    def _checked_blocks(self, part: slice) -> Iterator[Ids]:
        start, stop, _ = part.indices(len(self.encoded.ids))
        for number in range(start // CHECKED_IDS, -(-stop // CHECKED_IDS)):
            if os.path.getsize(self.path) != self.size:  # Reading a map past the end of its file is a crash.
                raise InputError(f"{self.name}: the file was changed while it was being read")
            first = number * CHECKED_IDS
            block = self.encoded.ids[first : first + CHECKED_IDS].copy()  # What is checked must not change afterwards.
            if self.checksums[number : number + 1] != [zlib.crc32(block.data)]:
                raise InputError(f"{self.name}: the file is damaged, or is being rewritten (a checksum does not match)")
            if block.min() < -1 or block.max() >= len(self.encoded.words):
                raise InputError(f"{self.name}: the file is damaged (its ids are out of range)")
            yield from id_blocks(block[max(0, start - first) : stop - first])


def write(path: PathLike, encoded: EncodedCorpus, tokenizer: Tokenizer, min_count: int) -> None:
    description = {"tokenizer": tokenizer.settings(), "min_count": min_count, "tokens": encoded.tokens}
    tensors = {"words": container.pack_strings(encoded.words), "counts": encoded.counts, "ids": encoded.ids}
    starts = range(0, len(encoded.ids), CHECKED_IDS)
    checksums = [zlib.crc32(encoded.ids[start : start + CHECKED_IDS].data) for start in starts]
    container.write(path, "corpus", description | {"block_crc32": checksums}, tensors)


def is_stored(path: PathLike) -> bool:
    """Whether that is one of the package's own files."""
    return container.kind_at(path) is not None


def read(path: PathLike) -> StoredCorpus:
    """The ids stay on disk."""
    with one_stream(path) as stream:
        file = container.read(stream, "corpus", mapped="ids")
    words, ids = file.strings("words"), file.array("ids", np.int32, None)
    counts, tokens = file.array("counts", np.int64, len(words)), file.field("tokens", int)
    in_order = list(zip((-counts).tolist(), words, strict=True))
    if not len(ids) or not 0 < counts.min() <= tokens:
        raise file.damaged("its counts are out of range")
    if in_order != sorted(in_order):
        raise file.damaged("its words are out of order")
    tokenizer = Tokenizer.from_settings(file.field("tokenizer", dict))
    encoded = EncodedCorpus(words, counts, ids, tokens)
    min_count = file.field("min_count", int)
    checksums = file.field("block_crc32", list)
    return StoredCorpus(file.name, encoded, tokenizer, min_count, checksums, os.fspath(path), os.path.getsize(path))

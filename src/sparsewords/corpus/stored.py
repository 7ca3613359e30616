"""An encoded corpus in a file, so that many runs tokenise once."""

import os
import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Ids
from sparsewords._core.errors import InputError, OptionError
from sparsewords.corpus.encoding import EncodedCorpus, id_blocks
from sparsewords.io import container
from sparsewords.io.scratch import on_disk
from sparsewords.io.streams import PathLike, streams
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary

CHECKED_IDS = 1 << 24  # Each checksum covers this many ids. The number is part of the file format.


class StoredCorpus(NamedTuple):
    name: str
    encoded: EncodedCorpus
    tokenizer: Tokenizer
    min_count: int
    checksums: list[int]  # Each block of ids has its own, so that a worker can check its part alone.
    path: str
    size: int  # The file had this many bytes when it was opened.

    def word_counts(self, min_count: int) -> Iterator[tuple[str, int]]:
        """Of all its words, provided that they include those that reach `min_count`."""
        if min_count < self.min_count:
            raise OptionError(
                f"{self.name} was encoded without the words that occur under {self.min_count} times, so `min_count` "
                f"cannot be {min_count}; encode it again with that `min_count`"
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


def write(path: PathLike, encoded: EncodedCorpus, min_count: int) -> None:
    tokenizer = encoded.vocabulary.tokenizer or Tokenizer()
    description = {"tokenizer": tokenizer.settings(), "min_count": min_count, "tokens": encoded.tokens}
    tensors = {"words": container.pack_strings(encoded.words), "counts": encoded.counts, "ids": encoded.ids}
    starts = range(0, len(encoded.ids), CHECKED_IDS)
    checksums = [zlib.crc32(encoded.ids[start : start + CHECKED_IDS].data) for start in starts]
    container.write(path, "corpus", description | {"block_crc32": checksums}, tensors)


def read(path: PathLike) -> StoredCorpus | None:
    """None unless `path` is one of the package's own files. The ids stay on disk."""
    if not os.path.isfile(path):  # A look at a pipe would use it up.
        return None
    with closing(streams(path)) as members:
        stream = next(members, None)
        if stream is None or stream.found or not container.is_container(stream.head):
            return None
        file = container.read(stream, "corpus", mapped="ids")
    words = file.strings("words")
    ids = file.array("ids", np.int32, None)
    counts = file.array("counts", np.int64, len(words))
    tokens = file.field("tokens", int)
    in_order = list(zip((-counts).tolist(), words, strict=True))
    if not len(ids) or not 0 < counts.min() <= tokens:
        raise file.damaged("its counts are out of range")
    if in_order != sorted(in_order):
        raise file.damaged("its words are out of order")
    tokenizer = Tokenizer.from_settings(file.field("tokenizer", dict))
    encoded = EncodedCorpus(Vocabulary(words, counts, tokenizer), ids, tokens)
    min_count = file.field("min_count", int)
    checksums = file.field("block_crc32", list)
    return StoredCorpus(file.name, encoded, tokenizer, min_count, checksums, os.fspath(path), os.path.getsize(path))

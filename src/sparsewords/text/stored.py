"""An encoded corpus in a file, so that many runs tokenise once."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsewords.arrays import Ids
from sparsewords.errors import OptionError
from sparsewords.files.scratch import on_disk
from sparsewords.files.streams import HEAD_BYTES, PathLike, one_stream
from sparsewords.formats import container
from sparsewords.text.encoding import EncodedCorpus, id_blocks
from sparsewords.text.tokenizer import Tokenizer


class StoredCorpus(NamedTuple):
    name: str
    encoded: EncodedCorpus
    tokenizer: Tokenizer
    min_count: int

    def word_counts(self, min_count: int) -> Iterator[tuple[str, int]]:
        """Of all its words, provided that they include those that reach `min_count`."""
        if min_count < self.min_count:
            raise OptionError(
                f"{self.name} was encoded without the words that occur under {self.min_count} times, so min_count "
                f"cannot be {min_count}; encode it again with that --min-count"
            )
        return zip(self.encoded.words, self.encoded.counts.tolist(), strict=True)

    def ids(self, words: int, part: slice) -> Ids:
        """That part of the ids, without all but the first so many words."""
        ids = self.encoded.ids[part]
        if words == len(self.encoded.words):
            return ids
        return on_disk((block[block < words] for block in id_blocks(ids)), np.int32)


def write(path: PathLike, encoded: EncodedCorpus, tokenizer: Tokenizer, min_count: int) -> None:
    description = {"tokenizer": tokenizer.settings(), "min_count": min_count, "tokens": encoded.tokens}
    tensors = {"words": container.pack_strings(encoded.words), "counts": encoded.counts, "ids": encoded.ids}
    container.write(path, "corpus", description, tensors)


def is_stored(path: PathLike) -> bool:
    """Whether that is one of the package's own files."""
    if not os.path.isfile(path):  # a look at a pipe would use it up
        return False
    with open(path, "rb") as file:
        return container.is_container(file.read(HEAD_BYTES))


def read(path: PathLike) -> StoredCorpus:
    """The ids stay on disk."""
    with one_stream(path) as stream:
        file = container.read(stream, "corpus", mapped="ids")
    words, ids = file.strings("words"), file.array("ids", np.int32, None)
    counts, tokens = file.array("counts", np.int64, len(words)), file.field("tokens", int)
    in_order = list(zip((-counts).tolist(), words, strict=True))
    if not len(ids) or ids.min() < -1 or ids.max() >= len(words) or not 0 < counts.min() <= tokens:
        raise file.damaged("its ids or counts are out of range")
    if in_order != sorted(in_order):
        raise file.damaged("its words are out of order")
    tokenizer = Tokenizer.from_settings(file.field("tokenizer", dict))
    return StoredCorpus(file.name, EncodedCorpus(words, counts, ids, tokens), tokenizer, file.field("min_count", int))

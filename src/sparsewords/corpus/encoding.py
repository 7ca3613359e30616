"""Reading a corpus once, into a vocabulary and a memory-mapped array of word ids."""

import logging
import os
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, OptionError, warn
from sparsewords._core.matrices import Ids, Ints
from sparsewords._core.work import Callback, Progress, map_in_order, on_disk
from sparsewords.corpus.phrases import PUNCTUATION, RARE_WORD, with_phrases
from sparsewords.corpus.spool import Spool, Spooled, batches, to_segment
from sparsewords.io import container
from sparsewords.io.container import Contents
from sparsewords.io.documents import Corpus, Document, ReadOptions
from sparsewords.io.streams import PathLike, is_container, streams
from sparsewords.text.tokenizer import BREAK, Tokenizer
from sparsewords.text.vocabulary import Candidates, SizeCheck, Vocabulary

BLOCK_IDS = 1 << 20


@dataclass(frozen=True)
class EncodedCorpus:
    vocabulary: Vocabulary  # Its words are in order of frequency, and ties are in code-point order.
    ids: Ids  # This is the corpus without its rare words. A negative id ends a line.
    tokens: int  # Rare words are counted too.

    @property
    def words(self) -> list[str]:
        return self.vocabulary.words

    @property
    def counts(self) -> Ints:
        assert self.vocabulary.counts is not None
        return self.vocabulary.counts


def first_pass(
    documents: Iterable[Document], tokenizer: Tokenizer, threads: int, files: ExitStack, progress: Callable[[int], None]
) -> Spool:
    """Count the words, and keep the text on disk. `progress` is told about how many words are read."""
    spool = Spool(tokenizer, files)
    read = 0
    for segment in map_in_order(to_segment, batches(documents, tokenizer), threads):
        spool.add(segment)
        progress(read := read + int(segment.counts.sum()))
    spool.close_volume()
    return spool


def second_pass(spool: Spool, words: Sequence[str], threads: int) -> Ids:
    segments = spool.replay({word: row for row, word in enumerate(words)})
    return on_disk(map_in_order(Spooled.word_ids, segments, threads), np.int32)


def encode(
    corpus: Corpus,
    tokenizer: Tokenizer,
    *,
    min_count: int,
    threads: int,
    check_size: SizeCheck = lambda words: None,
    progress: Callable[[int], None] = lambda tokens: None,
    known: Container[str] = (),
) -> EncodedCorpus:
    with ExitStack() as files:
        spool = first_pass(corpus.documents(tokenizer.normalises), tokenizer, threads, files, progress)
        words, counts = Candidates(spool.tally.items(), min_count, check_size, known).choose(corpus.name, check_size)
        tokenizer_used = tokenizer.for_token_lists() if corpus.has_token_lists else tokenizer
        if not tokenizer.finds_phrases:
            vocabulary = Vocabulary(words, counts, tokenizer_used)
            return EncodedCorpus(vocabulary, second_pass(spool, words, threads), spool.tokens)
        index = {word: row for row, word in enumerate(words)} | {BREAK: PUNCTUATION}
        ids = on_disk(map_in_order(Spooled.word_ids, spool.replay(index, RARE_WORD), threads), np.int32)
    phrased = with_phrases(words, ids, min_count)
    if not phrased.words:
        raise InputError(
            f"{corpus.name}: no word reaches `min_count` {min_count} once phrases are joined; use more text"
        )
    vocabulary = Vocabulary(phrased.words, phrased.counts, tokenizer_used.with_phrases(phrased.pairs))
    return EncodedCorpus(vocabulary, phrased.ids, spool.tokens)


def id_blocks(ids: Ids, overlap: int = 0) -> Iterator[Ids]:
    return (ids[start : start + BLOCK_IDS + overlap] for start in range(0, len(ids), BLOCK_IDS))


def has_neighbours(ids: Ids) -> bool:
    return any(((block[1:] >= 0) & (block[:-1] >= 0)).any() for block in id_blocks(ids, overlap=1))


def no_neighbours(name: str) -> InputError:
    return InputError(
        f"{name}: no line has two words that reach `min_count`, and windows stop at line ends; "
        "put a sentence or more on each line"
    )


# --- An encoded corpus in a file, so that many runs tokenise once.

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


def write_stored(path: PathLike, encoded: EncodedCorpus, min_count: int) -> None:
    tokenizer = encoded.vocabulary.tokenizer or Tokenizer()
    description = {"tokenizer": tokenizer.settings(), "min_count": min_count, "tokens": encoded.tokens}
    tensors = {"words": container.pack_strings(encoded.words), "counts": encoded.counts, "ids": encoded.ids}
    starts = range(0, len(encoded.ids), CHECKED_IDS)
    checksums = [zlib.crc32(encoded.ids[start : start + CHECKED_IDS].data) for start in starts]
    container.write(path, Contents("corpus", description | {"block_crc32": checksums}, tensors))


def read_stored(path: PathLike) -> StoredCorpus | None:
    """None unless `path` is one of the package's own files. The ids stay on disk."""
    if not os.path.isfile(path):  # A look at a pipe would use it up.
        return None
    with closing(streams(path)) as members:
        stream = next(members, None)
        if stream is None or stream.found or not is_container(stream.head):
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


# --- What training is given: text to encode, or a corpus that was encoded earlier.

log = logging.getLogger(__name__)


def tokenizer_of(file: StoredCorpus | None, asked: Tokenizer, reading: ReadOptions) -> Tokenizer:
    """An encoded corpus brings its own tokenizer, and its text was read when it was made."""
    if file and (
        void := [f"`{name}`" for name, value in reading.values("text_column", "encoding", "verbatim").items() if value]
    ):
        warn(f"{file.name} is already encoded, so {' and '.join(void)} can have no effect; encode is what reads text")
    if file and asked.name not in (Tokenizer().name, file.tokenizer.name):
        raise OptionError(f"{file.name} was encoded by the tokenizer {file.tokenizer.name}, and cannot take another")
    if file and asked.finds_phrases and not file.tokenizer.phrases:
        raise OptionError(f"{file.name} was encoded with no phrases; encode the text again with `phrases`")
    return file.tokenizer if file else asked


class Source:
    """A corpus that is not yet read."""

    def __init__(self, corpus: Corpus, tokenizer: Tokenizer) -> None:
        self._corpus = corpus
        path = corpus.lone_path
        self._file = read_stored(path) if path else None
        self.least_count = self._file.min_count if self._file else 1
        self.tokenizer = tokenizer_of(self._file, tokenizer, corpus.options)

    def encode(
        self,
        min_count: int,
        threads: int,
        callback: Callback,
        check_size: SizeCheck = lambda words: None,
        known: Container[str] = (),
    ) -> EncodedCorpus:
        check_size(1)
        callback(Progress("reading"))
        if file := self._file:
            words, counts = Candidates(file.word_counts(min_count), min_count, check_size).choose(file.name, check_size)
            vocabulary = Vocabulary(words, counts, file.tokenizer)
            encoded = EncodedCorpus(vocabulary, file.ids(len(words), slice(None)), file.encoded.tokens)
        else:
            encoded = encode(
                self._corpus,
                self.tokenizer,
                min_count=min_count,
                threads=threads,
                check_size=check_size,
                progress=lambda tokens: callback(Progress("reading", words=tokens)),
                known=known,
            )
        log.info("read %d tokens; %d words reach min_count", encoded.tokens, len(encoded.words))
        if not has_neighbours(encoded.ids):
            raise no_neighbours(self._corpus.name)
        return encoded

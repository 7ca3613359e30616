"""A worker's part of the corpus."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from sparsewords._core.arrays import Ids
from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords.corpus import stored
from sparsewords.corpus.encoding import first_pass, second_pass
from sparsewords.corpus.spool import Spool
from sparsewords.corpus.tally import PARTS, word_hash
from sparsewords.io.shards import Shard
from sparsewords.text.documents import Origin
from sparsewords.text.files import FileReader, ReadOptions
from sparsewords.text.tokenizer import Tokenizer


class Settings(NamedTuple):
    tokenizer: Tokenizer
    read_options: ReadOptions
    min_count: int
    threads: int
    workers: int
    stored_path: str | None  # This is set if the corpus is an encoded corpus's file.

    def file_reader(self) -> FileReader:
        return FileReader(self.read_options, self.tokenizer)


class Reading(NamedTuple):
    tokens: int
    origins: list[Origin]
    warnings: list[str]
    has_spilled: bool  # If the counts spilled to disk, the words are too many to exchange at once.


def parted(counts: Iterable[tuple[str, int]], parts: int) -> list[dict[str, int]]:
    result: list[dict[str, int]] = [{} for _ in range(parts)]
    for word, count in counts:
        result[word_hash(word) // PARTS % parts][word] = count
    return result


class TextReader:
    def __init__(self, settings: Settings, shards: Sequence[Shard]) -> None:
        self._settings = settings
        self._shards = shards
        self._files = ExitStack()

    @cached_property
    def _first_pass(self) -> tuple[Spool, Reading]:
        settings = self._settings
        reader = settings.file_reader()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SparsewordsWarning)
            documents = reader.shard_documents(self._shards)
            spool = first_pass(documents, settings.tokenizer, settings.threads, self._files, lambda words: None)
        messages = [str(warning.message) for warning in caught]
        return spool, Reading(spool.tokens, reader.origins, messages, spool.tally.has_spilled)

    def read(self) -> Reading:
        return self._first_pass[1]

    def counts(self, part: int | None) -> Iterable[tuple[str, int]]:
        return self._first_pass[0].tally.items(part)

    def encode(self, words: Sequence[str]) -> Ids:
        """The workers' ids, end to end, are those that one machine would have."""
        with self._files:
            ids = second_pass(self._first_pass[0], words, self._settings.threads)
        del self._first_pass
        stops_short = self._shards and self._shards[-1].stop < self._shards[-1].size
        return ids[:-1] if stops_short else ids  # A line that was cut ends in the next worker's shard.


class StoredReader:
    def __init__(self, settings: Settings, number: int) -> None:
        file = stored.read(settings.stored_path or "")
        if file is None:
            raise InputError(
                f"{settings.stored_path}: a worker finds no encoded corpus here; it must be on a shared disk"
            )
        self._settings = settings
        self._number = number
        self._file = file

    def read(self) -> Reading:
        """The first worker speaks for all."""
        return Reading(0 if self._number else self._file.encoded.tokens, [], [], has_spilled=False)

    def counts(self, part: int | None) -> Iterable[tuple[str, int]]:
        return () if self._number else self._file.word_counts(self._settings.min_count)

    def encode(self, words: Sequence[str]) -> Ids:
        length = len(self._file.encoded.ids)
        workers = self._settings.workers
        share = slice(length * self._number // workers, length * (self._number + 1) // workers)
        return self._file.ids(len(words), share)

"""Everything that the driver asks of a worker. After a failure it asks again, so no step minds being repeated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sparsewords._core.arrays import Ids
from sparsewords._core.machine import blas_threads
from sparsewords.corpus.candidates import Candidates
from sparsewords.corpus.encoding import EncodedCorpus, has_neighbours
from sparsewords.io.shards import Shard
from sparsewords.training.distributed.merging import merge
from sparsewords.training.distributed.reader import Reading, Settings, StoredReader, TextReader, parted
from sparsewords.training.distributed.replica import Arrays, Offer, Replica
from sparsewords.training.word2vec.learner import check_memory
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.run import Run, RunState
from sparsewords.training.word2vec.schedule import Schedule


class Worker:
    def __init__(self) -> None:
        self._reader: TextReader | StoredReader | None = None
        self._ids: Ids | None = None
        self._replica: Replica | None = None

    def find_cut(self, settings: Settings, file: Shard, offset: int) -> int | None:
        """Where near `offset` the file can be divided, if anywhere."""
        with file.open() as stream:
            return file.end_of_word(offset) if settings.file_reader().is_divisible(stream) else None

    def assign(self, settings: Settings, number: int, shards: Sequence[Shard]) -> None:
        if self._reader is None:
            self._settings = settings
            self._reader = StoredReader(settings, number) if settings.stored_path else TextReader(settings, shards)

    def read(self) -> Reading:
        assert self._reader
        return self._reader.read()

    def count(self, part: int | None) -> tuple[Any, ...]:
        """For each worker, the counts that it sums, among that part of the words.

        A last result of None makes Ray take even one worker's as a tuple.
        """
        assert self._reader
        return *parted(self._reader.counts(part), self._settings.workers), None

    def sum_counts(self, *parts: dict[str, int]) -> Candidates:
        totals: dict[str, int] = {}
        for part in parts:
            for word, count in part.items():
                totals[word] = totals.get(word, 0) + count
        return Candidates(totals.items(), self._settings.min_count, lambda words: None)

    def encode(self, corpus: EncodedCorpus) -> tuple[int, bool]:
        """How many ids this part has, and whether any two are neighbours. `corpus` has the words but no ids."""
        assert self._reader
        if self._ids is None:
            self._ids = self._reader.encode(corpus.words)
        return len(self._ids), has_neighbours(self._ids)

    def begin(self, corpus: EncodedCorpus, options: TrainOptions, schedule: Schedule) -> int:
        """Returns the checksum of this part's ids."""
        assert self._ids is not None
        if self._replica is None:
            check_memory(len(corpus.words), options, copies=2)
            self._replica = Replica(Run(replace(corpus, ids=self._ids), options, schedule), self._settings.workers)
            self._replica.run.compile()
        return self._replica.run.ids_checksum()

    def state(self) -> RunState | None:
        return self._replica.state if self._replica else None

    def arrays(self) -> tuple[RunState | None, Arrays]:
        assert self._replica
        return self._replica.state, self._replica.agreed

    def load(self, saved: tuple[RunState, Arrays]) -> None:
        assert self._replica
        self._replica.load(*saved)

    def train(self, steps: range) -> tuple[Any, ...]:
        """The small arrays and the bytes offered to the others; then an offer for each worker."""
        assert self._replica
        small, offers = self._replica.train(steps)
        return (small, [sum(changes.size for changes in offer) for offer in offers]), *offers

    def merge(self, *offers: Offer) -> Offer:
        with blas_threads(self._settings.threads):
            return tuple(merge(changes) for changes in zip(*offers, strict=True))

    def apply(self, steps: range, averages: Arrays, *merged: Offer) -> tuple[RunState | None, list[int]]:
        """Returns where the run stands, and the bytes that came from each worker."""
        assert self._replica
        self._replica.apply(steps, averages, merged)
        return self._replica.state, [sum(changes.size for changes in offer) for offer in merged]

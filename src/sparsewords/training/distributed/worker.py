"""A worker: its part of the corpus, its copy of the model, and what the driver asks of it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords._core.matrices import Array, Doubles, Ids, Ints, block_ranges
from sparsewords._core.work import blas_threads
from sparsewords.corpus.encoding import EncodedCorpus, first_pass, has_neighbours, read_stored, second_pass
from sparsewords.corpus.spool import PARTS, Spool, word_hash
from sparsewords.io.documents import FileReader, Origin, ReadOptions
from sparsewords.io.shards import Shard
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Candidates
from sparsewords.training.distributed.merging import Changes, count_in_spans, merge
from sparsewords.training.options import ModelOptions
from sparsewords.training.word2vec.kernels.state import CONTEXT_RATE, TARGET_RATE
from sparsewords.training.word2vec.model import check_memory, noise_shares
from sparsewords.training.word2vec.run import Run, RunState, Schedule

# --- A worker's part of the corpus.


class Settings(NamedTuple):
    tokenizer: Tokenizer
    read_options: ReadOptions
    min_count: int
    threads: int
    workers: int
    stored_path: str | None  # This is set if the corpus is an encoded corpus's file.

    def file_reader(self) -> FileReader:
        return FileReader(self.read_options, self.tokenizer.normalises)


class Reading(NamedTuple):
    tokens: int
    origins: list[Origin]
    warnings: list[str]
    has_spilled: bool  # If the counts spilled to disk, the words are too many to exchange at once.
    is_segmented: bool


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
        return spool, Reading(
            spool.tokens, reader.origins, messages, spool.tally.has_spilled, settings.tokenizer.is_segmented
        )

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
        file = read_stored(settings.stored_path or "")
        if file is None:
            raise InputError(
                f"{settings.stored_path}: a worker finds no encoded corpus here; it must be on a shared disk"
            )
        self._settings = settings
        self._number = number
        self._file = file

    def read(self) -> Reading:
        """The first worker speaks for all."""
        return Reading(
            0 if self._number else self._file.encoded.tokens, [], [], False, self._file.tokenizer.is_segmented
        )

    def counts(self, part: int | None) -> Iterable[tuple[str, int]]:
        return () if self._number else self._file.word_counts(self._settings.min_count)

    def encode(self, words: Sequence[str]) -> Ids:
        length = len(self._file.encoded.ids)
        workers = self._settings.workers
        share = slice(length * self._number // workers, length * (self._number + 1) // workers)
        return self._file.ids(len(words), share)


# --- A worker's copy of the model: it trains ahead on its own, and comes back to what all have agreed.

MATRICES = ("contexts", "sums")
AVERAGED = ("position_steps", "loss")  # These arrays are small, and every worker changes them.
SETTLING = {"contexts": 20.0, "sums": 8.0}  # An exposure is updates × learning rate, divided by this.

Arrays: TypeAlias = Mapping[str, Array]
Offer: TypeAlias = tuple[Changes, ...]  # There is one item for each of MATRICES.


class Replica:
    def __init__(self, run: Run, workers: int) -> None:
        self.run = run
        run.workers = workers
        self._pool = ThreadPoolExecutor(run.options.threads)
        self._noise = noise_shares(run.corpus.counts)
        self.agreed = {name: np.empty_like(array) for name, array in run.arrays().items()}
        self.state: RunState | None = None  # This is the state that goes with `agreed`.

    def _copy(self, source: Arrays, target: Arrays) -> None:
        parts = [(name, rows) for name, array in target.items() for rows in block_ranges(len(array), array[:1].size)]
        list(self._pool.map(lambda part: np.copyto(target[part[0]][part[1]], source[part[0]][part[1]]), parts))

    def _agree(self) -> None:
        self._copy(self.run.arrays(), self.agreed)
        self.state = self.run.state

    def load(self, state: RunState, arrays: Arrays) -> None:
        self._copy(arrays, self.run.arrays())
        self.run.state = state
        self._agree()

    def _exposures(self, occurrences: Ints, step: int) -> dict[str, Doubles]:
        run = self.run
        kept = occurrences * self.run.tables.keep
        rule = run.rule_at(step)
        traits = run.tables.traits
        inputs = rule.window if rule.skipgram else 1  # Each token makes about this many updates.
        as_context = kept * (inputs if rule.divide else rule.window) * rule.context_rate * traits[:, CONTEXT_RATE]
        # However many negatives are drawn, their errors balance those of the targets.
        as_target = (kept + kept.sum() * self._noise) / 2 * inputs * rule.target_rate * traits[:, TARGET_RATE]
        return {"contexts": as_context / SETTLING["contexts"], "sums": as_target / SETTLING["sums"]}

    def train(self, steps: range) -> tuple[Arrays, list[Offer]]:
        """The small arrays as they now stand, and for each worker the changes to the rows that it merges."""
        run = self.run
        words = len(self.run.corpus.words)
        occurrences = np.zeros(words, np.int64)
        gradients = []
        for step in steps:
            while run.cursor < run.schedule.start_of(step + 1):
                count_in_spans(run.corpus.ids, run.train_slice(self._pool), run.schedule.span, occurrences)
            gradients.append(run.position_gradient)
        arrays = run.arrays()
        exposures = self._exposures(occurrences, steps.start)
        updates = arrays["updates"][:, 0] - self.agreed["updates"][:, 0] if len(arrays["updates"]) else np.zeros(words)

        def changes(task: tuple[int, str]) -> Changes:
            merger, name = task
            rows = np.arange(merger, words, run.workers, dtype=np.int32)
            return Changes.between(arrays[name], self.agreed[name], rows, exposures[name], updates)

        found = self._pool.map(changes, [(merger, name) for merger in range(run.workers) for name in MATRICES])
        offers = [tuple(next(found) for _ in MATRICES) for _ in range(run.workers)]
        return {name: arrays[name].copy() for name in AVERAGED} | {"position_gradients": np.array(gradients)}, offers

    def apply(self, steps: range, averages: Arrays, merged: Sequence[Offer]) -> None:
        """Every replica does the same sums here, so all arrive at one model and one threshold."""
        tasks = [task for offer in merged for task in zip(MATRICES, offer, strict=True)]
        list(self._pool.map(lambda task: task[1].add_to(self.agreed[task[0]]), tasks))
        for name, changes in tasks:
            if name == "sums" and len(self.agreed["updates"]):
                self.agreed["updates"][changes.rows, 0] += np.rint(changes.updates).astype(np.int64)
        self._copy({**self.agreed, **averages}, self.run.arrays())
        # A worker's own gradient is noisier, and RMSProp takes shorter steps on it. So the steps are taken again.
        for step, gradient in zip(steps, averages["position_gradients"], strict=True):
            self.run.move_positions(step, gradient)
        self.run.settle(steps, self._pool)
        self._agree()


# --- Everything that the driver asks of a worker. After a failure it asks again, so no step minds being repeated.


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

    def begin(self, corpus: EncodedCorpus, options: ModelOptions, schedule: Schedule) -> int:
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

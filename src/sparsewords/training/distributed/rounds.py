"""A run whose training is done by a team, in rounds.

In a round each worker trains on its own spans of a few steps. It offers its changes to the others, each of whom merges
a share of the rows; all then add the merged changes to the model that they began the round with. A worker changes
that agreed model in one call, so after any failure a survivor holds the model from before or after a whole round.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, OptionError, import_extra, without_credentials
from sparsewords._core.matrices import Array
from sparsewords._core.work import Progress, cores
from sparsewords.corpus.encoding import read_stored, tokenizer_of
from sparsewords.io.documents import CorpusLike, ReadOptions, name_of
from sparsewords.io.shards import Shard, is_url, whole_files
from sparsewords.io.streams import is_container
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.distributed.division import Division, places_of
from sparsewords.training.distributed.team import Team, team_at
from sparsewords.training.distributed.worker import Settings
from sparsewords.training.options import ModelOptions, TrainOptions
from sparsewords.training.word2vec.checkpoints import Checkpoints
from sparsewords.training.word2vec.model import RAMP, check_memory
from sparsewords.training.word2vec.run import Run, RunState, Schedule

ROUND_STEPS = (1, 2, 5, 10, 20)  # With these lengths, rounds end where weight decay falls due.
IDS_PER_ROW = 60  # A round should give a worker this many ids for each row, so that merging costs little beside it.
WORKER_STEPS = 40  # This limits a round's steps × workers, since more workers drift further apart.
FETCH_SECONDS = 600  # The driver copies the model this often, in case no worker survives.


def round_ends(ids: int, words: int, workers: int, steps: int) -> list[int]:
    """The steps after which workers merge. `ids` is the corpus's length times the epochs."""
    usual = next((n for n in ROUND_STEPS if n * ids >= IDS_PER_ROW * words * workers * steps), ROUND_STEPS[-1])
    usual = max(n for n in ROUND_STEPS if n <= max(1, min(usual, WORKER_STEPS // workers)))
    early = min(5, max(1, usual // 2))  # While the sparsity rises, the threshold needs steering more often.
    return [step for step in range(1, steps) if step % (early if step <= RAMP * steps else usual) == 0] + [steps]


class ClusterRun(Run):
    """The driver follows the run's state, and fetches its arrays only when they are needed."""

    def __init__(self, team: Team, division: Division, options: ModelOptions) -> None:
        length = division.shares[-1].stop
        self._schedules = [Schedule(length, options.epochs, options.seed, share) for share in division.shares]
        super().__init__(division.corpus, replace(options, threads=cores()), self._schedules[0])
        self._team = team
        self._division = division
        self._worker_options = options
        self._ends = round_ends(length * self.epochs, len(self.corpus.words), team.size, self.schedule.steps)
        self._checksums: list[int] = []
        self._held: RunState | None = None  # The driver's arrays are of this state, once the workers have had them.
        self._in_step = False
        self._fetched_at = time.monotonic()
        self._rounds = 0
        self._bytes = 0
        team.persist(self._begin)

    def ids_checksum(self) -> int:
        return sum(self._checksums) % 2**64

    def _begin(self) -> None:
        team = self._team
        changed = InputError(f"{self._division.name}: the corpus changed during the run")
        if [length for length, _ in self._division.encode()] != list(map(len, self._division.shares)):
            raise changed
        corpus = team.share(self.corpus)
        schedules = enumerate(self._schedules)
        checksums = team.get([team.call(n, "begin", corpus, self._worker_options, own) for n, own in schedules])
        if self._checksums not in ([], checksums):
            raise changed
        self._checksums = checksums

    def _copy_from(self, number: int) -> None:
        [(self._held, arrays)] = self._team.get([self._team.call(number, "arrays")])
        for name, array in super().arrays().items():
            array[...] = arrays[name]
        self._fetched_at = time.monotonic()

    def _bring_into_step(self) -> None:
        """Give every worker the latest agreed model that anyone holds."""
        if self._held is None:
            self._held = self.state
        else:
            self._begin()
            cursors = [state.cursor if state else -1 for state in self._team.ask_all("state")]
            if max(cursors) > self._held.cursor:
                self._copy_from(cursors.index(max(cursors)))
        self.state = self._held
        self._team.ask_all("load", self._team.share((self._held, super().arrays())))

    def _persist(self, work: Callable[[], None]) -> None:
        def attempt() -> None:
            if not self._in_step:
                self._bring_into_step()
            self._in_step = False
            work()
            self._in_step = True

        self._team.persist(attempt)

    def _round(self) -> None:
        team = self._team
        first = self.schedule.step(self.cursor)
        steps = range(first, next(end for end in self._ends if end > first))
        calls = (team.call(n, "train", steps, results=1 + team.size) for n in range(team.size))
        reports, *offers = zip(*calls, strict=True)
        merged = [team.call(n, "merge", *for_one) for n, for_one in enumerate(offers)]
        small, offered = zip(*team.get(reports), strict=True)
        averages = {name: np.mean([arrays[name] for arrays in small], axis=0) for name in small[0]}
        states, received = zip(*team.ask_all("apply", steps, averages, *merged), strict=True)
        self.state = states[0]
        traffic = np.add(offered, received)
        self._rounds = self._rounds + 1
        self._bytes = self._bytes + int(traffic.sum() - traffic.trace())

    def _train_to(self, cursor: int, fetch: bool) -> None:
        def work() -> None:
            while self.cursor < cursor:
                self._round()
            if fetch and self._held and self._held.cursor < self.cursor:
                self._copy_from(0)

        self._persist(work)

    def advance(self, pool: Executor) -> None:
        self._train_to(self.cursor + 1, self._team.size == 1 or time.monotonic() - self._fetched_at > FETCH_SECONDS)

    def arrays(self) -> dict[str, Array]:
        if self._held and self._held.cursor < self.cursor:
            self._train_to(self.cursor, fetch=True)
        return super().arrays()

    def workers_record(self) -> dict[str, Any]:
        team = {"workers": self._team.size, "threads": self._worker_options.threads}
        return team | {"rounds": self._rounds, "bytes_per_round": self._bytes // max(1, self._rounds)}


def _refuse_remote_container(name: str, files: list[Shard]) -> None:
    if len(files) == 1 and is_url(files[0].address):
        with files[0].open() as stream:
            if is_container(stream.head):
                raise InputError(f"{name}: an encoded corpus must lie on a disk that the workers share")


def start_on_cluster(
    corpus: CorpusLike, asked: TrainOptions, tokenizer: Tokenizer, checkpoints: Checkpoints | None, stack: ExitStack
) -> ClusterRun:
    """Have the workers read the corpus. What can be checked without them is checked before they are started."""
    assert asked.ray is not None
    import_extra("fsspec", "ray", "training on Ray")
    places = places_of(corpus)
    name = name_of([without_credentials(os.fspath(place)) for place in places])
    files = [file for place in places for file in whole_files(place)]
    _refuse_remote_container(name, files)
    encoded = read_stored(os.path.abspath(places[0])) if len(places) == 1 else None
    tokenizer = tokenizer_of(encoded, tokenizer, asked)
    if tokenizer.finds_phrases:
        raise OptionError("a cluster cannot search for `phrases`; encode the corpus with them, and train on that file")
    options = asked.part(ModelOptions).under_preset(encoded.min_count if encoded else 1)
    if checkpoints:
        checkpoints.compare(options, tokenizer)
    check_memory(1, options)

    asked.report(Progress("connecting"))
    team, threads = stack.enter_context(team_at(asked.ray, asked.workers, asked.threads))
    asked.report(Progress("reading"))
    stored_path = encoded.path if encoded else None
    settings = Settings(tokenizer, asked.part(ReadOptions), options.min_count, threads, team.size, stored_path)
    copies = 1 + 2 * team.size * (asked.ray == "local")  # Local workers share this machine's memory.
    division = Division(team, settings, name, files, partial(check_memory, options=options, copies=copies))
    asked.report(Progress("compiling"))
    return ClusterRun(team, division, replace(options.for_corpus(division.corpus.tokens), threads=threads))

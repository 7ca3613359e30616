"""Dividing a corpus among the workers, who count and encode it. The driver sees file names and the vocabulary."""

import bisect
import itertools
import os
from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from sparsewords._core.errors import InputError, OptionError, warn
from sparsewords.corpus.encoding import EncodedCorpus, no_neighbours
from sparsewords.corpus.spool import PARTS
from sparsewords.io.documents import CorpusLike, report_on
from sparsewords.io.shards import Shard, is_url
from sparsewords.io.streams import PathLike
from sparsewords.text.vocabulary import Candidates, SizeCheck, Vocabulary
from sparsewords.training.distributed.team import Team
from sparsewords.training.distributed.worker import Reading, Settings

LOPSIDED = 1.5  # A warning is given if a worker has more than this times an even share of the corpus.


def places_of(corpus: CorpusLike) -> list[PathLike]:
    places = []
    for item in [corpus] if isinstance(corpus, str | os.PathLike) else corpus:
        if not (item is corpus or isinstance(item, os.PathLike) or is_url(item)):
            raise OptionError(
                "workers read the corpus themselves, so with `ray` it must be Paths or URLs, and not texts"
            )
        places.append(cast(PathLike, item))
    return places


def divide(team: Team, settings: Settings, files: Sequence[Shard]) -> list[list[Shard]]:
    """For each worker a run of about as many bytes. A file that cannot be cut goes whole to the nearer side."""
    starts = [0, *itertools.accumulate(file.size for file in files)]
    marks = [starts[-1] * number // team.size for number in range(1, team.size)]
    holders = [bisect.bisect_right(starts, mark) - 1 for mark in marks]
    asked = enumerate(zip(marks, holders, strict=True))
    found = team.get([team.call(n, "find_cut", settings, files[i], mark - starts[i]) for n, (mark, i) in asked])
    cuts = [
        starts[i] + cut if cut else starts[i + (2 * mark > starts[i] + starts[i + 1])]
        for mark, i, cut in zip(marks, holders, found, strict=True)
    ]
    return [
        [
            file._replace(start=max(0, low - start), stop=min(file.size, high - start))
            for file, start in zip(files, starts, strict=False)
            if max(low, start) < min(high, start + file.size)
        ]
        for low, high in itertools.pairwise([0, *sorted(cuts), starts[-1]])
    ]


class Division:
    """`corpus` has the words but no ids. Each worker's `share` says which of the whole corpus's ids it holds."""

    def __init__(self, team: Team, settings: Settings, name: str, files: Sequence[Shard], check: SizeCheck) -> None:
        if not any(file.size for file in files):
            raise InputError(f"{name}: no words found")
        self._team = team
        self._settings = settings
        self.name = name
        self._shards = [[]] * team.size if settings.stored_path else team.persist(lambda: divide(team, settings, files))
        readings = team.persist(self._read)
        for message in dict.fromkeys(message for reading in readings for message in reading.warnings):
            warn(message)
        if not settings.stored_path:
            report_on(name, settings.read_options, [origin for reading in readings for origin in reading.origins])
        settings.tokenizer.is_segmented = readings[0].is_segmented
        candidates = Candidates((), settings.min_count, check)
        for part in range(PARTS) if any(reading.has_spilled for reading in readings) else [None]:
            for found in team.persist(partial(self._count, part)):
                candidates.include(found)
        words, counts = candidates.choose(name, check)
        tokens = sum(reading.tokens for reading in readings)
        self.corpus = EncodedCorpus(Vocabulary(words, counts, settings.tokenizer), np.zeros(0, np.int32), tokens)
        lengths, neighbours = zip(*team.persist(self.encode), strict=True)
        if not any(neighbours):
            raise no_neighbours(name)
        self.shares = [range(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(lengths)])]
        if max(lengths) * team.size > LOPSIDED * sum(lengths):
            warn(
                f"{name}: one of the {team.size} workers has {max(lengths) / sum(lengths):.0%} of the corpus, and the "
                "others will wait for it; only plain UTF-8 text with unwrapped lines can be cut, "
                "so split the rest into more files"
            )

    def _assign(self) -> None:
        team = self._team
        team.get([team.call(n, "assign", self._settings, n, shards) for n, shards in enumerate(self._shards)])

    def _read(self) -> list[Reading]:
        self._assign()
        return self._team.ask_all("read")

    def _count(self, part: int | None) -> list[Candidates]:
        team = self._team
        self._assign()
        *shares, _ = zip(*(team.call(n, "count", part, results=team.size + 1) for n in range(team.size)), strict=True)
        return team.get([team.call(n, "sum_counts", *share) for n, share in enumerate(shares)])

    def encode(self) -> list[tuple[int, bool]]:
        """Have every worker, a new one too, hold its ids."""
        self._assign()
        return self._team.ask_all("encode", self._team.share(self.corpus))

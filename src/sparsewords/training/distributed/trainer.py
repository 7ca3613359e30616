"""From files and a Ray address to a run that is ready to train."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sparsewords._core import checks
from sparsewords._core.errors import InputError, OptionError, import_extra, without_credentials
from sparsewords._core.progress import Callback, Progress
from sparsewords.corpus import stored
from sparsewords.corpus.source import tokenizer_of
from sparsewords.io.container import is_container
from sparsewords.io.decoding import check_encoding
from sparsewords.io.shards import is_url, whole_files
from sparsewords.text.corpus import CorpusLike, name_of
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.distributed import connection
from sparsewords.training.distributed.division import Division, places_of
from sparsewords.training.distributed.reader import Settings
from sparsewords.training.distributed.rounds import ClusterRun
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.trainer import check_memory


class ClusterSource:
    """A corpus that workers will read. What can be checked without them is checked here."""

    def __init__(self, corpus: CorpusLike, tokenizer: Tokenizer, read_options: ReadOptions) -> None:
        check_encoding(read_options.encoding)
        import_extra("fsspec", "ray", "training on Ray")
        places = places_of(corpus)
        self._name = name_of([without_credentials(os.fspath(place)) for place in places])
        self._files = [file for place in places for file in whole_files(place)]
        self._stored = os.path.abspath(places[0]) if len(places) == 1 and stored.is_stored(places[0]) else None
        if len(self._files) == 1 and is_url(self._files[0].address):
            with self._files[0].open() as stream:
                if is_container(stream.head):
                    raise InputError(f"{self._name}: an encoded corpus must lie on a disk that the workers share")
        file = stored.read(self._stored) if self._stored else None
        self.tokenizer, self.least_count = tokenizer_of(file, tokenizer), file.min_count if file else 1
        self._read_options = read_options

    @contextmanager
    def start(
        self, options: TrainOptions, address: object, workers: int | None, threads: int | None, callback: Callback
    ) -> Iterator[ClusterRun]:
        if not isinstance(address, str):
            raise OptionError(f"ray must be an address, or local; got {address!r}")
        workers = None if workers is None else checks.whole("workers", workers, 1, 1024)
        check_memory(1, options)
        callback(Progress("connecting"))
        with connection.team_at(address, workers, threads) as (team, threads):
            callback(Progress("reading"))
            settings = Settings(self.tokenizer, self._read_options, options.min_count, threads, team.size, self._stored)
            copies = 1 + 2 * team.size * (address == "local")
            check = partial(check_memory, options=options, copies=copies)
            division = Division(team, settings, self._name, self._files, check)
            callback(Progress("compiling"))
            yield ClusterRun(team, division, replace(options.for_corpus(division.corpus.tokens), threads=threads))

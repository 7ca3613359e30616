"""CBOW and skip-gram on a Ray cluster, whose workers read the corpus themselves."""

import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from sparsewords._core import checks
from sparsewords._core.errors import InputError, OptionError, import_extra, without_credentials
from sparsewords._core.progress import Callback, Progress
from sparsewords.corpus import stored
from sparsewords.corpus.source import tokenizer_of
from sparsewords.io.container import is_container
from sparsewords.io.decoding import check_encoding
from sparsewords.io.shards import Shard, is_url, whole_files
from sparsewords.text.corpus import name_of
from sparsewords.training.distributed import connection
from sparsewords.training.distributed.division import Division, places_of
from sparsewords.training.distributed.reader import Settings
from sparsewords.training.distributed.rounds import ClusterRun
from sparsewords.training.learner import Texts
from sparsewords.training.word2vec.checkpoints import Checkpoints
from sparsewords.training.word2vec.learner import Word2Vec, check_memory
from sparsewords.training.word2vec.options import TrainOptions


def _refuse_remote_container(name: str, files: list[Shard]) -> None:
    if len(files) == 1 and is_url(files[0].address):
        with files[0].open() as stream:
            if is_container(stream.head):
                raise InputError(f"{name}: an encoded corpus must lie on a disk that the workers share")


class ClusterWord2Vec(Word2Vec):
    def resolve(self) -> TrainOptions:
        if not isinstance(self.given["ray"], str):
            raise OptionError(f"`ray` must be an address, or local; got {self.given['ray']!r}")
        if "workers" in self.given:
            checks.whole("workers", self.given["workers"], 1, 1024)
        return super().resolve()

    def start(self, texts: Texts, checkpoints: Checkpoints | None, stack: ExitStack, callback: Callback) -> ClusterRun:
        """What can be checked without the workers is checked before they are started."""
        check_encoding(texts.read_options.encoding)
        import_extra("fsspec", "ray", "training on Ray")
        places = places_of(texts.corpus)
        name = name_of([without_credentials(os.fspath(place)) for place in places])
        files = [file for place in places for file in whole_files(place)]
        _refuse_remote_container(name, files)
        encoded = stored.read(os.path.abspath(places[0])) if len(places) == 1 else None
        tokenizer = tokenizer_of(encoded, texts.tokenizer, texts.read_options)
        if tokenizer.finds_phrases:
            raise OptionError(
                "a cluster cannot search for `phrases`; encode the corpus with them, and train on that file"
            )
        self.suit(encoded.min_count if encoded else 1)
        options = self.options
        if checkpoints:
            checkpoints.compare(options, tokenizer)
        self.check_memory(1)
        callback(Progress("connecting"))
        address = self.given["ray"]
        connected = connection.team_at(address, self.given.get("workers"), self.given.get("threads"))
        team, threads = stack.enter_context(connected)
        callback(Progress("reading"))
        stored_path = encoded.path if encoded else None
        settings = Settings(tokenizer, texts.read_options, options.min_count, threads, team.size, stored_path)
        copies = 1 + 2 * team.size * (address == "local")  # Local workers share this machine's memory.
        division = Division(team, settings, name, files, partial(check_memory, options=options, copies=copies))
        callback(Progress("compiling"))
        return ClusterRun(team, division, replace(options.for_corpus(division.corpus.tokens), threads=threads))

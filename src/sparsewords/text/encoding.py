"""Reading a corpus once, into a vocabulary and a memory-mapped array of word ids."""

import marshal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import repeat
from typing import IO

import numpy as np

from sparsewords.arrays import Ids, Ints
from sparsewords.errors import InputError
from sparsewords.machine import map_in_order
from sparsewords.text.corpus import Corpus
from sparsewords.text.counting import UNSEGMENTED, Oddities
from sparsewords.text.kernels.interning import LINE_END
from sparsewords.text.segments import batches, to_segment
from sparsewords.text.tally import Tally
from sparsewords.text.tokenizer import Tokenizer

_RARE = -2


@dataclass(frozen=True)
class EncodedCorpus:
    words: list[str]  # most frequent first; ties in code-point order
    counts: Ints
    ids: Ids  # the corpus without its rare words; a negative id ends a line
    tokens: int  # rare words included


def encode(
    corpus: Corpus,
    tokenizer: Tokenizer,
    *,
    min_count: int,
    threads: int,
    check_size: Callable[[int], None] = lambda words: None,
    progress: Callable[[int], None] = lambda tokens: None,
) -> EncodedCorpus:
    """`check_size` is told the vocabulary's size as it grows, and may refuse it; `progress` is told the tokens read.

    The temporary files have no names, so they vanish however the process ends.
    """
    with ExitStack() as files:
        spool, tally, tokens, segments = files.enter_context(tempfile.TemporaryFile()), Tally(files), 0, 0
        for segment in map_in_order(
            lambda batch: to_segment(batch, tokenizer), batches(corpus.passages(), tokenizer), threads
        ):
            tally.add(zip(segment.words, segment.counts.tolist(), strict=True))
            marshal.dump((marshal.dumps(segment.words), segment.ids.tobytes()), spool)
            tokens, segments = tokens + int(segment.counts.sum()), segments + 1
            progress(tokens)
        words, counts = _vocabulary(tally, corpus.name, min_count, check_size)
        index = {word: number for number, word in enumerate(words)}
        target = files.enter_context(tempfile.TemporaryFile())
        for ids in map_in_order(lambda pair: _renumber(*pair, index), _replay(spool, segments), threads):
            target.write(ids.data)
            progress(tokens)
        target.flush()
        return EncodedCorpus(words, counts, np.asarray(np.memmap(target, np.int32, "r")), tokens)


def _vocabulary(tally: Tally, name: str, min_count: int, check_size: Callable[[int], None]) -> tuple[list[str], Ints]:
    oddities, kept, highest = Oddities(), [], 0
    for word, count in oddities.keep(tally.items()):
        highest = max(highest, count)
        if count >= min_count:
            kept.append((-count, word))
            if len(kept) % 100_000 == 0:
                check_size(len(kept))
    if not kept and oddities.unsegmented:
        raise InputError(f"{name}: {UNSEGMENTED}")
    oddities.report(name)
    if not kept:
        raise InputError(
            f"{name}: no word reaches min_count {min_count} (the highest count is {highest}); use more text or lower --min-count"
        )
    check_size(len(kept))
    kept.sort()
    return [word for _, word in kept], np.array([-count for count, _ in kept], np.int64)


def _replay(spool: IO[bytes], segments: int) -> Iterator[tuple[bytes, bytes]]:
    spool.seek(0)
    for _ in range(segments):
        yield marshal.load(spool)


def _renumber(words: bytes, ids: bytes, index: dict[str, int]) -> Ids:
    numbers = np.array([*map(index.get, marshal.loads(words), repeat(_RARE)), LINE_END], np.int32)
    renumbered: Ids = numbers[np.frombuffer(ids, np.int32)]
    return renumbered.compress(renumbered != _RARE)

"""Reading a corpus once, into a vocabulary and a memory-mapped array of word ids."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from sparsewords.arrays import Ids, Ints
from sparsewords.errors import InputError
from sparsewords.machine import map_in_order
from sparsewords.text.corpus import Corpus
from sparsewords.text.counting import UNSEGMENTED, Oddities
from sparsewords.text.segments import batches, to_segment
from sparsewords.text.spool import Spool, Spooled
from sparsewords.text.tally import Tally
from sparsewords.text.tokenizer import Tokenizer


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
    """`check_size` is told the vocabulary's size as it grows, and may refuse it; `progress`, about how much is read."""
    with ExitStack() as files:
        spool, read = Spool(tokenizer, files), 0
        for segment in map_in_order(to_segment, batches(corpus.passages(), tokenizer), threads):
            spool.add(segment)
            progress(read := read + int(segment.counts.sum()))
        spool.close_volume()
        words, counts = _vocabulary(spool.tally, corpus.name, min_count, check_size)
        target = files.enter_context(tempfile.TemporaryFile())
        for ids in map_in_order(Spooled.word_ids, spool.replay({word: row for row, word in enumerate(words)}), threads):
            target.write(ids.data)
        target.flush()
        return EncodedCorpus(words, counts, np.asarray(np.memmap(target, np.int32, "r")), spool.tokens)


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
            f"{name}: no word reaches min_count {min_count} (the highest count is {highest}); "
            "use more text or lower --min-count"
        )
    check_size(len(kept))
    kept.sort()
    return [word for _, word in kept], np.array([-count for count, _ in kept], np.int64)

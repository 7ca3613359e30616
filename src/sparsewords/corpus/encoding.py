"""Reading a corpus once, into a vocabulary and a memory-mapped array of word ids."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from sparsewords._core.arrays import Ids, Ints
from sparsewords._core.errors import InputError
from sparsewords._core.machine import map_in_order
from sparsewords.corpus.candidates import Candidates, SizeCheck
from sparsewords.corpus.phrases import PUNCTUATION, RARE_WORD, with_phrases
from sparsewords.corpus.segments import batches, to_segment
from sparsewords.corpus.spool import Spool, Spooled
from sparsewords.io.scratch import on_disk
from sparsewords.text.corpus import Corpus
from sparsewords.text.documents import Document
from sparsewords.text.phrases import BREAK
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary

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
) -> EncodedCorpus:
    with ExitStack() as files:
        spool = first_pass(corpus.documents(tokenizer), tokenizer, threads, files, progress)
        words, counts = Candidates(spool.tally.items(), min_count, check_size).choose(corpus.name, check_size)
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

"""Which words a classifier knows, and the vectors that they start from."""

import math
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, warn
from sparsewords._core.matrices import Array, Floats, block_ranges
from sparsewords._core.work import require_memory
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Oddities, Vocabulary
from sparsewords.vectors.wordvectors import WordVectors

SMALL_DATA = 2000  # With fewer texts, even a word that occurs once and has no given vector is worth learning.
EITHER = 2  # Beside the signs 1 and −1, this lets a value have both. With 0 it may have neither.
NGRAM_BUCKETS = 1 << 14
NGRAM_SIZES = (3, 4, 5)


class Start(NamedTuple):
    vocabulary: Vocabulary  # The words seen in training come first, and the unseen have a count of zero.
    vectors: Floats
    seen: int
    signs: Array  # Pruning may give each value only this sign. Without pruning there are no rows.


def _choose_words(
    texts: Sequence[Sequence[str]], given: Collection[str], tokenizer: Tokenizer, unseen_words: int
) -> tuple[Counter[str], list[str], list[str]]:
    """The counts of the texts' words; those of them that are kept; and all that are kept, with unseen ones after.

    A word of the texts is kept if it occurs twice, or has a `given` vector, or if the texts are few.
    """
    oddities = Oddities()
    counts = Counter(dict(oddities.keep(Counter(chain.from_iterable(texts)).items())))
    oddities.report("the training texts")
    least = 1 if len(texts) < SMALL_DATA else 2
    seen = [word for word, count in counts.most_common() if count >= least or word in given]
    if not seen:
        raise InputError("the training texts: no word occurs twice")

    def is_token(word: str) -> bool:
        is_plain = word.isascii() and word.isalpha() and word.islower()  # Every rule leaves such a word as it is.
        return is_plain or tokenizer(word) == [word]

    unseen = islice((word for word in given if word not in counts and is_token(word)), unseen_words)
    return counts, seen, [*seen, *unseen]


def starting_point(
    features: Sequence[Sequence[str]],
    vectors: WordVectors | None,
    tokenizer: Tokenizer,
    options: ClassifierOptions,
    random: np.random.Generator,
) -> Start:
    masking = options.masking
    given = {} if not vectors else vectors.vocabulary.plain_rows() if tokenizer.normalises else vectors.vocabulary.rows
    counts, seen, words = _choose_words(features, given, tokenizer, options.unseen_words)
    dim = vectors.dim if vectors else options.dim
    require_memory(
        4 * dim * (2 * len(words) + 6 * len(seen)),
        f"a classifier of {len(words):,} words and {dim:,} dimensions",
        "use vectors of fewer dimensions",
    )
    matrix = np.empty((len(words), dim), np.float32)
    rows = np.array([given.get(word, -1) for word in words])
    found = np.flatnonzero(rows >= 0)
    missing = np.flatnonzero(rows < 0)
    if vectors:
        _check_coverage(sum(counts[word] for word in seen if word in given) / counts.total())
        for part in block_ranges(len(found), dim):
            matrix[found[part]] = vectors.rows.take(rows[found[part]])
        size = math.sqrt(np.square(vectors.rows.norms[rows[found[found < len(seen)]]]).mean() / dim)
        matrix[missing] = 0
        matrix *= options.inputs.scale / (size or 1)
    if masking.adds and not vectors:
        _fill_by_spelling(matrix, words, random)
    else:
        _fill_with_noise(matrix, missing, options, random)
    signs = np.empty((len(words) if masking.prunes else 0, dim), np.int8)
    if masking.prunes:
        np.sign(matrix, out=signs, casting="unsafe")
    if masking.adds:
        signs[missing] = EITHER
        _centre(matrix, found)
    if common := options.inputs.common_words:
        holders = Counter(chain.from_iterable(map(set, features)))
        shares = np.array([holders[word] for word in seen]) / len(features)
        matrix[: len(seen)] *= (common / (common + shares)).astype(np.float32)[:, None]
    vocabulary = Vocabulary(words, np.array([counts[word] for word in words], np.int64), tokenizer)
    return Start(vocabulary, matrix, len(seen), signs)


def _fill_with_noise(matrix: Floats, rows: Array, options: ClassifierOptions, random: np.random.Generator) -> None:
    """A mask can scale a value but not make one, so a word with no vector gets noise to work on."""
    dim = matrix.shape[1]
    is_readable = options.masking.prunes and not options.masking.adds
    spread = options.inputs.scale * (0.1 if options.masking.vector_rate else 0.8)
    for part in block_ranges(len(rows), dim):
        noise = spread * random.standard_normal((part.stop - part.start, dim), np.float32)
        if is_readable:  # It is then as sparse as the other vectors usually are.
            noise = np.where(noise > 1.3 * spread, noise, 0)
        matrix[rows[part]] = noise


def _fill_by_spelling(matrix: Floats, words: Sequence[str], random: np.random.Generator) -> None:
    """Each word starts as the sum of random vectors for its runs of letters, so that its forms start close together."""
    buckets = min(NGRAM_BUCKETS, 4 * len(words) + 100)
    pieces = random.standard_normal((buckets, matrix.shape[1]), np.float32)
    for row, word in enumerate(words):
        marked = f"<{word[:30]}>"
        ngrams = {marked[at : at + size] for size in NGRAM_SIZES for at in range(len(marked) - size + 1)} | {marked}
        chosen = sorted(zlib.crc32(ngram.encode("utf-8", "surrogatepass")) % buckets for ngram in ngrams)
        matrix[row] = pieces[chosen].sum(axis=0) / math.sqrt(len(chosen))


def _centre(matrix: Floats, rows: Array) -> None:
    """Take out what all those rows share, which would only tell the network how long a text is."""
    if len(rows) > matrix.shape[1]:
        parts = [rows[part] for part in block_ranges(len(rows), matrix.shape[1])]
        mean = sum(matrix[part].sum(axis=0) for part in parts) / len(rows)
        for part in parts:
            matrix[part] -= mean


def _check_coverage(share: float) -> None:
    if share == 0:
        raise InputError(
            "the vectors know no word of the training texts; leave them out to learn vectors from the data"
        )
    if share < 0.5:
        warn(f"the vectors know only {share:.0%} of the training texts' words; training without them may work better")

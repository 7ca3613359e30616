"""Which words a classifier knows, and the vectors that they start from."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import InputError, warn
from sparsewords._core.machine import require_memory
from sparsewords._core.rows import block_ranges
from sparsewords.classifier.kernels.pursuit import EITHER
from sparsewords.classifier.options import ClassifierOptions
from sparsewords.corpus.counting import Oddities
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.data import VectorData

SMALL_DATA = 2000  # With fewer texts, even a word that occurs once and has no given vector is worth learning.
NGRAM_BUCKETS = 1 << 14
NGRAM_SIZES = (3, 4, 5)


class Start(NamedTuple):
    vocabulary: Vocabulary  # The words seen in training come first, and the unseen have a count of zero.
    vectors: Floats
    seen: int
    signs: Array  # Pruning may give each value only this sign. Without pruning there are no rows.


def starting_point(
    features: Sequence[Sequence[str]],
    vectors: VectorData | None,
    tokenizer: Tokenizer,
    options: ClassifierOptions,
    random: np.random.Generator,
) -> Start:
    oddities = Oddities()
    counts = Counter(dict(oddities.keep(Counter(chain.from_iterable(features)).items())))
    oddities.report("the training texts")
    given = {} if not vectors else vectors.vocabulary.plain_rows() if tokenizer.normalises else vectors.vocabulary.rows
    least = 1 if len(features) < SMALL_DATA else 2
    seen = [word for word, count in counts.most_common() if count >= least or word in given]
    if not seen:
        raise InputError("the training texts: no word occurs twice")
    unseen = islice((word for word in given if word not in counts and tokenizer(word) == [word]), options.unseen_words)
    words = [*seen, *unseen]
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
        matrix *= options.scale / (size or 1)
    if options.adds and not vectors:
        _fill_by_spelling(matrix, words, random)
    else:
        _fill_with_noise(matrix, missing, options, random)
    signs = np.empty((len(words) if options.prunes else 0, dim), np.int8)
    if options.prunes:
        np.sign(matrix, out=signs, casting="unsafe")
    if options.adds:
        signs[missing] = EITHER
        _centre(matrix, found)
    if options.common_words:
        holders = Counter(chain.from_iterable(map(set, features)))
        shares = np.array([holders[word] for word in seen]) / len(features)
        matrix[: len(seen)] *= (options.common_words / (options.common_words + shares)).astype(np.float32)[:, None]
    vocabulary = Vocabulary(words, np.array([counts[word] for word in words], np.int64), tokenizer)
    return Start(vocabulary, matrix, len(seen), signs)


def _fill_with_noise(matrix: Floats, rows: Array, options: ClassifierOptions, random: np.random.Generator) -> None:
    """A mask can scale a value but not make one, so a word with no vector gets noise to work on."""
    dim = matrix.shape[1]
    spread = options.scale * (0.1 if options.vector_rate else 0.8)
    for part in block_ranges(len(rows), dim):
        noise = spread * random.standard_normal((part.stop - part.start, dim), np.float32)
        if options.prunes and not options.adds:  # Among readable vectors, it is as sparse as they usually are.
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

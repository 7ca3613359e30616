"""Vectors for what is not in the vocabulary: whole texts, and unknown words."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import plural, warn
from sparsewords._core.rows import SparseRows, block_ranges, unit
from sparsewords.text.corpus import Corpus
from sparsewords.text.ngrams import ngram_weights, ngrams
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.data import VectorData

SMOOTHING = 1e-3  # This is a in the weight a / (a + p) of a word of frequency p (Arora, Liang and Ma, 2017).
SHORT_LINE = 20  # This is added to every line's number of words, or a line of one top word would always win.
MAX_SHOWN = 2000  # A line is cut to this many characters.


@dataclass(frozen=True)
class Line:
    file: str
    line: int
    score: float
    words: list[str]  # These words earned most of the score.
    text: str


def word_weights(data: VectorData) -> Floats:
    """What scales each word's vector to unit length times its weight. With no counts, Zipf's law stands in."""
    counts: Array | None = data.vocabulary.counts
    if counts is None or not counts.any():
        counts = 1 / np.arange(1, len(data.words) + 1)
    return np.asarray(SMOOTHING / (SMOOTHING + counts / counts.sum()) * data.inverse_norms, np.float32)


def keep_largest(block: Floats, count: int) -> Floats:
    if count < block.shape[1]:
        np.put_along_axis(block, np.argpartition(-np.abs(block), count, axis=1)[:, count:], 0, axis=1)
    return block


def embed(data: VectorData, texts: Sequence[str | list[str]], sparsity: float) -> SparseRows:
    from scipy.sparse import csr_array

    nonzeros = max(1, round(data.dim * (1 - sparsity)))
    weights = word_weights(data)
    empty = []

    def embed_block(part: slice) -> Floats:
        rows: list[int] = []
        uses: list[int] = []
        indptr = [0]
        for number in range(part.start, part.stop):
            known = Counter(data.vocabulary.rows_in(texts[number]))
            rows += known
            uses += known.values()
            indptr.append(len(rows))
            if not known:
                empty.append(number)
        values = np.sqrt(uses, dtype=np.float32) * weights[rows]
        bag = csr_array((values, rows, indptr), (len(indptr) - 1, len(data.words)))
        sums = bag @ data.rows.as_matrix()
        return unit(keep_largest(sums.toarray() if hasattr(sums, "toarray") else sums, nonzeros))

    no_rows = np.zeros((0, data.dim), np.float32)
    blocks = map(embed_block, block_ranges(len(texts), data.dim)) if texts else iter([no_rows])
    embedded = SparseRows.from_blocks(blocks, data.dim)
    if empty:
        warn(f"{plural(len(empty), 'text')} had no known word (the first is at index {empty[0]}), and became all zeros")
    return embedded


def best_lines(data: VectorData, dimension: int, corpus: Corpus, topn: int, negative: bool) -> list[Line]:
    """Squaring each word's value lets a few strong words outweigh many faint ones."""
    values = np.maximum((-1 if negative else 1) * data.rows.column(dimension) * word_weights(data), 0)
    worth = np.square(values).tolist()

    def scored() -> Iterator[tuple[float, str, int, str | list[str]]]:
        for document in corpus.documents(data.vocabulary.tokenizer or Tokenizer()):
            origin = document.origin
            for number, text in document.lines():
                rows = set(data.vocabulary.rows_in(text))
                if score := sum(map(worth.__getitem__, rows)) / (len(rows) + SHORT_LINE) ** 0.5:
                    yield score, origin.name, number, text

    found = []
    for score, name, number, text in heapq.nlargest(topn, scored(), key=lambda entry: entry[0]):
        rows = sorted(set(data.vocabulary.rows_in(text)), key=lambda row: -worth[row])
        words = [data.words[row] for row in rows[:6] if worth[row] > worth[rows[0]] / 10]
        shown = " ".join(text.split() if isinstance(text, str) else text)[:MAX_SHOWN]
        found.append(Line(name, number, score, words, shown))
    return found


def guess(data: VectorData, word: str) -> Floats | None:
    """The mean direction of the words that share its character n-grams, the rarer n-grams counting for more."""
    spelled, starts = data.vocabulary.spellings
    votes = np.zeros(len(data.words), np.float32)
    for gram in ngrams(word):
        matches = [match.start() for match in re.finditer(re.escape(gram), spelled)]
        sharers = np.unique(np.searchsorted(starts, matches, "right") - 1)
        votes[sharers] += ngram_weights(np.array(len(sharers)))
    if not (voters := np.flatnonzero(votes * data.inverse_norms)).size:
        return None
    shares = votes * data.inverse_norms
    parts = (voters[part] for part in block_ranges(len(voters), data.dim))
    mean = sum((shares[part] @ data.rows.take(part) for part in parts), np.zeros(data.dim, np.float32))
    sparse = unit(keep_largest(mean[None], max(1, round(data.dim * (1 - data.sparsity)))))[0]
    return np.asarray(sparse * np.median(data.rows.norms), np.float32)

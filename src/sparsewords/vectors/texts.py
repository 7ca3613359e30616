"""Word vectors applied to texts."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sparsewords._core.errors import plural, warn
from sparsewords._core.matrices import Array, Floats, Rows, SparseRows, block_ranges, keep_largest, unit
from sparsewords.io.documents import Corpus, Document
from sparsewords.io.tables import cells_of, tidy
from sparsewords.text.metadata import Label, Metadata, Where, typed
from sparsewords.text.passages import Place, cut, densest, marked, places_of
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Vocabulary, ngram_weights, ngrams

# --- Vectors for whole texts, and for unknown words.

SMOOTHING = 1e-3  # This is a in the weight a / (a + p) of a word of frequency p (Arora, Liang and Ma, 2017).


def word_weights(vocabulary: Vocabulary, rows: Rows) -> Floats:
    """What scales each word's vector to unit length times its weight. With no counts, Zipf's law stands in."""
    counts: Array | None = vocabulary.counts
    if counts is None or not counts.any():
        counts = 1 / np.arange(1, len(vocabulary.words) + 1)
    return np.asarray(SMOOTHING / (SMOOTHING + counts / counts.sum()) * rows.inverse_norms, np.float32)


def embed(vocabulary: Vocabulary, rows: Rows, texts: Sequence[str | list[str]], sparsity: float) -> SparseRows:
    from scipy.sparse import csr_array

    dim = rows.shape[1]
    nonzeros = max(1, round(dim * (1 - sparsity)))
    weights = word_weights(vocabulary, rows)
    empty = []

    def embed_block(part: slice) -> Floats:
        found: list[int] = []
        uses: list[int] = []
        indptr = [0]
        for number in range(part.start, part.stop):
            known = Counter(vocabulary.rows_in(texts[number]))
            found += known
            uses += known.values()
            indptr.append(len(found))
            if not known:
                empty.append(number)
        values = np.sqrt(uses, dtype=np.float32) * weights[found]
        bag = csr_array((values, found, indptr), (len(indptr) - 1, len(vocabulary.words)))
        sums = bag @ rows.as_matrix()
        return unit(keep_largest(sums.toarray() if hasattr(sums, "toarray") else sums, nonzeros))

    no_rows = np.zeros((0, dim), np.float32)
    blocks = map(embed_block, block_ranges(len(texts), dim)) if texts else iter([no_rows])
    embedded = SparseRows.from_blocks(blocks, dim)
    if empty:
        warn(f"{plural(len(empty), 'text')} had no known word (the first is at index {empty[0]}), and became all zeros")
    return embedded


def guess(vocabulary: Vocabulary, rows: Rows, word: str) -> Floats | None:
    """The mean direction of the words that share its character n-grams, the rarer n-grams counting for more."""
    dim = rows.shape[1]
    spelled, starts = vocabulary.spellings
    votes = np.zeros(len(vocabulary.words), np.float32)
    for gram in ngrams(word):
        matches = [match.start() for match in re.finditer(re.escape(gram), spelled)]
        sharers = np.unique(np.searchsorted(starts, matches, "right") - 1)
        votes[sharers] += ngram_weights(np.array(len(sharers)))
    if not (voters := np.flatnonzero(votes * rows.inverse_norms)).size:
        return None
    shares = votes * rows.inverse_norms
    parts = (voters[part] for part in block_ranges(len(voters), dim))
    mean = sum((shares[part] @ rows.take(part) for part in parts), np.zeros(dim, np.float32))
    sparse = unit(keep_largest(mean[None], max(1, round(rows.row_sizes.mean()))))[0]
    return np.asarray(sparse * np.median(rows.norms), np.float32)


# --- The lines of a corpus that best show a dimension.

SHORT_LINE = 20  # This is added to every line's number of words, or a line of one top word would always win.
LONG_LINE = 1000  # A line or a cell with more characters is cut into passages, and each is scored by itself.
MAX_SHOWN = 2000  # Of a passage with more characters, the part with the most marks is given.


@dataclass(frozen=True)
class Line:
    file: str
    line: int
    score: float
    words: list[str]  # These words earned most of the score.
    text: str
    marked: str = ""  # This is the text with those words between double asterisks.
    spans: list[Place] = field(default_factory=list)  # Each of them is text[start:end].
    metadata: dict[str, Label | None] = field(default_factory=dict)  # These are the other cells of a table's row.


def _other_cells(document: Document) -> dict[str, str]:
    return {name: tidy(cell) for name, cell in cells_of(document.other_cells()).items()}


def _meeting(where: Where, documents: list[Document]) -> list[Document]:
    rows = list(map(_other_cells, documents))
    names = dict.fromkeys(name for row in rows for name in row)
    sources = [f"{document.origin.name}, {document.place}" for document in documents]
    metadata = Metadata({name: [row.get(name, "") for row in rows] for name in names}, sources)
    return [documents[number] for number in np.flatnonzero(metadata.choose(where, np.ones(len(rows), bool)))]


def best_lines(
    vocabulary: Vocabulary, rows: Rows, dimension: int, corpus: Corpus, topn: int, negative: bool, where: Where | None
) -> list[Line]:
    """Squaring each word's value lets a few strong words outweigh many faint ones."""
    values = np.maximum((-1 if negative else 1) * rows.column(dimension) * word_weights(vocabulary, rows), 0)
    worth = np.square(values).tolist()
    documents: Iterable[Document] = corpus.documents((vocabulary.tokenizer or Tokenizer()).normalises)
    if where:
        documents = _meeting(where, list(documents))

    def scored() -> Iterator[tuple[float, Document, int, str | list[str]]]:
        for document in documents:
            for number, line in document.lines():
                for text in cut(line, "paragraph") if isinstance(line, str) and len(line) > LONG_LINE else [line]:
                    used = set(vocabulary.rows_in(text))
                    if score := sum(map(worth.__getitem__, used)) / (len(used) + SHORT_LINE) ** 0.5:
                        yield score, document, number, text

    found = []
    for score, document, number, text in heapq.nlargest(topn, scored(), key=lambda entry: entry[0]):
        used = sorted(set(vocabulary.rows_in(text)), key=lambda row: -worth[row])
        used = [row for row in used[:6] if worth[row] > worth[used[0]] / 10]
        whole = " ".join(text.split() if isinstance(text, str) else text)
        shown, spans = densest(whole, places_of(vocabulary, whole, used), MAX_SHOWN - 2)
        cells = {name: typed([cell])[0] for name, cell in _other_cells(document).items()}
        words = [vocabulary.words[row] for row in used]
        found.append(Line(document.origin.name, number, score, words, shown, marked(shown, spans), spans, cells))
    return found

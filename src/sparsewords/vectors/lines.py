"""The lines of a corpus that best show a dimension."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from sparsewords.io.cells import cells_of, tidy
from sparsewords.text.corpus import Corpus
from sparsewords.text.documents import Document
from sparsewords.text.marking import Place, densest, marked, places_of
from sparsewords.text.metadata import Label, Metadata, Where, typed
from sparsewords.text.passages import cut
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.texts import word_weights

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
    data: VectorData, dimension: int, corpus: Corpus, topn: int, negative: bool, where: Where | None
) -> list[Line]:
    """Squaring each word's value lets a few strong words outweigh many faint ones."""
    values = np.maximum((-1 if negative else 1) * data.rows.column(dimension) * word_weights(data), 0)
    worth = np.square(values).tolist()
    documents: Iterable[Document] = corpus.documents(data.vocabulary.tokenizer or Tokenizer())
    if where:
        documents = _meeting(where, list(documents))

    def scored() -> Iterator[tuple[float, Document, int, str | list[str]]]:
        for document in documents:
            for number, line in document.lines():
                for text in cut(line, "paragraph") if isinstance(line, str) and len(line) > LONG_LINE else [line]:
                    rows = set(data.vocabulary.rows_in(text))
                    if score := sum(map(worth.__getitem__, rows)) / (len(rows) + SHORT_LINE) ** 0.5:
                        yield score, document, number, text

    found = []
    for score, document, number, text in heapq.nlargest(topn, scored(), key=lambda entry: entry[0]):
        rows = sorted(set(data.vocabulary.rows_in(text)), key=lambda row: -worth[row])
        rows = [row for row in rows[:6] if worth[row] > worth[rows[0]] / 10]
        whole = " ".join(text.split() if isinstance(text, str) else text)
        shown, spans = densest(whole, places_of(data.vocabulary, whole, rows), MAX_SHOWN - 2)
        cells = {name: typed([cell])[0] for name, cell in _other_cells(document).items()}
        words = [data.words[row] for row in rows]
        found.append(Line(document.origin.name, number, score, words, shown, marked(shown, spans), spans, cells))
    return found

"""What a person reads of a study: the list of themes, and the passages that best show one."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.display import Results
from sparsewords.text.marking import Place, marked, places_of
from sparsewords.text.metadata import Label, Where
from sparsewords.themes.data import StudyData
from sparsewords.vectors.dimensions import top_words

TOP_WORDS = 10
SHORT_PASSAGE = 20  # A passage of so many words ranks at half its share, or a heading would always win.
LEAST_MARKED = 0.1  # A word is marked if it earned this share of what the passage's best word did.


@dataclass(frozen=True)
class Theme:
    number: int
    name: str  # The user's name for it, or else a few of its words.
    words: list[str]
    share: float  # This is its share of the average document.
    stability: float  # This runs from 0 to 1. At 0.5 or more, each half of the documents gives the theme by itself.
    mark: str  # This is "numbers", "grammar", "one document" or "empty" if the theme is only that, and else "".


@dataclass(frozen=True)
class Passage:
    passage: int  # Passages and documents are numbered from 0, in the order in which they were read.
    document: int
    source: str
    score: float  # This is the theme's share of the passage, or how typical a word's use in it is.
    words: list[str]  # These words earned the score, the strongest first.
    text: str
    marked: str  # This is the text with those words between double asterisks.
    spans: list[Place]  # Each of them is text[start:end].
    metadata: dict[str, Label | None]


def themes(data: StudyData) -> list[Theme]:
    """A merged theme has the mean stability of its parts, weighted by their sizes, and a mark only if all have one."""
    sizes = np.bincount(data.found.shares.csr.indices, data.found.shares.values, len(data.owners)) + 1e-9
    described = []
    for number in data.numbers:
        parts = np.flatnonzero(data.owners == number)
        described.append(
            Theme(
                number,
                data.name_of(number),
                [word for word, _ in top_words(data.vectors, number, TOP_WORDS)],
                float(data.mean_shares[number]),
                float(np.average(data.found.stability[parts], weights=sizes[parts])),
                min(data.found.marks[part] for part in parts),
            )
        )
    return Results(described)


def passage_with(data: StudyData, number: int, score: float, rows: Collection[int]) -> Passage:
    """A passage in which the words of those rows are marked."""
    text = data.passages.texts.get(number)
    document = int(data.passages.documents[number])
    spans = places_of(data.vocabulary, text, set(rows))
    return Passage(
        int(number),
        document,
        data.metadata.sources[document],
        float(score),
        [data.vocabulary.words[row] for row in rows],
        text,
        marked(text, spans),
        spans,
        {name: values[document] for name, values in data.columns.items()},
    )


def word_worth(data: StudyData, theme: int) -> Array:
    """What one use of each word adds to a theme."""
    model = data.found.model
    return np.asarray(
        model.word_weights * sum(map(model.loadings.column, np.flatnonzero(data.owners == theme).tolist()))
    )


def ranked_passages(data: StudyData, theme: int) -> tuple[Ints, Array]:
    """The passages that have any of a theme, the best first, and its share of each."""
    passages, shares = data.shares.column_entries(theme)
    lengths = data.passages.lengths[passages]
    order = np.argsort(-shares * lengths / (lengths + SHORT_PASSAGE), kind="stable")
    return passages[order], shares[order]


def earning_rows(data: StudyData, passage: int, worth: Array) -> list[int]:
    """The words that earned a passage most of its share of a theme, the strongest first."""
    rows, uses = np.unique(data.passages.tokens.row(passage)[0], return_counts=True)
    earned = worth[rows] * (1 + np.log(uses))
    strongest = np.argsort(-earned)[: np.count_nonzero(earned >= LEAST_MARKED * earned.max())]
    return list(rows[strongest].tolist())


def best_passages(data: StudyData, theme: int, where: Where | None, topn: int) -> list[Passage]:
    """Of passages with the same text, only the first is given."""
    passages, shares = ranked_passages(data, theme)
    is_chosen = data.choose(where)[data.passages.documents[passages]]
    worth = word_worth(data, theme)
    seen = set()

    def is_new(entry: tuple[int, float]) -> bool:
        text = data.passages.texts.get(entry[0])
        was_seen = text in seen
        seen.add(text)
        return not was_seen

    found = []
    for passage, share in islice(filter(is_new, zip(passages[is_chosen], shares[is_chosen], strict=True)), topn):
        found.append(passage_with(data, passage, share, earning_rows(data, passage, worth)))
    return Results(found)

"""What a person reads of a study: the list of themes, and the passages that best show one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.matrices import Array, Ints
from sparsewords.text.metadata import Label, Metadata, Where
from sparsewords.text.passages import Place, marked, places_of
from sparsewords.themes.shares import ThemeSet

SHORT_PASSAGE = 20  # A passage of so many words ranks at half its share, or a heading would always win.
TYPICAL_LENGTH = 90
LEAST_SHOWING = 0.1  # A passage shows a theme if it has this much of the best passage's share, or no larger theme.
LEAST_MARKED = 0.1  # A word is marked if it earned this share of what the passage's best word did.

Order = Callable[[ThemeSet, int], tuple[Ints, Array]]


@dataclass(frozen=True)
class Passage:
    passage: int  # Passages and documents are numbered from 0, in the order in which they were read.
    document: int
    source: str
    score: float  # This is the theme's share of the passage, how typical a word's use in it is, or how well it matches.
    words: list[str]  # These words earned the score, the strongest first.
    text: str
    marked: str  # This is the text with those words between double asterisks.
    spans: list[Place]  # Each of them is text[start:end].
    metadata: dict[str, Label | None]


def passage_with(
    themes: ThemeSet,
    metadata: Metadata,
    number: int,
    score: float,
    rows: Collection[int],
    spans: list[Place] | None = None,
) -> Passage:
    """A passage in which the words of those rows are marked, or else those `spans`."""
    text = themes.passages.texts.get(number)
    document = int(themes.passages.documents[number])
    words = [themes.passages.vocabulary.words[row] for row in rows] + [text[start:end] for start, end in spans or ()]
    spans = spans or places_of(themes.passages.vocabulary, text, set(rows))
    return Passage(
        int(number),
        document,
        metadata.sources[document],
        float(score),
        words,
        text,
        marked(text, spans),
        spans,
        {name: values[document] for name, values in metadata.values.items()},
    )


def word_worth(themes: ThemeSet, theme: int) -> Array:
    """What one use of each word adds to a theme."""
    return np.asarray(sum(map(themes.found.model.worth, np.flatnonzero(themes.owners == theme).tolist())))


def ranked_passages(themes: ThemeSet, theme: int) -> tuple[Ints, Array]:
    """The passages that show a theme, the best first, and its share of each."""
    passages, shares = themes.shares.column_entries(theme)
    lengths = themes.passages.lengths[passages]
    scores = shares * lengths / (lengths + SHORT_PASSAGE)
    if themes.found.model.floor:  # A rare word may give a short text a large share, but does not make it typical.
        tokens = themes.passages.tokens.take(passages)
        rows, words = np.divmod(np.unique(tokens.entry_rows() << 32 | tokens.indices), 1 << 32)
        telling = np.bincount(rows, np.sqrt(themes.word_rows.column(theme))[words], len(passages))
        scores = (
            telling * (shares / (lengths + 1)) ** 0.25 * np.where(themes.main_of_passages[passages] == theme, 1, 1e-9)
        )
    order = np.argsort(-scores, kind="stable")
    shows_it = (shares >= LEAST_SHOWING * shares[order[:1]].sum()) | (themes.main_of_passages[passages] == theme)
    order = order[shows_it[order]]
    return passages[order], shares[order]


def sampled_passages(themes: ThemeSet, theme: int) -> tuple[Ints, Array]:
    """The passages whose main theme it is, in a random order that is the same every time."""
    passages = np.random.default_rng(theme).permutation(np.flatnonzero(themes.main_of_passages == theme))
    return passages, themes.shares.column(theme)[passages]


def doubtful_passages(themes: ThemeSet, theme: int) -> tuple[Ints, Array]:
    """The passages whose main theme it is. Those in which it leads the next by least come first."""
    passages = np.flatnonzero(themes.main_of_passages == theme)
    claims = np.sort(np.pad(themes.claims(themes.found.shares.take(passages)), ((0, 0), (1, 0))))
    passages = passages[np.argsort(claims[:, -1] - claims[:, -2], kind="stable")]
    return passages, themes.shares.column(theme)[passages]


def typical_text(themes: ThemeSet, theme: int) -> str:
    """The start of its best passage."""
    best = ranked_passages(themes, theme)[0][:1]
    text = " ".join(themes.passages.texts.get(best[0]).split()) if len(best) and themes.sizes[theme] else ""
    return text if len(text) <= TYPICAL_LENGTH else text[: TYPICAL_LENGTH - 1] + "…"


def earning_rows(tokens: Array, worth: Array) -> list[int]:
    """The words that earned a text most of its share of a theme, the strongest first."""
    rows, uses = np.unique(tokens[worth[tokens] > 0], return_counts=True)
    earned = worth[rows] * (1 + np.log(uses))
    strongest = np.argsort(-earned)[: np.count_nonzero(earned >= LEAST_MARKED * earned.max(initial=0))]
    return list(rows[strongest].tolist())


def shown_passages(
    themes: ThemeSet, metadata: Metadata, theme: int, where: Where | None, topn: int, order: Order
) -> list[Passage]:
    """Of passages with the same text, only the first is given, unless they are a sample."""
    passages, shares = order(themes, theme)
    is_chosen = metadata.choose(where, themes.passages.has_text)[themes.passages.documents[passages]]
    worth = word_worth(themes, theme)
    seen = set()

    def is_new(entry: tuple[int, float]) -> bool:
        text = themes.passages.texts.get(entry[0])
        was_seen = text in seen
        seen.add(text)
        return order is sampled_passages or not was_seen

    found = []
    for passage, share in islice(filter(is_new, zip(passages[is_chosen], shares[is_chosen], strict=True)), topn):
        rows = earning_rows(themes.passages.tokens.row(passage)[0], worth)
        found.append(passage_with(themes, metadata, passage, share, rows))
    return Results(found)

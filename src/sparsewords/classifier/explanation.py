"""Why a text got its label: integrated gradients (Sundararajan, Taly and Yan, 2017)."""

from dataclasses import dataclass, field

import numpy as np

from sparsewords._core import display
from sparsewords._core.arrays import Array, Floats
from sparsewords._core.rows import select
from sparsewords.classifier import layers
from sparsewords.classifier.features import pooling_weights, to_bags
from sparsewords.classifier.losses import LOSSES
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.pairs import ALONE
from sparsewords.classifier.scores import Label
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.vectors.data import VectorData
from sparsewords.vectors.dimensions import name_of
from sparsewords.vectors.ranking import Scored, best, ranked

PATH_POINTS = 128
NAME_WORDS = 3
NAME_CANDIDATES = 12
SHOWN_DIMENSIONS = 5


@dataclass(frozen=True)
class DimensionShare:
    """What one dimension of the text's vector adds to the log-odds."""

    dimension: int
    name: str
    score: float


@dataclass(frozen=True)
class TextExplanation:
    """Each known word's push towards `label` (positive) or away from it (negative), the strongest push for it first.

    The contributions and `baseline` add up to the label's log-odds, but for the small error of a numerical integral.
    So do the `terms` and `baseline`.
    """

    text: str
    label: Label
    probability: float
    baseline: float  # This is the label's log-odds for a text with no words.
    contributions: list[Scored]  # Each word of a pair has half of what the pair adds.
    unknown_words: list[str]  # These were ignored.
    terms: list[Scored] = field(default_factory=list)  # Words and pairs, such as "not good", are listed apart.
    read_as: dict[str, str] = field(default_factory=dict)  # These unknown words were read by their spelling.
    dimensions: list[DimensionShare] = field(default_factory=list)  # They are named only for readable vectors.
    against: Label | None = None  # If this is a label, the log-odds are those against it alone.
    also_spelled_right: list[str] = field(default_factory=list)  # The text has these words with a slip and without.

    def __setstate__(self, state: dict[str, object]) -> None:
        """An older pickle lacks the later fields."""
        vars(self).update({"terms": [], "read_as": {}, "dimensions": [], "also_spelled_right": []} | state)

    def _as_typed(self, word: str) -> str:
        """Every way in which the text spells a word, with a slash between them."""
        slips = [typed for typed, known in self.read_as.items() if known == word]
        return "/".join([word, *slips] if word in self.also_spelled_right or not slips else slips)

    def shown(self, term: str) -> str:
        """A word or a pair as it was typed, and what it was read as if that differs."""
        original = " ".join(map(self._as_typed, term.split(" ")))
        return term if original == term else f"{original}, read as {term}"

    def _repr_html_(self) -> str:
        rival = "" if self.against is None else f", and not {self.against}"
        rows = [(self.shown(term), score) for term, score in self.terms or self.contributions]
        html = display.html_table(("word", "contribution"), rows, f"{self.label} ({self.probability:.1%}){rival}")
        return html + (display.Results(self.dimensions)._repr_html_() if self.dimensions else "")


def dimension_names(vectors: VectorData, vocabulary: Vocabulary) -> list[list[str]]:
    """A name for each end of each dimension: the user's, or else its top words among those of the training texts."""
    assert vocabulary.counts is not None
    seen = (word for word, count in zip(vocabulary.words, vocabulary.counts, strict=True) if count)
    found = {word: row for word in seen if (row := vectors.vocabulary.find(word, exact=False)) is not None}
    words = list(found)
    rows = select(vectors.rows, np.array(list(found.values()), np.int64))

    def named(places: Array, values: Array) -> str:
        chosen: list[str] = []
        for place in places[best(np.where(values > 0, values, -np.inf), NAME_CANDIDATES)]:
            if not any(words[place][:4] == other[:4] for other in chosen):
                chosen.append(words[place][:30])
        return ", ".join(chosen[:NAME_WORDS])

    names = []
    for dimension in range(vectors.dim):
        places, values = rows.column_entries(dimension)
        positive = vectors.names.get(dimension) or named(places, values) or name_of(vectors, dimension)
        names.append([positive, named(places, -values) or f"not {positive}"])
    return names


def _path_gradients(
    model: ClassifierData, pooled: Floats, added: Floats, label: int, against: int | None
) -> tuple[Floats, Floats, float]:
    """Average the gradient of the label's log-odds along the line from an empty text to this one.

    Returns it with respect to `pooled` and to the logits `added` by word pairs, and the empty text's log-odds. Both
    are sums over words, so a word's contribution is its part of each times these gradients.
    """
    shares = np.append(0, (np.arange(PATH_POINTS) + 0.5) / PATH_POINTS).astype(np.float32)[:, None]
    values = layers.forward(model.layers, shares * pooled)
    logits = values[-1] + shares * added
    if against is None:
        log_odds, at_logits = LOSSES[model.loss].log_odds(logits, label)
    else:
        log_odds = logits[:, label] - logits[:, against]
        at_logits = np.zeros_like(logits)
        at_logits[:, [label, against]] = (1, -1)
    at_pooled = layers.backward(model.layers, values, at_logits)
    return at_pooled[1:].mean(axis=0), at_logits[1:].mean(axis=0), float(log_odds[0])


def _all_ranked(scores: dict[str, float]) -> list[Scored]:
    return ranked(list(scores), np.array(list(scores.values())), max(1, len(scores)))


def _dimensions(model: ClassifierData, pooled: Floats, worth: Floats) -> list[DimensionShare]:
    if not model.dimension_names:
        return []
    return display.Results(
        DimensionShare(number, model.dimension_names[number][bool(pooled[number] < 0)], float(worth[number]))
        for number in best(np.where(worth > 0, worth, -np.inf), SHOWN_DIMENSIONS).tolist()
    )


def explain(
    model: ClassifierData, text: str, label: int, probability: float, against: int | None = None
) -> TextExplanation:
    vocabulary = model.vectors.vocabulary
    words = vocabulary.words
    sequence = model.sequences([text])
    rows, uses = np.unique(to_bags(sequence, model.pooling).indices, return_counts=True)
    weights = (uses * pooling_weights(uses.sum(), model.pooling)).astype(np.float32)
    parts = model.vectors.rows.take(rows) * weights[:, None]
    pooled = parts.sum(axis=0)
    added = model.pairs.logits(sequence)[0] if model.pairs else np.zeros(len(model.labels), np.float32)
    at_pooled, at_logits, baseline = _path_gradients(model, pooled, added, label, against)
    contributions = dict(zip((words[row] for row in rows), (parts @ at_pooled).tolist(), strict=True))
    terms = dict(contributions)
    if model.pairs:
        found, term_parts = model.pairs.parts(sequence)
        for key, worth in zip(model.pairs.keys[found.indices].tolist(), (term_parts @ at_logits).tolist(), strict=True):
            members = [words[row] for row in divmod(key, 1 << 32) if row != ALONE]
            terms[" ".join(members)] = terms.get(" ".join(members), 0.0) + worth
            for word in members:
                contributions[word] += worth / len(members)
    read = dict(zip(vocabulary.tokens(text), sequence.indices.tolist(), strict=True))
    read_as = {word: words[row] for word, row in read.items() if row >= 0 and words[row] != word}
    return TextExplanation(
        text,
        model.labels[label],
        probability,
        baseline,
        _all_ranked(contributions),
        unknown_words=[word for word, row in read.items() if row < 0],
        terms=_all_ranked(terms),
        read_as=read_as,
        dimensions=_dimensions(model, pooled, pooled * at_pooled),
        against=None if against is None else model.labels[against],
        also_spelled_right=sorted(read.keys() & read_as.values()),
    )

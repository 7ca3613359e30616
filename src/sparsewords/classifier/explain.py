"""Explaining a classifier: why one text got its label, and which words matter most."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sparsewords._core import display
from sparsewords._core.matrices import Array, Floats, best, block_ranges, blocks, select
from sparsewords.classifier.confidence import Decider
from sparsewords.classifier.network import (
    ALONE,
    LETTER_KEYS,
    LOSSES,
    Network,
    backward,
    forward,
    letter_runs,
    pooling_weights,
    to_bags,
)
from sparsewords.text.metadata import Label
from sparsewords.text.tokenizer import Span, normalise
from sparsewords.text.vocabulary import Scored, Vocabulary, naming_words, ranked
from sparsewords.vectors.wordvectors import WordVectors, given_names

# --- Why a text got its label: integrated gradients (Sundararajan, Taly and Yan, 2017).

PATH_POINTS = 128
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
    label: Label | None  # A text with no known word has None.
    probability: float
    baseline: float  # This is the label's log-odds for a text with no words.
    contributions: list[Scored]  # A word has half of what a pair adds, and all that its own letters add.
    unknown_words: list[str]  # These were ignored.
    terms: list[Scored] = field(default_factory=list)  # Words and pairs, such as "not good", are listed apart.
    read_as: dict[str, str] = field(default_factory=dict)  # These unknown words were read by their spelling.
    dimensions: list[DimensionShare] = field(default_factory=list)  # They are named only for readable vectors.
    against: Label | None = None  # If this is a label, the log-odds are those against it alone.
    also_spelled_right: list[str] = field(default_factory=list)  # The text has these words with a slip and without.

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


def dimension_names(vectors: WordVectors, vocabulary: Vocabulary) -> list[list[str]]:
    """A name for each end of each dimension: the user's, or else its top words among those of the training texts."""
    assert vocabulary.counts is not None
    seen = (word for word, count in zip(vocabulary.words, vocabulary.counts, strict=True) if count)
    found = {word: row for word in seen if (row := vectors.vocabulary.find(word, exact=False)) is not None}
    words = list(found)
    rows = select(vectors.rows, np.array(list(found.values()), np.int64))

    def named(places: Array, values: Array) -> str:
        strongest = places[best(np.where(values > 0, values, -np.inf), NAME_CANDIDATES)]
        return ", ".join(naming_words(words[place] for place in strongest))

    given = given_names(vectors)
    names = []
    for dimension in range(vectors.dim):
        places, values = rows.column_entries(dimension)
        positive = given.get(dimension) or named(places, values) or vectors.name_of(dimension)
        names.append([positive, named(places, -values) or f"not {positive}"])
    return names


def _path_gradients(
    network: Network, pooled: Floats, added: Floats, label: int, against: int | None
) -> tuple[Floats, Floats, float]:
    """Average the gradient of the label's log-odds along the line from an empty text to this one.

    Returns it with respect to `pooled` and to the logits `added` by word pairs, and the empty text's log-odds. Both
    are sums over words, so a word's contribution is its part of each times these gradients.
    """
    shares = np.append(0, (np.arange(PATH_POINTS) + 0.5) / PATH_POINTS).astype(np.float32)[:, None]
    values = forward(network.layers, shares * pooled)
    logits = values[-1] + shares * added
    if against is None:
        log_odds, at_logits = LOSSES[network.loss].log_odds(logits, label)
    else:
        log_odds = logits[:, label] - logits[:, against]
        at_logits = np.zeros_like(logits)
        at_logits[:, [label, against]] = (1, -1)
    at_pooled = backward(network.layers, values, at_logits)
    return at_pooled[1:].mean(axis=0), at_logits[1:].mean(axis=0), float(log_odds[0])


def _all_ranked(scores: dict[str, float]) -> list[Scored]:
    return ranked(list(scores), np.array(list(scores.values())), max(1, len(scores)))


def _dimensions(network: Network, pooled: Floats, worth: Floats) -> list[DimensionShare]:
    if not network.dimension_names:
        return []
    return display.Results(
        DimensionShare(number, network.dimension_names[number][bool(pooled[number] < 0)], float(worth[number]))
        for number in best(np.where(worth > 0, worth, -np.inf), SHOWN_DIMENSIONS).tolist()
    )


def _words_of_runs(vocabulary: Vocabulary, text: str, read_as: dict[str, str]) -> dict[int, list[str]]:
    """For each run of letters, the word that it lies in or follows, each time that it occurs."""
    assert vocabulary.tokenizer
    spans = vocabulary.tokenizer.spans(normalise(text)) or [Span(text.strip(), 0, len(text))]
    runs = letter_runs([text])
    places = np.searchsorted([span.start for span in spans], runs.data, "right").clip(1) - 1
    found: dict[int, list[str]] = {}
    for key, place in zip(runs.indices.tolist(), places.tolist(), strict=True):
        found.setdefault(key, []).append(read_as.get(spans[place].token, spans[place].token))
    return found


def explain_text(
    network: Network, labels: Sequence[Label], text: str, label: int, probability: float, against: int | None = None
) -> TextExplanation:
    vocabulary = network.vectors.vocabulary
    words = vocabulary.words
    sequence = network.sequences([text])
    rows, uses = np.unique(to_bags(sequence, network.pooling).indices, return_counts=True)
    weights = (uses * pooling_weights(uses.sum(), network.pooling)).astype(np.float32)
    parts = network.vectors.rows.take(rows) * weights[:, None]
    pooled = parts.sum(axis=0)
    added = network.pairs.logits(sequence, [text])[0] if network.pairs else np.zeros(len(labels), np.float32)
    at_pooled, at_logits, baseline = _path_gradients(network, pooled, added, label, against)
    contributions = dict(zip((words[row] for row in rows), (parts @ at_pooled).tolist(), strict=True))
    terms = dict(contributions)
    read = dict(zip(vocabulary.tokens(text), sequence.indices.tolist(), strict=True))
    read_as = {word: words[row] for word, row in read.items() if row >= 0 and words[row] != word}
    if network.pairs:
        found, term_parts = network.pairs.parts(sequence, [text])
        keys = network.pairs.keys[found.indices].tolist()
        spelling = _words_of_runs(vocabulary, text, read_as) if max(keys, default=0) >= LETTER_KEYS else {}
        for key, worth in zip(keys, (term_parts @ at_logits).tolist(), strict=True):
            members = spelling.get(key) or [words[row] for row in divmod(key, 1 << 32) if row != ALONE]
            for word in members:
                term = word if key in spelling else " ".join(members)
                terms[term] = terms.get(term, 0.0) + worth / len(members)
                contributions[word] = contributions.get(word, 0.0) + worth / len(members)
    return TextExplanation(
        text,
        labels[label],
        probability,
        baseline,
        _all_ranked(contributions),
        unknown_words=[word for word, row in read.items() if row < 0 and word not in contributions],
        terms=_all_ranked(terms),
        read_as=read_as,
        dimensions=_dimensions(network, pooled, pooled * at_pooled),
        against=None if against is None else labels[against],
        also_spelled_right=sorted(read.keys() & read_as.values()),
    )


# --- The words that matter most to a classifier.

TEXT_WORDS = 16  # A word is weighted as one of this many.
COMMON = 5


class TopWords:
    """What is kept here grows with the words or with the labels, but never with their product."""

    def __init__(self, network: Network, decider: Decider) -> None:
        self._decider = decider
        self._network = network
        self._weight = pooling_weights(np.array(TEXT_WORDS), network.pooling)
        self._seen = np.flatnonzero(network.word_counts)
        rows = network.vectors.rows
        empty = forward(network.layers, np.zeros((1, rows.shape[1]), np.float32))[-2]
        hidden = [*network.layers[:-1], (network.layers[-1][0][:, :1], network.layers[-1][1][:1])]
        parts = (self._weight * rows.take(self._seen[part]) for part in block_ranges(len(self._seen), rows.shape[1]))
        self._hidden = np.concatenate([forward(hidden, part)[-2] - empty for part in parts])
        self._mean_logits = self._hidden @ network.layers[-1][0].mean(axis=1)
        if network.pairs:
            ones = np.ones((1, len(decider.labels)), np.float32)
            self._mean_logits += self._of_words(network.pairs.weights.dot(ones)[0]) / len(decider.labels)

    def _of_words(self, weights: Floats) -> Floats:
        """From a weight for each term of the pair model, what each word seen in training adds."""
        assert self._network.pairs
        keys = self._network.pairs.keys
        wanted = self._seen << 32 | ALONE
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.asarray(self._weight * weights[places] * (keys[places] == wanted))

    def _ranked(self, places: Array, scores: Array, is_common: Array, count: int) -> list[Scored]:
        """Rare words are left out, unless too few would remain."""
        is_kept = scores > 0
        if (is_kept & is_common).sum() >= count:
            is_kept &= is_common
        words = [self._network.vectors.words[row] for row in self._seen[places[is_kept]].tolist()]
        return ranked(words, scores[is_kept], count)

    def longest(self, count: int) -> list[Scored]:
        """The words whose masked vectors have the largest L1 norm."""
        norms = np.concatenate([np.abs(block).sum(axis=1) for block in blocks(self._network.vectors.rows)])
        is_common = self._network.word_counts[self._seen] >= COMMON
        return self._ranked(np.arange(len(self._seen)), norms[self._seen], is_common, count)

    def of_label(self, label: int, count: int) -> list[Scored]:
        """The words of the label's texts that alone raise its logit furthest above the mean of all labels."""
        network = self._network
        places = np.arange(len(self._seen))
        is_common = network.word_counts[self._seen] >= COMMON
        if self._decider.profiles:
            rows, texts = self._decider.profiles.words.csr.row(label)
            is_seen = network.word_counts[rows] > 0
            places = np.searchsorted(self._seen, rows[is_seen])
            is_common = texts[is_seen] >= min(COMMON, max(2, self._decider.label_counts[label] // 50))
        scores = self._hidden[places] @ network.layers[-1][0][:, label] - self._mean_logits[places]
        if network.pairs:
            scores += self._of_words(network.pairs.weights.column(label))[places]
        return self._ranked(places, scores, is_common, count)

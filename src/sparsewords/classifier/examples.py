"""The texts that a report shows: choosing them, and explaining their answers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from sparsewords._core.display import plain
from sparsewords.classifier import explanation
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.scores import Label
from sparsewords.classifier.splits import rank_in_label
from sparsewords.text.tokenizer import Tokenizer

EXPLAINED_LABELS = 3
SHOWN_PAIRS = 3


def choose(truth: Sequence[Sequence[Label]], predicted: Sequence[Sequence[Label]], count: int) -> list[int]:
    """So many rows. Up to two thirds show one confusion each, the commonest first, and the rest go round the labels."""
    rows: dict[tuple[Label, Label], list[int]] = {}
    for row, (wanted, given) in enumerate(zip(truth, predicted, strict=True)):
        missed = [label for label in wanted if label not in given]
        for confusion in product(missed, [label for label in given if label not in wanted]):
            rows.setdefault(confusion, []).append(row)
    mistakes = [own[0] for own in sorted(rows.values(), key=len, reverse=True)][: 2 * count // 3]
    kinds = np.unique([str(own[-1:]) for own in truth], return_inverse=True)[1]
    by_turns = np.argsort(rank_in_label(kinds, np.random.default_rng(0)), kind="stable").tolist()
    chosen = set(list(dict.fromkeys(mistakes + by_turns))[:count])
    return [row for row in by_turns if row in chosen]


def _pieces(text: str, tokenizer: Tokenizer | None) -> list[str]:
    """The text, cut before and after white space, except within a phrase."""
    cuts = {found.end() for found in re.finditer(r"\s+|\S+", text)}
    if tokenizer and tokenizer.phrases:
        cuts -= {place for span in tokenizer.spans(text) for place in range(span.start + 1, span.end)}
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts)])]


def _reason(model: ClassifierData, text: str, label: Label, probability: float, characters: int) -> dict[str, Any]:
    """The text in pieces, each with its contribution to one label. A repeated word's is shared out."""
    found = explanation.explain(model, text, model.labels.index(label), probability)
    vocabulary = model.vectors.vocabulary

    def words(part: str) -> list[str]:
        return [found.read_as.get(word, word) for word in vocabulary.tokens(part)]

    worth = dict(found.contributions)
    uses = Counter(words(text))
    shown = text[:characters]
    pieces = [
        [piece, round(sum(worth.get(word, 0) / max(1, uses[word]) for word in words(piece)), 3)]
        for piece in _pieces(shown, vocabulary.tokenizer)
    ]
    typed = set(vocabulary.tokens(shown))
    visible = typed.union(words(shown))
    pairs = [term for term in found.terms if " " in term.word and visible.issuperset(term.word.split())]
    pairs.sort(key=lambda term: -abs(term.score))
    return {
        "label": str(label),
        "probability": probability,
        "pieces": pieces + [[" …", 0]] * (len(shown) < len(text)),
        "pairs": plain(pairs[:SHOWN_PAIRS]),
        "dimensions": plain(found.dimensions[:SHOWN_PAIRS]),
        "read_as": [[slip, word] for slip, word in found.read_as.items() if slip in typed],
        "ignored": [word for word in found.unknown_words if word in typed],
    }


def explained(model: ClassifierData, text: str, labels: Sequence[Label], characters: int) -> dict[str, Any]:
    """The answer with its reasons, as JSON holds them. Only so many `characters` of the text are kept."""
    vocabulary = model.vectors.vocabulary
    answers = model.answer([text])
    probabilities = dict(zip(model.labels, answers.probabilities[0].tolist(), strict=True))
    predicted = model.chosen(answers.probabilities)[0]
    shown = predicted[:EXPLAINED_LABELS] or [max(probabilities, key=probabilities.__getitem__)]
    return {
        "labels": list(map(str, labels)),
        "predicted": list(map(str, predicted)) if answers.is_known[0] else None,
        "words": sorted({vocabulary.words[row] for row in model.sequences([text[:characters]]).indices if row >= 0}),
        "confidence": float(answers.confidence[0]),
        "reasons": [_reason(model, text, label, probabilities[label], characters) for label in shown],
    }

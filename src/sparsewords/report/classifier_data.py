"""What the page needs to know about a classifier."""

import re
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from sparsewords.classifier import explanation
from sparsewords.classifier.classifier import Classifier, model_of
from sparsewords.classifier.labels import LabelLists, respelled
from sparsewords.classifier.model import ClassifierData
from sparsewords.classifier.scores import Label
from sparsewords.classifier.splits import rank_in_label
from sparsewords.text.tokenizer import Tokenizer

TOP_WORDS = 20
EXAMPLES = 200
EXAMPLE_CHARACTERS = 3000
EXPLAINED_LABELS = 3
SHOWN_PAIRS = 3


def _pieces(text: str, tokenizer: Tokenizer | None) -> list[str]:
    """The text, cut before and after white space, except within a phrase."""
    cuts = {found.end() for found in re.finditer(r"\s+|\S+", text)}
    if tokenizer and tokenizer.phrases:
        cuts -= {place for span in tokenizer.spans(text) for place in range(span.start + 1, span.end)}
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts)])]


def _reason(model: ClassifierData, text: str, label: Label, probability: float) -> dict[str, Any]:
    """The text in pieces, each with its contribution to one label. A repeated word's is shared out."""
    found = explanation.explain(model, text, model.labels.index(label), probability)
    vocabulary = model.vectors.vocabulary

    def words(part: str) -> list[str]:
        return [found.read_as.get(word, word) for word in vocabulary.tokens(part)]

    worth = dict(found.contributions)
    uses = Counter(words(text))
    shown = text[:EXAMPLE_CHARACTERS]
    pieces = [
        [piece, round(sum(worth.get(word, 0) / max(1, uses[word]) for word in words(piece)), 3)]
        for piece in _pieces(shown, vocabulary.tokenizer)
    ]
    pairs = sorted((term for term in found.terms if " " in term.word), key=lambda term: -abs(term.score))
    return {
        "label": str(label),
        "probability": probability,
        "pieces": pieces + [[" …", 0]] * (len(shown) < len(text)),
        "pairs": pairs[:SHOWN_PAIRS],
        "dimensions": found.dimensions[:SHOWN_PAIRS],
        "read_as": list(found.read_as.items()),
        "ignored": found.unknown_words,
    }


def _example(model: ClassifierData, text: str, labels: list[Label]) -> dict[str, Any]:
    answers = model.answer([text])
    probabilities = dict(zip(model.labels, answers.probabilities[0].tolist(), strict=True))
    predicted = model.chosen(answers.probabilities)[0]
    explained = predicted[:EXPLAINED_LABELS] or [max(probabilities, key=probabilities.__getitem__)]
    return {
        "labels": list(map(str, labels)),
        "predicted": list(map(str, predicted)) if answers.is_known[0] else None,
        "confidence": float(answers.confidence[0]),
        "reasons": [_reason(model, text, label, probabilities[label]) for label in explained],
    }


def classifier_data(classifier: Classifier, texts: list[str], labels: LabelLists) -> dict[str, Any]:
    """With no texts, the score and the examples are those that training kept."""
    model = model_of(classifier)
    training = classifier.metadata.get("training", {})
    if texts:
        labels = respelled(labels, model.labels)
        kinds = np.unique([str(own[-1:]) for own in labels], return_inverse=True)[1]
        ranks = rank_in_label(kinds, np.random.default_rng(0))
        examples = [(texts[row], labels[row]) for row in np.argsort(ranks, kind="stable")[:EXAMPLES]]
        score = classifier.test(texts, labels if model.choice else [own[0] for own in labels])
    else:
        kept = [(example["text"], example["label"]) for example in classifier.metadata.get("examples", [])]
        examples = [(text, label if isinstance(label, list) else [label]) for text, label in kept]
        score = training.get("dev")
    return {
        "labels": [
            {"name": str(label), "words": classifier.top_words(label, topn=TOP_WORDS)} for label in classifier.labels
        ],
        "kept": classifier.top_words(topn=TOP_WORDS),
        "score": score,
        "scored_on": "the given texts" if texts else "the development set",
        "examples": [_example(model, text, own) for text, own in examples],
        "multi_label": classifier.multi_label,
        "pair_weights": int(model.pairs.weights.row_sizes.sum()) if model.pairs else 0,
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": training,
    }

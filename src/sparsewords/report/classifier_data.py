"""What the page needs to know about a classifier."""

import re
import warnings
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from sparsewords._core.errors import SparsewordsWarning
from sparsewords.classifier.classifier import Classifier, model_of
from sparsewords.classifier.scores import Label
from sparsewords.classifier.splits import rank_in_label
from sparsewords.text.tokenizer import Tokenizer

TOP_WORDS = 20
EXAMPLES = 200
EXAMPLE_CHARACTERS = 3000


def _pieces(text: str, tokenizer: Tokenizer | None) -> list[str]:
    """The text, cut before and after white space, except within a phrase."""
    cuts = {found.end() for found in re.finditer(r"\s+|\S+", text)}
    if tokenizer and tokenizer.phrases:
        cuts -= {place for span in tokenizer.spans(text) for place in range(span.start + 1, span.end)}
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts)])]


def _example(classifier: Classifier, text: str, label: Label) -> dict[str, Any]:
    """The text in pieces, each with its contribution. A repeated word's is shared out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SparsewordsWarning)  # The page itself flags a text with no known word.
        explanation = classifier.explain(text)
    vocabulary = model_of(classifier).vectors.vocabulary
    worth = dict(explanation.contributions)
    uses = Counter(vocabulary.tokens(text))
    shown = text[:EXAMPLE_CHARACTERS]
    pieces = [
        [piece, round(sum(worth.get(word, 0) / max(1, uses[word]) for word in vocabulary.tokens(piece)), 3)]
        for piece in _pieces(shown, vocabulary.tokenizer)
    ]
    return {
        "label": str(label),
        "predicted": str(explanation.label) if explanation.contributions else None,
        "probability": explanation.probability,
        "pieces": pieces + [[" …", 0]] * (len(shown) < len(text)),
    }


def classifier_data(classifier: Classifier, texts: list[str], labels: list[Label]) -> dict[str, Any]:
    """With no texts, the score and the examples are those that training kept."""
    training = classifier.metadata.get("training", {})
    if texts:
        ranks = rank_in_label(np.unique(labels, return_inverse=True)[1], np.random.default_rng(0))
        examples = [(texts[row], labels[row]) for row in np.argsort(ranks, kind="stable")[:EXAMPLES]]
    else:
        examples = [(example["text"], example["label"]) for example in classifier.metadata.get("examples", [])]
    return {
        "labels": [
            {"name": str(label), "words": classifier.top_words(label, topn=TOP_WORDS)} for label in classifier.labels
        ],
        "kept": classifier.top_words(topn=TOP_WORDS),
        "score": classifier.test(texts, labels) if texts else training.get("dev"),
        "scored_on": "the given texts" if texts else "the development set",
        "examples": [_example(classifier, text, label) for text, label in examples],
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": training,
    }

"""What the page needs to know about a classifier."""

import re
import warnings
from collections import Counter
from typing import Any

import numpy as np

from sparsewords._core.errors import SparsewordsWarning
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.scores import Label
from sparsewords.classifier.splits import rank_in_label
from sparsewords.text.labelled import LabelledTexts

TOP_WORDS = 20
EXAMPLES = 200
EXAMPLE_CHARACTERS = 3000


def _example(classifier: Classifier, text: str, label: Label) -> dict[str, Any]:
    """The text in pieces, each with its contribution. A repeated word's is shared out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SparsewordsWarning)  # the page flags a text with no known word itself
        explanation = classifier.explain(text)
    tokenizer, worth = classifier.vectors.vocabulary.tokens, dict(explanation.contributions)
    uses, shown = Counter(tokenizer(text)), text[:EXAMPLE_CHARACTERS]
    pieces = [
        [piece, round(sum(worth.get(word, 0) / max(1, uses[word]) for word in tokenizer(piece)), 3)]
        for piece in re.findall(r"\s+|\S+", shown)
    ]
    return {
        "label": str(label),
        "predicted": str(explanation.label) if explanation.contributions else None,
        "probability": explanation.probability,
        "pieces": pieces + [[" …", 0]] * (len(shown) < len(text)),
    }


def classifier_data(classifier: Classifier, data: LabelledTexts | None) -> dict[str, Any]:
    training = classifier.metadata.get("training", {})
    if data:
        ranks = rank_in_label(np.unique(data.labels, return_inverse=True)[1], np.random.default_rng(0))
        examples = [(data.texts[row], data.labels[row]) for row in np.argsort(ranks, kind="stable")[:EXAMPLES]]
    else:
        examples = [(example["text"], example["label"]) for example in classifier.metadata.get("examples", [])]
    return {
        "labels": [
            {"name": str(label), "words": classifier.top_words(label, topn=TOP_WORDS)} for label in classifier.labels
        ],
        "kept": classifier.top_words(topn=TOP_WORDS),
        "score": classifier.test(data.texts, data.labels) if data else training.get("dev"),
        "scored_on": "the given texts" if data else "the development set",
        "examples": [_example(classifier, text, label) for text, label in examples],
        "sparsity": classifier.sparsity,
        "token_sparsity": classifier.token_sparsity,
        "words": len(classifier.vectors),
        "training": training,
    }

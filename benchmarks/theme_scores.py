"""Scores for any topic model. docs/results.md defines them."""

import itertools
import math

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import average_precision_score

from sparsewords.text.tokenizer import Tokenizer

DRAWS = 10
LEAST_LABEL_ROWS = 40


def coherence(top_words, passages):
    holders = {word: set() for words in top_words for word in words}
    tokenizer = Tokenizer()
    for number, passage in enumerate(passages):
        for word in holders.keys() & set(tokenizer(passage)):
            holders[word].add(number)

    def normalised_pmi(first, second):
        both = len(holders[first] & holders[second])
        if not both:
            return 0
        chance = len(holders[first]) * len(holders[second]) / len(passages)
        return math.log(both / chance) / math.log(len(passages) / both)

    return np.mean([normalised_pmi(*pair) for words in top_words for pair in itertools.combinations(words, 2)])


def intrusion(top_words, judge):
    """A theme with under five words that the judge knows counts as missed."""
    known = sorted({word for words in top_words for word in words if word in judge})
    vectors = np.array([judge[word] for word in known])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = {word: row for row, word in enumerate(known)}
    random = np.random.default_rng(0)
    found = 0
    for words in top_words:
        own = [rows[word] for word in words if word in rows]
        for intruder in random.choice(np.setdiff1d(range(len(known)), own), DRAWS):
            shown = vectors[[*own[:5], intruder]]
            found += np.argmin(shown @ shown.sum(axis=0)) == 5
    return found / (DRAWS * len(top_words))


def distinct(top_words):
    return len(set().union(*top_words)) / sum(map(len, top_words))


def recurrence(first, second, least):
    """The share of themes that pair off between two models. Each is given as its scores of the same passages."""
    first, second = ((scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-12) for scores in (first, second))
    correlations = first.T @ second / len(first)
    return np.mean(correlations[linear_sum_assignment(correlations, maximize=True)] >= least)


def retrieval(scores, labels):
    precisions = []
    for label, rows in zip(*np.unique(labels, return_counts=True), strict=True):
        if rows >= LEAST_LABEL_ROWS:
            wanted = labels == label
            best = max(scores.T, key=lambda theme: average_precision_score(wanted[::2], theme[::2]))
            precisions.append(average_precision_score(wanted[1::2], best[1::2]))
    return np.mean(precisions)

"""How strongly words go together in passages, and how much each word says about its passage."""

from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats

PRIOR_COUNT = 5.0  # This is added to what is seen and to what is expected, so that a few meetings prove little.
LEAST_ASSOCIATION = 0.05  # This is taken off every association, which leaves none between most common words.
TYPICAL_WORDS = 500  # A word's topicality is judged against so many of the commonest.
HALF_TOPICAL = 0.5  # A word with this share of their median focus has a topicality of one half.
COMMON = 0.05  # A word counts for no more once it is in this share of the passages.
LEAST_COSINE = 0.3  # Given vectors add to the association of two words what their cosine has above this.
GIVEN_WEIGHT = 0.5
STRONGEST = 10


class Association(NamedTuple):
    matrix: Floats  # This is symmetric, and weighted so that frequent and topical words count for more.
    topicality: Floats  # This runs from 0, for a word such as "the", towards 1.


def _topicality(together: Floats, expected: Floats, rarity: Floats) -> Floats:
    """A word's focus is the squared distance between the company that it keeps and that of all words.

    Chance alone adds about `together` to each squared difference, so that is taken off, or rare words would lead.
    """
    excess = np.square(together - expected) - together
    focus = (excess @ np.square(rarity) / np.square(together.sum(axis=1) + 1)).clip(1e-12)
    return np.asarray(focus / (focus + HALF_TOPICAL * np.median(focus[:TYPICAL_WORDS])), np.float32)


def associate(present: Any, given: Floats | None, favoured: Array) -> Association:
    """The association of two words is their normalised PMI over passages.

    Args:
        present: A sparse matrix of ones, with a row for each passage and a column for each word, commonest first.
        given: A unit vector for each word, from elsewhere.
        favoured: The columns of words that count as topical, whatever their statistics.
    """
    passages = present.shape[0]
    together = (present.T @ present).toarray()
    frequencies = together.diagonal().copy()
    np.fill_diagonal(together, 0)
    meetings = together.sum(axis=1)
    expected = np.outer(meetings, meetings / (meetings.sum() + 1))
    topicality = _topicality(together, expected, np.log((passages + 1) / (frequencies + 1)))
    topicality[favoured] = 1
    matrix = np.log((together + PRIOR_COUNT) / (expected + PRIOR_COUNT))
    matrix /= np.log((passages + 2) / (together + 1)).clip(1)
    matrix = np.maximum(matrix - LEAST_ASSOCIATION, 0)
    if given is not None:
        matrix += GIVEN_WEIGHT * np.maximum(given @ given.T - LEAST_COSINE, 0)
    np.fill_diagonal(matrix, 0)
    strongest = min(STRONGEST, len(matrix))  # A word goes with itself as it does with its closest companions.
    np.fill_diagonal(matrix, np.partition(matrix, -strongest)[:, -strongest:].mean(axis=1))
    weights = topicality * np.minimum(frequencies, COMMON * passages) ** 0.25
    matrix *= np.outer(weights, weights)
    return Association(matrix, topicality)

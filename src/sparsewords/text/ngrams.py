"""Character n-grams, by which words that are spelled alike find each other."""

import numpy as np

from sparsewords._core.arrays import Array, Floats

SHORTEST = 3
LONGEST = 6
MAX_SPELLING = 40  # Only this many characters of a word are used for its n-grams.
SMOOTHING = 2.0


def ngrams(word: str) -> list[str]:
    """The distinct n-grams of the word, with its ends marked."""
    marked = f"<{word[:MAX_SPELLING]}>"
    sizes = range(SHORTEST, LONGEST + 1)
    return list(dict.fromkeys(marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)))


def ngram_weights(sharers: Array) -> Floats:
    """What one word's vote counts for, through an n-gram that so many words have."""
    return np.asarray((sharers + SMOOTHING) ** -1.3, np.float32)

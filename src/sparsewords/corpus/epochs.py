"""How often to go over a corpus."""

import math

LARGE_CORPUS = 16_000_000  # A corpus with fewer tokens gets extra epochs.
MAX_EPOCHS = 100


def epochs_for(tokens: int, usual: int) -> int:
    """A small corpus gets more than the usual number, by the square root of the ratio."""
    return min(MAX_EPOCHS, round(usual * math.sqrt(max(1, LARGE_CORPUS / tokens))))

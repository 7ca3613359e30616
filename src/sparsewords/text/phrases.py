"""Joining the words of known phrases. `corpus/phrases.py` finds the phrases."""

from collections.abc import Collection, Iterable

BREAK = ""  # This stands among tokens where punctuation stood. No phrase reaches across it.
ROUNDS = 2  # Each round joins pairs, so a phrase has up to four words.


def joined(tokens: Iterable[str], pairs: Collection[str]) -> list[str]:
    """The tokens without breaks, and with each of the `pairs`, such as "social security", made one token."""
    for _ in range(ROUNDS):
        result: list[str] = []
        is_free = False
        for token in tokens:
            if is_free and f"{result[-1]} {token}" in pairs:
                result[-1] += f"_{token}"
                is_free = False
            else:
                result.append(token)
                is_free = True
        tokens = result
    return [token for token in result if token != BREAK]

"""Reading an unknown word as a known one that is spelled nearly the same."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from sparsewords.text.vocabulary import Vocabulary

SHORTEST = 3
LONGEST = 30
LETTERS = 60  # Only this many of the commonest letters are tried in place of a wrong or missing one.
SHORTEST_STEM = 5
LONGEST_ENDING = 4
FIRST_IDEOGRAPH = "\u2e80"  # From here on, a character is a syllable or a word, so another one is no typing error.


class Speller:
    """The vocabulary has the words of the training texts first, the commonest at the top. The first match wins."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        assert vocabulary.counts is not None
        self._rows = vocabulary.rows
        self._counts = vocabulary.counts
        seen = [word for word, count in zip(vocabulary.words, vocabulary.counts.tolist(), strict=True) if count]
        self._seen = sorted(word for word in seen if word.isalpha())
        self._letters = [letter for letter, _ in Counter("".join(self._seen)).most_common(LETTERS)]
        self.row_of = lru_cache(1 << 16)(self._find)

    def _edits(self, word: str) -> Iterator[str]:
        """All that one slip of the fingers could have turned into `word`. A short word is allowed fewer."""
        for at in range(0 if len(word) > 4 else 1, len(word) + 1):
            start = word[:at]
            end = word[at:]
            yield start + end[1:2] + end[:1] + end[2:]
            for letter in self._letters:
                yield start + letter + end
            if len(word) > SHORTEST:
                yield start + end[1:]
                for letter in self._letters:
                    yield start + letter + end[1:]

    def _by_stem(self, word: str) -> int:
        """The word of the training texts that differs from it only in a short ending."""
        for length in range(len(word), max(SHORTEST_STEM, len(word) - LONGEST_ENDING) - 1, -1):
            stem = word[:length]
            family = self._seen[bisect_left(self._seen, stem) : bisect_left(self._seen, stem + FIRST_IDEOGRAPH)]
            if rows := [self._rows[other] for other in family if len(other) <= length + LONGEST_ENDING]:
                return min(rows)
        return -1

    def _find(self, word: str) -> int:
        """The row that an unknown word is read as, or −1."""
        if not (SHORTEST <= len(word) <= LONGEST and word.isalpha() and max(word) < FIRST_IDEOGRAPH):
            return -1
        near = {other: self._rows[other] for other in self._rows.keys() & self._edits(word)}
        # People seldom miss the first letter, so that is too weak a reason to pick a word that training never showed.
        likely = [row for other, row in near.items() if self._counts[row] or other[0] == word[0]]
        return min(likely) if likely else self._by_stem(word)

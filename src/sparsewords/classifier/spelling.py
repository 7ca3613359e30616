"""Reading an unknown word as a known one that is spelled nearly the same, if it is likely a slip."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, takewhile
from operator import eq

import numpy as np

from sparsewords._core.matrices import Csr, Ints
from sparsewords.text.vocabulary import Vocabulary

SHORTEST_RESPELLED = 3
LONGEST_RESPELLED = 30
LETTERS = 60  # Only this many of the commonest letters are tried in place of a wrong or missing one.
SHORTEST_STEM = 5
LONGEST_ENDING = 4
FIRST_IDEOGRAPH = "\u2e80"  # From here on, a character is a syllable or a word, so another one is no typing error.
ENDING_WORDS = 3  # An ending makes a form of a word if it makes one of so many known words.
FULL_VOCABULARY = 20_000  # So many words include nearly all real ones that are one slip from another.


def _triples(word: str) -> set[str]:
    marked = f"<{word}>"
    return {marked[at : at + 3] for at in range(len(word))}


class Speller:
    """The vocabulary has the words of the training texts first, the commonest at the top. The first match wins."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        assert vocabulary.counts is not None
        self._rows = vocabulary.rows
        self._counts = vocabulary.counts
        seen = [word for word, count in zip(vocabulary.words, vocabulary.counts.tolist(), strict=True) if count]
        self._seen = sorted(word for word in seen if word.isalpha())
        self._letters = [letter for letter, _ in Counter("".join(self._seen)).most_common(LETTERS)]
        self._words = vocabulary.words
        self._triples = set().union(*map(_triples, self._seen))
        stems = set(self._seen)
        sizes = range(1, LONGEST_ENDING + 1)
        endings = Counter(word[-n:] for word in stems for n in sizes if len(word) > n + 3 and word[:-n] in stems)
        self._endings = {"", "e"} | {ending for ending, count in endings.items() if count >= ENDING_WORDS}
        self.row_of = lru_cache(1 << 16)(self._find)

    def _edits(self, word: str) -> Iterator[str]:
        """All that one slip of the fingers could have turned into `word`. A short word is allowed fewer."""
        for at in range(0 if len(word) > 4 else 1, len(word) + 1):
            start = word[:at]
            end = word[at:]
            yield start + end[1:2] + end[:1] + end[2:]
            for letter in self._letters:
                yield start + letter + end
            if len(word) > SHORTEST_RESPELLED:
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
        if not (
            SHORTEST_RESPELLED <= len(word) <= LONGEST_RESPELLED and word.isalpha() and max(word) < FIRST_IDEOGRAPH
        ):
            return -1
        near = {other: self._rows[other] for other in self._rows.keys() & self._edits(word)}
        # People seldom miss the first letter, so that is too weak a reason to pick a word that training never showed.
        likely = [row for other, row in near.items() if self._counts[row] or other[0] == word[0]]
        return min(likely) if likely else self._by_stem(word)

    def _is_slip(self, word: str) -> bool:
        """Whether it is hardly another real word, as "cancer" is beside "cancel". It must have a `row_of`."""
        known = self._words[self.row_of(word)]
        stem = len(list(takewhile(bool, map(eq, word, known))))
        is_form = {word[stem:], known[stem:]} <= self._endings
        is_clumsy = set(word) == set(known)  # Letters were swapped, doubled or not doubled.
        return is_form or is_clumsy or len(self._words) >= FULL_VOCABULARY or not _triples(word) <= self._triples

    def respelled(self, sequences: Csr, texts: Sequence[Sequence[str]], pairs: Ints) -> Csr:
        """A word that may be real is respelled only if it then makes one of the known `pairs`, which are sorted keys.

        The result's `data` say which words were respelled.
        """
        rows = sequences.indices.copy()
        if len(places := np.flatnonzero(rows < 0)):
            tokens = list(chain.from_iterable(texts))
            guesses = np.array([self.row_of(tokens[at]) for at in places.tolist()], np.int64)
            places = places[guesses >= 0]
            guesses = guesses[guesses >= 0]
            padded = np.append(rows, -1).astype(np.int64)
            before = np.where(np.isin(places, sequences.indptr), -1, padded[places - 1])
            after = np.where(np.isin(places + 1, sequences.indptr), -1, padded[places + 1])
            keys = np.array([before << 32 | guesses, guesses << 32 | after])
            is_likely = (np.searchsorted(pairs, keys) < np.searchsorted(pairs, keys, "right")).any(axis=0)
            is_likely |= np.array([self._is_slip(tokens[at]) for at in places.tolist()], bool)
            rows[places[is_likely]] = guesses[is_likely]
        return Csr(sequences.indptr, rows, rows != sequences.indices)

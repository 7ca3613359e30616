"""What dimensions mean: their top words, their names, and how well their words hang together."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, OptionError, listing
from sparsewords._core.matrices import Rows, unit
from sparsewords.text.vocabulary import Scored, Vocabulary, naming_words, top_words

NAME_CANDIDATES = 20
COHERENCE_WORDS = 10


@dataclass(frozen=True)
class Dimension:
    dimension: int
    name: str  # The user's name for it, or else an automatic one.
    words: int  # So many words use it.
    coherence: float
    top_words: list[Scored]
    negative_words: list[Scored]  # The other pole, if the vectors are signed.


@dataclass(frozen=True, eq=False)
class Dimensions:
    """The columns of a matrix with a row for each word."""

    vocabulary: Vocabulary
    rows: Rows
    given_names: dict[int, str]
    are_contexts: bool  # Dimension n stands for word n as a context, as in PPMI.
    _automatic_names: dict[int, str] = field(default_factory=dict)  # This fills up as they are asked for.

    def __len__(self) -> int:
        return self.rows.shape[1]

    def top_words(self, dimension: int, topn: int, negative: bool = False) -> list[Scored]:
        return top_words(self.vocabulary.words, self.rows, dimension, topn, negative)

    def _automatic_name(self, dimension: int) -> str:
        """A few of the top words, the better known first. For PPMI, the context word."""
        if self.are_contexts and dimension < len(self.vocabulary):
            return f"near {self.vocabulary.words[dimension][:30]}"
        top = self.top_words(dimension, NAME_CANDIDATES) or self.top_words(dimension, NAME_CANDIDATES, negative=True)
        rows = self.vocabulary.rows
        top.sort(key=lambda scored: -abs(scored.score) * (rows[scored.word] + 100) ** -0.08)
        return "/".join(naming_words(word for word, _ in top)) or "(unused)"

    def name_of(self, dimension: int) -> str:
        if self.given_names.get(dimension):
            return self.given_names[dimension]
        if dimension not in self._automatic_names:
            self._automatic_names[dimension] = self._automatic_name(dimension)
        return self._automatic_names[dimension]

    def number_of(self, dimension: int | str) -> int:
        """A dimension's number, from that number, from the user's name for it, or from its automatic name."""
        if isinstance(dimension, str) and not dimension.isdecimal():
            names = self.given_names
            named = (number for number in chain(names, range(len(self))) if self.name_of(number) == dimension)
            if (found := next(named, None)) is None:
                given = f"; the names given so far are {listing(list(names.values()))}" if names else ""
                raise InputError(f"no dimension is named {dimension!r}{given}")
            return found
        number = int(dimension) if isinstance(dimension, str) else operator.index(dimension)
        if not 0 <= number < len(self):
            raise OptionError(f"there is no dimension {number}; they run from 0 to {len(self) - 1}")
        return number

    def numbers_of(self, dimensions: Iterable[int | str] | int) -> list[int]:
        """The numbers of several dimensions, or of one that was not put in a list."""
        if isinstance(dimensions, Iterable) and not isinstance(dimensions, str):
            return list(map(self.number_of, dimensions))
        return [self.number_of(dimensions)]

    def renamed(self, new_names: Mapping[Any, str]) -> dict[int, str]:
        """The given names, with these changes. An empty name takes one away."""
        names = dict(self.given_names)
        for dimension, name in new_names.items():
            if not isinstance(name, str) or name.strip().isdecimal():
                raise InputError(f"a dimension's name must be text, and not just a number; got {name!r}")
            names[self.number_of(dimension)] = name.strip()
        names = {number: name for number, name in names.items() if name}
        if len(set(names.values())) < len(names):
            raise InputError(f"two dimensions would be named {Counter(names.values()).most_common(1)[0][0]!r}")
        return names

    def coherence(self, dimension: int) -> float:
        """The mean cosine among the top words in the other dimensions, so that sharing this one counts for nothing."""
        top = self.top_words(dimension, COHERENCE_WORDS)
        if len(top) < 2:
            return 0.0
        used, vectors = self.rows.take_narrow(np.array([self.vocabulary.rows[word] for word, _ in top]))
        vectors[:, used == dimension] = 0
        units = unit(vectors)
        cosines = units @ units.T
        return float((cosines.sum() - cosines.trace()) / (len(top) * (len(top) - 1)))

    def describe(self, dimension: int, topn: int) -> Dimension:
        return Dimension(
            dimension,
            self.name_of(dimension),
            int(self.rows.column_sizes[dimension]),
            self.coherence(dimension),
            self.top_words(dimension, topn),
            self.top_words(dimension, topn, negative=True),
        )

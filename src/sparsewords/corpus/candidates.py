"""Choosing the words of a model from their counts."""

import marshal
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np

from sparsewords._core.arrays import Ints
from sparsewords._core.errors import InputError
from sparsewords.corpus.counting import UNSEGMENTED, Oddities

SizeCheck = Callable[[int], None]  # It is told the vocabulary's size as that grows, and may raise an error.


class Candidates:
    """The words that reach `min_count`, and what was odd about the rest."""

    def __init__(self, counts: Iterable[tuple[str, int]], min_count: int, check_size: SizeCheck) -> None:
        self._min_count = min_count
        self._oddities = Oddities()
        self._highest = 0
        self._kept: list[tuple[int, str]] = []
        for word, count in self._oddities.keep(counts):
            self._highest = max(self._highest, count)
            if count >= min_count:
                self._kept.append((-count, word))
                if len(self._kept) % 100_000 == 0:
                    check_size(len(self._kept))

    def include(self, other: Self) -> None:
        """Take in the candidates among other words."""
        self._kept += other._kept
        self._highest = max(self._highest, other._highest)
        self._oddities.include(other._oddities)

    def choose(self, name: str, check_size: SizeCheck) -> tuple[list[str], Ints]:
        """The words and their counts: most frequent first, and ties in code-point order."""
        if not self._kept and self._oddities.unsegmented:
            raise InputError(f"{name}: {UNSEGMENTED}")
        self._oddities.report(name)
        if not self._kept:
            raise InputError(
                f"{name}: no word reaches `min_count` {self._min_count} (the highest count is {self._highest}); "
                "use more text or lower `min_count`"
            )
        check_size(len(self._kept))
        self._kept.sort()
        # The words lie scattered among the rare ones, whose memory only copies will let Python give back.
        words = marshal.loads(marshal.dumps([word for _, word in self._kept]))
        return words, np.array([-count for count, _ in self._kept], np.int64)

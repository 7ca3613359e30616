"""The order in which a run visits the corpus. It depends on the seed alone, so a run can be taken up anywhere."""

import numpy as np

from sparsewords._core.arrays import Ints

STEPS = 500  # A run has at most this many steps, and the learning rate is constant within each.
SPAN = 2048  # At most this many consecutive ids are trained on before a jump elsewhere in the corpus.


class Schedule:
    """A run is `total` spans, epoch after epoch, each epoch in a new order. A cursor counts the spans that are done.

    A worker holds only a `share` of the corpus's ids, and skips the spans that lie outside it.
    """

    def __init__(self, length: int, epochs: int, seed: int, share: range | None = None) -> None:
        self.share = range(length) if share is None else share
        self.span = min(SPAN, max(32, length // 256))
        self.per_epoch = -(-length // self.span)
        self.total = self.per_epoch * epochs
        self.steps = min(STEPS, self.total)
        self._seed = seed
        self._order: tuple[int, Ints] = -1, np.zeros(0, np.int64)

    def epoch(self, cursor: int) -> int:
        return cursor // self.per_epoch

    def step(self, cursor: int) -> int:
        return cursor * self.steps // self.total

    def start_of(self, step: int) -> int:
        return -(-step * self.total // self.steps)

    def next_boundary(self, cursor: int) -> int:
        """Where the step or the epoch ends, whichever is first."""
        return min(self.start_of(self.step(cursor) + 1), (self.epoch(cursor) + 1) * self.per_epoch)

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *purpose])

    def key(self, cursor: int) -> np.uint64:
        """Seeds the kernel's choices in this epoch."""
        return np.uint64(self.random(1, self.epoch(cursor)).integers(2**63))

    def starts(self, cursor: int, stop: int) -> Ints:
        """Where in the share those spans start, which may be just before it. They must lie in one epoch."""
        epoch = self.epoch(cursor)
        if self._order[0] != epoch:
            self._order = epoch, self.random(2, epoch).permutation(self.per_epoch) * self.span
        starts = self._order[1][cursor - epoch * self.per_epoch : stop - epoch * self.per_epoch] - self.share.start
        return starts[(starts > -self.span) & (starts < len(self.share))]

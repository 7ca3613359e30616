"""A worker's copy of the model: it trains ahead on its own, and comes back to what all have agreed."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ints
from sparsewords._core.rows import block_ranges
from sparsewords.training.distributed.kernels import count_in_spans
from sparsewords.training.distributed.merging import Changes
from sparsewords.training.word2vec.kernels.state import CONTEXT_RATE, TARGET_RATE
from sparsewords.training.word2vec.model import noise_shares
from sparsewords.training.word2vec.run import Run, RunState

MATRICES = ("contexts", "sums")
AVERAGED = ("position_steps", "loss")  # These arrays are small, and every worker changes them.
SETTLING = {"contexts": 20.0, "sums": 8.0}  # An exposure is updates × learning rate, divided by this.

Arrays: TypeAlias = Mapping[str, Array]
Offer: TypeAlias = tuple[Changes, ...]  # There is one item for each of MATRICES.


class Replica:
    def __init__(self, run: Run, workers: int) -> None:
        self.run = run
        run.workers = workers
        self._pool = ThreadPoolExecutor(run.options.threads)
        self._noise = noise_shares(run.corpus.counts)
        self.agreed = {name: np.empty_like(array) for name, array in run.arrays().items()}
        self.state: RunState | None = None  # This is the state that goes with `agreed`.

    def _copy(self, source: Arrays, target: Arrays) -> None:
        parts = [(name, rows) for name, array in target.items() for rows in block_ranges(len(array), array[:1].size)]
        list(self._pool.map(lambda part: np.copyto(target[part[0]][part[1]], source[part[0]][part[1]]), parts))

    def _agree(self) -> None:
        self._copy(self.run.arrays(), self.agreed)
        self.state = self.run.state

    def load(self, state: RunState, arrays: Arrays) -> None:
        self._copy(arrays, self.run.arrays())
        self.run.state = state
        self._agree()

    def _exposures(self, occurrences: Ints, step: int) -> dict[str, Doubles]:
        run = self.run
        kept = occurrences * self.run.tables.keep
        rule = run.rule_at(step)
        traits = run.tables.traits
        inputs = rule.window if rule.skipgram else 1  # Each token makes about this many updates.
        as_context = kept * (inputs if rule.divide else rule.window) * rule.context_rate * traits[:, CONTEXT_RATE]
        # However many negatives are drawn, their errors balance those of the targets.
        as_target = (kept + kept.sum() * self._noise) / 2 * inputs * rule.target_rate * traits[:, TARGET_RATE]
        return {"contexts": as_context / SETTLING["contexts"], "sums": as_target / SETTLING["sums"]}

    def train(self, steps: range) -> tuple[Arrays, list[Offer]]:
        """The small arrays as they now stand, and for each worker the changes to the rows that it merges."""
        run = self.run
        words = len(self.run.corpus.words)
        occurrences = np.zeros(words, np.int64)
        gradients = []
        for step in steps:
            while run.cursor < run.schedule.start_of(step + 1):
                count_in_spans(run.corpus.ids, run.train_slice(self._pool), run.schedule.span, occurrences)
            gradients.append(run.position_gradient)
        arrays = run.arrays()
        exposures = self._exposures(occurrences, steps.start)
        updates = arrays["updates"][:, 0] - self.agreed["updates"][:, 0] if len(arrays["updates"]) else np.zeros(words)

        def changes(task: tuple[int, str]) -> Changes:
            merger, name = task
            rows = np.arange(merger, words, run.workers, dtype=np.int32)
            return Changes.between(arrays[name], self.agreed[name], rows, exposures[name], updates)

        found = self._pool.map(changes, [(merger, name) for merger in range(run.workers) for name in MATRICES])
        offers = [tuple(next(found) for _ in MATRICES) for _ in range(run.workers)]
        return {name: arrays[name].copy() for name in AVERAGED} | {"position_gradients": np.array(gradients)}, offers

    def apply(self, steps: range, averages: Arrays, merged: Sequence[Offer]) -> None:
        """Every replica does the same sums here, so all arrive at one model and one threshold."""
        tasks = [task for offer in merged for task in zip(MATRICES, offer, strict=True)]
        list(self._pool.map(lambda task: task[1].add_to(self.agreed[task[0]]), tasks))
        for name, changes in tasks:
            if name == "sums" and len(self.agreed["updates"]):
                self.agreed["updates"][changes.rows, 0] += np.rint(changes.updates).astype(np.int64)
        self._copy({**self.agreed, **averages}, self.run.arrays())
        # A worker's own gradient is noisier, and RMSProp takes shorter steps on it. So the steps are taken again.
        for step, gradient in zip(steps, averages["position_gradients"], strict=True):
            self.run.move_positions(step, gradient)
        self.run.settle(steps, self._pool)
        self._agree()

"""The threads that call the training kernel. They share the weights, and each has its own scratch space."""

from concurrent.futures import Executor

import numpy as np

from sparsewords._core.arrays import Ids, Ints
from sparsewords._jit.simd import for_kernels
from sparsewords.io.scratch import let_go
from sparsewords.training.word2vec.kernels.spans import train_spans
from sparsewords.training.word2vec.kernels.state import Rule, Scratch, Tables, Weights, new_plan, new_scratch


def _shrinking_tasks(starts: Ints, threads: int) -> list[Ints]:
    """Large tasks first, for few calls; small ones last, so that the threads finish together."""
    tasks = []
    while len(starts):
        size = len(starts) if threads == 1 else -(-len(starts) // (2 * threads))
        tasks.append(starts[:size])
        starts = starts[size:]
    return tasks


def _for_kernels(weights: Weights) -> Weights:
    return Weights(*map(for_kernels, weights))


class KernelThreads:
    def __init__(self, count: int, ids: Ids, span: int, weights: Weights, tables: Tables, rule: Rule) -> None:
        self._ids = ids
        self._span = span
        self._tables = tables
        self._plans = [new_plan(span, rule) for _ in range(count)]
        self._scratches = [new_scratch(_for_kernels(weights), rule) for _ in range(count)]

    def call(self, thread: int, starts: Ints, key: np.uint64, weights: Weights, rule: Rule) -> None:
        plan = self._plans[thread]
        train_spans(
            self._ids, starts, self._span, key, plan, _for_kernels(weights), self._tables, rule, self._scratches[thread]
        )

    def train(self, pool: Executor, starts: Ints, key: np.uint64, weights: Weights, rule: Rule) -> None:
        """Share out the spans that begin at `starts`. The kernel runs without the GIL."""
        tasks = iter(_shrinking_tasks(starts, len(self._plans)))

        def work_through(thread: int) -> None:
            for task in tasks:
                self.call(thread, task, key, weights, rule)

        list(pool.map(work_through, range(min(len(self._plans), len(starts)))))
        let_go(self._ids)

    def totals(self) -> Scratch:
        """Move all threads' sums to the first's, whose own additions keep their order, and return that one's."""
        first, *others = self._scratches
        for scratch in others:
            first.position_steps[:] += scratch.position_steps
            first.loss[:] += scratch.loss
            scratch.position_steps[:] = 0
            scratch.loss[:] = 0
        return first

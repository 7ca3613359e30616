"""The state of a training run, and how it advances."""

import hashlib
import math
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.errors import TrainingError
from sparsewords._core.rows import DenseRows, Rows, block_ranges
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.corpus.kernels.checksum import checksum
from sparsewords.io.container import pack_strings
from sparsewords.io.scratch import on_disk
from sparsewords.training.word2vec import model
from sparsewords.training.word2vec.finishing import finish_vectors, obstacle
from sparsewords.training.word2vec.kernels.spans import train_spans
from sparsewords.training.word2vec.kernels.state import Rule, new_plan, new_scratch
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.penalty import Penalty
from sparsewords.training.word2vec.schedule import Schedule

RAMP = 0.1  # of the run, over which the sparsity rises from nothing to its target
STEER_EVERY = 2  # steps
RECORD_EVERY = 10  # steps
FORGET_EVERY = 10  # steps
PUT_AWAY_BYTES = 150_000_000
SLICE_WORK = 3e9  # multiply-adds that a thread does between chances to stop: a fraction of a second


class Standing(NamedTuple):
    """What changes in a run, besides its arrays."""

    cursor: int
    threshold: float
    sparsity: float
    history: list[dict[str, float]]


class Run:
    """Python owns the loop. A step's spans are shared among threads that call the kernel without the GIL."""

    def __init__(self, corpus: EncodedCorpus, options: TrainOptions, schedule: Schedule | None = None) -> None:
        assert options.epochs is not None
        self.corpus, self.options, self.epochs = corpus, options, options.epochs
        self.schedule = schedule or Schedule(len(corpus.ids), self.epochs, options.seed)
        self.tables = model.new_tables(corpus.counts, options)
        self.weights = model.new_weights(len(corpus.words), options, self.schedule.random(0))
        self._rule = model.new_rule(corpus.counts, options)
        self._penalty = Penalty(self.weights, self.tables, options)
        self._threads = [
            (new_plan(self.schedule.span, self._rule), new_scratch(self.weights, self._rule))
            for _ in range(options.threads)
        ]
        self._position_squares = np.zeros_like(self.weights.positions)
        self.cursor, self.threshold, self.sparsity = 0, 0.0, 0.0
        self.history: list[dict[str, float]] = []

    @property
    def finished(self) -> bool:
        return self.cursor == self.schedule.total

    @property
    def fraction(self) -> float:
        return self.cursor / self.schedule.total

    @property
    def loss(self) -> float | None:
        return self.history[-1]["loss"] if self.history else None

    @property
    def standing(self) -> Standing:
        return Standing(self.cursor, self.threshold, self.sparsity, list(self.history))

    @standing.setter
    def standing(self, standing: Standing) -> None:
        self.cursor, self.threshold, self.sparsity = standing[:3]
        self.history = list(standing.history)

    def ids_checksum(self) -> int:
        return int(checksum(self.corpus.ids, self.schedule.share.start))

    def fingerprint(self) -> str:
        """Tells one corpus from another, however it is shared among workers."""
        return hashlib.sha256(pack_strings(self.corpus.words).tobytes() + self.ids_checksum().to_bytes(8)).hexdigest()

    def state(self) -> dict[str, Array]:
        """Every array that changes, as views that a checkpoint can read and fill."""
        self._collect()
        scratch = self._threads[0][1]
        return self.weights._asdict() | {
            "dimension_penalty": self.tables.dimension_penalty,
            "position_squares": self._position_squares,
            "position_steps": scratch.position_steps,
            "loss": scratch.loss,
        }

    def _collect(self) -> None:
        """Move all threads' sums to the first's, whose own additions keep their order."""
        first = self._threads[0][1]
        for _, scratch in self._threads[1:]:
            first.position_steps[:] += scratch.position_steps
            first.loss[:] += scratch.loss
            scratch.position_steps[:], scratch.loss[:] = 0, 0

    def _train(self, thread: int, starts: Ints, key: np.uint64, rule: Rule) -> None:
        plan, scratch = self._threads[thread]
        train_spans(self.corpus.ids, starts, self.schedule.span, key, plan, self.weights, self.tables, rule, scratch)

    def compile(self) -> None:
        self._train(0, np.zeros(0, np.int64), np.uint64(0), self._rule)

    def _decay(self, step: int) -> float:
        return 1 - step / self.schedule.steps

    def rule_at(self, step: int) -> Rule:
        recipe, rate = self.options.recipe, self.options.alpha * self._decay(step)
        return self._rule._replace(
            threshold=self.threshold, context_rate=rate, target_rate=recipe.eta or rate * recipe.target_ratio
        )

    def advance(self, pool: Executor) -> None:
        step = self.schedule.step(self.cursor)
        self.train_slice(pool)
        if self.schedule.step(self.cursor) > step:
            self.settle(range(step, step + 1), pool)

    def train_slice(self, pool: Executor) -> Ints:
        """Train a little, never past the end of a step or an epoch. Returns where the spans started."""
        options, schedule = self.options, self.schedule
        rule = self.rule_at(step := schedule.step(self.cursor))
        inputs = options.window if rule.skipgram else 1
        work = schedule.span * options.dim * (3 * inputs * (options.negative + 1) + 4 * options.window)
        stop = min(schedule.next_boundary(self.cursor), self.cursor + options.threads * math.ceil(SLICE_WORK / work))
        starts, key = schedule.starts(self.cursor, stop), schedule.key(self.cursor)
        tasks = iter(_shrinking_tasks(starts, options.threads))

        def work_through(thread: int) -> None:
            for task in tasks:
                self._train(thread, task, key, rule)

        list(pool.map(work_through, range(min(options.threads, len(starts)))))
        self.cursor = stop
        if schedule.step(stop) > step:
            self._move_positions(step)
        return starts

    def _move_positions(self, step: int) -> None:
        self._collect()
        scratch = self._threads[0][1]
        self._check(bool(np.abs(scratch.position_steps).max(initial=0) < 1e18))
        if len(self.weights.positions):  # RMSProp, since the gradient's scale depends on the corpus
            self._position_squares += 0.1 * (np.square(scratch.position_steps) - self._position_squares)
            scale = np.sqrt(self._position_squares / (1 - 0.9 ** (step + 1))) + 1e-9
            self.weights.positions[:] += (
                self.options.recipe.position_rate * self._decay(step) * scratch.position_steps / scale
            )
            scratch.position_steps[:] = 0

    def settle(self, steps: range, pool: Executor) -> None:
        """What falls due at the ends of those steps, which are done: weight decay, steering and the record."""
        scratch = self._threads[0][1]
        if (kept := math.prod(map(self._kept_after, steps))) < 1:
            self._forget(kept, pool)
        if (steerings := sum((step + 1) % STEER_EVERY == 0 for step in steps)) or self.finished:
            self._steer(steps.stop, max(1, steerings))
        if (any(step % RECORD_EVERY == 0 for step in steps) or self.finished) and scratch.loss[1]:
            loss = float(scratch.loss[0] / scratch.loss[1])
            self._check(math.isfinite(loss))
            self.history.append(
                {"fraction": round(self.fraction, 4), "loss": round(loss, 4), "sparsity": round(self.sparsity, 4)}
            )
            scratch.loss[:] = 0

    def _kept_after(self, step: int) -> float:
        """The factor by which weight decay shrinks the sums at the end of that step."""
        share = 2 * self._decay(step) * FORGET_EVERY / self.schedule.steps
        return 1.0 if (step + 1) % FORGET_EVERY else math.exp(-self.options.recipe.forgetting * share)

    def _forget(self, factor: float, pool: Executor) -> None:
        def shrink(rows: slice) -> None:
            self.weights.sums[rows] *= factor
            self.weights.contexts[rows] *= math.sqrt(factor)

        list(pool.map(shrink, block_ranges(*self.weights.sums.shape)))

    def threshold_per_l1(self, step: int) -> float:
        """η under Algorithm 1. Otherwise what G would hold after a gradient of 1 in each epoch so far."""
        recipe, total = self.options.recipe, 0.0
        for earlier in range(step):
            total = (total + self._decay(earlier)) * self._kept_after(earlier)
        return recipe.eta or total * self.options.alpha * recipe.target_ratio * self.epochs / self.schedule.steps

    def _steer(self, step: int, times: int) -> None:
        options, margins = self.options, self._penalty.sample(self.schedule.random(3, step))
        self._check(bool(np.abs(margins).max() < 1e30))
        ramp = min(1.0, step / self.schedule.steps / RAMP)
        if options.sparsity is None:
            self.threshold = (options.l1 or 0) * self.threshold_per_l1(step)
        else:
            threshold = self._penalty.threshold_for(ramp * options.sparsity, margins)
            self.threshold = threshold if ramp == 1 else max(threshold, 0.0)
        self.sparsity = float((margins <= self.threshold).mean()) if self.threshold or options.nonnegative else 0.0
        if self.threshold > 0 and options.recipe.balance:
            self._penalty.balance(margins, self.threshold, times * options.recipe.balance * self._decay(step))

    def _check(self, sound: bool) -> None:
        if not sound:
            raise TrainingError(
                f"training diverged {self.fraction:.0%} of the way through; lower --alpha (now {self.options.alpha:g})"
            )

    def _put_away(self) -> None:
        """Move a finished run's matrices to disk, where the system can page them, to make room for the last step."""
        for name in ("sums", "contexts"):
            matrix = getattr(self.weights, name)
            if matrix.nbytes > PUT_AWAY_BYTES and matrix.flags.writeable:
                with suppress(OSError):  # A full TMPDIR must not cost a finished run.
                    mapped = on_disk([matrix], np.float32).reshape(matrix.shape)
                    self.weights = self.weights._replace(**{name: mapped})
        self._penalty = Penalty(self.weights, self.tables, self.options)

    def export(self) -> tuple[Rows, dict[str, Any]]:
        """The vectors as they stand, and the record of how they were trained."""
        if self.finished:
            self._put_away()
        options, weights = self.options, self.weights
        self._check(all(max(-matrix.min(), matrix.max()) < 1e6 for matrix in (weights.contexts, weights.sums)))
        threshold = self.threshold
        if self.finished:
            self._check((self.loss or 0) < 2 * (options.negative + 3))  # far worse than guessing
            threshold = self._penalty.final_threshold(options.sparsity) if options.sparsity else threshold
        elif options.sparsity:  # a checkpoint in the first tenth of a run is no larger or slower than a later one
            threshold = self._penalty.threshold_for(options.sparsity, self._penalty.sample(self.schedule.random(4)))
        contexts = options.recipe.exported == "contexts"
        rows = DenseRows(weights.contexts[:, : options.dim].copy()) if contexts else self._penalty.vectors(threshold)
        per_l1 = self.threshold_per_l1(self.schedule.step(self.cursor))
        counts = self.corpus.counts
        outcome: dict[str, Any] = {
            "tokens": self.corpus.tokens,
            "sampled_share": float(np.average(model.keep_chances(counts, options.sample), weights=counts)),
            "final_l1": threshold / per_l1 if per_l1 else 0.0,
            "history": self.history,
        }
        if self.finished and options.recipe.context_blend:
            if reason := obstacle(*rows.shape):
                outcome["finishing_skipped"] = reason
            else:
                rows = finish_vectors(rows, weights.contexts[:, : options.dim], self.corpus.words, counts, options)
        return rows, asdict(options) | outcome


def _shrinking_tasks(starts: Ints, threads: int) -> list[Ints]:
    """Large tasks first, for few calls; small ones last, so that the threads finish together."""
    tasks = []
    while len(starts):
        size = len(starts) if threads == 1 else -(-len(starts) // (2 * threads))
        tasks.append(starts[:size])
        starts = starts[size:]
    return tasks

"""The state of a training run, and how it advances. Python owns the loop, and a kernel does each slice of it."""

import hashlib
import math
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Floats, Ints
from sparsewords._core.errors import TrainingError
from sparsewords._core.rows import block_ranges
from sparsewords._jit.simd import for_kernels
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.corpus.kernels.checksum import checksum
from sparsewords.io.container import pack_strings
from sparsewords.training.word2vec import model
from sparsewords.training.word2vec.kernels.decay import scale
from sparsewords.training.word2vec.kernels.state import Rule
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.penalty import Penalty
from sparsewords.training.word2vec.rates import Rates
from sparsewords.training.word2vec.schedule import Schedule
from sparsewords.training.word2vec.threads import KernelThreads

RECORD_EVERY = 10  # The loss is recorded once in so many steps.
SLICE_WORK = 8e9  # A thread does so many multiply-adds, a fraction of a second, between chances to stop.


class RunState(NamedTuple):
    """What changes in a run, besides its arrays."""

    cursor: int = 0  # So many spans are done.
    threshold: float = 0.0
    sparsity: float = 0.0
    history: tuple[dict[str, float], ...] = ()


class Run:
    def __init__(self, corpus: EncodedCorpus, options: TrainOptions, schedule: Schedule | None = None) -> None:
        """Only a part of a cluster's run is given a `schedule`. Changes are merged there, so it keeps to float32."""
        assert options.epochs is not None
        self.corpus = corpus
        self.options = options
        self.epochs = options.epochs
        self.schedule = schedule or Schedule(len(corpus.ids), self.epochs, options.seed)
        self.rates = Rates(options, self.schedule.steps)
        self.tables = model.new_tables(corpus.counts, options)
        halves = schedule is None and model.suits_halves(options)
        self.weights = model.new_weights(len(corpus.words), options, self.schedule.random(0), halves)
        self.state = RunState()
        self._rule = model.new_rule(corpus.counts, options)
        self._threads = KernelThreads(
            options.threads, corpus.ids, self.schedule.span, self.weights, self.tables, self._rule
        )
        self._position_squares = np.zeros_like(self.weights.positions)
        self.position_gradient = np.zeros_like(self.weights.positions)  # This is the last step's.
        self.workers = 1  # On a cluster this run sees one share of a step's gradient, which stands for them all.

    @property
    def cursor(self) -> int:
        return self.state.cursor

    @property
    def finished(self) -> bool:
        return self.cursor == self.schedule.total

    @property
    def fraction(self) -> float:
        return self.cursor / self.schedule.total

    @property
    def loss(self) -> float | None:
        return self.state.history[-1]["loss"] if self.state.history else None

    @property
    def penalty(self) -> Penalty:
        return Penalty(self.weights, self.tables, self.options)

    def ids_checksum(self) -> int:
        return int(checksum(self.corpus.ids, self.schedule.share.start))

    def fingerprint(self) -> str:
        """Tells one corpus from another, however it is shared among workers."""
        return hashlib.sha256(pack_strings(self.corpus.words).tobytes() + self.ids_checksum().to_bytes(8)).hexdigest()

    def arrays(self) -> dict[str, Array]:
        """Every array that changes, as views that a checkpoint can read and fill."""
        totals = self._threads.totals()
        return self.weights._asdict() | {
            "dimension_penalty": self.tables.dimension_penalty,
            "position_squares": self._position_squares,
            "position_steps": totals.position_steps,
            "loss": totals.loss,
        }

    def workers_record(self) -> dict[str, Any]:
        """What a run on a cluster adds to the model's record of its training."""
        return {}

    def compile(self) -> None:
        self._threads.call(0, np.zeros(0, np.int64), np.uint64(0), self.weights, self._rule)
        if self.options.recipe.forgetting:
            scale(for_kernels(self.weights.sums[:0]), 1.0)

    def rule_at(self, step: int) -> Rule:
        recipe = self.options.recipe
        rate = self.options.alpha * self.rates.remaining(step)
        target_rate = recipe.eta or rate * recipe.target_ratio
        return self._rule._replace(threshold=self.state.threshold, context_rate=rate, target_rate=target_rate)

    def advance(self, pool: Executor) -> None:
        step = self.schedule.step(self.cursor)
        self.train_slice(pool)
        if self.schedule.step(self.cursor) > step:
            self.settle(range(step, step + 1), pool)

    def train_slice(self, pool: Executor) -> Ints:
        """Train a little, never past the end of a step or an epoch. Returns where the spans started."""
        options = self.options
        schedule = self.schedule
        rule = self.rule_at(step := schedule.step(self.cursor))
        inputs = options.window if rule.skipgram else 1
        work = schedule.span * options.dim * (3 * inputs * (options.negative + 1) + 4 * options.window)
        stop = min(schedule.next_boundary(self.cursor), self.cursor + options.threads * math.ceil(SLICE_WORK / work))
        starts = schedule.starts(self.cursor, stop)
        self._threads.train(pool, starts, schedule.key(self.cursor), self.weights, rule)
        self.state = self.state._replace(cursor=stop)
        if schedule.step(stop) > step:
            summed = self._threads.totals().position_steps
            self.position_gradient = self.workers * summed
            summed[:] = 0
            self.move_positions(step, self.position_gradient)
        return starts

    def move_positions(self, step: int, gradient: Floats) -> None:
        """Take a step of RMSProp on the position weights, since their gradient's scale depends on the corpus."""
        self.check(bool(np.abs(gradient).max(initial=0) < 1e18))
        if len(self.weights.positions):
            self._position_squares += 0.1 * (np.square(gradient) - self._position_squares)
            spread = np.sqrt(self._position_squares / (1 - 0.9 ** (step + 1))) + 1e-9
            rate = self.options.recipe.position_rate * self.rates.remaining(step)
            self.weights.positions[:] += rate * gradient / spread

    def settle(self, steps: range, pool: Executor) -> None:
        """What falls due at the ends of those steps, which are done: weight decay, steering and the record."""
        if (kept := math.prod(map(self.rates.kept_after, steps))) < 1:
            self._decay_weights(kept, pool)
        steerings = sum((step + 1) % self.options.recipe.steer_every == 0 for step in steps)
        if steerings or self.finished:
            penalty = self.penalty
            margins = penalty.sample(self.schedule.random(3, steps.stop))
            self.check(bool(np.abs(margins).max() < 1e30))
            threshold, sparsity = penalty.steer(margins, self.rates, steps.stop, max(1, steerings))
            self.state = self.state._replace(threshold=threshold, sparsity=sparsity)
        if any(step % RECORD_EVERY == 0 for step in steps) or self.finished:
            self._record_loss()

    def _decay_weights(self, factor: float, pool: Executor) -> None:
        def shrink(rows: slice) -> None:
            scale(for_kernels(self.weights.sums[rows]), factor)
            scale(for_kernels(self.weights.contexts[rows]), math.sqrt(factor))

        list(pool.map(shrink, block_ranges(*self.weights.sums.shape)))

    def _record_loss(self) -> None:
        sums = self._threads.totals().loss  # These are the total loss, and the number of terms in it.
        if sums[1]:
            loss = float(sums[0] / sums[1])
            self.check(math.isfinite(loss))
            figures = {"fraction": self.fraction, "loss": loss, "sparsity": self.state.sparsity}
            point = {name: round(value, 4) for name, value in figures.items()}
            self.state = self.state._replace(history=(*self.state.history, point))
            sums[:] = 0

    def check(self, is_sound: bool) -> None:
        if not is_sound:
            raise TrainingError(
                f"training diverged {self.fraction:.0%} of the way through; lower `alpha` (now {self.options.alpha:g})"
            )

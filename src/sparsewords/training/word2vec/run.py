"""The state of a training run, and how it advances. Python owns the loop, and a kernel does each slice of it."""

import hashlib
import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import TrainingError
from sparsewords._core.matrices import Array, DenseRows, Floats, Ids, Ints, block_ranges, from_blocks
from sparsewords._core.work import let_go, map_in_order, on_disk
from sparsewords._jit.compiler import bare_kernel, kernel
from sparsewords._jit.simd import LANES, for_kernels, load, pointer_to, random_bits, splat, store
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.io.container import pack_strings
from sparsewords.training.options import ModelOptions
from sparsewords.training.word2vec import model
from sparsewords.training.word2vec.kernels.spans import train_spans
from sparsewords.training.word2vec.kernels.state import Rule, Scratch, Tables, Weights
from sparsewords.training.word2vec.model import Penalty, Rates, new_plan, new_scratch
from sparsewords.vectors.wordvectors import WordVectors, new_vectors

# --- The order in which a run visits the corpus. It depends on the seed alone, so a run can be taken up anywhere.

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


# --- The threads that call the training kernel. They share the weights, and each has its own scratch space.

FEW_SPANS = 30  # After a larger task, the pages of the corpus that it read are let go at once.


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
                if len(task) > FEW_SPANS:
                    let_go(self._ids)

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


# --- The run.

RECORD_EVERY = 10  # The loss is recorded once in so many steps.
SLICE_WORK = 8e9  # A thread does so many multiply-adds, a fraction of a second, between chances to stop.


@bare_kernel
def scale(matrix: Array, factor: float) -> None:
    """Weight decay: `matrix *= factor`, which NumPy is slow to do in float16."""
    values = pointer_to(matrix)
    for at in range(0, matrix.size, LANES):
        store(values, at, splat(factor) * load(values, at))


@kernel
def checksum(ids: Ids, start: int) -> np.uint64:
    """A checksum that heeds the order of the ids, and yet can be taken in parts.

    `ids` begin at `start` in the corpus. The parts' checksums add up to the whole's, modulo 2⁶⁴.
    """
    result = np.uint64(0)
    for at in range(len(ids)):
        result += random_bits(np.uint64(ids[at] + 1), start + at)
    return result


class RunState(NamedTuple):
    """What changes in a run, besides its arrays."""

    cursor: int = 0  # So many spans are done.
    threshold: float = 0.0
    sparsity: float = 0.0
    history: tuple[dict[str, float], ...] = ()


class Run:
    def __init__(self, corpus: EncodedCorpus, options: ModelOptions, schedule: Schedule | None = None) -> None:
        """Only a part of a cluster's run is given a `schedule`. Changes are merged there, so it keeps to float32."""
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
    def contexts(self) -> Floats:
        """The context vectors, without their padding."""
        return self.weights.contexts[:, : self.options.dim]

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
        if self.options.recipe.pace.forgetting:
            scale(for_kernels(self.weights.sums[:0]), 1.0)

    def rule_at(self, step: int) -> Rule:
        pace = self.options.recipe.pace
        rate = self.options.alpha * self.rates.remaining(step)
        target_rate = pace.eta or rate * pace.target_ratio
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
            rate = self.options.recipe.pace.position_rate * self.rates.remaining(step)
            self.weights.positions[:] += rate * gradient / spread

    def settle(self, steps: range, pool: Executor) -> None:
        """What falls due at the ends of those steps, which are done: weight decay, steering and the record."""
        if (kept := math.prod(map(self.rates.kept_after, steps))) < 1:
            self._decay_weights(kept, pool)
        steerings = sum((step + 1) % self.options.recipe.steering.every == 0 for step in steps)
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


# --- Reading word vectors off a run, whether it is finished or not.

PUT_AWAY_BYTES = 150_000_000


def _put_away(run: Run) -> None:
    """Move a finished run's matrices to disk, where the system can page them, to make room for the last step."""
    for name in ("sums", "contexts"):
        matrix = getattr(run.weights, name)
        if matrix.nbytes > PUT_AWAY_BYTES and matrix.flags.writeable:
            with suppress(OSError):  # A full TMPDIR must not cost a finished run.
                mapped = on_disk([matrix], matrix.dtype).reshape(matrix.shape)
                run.weights = run.weights._replace(**{name: mapped})


def _is_moderate(matrix: Array, threads: int) -> bool:
    """In float16, a value that diverges becomes infinite before it reaches this limit."""

    def check(part: slice) -> bool:
        return bool(np.abs(matrix[part], dtype=np.float32).max() < 1e6)

    return all(map_in_order(check, block_ranges(*matrix.shape), threads))


def _sampled_threshold(run: Run, sparsity: float) -> float:
    penalty = run.penalty
    return penalty.threshold_for(sparsity, penalty.sample(run.schedule.random(4)))


def _threshold(run: Run) -> float:
    penalty = run.penalty
    if not penalty.sparsity:
        return run.state.threshold
    if run.finished:
        return penalty.final_threshold(penalty.sparsity)
    # At the full sparsity, a checkpoint in the first tenth of a run is no larger or slower than a later one.
    return _sampled_threshold(run, run.options.sparsity or run.options.recipe.defaults.sparsity)


class Trained(NamedTuple):
    targets: Iterator[Floats]  # These are the target vectors, in blocks.
    is_sparse: bool
    record: dict[str, Any]  # It says how they were trained.


def read_off(run: Run) -> Trained:
    options = run.options
    counts = run.corpus.counts
    run.arrays()  # On a cluster, this fetches them.
    if run.finished:
        _put_away(run)
        run.check((run.loss or 0) < 2 * (options.negative + 3))  # That would be far worse than guessing.
    run.check(_is_moderate(run.weights.contexts, options.threads) and _is_moderate(run.weights.sums, options.threads))
    threshold = _threshold(run)
    final = threshold
    if options.zeros_come_later and options.sparsity:  # A user wants the penalty that would make all the zeros.
        final = _sampled_threshold(run, options.sparsity)
    per_l1 = run.rates.threshold_per_l1(run.schedule.step(run.cursor))
    outcome = {
        "tokens": run.corpus.tokens,
        "sampled_share": float(np.average(model.keep_probabilities(counts, options.sample), weights=counts)),
        "final_l1": final / per_l1 if per_l1 else 0.0,
        "history": list(run.state.history),
    }
    is_sparse = threshold != 0 or options.trains_nonnegative
    return Trained(run.penalty.vectors(threshold), is_sparse, asdict(options) | outcome | run.workers_record())


def as_they_stand(run: Run) -> WordVectors:
    """The vectors with no recoding."""
    targets, is_sparse, record = read_off(run)
    if run.options.recipe.takes_contexts:
        return new_vectors(run.corpus.vocabulary, DenseRows(run.contexts.copy()), training=record)
    return new_vectors(run.corpus.vocabulary, from_blocks(targets, run.contexts.shape, is_sparse), training=record)

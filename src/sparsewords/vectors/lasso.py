"""Sparse codes under an L1 penalty: finding them for a dictionary, and learning the dictionary. It imports Numba."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import BLOCK_VALUES, DenseRows, Floats, Ints, Rows, SparseRows, select, unit, unit_rows
from sparsewords._core.work import blas_threads, map_in_order
from sparsewords._jit.compiler import bare_kernel, piece

# --- Coordinate descent on ½‖x − Da‖² + λ‖a‖₁ + ½ρ‖a‖², from Dᵀx and DᵀD alone.
#
# `pull` is Dᵀ(x − Da). At the optimum an unused atom's pull is at most λ, so each round takes the atoms in use and the
# few that break that rule most, and solves for those alone on a small copy of DᵀD that stays in the cache.

NEWCOMERS = 48  # This many atoms may join in a round, or as many as are in use if that is more.
MAX_SWEEPS = 200
LAST_ATOM = 0.99  # A word's λ is at most this share of its strongest pull, so that it keeps an atom.


@piece
def subtract_scaled(target: Floats, factor: np.float32, source: Floats) -> None:
    for at in range(len(target)):
        target[at] -= factor * source[at]


class Workspace(NamedTuple):
    """Each has room for all the atoms."""

    chosen: Ints  # These are the atoms of a round.
    pull: Floats
    code: Floats
    gram: Floats  # The chosen atoms' rows of DᵀD lie end to end.
    excess: Floats  # An unused atom's pull exceeds λ by this much.
    highest: Floats


@piece
def descend(work: Workspace, count: int, l1: float, ridge: float, floor: float, enough: float) -> None:
    """Sweep the `count` chosen atoms until no value moves by more than `enough`. No value goes below `floor`."""
    pull = work.pull[:count]
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for atom in range(count):
            overlaps = work.gram[atom * count : (atom + 1) * count]
            alone = pull[atom] + overlaps[atom] * work.code[atom]
            value = max(floor, (alone - min(max(alone, -l1), l1)) / (overlaps[atom] + ridge + 1e-12))
            change = np.float32(value) - work.code[atom]
            if change != 0:
                work.code[atom] = value
                subtract_scaled(pull, change, overlaps)
                largest = max(largest, abs(change))
        if largest <= enough:
            return


@piece
def least_to_join(work: Workspace, room: int, enough: float) -> float:
    """The excess that lets in at most `room` atoms, of those above `enough`. With none of those, it is infinite."""
    waiting = 0
    for excess in work.excess:
        waiting += excess > enough
    if waiting <= room:
        return enough if waiting else np.inf
    held = 0
    for excess in work.excess:
        if excess > enough and (held < room or excess > work.highest[room - 1]):
            held = min(held + 1, room)
            at = held - 1
            while at and work.highest[at - 1] < excess:
                work.highest[at] = work.highest[at - 1]
                at -= 1
            work.highest[at] = excess
    return np.float64(work.highest[room - 1])


@piece
def choose(gram: Floats, pull: Floats, code: Floats, least: float, work: Workspace) -> int:
    """Copy the atoms in use and the newcomers into the workspace, and return their number."""
    count = 0
    for atom in range(len(code)):
        work.chosen[count] = atom
        count += (code[atom] != 0) | (work.excess[atom] >= least)
    for i in range(count):
        work.pull[i] = pull[work.chosen[i]]
        work.code[i] = code[work.chosen[i]]
        source = gram[work.chosen[i]]
        copy = work.gram[i * count : (i + 1) * count]
        for j in range(count):
            copy[j] = source[np.uint64(work.chosen[j])]
    return count


@bare_kernel
def solve(
    gram: Floats,
    pulls: Floats,
    codes: Floats,
    l1: float,
    ridge: float,
    floor: float,
    effort: tuple[float, int],
    work: Workspace,
) -> None:
    """Improve `codes` in place. `pulls` holds Dᵀx for each row, and is used up."""
    tolerance, rounds = effort
    for word in range(len(codes)):
        pull = pulls[word]
        code = codes[word]
        strongest = 0.0
        for value in pull:
            strongest = max(strongest, abs(value) if floor < 0 else value)
        own_l1 = min(l1, LAST_ATOM * strongest)
        enough = tolerance * max(own_l1, 1e-3)
        used = 0
        for atom in range(len(code)):
            if code[atom]:
                subtract_scaled(pull, code[atom], gram[atom])
                used += 1
        for number in range(rounds):
            for atom in range(len(code)):
                work.excess[atom] = 0 if code[atom] else (abs(pull[atom]) if floor < 0 else pull[atom]) - own_l1
            least = least_to_join(work, max(NEWCOMERS, used), enough)
            if number and least == np.inf:
                break
            count = choose(gram, pull, code, least, work)
            descend(work, count, own_l1, ridge, floor, enough)
            used = 0
            for i in range(count):
                atom = work.chosen[i]
                used += work.code[i] != 0
                if work.code[i] != code[atom]:
                    subtract_scaled(pull, work.code[i] - code[atom], gram[atom])
                    code[atom] = work.code[i]


# --- Coding many vectors at once, on all threads.

TIGHT = 3e-3, 100  # These are the error allowed in a pull, as a share of λ, and the most rounds.
LOOSE = 3e-2, 4  # This is enough while the dictionary is still being learned.


class Solver:
    def __init__(self, atoms: Floats, ridge: float, nonnegative: bool, threads: int) -> None:
        self._atoms = atoms
        self._ridge = ridge
        self._threads = threads
        self._floor = 0.0 if nonnegative else -np.inf
        with blas_threads(threads):
            self._gram: Floats = atoms @ atoms.T

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self._atoms.T)

    def blocks(
        self, rows: Rows, l1: float, start: Rows | None = None, effort: tuple[float, int] = TIGHT
    ) -> Iterator[Floats]:
        """The codes of the rows' directions, a dense block at a time. `start` is a guess at them."""
        count = rows.shape[0]
        dim = len(self._atoms)
        columns = self._columns if isinstance(rows, SparseRows) else self._atoms.T

        def code(first: int) -> Floats:
            part = np.arange(first, min(first + step, count))
            pulls = unit_rows(select(rows, part)).as_matrix() @ columns
            codes = np.zeros((len(part), dim), np.float32) if start is None else start.take(part)
            arrays = (np.empty(size, np.float32) for size in (dim, dim, dim * dim, dim, dim))
            solve(
                self._gram,
                pulls,
                codes,
                l1,
                self._ridge,
                self._floor,
                effort,
                Workspace(np.empty(dim, np.int64), *arrays),
            )
            return codes

        step = max(1, min(128, BLOCK_VALUES // dim))
        with blas_threads(1):
            yield from map_in_order(code, range(0, count, step), self._threads)

    def codes(self, rows: Rows, l1: float, start: Rows | None = None, effort: tuple[float, int] = TIGHT) -> SparseRows:
        return SparseRows.from_blocks(self.blocks(rows, l1, start, effort), len(self._atoms))


# --- Online dictionary learning (Mairal et al., 2010), with λ steered to a sparsity.

EPOCHS = 5
# These bound the learning, unless epochs are given.
FEWEST_STEPS = 60
MOST_WORDS = 400_000
FORGETTING = 8  # After t batches, batch s has the weight (s / t) to this power.
ATOMS_TOGETHER = 32
STEERING_ROWS = 4000
LEAST_L1 = 1e-4
MOST_L1_UNDER_TAU = 1e3


class Learning(NamedTuple):
    """What to learn a dictionary for."""

    dim: int
    sparsity: float | None  # If this is set, λ is steered to it.
    l1: float | None
    ridge: float
    nonnegative: bool
    threads: int
    seed: int = 0
    tau: float | None = None  # If set, ½τ‖D‖² is added to the objective, and the atoms may have any length.
    epochs: int | None = None

    def steps(self, batches: int, words: int) -> int:
        if self.epochs:
            return self.epochs * batches
        return max(FEWEST_STEPS, round(batches * min(EPOCHS, MOST_WORDS / words)))


def update_atoms(atoms: Floats, uses: Floats, targets: Floats, penalty: float = 0.0) -> None:
    """One sweep of block coordinate descent. `uses` is Σ aaᵀ, and `targets` is Σ axᵀ.

    The atoms either pay ½ · `penalty` · ‖D‖², or with no penalty stay in the unit ball.
    """
    if penalty:
        uses = uses + np.float32(penalty) * np.eye(len(uses), dtype=np.float32)
    for start in range(0, len(atoms), ATOMS_TOGETHER):
        part = slice(start, start + ATOMS_TOGETHER)
        block = atoms[part]
        overlaps = uses[part, part]
        steps = targets[part] - uses[part] @ atoms  # The loop replaces each row by its atom's actual move.
        for i, weight in enumerate(overlaps.diagonal().tolist()):
            moved = block[i] + (steps[i] - overlaps[i, :i] @ steps[:i]) / weight if weight > 1e-9 else block[i].copy()
            if not penalty:
                moved /= max(1.0, math.sqrt(moved @ moved))
            steps[i] = moved - block[i]
            block[i] = moved


def _examples(rows: Rows, count: int, random: np.random.Generator) -> Floats:
    """Random words' unit vectors, to serve as atoms. Noise is added so that copies of one word differ."""
    chosen = unit(rows.take(np.resize(random.permutation(rows.shape[0]), count)))
    noise = 0.3 if count > rows.shape[0] else 0.01
    deviation = np.float32(noise / math.sqrt(rows.shape[1]))
    return unit(chosen + deviation * random.standard_normal(chosen.shape, np.float32))


def _steered(l1: float, codes: SparseRows, sparsity: float, gain: float, options: Learning) -> float:
    """No unit atom pulls harder than 1, but under τ the atoms can be longer."""
    ratio = max(float(codes.row_sizes.mean()), 0.1) / (codes.dim * (1 - sparsity))
    return float(min(MOST_L1_UNDER_TAU if options.tau else 1.0, max(LEAST_L1, l1 * min(2.0, max(0.5, ratio**gain)))))


def learn_atoms(rows: Rows, options: Learning, report: Callable[[float, float], None]) -> tuple[Floats, float]:
    """The dictionary, and the λ that it was last trained at. `report` is told the fraction done and the sparsity."""
    random = np.random.default_rng(options.seed)
    words, width = rows.shape
    dim = options.dim
    # A batch should take about as long to code as the dictionary takes to update.
    batches = np.array_split(random.permutation(words), -(-words // max(512, min(4096, max(dim, width // 16)))))
    steps = options.steps(len(batches), words)
    atoms = _examples(rows, dim, random)
    l1 = 0.05 if options.sparsity else options.l1 or 0.0
    uses = np.zeros((dim, dim), np.float32)
    targets = np.zeros((dim, width), np.float32)
    seen = 0.0  # This counts the words in those sums, with the same forgetting.
    earlier: dict[int, SparseRows] = {}
    with blas_threads(options.threads):
        for step in range(steps):
            batch = unit_rows(select(rows, batches[step % len(batches)]))
            solver = Solver(atoms, options.ridge, options.nonnegative, options.threads)
            codes = solver.codes(batch, l1, earlier.pop(step % len(batches), None), LOOSE)
            if step + len(batches) < steps:
                earlier[step % len(batches)] = codes
            dense = codes.take(slice(None))
            kept = np.float32((step / (step + 1)) ** FORGETTING)
            uses *= kept
            uses += dense.T @ dense
            targets *= kept
            targets += dense.T @ batch.values if isinstance(batch, DenseRows) else (batch.as_matrix().T @ dense).T
            seen = float(kept) * seen + len(dense)
            update_atoms(atoms, uses, targets, seen * (options.tau or 0.0))
            if step < 0.8 * steps and len(idle := np.flatnonzero(uses.diagonal() < 1e-4 * uses.diagonal().mean())):
                atoms[idle] = _examples(rows, len(idle), random)
                targets[idle] = 0
                uses[idle] = 0
                uses[:, idle] = 0
            if options.sparsity:
                l1 = _steered(l1, codes, options.sparsity, 0.7, options)
            report((step + 1) / steps, 1 - float(codes.row_sizes.mean()) / dim)
    return atoms, l1


def settle_l1(rows: Rows, atoms: Floats, l1: float, sparsity: float, options: Learning) -> float:
    """The λ that gives the sparsity on an even sample of the words, by bisection from a good guess."""
    sample = select(rows, np.arange(0, rows.shape[0], -(-rows.shape[0] // STEERING_ROWS)))
    solver = Solver(atoms, options.ridge, options.nonnegative, options.threads)
    codes = None
    low = 0.0
    high = math.inf
    wanted = len(atoms) * (1 - sparsity)
    for _ in range(20):
        codes = solver.codes(sample, l1, codes)
        surplus = float(codes.row_sizes.mean()) / wanted - 1
        low, high = (l1, high) if surplus > 0 else (low, l1)
        guess = _steered(l1, codes, sparsity, 1.3, options)
        if abs(surplus) < 0.003 or guess == l1:
            break
        l1 = guess if low < guess < high else math.sqrt(low * high)
    return l1

"""Online dictionary learning (Mairal et al., 2010), with λ steered to a sparsity."""

import math
from collections.abc import Callable

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._core.machine import blas_threads
from sparsewords._core.rows import DenseRows, Rows, SparseRows, select, unit, unit_rows
from sparsewords.sparse_coding.options import CodingOptions
from sparsewords.vectors.lasso.solver import LOOSE, Solver

FORGETTING = 8  # After t batches, batch s has the weight (s / t) to this power.
ATOMS_TOGETHER = 32
STEERING_ROWS = 4000
LEAST_L1 = 1e-4
MOST_L1_UNDER_TAU = 1e3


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


def _steered(l1: float, codes: SparseRows, sparsity: float, gain: float, options: CodingOptions) -> float:
    """No unit atom pulls harder than 1, but under τ the atoms can be longer."""
    ratio = max(float(codes.row_sizes.mean()), 0.1) / (codes.dim * (1 - sparsity))
    return float(min(MOST_L1_UNDER_TAU if options.tau else 1.0, max(LEAST_L1, l1 * min(2.0, max(0.5, ratio**gain)))))


def learn_atoms(
    rows: Rows, options: CodingOptions, report: Callable[[float, float], None], starts: Rows | None = None
) -> tuple[Floats, float]:
    """The dictionary, and the λ that it was last trained at. `report` is told the fraction done and the sparsity.

    The atoms start as some of the `starts`, or by default of the rows themselves.
    """
    starts = rows if starts is None else starts
    random = np.random.default_rng(options.seed)
    words, width = rows.shape
    dim = options.dim
    # A batch should take about as long to code as the dictionary takes to update.
    batches = np.array_split(random.permutation(words), -(-words // max(512, min(4096, max(dim, width // 16)))))
    steps = options.steps(len(batches), words)
    atoms = _examples(starts, dim, random)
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
                atoms[idle] = _examples(starts, len(idle), random)
                targets[idle] = 0
                uses[idle] = 0
                uses[:, idle] = 0
            if options.sparsity:
                l1 = _steered(l1, codes, options.sparsity, 0.7, options)
            report((step + 1) / steps, 1 - float(codes.row_sizes.mean()) / dim)
    return atoms, l1


def settle_l1(rows: Rows, atoms: Floats, l1: float, sparsity: float, options: CodingOptions) -> float:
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

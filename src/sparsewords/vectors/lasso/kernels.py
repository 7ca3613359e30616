"""Coordinate descent on ½‖x − Da‖² + λ‖a‖₁ + ½ρ‖a‖², from Dᵀx and DᵀD alone.

`pull` is Dᵀ(x − Da). At the optimum an unused atom's pull is at most λ, so each round takes the atoms in use and the
few that break that rule most, and solves for those alone on a small copy of DᵀD that stays in the cache.
"""

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._jit.compiler import kernel, piece

NEWCOMERS = 48  # This many atoms may join in a round, or as many as are in use if that is more.
MAX_SWEEPS = 200
LAST_ATOM = 0.99  # A word's λ is at most this share of its strongest pull, so that it keeps an atom.


@piece
def subtract_scaled(target: Floats, factor: np.float32, source: Floats) -> None:
    for at in range(len(target)):
        target[at] -= factor * source[at]


@piece
def descend(gram: Floats, pull: Floats, code: Floats, l1: float, ridge: float, floor: float, enough: float) -> None:
    """Sweep until no value moves by more than `enough`. No value goes below `floor`."""
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for atom in range(len(code)):
            alone = pull[atom] + gram[atom, atom] * code[atom]
            value = max(floor, (alone - min(max(alone, -l1), l1)) / (gram[atom, atom] + ridge + 1e-12))
            change = np.float32(value) - code[atom]
            if change != 0:
                code[atom] = value
                subtract_scaled(pull, change, gram[atom])
                largest = max(largest, abs(change))
        if largest <= enough:
            return


@piece
def gather(gram: Floats, chosen: Ints, small: Floats) -> None:
    for i in range(len(chosen)):
        source = gram[chosen[i]]
        for j in range(i + 1):
            small[i, j] = small[j, i] = source[np.uint64(chosen[j])]


@kernel
def solve(
    gram: Floats, pulls: Floats, codes: Floats, l1: float, ridge: float, floor: float, tolerance: float, rounds: int
) -> None:
    """Improve `codes` in place. `pulls` holds Dᵀx for each row, and is used up."""
    excess = np.empty(len(gram), np.float32)
    for word in range(len(codes)):
        pull = pulls[word]
        code = codes[word]
        own_l1 = max(0.0, min(l1, LAST_ATOM * (max(pull.max(), -pull.min()) if floor < 0 else pull.max())))
        enough = tolerance * max(own_l1, 1e-3)
        used = 0
        for atom in range(len(code)):
            if code[atom]:
                subtract_scaled(pull, code[atom], gram[atom])
                used += 1
        for number in range(rounds):
            for atom in range(len(code)):
                excess[atom] = 0 if code[atom] else (abs(pull[atom]) if floor < 0 else pull[atom]) - own_l1
            waiting = excess[excess > enough]
            room = max(NEWCOMERS, used)
            if number and not len(waiting):
                break
            least = np.partition(waiting, len(waiting) - room)[-room] if len(waiting) > room else enough
            chosen = np.flatnonzero((code != 0) | (excess >= least))
            small = np.empty((len(chosen), len(chosen)), np.float32)
            values = code[chosen]
            gather(gram, chosen, small)
            descend(small, pull[chosen], values, own_l1, ridge, floor, enough)
            used = int(np.count_nonzero(values))
            for value, member in zip(values, chosen):  # noqa: B905 (Numba has no strict)
                if value != code[member]:
                    subtract_scaled(pull, value - code[member], gram[member])
                    code[member] = value

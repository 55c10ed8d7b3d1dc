"""Prove that linear inequalities G·w ≥ z have no solution.

The proof is Farkas's: weights λ ≥ 0 with λ·G = 0 and λ·z > 0. A linear program only proposes them.
They are then corrected and checked in whole numbers, so no tolerance enters.
"""

from math import ceil, inf
from typing import NamedTuple

import numpy as np

MOST_ROWS = 2000  # if these have no solution, all have none
MOST_UNKNOWNS = 40  # past which the exact check takes seconds
ATTEMPTS = 4


class System(NamedTuple):
    matrix: np.ndarray  # G
    needed: np.ndarray  # z

    def take(self, rows: np.ndarray | slice) -> "System":
        return System(self.matrix[rows], self.needed[rows])


def _whole(values: np.ndarray) -> list[int]:
    """Whole numbers in exactly the proportions of these values."""
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    common = max(denominator for _, denominator in ratios)
    return [numerator * (common // denominator) for numerator, denominator in ratios]


def is_proof(system: System, guess: np.ndarray) -> bool:
    """Whether weights near the guess prove it. λ·G = 0 is solved by Bareiss's elimination."""
    equations, last, pivots = list(map(_whole, system.matrix.T)), 1, {}
    for index in range(len(equations)):
        if any(own := equations[index]):
            row = pivots[index] = max(np.flatnonzero(own), key=guess.__getitem__)
            equations = [
                own
                if other is own
                else [(own[row] * a - other[row] * b) // last for a, b in zip(other, own)]
                for other in equations
            ]
            last = own[row]
    free = _whole(guess)
    for row in pivots.values():
        free[row] = 0
    weights = [abs(last) * each for each in free]  # every pivot is now `last`
    for index, row in pivots.items():
        weights[row] = -_dot(equations[index], free) * (1 if last > 0 else -1)
    return min(weights) >= 0 and _dot(weights, _whole(system.needed)) > 0


def _dot(one: list[int], other: list[int]) -> int:
    return sum(a * b for a, b in zip(one, other))


def _guesses(systems: list[System]) -> list[np.ndarray]:
    """Approximate weights λ: the multipliers of the program "minimise t ≥ 0 with G·w + t ≥ z".
    All systems go into one program, which is quicker."""
    from scipy.optimize import linprog
    from scipy.sparse import block_diag

    blocks = []
    for matrix, _ in systems:
        scales = np.abs(matrix).max(axis=0)
        blocks.append(
            -np.column_stack([matrix / np.where(scales, scales, 1), np.ones(len(matrix))])
        )
    is_shortfall = np.concatenate([np.arange(len(block.T)) == len(block.T) - 1 for block in blocks])
    bounds = np.where(is_shortfall[:, None], [0, inf], [-inf, inf])
    needed = np.concatenate([system.needed for system in systems])
    program = is_shortfall, block_diag(blocks), -needed
    found = linprog(*program, bounds=bounds, options={"presolve": False})
    multipliers = -found.ineqlin.marginals if found.success else np.zeros_like(needed)
    return np.split(multipliers, np.cumsum([len(block) for block in blocks[:-1]]))


def have_no_solution(systems: list[System]) -> np.ndarray:
    """True where that is proved. False proves nothing."""
    proved = np.zeros(len(systems), bool)
    open_ones = {
        index: system.take(slice(None, None, ceil(len(system.needed) / MOST_ROWS)))
        for index, system in enumerate(systems)
        if len(system.needed)
    }
    for _ in range(ATTEMPTS):
        guesses = _guesses(list(open_ones.values())) if open_ones else []
        tried, open_ones = open_ones, {}
        for (index, system), guess in zip(tried.items(), guesses):
            if len(used := np.flatnonzero(guess > 0)) and guess @ system.needed > 0:
                proved[index] = is_proof(system.take(used), guess[used])
                if not proved[index] and len(guess) > 1:  # those rows balance only up to rounding
                    open_ones[index] = system.take(np.arange(len(guess)) != used[0])
    return proved

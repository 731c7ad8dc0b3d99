"""The exact values of a block that has one choice at each state."""

from dataclasses import dataclass
from math import gcd
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactcheck.models.arrays import Arrays, Indices, Integers, to_objects, to_offsets, to_segment_ids
from exactcheck.solvers.elimination import to_common_denominator
from exactcheck.solvers.integer_systems import solve_integers
from exactcheck.solvers.refinement import IntegerMatrix
from exactcheck.solvers.submodels import contract_steps, discount_rows, find_free_steps, select_states


@dataclass(frozen=True)
class ChainValues:
    """State `s` has the value `numerators[index[s]] / denominator`."""

    numerators: list[int]
    denominator: int
    index: Indices

    def append_exit(self) -> tuple[Integers, Indices]:
        """Return the numerators and the index, extended by the exit, whose value is 0."""
        return to_objects([*self.numerators, 0]), np.append(self.index, len(self.numerators))


def evaluate_chain(chain: Arrays, discount: fmpq) -> ChainValues:
    """Return the values of a chain that is discounted or exits almost surely."""
    index = np.arange(chain.size)
    if discount == 1:
        kept, index, _ = contract_steps(chain, find_free_steps(chain))
        if len(kept) < chain.size:
            chain = select_states(chain, kept, np.append(index, len(kept)))
    numerators, denominator = _solve_chain(chain, discount)
    positions: dict[int, int] = {}
    ids = np.array([positions.setdefault(numerator, len(positions)) for numerator in numerators])
    return ChainValues(list(positions), denominator, ids[index])


def _solve_chain(chain: Arrays, discount: fmpq) -> tuple[list[int], int]:
    weights, scales = discount_rows(chain, discount)
    matrix = IntegerMatrix(*add_diagonal(chain.first_entry, chain.successors, -weights, scales))
    rewards, common = to_common_denominator(chain.rewards)
    constants = to_objects(rewards)[chain.reward_ids] * scales
    numerators, denominator = solve_integers(matrix, constants)
    # Cancel the factor that the rewards' denominator shares with every numerator.
    factor = gcd(common, *numerators)
    return numerators if factor == 1 else [x // factor for x in numerators], denominator * (common // factor)


def add_diagonal(
    starts: Indices, columns: Indices, entries: NDArray[Any], diagonal: Any
) -> tuple[Indices, Indices, NDArray[Any]]:
    """Add a diagonal to sparse rows, and drop the column of the exit."""
    size = len(starts) - 1
    inside = columns < size
    kept = np.flatnonzero(inside)
    new_starts = to_offsets(inside)[starts] + np.arange(size + 1)
    slots = np.arange(len(kept)) + to_segment_ids(starts)[kept] + 1
    new_columns = np.empty(new_starts[-1], dtype=np.int64)
    new_entries = np.empty(new_starts[-1], dtype=entries.dtype)
    new_columns[slots], new_entries[slots] = columns[kept], entries[kept]
    new_columns[new_starts[:-1]], new_entries[new_starts[:-1]] = np.arange(size), diagonal
    return new_starts, new_columns, new_entries

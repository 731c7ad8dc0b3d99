"""Stochastic shortest-path problems: the mass missing from a row goes to a goal that has no index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from flint import fmpq

from exactcheck.models.mdp import MDP
from exactcheck.models.rows import Rewards, Row, RowLike, Rows, to_dense_row, validate_rewards, validate_rows


@dataclass(frozen=True)
class SSP:
    """Build one with `from_rows`, which validates.

    >>> SSP.from_rows([[[fmpq(1, 3)]]], [[5]]).mdp.rows
    ((((0, 1/3), (1, 2/3)),), (((1, 1),),))
    """

    rows: Rows
    costs: Rewards

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[RowLike]], costs: Sequence[Sequence[object]]) -> Self:
        """Validate `rows[s][a]` (dense, a mapping, or tuples `(t, p)`) and `costs[s][a]`."""
        sparse = validate_rows(rows, substochastic=True)
        return cls(sparse, validate_rewards(costs, sparse, "c"))

    @property
    def size(self) -> int:
        """The number of states, not counting the goal."""
        return len(self.rows)

    @cached_property
    def action_counts(self) -> tuple[int, ...]:
        return tuple(map(len, self.rows))

    def get_dense_row(self, state: int, action: int) -> tuple[fmpq, ...]:
        return to_dense_row(self.rows[state][action], self.size)

    @cached_property
    def mdp(self) -> MDP:
        """The same process with the goal as an absorbing last state, and the costs as rewards."""
        goal = self.size

        def complete_row(row: Row) -> Row:
            missing = fmpq(1) - sum(p for _, p in row)
            return (*row, (goal, missing)) if missing else row

        rows = tuple(tuple(map(complete_row, choices)) for choices in (*self.rows, ((),)))
        return MDP.from_valid_rows(rows, (*self.costs, (fmpq(0),)))

    @property
    def digest(self) -> str:
        return self.mdp.digest

    def __hash__(self) -> int:
        return hash(self.mdp)

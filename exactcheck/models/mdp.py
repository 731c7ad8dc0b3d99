"""Finite Markov decision processes with rational entries and state-dependent actions."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from flint import fmpq
lazy from numpy.typing import ArrayLike

from exactcheck.models.rows import Rewards, RowLike, Rows, to_dense_row, validate_rewards, validate_rows
lazy from exactcheck.models.arrays import Arrays, build_arrays, validate_arrays

#: Up to this many states, Python loops over rows are faster than numpy, which is then not imported.
SMALL_SIZE = 12


class MDP:
    """An immutable MDP, equal to any other with the same content.

    It has two forms, `rows` with `rewards` and `arrays`. Each is built from the other on first use.

    >>> model = MDP.from_rows([[[0, 1], {0: 1}], [[fmpq(1, 2), fmpq(1, 2)]]], [[0, 1], [2]])
    >>> model.action_counts, model.rows[1]
    ((2, 1), (((0, 1/2), (1, 1/2)),))
    """

    #: The number of states.
    size: int

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[RowLike]], rewards: Sequence[Sequence[object]]) -> Self:
        """Validate `rows[s][a]` (dense, a mapping, or tuples `(t, p)`) and `rewards[s][a]`."""
        sparse = validate_rows(rows)
        return cls.from_valid_rows(sparse, validate_rewards(rewards, sparse, "r"))

    @classmethod
    def from_valid_rows(cls, rows: Rows, rewards: Rewards) -> Self:
        """Wrap tuples that are valid by construction, such as another model's rows, without validation."""
        return cls._from_fields(size=len(rows), rows=rows, rewards=rewards)

    @classmethod
    def from_arrays(
        cls,
        first_choice: ArrayLike,
        first_entry: ArrayLike,
        successors: ArrayLike,
        probability_ids: ArrayLike,
        probabilities: Sequence[fmpq | int],
        reward_ids: ArrayLike,
        rewards: Sequence[fmpq | int],
    ) -> Self:
        """Validate the fields of `Arrays`, which need not be in canonical form, and build no rows."""
        arrays = validate_arrays(
            first_choice, first_entry, successors, probability_ids, probabilities, reward_ids, rewards
        )
        return cls._from_fields(size=arrays.size, arrays=arrays)

    def with_rewards(self, reward_ids: ArrayLike, rewards: Sequence[fmpq | int]) -> Self:
        """Return a model with the same transitions, where choice `c` has `rewards[reward_ids[c]]`."""
        return self._from_fields(size=self.size, arrays=self.arrays.with_rewards(reward_ids, rewards))

    @classmethod
    def _from_fields(cls, **fields: Any) -> Self:
        model = object.__new__(cls)
        vars(model).update(fields)
        return model

    @property
    def is_small(self) -> bool:
        return self.size <= SMALL_SIZE

    @cached_property
    def rows(self) -> Rows:
        """`rows[s][a]` holds the pairs `(t, p)` with `p > 0`, in order of `t`."""
        return self.arrays.build_rows()

    @cached_property
    def rewards(self) -> Rewards:
        return self.arrays.build_reward_rows()

    @cached_property
    def arrays(self) -> Arrays:
        return build_arrays(self.rows, self.rewards)

    @cached_property
    def action_counts(self) -> tuple[int, ...]:
        if "rows" in vars(self):
            return tuple(map(len, self.rows))
        starts = self.arrays.first_choice
        return tuple((starts[1:] - starts[:-1]).tolist())

    def get_dense_row(self, state: int, action: int) -> tuple[fmpq, ...]:
        return to_dense_row(self.rows[state][action], self.size)

    @cached_property
    def digest(self) -> str:
        """A hash of the content that is the same in every process."""
        if self.is_small:
            return sha256(repr((self.rows, self.rewards)).encode()).hexdigest()
        return self.arrays.compute_digest()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        if not self.is_small:
            return hash(self.arrays)
        # Hashing an fmpq is slow, so hash its numerator and denominator.
        entries = [(t, p.p, p.q) for state in self.rows for row in state for t, p in row]
        return hash((*entries, *[(r.p, r.q) for state in self.rewards for r in state]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MDP):
            return NotImplemented
        if self.is_small and other.is_small:
            return self.rows == other.rows and self.rewards == other.rewards
        return self is other or (self.size == other.size and self.arrays == other.arrays)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot set {name}: an MDP is immutable")

    def __repr__(self) -> str:
        return f"<MDP with {self.size} states and {sum(self.action_counts)} state-action pairs>"

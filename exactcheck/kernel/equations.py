"""Bellman equations, the rules that prove a solution to be the optimal value, and the certified result.

A witness gives values `V`, the states where `V` is infinite, and a rank for each state. Infinite states
count as ranked below finite ones. Off the targets, a choice is *tight* if its Q-value equals `V`, and
makes *progress* if

- its state is finite, and it has a successor of lower rank;
- its state is infinite, and it has a successor of lower rank or none of higher rank;
- or no progress is needed: under a discount, and where a probability is 0.

The rules are that no choice is better than `V`, that each state has a tight choice that makes progress,
and that *every* choice makes progress at the finite states if `avoids_targets`, and otherwise at the
infinite states. `docs/specification/witnesses.md` proves that only the true value satisfies them, and
that the tight choices that make progress are an optimal policy. `row_rules` and `array_rules` apply them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

from flint import fmpq

from exactcheck.kernel.witness import reject_witness
from exactcheck.models import MDP, Policy
from exactcheck.models.rows import ONE, compute_mean
from exactcheck.numbers import INF, Infinity

RANK_LIMIT = 2**61


class Equations(NamedTuple):
    """`V(s)` is the best `reward + discount * P V` over the choices of `s`, and is fixed at the targets."""

    model: MDP
    maximise: bool
    targets: tuple[int, ...] = ()
    #: Less than 1 only if there are no targets.
    discount: fmpq = ONE
    #: The reward of every choice, overriding the model's rewards.
    reward: fmpq | None = None
    #: A probability is 1 at the targets and 0 if they are missed. A total is 0 and infinite.
    is_probability: bool = False

    @property
    def is_discounted(self) -> bool:
        return self.discount != ONE

    @property
    def avoids_targets(self) -> bool:
        """Whether missing the targets improves the objective: a least probability or a greatest total."""
        return self.maximise != self.is_probability


@dataclass(frozen=True, eq=False)
class Solution:
    """A certified value and an optimal policy. Rationals are reduced lazily."""

    #: State `s` has the value `table[index[s]] / denominator`, unless it is `infinite`.
    table: Sequence[Any]
    index: Sequence[int]
    denominator: Any
    infinite: Collection[int]
    actions: Sequence[int]

    def get_value(self, state: int) -> fmpq | Infinity:
        return INF if state in self.infinite else self._reduce_entry(self.table[self.index[state]])

    @cached_property
    def values(self) -> tuple[fmpq | Infinity, ...]:
        table = [self._reduce_entry(entry) for entry in self.table]
        values: list[fmpq | Infinity] = list(map(table.__getitem__, self.index))
        for state in self.infinite:
            values[state] = INF
        return tuple(values)

    @cached_property
    def policy(self) -> Policy:
        return tuple(self.actions)

    def _reduce_entry(self, entry: Any) -> fmpq:
        return entry if self.denominator == 1 and type(entry) is fmpq else ONE * entry / self.denominator


def reject_better_action(state: int, action: int, q: fmpq | Infinity, value: fmpq) -> NoReturn:
    reject_witness(t"action {action} of state {state} has Q-value {q}, better than the given value {value}")


def reject_better_gain(model: MDP, state: int, action: int, g: Sequence[fmpq], h: Sequence[fmpq]) -> NoReturn:
    row, reward = model.rows[state][action], model.rewards[state][action]
    reject_witness(
        t"action {action} of state {state} has (P g, r + P h) = ({compute_mean(row, g)}, "
        t"{reward + compute_mean(row, h)}), better than (g, g + h) = ({g[state]}, {g[state] + h[state]})"
    )


def reject_ranks(state: int, action: int, rank: int, successor_ranks: list[int]) -> NoReturn:
    # The checkers subtract RANK_LIMIT from the ranks of infinite states.
    source, *successors = (x % RANK_LIMIT for x in (rank, *successor_ranks))
    reject_witness(t"action {action} of state {state} makes no progress from rank {source} to {successors}")


def reject_unattained_value(state: int, value: fmpq | Infinity) -> NoReturn:
    reject_witness(t"no action of state {state} attains the given value {value} and makes progress")

"""Queries for optimal values: discounted reward, reachability, total reward and travel time."""

from abc import abstractmethod
from dataclasses import dataclass

from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.kernel import row_rules
from exactcheck.kernel.equations import Equations, Solution
from exactcheck.kernel.graph import find_end_components
from exactcheck.kernel.query import Query, Witness
from exactcheck.models import MDP
from exactcheck.models.rows import ONE, ZERO, format_message
lazy from exactcheck.kernel import array_rules


class BellmanQuery(Query[Solution]):
    """A query whose answer is the solution of Bellman `equations` that equals the optimal value."""

    @property
    @abstractmethod
    def equations(self) -> Equations: ...

    def check_witness(self, witness: Witness) -> Solution:
        equations = self.equations
        check = row_rules.check_equations if equations.model.is_small else array_rules.check_equations
        return check(equations, witness)


@dataclass(frozen=True)
class Discounted(BellmanQuery):
    """The maximal expected discounted reward."""

    kind = "discounted"
    model: MDP
    gamma: fmpq

    def __post_init__(self) -> None:
        require_discount(self.gamma)

    def __hash__(self) -> int:
        # Hashing an fmpq is slow, and imports `fractions`.
        return hash((self.model, self.gamma.numerator, self.gamma.denominator))

    @property
    def equations(self) -> Equations:
        return Equations(self.model, True, discount=self.gamma)


@dataclass(frozen=True)
class Reachability(BellmanQuery):
    """The greatest or least probability of ever visiting one of the `targets`."""

    kind = "reachability"
    model: MDP
    targets: tuple[int, ...]
    maximise: bool

    def __post_init__(self) -> None:
        require_states(self.model, self.targets)

    @property
    def equations(self) -> Equations:
        return Equations(self.model, self.maximise, self.targets, reward=ZERO, is_probability=True)


@dataclass(frozen=True)
class TotalReward(BellmanQuery):
    """The greatest or least expected reward before the `targets`. A policy that may miss them earns inf."""

    kind = "total_reward"
    model: MDP
    targets: tuple[int, ...]
    maximise: bool

    def __post_init__(self) -> None:
        require_states(self.model, self.targets)
        _reject_negative_cycles(self.model, self.targets)

    @property
    def equations(self) -> Equations:
        return Equations(self.model, self.maximise, self.targets)


@dataclass(frozen=True)
class TravelTime(BellmanQuery):
    """The least expected number of steps to the `target`."""

    kind = "travel_time"
    model: MDP
    target: int

    def __post_init__(self) -> None:
        require_states(self.model, (self.target,))

    @property
    def equations(self) -> Equations:
        return Equations(self.model, False, (self.target,), reward=ONE)


def require_discount(gamma: fmpq) -> None:
    if not 0 <= gamma < 1:
        raise UndefinedError(format_message(t"the discount is {gamma}, but it must lie in [0, 1)"))


def require_states(model: MDP, states: tuple[int, ...]) -> None:
    last = model.size - 1
    for state in (min(states), max(states)) if states else ():
        if not 0 <= state <= last:
            raise UndefinedError(format_message(t"there is no state {state}; the states are 0 to {last}"))


def _reject_negative_cycles(model: MDP, targets: tuple[int, ...]) -> None:
    """Raise `UndefinedError` for a negative reward in an end component: the total need not exist."""
    if (min(map(min, model.rewards)) if model.is_small else model.arrays.rewards[0]) >= ZERO:
        return
    for component in find_end_components(model.rows, avoiding=targets):
        for state, actions in component.items():
            for action in actions:
                if (reward := model.rewards[state][action]) < ZERO:
                    entry = format_message(t"the negative reward r[{state}][{action}] = {reward}")
                    raise UndefinedError(f"{entry} lies in an end component that contains no target")

"""The states, actions and policies of a model."""

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import DIRECT, function
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary.lists import count_combinations, product
from exactcheck.models import MDP, SSP, Averager

_INDICES = {"symbolic": DIRECT, "shape_only": True, "index_range": True}


@function("states(M: mdp | ssp) -> list[nat]", definition="range(len(M.P))", **_INDICES)
@function("states(A: averager) -> list[nat]", definition="range(len(A.k))", **_INDICES)
def states(model: MDP | SSP | Averager) -> tuple[int, ...]:
    """0, 1, ..., up to the last state. The goal of an ssp is not among them."""
    return tuple(range(model.size))


@function("actions(M: mdp | ssp, s: nat) -> list[nat]", definition="range(len(M.P[s]))", **_INDICES)
def actions(model: MDP | SSP, state: int) -> tuple[int, ...]:
    """The actions of one state, from 0."""
    if state >= model.size:
        raise UndefinedError(f"there is no state {format_value(state)}; the states are 0 to {model.size - 1}")
    return tuple(range(model.action_counts[state]))


@function("policies(M: mdp | ssp) -> list[policy]", symbolic=DIRECT)
def policies(context: Context, model: MDP | SSP) -> tuple[tuple[int, ...], ...]:
    """Every deterministic stationary policy, as the list of each state's action."""
    context.check_size_limit(count_combinations(model.action_counts), "policies")
    return product(context, tuple(tuple(range(count)) for count in model.action_counts), "policies")

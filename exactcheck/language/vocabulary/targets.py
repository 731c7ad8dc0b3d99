"""Reachability probabilities, total rewards and expected hitting times."""

from exactcheck.errors import UndefinedError
from exactcheck.kernel.bellman import Reachability, TotalReward, TravelTime, require_states
from exactcheck.kernel.diameter import Diameter
from exactcheck.kernel.equations import Solution
from exactcheck.language.context import Context
from exactcheck.language.functions import CHAIN, DIRECT, function
from exactcheck.language.vocabulary.backups import Table, Vector
from exactcheck.language.vocabulary.models import AnyPolicy, communicating, under_policy
from exactcheck.models import MDP, Policy
from exactcheck.numbers import Number

type States = tuple[int, ...]

_PARAMETERS = "M: mdp, targets: list[nat], direction: str"


def is_maximising(direction: str) -> bool:
    if direction not in ("min", "max"):
        raise UndefinedError(f'the direction must be "min" or "max", got "{direction}"')
    return direction == "max"


def _solve_targets(
    context: Context, query: type[Reachability | TotalReward], model: MDP, targets: States, direction: str
) -> Solution:
    return context.answer_query(query(model, tuple(sorted(set(targets))), is_maximising(direction)))


def add_policy_note(context: Context, name: str) -> None:
    context.add_note(f"Where several policies are optimal, {name} is the one that the certificate fixes.")


@function(f"reach_probability({_PARAMETERS}) -> vector", symbolic=DIRECT)
def reach_probability(context: Context, model: MDP, targets: States, direction: str) -> Vector:
    """The least (`"min"`) or greatest (`"max"`) probability of ever being in `targets`, from each state."""
    return _solve_targets(context, Reachability, model, targets, direction).values


@function(f"reach_probability({_PARAMETERS}, state: nat) -> real", symbolic=DIRECT)
def reach_probability_at(context: Context, model: MDP, targets: States, direction: str, state: int) -> Number:
    """The same, from one state."""
    require_states(model, (state,))
    return _solve_targets(context, Reachability, model, targets, direction).get_value(state)


@function(f"reach_policy({_PARAMETERS}) -> policy")
def reach_policy(context: Context, model: MDP, targets: States, direction: str) -> Policy:
    """A policy that attains `reach_probability` from every state at once."""
    add_policy_note(context, "reach_policy")
    return _solve_targets(context, Reachability, model, targets, direction).policy


@function(f"total_reward({_PARAMETERS}) -> vector", symbolic=DIRECT)
def total_reward(context: Context, model: MDP, targets: States, direction: str) -> Vector:
    """The least (`"min"`) or greatest (`"max"`) expected reward before `targets`, from each state.

    A policy that misses the targets with positive probability earns `inf`. The result is undefined if
    a negative reward lies in an end component off the targets.
    """
    return _solve_targets(context, TotalReward, model, targets, direction).values


@function(f"total_reward({_PARAMETERS}, state: nat) -> real", symbolic=DIRECT)
def total_reward_at(context: Context, model: MDP, targets: States, direction: str, state: int) -> Number:
    """The same, from one state."""
    require_states(model, (state,))
    return _solve_targets(context, TotalReward, model, targets, direction).get_value(state)


@function(f"total_reward_policy({_PARAMETERS}) -> policy")
def total_reward_policy(context: Context, model: MDP, targets: States, direction: str) -> Policy:
    """A policy that attains `total_reward` from every state at once."""
    add_policy_note(context, "total_reward_policy")
    return _solve_targets(context, TotalReward, model, targets, direction).policy


@function("travel_time(M: mdp, target: nat) -> vector", symbolic=DIRECT)
def travel_time(context: Context, model: MDP, target: int) -> Vector:
    """The least expected number of steps to `target` from each state: 0 there, `inf` if it may be missed."""
    return context.answer_query(TravelTime(model, target)).values


@function(
    "travel_time(M: mdp, target: nat, state: nat) -> real",
    definition="travel_time(M, target)[state]",
    symbolic=DIRECT,
)
def travel_time_at(context: Context, model: MDP, target: int, state: int) -> Number:
    """The same, from one state."""
    require_states(model, (state,))
    return context.answer_query(TravelTime(model, target)).get_value(state)


@function("travel_policy(M: mdp, target: nat) -> policy")
def travel_policy(context: Context, model: MDP, target: int) -> Policy:
    """A policy that attains `travel_time` from every state at once."""
    add_policy_note(context, "travel_policy")
    return context.answer_query(TravelTime(model, target)).policy


@function(
    "policy_travel_time(M: mdp, pi: policy | list[rational_vector], target: nat) -> vector",
    definition="travel_time(under_policy(M, pi), target)",
    symbolic=CHAIN,
)
def policy_travel_time(context: Context, model: MDP, policy: AnyPolicy, target: int) -> Vector:
    """The expected number of steps to `target` under `pi`: 0 there, `inf` if it may be missed."""
    return travel_time(context, under_policy(model, policy), target)


@function(
    "travel_times(M: mdp) -> matrix",
    definition="transpose([travel_time(M, target) for target in states(M)])",
    symbolic=DIRECT,
)
def travel_times(context: Context, model: MDP) -> Table:
    """`T[s][t]`, the least expected number of steps from `s` to `t`."""
    context.check_size_limit(model.size**2, "travel times")
    targets = context.iterate_within_limit(range(model.size), model.size, "targets")
    return tuple(zip(*(travel_time(context, model, target) for target in targets), strict=True))


@function(
    "diameter(M: mdp) -> real",
    definition="max(time for target in states(M) for time in travel_time(M, target))",
    symbolic=DIRECT,
    memoize=False,
)
def diameter(context: Context, model: MDP) -> Number:
    """The greatest `travel_time` between distinct states. It is 0 if there is only one state."""
    return _compute_diameter(context, model, returns=False)


@function(
    "return_diameter(M: mdp) -> real",
    definition="max(1 + min(row @ travel_time(M, t) for row in rows) for t in states(M) for rows in M.P)",
    symbolic=DIRECT,
    memoize=False,
)
def return_diameter(context: Context, model: MDP) -> Number:
    """The greatest of the travel times and of the least expected times to return to a state."""
    return _compute_diameter(context, model, returns=True)


def _compute_diameter(context: Context, model: MDP, returns: bool) -> Number:
    # The witness of a finite diameter has a number for each pair of states.
    if model.size**2 > context.max_size and communicating(model):
        context.consume_steps(model.size**2)
    return context.answer_query(Diameter(model, returns)).value

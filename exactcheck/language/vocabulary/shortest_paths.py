"""Stochastic shortest paths: costs are minimised, nothing is discounted, and the goal has the value 0.

Results about value iteration hold for every initial guess.
"""

from collections.abc import Sequence
from functools import reduce

from flint import fmpq

from exactcheck.errors import InputError, UndefinedError
from exactcheck.kernel.gain import GainEquations, GainSolution
from exactcheck.kernel.graph import find_end_components
from exactcheck.kernel.layers import Layers
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary import backups
from exactcheck.language.vocabulary.backups import Table, Vector
from exactcheck.language.vocabulary.chains import compute_graph_period
from exactcheck.models import SSP, Policy, Rewards, as_policy
from exactcheck.numbers import INF, Infinity, Number, minimum


@function("ssp(P: list[list[rational_vector]], c: list[rational_vector]) -> ssp")
def ssp(rows: Sequence[Sequence[Sequence[fmpq]]], costs: Rewards) -> SSP:
    """The problem with transitions `P[s][a][t]` and costs `c[s][a]`. The missing mass goes to the goal."""
    try:
        return SSP.from_rows(rows, costs)
    except InputError as error:
        raise UndefinedError(str(error)) from error


@function(
    "q_values(M: ssp, V: vector, gamma: real) -> list[vector]",
    definition="[[M.c[s][a] + gamma * (M.P[s][a] @ V) for a in actions(M, s)] for s in states(M)]",
)
def q_values(model: SSP, values: Vector, gamma: Number = 1) -> Table:
    """For an ssp, the table `c[s][a] + gamma * P[s][a] @ V`."""
    backups.require_state_vector(values, model.size)
    return backups.q_values(model.mdp, (*values, 0), gamma)[:-1]


@function(
    "backup(M: ssp, V: vector, gamma: real) -> vector",
    definition="[min(row) for row in q_values(M, V, gamma)]",
    smooth=False,
)
def backup(model: SSP, values: Vector, gamma: Number = 1) -> Vector:
    """For an ssp, the least of the `q_values` at each state."""
    return tuple([reduce(minimum, row) for row in q_values(model, values, gamma)])


@function("layers(M: ssp) -> vector")
def layers(context: Context, model: SSP) -> Vector:
    """The layer of each state, or `inf`. The goal is layer 0, and a state lies in the first layer such
    that every one of its actions may lead to an earlier layer."""
    return tuple(INF if layer is None else layer for layer in context.answer_query(Layers(model)))


def _find_trap(context: Context, model: SSP) -> tuple[int, ...]:
    """Find the largest set of states that some policy never leaves."""
    return tuple(state for state, layer in enumerate(context.answer_query(Layers(model))) if layer is None)


def _explain_properness(context: Context, model: SSP) -> str:
    if trap := _find_trap(context, model):
        return f"some policy never leaves the states {format_value(trap)}, and so never reaches the goal"
    return f"every policy may reach the goal within {max(layers(context, model))} steps, from any state"


@function("all_proper(M: ssp) -> bool", explains=_explain_properness)
def all_proper(context: Context, model: SSP) -> bool:
    """Whether every policy reaches the goal with probability 1 from every state."""
    return not _find_trap(context, model)


@function("proper(M: ssp, pi: policy) -> bool")
def proper(context: Context, model: SSP, policy: Policy) -> bool:
    """Whether `pi` reaches the goal with probability 1 from every state."""
    return all_proper(context, _restrict_to_policy(model, policy))


@function("policy_cost(M: ssp, pi: policy) -> vector")
def policy_cost(context: Context, model: SSP, policy: Policy) -> Vector:
    """The expected total cost of `pi` from each state. Undefined unless `pi` is proper."""
    restricted = _restrict_to_policy(model, policy)
    if trap := _find_trap(context, restricted):
        raise UndefinedError(f"the policy is not proper: it never leaves the states {format_value(trap)}")
    return _find_fixed_point(context, restricted)


@function("growth(M: ssp) -> vector")
def growth(context: Context, model: SSP) -> Vector:
    """The limit of `T^k V / k`, where `T` is `backup`. It does not depend on `V`: it is the least
    long-run average cost, with the goal as a free absorbing state."""
    return (0,) * model.size if all_proper(context, model) else _solve_gain(context, model).gain[:-1]


def _explain_fixed_points(context: Context, model: SSP) -> str:
    if any(rates := growth(context, model)):
        return f"there is no fixed point: {describe_drift(rates)}"
    if trap := _find_trap(context, _restrict_to_greedy(context, model)):
        return f"there are many fixed points: some policy stays in {format_value(trap)} at no average cost"
    return "there is a fixed point, and every policy that is greedy for it is proper"


@function("unique_fixed_point(M: ssp) -> bool", explains=_explain_fixed_points)
def unique_fixed_point(context: Context, model: SSP) -> bool:
    """Whether `backup` has exactly one real fixed point. Value iteration then tends to it from any guess."""
    # From a fixed point V lowered by 1 on a trap of greedy actions, the iterates fall to another one. If
    # there is no such trap, every improper policy has an infinite cost (Bertsekas and Tsitsiklis 1991).
    return all_proper(context, model) or (
        not any(growth(context, model)) and all_proper(context, _restrict_to_greedy(context, model))
    )


@function("fixed_point(M: ssp) -> vector")
def fixed_point(context: Context, model: SSP) -> Vector:
    """The real `V` with `backup(M, V) == V`. Undefined unless there is exactly one."""
    if not unique_fixed_point(context, model):
        raise UndefinedError(_explain_fixed_points(context, model))
    return _find_fixed_point(context, model)


def explain_convergence(context: Context, model: SSP) -> str:
    if all_proper(context, model):
        return "every policy is proper, so the backup contracts in a weighted maximum norm"
    if any(rates := growth(context, model)):
        return describe_drift(rates)
    if cycle := _find_periodic_component(context, model):
        return (
            f"from some initial guess the iterates oscillate for ever: the greedy actions on the states "
            f"{format_value(cycle[0])} form only cycles whose lengths are multiples of {cycle[1]}"
        )
    return "the backup has a fixed point, and no end component of the actions greedy for it is periodic"


@function("value_iteration_converges(M: ssp) -> bool", explains=explain_convergence)
def value_iteration_converges(context: Context, model: SSP) -> bool:
    """Whether repeated `backup` converges from every initial guess. The limit may depend on the guess."""
    return all_proper(context, model) or (
        not any(growth(context, model)) and _find_periodic_component(context, model) is None
    )


def _explain_limit(context: Context, model: SSP, values: Vector) -> str:
    for s, (old, new) in enumerate(zip(values, backup(model, values), strict=True)):
        if old != new:
            return f"a backup moves the value of state {s} from {format_value(old)} to {format_value(new)}"
    return _explain_fixed_points(context, model) if _is_finite(values) else "the vector is not finite"


@function("value_iteration_tends_to(M: ssp, V: vector) -> bool", explains=_explain_limit)
def value_iteration_tends_to(context: Context, model: SSP, values: Vector) -> bool:
    """Whether repeated `backup` tends to the finite vector `V` from every initial guess."""
    is_fixed = _is_finite(values) and backup(model, values) == tuple(values)
    return is_fixed and unique_fixed_point(context, model)


def describe_drift(rates: Vector) -> str:
    """Describe the first state at which the growth `rates` are not 0."""
    state = next(s for s, rate in enumerate(rates) if rate)
    rate = rates[state]
    trend = f"grow by {format_value(rate)}" if rate > 0 else f"fall by {format_value(-rate)}"
    return f"at state {state} the iterates {trend} a step in the long run, from any guess"


def _is_finite(values: Vector) -> bool:
    return not any(isinstance(value, Infinity) for value in values)


def _solve_gain(context: Context, model: SSP) -> GainSolution:
    return context.answer_query(GainEquations(model.mdp, False))


def _find_fixed_point(context: Context, model: SSP) -> tuple[fmpq, ...]:
    """Shift the potential to be 0 at the goal. If the growth is 0, that is a fixed point."""
    *potential, at_goal = _solve_gain(context, model).potential
    return tuple([h - at_goal for h in potential])


def _find_periodic_component(context: Context, model: SSP) -> tuple[tuple[int, ...], int] | None:
    """Find a periodic maximal end component of the greedy actions, with its period.

    If the growth is 0, value iteration converges from every guess exactly if there is none (Schweitzer
    and Federgruen 1977). These components do not depend on the fixed point: their actions are those
    that a policy can repeat for ever at no average cost.
    """
    rows = _restrict_to_greedy(context, model).mdp.rows
    for component in find_end_components(rows):
        successors = {s: [t for a in actions for t, _ in rows[s][a]] for s, actions in component.items()}
        if (period := compute_graph_period(successors)) > 1:
            return tuple(sorted(component)), period
    return None


def _restrict_to_greedy(context: Context, model: SSP) -> SSP:
    """Keep only the actions that are greedy for a fixed point."""
    fixed = _find_fixed_point(context, model)
    table = zip(q_values(model, fixed), fixed, strict=True)
    return _restrict_actions(model, [[a for a, q in enumerate(row) if q == value] for row, value in table])


def _restrict_to_policy(model: SSP, policy: Policy) -> SSP:
    try:
        return _restrict_actions(model, [[action] for action in as_policy(model, policy)])
    except InputError as error:
        raise UndefinedError(str(error)) from error


def _restrict_actions(model: SSP, actions: Sequence[Sequence[int]]) -> SSP:
    rows = tuple(tuple(model.rows[s][a] for a in kept) for s, kept in enumerate(actions))
    return SSP(rows, tuple(tuple(model.costs[s][a] for a in kept) for s, kept in enumerate(actions)))

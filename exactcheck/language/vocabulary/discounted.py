"""Discounted values and occupancies. None is normalised by `1 - gamma`."""

from flint import fmpq

from exactcheck.kernel.bellman import Discounted, require_states
from exactcheck.kernel.occupancy import Occupancy
from exactcheck.language.context import Context
from exactcheck.language.functions import CHAIN, DIRECT, function
from exactcheck.language.types import Value
from exactcheck.language.vocabulary.backups import Table, Vector, q_values, require_state_vector
from exactcheck.language.vocabulary.models import AnyPolicy, under_policy
from exactcheck.models import MDP, Policy
from exactcheck.models.rows import ONE, to_dense_row
from exactcheck.numbers import Number

type _Start = tuple[fmpq, ...] | int

_PARAMETERS = "M: mdp, pi: policy | list[rational_vector], gamma: rational, start: rational_vector | nat"


@function("optimal_value(M: mdp, gamma: rational) -> vector", symbolic=DIRECT, smooth=False)
def optimal_value(context: Context, model: MDP, gamma: fmpq) -> Vector:
    """The greatest expected discounted reward from each state, for `0 <= gamma < 1`."""
    return context.answer_query(Discounted(model, gamma)).values


@function(
    "optimal_value(M: mdp, gamma: rational, state: nat) -> real",
    definition="optimal_value(M, gamma)[state]",
    symbolic=DIRECT,
    smooth=False,
)
def optimal_value_at(context: Context, model: MDP, gamma: fmpq, state: int) -> Number:
    """The same, from one state."""
    require_states(model, (state,))
    return context.answer_query(Discounted(model, gamma)).get_value(state)


@function(
    "optimal_policy(M: mdp, gamma: rational) -> policy",
    definition="greedy_policy(M, optimal_value(M, gamma), gamma)",
    symbolic=DIRECT,
    smooth=False,
)
def optimal_policy(context: Context, model: MDP, gamma: fmpq) -> Policy:
    """The policy that takes the first optimal action at each state."""
    context.add_note("Among equally good actions, optimal_policy takes the first.")
    return context.answer_query(Discounted(model, gamma)).policy


@function(
    "optimal_q_values(M: mdp, gamma: rational) -> list[vector]",
    definition="q_values(M, optimal_value(M, gamma), gamma)",
    symbolic=DIRECT,
    smooth=False,
)
def optimal_q_values(context: Context, model: MDP, gamma: fmpq) -> Table:
    """`Q[s][a]`, the value of taking action `a` and then acting optimally."""
    return q_values(model, optimal_value(context, model, gamma), gamma)


@function(
    "policy_value(M: mdp, pi: policy | list[rational_vector], gamma: rational) -> vector",
    definition="optimal_value(under_policy(M, pi), gamma)",
    symbolic=CHAIN,
)
def policy_value(context: Context, model: MDP, policy: AnyPolicy, gamma: fmpq) -> Vector:
    """The expected discounted reward of the deterministic or stochastic policy `pi`, from each state."""
    return optimal_value(context, under_policy(model, policy), gamma)


@function(
    "policy_q_values(M: mdp, pi: policy | list[rational_vector], gamma: rational) -> list[vector]",
    definition="q_values(M, policy_value(M, pi, gamma), gamma)",
)
def policy_q_values(context: Context, model: MDP, policy: AnyPolicy, gamma: fmpq) -> Table:
    """`Q[s][a]`, the value of taking action `a` and then following `pi`."""
    return q_values(model, policy_value(context, model, policy, gamma), gamma)


@function(f"state_occupancy({_PARAMETERS}) -> vector", symbolic=CHAIN)
def state_occupancy(context: Context, model: MDP, policy: AnyPolicy, gamma: fmpq, start: _Start) -> Vector:
    """The expected discounted number of visits to each state under `pi`.

    `start` is a state, or a weight for each state. From a distribution the visits sum to `1 / (1 - gamma)`.
    """
    if isinstance(start, int):
        require_states(model, (start,))
        start = to_dense_row(((start, ONE),), model.size)
    require_state_vector(start, model.size, "the start")
    return context.answer_query(Occupancy(under_policy(model, policy), gamma, start))


@function(f"occupancy({_PARAMETERS}) -> list[vector]")
def occupancy(context: Context, model: MDP, policy: AnyPolicy, gamma: fmpq, start: _Start) -> Table:
    """`d[s][a]`, the expected discounted number of times that `pi` takes action `a` at state `s`."""
    return split_visits(model, policy, state_occupancy(context, model, policy, gamma, start))


def split_visits(model: MDP, policy: Value, visits: Vector) -> Table:
    """Split the `visits` to each state among its actions, by their probabilities under `policy`."""
    choices = zip(policy, model.action_counts, strict=True)
    rules = (rule if isinstance(rule, tuple) else to_dense_row(((rule, ONE),), n) for rule, n in choices)
    return tuple(tuple(mass * weight for weight in rule) for mass, rule in zip(visits, rules, strict=True))

"""Stationary policies, and the Markov chain that a policy induces."""

from collections.abc import Sequence
from typing import cast

from flint import fmpq

from exactcheck.models.mdp import MDP
from exactcheck.models.rows import ONE, ZERO, Row, raise_sum_error, reject_input, require_rationals
from exactcheck.models.ssp import SSP
from exactcheck.numbers.rationals import compute_dot_product

#: The action of each state.
Policy = tuple[int, ...]
#: For each state, the probability of each action.
StochasticPolicy = tuple[tuple[fmpq, ...], ...]


def as_policy(model: MDP | SSP, policy: Sequence[object]) -> Policy:
    """Validate a deterministic policy of `model`."""
    _check_policy_length(model, policy)
    for state, (action, count) in enumerate(zip(policy, model.action_counts, strict=True)):
        if type(action) is not int or not 0 <= action < count:
            reject_input(t"policy[{state}] is {action}, but state {state} has the actions 0 to {count - 1}")
    return cast(Policy, tuple(policy))


def as_stochastic_policy(model: MDP | SSP, policy: Sequence[Sequence[object]]) -> StochasticPolicy:
    """Validate a stochastic policy of `model`."""
    _check_policy_length(model, policy)
    result = tuple(require_rationals(weights, f"policy[{state}]") for state, weights in enumerate(policy))
    for state, (weights, count) in enumerate(zip(result, model.action_counts, strict=True)):
        if len(weights) != count:
            reject_input(t"policy[{state}] has {len(weights)} entries, but there are {count} actions")
        if min(weights) < ZERO:
            reject_input(t"policy[{state}] contains {min(weights)}; a probability cannot be negative")
        if (mass := sum(weights, ZERO)) != ONE:
            raise_sum_error(f"policy[{state}]", mass)
    return result


def _check_policy_length(model: MDP | SSP, policy: Sequence[object]) -> None:
    if len(policy) != model.size:
        reject_input(t"the policy has {len(policy)} entries, but there are {model.size} states")


def induce_chain(model: MDP, policy: Policy | StochasticPolicy) -> MDP:
    """Validate `policy`, and return the model whose only action at each state follows it."""
    if policy and isinstance(policy[0], tuple):
        weights = as_stochastic_policy(model, policy)
        mixtures = [[(action, weight) for action, weight in enumerate(row) if weight] for row in weights]
        rows = list(map(mix_rows, model.rows, mixtures, strict=True))
        rewards = list(map(compute_dot_product, weights, model.rewards, strict=True))
    else:
        actions = as_policy(model, policy)
        if not model.is_small:
            return MDP.from_arrays(*model.arrays.apply_policy(actions))
        rows = [choices[action] for choices, action in zip(model.rows, actions, strict=True)]
        rewards = [row[action] for row, action in zip(model.rewards, actions, strict=True)]
    return MDP.from_valid_rows(tuple([(row,) for row in rows]), tuple([(reward,) for reward in rewards]))


def mix_rows(rows: Sequence[Row], mixture: Sequence[tuple[int, fmpq]]) -> Row:
    """Return the sum of `weight * rows[action]` over the pairs `(action, weight)` of `mixture`."""
    mixed: dict[int, fmpq] = {}
    for action, weight in mixture:
        for successor, p in rows[action]:
            mixed[successor] = mixed.get(successor, ZERO) + weight * p
    return tuple(sorted(mixed.items()))

"""Symbolic implementations of the built-in functions that use FLINT matrices or arrays."""

from collections.abc import Callable
from functools import reduce

from exactcheck.kernel.bellman import require_states
from exactcheck.language.context import Context
from exactcheck.language.types import Value
from exactcheck.language.vocabulary import backups, discounted, models, temporal
from exactcheck.language.vocabulary.targets import States, is_maximising
from exactcheck.models import MDP
from exactcheck.models.rows import ONE
from exactcheck.numbers import maximum, minimum
from exactcheck.verifier.proofs.models import apply_policy, assemble_model, build_mdp


def _compute_q_values(context: Context, model: MDP, policy: Value, gamma: Value) -> Value:
    values = discounted.optimal_value(context, apply_policy(model, policy), gamma)
    return backups.q_values(model, values, gamma)


def _compute_occupancy(context: Context, model: MDP, policy: Value, gamma: Value, start: Value) -> Value:
    visits = discounted.state_occupancy(context, apply_policy(model, policy), (0,) * model.size, gamma, start)
    return discounted.split_visits(model, policy, visits)


def _make_absorbing(model: MDP, states: States) -> MDP:
    require_states(model, states)
    rows = ([((s, ONE),)] * len(choices) if s in states else choices for s, choices in enumerate(model.rows))
    return assemble_model(rows, model.rewards)


def _scale_rewards(model: MDP, factor: Value) -> MDP:
    return assemble_model(model.rows, ([factor * reward for reward in row] for row in model.rewards))


def _set_indicator_rewards(model: MDP, states: States | None = None) -> MDP:
    require_states(model, states or ())
    counts = enumerate(model.action_counts)
    return assemble_model(model.rows, ([int(states is None or s in states)] * count for s, count in counts))


def _compute_reach_within(context: Context, model: MDP, targets: States, steps: int, direction: str) -> Value:
    return _compute_step_reach(context, _make_absorbing(model, targets), targets, steps, direction)


def _compute_step_reach(context: Context, model: MDP, targets: States, steps: int, direction: str) -> Value:
    require_states(model, targets)
    return _induce_backwards(context, _set_indicator_rewards(model, ()), steps, direction, targets)


def _induce_backwards(context: Context, model: MDP, steps: int, direction: str, final: States = ()) -> Value:
    """Start from the value 1 on `final` and 0 elsewhere."""
    best = maximum if is_maximising(direction) else minimum
    values: tuple[Value, ...] = tuple(int(s in final) for s in range(model.size))
    for _ in context.iterate_within_limit(range(steps), steps, "steps"):
        values = tuple(reduce(best, row) for row in backups.q_values(model, values))
    return values


#: Each replacement takes the same arguments as its key.
REPLACEMENTS: dict[Callable[..., Value], Callable[..., Value]] = {
    models.mdp: build_mdp,
    models.under_policy: apply_policy,
    discounted.policy_q_values: _compute_q_values,
    discounted.occupancy: _compute_occupancy,
    temporal.absorbing: _make_absorbing,
    temporal.scaled_rewards: _scale_rewards,
    temporal.indicator_rewards: _set_indicator_rewards,
    temporal.bounded_reach_probability: _compute_reach_within,
    temporal.step_probability: _compute_step_reach,
    temporal.cumulative_reward: _induce_backwards,
}

"""Step-bounded quantities and model transformations for probabilistic model-checking queries."""

import sys
from itertools import count, takewhile
from math import gcd

from flint import fmpq
lazy import numpy as np

from exactcheck.errors import UndecidedError
from exactcheck.kernel.bellman import require_states
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import check_storage_limit
from exactcheck.language.vocabulary.arithmetic import Vector, lcm
from exactcheck.language.vocabulary.targets import States, is_maximising
from exactcheck.models import MDP
from exactcheck.numbers import check_bit_limit, format_short
lazy from exactcheck.models.arrays import Mask, make_mask, to_offsets

#: Array operations on this many entries cost about as much as one step of the evaluator.
_ENTRIES_PER_STEP = 50
#: A longer number counts as one entry for each block of this many bits.
_BITS_PER_ENTRY = 4096


def _make_mask(model: MDP, states: States) -> Mask:
    require_states(model, states)
    return make_mask(model.size, states)


@function("absorbing(M: mdp, states: list[nat]) -> mdp")
def absorbing(model: MDP, states: States) -> MDP:
    """M with every action of `states` turned into a self-loop. The rewards are unchanged."""
    arrays = model.arrays
    looping = _make_mask(model, states)[arrays.state_of]
    changed = looping[arrays.choice_of]
    kept = ~changed
    kept[arrays.first_entry[:-1]] = True
    return MDP.from_arrays(
        arrays.first_choice,
        to_offsets(np.where(looping, 1, np.diff(arrays.first_entry))),
        np.where(changed, arrays.sources, arrays.successors)[kept],
        np.where(changed, len(arrays.probabilities), arrays.probability_ids)[kept],
        (*arrays.probabilities, 1),
        arrays.reward_ids,
        arrays.rewards,
    )


@function("scaled_rewards(M: mdp, factor: rational) -> mdp")
def scaled_rewards(model: MDP, factor: fmpq) -> MDP:
    """M with every reward multiplied by `factor`. With -1 it turns a minimisation into a maximisation."""
    return model.with_rewards(model.arrays.reward_ids, [factor * reward for reward in model.arrays.rewards])


@function("indicator_rewards(M: mdp, states: list[nat]) -> mdp")
def indicator_rewards(model: MDP, states: States | None = None) -> MDP:
    """M with reward 1 in `states` and 0 elsewhere. Without `states`, every step earns 1."""
    rewarded = ~_make_mask(model, ()) if states is None else _make_mask(model, states)
    return model.with_rewards(rewarded[model.arrays.state_of].astype(int), (0, 1))


@function("bounded_reach_probability(M: mdp, targets: list[nat], steps: nat, direction: str) -> vector")
def bounded_reach_probability(
    context: Context, model: MDP, targets: States, steps: int, direction: str
) -> Vector:
    """For each state, the "min" or "max" probability of visiting `targets` within `steps` steps."""
    absorbed = indicator_rewards(absorbing(model, targets), ())
    return _induce_backwards(context, absorbed, targets, steps, direction)


@function("step_probability(M: mdp, targets: list[nat], steps: nat, direction: str) -> vector")
def step_probability(context: Context, model: MDP, targets: States, steps: int, direction: str) -> Vector:
    """For each state, the "min" or "max" probability of being in `targets` after exactly `steps` steps."""
    return _induce_backwards(context, indicator_rewards(model, ()), targets, steps, direction)


@function("cumulative_reward(M: mdp, steps: nat, direction: str) -> vector")
def cumulative_reward(context: Context, model: MDP, steps: int, direction: str) -> Vector:
    """For each state, the "min" or "max" expected reward of the first `steps` steps."""
    return _induce_backwards(context, model, (), steps, direction)


def _induce_backwards(context: Context, model: MDP, final: States, steps: int, direction: str) -> Vector:
    """Run backward induction from the value 1 on `final` and 0 elsewhere.

    The values are `numerators / denominator`, in arrays of Python integers, which cannot overflow.
    """
    best = np.maximum if is_maximising(direction) else np.minimum
    arrays = model.arrays
    entries = (*arrays.probabilities, *arrays.rewards)
    scale = lcm(tuple({int(x.q) for x in entries}))
    check_storage_limit(len(entries) * scale.bit_length(), "the scaled model")
    reward_bits = max(reward.p.bit_length() for reward in arrays.rewards)
    weights = np.array([int(p * scale) for p in arrays.probabilities], dtype=object)[arrays.probability_ids]
    rewards = np.array([int(r * scale) for r in arrays.rewards], dtype=object)[arrays.reward_ids]
    numerators, denominator = _make_mask(model, final).astype(int).astype(object), 1
    # The values may reach a fixed point early, so any number of steps gets a small part of the budget.
    probe_end = context.remaining_steps - context.max_size // 16
    for step in takewhile(lambda step: step < steps, count()):
        bits = denominator.bit_length()
        check_bit_limit(product_bits := bits + scale.bit_length() + reward_bits)
        check_storage_limit(len(weights) * product_bits, f"step {step:,} of backward induction")
        cost = 10 + len(weights) * (1 + product_bits // _BITS_PER_ENTRY) // _ENTRIES_PER_STEP + bits // 64
        if context.remaining_steps < min(probe_end, (min(steps, sys.maxsize) - step) * cost):
            raise UndecidedError(
                f"{format_short(steps)} steps of backward induction exceed the step limit, and the values "
                f"still change at step {step:,}; lower the bound, or raise the limit with --max-size"
            )
        context.consume_steps(cost)
        means = np.add.reduceat(weights * numerators[arrays.successors], arrays.first_entry[:-1])
        if any(arrays.rewards):
            means += rewards * denominator
        next_numerators = best.reduceat(means, arrays.first_choice[:-1])
        common = gcd(denominator * scale, *next_numerators.tolist())
        if common > 1:
            next_numerators //= common
        if common == scale and np.array_equal(next_numerators, numerators):
            break
        numerators, denominator = next_numerators, denominator * scale // common
    reduced = {numerator: fmpq(numerator, denominator) for numerator in set(numerators.tolist())}
    return tuple(map(reduced.__getitem__, numerators.tolist()))

from functools import cache
from random import Random

import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import temporal
from exactcheck.models import MDP
from exactcheck.solvers import find_witness
from tests.support.models import generate_mdp, generate_targets


def compute_reference_values(model, best, steps, final, stop=(), reward_weight=0):
    @cache
    def value(state, left):
        if left == 0 or state in stop:
            return int(state in final)
        return best(
            reward_weight * reward + sum(p * value(t, left - 1) for t, p in row)
            for row, reward in zip(model.rows[state], model.rewards[state], strict=True)
        )

    return tuple(value(state, steps) for state in range(model.size))


@pytest.mark.parametrize("best", [min, max])
def test_step_bounded_quantities_follow_their_definitions(best):
    rng, context, name = Random(0), Context(find_witness), best.__name__
    for _ in range(120):
        model = generate_mdp(rng, weights=(1, 2, 10**30))
        goal, steps = generate_targets(rng, model), rng.randint(0, 6)
        reach = temporal.bounded_reach_probability(context, model, goal, steps, name)
        assert reach == compute_reference_values(model, best, steps, goal, stop=goal)
        there = temporal.step_probability(context, model, goal, steps, name)
        assert there == compute_reference_values(model, best, steps, goal)
        earned = temporal.cumulative_reward(context, model, steps, name)
        assert earned == compute_reference_values(model, best, steps, (), reward_weight=1)


def test_a_huge_bound_ends_at_a_fixed_point_or_is_undecided():
    context = Context(find_witness, max_size=1000)
    line = MDP.from_rows([[{1: 1}], [{1: 1}]], [[1], [0]])
    assert temporal.cumulative_reward(context, line, 10**15, "max") == (1, 0)
    coin = MDP.from_rows([[[fmpq(1, 2), fmpq(1, 2)]], [{1: 1}]], [[1], [0]])
    with pytest.raises(UndecidedError):
        temporal.bounded_reach_probability(context, coin, (1,), 10**15, "max")


def test_absorbing_keeps_actions_and_rewards():
    model = MDP.from_rows([[[fmpq(1, 2), fmpq(1, 2)], {1: 1}], [{0: 1}]], [[1, 2], [3]])
    assert temporal.absorbing(model, (0,)) == MDP.from_rows([[{0: 1}, {0: 1}], [{0: 1}]], [[1, 2], [3]])
    with pytest.raises(UndefinedError):
        temporal.absorbing(model, (2,))

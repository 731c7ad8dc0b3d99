import random

import pytest

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import targets as quantities
from exactcheck.models import MDP
from exactcheck.solvers import find_witness
from tests.support import brute_force
from tests.support.brute_force import optimise_over_policies, to_fraction, to_fractions
from tests.support.models import REWARDS, SIGNED_REWARDS, generate_mdp, generate_targets, pad_model

DIRECTIONS = [("min", min), ("max", max)]


@pytest.fixture
def context():
    return Context(find_witness)


@pytest.mark.parametrize(("direction", "best"), DIRECTIONS)
def test_reach_probability_and_its_policy_match_brute_force(context, direction, best):
    rng = random.Random(1)
    for _ in range(150):
        model = generate_mdp(rng)
        targets = generate_targets(rng, model)
        expected = optimise_over_policies(best, brute_force.compute_reach_probability, model, targets)
        for form in (model, pad_model(model)):
            values = quantities.reach_probability(context, form, targets, direction)[: model.size]
            policy = quantities.reach_policy(context, form, targets, direction)[: model.size]
            assert (
                to_fractions(values)
                == expected
                == brute_force.compute_reach_probability(model, policy, targets)
            )
            assert quantities.reach_probability_at(context, form, targets, direction, 0) == values[0]


@pytest.mark.parametrize(("direction", "best"), DIRECTIONS)
@pytest.mark.parametrize("rewards", [REWARDS, SIGNED_REWARDS])
def test_total_reward_and_its_policy_match_brute_force(context, direction, best, rewards):
    rng = random.Random(2)
    for _ in range(120):
        model = generate_mdp(rng, rewards=rewards)
        targets = generate_targets(rng, model)
        if any(model.rewards[s][a] < 0 for s, a in brute_force.find_recurrent_choices(model, targets)):
            for form in (model, pad_model(model)):
                with pytest.raises(UndefinedError, match=r"negative reward r\["):
                    quantities.total_reward(context, form, targets, direction)
            continue
        expected = optimise_over_policies(best, brute_force.compute_total_reward, model, targets)
        for form in (model, pad_model(model)):
            values = quantities.total_reward(context, form, targets, direction)[: model.size]
            policy = quantities.total_reward_policy(context, form, targets, direction)[: model.size]
            assert (
                to_fractions(values) == expected == brute_force.compute_total_reward(model, policy, targets)
            )
            assert quantities.total_reward_at(context, form, targets, direction, 0) == values[0]


def test_travel_times_and_diameters_match_brute_force(context):
    rng = random.Random(3)
    for _ in range(100):
        model = generate_mdp(rng)
        target = rng.randrange(model.size)
        times = [row[target] for row in quantities.travel_times(context, model)]
        assert to_fractions(times) == optimise_over_policies(
            min, brute_force.compute_travel_time, model, target
        )
        policy = quantities.travel_policy(context, model, target)
        assert list(quantities.policy_travel_time(context, model, policy, target)) == times
        assert to_fraction(quantities.diameter(context, model)) == brute_force.compute_diameter(model)
        assert to_fraction(quantities.return_diameter(context, model)) == brute_force.compute_diameter(
            model, True
        )


@pytest.mark.parametrize("size", [3, 20])
def test_return_times_lengthen_the_diameter_of_a_cycle(context, size):
    cycle = MDP.from_rows([[{(s + 1) % size: 1}] for s in range(size)], [[0]] * size)
    assert (quantities.diameter(context, cycle), quantities.return_diameter(context, cycle)) == (
        size - 1,
        size,
    )


def test_unmet_preconditions_are_undefined(context):
    model = MDP.from_rows([[[1]]], [[0]])
    with pytest.raises(UndefinedError, match="no state 1"):
        quantities.reach_probability(context, model, (0, 1), "min")
    with pytest.raises(UndefinedError, match="no state 1"):
        quantities.travel_time_at(context, model, 0, 1)
    with pytest.raises(UndefinedError, match='"min" or "max"'):
        quantities.total_reward(context, model, (0,), "least")

import random

import pytest
from flint import fmpq

from exactcheck.language.context import Context
from exactcheck.language.vocabulary.discounted import policy_value, state_occupancy
from exactcheck.solvers import find_witness
from tests.support.instances import (
    UNIT_REWARDS,
    assert_holds,
    evaluate_quantities,
    generate_distribution,
    generate_policy,
    generate_rational,
)
from tests.support.models import generate_mdp

VARIABLES = {
    "theorem_7_3_2": "M gamma mu eps Pi pi0",
    "lemma_7_2_2": "M gamma mu pi h alpha",
    "corollary_7_2_3": "M gamma mu pi h",
    "future_dominates": "M gamma mu pi",
    "lemma_5_2_1": "M gamma pi h s0",
    "theorem_7_3_1": "M gamma nu pi Pi eps",
    "example_7_4_1": "gamma alpha",
    "remark_p88": "M gamma mu pi h eps",
}


def draw_instance(rng, name):
    model = generate_mdp(rng, rewards=UNIT_REWARDS)
    pool = {
        "M": model,
        "gamma": generate_rational(rng, 0, fmpq(3, 4)),
        "alpha": generate_rational(rng, 0, 1),
        "eps": rng.choice([fmpq(1, 5), fmpq(1, 2), 1]),
        "s0": rng.randrange(model.size),
        "Pi": [generate_policy(rng, model) for _ in range(rng.randint(1, 3))],
        **{key: generate_distribution(rng, model.size) for key in ("mu", "nu")},
        **{key: generate_policy(rng, model) for key in ("pi", "h", "pi0")},
    }
    return {key: pool[key] for key in VARIABLES[name].split()}


@pytest.mark.parametrize("name", VARIABLES)
def test_true_statements_hold(name):
    assert_holds(f"kakade.{name}", lambda rng: draw_instance(rng, name), 12)


@pytest.mark.parametrize("seed", range(6))
def test_values_and_futures_are_the_certified_ones_normalised(seed):
    instance = draw_instance(random.Random(seed), "theorem_7_3_1")
    arguments = Context(find_witness), instance["M"], instance["pi"], instance["gamma"]
    scale = 1 - instance["gamma"]
    (values,) = evaluate_quantities("kakade.theorem_7_3_1", instance, "V")
    assert list(values) == [scale * value for value in policy_value(*arguments)]
    start = {key: instance[key] for key in ("M", "gamma", "pi")} | {"mu": instance["nu"]}
    (future,) = evaluate_quantities("kakade.future_dominates", start, "d")
    assert list(future) == [scale * visits for visits in state_occupancy(*arguments, instance["nu"])]

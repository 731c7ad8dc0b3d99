import random

import pytest
from flint import fmpq

from exactcheck.kernel.bellman import TravelTime
from exactcheck.kernel.diameter import Diameter
from exactcheck.models import MDP
from exactcheck.models.rows import compute_mean
from exactcheck.numbers import INF
from exactcheck.solvers import find_witness, small
from exactcheck.solvers.screening import ScreeningContext
from tests.support import brute_force
from tests.support.models import generate_mdp, generate_row


def certify_query(query):
    return query.check_witness(find_witness(query))


def generate_ring(rng, size, weights=(1, 2, 3), width=3):
    """Generate a random model, made communicating by an extra action along a cycle."""
    states = list(range(size))
    rows = [
        [{(s + 1) % size: fmpq(1, 9), s: fmpq(8, 9)}]
        + [generate_row(rng, states, width, weights) for _ in range(rng.randrange(3))]
        for s in states
    ]
    return MDP.from_rows(rows, [[0] * len(choices) for choices in rows])


@pytest.mark.parametrize("returns", [False, True])
def test_three_states_match_brute_force_with_and_without_the_kernel(returns):
    rng = random.Random(0)
    for _ in range(100):
        query = Diameter(generate_mdp(rng, 3, 2), returns)
        result = certify_query(query)
        assert brute_force.to_fraction(result.value) == brute_force.compute_diameter(query.model, returns)
        assert ScreeningContext(find_witness).answer_query(query) == result


@pytest.mark.parametrize(
    ("weights", "width"), [((1, 2, 3), 1), ((1, 2, 3), 3), ((1, 9), 20), ((1, 10**25), 3)]
)
def test_bounded_diameter_matches_solving_every_target(weights, width):
    rng = random.Random(width)
    for _ in range(3):
        model = generate_ring(rng, rng.randint(13, 18), weights, width)
        times = [small.solve_small(TravelTime(model, t).equations)["values"] for t in range(model.size)]
        return_times = [
            1 + min(compute_mean(row, times[t]) for row in model.rows[t]) for t in range(model.size)
        ]
        result = certify_query(Diameter(model, False))
        assert result.value == max(map(max, times)) == times[result.target][result.source]
        assert certify_query(Diameter(model, True)).value == max(result.value, *return_times)


def test_a_large_model_with_an_unreachable_state():
    rows = [[{(s + 1) % 19: 1}] for s in range(20)]
    result = certify_query(Diameter(MDP.from_rows(rows, [[0]] * 20), False))
    assert (result.value, result.target) == (INF, 19)

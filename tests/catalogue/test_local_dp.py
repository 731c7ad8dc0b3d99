import random
from itertools import product

import mpmath
import pytest
from flint import fmpq

from exactcheck.errors import InputError
from tests.support.instances import (
    assert_holds,
    evaluate_quantities,
    generate_array,
    generate_distribution,
    generate_positive,
    generate_rational,
)
from tests.support.reals import is_close, laplace_cdf, laplace_density, to_mpf
from tests.support.statements import verify_entry

HALF = fmpq(1, 2)


def draw_node(rng, cuts=(), successors=()):
    tolerance = rng.choice([2, 3])
    return {
        "g": generate_array(rng, 2, low=-1, high=1),
        "tol": tolerance,
        "cuts": list(cuts),
        "next": list(successors),
    }


def draw_program(rng):
    """Two queries. Some cuts lie outside the tolerance, and two branches share a node."""
    return [
        draw_node(rng, sorted(rng.sample([-5, -1, 0, HALF, 4], 2)), [2, 1, 2]),
        draw_node(rng),
        draw_node(rng),
    ]


def draw_query(rng):
    return {"g": generate_array(rng, 2, low=-1, high=1), "b": 1}


def draw_accuracy(rng):
    return {"b": 1, "eps": 1, "tau": rng.choice([2, 4]), "beta": rng.choice([fmpq(1, 4), HALF])}


def draw_population(rng):
    return {"P": generate_distribution(rng, 2)}


def draw_size(rng):
    return rng.choice([11, 30, 90])


DRAWS = {
    "theorem_5_7_privacy": lambda rng: {
        "alg": draw_program(rng),
        "b": 1,
        "eps": generate_positive(rng),
        "m": draw_size(rng),
    },
    "randomizer_private": lambda rng: draw_query(rng) | {"eps": generate_positive(rng)},
    "average_private": lambda rng: draw_query(rng) | {"eps": generate_positive(rng), "n": draw_size(rng)},
    "hoeffding": lambda rng: (
        draw_population(rng) | draw_query(rng) | {"tau": generate_positive(rng), "n": draw_size(rng)}
    ),
    "laplace_tail": lambda rng: {
        "n": draw_size(rng),
        "lam": generate_positive(rng),
        "delta": generate_positive(rng),
    },
    # These have the constant 240 by default, which is always enough for beta <= 1/2.
    "laplace_average": lambda rng: draw_accuracy(rng) | {"n": draw_size(rng)},
    "lemma_5_6": lambda rng: (
        draw_population(rng) | draw_query(rng) | draw_accuracy(rng) | {"n": draw_size(rng)}
    ),
    "theorem_5_7": lambda rng: (
        draw_population(rng) | draw_accuracy(rng) | {"alg": draw_program(rng), "m": draw_size(rng)}
    ),
}


@pytest.mark.parametrize("name", DRAWS)
def test_statements_hold(name):
    assert_holds(f"local_dp.{name}", DRAWS[name], 4)


@pytest.mark.parametrize("seed", range(3))
def test_the_failure_of_a_program_agrees_with_quadrature(seed):
    rng = random.Random(seed)
    instance = (
        draw_population(rng)
        | draw_accuracy(rng)
        | {"alg": draw_program(rng), "m": 2, "eps": generate_rational(rng, 1, 2)}
    )
    scale = 2 / instance["eps"]

    def two_noises_below(x):
        return mpmath.quad(
            lambda y: laplace_density(y) * laplace_cdf(x - y), [-mpmath.inf, *sorted([0, x]), mpmath.inf]
        )

    def valid(index):
        current = instance["alg"][index]
        records = list(zip(instance["P"], current["g"], strict=True))
        mean, success = sum(p * x for p, x in records), 0
        edges = [-100, *current["cuts"], 100]
        for i, later in enumerate([valid(j) for j in current["next"]] or [1]):
            low, high = max(edges[i], mean - current["tol"]), min(edges[i + 1], mean + current["tol"])
            for (p, x), (q, y) in product(records, repeat=2) if low < high else ():
                ends = [two_noises_below(to_mpf((2 * end - x - y) / scale)) for end in (low, high)]
                success += to_mpf(p * q) * (ends[1] - ends[0]) * later
        return success

    with mpmath.workprec(60):
        assert is_close(*evaluate_quantities("local_dp.theorem_5_7", instance, "failure"), 1 - valid(0), 45)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ([([1, 1], [1, 1, 1]), ([], [])], "not strictly increasing"),
        ([([0], [1]), ([], [])], "needs 2 entries"),
        ([([], [0])], "node 0 is reached by paths of different lengths"),
        ([([0], [1, 2]), ([], []), ([], [3]), ([], [])], "some paths end after 2 queries"),
        ([([], []), ([], [])], "node 1 cannot be reached"),
        ([([], [1])], r"next\[0\]"),
    ],
)
def test_a_malformed_program_is_bad_input(shape, message):
    nodes = [draw_node(random.Random(0), cuts, successors) for cuts, successors in shape]
    with pytest.raises(InputError, match=message):
        verify_entry("local_dp.theorem_5_7_privacy", {"alg": nodes, "b": 1, "eps": 1, "m": 1})


def test_the_printed_lemma_a_3_can_be_an_equality():
    instance = {"n": 1, "lam": 1, "delta": 4, "K": "1/4"}
    assert verify_entry("local_dp.lemma_a_3_printed", instance).verdict == "holds"

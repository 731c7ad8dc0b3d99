import random
from itertools import product

import mpmath
import pytest
from flint import fmpq

from exactcheck.models import MDP
from exactcheck.numbers import compute_bounds
from tests.support.instances import (
    assert_holds,
    evaluate_quantities,
    generate_array,
    generate_distribution,
    generate_positive,
    generate_rational,
)
from tests.support.reals import is_close, to_mpf
from tests.support.statements import verify_entry

HALF = fmpq(1, 2)


def draw_linear_model(rng):
    """Features that mix `d` latent kernels and rewards, each then moved by at most zeta."""
    horizon, size, actions, d = (rng.randint(1, 3), rng.randint(1, 2), rng.randint(1, 2), rng.randint(1, 3))
    zeta = rng.choice([0, fmpq(1, 8), HALF])
    phi = [[generate_distribution(rng, d) for _ in range(actions)] for _ in range(size)]
    mu = [[generate_distribution(rng, size) for _ in range(d)] for _ in range(horizon)]
    theta = generate_array(rng, horizon, d, low=0, high=1)

    def mixed(f, latent, noise, share):
        return (1 - share) * sum(x * y for x, y in zip(f, latent, strict=True)) + share * noise

    def row(f, kernels):
        columns = zip(zip(*kernels, strict=True), generate_distribution(rng, size), strict=True)
        return [mixed(f, column, noise, zeta * HALF) for column, noise in columns]

    models = [
        MDP.from_rows(
            [[row(f, kernels) for f in vectors] for vectors in phi],
            [[mixed(f, reward_weights, rng.randint(0, 1), zeta) for f in vectors] for vectors in phi],
        )
        for kernels, reward_weights in zip(mu, theta, strict=True)
    ]
    return {"M": models, "phi": phi, "mu": mu, "theta": theta, "zeta": zeta}


def draw_with_policy(rng):
    instance = draw_linear_model(rng)
    return instance | {"pi": [[rng.randrange(len(row)) for row in instance["phi"]] for _ in instance["M"]]}


def draw_with_data(rng):
    instance = draw_linear_model(rng)
    horizon, size, actions = len(instance["M"]), len(instance["phi"]), len(instance["phi"][0])
    episodes = range(rng.randint(1, 3))
    return instance | {
        "p": HALF,
        "states": [rng.choices(range(size), k=horizon + 1) for _ in episodes],
        "actions": [rng.choices(range(actions), weights=[5, 1][:actions], k=horizon) for _ in episodes],
    }


def draw_with_adversary(rng):
    instance = draw_linear_model(rng)
    return instance | {"p": HALF, "c": 1, "C": 1, "starts": [list(range(len(instance["phi"])))] * 2}


def draw_vectors(rng):
    d = rng.randint(1, 3)
    return {"d": d, "X": generate_array(rng, rng.randint(0, 5), d)}


def draw_ridge_instance(rng):
    return draw_vectors(rng) | {"lam": generate_positive(rng)}


def draw_error_instance(rng):
    instance = draw_ridge_instance(rng)
    return instance | {
        "e": generate_array(rng, len(instance["X"])),
        "B": 2,
        "v": generate_array(rng, instance["d"]),
    }


def draw_definite_matrix(rng, d):
    root, shift = generate_array(rng, d, d), generate_positive(rng)
    return [[sum(x * y for x, y in zip(a, b, strict=True)) + shift * (a is b) for b in root] for a in root]


def draw_potential_instance(rng):
    instance = draw_vectors(rng)
    return instance | {"V0": draw_definite_matrix(rng, instance["d"]), "L": 3}


def draw_martingale(rng):
    rows = [generate_distribution(rng, 2) for _ in range(2)]
    return {
        "P": rows,
        "s0": rng.randint(0, 1),
        "X": generate_array(rng, 2, 2),
        "eta": [[q, -p] for p, q in rows],
        "n": rng.randint(3, 6),
        "V0": draw_definite_matrix(rng, 2),
        "R": HALF,
        "delta": rng.choice([HALF, fmpq(9, 10)]),
    }


def draw_visits(rng):
    features = generate_array(
        rng, rng.randint(1, 4), rng.randint(1, 2), rng.randint(1, 2), low=-fmpq(7, 10), high=1
    )
    return {
        "F": features,
        "p": fmpq(9, 10),
        "zeta": generate_rational(rng, 0, 3),
        "c": generate_positive(rng),
    }


DRAWS = {
    "lemma_c_1": draw_with_policy,
    "lemma_c_2": draw_with_policy,
    "lemma_c_4": draw_error_instance,
    "lemma_d_1": draw_ridge_instance,
    "lemma_d_2": draw_potential_instance,
    "theorem_d_3": draw_martingale,
    "bonus_sum": draw_visits,
    # These have unspecified constants, which the instances or the defaults set generously.
    "theorem_3_2": draw_with_adversary,
    "lemma_c_3": draw_with_adversary,
    "lemma_c_5": draw_with_data,
    "lemma_c_6": draw_with_data,
    "lemma_c_7": draw_with_data,
    "lemma_c_7_no_zeta": draw_with_data,
}


@pytest.mark.parametrize("name", DRAWS)
def test_statements_hold(name):
    assert_holds(f"jin.{name}", DRAWS[name])


def test_the_crossing_probability_agrees_with_listing_the_paths():
    rng, crossed = random.Random(5), 0
    for _ in range(8):
        instance = draw_martingale(rng) | {"n": 4}
        expected = 0
        with mpmath.workprec(200):
            start = mpmath.matrix([[to_mpf(x) for x in row] for row in instance["V0"]])
            for path in product((0, 1), repeat=4):
                mass, total, gram, violated = 1, mpmath.zeros(2, 1), start, False
                for s, y in zip((instance["s0"], *path), path, strict=False):
                    x = mpmath.matrix([to_mpf(entry) for entry in instance["X"][s]])
                    mass, total, gram = (
                        mass * instance["P"][s][y],
                        total + to_mpf(instance["eta"][s][y]) * x,
                        gram + x * x.T,
                    )
                    ratio = mpmath.det(gram) / mpmath.det(start) / to_mpf(instance["delta"]) ** 2
                    violated |= (total.T * gram**-1 * total)[0] > mpmath.log(ratio) / 4
                expected += mass * violated
        assert evaluate_quantities("jin.theorem_d_3", instance, "p_fail") == [expected]
        crossed += expected > 0
    assert crossed >= 2


def test_the_slacks_of_a_run_with_known_values():
    """One state and action, r = phi = 1, H = 2, zeta = 1/2. Episode 1 has Lam = 2 and nothing is clipped."""
    model = {"P": [[[1]]], "r": [[1]]}
    instance = {
        "M": [model] * 2,
        "phi": [[[1]]],
        "mu": [[[1]]] * 2,
        "theta": [[1]] * 2,
        "zeta": HALF,
        "p": HALF,
    }
    instance |= {"c": "1/10", "states": [[0, 0, 0]] * 2, "actions": [[0, 0]] * 2}
    with mpmath.workprec(200):
        first, second = (
            (mpmath.sqrt(mpmath.log(16)) + mpmath.sqrt(k) / 2) / 5 / mpmath.sqrt(k) for k in (1, 2)
        )
        last = 0.5 + second
        top = (1 + last) / 2 + second
        expected = {
            "lemma_c_5": 4 + min(first - (1 + first), second - (1 + last) / 2),
            "lemma_c_6": min(first - 1 + 4, first - 2 + 8, last - 1 + 4, top - 2 + 8),
            "lemma_c_7": 4
            + min(2 * first + 1, first + 1, 2 * second + last - top + 1, 2 * second - last + 1),
        }
        for name, slack in expected.items():
            assert is_close(*evaluate_quantities(f"jin.{name}", instance, "slack"), slack)


def test_the_constant_of_the_printed_lemma_c_3_grows_along_the_family():
    def least_constant(n):
        steps = [
            {"P": [[[1, 0]], [[HALF, HALF]]], "r": [[0], [0]]},
            {"P": [[[1, 0]], [[0, 1]]], "r": [[1], [0]]},
        ]
        instance = {"M": steps, "phi": [[[fmpq(1, n)]], [[-1]]], "mu": [[[0, 0]]] * 2, "theta": [[0]] * 2}
        instance |= {"zeta": 1, "p": HALF, "c": "1/100", "C": "1/10", "starts": [[1]] + [[0]] * n**2}
        verification = verify_entry("jin.lemma_c_3_printed", instance)
        assert verification.verdict == "refuted"
        return compute_bounds(verification.evaluator.evaluate_let("C_min"))[0]

    assert least_constant(14) > 2 * least_constant(5)

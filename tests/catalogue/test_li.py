import random
from itertools import product

import pytest
from flint import fmpq

from exactcheck.models import MDP
from tests.support import brute_force
from tests.support.brute_force import to_fraction
from tests.support.instances import (
    assert_holds,
    evaluate_quantities,
    generate_array,
    generate_positive,
    generate_rational,
    generate_uniform_mdp,
)
from tests.support.statements import verify_entry

HALF = fmpq(1, 2)
VARIABLES = {
    "lemma_7": "xi sigma",
    "lemma_3": "s a",
    "eq_88": "s a u1 u2",
    "eq_56": "omega",
    "eq_57": "xi delta",
    "lemma_2": "Phat pi beta1 N",
    "lemma_1": "pi delta N",
}


def draw_instance(rng, name):
    size, actions = rng.randint(1, 3), rng.randint(1, 2)
    model, other = generate_uniform_mdp(rng, size, actions), generate_uniform_mdp(rng, size, actions)
    leak = rng.choice([0, fmpq(1, 10**4), fmpq(1, 1000)])
    pool = {
        "s": rng.randrange(size),
        "a": rng.randrange(actions),
        "pi": rng.choices(range(actions), k=size),
        "delta": rng.choice([fmpq(1, 10), HALF]),
        "N": rng.choice([50_000, 10**6]),
        "Phat": [
            [
                [
                    p + leak * (q - p)
                    for p, q in zip(model.get_dense_row(s, a), other.get_dense_row(s, a), strict=True)
                ]
                for a in range(actions)
            ]
            for s in range(size)
        ],
        **{key: generate_positive(rng) for key in ("xi", "sigma", "omega", "beta1")},
        **{key: generate_rational(rng, -3, 3) for key in ("u1", "u2")},
    }
    gamma = rng.choice([fmpq(1, 10), HALF, fmpq(4, 5)])
    return {"M": model, "gamma": gamma} | {key: pool[key] for key in VARIABLES[name].split()}


def draw_table(rng):
    return {
        "Q": generate_array(rng, rng.randint(1, 2), rng.randint(1, 3)),
        "xi": 2,
        "delta": rng.choice([HALF, 3]),
    }


@pytest.mark.parametrize("name", VARIABLES)
def test_true_statements_hold(name):
    assert_holds(f"li.{name}", lambda rng: draw_instance(rng, name), 8)


def test_lemma_8_holds():
    assert_holds("li.lemma_8", draw_table)


@pytest.mark.parametrize("seed", range(6))
def test_the_unstable_thresholds_are_those_that_a_corner_perturbation_finds(seed):
    instance = draw_table(random.Random(seed))
    omega, p_fail = evaluate_quantities("li.lemma_8", instance, "omega", "p_fail")

    def near_optimal(row, sigma):
        return [q > max(row) - sigma for q in row]

    def unstable(sigma):
        return any(
            near_optimal([q + step for q, step in zip(row, corner, strict=True)], sigma)
            != near_optimal(row, sigma)
            for row in instance["Q"]
            for corner in product((-omega, omega), repeat=len(row))
        )

    # Every end of a bad interval lies on this grid, so the midpoints count the lengths exactly.
    cells = 2 * int(fmpq(2, 3).gcd(2 * omega).q)
    assert p_fail == fmpq(sum(unstable(fmpq(2 * cell + 1, cells)) for cell in range(cells)), cells)


def test_eq_57_agrees_with_listing_the_whole_net():
    gamma, xi, delta = HALF, fmpq(1), fmpq(4)
    model = MDP.from_rows([[[1, 0], [HALF, HALF]], [[1, 0], [0, 1]]], [[HALF, 1], [0, fmpq(3, 4)]])
    omega, p_fail = map(
        to_fraction,
        evaluate_quantities(
            "li.eq_57", {"M": model, "gamma": gamma, "xi": xi, "delta": delta}, "omega", "p_fail"
        ),
    )

    def q_values(rows, rewards):
        changed = MDP.from_rows(rows, rewards)
        values = brute_force.optimise_over_policies(max, brute_force.compute_discounted_value, changed, gamma)
        return [
            [
                to_fraction(r) + sum(to_fraction(p) * values[t] for t, p in row) / 2
                for r, row in zip(*state, strict=True)
            ]
            for state in zip(changed.rewards, changed.rows, strict=True)
        ]

    true = q_values(model.rows, model.rewards)
    close = []
    for s, a, k in product((0, 1), (0, 1), range(-31, 32)):
        rows, rewards = [list(x) for x in model.rows], [list(x) for x in model.rewards]
        rows[s][a], rewards[s][a] = {s: 1}, fmpq(k, 16)
        changed = q_values(rows, rewards)
        if all(abs(changed[x][b] - true[x][b]) <= omega for x, b in product((0, 1), (0, 1))):
            close.append(changed)
    # With two actions the policy turns on the first action's gap alone, and changes between its two values.
    covered = 0
    spans = sorted(
        sorted(min(max(Q[s]) - Q[s][0], 1) for Q in (true, other)) for other in close for s in (0, 1)
    )
    reached = 0
    for low, high in spans:
        covered, reached = covered + max(high - max(low, reached), 0), max(reached, high)
    assert omega == to_fraction(fmpq(1, 8))
    assert 0 < p_fail == covered


def test_a_gap_near_the_accuracy_excludes_every_c1_above_32():
    def verdict(c1):
        model = {"P": [[[1], [1]]], "r": [["94999/100000", 1]]}
        instance = {
            "M": model,
            "gamma": HALF,
            "eps": "1/10",
            "delta": "1/1000",
            "N": 10**6,
            "c0": 1,
            "c1": c1,
        }
        return verify_entry("li.theorem_2", instance).verdict

    assert [verdict(32), verdict(33)] == ["holds", "refuted"]


def test_eq_57_ignores_a_gap_that_an_earlier_action_hides():
    # The first gap is 1/4 and the second 1/2, so only the first decides the policy. At gamma = 1/2 the close
    # points move an action's own Q-value by up to 1/8, and the best action's lead by up to 1/16.
    instance = {"gamma": HALF, "xi": 1, "delta": 3}
    hidden = MDP.from_rows([[[1], [1], [1]]], [[fmpq(3, 4), HALF, 1]])
    assert evaluate_quantities("li.eq_57", instance | {"M": hidden}, "omega", "p_fail") == [
        fmpq(1, 8),
        fmpq(1, 4),
    ]

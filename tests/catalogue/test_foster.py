import random

import mpmath
import pytest
from flint import fmpq

from exactcheck.catalogue.foster import igw_normaliser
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


@pytest.fixture(autouse=True)
def set_precision():
    with mpmath.workprec(200):
        yield


def draw_interior_point(rng, high):
    return high * fmpq(rng.randint(1, 99), 100)


def draw_finite_class(rng, count):
    arms, outcomes = rng.randint(1, 3), rng.randint(2, 3)
    ref, *models = ([generate_distribution(rng, outcomes) for _ in range(arms)] for _ in range(count + 1))
    return models, {
        "ref": ref,
        "reward": generate_array(rng, outcomes, low=0, high=1),
        "gamma": generate_positive(rng),
    }


def draw_family(rng):
    """Model i favours arm i, which u excuses and v pays for. The rest is left to chance."""
    arms, lift = rng.randint(2, 3), draw_interior_point(rng, fmpq(1, 4))
    means = [
        [HALF + lift * (a == i) + generate_rational(rng, 0, lift / 4) for a in range(arms)]
        for i in range(arms)
    ]
    witness = [[int(a == i) for a in range(arms)] for i in range(arms)]
    return {
        "models": [[[1 - x, x] for x in row] for row in means],
        "ref": [[HALF, HALF]] * arms,
        "reward": [0, 1],
        "alpha": lift * generate_rational(rng, HALF, 1),
        "beta": lift**2 * generate_rational(rng, 1, 3),
        "delta": lift**2 / 8,
        "gamma": generate_positive(rng),
        "u": witness,
        "v": witness,
    }


def draw_nested_classes(rng):
    models, common = draw_finite_class(rng, 3)
    return common | {"large": models, "small": rng.sample(models, rng.randint(1, 3))}


def draw_prior(rng):
    count, arms = rng.randint(1, 4), rng.randint(1, 4)
    return {
        "f": generate_array(rng, count, arms),
        "nu": generate_distribution(rng, count),
        "fbar": generate_array(rng, arms),
    }


def draw_estimates(rng):
    return {"fhat": generate_array(rng, rng.randint(1, 5)), "gamma": generate_positive(rng)}


def draw_single_good_arm(rng):
    return {"A": rng.randint(1, 5), "Delta": draw_interior_point(rng, HALF)}


DRAWS = {
    "prop_5_3": lambda rng: {"A": rng.randint(1, 9), "gamma": generate_positive(rng)},
    "lemma_a_7": lambda rng: {"p": generate_rational(rng, 0, 1), "q": generate_rational(rng, 0, 1)},
    "lemma_a_7_half": lambda rng: {"Delta": draw_interior_point(rng, HALF)},
    "lemma_a_7_shift": lambda rng: {"Delta": draw_interior_point(rng, fmpq(1, 4))},
    "lemma_5_1": draw_family,
    "hard_family": draw_single_good_arm,
    "localization": draw_single_good_arm,
    "dec_monotone": draw_nested_classes,
    "prop_5_1": lambda rng: draw_prior(rng) | {"gamma": generate_positive(rng)},
    "decoupling": draw_prior,
    "prop_5_2": lambda rng: (
        (known := draw_estimates(rng)) | {"fstar": generate_array(rng, len(known["fhat"]))}
    ),
    "prop_6_7": lambda rng: {
        "A": rng.randint(2, 6),
        "Delta": draw_interior_point(rng, fmpq(1, 8)),
        "gamma": generate_positive(rng),
    },
    "igw_exact": draw_estimates,
}


@pytest.mark.parametrize("name", DRAWS)
def test_true_statements_hold(name):
    assert_holds(f"foster.{name}", DRAWS[name], 10)


def compute_bandit_dec(means, ref, gamma):
    """The DEC of a finite class of Bernoulli bandits, as a full matrix game."""
    first, *models = ([[1 - x, x] for x in row] for row in (ref, *means))
    instance = {"small": models, "large": models, "ref": first, "reward": [0, 1], "gamma": gamma}
    return evaluate_quantities("foster.dec_monotone", instance, "dec_large")[0]


@pytest.mark.parametrize(("arms", "gamma"), [(2, fmpq(1, 10)), (3, fmpq(2)), (4, fmpq(4, 3))])
def test_the_closed_forms_are_values_of_the_full_games(arms, gamma):
    lower, lift = evaluate_quantities("foster.prop_5_3", {"A": arms, "gamma": gamma}, "dec_lower", "Delta")
    raised = [[HALF + lift * (a == i) for a in range(arms)] for i in range(arms)]
    assert lower == compute_bandit_dec(raised, [HALF] * arms, gamma)
    gap = fmpq(1, 10)
    (lower,) = evaluate_quantities("foster.prop_6_7", {"A": arms, "Delta": gap, "gamma": gamma}, "dec_lower")
    raised = [[HALF + gap, *(HALF + 2 * gap * (a == i) for a in range(1, arms))] for i in range(arms)]
    assert lower == compute_bandit_dec(raised, raised[0], gamma)


@pytest.mark.parametrize(("arms", "gamma"), [(1, fmpq(1)), (2, fmpq(1, 10)), (3, fmpq(2)), (7, fmpq(1, 5))])
def test_the_dec_of_all_bandits_is_the_maximum_over_their_means(arms, gamma):
    def peak(slope):
        def objective(x):
            return slope * x - to_mpf(gamma) * (2 - mpmath.sqrt(2 * x) - mpmath.sqrt(2 - 2 * x))

        low, high = mpmath.mpf(0), mpmath.mpf(1)
        for _ in range(150):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            low, high = (left, high) if objective(left) < objective(right) else (low, right)
        return objective(low)

    (dec,) = evaluate_quantities("foster.prop_5_3", {"A": arms, "gamma": gamma}, "dec_all")
    assert is_close(dec, (peak(arms - 1) + (arms - 1) * peak(-1)) / arms)


@pytest.mark.parametrize("arms", [1, 2, 3, 10])
def test_the_goal_is_decided_for_every_gamma(arms):
    drop = ["two_arms", "gamma_large"]
    instances = ({"A": arms, "gamma": fmpq(arms * step, 150)} for step in range(1, 30))
    verdicts = [verify_entry("foster.prop_5_3", instance, drop).verdict for instance in instances]
    assert verdicts == sorted(verdicts, key=["refuted", "holds"].index)
    assert verdicts[0] == "refuted"
    assert verdicts[-1] == ("holds" if arms > 1 else "refuted")


@pytest.mark.parametrize("seed", range(6))
def test_the_dec_of_two_arms_agrees_with_a_line_search(seed):
    rng = random.Random(seed)
    means, ref, gamma = (
        generate_array(rng, 3, 2, low=0, high=1),
        generate_array(rng, 2, low=0, high=1),
        fmpq(generate_positive(rng)),
    )

    def payoff(row, arm):
        p, q = to_mpf(row[arm]), to_mpf(ref[arm])
        hellinger = 2 - 2 * mpmath.sqrt(p * q) - 2 * mpmath.sqrt((1 - p) * (1 - q))
        return to_mpf(max(row) - row[arm]) - to_mpf(gamma) * hellinger

    lines = [(payoff(row, 0), payoff(row, 1) - payoff(row, 0)) for row in means]
    crossings = [(c - a) / (b - d) for a, b in lines for c, d in lines if abs(b - d) > 2**-150]
    expected = min(max(a + b * p for a, b in lines) for p in [0, 1, *crossings] if 0 <= p <= 1)
    assert is_close(compute_bandit_dec(means, ref, gamma), expected)


@pytest.mark.parametrize("seed", range(6))
def test_inverse_gap_weights_and_their_worst_case(seed):
    instance = draw_estimates(random.Random(seed))
    fhat, gamma = [to_mpf(x) for x in instance["fhat"]], to_mpf(instance["gamma"])

    def weights(lam):
        return [1 / (lam + 8 * gamma * (max(fhat) - x)) for x in fhat]

    lam = mpmath.findroot(lambda x: sum(weights(x)) - 1, 1)
    assert is_close(igw_normaliser(tuple(instance["fhat"]), 4 * fmpq(instance["gamma"])), lam)
    p = weights(lam)

    def objective(f):
        return sum(q * (max(f) - x - gamma * (x - y) ** 2) for q, x, y in zip(p, f, fhat, strict=True))

    stationary = [
        [y + ((a == b) / p[a] - 1) / (2 * gamma) for a, y in enumerate(fhat)] for b in range(len(p))
    ]
    (worst,) = evaluate_quantities("foster.igw_exact_printed", instance, "worst")
    assert is_close(worst, max(map(objective, stationary)))
    rng = random.Random(seed)
    nearby = ([x + rng.gauss(0, 0.1) for x in f] for f in stationary for _ in range(10))
    assert max(map(objective, nearby)) <= to_mpf(compute_bounds(worst)[1])


@pytest.mark.parametrize("gamma", ["sqrt(30)", "sqrt(300 / log(7))"])
def test_inverse_gap_weighting_takes_irrational_data(gamma):
    instance = {"fhat": ["sqrt(2)", 1, 0, 0], "gamma": gamma}
    result = verify_entry("foster.prop_5_2", instance | {"fstar": [0, 1, 0, 0]})
    t = mpmath.sqrt(30 if gamma == "sqrt(30)" else 300 / mpmath.log(7))
    gaps = [mpmath.sqrt(2) - x for x in (mpmath.sqrt(2), 1, 0, 0)]
    lam = mpmath.findroot(lambda x: sum(1 / (x + 2 * t * gap) for gap in gaps) - 1, 1)
    assert is_close(result.values["lam"], lam)
    assert result.verdict == verify_entry("foster.igw_exact", instance).verdict == "holds"
    assert verify_entry("foster.igw_exact_printed", instance).verdict == "refuted"

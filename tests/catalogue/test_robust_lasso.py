"""The suprema against mpmath and sampled competitors, and the class of measures against its definition."""

import random
from itertools import combinations

import pytest
from flint import fmpq

from exactcheck.catalogue.robust_lasso import covers_unions, pinned_supremum
from exactcheck.errors import UndecidedError
from exactcheck.language.context import Context
from exactcheck.numbers import sqrt
from exactcheck.solvers import find_witness
from tests.support.reals import is_close, mp, to_mp
from tests.support.statements import verify_entry


def draw_small_number(rng):
    return fmpq(rng.randint(-3, 3), rng.randint(1, 2))


def draw_regression(rng):
    n, m = rng.randint(1, 4), rng.randint(1, 3)
    A, x = (
        [[draw_small_number(rng) for _ in range(m)] for _ in range(n)],
        [draw_small_number(rng) for _ in range(m)],
    )
    spread = rng.choice([0, 1, 1, 1])
    b = [sum(a * v for a, v in zip(row, x, strict=True)) + spread * draw_small_number(rng) for row in A]
    return {"A": A, "b": b, "x": x, "c": abs(draw_small_number(rng))}


def draw_distribution(rng, size, least):
    weights = [rng.randint(least, 3) for _ in range(size - 1)] + [1]
    return [fmpq(weight, sum(weights)) for weight in weights]


def draw_sets(rng, count, points):
    return [rng.choices(range(points), k=rng.randint(1, 3)) for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "quantities"),
    [
        ("corollary_3", ["worst_case"]),
        ("robust_identity", ["sup_residual"]),
        ("box_decomposition", ["sup_residual", "sup_points", "sup_sum"]),
    ],
)
def test_each_supremum_is_the_lasso_loss(name, quantities):
    rng = random.Random(name)
    for _ in range(25):
        instance = draw_regression(rng)
        A, b, x = (mp.matrix(to_mp(instance[key])) for key in "Abx")
        loss = mp.norm(b - A * x) + mp.sqrt(len(b)) * to_mp(instance["c"]) * (1 + mp.norm(x, 1))
        result = verify_entry(f"robust_lasso.{name}", instance)
        assert result.verdict == "holds"
        assert all(is_close(result.values[quantity], loss) for quantity in quantities)


def test_no_measure_in_the_class_exceeds_the_bound():
    rng = random.Random(0)
    for _ in range(25):
        instance = draw_regression(rng)
        centres = [[b, *row] for b, row in zip(instance["b"], instance["A"], strict=True)]
        widths = [[instance["c"] * rng.choice([1, 1, fmpq(1, 2)]) for _ in centre] for centre in centres]
        atoms = [
            [z + rng.choice([-1, 0, 1]) * w for z, w in zip(centre, width, strict=True)]
            for centre, width in 2 * list(zip(centres, widths, strict=True))
        ]
        instance |= {"sigma": [w[0] for w in widths], "Delta": [w[1:] for w in widths], "atoms": atoms}
        instance["probs"] = [fmpq(1, len(atoms))] * len(atoms)
        assert verify_entry("robust_lasso.measure_bound", instance).verdict == "holds"


def test_an_empty_box_has_no_measure():
    instance = {
        "A": [[0]],
        "b": [0],
        "x": [1],
        "c": 1,
        "sigma": [-1],
        "Delta": [[0]],
        "atoms": [[0, 0]],
        "probs": [1],
    }
    assert verify_entry("robust_lasso.measure_bound", instance).verdict == "vacuous"


@pytest.mark.parametrize("weighted", [False, True])
def test_proposition_1_in_both_forms_of_the_programme(weighted):
    rng = random.Random(weighted)
    for n in [1, 2, 3, 4, 5, 6, 7, 12] * 2:
        instance = {"h": [draw_small_number(rng) for _ in range(5)], "Z": draw_sets(rng, n, 5)}
        if weighted:
            instance["weights"] = draw_distribution(rng, n, 1)
        assert (
            verify_entry("robust_lasso.proposition_1" + "_weighted" * weighted, instance).verdict == "holds"
        )


def test_one_flow_decides_the_condition_on_every_union():
    rng, seen = random.Random(1), set()
    for _ in range(100):
        mu, sets, weights = draw_distribution(rng, 3, 0), draw_sets(rng, 4, 3), draw_distribution(rng, 4, 1)
        expected = all(
            sum(mu[z] for z in {z for i in chosen for z in sets[i]}) >= sum(weights[i] for i in chosen)
            for size in range(1, 5)
            for chosen in combinations(range(4), size)
        )
        assert covers_unions(Context(find_witness), mu, sets, weights) == expected
        seen.add(expected)
    assert seen == {False, True}


@pytest.mark.parametrize("arguments", [(False, 1, 1), (True, sqrt(2), sqrt(2) + fmpq(1, 10**50))])
def test_a_supremum_that_is_not_pinned_is_undecided(arguments):
    with pytest.raises(UndecidedError):
        pinned_supremum(*arguments)

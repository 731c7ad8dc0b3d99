import random
from itertools import combinations, product

import mpmath
import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary.laplace import laplace_tail
from exactcheck.language.vocabulary.laplace_regions import laplace_mass
from exactcheck.numbers import exp, sqrt, sum_numbers
from tests.support.reals import is_close, laplace_cdf, laplace_density, to_mpf


def to_rationals(values):
    return tuple(map(fmpq, values))


def compute_mass(rows, limits, *rest, **budget):
    return laplace_mass(Context(None, **budget), tuple(map(to_rationals, rows)), to_rationals(limits), *rest)


def integrate_planar_mass(rows, limits, rate, centre):
    """Quadrature over x of the mass of the slice in y, cut wherever the integrand has a kink."""
    lines = [(to_mpf(a), to_mpf(b), to_mpf(limit)) for (a, b), limit in zip(rows, limits, strict=True)]
    middle_x, middle_y = map(to_mpf, centre)

    def slice_mass(x):
        if any(not b and a * x > limit for a, b, limit in lines):
            return 0
        low = max(((limit - a * x) / b for a, b, limit in lines if b < 0), default=-mpmath.inf)
        high = min(((limit - a * x) / b for a, b, limit in lines if b > 0), default=mpmath.inf)
        inside = laplace_cdf(rate * (high - middle_y)) - laplace_cdf(rate * (low - middle_y))
        return max(inside, 0) * rate * laplace_density(rate * (x - middle_x))

    pairs = combinations([*lines, (1, 0, middle_x), (0, 1, middle_y)], 2)
    kinks = {(c * e - b * f) / (a * e - b * d) for (a, b, c), (d, e, f) in pairs if a * e != b * d}
    return mpmath.quad(slice_mass, [-mpmath.inf, *sorted(kinks), mpmath.inf])


@pytest.mark.parametrize("seed", range(12))
def test_polygons_agree_with_quadrature(seed):
    rng = random.Random(seed)
    rows = [rng.choices(range(-2, 3), k=2) for _ in range(rng.randint(1, 4))]
    limits = [fmpq(rng.randint(-1, 4), 2) for _ in rows]
    centre = to_rationals(rng.choices([0, 0, 1, -2], k=2))
    with mpmath.workprec(90):
        rate, approximate = rng.choice([(1, 1), (fmpq(3, 2), 1.5), (sqrt(2), mpmath.sqrt(2))])
        assert is_close(
            compute_mass(rows, limits, rate, centre),
            integrate_planar_mass(rows, limits, approximate, centre),
            70,
        )


@pytest.mark.parametrize("seed", range(8))
def test_the_cells_of_an_arrangement_have_mass_exactly_one(seed):
    rng = random.Random(seed)
    size = rng.randint(3, 4)
    planes = [([1, *rng.choices([-1, 0, 1], k=size - 1)], rng.randint(-1, 1)) for _ in range(3)]
    cells = (
        zip(*(([s * a for a in row], s * b) for s, (row, b) in zip(sides, planes, strict=True)), strict=True)
        for sides in product((1, -1), repeat=3)
    )
    assert sum_numbers(compute_mass(rows, limits) for rows, limits in cells) == 1


@pytest.mark.parametrize("n", [1, 2, 5, 9])
def test_a_sum_has_the_closed_form_tail(n):
    assert compute_mass([[-1] * n], [fmpq(-3, 2)], 2) == laplace_tail(Context(None), n, 3)


def test_degenerate_regions():
    assert compute_mass([], []) == compute_mass([[0, 0]], [0]) == 1
    assert compute_mass([[0, 0]], [-1]) == compute_mass([[1, 1], [-2, -2]], [1, -2]) == 0
    assert compute_mass([[1, 0], [0, 1], [-1, -1]], [0, 0, 0]) == 0
    assert compute_mass([[1], [2], [1]], [-1, -2, 5]) * 2 == exp(-1)


@pytest.mark.parametrize("arguments", [([[1]], []), ([[1]], [0], 0), ([[1]], [0], 1, ())])
def test_bad_arguments_are_undefined(arguments):
    with pytest.raises(UndefinedError):
        compute_mass(*arguments)


def test_a_large_integral_is_undecided():
    rng = random.Random(0)
    with pytest.raises(UndecidedError, match="--max-size"):
        compute_mass([rng.choices(range(-5, 6), k=8) for _ in range(8)], [1] * 8, max_size=10_000)

import random

import pytest
from flint import fmpq

from exactcheck.solvers.elimination import solve_by_elimination
from exactcheck.solvers.linear import solve_linear, solve_transient


def generate_system(rng, size, width, bits):
    """Rows with repeats and an empty diagonal, which are nonsingular because a shifted diagonal dominates."""

    def generate_number():
        return fmpq(rng.randint(-(2**bits), 2**bits), rng.choice([1, 2, 3]))

    return [
        [
            ((i + 1) % size, fmpq(width * 2**bits + 1)),
            *((rng.randrange(size), generate_number()) for _ in range(width)),
        ]
        for i in range(size)
    ]


def multiply_rows(rows, x):
    return [sum((a * x[j] for j, a in row), fmpq(0)) for row in rows]


@pytest.mark.parametrize("solve", [solve_linear, solve_by_elimination])
@pytest.mark.parametrize(
    ("size", "width", "bits"),
    [
        (0, 0, 1),
        (5, 3, 2),
        (45, 45, 3),
        (42, 30, 70),
        (250, 1, 2),
        (50, 2, 30),
        (50, 2, 45),
        (50, 2, 58),
        (42, 1, 1100),
    ],
)
def test_the_solution_satisfies_the_system(solve, size, width, bits):
    rng = random.Random(size + bits)
    rows = generate_system(rng, size, width, bits)
    for scale in (0, 1, 10**500, fmpq(1, 7**90)):
        constants = [fmpq(rng.randint(-9, 9), rng.randint(1, 9)) * scale for _ in range(size)]
        assert multiply_rows(rows, solve(rows, constants)) == constants


@pytest.mark.parametrize("size", [5, 60])
def test_a_singular_matrix_is_reported(size):
    rows = generate_system(random.Random(0), size, 3, 2)
    for last in ([], [(0, fmpq(0))], rows[0] + rows[1]):
        singular = [*rows[:-1], last]
        with pytest.raises(ZeroDivisionError):
            solve_linear(singular, multiply_rows(singular, [fmpq(1)] * size))


@pytest.mark.parametrize("digits", [3, 8, 12, 15, 30])
def test_nearly_singular_cycles(digits):
    gamma, size = 1 - fmpq(1, 10**digits), 50
    values = solve_transient(
        [[((s + 1) % size, gamma)] for s in range(size)], [fmpq(s == 0) for s in range(size)]
    )
    assert values[0] == 1 / (1 - gamma**size)


@pytest.mark.parametrize("size", [60, 100, 300])
def test_a_geometrically_decaying_stationary_distribution(size):
    """The small entries look like 0 until the denominator has been found from the large ones."""
    rows = [[(s, fmpq(7)), (s + 1, fmpq(-1))] for s in range(size - 1)] + [
        [(s, fmpq(1)) for s in range(size)]
    ]
    values = solve_linear(rows, [fmpq(0)] * (size - 1) + [fmpq(1)])
    assert values == [fmpq(6 * 7**s, 7**size - 1) for s in range(size)]


def test_entries_that_are_nearly_integers_are_not_rounded():
    size, step = 150, fmpq(1, 1000)
    values = solve_transient(
        [[(s - 1, step)] if s else [] for s in range(size)], [fmpq(s == 0) for s in range(size)]
    )
    assert values == [step**s for s in range(size)]

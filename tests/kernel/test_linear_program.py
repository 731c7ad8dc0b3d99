"""The exact simplex method and its checker, against Fourier-Motzkin elimination in Fraction."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from flint import fmpq

from benchmarks import families
from exactcheck.errors import CertificateError
from exactcheck.kernel.linear_program import LinearProgram, to_sparse_row
from exactcheck.language.vocabulary.average import build_occupancy_program
from exactcheck.numbers import INF, NEG_INF
from exactcheck.solvers import highs
from exactcheck.solvers import linear_program as solver
from exactcheck.solvers.bases import Basis


def make_program(c, A, b, equalities=0, free=()):
    rows = tuple(to_sparse_row([fmpq(x) for x in row]) for row in A)
    return LinearProgram(tuple(map(fmpq, c)), rows, tuple(map(fmpq, b)), equalities, tuple(free))


def solve_fourier_motzkin(c, A, b, equalities, free):
    """Project {t <= c x, constraints} onto t. A row (a, t, b) stands for a . x + t <= b."""
    n = len(c)
    rows = [(*row, 0, limit) for row, limit in zip(A, b, strict=True)]
    rows += [tuple(-x for x in row) for row in rows[:equalities]]
    rows += [(*(-(k == j) for k in range(n)), 0, 0) for j in range(n) if j not in free]
    rows.append((*(-x for x in c), 1, 0))
    for j in range(n):
        scaled = {tuple(Fraction(x, abs(row[j]) or 1) for x in row) for row in rows}
        rows = [row for row in scaled if row[j] == 0] + [
            tuple(x + y for x, y in zip(up, down, strict=True))
            for up in scaled
            for down in scaled
            if up[j] > 0 > down[j]
        ]
    if any(t == 0 and limit < 0 for *_, t, limit in rows):
        return -math.inf
    return min((Fraction(limit) / t for *_, t, limit in rows if t), default=math.inf)


def to_fraction(value):
    return math.inf if value is INF else -math.inf if value is NEG_INF else Fraction(str(value))


def generate_data(rng):
    n, m = rng.randint(1, 3), rng.randint(0, 4)

    def generate_vector(size):
        return [rng.choice([-2, -1, 0, 0, 0, 1, 1, 2]) for _ in range(size)]

    free = [j for j in range(n) if rng.random() < 0.3]
    return (
        generate_vector(n),
        [generate_vector(n) for _ in range(m)],
        generate_vector(m),
        rng.randint(0, m) // 2,
        free,
    )


@pytest.mark.parametrize("size_limit", [solver.MAX_SIMPLEX_SIZE, 0], ids=["pivoting", "highs"])
def test_agrees_with_elimination(size_limit, monkeypatch):
    monkeypatch.setattr(solver, "MAX_SIMPLEX_SIZE", size_limit)
    rng, outcomes = random.Random(size_limit), set()
    for _ in range(300):
        data = generate_data(rng)
        query = make_program(*data)
        witness = solver.solve(query)
        assert to_fraction(query.check_witness(witness).value) == solve_fourier_motzkin(*data)
        outcomes.add(witness["outcome"])
    assert outcomes == {"optimal", "infeasible", "unbounded"}


def test_witnesses_of_other_programmes_prove_no_wrong_value():
    rng, rejected = random.Random(1), 0
    for _ in range(400):
        c, A, b, equalities, free = generate_data(rng)
        query = make_program(c, A, b, equalities, free)
        expected = query.check_witness(solver.solve(query)).value
        nearby = [
            make_program([-x for x in c], A, b, equalities, free),
            make_program(c, A, [x - 1 for x in b], equalities, free),
            make_program(c, A, b, len(A) - equalities, free),
            make_program(c, A, b, equalities, sorted(set(range(len(c))) - set(free))),
        ]
        for witness in map(solver.solve, nearby):
            try:
                assert query.check_witness(witness).value == expected
            except CertificateError:
                rejected += 1
    assert rejected > 400


@pytest.mark.parametrize(
    "witness",
    [
        {},
        {"outcome": ["optimal"]},
        {"outcome": "optimal", "point": [1]},
        {"outcome": "optimal", "point": [1.0], "multipliers": [1]},
        {"outcome": "optimal", "point": [1, 0], "multipliers": [1]},
        {"outcome": "optimal", "point": [0], "multipliers": [1]},
        {"outcome": "infeasible", "farkas": [0]},
        {"outcome": "infeasible", "farkas": [-1]},
        {"outcome": "unbounded", "point": [0], "ray": [0]},
        {"outcome": "unbounded", "point": [0], "ray": [1]},
    ],
)
def test_malformed_witnesses_are_rejected(witness):
    with pytest.raises(CertificateError):
        make_program([1], [[1]], [1]).check_witness(witness)


def test_beales_example_does_not_cycle():
    query = make_program(
        [fmpq(3, 4), -150, fmpq(1, 50), -6],
        [[fmpq(1, 4), -60, fmpq(-1, 25), 9], [fmpq(1, 2), -90, fmpq(-1, 50), 3], [0, 0, 1, 0]],
        [0, 0, 1],
    )
    assert query.check_witness(solver.solve(query)).value == fmpq(1, 20)


@pytest.mark.parametrize("digits", [12, 400])
def test_programmes_beyond_floating_point_tolerances(digits, monkeypatch):
    monkeypatch.setattr(solver, "MAX_SIMPLEX_SIZE", 0)
    small = fmpq(1, 10**digits)
    for query, value in [
        (make_program([0, 0], [[1, 1]], [-small]), NEG_INF),
        (make_program([1], [[small]], [1]), 1 / small),
        (make_program([1], [[1 / small]], [1]), small),
        (make_program([small, 0], [[0, 1]], [1]), INF),
        (make_program([1, 1], [[1, 1], [1, 1 + small]], [1, 1 + small / 2], equalities=2), 1),
    ]:
        assert query.check_witness(solver.solve(query)).value == value


@pytest.mark.parametrize("guess", [{0, 1}, {0}, {0, 3}], ids=["singular", "short", "infeasible"])
def test_a_bad_initial_basis_gives_the_same_optimum(guess, monkeypatch):
    monkeypatch.setattr(solver, "MAX_SIMPLEX_SIZE", 0)
    monkeypatch.setattr(highs, "_solve_shifted", lambda *_: frozenset(guess))
    query = make_program([1, 2], [[1, 1], [2, 2]], [5, 4])
    assert query.check_witness(solver.solve(query)).value == 4


def test_a_basis_whose_solution_spans_many_magnitudes():
    """The balance equations of a walk that drifts to the right, where state i has mass about 7^(i - 60)."""
    size = 60
    A = [[1] * size] + [[7 * (j == i) - (j == i + 1) for j in range(size)] for i in range(size - 1)]
    query = make_program([1] + [0] * (size - 1), A, [1] + [0] * (size - 1), equalities=size)
    assert query.check_witness(solver.solve(query)).value == fmpq(6, 7**size - 1)


def test_highs_leaves_at_most_three_exact_pivots(monkeypatch):
    """Also where the optimum has entries far below its tolerances, and where there is no optimum."""
    pivots, direction = [], Basis.compute_direction
    monkeypatch.setattr(
        Basis, "compute_direction", lambda *arguments: pivots.append(1) or direction(*arguments)
    )
    rng, outcomes = random.Random(0), set()

    def generate_vector(size):
        return [rng.randint(-9, 9) for _ in range(size)]

    queries = [
        make_program(generate_vector(n), [generate_vector(n) for _ in range(m)], generate_vector(m), 3)
        for m, n in [(20, 60), (60, 20)]
    ]
    for query in (*queries, build_occupancy_program(families.generate_riverswim(40, 0))):
        witness = solver.solve(query)
        query.check_witness(witness)
        outcomes.add(witness["outcome"])
    assert outcomes == {"optimal", "infeasible", "unbounded"}
    assert len(pivots) <= 3


def generate_large_program(seed, row_count, column_count):
    rng = random.Random(seed)
    c, *A = ([rng.randint(-9, 9) for _ in range(column_count)] for _ in range(row_count + 1))
    return make_program(c, A, [rng.randint(-9, 9) for _ in A])


@pytest.mark.parametrize("seed", range(3))
def test_the_dual_ray_of_highs_gives_a_farkas_witness_without_pivoting(seed, monkeypatch):
    monkeypatch.setattr(solver, "run_simplex", lambda _: pytest.fail("the exact simplex method was needed"))
    query = generate_large_program(seed, 60, 20)
    assert query.check_witness(solver.solve(query)).value is NEG_INF


def test_concurrent_highs_solves_match_sequential_ones():
    queries = [generate_large_program(seed, 32, 45) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solver.solve, queries)) == list(map(solver.solve, queries))

"""Linear programmes and matrix games as a statement sees them."""

import random
from itertools import product

import pytest
from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary.games import game_value, matrix_game
from exactcheck.language.vocabulary.optimisation import (
    l1_ball_max,
    l1_ball_min,
    lp_argmax,
    lp_argmin,
    lp_max,
    lp_min,
)
from exactcheck.numbers import INF, NEG_INF, absolute, divide, exp, log, sqrt, sum_numbers
from exactcheck.solvers import find_witness


@pytest.fixture
def context():
    return Context(find_witness)


def to_rationals(*items):
    return tuple(to_rationals(*item) if isinstance(item, list) else fmpq(item) for item in items)


def test_optimum_and_point(context):
    data = to_rationals([3, 5], [[1, 0], [0, 2], [3, 2]], [4, 12, 18])
    assert (lp_max(context, *data), lp_argmax(context, *data)) == (36, (2, 6))
    assert (lp_min(context, *data), lp_argmin(context, *data)) == (0, (0, 0))
    assert len(context.notes) == 1


def test_equalities_and_free_variables(context):
    data = to_rationals([1, 0], [[0, 1]], [3], [[1, 1]], [1])
    assert lp_min(context, *data) == 0
    assert lp_argmin(context, *data, (0,)) == (-2, 3)


def test_infinite_optima(context):
    unbounded, infeasible = to_rationals([1], [], []), to_rationals([1], [[1]], [-1])
    assert lp_max(context, *unbounded) is INF
    assert (lp_max(context, *infeasible), lp_min(context, *infeasible)) == (NEG_INF, INF)
    for data, reason in (unbounded, "unbounded"), (infeasible, "infeasible"):
        with pytest.raises(UndefinedError, match=reason):
            lp_argmax(context, *data)


@pytest.mark.parametrize(
    "data",
    [
        to_rationals([1], [[1]], []),
        to_rationals([1], [[1, 1]], [1]),
        to_rationals([1], [], [], [[1]]),
        (*to_rationals([1], [], [], [], []), (1,)),
    ],
)
def test_mismatched_sizes_are_undefined(context, data):
    with pytest.raises(UndefinedError):
        lp_max(context, *data)


def test_the_l1_ball_against_its_linear_programme(context):
    """The programme has a constraint for each choice of signs in the norm."""
    rng, empty = random.Random(0), 0
    for _ in range(200):
        n = rng.randint(1, 3)
        centre = [fmpq(rng.choice([-1, 0, 0, 1, 2, 3]), 4) for _ in range(n)]
        radius, h = fmpq(rng.randint(0, 8), 4), [fmpq(rng.randint(-2, 2)) for _ in range(n)]
        A = [to_rationals(*signs) for signs in product((-1, 1), repeat=n)]
        b = [radius + sum(sign * x for sign, x in zip(row, centre, strict=True)) for row in A]
        data = h, A, b, *to_rationals([[1] * n], [1])
        assert l1_ball_max(centre, radius, h) == lp_max(context, *data)
        assert l1_ball_min(centre, radius, h) == lp_min(context, *data)
        empty += lp_max(context, *data) is NEG_INF
    assert 20 < empty < 150


def test_the_l1_ball_with_an_irrational_or_infinite_radius():
    assert l1_ball_max((1, 0), sqrt(2), (0, 2)) == sqrt(2)
    assert l1_ball_max((1, 0), sqrt(5), (0, 2)) == l1_ball_max((1, 0), INF, (0, 2)) == 2


@pytest.mark.parametrize("entries", [[-1, 0, 0, 1, fmpq(1, 2)], [0, 1, sqrt(2), -sqrt(2), sqrt(3) - 1]])
def test_the_strategies_are_a_saddle_point(context, entries):
    rng = random.Random(0)
    for height, width, _ in product(range(1, 5), range(1, 5), range(4)):
        A = [[rng.choice(entries) for _ in range(width)] for _ in range(height)]
        game = matrix_game(context, A)
        for strategy, lines, side in (game["row"], zip(*A, strict=True), 1), (game["column"], A, -1):
            assert sum_numbers(strategy) == 1
            assert all(p >= 0 for p in strategy)
            for line in lines:
                assert (
                    side * (sum_numbers(p * x for p, x in zip(strategy, line, strict=True)) - game["value"])
                    >= 0
                )


def test_differences_that_rounding_hides(context):
    tiny = sqrt(2) * fmpq(1, 10**40)
    assert game_value(context, [[0], [tiny]]) == tiny
    assert game_value(context, [[tiny, 0]]) == 0
    assert game_value(context, [[tiny, 0], [0, 2 * tiny]]) == tiny * fmpq(2, 3)


def test_transcendental_payoffs(context):
    value = game_value(context, [[exp(1), 0], [0, log(2)]])
    assert absolute(value - divide(exp(1) * log(2), exp(1) + log(2))) < fmpq(1, 10**50)


@pytest.mark.parametrize("A", [[], [[]], [[INF]]])
def test_games_without_a_value(context, A):
    with pytest.raises(UndefinedError):
        game_value(context, A)

import math
from fractions import Fraction

import numpy as np
import pytest

import exactcheck as ec
from exactcheck import MDP
from exactcheck.testing import assert_close, assert_optimal

THIRD = Fraction(1, 3)


def snap_row(*entries, **options):
    return MDP.from_floats([[entries], *[[{0: 1}]] * (len(entries) - 1)], **options).P[0][0]


def to_binary_fraction(value):
    return Fraction(*value.as_integer_ratio())


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_a_reward_becomes_a_fraction_that_rounds_to_it(dtype):
    rng = np.random.default_rng(0)
    centres = np.array([1 / 3, 0.5, 0.3, -2 / 7, 1000, 1e-3, *rng.normal(size=200)], dtype)
    rewards = np.unique(
        [centres, np.nextafter(centres, dtype(np.inf)), np.nextafter(centres, -dtype(np.inf))]
    )
    snapped = MDP.from_floats([[[1]] * len(rewards)], [rewards]).r[0]
    assert np.array_equal(np.array(snapped, float).astype(dtype), rewards)
    assert {THIRD, Fraction(-2, 7), Fraction(3, 10)} <= set(snapped)


def test_extreme_rewards_keep_their_decimals():
    rewards = [0.0, 5e-324, 1e-300, 1e22, 1.7976931348623157e308]
    assert MDP.from_floats([[[1]] * 5], [rewards]).r == [[Fraction(str(x)) for x in rewards]]


@pytest.mark.parametrize("better", [0.5 + 5e-10, math.nextafter(0.5, 1)])
def test_a_small_reward_gap_decides_optimality_and_verdicts(better):
    M = MDP.from_floats([[[1.0], [1.0]]], [[0.5, better]])
    assert_optimal(M, [1], gamma=0.9)
    with pytest.raises(AssertionError, match="action 1, not 0"):
        assert_optimal(M, [0], gamma=0.9)
    bounded = ec.Statement(given={"M": "mdp"}, claim={"it": "optimal_value(M, 0.9)[0] <= 5"})
    assert ec.verify(bounded, {"M": M}).verdict == "refuted"


def test_a_correct_solver_passes_near_simple_fractions():
    P, r = np.array([[0.5 + 4e-10, 0.5 - 4e-10], [0.25, 0.75]]), np.array([1 + 9e-10, 30])
    M = MDP.from_floats(P[:, None], r[:, None])
    assert_close(np.linalg.solve(np.eye(2) - 0.9 * P, r), ec.optimal_value(M, 0.9), 1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("size", [2, 5, 40])
def test_normalised_random_rows_move_by_rounding_error_only(dtype, size):
    rng = np.random.default_rng(size)
    P = np.exp(rng.normal(0, 3, (size, 3, size))).astype(dtype)
    P /= P.sum(axis=2, keepdims=True)
    M = MDP.from_floats(P)
    assert all(sum(row) == 1 for choices in M.P for row in choices)
    pairs = list(zip(P.flat, np.array(M.P).flat, strict=True))
    assert max(abs(p / to_binary_fraction(x) - 1) for x, p in pairs) < 5 * np.finfo(dtype).eps
    changes = [abs(Fraction(str(x)) - p) for x, p in pairs]
    assert (M.snap.changed, M.snap.largest_change) == (sum(map(bool, changes)), max(changes))


def test_rows_of_simple_fractions():
    for count in (3, 7, 49, 100):
        for dtype in (float, np.float32):
            assert snap_row(*[dtype(1 / count)] * count) == [Fraction(1, count)] * count
    assert snap_row(1 / 3, 1 - 1 / 3) == [THIRD, 2 * THIRD]
    assert snap_row(0.9999, 1 - 0.9999) == [Fraction(9999, 10_000), Fraction(1, 10_000)]
    assert snap_row(0.9, 0.1, 1 - 0.9 - 0.1) == [Fraction(9, 10), Fraction(1, 10), 0]
    assert snap_row(1e-30, 1.0) == [Fraction(1, 10**30), 1 - Fraction(1, 10**30)]


def test_equal_probabilities_stay_equal_in_any_order():
    for p in np.random.default_rng(1).random(50):
        side = (1 - p) / 2
        left, middle, right = snap_row(side, p, side)
        assert left == right and snap_row(p, side, side) == [middle, left, right]


@pytest.mark.parametrize(
    "entries",
    [(0.333,) * 3, (0.5, 0.5 + 1e-13), ("0.3333333333333", "2/3"), (1.5, -0.5), (0.0, 0.0), (1.0, -1e-12)],
)
def test_rows_beyond_rounding_error_are_rejected(entries):
    with pytest.raises(ec.InputError, match=r"P\[0\]\[0\]"):
        snap_row(*entries)


def test_an_explicit_tolerance():
    assert snap_row(0.333, 0.333, 0.333, tolerance=1e-3) == [THIRD] * 3
    with pytest.raises(ec.InputError, match="too far"):
        snap_row(1 / 3, 1 / 3, 1 / 3, tolerance=0)
    rng = np.random.default_rng(0)
    P, r = rng.dirichlet(np.full(6, 0.05), (6, 3)), rng.random((6, 3))
    M = MDP.from_floats(P, r, tolerance=1e-9)
    given = [Fraction(str(x)) for x in (*P.flat, *r.flat)]
    snapped = [*np.array(M.P).flat, *np.array(M.r).flat]
    changes = [abs(x - y) for x, y in zip(given, snapped, strict=True)]
    assert 0 < max(changes) == M.snap.largest_change <= Fraction(1, 10**9)
    assert [x > 0 for x in given] == [y > 0 for y in snapped]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_float_stochastic_policies_and_start_distributions(dtype):
    M = MDP([[{0: 1}, {1: 1}, {2: 1}]] * 3, [[0, 1, 2]] * 3)
    uniform = np.full((3, 3), 1 / 3, dtype)
    assert ec.policy_value(M, uniform, 0.5) == ec.policy_value(M, pi=uniform, gamma=0.5) == [2, 2, 2]
    assert ec.finite_horizon_policy_value(M, [uniform] * 2)[0] == [2, 2, 2]
    assert ec.state_occupancy(M, uniform, 0.5, uniform[0]) == [2 * THIRD] * 3
    assert_optimal(MDP(M.P), uniform, gamma=0.5)

    weights = np.exp(np.random.default_rng(0).normal(size=(3, 3))).astype(dtype)
    softmax = weights / weights.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(np.eye(3) - 0.5 * softmax, softmax @ [0, 1, 2])
    assert_close(expected, ec.policy_value(M, softmax, 0.5), 50 * np.finfo(dtype).eps)

    claim = {"it": "policy_value(M, pi, 0.5)[0] == 2"}
    statement = ec.Statement(given={"M": "mdp", "pi": "stochastic_policy(M)"}, claim=claim)
    assert ec.verify(statement, {"M": M, "pi": uniform}).verdict == "holds"
    with pytest.raises(ec.ExactcheckError, match="sums to"):
        ec.policy_value(M, np.full((3, 3), 0.333, dtype), 0.5)

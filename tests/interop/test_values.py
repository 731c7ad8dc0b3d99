import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

import exactcheck as ec
from exactcheck.interop.values import to_exact_number

TENTHS = (
    *(0.1, "0.1", "1/10", Fraction(1, 10), Decimal("0.1"), ec.sqrt("1/100")),
    *(np.float64(0.1), np.float32(0.1), np.float16(0.1), np.array(0.1), np.array(0.1, dtype=np.float32)),
    *(sympy.Rational(1, 10), sympy.Float(0.1)),
)


@pytest.mark.parametrize("tenth", TENTHS)
def test_every_number_type_is_read_as_written(tenth):
    assert ec.sum([tenth, tenth]) == Fraction(1, 5)


def test_machine_integers_do_not_wrap():
    assert ec.prod(np.array([2**62, 4])) == 2**64
    assert ec.prod([Fraction(np.int64(2**62)), 4]) == 2**64


@pytest.mark.parametrize("value", [math.nan, None, 1j, sympy.Symbol("x"), sympy.pi, sympy.nan, sympy.I, b"1"])
def test_non_real_values_are_rejected(value):
    with pytest.raises(ec.InputError):
        to_exact_number(value)


def test_results_compare_with_python_numbers():
    M = ec.MDP([[[0.5, 0.5]], [[0, 1]]])
    to_start, to_goal = ec.travel_time(M, 0), ec.travel_time(M, 1)
    assert to_start == [0, math.inf] == to_start and to_start == (0, math.inf) and to_start != [0, 1]
    assert not to_start != [0, math.inf]  # noqa: SIM202
    assert to_goal[0] == 2 == Fraction(2) and 1 < to_goal[0] < math.inf and to_goal[:1] == [2]
    assert {to_goal: "found"}[(2, 0)] == "found"
    assert np.array(to_goal, dtype=float).tolist() == [2.0, 0.0]
    assert pickle.loads(pickle.dumps((M, to_goal))) == (M, to_goal)


def test_long_fractions_are_exact_and_printable():
    value = ec.prod([Fraction(2, 3)] * 20_000)
    assert value == Fraction(2, 3) ** 20_000 and hash(value) == hash(Fraction(2, 3) ** 20_000)
    assert len(str(value)) == 6021 + 1 + 9543 and repr(value).startswith("Fraction(398")


def test_irrational_results_mix_with_any_number():
    root = ec.sqrt(2)
    assert ec.sqrt(4) / 3 == Fraction(2, 3)
    assert root**2 == 2 == 2 * (1 / root) * root and (1 - root) * (1 + root) == -1
    assert 1.4142135623730950 < root < 1.4142135623730951 and -math.inf < root != Fraction(99, 70)
    assert root + ec.sqrt(3) == sympy.sqrt(5 + 2 * sympy.sqrt(6))
    assert ec.log(6) == sympy.log(2) + sympy.log(3) and ec.exp(1) == sympy.E
    assert float(root) == math.sqrt(2) and (math.floor(-root), math.ceil(root)) == (-2, 2)
    low, high = root.bounds(200)
    assert low**2 < 2 < high**2 and high - low < Fraction(1, 2**190)
    assert root != "text" and np.float64(1.5) > root


def test_scalar_results_are_not_mistaken_for_arrays():
    third, root = ec.sum(["1/3"]), ec.sqrt(2)
    assert np.isscalar(third) and np.isscalar(root)
    assert third == pytest.approx(1 / 3) and root != pytest.approx(1)
    assert np.array([third, root]).tolist() == [third, root]


def test_numpy_compares_results_approximately_and_keeps_them_exact():
    M = ec.MDP([[["1/3", "2/3"], [1, 0]], [[0, 1], [0, 1]]], [[1, 0], [2, 1]])
    pairs = [
        (ec.optimal_value(M, 0.9), [130 / 7, 20]),
        (ec.optimal_q_values(M, 0.9), [[130 / 7, 117 / 7], [20, 19]]),
        (ec.travel_time(M, 0), [0, math.inf]),
        (ec.Values([ec.sqrt(2), 1]), [math.sqrt(2), 1]),
        (ec.optimal_value(M, 0.9)[0], 130 / 7),
        (ec.norm([1, "1/3"], 1), [4 / 3, 4 / 3]),
        (ec.sqrt(2), math.sqrt(2)),
    ]
    for exact, floats in pairs:
        approximate = np.array(floats)
        assert np.allclose(approximate, exact) and np.allclose(exact, approximate, equal_nan=True)
        assert not np.allclose(approximate + 1e-3, exact) and not np.isclose(exact, approximate + 1e-3).all()
        np.testing.assert_allclose(approximate, exact)
        np.testing.assert_allclose(exact, approximate)
        with pytest.raises(AssertionError):
            np.testing.assert_allclose(approximate + 1e-3, exact)
    values = ec.optimal_value(M, 0.9)
    assert (np.array(values) * 7).tolist() == [130, 140] and np.sum(values) == Fraction(270, 7)
    assert np.array(ec.optimal_policy(M, 0.9)).dtype.kind == "i"

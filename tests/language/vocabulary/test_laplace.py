import mpmath
import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary.laplace import MAX_EXACT_VARIABLES, laplace_tail
from exactcheck.numbers import INF, NEG_INF, compute_bounds, exp, sqrt
from tests.support.reals import is_close, to_mpf


def compute_tail(n, x):
    return laplace_tail(Context(None), n, x)


def compute_struve_tail(n, x):
    """The variance-gamma law: its density is a Bessel function, whose integral has Struve functions."""
    order, size = n - mpmath.mpf(1) / 2, abs(x)
    bessel, struve = mpmath.besselk, mpmath.struvel
    inside = bessel(order, size) * struve(order - 1, size) + struve(order, size) * bessel(order - 1, size)
    return (1 - x * inside) / 2


@pytest.mark.parametrize("n", [1, 2, 7, MAX_EXACT_VARIABLES, MAX_EXACT_VARIABLES + 1, 300])
@pytest.mark.parametrize("x", [fmpq(-7, 2), fmpq(1, 1000), fmpq(3), fmpq(40)])
def test_tails_agree_with_mpmath(n, x):
    with mpmath.workprec(300):
        assert is_close(compute_tail(n, x), compute_struve_tail(n, to_mpf(x)))


@pytest.mark.parametrize("n", [3, 100])
def test_the_point_may_be_irrational(n):
    with mpmath.workprec(300):
        assert is_close(compute_tail(n, sqrt(2)), compute_struve_tail(n, mpmath.sqrt(2)))


def test_small_sums_have_exact_tails():
    assert compute_tail(1, 5) * 2 == exp(-5)
    assert compute_tail(2, fmpq(-1, 3)) == 1 - fmpq(7, 12) * exp(fmpq(-1, 3))
    assert [compute_tail(1000, x) for x in (NEG_INF, 0, INF)] == [1, fmpq(1, 2), 0]


def test_a_tiny_tail_keeps_its_digits():
    low, high = compute_bounds(compute_tail(100, 10**4))
    assert 0 < high - low < low / 2**50


def test_limits():
    with pytest.raises(UndefinedError):
        compute_tail(0, 1)
    with pytest.raises(UndecidedError, match="--max-size"):
        compute_tail(10**12, 1)

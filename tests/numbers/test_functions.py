"""Values against mpmath, the rules for infinities and partial operations, and the size limits."""

import math
import operator
import pickle
import random
import re
from fractions import Fraction

import pytest
from flint import ctx, fmpq, fmpq_poly, fmpz

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.numbers import (
    INF,
    NEG_INF,
    UNKNOWN,
    absolute,
    as_rational,
    ceil,
    compute_bounds,
    compute_spectrum,
    divide,
    enclose,
    exp,
    find_real_roots,
    floor,
    format_exact,
    log,
    maximum,
    minimum,
    power,
    sign,
    sqrt,
    sum_numbers,
)
from exactcheck.numbers.coprime import CoprimeBase
from exactcheck.numbers.rationals import find_simplest_between
from tests.support.reals import is_close, mp, to_mp

Q = fmpq
COMPARISONS = (operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt)


def generate_number(rng, depth):
    """An exact number and mpmath's value of the same expression."""
    if depth == 0:
        x = Q(rng.randint(-9, 9), rng.randint(1, 4))
        return x, to_mp(x)
    (a, u), (b, v) = generate_number(rng, depth - 1), generate_number(rng, rng.randrange(depth))
    p, w = absolute(a) + Q(1, 3), abs(u) + mp.mpf(1) / 3
    e = Q(rng.randint(-5, 5), rng.randint(1, 4))
    steps = [
        lambda: (a + b, u + v),
        lambda: (a - b, u - v),
        lambda: (a * b, u * v),
        lambda: (a * a, u * u),
        lambda: (divide(b, p), v / w),
        lambda: (sqrt(p), mp.sqrt(w)),
        lambda: (power(p, e), w ** to_mp(e)),
        lambda: (power(p, minimum(absolute(b), 3)), w ** min(abs(v), 3)),
        lambda: (power(a, 3), u**3),
        lambda: (log(p), mp.log(w)),
        lambda: (exp(minimum(a, 2)), mp.exp(min(u, 2))),
        lambda: (maximum(a, b), max(u, v)),
    ]
    return rng.choice(steps)()


def test_random_expressions_agree_with_mpmath():
    rng = random.Random(0)
    for _ in range(500):
        (x, u), (y, v) = generate_number(rng, 4), generate_number(rng, 2)
        assert is_close(x, u), x
        low, high = compute_bounds(x, 30)
        assert to_mp(low) - 1e-50 <= u <= to_mp(high) + 1e-50
        assert high - low <= abs(high) / 2**27
        if abs(u - v) > 1e-40:
            assert [test(x, y) for test in COMPARISONS] == [test(u, v) for test in COMPARISONS]
        if abs(u - mp.nint(u)) > 1e-20 and abs(u) < 1e30:
            assert (floor(x), ceil(x)) == (mp.floor(u), mp.ceil(u))


def test_format_exact_preserves_the_value():
    rng = random.Random(1)
    names = {"sqrt": mp.sqrt, "exp": mp.exp, "log": mp.log, "n": mp.mpf}
    for _ in range(300):
        x, u = generate_number(rng, 3)
        assert is_close(x, eval(re.sub(r"\d+", r"n(\g<0>)", format_exact(x)), names)), (x, u)


def test_order_with_infinities():
    ascending = [(NEG_INF, -math.inf), (-3, -3), (Q(1, 2), 0.5), (sqrt(2), 2**0.5), (INF, math.inf)]
    for x, u in ascending:
        assert (sign(x), to_mp(minimum(absolute(x), 9))) == (
            math.copysign(1, u),
            pytest.approx(min(abs(u), 9)),
        )
        for y, v in ascending:
            assert [test(x, y) for test in COMPARISONS] == [test(u, v) for test in COMPARISONS]
            assert (maximum(x, y), minimum(x, y)) == ((x, y) if u > v else (y, x))


def test_arithmetic_with_infinities():
    zero = log(4) - 2 * log(2)
    assert [INF * 0, Q(0) * NEG_INF, zero * INF, divide(5, INF), exp(NEG_INF), power(INF, -1)] == [0] * 6
    assert [INF + INF, Q(1, 2) - NEG_INF, sqrt(2) + INF, -2 * NEG_INF, log(INF), sqrt(INF), exp(INF)] == [
        INF
    ] * 7
    assert [sqrt(2) - INF, (1 - sqrt(2)) * INF, divide(INF, -2), power(NEG_INF, 3)] == [NEG_INF] * 4
    assert [power(x, INF) for x in (0, Q(1, 2), Q(-1, 2), 1, sqrt(2), INF)] == [0, 0, 0, 1, INF, INF]
    assert (power(INF, 0), power(NEG_INF, 2), sum_numbers([1, sqrt(2), INF])) == (1, INF, INF)
    assert pickle.loads(pickle.dumps(NEG_INF)) is NEG_INF


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        (operator.sub, (INF, INF)),
        (operator.add, (INF, NEG_INF)),
        (divide, (1, 0)),
        (divide, (sqrt(2), Q(0))),
        (divide, (INF, 0)),
        (divide, (INF, INF)),
        (sqrt, (-1,)),
        (sqrt, (1 - sqrt(2),)),
        (sqrt, (NEG_INF,)),
        (log, (0,)),
        (log, (-exp(1),)),
        (log, (NEG_INF,)),
        (power, (0, -1)),
        (power, (0, -sqrt(2))),
        (power, (-8, Q(1, 3))),
        (power, (-2, sqrt(2))),
        (power, (-1, INF)),
        (floor, (INF,)),
        (compute_bounds, (INF,)),
        (find_real_roots, (fmpq_poly([]),)),
    ],
)
def test_partial_operations_are_undefined(operation, arguments):
    with pytest.raises(UndefinedError):
        operation(*arguments)


def test_power_edge_cases():
    assert (power(0, 0), power(Q(0), Q(0)), power(0, sqrt(2)), power(1, sqrt(2)), power(sqrt(2), 0)) == (
        1,
        1,
        0,
        1,
        1,
    )
    assert power(-2, divide(log(8), log(2))) == -8
    assert (power(Q(8, 27), Q(-2, 3)), power(2, -2), power(-sqrt(2), 3)) == (Q(9, 4), Q(1, 4), -sqrt(8))
    assert type(power(2, 10)) is type(sum_numbers([1, 2])) is type(floor(Q(7, 2))) is int
    assert (power(-1, 10**100 + 1), power(Q(-1), -(10**100)), power(0, 10**100)) == (-1, 1, 0)


def test_simple_rational_results_have_a_rational_type():
    x = log(1 + exp(1))
    for value in (sqrt(Q(9, 4)), sqrt(2) * sqrt(8), x - x, 0 * x, (x + 1) - x, exp(log(2)), log(1), exp(0)):
        assert isinstance(value, int | fmpq)


def test_unknown_is_not_false():
    with pytest.raises(UndecidedError):
        bool(UNKNOWN)


def test_the_working_precision_is_restored():
    before = ctx.prec
    assert enclose(exp(sqrt(2)), 500).rel_accuracy_bits() >= 500
    assert enclose(Q(1, 3), 500).rel_accuracy_bits() >= 500
    assert ctx.prec == before


def test_real_roots_are_sorted_with_multiplicities():
    x = fmpq_poly([0, 1])
    actual = find_real_roots(
        -((x**3 - 3 * x + 1) ** 2) * (x * x - 2) * (x * x + 1) * (2 * x - 3) ** 3 * (x**3 - 2)
    )
    cubic = [2 * mp.cos(k * mp.pi / 9) for k in (8, 4, 2)]
    assert is_close(
        [root for root, _ in actual], [cubic[0], -mp.sqrt(2), cubic[1], mp.cbrt(2), mp.sqrt(2), 1.5, cubic[2]]
    )
    assert [count for _, count in actual] == [2, 1, 2, 1, 1, 3, 2]
    assert find_real_roots(fmpq_poly([5])) == []


@pytest.mark.parametrize(
    "roots", [[divide(1, 1 + exp(1)), log(2), sqrt(2), exp(1)], [1, sqrt(2), sqrt(2), 2, exp(1)]], ids=str
)
def test_the_spectrum_of_irrational_coefficients(roots):
    monic = [1]
    for root in roots:
        monic = [a - root * b for a, b in zip([0, *monic], [*monic, 0], strict=True)]
    assert compute_spectrum(monic) == roots


@pytest.mark.parametrize(
    "compute",
    [
        lambda: power(10, 10**10),
        lambda: power(Q(10), Q(10**10)),
        lambda: floor(exp(10**100)),
        lambda: compute_bounds(exp(10**100)),
        lambda: compute_bounds(exp(exp(10**100))),
        lambda: floor(power(sqrt(3), 10**12)),
    ],
)
def test_numbers_too_large_are_undecided(compute):
    with pytest.raises(UndecidedError):
        compute()


def test_huge_and_tiny_numbers_can_still_be_compared():
    assert exp(10**100) > 10**1000
    assert 0 < exp(-(10**100)) < Q(1, 10**1000)
    assert compute_bounds(exp(-(10**100)))[0] == 0 < compute_bounds(exp(-(10**100)))[1]
    assert exp(-101) < power(1 - Q(1, 10**6), 10**8) < exp(-100)
    assert as_rational(power(Q(1, 3), 10**10)) is None


def test_repeated_squaring_never_exhausts_memory():
    x = 1 + sqrt(2)
    for _ in range(200):
        x = x * x
    assert x > 10**1000
    y = 3 * log(2)
    for _ in range(200):
        y = y * y
    assert y > 10**1000


@pytest.mark.parametrize("bits", [1, 400, 600, 1500, 3000])
def test_the_shortcuts_agree_on_both_sides_of_their_size_limits(bits):
    c = Q(2**bits + 1, 2**bits - 1)
    for x in (c * sqrt(2), c + sqrt(2), c * exp(1), c * log(2), sqrt(c), sqrt(c + sqrt(3))):
        for k in (-3, -2, -1, 2, 3, Q(3, 2)):
            assert is_close(power(x, k), to_mp(x) ** to_mp(k))
        assert is_close(x * x * sqrt(6), to_mp(x) ** 2 * mp.sqrt(6))


def test_ten_thousand_digits():
    n = 10**10_000 + 7
    assert floor(sqrt(n)) == math.isqrt(n)
    assert sqrt(n + 1) > sqrt(n)
    assert log(n * n) == 2 * log(n)


def test_the_simplest_rational_has_the_least_denominator():
    rng = random.Random(2)
    for _ in range(200):
        low, high = sorted(Fraction(rng.randint(-99, 99), rng.randint(1, 40)) for _ in range(2))
        ends = [Q(end.numerator, end.denominator) for end in (low, high)]
        actual = find_simplest_between(*ends)
        assert ends[0] <= actual <= ends[1]
        assert actual.q == next(q for q in range(1, 41) if math.ceil(low * q) <= high * q)


def test_a_coprime_base_expresses_every_integer_seen():
    rng, base = random.Random(3), CoprimeBase()
    primes = [2, 3, 1009, 2**31 - 1, 2**61 - 1, 2**89 - 1]
    integers = [fmpz(math.prod(p ** rng.randint(0, 3) for p in primes)) for _ in range(30)]
    for n in integers * 2:
        factors = base.factor(n)
        assert math.prod(member**k for member, k in factors) == n
        assert all(a == b or a.gcd(b) == 1 for a, _ in factors for b, _ in factors)

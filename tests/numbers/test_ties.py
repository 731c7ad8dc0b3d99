"""Equalities are proved, and nearly equal numbers are separated."""

import pickle
import random
from functools import reduce
from operator import add, mul

import pytest
from flint import arb, fmpq, fmpq_poly

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.numbers import (
    UNKNOWN,
    absolute,
    as_rational,
    ceil,
    divide,
    exp,
    find_real_roots,
    floor,
    log,
    make_enclosed,
    maximum,
    minimum,
    power,
    sign,
    sqrt,
    sum_numbers,
)

Q = fmpq
E = exp(1)
R2, R3, R5 = sqrt(2), sqrt(3), sqrt(5)
BIG_P, BIG_Q = 2**127 - 1, 2**89 - 1


def cbrt(x):
    return power(x, Q(1, 3))


def list_roots(*coefficients):
    return [root for root, _ in find_real_roots(fmpq_poly(list(coefficients)))]


def square(x):
    return x * x


def iterate_logistic(steps):
    x = divide(1, E)
    for _ in range(steps):
        x = 2 * x * (1 - x) + Q(1, 10)
    return x


def sum_softmax():
    weights = [exp(-k * sqrt(divide(log(5), 7))) for k in (0, 1, 3, 4, 9)]
    return sum_numbers(divide(weight, sum_numbers(weights)) for weight in weights)


CUBIC = list_roots(1, -3, 0, 1)
OCTIC = list_roots(1, 0, -32, 0, 160, 0, -256, 0, 128)
POINTS = [*range(2, 40, 2), 41]
#: Irreducible, with twenty real roots that have the same first nineteen power sums as the points.
WILKINSON = reduce(mul, (fmpq_poly([-k, 1]) for k in POINTS)) + 1

EQUAL_PAIRS = {
    "denested": lambda: (R2 + R3, sqrt(5 + 2 * sqrt(6))),
    "denested difference": lambda: (R3 - R2, sqrt(5 - 2 * sqrt(6))),
    "three surds": lambda: (R2 + R3 + R5, sqrt(10 + 2 * sqrt(6) + 2 * sqrt(10) + 2 * sqrt(15))),
    "Shanks": lambda: (
        R5 + sqrt(22 + 2 * R5),
        sqrt(11 + 2 * sqrt(29)) + sqrt(16 - 2 * sqrt(29) + 2 * sqrt(55 - 10 * sqrt(29))),
    ),
    "Ramanujan": lambda: (cbrt(cbrt(2) - 1), cbrt(Q(1, 9)) - cbrt(Q(2, 9)) + cbrt(Q(4, 9))),
    "Cardano": lambda: (cbrt(R5 + 2) - cbrt(R5 - 2), 1),
    "conjugate radicands": lambda: (sqrt(2 + R2) * sqrt(2 - R2), R2),
    "mixed degrees": lambda: (R2 * cbrt(2) * power(2, Q(1, 6)), 2),
    "long decimal exponents": lambda: (power(6, Q(123456789, 10**9)) * power(6, Q(876543211, 10**9)), 6),
    "large primes": lambda: (sqrt(BIG_P * BIG_P * BIG_Q), BIG_P * sqrt(BIG_Q)),
    "large cube": lambda: (cbrt(BIG_P**3 * 2), BIG_P * cbrt(2)),
    "reducible tower": lambda: (
        divide(1, sqrt(square(1 + R2 + R3)) + 1 + R2 + R3),
        divide(Q(1, 2), 1 + R2 + R3),
    ),
    "root of its polynomial": lambda: (power(CUBIC[0], 3) + 1, 3 * CUBIC[0]),
    "conjugate roots": lambda: (square(CUBIC[2]) - 2, CUBIC[1]),
    "sum of roots": lambda: (sum_numbers(square(root) for root in OCTIC), 4),
    "power sums of many roots": lambda: (
        sum_numbers(E * power(root, 3) + square(root) for root in list_roots(*WILKINSON.coeffs())),
        E * sum(k**3 for k in POINTS) + sum(k**2 for k in POINTS),
    ),
    "shifted roots": lambda: (
        sum_numbers(list_roots(*WILKINSON(fmpq_poly([-2, 1])).coeffs())[:9]),
        sum_numbers(list_roots(*WILKINSON.coeffs())[:9]) + 18,
    ),
    "reflected roots": lambda: (
        sum_numbers(list_roots(*WILKINSON(fmpq_poly([0, -1])).coeffs())[:9]),
        -sum_numbers(list_roots(*WILKINSON.coeffs())[11:]),
    ),
    "reflected cubic": lambda: (list_roots(-1, -3, 0, 1)[0] * CUBIC[0], -CUBIC[2] * CUBIC[0]),
    "dilated roots": lambda: (
        sum_numbers(sqrt(root) for root in list_roots(*WILKINSON(fmpq_poly([0, Q(1, 9)])).coeffs())),
        3 * sum_numbers(sqrt(root) for root in list_roots(*WILKINSON.coeffs())),
    ),
    "sigmoids": lambda: (sum_numbers(divide(1, 1 + exp(Q(s, k))) for s in (1, -1) for k in range(1, 20)), 19),
    "product of roots": lambda: (reduce(mul, OCTIC), Q(1, 128)),
    "root as radical": lambda: (list_roots(1, 0, -10, 0, 1)[3], R2 + R3),
    "root as nested radical": lambda: (2 * OCTIC[7], sqrt(2 + sqrt(2 + R2))),
    "roots of two polynomials": lambda: (list_roots(-2, 0, 0, 1)[0] + 1, list_roots(-3, 3, -3, 1)[0]),
    "half exponent": lambda: (power(exp(Q(1, 2)), 2), E),
    "exp of log": lambda: (exp(2 * log(3) - log(2)), Q(9, 2)),
    "exp of half log": lambda: (exp(divide(log(2), 2)), R2),
    "hyperbolic": lambda: (square(exp(Q(1, 3)) + exp(Q(-1, 3))) - square(exp(Q(1, 3)) - exp(Q(-1, 3))), 4),
    "geometric": lambda: (
        sum_numbers(exp(Q(-k, 7)) for k in range(50)),
        divide(1 - exp(Q(-50, 7)), 1 - exp(Q(-1, 7))),
    ),
    "root of exponentials": lambda: (sqrt(E + 2 + exp(-1)), exp(Q(1, 2)) + exp(Q(-1, 2))),
    "softmax": lambda: (sum_softmax(), 1),
    "log of product": lambda: (log(6), log(2) + log(3)),
    "log of large product": lambda: (log(BIG_P * BIG_Q), log(BIG_P) + log(BIG_Q)),
    "log of huge power": lambda: (log(3 * 2**100_000), 100_000 * log(2) + log(3)),
    "ratio of logs": lambda: (divide(log(8), log(2)), 3),
    "log of radical": lambda: (log(sqrt(12) * E), 1 + log(2) + divide(log(3), 2)),
    "log of units": lambda: (log(R2 + 1), -log(R2 - 1)),
    "squared logs of units": lambda: (square(log(3 + 2 * R2)), 4 * square(log(1 + R2))),
    "softplus": lambda: (log(1 + E) - log(1 + exp(-1)), 1),
    "log log": lambda: (log(log(4)), log(2) + log(log(2))),
    "root of log": lambda: (sqrt(log(4)) * sqrt(log(8)), sqrt(6) * log(2)),
    "tuned rate": lambda: (divide(log(3), sqrt(divide(log(3), 10))), sqrt(10 * log(3))),
    "real exponents": lambda: (power(power(R2, R2), R2), 2),
    "exponents that are logs": lambda: (power(2, log(3)), power(3, log(2))),
    "change of base": lambda: (power(2, divide(log(5), log(2))), 5),
    "irrational denominator": lambda: (exp(divide(1, 1 + cbrt(2) - 1)), exp(divide(cbrt(4), 2))),
    "tied maximum": lambda: (maximum(log(6), log(2) + log(3)) + minimum(log(4), 2 * log(2)), log(24)),
    "absolute zero": lambda: (absolute(log(6) - log(2) - log(3)), 0),
    "root of a square": lambda: (sqrt(square(1 - E)), E - 1),
    "built twice": lambda: (iterate_logistic(300), iterate_logistic(300)),
    "identity in a deep operand": lambda: (square((x := iterate_logistic(300)) + 1), x * x + 2 * x + 1),
    "many roots": lambda: (
        reduce(add, (sqrt(k) for k in range(1, 1000))),
        sum_numbers(divide(k, sqrt(k)) for k in range(999, 0, -1)),
    ),
    "square of many roots": lambda: (
        square(sum_numbers(sqrt(k) for k in range(30))),
        sum_numbers(sqrt(j * k) for j in range(30) for k in range(30)),
    ),
    "many logs": lambda: (sum_numbers(log(Q(k + 1, k)) for k in range(1, 500)), log(500)),
    "huge exponentials": lambda: (exp(10**100) * (1 + E), exp(10**100) + exp(10**100 + 1)),
}


@pytest.mark.parametrize("name", EQUAL_PAIRS)
def test_equality_is_proved(name):
    a, b = EQUAL_PAIRS[name]()
    assert (a == b, a <= b, b < a) == (True, True, False)


@pytest.mark.parametrize("name", EQUAL_PAIRS)
def test_a_tiny_difference_is_detected(name):
    a, b = EQUAL_PAIRS[name]()
    assert (a + Q(1, 10**200) > b) is True


def test_a_conjugate_is_not_mistaken_for_the_root():
    tiny = Q(1, 10**400)
    x = R2 + R3 + R5
    assert (tiny * sqrt(square(x)) + 1 == 1 - tiny * x) is False
    assert (1 + tiny * (square(CUBIC[2]) - 2) == 1 + tiny * CUBIC[0]) is False
    assert (sqrt(square(x) + tiny) == x) is False


def test_exact_cancellation_decides_beyond_the_precision_limit():
    assert (square(1 + exp(-(10**9))) > 1) is True


def test_rounding_is_decided_at_an_integer():
    three = divide(log(8), log(2))
    assert (floor(three), ceil(three), floor(-three)) == (3, 3, -3)
    assert (floor(three - exp(-1000)), ceil(three + exp(-1000))) == (2, 4)


def test_expressions_with_rational_values_are_recognised():
    assert as_rational(cbrt(R5 + 2) - cbrt(R5 - 2) + Q(2, 7)) == Q(9, 7)
    assert as_rational(divide(log(2**300), log(2)) * Q(3**400, 7**300)) == 300 * Q(3**400, 7**300)
    assert as_rational(R2) is None
    assert as_rational(1 + exp(-1000)) is None


@pytest.mark.parametrize("partial", [log, lambda x: divide(1, x), lambda x: power(x, -2)])
def test_an_expression_equal_to_zero_is_outside_the_domain(partial):
    with pytest.raises(UndefinedError):
        partial(log(6) - log(2) - log(3))


def test_an_undecidable_comparison_is_unknown():
    wide = make_enclosed(lambda bits: arb(0, 1), "somewhere near 0")
    assert [wide < 0, wide == 0, wide != 0, wide >= Q(1, 2)] == [UNKNOWN] * 4
    assert (wide < 2, wide - wide, absolute(wide) < 2) == (True, 0, True)
    for decide in (sign, floor, sqrt, log, bool, lambda x: divide(1, x)):
        with pytest.raises(UndecidedError):
            decide(wide)


def test_deep_graphs_need_no_recursion():
    x = R2
    for _ in range(3000):
        x = sqrt(x + 1)
    assert pickle.loads(pickle.dumps(x)) == x
    assert Q(161, 100) < x < Q(162, 100)


def test_random_identities_hold_and_their_perturbations_do_not():
    rng = random.Random(1)

    def generate_positive(depth):
        if depth == 0:
            return Q(rng.randint(1, 12), rng.randint(1, 4))
        a, b = generate_positive(depth - 1), generate_positive(rng.randrange(depth))
        return rng.choice(
            [
                lambda: a + b,
                lambda: a * b,
                lambda: divide(a, b),
                lambda: sqrt(a),
                lambda: cbrt(a),
                lambda: log(1 + a),
                lambda: exp(-a),
            ]
        )()

    for _ in range(30):
        a, b = generate_positive(2), generate_positive(2)
        for left, right in [
            (square(a + b), a * a + 2 * a * b + b * b),
            (sqrt(a * b), sqrt(a) * sqrt(b)),
            (log(a * b), log(a) + log(b)),
            (divide(1, a) + divide(1, b), divide(a + b, a * b)),
            (sqrt(square(a - b)), absolute(a - b)),
            (exp(log(a) - log(b)), divide(a, b)),
        ]:
            assert (left == right) is True, (a, b, left)
            assert (left + a * Q(1, 10**100) > right) is True

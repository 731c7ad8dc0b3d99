"""Edge cases that random expressions rarely reach, and on which a value or a limit depends."""

import pytest
from flint import arb, fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.numbers import (
    MAX_BITS,
    Real,
    compute_bounds,
    divide,
    exp,
    floor,
    format_exact,
    format_short,
    log,
    make_enclosed,
    maximum,
    minimum,
    power,
    quotients,
    sqrt,
)
from exactcheck.numbers.formulas import format_graph
from exactcheck.numbers.graph import get_binary_exponent
from exactcheck.numbers.rationals import estimate_power_bits
from exactcheck.numbers.tower import Budget, Tower
from tests.support.statements import evaluate_expression

E, L = exp(1), log(2)


@pytest.mark.parametrize(
    "number",
    [
        (1 + E) * L,
        (E - 1) * (L - 1),
        power(1 + E, 2),
        power(-E - L, 3),
        divide(L, 1 + E),
        divide(E, 3 * L * sqrt(E + 2)),
        power(E * L, fmpq(-2, 3)),
        power(fmpq(-1_000_001, 1_000_000), 10**7),
        power(fmpq(-2), -(10**7)),
    ],
    ids=format_exact,
)
def test_a_formula_parses_back_to_its_value(number):
    assert (evaluate_expression(format_exact(number)) == number) is True


def test_the_total_length_of_subformulas_is_limited():
    chain = E
    for _ in range(400):
        chain = log(chain + 2)
    assert format_graph(chain.node, len(format_exact(chain))) is None


def test_a_polynomial_is_zero_if_its_coefficients_are_and_not_otherwise():
    tower = Tower(8, Budget())
    v = tower.generators[tower.adjoin_generator(sqrt(2).node, lambda v: v * v - 2)].variable
    u = tower.generators[tower.adjoin_generator(sqrt(2).node, lambda u: u * u - 2)].variable
    wide = tower.generators[
        tower.adjoin_generator(make_enclosed(lambda bits: arb(0, 1), "wide").node)
    ].variable
    assert tower.sign((u - v) * wide + u - v) == 0
    assert tower.sign((u + v) * wide + u) is None
    assert tower.sign((u + v) * wide + u - v) is None


def test_a_denominator_is_monic():
    # The rewriting of exp(c * log(x)) reads c off the numerator alone.
    tower = Tower(8, Budget())
    x = tower.generators[tower.adjoin_generator(E.node)].variable
    assert quotients.reduce_quotient(tower, 6 * x + 6, 2 * x + 2) == (3 * tower.one, tower.one)


def test_the_power_size_estimate_is_a_lower_bound_within_a_factor_of_two():
    for base in (fmpq(2), fmpq(1, 3), fmpq(-255, 7)):
        for exponent in (1000, -1000):
            assert (
                estimate_power_bits(base, exponent)
                <= (base**exponent).height_bits()
                < 2 * estimate_power_bits(base, exponent)
            )
    assert power(2, MAX_BITS - 1).bit_length() == MAX_BITS
    with pytest.raises(UndecidedError, match="1,262,611 digits"):
        power(2, MAX_BITS + 1)


def test_the_binary_exponent_counts_the_mantissa():
    assert [get_binary_exponent(arb(x)) for x in (1, 7, 8, fmpq(-5, 16))] == [1, 3, 4, -1]
    low, high = compute_bounds(exp(-(10**9)))
    assert low == 0 < high


def test_the_maximum_of_two_numbers_that_first_enclosures_do_not_separate():
    above = E + fmpq(1, 10**40)
    assert maximum(E, above) is maximum(above, E) is above
    assert (minimum(E, above) == E) is (minimum(above, E) == E) is True


@pytest.mark.parametrize("bits", range(56, 70))
def test_floor_near_the_initial_precision(bits):
    for part in (E, -E, 3 * L, -L):
        assert floor(2**bits + part) == 2**bits + floor(part)


def test_only_a_long_fraction_is_formatted_with_its_decimal():
    assert [format_short(x) for x in (12345, fmpq(7, 2), fmpq(22, 7))] == ["12345", "7/2", "22/7 ≈ 3.14286"]


def test_maximum_falls_back_to_the_other_operand_for_an_unsupported_type():
    class Larger(Real):
        def maximum(self, other):
            return self

    larger = Larger()
    assert maximum(E, larger) is larger
    assert maximum(larger, E) is larger


@pytest.mark.parametrize(
    ("exponent", "name"), [(fmpq(1, 2), "square root"), (fmpq(1, 3), "fractional power")]
)
def test_the_error_names_the_undefined_power(exponent, name):
    with pytest.raises(UndefinedError, match=name):
        power(-E, exponent)

"""Parsing and formatting numbers."""

import random
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest
from flint import arb, fmpq, fmpq_poly

from exactcheck.errors import InputError, UndecidedError
from exactcheck.numbers import (
    INF,
    NEG_INF,
    divide,
    exp,
    find_real_roots,
    format_decimal,
    format_exact,
    format_short,
    log,
    make_enclosed,
    parse_number,
    power,
    sqrt,
)

Q = fmpq


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        (" -3 ", -3),
        ("+3", 3),
        ("007", 7),
        ("0.1", Q(1, 10)),
        (".5", Q(1, 2)),
        ("5.", 5),
        ("1e-12", Q(1, 10**12)),
        ("2.5E+3", 2500),
        ("1_000", 1000),
        ("1_0.5", Q(21, 2)),
        ("1 / 3", Q(1, 3)),
        ("−1/3", Q(-1, 3)),
        ("1/-3", Q(-1, 3)),
        ("0.5/3", Q(1, 6)),
        ("6/3", 2),
        ("½", Q(1, 2)),
        ("−¾", Q(-3, 4)),
        ("1⁄3", Q(1, 3)),
        ("1e−2", Q(1, 100)),
        ("inf", INF),
        ("Infinity", INF),
        ("∞", INF),
        ("−∞", NEG_INF),
        ("-inf", NEG_INF),
    ],
)
def test_valid_literals_are_parsed(text, value):
    assert parse_number(text) == value
    assert type(parse_number(text)) is type(value)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("0,5", "comma"),
        ("1,000", "comma"),
        ("1 2/5", "sum or a product"),
        ("1½", "sum or a product"),
        ("1 000", "spaces"),
        ("5%", "percentage"),
        ("1/0", "divides by zero"),
        ("1e999999999", "exponent"),
        ("1e-999999999", "exponent"),
        *[
            (text, "write an integer")
            for text in ("", ".", "nan", "1/2/3", "1/", "0x10", "1e", "--1", "1__0", "2²", "e5")
        ],
    ],
)
def test_invalid_literals_are_rejected_with_a_hint(text, hint):
    with pytest.raises(InputError, match=hint):
        parse_number(text)


def test_random_text_is_parsed_or_rejected():
    rng = random.Random(0)
    for _ in range(5000):
        text = "".join(rng.choices("0019._/e-+ ,½∞−\n", k=rng.randint(0, 6)))
        try:
            value = parse_number(text)
        except InputError:
            continue
        assert parse_number(format_exact(value)) == value


def test_long_numbers_survive_a_round_trip():
    for value in (10**10_000 - 1, Q(-(7**20_000), 10**10_000)):
        assert parse_number(format_exact(value)) == value
        assert len(format_short(value)) < 80
    with pytest.raises(InputError) as raised:
        parse_number("1" * 100_000 + "x")
    assert len(str(raised.value)) < 200


def test_decimals_are_correctly_rounded():
    rng = random.Random(1)
    for _ in range(1000):
        p, q = (
            rng.randint(-(10**5), 10**5) * 10 ** rng.randint(0, 9),
            rng.choice([1, 3, 8, 999, 10**12, 7**30]),
        )
        digits = rng.randint(1, 9)
        assert Decimal(format_decimal(Q(p, q), digits)) == Context(digits, ROUND_HALF_UP).divide(p, q)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Q(9_999_999, 10**7), "1"),
        (1200, "1200"),
        (Q(1, 10**7), "1e-7"),
        (-sqrt(2), "-1.41421"),
        (exp(1000), "1.97007e434"),
        (exp(-(10**9)), "1.24953e-434294482"),
        (log(6) - log(2) - log(3), "0"),
        (NEG_INF, "-inf"),
    ],
)
def test_format_decimal(value, text):
    assert format_decimal(value, 6) == text


def test_formulas_use_conventional_notation():
    values = [sqrt(Q(1, 2)), 1 - sqrt(8), sqrt(3) - 1, divide(3, log(2)), power(5, Q(1, 3)), exp(-1)]
    assert [format_exact(x) for x in values] == [
        "sqrt(2)/2",
        "1 - 2*sqrt(2)",
        "sqrt(3) - 1",
        "3/log(2)",
        "5**(1/3)",
        "exp(-1)",
    ]
    assert format_exact(find_real_roots(fmpq_poly([1, -3, 0, 1]))[2][0]) == "root([1, -3, 0, 1], 2)"


def test_format_short_handles_huge_expressions():
    doubling = exp(1)
    for _ in range(60):
        doubling = log(1 + doubling) + sqrt(doubling)
    with pytest.raises(UndecidedError):
        format_exact(doubling)
    assert format_short(doubling).startswith("≈ 3.")
    assert format_short(sqrt(2)) == "sqrt(2) ≈ 1.41421"
    assert format_short(divide(log(8), log(2))) == "3"
    assert format_short(exp(exp(10**4))) == "exp(exp(10000))"


def test_only_digits_within_the_enclosure_accuracy_are_shown():
    assert format_short(make_enclosed(lambda bits: arb(Q(1, 3), Q(1, 10**4)), "x")) == "<x> ≈ 0.333"
    assert format_short(make_enclosed(lambda bits: arb(Q(1, 2), Q(1, 2)), "x")) == "<x> ≈ 0.5 ± 0.5"

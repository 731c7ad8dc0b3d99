"""Work above a limit is refused before it starts, and large work within the limits is computed."""

import math
from fractions import Fraction

import pytest
from flint import fmpq

from exactcheck.errors import InputError
from exactcheck.language.trace import format_value
from exactcheck.verifier.verification import serialize_values
from tests.support.statements import evaluate_expression, verify_tables

LETS = {"_v": "range(2000)", "_table": "[_v for i in _v]", "_long": "2^(3*10^6)"}
SQUARING = {
    "by_outer(k)": "[3/2] if k == 0 else outer(by_outer(k - 1), by_outer(k - 1))[0]",
    "by_det(k)": "3/2 if k == 0 else det(identity(2) * by_det(k - 1))",
}


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("_table >= 0", "an array has 4,000,000 entries"),
        ("len(_table + 1) > 0", "an array has"),
        ("det(_table) == 0", "an array has"),
        ("len(_table @ _v) > 0", "an array has"),
        ("len([[i] for i in _v] @ [_v]) > 0", "an array has"),
        ("[_table for i in _v] >= 0", "an array has"),
        ("len([range(2000) for i in _v]) > 0", "too many steps"),
        ("len([_v + i for i in _v]) > 0", "too many steps"),
        ("len([_v[1:] for i in _v]) > 0", "too many steps"),
        ("all(sum(_v) > 0 for i in _v)", "too many steps"),
        ("all(i/1 in _v for i in _v)", "too many steps"),
        ("len(null_space([range(5000)])) > 0", "null space"),
        ("len(samples(20000, [1/2, 1/2])) > 0", "samples"),
        ("by_outer(40) > 0", "too large"),
        ("by_det(40) > 0", "too large"),
        ("len(inverse(identity(9) + _long)) > 0", "too large"),
        ("matrix_power(identity(2), _long) >= 0", "exponent"),
    ],
)
def test_oversized_computation_is_undecided(claim, reason):
    result = verify_tables(
        {"statement": {"let": LETS, "define": SQUARING, "claim": {"c": claim}}}, max_size=20_000
    )
    assert result.verdict == "undecided"
    assert reason in result.judgement.claims["c"].reason


def test_long_numbers_and_long_sums_keep_their_values():
    a, b = -(3**30_000) - 1, 7**9000 * 6
    lets = {"_a": "-3^30000 - 1", "_b": "7^9000 * 6"}
    assert evaluate_expression("[_a // _b, _a % _b, gcd(_a, _b), lcm(_a, _b), (-3)^70001]", let=lets) == (
        (a // b, a % b, math.gcd(a, b), math.lcm(a, b), (-3) ** 70001)
    )
    assert evaluate_expression("[gcd([]), lcm([]), lcm([-4]), lcm(0, 3), len(product([1, 2], []))]") == (
        0,
        1,
        4,
        0,
        0,
    )
    assert evaluate_expression("distinct([(5 - k) % 4 / 2 for k in range(30000)])") == (
        fmpq(1, 2),
        0,
        fmpq(3, 2),
        1,
    )
    harmonic = fmpq(*sum(Fraction(1, k) for k in range(1, 1100)).as_integer_ratio())
    assert evaluate_expression("sum(1/k for k in range(1, 1100))") == harmonic
    assert evaluate_expression("[1/k for k in range(1, 30000)] @ range(1, 30000)") == 29_999


def test_huge_value_is_abbreviated_and_omitted_from_json():
    lets = {"a0": "1"} | {f"a{k + 1}": f"[a{k}, a{k}]" for k in range(40)}
    values = verify_tables({"statement": {"let": lets}}).values
    assert len(format_value(values["a40"])) < 300
    assert serialize_values({name: values[name] for name in ("a1", "a40")}) == {"a1": ["1", "1"]}


@pytest.mark.parametrize("form", ["({0}, {0})", "[{0}]"])
def test_type_size_is_limited(form):
    lets = {"a0": "1"} | {f"a{k + 1}": form.format(f"a{k}") for k in range(100)}
    with pytest.raises(InputError, match="nested 64 deep"):
        verify_tables({"statement": {"let": lets}})


def test_an_integer_is_looked_up_without_a_pass_over_the_list():
    lets = {"_rows": "[range(0, 30000, 2), range(0, 30000, 3)]"}
    assert evaluate_expression("[sum(i in row for i in range(30000)) for row in _rows]", let=lets) == (
        15_000,
        10_000,
    )


def test_filters_count_as_nesting():
    with pytest.raises(InputError, match="nested more than"):
        evaluate_expression(f"[i for i in [1] {' if True' * 3000}]")


def test_call_with_an_irrational_argument_is_memoized():
    define = {"f(k, x)": "x if k < 1 else f(k - 1/2, x) + f(k - 1, x)"}
    assert evaluate_expression("f(40, exp(1)) > 0", define=define) is True

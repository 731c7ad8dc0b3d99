"""`x in [a, b]` is an interval test, or an error that shows both spellings."""

import itertools
import math
import re
from fractions import Fraction

import pytest

import exactcheck as ec
from exactcheck.errors import InputError
from tests.support.statements import evaluate_expression, verify_tables

ENDS = {"-inf": -math.inf, "0": 0, "1/2": Fraction(1, 2), "1": 1, "inf": math.inf}
TABLES = {
    "given": {"p": "real", "k": "nat", "v": "vector(2)", "ks": "nat_vector(2)"},
    "let": {"unit": "[0, 1]", "alias": "unit", "box": "[[2, 3], unit]"},
    "define": {"ball(c)": "[c - 1, c + 1]"},
    "instance": {"p": "1/2", "k": 2, "v": ["1/2", 1], "ks": [0, 2]},
}


@pytest.mark.parametrize(("opening", "closing"), list(itertools.product("[(", "])")))
def test_interval_tests_agree_with_fraction_comparisons(opening, closing):
    for (low, high), text in itertools.product(itertools.combinations(ENDS, 2), ENDS):
        x = ENDS[text]
        is_above = ENDS[low] < x or (opening == "[" and ENDS[low] == x)
        expected = is_above and (x < ENDS[high] or (closing == "]" and x == ENDS[high]))
        tests = ", ".join(f"x {word} {opening}{low}, {high}{closing}" for word in ("in", "∈", "not in", "∉"))
        actual = evaluate_expression(f"[{tests}]", given={"x": "real in [-inf, inf]"}, instance={"x": text})
        assert actual == (expected, expected, not expected, not expected), (low, text, high)


@pytest.mark.parametrize(
    "formula",
    [
        "p in ([0, 1]) and p in [0, 1,] and p + 1 in (1, k) and sum(x in (0, 1) for x in v) == 1",
        "k in [0, 3) and k not in [0, 2) and k in (1, 3] and k in (0, inf) and k in [-inf, 3]",
        "v in [0, 1] and not v in [0, 1) and [v, v] in (0, 1] and ks in [0, 3) and v in (0 * v, v]",
        "p not in {0, 1} and k in {2, 5} and p not in [0, 1, 2] and p not in [1] and p in v and k in ks",
        "k not in unit and p in concat([p], unit) and v in {v, -v}",
        "'a' in ['a', 'b'] and (k, 1) in [(2, 1), (0, 0)] and True in [True, False]",
        "[x for x in [0, 1]] == [0, 1] == [x for x in (0, 1)] and len([s for s ∈ ['a', 'b']]) == 2",
    ],
)
def test_unambiguous_memberships(formula):
    assert evaluate_expression(formula, **TABLES) is True


@pytest.mark.parametrize(
    ("formula", "interval", "members", "values"),
    [
        ("k in [0, 5]", "0 <= k <= 5", "k in {0, 5}", (True, False)),
        ("k + 1 ∉ (0, 5)", "not 0 < k + 1 < 5", "k + 1 not in {0, 5}", (False, True)),
        ("k in [0, 5 if p > 0 else 1]", "0 <= k <= (5 if p > 0 else 1)",
         "k in {0, 5 if p > 0 else 1}", (True, False)),
        ("v in [-v, 2 * v]", "-v <= v <= 2 * v", "v in {-v, 2 * v}", (True, False)),
        ("2 * p in [1, -1]", "1 <= 2 * p <= -1", "2 * p in {1, -1}", (False, True)),
        ("p in alias", "alias[0] <= p <= alias[1]", "any(p == entry for entry in alias)", (True, False)),
        ("p in ball(0)", "ball(0)[0] <= p <= ball(0)[1]",
         "any(p == entry for entry in ball(0))", (True, False)),
        ("p in p + [-1, 1]", "(p + [-1, 1])[0] <= p <= (p + [-1, 1])[1]",
         "any(p == entry for entry in (p + [-1, 1]))", (True, False)),
        ("p not in box[1]", "not box[1][0] <= p <= box[1][1]",
         "not any(p == entry for entry in box[1])", (False, True)),
    ],
)  # fmt: skip
def test_ambiguous_membership_is_refused_with_two_working_spellings(formula, interval, members, values):
    message = f"write `{interval}` for the interval, or `{members}` for the two values"
    with pytest.raises(InputError, match=re.escape(message)):
        evaluate_expression(formula, **TABLES)
    assert evaluate_expression(f"[{interval}, {members}]", **TABLES) == values


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("all(x >= 0 for x ∈ [0, 1])", "`real in [0, 1]` for the interval, or write `in [0, 1]`"),
        ("all(x >= 0 for x in [0, 1))", "brackets do not match"),
        ("(0, 1]", "brackets do not match"),
        ("p in [0, 1) + 1", "brackets do not match"),
        ("p in [0, 1, 2)", "expected `,` or `]`"),
        ("0 < p in [0, 1]", "cannot be chained"),
        ("v not in [0, 1]", "ambiguous for a list"),
        ("ks in [0, 5]", "`0 <= ks <= 5` for the interval"),
        ("'a' in ['a', 'b')", "cannot compare"),
    ],
)
def test_misplaced_interval_is_an_input_error(formula, message):
    with pytest.raises(InputError, match=re.escape(message)):
        evaluate_expression(formula, **TABLES)


INDIRECT_TABLES = TABLES | {
    "define": {
        "inside(x, I)": "x in I",
        "forward(I, x)": "inside(x, I)",
        "get_first(xs)": "xs[0]",
        "rotate(n, I, J)": "inside(p, I) if n == 0 else rotate(n - 1, J, I)",
        "grow(n)": "[0, 1] if n == 0 else 2 * grow(n - 1)",
    }
}


@pytest.mark.parametrize(
    "formula",
    [
        "inside(p, [0, 1])",
        "inside(p, v) or forward((0, 1), p)",
        "rotate(1, v, unit)",
        "p in grow(2)",
        "p in get_first(box)",
        "all(p in I for I in [[0, 1]])",
        "any(True for I in box[1:] if p in I)",
        "all(x in I for x, I in zip(v, box))",
        "all(p in I for i, I in [(0, (0, 1))])",
        "p in [[c, c + 1] for c in ks][0]",
        "p in ({bounds: [0, 1], size: 2}).bounds",
        "p in concat(box, box)[2]",
        "p in sorted([k, 0])",
    ],
)
def test_pair_that_flows_into_a_membership_test_is_refused(formula):
    with pytest.raises(InputError, match="is not an interval"):
        evaluate_expression(formula, **INDIRECT_TABLES)


@pytest.mark.parametrize(
    "formula",
    [
        "inside(p, v) and inside(p, [0, p, 1]) and inside(k, [2, 3]) and get_first(unit) == 0",
        "all(p in I for I in [v, v]) and all(p in I for I in [[0, p, 1]]) and all(I != v for I in box)",
        "p in [x / 2 for x in unit] and p in [I[1] / 2 for I in box] and p in [[1, 0], [0, 1]] @ v",
        "all(p in unit for unit in [v]) and inside('a', ['a', 'b'])",
    ],
)
def test_list_that_is_not_a_pair_stays_a_membership_test(formula):
    assert evaluate_expression(formula, **INDIRECT_TABLES) is True


def test_indirect_interval_is_located_at_its_membership_test():
    with pytest.raises(InputError, match=r"define\.inside: `I` can be a list of two values"):
        ec.Statement(
            given={"p": "real"},
            define={"inside(x, I)": "x in I"},
            assume={"range": "inside(p, [0, 1])"},
            claim={"small": "p * (1 - p) <= 1/100"},
        )


def test_interval_is_read_in_every_table():
    statement = {
        "constants": {"c": "2 if 1/2 in [0, 1] else 0"},
        "given": {"p": "real where p in (0, 1)"},
        "define": {"is_inside(x)": "x in (0, 1]", "unused(x)": "x in [0, 1]"},
        "let": {"inside": "p in [0, 1)"},
        "assume": {"probability": "p ∈ [0, 1]"},
        "claim": {"all": "c == 2 and inside and is_inside(p)", "exists": {"proved_by": "p in (0, c)"}},
    }
    assert verify_tables({"statement": statement, "instance": {"p": "1/2"}}).verdict == "holds"
    with pytest.raises(InputError, match="p must satisfy"):
        verify_tables({"statement": statement, "instance": {"p": 1}})


@pytest.mark.parametrize(
    ("hypothesis", "claim", "verdict"),
    [
        ("p ∈ [0, 1]", "p * (1 - p) <= 1/100", "refuted"),
        ("p in (0, 1)", "p^2 == p", "refuted"),
        ("p ∉ (0, 1)", "p^2 > p", "refuted"),
        ("p ∈ [0, 1]", "p * (1 - p) in [0, 1/4]", "proved"),
        ("p in (1, inf)", "1/p in (0, 1)", "proved"),
        ("p in {0, 1}", "p^2 == p", "proved"),
    ],
)
def test_prove_and_search_read_intervals(hypothesis, claim, verdict):
    statement = ec.Statement(given={"p": "real"}, assume={"range": hypothesis}, claim={"it": claim})
    assert ec.prove(statement).verdict == verdict
    assert ec.search(statement, tries=300).verdict == verdict.replace("proved", "not_refuted")

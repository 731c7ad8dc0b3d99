"""Operators under `semantics = "lean"`, against Lean's own `Nat`, `Int` and `Rat`."""

import itertools
import subprocess

import pytest

import exactcheck as ec
from exactcheck.errors import InputError
from tests.support.lean import require_lean
from tests.support.statements import evaluate_expression

OPERANDS = {
    "Nat": ("nat", ["0", "1", "2", "7"]),
    "Int": ("int", ["-7", "-4", "-2", "-1", "0", "1", "2", "7", "-100000000000000000000"]),
    "Rat": ("real", ["-7/2", "-1", "0", "1/3", "2"]),
    "Exponent": ("int", ["-3", "-2", "0", "1", "2"]),
}
SHARED = ["a + b", "a * b", "a = b", "a ≠ b", "a < b", "a ≤ b", "a > b", "a ≥ b"]
EXTREMA = [("max(a, b)", "max a b"), ("min(a, b)", "min a b")]
DIVISIONS = [
    ("a // b", "a / b"), ("a % b", "a % b"), ("a // b * b + a % b", "a / b * b + a % b"),
    ("a // 2 % 3", "a / 2 % 3"), ("a // 0", "a / 0"), ("a % 0", "a % 0"),
    ("a % b // (a // b)", "a % b / (a / b)"),
]  # fmt: skip
#: The types of `a` and `b`, and each term in our syntax and in Lean's.
TERMS = {
    ("Nat", "Nat"): [*DIVISIONS, ("max(a - b, 0)", "a - b"), ("a ^ b", "a ^ b")],
    ("Int", "Int"): [
        *DIVISIONS, ("a - b", "a - b"), ("-a // -b", "-a / -b"), ("-a % -3", "-a % -3"), ("-a ^ 2", "-a ^ 2"),
        ("a // (b - 1)", "a / (b - 1)"), ("a // (2 * b / 2)", "a / (2 * b / 2)"), ("abs(a)", "a.natAbs"),
        ("sign(a)", "a.sign"), ("gcd(a, b)", "a.gcd b"), ("lcm(a, b)", "a.lcm b"),
    ],
    ("Rat", "Rat"): [
        ("a - b", "a - b"), ("a / b", "a / b"), ("a / b / a", "a / b / a"), ("floor(a / b)", "(a / b).floor"),
        ("ceil(a / b)", "(a / b).ceil"), ("abs(a)", "a.abs"),
    ],
    ("Int", "Nat"): [("a // b", "a / b"), ("a % b", "a % b"), ("a ^ b", "a ^ b")],
    ("Rat", "Exponent"): [("a ^ b", "a ^ b")],
}  # fmt: skip


def test_every_operator_agrees_with_lean(tmp_path):
    commands, actual = [], []
    for types, terms in TERMS.items():
        if types[0] == types[1]:
            terms = [*terms, *EXTREMA, *((x, x if x[2] in "+*" else f"decide ({x})") for x in SHARED)]
        (a_type, a_values), (b_type, b_values) = (OPERANDS[name] for name in types)
        a_lean, b_lean = (name.replace("Exponent", "Int") for name in types)
        printed = ", ".join(f"toString ({term})" for _, term in terms)
        commands.append(
            f"#eval [{', '.join(a_values)}].forM fun (a : {a_lean}) => "
            f"[{', '.join(b_values)}].forM fun (b : {b_lean}) => [{printed}].forM IO.println"
        )
        for a, b in itertools.product(a_values, b_values):
            tables = {"semantics": "lean", "given": {"a": a_type, "b": b_type}, "instance": {"a": a, "b": b}}
            values = evaluate_expression(f"({', '.join(term for term, _ in terms)},)", **tables)
            actual += [(term, a, b, str(x).lower()) for (term, _), x in zip(terms, values, strict=True)]
    (tmp_path / "Operators.lean").write_text("\n".join(commands), encoding="utf-8")
    lean = subprocess.run([require_lean(), "Operators.lean"], cwd=tmp_path, capture_output=True, text=True)
    assert lean.returncode == 0, lean.stdout
    expected = [(*row[:3], line) for row, line in zip(actual, lean.stdout.splitlines(), strict=True)]
    assert actual == expected


def test_division_is_euclidean_only_under_lean_semantics():
    terms = "[13 // 4, 13 // -4, -13 // 4, -13 // -4, 13 % 4, 13 % -4, -13 % 4, -13 % -4]"
    assert evaluate_expression(terms, semantics="lean") == (3, -3, -4, 4, 1, 1, 3, 3)
    assert evaluate_expression(terms) == (3, -4, -4, 3, 1, -3, 3, -1)


def test_users_abs_and_sign_do_not_change_division():
    assert evaluate_expression(
        "[7 // -2, 7 % -2]", semantics="lean", define={"abs(x)": "5", "sign(x)": "5"}
    ) == (-3, 1)


@pytest.mark.parametrize(("semantics", "verdict"), [("lean", "proved"), ("strict", "refuted")])
def test_prove_and_search_use_the_same_remainder(semantics, verdict):
    tables = {"given": {"a": "int in [-3, 3]", "b": "int in [-3, 0)"}, "claim": {"nonnegative": "a % b >= 0"}}
    case = {"statement": tables | {"semantics": semantics}}
    assert ec.prove(case).verdict == verdict
    assert ec.search(case, tries=200).verdict == verdict.replace("proved", "not_refuted")


def test_deeply_nested_divisors_are_refused():
    with pytest.raises(InputError, match="name it with `let`"):
        evaluate_expression("7 // (" * 30 + "-1" + ")" * 30, semantics="lean")

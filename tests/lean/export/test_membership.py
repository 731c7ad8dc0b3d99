"""A declared type becomes a hypothesis that admits its members and nothing else."""

import pytest

from exactcheck.language import tree
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.lean.export.lowering import Lowering
from exactcheck.lean.export.membership import make_membership_formula
from exactcheck.lean.export.primitives import WitnessRecorder
from exactcheck.solvers import find_witness
from tests.support.lean import export_theorem
from tests.support.statements import evaluate_expression, verify_tables

ONE, TWO = "mdp([[[1]]], [[0]])", "mdp([[[1], [1]]], [[0, 0]])"
#: A member, and then values that are not.
TYPES = {
    "nat": ("1", "-1"),
    "nat in [-2, 2]": ("0", "-1", "3"),
    "int in (-1, 3)": ("2", "3", "-1"),
    "real in [1/2, inf)": ("1/2", "0"),
    "real in (-inf, inf]": ("inf", "-inf"),
    "nat in [0, inf]": ("inf", "1/2", "-1"),
    "rational": ("1/3", "sqrt(2)"),
    "vector(2) in [0, 1]": ("[0, 1]", "[0]", "[0, 2]"),
    "distribution(2)": ("[1, 0]", "[2, -1]", "[1, 1]"),
    "subset(3)": ("[0, 2]", "[2, 0]", "[1, 1]", "[3]"),
    "nonempty_list(int)": ("[0]", "[]"),
    "matrix": ("[[1], [2]]", "[[1], []]"),
    "symmetric_matrix(2)": ("[[1, 2], [2, 1]]", "[[1, 2], [3, 1]]"),
    "psd_matrix(1)": ("[[0]]", "[[-1]]"),
    "pd_matrix(1)": ("[[1]]", "[[0]]"),
    "[nat in [0, x] for x in range(2)]": ("[0, 1]", "[1, 1]", "[0]"),
    "record(x: nat, w: vector(x))": ("{x: 1, w: [5]}", "{x: 2, w: [5]}"),
    "one_of('a', 'b')": ("'a'", "'c'"),
    "mdp(1, 2)": (TWO, ONE),
    f"mdp_like({ONE})": (ONE, TWO),
    "mdp_sequence": (f"[{ONE}, {ONE}]", f"[{ONE}, {TWO}]", "[]"),
    f"policy({TWO})": ("[1]", "[2]", "[0, 0]"),
    f"stochastic_policy({TWO})": ("[[1/2, 1/2]]", "[[1]]", "[[1, 1]]"),
}


def parse_instance_value(text):
    return {"'a'": "a", "{x: 1, w: [5]}": {"x": 1, "w": [5]}}.get(text, text)


@pytest.mark.parametrize("domain", TYPES)
def test_formula_accepts_members_and_rejects_others(domain):
    member, *others = TYPES[domain]
    statement = verify_tables(
        {"statement": {"given": {"y": domain}}, "instance": {"y": parse_instance_value(member)}}
    ).case.statement
    variable = tree.Name("y", "variable", text="y", type=statement.declarations.variables["y"])
    formula = make_membership_formula(
        Lowering(WitnessRecorder().list_functions()), statement.variables["y"].domain, variable
    )
    truths = [
        Evaluator(statement, {"y": evaluate_expression(x)}, Context(find_witness)).evaluate(formula)
        for x in TYPES[domain]
    ]
    assert truths == [True, *[False] * len(others)]


def test_lean_proves_each_membership(prelude):
    given = {f"y{index}": domain for index, domain in enumerate(TYPES)}
    instance = {name: parse_instance_value(TYPES[domain][0]) for name, domain in given.items()}
    assert (
        prelude.compile_statement(export_theorem({"statement": {"given": given}, "instance": instance}).text)
        == ""
    )

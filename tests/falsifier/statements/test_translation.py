"""The SMT translation agrees with the evaluator: z3's solutions are counterexamples without repair."""

import pytest
from flint import fmpq

from exactcheck.falsifier.engine.sampling import SamplingProfile
from exactcheck.falsifier.engine.slots import SlotKind
from exactcheck.falsifier.engine.smt import SmtQuery
from tests.support.searches import create_state, make_case

XY = {"x": "real", "y": "real"}
WITH_POLICY = {"M": "mdp(2, 2)", "pi": "policy(M)"}


def check_solutions(case):
    """For z3's exact solution, if there is one, return whether it is a counterexample."""
    state = create_state(case)
    state.allows_irrationals, state.profile = True, SamplingProfile(2, 2, (fmpq(1), fmpq(2)), 2)
    start = state.space.generate_candidate(state.create_generator())
    slots = [x for x in state.list_slots(start) if x.kind is SlotKind.NUMBER and x.path[0] != "pi"]
    slots += [x for x in state.list_slots(start) if x.kind is SlotKind.DISTRIBUTION and x.path[0] != "M"]
    query = SmtQuery(state, start, slots)
    solutions = [] if query.script.is_false else query.find_solutions(10**7, 60)[0]
    return [state.evaluate_edits(start, edits).is_counterexample for edits in solutions[-1:]]


@pytest.mark.parametrize(
    "case",
    [
        make_case(XY, "x * y != 391", ["x - y == 6"]),
        make_case(XY, "max(x, y, 3) - abs(x - y) != 17 or x == y"),
        make_case(XY, "(x if x > y else -y) != 41 or x > y"),
        make_case(XY, "sqrt(x) + 1 / y != 12", ["y == 1/5"]),
        make_case(XY, "x / (y - 77) != 0 or x == 0", semantics="lean"),
        make_case(XY, "sum(z > 50 for z in [x, y]) != 2 or floor(x) != 88"),
        make_case(XY, "not any(z == 99 for z in [x, y] if z > x)"),
        make_case(XY, "iff(x > 100, y > 100) or x + y not in [500, 600]"),
        make_case(XY, "ceil(x) != 73 or sign(y - 500) != 1"),
        make_case({"A": "psd_matrix(2)"}, "is_psd(A[0][1], 1) != 41", define={"is_psd(a, b)": "a + b"}),
        make_case(XY, "x^2 + y^2 != 3", ["x == y"]),
        make_case({"n": "nat"}, "n % 101 != 17 or n // 103 != 40"),
        make_case({"p": "distribution(3)"}, "p @ [0, 7, 100] != 13"),
        make_case({"A": "psd_matrix(2)"}, "det(A) != 35 or inverse(A)[0][1] != 1"),
        make_case(WITH_POLICY, "policy_value(M, pi, 1/2) != [31, 57]"),
        make_case({"x": "real"}, "f(4) != 1000", define={"f(k)": "x if k == 0 else max(2 * f(k - 1), k)"}),
    ],
    ids=lambda case: case.statement.source.claim["claim"],
)
def test_solution_is_a_counterexample(case):
    assert check_solutions(case) == [True]


@pytest.mark.parametrize(
    "case",
    [
        make_case(XY, "x^2 + y^2 >= 2 * x * y"),
        make_case(XY, "x / x == 1"),
        make_case({"x": "real in (0, 1)", "y": "real in [0, x]"}, "y < 1"),
        make_case({"A": "psd_matrix(2)"}, "trace(A) >= 2 * A[1][0]"),
        make_case(WITH_POLICY, "policy_value(M, pi, 1/2) <= 2", ["M.r <= 1"]),
    ],
    ids=lambda case: case.statement.source.claim["claim"],
)
def test_true_statement_has_no_solution(case):
    assert check_solutions(case) == []

from flint import fmpq

from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.audit import audit_case
from exactcheck.report.audit import serialize_audit
from tests.support.searches import make_case


def run_audit(case, tries=300):
    return audit_case(case, Budget(tries=tries, workers=0))


def test_needed_hypotheses_an_example_and_the_tightest_instance():
    assume = {"low": "x >= 0", "high": "x <= y", "idle": "y != 17"}
    audit = run_audit(make_case({"x": "real", "y": "real"}, "x^2 <= y^2", assume))
    assert serialize_audit(audit)["hypotheses"] == {"low": "needed", "high": "needed", "idle": "unknown"}
    x, y = audit.needed["low"].evaluator.variables.values()
    assert x < 0 and x <= y and x * x > y * y
    x, y = audit.example.evaluator.variables.values()
    assert 0 < x <= y and not audit.is_example_trivial
    x, y = audit.search.tightest["claim"].evaluator.variables.values()
    assert x == y > 0


def test_a_counterexample_that_meets_a_hypothesis_does_not_show_it_needed():
    audit = run_audit(make_case({"x": "real"}, "x > 0", {"small": "x < 1"}))
    assert (audit.verdict, audit.needed["small"]) == ("refuted", None)


def test_hypotheses_that_only_zero_satisfies_give_a_trivial_example():
    audit = run_audit(make_case({"x": "real"}, "x <= 1", ["x >= 0", "x <= 0"]))
    assert (audit.verdict, audit.is_example_trivial) == ("not_refuted", True)


def test_bounds_on_constants_approach_the_exact_values():
    given = {"x": "real in [1, 2]"}
    bounds = run_audit(make_case(given, "a * x <= x^2 <= b * x", constants={"a": "1/10", "b": 10})).bounds
    assert 1 < bounds["a"]["down_to"].evaluator.variables["a"] < fmpq(11, 10)
    assert fmpq(19, 10) < bounds["b"]["up_to"].evaluator.variables["b"] < 2
    assert (list(bounds["a"]), list(bounds["b"])) == (["down_to"], ["up_to"])

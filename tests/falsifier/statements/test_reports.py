"""A search or audit report states only what was established."""

from fractions import Fraction

import pytest

import exactcheck as ec
from exactcheck.errors import UndecidedError, UnsupportedError
from exactcheck.runtime.watchdog import Watchdog

EXHAUSTIVE = "These are all the instances there are."


def search_claim(
    given, claim, assume=None, instance=None, *, command=ec.search, tries=200, functions=(), **tables
):
    statement = {"given": given, "assume": assume or {}, "claim": {"claim": claim}, **tables}
    return command({"statement": statement}, instance, tries=tries, functions=functions)


@pytest.mark.parametrize(
    ("domain", "members"),
    [
        ("nat in [0, 3 + exp(-20))", [0, 1, 2, 3]),
        ("nat in [3, 3 + exp(-20))", [3]),
        ("int in (-2 - exp(-20), 0)", [-2, -1]),
        ("int in [exp(-200), 2 - exp(-200)]", [1]),
        ("int in (10^9 - sqrt(2), 10^9 + sqrt(2))", [10**9 - 1, 10**9, 10**9 + 1]),
    ],
)
def test_irrational_bounds_keep_every_integer(domain, members):
    result = search_claim({"n": domain}, "n == n")
    assert (result.data["tried"], result.data["exhaustive"]) == (len(members), True)
    for member in members:
        assert search_claim({"n": domain}, f"n != {member}").instance == {"n": member}


@pytest.mark.parametrize("domain", ["real in [3, 3 + exp(-20))", "real in (sqrt(2), sqrt(2) + exp(-60))"])
def test_narrow_real_interval_is_sampled(domain):
    assert search_claim({"x": domain}, "x < 1").verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        {"proved_by": "n < 4", "refuted_by": "n > 9"},
        "n < 4 or sum(k for k in range(10^12)) > 0",
    ],
)
def test_undecided_instance_prevents_exhaustiveness(claim):
    result = search_claim({"n": "nat in [0, 4]"}, claim)
    assert (result.verdict, result.data["undecided"], result.data["exhaustive"]) == ("not_refuted", 1, False)
    assert EXHAUSTIVE not in result.report


def test_undefined_claim_does_not_hide_an_undecided_one():
    claims = {"undefined": "1 / n > 0", "undecided": "n > 0 or sum(k for k in range(10^12)) > 0"}
    result = ec.search({"statement": {"given": {"n": "nat in [0, 4]"}, "claim": claims}}, tries=50)
    assert (result.data["undecided"], result.data["exhaustive"]) == (1, False)


@pytest.mark.parametrize(
    ("given", "hypothesis", "instance"),
    [
        ({"x": "nat in [0, 9]"}, "x * x == 2", None),
        ({"x": "real in (1, 1]"}, "True", None),
        ({"x": "nat in (sqrt(2), sqrt(3))"}, "True", None),
        ({"x": "real", "y": "real"}, "y > 0", {"y": 0}),
    ],
)
def test_established_vacuity_is_reported(given, hypothesis, instance):
    assert search_claim(given, "x > 5", {"h": hypothesis}, instance).verdict == "vacuous"


@pytest.mark.parametrize(
    ("domain", "hypothesis"),
    [
        ("nat", "x > 10^9 and is_prime(x) and 2^20 % 1000 == x % 1000 - 1 and x % 7919 == 1"),
        ("real", "exp(x) == 3 + x"),
        ("real in [sqrt(2), sqrt(2)]", "True"),
        ("real in [inf, inf]", "True"),
        ("nat in [0, 10^6]", "(x * 7919) % 1000003 == 5"),
    ],
)
def test_satisfiable_hypotheses_are_not_vacuous(domain, hypothesis):
    result = search_claim({"x": domain}, "x == x", {"h": hypothesis}, tries=40)
    assert (result.verdict, result.data["valid"]) == ("undecided", 0)


def test_unsupported_operation_is_named():
    @ec.function("only_zero(x: real) -> real")
    def only_zero(x):
        if x:
            raise UnsupportedError("only 0 is supported")
        return x

    result = search_claim({"x": "real"}, "only_zero(x) <= 0", functions=[only_zero])
    assert result.verdict == "undecided"
    assert ["only_zero(x)" in name for name in result.data["unsupported"]] == [True]
    assert "unsupported operation: only 0 is supported, in `only_zero(x)`" in result.report


def test_softmax_policy_is_not_reported_as_unrefuted():
    policies = {
        "softmax": "[[exp(x) / sum(exp(y) for y in row) for x in row] for row in theta]",
        "uniform": "[[1 / len(row) for x in row] for row in theta]",
    }
    claim = "policy_value(M, softmax, 1/2)[0] <= policy_value(M, uniform, 1/2)[0]"
    result = search_claim({"M": "mdp", "theta": "table(M)"}, claim, let=policies, tries=300)
    assert result.verdict == "undecided"
    assert any("policy_value" in name for name in result.data["unsupported"])


def test_mostly_undecided_search_is_undecided():
    assert (
        search_claim({"n": "nat in [0, 9]"}, "n == 0 or sum(k for k in range(10^12)) > 0").verdict
        == "undecided"
    )


def audit_constant(claim, **options):
    given, constants = {"x": "real in [0, 1]"}, {"c": {"type": "real", "default": 2}}
    return search_claim(given, claim, constants=constants, command=ec.audit, **options).data["bounds"]["c"]


@pytest.mark.parametrize("call_limit", range(2, 70, 4))
def test_timeout_is_not_reported_as_refuted_throughout(monkeypatch, call_limit):
    """The claim holds for c >= 1. The deadline passes after `call_limit` evaluations that violate it."""
    violations = []

    @ec.function("record(x: real, c: real) -> real")
    def record(x, c):
        violations.extend([c] * (x > c))
        return x

    def expire(watchdog):
        return 0 if len(violations) >= call_limit else 100

    for cls in (Watchdog, *Watchdog.__subclasses__()):
        monkeypatch.setattr(cls, "seconds_left", property(expire))
    bounds = audit_constant("record(x, c) <= c", functions=[record], tries=80)
    assert list(bounds) in (["up_to"], ["at"])
    assert all(Fraction(bound["value"]) < 1 for bound in bounds.values())


def test_undecided_value_is_not_a_bound():
    @ec.function("guard(c: real) -> real")
    def guard(c):
        if abs(c) > 3:
            raise UndecidedError(f"c = {c} is too large")
        return 0

    assert list(audit_constant("x + guard(c) < 0", functions=[guard])) == ["at"]
    assert list(audit_constant("x + 0 * c < 0")) == ["throughout"]


def test_audit_does_not_count_undecided_instances_as_satisfying_the_claim():
    claim = "n > 0 or sum(k for k in range(10^12)) > 0"
    result = search_claim({"n": "nat in [0, 9]"}, claim, {"positive": "n > 0"}, command=ec.audit)
    assert (
        "positive: unknown; 0 of 10 instances violated only this hypothesis, but no claim; 1 were undecided"
        in result.report
    )


def test_degenerate_counterexample_is_a_trivial_example():
    result = search_claim({"x": "real"}, "x > 0", {"zero": "x == 0"}, command=ec.audit)
    assert (result.data["example"], result.data["example_is_trivial"]) == ({"x": "0"}, True)

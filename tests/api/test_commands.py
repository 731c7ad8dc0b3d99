import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import exactcheck as ec

BOUNDED = ec.Statement(
    given={"M": "mdp", "gamma": "real in (0, 1)"},
    constants={"c": 1.0},
    let={"V": "optimal_value(M, gamma)"},
    assume={"unit": "all(0 <= x <= 1 for row in M.r for x in row)"},
    claim={"bounded": "max(V) <= c / (1 - gamma)"},
)


def make_instance(reward):
    return {"M": ec.MDP([[[1]]], [[reward]]), "gamma": 0.9}


def test_verdicts_values_and_pins():
    result = ec.verify(BOUNDED, make_instance(1))
    assert result and result.values == {"V": [10]} and result.instance["gamma"] == Fraction(9, 10)
    assert ec.verify(BOUNDED, make_instance(2)).verdict == "vacuous" and not ec.verify(
        BOUNDED, make_instance(2)
    )
    refuted = ec.verify(BOUNDED, make_instance(2), drop="unit")
    assert (refuted.verdict, refuted.hypotheses) == ("refuted", {"unit": "dropped"})
    assert "bounded" in str(refuted)
    assert not ec.verify(BOUNDED, make_instance(1), values={"V": np.array([10.5])})
    with pytest.raises(ec.InputError, match="gamma"):
        ec.verify(BOUNDED, make_instance(1) | {"gamma": 1})


def test_files_dicts_and_statements_agree(tmp_path):
    (tmp_path / "bounded.toml").write_text(BOUNDED.to_toml())
    given = {"M": {"P": np.ones((1, 1, 1)), "r": [[0.5]]}, "gamma": "1/2"}
    for subject in (tmp_path / "bounded.toml", str(tmp_path / "bounded.toml"), BOUNDED):
        assert ec.verify(subject, given).values == {"V": [1]}
    assert ec.verify({"statement": str(tmp_path / "bounded.toml"), "instance": given}).values == {"V": [1]}


def test_certificates(tmp_path):
    certificate = ec.verify(BOUNDED, make_instance(2), drop=["unit"]).certificate(tmp_path / "c.json")
    assert ec.check(certificate).verdict == ec.check(tmp_path / "c.json").verdict == "refuted"
    assert ec.check(certificate | {"verdict": "holds"}).verdict == "rejected"


def make_statement(declaration, implementation, claim="f(x) == f(x)"):
    function = ec.function(declaration)(implementation)
    return ec.Statement(given={"x": "real"}, claim={"it": claim}, functions=[function]), function


def test_a_certificate_depends_on_the_users_function():
    statement, function = make_statement("f(x: real) -> real", lambda x: 1 / Fraction(x), "f(x) > 1")
    certificate = ec.verify(statement, {"x": 0.5}).certificate()
    assert ec.check(certificate, functions=[function]).verdict == "holds"
    assert "depends on the user's functions f" in str(ec.check(certificate))
    assert ec.verify(statement, {"x": 0}).verdict == "undefined"


def test_a_users_function_divides_exactly():
    statement, _ = make_statement("f(x: real) -> real", lambda x: x / 3, "3 * f(x) == x")
    assert ec.verify(statement, {"x": 1})


@pytest.mark.parametrize(
    ("declaration", "implementation", "message"),
    [
        ("f(x: real) -> real", lambda x: math.sqrt(x), "returned the float"),
        ("f(x: real) -> vector", lambda x: np.ones(2), "returned the float"),
        ("f(x: real) -> nat", lambda x: -1, "violates its declaration"),
        ("f(x: real) -> bool", lambda x: 1, "does not allow"),
        ("f(x: real) -> real", lambda x: None, "must be a number"),
    ],
)
def test_a_users_function_result_is_validated(declaration, implementation, message):
    result = ec.verify(make_statement(declaration, implementation)[0], {"x": 2})
    assert result.verdict == "undefined" and message in str(result)


def test_invalid_declarations_are_rejected():
    for declaration, message in {
        "f(x: T) -> T": "definite type",
        "f(x: reel) -> real": "mean 'real'",
    }.items():
        with pytest.raises(ec.InputError, match=message):
            ec.function(declaration)


def test_search_audit_and_prove():
    assert ec.search(BOUNDED, tries=100).verdict == "not_refuted"
    result = ec.search(BOUNDED, {"gamma": 0.5}, drop="unit", tries=2000)
    assert result.verdict == "refuted" == ec.check(result.certificate()).verdict
    assert ec.verify(BOUNDED, result.instance, drop="unit").verdict == "refuted"
    assert ec.audit(BOUNDED, tries=300).hypotheses == {"unit": "needed"}
    proved = ec.prove(BOUNDED, {"M": ec.MDP([[[1]]], [[1]])})
    assert proved and ec.check(proved.certificate()).verdict == "proved"
    refuted = ec.prove(BOUNDED, {"M": ec.MDP([[[1]]], [[2]])}, drop="unit")
    assert refuted.verdict == "refuted" and 0 < refuted.instance["gamma"] < 1


def test_a_search_uses_the_users_function():
    statement, _ = make_statement("f(x: real) -> real", lambda x: x * x, "f(x) >= x")
    assert 0 < ec.search(statement, tries=2000).instance["x"] < 1


def test_a_closed_form():
    pieces = ec.solve(ec.MDP([[[1]]], [[3]]), "optimal_value(M, g)[0]", free={"g": "real in [0, 1)"}).value
    assert [piece["value"] for piece in pieces] == ["3/(1 - g)"]


def test_a_value_that_is_too_large_to_serialize_is_named_in_the_notes():
    lets = {
        "_row": "range(1000)",
        "_table": "[_row for k in _row]",
        "cube": "[_table for k in _row]",
        "one": "1",
    }
    result = ec.verify({"statement": {"let": lets}})
    assert result.values == {"one": 1}
    assert result.data["notes"] == ["Omitted from the values, as too large or undecided: cube."]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_exhausted_memory_raises_an_exception_and_leaves_the_interpreter_usable():
    script = """
import resource
import exactcheck as ec
resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
let = {"_x": "2^(3*10^6) / 1"}
try:
    ec.verify({"statement": {"let": let, "claim": {"it": "len([_x + i for i in range(10^5)]) > 0"}}})
except MemoryError:
    print("caught")
print(ec.verify({"statement": {"claim": {"it": "1 < 2"}}}).verdict)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert process.stdout.split() == ["caught", "holds"], process.stderr

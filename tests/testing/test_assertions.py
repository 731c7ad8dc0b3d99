import math
from fractions import Fraction

import numpy as np
import pytest

import exactcheck as ec
from exactcheck.testing import assert_close, assert_holds, assert_optimal, assert_refuted

pytest_plugins = ["pytester"]

# Staying earns 1 a step. Leaving earns nothing once, and then 2 a step.
M = ec.MDP([[{0: 1}, {1: 1}], [{1: 1}]], [[1, 0], [2]])


def test_close_values_pass():
    assert_close(np.array([[0.1, math.inf]]), [[Fraction(1, 10), math.inf]])
    assert_close({0: 1.1, 1: 2}, [1, 2], 0.1)
    assert_close(1.41421356, ec.sqrt(2), 1e-8)
    assert_close([1001], [1000], 1e-3, relative=True)


@pytest.mark.parametrize(
    ("theirs", "exact", "message"),
    [
        ([1.2, 2.5], [1, 2], r"state 1: got 2.5, .* the gap is 1/2.*2 of 2 entries"),
        ([[1, 2.10000000000001]], [[1, 2]], r"entry \[0\]\[1\]"),
        ([math.nan], [1], "got nan"),
        ([1e308], [math.inf], "the gap is inf"),
        ([-math.inf], [math.inf], "the gap is inf"),
        ([1], [1, 2], "expected 2 entries, got 1"),
        ([[1]], [1], "expected a number"),
        (1, [1], "expected 1 entries"),
    ],
)
def test_distant_values_fail(theirs, exact, message):
    with pytest.raises(AssertionError, match=message):
        assert_close(theirs, exact, 0.1)


@pytest.mark.parametrize(
    ("objective", "optimal", "suboptimal", "gap"),
    [
        ({"gamma": 0.9}, [1, 0], [0, 0], "8"),
        ({"gamma": 0.9}, [[0, 1], [1]], [[0.5, 0.5], [1]], "8/11"),
        ({"gamma": 0.9, "direction": "min"}, [0, 0], [1, 0], "8"),
        ({"average": True}, [1, 0], [0, 0], "1"),
        ({"horizon": 1}, [[0, 0]], [[1, 0]], "1"),
        ({"reach": [1]}, [1, 0], [0, 0], "1"),
        ({"until": {1}, "direction": "min"}, [1, 0], [0, 0], "inf"),
    ],
)
def test_optimality_under_each_objective(objective, optimal, suboptimal, gap):
    assert_optimal(M, np.array(optimal, dtype=object), **objective)
    with pytest.raises(AssertionError, match=rf"state 0: .* the gap is {gap}\b"):
        assert_optimal(M, suboptimal, **objective)


def test_ties_and_tolerances_pass():
    assert_optimal(M, [0, 0], 0.5)
    assert_optimal(M, [1, 0], 0.5)
    assert_optimal(M, [0, 0], 0.9, tol=8)
    with pytest.raises(ec.InputError, match="exactly one objective"):
        assert_optimal(M, [0, 0])


def test_only_the_asserted_verdict_passes():
    statement = ec.Statement(
        given={"x": "real"}, assume={"a": "x >= 0"}, claim={"b": "1 / x < 2", "c": "x < 5"}
    )
    assert_holds(statement, {"x": 1})
    assert_refuted(statement, {"x": 0.5}, claims=["b"])
    for x, verdict in ((-1, "vacuous"), (0, "undefined")):
        for assertion in (assert_holds, assert_refuted):
            with pytest.raises(AssertionError, match=verdict):
                assertion(statement, {"x": x})
    with pytest.raises(AssertionError, match="c is not refuted"):
        assert_refuted(statement, {"x": 0.5}, claims=["c"])
    with pytest.raises(AssertionError, match="x are not confirmed"):
        assert_holds(statement, {"x": 1}, values={"x": 2})


def test_the_plugin_collects_cases(pytester):
    cases = pytester.mkdir("cases")
    (cases / "lemma.toml").write_text('[statement]\ngiven = {x = "real"}\nclaim = {positive = "x > 0"}')
    for name, rest in {"optimal": "instance.x = 1", "expected": 'instance.x = 0\nexpect = "refuted"'}.items():
        (cases / f"{name}.toml").write_text(f'statement = "lemma.toml"\n{rest}')
    (cases / "wrong.toml").write_text('statement = "lemma.toml"\ninstance.x = 0')
    (cases / "malformed.toml").write_text('statement = "lemma.toml"\ninstance.x = 1/3')
    pytester.makefile(".toml", ruff="line-length = 1")
    with_plugin = pytester.runpytest("-p", "exactcheck.testing.plugin")
    with_plugin.assert_outcomes(passed=2, failed=2)
    with_plugin.stdout.fnmatch_lines(["*put fractions in quotes*", "*refuted, but the case expects holds*"])
    pytester.runpytest().assert_outcomes()

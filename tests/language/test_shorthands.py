"""Type shorthands expand to trees that capture no name of the user."""

import re

import pytest

import exactcheck as ec
from exactcheck.errors import InputError
from tests.support.statements import verify_tables

MODEL = {"P": [[[1, 0], [0, 1]], [[0, 1]]], "r": [[0, 0], [0]]}


@pytest.mark.parametrize("declared", ["table(M, real in [0, _s])", "table(M) in [0, _s]"])
def test_range_refers_to_the_users_name(declared):
    statement = {"given": {"M": "mdp", "b": declared}, "let": {"_s": "5"}, "claim": {"low": "b[0][0] <= 0"}}
    assert (
        verify_tables({"statement": statement, "instance": {"M": MODEL, "b": [[5, 5], [5]]}}).verdict
        == "refuted"
    )
    assert ec.prove({"statement": statement, "instance": {"M": MODEL}}).verdict == "refuted"
    with pytest.raises(InputError, match=re.escape("b[1][0] is 6, outside [0, 5]")):
        verify_tables({"statement": statement, "instance": {"M": MODEL, "b": [[5, 5], [6]]}})


@pytest.mark.parametrize(
    ("shorthand", "valid", "invalid"),
    [
        ("policy", [1, 0], [0, 1]),
        ("stochastic_policy", [[0, 1], [1]], [[1], [0, 1]]),
        ("table", [[1, 2], [3]], [[1], [2, 3]]),
        ("transitions", MODEL["P"], [[[1], [1]], [[1]]]),
    ],
)
def test_model_may_have_any_name(shorthand, valid, invalid):
    statement = {"given": {"_s": "mdp", "x": f"{shorthand}(_s)"}}
    assert verify_tables({"statement": statement, "instance": {"_s": MODEL, "x": valid}}).verdict == "holds"
    with pytest.raises(InputError, match=r"instance: x\["):
        verify_tables({"statement": statement, "instance": {"_s": MODEL, "x": invalid}})


def test_loop_variable_of_a_shorthand_is_not_in_scope():
    with pytest.raises(InputError, match="unknown name '_s'") as failure:
        verify_tables({"statement": {"given": {"M": "mdp", "b": "table(M, real in [0, _s])"}}})
    assert "'_s '" not in str(failure.value)


def test_range_after_a_dependent_list_is_not_captured_by_its_loop():
    with pytest.raises(InputError, match="outside the loop over i"):
        verify_tables({"statement": {"given": {"i": "nat", "x": "[real for i in range(2)] in [0, i]"}}})


def test_registered_function_does_not_capture_a_generated_call():
    @ec.function("len(xs: vector) -> nat")
    def constant_length(xs):
        return 1

    @ec.function("indicator(condition: bool) -> nat")
    def constant_indicator(condition):
        return 7

    statement = ec.Statement(
        given={"M": "mdp", "s": "state(M)"},
        claim={"counted": "(s == 1) + 1 == 2"},
        functions=[constant_length, constant_indicator],
    )
    assert ec.verify(statement, {"M": MODEL, "s": 1}).verdict == "holds"

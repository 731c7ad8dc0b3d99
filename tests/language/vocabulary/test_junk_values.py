"""Under Lean semantics a built-in takes Mathlib's junk value, and stays undefined where Mathlib has none."""

import pytest

from exactcheck.errors import UndefinedError
from tests.support.statements import evaluate_expression


@pytest.mark.parametrize(
    "equation",
    [
        pytest.param("sqrt(-2) == 0", id="Real.sqrt_eq_zero_of_nonpos"),
        pytest.param("log(0) == 0", id="Real.log_zero"),
        pytest.param("log(-2) == log(2) and log(1 - exp(1)) == log(exp(1) - 1)", id="Real.log_abs"),
        pytest.param(
            "inverse([[1, 2], [2, 4]]) == [[0, 0], [0, 0]]", id="Matrix.nonsing_inv_apply_not_isUnit"
        ),
    ],
)
def test_junk_value_matches_mathlib_theorem(equation):
    assert evaluate_expression(equation, semantics="lean") is True


@pytest.mark.parametrize("call", ["sqrt(-inf)", "log(-inf)", "inverse([[1, 2]])", "inverse([[inf]])"])
def test_call_outside_mathlib_domain_stays_undefined(call):
    with pytest.raises(UndefinedError):
        evaluate_expression(call, semantics="lean")

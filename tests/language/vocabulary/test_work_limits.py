"""A short call that asks for unbounded work or memory is refused before the work starts."""

import pytest
from flint import fmpq

from tests.support.statements import evaluate_expression, verify_tables

LETS = {
    "_long": "2^(3*10^6)",
    "_shared": "[_long for i in range(1000)]",
    "_coin": "mdp([[[1/2, 1/2]], [[0, 1]]], [[1], [0]])",
    "_loop": "mdp([[[1]]], [[1]])",
    "_flip": "mdp([[[0, 1]], [[1, 0]]], [[1], [0]])",
    "_row": "[(7 * j * j + j) % 1009 for j in range(1200)]",
    "_dense": "[concat(_row[i:600], _row[:i]) for i in range(600)]",
    "_surds": "identity(300) + diag(replace([0 for i in range(300)], 0, sqrt(2)))",
    "_wide": "range(10^5)",
    "_uniform": "[1/10^5 for i in _wide]",
}
WORK, MEMORY, STEPS = "word operations", "bits of memory", "--max-size"


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("cumulative_reward(_loop, 10^12, 'max')", "steps of backward induction"),
        ("cumulative_reward(_coin, 10^12, 'min')", "steps of backward induction"),
        ("step_probability(_flip, [0], 10^12, 'max')", "steps of backward induction"),
        ("bounded_reach_probability(_coin, [1], _long, 'max')", "steps of backward induction"),
        ("finite_horizon_value(_loop, 10^12)", STEPS),
        ("range(_long, _long + 10^6)", MEMORY),
        ("prod([_long for i in _wide])", "too large"),
        ("root([2^10000 for i in range(1000)], 0)", WORK),
        ("outer(_shared, _shared)", MEMORY),
        ("kron([_shared], [_shared])", MEMORY),
        ("singular_values([_shared for i in range(1000)])", MEMORY),
        ("rank([[1/(10^9 + i) for i in _wide]])", MEMORY),
        ("inverse(_dense * 10^30)", WORK),
        ("characteristic_polynomial(_dense * 10^30)", WORK),
        ("matrix_power(identity(500), 2^1000)", WORK),
        ("lp_max(_shared, [_shared for i in range(1000)], _shared)", MEMORY),
        ("det(_surds)", WORK),
        ("is_psd(_surds)", WORK),
        ("eigenvalues(identity(60) + sqrt(2))", WORK),
        ("norm(_wide, 10^5)", WORK),
        ("l1_ball_max(_uniform, 1, _wide)", WORK),
        ("count_vectors(10^1000, _uniform)", "too large"),
        ("count_vectors(10^6, [1/sqrt(2), 1 - 1/sqrt(2)])", "blocks"),
        ("laplace_tail(64, _long)", "too large"),
        ("laplace_mass([_wide], [1])", STEPS),
        ("igw_normaliser(_wide, 1)", WORK),
        ("soft_threshold_svd([_wide], 1)", MEMORY),
        ("svd_coefficients([_wide], [_wide])", MEMORY),
        ("lsvi_ucb_regret([_loop], [[_wide]], [1], [[0]])", STEPS),
        ("exact_cpi(_loop, 1/2, [1], [[[1]]], [[1]], -1, 10^12)", "identical rounds"),
        ("evaluation_error_tail(_coin, [0, 0], 1/2, _long, 1/10)", WORK),
        ("erm_law([1/2, 1/2], [1/3, 1/3], _long, [[0], [1]])", "too large"),
        ("erm_law(_uniform, _uniform, 1, [[i] for i in range(1000)])", WORK),
    ],
)
def test_unbounded_call_is_undecided(call, reason):
    result = verify_tables({"statement": {"let": LETS, "claim": {"c": f"len([{call}]) == 1"}}})
    assert result.verdict == "undecided"
    assert reason in result.judgement.claims["c"].reason


def test_huge_step_bound_is_exact_once_the_values_reach_a_fixed_point():
    model = "mdp([[[0, 1, 0]], [[0, 0, 1]], [[0, 0, 1]]], [[1/3], [2], [0]])"
    assert evaluate_expression(f"cumulative_reward({model}, 10^12, 'max')") == (fmpq(7, 3), 2, 0)


def test_large_matrix_with_short_minors_is_accepted():
    assert evaluate_expression("trace(inverse(2 * identity(300)))") == 150

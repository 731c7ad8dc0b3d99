import math
from fractions import Fraction
from types import SimpleNamespace

import mdptoolbox.example
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings

import exactcheck as ec
from exactcheck import MDP
from exactcheck.testing import assert_optimal, strategies


def test_mdptoolbox_in_each_layout():
    P, R = mdptoolbox.example.forest(S=3, r1=4, r2=2, p=0.1)
    model = MDP.from_mdptoolbox(P, R)
    assert ec.optimal_value(model, 0.9) == [Fraction(x, 1000) for x in (26244, 29484, 33484)]
    assert MDP.from_mdptoolbox(*mdptoolbox.example.forest(is_sparse=True)) == model
    assert MDP.from_mdptoolbox(scipy.sparse.csr_array(np.vstack(P)), R) == model
    assert MDP.from_mdptoolbox(P, [1, 2, 3]).r == [[1, 1], [2, 2], [3, 3]]
    by_successor = np.broadcast_to(np.array([10.0, 20, 30]), (2, 3, 3))
    for rewards in (by_successor, [scipy.sparse.csr_matrix(x) for x in by_successor]):
        assert MDP.from_mdptoolbox(P, rewards).r == [[19, 10], [28, 10], [28, 10]]
    with pytest.raises(ec.InputError, match=r"P\[action\]\[state\]\[next\]"):
        MDP.from_mdptoolbox(P.transpose(1, 0, 2), R)
    with pytest.raises(ec.InputError, match=r"R\[0\] has 2 columns"):
        MDP.from_mdptoolbox(P, [scipy.sparse.csr_matrix(x[:, :2]) for x in by_successor])


@pytest.mark.parametrize("convert", [scipy.sparse.csr_array, scipy.sparse.coo_matrix, np.array])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_stacked_matrices(convert, dtype):
    P, R = mdptoolbox.example.forest(S=5)
    expected = MDP.from_mdptoolbox(P, R)
    stacked = convert(P.transpose(1, 0, 2).reshape(10, 5).astype(dtype))
    assert MDP.from_floats(stacked, R) == MDP.from_floats(stacked, R.ravel()) == MDP(stacked, R) == expected
    with pytest.raises(ec.InputError, match=r"shape \(7, 5\)"):
        MDP.from_floats(convert(np.ones((7, 5), dtype) / 5))


def test_a_large_stacked_matrix_is_never_made_dense(monkeypatch):
    monkeypatch.setattr(scipy.sparse.csr_array, "toarray", None)
    rows = np.arange(6000)
    M = MDP.from_floats(scipy.sparse.csr_array((np.ones(6000), (rows, (rows // 2 + rows % 2) % 3000))))
    assert (M.size, M.successors(7, 0), M.successors(7, 1)) == (3000, {7: 1}, {8: 1})


def test_quantecon_in_both_formulations():
    # Puterman's two-state example, with the second state's only action numbered 1.
    R, Q = np.array([[5, 10], [-np.inf, -1]]), np.array([[[0.5, 0.5], [0, 1]], [[0.5, 0.5], [0, 1]]])
    product = MDP.from_quantecon(SimpleNamespace(R=R, Q=Q, s_indices=None))
    sparse = scipy.sparse.csr_matrix([[0, 1], [0, 1], [0.5, 0.5]])
    pairs = SimpleNamespace(R=[-1, 10, 5], Q=sparse, s_indices=[1, 0, 0], a_indices=[1, 1, 0])
    assert MDP.from_quantecon(pairs) == product
    assert ec.optimal_value(product, 0.95) == [Fraction(-60, 7), -20]
    assert_optimal(product, product.policy_from_source([0, 1]), 0.95)
    with pytest.raises(ec.InputError, match="action 0 is not feasible in state 1"):
        product.policy_from_source([0, 0])


# Action 0 is infeasible in state 0, where action 2 is optimal.
GAPPED = MDP.from_quantecon(
    SimpleNamespace(R=np.array([[-np.inf, 1, 2], [0, -np.inf, -np.inf]]), Q=np.eye(2)[:, None].repeat(3, 1))
)


def test_feasible_actions_keep_their_numbers():
    M = GAPPED
    assert ec.optimal_policy(M, 0.5) == ec.solve(M, "Rmax=? [LRA]", policy=True).policy == [2, 0]
    assert ec.greedy_actions(M, [0, 0], 0.5) == [[2], [0]] and ec.actions(M, 0) == [1, 2]
    assert ec.policies(M) == [[1, 0], [2, 0]]
    assert ec.optimal_q_values(M, 0.5) == [[-math.inf, 3, 4], [0]] and M.r == [[-math.inf, 1, 2], [0]]
    assert ec.occupancy(M, [2, 0], 0.5, 0) == [[0, 0, 2], [0]]
    assert ec.policy_value(M, [[0, 0.5, 0.5], [1, 0, 0]], 0.5) == [3, 0]
    assert M.P[0] == [[0, 0], [1, 0], [1, 0]] and M.successors(0, 2) == {0: 1}
    assert M.to_networkx().edges[0, 0, 2]["reward"] == 2
    assert '"a2: r = 2", arrowhead=none, penwidth=3' in M.to_dot(policy=[2, 0])
    assert ec.optimal_policy(M.expand(), 0.5) == [1, 0]

    assert_optimal(M, np.array([2, 0]), 0.5)
    with pytest.raises(AssertionError, match="action 2, not 1"):
        assert_optimal(M, np.array([1, 0]), 0.5)
    claim = {"optimal": "policy_value(M, pi, 0.5) == optimal_value(M, 0.5)"}
    statement = ec.Statement(given={"M": "mdp", "pi": "policy(M)"}, claim=claim)
    assert [ec.verify(statement, {"M": M, "pi": [a, 0]}).verdict for a in (1, 2)] == ["refuted", "holds"]
    for infeasible in ([0, 0], [[0.5, 0.5, 0], [1]]):
        with pytest.raises(ec.InputError, match="action 0 is not feasible in state 0"):
            ec.policy_value(M, infeasible, 0.5)


@pytest.mark.parametrize(
    ("declared_type", "value", "action"),
    [("action(M, 0)", 1, "x"), ("action(M, s)", 1, "x"), ("policy(M) where s == 0", [1, 0], "x[0]")],
)
def test_instances_use_the_action_numbers_of_the_source(declared_type, value, action):
    variables = {"M": "mdp", "s": "state(M)", "x": declared_type}
    statement = ec.Statement(given=variables, let={"reward": f"M.r[0][{action}]"})
    result = ec.verify(statement, {"M": GAPPED, "s": 0, "x": value})
    assert result.values["reward"] == GAPPED.r[0][1] != GAPPED.r[0][2]


@pytest.mark.parametrize(("declared_type", "value"), [("list(policy(M))", [[1, 0]]), ("action(M, 1 - 1)", 1)])
def test_action_numbers_that_cannot_be_translated_are_refused(declared_type, value):
    statement = ec.Statement(given={"M": "mdp", "x": declared_type})
    with pytest.raises(ec.InputError, match=r"pass M\.expand\(\)"):
        ec.verify(statement, {"M": GAPPED, "x": value})
    assert ec.verify(statement, {"M": GAPPED.expand(), "x": value}).verdict == "holds"


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(strategies.policies(GAPPED))
def test_the_policy_strategy_draws_feasible_actions(policy):
    assert policy in ((1, 0), (2, 0))

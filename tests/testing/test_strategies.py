import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import exactcheck as ec
from exactcheck.testing import assert_holds, strategies

SETTINGS = settings(max_examples=40, deadline=None, derandomize=True, database=None)
LEMMA = ec.Statement(
    given={"M": "mdp", "pi": "policy(M)", "gamma": "real in (0, 1)"},
    assume={"nonnegative": "all(x >= 0 for row in M.r for x in row)"},
    claim={"it": "min(policy_value(M, pi, gamma)) >= 0"},
)


@SETTINGS
@given(strategies.mdps(2, 3, 2, 2, rewards=[0, 0.5]), st.data())
def test_models_are_valid_and_match_the_parameters(M, data):
    assert ec.MDP(M.P, M.r) == M and M.action_counts in ([2, 2], [2, 2, 2])
    assert {x for row in M.r for x in row} <= {0, 0.5}
    assert data.draw(strategies.policies(M)) in ec.policies(M)


@SETTINGS
@given(strategies.ssps(2, 2), strategies.averagers(2, 2))
def test_other_models(problem, averager):
    assert ec.SSP(problem.P, problem.c) == problem and len(ec.fit(averager, [0, 0])) == 2


@SETTINGS
@given(strategies.instances(LEMMA))
def test_instances_meet_the_hypotheses(instance):
    assert_holds(LEMMA, instance)


def test_degenerate_models_are_found_and_shrunk():
    model = find(strategies.mdps(), lambda M: not ec.communicating(M), settings=SETTINGS)
    assert model.action_counts == [1, 1]
    with pytest.raises(ec.InputError):
        strategies.mdps(3, 2)

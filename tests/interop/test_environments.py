from fractions import Fraction

import gymnasium
import networkx
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

import exactcheck as ec
from exactcheck import MDP
from exactcheck.api.functions import list_builtin_functions
from exactcheck.testing import assert_close, assert_optimal

CLIFF = MDP.from_gymnasium(gymnasium.make("CliffWalking-v1"))
# Action 1 ends the episode without leaving the state, so episodes both act and end in state 1.
EXIT_TABLE = [
    [[(0.5, 1, 0, False), (0.5, 1, 3, True)], [(1.0, 0, 1, True)]],
    [[(1.0, 0, -1, False)], [(1.0, 1, 5, True)]],
]


def compute_q_values(table, gamma, steps):
    """Run value iteration directly on a Gymnasium table."""
    size, action_count = len(table), len(table[0])
    P, r = np.zeros((size, action_count, size)), np.zeros((size, action_count))
    for s, a in np.ndindex(size, action_count):
        for p, t, reward, terminated in table[s][a]:
            P[s, a, t] += p * (not terminated)
            r[s, a] += p * reward
    Q = np.zeros_like(r)
    for _ in range(steps):
        Q = r + gamma * (P @ Q.max(axis=1))
    return Q


def test_frozen_lake():
    environment = gymnasium.make("FrozenLake-v1")
    model = MDP.from_gymnasium(environment)
    assert model == MDP.from_gymnasium(environment.unwrapped.P)
    assert model.successors(0, 0) == {0: Fraction(2, 3), 4: Fraction(1, 3)}
    assert model.labels == {"init": [0], "terminal": [5, 7, 11, 12, 15]}
    assert ec.reach_probability(model, [15], "max")[0] == Fraction(14, 17)
    assert 0 < model.snap.largest_change < 1e-16


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("CliffWalking-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True}),
        ("Taxi-v4", {"fickle_passenger": True, "fickle_probability": 0}),
        ("FrozenLake-v1", {"success_rate": 0.8, "reward_schedule": (10, -5, -0.1)}),
        (None, {}),
    ],
)
def test_results_match_value_iteration_on_the_table(name, options):
    environment = gymnasium.make(name, **options) if name else EXIT_TABLE
    table = environment.unwrapped.P if name else EXIT_TABLE
    M, Q = MDP.from_gymnasium(environment), compute_q_values(table, 0.75, 130)
    V, policy = Q.max(axis=1), Q.argmax(axis=1)
    assert M.size == len(table)
    assert_close(V, ec.optimal_value(M, 0.75), 1e-10)
    assert_close(V, ec.backup(M, V, 0.75), 1e-10)
    assert np.allclose(Q, ec.optimal_q_values(M, 0.75))
    assert np.allclose(compute_q_values(table, 1, 3).max(axis=1), ec.finite_horizon_value(M, 3)[0])
    assert_optimal(M, policy, gamma=0.75, tol=1e-10)
    assert_optimal(M, ec.optimal_policy(M, 0.75), gamma=0.75)
    assert_optimal(M, ec.finite_horizon_policy(M, 2), horizon=2)
    with pytest.raises(AssertionError):
        assert_close(V + 1e-6, ec.optimal_value(M, 0.75), 1e-10)
    with pytest.raises(AssertionError):
        assert_optimal(M, Q.argmin(axis=1), gamma=0.75, tol=1e-10)


def test_the_goal_of_cliff_walking_is_reachable():
    assert CLIFF.labels == {"init": [36], "terminal": [47]}
    assert ec.optimal_value(CLIFF, 0.5)[36] == -2 * (1 - Fraction(1, 2**13))
    assert ec.reach_probability(CLIFF, [47], "max") == [1] * 48
    times = ec.travel_time(CLIFF, 47)
    assert (times[36], times[47], ec.travel_time(CLIFF, 47, state=35)) == (13, 0, 1)
    assert ec.bounded_reach_probability(CLIFF, [47], 12, "max")[36] == 0
    assert_optimal(CLIFF, ec.travel_policy(CLIFF, 47), reach=[47])
    solution = ec.solve(CLIFF, 'Tmin=? [F "terminal"]', policy=True)
    assert solution.value == ec.policy_travel_time(CLIFF, solution.policy, 47)[36] == 13
    assert networkx.shortest_path_length(CLIFF.to_networkx(), 36, 47) == 13


def test_the_assertions_accept_both_conventions_for_a_terminal_state():
    Q = compute_q_values(gymnasium.make("CliffWalking-v1").unwrapped.P, 0.5, 60)
    Q[47] = 0
    assert_close(Q, ec.optimal_q_values(CLIFF, 0.5), 1e-10)
    assert_close(Q.max(axis=1), ec.optimal_value(CLIFF, 0.5), 1e-10)
    assert_optimal(CLIFF, Q.argmax(axis=1), gamma=0.5)
    for state, value in ((47, 3), (46, 0)):
        V = Q.max(axis=1)
        V[state] = value
        with pytest.raises(AssertionError, match=f"state {state}: got {value}"):
            assert_close(V, ec.optimal_value(CLIFF, 0.5), 1e-10)


def test_taxi_delivers_to_the_right_terminal_state():
    environment = gymnasium.make("Taxi-v4")
    M, encode = MDP.from_gymnasium(environment), environment.unwrapped.encode
    start, goal, other_goal = encode(0, 0, 0, 2), encode(4, 0, 2, 2), encode(0, 0, 0, 0)
    assert {goal, other_goal} < set(M.labels["terminal"])
    # One pickup, four moves south and one drop-off.
    assert ec.travel_time(M, goal, start) == ec.solve(M, 'Tmin=? [F "terminal"]', state=start).value == 6
    assert ec.reach_probability(M, [other_goal], "max", start) == 0


def test_statements_take_policies_and_vectors_of_the_source_length():
    statement = ec.Statement(
        given={"M": "mdp", "pi": "policy(M)", "V": "vector(len(states(M)))"},
        claim={
            "reachable": 'reach_probability(M, [47], "max")[36] == 1',
            "values": "policy_value(M, pi, 0.5) == V",
        },
    )
    instance = {"M": CLIFF, "pi": ec.optimal_policy(CLIFF, 0.5), "V": ec.optimal_value(CLIFF, 0.5)}
    result = ec.verify(statement, instance)
    assert result.verdict == ec.check(result.certificate()).verdict == "holds"
    assert ec.verify(statement, instance | {"pi": [0] * 48}).claims["values"] == "fails"


def test_a_state_in_which_episodes_both_act_and_end():
    M = MDP.from_gymnasium(EXIT_TABLE)
    assert M.P == [[[0, 0.5], [0, 0]], [[1, 0], [0, 0]]] and M.r == [[1.5, 1], [-1, 5]]
    assert ec.reach_probability(M, [1], "max") == [1, 1] and ec.travel_time(M, 1) == [1, 0]
    assert ec.chain(M, [0, 0]) == [[0, 0.5], [1, 0]]
    assert ec.state_occupancy(M, [0, 1], 0.5, [1, 0]) == [1, 0.25]
    assert ec.optimal_value(ec.under_policy(M, [0, 1]), 0.5) == [2.75, 5]
    assert ec.optimal_value(M.expand(), 0.5) == [2.75, 5, 0, 0]


def test_no_function_leaks_an_end_state():
    M = MDP.from_gymnasium(EXIT_TABLE)
    arguments = {"M": M, "pi": [0, 1], "V": [0, 0], "gamma": 0.5, "direction": "max", "factor": 2}
    arguments |= {"targets": [1], "states": [1], "target": 1, "start": [1, 0], "s": 1, "H": 1, "steps": 1}
    checked = []
    for name, (function, *_) in list_builtin_functions().items():
        parameters = list(function.signature.parameters)
        if "(M: mdp" in function.declaration and set(parameters) <= arguments.keys():
            values = [arguments[key] for key in parameters]
            if name == "finite_horizon_policy_value":
                values[1] = [arguments["pi"]]
            if name == "travel_times":
                with pytest.raises(ec.InputError, match=r"M\.expand\(\)"):
                    ec.travel_times(M)
            elif isinstance(result := getattr(ec, name)(*values), MDP):
                assert result.size == 2, name
            elif isinstance(result, tuple) and name != "policies":
                assert max(np.array(result, dtype=object).shape) <= 2, name
                checked.append(name)
    assert len(checked) > 30


class DoubleReward(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward


class ShapedLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: wrappers.TransformReward(env, lambda reward: 10 * reward),
        lambda env: wrappers.TransformAction(env, lambda action: 3 - action, env.action_space),
        lambda env: wrappers.TransformObservation(env, lambda state: 15 - state, env.observation_space),
        lambda env: wrappers.StickyAction(env, 0.25),
        lambda env: wrappers.DelayObservation(env, 1),
        wrappers.NormalizeReward,
        wrappers.Autoreset,
        DoubleReward,
    ],
)
def test_wrappers_that_change_the_dynamics_are_refused(wrap):
    wrapped = wrap(gymnasium.make("FrozenLake-v1"))
    for environment in (wrapped, wrappers.RecordEpisodeStatistics(wrapped)):
        with pytest.raises(ec.InputError, match=f"wrapper {type(wrapped).__name__} overrides step"):
            MDP.from_gymnasium(environment)


def test_wrappers_that_only_observe_are_accepted():
    environment = gymnasium.make("FrozenLake-v1", render_mode="ansi_list")
    wrapped = gymnasium.Wrapper(wrappers.RecordEpisodeStatistics(environment))
    assert MDP.from_gymnasium(wrapped) == MDP.from_gymnasium(environment.unwrapped)


def test_environments_that_bypass_their_table_are_refused():
    patched = FrozenLakeEnv()
    patched.step = lambda action: (0, 1, True, False, {})
    for environment, message in [
        (gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (ShapedLake(), "ShapedLake overrides the step"),
        (patched, "overrides the step"),
        (gymnasium.make("CartPole-v1"), "tabular"),
        (gymnasium.make("Blackjack-v1"), "tabular"),
        (gymnasium.make_vec("FrozenLake-v1", 2), "tabular"),
        ([[[(1.0, 1, 0, False)]]], "leads to 1"),
        ([], "at least one state"),
    ]:
        with pytest.raises(ec.InputError, match=message):
            MDP.from_gymnasium(environment)

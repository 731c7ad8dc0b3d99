"""The array solver and the array rules, against plain exact policy iteration on the same models."""

import random

import pytest
from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.kernel import row_rules
from exactcheck.kernel.bellman import Discounted, Reachability, TotalReward, TravelTime
from exactcheck.models import MDP, induce_chain
from exactcheck.solvers import blocks, find_witness, small
from exactcheck.solvers.evaluation import evaluate_chain
from tests.support.models import REWARDS, SIGNED_REWARDS, generate_mdp, generate_row

TINY = fmpq(1, 10**400)
NEARLY_ONE = 1 - fmpq(1, 10**30)


def certify_query(query):
    return query.check_witness(find_witness(query))


def generate_queries(rng, model, gammas):
    targets = tuple(sorted(rng.sample(range(model.size), rng.randint(1, 3))))
    yield Discounted(model, rng.choice(gammas))
    yield TravelTime(model, targets[0])
    for maximise in (False, True):
        yield Reachability(model, targets, maximise)
        try:
            yield TotalReward(model, targets, maximise)
        except UndefinedError:
            continue


def assert_agrees_with_rows(query):
    equations = query.equations
    solution = certify_query(query)
    assert solution.values == row_rules.check_equations(equations, small.solve_small(equations)).values
    policy_equations = equations._replace(model=induce_chain(equations.model, solution.policy))
    assert (
        solution.values
        == row_rules.check_equations(policy_equations, small.solve_small(policy_equations)).values
    )


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_models(seed):
    rng = random.Random(seed)
    rewards = rng.choice([REWARDS, SIGNED_REWARDS, (0, 0, 0, 1)])
    model = generate_mdp(
        rng, rng.randint(13, 45), rng.randint(1, 3), rewards, width=rng.choice([1, 2, 3, 30])
    )
    for query in generate_queries(rng, model, (fmpq(9, 10),)):
        assert_agrees_with_rows(query)


@pytest.mark.parametrize(
    "weights", [(1, 2, 2**29 + 1), (2**61 - 1, 2**62, 3), (1, 10**20), (10**60 + 7, 3**120)]
)
def test_large_denominators_and_skewed_probabilities(weights):
    rng = random.Random(len(str(weights)))
    for _ in range(2):
        model = generate_mdp(rng, 20, 2, (0, 1, TINY, 10**30), weights=weights)
        for query in generate_queries(rng, model, (fmpq(1, 2), NEARLY_ONE)):
            assert_agrees_with_rows(query)


def replicate_states(rng, base, count):
    """A model of `count` copies of each state of `base`, whose successors are in random copies."""
    n = base.size
    rows = [
        [[(t + n * rng.randrange(count), p) for t, p in row] for row in base.rows[s % n]]
        for s in range(n * count)
    ]
    return MDP.from_rows(rows, base.rewards * count)


@pytest.mark.parametrize("seed", range(12))
def test_copies_of_a_state_have_its_value(seed):
    rng = random.Random(seed)
    base = generate_mdp(rng, 10, rewards=(0, 0, 1), width=2)
    model = replicate_states(rng, base, 60)
    targets = tuple(range(9, model.size, 10))
    assert (
        certify_query(Discounted(model, fmpq(1, 2))).values
        == certify_query(Discounted(base, fmpq(1, 2))).values * 60
    )
    for kind in (Reachability, TotalReward):
        for maximise in (False, True):
            assert (
                certify_query(kind(model, targets, maximise)).values
                == certify_query(kind(base, (9,), maximise)).values * 60
            )


def test_a_chain_of_large_components():
    rng = random.Random(0)
    rows = [
        [
            generate_row(rng, list(range(s // 30 * 30, min(s // 30 * 30 + 33, 91))), 9, range(1, 50))
            for _ in range(2)
        ]
        for s in range(90)
    ]
    model = MDP.from_rows([*rows, [{90: 1}]], [[1, 2]] * 90 + [[0]])
    assert_agrees_with_rows(Discounted(model, fmpq(99, 100)))
    assert_agrees_with_rows(TravelTime(model, 90))


@pytest.mark.parametrize("maximise", [False, True])
def test_many_unrelated_denominators(maximise):
    """Each of many states has a different holding time, and a last state chooses among them."""
    size = 400
    rows = [[{s: fmpq(1, s + 2), size + 1: fmpq(s + 1, s + 2)}] for s in range(size)]
    rows += [[{s: fmpq(1, 2), s + 1: fmpq(1, 2)} for s in range(size - 1)], [{size + 1: 1}]]
    model = MDP.from_rows(rows, [[1] * len(choices) for choices in rows])
    values = certify_query(TotalReward(model, (size + 1,), maximise)).values
    assert values[:size] == tuple(fmpq(s + 2, s + 1) for s in range(size))
    assert values[size] == 1 + sum(values[:2] if maximise else values[size - 2 : size]) / 2


def test_an_exit_probability_that_underflows_a_float():
    size = 50
    rows = [[{s + 1: 1}] for s in range(size - 1)]
    rows.append(
        [{0: 1 - 3 * TINY, size: 2 * TINY, size + 1: TINY}, {0: 1 - 2 * TINY, size: TINY, size + 1: TINY}]
    )
    model = MDP.from_rows([*rows, [{size: 1}], [{size + 1: 1}]], [[1] * len(r) for r in rows] + [[0], [0]])
    assert certify_query(Reachability(model, (size,), True)).get_value(0) == fmpq(2, 3)
    assert certify_query(Reachability(model, (size,), False)).get_value(0) == fmpq(1, 2)
    assert certify_query(TotalReward(model, (size, size + 1), True)).get_value(0) == size / (2 * TINY)


def test_the_model_of_haddad_and_monmege():
    """Two long chains reset to the start, so the first step alone determines the absorption probability."""
    n, half = 80, fmpq(1, 2)
    rows = [[{s - 1 if s < n else s + 1: half, n: half}] for s in range(2 * n + 1)]
    rows[0], rows[n], rows[-1] = [{0: 1}], [{n - 1: fmpq(7, 10), n + 1: fmpq(3, 10)}], [{2 * n: 1}]
    model = MDP.from_rows(rows, [[0]] * len(rows))
    assert certify_query(Reachability(model, (0,), True)).get_value(n) == fmpq(7, 10)


def test_values_that_underflow_a_float(monkeypatch):
    """In a chain with a reward at each end, each state moves towards the nearer end."""
    size, gamma = 400, fmpq(1, 2**20)
    rows = [[{max(s - 1, 0): 1}, {min(s + 1, size - 1): 1}] for s in range(size)]
    model = MDP.from_rows(rows, [[int(s == 0), int(s == size - 1)] for s in range(size)])
    evaluations = []
    monkeypatch.setattr(
        blocks, "evaluate_chain", lambda *given: evaluations.append(given) or evaluate_chain(*given)
    )
    solution = certify_query(Discounted(model, gamma))
    assert solution.values == tuple(gamma ** min(s, size - 1 - s) / (1 - gamma) for s in range(size))
    assert len(evaluations) < 12


def test_a_long_chain_of_end_components():
    """Each level is an end component with a risky exit, so the almost-sure analysis needs many rounds."""
    level_count, half = 30, fmpq(1, 2)
    goal = 2 * level_count + 1
    rows = [[{0: 1}]]
    for s in range(1, goal, 2):
        rows += [[{s + 1: 1}, {s - 1: half, goal: half}], [{s: 1}, {s: half, s + 1: half}]]
    model = MDP.from_rows([*rows, [{goal: 1}]], [[1] * len(r) for r in rows] + [[0]])
    assert certify_query(Reachability(model, (goal,), True)).get_value(goal - 1) == 1 - half**level_count
    assert_agrees_with_rows(TravelTime(model, goal))

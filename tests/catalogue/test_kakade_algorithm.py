import random

import mpmath
import pytest
from flint import fmpq

from exactcheck.catalogue import kakade
from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.models import MDP, induce_chain
from exactcheck.numbers import Real
from tests.support.instances import generate_distribution, generate_policy, generate_uniform_mdp
from tests.support.reals import is_close, to_mpf

HALF = fmpq(1, 2)


def run_reference_cpi(model, gamma, mu, candidates, first, eps):
    """The thesis's algorithm on policy tables, in mpmath."""
    states, gamma, mu = range(model.size), to_mpf(gamma), mpmath.matrix([to_mpf(x) for x in mu])
    P = [[[to_mpf(p) for p in model.get_dense_row(s, a)] for a in range(len(model.rows[s]))] for s in states]
    r = [[to_mpf(x) for x in row] for row in model.rewards]
    pi, *candidates = [[[to_mpf(x) for x in row] for row in h] for h in (first, *candidates)]
    chosen, values = [], []
    while True:
        chain = mpmath.matrix(
            [[mpmath.fdot(pi[s], [row[t] for row in P[s]]) for t in states] for s in states]
        )
        resolvent = (1 - gamma) * (mpmath.eye(model.size) - gamma * chain) ** -1
        V, d = resolvent * mpmath.matrix([mpmath.fdot(pi[s], r[s]) for s in states]), mu.T * resolvent
        Q = [
            [(1 - gamma) * x + gamma * mpmath.fdot(row, V) for x, row in zip(r[s], P[s], strict=True)]
            for s in states
        ]
        F = [sum(d[s] * (mpmath.fdot(h[s], Q[s]) - V[s]) for s in states) for h in candidates]
        best = next(index for index, x in enumerate(F) if x > max(F) - 2**-200)
        chosen.append(best)
        values.append(mpmath.fdot(mu, V))
        if F[best] <= to_mpf(eps) * (1 - gamma) + 2**-200:
            return chosen, values, F, pi
        alpha = F[best] * (1 - gamma) / 4
        pi = [[x + alpha * (y - x) for x, y in zip(pi[s], candidates[best][s], strict=True)] for s in states]


def run_cpi(model, gamma, mu, candidates, first, eps, limit=10**6, **budget):
    return kakade.exact_cpi(Context(None, **budget), model, gamma, mu, candidates, first, eps, limit)


def test_runs_agree_with_the_reference_implementation():
    rng = random.Random(1)
    enclosed_runs = switching_runs = 0
    for _ in range(60):
        model = generate_uniform_mdp(rng, rng.randint(1, 3), 2)
        gamma, eps = rng.choice([fmpq(0), fmpq(1, 4), HALF]), rng.choice([fmpq(1, 3), fmpq(1, 17)])
        first, *candidates = (generate_policy(rng, model) for _ in range(5))
        arguments = model, gamma, generate_distribution(rng, model.size), tuple(candidates), first, eps
        result = run_cpi(*arguments)
        with mpmath.workprec(300):
            chosen, values, advantages, policy = run_reference_cpi(*arguments)
            assert list(result["chosen"]) == chosen
            ours = [*result["values"], *result["advantages"], *sum(result["policy"], ())]
            theirs = [*values, *advantages, *(x for row in policy for x in row)]
            assert all(is_close(x, y) for x, y in zip(ours, theirs, strict=True))
        enclosed_runs += isinstance(result["values"][-1], Real)
        switching_runs += len(set(chosen)) > 1
    assert enclosed_runs >= 5
    assert switching_runs >= 1


BANDIT = MDP.from_rows([[[1], [1], [1]]], [[0, 1, 1]])
WORST, SECOND, THIRD = ((1, 0, 0),), ((0, 1, 0),), ((0, 0, 1),)


def test_an_advantage_equal_to_the_threshold_halts():
    assert run_cpi(BANDIT, HALF, (fmpq(1),), (SECOND,), WORST, 1)["steps"] == ()


def test_a_run_stops_at_its_limit():
    assert len(run_cpi(BANDIT, HALF, (fmpq(1),), (SECOND,), WORST, fmpq(1, 100), limit=3)["steps"]) == 3


def test_candidates_that_behave_alike_tie_to_the_first_even_in_enclosures():
    result = run_cpi(BANDIT, HALF, (fmpq(1),), (WORST, THIRD, SECOND, THIRD), WORST, fmpq(1, 10))
    assert isinstance(result["values"][-1], Real)
    assert set(result["chosen"]) == {1}
    assert result["policy"][0][1] == 0


LEFT, RIGHT = (1, 0), (0, 1)
#: The states are alike, so where an action leads does not matter.
TWINS = MDP.from_rows([[LEFT, LEFT, RIGHT]] * 2, [[0, 1, 1]] * 2)
#: Each candidate improves one of two separate states, by the same amount.
ISLANDS = MDP.from_rows([[LEFT, LEFT], [RIGHT, RIGHT]], [[0, 1]] * 2)


@pytest.mark.parametrize(
    ("model", "candidates", "first"),
    [
        (TWINS, (SECOND * 2, THIRD * 2), WORST * 2),
        (TWINS, (THIRD * 2, WORST * 2, SECOND * 2), WORST * 2),
        (ISLANDS, ((RIGHT, LEFT), (LEFT, RIGHT)), (LEFT, LEFT)),
    ],
)
def test_a_lasting_tie_between_different_candidates_goes_to_the_first(model, candidates, first):
    arguments = model, HALF, (HALF, HALF), candidates, first, fmpq(1, 10)
    result = run_cpi(*arguments)
    assert isinstance(result["values"][-1], Real)
    with mpmath.workprec(300):
        chosen, values, _, _ = run_reference_cpi(*arguments)
        assert list(result["chosen"]) == chosen
        assert is_close(result["values"][-1], values[-1])


def test_a_tie_over_one_policy_need_not_last_over_its_mixtures():
    # Moving to state 1 is worth nothing until the mixture sometimes takes the action that pays there.
    model = MDP.from_rows([[LEFT, RIGHT], [RIGHT, RIGHT]], [[0, 0], [0, 1]])
    stay, leave = (LEFT, RIGHT), (RIGHT, LEFT)
    policies = [stay, leave, (LEFT, LEFT), (RIGHT, LEFT)]
    chains = tuple(induce_chain(model, [tuple(map(fmpq, row)) for row in policy]) for policy in policies)
    problem = kakade._Problem(Context(None), chains, HALF, (fmpq(1), fmpq(0)), 1, 1)
    assert kakade._is_always_tied(problem, frozenset({1}), 1, 2)
    assert kakade._is_always_tied(problem, frozenset({0, 1}), 0, 2)
    assert not kakade._is_always_tied(problem, frozenset({0, 1}), 1, 2)


def test_a_run_that_is_too_long_is_undecided():
    with pytest.raises(UndecidedError, match="--max-size"):
        run_cpi(BANDIT, fmpq(999, 1000), (fmpq(1),), (SECOND,), WORST, fmpq(1, 100), max_size=1000)


def test_a_table_that_is_not_a_policy_is_undefined():
    with pytest.raises(UndefinedError, match="sums to 2"):
        run_cpi(BANDIT, HALF, (fmpq(1),), (((1, 1, 0),),), WORST, 1)


def test_a_long_run_shows_progress():
    calls = []
    run_cpi(
        BANDIT, HALF, (fmpq(1),), (SECOND,), WORST, fmpq(1, 100), progress=lambda *call: calls.append(call)
    )
    assert any("Exact CPI" in description and completed > 0 for description, completed, _ in calls)

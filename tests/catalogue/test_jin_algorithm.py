import random
from itertools import product

import mpmath
import pytest
from flint import fmpq

from exactcheck.catalogue import jin
from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.models import MDP
from exactcheck.numbers import compute_bounds, log, sqrt, sum_numbers
from tests.support.models import generate_row
from tests.support.reals import is_close, to_mpf

HALF = fmpq(1, 2)
#: The reference works with 300 bits, and takes closer numbers than this for equal.
TIE = 2**-200
VECTORS = [(1, 0), (0, 1), (fmpq(3, 5), fmpq(-4, 5)), (HALF, HALF), (-HALF, 0), (0, 0)]


@pytest.fixture(autouse=True)
def set_precision():
    with mpmath.workprec(300):
        yield


def draw_problem(rng, horizon, episodes):
    """Two states and two actions. Few distinct features make ties common."""
    models = tuple(
        MDP.from_rows(
            [[generate_row(rng, [0, 1]) for _ in range(2)] for _ in range(2)],
            [[rng.choice([0, 1, HALF, fmpq(1, 3)]) for _ in range(2)] for _ in range(2)],
        )
        for _ in range(horizon)
    )
    features = tuple(tuple(tuple(map(fmpq, rng.choice(VECTORS))) for _ in range(2)) for _ in range(2))
    c, zeta = rng.choice([fmpq(1, 100), fmpq(1, 10), HALF]), rng.choice([0, HALF])
    return models, features, tuple(c * (sqrt(log(50)) + zeta * sqrt(k + 1)) for k in range(episodes))


def compute_expected_value(model, x, a, values):
    return sum(to_mpf(p) * values[y] for y, p in model.rows[x][a])


def compute_reference_estimates(models, features, beta, past):
    """Algorithm 1 as printed. `past` lists the earlier episodes as (states, actions)."""
    phi = [[mpmath.matrix([to_mpf(x) for x in f]) for f in row] for row in features]
    scale, horizon = to_mpf(compute_bounds(beta[len(past)], 300)[0]), len(models)
    V, Q, policy, noise = [0, 0], {}, {}, {}
    for h in reversed(range(horizon)):
        gram, targets, errors = mpmath.eye(2), mpmath.zeros(2, 1), mpmath.zeros(2, 1)
        for states, actions in past:
            x, a, y = states[h], actions[h], states[h + 1]
            gram += phi[x][a] * phi[x][a].T
            targets += phi[x][a] * (to_mpf(models[h].rewards[x][a]) + V[y])
            errors += phi[x][a] * (V[y] - compute_expected_value(models[h], x, a, V))
        inverse = gram**-1
        w = inverse * targets
        noise[h] = mpmath.sqrt((errors.T * inverse * errors)[0])
        Q[h] = [
            [min((w.T * f)[0] + scale * mpmath.sqrt((f.T * inverse * f)[0]), horizon) for f in row]
            for row in phi
        ]
        policy[h] = tuple(int(row[1] > row[0] + TIE) for row in Q[h])
        V = [max(row) for row in Q[h]]
    return Q, tuple(policy[h] for h in range(horizon)), noise


def compute_reference_value(models, allowed):
    values = [0, 0]
    for h, model in reversed(list(enumerate(models))):
        values = [
            max(
                to_mpf(model.rewards[x][a]) + compute_expected_value(model, x, a, values)
                for a in allowed(h, x)
            )
            for x in (0, 1)
        ]
    return values


def build_reference_tree(models, features, beta, starts, past=()):
    """The unmerged tree: (largest noise, least value, [(regret, [(mass, subtree)]) for each start])."""
    Q, policy, noise = compute_reference_estimates(models, features, beta, past)
    best, achieved = (
        compute_reference_value(models, lambda h, x: (0, 1)),
        compute_reference_value(models, lambda h, x: [policy[h][x]]),
    )
    options = []
    for start in starts[len(past)]:
        children = []
        for rest in product((0, 1), repeat=len(models) - 1) if len(past) + 1 < len(starts) else ():
            states = (start, *rest, 1)
            actions = [policy[h][x] for h, x in enumerate(states[:-1])]
            steps = range(len(models) - 1)
            if mass := mpmath.fprod(
                to_mpf(models[h].get_dense_row(states[h], actions[h])[states[h + 1]]) for h in steps
            ):
                children.append(
                    (mass, build_reference_tree(models, features, beta, starts, (*past, (states, actions))))
                )
        options.append((best[start] - achieved[start], children))
    return max(noise.values()), min(max(row) for table in Q.values() for row in table), options


def compute_regret_tail(tree, b):
    return max(
        sum(p * compute_regret_tail(child, b - regret) for p, child in children)
        if children
        else int(regret > b)
        for regret, children in tree[2]
    )


def compute_noise_tail(tree, b):
    return (
        1
        if tree[0] > b
        else max(sum(p * compute_noise_tail(child, b) for p, child in children) for _, children in tree[2])
    )


def find_least_value(tree):
    return min([tree[1], *(find_least_value(child) for _, children in tree[2] for _, child in children)])


@pytest.mark.parametrize("seed", range(12))
def test_estimates_agree_with_the_reference_implementation(seed):
    rng = random.Random(seed)
    horizon = rng.randint(1, 3)
    problem = draw_problem(rng, horizon, 5)
    past = [(rng.choices((0, 1), k=horizon + 1), rng.choices((0, 1), k=horizon)) for _ in range(5)]
    for k, episode in enumerate(jin.lsvi_ucb(Context(None), *problem, *zip(*past, strict=True))):
        Q, policy, noise = compute_reference_estimates(*problem, past[:k])
        assert episode["policy"] == policy
        for h, x, a in product(range(horizon), (0, 1), (0, 1)):
            assert is_close(episode["Q"][h][x][a], Q[h][x][a])
        assert all(is_close(episode["noise"][h], noise[h]) for h in range(horizon))


@pytest.mark.parametrize("seed", range(14))
def test_worst_case_laws_agree_with_the_unmerged_tree(seed):
    rng = random.Random(seed)
    horizon, episodes = rng.choice([(1, 5), (2, 3), (2, 4), (3, 3)])
    problem = draw_problem(rng, horizon, episodes)
    starts = tuple(rng.choice([(0,), (1,), (0, 1), (1, 0, 1)]) for _ in range(episodes))
    tree = build_reference_tree(*problem, starts)
    noise = jin.lsvi_ucb_noise(Context(None), *problem, starts)
    assert is_close(noise["V_min"], find_least_value(tree))
    for law, tail in (
        (jin.lsvi_ucb_regret(Context(None), *problem, starts), compute_regret_tail),
        (noise["law"], compute_noise_tail),
    ):
        assert sum_numbers(mass for _, mass in law) == 1
        for (outcome, _), side in product(law, (-1, 1)):
            b = compute_bounds(outcome, 100)[0] + fmpq(side, 2**80)
            assert is_close(sum_numbers(mass for x, mass in law if x > b), tail(tree, to_mpf(b)))


def test_symmetric_actions_tie_to_the_least():
    model = MDP.from_rows([[[1], [1]]], [[HALF, HALF]])
    features = (((fmpq(1), fmpq(0)), (fmpq(0), fmpq(1))),)
    beta = (sqrt(log(3)) * fmpq(1, 10),) * 3
    run = jin.lsvi_ucb(
        Context(None), (model, model), features, beta, ((0, 0, 0),) * 3, ((1, 1), (0, 0), (0, 0))
    )
    assert [episode["policy"] for episode in run] == [((0,), (0,)), ((1,), (1,)), ((0,), (0,))]


def test_a_tree_that_is_too_large_is_refused_early():
    problem = draw_problem(random.Random(0), 3, 2000)
    with pytest.raises(UndecidedError, match=r"histories.*--max-size"):
        jin.lsvi_ucb_regret(Context(None), *problem, ((0, 1),) * 2000)


@pytest.mark.parametrize("starts", [(), ((),), ((2,),), ((0,), (0,))])
def test_bad_starts_are_undefined(starts):
    with pytest.raises(UndefinedError):
        jin.lsvi_ucb_regret(Context(None), *draw_problem(random.Random(0), 1, 1), starts)

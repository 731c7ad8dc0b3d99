"""Reference values: try every deterministic policy, in `Fraction`. This shares no code with the product."""

from fractions import Fraction
from itertools import product
from math import inf

from exactcheck.numbers import INF


def to_fraction(x):
    """A rational or `INF` of the product, as a `Fraction` or `math.inf`."""
    return inf if x is INF else Fraction(int(x.numerator), int(x.denominator))


def to_fractions(xs):
    return [to_fraction(x) for x in xs]


def iter_policies(model):
    return product(*map(range, model.action_counts))


def induce_dense_chain(model, policy):
    """The dense transition matrix and the rewards of a deterministic policy."""
    P = [to_fractions(model.get_dense_row(s, a)) for s, a in enumerate(policy)]
    return P, [to_fraction(model.rewards[s][a]) for s, a in enumerate(policy)]


def solve_system(A, b):
    """Gauss-Jordan elimination on a nonsingular system."""
    rows = [[*map(Fraction, row), Fraction(constant)] for row, constant in zip(A, b, strict=True)]
    for k in range(len(rows)):
        pivot = next(i for i in range(k, len(rows)) if rows[i][k])
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [x / rows[k][k] for x in rows[k]]
        for i, row in enumerate(rows):
            if i != k and row[k]:
                rows[i] = [x - row[k] * y for x, y in zip(row, rows[k], strict=True)]
    return [row[-1] for row in rows]


def _solve_on_states(states, P, constants):
    """The solution of `x = constants + P x` on `states`, with `x = 0` elsewhere."""
    A = [[(s == t) - P[s][t] for t in states] for s in states]
    return dict(zip(states, solve_system(A, [constants[s] for s in states]), strict=True))


def compute_discounted_value(model, policy, gamma):
    P, r = induce_dense_chain(model, policy)
    return list(
        _solve_on_states(range(model.size), [[to_fraction(gamma) * p for p in row] for row in P], r).values()
    )


def compute_reach_probability(model, policy, targets):
    P, _ = induce_dense_chain(model, policy)
    can_reach = set(targets)
    for _ in P:
        can_reach |= {s for s, row in enumerate(P) if any(row[t] for t in can_reach)}
    values = _solve_on_states(
        sorted(can_reach - set(targets)), P, [sum(row[t] for t in targets) for row in P]
    )
    return [values.get(s, Fraction(s in targets)) for s in range(model.size)]


def compute_total_reward(model, policy, targets, reward=None):
    P, r = induce_dense_chain(model, policy)
    almost_sure = [
        s
        for s, p in enumerate(compute_reach_probability(model, policy, targets))
        if p == 1 and s not in targets
    ]
    values = _solve_on_states(almost_sure, P, r if reward is None else [reward] * model.size)
    return [values.get(s, Fraction(0) if s in targets else inf) for s in range(model.size)]


def compute_travel_time(model, policy, target):
    return compute_total_reward(model, policy, (target,), 1)


def optimise_over_policies(best, value, model, *arguments):
    """The `min` or `max`, state by state, of `value(model, policy, *arguments)` over all policies."""
    return [
        best(column)
        for column in zip(*(value(model, p, *arguments) for p in iter_policies(model)), strict=True)
    ]


def compute_diameter(model, returns=False):
    longest = Fraction(0)
    for target in range(model.size):
        times = optimise_over_policies(min, compute_travel_time, model, target)
        return_time = min(1 + sum(to_fraction(p) * times[t] for t, p in row) for row in model.rows[target])
        longest = max(longest, *times, return_time if returns else 0)
    return longest


def find_recurrent_choices(model, avoiding=()):
    """The pairs (state, action) that some policy repeats for ever without visiting `avoiding`."""
    recurrent = set()
    for policy in iter_policies(model):
        reach = [{t for t, _ in model.rows[s][a]} for s, a in enumerate(policy)]
        for _ in policy:
            reach = [reachable.union(*(reach[t] for t in reachable)) for reachable in reach]
        for s, reachable in enumerate(reach):
            if all(s in reach[t] for t in reachable) and reachable.isdisjoint(avoiding):
                recurrent.add((s, policy[s]))
    return recurrent

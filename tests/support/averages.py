"""Reference long-run averages in `Fraction`. This shares no code with the product."""

from tests.support.brute_force import induce_dense_chain, solve_system


def compute_reachable(P):
    """For each state, the states reachable in one step or more."""
    reach = [{t for t, p in enumerate(row) if p} for row in P]
    for _ in P:
        reach = [reachable.union(*(reach[t] for t in reachable)) for reachable in reach]
    return reach


def find_recurrent_classes(P):
    reach = compute_reachable(P)
    return sorted(
        {
            tuple(sorted(reachable))
            for s, reachable in enumerate(reach)
            if all(s in reach[t] for t in reachable)
        }
    )


def compute_limit_matrix(P):
    """The probability of entering each class, times the reciprocals of its mean return times."""
    n = len(P)
    recurrent = {s for component in find_recurrent_classes(P) for s in component}
    limit = [[0] * n for _ in P]
    for component in find_recurrent_classes(P):
        stopped = [[(s == t) - (s not in recurrent) * P[s][t] for t in range(n)] for s in range(n)]
        entering = solve_system(stopped, [s in component for s in range(n)])
        for goal in component:
            times = solve_system(
                [[(s == t) - (t != goal) * P[s][t] for t in component] for s in component],
                [1] * len(component),
            )
            for s in range(n):
                limit[s][goal] = entering[s] / times[component.index(goal)]
    return limit


def multiply_vector(matrix, vector):
    return [sum(x * y for x, y in zip(row, vector, strict=True)) for row in matrix]


def compute_policy_gain(model, policy):
    P, r = induce_dense_chain(model, policy)
    return multiply_vector(compute_limit_matrix(P), r)


def compute_policy_bias(model, policy):
    """The solution of (I - P + P*) h = r - P* r."""
    P, r = induce_dense_chain(model, policy)
    limit, n = compute_limit_matrix(P), len(P)
    system = [[(s == t) - P[s][t] + limit[s][t] for t in range(n)] for s in range(n)]
    return solve_system(system, [x - g for x, g in zip(r, multiply_vector(limit, r), strict=True)])

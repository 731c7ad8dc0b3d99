"""Markov chains, given by their transition matrices. Entries may be irrational.

Proofs run this module on symbolic numbers. Stored proofs contain a lemma for each comparison and pivot here,
so a different linear system for the same quantity would invalidate them.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import gcd, lcm

from exactcheck.errors import UndefinedError
from exactcheck.kernel.graph import find_strong_components
from exactcheck.language.functions import function
from exactcheck.language.vocabulary.linear_algebra import Matrix, Rows, solve, solve_columns, transpose
from exactcheck.language.vocabulary.probability import require_distribution
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import Number, sum_numbers

#: The successors of one state, each with its positive probability.
type SparseRow = Sequence[tuple[int, Number]]


def _to_sparse_rows(P: Matrix) -> list[SparseRow]:
    if not P or len(P[0]) != len(P):
        shape = f"{len(P)} by {len(P[0]) if P else 0}"
        raise UndefinedError(f"a transition matrix must be square and not empty, got {shape}")
    rows: list[SparseRow] = []
    for state, row in enumerate(P):
        require_distribution(row, f"row {state} of the transition matrix")
        rows.append([(successor, p) for successor, p in enumerate(row) if p > 0])
    return rows


def _list_successors(rows: Sequence[SparseRow]) -> list[list[int]]:
    return [[successor for successor, _ in row] for row in rows]


def find_recurrent_classes(rows: Sequence[SparseRow]) -> tuple[tuple[int, ...], ...]:
    successors = _list_successors(rows)
    components = map(tuple, find_strong_components(successors))
    return tuple(sorted(c for c in components if set(c).issuperset(t for s in c for t in successors[s])))


@function("recurrent_classes(P: matrix) -> list[list[nat]]")
def recurrent_classes(P: Matrix) -> tuple[tuple[int, ...], ...]:
    """The recurrent classes of the stochastic matrix `P`, in order of their least states."""
    return find_recurrent_classes(_to_sparse_rows(P))


def _explain_reducibility(P: Matrix) -> str:
    first, *others = find_strong_components(_list_successors(_to_sparse_rows(P)))
    if others:
        return f"state {first[0]} never leads to state {others[0][0]}"
    return "every state leads to every other"


@function("irreducible(P: matrix) -> bool", explains=_explain_reducibility)
def irreducible(P: Matrix) -> bool:
    """Whether every state of the chain leads to every other."""
    return len(recurrent_classes(P)[0]) == len(P)


@function("period(P: matrix) -> nat")
def period(P: Matrix) -> int:
    """The least common multiple of the periods of the recurrent classes.

    For an irreducible chain this is the usual period. It is 1 exactly if the powers of `P` converge.
    """
    successors = _list_successors(rows := _to_sparse_rows(P))
    return lcm(*(compute_graph_period({s: successors[s] for s in c}) for c in find_recurrent_classes(rows)))


@function("period(P: matrix, state: nat) -> nat")
def state_period(P: Matrix, state: int) -> int:
    """The greatest common divisor of the times at which a return to `state` is possible; 0 if none is."""
    successors = _list_successors(_to_sparse_rows(P))
    for component in map(set, find_strong_components(successors)):
        if state in component:
            return compute_graph_period({s: component.intersection(successors[s]) for s in component})
    raise UndefinedError(f"there is no state {abbreviate_value(state)}; the states are 0 to {len(P) - 1}")


def compute_graph_period(successors: Mapping[int, Iterable[int]]) -> int:
    """Compute the period of a strongly connected graph (Denardo 1977).

    With any spanning tree's depths, a cycle's length is the sum of depth[s] + 1 - depth[t] over its
    edges, and each such term is the difference of two closed walks' lengths. So the gcds agree.
    """
    queue = [min(successors)]
    depth, divisor = {queue[0]: 0}, 0
    for state in queue:
        for successor in successors[state]:
            if successor not in depth:
                depth[successor] = depth[state] + 1
                queue.append(successor)
            divisor = gcd(divisor, depth[state] + 1 - depth[successor])
    return divisor


@function("stationary(P: matrix) -> vector")
def stationary(P: Matrix) -> tuple[Number, ...]:
    """The distribution `mu` with `mu @ P == mu`. Undefined unless there is only one."""
    first, *others = find_recurrent_classes(rows := _to_sparse_rows(P))
    if others:
        reason = f"states {first[0]} and {others[0][0]} lie in different recurrent classes"
        raise UndefinedError(f"the stationary distribution is not unique: {reason}")
    masses = _solve_stationary(rows, first)
    return tuple([masses.get(s, 0) for s in range(len(P))])


@function("cesaro_limit(P: matrix) -> matrix")
def cesaro_limit(P: Matrix) -> Rows:
    """The limit of the mean of the first `n` powers of `P`. It exists for every chain."""
    return compute_cesaro_limit(_to_sparse_rows(P))


def compute_cesaro_limit(rows: Sequence[SparseRow]) -> Rows:
    """Multiply the probability of absorption in each recurrent class by its stationary distribution."""
    classes = find_recurrent_classes(rows)
    distributions = [_solve_stationary(rows, states) for states in classes]
    transient = sorted(set(range(len(rows))).difference(*classes))
    absorption: Matrix = [[1]] * len(transient)
    if transient and len(classes) > 1:
        one_step = [[sum_numbers(p for t, p in rows[s] if t in c) for c in distributions] for s in transient]
        absorption = solve_columns(subtract_from_identity(rows, transient), one_step)
    limit: list[list[Number]] = [[0] * len(rows) for _ in rows]
    for index, masses in enumerate(distributions):
        sources = dict.fromkeys(masses, 1) | {s: x[index] for s, x in zip(transient, absorption, strict=True)}
        for t, mass in masses.items():
            for s, probability in sources.items():
                limit[s][t] = probability * mass
    return tuple(map(tuple, limit))


def _solve_stationary(rows: Sequence[SparseRow], states: Sequence[int]) -> dict[int, Number]:
    """Normalise the expected visits to the `states` of a recurrent class between returns to the first."""
    first, *rest = states
    first_row = dict(rows[first])
    system = transpose(subtract_from_identity(rows, rest))
    visits = (1, *solve(system, [first_row.get(s, 0) for s in rest]))
    (scale,) = solve([[sum_numbers(visits)]], [1])
    return {s: count * scale for s, count in zip(states, visits, strict=True)}


def subtract_from_identity(
    rows: Sequence[SparseRow] | Mapping[int, SparseRow], states: Sequence[int], discount: Number = 1
) -> Matrix:
    """Return the dense matrix `I - discount * P`, restricted to `states`."""
    matrix, factor = [], -discount
    for state in states:
        entries = {successor: factor * p for successor, p in rows[state]}
        entries[state] = 1 + entries.get(state, 0)
        matrix.append([entries.get(successor, 0) for successor in states])
    return matrix

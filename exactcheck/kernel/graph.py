"""The graph structure of a model. These are direct computations, which need no witness."""

from collections.abc import Iterable, Mapping, Sequence

from exactcheck.models import Row

#: `rows[s][a]`, of which only the successors matter here.
RowTable = Sequence[Sequence[Row]]


def find_strong_components(successors: Sequence[Iterable[int]]) -> list[list[int]]:
    """Return the strongly connected components, each sorted, in reverse topological order.

    This is Tarjan's algorithm (1972) with an explicit stack.

    >>> find_strong_components([[1], [0, 2], [2]])
    [[2], [0, 1]]
    """
    size = len(successors)
    unseen, finished = -1, size
    # The least position in `pending` of a vertex that each vertex is known to reach.
    low = [unseen] * size
    pending: list[int] = []
    components = []
    for root in range(size):
        if low[root] != unseen:
            continue
        low[root] = 0
        pending.append(root)
        path = [(root, 0, iter(successors[root]))]
        while path:
            vertex, position, remaining = path[-1]
            for successor in remaining:
                if low[successor] == unseen:
                    low[successor] = len(pending)
                    path.append((successor, len(pending), iter(successors[successor])))
                    pending.append(successor)
                    break
                if low[successor] < low[vertex]:
                    low[vertex] = low[successor]
            else:
                path.pop()
                if low[vertex] == position:
                    components.append(sorted(pending[position:]))
                    while len(pending) > position:
                        low[pending.pop()] = finished
                elif low[vertex] < low[path[-1][0]]:
                    low[path[-1][0]] = low[vertex]
    return components


def list_successors(rows: RowTable) -> list[list[int]]:
    """Return, for each state, the successors of all its actions, with duplicates."""
    return [[t for row in choices for t, _ in row] for choices in rows]


def find_end_components(rows: RowTable, avoiding: Iterable[int] = ()) -> list[dict[int, list[int]]]:
    """Return the maximal end components that contain no state of `avoiding`, ordered by least state.

    Each maps its states to the actions that stay inside. A candidate is pruned and split until it is
    closed and strongly connected (de Alfaro 1997); each split makes the candidates smaller.
    """
    avoided = set(avoiding)
    successors = list_successors(rows)
    # In a nearly acyclic model, this first split leaves little to do.
    candidates = [
        {s: list(range(len(rows[s]))) for s in part if s not in avoided}
        for part in find_strong_components(successors)
        if len(part) > 1 or part[0] in successors[part[0]]
    ]
    components = []
    while candidates:
        closed = _prune_to_closed(rows, candidates.pop())
        states = list(closed)
        position = {state: i for i, state in enumerate(states)}
        edges = [[position[t] for a in closed[s] for t, _ in rows[s][a]] for s in states]
        parts = find_strong_components(edges)
        if len(parts) == 1:
            components.append(closed)
        else:
            candidates += [{states[i]: closed[states[i]] for i in part} for part in parts]
    return sorted(components, key=min)


def _prune_to_closed(rows: RowTable, candidate: Mapping[int, list[int]]) -> dict[int, list[int]]:
    """Remove actions that can leave `candidate`, and states without an action, up to a fixed point."""
    entering: dict[int, list[tuple[int, int]]] = {}
    for state, actions in candidate.items():
        for action in actions:
            for successor, _ in rows[state][action]:
                entering.setdefault(successor, []).append((state, action))
    kept = {state: set(actions) for state, actions in candidate.items()}
    outside = [state for state in entering if state not in kept]
    for successor in outside:
        for state, action in entering.get(successor, ()):
            if state in kept:
                kept[state].discard(action)
                if not kept[state]:
                    del kept[state]
                    outside.append(state)
    return {state: sorted(actions) for state, actions in kept.items()}

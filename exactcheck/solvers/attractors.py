"""The states from which a target can be reached, in layers. These are the ranks of small witnesses."""

from collections.abc import Iterable

from exactcheck.kernel.graph import RowTable


def compute_attractor(rows: RowTable, targets: Iterable[int], every_action: bool = False) -> list[int | None]:
    """Return the layer of each state, or None if it has none.

    The targets are layer 0. A state is in the first layer such that some action (each one, if `every_action`)
    has a successor in an earlier layer. So it has a layer exactly if some policy (every policy) reaches a
    target with positive probability.
    """
    entering: list[list[tuple[int, int]]] = [[] for _ in rows]
    for state, choices in enumerate(rows):
        for action, row in enumerate(choices):
            for successor, _ in row:
                entering[successor].append((state, action))
    pending = [set(range(len(choices))) for choices in rows] if every_action else None
    layers = dict.fromkeys(targets, 0)
    queue = list(layers)
    for successor in queue:
        for state, action in entering[successor]:
            if pending:
                pending[state].discard(action)
            if state not in layers and not (pending and pending[state]):
                layers[state] = layers[successor] + 1
                queue.append(state)
    return [layers.get(state) for state in range(len(rows))]

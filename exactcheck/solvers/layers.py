"""Find the layers of a stochastic shortest-path problem, working backwards from the goal."""

lazy import networkx as nx

from exactcheck.kernel.layers import Layers
from exactcheck.kernel.query import Witness
from exactcheck.solvers.attractors import compute_attractor


def solve(query: Layers) -> Witness:
    process, goal = query.model.mdp, query.model.size
    if process.is_small:  # Loading networkx would take far longer than the whole case.
        attractor = compute_attractor(process.rows, [goal], every_action=True)
        return {"layers": [layer or 0 for layer in attractor[:goal]]}

    # An edge leads from each state to the pairs (state, action) that can move there.
    entering = nx.DiGraph(
        [(t, (s, a)) for s in range(goal) for a, row in enumerate(process.rows[s]) for t, _ in row]
    )
    layers, pending_counts = [0] * goal, list(query.model.action_counts)
    frontier, depth = [goal], 0
    while frontier:
        depth += 1
        pairs = nx.node_boundary(entering, frontier)
        entering.remove_nodes_from(pairs)
        frontier = []
        for state, _ in pairs:
            pending_counts[state] -= 1
            if not pending_counts[state]:
                layers[state] = depth
                frontier.append(state)
    return {"layers": layers}

"""Whether every policy has a single recurrent class.

A *trap* is a nonempty set of states that some policy never leaves. Some policy has two recurrent classes
exactly if there are two disjoint traps. That is NP-complete (Tsitsiklis 2007), so the absence of such
traps has no short witness, and the search for them is itself trusted.
"""

from collections.abc import Collection

from exactcheck.kernel.graph import find_end_components
from exactcheck.language.context import Context
from exactcheck.language.functions import GRAPH, function
from exactcheck.language.trace import format_value
from exactcheck.models import MDP

#: For each state of a trap, the actions that stay inside.
type Trap = dict[int, frozenset[int]]


def _explain_unichain(context: Context, model: MDP) -> str:
    traps = _find_disjoint_traps(context, model)
    if traps is None:
        return "any two sets of states that a policy never leaves have a state in common"
    first, second = (format_value(tuple(sorted(trap))) for trap in traps)
    return f"one policy never leaves the states {first}, and never leaves the states {second}"


@function(
    "unichain(M: mdp) -> bool",
    explains=_explain_unichain,
    definition="all(len(recurrent_classes(chain(M, pi))) == 1 for pi in policies(M))",
    symbolic=GRAPH,
)
def unichain(context: Context, model: MDP) -> bool:
    """Whether the chain of every stationary policy has exactly one recurrent class."""
    return _find_disjoint_traps(context, model) is None


def _find_disjoint_traps(context: Context, model: MDP) -> tuple[Collection[int], Collection[int]] | None:
    """Branch and bound on pairs of traps that contain the disjoint pair: a shared state must leave one."""
    components = find_end_components(model.rows)
    if len(components) > 1:
        return components[0], components[1]
    predecessors: list[list[tuple[int, int]]] = [[] for _ in model.rows]
    for state, actions in components[0].items():
        for action in actions:
            for successor, _ in model.rows[state][action]:
                predecessors[successor].append((state, action))

    def remove_state(trap: Trap, state: int) -> Trap:
        """Return the largest trap inside `trap` that excludes `state`. It is empty if there is none."""
        kept, removed = dict(trap), [state]
        del kept[state]
        for successor in removed:
            for source, action in predecessors[successor] if kept else ():
                if action in kept.get(source, ()):
                    kept[source] -= {action}
                    if not kept[source]:
                        del kept[source]
                        removed.append(source)
        context.consume_steps(len(trap) + sum(len(predecessors[s]) for s in removed))
        return kept

    maximal_trap = {state: frozenset(actions) for state, actions in components[0].items()}
    pending = [(maximal_trap, maximal_trap)]
    while pending:
        first, second = pending.pop()
        shared = sorted(first.keys() & second.keys(), key=lambda s: (-len(predecessors[s]), s))
        if not shared:
            return first, second
        # Branch on the state with the smallest subproblems. Stop early at a state with at most one branch.
        options = []
        for state in shared:
            pairs = [(remove_state(first, state), second)]
            if first is not second:
                pairs.append((first, remove_state(second, state)))
            pairs = [pair for pair in pairs if all(pair)]
            options.append(pairs)
            if not pairs or (len(pairs) == 1 and first is not second):
                break
        pending += min(options, key=lambda pairs: (len(pairs), sum(len(a) + len(b) for a, b in pairs)))
    return None

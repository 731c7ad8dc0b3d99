"""Model construction, the chain of a policy, and properties of the transition graph."""

from flint import fmpq

from exactcheck.errors import InputError, UndefinedError
from exactcheck.kernel import graph
from exactcheck.language.context import Context
from exactcheck.language.functions import CHAIN, GRAPH, function
from exactcheck.models import MDP, Policy, Rewards, StochasticPolicy, induce_chain

type Vector = tuple[fmpq, ...]
type AnyPolicy = Policy | StochasticPolicy


@function("mdp(P: list[list[rational_vector]], r: list[rational_vector]) -> mdp")
def mdp(rows: tuple[tuple[Vector, ...], ...], rewards: Rewards) -> MDP:
    """The MDP with transitions `P[s][a][t]` and rewards `r[s][a]`. Each row must sum to exactly 1."""
    try:
        return MDP.from_rows(rows, rewards)
    except InputError as error:
        raise UndefinedError(str(error)) from error


@function("under_policy(M: mdp, pi: policy | list[rational_vector]) -> mdp")
def under_policy(model: MDP, policy: AnyPolicy) -> MDP:
    """The MDP whose one action at each state is to follow the deterministic or stochastic policy `pi`."""
    try:
        return induce_chain(model, policy)
    except InputError as error:
        raise UndefinedError(str(error)) from error


@function(
    "chain(M: mdp, pi: policy) -> matrix",
    definition="[M.P[s][pi[s]] for s in states(M)]",
    symbolic=CHAIN,
)
@function(
    "chain(M: mdp, pi: list[rational_vector]) -> matrix",
    definition="[pi[s] @ M.P[s] for s in states(M)]",
    symbolic=CHAIN,
)
def chain(context: Context, model: MDP, policy: AnyPolicy) -> tuple[Vector, ...]:
    """The transition matrix of the policy `pi`."""
    induced = under_policy(model, policy)
    context.check_array_size(model.size**2)
    return tuple(induced.get_dense_row(state, 0) for state in range(model.size))


@function(
    "chain_rewards(M: mdp, pi: policy) -> vector",
    definition="[M.r[s][pi[s]] for s in states(M)]",
    symbolic=CHAIN,
)
@function(
    "chain_rewards(M: mdp, pi: list[rational_vector]) -> vector",
    definition="[pi[s] @ M.r[s] for s in states(M)]",
    symbolic=CHAIN,
)
def chain_rewards(model: MDP, policy: AnyPolicy) -> Vector:
    """The expected reward of one step of the policy `pi`, from each state."""
    return tuple(reward for (reward,) in under_policy(model, policy).rewards)


@function("end_components(M: mdp) -> list[list[nat]]", symbolic=GRAPH)
def end_components(model: MDP) -> tuple[tuple[int, ...], ...]:
    """The states of each maximal end component: a set that some policy never leaves and visits all of.

    They come in order of their least states.
    """
    return tuple(map(tuple, graph.find_end_components(model.rows)))


@function("end_component_actions(M: mdp) -> list[list[nat]]", symbolic=GRAPH)
def end_component_actions(model: MDP) -> tuple[tuple[int, ...], ...]:
    """For each state, the actions that stay in its maximal end component: none, if it lies in none."""
    actions = {s: x for component in graph.find_end_components(model.rows) for s, x in component.items()}
    return tuple(tuple(actions.get(state, ())) for state in range(model.size))


def _explain_communication(model: MDP) -> str:
    components = graph.find_strong_components(graph.list_successors(model.rows))
    if len(components) == 1:
        return "every state can reach every other"
    return f"no policy leads from state {components[0][0]} to state {components[1][0]}"


@function(
    "communicating(M: mdp) -> bool",
    explains=_explain_communication,
    definition="irreducible([sum(rows) / len(rows) for rows in M.P])",
    symbolic=GRAPH,
)
def communicating(model: MDP) -> bool:
    """Whether some policy leads from any state to any other; equivalently, the diameter is finite."""
    return len(graph.find_strong_components(graph.list_successors(model.rows))) == 1

"""Long-run average reward. Models may be multichain or periodic."""

from itertools import islice

from flint import fmpq

from exactcheck.kernel.bellman import require_states
from exactcheck.kernel.gain import GainEquations, OptimalGain
from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.language.context import Context
from exactcheck.language.functions import CHAIN, DIRECT, function
from exactcheck.language.vocabulary.backups import Table, Vector
from exactcheck.language.vocabulary.models import AnyPolicy, under_policy
from exactcheck.language.vocabulary.targets import add_policy_note, is_maximising
from exactcheck.models import MDP, Policy
from exactcheck.models.rows import ONE, ZERO
from exactcheck.numbers import Number


@function("gain(M: mdp) -> real", definition="max(optimal_gain(M))", symbolic=DIRECT, smooth=False)
def gain(context: Context, model: MDP) -> Number:
    """The best average reward of any recurrent class of any policy: the greatest entry of `optimal_gain`.

    It is the value of the occupancy programme, which maximises `sum(r[s][a] * x[s][a])` over the
    distributions `x` on state-action pairs that one step leaves unchanged.
    """
    return max(optimal_gain(context, model))


@function("gain_occupancy(M: mdp) -> list[vector]")
def gain_occupancy(context: Context, model: MDP) -> Table:
    """One distribution `x[s][a]` that solves the occupancy programme of `gain`."""
    context.add_note("Among optimal occupancies, gain_occupancy returns the one in the certificate.")
    point = iter(context.answer_query(build_occupancy_program(model)).point)
    return tuple(tuple(islice(point, count)) for count in model.action_counts)


def build_occupancy_program(model: MDP) -> LinearProgram:
    """Build the linear programme with total mass 1 and equal inflow and outflow at each state.

    The balance of state 0 follows from the others, so the total mass replaces it.
    """
    rewards = tuple(reward for state_rewards in model.rewards for reward in state_rewards)
    balances: list[dict[int, fmpq]] = [{} for _ in model.rows]
    choices = ((state, row) for state, rows in enumerate(model.rows) for row in rows)
    for column, (state, row) in enumerate(choices):
        for successor, p in row:
            balances[successor][column] = p
        if net := balances[state].pop(column, ZERO) - ONE:
            balances[state][column] = net
    balances[0] = dict.fromkeys(range(len(rewards)), ONE)
    rows = tuple(tuple(balance.items()) for balance in balances)
    return LinearProgram(rewards, rows, (ONE, *[ZERO] * (model.size - 1)), equalities=model.size)


@function("optimal_gain(M: mdp, direction: str) -> vector", symbolic=DIRECT, smooth=False)
def optimal_gain(context: Context, model: MDP, direction: str = "max") -> Vector:
    """The greatest long-run average reward from each state; with `"min"`, the least."""
    return context.answer_query(OptimalGain(model, is_maximising(direction))).values


@function(
    "optimal_gain(M: mdp, direction: str, state: nat) -> real",
    definition="optimal_gain(M, direction)[state]",
    symbolic=DIRECT,
    smooth=False,
)
def optimal_gain_at(context: Context, model: MDP, direction: str, state: int) -> Number:
    """The same, from one state."""
    require_states(model, (state,))
    return context.answer_query(OptimalGain(model, is_maximising(direction))).get_value(state)


@function("gain_optimal_policy(M: mdp, direction: str) -> policy")
def gain_optimal_policy(context: Context, model: MDP, direction: str = "max") -> Policy:
    """A policy that attains `optimal_gain` from every state at once. Its bias need not be optimal."""
    add_policy_note(context, "gain_optimal_policy")
    return context.answer_query(OptimalGain(model, is_maximising(direction))).policy


@function(
    "policy_gain(M: mdp, pi: policy | list[rational_vector]) -> vector",
    definition="optimal_gain(under_policy(M, pi))",
    symbolic=CHAIN,
)
def policy_gain(context: Context, model: MDP, policy: AnyPolicy) -> Vector:
    """The long-run average reward of `pi` from each state: `cesaro_limit(P) @ r` for its chain."""
    return optimal_gain(context, under_policy(model, policy))


@function("policy_bias(M: mdp, pi: policy | list[rational_vector]) -> vector", symbolic=CHAIN)
def policy_bias(context: Context, model: MDP, policy: AnyPolicy) -> Vector:
    """The bias of `pi`: the one `h` with `g + h == r + P @ h` and `cesaro_limit(P) @ h == 0`."""
    chain = under_policy(model, policy)
    potential = context.answer_query(GainEquations(chain, True)).potential
    # A potential exceeds the bias by its own long-run average.
    averages = optimal_gain(context, MDP.from_valid_rows(chain.rows, tuple([(h,) for h in potential])))
    return tuple([h - average for h, average in zip(potential, averages, strict=True)])

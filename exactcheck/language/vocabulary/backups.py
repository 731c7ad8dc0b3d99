"""Bellman backups and finite-horizon dynamic programming. They are evaluated directly, without a witness."""

from collections.abc import Sequence
from functools import reduce

from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import CHAIN, DIRECT, function
from exactcheck.language.vocabulary.models import AnyPolicy, under_policy
from exactcheck.models import MDP, Policy
from exactcheck.numbers import Number, maximum, sum_numbers

type Vector = tuple[Number, ...]
type Table = tuple[Vector, ...]

#: Arithmetic on this many bits is charged as one more step of a loop.
_BITS_PER_STEP = 32
_TRANSITIONS_PER_STEP = 16


def require_state_vector(values: Sequence[Number], state_count: int, name: str = "the vector") -> None:
    if len(values) != state_count:
        raise UndefinedError(f"{name} has {len(values)} entries, but there are {state_count} states")


@function(
    "q_values(M: mdp, V: vector, gamma: real) -> list[vector]",
    definition="[[M.r[s][a] + gamma * (M.P[s][a] @ V) for a in actions(M, s)] for s in states(M)]",
    symbolic=DIRECT,
)
def q_values(model: MDP, values: Vector, gamma: Number = 1) -> Table:
    """The table `r[s][a] + gamma * P[s][a] @ V`. Without `gamma` there is no discount."""
    require_state_vector(values, model.size)
    table = []
    for rows, rewards in zip(model.rows, model.rewards, strict=True):
        pairs = zip(rows, rewards, strict=True)
        table.append(tuple([r + gamma * sum_numbers([p * values[t] for t, p in row]) for row, r in pairs]))
    return tuple(table)


@function(
    "backup(M: mdp, V: vector, gamma: real) -> vector",
    definition="[max(row) for row in q_values(M, V, gamma)]",
    symbolic=DIRECT,
    smooth=False,
)
def backup(model: MDP, values: Vector, gamma: Number = 1) -> Vector:
    """The Bellman optimality operator: at each state, the greatest of the `q_values`."""
    return tuple([reduce(maximum, row) for row in q_values(model, values, gamma)])


@function(
    "policy_backup(M: mdp, pi: policy | list[rational_vector], V: vector, gamma: real) -> vector",
    definition="backup(under_policy(M, pi), V, gamma)",
    symbolic=CHAIN,
)
def policy_backup(model: MDP, policy: AnyPolicy, values: Vector, gamma: Number = 1) -> Vector:
    """The Bellman operator of the policy `pi`."""
    return backup(under_policy(model, policy), values, gamma)


@function(
    "greedy_actions(M: mdp, V: vector, gamma: real) -> list[list[nat]]",
    definition="[[a for a in range(len(Q)) if Q[a] == max(Q)] for Q in q_values(M, V, gamma)]",
    symbolic=DIRECT,
)
def greedy_actions(model: MDP, values: Vector, gamma: Number = 1) -> tuple[tuple[int, ...], ...]:
    """For each state, all the actions with the greatest of the `q_values`, in order."""
    return tuple(map(_find_maximal_indices, q_values(model, values, gamma)))


def _find_maximal_indices(row: Vector) -> tuple[int, ...]:
    best = [0]
    for index in range(1, len(row)):
        if row[index] > row[best[0]]:
            best = [index]
        elif row[index] == row[best[0]]:
            best.append(index)
    return tuple(best)


@function(
    "greedy_policy(M: mdp, V: vector, gamma: real) -> policy",
    definition="[choices[0] for choices in greedy_actions(M, V, gamma)]",
    symbolic=DIRECT,
)
def greedy_policy(context: Context, model: MDP, values: Vector, gamma: Number = 1) -> Policy:
    """The policy that takes the first of the `greedy_actions` at each state."""
    greedy = greedy_actions(model, values, gamma)
    if any(len(actions) > 1 for actions in greedy):
        context.add_note("Among equally greedy actions, the first is taken.")
    return tuple(actions[0] for actions in greedy)


@function("finite_horizon_value(M: mdp, H: nat, gamma: real) -> matrix", symbolic=DIRECT)
def finite_horizon_value(context: Context, model: MDP, horizon: int, gamma: Number = 1) -> Table:
    """`V[h][s]`, the greatest expected reward of steps `h` to `H - 1`, for `h` from 0 to `H`; `V[H]` is 0."""
    models = _repeat_model(context, model, horizon)
    return time_varying_value(context, models, gamma) if models else ((0,) * model.size,)


@function("finite_horizon_value(M: list[mdp], gamma: real) -> matrix", symbolic=DIRECT)
def time_varying_value(context: Context, models: Sequence[MDP], gamma: Number = 1) -> Table:
    """The same for a time-varying model, where step `h` is taken in `M[h]`."""
    if not models:
        raise UndefinedError("a time-varying model needs at least one step, got an empty list")
    values: list[Vector] = [(0,) * models[-1].size]
    for model in reversed(models):
        bits = max(x.height_bits() if isinstance(x, fmpq) else 0 for x in values[-1])
        transition_count = sum(len(row) for rows in model.rows for row in rows)
        work = max(sum(model.action_counts), transition_count // _TRANSITIONS_PER_STEP)
        context.consume_steps(work * (1 + bits // _BITS_PER_STEP))
        values.append(backup(model, values[-1], gamma))
    return tuple(reversed(values))


@function("finite_horizon_policy(M: mdp, H: nat, gamma: real) -> list[policy]", symbolic=DIRECT)
def finite_horizon_policy(context: Context, model: MDP, horizon: int, gamma: Number = 1) -> Sequence[Policy]:
    """`pi[h][s]`, the first optimal action at step `h`."""
    return time_varying_policy(context, _repeat_model(context, model, horizon), gamma) if horizon else ()


@function("finite_horizon_policy(M: list[mdp], gamma: real) -> list[policy]", symbolic=DIRECT)
def time_varying_policy(context: Context, models: Sequence[MDP], gamma: Number = 1) -> tuple[Policy, ...]:
    """The same for a time-varying model."""
    steps = zip(models, time_varying_value(context, models, gamma)[1:], strict=True)
    return tuple(greedy_policy(context, model, next_values, gamma) for model, next_values in steps)


@function(
    "finite_horizon_policy_value(M: mdp | list[mdp], pi: list[policy] | list[list[rational_vector]], "
    "gamma: real) -> matrix"
)
def finite_horizon_policy_value(
    context: Context, model: MDP | Sequence[MDP], rules: Sequence[AnyPolicy], gamma: Number = 1
) -> Table:
    """`V[h][s]`, the expected reward from step `h` on when step `h` follows `pi[h]`. `H` is `len(pi)`."""
    if isinstance(model, MDP) and not rules:
        return ((0,) * model.size,)
    models = _repeat_model(context, model, len(rules)) if isinstance(model, MDP) else model
    if len(models) != len(rules):
        raise UndefinedError(f"the policy has {len(rules)} steps, but the model has {len(models)}")
    return time_varying_value(context, list(map(under_policy, models, rules, strict=True)), gamma)


def _repeat_model(context: Context, model: MDP, horizon: int) -> list[MDP]:
    context.check_size_limit(horizon * model.size, "finite-horizon values")
    return [model] * horizon

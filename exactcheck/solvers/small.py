"""Exact policy iteration on rows, for models so small that numpy would only slow them down."""

from collections.abc import MutableSequence, Sequence
from typing import Any

from flint import fmpq, fmpq_mat

from exactcheck.kernel.equations import Equations
from exactcheck.kernel.graph import RowTable
from exactcheck.kernel.query import Witness
from exactcheck.models import Row
from exactcheck.models.rows import ONE, ZERO, compute_mean
from exactcheck.solvers.attractors import compute_attractor

#: A row with its reward.
Option = tuple[Row, fmpq]
Options = dict[int, list[Option]]


def solve_small(equations: Equations) -> Witness:
    """Decide the qualitative part on the graph, then improve a proper policy (it exits almost surely)."""
    model, maximise, targets, discount, reward, is_probability = equations
    rows, size = model.rows, model.size
    rewards = model.rewards if reward is None else [(reward,) * len(choices) for choices in rows]
    values = [ZERO] * size
    if equations.is_discounted:
        options = {s: list(zip(rows[s], rewards[s], strict=True)) for s in range(size)}
        optimise_values(options, values, discount, maximise)
        return {"values": values}

    layers = compute_attractor(rows, targets, equations.avoids_targets)
    escape: dict[int, int] = {}
    if is_probability:
        for target in targets:
            values[target] = ONE
    elif None in layers:
        escape = _rank_may_miss(rows, targets, layers) if maximise else _rank_must_miss(rows, targets, layers)
        layers = compute_attractor(_remove_states(rows, escape), targets, maximise)
    rank = [size if layer is None else layer for layer in layers]
    options = {
        s: [o for o in zip(rows[s], rewards[s], strict=True) if not escape or _is_disjoint(o[0], escape)]
        for s in range(size)
        if layers[s]
    }
    policy_rank = optimise_values(options, values, discount, maximise)
    if not equations.avoids_targets:
        rank = [policy_rank.get(s, 0) for s in range(size)]
    if is_probability:
        return {"values": values, "rank": rank}
    rank = [escape.get(s, rank[s]) for s in range(size)]
    return {"values": values, "rank": rank, "infinite": sorted(escape)}


def _is_disjoint(row: Row, states: dict[int, int]) -> bool:
    return not any(t in states for t, _ in row)


def _remove_states(rows: RowTable, states: dict[int, int]) -> RowTable:
    return [[] if s in states else [x for x in xs if _is_disjoint(x, states)] for s, xs in enumerate(rows)]


def _rank_may_miss(rows: RowTable, targets: Sequence[int], layers: Sequence[int | None]) -> dict[int, int]:
    """Return the states where some policy may miss the targets, ranked by distance to a certain miss."""
    stopped = [() if s in targets else choices for s, choices in enumerate(rows)]
    distances = compute_attractor(stopped, [s for s, layer in enumerate(layers) if layer is None])
    return {s: distance for s, distance in enumerate(distances) if distance is not None}


def _rank_must_miss(rows: RowTable, targets: Sequence[int], layers: Sequence[int | None]) -> dict[int, int]:
    """Return the states where every policy may miss the targets, ranked by the round that removes them."""
    dropped: dict[int, int] = {}
    while unreachable := [s for s, layer in enumerate(layers) if layer is None and s not in dropped]:
        dropped |= dict.fromkeys(unreachable, len(dropped))
        layers = compute_attractor(_remove_states(rows, dropped), targets)
    return dropped


def optimise_values(
    options: Options, values: MutableSequence[Any], discount: fmpq, maximise: bool
) -> dict[int, int]:
    """Fill in the optimal `values` of the states that have `options`, given those of the other states.

    Without a discount, the optimum is over the proper policies, which leave these states almost surely. One
    must exist, and no cycle may improve the objective. Then strict improvements keep a policy proper, and
    none repeats. The result ranks the states by their distance to an exit under an optimal policy.
    """
    if discount == ONE:
        policy = _find_proper_policy(options)[0]
    else:
        policy = {state: choices[0] for state, choices in options.items()}
    position = {state: i for i, state in enumerate(policy)}
    count = len(position)
    improved = count > 0
    while improved:
        matrix, constants = [ZERO] * (count * count), []
        for i, (row, constant) in enumerate(policy.values()):
            matrix[i * count + i] = ONE
            for t, p in row:
                if t in position:
                    matrix[i * count + position[t]] -= discount * p
                elif values[t]:
                    constant += discount * p * values[t]
            constants.append(constant)
        solution = fmpq_mat(count, count, matrix).solve(fmpq_mat(count, 1, constants)).entries()
        for state, value in zip(policy, solution, strict=True):
            values[state] = value
        improved = False
        for state, choices in options.items():
            best, current = values[state], policy[state]
            for option in choices:
                if option is not current:
                    q = option[1] + discount * compute_mean(option[0], values)
                    if q > best if maximise else q < best:
                        best, policy[state], improved = q, option, True
    return _find_proper_policy({s: [option] for s, option in policy.items()})[1] if discount == ONE else {}


def _find_proper_policy(options: Options) -> tuple[dict[int, Option], dict[int, int]]:
    """Return a policy that leaves the states of `options`, and a positive rank that it can always lower."""
    policy: dict[int, Option] = {}
    rank: dict[int, int] = {}
    pending = dict(options)
    for _ in options:
        for state, choices in list(pending.items()):
            for option in choices:
                if not all(t in pending for t, _ in option[0]):
                    policy[state], rank[state] = option, len(rank) + 1
                    del pending[state]
                    break
        if not pending:
            break
    return policy, rank

"""Witnesses that value iteration converges from every vector, or does not (prelude/convergence.lean)."""

from collections.abc import Sequence

from flint import fmpq

from exactcheck.errors import UndecidedError
from exactcheck.kernel.gain import GainEquations
from exactcheck.language.context import Context
from exactcheck.language.types import Value
from exactcheck.language.vocabulary import averagers, shortest_paths
from exactcheck.models import SSP, Averager
from exactcheck.models.rows import ONE, ZERO, compute_mean

Vector = Sequence[fmpq]
Table = Sequence[Vector]

_CONTRACTION, _CYCLE = ZERO, fmpq(2)
#: The number of iterations within which the iterates must repeat exactly.
_MAX_ITERATIONS = 500


def compute_lifted_potential(context: Context, model: SSP, maximize: bool) -> tuple[Vector, Vector]:
    """Return the optimal gain g, and an h that is 0 at the goal and whose backup is g + h.

    The kernel's potential is optimal only among the actions that preserve the gain. Adding a large multiple
    of the gain makes it optimal among all actions.
    """
    process = model.mdp
    solution = context.answer_query(GainEquations(process, maximize))
    gain, potential = solution.gain, solution.potential
    multiple = ZERO
    for rows, rewards, g, h in zip(process.rows, process.rewards, gain, potential, strict=True):
        for row, reward in zip(rows, rewards, strict=True):
            if loss := g - compute_mean(row, gain):
                multiple = max(multiple, (reward + compute_mean(row, potential) - g - h) / loss)
    return gain[:-1], [h + multiple * g - potential[-1] for g, h in zip(gain[:-1], potential, strict=False)]


def compute_longest_times(context: Context, model: SSP) -> Vector:
    """Return the maximal expected time to the goal. Every policy must be proper."""
    steps = SSP(model.rows, tuple((ONE,) * count for count in model.action_counts))
    return compute_lifted_potential(context, steps, maximize=True)[1]


def _apply_backups(stages: Sequence[SSP], values: Vector) -> Vector:
    result: Value = tuple(values)
    for stage in reversed(stages):
        result = shortest_paths.backup(stage, result)
    return [fmpq(value) for value in result]


def _maximize_expectation(stages: Sequence[SSP], weights: Vector) -> Vector:
    for stage in reversed(stages):
        weights = [max(compute_mean(row, weights) for row in rows) for rows in stage.rows]
    return weights


def _merge_stages(stages: Sequence[SSP]) -> tuple[SSP, Sequence[SSP]]:
    """Return the model whose backup is T or T F, and the stages that map its witnesses to the composite.

    An averager F is a stage with one action. The iterates of F T are the images under F of those of T F.
    """
    if len(stages) == 1:
        return stages[0], ()
    fits_last = max(stages[1].action_counts) > 1
    model, fit = stages[::-1] if fits_last else stages
    rows = [fit.get_dense_row(state, 0) for state in range(fit.size)]
    linear = averagers.derived_model(model, Averager([0] * fit.size, [0] * fit.size, rows))
    costs: Value = shortest_paths.q_values(model, tuple(cost for (cost,) in fit.costs))
    return SSP(linear.rows, tuple(tuple(map(fmpq, row)) for row in costs)), [fit] * fits_last


def certify_convergence(context: Context, stages: Sequence[SSP]) -> tuple[bool, Table]:
    """Return whether iterating the stages' backups, last first, always converges, and the witness."""
    model, outer = _merge_stages(stages)
    growth, potential = compute_lifted_potential(context, model, maximize=False)
    start = _apply_backups(outer, potential)
    if rate := max(growth, key=abs):
        fastest = _maximize_expectation(outer, [fmpq(g == rate) for g in growth])
        return False, [[rate / abs(rate), abs(rate)], start, [fmpq(mass == 1) for mass in fastest]]
    if shortest_paths.all_proper(context, model):
        weights = [
            weight + len(outer)
            for weight in _maximize_expectation(outer, compute_longest_times(context, model))
        ]
        factor = max(
            after / before
            for after, before in zip(_maximize_expectation(stages, weights), weights, strict=True)
        )
        return True, [[_CONTRACTION, factor], start, weights]
    if shortest_paths.value_iteration_converges(context, model):
        raise UndecidedError(
            "convergence of value iteration is proved in Lean only when every policy is proper"
        )
    return False, [[_CYCLE], *_find_cycle(stages, start)]


def _find_cycle(stages: Sequence[SSP], fixed_point: Vector) -> Table:
    """Lower a fixed point at one state, and iterate until the values repeat."""
    for state in range(len(fixed_point)):
        seen: dict[tuple[fmpq, ...], int] = {}
        values = tuple(value - (s == state) for s, value in enumerate(fixed_point))
        while values not in seen and len(seen) < _MAX_ITERATIONS:
            seen[values] = len(seen)
            values = tuple(_apply_backups(stages, values))
        if values in seen and len(cycle := list(seen)[seen[values] :]) > 1:
            return cycle
    raise UndecidedError(
        f"value iteration oscillates, but no exact cycle was found in {_MAX_ITERATIONS} steps"
    )

"""Find the diameter. A small model gets the exact travel times to every target."""

from collections.abc import Sequence

from flint import fmpq

from exactcheck.kernel.diameter import Diameter, DiameterResult, compute_least_mean
from exactcheck.kernel.graph import find_strong_components, list_successors
from exactcheck.kernel.query import Witness
from exactcheck.models import MDP
from exactcheck.models.rows import ONE, ZERO
from exactcheck.numbers import INF
from exactcheck.solvers.small import optimise_values
lazy from exactcheck.solvers.diameter_bounds import solve_large_diameter

#: With three states and at most this many actions at each, it is fastest to try every policy.
_MAX_ENUMERATED_ACTIONS = 5


def solve(query: Diameter) -> Witness:
    return compute_diameter(query)[1] if query.model.is_small else solve_large_diameter(query)


def compute_diameter(query: Diameter) -> tuple[DiameterResult, Witness]:
    """Return the unchecked diameter of a small model, and its witness."""
    model = query.model
    has_closed_form = model.size == 3 and max(map(len, model.rows)) <= _MAX_ENUMERATED_ACTIONS
    times = _solve_three_states(model) if has_closed_form else None
    if times is None:
        components = find_strong_components(list_successors(model.rows))
        if len(components) > 1:
            closed, target = components[0], components[1][0]
            return DiameterResult(INF, closed[0], target), {"target": target, "closed": closed}
        times = [_compute_times(model, target) for target in range(model.size)]
    lengths = [length for column in times for length in column]
    if query.returns:
        for target, column in enumerate(times):
            lengths[target * (model.size + 1)] = 1 + compute_least_mean(model, target, column)
    longest = max(lengths)
    target, source = divmod(lengths.index(longest), model.size)
    witness = {"target": target, "times": [{"values": column} for column in times]}
    return DiameterResult(longest, source, target), witness


def _compute_times(model: MDP, target: int) -> Sequence[fmpq]:
    times = [ZERO] * model.size
    options = {s: [(row, ONE) for row in rows] for s, rows in enumerate(model.rows) if s != target}
    optimise_values(options, times, ONE, maximise=False)
    return times


def _solve_three_states(model: MDP) -> list[Sequence[fmpq]] | None:
    """Return all travel times in closed form, or None if one is infinite. This is a hot path of `search`."""
    # Each move is an expected holding time and the probabilities of the next and previous state modulo 3.
    moves = []
    for state, rows in enumerate(model.rows):
        state_moves = []
        for row in rows:
            masses = dict(row)
            if leaving := ONE - masses.get(state, ZERO):
                forward = masses.get((state + 1) % 3, ZERO) / leaving
                state_moves.append((ONE / leaving, forward, ONE - forward))
        moves.append(state_moves)
    times: list[Sequence[fmpq]] = []
    for first, second in ((1, 2), (2, 0), (0, 1)):
        totals = [
            (holding + forward * next_holding) / escape
            for holding, forward, _ in moves[first]
            for next_holding, _, backward in moves[second]
            if (escape := ONE - forward * backward)
        ]
        if not totals:
            return None
        values = [ZERO] * 3
        values[first] = least = min(totals)
        values[second] = min([holding + backward * least for holding, _, backward in moves[second]])
        times.append(values)
    return times

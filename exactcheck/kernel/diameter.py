"""The diameter: the greatest of the least expected travel times between states.

Only one target needs exact times. Write `(B U)(s) = 1 + min_a P(s, a) U` for a vector `U >= 0` that is
0 at a target. If `B U <= U` elsewhere, the greedy policy lowers `U` by 1 a step on average, so `U` bounds
the travel times from above. If `B U = U` elsewhere, no policy lowers it faster, so `U` is those times.
At the target itself, `B U` then bounds, or is, the time to return.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq
lazy import numpy as np

from exactcheck.kernel.query import Query, Witness
from exactcheck.kernel.witness import read_integer, read_integers, read_list, read_scaled, reject_witness
from exactcheck.models import MDP
from exactcheck.models.rows import ONE, ZERO, compute_mean
from exactcheck.numbers import INF, Infinity
lazy from exactcheck.kernel.advantages import compute_advantage_signs
lazy from exactcheck.models.arrays import INT64_LIMIT, to_objects


@dataclass(frozen=True)
class DiameterResult:
    """The diameter, and a pair of states whose least expected travel time attains it."""

    value: fmpq | Infinity
    source: int
    target: int


@dataclass(frozen=True)
class Diameter(Query[DiameterResult]):
    """The diameter over pairs of distinct states, or over all pairs if `returns` is true."""

    kind = "diameter"
    model: MDP
    returns: bool

    def check_witness(self, witness: Witness) -> DiameterResult:
        size = self.model.size
        target = read_integer(witness, "target", size)
        if "closed" in witness:
            return self._check_closed_set(target, set(read_integers(witness, "closed", None, size)))
        times = read_list(witness, "times", size)
        longest, source = self._check_times(target, times[target], exact=True)
        for t in range(size):
            if t != target and (bound := self._check_times(t, times[t], exact=False)[0]) > longest:
                reject_witness(t"the time bound {bound} for target {t} exceeds the diameter {longest}")
        return DiameterResult(longest, source, target)

    def _check_closed_set(self, target: int, closed: set[int]) -> DiameterResult:
        if not closed or target in closed:
            reject_witness(t"the closed set {sorted(closed)} must be nonempty and exclude target {target}")
        if exits := {t for s in closed for row in self.model.rows[s] for t, _ in row} - closed:
            reject_witness(t"the set {sorted(closed)} is not closed: it leads to state {min(exits)}")
        return DiameterResult(INF, min(closed), target)

    def _check_times(self, target: int, witness: Witness, exact: bool) -> tuple[fmpq, int]:
        """Check `exact` times to `target`, or upper bounds. Return the greatest and its source state."""
        given, step = read_scaled(witness, self.model.size)
        times, model = list(given), self.model
        if times[target]:
            reject_witness(t"the time from state {target} to itself is {ONE * times[target] / step}, not 0")
        if min(times) < ZERO:
            reject_witness(t"the time {ONE * min(times) / step} to state {target} is negative")
        find_violation = _find_row_violation if model.is_small else _find_array_violation
        if (state := find_violation(model, target, times, step, exact)) is not None:
            time, backup = ONE * times[state] / step, 1 + compute_least_mean(model, state, times) / step
            reject_witness(t"the time from state {state} to {target} is {time}, but its backup is {backup}")
        if self.returns:
            times[target] = step + compute_least_mean(model, target, times)
        longest = max(times)
        return ONE * longest / step, times.index(longest)


def compute_least_mean(model: MDP, state: int, values: Sequence[Any]) -> fmpq:
    """Return the least mean of `values` at the successor, over the actions of `state`."""
    if model.is_small:
        return min([compute_mean(row, values) for row in model.rows[state]])
    return min(model.arrays.compute_means(state, values))


def _find_row_violation(model: MDP, target: int, times: list[Any], step: int, exact: bool) -> int | None:
    """Return a non-target state where `B U` exceeds `U = times / step`, or differs from it if `exact`."""
    for state, rows in enumerate(model.rows):
        if state != target:
            means, goal = [compute_mean(row, times) for row in rows], times[state] - step
            if min(means) != goal if exact else goal not in means and min(means) > goal:
                return state
    return None


def _find_array_violation(model: MDP, target: int, times: list[Any], step: int, exact: bool) -> int | None:
    """`_find_row_violation` for a large model."""
    arrays = model.arrays
    weights, scales = arrays.integer_rows
    if set(map(type, times)) == {int} and (max(times) + step) * int(scales.max()) < INT64_LIMIT:
        vector = np.array(times, dtype=np.int64)
        sums = np.add.reduceat(weights * vector[arrays.successors], arrays.first_entry[:-1])
        signs = np.sign(sums + (step - vector[arrays.state_of]) * scales)
    else:
        index, selected = np.arange(model.size), arrays.state_of != target
        signs = compute_advantage_signs(arrays, to_objects(times), index, step, ONE, ONE, selected)
    least = np.minimum.reduceat(signs, arrays.first_choice[:-1])
    least[target] = 0
    return next(map(int, np.flatnonzero(least if exact else least > 0)), None)

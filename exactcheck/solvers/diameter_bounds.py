"""The diameter of a large model. Floats bound the times to all targets at once; few need an exact solve."""

from typing import Any

import numpy as np
from flint import fmpq
from scipy.sparse import csr_array

from exactcheck.kernel.bellman import TravelTime
from exactcheck.kernel.diameter import Diameter, compute_least_mean
from exactcheck.kernel.query import Witness
from exactcheck.models.arrays import Arrays, Indices
from exactcheck.models.rows import ONE
from exactcheck.solvers import large
from exactcheck.solvers.factorisation import Floats, get_probabilities
from exactcheck.solvers.qualitative import label_components

#: Bounds are inflated by `_SLACK` and rounded up to multiples of `1 / _STEP`. Below `_MAX_TIME`, the slack
#: outweighs both that rounding and the error of the floats.
_SLACK, _STEP, _MAX_TIME = 1e-6, 2**22, 1e7
#: A self-loop of this probability makes periodic models converge.
_SELF_LOOP_PROBABILITY = 0.05
#: The maximum number of floats in one choice-by-target array.
_BATCH_SIZE = 2**21
#: An exact solve costs about as much as this many sweeps for one target.
_SWEEPS_PER_SOLVE = 2000


def solve_large_diameter(query: Diameter) -> Witness:
    arrays = query.model.arrays
    labels = label_components(arrays, np.ones(len(arrays.reward_ids), dtype=bool))
    if labels.any():
        return {"target": int(labels.argmax()), "closed": np.flatnonzero(labels == 0)}
    bounds, upper = _compute_upper_bounds(arrays, query.returns)
    times: list[Witness] = [{"values": bound, "denominator": _STEP} for bound in bounds]
    worst_target, longest = 0, fmpq(0)
    for target in np.argsort(-upper).tolist():
        if upper[target] < np.inf and int(upper[target] * _STEP) + 2 < longest * _STEP:
            break
        times[target], length = _compute_exact_times(query, target)
        if length > longest:
            worst_target, longest = target, length
    return {"target": worst_target, "times": times}


def _compute_exact_times(query: Diameter, target: int) -> tuple[Witness, fmpq]:
    """Return the witness of the travel times to `target`, and the greatest of them."""
    witness = large.solve_large(TravelTime(query.model, target).equations)
    times, step = [witness["values"][i] for i in witness["index"].tolist()], witness["denominator"]
    longest = max(times)
    if query.returns:
        longest = max(longest, step + compute_least_mean(query.model, target, times))
    return {"values": times, "denominator": step}, ONE * longest / step


@np.errstate(all="ignore")
def _compute_upper_bounds(arrays: Arrays, returns: bool) -> tuple[Indices, Floats]:
    """Return, for each target, times that the kernel accepts as bounds, and their maximum (inf if none)."""
    size, choices, entries = arrays.size, len(arrays.reward_ids), get_probabilities(arrays)
    matrix: Any = csr_array((entries, arrays.successors, arrays.first_entry), (choices, size))
    if 10 * len(entries) > choices * size:
        matrix = matrix.toarray()
    bounds, upper = np.zeros((size, size), dtype=np.int64), np.full(size, np.inf)
    lower_bound = 0.0
    for targets in np.array_split(np.arange(size), min(size, choices * size // _BATCH_SIZE + 1)):
        lower_bound = _tighten_bounds(arrays, matrix, targets, returns, lower_bound, bounds, upper)
    return bounds, upper


def _tighten_bounds(
    arrays: Arrays,
    matrix: Any,
    targets: Indices,
    returns: bool,
    lower_bound: float,
    bounds: Indices,
    upper: Floats,
) -> float:
    """Fill in `bounds` and `upper` for `targets`, and return an updated `lower_bound` on the diameter.

    Value iteration on travel times is slow, but the best frequency of visits to a target converges as
    fast as the model mixes, and its bias is a multiple of the times. Any vector that can be lowered by
    between `least` and `most` a step brackets the times when divided by these.
    """
    bias = np.zeros((arrays.size, len(targets)))
    sweep_count, sweeps = 0, 4
    while len(targets) and sweep_count < _SWEEPS_PER_SOLVE:
        at_target = (targets, np.arange(len(targets)))
        for _ in range(sweeps):
            bias += (1 - _SELF_LOOP_PROBABILITY) * (_compute_least_means(arrays, matrix, bias) - bias)
            bias[at_target] -= 1
        sweep_count, sweeps = sweep_count + sweeps, sweeps + sweeps // 2
        bias -= bias[at_target]
        means = _compute_least_means(arrays, matrix, bias)
        drops = bias - means
        drops[at_target] = np.nan
        least, most = np.nanmin(drops, axis=0), np.nanmax(drops, axis=0)
        height = bias.max(axis=0)
        scale = (1 + _SLACK) / least
        high, low = height * scale, height / most
        if returns:
            high = np.maximum(high, 1 + means[at_target] * scale)
            low = np.maximum(low, 1 + means[at_target] / most)
        valid = (least > 0) & (bias.min(axis=0) >= 0) & (high < _MAX_TIME)
        lower_bound = max(lower_bound, low[most > 0].max(initial=0))
        bounds[targets[valid]] = np.ceil(bias[:, valid] * (scale[valid] * _STEP)).T
        upper[targets[valid]] = high[valid]
        finished = valid & ((high < lower_bound * (1 - _SLACK)) | (most < least * (1 + _SLACK)))
        if len(targets) - finished.sum() <= 1:
            break
        targets, bias = targets[~finished], bias[:, ~finished]
    return lower_bound


def _compute_least_means(arrays: Arrays, matrix: Any, vectors: Floats) -> Floats:
    """Return, for each state and each column of `vectors`, the least mean after one step."""
    means: Floats = matrix @ vectors
    starts, counts = arrays.first_choice[:-1], np.diff(arrays.first_choice)
    least = means[starts]
    for action in range(1, counts.max()):
        np.minimum(least, means[starts + np.minimum(action, counts - 1)], out=least)
    return least

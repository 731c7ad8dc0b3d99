"""Solve the strongly connected components of a model one by one, sinks first.

Protocol models have far fewer distinct values than states. So values are interned, and a component
whose shape and successors' values have been seen before costs one dictionary look-up.
"""

from dataclasses import dataclass
from math import gcd
from typing import Any

import numpy as np
from flint import fmpq

from exactcheck.kernel.advantages import hash_codes
from exactcheck.kernel.equations import Equations
from exactcheck.models.arrays import Arrays, Indices, Mask, make_mask
from exactcheck.models.rows import ONE, ZERO
from exactcheck.solvers.blocks import solve_block
from exactcheck.solvers.elimination import to_common_denominator
from exactcheck.solvers.qualitative import label_components
from exactcheck.solvers.small import Options, optimise_values
from exactcheck.solvers.submodels import discount_rows, group_keys, number_states, select_states
from exactcheck.solvers.values import ONE_ID, ZERO_ID, ValueTable

#: The value id of a state while its own component is being solved.
_UNSOLVED = -1
#: Components up to this many states and entries are solved in rationals directly.
_SMALL_STATES, _SMALL_ENTRIES = 16, 200
#: Larger ones have a fixed cost each, so those this close are solved together, up to this many states.
_BATCH_GAP, _BATCH_STATES = 200, 2500
#: A cache this large has had few hits and only slows the sweep down, so it is cleared.
_MAX_CACHE_SIZE = 50_000


@dataclass(frozen=True)
class SweepResult:
    """State `s` has the value `table[ids[s]] / denominator`. An optimal policy can lower each `rank`."""

    table: list[Any]
    denominator: int
    ids: Indices
    rank: Indices


def sweep_components(
    arrays: Arrays, is_open: Mask, allowed: Mask | None, fixed_ids: Indices, equations: Equations
) -> SweepResult:
    """Solve the open states. Every other state `s` has the value id `fixed_ids[s]`."""
    values = ValueTable(arrays.rewards, arrays.size)
    ids, rank = fixed_ids.copy(), np.zeros_like(fixed_ids)
    if is_open.any():
        order, bounds = _order_components(arrays, is_open, allowed)
        new_index = np.where(is_open, number_states(arrays.size, order, 0), len(order) + fixed_ids)
        sweeper = _Sweeper(select_states(arrays, order, new_index, allowed), values, equations)
        ids[order], rank[order] = sweeper.run(bounds)
    return SweepResult(values.table, values.scale, ids, rank)


def _order_components(arrays: Arrays, is_open: Mask, allowed: Mask | None) -> tuple[Indices, Indices]:
    """Return the open states by component, sinks first, and the offset of each component."""
    states = np.flatnonzero(is_open)
    if len(arrays.successors) >= arrays.size**2 and len(states) > _SMALL_STATES:
        # Splitting a dense model saves nothing, and a block need not be strongly connected.
        return states, np.array([0, len(states)])
    labels = label_components(arrays, is_open[arrays.state_of] & (True if allowed is None else allowed))
    keys = np.sort(labels[states] * arrays.size + states)
    labels, order = np.divmod(keys, arrays.size)
    return order, np.flatnonzero(np.diff(labels, prepend=-1, append=arrays.size))


def _is_small(states: Any, entries: Any) -> Any:
    return (states == 1) | ((states <= _SMALL_STATES) & (entries <= _SMALL_ENTRIES))


def _batch_components(bounds: Indices, starts: Indices) -> Indices:
    """Merge large components that are close in the sweep order, together with those between them."""
    kept = np.ones(len(bounds), dtype=bool)
    leader = previous = None
    for component in np.flatnonzero(~_is_small(np.diff(bounds), np.diff(starts[bounds]))).tolist():
        is_near = previous is not None and bounds[component] - bounds[previous + 1] <= _BATCH_GAP
        if leader is not None and is_near and bounds[component + 1] - bounds[leader] <= _BATCH_STATES:
            kept[leader + 1 : component + 1] = False
        else:
            leader = component
        previous = component
    return bounds[kept]


class _Sweeper:
    """Works on arrays in sweep order. The two states beyond the last have the values 0 and 1."""

    def __init__(self, arrays: Arrays, values: ValueTable, equations: Equations) -> None:
        self.arrays, self.values, self.equations = arrays, values, equations
        self.ids = [_UNSOLVED] * arrays.size + [ZERO_ID, ONE_ID]
        self.rank = np.arange(arrays.size)
        self.starts = arrays.first_entry[arrays.first_choice]
        self.cache: dict[tuple[int, ...], Any] = {}

    def run(self, bounds: Indices) -> tuple[Indices, Indices]:
        """Return the value id and the rank of each state. Components start at `bounds`."""
        arrays, ids, cache = self.arrays, self.ids, self.cache
        bounds = _batch_components(bounds, self.starts)
        if len(bounds) == 2 and arrays.size > _SMALL_STATES:
            return self._solve_block(0, arrays.size)
        self._read_rows()
        successors, id_at = self.successors, ids.__getitem__
        shapes = _hash_shapes(arrays, self.starts)
        firsts, ends = bounds[:-1], bounds[1:]
        columns = (firsts, ends, shapes[firsts], self.starts[firsts], self.starts[ends])
        key: tuple[int, ...]
        for first, end, shape, start, stop in zip(*(column.data for column in columns), strict=True):
            # This loop runs for every state, so the two most common key lengths are inlined.
            if stop - start == 1:
                key = (shape, ids[successors[start]])
            elif end - first > 1:
                self._solve_component(first, end, shapes)
                continue
            elif stop - start == 2:
                key = (shape, ids[successors[start]], ids[successors[start + 1]])
            else:
                key = (shape, *map(id_at, successors[start:stop]))
            result = cache.get(key)
            if result is None:
                if len(cache) > _MAX_CACHE_SIZE:
                    cache.clear()
                result = cache[key] = self._solve_state(first)
            ids[first] = result
        return np.array(ids[: arrays.size]), self.rank

    def _read_rows(self) -> None:
        """Store memory views, which Python indexes much faster than arrays."""
        arrays, discount = self.arrays, self.equations.discount
        self.successors, self.reward_ids = arrays.successors.data, arrays.reward_ids.data
        self.first_choice, self.first_entry = arrays.first_choice.data, arrays.first_entry.data
        # The weights include the discount, and so sum to less than the scales.
        weights, scales = discount_rows(arrays, discount)
        self.weights, self.scales = (x if x.dtype == object else x.data for x in (weights, scales))

    def _solve_state(self, state: int) -> int:
        """Return the value id of a state whose only cycle, if any, is a self-loop."""
        ids, values, table = self.ids, self.values, self.values.table
        first_entry, successors, weights = self.first_entry, self.successors, self.weights
        best = None
        for choice in range(self.first_choice[state], self.first_choice[state + 1]):
            divisor = self.scales[choice]
            q = divisor * values.rewards[self.reward_ids[choice]]
            for entry in range(first_entry[choice], first_entry[choice + 1]):
                position = ids[successors[entry]]
                if position == _UNSOLVED:
                    divisor -= weights[entry]
                else:
                    q += weights[entry] * table[position]
            if type(q) is not int:
                q /= divisor
            elif divisor > 1:
                quotient, remainder = divmod(q, divisor)
                if remainder and values.grow_scale(divisor // gcd(remainder, divisor)):
                    return self._solve_state(state)
                q = fmpq(q, divisor) if remainder else quotient
            if best is None or (q > best if self.equations.maximise else q < best):
                best = q
        return values.intern_value(best or 0)

    def _solve_component(self, first: int, end: int, shapes: Indices) -> None:
        """Solve a component of several states."""
        start, stop = self.first_entry[self.first_choice[first]], self.first_entry[self.first_choice[end]]
        if _is_small(end - first, stop - start):
            self.ids[first:end] = range(-1, first - end - 1, -1)
            key = (*shapes.data[first:end], *map(self.ids.__getitem__, self.successors[start:stop]))
            if key not in self.cache:
                self.cache[key] = self._solve_small(first, end)
            result = self.cache[key]
        else:
            result = self._solve_block(first, end)
        self.ids[first:end] = result[0].tolist()
        self.rank[first:end] = result[1] + first

    def _solve_small(self, first: int, end: int) -> tuple[Indices, Indices]:
        """Return the value ids and the ranks, from 0, of a small component."""
        local: list[Any] = [ZERO] * (end - first)
        options: Options = {}
        for state in range(first, end):
            options[state - first] = choices = []
            for choice in range(self.first_choice[state], self.first_choice[state + 1]):
                row = []
                for entry in range(self.first_entry[choice], self.first_entry[choice + 1]):
                    successor = self.successors[entry]
                    inside = first <= successor < end
                    p = self.arrays.probabilities[self.arrays.probability_ids[entry]]
                    row.append((successor - first if inside else len(local), p))
                    if not inside:
                        local.append(self.values.table[self.ids[successor]])
                choices.append((tuple(row), self.values.rewards[self.reward_ids[choice]]))
        rank = optimise_values(options, local, self.equations.discount, self.equations.maximise)
        ids = self.values.intern_values(*to_common_denominator(local[: end - first]))
        return np.array(ids), np.array([rank.get(state, 1) - 1 for state in options])

    def _solve_block(self, first: int, end: int) -> tuple[Indices, Indices]:
        """Return the value ids and the ranks, from 0, of a large component."""
        solution, rank = solve_block(self._extract_block(first, end), self.equations)
        ids = np.array(self.values.intern_values(solution.numerators, solution.denominator))
        return ids[solution.index], rank

    def _extract_block(self, first: int, end: int) -> Arrays:
        """Return a component as a block with one exit, with the external values added to its rewards."""
        arrays, size = self.arrays, end - first
        choices = slice(arrays.first_choice[first], arrays.first_choice[end])
        entries = slice(self.starts[first], self.starts[end])
        successors = arrays.successors[entries]
        first_entry = arrays.first_entry[choices.start : choices.stop + 1] - entries.start
        probability_ids, reward_ids = arrays.probability_ids[entries], arrays.reward_ids[choices]

        exits = np.flatnonzero((successors < first) | (successors >= end))
        exit_ids = np.array([self.ids[t] for t in successors[exits].tolist()], dtype=np.int64)
        if first or (successors[exits] != size).any():
            successors = successors - first
            successors[exits] = size
        exits, exit_ids = exits[exit_ids != ZERO_ID], exit_ids[exit_ids != ZERO_ID]
        owners = np.searchsorted(first_entry, exits, side="right") - 1
        # Choices with the same reward and the same exits share one exact sum.
        signatures = reward_ids.copy()
        np.add.at(signatures, owners, hash_codes(hash_codes(exit_ids) + probability_ids[exits]))
        leaders, constant_ids = group_keys(signatures)
        constants = [ONE * self.values.rewards[i] for i in reward_ids[leaders].tolist()]
        needed = make_mask(len(signatures), leaders)[owners]
        terms = (constant_ids[owners[needed]], probability_ids[exits[needed]], exit_ids[needed])
        for i, p, position in zip(*(column.tolist() for column in terms), strict=True):
            constants[i] += self.equations.discount * arrays.probabilities[p] * self.values.table[position]
        weights, scales = arrays.integer_rows
        return Arrays(
            arrays.first_choice[first : end + 1] - choices.start,
            first_entry,
            successors,
            probability_ids,
            arrays.probabilities,
            constant_ids,
            tuple(constants),
            (weights[entries], scales[choices]),
        )


def _hash_shapes(arrays: Arrays, starts: Indices) -> Indices:
    """Return a 64-bit hash of the rewards and probabilities of each state, in order.

    A collision would give a wrong value, which the kernel would reject.
    """
    codes = arrays.probability_ids.copy()
    codes[arrays.first_entry[:-1]] += (arrays.reward_ids + 1) * len(arrays.probabilities)
    positions = np.arange(len(codes)) - np.repeat(starts[:-1], np.diff(starts))
    return np.add.reduceat(hash_codes(codes + (positions << 40)), starts[:-1])

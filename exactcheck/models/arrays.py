"""The array form of an MDP: compressed sparse rows over tables of distinct rationals.

A *choice* is a state with one of its actions, and an *entry* is a choice with one of its successors.
Both are numbered consecutively over the whole model.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import ArrayLike, NDArray

from exactcheck.models.rows import ONE, ZERO, Rewards, Rows, raise_sum_error, reject_input, require_rationals

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
#: Exact integers: `int64` where a bound shows that they fit, and Python integers otherwise.
Integers = NDArray[Any]
IntegerRows = tuple[Integers, Integers]

#: Two `int64` values below this can be added without overflow.
INT64_LIMIT = 2**62


@dataclass(frozen=True, eq=False)
class Arrays:
    """States, their choices, and the entries of those.

    The arrays of an `MDP` are canonical, so that equal models have equal arrays: the successors of a
    choice ascend, and the tables ascend and hold exactly the values that occur.
    """

    #: State `s` has the choices `first_choice[s]` up to, but not including, `first_choice[s + 1]`.
    first_choice: Indices
    #: Choice `c` has the entries `first_entry[c]` up to, but not including, `first_entry[c + 1]`.
    first_entry: Indices
    successors: Indices
    #: For each entry, the index of its probability in `probabilities`.
    probability_ids: Indices
    probabilities: tuple[fmpq, ...]
    #: For each choice, the index of its reward in `rewards`.
    reward_ids: Indices
    rewards: tuple[fmpq, ...]
    #: `(weights, scales)`: entry `e` of choice `c` also has the probability `weights[e] / scales[c]`.
    #: They are `int64` only if every scale is below `INT64_LIMIT`.
    integer_rows: IntegerRows

    def __post_init__(self) -> None:
        for array in (*self._get_index_arrays(), *self.integer_rows):
            _freeze_array(array)

    @property
    def size(self) -> int:
        return len(self.first_choice) - 1

    @cached_property
    def state_of(self) -> Indices:
        """The state of each choice."""
        return _freeze_array(to_segment_ids(self.first_choice))

    @cached_property
    def choice_of(self) -> Indices:
        """The choice of each entry."""
        return _freeze_array(to_segment_ids(self.first_entry))

    @cached_property
    def sources(self) -> Indices:
        """The state of each entry."""
        return _freeze_array(self.state_of[self.choice_of])

    def locate_choice(self, choice: int | np.integer) -> tuple[int, int]:
        """Return the state and the action of `choice`."""
        state = int(self.state_of[choice])
        return state, int(choice - self.first_choice[state])

    def with_rewards(self, reward_ids: ArrayLike, rewards: Sequence[fmpq | int]) -> Arrays:
        ids = _read_indices(reward_ids, "reward_ids", len(rewards))
        if len(ids) != len(self.reward_ids):
            reject_input(t"reward_ids has {len(ids)} entries, but there are {len(self.reward_ids)} choices")
        ids, table = _canonicalise_table(ids, require_rationals(rewards, "rewards"))
        # No cached property depends on the rewards, so a copy may keep them all.
        other = copy(self)
        vars(other).update(reward_ids=_freeze_array(ids), rewards=table)
        return other

    def apply_policy(self, policy: Sequence[int]) -> tuple[Any, ...]:
        """Return the arguments of `MDP.from_arrays` for the chain induced by a valid deterministic policy."""
        choices = self.first_choice[:-1] + policy
        entries, first_entry = gather_segments(self.first_entry, choices)
        rows = (first_entry, self.successors[entries], self.probability_ids[entries], self.probabilities)
        return np.arange(self.size + 1), *rows, self.reward_ids[choices], self.rewards

    def compute_means(self, state: int, values: Sequence[Any]) -> list[fmpq]:
        """Return the mean of `values` at the successor, for each action of `state`."""
        weights, scales = self.integer_rows
        means = []
        for choice in range(*self.first_choice[state : state + 2]):
            entries = slice(*self.first_entry[choice : choice + 2])
            row = zip(weights[entries].tolist(), self.successors[entries].tolist(), strict=True)
            means.append(ONE * sum(weight * values[t] for weight, t in row) / int(scales[choice]))
        return means

    def build_rows(self) -> Rows:
        probabilities = [self.probabilities[i] for i in self.probability_ids.tolist()]
        entries = list(zip(self.successors.tolist(), probabilities, strict=True))
        return _group_items(_group_items(entries, self.first_entry), self.first_choice)

    def build_reward_rows(self) -> Rewards:
        return _group_items([self.rewards[i] for i in self.reward_ids.tolist()], self.first_choice)

    def _get_index_arrays(self) -> tuple[Indices, ...]:
        return self.first_choice, self.first_entry, self.successors, self.probability_ids, self.reward_ids

    def compute_digest(self) -> str:
        hasher = sha256(repr((self.size, self.probabilities, self.rewards)).encode())
        for array in self._get_index_arrays():
            hasher.update(np.ascontiguousarray(array, dtype="<i8").data)
        return hasher.hexdigest()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Arrays)
            and (self.probabilities, self.rewards) == (other.probabilities, other.rewards)
            and all(map(np.array_equal, self._get_index_arrays(), other._get_index_arrays(), strict=True))
        )

    def __hash__(self) -> int:
        return hash(tuple(tuple(x[:: len(x) // 128 + 1].tolist()) for x in self._get_index_arrays()))


def _freeze_array(array: Indices) -> Indices:
    """Make `array` read-only: solvers share it with the kernel, and must not be able to modify it."""
    array.flags.writeable = False
    return array


def to_offsets(lengths: ArrayLike) -> Indices:
    """Return the start of each consecutive segment, followed by the end of the last."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def to_segment_ids(starts: Indices) -> Indices:
    """Return, for each position, the index of the segment that contains it."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def gather_segments(starts: Indices, segments: Indices) -> tuple[Indices, Indices]:
    """Return the concatenated positions of `segments`, and the offset of each segment among them."""
    first = starts[segments]
    lengths = starts[segments + 1] - first
    local = to_offsets(lengths)
    return np.arange(local[-1]) + np.repeat(first - local[:-1], lengths), local


def make_mask(size: int, positions: Indices | Sequence[int]) -> Mask:
    """Return a mask of length `size` that is true exactly at `positions`."""
    mask = np.zeros(size, dtype=bool)
    mask[np.asarray(positions, dtype=np.int64)] = True
    return mask


def to_objects(items: Sequence[object]) -> NDArray[Any]:
    """Return an object array, which uses the exact arithmetic of its items."""
    return np.fromiter(items, dtype=object, count=len(items))


def intern_values(values: Iterable[fmpq]) -> tuple[Indices, tuple[fmpq, ...]]:
    """Return each value's index among the distinct `values`, and those in order of appearance."""
    positions: dict[object, int] = {}
    table: list[fmpq] = []
    ids = []
    for value in values:
        # Hashing an fmpq takes ten times as long as hashing its two parts.
        position = positions.setdefault((value.p, value.q), len(table))
        if position == len(table):
            table.append(value)
        ids.append(position)
    return np.array(ids, dtype=np.int64), tuple(table)


def _group_items(items: Sequence[Any], starts: Indices) -> tuple[tuple[Any, ...], ...]:
    return tuple([tuple(items[start:end]) for start, end in pairwise(starts.tolist())])


def _canonicalise_table(ids: Indices, table: Sequence[fmpq]) -> tuple[Indices, tuple[fmpq, ...]]:
    """Re-express `ids` over an ascending table with no repeated or unused entry."""
    used = np.flatnonzero(np.bincount(ids, minlength=len(table))).tolist()
    # Comparing rationals is slow, so presort by an integer approximation.
    used.sort(key=lambda i: int((table[i] * INT64_LIMIT).floor()))
    used.sort(key=table.__getitem__)
    renamed = np.zeros(len(table), dtype=np.int64)
    renamed[used], distinct = intern_values(table[i] for i in used)
    return renamed[ids], distinct


def _build_integer_rows(first_entry: Indices, ids: Indices, table: Sequence[fmpq]) -> IntegerRows:
    """Put each row of probabilities, none above 1, over a common denominator."""
    numerators, table_denominators = [int(p.p) for p in table], [int(p.q) for p in table]
    lengths = np.diff(first_entry)
    limit = INT64_LIMIT // int(lengths.max())
    for dtype in (np.int64, object) if max(table_denominators) < limit else (object,):
        denominators = np.array(table_denominators, dtype=dtype)[ids]
        scales = np.lcm.reduceat(denominators, first_entry[:-1])
        entry_scales = np.repeat(scales, lengths)
        # An int64 lcm may have overflowed, so test that it is a small common multiple.
        if dtype is object or (
            scales.min() > 0 and scales.max() < limit and not (entry_scales % denominators).any()
        ):
            break
    return np.array(numerators, dtype=dtype)[ids] * (entry_scales // denominators), scales


def _assemble_arrays(
    first_choice: Indices,
    first_entry: Indices,
    successors: Indices,
    probabilities: tuple[Indices, Sequence[fmpq]],
    rewards: tuple[Indices, Sequence[fmpq]],
) -> Arrays:
    probabilities, rewards = _canonicalise_table(*probabilities), _canonicalise_table(*rewards)
    integer_rows = _build_integer_rows(first_entry, *probabilities)
    return Arrays(first_choice, first_entry, successors, *probabilities, *rewards, integer_rows)


def build_arrays(rows: Rows, rewards: Rewards) -> Arrays:
    """Convert validated rows to the array form."""
    choices = [row for state in rows for row in state]
    return _assemble_arrays(
        to_offsets([len(state) for state in rows]),
        to_offsets([len(row) for row in choices]),
        np.array([successor for row in choices for successor, _ in row], dtype=np.int64),
        intern_values(p for row in choices for _, p in row),
        intern_values(reward for state in rewards for reward in state),
    )


def validate_arrays(
    first_choice: ArrayLike,
    first_entry: ArrayLike,
    successors: ArrayLike,
    probability_ids: ArrayLike,
    probabilities: Sequence[fmpq | int],
    reward_ids: ArrayLike,
    rewards: Sequence[fmpq | int],
) -> Arrays:
    """Validate arrays and put them in canonical form: zeros are dropped and repeated successors add."""
    table = list(require_rationals(probabilities, "probabilities"))
    ids = _read_indices(probability_ids, "probability_ids", len(table))
    choice_rewards = _read_indices(reward_ids, "reward_ids", len(rewards))
    choices = _read_offsets(first_choice, "first_choice", len(choice_rewards))
    entries = _read_offsets(first_entry, "first_entry", len(ids))
    targets = _read_indices(successors, "successors", None)
    size = len(choices) - 1
    if len(entries) != len(choice_rewards) + 1:
        reject_input(t"first_entry has {len(entries) - 1} choices, but reward_ids has {len(choice_rewards)}")
    if len(targets) != len(ids):
        reject_input(t"successors has {len(targets)} entries, but probability_ids has {len(ids)}")
    if size == 0:
        reject_input(t"P is empty; a model needs at least one state")
    for state in np.flatnonzero(np.diff(choices) == 0)[:1]:
        reject_input(t"P[{state}] is empty; every state needs an action, if only a self-loop")

    def get_path(choice: int | np.integer) -> str:
        state = int(np.searchsorted(choices, choice, side="right")) - 1
        return f"P[{state}][{choice - choices[state]}]"

    choice_of = to_segment_ids(entries)
    for e in np.flatnonzero((targets < 0) | (targets >= size))[:1]:
        reject_input(t"{get_path(choice_of[e])} leads to {targets[e]}, but the states are 0 to {size - 1}")
    choice_of, targets, ids = _merge_entries(choice_of, targets, ids, table)
    for e in np.flatnonzero(np.array([not ZERO <= p <= ONE for p in table], dtype=bool)[ids])[:1]:
        reject_input(t"{get_path(choice_of[e])}[{targets[e]}] is {table[ids[e]]}; it must lie in [0, 1]")
    lengths = np.bincount(choice_of, minlength=len(choice_rewards))
    for choice in np.flatnonzero(lengths == 0)[:1]:
        raise_sum_error(get_path(choice), ZERO)
    reward_table = choice_rewards, require_rationals(rewards, "rewards")
    arrays = _assemble_arrays(choices, to_offsets(lengths), targets, (ids, table), reward_table)
    weights, scales = arrays.integer_rows
    masses = np.add.reduceat(weights, arrays.first_entry[:-1])
    for choice in np.flatnonzero(masses != scales)[:1]:
        raise_sum_error(get_path(choice), fmpq(int(masses[choice]), int(scales[choice])))
    return arrays


def _read_indices(values: ArrayLike, name: str, bound: int | None) -> Indices:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        reject_input(t"{name} must be a flat integer array, got shape {array.shape} and dtype {array.dtype}")
    if bound is not None and array.size and not 0 <= array.min() <= array.max() < bound:
        reject_input(t"{name} must lie between 0 and {bound - 1}, got {array.min()} to {array.max()}")
    return array.astype(np.int64)


def _read_offsets(values: ArrayLike, name: str, total: int) -> Indices:
    starts = _read_indices(values, name, total + 1)
    if len(starts) == 0 or starts[0] != 0 or starts[-1] != total or (np.diff(starts) < 0).any():
        reject_input(t"{name} must ascend from 0 to {total}, got {starts}")
    return starts


def _merge_entries(
    choice_of: Indices, targets: Indices, ids: Indices, table: list[fmpq]
) -> tuple[Indices, Indices, Indices]:
    """Drop zeros, sort each row, and add the probabilities of a repeated successor, extending `table`."""
    kept = np.array([bool(p) for p in table], dtype=bool)[ids]
    if not kept.all():
        choice_of, targets, ids = choice_of[kept], targets[kept], ids[kept]
    same_row = choice_of[1:] == choice_of[:-1]
    if not (same_row & (targets[1:] <= targets[:-1])).any():
        return choice_of, targets, ids
    order = np.lexsort((targets, choice_of))
    targets, ids = targets[order], ids[order]
    kept = np.ones(len(ids), dtype=bool)
    for e in np.flatnonzero(same_row & (targets[1:] == targets[:-1])).tolist():
        first, second = table[ids[e]], table[ids[e + 1]]
        # A negative term replaces the sum, so that validation reports it.
        table.append(first + second if min(first, second) > ZERO else min(first, second))
        ids[e + 1], kept[e] = len(table) - 1, False
    return choice_of[kept], targets[kept], ids[kept]

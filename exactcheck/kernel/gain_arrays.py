"""Check the optimal gain of a large model, which needs a potential only in its end components.

Given a rank for each state, call a choice *passing* if it has a successor of lower rank, and *level* if
all its successors have the rank of its state. If each choice of a recurrent class is one or the other,
then the states of least rank are closed, so they are the whole class, and every choice is level.

The gain of a policy is the mean of the gains of its recurrent classes. So the conditions of `gain` on
P g are kept, and those on the potential are waived for passing choices: under one rank to show that no
policy does better, and under another to show that one policy does as well.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactcheck.kernel.advantages import Signs, compute_advantage_signs
from exactcheck.kernel.array_rules import attach_policy, read_array
from exactcheck.kernel.equations import RANK_LIMIT, Solution, reject_better_gain, reject_ranks
from exactcheck.kernel.query import Witness
from exactcheck.kernel.witness import read_field, read_scaled
from exactcheck.models import MDP
from exactcheck.models.arrays import Arrays, Indices, Mask, intern_values, make_mask, to_objects
from exactcheck.models.rows import ONE, ZERO


class Vector(NamedTuple):
    """State `s` has the entry `table[ids[s]] / denominator`."""

    table: Any
    ids: Indices
    denominator: Any


def check_gain(model: MDP, maximise: bool, witness: Witness) -> Solution:
    arrays = model.arrays
    gain, potential = (_read_vector(read_field(witness, name), arrays.size) for name in ("gain", "potential"))
    passing, level = _classify_choices(arrays, rank := read_array(witness, "rank", arrays.size, RANK_LIMIT))
    leaving, staying = _classify_choices(arrays, read_array(witness, "policy_rank", arrays.size, RANK_LIMIT))
    for choice in np.flatnonzero(~(passing | level))[:1]:
        state, action = arrays.locate_choice(choice)
        reject_ranks(state, action, rank[state], rank[arrays.successors[arrays.choice_of == choice]].tolist())
    drift, excess = _compute_signs(arrays, gain, potential, level)
    for choice in np.flatnonzero(drift + excess == (1 if maximise else -1))[:1]:
        g, h = ((x.table * (ONE / x.denominator))[x.ids] for x in (gain, potential))
        reject_better_gain(model, *arrays.locate_choice(choice), g, h)

    optimal = (drift == 0) & (leaving | (staying & level & (excess == 0)))
    return attach_policy(Solution(gain.table, gain.ids.data, gain.denominator, (), ()), arrays, optimal)


def compute_choice_signs(arrays: Arrays, gain: Sequence[fmpq], potential: Sequence[fmpq]) -> list[list[int]]:
    """`gain.compute_choice_signs` for a large model."""
    everywhere = np.ones(len(arrays.state_of), dtype=bool)
    signs = np.add(*_compute_signs(arrays, as_vector(gain), as_vector(potential), everywhere)).tolist()
    return [signs[start:end] for start, end in pairwise(arrays.first_choice.tolist())]


def as_vector(entries: Sequence[fmpq]) -> Vector:
    """Intern `entries`, as integers if their common denominator is not much longer than the longest one."""
    index, table = intern_values(entries)
    longest = max(x.q for x in table) ** 2 << 64
    common = table[0].q
    for x in table:
        if common % x.q and (common := common.lcm(x.q)) > longest:
            return Vector(to_objects(table), index, 1)
    return Vector(to_objects([x.p * (common // x.q) for x in table]), index, common)


def _compute_signs(arrays: Arrays, gain: Vector, potential: Vector, level: Mask) -> tuple[Signs, Signs]:
    """Return the sign of P g - g, and of r + P h - g - h at the `level` choices where the first is 0."""
    drift = compute_advantage_signs(arrays, *gain, ONE, ZERO, np.ones_like(level))
    selected = level & (drift == 0)
    pairs = gain.ids[arrays.state_of[selected]] * len(arrays.rewards) + arrays.reward_ids[selected]
    distinct, positions = np.unique(pairs, return_inverse=True)
    gain_ids, reward_ids = np.divmod(distinct, len(arrays.rewards))
    # Each r - g is scaled like the potential, which usually cancels the long denominator of g.
    scale = ONE * potential.denominator
    used, gain_ids = np.unique(gain_ids, return_inverse=True)
    gains = (gain.table[used] * (scale / gain.denominator))[gain_ids]
    surpluses = [arrays.rewards[r] * scale - g for r, g in zip(reward_ids, gains, strict=True)]
    surplus_ids = np.full(len(selected), len(surpluses))
    surplus_ids[selected] = positions
    net = arrays.with_rewards(surplus_ids, (*surpluses, ZERO))
    return drift, compute_advantage_signs(net, potential.table, potential.ids, 1, ONE, None, selected)


def _classify_choices(arrays: Arrays, rank: Indices) -> tuple[Mask, Mask]:
    """Return the masks of the passing choices and of the level choices."""
    steps = rank[arrays.successors] - rank[arrays.sources]
    count = len(arrays.state_of)
    return make_mask(count, arrays.choice_of[steps < 0]), ~make_mask(count, arrays.choice_of[steps != 0])


def _read_vector(field: Witness, size: int) -> Vector:
    table, denominator = read_scaled(field)
    return Vector(to_objects(table), read_array(field, "index", size, len(table)), denominator)

"""The optimal gain of a large model, from its maximal end components (de Alfaro 1997).

Each component has one optimal gain, computed independently. Every run ends in a component, so it remains to
choose where to stop: a total-reward problem, in which stopping costs the component's gap to the best gain.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from exactcheck.kernel.bellman import TotalReward
from exactcheck.kernel.gain_arrays import Vector, as_vector
from exactcheck.kernel.query import Witness
from exactcheck.models import MDP
from exactcheck.models.arrays import (
    Arrays,
    Indices,
    Mask,
    gather_segments,
    intern_values,
    make_mask,
    to_objects,
    to_offsets,
)
from exactcheck.models.rows import ONE, ZERO
from exactcheck.solvers import bellman
from exactcheck.solvers.gain_iteration import solve_equations
from exactcheck.solvers.qualitative import UNRANKED, Predecessors, label_components
from exactcheck.solvers.submodels import select_choices


def solve_by_components(model: MDP, maximise: bool) -> Witness:
    arrays = model.arrays
    label, internal = _label_end_components(arrays)
    inside = make_mask(arrays.size, arrays.state_of[internal])
    gain_index, end_gains, potential = _solve_components(model, label, internal, maximise)
    rank = _compute_ranks(arrays, label, internal)
    if len(end_gains) == 1:
        gain, policy_rank = as_vector(end_gains)._replace(ids=gain_index), np.where(inside, 0, rank + 1)
    else:
        gain, policy_rank = _solve_stopping(arrays, inside, gain_index, end_gains, maximise)
    vectors = {"gain": _to_field(gain), "potential": _to_field(potential)}
    return {**vectors, "rank": rank, "policy_rank": policy_rank}


def _to_field(vector: Vector) -> Witness:
    field = {"values": vector.table.tolist(), "index": vector.ids}
    return field if vector.denominator == 1 else field | {"denominator": vector.denominator}


def _label_end_components(arrays: Arrays) -> tuple[Indices, Mask]:
    """Return state labels, equal within a maximal end component, and the choices that stay in one.

    Each round removes the choices that leave their strong component or inevitably reach a state with no
    choice.
    """
    count, predecessors = len(arrays.state_of), None
    moving = make_mask(count, arrays.choice_of[arrays.successors != arrays.sources])
    kept = moving.copy()
    while True:
        entries = np.flatnonzero(kept[arrays.choice_of])
        sources, successors = arrays.sources[entries], arrays.successors[entries]
        label = label_components(arrays, kept)
        leaving = arrays.choice_of[entries[label[sources] != label[successors]]]
        if len(leaving) == 0:
            return label, kept | ~moving
        kept[leaving] = False
        if kept.any():
            predecessors = predecessors or Predecessors(arrays)
            without_choices = np.flatnonzero(~make_mask(arrays.size, arrays.state_of[kept]))
            removal_rank = predecessors.rank_forced(without_choices, kept)
            kept[predecessors.find_entering(np.flatnonzero(removal_rank != UNRANKED))] = False


def _compute_ranks(arrays: Arrays, label: Indices, internal: Mask) -> Indices:
    """Return ranks under which the `internal` choices are level and the others are passing.

    With each component merged into one state there is no end component, so every state gets a rank.
    """
    exits = np.flatnonzero(~internal)
    if len(exits) == 0:
        return np.zeros_like(label)
    owners = label[arrays.state_of[exits]]
    counts = np.bincount(owners, minlength=label.max() + 1)
    merged = select_choices(arrays, exits[np.argsort(owners)], to_offsets(counts), label)
    rank = Predecessors(merged).rank_forced(np.flatnonzero(counts == 0), np.ones(len(exits), dtype=bool))
    return rank[label]


def _solve_components(
    model: MDP, label: Indices, internal: Mask, maximise: bool
) -> tuple[Indices, tuple[fmpq, ...], Vector]:
    """Return the index of each state's component gain, the distinct gains, and a potential."""
    arrays = model.arrays
    shared = np.bincount(label)[label] > 1
    # A component of one state takes its best self-loop, and the table of rewards ascends.
    loops = np.flatnonzero(internal & ~shared[arrays.state_of])
    loops = loops[np.argsort(arrays.reward_ids[loops] * (-1 if maximise else 1))]
    singletons, first = np.unique(arrays.state_of[loops], return_index=True)
    loop_rewards, singleton_ids = np.unique(arrays.reward_ids[loops[first]], return_inverse=True)

    gains: list[fmpq] = []
    potentials: list[fmpq] = []
    if shared.any():
        kept = internal & shared[arrays.state_of]
        submodel = model if kept.all() else _restrict_model(arrays, shared, kept)
        gains, potentials = solve_equations(submodel, maximise)
    positions, table = intern_values([*gains, *(arrays.rewards[i] for i in loop_rewards)])
    gain_ids = np.zeros(arrays.size, dtype=np.int64)
    gain_ids[shared], gain_ids[singletons] = positions[: len(gains)], positions[len(gains) :][singleton_ids]
    potential = as_vector([ZERO, *potentials])
    return gain_ids, table, potential._replace(ids=potential.ids[np.cumsum(shared) * shared])


def _restrict_model(arrays: Arrays, states: Mask, choices: Mask) -> MDP:
    """Return the model on `states` with the given `choices`, which must not leave them."""
    entries, starts = gather_segments(arrays.first_entry, np.flatnonzero(choices))
    return MDP.from_arrays(
        to_offsets(np.bincount(arrays.state_of[choices], minlength=arrays.size)[states]),
        starts,
        (np.cumsum(states) - 1)[arrays.successors[entries]],
        arrays.probability_ids[entries],
        arrays.probabilities,
        arrays.reward_ids[choices],
        arrays.rewards,
    )


def _solve_stopping(
    arrays: Arrays, inside: Mask, gain_index: Indices, end_gains: Sequence[fmpq], maximise: bool
) -> tuple[Vector, Indices]:
    """Return the optimal gain, and a rank that is 0 where a run should stay and decreases towards there."""
    sign, best = (1, max(end_gains)) if maximise else (-1, min(end_gains))
    gaps = [sign * (best - gain) for gain in end_gains]
    # Each state of a component, and a new last state, gets a last choice that leads to that new state.
    end, can_stop = arrays.size, np.append(inside, True)
    choices = np.append(arrays.first_choice[1:], len(arrays.state_of))[can_stop]
    entries = arrays.first_entry[choices]
    stopping = MDP.from_arrays(
        to_offsets(np.append(np.diff(arrays.first_choice), 0) + can_stop),
        to_offsets(np.insert(np.diff(arrays.first_entry), choices, 1)),
        np.insert(arrays.successors, entries, end),
        np.insert(arrays.probability_ids, entries, len(arrays.probabilities)),
        (*arrays.probabilities, ONE),
        np.insert(np.zeros_like(arrays.reward_ids), choices, np.append(gain_index[inside] + 1, 0)),
        (ZERO, *gaps),
    )
    witness = bellman.solve(TotalReward(stopping, (end,), False))
    ids = np.asarray(witness.get("index", range(end)))[:end]
    losses = to_objects(witness["values"]) * (ONE / witness.get("denominator", 1))

    pairs, positions = np.unique(ids[inside] * len(end_gains) + gain_index[inside], return_inverse=True)
    is_tight = losses[pairs // len(end_gains)] == to_objects(gaps)[pairs % len(end_gains)]
    rank = np.asarray(witness["rank"])[:end] + 1
    rank[np.flatnonzero(inside)[is_tight[positions]]] = 0
    return Vector(to_objects([best - sign * loss for loss in losses]), ids, 1), rank

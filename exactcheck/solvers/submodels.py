"""Extract submodels in array form. A submodel is not canonical, and its successors may lie outside it."""

import numpy as np
from flint import fmpq

from exactcheck.models.arrays import INT64_LIMIT, Arrays, Indices, Integers, Mask, gather_segments, to_offsets


def select_states(arrays: Arrays, states: Indices, new_index: Indices, allowed: Mask | None = None) -> Arrays:
    """Extract `states`, in that order, with their `allowed` choices. Successor `t` becomes `new_index[t]`."""
    choices, first_choice = gather_segments(arrays.first_choice, states)
    if allowed is not None:
        kept = allowed[choices]
        choices, first_choice = choices[kept], to_offsets(kept)[first_choice]
    return select_choices(arrays, choices, first_choice, new_index)


def select_choices(
    arrays: Arrays, choices: Indices, first_choice: Indices, new_index: Indices | None = None
) -> Arrays:
    """Extract `choices`, grouped into states by `first_choice`."""
    entries: Indices | slice
    if len(choices) and (np.diff(choices) == 1).all():
        # For consecutive choices, slices avoid copying.
        bounds = arrays.first_entry[choices[0] : choices[-1] + 2]
        entries, first_entry = slice(bounds[0], bounds[-1]), bounds - bounds[0]
    else:
        entries, first_entry = gather_segments(arrays.first_entry, choices)
    weights, scales = arrays.integer_rows
    successors = arrays.successors[entries]
    return Arrays(
        first_choice,
        first_entry,
        successors if new_index is None else new_index[successors],
        arrays.probability_ids[entries],
        arrays.probabilities,
        arrays.reward_ids[choices],
        arrays.rewards,
        (weights[entries], scales[choices]),
    )


def discount_rows(arrays: Arrays, discount: fmpq) -> tuple[Integers, Integers]:
    """Return `integer_rows` times `discount`, in a dtype in which a scale plus its weights fits."""
    weights, scales = arrays.integer_rows
    if 2 * int(scales.max()) * discount.q >= INT64_LIMIT:
        weights, scales = weights.astype(object), scales.astype(object)
    return (weights, scales) if discount == 1 else (weights * int(discount.p), scales * int(discount.q))


def number_states(size: int, states: Indices, default: int) -> Indices:
    """Return the index of each of `size` states in `states`, or `default` if it is absent."""
    new_index = np.full(size, default)
    new_index[states] = np.arange(len(states))
    return new_index


def select_firsts(groups: Indices, items: Indices) -> Indices:
    """Return the first of the ascending `items` in each group, where `groups[item]` ascends too."""
    return items[_mark_firsts(groups[items])]


def _mark_firsts(keys: Indices) -> Mask:
    """Return the positions at which a run of equal `keys` starts."""
    is_first = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return is_first


def group_keys(keys: Indices) -> tuple[Indices, Indices]:
    """Return one position for each distinct key, and the group number of each key."""
    order = np.argsort(keys)
    is_first = _mark_firsts(keys[order])
    numbers = np.empty_like(order)
    numbers[order] = np.cumsum(is_first) - 1
    return order[is_first], numbers


def find_free_steps(arrays: Arrays) -> Mask:
    """Return the states that have a single choice, with reward 0 and a single successor."""
    free: Mask = np.diff(arrays.first_entry[arrays.first_choice]) == 1
    if free.any() and any(arrays.rewards):
        has_reward = np.array([bool(reward) for reward in arrays.rewards])
        free &= ~has_reward[arrays.reward_ids[arrays.first_choice[:-1]]]
    return free


def contract_steps(
    arrays: Arrays, free: Mask, policy: Indices | None = None
) -> tuple[Indices, Indices, Indices]:
    """Merge each `free` state into the only successor of its choice under `policy`, or of its first choice.

    Return the states that remain, and for every state its index among those and the number of steps
    to it. A state remains if it steps out of the arrays, or if its steps run into a cycle.
    """
    identity = np.arange(arrays.size)
    if not free.any():
        return identity, identity, np.zeros_like(identity)
    following = arrays.successors[arrays.first_entry[arrays.first_choice[:-1] if policy is None else policy]]
    pointers = np.where(free & (following < arrays.size), following, identity)
    root, moving = pointers.copy(), pointers != identity
    depth = moving.astype(np.int64)
    active = np.flatnonzero(moving[root])
    # Each round doubles the steps that a pointer covers.
    for _ in range(len(pointers).bit_length()):
        if len(active) == 0:
            break
        following = root[active]
        depth[active] += depth[following]
        root[active] = following = root[following]
        active = active[moving[following]]
    root[active], depth[active] = active, 0
    kept = np.flatnonzero(depth == 0)
    return kept, number_states(arrays.size, kept, 0)[root], depth

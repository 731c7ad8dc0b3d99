"""Apply the rules of `equations` to a large model, all choices at once."""

from dataclasses import replace

import numpy as np

from exactcheck.kernel import equations as rules
from exactcheck.kernel.advantages import compute_advantage_signs
from exactcheck.kernel.equations import RANK_LIMIT, Equations, Solution
from exactcheck.kernel.query import Witness
from exactcheck.kernel.witness import read_field, read_integers, read_scaled, reject_witness, require
from exactcheck.models.arrays import Arrays, Indices, Mask, make_mask, to_objects
from exactcheck.models.rows import ONE
from exactcheck.numbers import INF


def check_equations(equations: Equations, witness: Witness) -> Solution:
    model, maximise, targets, discount, reward, is_probability = equations
    arrays, size = model.arrays, model.size
    state_of, choice_of, successors = arrays.state_of, arrays.choice_of, arrays.successors
    table, denominator = read_scaled(witness)
    index = read_array(witness, "index", size, len(table)) if "index" in witness else np.arange(size)
    require("index" in witness or len(table) == size, t"values has {len(table)} entries, not {size}")
    is_total = not (equations.is_discounted or is_probability)
    infinite = make_mask(size, read_array(witness, "infinite", None, size) if is_total else ())
    is_target = make_mask(size, targets)
    unit, expected = ONE / denominator, int(is_probability)
    require(not infinite[is_target].any(), t"a target has the value inf, not {expected}")
    for i in np.flatnonzero(np.bincount(index[is_target])).tolist():
        if table[i] != denominator * expected:
            reject_witness(t"a target has the value {unit * table[i]}, not {expected}")
    if is_probability and min(table) < 0:
        reject_witness(t"the probability {unit * min(table)} is negative")

    checked, finite = ~is_target[state_of], ~infinite[state_of]
    to_infinite = finite & make_mask(len(state_of), choice_of[infinite[successors]] if infinite.any() else ())
    signs = compute_advantage_signs(
        arrays, to_objects(table), index, denominator, discount, reward, checked & finite & ~to_infinite
    )
    signs[to_infinite] = 1
    for choice in np.flatnonzero(checked & (signs == (1 if maximise else -1)))[:1]:
        (state, action), values = arrays.locate_choice(choice), to_objects(table)[index].tolist()
        q = discount * unit * arrays.compute_means(state, values)[action]
        q += model.rewards[state][action] if reward is None else reward
        rules.reject_better_action(state, action, INF if to_infinite[choice] else q, unit * values[state])

    optimal = signs == 0
    if not equations.is_discounted:
        rank = read_array(witness, "rank", size, RANK_LIMIT) - RANK_LIMIT * infinite
        steps = rank[successors] - rank[arrays.sources]
        progress = make_mask(len(state_of), choice_of[steps < 0])
        if infinite.any():
            progress |= ~finite & ~make_mask(len(state_of), choice_of[steps > 0])
        if is_probability:
            progress |= np.array([not x for x in table], dtype=bool)[index][state_of]
        for choice in np.flatnonzero(checked & ~progress & (finite == equations.avoids_targets))[:1]:
            state, action = arrays.locate_choice(choice)
            rules.reject_ranks(state, action, rank[state], rank[successors[choice_of == choice]].tolist())
        optimal &= progress
    solution = Solution(table, index.data, denominator, frozenset(np.flatnonzero(infinite).tolist()), ())
    return attach_policy(solution, arrays, optimal | ~checked)


def attach_policy(solution: Solution, arrays: Arrays, optimal: Mask) -> Solution:
    """Return `solution` with the first `optimal` choice of each state as its policy. Each needs one."""
    choices = np.flatnonzero(optimal)
    first = choices[np.diff(arrays.state_of[choices], prepend=-1) > 0]
    if len(first) < arrays.size:
        state = int(np.flatnonzero(~make_mask(arrays.size, arrays.state_of[first]))[0])
        rules.reject_unattained_value(state, solution.get_value(state))
    # A memory view yields Python integers without making a list of them.
    return replace(solution, actions=(first - arrays.first_choice[:-1]).data)


def read_array(witness: Witness, name: str, length: int | None, below: int) -> Indices:
    """Like `read_integers`, but return a new array, and validate an `int64` array without a Python loop."""
    given = read_field(witness, name)
    if not (type(given) is np.ndarray and given.dtype == np.int64 and given.ndim == 1 and given.size):
        return np.array(read_integers(witness, name, length, below), dtype=np.int64)
    require(length in (None, len(given)), t"{name} has {len(given)} entries, not {length}")
    low, high = given.min(), given.max()
    require(0 <= low <= high < below, t"{name} ranges from {low} to {high}, outside 0 to {below - 1}")
    return given.copy()

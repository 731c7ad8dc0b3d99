"""Solve Bellman equations on a large model: contract steps, analyse the graph, sweep the components."""

import numpy as np

from exactcheck.kernel.equations import Equations
from exactcheck.kernel.query import Witness
from exactcheck.models.arrays import make_mask
from exactcheck.solvers.qualitative import analyse_graph
from exactcheck.solvers.submodels import contract_steps, find_free_steps, select_states
from exactcheck.solvers.sweep import sweep_components
from exactcheck.solvers.values import ONE_ID, ZERO_ID


def solve_large(equations: Equations) -> Witness:
    arrays = equations.model.arrays
    if equations.reward is not None:
        arrays = arrays.with_rewards(np.zeros_like(arrays.reward_ids), (equations.reward,))
    size = arrays.size
    if equations.is_discounted:
        everywhere = np.ones(size, dtype=bool)
        result = sweep_components(arrays, everywhere, None, np.full(size, ZERO_ID), equations)
        return {"values": result.table, "denominator": result.denominator, "index": result.ids}

    is_target = make_mask(size, equations.targets)
    kept, new_index, depth = contract_steps(arrays, find_free_steps(arrays) & ~is_target)
    core = arrays if len(kept) == size else select_states(arrays, kept, new_index)
    analysis = analyse_graph(core, is_target[kept], equations)
    fixed_ids = np.where(analysis.one, ONE_ID, ZERO_ID)
    result = sweep_components(core, analysis.open, analysis.allowed, fixed_ids, equations)

    rank = analysis.rank
    if not equations.avoids_targets:
        rank = np.where(analysis.open, result.rank + rank.max() + 1, rank)
    # A contracted state ranks just above the next, or level with it if the value is infinite.
    infinite = analysis.infinite[new_index]
    rank = rank[new_index] * (depth.max() + 1) + depth * ~infinite
    vector = {"values": result.table, "denominator": result.denominator, "index": result.ids[new_index]}
    witness = {**vector, "rank": rank}
    return witness if equations.is_probability else witness | {"infinite": np.flatnonzero(infinite)}

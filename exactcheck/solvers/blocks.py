"""Solve one large component: find a policy in floats, evaluate it exactly, and improve it exactly.

A *block* is a submodel whose rows may lead to one exit, numbered after its last state, of value 0.
Without a discount, some policy must exit almost surely, and no cycle may improve the objective.
"""

import numpy as np

from exactcheck.kernel.advantages import Signs, compute_advantage_signs
from exactcheck.kernel.equations import Equations
from exactcheck.models.arrays import Arrays, Indices, Mask, to_objects
from exactcheck.solvers.elimination import to_common_denominator
from exactcheck.solvers.estimates import Estimates
from exactcheck.solvers.evaluation import ChainValues, evaluate_chain
from exactcheck.solvers.factorisation import Floats, divide_to_floats
from exactcheck.solvers.qualitative import UNRANKED, Predecessors
from exactcheck.solvers.submodels import discount_rows, select_choices

_GUIDED_ROUNDS = 30
#: Losses are clamped to this multiple of the greatest gain.
_MAX_LOSS = 1e100


def solve_block(block: Arrays, equations: Equations) -> tuple[ChainValues, Indices]:
    """Return the optimal values, and a rank for each state that is less than the block's size."""
    may_stay = not (equations.is_discounted or equations.avoids_targets)
    if len(block.reward_ids) == block.size:
        values, rank = evaluate_chain(block, equations.discount), _compute_ranks(block) if may_stay else None
    else:
        values, rank = _iterate_policies(block, equations, may_stay)
    return values, np.zeros(block.size, dtype=np.int64) if rank is None else rank - rank.min()


def _iterate_policies(
    block: Arrays, equations: Equations, may_stay: bool
) -> tuple[ChainValues, Indices | None]:
    """Return the optimal values, and ranks if a policy `may_stay` in the block for ever.

    After the last round guided by floats, only strict improvements are made. They keep the policy proper (it
    exits almost surely), and no policy repeats.
    """
    estimates = Estimates(block, equations.discount, equations.maximise)
    policy = estimates.find_descending_policy(_compute_ranks(block)) if may_stay else block.first_choice[:-1]
    guide: Estimates | None = estimates
    guided_rounds = 0
    while True:
        proposal = policy if guide is None else guide.iterate_policies(policy)
        chain = _induce_chain(block, proposal)
        rank = _compute_ranks(chain) if may_stay else None
        if rank is not None and rank.min() == UNRANKED:
            # Rounding has made the exit unreachable from these states, so they keep their previous choices.
            policy, guide = np.where(rank == UNRANKED, policy, proposal), None
            continue
        policy, values = proposal, evaluate_chain(chain, equations.discount)
        uncertain = estimates.find_uncertain_choices(values)
        uncertain[policy] = False
        signs = _compute_signs(block, equations, values, uncertain)
        if signs.max() <= 0:
            return values, rank
        gains = np.where(uncertain, 0, -_MAX_LOSS)
        gains[policy] = 0
        gains[signs != 0] = _compute_gains(block, equations, values, np.flatnonzero(signs))
        better = np.flatnonzero(signs > 0)
        better = better[np.argsort(gains[better])]
        policy[block.state_of[better]] = better
        # With the advantages as rewards, the same policies are optimal, and floats resolve the remainder.
        guided_rounds += 1
        guide = estimates.with_rewards(gains) if guided_rounds < _GUIDED_ROUNDS else None


def _induce_chain(block: Arrays, policy: Indices) -> Arrays:
    return select_choices(block, policy, np.arange(block.size + 1))


def _compute_ranks(block: Arrays) -> Indices:
    return Predecessors(block).rank_reaching(np.array([block.size]))


def _compute_signs(block: Arrays, equations: Equations, values: ChainValues, selected: Mask) -> Signs:
    """Return 1 where a `selected` choice is better than `values`, -1 where it is worse, and 0 elsewhere."""
    if not selected.any():
        return selected.astype(np.int8)
    vector = (*values.append_exit(), values.denominator)
    signs = compute_advantage_signs(block, *vector, equations.discount, None, selected)
    return signs if equations.maximise else -signs


def _compute_gains(block: Arrays, equations: Equations, values: ChainValues, choices: Indices) -> Floats:
    """Return the exact advantages of `choices` divided by the greatest, which must be positive."""
    table, index = values.append_exit()
    rows = select_choices(block, choices, np.arange(len(choices) + 1), index)
    weights, scales = discount_rows(rows, equations.discount)
    rewards, common = to_common_denominator(block.rewards)
    successor_sums = np.add.reduceat(weights * table[rows.successors], rows.first_entry[:-1])
    own_values = table[index[block.state_of[choices]]]
    immediate = to_objects(rewards)[rows.reward_ids] * values.denominator - own_values * common
    margins = immediate * scales + successor_sums * common
    gains = (margins * int(scales.max()) << 64) // scales * (1 if equations.maximise else -1)
    return divide_to_floats(np.maximum(gains, -int(_MAX_LOSS) * gains.max()), gains.max())

"""Guess a policy of optimal gain in floating point. A poor guess only costs exact iterations."""

import numpy as np
from flint import fmpq

from exactcheck.models.arrays import Arrays, Indices
from exactcheck.solvers.estimates import Estimates
from exactcheck.solvers.qualitative import Predecessors
from exactcheck.solvers.submodels import select_firsts

_SWEEPS = 200
_TOLERANCE = 1e-12
#: A self-loop of this probability removes periodicity, and changes neither gains nor optimal policies.
_SELF_LOOP_PROBABILITY = 0.25
#: A policy that is optimal for a discount close enough to 1 has optimal gain (Blackwell 1962).
_DISCOUNT = 1 - fmpq(1, 10**7)


def guess_policy(arrays: Arrays, maximise: bool) -> list[int]:
    """Try relative value iteration, which suffices if the model mixes fast; else use a discount near 1."""
    if len(arrays.state_of) == arrays.size:
        return [0] * arrays.size
    estimates = Estimates(arrays, _DISCOUNT, maximise)
    policy = _iterate_relative_values(estimates)
    if policy is None:
        # Start with a policy that moves towards the best reward, which propagates only one state per round.
        best_states = np.unique(arrays.state_of[estimates.rewards == estimates.rewards.max()])
        rank = Predecessors(arrays).rank_reaching(best_states)
        policy = estimates.iterate_policies(estimates.find_descending_policy(rank))
    actions: list[int] = (policy - arrays.first_choice[:-1]).tolist()
    return actions


def _iterate_relative_values(estimates: Estimates) -> Indices | None:
    arrays = estimates.block
    potential = np.zeros(estimates.matrix.shape[1])
    for _ in range(_SWEEPS):
        q = estimates.rewards + estimates.matrix @ potential
        best = np.maximum.reduceat(q, arrays.first_choice[:-1])
        change = best - potential[: arrays.size]
        if np.ptp(change) < _TOLERANCE:
            return select_firsts(arrays.state_of, np.flatnonzero(q == best[arrays.state_of]))
        potential[: arrays.size] += (1 - _SELF_LOOP_PROBABILITY) * (change - change[0])
    return None

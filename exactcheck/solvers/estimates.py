"""Floating-point policy iteration on a block. Its results are only proposals for the exact solver."""

from copy import copy

import numpy as np
from flint import fmpq
from scipy.sparse import csr_array

from exactcheck.models.arrays import Arrays, Indices, Mask, gather_segments, to_objects
from exactcheck.solvers.evaluation import ChainValues, add_diagonal
from exactcheck.solvers.factorisation import Floats, divide_to_floats, factorise_matrix, get_probabilities
from exactcheck.solvers.submodels import contract_steps, select_firsts

#: Every step loses this much probability, so that no matrix is singular. A discount is kept further from 1.
_LEAK, _DISCOUNT_LEAK = 1e-15, 1e-8
#: A relative gain below the first may be noise. A relative loss below the second is checked exactly.
_GAIN_TOLERANCE, _TIE_TOLERANCE = 1e-13, 1e-10
#: A smaller result may be affected by underflow.
_UNDERFLOW_LIMIT = 1e-280
_MAX_ROUNDS, _FIRST_SWEEPS, _MAX_SWEEPS = 60, 4, 256
_SLOW_ROUNDS, _CONSTANT_POLICIES = 2, 4


class Estimates:
    """A block in floats. The rewards are divided by `unit`, which is negative to turn minima into maxima."""

    def __init__(self, block: Arrays, discount: fmpq, maximise: bool) -> None:
        self.block = block
        self.unit = (max(map(abs, block.rewards)) or fmpq(1)) * (1 if maximise else -1)
        self.rewards = np.array([float(reward / self.unit) for reward in block.rewards])[block.reward_ids]
        self.probabilities = get_probabilities(block)
        shape = (len(self.rewards), block.size + 1)
        self.matrix = csr_array((self.probabilities, block.successors, block.first_entry), shape)
        self.discount = float(discount)
        self.is_free = (np.diff(block.first_entry) == 1) & (self.rewards == 0) & (discount == 1)
        self.damping = 1 - _LEAK if discount == 1 else min(self.discount, 1 - _DISCOUNT_LEAK)

    def find_descending_policy(self, rank: Indices) -> Indices:
        """Among the choices that can lower the positive `rank`, select those with the least expected rank."""
        block, ranks = self.block, np.append(rank, 0)
        lowers = np.minimum.reduceat(ranks[block.successors], block.first_entry[:-1]) < rank[block.state_of]
        return self._select_best(np.where(lowers, -(self.matrix @ ranks.astype(float)), -np.inf))

    @np.errstate(all="ignore")
    def iterate_policies(self, policy: Indices) -> Indices:
        """Return a nearly optimal policy. Value-iteration sweeps propagate each improvement."""
        values = np.zeros(self.block.size + 1)
        sweeps = _FIRST_SWEEPS
        for finished_rounds in range(_MAX_ROUNDS):
            policy_values = self._evaluate_policy(policy)
            if policy_values is None:
                break
            values[:-1] = policy_values
            if (improved := self._improve_policy(policy, values)) is policy:
                break
            lookahead = values
            if finished_rounds == _SLOW_ROUNDS and self.discount < 1:
                lookahead = self._try_constant_policies(values)
            for _ in range(sweeps):
                lookahead = self._compute_maxima(self._compute_q_values(lookahead))
            policy, sweeps = self._improve_policy(improved, lookahead), min(2 * sweeps, _MAX_SWEEPS)
        return policy.copy()

    @np.errstate(all="ignore")
    def find_uncertain_choices(self, exact: ChainValues) -> Mask:
        """Return the choices that are not worse than the `exact` values by more than the tolerance."""
        unit = self.unit * exact.denominator
        try:
            table = divide_to_floats(to_objects(exact.numerators) * int(unit.q), int(unit.p))
        except OverflowError:
            return np.ones(len(self.rewards), dtype=bool)
        values = np.append(table[exact.index], 0)
        own_values = values[self.block.state_of]
        gains = self.rewards + self.discount * (self.matrix @ values) - own_values
        magnitudes = abs(self.rewards) + self.matrix @ abs(values) + abs(own_values)
        is_worse: Mask = gains < -_TIE_TOLERANCE * magnitudes - _UNDERFLOW_LIMIT * (1 + abs(table).max())
        return ~is_worse

    def with_rewards(self, rewards: Floats) -> Estimates:
        """Return a copy with other `rewards`, to be maximised."""
        other = copy(self)
        other.rewards, other.is_free = rewards, self.is_free & (rewards == 0)
        return other

    def _try_constant_policies(self, values: Floats) -> Floats:
        """Raise `values` to those of the constant policies, which saves many rounds on a long chain."""
        starts, best = self.block.first_choice, values.copy()
        for action in range(min(int(np.diff(starts).max()), _CONSTANT_POLICIES)):
            policy_values = self._evaluate_policy(np.minimum(starts[:-1] + action, starts[1:] - 1))
            if policy_values is not None:
                np.maximum(best[:-1], policy_values, out=best[:-1])
        return best

    def _compute_q_values(self, values: Floats) -> Floats:
        q: Floats = self.matrix @ (self.damping * values)
        q += self.rewards
        return q

    def _select_best(self, scores: Floats) -> Indices:
        block = self.block
        best = self._compute_maxima(scores)[block.state_of]
        return select_firsts(block.state_of, np.flatnonzero(~(scores < best)))

    def _compute_maxima(self, scores: Floats) -> Floats:
        """Return each state's greatest score, and 0 for the exit. Faster than `reduceat` on short rows."""
        best = np.full(self.block.size + 1, -np.inf)
        np.maximum.at(best, self.block.state_of, scores)
        best[-1] = 0
        return best

    def _improve_policy(self, policy: Indices, values: Floats) -> Indices:
        """Switch to greedy choices that gain more than the tolerance. Return `policy` itself if none does."""
        q = self._compute_q_values(values)
        best = self._select_best(q)
        gaining = q[best] - q[policy] > _GAIN_TOLERANCE * abs(q[policy])
        return np.where(gaining, best, policy) if gaining.any() else policy

    def _evaluate_policy(self, policy: Indices) -> Floats | None:
        block = self.block
        # Deterministic steps with reward 0 are contracted before factorising.
        kept, new_index, _ = contract_steps(block, self.is_free[policy], policy)
        entries, starts = gather_segments(block.first_entry, policy[kept])
        columns = np.append(new_index, len(kept))[block.successors[entries]]
        matrix = add_diagonal(starts, columns, -self.damping * self.probabilities[entries], 1)
        factors = factorise_matrix(*matrix)
        if factors is None:
            return None
        values = factors.solve(self.rewards[policy[kept]])
        return values[new_index] if np.isfinite(values).all() else None

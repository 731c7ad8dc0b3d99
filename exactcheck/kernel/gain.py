"""Check solutions of the optimality equations for the long-run average reward.

Let g and h be vectors, and give each choice the sign of the pair (P g - g, r + P h - g - h) in
lexicographic order. Suppose that no sign is positive, and that a policy has only choices of sign 0.
For a large K, the vector u = h + K g has r + P u <= g + u at every choice; as also P g <= g, no policy
earns more than n g + O(1) in n steps. The given policy earns n g + h - P^n h. So g is the optimal gain
of any model, multichain or periodic (Puterman 1994, section 9.1). Minimising reverses the signs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

from exactcheck.kernel.equations import Solution, reject_better_gain
from exactcheck.kernel.query import Query, Witness
from exactcheck.kernel.witness import read_rationals, reject_witness
from exactcheck.models import MDP, Policy
from exactcheck.models.rows import compute_mean
lazy from exactcheck.kernel import gain_arrays


@dataclass(frozen=True)
class GainSolution:
    gain: tuple[fmpq, ...]
    #: One h that solves the equations. It is not unique, so no verdict may depend on which it is.
    potential: tuple[fmpq, ...]
    policy: Policy


@dataclass(frozen=True)
class GainEquations(Query[GainSolution]):
    """The optimal gain, with a potential that solves the equations at every state."""

    kind = "gain_equations"
    model: MDP
    maximise: bool

    def check_witness(self, witness: Witness) -> GainSolution:
        gain = read_rationals(witness, "gain", self.model.size)
        potential = read_rationals(witness, "potential", self.model.size)
        better = 1 if self.maximise else -1
        policy = []
        for state, signs in enumerate(compute_choice_signs(self.model, gain, potential)):
            if better in signs:
                reject_better_gain(self.model, state, signs.index(better), gain, potential)
            if 0 not in signs:
                reject_witness(t"no action of state {state} attains the given gain {gain[state]}")
            policy.append(signs.index(0))
        return GainSolution(gain, potential, tuple(policy))


@dataclass(frozen=True)
class OptimalGain(Query[Solution]):
    """The greatest or least long-run average reward from each state, and a policy that attains it."""

    kind = "optimal_gain"
    model: MDP
    maximise: bool

    def check_witness(self, witness: Witness) -> Solution:
        if self.model.is_small:
            result = GainEquations(self.model, self.maximise).check_witness(witness)
            return Solution(result.gain, range(self.model.size), 1, (), result.policy)
        return gain_arrays.check_gain(self.model, self.maximise, witness)


def compute_choice_signs(model: MDP, gain: Sequence[fmpq], potential: Sequence[fmpq]) -> list[list[int]]:
    """Return, for each state and action, the sign of the pair (P g - g, r + P h - g - h)."""
    if not model.is_small:
        return gain_arrays.compute_choice_signs(model.arrays, gain, potential)
    is_constant = gain.count(gain[0]) == len(gain)
    table = []
    for rows, rewards, g, h in zip(model.rows, model.rewards, gain, potential, strict=True):
        signs, level = [], g + h
        for row, reward in zip(rows, rewards, strict=True):
            drift = 0 if is_constant else compute_mean(row, gain) - g
            excess = drift or reward + compute_mean(row, potential) - level
            signs.append((excess > 0) - (excess < 0))
        table.append(signs)
    return table

"""The discounted occupancy of the states of a Markov chain."""

from dataclasses import dataclass

from flint import fmpq

from exactcheck.kernel.bellman import require_discount
from exactcheck.kernel.query import Query, Witness
from exactcheck.kernel.witness import read_scaled, reject_witness
from exactcheck.models import MDP
from exactcheck.models.rows import ONE, ZERO


@dataclass(frozen=True)
class Occupancy(Query[tuple[fmpq, ...]]):
    """The row vector `start (I - gamma P)^-1`, where `P` takes the first action of each state of `chain`."""

    kind = "occupancy"
    chain: MDP
    gamma: fmpq
    start: tuple[fmpq, ...]

    def __post_init__(self) -> None:
        require_discount(self.gamma)

    def check_witness(self, witness: Witness) -> tuple[fmpq, ...]:
        """The map `d -> start + gamma d P` contracts in the 1-norm, so it has one fixed point."""
        visits, denominator = read_scaled(witness, self.chain.size)
        arrivals = [ZERO] * self.chain.size
        for mass, rows in zip(visits, self.chain.rows, strict=True):
            for successor, p in rows[0]:
                arrivals[successor] += p * mass
        for state, (mass, initial, arriving) in enumerate(zip(visits, self.start, arrivals, strict=True)):
            if (inflow := initial * denominator + self.gamma * arriving) != mass:
                unit = ONE / denominator
                reject_witness(t"state {state} has occupancy {unit * mass}, but inflow {unit * inflow}")
        return tuple(ONE * mass / denominator for mass in visits)

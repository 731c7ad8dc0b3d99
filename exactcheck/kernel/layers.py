"""Check the layers of a stochastic shortest-path problem (Gordon 1995, section 4)."""

from dataclasses import dataclass

from exactcheck.kernel.query import Query, Witness
from exactcheck.kernel.witness import read_integers, reject_witness
from exactcheck.models import SSP


@dataclass(frozen=True)
class Layers(Query[tuple[int | None, ...]]):
    """For each state, the least k such that every policy may reach the goal within k steps, or None.

    With the goal in layer 0, the layers solve layer[x] = 1 + max over actions of the least layer of a
    successor. By induction on k, every solution puts the same states in layer k, so there is only one.
    Each state without a layer has an action that stays among those states. So they are the largest
    trap, and every policy is proper exactly if there is none.
    """

    kind = "layers"
    model: SSP

    def check_witness(self, witness: Witness) -> tuple[int | None, ...]:
        size = self.model.size
        never = size + 1
        # The witness writes 0 for a state without a layer.
        layers = [layer or never for layer in read_integers(witness, "layers", size, never)] + [0]
        for state, rows in enumerate(self.model.mdp.rows[:size]):
            expected = min(never, 1 + max(min(layers[t] for t, _ in row) for row in rows))
            if layers[state] != expected:
                reject_witness(t"state {state} has layer {layers[state] % never}, not {expected % never}")
        return tuple(None if layer == never else layer for layer in layers[:size])

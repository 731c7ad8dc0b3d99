"""Averagers: function approximators that take weighted means (Gordon 1995)."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from flint import fmpq

from exactcheck.models.rows import ONE, ZERO, reject_input, require_rationals


@dataclass(frozen=True, init=False)
class Averager:
    """The map `V[y] -> b[y] k[y] + sum_z B[y][z] V[z]`. The remaining weight goes to the goal."""

    k: tuple[fmpq, ...]
    b: tuple[fmpq, ...]
    B: tuple[tuple[fmpq, ...], ...]

    def __init__(self, k: Sequence[object], b: Sequence[object], B: Sequence[Sequence[object]]) -> None:
        matrix = tuple(require_rationals(row, f"B[{y}]") for y, row in enumerate(B))
        vars(self).update(k=require_rationals(k, "k"), b=require_rationals(b, "b"), B=matrix)
        if not k:
            reject_input(t"k is empty; an averager needs at least one state")
        for location, entries in (("b", b), ("B", B), *((f"B[{y}]", row) for y, row in enumerate(B))):
            if len(entries) != len(k):
                reject_input(t"{location} has {len(entries)} entries, but k has {len(k)}")
        for y, (b_y, row) in enumerate(zip(self.b, matrix, strict=True)):
            for location, weight in ((f"b[{y}]", b_y), *((f"B[{y}][{z}]", w) for z, w in enumerate(row))):
                if weight < ZERO:
                    reject_input(t"{location} is {weight}; a weight cannot be negative")
            if (mass := sum(row, b_y)) > ONE:
                reject_input(t"b[{y}] and B[{y}] sum to {mass}, but they may sum to at most 1")

    @property
    def size(self) -> int:
        return len(self.k)

    @property
    def digest(self) -> str:
        """A hash of the content that is the same in every process."""
        return sha256(repr((self.k, self.b, self.B)).encode()).hexdigest()

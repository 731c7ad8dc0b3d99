"""The state and the helpers with which domains sample values and fit edited ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from flint import fmpq

from exactcheck.falsifier.engine import sampling
from exactcheck.falsifier.engine.formulas import Evaluation
from exactcheck.falsifier.engine.ranges import EmptyDomainError, NumberKind, Range, to_nearby_rational
from exactcheck.falsifier.engine.sampling import ZERO_WEIGHT, SamplingProfile
from exactcheck.falsifier.engine.slots import Value
from exactcheck.numbers.rationals import ONE

STEPS_PER_ENTRY = 20


class Removal(NamedTuple):
    """An entry is being removed: every list that is now too long by one drops the same position."""

    position: int
    #: If given, indices into lists of this length are renumbered too.
    new_length: int | None = None


@dataclass(frozen=True)
class SizeBounds:
    """Bounds on the sizes that the domains leave open. A size that a domain requires takes precedence."""

    minimum: int = 0
    maximum: int | None = None

    def restrict_range(self, bounds: Range) -> Range:
        return bounds.restrict_integers(self.minimum, self.maximum)


@dataclass(slots=True)
class ValueGenerator:
    #: Holds the variables that precede the one being filled.
    evaluation: Evaluation
    rng: Random
    profile: SamplingProfile
    sizes: SizeBounds
    removal: Removal | None = None
    prefers_distribution: bool = False

    def choose_length(self, minimum: int, old: Sequence[Value] | None, typical: int) -> int:
        bounds = self.sizes.restrict_range(Range(int(minimum), kind=NumberKind.INT))
        return sampling.sample_size(self.rng, typical, bounds) if old is None else int(bounds.clamp(len(old)))

    def resize_list(self, old: Sequence[Value] | None, length: int) -> list[Value]:
        """Truncate `old`, or extend it with repeated items or with None."""
        self.evaluation.consume_steps(length * STEPS_PER_ENTRY)
        items = list(old or ())
        if self.removal and len(items) == length + 1 and self.removal.position <= length:
            del items[self.removal.position]
        if 0 < len(items) < length and self.rng.random() < (0.3 if len(items) + 1 == length else 0.9):
            items += (items[-1:] if self.rng.random() < 0.7 else items) * length
        return items[:length] + [None] * (length - len(items))

    def fill_distribution(self, old: Value, length: int) -> tuple[fmpq, ...]:
        if length == 0:
            raise EmptyDomainError("distribution length must be at least 1, got 0")
        if old is None:
            self.evaluation.consume_steps(length * STEPS_PER_ENTRY)
            return sampling.sample_distribution(self.rng, self.profile, length)
        old = [*old, *[None] * (length - len(old))] if len(old) <= length else self.resize_list(old, length)
        weights = [
            ZERO_WEIGHT if p is None or p < 0 else p if type(p) is fmpq else to_nearby_rational(p)
            for p in old
        ]
        mass = sum(weights, ZERO_WEIGHT)
        if mass == 1:
            return tuple(weights)
        return tuple([p / mass for p in weights]) if mass else (ONE, *weights[1:])


def rotate_items(items: tuple[Value, ...], offset: int) -> tuple[Value, ...]:
    split = -offset % (len(items) or 1)
    return items[split:] + items[:split]

"""The goal of a search, and the counts and instances that it collects."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from exactcheck.falsifier.engine.generation import SizeBounds
from exactcheck.falsifier.engine.slots import Value

#: Why an instance is kept: one of the constants below, or ("tightest", claim), or a front end's own key.
type Purpose = tuple[str, ...]

COUNTEREXAMPLE, EXAMPLE, UNDEFINED = ("counterexample",), ("example",), ("undefined",)


@dataclass(frozen=True)
class Goal:
    """Find an instance that satisfies the hypotheses outside `drop` and violates a claim."""

    drop: tuple[str, ...] = ()
    #: A dropped hypothesis that must be false.
    negated: str | None = None
    #: A constant that may vary. The goal is then its most extreme value with a counterexample.
    constant: str | None = None
    allows_junk: bool = True
    sizes: SizeBounds = field(default_factory=SizeBounds)
    #: Whether to keep a non-degenerate example, and to prefer tight instances other than 0 <= 0.
    collects_examples: bool = False


class RankedInstance(NamedTuple):
    #: Of two instances for one purpose, the one of lower rank is kept.
    rank: tuple[float, ...]
    #: Of the free variables. See `SearchSpace.restore_values`.
    values: Mapping[str, Value]


@dataclass
class SearchStatistics:
    tried: int = 0
    #: The candidates that satisfied every hypothesis, and those among them on which every claim was decided.
    valid: int = 0
    decided: int = 0
    #: By hypothesis, the candidates that it was the first to reject.
    blocked: Counter[str] = field(default_factory=Counter)
    #: The candidates on which a hypothesis or claim was not decided.
    undecided: int = 0
    #: By operation, those among them that raised `UnsupportedError`; and the first such message.
    unsupported: Counter[str] = field(default_factory=Counter)
    unsupported_message: str | None = None
    #: The candidates that killed a worker or raised an internal error, and the first such error.
    lost: int = 0
    error: str | None = None
    #: The counterexamples that were rejected because they use a junk value.
    junk: int = 0
    #: Whether every instance was tried and decided.
    is_exhaustive: bool = False
    #: Of one batch: pickled valid candidates, from which later batches start.
    corpus: tuple[bytes, ...] = ()
    instances: dict[Purpose, RankedInstance] = field(default_factory=dict)

    @property
    def is_inconclusive(self) -> bool:
        """Whether too few candidates were decided for the absence of a counterexample to mean anything.

        An unsupported operation excludes a whole class of instances, so it has the lower threshold.
        """
        is_mostly_undecided = 2 * (self.undecided + self.lost) > self.tried
        return not self.decided or is_mostly_undecided or 3 * self.unsupported.total() > self.decided

    def is_improvement(self, purpose: Purpose, rank: tuple[float, ...]) -> bool:
        return purpose not in self.instances or rank < self.instances[purpose].rank

    def keep_instance(self, purpose: Purpose, instance: RankedInstance) -> None:
        if self.is_improvement(purpose, instance.rank):
            self.instances[purpose] = instance

    def merge(self, other: SearchStatistics) -> None:
        for name in ("tried", "valid", "decided", "blocked", "undecided", "unsupported", "lost", "junk"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.unsupported_message = self.unsupported_message or other.unsupported_message
        self.error = self.error or other.error
        for purpose, instance in other.instances.items():
            self.keep_instance(purpose, instance)

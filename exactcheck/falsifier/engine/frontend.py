"""What the engine needs from a front end: domains, an evaluator, and confirmation of counterexamples."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from flint import fmpq

from exactcheck.falsifier.engine.domains import Domain
from exactcheck.falsifier.engine.formulas import Evaluation, Operand
from exactcheck.falsifier.engine.slots import Value, ValueEditor
from exactcheck.falsifier.engine.smt_terms import SmtScript


class Confirmation(StrEnum):
    REFUTED = auto()
    REFUTED_BY_JUNK = auto()
    NOT_REFUTED = auto()
    UNDECIDED = auto()


@dataclass(frozen=True)
class Variable:
    domain: Domain
    #: The earlier variables that `domain` reads, and those among them of which it reads only the shape.
    parents: Set[str] = frozenset()
    shape_parents: Set[str] = frozenset()
    #: Whether this integer is the length of another variable.
    is_shape: bool = False
    #: Whether this integer is the number of iterations of a loop.
    is_count: bool = False
    #: Variables with equal keys sometimes get equal values. The default key is `domain`.
    type_key: Hashable = None
    #: Whether a hypothesis probably requires vectors in this variable to sum to 1.
    prefers_distribution: bool = False
    #: If given, samples are this number times a power of 4.
    typical_value: int | fmpq | None = None
    supports_smt: bool = True
    #: The source of a formula that `domain` guarantees and that an SMT query must assert.
    invariant: Any = None


class FrontEnd(ABC):
    #: In declaration order.
    variables: Mapping[str, Variable]
    #: By name, sources that only `Evaluation.unroll` and `Evaluation.decide` interpret.
    hypotheses: Mapping[str, Any]
    claims: Mapping[str, Any]

    #: The variables that are not searched: constants, and functions of the other variables.
    fixed_values: Mapping[str, Value] = frozendict()
    derived_values: Mapping[str, Callable[[Any], Value]] = frozendict()
    #: The statement's numbers other than 0 and 1, near which some samples are drawn.
    literals: Sequence[fmpq] = ()
    #: Divisors, and arguments of roots and logarithms. Local search tries to make them zero or negative.
    singular_operands: Sequence[Operand] = ()
    #: Whether `x / 0` is 0 and the square root of a negative number is 0.
    has_junk_values = False
    editor = ValueEditor()
    #: Whether some variable is a structure in whose plain numbers the statement tends to be linear.
    has_linear_structures = False

    @abstractmethod
    def evaluate_candidate(
        self, values: Mapping[str, Value], max_size: int, cache: dict[Any, Any]
    ) -> Evaluation:
        """Create an evaluation without evaluating anything. `cache` persists across one batch."""

    @abstractmethod
    def confirm_candidate(
        self, values: Mapping[str, Value], drop: tuple[str, ...], max_size: int
    ) -> Confirmation:
        """Recheck a counterexample independently. Shrinking calls this once for each improvement."""

    def prepare_symbolic(self, evaluation: Any, script: SmtScript) -> Evaluation:
        """Adapt `evaluation`, some of whose numbers are `SmtTerm`s of `script`, for an SMT query."""
        adapted: Evaluation = evaluation
        return adapted

    def check_value(self, evaluation: Any, name: str) -> None:  # noqa: B027
        """Raise `EmptyDomainError` if the fixed or derived variable `name` is outside its domain."""

"""Ground formulas: a front end's hypotheses and claims, unrolled on one candidate.

Truth values, branch distances and SMT-LIB terms are folds over them.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, assert_never

from exactcheck.errors import UndecidedError
from exactcheck.falsifier.engine.slots import Path, Value
from exactcheck.numbers import Number, Truth

type Relation = Callable[[Number, Number], Truth]
type Formula = And | Or | Not | Iff | Comparison | Predicate | Unknown | Lazy

ORDERS: dict[str, Relation] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
RELATIONS: dict[str, Relation] = {**ORDERS, "==": operator.eq, "!=": operator.ne}
_STEPS_PER_ITEM = 25


class Evaluation(ABC):
    """A front end's evaluator on one candidate. During generation, `values` grows variable by variable."""

    #: Whether an operation has taken a junk value so far.
    has_junk = False

    def __init__(self, values: Mapping[str, Value], max_size: int) -> None:
        self.values, self.max_size, self._steps = values, max_size, 0

    @abstractmethod
    def unroll(self, source: Any) -> Formula:
        """Build the ground formula of `source`, a value of the front end's `hypotheses` or `claims`."""

    def decide(self, source: Any) -> bool:
        """Return the truth value of `source`, or raise `UndecidedError` or `UndefinedError`."""
        return decide_formula(self.unroll(source))

    def consume_steps(self, count: int) -> None:
        self._steps += count
        if self._steps > self.max_size * _STEPS_PER_ITEM:
            raise UndecidedError(f"the evaluation exceeds {self.max_size * _STEPS_PER_ITEM:,} steps")

    def count_steps(self) -> int:
        return self._steps

    def estimate_cost(self) -> float:
        """Return a deterministic estimate of the microseconds spent so far."""
        return self.count_steps() / 2


class Operand(ABC):
    """A subexpression with its bound variables, which can be evaluated again on another candidate."""

    __slots__ = ()

    @abstractmethod
    def evaluate(self, evaluation: Any) -> Number:
        """Return the value on the candidate of `evaluation`, or raise an `EvaluationError`."""

    @abstractmethod
    def list_reads(self, evaluation: Any) -> Iterable[Path]:
        """List path prefixes that cover every slot on which the value depends."""

    def get_source(self) -> Hashable:
        """Return a key that all iterations of one quantifier body share."""
        return self

    def get_variable(self) -> str | None:
        """Return the variable's name if this operand is a variable or an entry of one."""
        return None

    def get_indices(self) -> Collection[int]:
        """Return the integer values of the bound variables."""
        return ()

    def is_literal(self) -> bool:
        return False

    def is_smooth(self, evaluation: Any) -> bool:
        """Return False if the value is piecewise, as with `max`, so that interpolation is futile."""
        return True


@dataclass(slots=True)
class And:
    #: A fold iterates once and may stop early, so a generator defers the evaluation of later parts.
    parts: Iterable[Formula]


@dataclass(slots=True)
class Or:
    parts: Iterable[Formula]


@dataclass(slots=True)
class Not:
    part: Formula


@dataclass(slots=True)
class Iff:
    """Each side is folded twice, so it must be `Lazy` or hold no generator."""

    left: Formula
    right: Formula


@dataclass(slots=True)
class Comparison:
    #: A key of `RELATIONS`.
    symbol: str
    #: An operand that is a slot should yield the slot's own object: repair matches the two by identity.
    values: tuple[Number, Number]
    operands: tuple[Operand, Operand]


@dataclass(slots=True)
class Predicate:
    """A test that has a truth value and no numeric distance. In an SMT query `truth` may be symbolic."""

    truth: Any
    operands: tuple[Operand, ...] = ()


@dataclass(slots=True)
class Unknown:
    error: UndecidedError
    operands: tuple[Operand, ...] = ()


@dataclass(slots=True)
class Lazy:
    """A subformula that is built on demand. The branch distance treats an error inside it as `Unknown`."""

    #: Takes the polarity: the truth value that the fold seeks. It returns the subformula, never its negation.
    expand: Callable[[bool], Formula]
    operands: tuple[Operand, ...] = ()
    #: If False, `expand(True)` is only sufficient for the subformula, and `expand(False)` only necessary.
    is_exact: bool = True


def decide_formula(formula: Formula) -> bool:
    """Evaluate in Kleene's three-valued logic, with `UndecidedError` as the third value."""
    match formula:
        case Comparison(symbol, values):
            return bool(RELATIONS[symbol](*values))
        case And(parts):
            return not _has_part(parts, False)
        case Or(parts):
            return _has_part(parts, True)
        case Not(part):
            return not decide_formula(part)
        case Iff(left, right):
            return decide_formula(left) == decide_formula(right)
        case Predicate(truth):
            return bool(truth)
        case Unknown(error):
            raise error
        case Lazy(expand, _, is_exact):
            return decide_formula(expand(True)) if is_exact else _decide_bounds(expand)
    assert_never(formula)


def _decide_bounds(expand: Callable[[bool], Formula]) -> bool:
    with suppress(UndecidedError):
        if decide_formula(expand(True)):
            return True
    if decide_formula(expand(False)):
        raise UndecidedError("a formula is neither proved nor refuted on this instance")
    return False


def _has_part(parts: Iterable[Formula], truth: bool) -> bool:
    """Return whether some part has this truth value. An undecided part matters only if none has."""
    first_error = None
    for part in parts:
        try:
            if decide_formula(part) is truth:
                return True
        except UndecidedError as error:
            first_error = first_error or error
    if first_error:
        raise first_error
    return False

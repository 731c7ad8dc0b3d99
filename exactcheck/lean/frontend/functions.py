"""Function values that can be printed as Lean terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.values import FinType, FunctionType, Value
from exactcheck.numbers import Number, absolute, power


@dataclass(frozen=True, eq=False)
class Table:
    """A function on a finite type. `keys` lists the whole domain."""

    evaluator: Any
    type: FunctionType
    keys: Sequence[Value]
    values: Sequence[Value]

    def __call__(self, argument: Value) -> Value:
        if (
            isinstance(self.type.domain, FinType)
            and isinstance(argument, int)
            and argument < len(self.values)
        ):
            return self.values[argument]
        for key, value in zip(self.keys, self.values, strict=True):
            if self.evaluator.decide(self.evaluator.compare(self.type.domain, "==", argument, key)):
                return value
        # Only an infeasible path of a symbolic evaluation gets here.
        raise UndecidedError("an argument is outside the domain of a function")


@dataclass(frozen=True, eq=False)
class Piecewise:
    """A function on an infinite type: the value of the first piece that applies, or else `default`."""

    evaluator: Any
    type: FunctionType
    #: `(symbol, key, value)` applies where `argument symbol key` holds, for a symbol in `==`, `<=` and `>=`.
    pieces: Sequence[tuple[str, Value, Value]]
    default: Value

    def __call__(self, argument: Value) -> Value:
        for symbol, key, value in self.pieces:
            test = ("<=", key, argument) if symbol == ">=" else (symbol, argument, key)
            if self.evaluator.decide(self.evaluator.compare(self.type.domain, *test)):
                return value
        return self.default


@dataclass(frozen=True, eq=False)
class Recurrence:
    """A sequence with `x (n + k) = step n (x n) … (x (n + k - 1))`, where `k` terms are initial."""

    evaluator: Any
    step: Value
    order: int
    #: The initial terms, followed by those computed so far.
    terms: list[Value]

    def __call__(self, index: Value) -> Value:
        if not isinstance(index, int):
            raise UndecidedError("the index of a recurrence is a quantified variable")
        if len(self.terms) <= index:
            self.evaluator.require_concrete("a recurrence")
        while len(self.terms) <= index:
            term = self.step(len(self.terms) - self.order)
            for previous in self.terms[-self.order :]:
                term = term(previous)
            self.terms.append(self.evaluator.memoize(term))
        return self.terms[index]


@dataclass(frozen=True, eq=False)
class Formula:
    """A function between number types: `constant + slope * x + coefficient * g(x)`."""

    type: FunctionType
    constant: Number
    slope: Number
    coefficient: Number
    #: Selects `g(x)`: "square", "cube", "absolute", or "geometric" for `base ^ x`.
    family: str
    base: Number = 0

    def __call__(self, x: Value) -> Value:
        affine = self.constant + self.slope * x if self.slope != 0 else self.constant
        if self.coefficient == 0:
            return affine
        match self.family:
            case "square":
                return affine + self.coefficient * x * x
            case "cube":
                return affine + self.coefficient * x * x * x
            case "absolute":
                return affine + self.coefficient * absolute(x)
        return affine + self.coefficient * power(self.base, x)

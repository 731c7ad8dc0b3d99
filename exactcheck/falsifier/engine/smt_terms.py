"""Symbolic numbers and truth values that stand for SMT-LIB terms.

An `SmtTerm` is a `Real` whose comparisons are unknown, so a front end's own evaluator does the arithmetic.
Each term also carries its concrete value on the candidate from which the query was built.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import comb
from typing import NoReturn, assert_never

from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.falsifier.engine import formulas
from exactcheck.falsifier.engine.formulas import RELATIONS, Formula
from exactcheck.falsifier.engine.ranges import to_nearby_rational
from exactcheck.numbers import UNKNOWN, Infinity, Number, Real, Unknown, sqrt
from exactcheck.numbers.rationals import ONE, ZERO

type SmtBool = Proposition | bool

_MAX_LINES, _MAX_DEGREE, _MAX_MONOMIALS, _MAX_BITS = 20_000, 16, 200_000, 2_000


@dataclass
class SmtScript:
    """An SMT-LIB problem under construction. Equal terms share a name, which keeps its size linear."""

    has_junk_values: bool
    lines: list[str] = field(default_factory=list)
    unknown_count: int = 0
    is_linear: bool = True
    has_integers: bool = False
    #: Whether the constant False was asserted.
    is_false: bool = False
    _names: dict[str, str] = field(default_factory=dict)

    def declare_unknown(self, value: Number, is_integer: bool = False) -> SmtTerm:
        name = f"x{len(self.lines)}"
        self.lines.append(f"(declare-const {name} {'Int' if is_integer else 'Real'})")
        self.has_integers |= is_integer
        self.unknown_count += 1
        return SmtTerm(self, name, to_nearby_rational(value), is_integer)

    def define_name(self, text: str, sort: str) -> str:
        if text not in self._names:
            if len(self.lines) > _MAX_LINES:
                raise UndecidedError(f"the SMT query exceeds {_MAX_LINES:,} lines")
            self._names[text] = name = f"t{len(self.lines)}"
            self.lines.append(f"(define-fun {name} () {sort} {text})")
        return self._names[text]

    def build_term(self, operator: str, operands: Sequence[Number], value: fmpq) -> SmtTerm:
        is_integer = operator != "/" and are_integers(*operands)
        text = f"({operator} {' '.join(format_number(x, is_integer) for x in operands)})"
        term = SmtTerm(self, self.define_name(text, "Int" if is_integer else "Real"), value, is_integer)
        degrees = [x.degree for x in operands if isinstance(x, SmtTerm)]
        degree = sum(degrees) if operator == "*" else max(degrees, default=0) + (operator == "/")
        term.degree = degree
        # z3 expands polynomials without checking its limits.
        is_too_dense = degree > _MAX_DEGREE or comb(self.unknown_count + degree, degree) > _MAX_MONOMIALS
        if is_too_dense or value.height_bits() > _MAX_BITS:
            raise UndecidedError(f"a polynomial of degree {degree} is too large for an SMT query")
        return term

    def add_assertion(self, truth: SmtBool) -> None:
        if isinstance(truth, Proposition):
            self.lines.append(f"(assert {truth.name})")
        self.is_false |= truth is False

    def encode_formula(self, formula: Formula, polarity: bool) -> SmtBool:
        """Return the truth value of `formula`. `polarity` is only passed on to its `Lazy` parts."""
        match formula:
            case formulas.Comparison(symbol, (left, right)):
                return self.compare_numbers(left, symbol, right)
            case formulas.And(parts) | formulas.Or(parts):
                truths = (self.encode_formula(part, polarity) for part in parts)
                return self.join_truths(isinstance(formula, formulas.And), truths)
            case formulas.Not(part):
                return self.negate_truth(self.encode_formula(part, not polarity))
            case formulas.Iff(first, second):
                return self.equate_truths(*(self.encode_formula(x, polarity) for x in (first, second)))
            case formulas.Predicate(truth):
                return truth if isinstance(truth, Proposition) else bool(truth)
            case formulas.Unknown(error):
                raise error
            case formulas.Lazy(expand):
                return self.encode_formula(expand(polarity), polarity)
        assert_never(formula)

    def compare_numbers(self, left: Number, symbol: str, right: Number) -> SmtBool:
        if isinstance(left, Infinity) or isinstance(right, Infinity):
            left, right = (0 if isinstance(x, SmtTerm) else x for x in (left, right))
        if not isinstance(left, SmtTerm) and not isinstance(right, SmtTerm):
            return bool(RELATIONS[symbol](left, right))
        operator, is_integer = {"==": "=", "!=": "distinct"}.get(symbol, symbol), are_integers(left, right)
        text = f"({operator} {format_number(left, is_integer)} {format_number(right, is_integer)})"
        truth = bool(RELATIONS[symbol](get_concrete_value(left), get_concrete_value(right)))
        return Proposition(self.define_name(text, "Bool"), truth)

    def join_truths(self, is_conjunction: bool, truths: Iterable[SmtBool]) -> SmtBool:
        """Build a conjunction or disjunction. A constant that decides it short-circuits the rest."""
        parts = []
        for truth in truths:
            if isinstance(truth, Proposition):
                parts.append(truth)
            elif truth is not is_conjunction:
                return truth
        if len(parts) < 2:
            return parts[0] if parts else is_conjunction
        text = f"({'and' if is_conjunction else 'or'} {' '.join(part.name for part in parts)})"
        value = (all if is_conjunction else any)(part.value for part in parts)
        return Proposition(self.define_name(text, "Bool"), value)

    def negate_truth(self, truth: SmtBool) -> SmtBool:
        if isinstance(truth, Proposition):
            return Proposition(self.define_name(f"(not {truth.name})", "Bool"), not truth.value)
        return not truth

    def equate_truths(self, first: SmtBool, second: SmtBool) -> SmtBool:
        return self.select_truth(first, second, self.negate_truth(second))

    def select_truth(self, condition: SmtBool, then: SmtBool, otherwise: SmtBool) -> SmtBool:
        cases = ((condition, then), (self.negate_truth(condition), otherwise))
        return self.join_truths(False, [self.join_truths(True, case) for case in cases])

    def select_number(self, condition: SmtBool, then: Number, otherwise: Number) -> Number:
        if not isinstance(condition, Proposition):
            return then if condition else otherwise
        value = get_concrete_value(then if condition.value else otherwise)
        return self.build_term(f"ite {condition.name}", (then, otherwise), value)

    def build_floor(self, x: Number) -> SmtTerm:
        self.has_integers = True
        name = self.define_name(f"(to_int {format_number(x)})", "Int")
        return SmtTerm(self, name, fmpq(get_concrete_value(x).floor()), True)


@dataclass(frozen=True, eq=False)
class Proposition:
    name: str
    value: bool

    def __bool__(self) -> bool:
        return bool(UNKNOWN)

    def __eq__(self, other: object) -> Unknown:  # type: ignore[override]
        return UNKNOWN


class SmtTerm(Real):
    __slots__ = ("degree", "is_integer", "name", "script", "value")

    def __init__(self, script: SmtScript, name: str, value: fmpq, is_integer: bool = False) -> None:
        self.script, self.name, self.value, self.is_integer, self.degree = script, name, value, is_integer, 1

    def __add__(self, other: Number) -> Number:
        if isinstance(other, Infinity):
            return other
        if not isinstance(other, Real) and not other:
            return self
        return self.script.build_term("+", (self, other), self.value + get_concrete_value(other))

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, Infinity):
            raise UndecidedError(f"the sign of {self.name} * {other} is unknown")
        if not isinstance(other, Real) and (not other or other == 1):
            return self if other else 0
        self.script.is_linear &= not isinstance(other, SmtTerm)
        return self.script.build_term("*", (self, other), self.value * get_concrete_value(other))

    def compare(self, other: Number) -> Unknown:
        return UNKNOWN

    def reciprocal(self) -> Number:
        script = self.script
        script.is_linear = False
        quotient = script.build_term("/", (1, self), ONE / self.value if self.value else ZERO)
        if script.has_junk_values:
            return script.select_number(script.compare_numbers(self, "==", 0), 0, quotient)
        script.add_assertion(script.compare_numbers(self, "!=", 0))
        return quotient

    def power(self, exponent: fmpq) -> Number:
        if exponent.q > 2 or abs(exponent.p) > _MAX_DEGREE:
            raise UndecidedError(f"the exponent {exponent} is not supported in an SMT query")
        base = self if exponent.q == 1 else self._declare_square_root()
        result: Number = 1
        for _ in range(abs(int(exponent.p))):
            result = base * result
        return result.reciprocal() if exponent < 0 and isinstance(result, SmtTerm) else result

    def _declare_square_root(self) -> SmtTerm:
        script = self.script
        root = script.declare_unknown(sqrt(max(self.value, ZERO)))
        script.add_assertion(script.compare_numbers(root, ">=", 0))
        square, radicand = root * root, self.maximum(0) if script.has_junk_values else self
        script.add_assertion(script.compare_numbers(square, "==", radicand))
        return root

    def maximum(self, other: Number) -> Number:
        return self.script.select_number(self.script.compare_numbers(self, ">=", other), self, other)

    def as_rational(self) -> None:
        return None

    def to_text(self) -> str:
        return self.name

    def _reject_operation(self, bits: int = 0) -> NoReturn:
        raise UndecidedError(f"{self.name} is symbolic, and supports only polynomial operations")

    exp = log = floor = enclose = _reject_operation


def are_integers(*numbers: Number) -> bool:
    return all(x.is_integer if isinstance(x, SmtTerm) else type(x) is int for x in numbers)


def get_concrete_value(x: Number) -> fmpq:
    return x.value if isinstance(x, SmtTerm) else to_nearby_rational(x)


def format_number(x: Number, is_integer: bool = False) -> str:
    """An irrational constant is rounded, so z3's solution may be only approximate."""
    if isinstance(x, SmtTerm):
        return f"(to_real {x.name})" if x.is_integer and not is_integer else x.name
    if isinstance(x, Infinity):
        raise UndefinedError(f"{x} has no SMT-LIB term")
    numerator, _, denominator = str(to_nearby_rational(x)).partition("/")
    text = numerator.lstrip("-") if is_integer else f"(/ {numerator.lstrip('-')}.0 {denominator or 1}.0)"
    return f"(- {text})" if numerator[0] == "-" else text

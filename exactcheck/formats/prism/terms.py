"""Compile the expressions of PRISM and JANI into exact functions of a state.

A state is one integer with a bit field for each variable. The value of a term depends only on
`state & term.mask`, so it can be cached under that key. A value is a bool, an int, a non-integer `fmpq`,
an irrational `Real`, or a tuple for an array.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NoReturn

from flint import fmpq

from exactcheck import numbers
from exactcheck.errors import EvaluationError, InputError, UndecidedError, UndefinedError, format_suggestion
from exactcheck.models.rows import abbreviate_value

BOOL, NUMBER = "bool", "number"
#: Appended to the type of the elements to give the type of an array.
ARRAY = " array"
MAX_CACHE_SIZE = 1 << 18
#: Enough for the codes of more distinct values than fit in memory.
_MAX_FIELD_BITS = 32


class StateCache[T](dict[int, T]):
    """Memoize a function that reads only the bits in `mask`. Index it with `state & mask`."""

    __slots__ = ("compute", "mask")

    def __init__(self, mask: int, compute: Callable[[int], T]) -> None:
        self.mask, self.compute = mask, compute

    def __missing__(self, key: int) -> T:
        if len(self) > MAX_CACHE_SIZE:
            self.clear()
        self[key] = value = self.compute(key)
        return value

    def get_value(self, state: int) -> T:
        return self[state & self.mask]


@dataclass(slots=True, eq=False)
class Term:
    evaluate: Callable[[int], Any]
    type: str
    #: The operator or function if there are operands; otherwise the name or the literal.
    symbol: str
    #: The file and line, for error messages.
    location: str = ""
    operands: Sequence[Term] = ()
    variables: frozenset[Variable] = frozenset()
    #: `evaluate` returns a constant that has already been computed.
    is_folded: bool = False

    @property
    def mask(self) -> int:
        return sum(variable.mask for variable in self.variables)

    def format_text(self, depth: int = 0) -> str:
        if not self.operands:
            return self.symbol
        if depth > 4:
            return "..."
        parts = [operand.format_text(depth + 1) for operand in self.operands[:5]]
        parts += ["..."] * (len(self.operands) > 5)
        if self.symbol.isidentifier():
            return f"{self.symbol}({', '.join(parts)})"
        if len(parts) == 1:
            return self.symbol + parts[0]
        text = f" {self.symbol} ".join(parts).replace(" + -", " - ")
        return f"({text})" if depth else text

    def raise_error(self, state: int, problem: str, is_undecided: bool = False) -> NoReturn:
        context = format_valuation(self.variables, state)
        error_type = UndecidedError if is_undecided else InputError
        raise error_type(f"{self.location}: {self.format_text()}{context} {problem}") from None

    def require_type(self, expected: str) -> Term:
        if self.type != expected:
            raise InputError(
                f"{self.location}: {self.format_text()} has type {self.type}; expected {expected}"
            )
        return self

    def evaluate_constant(self) -> Any:
        if self.variables:
            raise InputError(
                f"{self.location}: {self.format_text()} depends on a variable; expected a constant"
            )
        return self.evaluate(0)

    def evaluate_rational(self, state: int) -> fmpq:
        if isinstance(value := self.evaluate(state), numbers.Real):
            self.raise_error(state, "is not known to be rational, as a probability or reward must be")
        return fmpq(value)

    def list_conjuncts(self) -> list[Term]:
        if self.symbol != "&":
            return [self]
        return [conjunct for operand in self.operands for conjunct in operand.list_conjuncts()]

    def match_equality(self) -> tuple[Variable, Any] | None:
        """The variable and the value, if this term is `variable = constant` with a rational constant."""
        if self.symbol == "=" and len(self.variables) == 1:
            (variable,), (left, right) = self.variables, self.operands
            if left.evaluate is variable.read and right.is_folded:
                value = right.evaluate(0)
                return None if isinstance(value, numbers.Real | tuple) else (variable, value)
        return None


@dataclass(frozen=True)
class Domain:
    """The declared type of a variable or constant."""

    type: str
    is_integer: bool = False
    low: Any = None
    high: Any = None

    def __contains__(self, value: Any) -> bool:
        if type(value) is tuple:
            return all(element in self for element in value)
        return (
            (type(value) is int or not self.is_integer)
            and (self.low is None or self.low <= value)
            and (self.high is None or value <= self.high)
        )

    def __str__(self) -> str:
        if self.low is None and self.high is None:
            return "int" if self.is_integer else self.type
        return f"[{'..'.join('' if end is None else format_value(end) for end in (self.low, self.high))}]"

    def list_values(self) -> Sequence[Any] | None:
        """None if the domain is infinite or consists of arrays."""
        if self.type == NUMBER and self.is_integer and type(self.low) is type(self.high) is int:
            return range(self.low, self.high + 1)
        return (False, True) if self.type == BOOL else None


class Variable:
    """A bit field of the state. It holds an index into `values`, which grows as values occur."""

    def __init__(self, name: str, domain: Domain, shift: int, initial: Term | None) -> None:
        self.name, self.domain, self.shift, self.initial = name, domain, shift, initial
        finite = domain.list_values()
        width = (
            min((finite[-1] - finite[0] or 1).bit_length(), _MAX_FIELD_BITS) if finite else _MAX_FIELD_BITS
        )
        self.mask = mask = ((1 << width) - 1) << shift
        self.values: list[Any] = []
        self._codes: dict[Any, int] = {}
        values = self.values
        self.read: Callable[[int], Any] = lambda state: values[(state & mask) >> shift]

    def make_term(self, location: str = "") -> Term:
        return Term(self.read, self.domain.type, self.name, location, variables=frozenset([self]))

    def encode_value(self, value: Any) -> int:
        """The bits of `value`, which must be in the domain."""
        if (code := self._codes.get(value)) is None:
            code = self._codes[value] = len(self.values) << self.shift
            self.values.append(value)
        return code

    def encode_term(self, term: Term, state: int) -> int:
        value = term.evaluate(state)
        if type(value) is int and (code := self._codes.get(value)) is not None:
            return code
        if value not in self.domain or (type(value) is not int and _is_irrational(value)):
            term.raise_error(
                state, f"gives {self.name} the value {format_value(value)}, outside {self.domain}"
            )
        return self.encode_value(value)


def _is_irrational(value: Any) -> bool:
    return any(map(_is_irrational, value)) if type(value) is tuple else isinstance(value, numbers.Real)


def format_value(value: Any) -> str:
    if type(value) is tuple:
        return abbreviate_value(f"[{', '.join(map(format_value, value))}]")
    return str(value).lower() if type(value) is bool else abbreviate_value(numbers.format_exact(value))


def format_valuation(variables: Iterable[Variable], state: int) -> str:
    pairs = [f"{x.name}={format_value(x.read(state))}" for x in sorted(variables, key=lambda x: x.shift)]
    return f" at {', '.join(pairs)}" if pairs else ""


def make_literal(value: Any, location: str = "") -> Term:
    return Term(
        lambda _: value,
        BOOL if type(value) is bool else NUMBER,
        format_value(value),
        location,
        is_folded=True,
    )


def cache_term(term: Term, name: str) -> Term:
    """Share `term` under `name`. Nested definitions would otherwise take exponential time to evaluate."""
    is_simple = term.is_folded or not term.operands
    evaluate = term.evaluate if is_simple else StateCache(term.mask, term.evaluate).get_value
    return Term(evaluate, term.type, name, term.location, (), term.variables, term.is_folded)


def _normalize_number(value: Any) -> Any:
    """Give each rational one representation, and enforce the size limit."""
    if type(value) is int:
        if value.bit_length() > numbers.MAX_BITS:
            numbers.check_bit_limit(value.bit_length())
        return value
    if (rational := numbers.as_rational(value)) is None:
        return value
    numbers.check_bit_limit(rational.height_bits())
    return int(rational.p) if rational.q == 1 else rational


def _compute_modulo(dividend: Any, divisor: Any) -> int:
    if type(dividend) is not int or type(divisor) is not int or divisor <= 0:
        raise UndefinedError("mod needs an integer and a positive integer")
    return dividend % divisor


def _check_index(array: tuple[Any, ...], index: Any) -> int:
    if type(index) is not int or not 0 <= index < len(array):
        raise UndefinedError(f"the index {format_value(index)} is outside 0..{len(array) - 1}")
    return index


def _store_element(array: tuple[Any, ...], index: Any, value: Any) -> tuple[Any, ...]:
    return (*array[: _check_index(array, index)], value, *array[index + 1 :])


_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "floor": numbers.floor,
    "ceil": numbers.ceil,
    "round": lambda x: numbers.floor(x + fmpq(1, 2)),
    "trc": lambda x: numbers.floor(x) if x >= 0 else numbers.ceil(x),
    "abs": numbers.absolute,
    "sgn": numbers.sign,
    "exp": numbers.exp,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "/": numbers.divide,
    "^": numbers.power,
    "pow": numbers.power,
    "%": _compute_modulo,
    "mod": _compute_modulo,
    "log": lambda x, base: numbers.divide(numbers.log(x), numbers.log(base)),
}
_ASSOCIATIVE: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "min": numbers.minimum,
    "max": numbers.maximum,
}
_EQUALITIES = {"=": operator.eq, "!=": operator.ne, "<=>": operator.eq}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PREDICATES: dict[str, Callable[..., bool]] = {
    "atLeastOneOf": lambda *values: sum(values) >= 1,
    "atMostOneOf": lambda *values: sum(values) <= 1,
    "exactlyOneOf": lambda *values: sum(values) == 1,
}


def apply_operator(symbol: str, operands: Sequence[Term], location: str) -> Term:
    """Type-check and compile one application. An undefined value is an error only if it is evaluated."""
    variables = frozenset[Variable]().union(*(operand.variables for operand in operands))
    term = Term(bool, BOOL, symbol, location, operands, variables)
    term.evaluate = _compile_lazy(term) if symbol in ("&", "|", "=>", "?") else _compile_strict(term)
    if all(operand.is_folded for operand in operands):
        with suppress(InputError, UndecidedError):
            value = term.evaluate(0)
            term.evaluate, term.is_folded = lambda _: value, True
    return term


def _check_operands(term: Term, types: Sequence[str]) -> None:
    if len(types) != len(term.operands):
        raise InputError(f"{term.location}: {term.format_text()} must have {len(types)} operand(s)")
    for operand, expected in zip(term.operands, types, strict=True):
        if operand.type != expected:
            replace(operand, location=term.location).require_type(expected)


def _compile_lazy(term: Term) -> Callable[[int], Any]:
    """As in PRISM, these operators evaluate from left to right and only as far as necessary."""
    functions = [operand.evaluate for operand in term.operands]
    if term.symbol == "?":
        term.type = term.operands[-1].type
        _check_operands(term, [BOOL, term.type] * (len(functions) // 2) + [term.type])
        cases = list(zip(functions[:-1:2], functions[1::2], strict=True))

        def select_case(state: int) -> Any:
            for condition, value in cases:
                if condition(state):
                    return value(state)
            return functions[-1](state)

        return select_case
    _check_operands(term, [BOOL] * (2 if term.symbol == "=>" else len(functions)))
    if term.symbol == "=>":
        return lambda state: not functions[0](state) or functions[1](state)
    combine = all if term.symbol == "&" else any
    return lambda state: combine(function(state) for function in functions)


def _resolve_function(term: Term) -> tuple[Callable[..., Any], list[str], str]:
    """The implementation, the operand types and the result type of a strict operator."""
    symbol, count, first = term.symbol, len(term.operands), term.operands[0].type
    if symbol in _UNARY:
        return _UNARY[symbol], [NUMBER], NUMBER
    if symbol in _BINARY:
        return _BINARY[symbol], [NUMBER] * 2, NUMBER
    if (step := _ASSOCIATIVE.get(symbol)) is not None:
        function = step if count == 2 else lambda *xs: reduce(lambda x, y: _normalize_number(step(x, y)), xs)
        return function, [NUMBER] * count, NUMBER
    if symbol in _ORDERINGS:
        return _ORDERINGS[symbol], [NUMBER] * 2, BOOL
    if symbol in _EQUALITIES:
        return _EQUALITIES[symbol], [BOOL if symbol == "<=>" else first] * 2, BOOL
    if symbol in _PREDICATES:
        return _PREDICATES[symbol], [BOOL] * count, BOOL
    array = first if first.endswith(ARRAY) else first + ARRAY
    element = array.removesuffix(ARRAY)
    match symbol:
        case "!":
            return operator.not_, [BOOL], BOOL
        case "array":
            return lambda *values: values, [first] * count, first + ARRAY
        case "element":
            return lambda values, index: values[_check_index(values, index)], [array, NUMBER], element
        case "store":
            return _store_element, [array, NUMBER, element], array
    hint = format_suggestion(symbol, filter(str.isidentifier, [*_UNARY, *_BINARY, *_ASSOCIATIVE]))
    raise InputError(f"{term.location}: the function {abbreviate_value(symbol)!r} is not supported{hint}")


def _compile_strict(term: Term) -> Callable[[int], Any]:
    function, operand_types, term.type = _resolve_function(term)
    _check_operands(term, operand_types)
    functions = [operand.evaluate for operand in term.operands]
    # `bool` raises for a comparison of irrational numbers that is not decided.
    convert: Callable[[Any], Any] = {BOOL: bool, NUMBER: _normalize_number}.get(term.type, tuple)

    def apply_function(state: int, *values: Any) -> Any:
        try:
            return convert(function(*values))
        except UndefinedError as error:
            term.raise_error(state, f"is undefined: {error}")
        except EvaluationError as error:
            term.raise_error(state, f"is undecided: {error}", is_undecided=True)

    if len(functions) != 2:
        return lambda state: apply_function(state, *[operand(state) for operand in functions])
    left, right = functions
    # On integers these need no check: they cannot fail, and a sum is at most one bit longer.
    is_total = term.type == BOOL or term.symbol == "+"

    def evaluate(state: int) -> Any:
        x, y = left(state), right(state)
        return function(x, y) if is_total and type(x) is int is type(y) else apply_function(state, x, y)

    return evaluate


@dataclass(eq=False)
class Scope:
    """A namespace whose definitions are compiled on first use, so their order does not matter."""

    parent: Scope | None = None
    #: Applied to a name before it is looked up in `parent`.
    renaming: dict[str, str] = field(default_factory=dict)
    #: None marks a definition that is being compiled.
    definitions: dict[str, Term | Callable[[], Term] | None] = field(default_factory=dict)

    def define_name(self, name: str, definition: Term | Callable[[], Term], location: str) -> None:
        if name in self.definitions:
            raise InputError(f"{location}: {name} is defined twice")
        self.definitions[name] = definition

    def resolve_name(self, name: str, location: str) -> Term:
        scope = self
        while name not in scope.definitions:
            if scope.parent is None:
                kind = "label" if name.startswith('"') else "name"
                hint = format_suggestion(name, scope.definitions | self.definitions)
                raise InputError(f"{location}: the {kind} {abbreviate_value(name)} is not defined{hint}")
            scope, name = scope.parent, scope.renaming.get(name, name)
        definition = scope.definitions[name]
        if definition is None:
            raise InputError(f"{location}: the definition of {name} is cyclic")
        if not isinstance(definition, Term):
            scope.definitions[name] = None
            scope.definitions[name] = definition = cache_term(definition(), name)
        return replace(definition, location=location)

"""Translate a proposition to SMT-LIB by running the evaluator on symbolic numbers.

A Python comparison of a symbolic number is a branch: the code runs again for each outcome, and the results
are joined by `ite`. What cannot be translated is approximated in the direction that keeps `unsat` valid.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import mul
from typing import Any, NoReturn, assert_never

from flint import fmpq

from exactcheck.errors import EvaluationError, UndecidedError, UnsupportedError
from exactcheck.lean.frontend.enumeration import find_values
from exactcheck.lean.frontend.functions import Table
from exactcheck.lean.frontend.propositions import (
    Comparison,
    Equality,
    Equivalence,
    Junction,
    Negation,
    Proposition,
    Quantified,
    Thunk,
    conjoin,
    defer,
    imply,
    is_proposition,
)
from exactcheck.lean.frontend.values import (
    Constructed,
    ExtendedType,
    FunctionType,
    InductiveType,
    Scalar,
    Type,
    Value,
    construct_value,
    get_type_name,
)
from exactcheck.numbers import Infinity, Number, Real, as_rational, compute_bounds
from exactcheck.runtime.deadline import DeadlineExceededError

_MAX_TEXT_LENGTH = 200_000
_MAX_PATH_COUNT = 3_000
_MAX_BRANCH_DEPTH = 24
_MAX_EXPONENT = 12
_OPERATORS = {(-1,): "<", (-1, 0): "<=", (1,): ">", (0, 1): ">=", (0,): "=", (-1, 1): "distinct"}


class Symbol(Real):
    """A number that is an SMT-LIB term."""

    __slots__ = ("is_integer", "text", "translator")

    def __init__(self, translator: Translator, text: str, is_integer: bool) -> None:
        if len(text) > _MAX_TEXT_LENGTH:
            raise UndecidedError(f"an SMT term is longer than {_MAX_TEXT_LENGTH:,} characters")
        self.translator, self.text, self.is_integer = translator, text, is_integer

    def apply_operator(self, operator: str, *operands: Number) -> Symbol:
        texts, is_integer = self.translator.format_numbers(*operands)
        return Symbol(self.translator, f"({operator} {' '.join(texts)})", is_integer)

    def __add__(self, other: Number) -> Number:
        return self if _is_literal(other, 0) else self.apply_operator("+", self, other)

    def __mul__(self, other: Number) -> Number:
        if _is_literal(other, 0):
            return 0
        return self if _is_literal(other, 1) else self.apply_operator("*", self, other)

    def __sub__(self, other: Number) -> Number:
        return self if _is_literal(other, 0) else self.apply_operator("-", self, other)

    def __neg__(self) -> Number:
        return self.apply_operator("-", self)

    def _test_order(self, other: Number, signs: tuple[int, ...]) -> bool:
        if isinstance(other, Infinity):
            return -other.sign in signs
        return self.translator.choose_branch(self.apply_operator(_OPERATORS[signs], self, other).text)

    def compare(self, other: Number) -> int:
        return 0 if self == other else -1 if self < other else 1

    def sign(self) -> int:
        return self.compare(0)

    def reciprocal(self) -> Number:
        return self.apply_operator("/", fmpq(1), self)

    def power(self, exponent: fmpq) -> Number:
        if abs(exponent.p) > _MAX_EXPONENT or exponent.q > _MAX_EXPONENT:
            raise UndecidedError(f"the exponent {exponent} is too large for an SMT query")
        base: Number = self
        if exponent.q != 1:
            factors = int(exponent.q)
            base = self._define("(and (>= {0} 0.0) (= (* 1.0" + " {0}" * factors + ") {1}))")
        result: Number = reduce(mul, [base] * abs(int(exponent.p)), 1)
        return result.reciprocal() if isinstance(result, Symbol) and exponent < 0 else result

    def exp(self) -> Number:
        self.translator.is_exact = False
        return self._define("(and (> {0} 0.0) (>= {0} (+ 1.0 {1})) (<= (* {0} (- 1.0 {1})) 1.0))")

    def log(self) -> Number:
        self.translator.is_exact = False
        return self._define("(and (<= {0} (- {1} 1.0)) (>= (* {0} {1}) (- {1} 1.0)))")

    def _define(self, constraint: str) -> Symbol:
        """Return an auxiliary variable that satisfies `constraint`, where it is `{0}` and `self` is `{1}`."""
        argument = self.translator.format_numbers(self, fmpq(0))[0][0]
        return self.translator.add_auxiliary(lambda name: constraint.format(name, argument))

    def round_down(self) -> Symbol:
        return self if self.is_integer else Symbol(self.translator, f"(to_int {self.text})", True)

    def maximum(self, other: Number) -> Number:
        (left, right), is_integer = self.translator.format_numbers(self, other)
        return Symbol(self.translator, f"(ite (>= {left} {right}) {left} {right})", is_integer)

    def as_rational(self) -> None:
        return None

    def _raise_not_concrete(self, *_: Any, **__: Any) -> NoReturn:
        raise UndecidedError(
            "an operation needs a concrete number, but its argument is a quantified variable"
        )

    floor = enclose = to_text = __index__ = _raise_not_concrete


def _negate_formula(text: str) -> str:
    return {"true": "false", "false": "true"}.get(text, f"(not {text})")


def _is_literal(number: Number, value: int) -> bool:
    return not isinstance(number, Real | Infinity) and number == value


@dataclass
class _Path:
    """One run of a subformula's code."""

    #: The outcomes of its first branches. Later branches take the outcome True.
    outcomes: list[bool]
    conditions: list[str] = field(default_factory=list)
    #: The auxiliary variables with their constraints, each with the number of branches before it.
    auxiliaries: list[tuple[int, str, str]] = field(default_factory=list)
    variable_count: int = 0


class Translator:
    def __init__(self, evaluator: Any) -> None:
        self.evaluator = evaluator
        #: Whether no subformula has been approximated so far, and otherwise the first reason.
        self.is_exact = True
        self.first_error: EvaluationError | None = None
        self._paths: list[_Path] = []
        self._path_count = 0

    def format_numbers(self, *numbers: Number) -> tuple[list[str], bool]:
        """Return the terms in a common sort, and whether it is `Int`."""
        is_integer = all(isinstance(x, int) or (isinstance(x, Symbol) and x.is_integer) for x in numbers)
        return [self._format_number(x, is_integer) for x in numbers], is_integer

    def _format_number(self, number: Number, is_integer: bool) -> str:
        if isinstance(number, Symbol):
            return f"(to_real {number.text})" if number.is_integer and not is_integer else number.text
        if (rational := as_rational(number)) is None:
            low, high = (self._format_number(end, False) for end in compute_bounds(number))
            self.is_exact = False
            return self.add_auxiliary(lambda name: f"(<= {low} {name} {high})").text
        size = abs(rational)
        text = str(size.p) if is_integer else f"{size.p}.0" if size.q == 1 else f"(/ {size.p}.0 {size.q}.0)"
        return f"(- {text})" if rational < 0 else text

    def make_name(self) -> str:
        """Return a variable name that is the same in every run of the current subformula."""
        self._paths[-1].variable_count += 1
        return f"x{len(self._paths)}_{self._paths[-1].variable_count}"

    def add_auxiliary(self, format_constraint: Callable[[str], str]) -> Symbol:
        name, path = self.make_name() + "a", self._paths[-1]
        path.auxiliaries.append((len(path.conditions), name, format_constraint(name)))
        return Symbol(self, name, False)

    def choose_branch(self, condition: str) -> bool:
        for path in self._paths:
            if condition in path.conditions:
                return path.outcomes[path.conditions.index(condition)]
        path = self._paths[-1]
        if len(path.conditions) >= _MAX_BRANCH_DEPTH:
            raise UndecidedError(f"a quantified formula has more than {_MAX_BRANCH_DEPTH} nested case splits")
        path.conditions.append(condition)
        if len(path.conditions) > len(path.outcomes):
            path.outcomes.append(True)
        return path.outcomes[len(path.conditions) - 1]

    def decide_quantified(self, proposition: Quantified) -> bool:
        """Branch on a quantified formula, which must have an exact translation."""
        was_exact, self.is_exact = self.is_exact, True
        text = self._translate(proposition, True)
        is_exact, self.is_exact = self.is_exact, was_exact
        if not is_exact:
            raise UndecidedError("a condition is a quantified formula without an exact translation")
        return self.choose_branch(text)

    def explore(self, thunk: Thunk, is_upper: bool) -> str:
        """Return a formula that `thunk()` implies if `is_upper`, and otherwise one that implies it."""
        return self._join_paths(thunk, is_upper, *self._run_path(thunk, is_upper, []), 0)

    def _run_path(self, thunk: Thunk, is_upper: bool, outcomes: list[bool]) -> tuple[_Path, str]:
        self._paths.append(path := _Path(outcomes))
        self._path_count += 1
        try:
            if self._path_count > _MAX_PATH_COUNT:
                raise UndecidedError(f"a quantified formula has more than {_MAX_PATH_COUNT:,} cases")
            return path, self._translate(thunk(), is_upper)
        except DeadlineExceededError:
            raise
        except EvaluationError as error:
            self.is_exact, self.first_error = False, self.first_error or error
            return path, "true" if is_upper else "false"
        finally:
            self._paths.pop()

    def _join_paths(self, thunk: Thunk, is_upper: bool, path: _Path, text: str, depth: int) -> str:
        """Join `path`, whose formula is `text`, with the paths that leave it at branch `depth` or later."""
        if depth < len(path.conditions):
            taken = self._join_paths(thunk, is_upper, path, text, depth + 1)
            other_path = self._run_path(thunk, is_upper, [*path.outcomes[:depth], False])
            other = self._join_paths(thunk, is_upper, *other_path, depth + 1)
            text = taken if taken == other else f"(ite {path.conditions[depth]} {taken} {other})"
        for position, name, constraint in reversed(path.auxiliaries):
            if position == depth:
                quantifier, connective = ("exists", "and") if is_upper else ("forall", "=>")
                text = f"({quantifier} (({name} Real)) ({connective} {constraint} {text}))"
        return text

    def _translate(self, proposition: Proposition, is_upper: bool) -> str:
        match proposition:
            case bool():
                return "true" if proposition else "false"
            case Comparison(symbol, left, right):
                if not (isinstance(left, Symbol) or isinstance(right, Symbol)) or Infinity in (
                    type(left),
                    type(right),
                ):
                    return self._translate(self.evaluator.decide(proposition), is_upper)
                return f"({symbol.replace('==', '=')} {' '.join(self.format_numbers(left, right)[0])})"
            case Equality(expand=expand):
                return self._translate(expand(), is_upper)
            case Negation(part):
                return _negate_formula(self._translate(part, not is_upper))
            case Junction(is_conjunction, parts):
                neutral, absorbing, operator = (
                    ("true", "false", "and") if is_conjunction else ("false", "true", "or")
                )
                texts = []
                for thunk in parts:
                    if (text := self.explore(thunk, is_upper)) == absorbing:
                        return text
                    texts += [text] * (text != neutral)
                return f"({operator} {' '.join(texts)})" if texts else neutral
            case Equivalence(left_thunk, right_thunk):
                directions = (
                    partial(imply, left_thunk, right_thunk),
                    partial(imply, right_thunk, left_thunk),
                )
                return self._translate(conjoin(*directions), is_upper)
            case Quantified(is_universal):
                if (junction := self.evaluator.expand_quantifier(proposition)) is not None:
                    return self._translate(junction, is_upper)
                sorts, text = self.translate_search(proposition, is_upper != is_universal)
                if sorts and text not in ("true", "false"):
                    text = f"(exists ({' '.join(f'({name} {sort})' for name, sort in sorts.items())}) {text})"
                return _negate_formula(text) if is_universal else text
        assert_never(proposition)

    def translate_search(self, quantified: Quantified, is_upper: bool) -> tuple[dict[str, str], str]:
        """Return variables' sorts, and the condition that they encode a witness or counterexample."""
        sorts: dict[str, str] = {}

        def make_variable(scalar: Scalar) -> Symbol:
            if scalar is Scalar.RAT:
                # A real solution does not show that a rational one exists.
                self.is_exact = False
                if not is_upper:
                    raise UndecidedError("a nested quantifier ranges over ℚ")
            name = self.make_name() + ("i" if scalar.is_integer else "r")
            sorts[name] = "Int" if scalar.is_integer else "Real"
            return Symbol(self, name, scalar.is_integer)

        def build_condition() -> Proposition:
            guards: list[Thunk] = []
            value = build_value(self.evaluator, quantified.type, make_variable, guards)
            body = partial(quantified.body, value)
            return conjoin(*guards, (lambda: Negation(body())) if quantified.is_universal else body)

        return sorts, self.explore(build_condition, is_upper)


def build_value(
    evaluator: Any, type_: Type, make_number: Callable[[Scalar], Number], guards: list[Thunk]
) -> Value:
    """Encode a value of `type_` by numbers, and append the conditions of its type to `guards`."""
    build = partial(build_value, evaluator, make_number=make_number, guards=guards)

    def choose_index(count: int) -> int:
        guards.append(defer(count > 0))
        selector = make_number(Scalar.REAL) if count > 1 else 0
        return next((index for index in range(count - 1) if selector == index), count - 1)

    match type_:
        case Scalar(is_nonnegative=is_nonnegative):
            number = make_number(type_)
            if is_nonnegative:
                guards.append(defer(Comparison("<=", 0, number)))
            return number
        case ExtendedType(base):
            return Constructed(0) if choose_index(2) else Constructed(1, (build(base),))
        case FunctionType(domain, get_codomain) if (keys := find_values(evaluator, domain)) is not None:
            return Table(evaluator, type_, keys, [build(get_codomain(key)) for key in keys])
        case InductiveType(is_recursive=False, constructors=[_, *_] as constructors):
            index, fields = choose_index(len(constructors)), tuple[Value, ...]()
            for _ in constructors[index].fields:
                fields += (build(type_.get_field_type(index, fields)),)
            return construct_value(type_.name, index, fields)
        case _ if is_proposition(type_):
            guards.append(defer(type_))
            return None
    if (values := find_values(evaluator, type_)) is None:
        raise UnsupportedError(f"a quantifier over {get_type_name(type_)} that no small value settles")
    index = choose_index(len(values))
    return values[index] if values else None


def decode_model(evaluator: Any, type_: Type, model: Mapping[str, fmpq]) -> tuple[Value, list[Thunk]]:
    """Return the value that a model of `Translator.translate_search` encodes, and its type's conditions."""
    guards: list[Thunk] = []
    count = 0

    def get_number(scalar: Scalar) -> Number:
        nonlocal count
        count += 1
        value = model.get(f"x1_{count}{'i' if scalar.is_integer else 'r'}", fmpq(0))
        return int(value.floor()) if scalar.is_integer else value

    return build_value(evaluator, type_, get_number, guards), guards

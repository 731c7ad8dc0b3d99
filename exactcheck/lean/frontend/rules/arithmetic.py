"""Arithmetic on Lean's number types, with their junk values, and entrywise on functions and pairs."""

from collections.abc import Callable
from functools import partial
from math import comb, factorial, gcd, isqrt
from typing import Any

from flint import fmpq, fmpz

from exactcheck.errors import UndecidedError, UnsupportedError
from exactcheck.falsifier.engine.smt_terms import SmtTerm
from exactcheck.lean.frontend.propositions import Comparison, Proposition
from exactcheck.lean.frontend.rules.order import from_number, get_scalar, to_number
from exactcheck.lean.frontend.rules.registry import EXTENDED, RESULT, SCALARS, rule
from exactcheck.lean.frontend.symbolic import Symbol
from exactcheck.lean.frontend.values import (
    ENNREAL,
    EREAL,
    Constructed,
    ExtendedType,
    FinType,
    FunctionKind,
    FunctionType,
    InductiveType,
    ListType,
    Scalar,
    Simple,
    Type,
    Value,
    destruct_value,
    get_type_name,
)
from exactcheck.numbers import (
    INF,
    NEG_INF,
    Infinity,
    Number,
    absolute,
    as_rational,
    divide,
    floor,
    format_short,
    maximum,
    power,
)

NUMBERS = (*SCALARS, *EXTENDED)
ALGEBRAS = (*NUMBERS, "Fin", "pi", "Prod", "Matrix")
_MAX_BITS = 20_000
_MAX_FACTORIAL = 2_000

type Operation = Callable[..., Number]


def apply_entrywise(operation: Operation, evaluator: Any, type_: Type, *operands: Value) -> Value:
    """Apply `operation(evaluator, number type, *numbers)` to numbers, or entrywise to functions and pairs."""
    if isinstance(type_, Scalar):
        return operation(evaluator, type_, *operands)
    recurse = partial(apply_entrywise, operation, evaluator)
    match type_:
        case FinType(size) if size:
            return _take_remainder(evaluator, Scalar.INT, operation(evaluator, Scalar.INT, *operands), size)
        case FunctionType(_, get_codomain, kind) if kind is not FunctionKind.SET:
            return lambda x: recurse(get_codomain(x), *[function(x) for function in operands])
        case InductiveType(name="Prod", parameters=parameters):
            pairs = [destruct_value("Prod", operand).fields for operand in operands]
            return Constructed(0, tuple(map(recurse, parameters, *pairs, strict=True)))
    return from_number(type_, operation(evaluator, type_, *[to_number(type_, x) for x in operands]))


def require_type(is_supported: bool, operation: str, type_: Type) -> None:
    if not is_supported:
        raise UnsupportedError(f"{operation} on {get_type_name(type_)}")


def check_size(number: Number) -> Number:
    bits = (
        number.bit_length()
        if isinstance(number, int)
        else number.height_bits()
        if isinstance(number, fmpq)
        else 0
    )
    if bits > _MAX_BITS:
        raise UndecidedError(f"a number has more than {_MAX_BITS:,} bits")
    return number


def _add(_: Any, type_: Type, left: Number, right: Number) -> Number:
    if isinstance(left, Infinity) and right is -left:
        return INF if type_.is_top else NEG_INF
    return left + right


def _negate(_: Any, type_: Type, number: Number) -> Number:
    require_type(type_ == EREAL or not isinstance(type_, ExtendedType), "negation", type_)
    return -number


def _subtract(evaluator: Any, type_: Type, left: Number, right: Number) -> Number:
    if not get_scalar(type_).is_nonnegative:
        return _add(evaluator, type_, left, _negate(evaluator, type_, right))
    require_type(
        isinstance(type_, Scalar) or (type_.is_top and isinstance(type_.base, Scalar)), "subtraction", type_
    )
    if right is INF:
        return 0
    difference = left - right
    if isinstance(difference, int | fmpq) and difference < 0:
        evaluator.record_junk(
            lambda: f"{format_short(left)} - {format_short(right)} = 0 in {get_type_name(type_)}"
        )
    return maximum(difference, 0)


def multiply_numbers(_: Any, type_: Type, left: Number, right: Number) -> Number:
    product = check_size(left * right)
    # In `WithTop ℝ` a nonzero multiple of ⊤ is ⊤, whatever its sign.
    if isinstance(product, Infinity) and type_ != EREAL:
        require_type(isinstance(type_.base, Scalar), "multiplication", type_)
        return INF if type_.is_top else NEG_INF
    return product


def _divide(evaluator: Any, type_: Type, left: Number, right: Number) -> Number:
    require_type(isinstance(type_, Scalar) or type_ in (ENNREAL, EREAL), "division", type_)
    if isinstance(right, Infinity):
        return 0
    if type_ not in (Scalar.NAT, Scalar.INT) and isinstance(right, SmtTerm):
        return divide(left, right)
    if right == 0:
        result = left * INF if type_ == ENNREAL else 0
        evaluator.record_junk(lambda: f"{format_short(left)} / 0 = {'⊤' if result is INF else 0}")
        return result
    if not get_scalar(type_).is_integer:
        return check_size(divide(left, right))
    if symbol := _find_symbol(left, right):
        return symbol[0].apply_operator("div", left, right)
    dividend, divisor = require_integer(left), require_integer(right)
    quotient = (dividend - dividend % abs(divisor)) // divisor
    if quotient * divisor != dividend:
        evaluator.record_junk(lambda: f"{left} / {right} = {quotient} in {get_type_name(type_)}")
    return quotient


def _take_remainder(_: Any, type_: Type, left: Number, right: Number) -> Number:
    require_type(type_ in (Scalar.NAT, Scalar.INT), "%", type_)
    if right == 0:
        return left
    if symbol := _find_symbol(left, right):
        return symbol[0].apply_operator("mod", left, right)
    return require_integer(left) % abs(require_integer(right))


def _find_symbol(*numbers: Number) -> list[Symbol]:
    return [number for number in numbers if isinstance(number, Symbol)]


def require_integer(number: Value) -> int:
    if not isinstance(number, int):
        raise UndecidedError(
            "an operation needs a concrete integer, but its argument is a quantified variable"
        )
    return number


add_values = partial(apply_entrywise, _add)
negate_value = partial(apply_entrywise, _negate)
rule("HAdd.hAdd", types=(RESULT,), carriers=ALGEBRAS)(add_values)
rule("Neg.neg", types=(RESULT,), carriers=ALGEBRAS)(negate_value)
rule("HSub.hSub", types=(RESULT,), carriers=ALGEBRAS)(partial(apply_entrywise, _subtract))
rule("HMod.hMod", types=(RESULT,), carriers=("Nat", "Int"))(_take_remainder)
divide_values = rule("HDiv.hDiv", types=(RESULT,), carriers=(*NUMBERS, "pi", "Prod"))(
    partial(apply_entrywise, _divide)
)

for _name, _operation in {
    "add": _add,
    "sub": _subtract,
    "mul": multiply_numbers,
    "div": _divide,
    "mod": _take_remainder,
}.items():
    rule(f"Nat.{_name}", types=(RESULT,))(_operation)


def make_constant(evaluator: Any, type_: Type, number: Number) -> Value:
    """Return the cast of `number` to `type_`. For matrices that is a multiple of the identity."""
    if isinstance(type_, Scalar):
        return number
    if isinstance(type_, FunctionType) and type_.kind is FunctionKind.MATRIX and number != 0:
        return lambda i: (
            lambda j: make_constant(
                evaluator,
                type_.get_codomain(i).get_codomain(j),
                number if evaluator.decide(evaluator.compare(type_.domain, "==", i, j)) else 0,
            )
        )
    return apply_entrywise(lambda *_: number, evaluator, type_)


rule(
    "OfNat.ofNat",
    "Nat.cast",
    "NatCast.natCast",
    "Int.cast",
    "IntCast.intCast",
    "Rat.cast",
    types=(RESULT,),
    carriers=ALGEBRAS,
)(make_constant)
rule("Zero.zero", types=(RESULT,), carriers=ALGEBRAS)(partial(make_constant, number=0))
rule("One.one", types=(RESULT,), carriers=ALGEBRAS)(partial(make_constant, number=1))
rule("NNReal.toReal", "Star.star", types=(RESULT,), carriers=(*SCALARS, "pi"))(
    partial(apply_entrywise, lambda _, __, number: number)
)


@rule("OfScientific.ofScientific", types=(RESULT,), carriers=("Rat", "Real", "NNReal"))
def read_decimal(_: Any, type_: Type, mantissa: int, is_negative: bool, exponent: int) -> Value:
    require_type(isinstance(type_, Scalar), "a decimal literal", type_)
    return mantissa * power(10, -exponent if is_negative else exponent)


@rule("HSMul.hSMul", types=(RESULT, 0), carriers=ALGEBRAS)
def scale_value(evaluator: Any, type_: Type, scalar_type: Type, scalar: Value, value: Value) -> Value:
    factor = to_number(scalar_type, scalar)

    def scale_entry(evaluator: Any, entry_type: Type, entry: Number) -> Number:
        return multiply_numbers(evaluator, entry_type, factor, entry)

    return apply_entrywise(scale_entry, evaluator, type_, value)


@rule("abs", types=(RESULT,), carriers=("Int", "Rat", "Real"))
def take_absolute_value(_: Any, type_: Type, number: Number) -> Number:
    require_type(isinstance(type_, Scalar), "abs", type_)
    return absolute(number)


rule("Int.natAbs", types=(0,))(take_absolute_value)
rule("Int.toNat", "Real.toNNReal")(lambda _, number: maximum(number, 0))
rule("Rat.num")(lambda _, number: int(require_rational(number).p))
rule("Rat.den")(lambda _, number: int(require_rational(number).q))


def require_rational(number: Number) -> fmpq:
    if (rational := as_rational(number)) is None:
        raise UndecidedError(
            "an operation needs a concrete rational, but its argument is a quantified variable"
        )
    return rational


@rule("Int.floor", "Rat.floor")
def round_down(_: Any, number: Number) -> Number:
    return number.round_down() if isinstance(number, Symbol) else floor(number)


@rule("Int.ceil", "Rat.ceil")
def round_up(evaluator: Any, number: Number) -> Number:
    return -round_down(evaluator, -number)


rule("Nat.floor")(lambda evaluator, number: maximum(round_down(evaluator, number), 0))
rule("Nat.ceil")(lambda evaluator, number: maximum(round_up(evaluator, number), 0))


@rule("Dvd.dvd", types=(0,), carriers=("Nat", "Int"))
def test_divisibility(evaluator: Any, type_: Type, divisor: Number, number: Number) -> Proposition:
    return Comparison("==", _take_remainder(evaluator, type_, number, divisor), 0)


def _check_argument(number: Value) -> int:
    if require_integer(number) > _MAX_FACTORIAL:
        raise UndecidedError(f"the argument {number} of a factorial or binomial exceeds {_MAX_FACTORIAL:,}")
    return int(number)


rule("Nat.gcd", "Int.gcd")(lambda _, left, right: gcd(require_integer(left), require_integer(right)))
rule("Nat.sqrt")(lambda _, number: isqrt(require_integer(number)))
rule("Nat.factorial", lemmas="Nat.factorial")(lambda _, number: factorial(_check_argument(number)))
rule("Nat.choose", lemmas="Nat.choose")(lambda _, n, k: comb(_check_argument(n), require_integer(k)))


@rule("Nat.Prime")
def test_primality(_: Any, number: Value) -> bool:
    if require_integer(number).bit_length() > 64:
        raise UndecidedError("Nat.Prime is applied to a number of more than 64 bits")
    return bool(fmpz(number).is_prime())


def convert_extended(evaluator: Any, result_type: Type, type_: Type, value: Value) -> Value:
    """The casts between ℝ, `NNReal`, `ENNReal` and `EReal`. An infinite value that does not fit becomes 0."""
    number = to_number(type_, value)
    if isinstance(number, Infinity) and isinstance(result_type, Scalar):
        evaluator.record_junk(
            lambda: f"{'⊤' if number is INF else '⊥'} is converted to 0 in {get_type_name(result_type)}"
        )
        return 0
    return from_number(result_type, maximum(number, 0) if get_scalar(result_type).is_nonnegative else number)


rule(
    *("ENNReal.ofReal", "ENNReal.toReal", "ENNReal.toNNReal", "ENNReal.ofNNReal", "ENNReal.toEReal"),
    *("Real.toEReal", "EReal.toReal", "EReal.toENNReal", "ENat.toNat"),
    types=(RESULT, 0),
)(convert_extended)


@rule("Inhabited.default", types=(RESULT,), carriers=(*SCALARS, "Fin", "Bool", "List"))
def get_default(_: Any, type_: Type) -> Value:
    require_type(isinstance(type_, Scalar | FinType | ListType) or type_ is Simple.BOOL, "default", type_)
    return () if isinstance(type_, ListType) else False if type_ is Simple.BOOL else 0

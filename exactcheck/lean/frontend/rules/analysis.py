"""Powers, roots, logarithms and suprema, with Mathlib's junk values."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

from flint import arb

from exactcheck.errors import UndecidedError, UnsupportedError
from exactcheck.falsifier.engine.smt_terms import SmtTerm
from exactcheck.lean.frontend.enumeration import find_values
from exactcheck.lean.frontend.propositions import Proposition, Quantified, conjoin, imply
from exactcheck.lean.frontend.rules.arithmetic import NUMBERS, check_size, require_type
from exactcheck.lean.frontend.rules.order import compute_extremum, from_number, get_end, get_scalar
from exactcheck.lean.frontend.rules.registry import RESULT, rule
from exactcheck.lean.frontend.symbolic import Symbol
from exactcheck.lean.frontend.values import (
    ENNREAL,
    EREAL,
    FunctionType,
    Scalar,
    Type,
    Value,
    get_type_name,
)
from exactcheck.numbers import (
    INF,
    Number,
    as_rational,
    divide,
    exp,
    format_short,
    log,
    make_enclosed,
    power,
    sqrt,
)
from exactcheck.numbers.precision import use_precision

_MAX_EXPONENT = 20_000


def raise_number(evaluator: Any, type_: Type, base: Number, exponent: Number) -> Number:
    """`base ^ exponent` for a natural, integer or real exponent."""
    require_type(isinstance(type_, Scalar) or type_ == ENNREAL, "a power", type_)
    rational = as_rational(exponent)
    if rational is not None and abs(rational) > _MAX_EXPONENT:
        raise UndecidedError(f"the exponent {format_short(rational)} exceeds {_MAX_EXPONENT:,}")
    if rational is not None and rational.q == 1 and rational >= 0:
        return check_size(power(base, int(rational.p)))
    if rational is None and isinstance(exponent, Symbol | SmtTerm) and get_scalar(type_).is_integer:
        raise UndecidedError("the exponent of an integer power is a quantified variable")
    if base == 0 or base is INF:
        if exponent == 0:
            return 1
        if (exponent < 0) is (base is INF):
            return 0
        if type_ == ENNREAL:
            return INF
        evaluator.record_junk(lambda: f"0 ^ {format_short(exponent)} = 0")
        return 0
    if (rational is not None and rational.q == 1) or base > 0:
        return check_size(power(base, exponent if rational is None else rational))
    # Mathlib defines `x ^ y` for `x < 0` as `exp (log |x| * y) * cos (y * π)`.
    if rational is None or rational.q > 3:
        raise UnsupportedError("a real power of a negative number")
    evaluator.record_junk(
        lambda: f"({format_short(base)}) ^ {rational} is the real part of the complex power"
    )
    return 0 if rational.q == 2 else divide(power(-base, rational), 2 if rational.p % 2 else -2)


@rule("Real.rpow", types=(RESULT,))
def raise_real(evaluator: Any, type_: Type, base: Number, exponent: Number) -> Number:
    return raise_number(evaluator, type_, base, exponent)


@rule("Real.sqrt")
def take_square_root(evaluator: Any, number: Number) -> Number:
    if not isinstance(number, SmtTerm) and number < 0:
        evaluator.record_junk(lambda: f"√({format_short(number)}) = 0")
        return 0
    return sqrt(number)


rule("Real.exp")(lambda _, number: exp(number))


@rule("Real.log")
def take_logarithm(evaluator: Any, number: Number) -> Number:
    if number > 0:
        return log(number)
    if number == 0:
        evaluator.record_junk(lambda: "log 0 = 0")
        return 0
    evaluator.record_junk(lambda: f"log ({format_short(number)}) = log {format_short(-number)}")
    return log(-number)


def _enclose_pi(bits: int) -> arb:
    with use_precision(bits):
        return arb.pi()


_PI = make_enclosed(_enclose_pi, "π")
rule("Real.pi")(lambda _: _PI)


def _fold_supremum(is_supremum: bool, evaluator: Any, type_: Type, values: Iterable[Value]) -> Value:
    if listed := list(values):
        return reduce(partial(compute_extremum, is_supremum, evaluator, type_), listed)
    return _get_empty_supremum(is_supremum, evaluator, type_)


def _get_empty_supremum(is_supremum: bool, evaluator: Any, type_: Type) -> Value:
    if isinstance(type_, Scalar):
        evaluator.record_junk(
            lambda: f"{'⨆' if is_supremum else '⨅'} of the empty set is 0 in {get_type_name(type_)}"
        )
        return 0
    if type_ == EREAL or type_.is_top is not is_supremum or get_scalar(type_).is_nonnegative:
        return get_end(not is_supremum, evaluator, type_)
    return from_number(type_, 0)


def compute_supremum(
    is_supremum: bool, evaluator: Any, type_: Type, contains: Callable[[Value], Proposition]
) -> Value:
    """`sSup` or `sInf` of the set `contains`."""
    get_scalar(type_)
    if (candidates := evaluator.list_candidates(type_, contains)) is not None:
        return _fold_supremum(
            is_supremum, evaluator, type_, (x for x in candidates if evaluator.decide(contains(x)))
        )
    evaluator.require_concrete("a supremum over an infinite set")
    if evaluator.find_witness(Quantified(False, type_, contains)) is None:
        return _get_empty_supremum(is_supremum, evaluator, type_)

    def test_order(value: Value, bound: Value) -> Proposition:
        proposition: Proposition = evaluator.compare(
            type_, "<=", *((value, bound) if is_supremum else (bound, value))
        )
        return proposition

    def test_bound(bound: Value) -> Proposition:
        return Quantified(True, type_, lambda x: imply(partial(contains, x), partial(test_order, x, bound)))

    def test_least_bound(bound: Value) -> Proposition:
        is_least = Quantified(
            True, type_, lambda other: imply(partial(test_bound, other), partial(test_order, bound, other))
        )
        return conjoin(partial(test_bound, bound), lambda: is_least)

    if witness := evaluator.find_witness(Quantified(False, type_, test_least_bound, "the supremum")):
        return witness[0]
    require_type(isinstance(type_, Scalar), "an unbounded supremum", type_)
    evaluator.record_junk(
        lambda: f"{'⨆' if is_supremum else '⨅'} of an unbounded set is 0 in {get_type_name(type_)}"
    )
    return 0


def compute_indexed_supremum(
    is_supremum: bool, evaluator: Any, type_: Type, family_type: FunctionType, family: Value
) -> Value:
    get_scalar(type_)
    if (indices := find_values(evaluator, family_type.domain)) is not None:
        return _fold_supremum(is_supremum, evaluator, type_, map(family, indices))

    def test_range(value: Value) -> Proposition:
        return Quantified(
            False, family_type.domain, lambda index: evaluator.compare(type_, "==", family(index), value)
        )

    return compute_supremum(is_supremum, evaluator, type_, test_range)


rule("SupSet.sSup", types=(RESULT,), carriers=NUMBERS)(partial(compute_supremum, True))
rule("InfSet.sInf", types=(RESULT,), carriers=NUMBERS)(partial(compute_supremum, False))
rule("iSup", types=(RESULT, 0), carriers=NUMBERS)(partial(compute_indexed_supremum, True))
rule("iInf", types=(RESULT, 0), carriers=NUMBERS)(partial(compute_indexed_supremum, False))

"""Equality and order on every type, lattice operations, and extended numbers as `Number`s."""

from functools import partial
from typing import Any

from exactcheck.errors import UnsupportedError
from exactcheck.lean.frontend.propositions import (
    Comparison,
    Equality,
    Equivalence,
    Negation,
    Proposition,
    Quantified,
    conjoin,
    defer,
    imply,
    is_proposition,
    join_over,
)
from exactcheck.lean.frontend.rules.registry import EXTENDED, RESULT, SCALARS, rule
from exactcheck.lean.frontend.values import (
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
from exactcheck.numbers import INF, NEG_INF, Number, maximum, minimum

_LATTICES = (*SCALARS, *EXTENDED, "Fin", "pi", "Prod")
_ORDERS = (*_LATTICES, "Prop", "Bool", "Set", "Finset", "Subtype")


def get_scalar(type_: Type) -> Scalar:
    """Return the number type of the finite values of `type_`, which may be extended."""
    if isinstance(type_, Scalar):
        return type_
    if isinstance(type_, ExtendedType):
        inner = type_.base
        # `WithTop (WithTop ℝ)` has two different elements above every real.
        if not isinstance(inner, ExtendedType) or (
            inner.is_top is not type_.is_top and isinstance(inner.base, Scalar)
        ):
            return get_scalar(inner)
    raise UnsupportedError(f"arithmetic or order on {get_type_name(type_)}")


def to_number(type_: Type, value: Value) -> Number:
    """Return an element of a number type, with `⊤` as `INF` and `⊥` as `NEG_INF`."""
    get_scalar(type_)
    while isinstance(type_, ExtendedType):
        index, fields = destruct_value("Option", value)
        if index == 0:
            return INF if type_.is_top else NEG_INF
        type_, value = type_.base, fields[0]
    number: Number = value
    return number


def from_number(type_: Type, number: Number) -> Value:
    """The inverse of `to_number`."""
    if not isinstance(type_, ExtendedType):
        return number
    return (
        Constructed(0)
        if number is (INF if type_.is_top else NEG_INF)
        else Constructed(1, (from_number(type_.base, number),))
    )


def compare_values(evaluator: Any, type_: Type, symbol: str, left: Value, right: Value) -> Proposition:
    """Return the proposition `left symbol right`, for a symbol in `==`, `<=` and `<`."""
    if isinstance(type_, Scalar | FinType):
        return Comparison(symbol, left, right)
    if symbol == "==":
        return Equality(left, right, partial(_compare_parts, evaluator, type_, symbol, left, right))
    if isinstance(type_, ExtendedType):
        return Comparison(symbol, to_number(type_, left), to_number(type_, right))
    if symbol == "<=":
        return _compare_parts(evaluator, type_, symbol, left, right)
    is_below = partial(compare_values, evaluator, type_, "<=")
    return conjoin(partial(is_below, left, right), lambda: Negation(is_below(right, left)))


def _compare_parts(evaluator: Any, type_: Type, symbol: str, left: Value, right: Value) -> Proposition:
    """As `compare_values`, for a symbol in `==` and `<=` and a type that is not a number type."""
    compare, is_equation = partial(compare_values, evaluator), symbol == "=="
    match type_:
        case Simple.BOOL:
            return bool(left) == bool(right) if is_equation else bool(right) or not left
        case Simple.PROP:
            return (Equivalence if is_equation else imply)(defer(left), defer(right))
        case FunctionType(domain, get_codomain, kind) if is_equation or kind is not FunctionKind.MATRIX:
            return Quantified(True, domain, lambda x: compare(get_codomain(x), symbol, left(x), right(x)))
        case ListType(item, is_finset=True):
            is_subset = join_over(True, left, lambda x: test_membership(evaluator, item, right, x))
            return is_subset if len(left) == len(right) or not is_equation else False
        case ListType(item) if is_equation:
            pairs = zip(left, right, strict=False)
            return len(left) == len(right) and join_over(True, pairs, lambda pair: compare(item, "==", *pair))
        case InductiveType(name) if is_equation or name in ("Prod", "Subtype"):
            (index, fields), (other_index, others) = destruct_value(name, left), destruct_value(name, right)
            return index == other_index and join_over(
                True,
                range(len(fields)),
                lambda i: compare(type_.get_field_type(index, fields[:i]), symbol, fields[i], others[i]),
            )
        case ExtendedType(base):
            (index, fields), (other_index, others) = (
                destruct_value("Option", left),
                destruct_value("Option", right),
            )
            return index == other_index and (index == 0 or compare(base, symbol, fields[0], others[0]))
        case _ if type_ is Simple.INSTANCE or is_proposition(type_):
            return True
    raise UnsupportedError(f"{'equality' if is_equation else 'order'} on {get_type_name(type_)}")


def test_membership(evaluator: Any, item_type: Type, items: tuple[Value, ...], value: Value) -> Proposition:
    return join_over(False, items, partial(compare_values, evaluator, item_type, "==", value))


@rule("Eq", types=(0,), lemmas="funext_iff Set.ext_iff Prod.ext_iff ←Matrix.ext_iff")
def test_equality(evaluator: Any, type_: Type, left: Value, right: Value) -> Proposition:
    return compare_values(evaluator, type_, "==", left, right)


@rule("Ne", types=(0,))
def test_inequality(evaluator: Any, type_: Type, left: Value, right: Value) -> Proposition:
    return Negation(compare_values(evaluator, type_, "==", left, right))


@rule("BEq.beq", types=(0,))
def decide_equality(evaluator: Any, type_: Type, left: Value, right: Value) -> bool:
    return bool(evaluator.decide(compare_values(evaluator, type_, "==", left, right)))


@rule("LE.le", types=(0,), carriers=_ORDERS, lemmas="Pi.le_def Prod.le_def")
def test_less_or_equal(evaluator: Any, type_: Type, left: Value, right: Value) -> Proposition:
    return compare_values(evaluator, type_, "<=", left, right)


rule("HasSubset.Subset", types=(0,), carriers=("Set", "Finset"), lemmas="Set.subset_def")(test_less_or_equal)


@rule("LT.lt", types=(0,), carriers=_ORDERS, lemmas="Pi.lt_def")
def test_less(evaluator: Any, type_: Type, left: Value, right: Value) -> Proposition:
    return compare_values(evaluator, type_, "<", left, right)


def compute_extremum(is_maximum: bool, evaluator: Any, type_: Type, left: Value, right: Value) -> Value:
    recurse = partial(compute_extremum, is_maximum, evaluator)
    match type_:
        case FinType():
            return (maximum if is_maximum else minimum)(left, right)
        case FunctionType(_, get_codomain, FunctionKind.PLAIN):
            return lambda x: recurse(get_codomain(x), left(x), right(x))
        case InductiveType(name="Prod", parameters=parameters):
            pairs = (destruct_value("Prod", x).fields for x in (left, right))
            return Constructed(0, tuple(map(recurse, parameters, *pairs, strict=True)))
    return from_number(
        type_, (maximum if is_maximum else minimum)(to_number(type_, left), to_number(type_, right))
    )


rule("Max.max", types=(RESULT,), carriers=_LATTICES)(partial(compute_extremum, True))
rule("Min.min", types=(RESULT,), carriers=_LATTICES)(partial(compute_extremum, False))


def get_end(is_top: bool, _: Any, type_: Type) -> Value:
    """Return `⊤` or `⊥` of a number type."""
    inner = type_
    while isinstance(inner, ExtendedType):
        if inner.is_top is is_top:
            return from_number(type_, INF if is_top else NEG_INF)
        inner = inner.base
    if is_top or not get_scalar(type_).is_nonnegative:
        raise UnsupportedError(f"{'⊤' if is_top else '⊥'} of {get_type_name(type_)}")
    return from_number(type_, 0)


rule("Top.top", types=(RESULT,), carriers=EXTENDED)(partial(get_end, True))
rule("Bot.bot", types=(RESULT,), carriers=(*EXTENDED, "Nat", "NNReal"))(partial(get_end, False))

"""Find finitely many candidates for a quantified variable of an infinite type.

`∀ t < 3, …`, `∀ z ∈ s, …` for a `Finset` and `∃ y, y = f x ∧ …` then need no SMT query. The body is evaluated
on a placeholder, and the equations and inequalities that mention the placeholder directly are collected.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.enumeration import MAX_ENUMERATION_SIZE
from exactcheck.lean.frontend.propositions import (
    Comparison,
    Equality,
    Junction,
    Negation,
    Proposition,
    Quantified,
    Thunk,
    suppress_undecided,
)
from exactcheck.lean.frontend.values import InductiveType, Scalar, Type, Value
from exactcheck.numbers import INF, NEG_INF, Infinity, Number, Real, as_rational, ceil, floor


class Placeholder(Real):
    """An unknown value of any type. Every operation on it is undecided."""

    __slots__ = ()

    def _raise_undecided(self, *_: Any, **__: Any) -> NoReturn:
        raise UndecidedError("the value of a quantified variable is unknown")

    __add__ = __mul__ = __call__ = __iter__ = __len__ = __getitem__ = __index__ = _raise_undecided
    compare = reciprocal = power = exp = log = floor = maximum = enclose = sign = _raise_undecided
    as_rational = to_text = _raise_undecided


class _Region(NamedTuple):
    """A superset of the solutions: an interval of integers, and if `points` is given, only those values."""

    low: Number = NEG_INF
    high: Number = INF
    points: Sequence[Value] | None = None


def list_candidates(
    evaluator: Any, type_: Type, predicate: Callable[[Value], Proposition]
) -> Sequence[Value] | None:
    """Return values of `type_`, possibly with duplicates, outside which `predicate` is false; or None."""
    if isinstance(type_, InductiveType) and type_.name == "Subtype":
        # A subtype shares its representation with the base type, whose values need not be members.
        return None
    placeholder = Placeholder()
    is_integer = isinstance(type_, Scalar) and type_.is_integer
    everything = _Region(0 if type_ is Scalar.NAT else NEG_INF)

    def list_points(region: _Region) -> Sequence[Value] | None:
        if region.points is not None or isinstance(region.low, Infinity) or isinstance(region.high, Infinity):
            return region.points
        return (
            range(floor(region.low), floor(region.high) + 1)
            if region.high - region.low < MAX_ENUMERATION_SIZE
            else None
        )

    def bound_thunk(thunk: Thunk, truth: bool) -> _Region:
        with suppress_undecided():
            return bound(thunk(), truth)
        return everything

    def bound(proposition: Proposition, truth: bool) -> _Region:
        match proposition:
            case bool() if proposition is not truth:
                return _Region(points=())
            case Negation(part):
                return bound(part, not truth)
            case Comparison("==", left, right) | Equality(left, right) if truth:
                is_same_type = isinstance(proposition, Comparison) is isinstance(type_, Scalar)
                if is_same_type and (left is placeholder) != (right is placeholder):
                    return bound_by_equation(right if left is placeholder else left)
            case Comparison(symbol, left, right) if is_integer and symbol != "==":
                if not truth:
                    symbol, left, right = "<" if symbol == "<=" else "<=", right, left
                if left is placeholder:
                    return everything._replace(high=ceil(right) - 1 if symbol == "<" else floor(right))
                if right is placeholder:
                    return _Region(max(everything.low, floor(left) + 1 if symbol == "<" else ceil(left)))
            case Junction(is_conjunction, parts):
                return intersect(parts, truth) if is_conjunction is truth else unite(parts, truth)
            case Quantified(is_universal) if is_universal is not truth:
                if (junction := evaluator.expand_quantifier(proposition)) is not None:
                    return bound(junction, truth)
        return everything

    def bound_by_equation(value: Value) -> _Region:
        """Casts are the identity, so `value` may belong to a larger number type than the variable."""
        if isinstance(value, Placeholder):
            return everything
        if not isinstance(type_, Scalar):
            return _Region(points=(value,))
        if isinstance(value, Infinity) or (type_.is_nonnegative and value < 0):
            return _Region(points=())
        if type_ is Scalar.RAT and as_rational(value) is None:
            return everything
        return _Region(points=(floor(value) if is_integer else value,))

    def intersect(parts: Sequence[Thunk], truth: bool) -> _Region:
        low, high = everything.low, everything.high
        for part in parts:
            region = bound_thunk(part, truth)
            if region.points is not None:
                return region
            low, high = max(low, region.low), min(high, region.high)
            if not isinstance(low, Infinity) and not isinstance(high, Infinity):
                break
        return _Region(low, high)

    def unite(parts: Sequence[Thunk], truth: bool) -> _Region:
        points: list[Value] = []
        for part in parts:
            if (more := list_points(bound_thunk(part, truth))) is None:
                return everything
            points += more
        return _Region(points=points)

    return list_points(bound_thunk(lambda: predicate(placeholder), True))

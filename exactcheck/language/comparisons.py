"""The comparison operators and the three-valued connectives."""

import operator
from collections.abc import Callable, Iterable, Iterator

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language import types
from exactcheck.language.types import Type, Value
from exactcheck.numbers import UNKNOWN, Truth

type Predicate = Callable[[Value, Value], Truth]
type Position = tuple[int | str, ...]

ORDERS: dict[str, Predicate] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SCALAR_COMPARISONS: dict[str, Predicate] = {**ORDERS, "==": operator.eq, "!=": operator.ne}
_MAX_LINEAR_SCAN = 256


def short_circuit[Item](stop: bool, items: Iterable[Item], test: Callable[[Item], Truth]) -> Truth:
    """The `or` of the tests if `stop` is True, and their `and` if it is False, from left to right.

    An unknown test does not end the loop, because a later one that equals `stop` decides the result.
    """
    neutral = not stop
    result: Truth = neutral
    try:
        for item in items:
            truth = test(item)
            if truth is stop:
                return stop
            if truth is not neutral:
                result = UNKNOWN
    except UndefinedError as error:
        if result is not UNKNOWN:
            raise
        # If the unknown test equals `stop`, the undefined term is never evaluated.
        cause = error.format_with_subterm()
        raise UndecidedError(f"an undecided condition is followed by: {cause}") from error
    return result


def negate_truth(truth: Truth) -> Truth:
    return False if truth is True else True if truth is False else UNKNOWN


def select_comparison(symbol: str, left: Type, right: Type) -> Predicate:
    if symbol in _SCALAR_COMPARISONS and left in types.NUMBERS and right in types.NUMBERS:
        return _SCALAR_COMPARISONS[symbol]
    if order := ORDERS.get(symbol):
        return lambda a, b: short_circuit(False, pair_entries(a, b), lambda pair: order(pair[1], pair[2]))
    test: Predicate
    if symbol in ("==", "!="):
        test = operator.eq if _has_integer_entries(left, right) else are_equal
    elif is_lookup(symbol, left, right):
        test = _make_cached_lookup()
    else:
        test = (lambda a, b: a in b) if _has_integer_entries(types.ListOf(left), right) else is_member
    return test if symbol in ("==", "in") else lambda a, b: negate_truth(test(a, b))


def is_lookup(symbol: str, left: Type, right: Type) -> bool:
    """Whether this tests one integer against a list of integers, which needs no pass over the list."""
    return symbol.endswith("in") and left in types.INTEGERS and types.get_item_type(right) in types.INTEGERS


def _make_cached_lookup() -> Predicate:
    latest: tuple[tuple[int, ...], frozenset[int]] = ((), frozenset())

    def contains(item: int, items: tuple[int, ...]) -> bool:
        nonlocal latest
        if len(items) <= _MAX_LINEAR_SCAN:
            return item in items
        if (cached := latest)[0] is not items:
            cached = latest = (items, frozenset(items))
        return item in cached[1]

    return contains


def _has_integer_entries(left: Type, right: Type) -> bool:
    """Whether both are integer arrays of one depth, on which Python's `==` is exact and two-valued."""
    joined = types.join_types(left, right)
    return joined is not None and types.get_array_shape(joined)[1] in types.INTEGERS


def is_member(item: Value, items: tuple[Value, ...]) -> Truth:
    return short_circuit(True, items, lambda other: are_equal(item, other))


def are_equal(a: Value, b: Value) -> Truth:
    """Lists of different lengths are unequal, and a list equals a number if every entry does."""
    if type(a) is dict:
        return short_circuit(False, a, lambda name: are_equal(a[name], b[name]))
    if type(a) is tuple and type(b) is tuple:
        return len(a) == len(b) and short_circuit(False, range(len(a)), lambda i: are_equal(a[i], b[i]))
    if type(a) is tuple or type(b) is tuple:
        return short_circuit(False, pair_entries(a, b), lambda pair: are_equal(pair[1], pair[2]))
    truth: Truth = UNKNOWN if a is UNKNOWN or b is UNKNOWN else a == b
    return truth


def pair_entries(a: Value, b: Value, position: Position = ()) -> Iterator[tuple[Position, Value, Value]]:
    """Yield the corresponding entries of two arrays. A number is broadcast to every entry."""
    if type(a) is not tuple and type(b) is not tuple:
        yield position, a, b
        return
    lefts = a if type(a) is tuple else (a,) * len(b)
    rights = b if type(b) is tuple else (b,) * len(a)
    if len(lefts) != len(rights):
        raise UndefinedError(f"lists of {len(lefts)} and {len(rights)} entries cannot be compared")
    for index, (left, right) in enumerate(zip(lefts, rights, strict=True)):
        yield from pair_entries(left, right, (*position, index))

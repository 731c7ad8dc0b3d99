"""The arithmetic operators, on numbers and entrywise on lists."""

import operator
from collections.abc import Callable, Sequence
from itertools import batched, repeat

from flint import fmpq, fmpz

from exactcheck.errors import UndefinedError
from exactcheck.language.types import Value
from exactcheck.numbers import MAX_BITS, Infinity, Number, check_bit_limit, divide, floor, power, sum_numbers

type Operation = Callable[[Value, Value], Value]

#: Python divides in quadratic time, so FLINT divides by a divisor of at least this many bits.
_LONG_DIVISOR_BITS = 1 << 14
_LONG_SUM_LENGTH = 1024
_BLOCK_LENGTH = 32


def count_rational_bits(value: Value) -> int:
    """The bit length of the longer of numerator and denominator; 0 if `value` is not a rational."""
    return value.height_bits() if type(value) is fmpq else value.bit_length() if type(value) is int else 0


def require_within_bit_limit(value: Value) -> Value:
    """Return `value`, unless it is a rational above `MAX_BITS`. Repeated squaring would exhaust memory."""
    # `count_rational_bits` is inlined, because this runs after every operation.
    bits = value.height_bits() if type(value) is fmpq else value.bit_length() if type(value) is int else 0
    if bits > MAX_BITS:
        check_bit_limit(bits)
    return value


def sum_within_limit(terms: Sequence[Number]) -> Number:
    """Many fractions are added in blocks, because a single running total would be long at most additions."""
    if len(terms) > _LONG_SUM_LENGTH and set(map(type, terms)) <= {int, fmpq}:
        while len(terms) > _BLOCK_LENGTH:
            terms = [require_within_bit_limit(sum(x)) for x in batched(terms, _BLOCK_LENGTH, strict=False)]
    total: Number = require_within_bit_limit(sum_numbers(terms))
    return total


def floor_divide(a: Number, b: Number) -> int:
    if type(a) is int and type(b) is int and b:
        return a // b if b.bit_length() < _LONG_DIVISOR_BITS else int(fmpz(a) // b)
    if isinstance(b, Infinity):
        raise UndefinedError(f"the divisor of `//` and `%` must be finite, got {b}")
    return floor(divide(a, b))


SCALAR_OPERATIONS: dict[str, Operation] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "//": floor_divide,
    "%": lambda a, b: a - b * floor_divide(a, b),
    "**": power,
}
#: Mathlib's value for operands on which an operator is undefined; None if it has none, as for `inf / inf`.
JUNK_VALUES: dict[str, Operation] = {
    "/": lambda _, divisor: 0 if divisor == 0 else None,
    "//": lambda _, divisor: 0 if divisor == 0 else None,
    "%": lambda dividend, divisor: dividend if divisor == 0 else None,
    "**": lambda base, _: 0 if base == 0 else None,
}


def lift_entrywise(operation: Operation, left_depth: int, right_depth: int) -> Operation:
    """Lift `operation` to lists of the given depths. A number is broadcast to every entry."""
    if left_depth == right_depth == 0:
        return lambda a, b: require_within_bit_limit(operation(a, b))
    inner_depths = max(left_depth - 1, 0), max(right_depth - 1, 0)
    is_flat = inner_depths == (0, 0)
    inner = operation if is_flat else lift_entrywise(operation, *inner_depths)

    def apply_entrywise(a: Value, b: Value) -> tuple[Value, ...]:
        if left_depth and right_depth and len(a) != len(b):
            raise UndefinedError(f"the lists have {len(a)} and {len(b)} entries (to join lists, use concat)")
        results = map(inner, a if left_depth else repeat(a), b if right_depth else repeat(b))  # noqa: B912
        return tuple(map(require_within_bit_limit, results) if is_flat else results)

    return apply_entrywise

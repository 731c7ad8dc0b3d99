"""Sets of signs. Everything that a proof establishes is of the form "this term has one of these signs"."""

from collections.abc import Iterable

from flint import fmpq

type Signs = frozenset[int]

NO_SIGNS: Signs = frozenset()
NEGATIVE: Signs = frozenset({-1})
ZERO: Signs = frozenset({0})
POSITIVE: Signs = frozenset({1})
NONPOSITIVE = NEGATIVE | ZERO
NONNEGATIVE = POSITIVE | ZERO
NONZERO = NEGATIVE | POSITIVE
ANY = NONZERO | ZERO

#: The signs that `term RELATION 0` allows.
RELATIONS = {"<": NEGATIVE, "<=": NONPOSITIVE, "==": ZERO, "!=": NONZERO, ">=": NONNEGATIVE, ">": POSITIVE}


def format_relation(signs: Signs) -> str:
    """Return the relation to 0 that allows exactly `signs`, which must be neither empty nor `ANY`."""
    return next(text for text, allowed in RELATIONS.items() if allowed == signs)


def get_rational_signs(value: fmpq) -> Signs:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO


def negate_signs(signs: Signs) -> Signs:
    return frozenset(-sign for sign in signs)


def multiply_signs(factors: Iterable[tuple[Signs, int]]) -> Signs:
    """Return the signs of a product of powers. A factor with a negative exponent is known not to be zero."""
    result = POSITIVE
    for signs, exponent in factors:
        if signs != POSITIVE:
            result = frozenset(a * b ** abs(exponent) for a in result for b in signs if b or exponent > 0)
    return result


def add_signs(parts: Iterable[Signs]) -> Signs:
    result = ZERO
    for signs in parts:
        pairs = [(a, b) for a in result for b in signs]
        result = ANY if any(a * b < 0 for a, b in pairs) else frozenset(a or b for a, b in pairs)
    return result

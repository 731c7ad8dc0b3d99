"""Dictionary keys for the arguments of memoized calls."""

from collections.abc import Hashable

from flint import fmpq

from exactcheck.language.types import Value

_MAX_SHORT_LENGTH = 16


def make_memo_key(value: Value, structural: bool = False) -> Hashable:
    """A key such that two values of one static type are equal if their keys are.

    A long or nested list is keyed by identity unless `structural`, since reading it can cost more than the
    call. So are records, models and irrational numbers. The cache must therefore keep `value` alive.
    """
    kind = type(value)
    if kind is int or kind is bool or kind is str:
        return value  # type: ignore[no-any-return]
    if kind is fmpq:
        # `hash(fmpq)` computes a modular inverse.
        return int(value.p) if value.q == 1 else (int(value.p), int(value.q))
    if kind is tuple and (structural or (len(value) <= _MAX_SHORT_LENGTH and tuple not in map(type, value))):
        return tuple([x if type(x) is int else make_memo_key(x, structural) for x in value])
    return None, id(value)

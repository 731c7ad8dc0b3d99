"""A table of distinct values, kept as integers over one denominator while that is cheaper than rationals."""

from collections.abc import Sequence
from math import gcd
from typing import Any

from flint import fmpq, fmpz

ZERO_ID, ONE_ID = 0, 1

#: The scale may grow this often, and may cost this many multiplications for each state in all.
_MAX_GROWTHS, _WORK_PER_STATE = 64, 8
#: The scale stops growing before one number of its length for each state takes this many bits.
_MAX_TOTAL_BITS = 2**31
#: A missing factor this short is likely to be missing again.
_RECURRING_BITS = 64
#: A longer factor is added to the scale only if most values need it.
_SHARED_BITS = 256


class ValueTable:
    """`table[i] / scale` is the value with id `i`, and `rewards[j] / scale` is the reward with id `j`.

    Integers need no gcd, so the scale grows when a value requires it. Once the work budget is spent, as
    happens with many unrelated denominators, such values are stored as `fmpq`s.
    """

    def __init__(self, rewards: Sequence[fmpq], states: int) -> None:
        self.table: list[Any] = [0, 1]
        self.rewards: list[Any] = list(rewards)
        self.scale = 1
        self._ids: dict[object, int] = {0: ZERO_ID, 1: ONE_ID}
        self._states, self._work_left = states, _WORK_PER_STATE * states
        common = fmpz(1)
        for reward in rewards:
            common = common.lcm(reward.q)
            if common.bit_length() > _MAX_GROWTHS * _RECURRING_BITS:
                return
        self._multiply_scale(int(common))
        self.rewards[:] = [int(reward.p) for reward in self.rewards]

    def intern_value(self, value: int | fmpq) -> int:
        # Hashing an fmpq is slow.
        position = self._ids.setdefault(value if type(value) is int else _make_key(value), len(self.table))
        if position == len(self.table):
            self.table.append(value)
        return position

    def intern_values(self, numerators: Sequence[int], denominator: int) -> list[int]:
        """Store `numerators[i] / (denominator * scale)`, where the scale is the one before this call."""
        is_majority = 2 * len(numerators) >= len(self.table)
        growth = None
        if denominator == 1:
            growth = 1
        elif is_majority or denominator.bit_length() <= _SHARED_BITS:
            growth = self.grow_scale(denominator, force=is_majority)
        if growth is None:
            divisor = fmpz(denominator)
            return [self.intern_value(fmpq(numerator, divisor)) for numerator in numerators]
        multiplier = growth // denominator
        scaled = numerators if multiplier == 1 else [x * multiplier for x in numerators]
        return list(map(self.intern_value, scaled))

    def grow_scale(self, factor: int, force: bool = False) -> int | None:
        """Multiply the scale by a multiple of `factor`, and return that. None if it would cost too much."""
        if self._work_left <= 0 and not force:
            return None
        growth = factor
        if factor.bit_length() < _RECURRING_BITS:
            # Double the exponents of its primes, so that a long run of divisions needs few growths.
            growth *= factor * gcd(self.scale, pow(factor, self.scale.bit_length(), self.scale))
        if (self.scale.bit_length() + growth.bit_length()) * self._states > _MAX_TOTAL_BITS and not force:
            self._work_left = 0
            return None
        minimum_work = _WORK_PER_STATE * self._states // _MAX_GROWTHS
        self._work_left -= max(len(self.table) + len(self.rewards), minimum_work)
        self._multiply_scale(growth)
        return growth

    def _multiply_scale(self, growth: int) -> None:
        self.scale *= growth
        self.rewards[:] = [reward * growth for reward in self.rewards]
        self.table[:] = [value * growth for value in self.table]
        self._ids = {x if type(x) is int else _make_key(x): i for i, x in enumerate(self.table)}


def _make_key(value: Any) -> object:
    return (value.p, value.q) if value.q != 1 else value.p

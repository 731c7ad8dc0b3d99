"""Convert floating-point probabilities and rewards to exact fractions, and record the changes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from flint import fmpq
lazy import numpy as np

from exactcheck.errors import InputError
from exactcheck.interop.values import is_float, is_list, list_entries, to_exact_number, to_fraction
from exactcheck.models.rows import ONE, ZERO, require_rational
from exactcheck.numbers import format_decimal

#: A row of n floats may miss 1 by this many machine epsilons, which pymdptoolbox also allows, plus sqrt(n)
#: for the summation that normalised it.
_SUM_EPSILONS = 10


@dataclass(frozen=True)
class Snap:
    """The difference between a model and its source floats, each read as its shortest decimal."""

    #: The number of entries that changed.
    changed: int = 0
    largest_change: Fraction = Fraction(0)
    #: The entry that changed most, such as "P[2][0][1]".
    place: str | None = None

    def __str__(self) -> str:
        if not self.changed:
            return "no entry was changed"
        size = format_decimal(to_exact_number(self.largest_change), 3)
        return f"{self.changed} entries were snapped, by at most {size} (at {self.place})"


class _Entry(NamedTuple):
    #: The value, with a float read as its shortest decimal.
    given: fmpq
    #: A fraction with a small denominator that the float may represent, or else `given`.
    simple: fmpq
    #: The number of stored mantissa bits of the float's type; 0 for an exact value.
    precision: int = 0


class Snapper:
    """Snap the floats of one model. Exact entries never change, and a positive probability stays positive.

    With a `tolerance`, no entry moves by more than that. Without one, a reward becomes a fraction that
    rounds to the same float, so rewards keep their order, and a probability moves only by the rounding
    error of its row.
    """

    def __init__(self, tolerance: object = None) -> None:
        self._tolerance: fmpq | None = None
        if tolerance is not None:
            self._tolerance = require_rational(to_exact_number(tolerance, "tolerance"), "tolerance")
            if not 0 <= self._tolerance <= fmpq(1, 10):
                raise InputError(f"tolerance is {tolerance}, but it must lie in [0, 1/10]")
        # Fractions with denominators up to this lie ten tolerances apart, so at most one is near a float.
        self._max_denominator = (
            math.isqrt(int((1 / (10 * self._tolerance)).floor())) if self._tolerance else 1
        )
        self._entries: dict[tuple[type, Any, bool], _Entry] = {}
        self._change_count, self._largest_change, self._location = 0, ZERO, ""

    @property
    def report(self) -> Snap:
        return Snap(self._change_count, to_fraction(self._largest_change), self._location or None)

    def snap_reward(self, value: Any, location: str) -> fmpq:
        entry = self._read_entry(value, location, is_probability=False)
        self._record_change(entry.given, entry.simple, location)
        return entry.simple

    def snap_row(self, pairs: Sequence[tuple[int, Any]], location: str) -> list[tuple[int, fmpq]]:
        """Return the pairs `(successor, probability)` with probabilities that sum to exactly 1.

        The simple fractions are used if they sum to 1. Otherwise the decimals are corrected.
        """
        entries = [self._read_entry(p, f"{location}[{t}]", is_probability=True) for t, p in pairs]
        row = [entry.simple for entry in entries]
        if sum(row, ZERO) != ONE:
            row = [entry.given if entry.given > ZERO else entry.simple for entry in entries]
            if (total := sum(row, ZERO)) != ONE and not self._correct_sum(row, entries, ONE - total):
                limit = "rounding error" if self._tolerance is None else f"tolerance={self._tolerance}"
                raise InputError(
                    f"{location} sums to {format_decimal(total, 17)}, which is too far from 1 for {limit}; "
                    "correct it, or pass a larger tolerance"
                )
        for (t, _), entry, p in zip(pairs, entries, row, strict=True):
            if p is not entry.given:
                self._record_change(entry.given, p, f"{location}[{t}]")
        return [(t, p) for (t, _), p in zip(pairs, row, strict=True)]

    def _correct_sum(self, row: list[fmpq], entries: Sequence[_Entry], residual: fmpq) -> bool:
        """Add `residual` to the floats of `row` in place. Return False if it is too large."""
        indices = [i for i, entry in enumerate(entries) if entry.precision and row[i] > ZERO]
        if not indices:
            return False
        if self._tolerance is not None:
            largest = max(indices, key=row.__getitem__)
            if abs(residual) > self._tolerance or abs(residual) >= row[largest]:
                return False
            row[largest] += residual
            return True
        epsilon = fmpq(1, 2 ** min(entries[i].precision for i in indices))
        relative_error = abs(residual) / sum((row[i] for i in indices), ZERO)
        if relative_error > (_SUM_EPSILONS + math.isqrt(len(indices))) * epsilon:
            return False
        # Dividing by the sum would give each row its own long denominator, which slows the solvers. Each
        # entry instead takes its proportional share, rounded up to a decimal unit below its own rounding
        # error. Equal entries take equal shares, so that symmetric actions stay tied.
        remaining, sign = abs(residual), 1 if residual > 0 else -1
        for p, group in groupby(sorted(indices, key=row.__getitem__, reverse=True), key=row.__getitem__):
            members, scale = list(group), 10 ** len(str((1 / (epsilon * p)).floor()))
            share = min(fmpq((relative_error * p * scale).ceil(), scale), remaining / len(members))
            for i in members:
                row[i] += sign * share
            if not (remaining := remaining - len(members) * share):
                break
        return True

    def _read_entry(self, value: Any, location: str, *, is_probability: bool) -> _Entry:
        key = (type(value), value, is_probability)
        if not is_float(value):
            exact = require_rational(to_exact_number(value, location), location)
            return _Entry(exact, exact)
        if key in self._entries:
            return self._entries[key]
        given = require_rational(to_exact_number(value, location), location)
        precision = 52 if isinstance(value, float) else int(np.finfo(value.dtype).nmant)
        if self._tolerance is None:
            # A probability such as 1 - 0.9 inherits the rounding error of numbers near 1.
            bits = precision if is_probability else precision + 1 - math.frexp(value)[1]
            numerator, denominator = value.as_integer_ratio()
            radius, max_denominator = _get_rounding_limits(bits)
        else:
            numerator, denominator = int(given.p), int(given.q)
            radius, max_denominator = self._tolerance, self._max_denominator
        simple = _find_simple_fraction(numerator, denominator, radius, max_denominator) or given
        if is_probability and value < 0 and given >= -radius:
            simple = ZERO
        entry = self._entries[key] = _Entry(given, simple, precision)
        return entry

    def _record_change(self, given: fmpq, snapped: fmpq, location: str) -> None:
        if given != snapped:
            self._change_count += 1
            if abs(given - snapped) > self._largest_change:
                self._largest_change, self._location = abs(given - snapped), location


@cache
def _get_rounding_limits(bits: int) -> tuple[fmpq, int]:
    """Return half of the spacing `2**-bits` of floats, and the largest denominator to snap to.

    Few floats lie that near such a fraction by chance: about one in the largest denominator.
    """
    return fmpq(1, 2) ** (bits + 1), 2 ** (bits // 3) if bits >= 0 else 0


def _find_simple_fraction(
    numerator: int, denominator: int, radius: fmpq, max_denominator: int
) -> fmpq | None:
    """Return the fraction within `radius` of `numerator / denominator` whose denominator is small enough.

    By Legendre's theorem, only the last convergent of the continued fraction can qualify.
    """
    previous_p, previous_q, p, q = 0, 1, 1, 0
    dividend, divisor = numerator, denominator
    while divisor and (next_q := previous_q + (term := dividend // divisor) * q) <= max_denominator:
        previous_p, previous_q, p, q = p, q, previous_p + term * p, next_q
        dividend, divisor = divisor, dividend - term * divisor
    # The remainder `divisor` equals abs(q * numerator - p * denominator).
    return fmpq(p, q) if q and divisor * int(radius.q) <= int(radius.p) * q * denominator else None


def snap_distributions(value: Any, location: str) -> Any:
    """Snap each innermost list of `value` that misses the sum 1 only by rounding error.

    Anything else is returned unchanged, for its consumer to validate.
    """
    if not is_list(value):
        return value
    entries = list_entries(value, location)
    if set(map(type, entries)) <= {int}:
        return entries
    if any(map(is_list, entries)):
        return [snap_distributions(entry, location) for entry in entries]
    with suppress(InputError):
        if sum(require_rational(to_exact_number(entry), location) for entry in entries) != 1:
            return [p for _, p in Snapper().snap_row(list(enumerate(entries)), location)]
    return entries

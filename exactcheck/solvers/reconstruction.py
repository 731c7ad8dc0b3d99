"""Recover rationals over a common denominator from many digits of each."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from flint import fmpz

from exactcheck.kernel.advantages import hash_codes
from exactcheck.models.arrays import Indices, to_objects
from exactcheck.solvers.submodels import group_keys

#: An approximation may be wrong in this many of its last bits.
ERROR_BITS = 3
#: The number of entries summed in each probe for the denominator.
_PROBE_SIZE = 127
#: From this length on, GMP multiplies faster than Python by more than the conversions cost.
_GMP_BITS = 1500
#: Euclid's algorithm runs on this many leading bits at a time.
_LEADING_BITS = 240


def reconstruct_rationals(
    digits: Indices, width: int, bits: int, margin: int
) -> tuple[list[int], int] | None:
    """Find `D` such that `D` times each approximation is within `2^-margin` of an integer `N`.

    A column of `digits` encodes an approximation times `2^bits`. If `A` and the residual are below
    `2^(margin - 2)`, then `A N - D b` is an integer vector of norm less than 1, so `N / D` is the solution.
    None means that more bits are needed.
    """
    size = digits.shape[1]
    # A sum of entries has most factors of their common denominator. Evenly spaced entries could sum
    # to a number that is spuriously close to a simple fraction.
    samples = (np.arange(3 * _PROBE_SIZE) ** 3 % 1_000_003 * size // 1_000_003).reshape(3, -1)
    probes: Iterable[Indices] = (digits[:, sample].sum(axis=1) for sample in samples)
    denominator, tried, probe_count = 1, 0, 16
    # Each pass must enlarge the denominator, which `bits` bounds.
    while True:
        for probe in probes:
            approximation = 0
            for digit in probe.tolist():
                approximation = (approximation << width) + digit
            error_bits = denominator.bit_length() + _PROBE_SIZE.bit_length() + ERROR_BITS
            factor = _find_denominator(denominator * approximation, bits, error_bits, margin)
            if factor is None:
                return None
            denominator *= factor
        dropped = (bits - denominator.bit_length() - margin - 2 * ERROR_BITS - 4) // width
        if dropped < 0 or denominator == tried:
            return None
        tried, kept = denominator, bits - dropped * width
        multiplier = denominator if denominator.bit_length() < _GMP_BITS else fmpz(denominator)
        # With this offset, a product that is close to an integer has zeros after the binary point.
        offset, zeros = 1 << (kept - margin - 2), (1 << (margin + 1)) - 1
        representatives, groups, approximations = _join_digits(digits[: len(digits) - dropped], width)
        products = [int((multiplier * x + offset) >> (kept - margin - 1)) for x in approximations]
        misses = representatives[[i for i, product in enumerate(products) if product & zeros]]
        if len(misses) == 0:
            return to_objects([product >> (margin + 1) for product in products])[groups].tolist(), denominator
        probes = [digits[:, i] for i in misses[:: len(misses) // probe_count + 1]]
        probe_count *= 2


def _join_digits(digits: Indices, width: int) -> tuple[Indices, Indices, list[int]]:
    """Read the columns of signed digits as integers, of which symmetric models have few distinct ones.

    Return a representative column of each group, the group of each column, and the integer of each group.
    """
    limbs = digits[::-1].copy()
    for lower, upper in pairwise(limbs):
        upper += lower >> width
    limbs[:-1] &= (1 << width) - 1
    representatives, groups = group_keys(hash_codes(np.arange(len(limbs))) @ limbs)
    limbs = limbs[:, representatives]
    # Each limb contributes its low bytes; the top one, which has the sign, contributes all eight.
    count, size = limbs.shape
    buffer = np.empty((size, (count - 1) * width // 8 + 8), dtype=np.uint8)
    for i in range(count):
        buffer[:, i * width // 8 :][:, :8].view("<i8")[:, 0] = limbs[i]
    data, length = buffer.tobytes(), buffer.shape[1]
    starts = range(0, len(data), length)
    integers = [int.from_bytes(data[i : i + length], "little", signed=True) for i in starts]
    return representatives, groups, integers


def _find_denominator(numerator: int, bits: int, error_bits: int, margin: int) -> int | None:
    """Return the denominator of a short fraction within `2^(error_bits - bits)` of `numerator / 2^bits`.

    This is Euclid's algorithm, with Lehmer's speed-up on leading bits. Throughout,
    `small = last * numerator` modulo `2^bits`, up to sign, and likewise for `large` and `before`.
    """
    large, small, before, last = 1 << bits, numerator % (1 << bits), 0, 1
    while small.bit_length() > last.bit_length() + error_bits:
        shift = large.bit_length() - _LEADING_BITS
        if shift > last.bit_length() + error_bits and small >> (shift + _LEADING_BITS * 3 // 4):
            a, b, c, d = _compute_euclid_matrix(large >> shift, small >> shift)
        else:
            a, b, c, d = 0, 1, 1, -(large // small)
        large, small = a * large + b * small, c * large + d * small
        before, last = a * before + b * last, c * before + d * last
        if small < 0:
            small, last = -small, -last
        if large < small:
            large, small, before, last = small, large, last, before
    return abs(last) if 2 * last.bit_length() + error_bits + margin < bits else None


def _compute_euclid_matrix(large: int, small: int) -> tuple[int, int, int, int]:
    """Return the unimodular matrix of the Euclidean steps that halve the bit length of two numbers."""
    # The cofactor of `small` is packed into the low bits of each remainder.
    shift = _LEADING_BITS // 2 + 2
    x, y, limit = large << shift, (small << shift) + 1, 1 << (shift + _LEADING_BITS // 2 + 8)
    while y > limit:
        x, y = y, x % y
    first, second = (x + (1 << (shift - 1))) >> shift, (y + (1 << (shift - 1))) >> shift
    b, d = x - (first << shift), y - (second << shift)
    return (first - b * small) // large, b, (second - d * small) // large, d

"""Compare `r + discount * P V` with `V` at every choice of a large model, exactly.

Big-number arithmetic dominates the cost, so three exact shortcuts avoid most of it. A choice with reward 0
that moves between equal values is tight. Choices with the same signature have the same sign. In a long row,
the leading bits of the values usually decide the sign.
"""

from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactcheck.models import arrays as array_form
from exactcheck.models.arrays import INT64_LIMIT, Arrays, Indices, Integers, Mask

Signs = NDArray[np.int8]

#: From this mean row length on, sums are bounded before they are computed exactly.
_LONG_ROW = 8
#: The bounds use at least this many bits of the values.
_LEADING_BITS = 30
#: The number of big-integer products in memory at a time.
_BATCH_SIZE = 1500


def compute_advantage_signs(
    arrays: Arrays,
    table: NDArray[Any],
    index: Indices,
    denominator: Any,
    discount: fmpq,
    reward: fmpq | None,
    selected: Mask,
) -> Signs:
    """Return the sign of `Q - V` at each `selected` choice, and 0 elsewhere.

    `V(s)` is `table[index[s]] / denominator`, where `table` is an object array of integers or `fmpq`s.
    A `reward` replaces that of every choice.
    """
    rewards = arrays.rewards if reward is None else (reward,)
    reward_ids = arrays.reward_ids if reward is None else np.zeros_like(arrays.reward_ids)
    weights, scales = arrays.integer_rows
    own_ids, ids = index[arrays.state_of], index[arrays.successors]
    signs = np.zeros(len(own_ids), dtype=np.int8)
    numerators = array_form.to_objects([int(r.p) * int(discount.q) * denominator for r in rewards])
    divisors = array_form.to_objects([int(r.q) for r in rewards])

    def compare_sums(choices: Indices, sums: Integers) -> Signs:
        """Return the signs at `choices`, whose weighted sums of table entries are `sums`."""
        scale, divisor = scales[choices].astype(object), divisors[reward_ids[choices]]
        q = sums * (divisor * int(discount.p)) + numerators[reward_ids[choices]] * scale
        value = table[own_ids[choices]] * (divisor * scale * int(discount.q))
        result: Signs = (q != value).astype(np.int8)
        unequal = np.flatnonzero(result)
        result[unequal[q[unequal] < value[unequal]]] = -1
        return result

    if discount == 1 and not all(rewards):
        moves = array_form.make_mask(len(own_ids), arrays.choice_of[ids != own_ids[arrays.choice_of]])
        selected = selected & (moves | np.array([bool(r) for r in rewards])[reward_ids])
    choices = np.flatnonzero(selected)
    if len(ids) >= _LONG_ROW * len(own_ids):
        low, shift = _sum_leading_bits(arrays, table, ids)
        signs[choices[compare_sums(choices, low[choices].astype(object) << shift) > 0]] = 1
        signs[choices[compare_sums(choices, (low + scales)[choices].astype(object) << shift) < 0]] = -1
        choices = choices[signs[choices] == 0]
    if len(choices) == 0:
        return signs
    leaders = np.arange(len(choices))
    if len(table) < arrays.size:
        entries, starts = array_form.gather_segments(arrays.first_entry, choices)
        heads = reward_ids[choices] * len(table) + own_ids[choices]
        codes = arrays.probability_ids[entries] * len(table) + ids[entries]
        leaders = find_equal_segments(heads, codes, starts)
    distinct = choices[leaders == np.arange(len(choices))]
    count = int(np.diff(arrays.first_entry)[distinct].sum())
    for batch in np.array_split(distinct, min(len(distinct), count // _BATCH_SIZE + 1)):
        entries, starts = array_form.gather_segments(arrays.first_entry, batch)
        sums = np.add.reduceat(weights[entries] * table[ids[entries]], starts[:-1])
        signs[batch] = compare_sums(batch, sums)
    signs[choices] = signs[choices[leaders]]
    return signs


def _sum_leading_bits(arrays: Arrays, table: NDArray[Any], ids: Indices) -> tuple[Integers, int]:
    """Return `(low, shift)` with each weighted sum between `low << shift` and `(low + scale) << shift`."""
    weights, scales = arrays.integer_rows
    # The weights of a choice sum to its scale, so with this many bits no sum exceeds INT64_LIMIT.
    bits = INT64_LIMIT.bit_length() - 1 - int(scales.max()).bit_length()
    if bits < _LEADING_BITS:
        weights, bits = weights.astype(object), _LEADING_BITS
    floors = [int(x.numerator // x.denominator) for x in table]
    shift = max(0, max(map(abs, floors)).bit_length() - bits)
    leading = np.array([x >> shift for x in floors], dtype=np.int64)
    return np.add.reduceat(weights * leading[ids], arrays.first_entry[:-1]), shift


def find_equal_segments(heads: Indices, codes: Indices, starts: Indices) -> Indices:
    """Map each nonempty segment of `codes` to a leader: an identical segment with the same head.

    A hash only proposes the leader. A segment that differs from it, and each leader, maps to itself.
    """
    lengths = np.diff(starts)
    identity = np.arange(len(heads))
    positions = np.arange(len(codes)) - np.repeat(starts[:-1], lengths)
    hashes = hash_codes(np.add.reduceat(hash_codes(hash_codes(codes) + positions), starts[:-1]) + heads)
    order = np.argsort(hashes)
    is_first = np.diff(hashes[order], prepend=~hashes[order[:1]]) != 0
    leaders = np.empty_like(identity)
    leaders[order] = order[is_first][np.cumsum(is_first) - 1]
    leaders = np.where((heads[leaders] == heads) & (lengths[leaders] == lengths), leaders, identity)
    differing = np.flatnonzero(codes[np.repeat(starts[leaders], lengths) + positions] != codes)
    mismatched = np.searchsorted(starts, differing, side="right") - 1
    leaders[mismatched] = mismatched
    return leaders


def hash_codes(codes: Indices) -> Indices:
    """Hash each code modulo 2^64. In the kernel, collisions affect only speed."""
    # Without the offset, doubling a code could double its hash, and weighted sums of hashes would collide.
    mixed = codes * 0x2545F4914F6CDD1D + 0x1E3779B97F4A7C15
    mixed ^= mixed >> 29
    mixed *= 0x369DEA0F31A53F85
    mixed ^= mixed >> 32
    return mixed

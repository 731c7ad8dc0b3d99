"""Exact bracketing numbers of a finite class of sets."""

from collections.abc import Sequence

from flint import fmpq

from exactcheck.language.context import Context


def compute_mass(px: Sequence[fmpq], points: int) -> fmpq:
    """Sum `px` over the bit mask `points`."""
    return sum((p for x, p in enumerate(px) if points >> x & 1), fmpq())


def enumerate_brackets(context: Context, px: Sequence[fmpq], members: Sequence[int]) -> dict[int, fmpq]:
    """Map the bit mask of the members inside each bracket [intersection, union] to its width."""
    seen = {(member, member) for member in members}
    pending = list(seen)
    while pending:
        lower, upper = pending.pop()
        context.consume_steps(len(members) * len(px))
        wider = {(lower & member, upper | member) for member in members} - seen
        seen |= wider
        pending += wider
        context.check_size_limit(len(seen), "brackets")
    widths = {}
    for lower, upper in seen:
        inside = (i for i, mask in enumerate(members) if lower & mask == lower and mask | upper == upper)
        widths[sum(1 << i for i in inside)] = compute_mass(px, upper ^ lower)
    return widths


def find_minimum_cover_size(context: Context, groups: Sequence[int], size: int) -> int:
    """Count the fewest groups that cover `size` members, by branch and bound. A cover must exist."""
    maximal: list[int] = []
    for group in sorted(groups, key=int.bit_count, reverse=True):
        context.consume_steps(len(maximal))
        if not any(group | other == other for other in maximal):
            maximal.append(group)
    best, full_mask = size, (1 << size) - 1
    reached, stack = {full_mask: 0}, [(full_mask, 0)]
    while stack:
        uncovered, used = stack.pop()
        if not uncovered:
            best = min(best, used)
            continue
        context.consume_steps(4 * len(maximal))
        largest = max((group & uncovered).bit_count() for group in maximal)
        if used + -(-uncovered.bit_count() // largest) >= best:
            continue
        # Some group must cover the first uncovered member. The one that covers most is tried first.
        remainders = {uncovered & ~group for group in maximal if group & uncovered & -uncovered}
        for remainder in sorted(remainders, key=int.bit_count, reverse=True):
            if reached.get(remainder, best) > used + 1:
                reached[remainder] = used + 1
                stack.append((remainder, used + 1))
    return best

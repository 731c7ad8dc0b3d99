"""Enumerate the instances of a statement about a few scalars, simplest first.

An isolated counterexample, such as the first pseudoprime, has no gradient towards it. The bits of a code are
distributed over the variables round-robin, so the codes fill growing boxes and a batch can start anywhere.
"""

from collections.abc import Callable
from typing import NamedTuple

from exactcheck.falsifier.engine.domains import ChoiceDomain
from exactcheck.falsifier.engine.generation import SizeBounds
from exactcheck.falsifier.engine.ranges import Range, list_simple_rationals
from exactcheck.falsifier.engine.slots import Value
from exactcheck.falsifier.engine.space import Candidate, SearchSpace
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.engine.statistics import Goal

_MAX_VARIABLES, _MAX_RATIONALS = 8, 512


class Axis(NamedTuple):
    name: str
    get_value: Callable[[int], Value]
    #: The number of values, or None if it is infinite.
    length: int | None
    #: Whether these values are the whole domain.
    is_complete: bool


def list_axes(space: SearchSpace, goal: Goal, max_size: int) -> list[Axis] | None:
    """Return None unless the free variables are a few independent scalars."""
    is_constrained = any(not space.variables[name].parents <= space.fixed.keys() for name in space.fixed)
    if len(space.free) > _MAX_VARIABLES or space.derived or goal.constant or is_constrained:
        return None
    axes = []
    for name in space.free:
        if isinstance(domain := space.variables[name].domain, ChoiceDomain):
            axes.append(Axis(name, domain.options.__getitem__, len(domain.options), True))
        elif (bounds := space.get_static_range(name, goal.sizes, max_size)) is None:
            return None
        elif bounds.is_integer:
            length = None if bounds.low is None or bounds.high is None else bounds.high - bounds.low + 1
            is_restricted = bounds.infinities or (name in space.sizes and goal.sizes != SizeBounds())
            axes.append(Axis(name, _order_integers(bounds), length, length is not None and not is_restricted))
        else:
            simplest = list_simple_rationals()[:_MAX_RATIONALS]
            values = list(filter(bounds.contains, simplest)) or [bounds.clamp(0)]
            axes.append(Axis(name, values.__getitem__, len(values), False))
    return axes


def _order_integers(bounds: Range) -> Callable[[int], int]:
    """Order the integers outwards from the member nearest to 0."""
    origin: int = bounds.clamp(0)
    distances: list[int] = [abs(end - origin) for end in bounds.finite_bounds]
    radius = min(distances, default=None)
    direction = 1 if bounds.high is None or (bounds.low is not None and distances[1] > distances[0]) else -1

    def get_value(index: int) -> int:
        if radius is None or index <= 2 * radius:
            return origin + ((index + 1) // 2 if index % 2 else -index // 2)
        return origin + direction * (index - radius)

    return get_value


def count_codes(axes: list[Axis]) -> int | None:
    """Return the number of codes that covers all axes, or None if one is infinite."""
    lengths = [axis.length for axis in axes if axis.length is not None]
    return 1 << sum((length - 1).bit_length() for length in lengths) if len(lengths) == len(axes) else None


def enumerate_candidates(state: SearchState, axes: list[Axis], codes: range) -> bool:
    """Evaluate the candidates with these codes. Return False if the search finished before the last."""
    state.current_max_size = state.max_size  # No candidate is evaluated twice.
    exponents = range(codes.stop.bit_length())
    # From the lowest bit of a code: the axis of each bit, and its weight there.
    bits = [
        (index, 1 << exponent)
        for exponent in exponents
        for index, axis in reversed(list(enumerate(axes)))
        if axis.length is None or 1 << exponent < axis.length
    ]
    for code in codes:
        positions, values = [0] * len(axes), dict(state.space.fixed)
        while code:
            index, weight = bits[(code & -code).bit_length() - 1]
            positions[index] += weight
            code &= code - 1
        for (name, get_value, length, _), position in zip(axes, positions, strict=True):
            if length is not None and position >= length:
                break
            values[name] = get_value(position)
        else:
            if state.is_finished:
                return False
            state.evaluate_candidate(Candidate(values))
    return True

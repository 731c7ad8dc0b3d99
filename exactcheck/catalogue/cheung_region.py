"""The least travel times to one target over all models in a confidence region."""

from collections.abc import Sequence
from itertools import chain

from flint import fmpq, fmpq_mat

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary.matrix_limits import check_elimination_limits
from exactcheck.models.rows import ONE, ZERO, abbreviate_value, compute_mean
from exactcheck.numbers import Number, ceil

type Vector = Sequence[fmpq]
#: One entry for each state and action.
type Table[Entry] = Sequence[Sequence[Entry]]

_GRID = 2**64


@function(
    "optimistic_travel_time(centres: list[list[rational_vector]], radii: list[vector], target: nat) -> vector"
)
def optimistic_travel_time(
    context: Context, centres: Table[Vector], radii: Table[Number], target: int
) -> tuple[fmpq, ...]:
    """The least travel times to `target` when the row of each pair may be any distribution within l1
    distance `radii[s][a]` of `centres[s][a]`. A centre is a distribution, or 0 for "any row at all". The
    radii are positive, and are rounded up to multiples of 2^-64, so the result is a lower bound."""
    size = len(centres)
    _require_region(centres, radii, target)
    rounded = [[fmpq(ceil(radius * _GRID), _GRID) for radius in row] for row in radii]
    balls = [list(zip(*pair, strict=True)) for pair in zip(centres, rounded, strict=True)]
    # Policy iteration over the finitely many vertices. Every row chosen has mass on the target.
    times = [ZERO] * size
    while True:
        context.consume_steps(size * sum(map(len, balls)) + size**2)
        slowest_first = sorted(set(range(size)) - {target}, key=lambda s: (-times[s], s))
        system = fmpq_mat(size, size)
        for state in slowest_first:
            rows = [_remove_mass(centre, radius / 2, slowest_first) for centre, radius in balls[state]]
            for successor, p in min(rows, key=lambda row: compute_mean(row, times)):
                system[state, successor] = -p
        for state in range(size):
            system[state, state] += ONE
        check_elimination_limits(system.tolist())
        improved = system.solve(fmpq_mat([[int(s != target)] for s in range(size)])).entries()
        if improved == times:
            return tuple(times)
        times = improved


def _remove_mass(centre: Vector, movable: fmpq, order: Sequence[int]) -> tuple[tuple[int, fmpq], ...]:
    """Remove the mass `movable` from the states in `order`, first to last, and return the sparse rest."""
    row = []
    for state in order:
        moved = min(movable, centre[state])
        movable -= moved
        row.append((state, centre[state] - moved))
    return tuple(row)


def _require_region(centres: Table[Vector], radii: Table[Number], target: int) -> None:
    if target >= len(centres):
        raise UndefinedError(f"the target {abbreviate_value(target)} is not one of the {len(centres)} states")
    if (shape := tuple(map(len, centres))) != tuple(map(len, radii)) or 0 in shape:
        actual = f"centres has {format_value(shape)}"
        raise UndefinedError(f"each state needs equally many centres and radii; {actual}")
    for centre, radius in zip(chain(*centres), chain(*radii), strict=True):
        if len(centre) != len(centres) or min(centre) < 0 or sum(centre) not in (0, 1):
            raise UndefinedError(f"a centre must be a state distribution or 0, got {format_value(centre)}")
        if not radius > 0:
            raise UndefinedError(f"the radii must be positive, got {format_value(radius)}")

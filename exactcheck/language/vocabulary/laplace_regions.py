"""The mass of a polyhedron under independent Laplace coordinates, by exact integration.

Coordinates are multiplied by the rate r, which is carried as one more variable, so it may be any positive
real. A function is a sum over cells, each an open polyhedron with terms polynomial * exp(linear form).
Integrating one variable out splits a cell by which lower and which upper bound is active, and keeps that
shape.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.numbers import INF, Number, exp, format_short, power, sum_numbers

#: The coefficients of the variables, and last that of r.
type Form = tuple[fmpq, ...]
#: The points at which every one of these forms is negative.
type Cell = frozenset[Form]
#: For each exponent, the polynomial that multiplies its exponential.
type Terms = dict[Form, fmpq_mpoly]

#: Integrating one term takes about as long as this many steps of a statement's loop.
_STEPS_PER_TERM = 100


def _subtract_forms(first: Form, second: Form) -> Form:
    return tuple([a - b for a, b in zip(first, second, strict=True)])


def _make_cell(forms: Iterable[Form]) -> Cell | None:
    """Drop redundant parallel faces, or return None if two contradict. The result may still be empty."""
    offsets: dict[Form, fmpq] = {}
    for *normal, offset in forms:
        scale = abs(next(filter(None, normal), fmpq(0)))
        if scale:
            direction = tuple([a / scale for a in normal])
            offsets[direction] = max(offset / scale, offsets.get(direction, offset / scale))
        elif offset >= 0:
            return None
    for direction, offset in offsets.items():
        opposite = offsets.get(tuple([-a for a in direction]))
        if opposite is not None and offset + opposite >= 0:
            return None
    return frozenset((*direction, offset) for direction, offset in offsets.items())


def _split_cell(context: Context, cell: Cell, axis: int) -> Iterator[tuple[Cell, Form | None, Form | None]]:
    """Split the cell into parts on which one variable runs between two fixed forms in the others.

    Yield each part's projection and those two forms, with None for an infinite end.
    """
    lower: list[Form] = []
    upper: list[Form] = []
    others = [form for form in cell if not form[axis]]
    for form in sorted(form for form in cell if form[axis]):
        bound = tuple([-a / form[axis] if index != axis else fmpq(0) for index, a in enumerate(form)])
        (upper if form[axis] > 0 else lower).append(bound)
    unbounded: Sequence[Form | None] = [None]
    for low, high in product(lower or unbounded, upper or unbounded):
        forms = list(others)
        if low:
            forms += [_subtract_forms(other, low) for other in lower if other is not low]
        if high:
            forms += [_subtract_forms(high, other) for other in upper if other is not high]
        if low and high:
            forms.append(_subtract_forms(low, high))
        context.consume_steps(sum(map(len, forms)))
        projection = _make_cell(forms)
        if projection is not None:
            yield projection, low, high


def _compute_antiderivative(polynomial: fmpq_mpoly, slope: fmpq, axis: int) -> fmpq_mpoly:
    """Return q such that q exp(slope x) has the derivative polynomial * exp(slope x)."""
    if not slope:
        return polynomial.integral(axis)
    result = term = polynomial / slope
    while not (term := term.derivative(axis) / -slope).is_zero():
        result = result + term
    return result


def _add_terms_at_bound(target: Terms, terms: Terms, axis: int, bound: Form, sign: int) -> None:
    """Add `sign` times the terms, with `bound` in place of the variable."""
    for exponent, polynomial in terms.items():
        slope = exponent[axis]
        moved = [a + slope * b for a, b in zip(exponent, bound, strict=True)]
        moved[axis] = fmpq(0)
        if polynomial.degrees()[axis] > 0:
            variables = list(polynomial.context().gens())
            variables[axis] = sum((x * a for x, a in zip(variables, bound, strict=True)), polynomial * 0)
            polynomial = polynomial.compose(*variables)
        key = tuple(moved)
        previous = target.get(key)
        target[key] = polynomial * sign if previous is None else previous + polynomial * sign


def _integrate_variable(
    context: Context, cells: dict[Cell, Terms], axis: int, distance: Form
) -> dict[Cell, Terms]:
    """Multiply by the density exp(-|distance|)/2 of one variable, and integrate that variable out."""
    result: dict[Cell, Terms] = {}
    for cell, terms in context.iterate_within_limit(cells.items(), len(cells), "cells of a Laplace integral"):
        for magnitude in (distance, tuple([-a for a in distance])):
            half = _make_cell([*cell, tuple([-a for a in magnitude])])
            if half is None:
                continue
            primitive = {}
            for exponent, polynomial in terms.items():
                damped = _subtract_forms(exponent, magnitude)
                primitive[damped] = _compute_antiderivative(polynomial / 2, damped[axis], axis)
            for projection, low, high in _split_cell(context, half, axis):
                context.consume_steps(max(_STEPS_PER_TERM, 10 * len(distance)) * (len(primitive) + len(half)))
                # The terms sum to a probability times the density. As they are linearly independent, each one
                # vanishes at an infinite end of a cell that is not empty.
                for bound, sign in ((high, 1), (low, -1)):
                    if bound:
                        _add_terms_at_bound(result.setdefault(projection, {}), primitive, axis, bound, sign)
    return {cell: {e: p for e, p in terms.items() if not p.is_zero()} for cell, terms in result.items()}


def require_rate(rate: Number) -> None:
    if not 0 < rate < INF:
        raise UndefinedError(f"the rate must be positive and finite, got {format_short(rate)}")


@function("laplace_mass(A: rational_matrix, b: rational_vector, rate: real, centre: rational_vector) -> real")
def laplace_mass(
    context: Context,
    rows: Sequence[Form],
    limits: Sequence[fmpq],
    rate: Number = 1,
    centre: Sequence[fmpq] | None = None,
) -> Number:
    """The probability that `A @ y <= b`, where the coordinates of y are independent, with density (rate/2)
    exp(-rate |y[i] - centre[i]|). It is an exact sum of exponentials. `rate` is 1 and `centre` is 0 unless
    given. The work grows exponentially with the number of coordinates that several rows share.
    """
    size = len(rows[0]) if rows else len(centre or ())
    centre = (fmpq(0),) * size if centre is None else centre
    if len(rows) != len(limits) or len(centre) != size:
        lengths = f"b has {len(limits)} entries and centre {len(centre)}"
        raise UndefinedError(f"A is {len(rows)} by {size}, but {lengths}")
    require_rate(rate)
    context.consume_steps(size * (len(rows) + size))
    # A face has no mass, so the inequalities may be made strict, except in a row of zeros.
    start = _make_cell((*row, -limit) for row, limit in zip(rows, limits, strict=True) if any(row) or limit)
    if start is None:
        return 0
    ring = fmpq_mpoly_ctx.get(("x", size + 1))
    cells = {start: {(fmpq(0),) * (size + 1): ring.constant(1)}}
    use_counts = [sum(bool(row[axis]) for row in rows) for axis in range(size)]
    for axis in sorted(range(size), key=use_counts.__getitem__):
        if use_counts[axis]:
            distance = (*(fmpq(int(index == axis)) for index in range(size)), -centre[axis])
            cells = _integrate_variable(context, cells, axis, distance)
    return sum_numbers(
        sum_numbers(c * power(rate, int(degrees[-1])) for degrees, c in polynomial.terms())
        * exp(exponent[-1] * rate)
        for exponent, polynomial in sorted(cells.get(frozenset(), {}).items(), key=lambda term: term[0])
    )

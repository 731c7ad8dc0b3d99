"""Suprema with matching lower and upper bounds, and the class of measures that sets of points define."""

from collections.abc import Sequence

from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.models.rows import ONE, abbreviate_value
from exactcheck.numbers import Number, Truth, format_short

type Sets = Sequence[Sequence[int]]


@function("pinned_supremum(feasible: bool, attained: real, bound: real) -> real")
def pinned_supremum(feasible: Truth, attained: Number, bound: Number) -> Number:
    """A supremum that is known from both sides: a witness is `feasible` and has the value `attained`, and
    `bound` is an upper bound. It is undecided unless the witness is feasible and the two are equal.
    """
    if not feasible:
        raise UndecidedError("the witness of the supremum is not feasible")
    if attained != bound:
        lower, upper = format_short(attained), format_short(bound)
        raise UndecidedError(f"the witness attains {lower}, but the bound is {upper}")
    return attained


def _list_arcs(sets: Sets, weights: Sequence[fmpq], points: int) -> list[tuple[int, int]]:
    if len(sets) != len(weights):
        raise UndefinedError(f"there are {len(sets)} sets, but {len(weights)} weights")
    arcs = [(i, z) for i, members in enumerate(sets) for z in sorted(set(members))]
    if (largest := max((z for _, z in arcs), default=-1)) >= points:
        raise UndefinedError(f"a set has the point {abbreviate_value(largest)}, outside 0, ..., {points - 1}")
    return arcs


def _build_incidence_rows(ends: Sequence[int], count: int) -> tuple[tuple[tuple[int, fmpq], ...], ...]:
    rows: list[list[tuple[int, fmpq]]] = [[] for _ in range(count)]
    for arc, end in enumerate(ends):
        rows[end].append((arc, ONE))
    return tuple(map(tuple, rows))


@function("covers_unions(mu: rational_vector, Z: list[list[nat]], weights: rational_vector) -> bool")
def covers_unions(context: Context, masses: Sequence[fmpq], sets: Sets, weights: Sequence[fmpq]) -> bool:
    """Whether, for every set S of indices, the measure `mu` gives the union of the `Z[i]`, i in S, at least
    the sum of their weights. By the max-flow min-cut theorem, one certified flow decides all these
    conditions.
    """
    if (least := min((*masses, *weights), default=0)) < 0:
        raise UndefinedError(f"masses and weights must not be negative, got {format_short(least)}")
    arcs = _list_arcs(sets, weights, len(masses))
    rows = _build_incidence_rows([i for i, _ in arcs], len(sets))
    rows += _build_incidence_rows([z for _, z in arcs], len(masses))
    flow = context.answer_query(LinearProgram((ONE,) * len(arcs), rows, (*weights, *masses)))
    return bool(flow.value == sum(weights))


@function("split_maximum(h: rational_vector, Z: list[list[nat]], weights: rational_vector) -> real")
def split_maximum(context: Context, values: Sequence[fmpq], sets: Sets, weights: Sequence[fmpq]) -> Number:
    """The largest `h @ mu` over the measures that spread a mass `weights[i]` over each set `Z[i]`, by a
    certified linear programme. If the weights sum to 1, these are the distributions that meet
    `covers_unions`.
    """
    arcs = _list_arcs(sets, weights, len(values))
    rows = _build_incidence_rows([i for i, _ in arcs], len(sets))
    objective = tuple(values[z] for _, z in arcs)
    return context.answer_query(LinearProgram(objective, rows, tuple(weights), len(sets))).value

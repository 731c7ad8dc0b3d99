"""Linear programmes, in general and over an l1 ball of distributions."""

from collections.abc import Sequence
from functools import reduce

from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.kernel.linear_program import LinearProgram, Optimum, to_sparse_row
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import RATIONAL_WORK, check_work_limit
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import INF, NEG_INF, Infinity, Number, absolute, maximum, minimum, sum_numbers

type Vector = Sequence[fmpq]
type Matrix = Sequence[Vector]
type Indices = Sequence[int]

_LP_PARAMETERS = (
    "(c: rational_vector, A: rational_matrix, b: rational_vector, "
    "E: rational_matrix, d: rational_vector, free: list[nat])"
)


@function(f"lp_max{_LP_PARAMETERS} -> real")
def lp_max(
    context: Context, c: Vector, A: Matrix, b: Vector, E: Matrix = (), d: Vector = (), free: Indices = ()
) -> Number:
    """The largest `c @ x` with `A @ x <= b`, `E @ x == d` and `x >= 0`, except that the entries listed in
    `free` may be negative. It is `inf` if the programme is unbounded, and `-inf` if it is infeasible."""
    return _solve_program(context, c, A, b, E, d, free).value


@function(f"lp_min{_LP_PARAMETERS} -> real")
def lp_min(
    context: Context, c: Vector, A: Matrix, b: Vector, E: Matrix = (), d: Vector = (), free: Indices = ()
) -> Number:
    """The least `c @ x` under the constraints of `lp_max`: `-inf` if unbounded, and `inf` if infeasible."""
    return -lp_max(context, [-cost for cost in c], A, b, E, d, free)


@function(f"lp_argmax{_LP_PARAMETERS} -> vector")
def lp_argmax(
    context: Context, c: Vector, A: Matrix, b: Vector, E: Matrix = (), d: Vector = (), free: Indices = ()
) -> tuple[fmpq, ...]:
    """One point that attains `lp_max`; undefined if there is none."""
    optimum = _solve_program(context, c, A, b, E, d, free)
    if isinstance(optimum.value, Infinity):
        reason = "unbounded" if optimum.value is INF else "infeasible"
        raise UndefinedError(f"the linear programme is {reason}, so it has no optimal point")
    context.add_note("A linear programme may have several optimal points; the result uses one of them.")
    return optimum.point


@function(f"lp_argmin{_LP_PARAMETERS} -> vector")
def lp_argmin(
    context: Context, c: Vector, A: Matrix, b: Vector, E: Matrix = (), d: Vector = (), free: Indices = ()
) -> tuple[fmpq, ...]:
    """One point that attains `lp_min`; undefined if there is none."""
    return lp_argmax(context, [-cost for cost in c], A, b, E, d, free)


@function("l1_ball_max(centre: vector, radius: real, h: vector) -> real")
def l1_ball_max(centre: Sequence[Number], radius: Number, h: Sequence[Number]) -> Number:
    """The largest `p @ h` over the distributions `p` with `norm(p - centre, 1) <= radius`, or `-inf` if
    there is none. This is the inner step of extended value iteration. The centre may be any vector."""
    if not h or len(centre) != len(h):
        raise UndefinedError(f"centre and h need equal, positive lengths, got {len(centre)} and {len(h)}")
    if any(isinstance(x, Infinity) for x in (*centre, *h)):
        raise UndefinedError("centre and h must be finite, got an infinite entry")
    check_work_limit(len(h) ** 2 * RATIONAL_WORK, f"optimising over an l1 ball in dimension {len(h):,}")
    masses = [maximum(x, 0) for x in centre]
    missing = 1 - sum_numbers(masses)
    remaining_radius = radius - (sum_numbers(masses) - sum_numbers(centre)) - absolute(missing)
    if remaining_radius < 0:
        return NEG_INF
    # The best p adds the mass `added` at the largest h, and removes mass from the smallest upwards. By
    # duality its value is the least of these bounds, where `level` is the h at which the removal stops.
    added, top = maximum(missing, 0) + remaining_radius * fmpq(1, 2), reduce(maximum, h)
    pairs = list(zip(masses, h, strict=True))
    excesses = (sum_numbers([p * maximum(x - level, 0) for p, x in pairs]) for level in h)
    return reduce(minimum, (level + added * (top - level) + x for level, x in zip(h, excesses, strict=True)))


@function("l1_ball_min(centre: vector, radius: real, h: vector) -> real")
def l1_ball_min(centre: Sequence[Number], radius: Number, h: Sequence[Number]) -> Number:
    """The least `p @ h` over the distributions of `l1_ball_max`, or `inf` if there is none."""
    return -l1_ball_max(centre, radius, [-x for x in h])


def _solve_program(
    context: Context, c: Vector, A: Matrix, b: Vector, E: Matrix, d: Vector, free: Indices
) -> Optimum:
    for name, matrix, right_name, right in (("A", A, "b", b), ("E", E, "d", d)):
        if len(matrix) != len(right):
            raise UndefinedError(f"{name} has {len(matrix)} rows, but {right_name} has {len(right)} entries")
        if matrix and len(matrix[0]) != len(c):
            raise UndefinedError(f"{name} has {len(matrix[0])} columns, but c has {len(c)} entries")
    if free and max(free) >= len(c):
        raise UndefinedError(f"free lists variable {abbreviate_value(max(free))}, but c has {len(c)} entries")
    rows = tuple(map(to_sparse_row, (*E, *A)))
    return context.answer_query(LinearProgram(tuple(c), rows, (*d, *b), len(E), tuple(sorted(set(free)))))

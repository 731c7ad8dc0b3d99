"""Matrices: determinants, ranks, linear systems and definiteness.

A matrix is a list of equally long rows. Entries may be irrational; rational ones are much faster.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import mul
from typing import Final

from flint import fmpq, fmpq_mat

from exactcheck import numbers
from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.arithmetic import count_rational_bits, require_within_bit_limit
from exactcheck.language.comparisons import short_circuit
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import IRRATIONAL_WORK, check_storage_limit, check_work_limit
from exactcheck.language.vocabulary import matrix_limits
from exactcheck.numbers import UNKNOWN, Infinity, Number, Truth, divide, sign, sum_numbers

type Vector = Sequence[Number]
type Matrix = Sequence[Vector]
type Rows = tuple[tuple[Number, ...], ...]

#: Up to this size an irrational matrix is handled by polynomials in its entries. That takes n^4 steps where
#: elimination takes n^3, but it needs no pivots, and ties between the results are far easier to prove.
_MAX_LEVERRIER_SIZE: Final = 6
_MAX_BASIS_ENTRIES: Final = 20_000_000
_SINGULAR: Final = "the matrix is singular"


def count_columns(matrix: Matrix) -> int:
    return len(matrix[0]) if matrix else 0


def require_square(matrix: Matrix) -> int:
    """Return the size of `matrix`, or raise UndefinedError if it is not square."""
    if len(matrix) != count_columns(matrix):
        raise UndefinedError(f"the matrix is {len(matrix)} by {count_columns(matrix)}, not square")
    return len(matrix)


def to_flint(matrix: Matrix) -> fmpq_mat | None:
    """Convert `matrix`, or return None if an entry is irrational. An infinite entry is undefined."""
    entries = [entry for row in matrix for entry in row]
    rationals = [entry for entry in entries if isinstance(entry, (fmpq, int))]
    if len(rationals) == len(entries):
        return fmpq_mat(len(matrix), count_columns(matrix), rationals)
    if any(isinstance(entry, Infinity) for entry in entries):
        raise UndefinedError("the matrix has an infinite entry")
    return None


def _to_flint_for_elimination(matrix: Matrix, solution_count: int = 1) -> fmpq_mat | None:
    matrix_limits.check_elimination_limits(matrix, solution_count)
    return to_flint(matrix)


def check_irrational_work(operation_count: int, matrix: Matrix) -> None:
    description = f"a computation on a {len(matrix):,} by {count_columns(matrix):,} irrational matrix"
    check_work_limit(operation_count * IRRATIONAL_WORK, description)


def from_flint(matrix: fmpq_mat) -> Rows:
    return tuple(map(tuple, matrix.tolist()))


def multiply_matrices(left: Matrix, right: Matrix) -> Rows:
    """Return `left @ right`. The inner dimensions must be equal."""
    matrix_limits.check_product_limits(left, transpose(right))
    return multiply_unchecked(left, right)


def multiply_unchecked(left: Matrix, right: Matrix) -> Rows:
    """Return `left @ right`, for a caller that has checked the limits of a series of products."""
    if (a := to_flint(left)) is not None and (b := to_flint(right)) is not None:
        return from_flint(a * b)
    columns = transpose(right)
    check_irrational_work(len(left) * len(right) * len(columns), left)
    return tuple(tuple(sum_numbers(map(mul, row, c, strict=True)) for c in columns) for row in left)


def add_to_diagonal(matrix: Matrix, shift: Number) -> Rows:
    """Return `matrix + shift * I`."""
    return tuple((*row[:i], row[i] + shift, *row[i + 1 :]) for i, row in enumerate(matrix))


def make_scalar_matrix(size: int, value: Number) -> Rows:
    """Return `value * I`."""
    return add_to_diagonal([(0,) * size] * size, value)


@function("transpose(A: table[list[T]]) -> list[list[T]]")
def transpose(matrix: Matrix) -> Rows:
    """The columns of `A`, as rows."""
    return tuple(zip(*matrix, strict=True))


@function("trace(A: table[list[N]]) -> N", definition="sum(A[i][i] for i in range(len(A)))")
def trace(matrix: Matrix) -> Number:
    """The sum of the diagonal of a square matrix."""
    return sum_numbers(matrix[i][i] for i in range(require_square(matrix)))


@function(
    "identity(n: nat) -> list[list[nat]]",
    definition="[[1 if i == j else 0 for j in range(n)] for i in range(n)]",
)
def identity(context: Context, size: int) -> Rows:
    """The n by n identity matrix."""
    context.check_size_limit(size * size, "entries in the matrix")
    return make_scalar_matrix(size, 1)


@function(
    "diag(v: list[N]) -> list[list[N]]",
    definition="[[v[i] if i == j else 0 for j in range(len(v))] for i in range(len(v))]",
)
def diag(context: Context, entries: Vector) -> Rows:
    """The square matrix with `v` on its diagonal and 0 elsewhere."""
    context.check_size_limit(len(entries) ** 2, "entries in the matrix")
    return tuple((0,) * i + (entry,) + (0,) * (len(entries) - 1 - i) for i, entry in enumerate(entries))


@function("diagonal(A: table[list[N]]) -> list[N]")
def diagonal(matrix: Matrix) -> tuple[Number, ...]:
    """The entries `A[i][i]`."""
    return tuple(matrix[i][i] for i in range(min(len(matrix), count_columns(matrix))))


def _check_entrywise_products(context: Context, left: Vector, right: Vector) -> None:
    """Check the limits on the products of every entry of `left` with every entry of `right`."""
    context.check_size_limit(len(left) * len(right), "entries in the matrix")
    left_bits, right_bits = (sum(map(count_rational_bits, entries)) for entries in (left, right))
    check_storage_limit(left_bits * len(right) + right_bits * len(left), "the matrix")


@function("outer(u: vector, v: vector) -> matrix", definition="[[x * y for y in v] for x in u]")
def outer(context: Context, left: Vector, right: Vector) -> Rows:
    """The matrix with entries `u[i] * v[j]`."""
    _check_entrywise_products(context, left, right)
    return tuple(tuple(require_within_bit_limit(x * y) for y in right) for x in left)


@function(
    "kron(A: matrix, B: matrix) -> matrix",
    definition="[[x * y for x in left for y in right] for left in A for right in B]",
)
def kron(context: Context, left: Matrix, right: Matrix) -> Rows:
    """The Kronecker product: the block matrix whose block (i, j) is `A[i][j] * B`."""
    _check_entrywise_products(context, list(chain(*left)), list(chain(*right)))
    return tuple(tuple(require_within_bit_limit(x * y) for x in u for y in v) for u in left for v in right)


@function("characteristic_polynomial(A: matrix) -> vector")
def characteristic_polynomial(matrix: Matrix) -> tuple[Number, ...]:
    """The coefficients of det(x I - A), from the constant upwards."""
    if (rational := _to_flint_for_elimination(matrix, require_square(matrix) // 4)) is not None:
        return tuple(rational.charpoly().coeffs())
    return _run_leverrier(matrix)[0]


def _run_leverrier(matrix: Matrix) -> tuple[tuple[Number, ...], Matrix]:
    """Return the characteristic polynomial p, and B with A B = -p(0) I (Faddeev and LeVerrier).

    The recurrence divides by integers only, so it needs no test for zero.
    """
    check_irrational_work(len(matrix) ** 4, matrix)
    coefficients: list[Number] = [1, -trace(matrix)]
    factor, product = make_scalar_matrix(len(matrix), 1), matrix
    for k in range(2, len(matrix) + 1):
        factor = add_to_diagonal(product, coefficients[-1])
        product = multiply_unchecked(matrix, factor)
        coefficients.append(divide(trace(product), -k))
    return tuple(reversed(coefficients)), factor


def _reduce_rows(matrix: Matrix, columns: int) -> tuple[list[list[Number]], list[int], Number]:
    """Run Gauss-Jordan on the first `columns`. Return the rows, pivot columns and signed pivot product."""
    check_irrational_work(len(matrix) * count_columns(matrix) * min(len(matrix), columns) // 2, matrix)
    rows = [list(row) for row in matrix]
    pivots: list[int] = []
    product: Number = 1
    for j in range(columns):
        top = len(pivots)
        chosen = _find_pivot_row(rows, top, j)
        if chosen is None:
            continue
        rows[top], rows[chosen] = rows[chosen], rows[top]
        product = product * rows[top][j] * (1 if chosen == top else -1)
        reciprocal = divide(1, rows[top][j])
        rest = rows[top][j + 1 :] = [entry * reciprocal for entry in rows[top][j + 1 :]]
        for i, row in enumerate(rows):
            if i != top:
                row[j + 1 :] = [x - row[j] * y for x, y in zip(row[j + 1 :], rest, strict=True)]
            row[j] = int(i == top)
        pivots.append(j)
    return rows, pivots, product


def _find_pivot_row(rows: Matrix, top: int, column: int) -> int | None:
    undecided = False
    for i in range(top, len(rows)):
        nonzero: Truth = rows[i][column] != 0
        if nonzero is True:
            return i
        undecided |= nonzero is UNKNOWN
    if undecided:
        raise UndecidedError(f"the pivot in column {column} could be neither separated from 0 nor proved 0")
    return None


@function("det(A: matrix) -> real")
def det(matrix: Matrix) -> Number:
    """The determinant of a square matrix."""
    size = require_square(matrix)
    if (rational := _to_flint_for_elimination(matrix)) is not None:
        return rational.det()
    if size <= _MAX_LEVERRIER_SIZE:
        return characteristic_polynomial(matrix)[0] * (-1 if size % 2 else 1)
    _, pivots, product = _reduce_rows(matrix, size)
    return product if len(pivots) == size else 0


@function("rank(A: matrix) -> nat")
def rank(matrix: Matrix) -> int:
    """The exact rank."""
    rational = _to_flint_for_elimination(matrix)
    return len(_reduce_rows(matrix, count_columns(matrix))[1]) if rational is None else int(rational.rank())


@function("null_space(A: matrix) -> matrix")
def null_space(matrix: Matrix) -> Rows:
    """A basis of the solutions of `A @ x == 0`, as a list of vectors: the one of the reduced echelon form."""
    columns = count_columns(matrix)
    if (columns - len(matrix)) * columns > _MAX_BASIS_ENTRIES:
        raise UndecidedError(f"the null space of {columns:,} columns has over {_MAX_BASIS_ENTRIES:,} entries")
    rows: Matrix
    if (rational := _to_flint_for_elimination(matrix)) is None:
        rows, pivots, _ = _reduce_rows(matrix, columns)
    else:
        reduced, count = rational.rref()
        rows = from_flint(reduced)[:count]
        pivots = [next(j for j, entry in enumerate(row) if entry) for row in rows]
    pivot_rows = dict(zip(pivots, rows, strict=False))
    indices = range(columns)
    free = [j for j in indices if j not in pivot_rows]
    return tuple(tuple(-pivot_rows[i][j] if i in pivot_rows else int(i == j) for i in indices) for j in free)


@function("solve(A: matrix, b: vector) -> vector", definition="inverse(A) @ b")
def solve(matrix: Matrix, right: Vector) -> tuple[Number, ...]:
    """The `x` with `A @ x == b`, for a square `A`; undefined if `A` is singular."""
    if len(right) != len(matrix):
        raise UndefinedError(f"the matrix has {len(matrix)} rows, but the vector has {len(right)} entries")
    return tuple(row[0] for row in solve_columns(matrix, [(entry,) for entry in right]))


def _make_junk_inverse(matrix: Matrix) -> Rows | None:
    """Return 0 for a singular matrix, as Mathlib does. It has no value for any other failure."""
    is_finite = not any(isinstance(entry, Infinity) for row in matrix for entry in row)
    return make_scalar_matrix(len(matrix), 0) if is_finite and len(matrix) == count_columns(matrix) else None


@function("inverse(A: matrix) -> matrix", junk=_make_junk_inverse)
def inverse(matrix: Matrix) -> Rows:
    """The inverse of a square matrix; undefined if it is singular."""
    return solve_columns(matrix, make_scalar_matrix(require_square(matrix), 1))


def solve_columns(matrix: Matrix, right: Matrix) -> Rows:
    size = require_square(matrix)
    if size * count_columns(right) > 16:
        numbers.check_bit_limit(right_bits := max(matrix_limits.list_row_bits(transpose(right))))
        check_storage_limit(size * count_columns(right) * right_bits, "the solution")
    rational, rational_right = _to_flint_for_elimination(matrix, count_columns(right)), to_flint(right)
    if rational is None and size <= _MAX_LEVERRIER_SIZE:
        (constant, *_), factor = _run_leverrier(matrix)
        if constant == 0:
            raise UndefinedError(_SINGULAR)
        scale = divide(-1, constant)
        return tuple(tuple(entry * scale for entry in row) for row in multiply_matrices(factor, right))
    if rational is None:
        rows, pivots, _ = _reduce_rows([(*row, *more) for row, more in zip(matrix, right, strict=True)], size)
        if len(pivots) < size:
            raise UndefinedError(_SINGULAR)
        return tuple(tuple(row[size:]) for row in rows)
    try:
        if rational_right is None:
            return multiply_matrices(inverse(matrix), right)
        return from_flint(rational.solve(rational_right))
    except ZeroDivisionError:
        raise UndefinedError(_SINGULAR) from None


@function("pseudo_inverse(A: matrix) -> matrix")
def pseudo_inverse(matrix: Matrix) -> Rows:
    """The Moore-Penrose inverse, of a matrix of any shape and rank."""
    if not count_columns(matrix):
        return ()
    # The rows of N span the kernel of A, so A'A + N'N is invertible, and agrees with A'A on its range.
    stacked = (*matrix, *null_space(matrix))
    return solve_columns(multiply_matrices(transpose(stacked), stacked), transpose(matrix))


@function("is_symmetric(A: matrix) -> bool")
def is_symmetric(matrix: Matrix) -> Truth:
    """Whether `A` is square and equal to its transpose."""
    if len(matrix) != count_columns(matrix):
        return False
    pairs = ((row[j], matrix[j][i]) for i, row in enumerate(matrix) for j in range(i))
    return short_circuit(False, [a is b or a == b for a, b in pairs], lambda truth: truth)


def require_symmetric(matrix: Matrix) -> None:
    size = require_square(matrix)
    if not is_symmetric(matrix):
        raise UndefinedError(f"the {size} by {size} matrix is not symmetric")


def _needs_elimination(matrix: Matrix) -> bool:
    return len(matrix) > _MAX_LEVERRIER_SIZE and _to_flint_for_elimination(matrix) is None


def _compute_congruent_diagonal(matrix: Matrix) -> Iterator[Number]:
    """Yield the nonzero entries of a congruent diagonal matrix, which has the inertia of `matrix`."""
    check_irrational_work(len(matrix) ** 3 // 3, matrix)
    rows = [list(row) for row in matrix]
    while rows:
        other = _find_pivot_row(rows, 0, 0)
        if other is None:
            rows = [row[1:] for row in rows[1:]]
            continue
        if other:
            # Adding or subtracting that row and column makes the corner nonzero: at most one of them fails.
            side = 1 if (rows[0][0] + 2 * rows[other][0] + rows[other][other] != 0) is True else -1
            rows[0] = [a + side * b for a, b in zip(rows[0], rows[other], strict=True)]
            for row in rows:
                row[0] = row[0] + side * row[other]
        (pivot, *top), *rest = rows
        yield pivot
        reciprocal = divide(1, pivot)
        scaled = [entry * reciprocal for entry in top]
        rows = [[a - row[0] * b for a, b in zip(row[1:], scaled, strict=True)] for row in rest]


@function("inertia(A: matrix) -> {positive: nat, zero: nat, negative: nat}")
def inertia(matrix: Matrix) -> dict[str, int]:
    """The numbers of positive, zero and negative eigenvalues of a symmetric matrix. No root is computed."""
    require_symmetric(matrix)
    if _needs_elimination(matrix):
        signs = [sign(pivot) for pivot in _compute_congruent_diagonal(matrix)]
        return {"positive": signs.count(1), "zero": len(matrix) - len(signs), "negative": signs.count(-1)}
    signs = [sign(c) for c in characteristic_polynomial(matrix)]
    # Descartes' rule of signs is exact when every root is real.
    positive = sum(a != b for a, b in pairwise(filter(None, signs)))
    zero = next(k for k, value in enumerate(signs) if value)
    return {"positive": positive, "zero": zero, "negative": len(matrix) - positive - zero}


def _is_definite(matrix: Matrix, strictly: bool) -> Truth:
    symmetric = is_symmetric(matrix)
    if symmetric is not True:
        return symmetric
    if _needs_elimination(matrix):
        counts = inertia(matrix)
        return not counts["negative"] and not (strictly and counts["zero"])
    # These are the elementary symmetric functions of the eigenvalues, which are real: none of those is
    # negative exactly if none of these is.
    sums = [c * (-1 if k % 2 else 1) for k, c in enumerate(reversed(characteristic_polynomial(matrix)))]
    truths = [value > 0 if strictly else value >= 0 for value in sums]
    return short_circuit(False, truths, lambda truth: truth)


def _explain_definiteness(matrix: Matrix) -> str:
    if not is_symmetric(matrix):
        return "the matrix is not symmetric"
    counts = ", ".join(f"{count} {name}" for name, count in inertia(matrix).items())
    return f"its eigenvalues are {counts}; the determinant is {numbers.format_short(det(matrix))}"


@function("is_psd(A: matrix) -> bool", explains=_explain_definiteness)
def is_psd(matrix: Matrix) -> Truth:
    """Whether `A` is symmetric and `v @ A @ v >= 0` for every vector `v`."""
    return _is_definite(matrix, strictly=False)


@function("is_pd(A: matrix) -> bool", explains=_explain_definiteness, definition="is_psd(A) and det(A) != 0")
def is_pd(matrix: Matrix) -> Truth:
    """Whether `A` is symmetric and `v @ A @ v > 0` for every nonzero vector `v`."""
    return _is_definite(matrix, strictly=True)

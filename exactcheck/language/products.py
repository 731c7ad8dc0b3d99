"""The operator `@`.

Each addition of fractions costs a gcd. So a long rational vector is scaled to one common denominator, the
scaled form is cached, and products are computed in integers.
"""

from collections.abc import Callable
from itertools import chain
from operator import mul

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from exactcheck.errors import UndefinedError
from exactcheck.language.arithmetic import count_rational_bits, require_within_bit_limit, sum_within_limit
from exactcheck.language.limits import MAX_STORAGE_BITS, check_storage_limit
from exactcheck.language.signatures import require_rectangular
from exactcheck.language.types import Value
from exactcheck.numbers import MAX_BITS, Number

type Vector = tuple[Number, ...]
type Matrix = tuple[Vector, ...]

#: Vectors up to this length are not scaled.
_SHORT_LENGTH = 8
#: A longer vector is scaled only if its common denominator adds at most `_MAX_SCALING_BITS` in total.
_LONG_LENGTH = 1000
_MAX_SCALING_BITS = 1 << 30
#: This many numbers of `MAX_BITS` bits are within the storage limit.
_SAFE_ENTRY_COUNT = MAX_STORAGE_BITS // MAX_BITS
_MAX_CACHED_ENTRIES = 4_000_000


class ProductCache:
    def __init__(self) -> None:
        #: Keyed by identity, so each entry keeps its array alive.
        self._cache: dict[tuple[object, int], tuple[Value, Value]] = {}
        self._entry_count = 0

    def multiply(self, left: Value, right: Value, left_depth: int, right_depth: int) -> Value:
        """Contract the last index of `left` with the first index of `right`."""
        columns = self._derive(_transpose, right, len(right)) if right_depth == 2 else (right,)
        rows = left if left_depth > 1 else (left,)
        for _ in range(left_depth - 2):
            rows = self._derive(_flatten, rows, len(rows))
        # A scaled entry or a result is at most about as long as a whole vector.
        length, row_count, column_count = len(right), len(rows), len(columns)
        if (row_count * column_count + (row_count + column_count) * length) * length > _SAFE_ENTRY_COUNT:
            self._check_size(rows, columns)
        return self._contract(left, left_depth, right, columns if right_depth == 2 else None)

    def _contract(self, left: Value, depth: int, right: Value, columns: Matrix | None) -> Value:
        if columns is None and depth <= 2:
            return self._dot(left, right) if depth == 1 else self._multiply_by_vector(left, right)
        if columns is None or depth > 1:
            return tuple([self._contract(part, depth - 1, right, columns) for part in left])
        require_lengths(len(left), len(right))
        if not right:
            raise UndefinedError("the right operand has 0 rows, so its number of columns is unknown")
        return self._multiply_by_vector(columns, left)

    def _check_size(self, rows: Matrix, columns: Matrix) -> None:
        """Entries may be shared, so operands that were cheap to build can be too large for FLINT to copy."""

        def estimate_bits(measure: Callable[[Value], tuple[int, int]]) -> int:
            total = 0
            for vectors, partner_count in ((rows, len(columns)), (columns, len(rows))):
                # A single vector is wrapped anew for each product, so the cache keys the vector itself.
                array = vectors[0] if len(vectors) == 1 else vectors
                operand_bits, result_bits = self._derive(measure, array, len(array))
                total += operand_bits + result_bits * partner_count
            return total

        if estimate_bits(_bound_bits) > MAX_STORAGE_BITS:
            check_storage_limit(estimate_bits(_measure_bits), "the product")

    def _dot(self, left: Vector, right: Vector) -> Value:
        require_lengths(len(left), len(right))
        if (
            len(left) > _SHORT_LENGTH
            and (a := self._derive(_scale_vector, left, len(left)))
            and (b := self._derive(_scale_vector, right, len(right)))
        ):
            return _make_quotient(sum(map(mul, a[0], b[0], strict=True), fmpz(0)), a[1] * b[1])
        return sum_within_limit(list(map(mul, left, right)))  # noqa: B912 (a keyword slows this hot call)

    def _multiply_by_vector(self, matrix: Matrix, vector: Vector) -> Vector:
        if (
            len(vector) > _SHORT_LENGTH
            and len(matrix) > 1
            and (rows := self._derive(_scale_rows, matrix, len(matrix) * len(vector)))
            and (column := self._derive(_scale_column, vector, len(vector)))
        ):
            require_lengths(rows[0].ncols(), len(vector))
            numerators = (rows[0] * column[0]).entries()
            return tuple([_make_quotient(n, d * column[1]) for n, d in zip(numerators, rows[1], strict=True)])
        return tuple([self._dot(row, vector) for row in matrix])

    def _derive[Derived](self, compute: Callable[[Value], Derived], array: Value, size: int) -> Derived:
        """`compute(array)`, cached. `size` is the number of entries that the cache then retains."""
        key = (compute, id(array))
        if key not in self._cache:
            self._entry_count += size
            if self._entry_count > _MAX_CACHED_ENTRIES:
                self._cache.clear()
                self._entry_count = size
            self._cache[key] = (array, compute(array))
        derived: Derived = self._cache[key][1]
        return derived


def require_lengths(left: int, right: int) -> None:
    if left != right:
        raise UndefinedError(f"a row of {left} entries cannot be multiplied by a column of {right}")


def _make_quotient(numerator: fmpz, denominator: fmpz) -> Value:
    # A product of integer vectors has an integer type, and so must be an int.
    return require_within_bit_limit(int(numerator) if denominator == 1 else fmpq(numerator, denominator))


def _transpose(matrix: Matrix) -> Matrix:
    return tuple(zip(*require_rectangular(matrix), strict=True))


def _flatten(blocks: Value) -> Value:
    return tuple(chain.from_iterable(blocks))


def _list_vectors(array: Value) -> Matrix:
    vectors: Matrix = array if array and type(array[0]) is tuple else (array,)
    return vectors


def _bound_bits(array: Value) -> tuple[int, int]:
    """A loose upper bound on `_measure_bits`, which is cheap and clears every ordinary product."""
    vectors = _list_vectors(array)
    total = sum(map(count_rational_bits, chain.from_iterable(vectors)))
    return total * (1 + max(map(len, vectors))), 2 * total


def _measure_bits(array: Value) -> tuple[int, int]:
    """The bits of the scaled vectors of `array`, and their share of its product with one vector."""
    operand_bits = result_bits = 0
    for vector in _list_vectors(array):
        bits = list(map(count_rational_bits, vector))
        denominator_bits = _count_denominator_bits([x for x in vector if type(x) is fmpq], len(vector))
        if denominator_bits is None:
            operand_bits += sum(bits) * (1 if len(vector) > _LONG_LENGTH else len(vector))
            result_bits += min(sum(bits), MAX_BITS)
        else:
            operand_bits += sum(bits) + denominator_bits * len(vector)
            result_bits += max(bits, default=0) + denominator_bits
        check_storage_limit(operand_bits, "an operand of the product")
    return operand_bits, result_bits


def _count_denominator_bits(rationals: Value, length: int) -> int | None:
    """The size of the common denominator, or None if it is too long to multiply into `length` entries."""
    common = fmpz(1)
    for denominator in {entry.denominator for entry in rationals}:
        common = common.lcm(denominator)
        if common.bit_length() * length > _MAX_SCALING_BITS:
            return None
    return common.bit_length()


def _scale_column(vector: Vector) -> tuple[fmpz_mat, fmpz] | None:
    """The numerators and their common denominator, if every entry is rational."""
    if not set(map(type, vector)) <= {int, fmpq}:
        return None
    if len(vector) > _LONG_LENGTH and _count_denominator_bits(vector, len(vector)) is None:
        return None
    return fmpq_mat(len(vector), 1, vector).numer_denom()  # type: ignore[arg-type]


def _scale_vector(vector: Vector) -> tuple[list[fmpz], fmpz] | None:
    column = _scale_column(vector)
    return column and (column[0].entries(), column[1])


def _scale_rows(matrix: Matrix) -> tuple[fmpz_mat, list[fmpz]] | None:
    rows = [row for row in map(_scale_vector, matrix) if row and len(row[0]) == len(matrix[0])]
    if len(rows) < len(matrix):
        return None
    return fmpz_mat([numerators for numerators, _ in rows]), [denominator for _, denominator in rows]

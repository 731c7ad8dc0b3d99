"""Estimate the work and memory of a matrix operation, and refuse one that exceeds the fixed limits."""

from collections.abc import Sequence

from flint import fmpq, fmpz

from exactcheck.language.arithmetic import count_rational_bits
from exactcheck.language.limits import RATIONAL_WORK, check_storage_limit, check_work_limit, count_words
from exactcheck.numbers import Number, check_bit_limit

type Matrix = Sequence[Sequence[Number]]

#: A matrix with fewer bits than this is too small to be worth a closer estimate.
_NEGLIGIBLE_BITS = 2**17
#: Beyond this many words, multiplication takes nearly linear time.
_QUADRATIC_WORDS = 256


def list_row_bits(matrix: Matrix) -> list[int]:
    """Estimate the bit length of each row's Euclidean norm after FLINT has cleared its denominators."""
    heights = [max(map(count_rational_bits, row), default=0) for row in matrix]
    bit_count = sum(heights) * len(matrix[0]) if matrix else 0
    if bit_count <= _NEGLIGIBLE_BITS:
        return heights
    # Rows may share one long number, which FLINT copies into every entry.
    check_storage_limit(sum(sum(map(count_rational_bits, row)) for row in matrix), "the matrix")
    row_bits, bit_count = [], 0
    for row, height in zip(matrix, heights, strict=True):
        common = fmpz(1)
        for denominator in (denominators := {x.q for x in row if type(x) is fmpq}):
            common = common.lcm(denominator)
            check_storage_limit(bit_count + len(row) * common.bit_length(), "the matrix in integers")
        bit_count += len(row) * common.bit_length()
        scale_bits = common.bit_length() - max(denominators, default=common).bit_length()
        nonzero_count = sum(1 for x in row if isinstance(x, int | fmpq) and x)
        row_bits.append(max(height - 1, 0) + scale_bits + nonzero_count.bit_length() // 2)
    return row_bits


def check_elimination_limits(matrix: Matrix, solution_count: int = 1) -> None:
    """Check an elimination that yields `solution_count` vectors whose entries are ratios of minors."""
    row_count, column_count = len(matrix), len(matrix[0]) if matrix else 0
    rank = min(row_count, column_count)
    row_bits = sorted(list_row_bits(matrix), reverse=True)
    # Hadamard's inequality.
    check_bit_limit(minor_bits := sum(row_bits[:rank]))
    entry_count = rank * max(solution_count, column_count - rank)
    if rank * entry_count * minor_bits > _NEGLIGIBLE_BITS or rank > 64:
        description = f"elimination on a {row_count:,} by {column_count:,} matrix"
        word_work = count_words(minor_bits) * min(count_words(row_bits[0]), _QUADRATIC_WORDS)
        check_work_limit(row_count * column_count * rank + rank * entry_count * word_work, description)
        check_storage_limit(entry_count * minor_bits, description)


def check_product_limits(rows: Matrix, columns: Matrix, product_count: int = 1) -> None:
    """Check `product_count` matrix products like that of these left `rows` and right `columns`."""
    if rows and columns:
        bits = max(list_row_bits(rows)) + max(list_row_bits(columns))
        entry_count = len(rows) * len(columns)
        description = f"a {len(rows):,} by {len(columns):,} matrix product"
        check_storage_limit(entry_count * (bits + 256), description)
        work = entry_count * (len(rows[0]) * count_words(bits) + RATIONAL_WORK)
        check_work_limit(product_count * work, description)

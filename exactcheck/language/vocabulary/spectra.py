"""Eigenvalues, singular values, norms and powers of matrices, as exact real numbers."""

from dataclasses import dataclass
from functools import reduce
from itertools import groupby

from flint import fmpq, fmpq_poly

from exactcheck import numbers
from exactcheck.errors import UndecidedError, UndefinedError, format_suggestion
from exactcheck.language.arithmetic import count_rational_bits
from exactcheck.language.functions import function
from exactcheck.language.limits import check_work_limit
from exactcheck.language.vocabulary import linear_algebra as linalg
from exactcheck.language.vocabulary.linear_algebra import Matrix, Rows, Vector, is_psd, transpose
from exactcheck.language.vocabulary.matrix_limits import check_elimination_limits, check_product_limits
from exactcheck.numbers import INF, Infinity, Number, absolute, divide, format_short, power, sqrt, sum_numbers

_MAX_EXPONENT_BITS = 1024


@function("eigenvalues(A: matrix) -> vector")
def eigenvalues(matrix: Matrix) -> tuple[Number, ...]:
    """The eigenvalues of a symmetric matrix, in increasing order and with repeats."""
    linalg.require_symmetric(matrix)
    return tuple(numbers.compute_spectrum(linalg.characteristic_polynomial(matrix)))


@dataclass(frozen=True)
class Conjugates:
    """Singular values of a rational matrix whose squares are the roots of one irreducible polynomial."""

    minimal: fmpq_poly
    multiplicity: int
    values: tuple[Number, ...]
    #: If the values themselves are all the roots of a rational polynomial, that polynomial.
    value_polynomial: fmpq_poly | None


def group_singular_values(characteristic: fmpq_poly) -> list[Conjugates]:
    """Group the singular values of X by irreducible factor of the characteristic polynomial of X'X."""
    families = []
    for minimal, multiplicity in characteristic.factor()[1]:
        half = minimal(fmpq_poly([0, 0, 1])).factor()[1][0][0]
        polynomial = None
        if half.degree() > minimal.degree():
            values = [sqrt(root) for root, _ in numbers.find_real_roots(minimal)]
        else:
            # The square roots lie in the field of the eigenvalues. Writing them there keeps ties cheap.
            roots = [root for root, _ in numbers.find_real_roots(half)]
            values = [absolute(root) for root in roots]
            polynomial = half if roots[0] >= 0 else half(fmpq_poly([0, -1])) if roots[-1] < 0 else None
        families.append(Conjugates(minimal, int(multiplicity), tuple(values), polynomial))
    return families


@function("singular_values(A: matrix) -> vector")
def singular_values(matrix: Matrix) -> tuple[Number, ...]:
    """The min(m, n) singular values of an m by n matrix, in decreasing order, with zeros and repeats."""
    wide = matrix if len(matrix) <= linalg.count_columns(matrix) else transpose(matrix)
    gram = linalg.multiply_matrices(wide, transpose(wide))
    check_elimination_limits(gram, len(gram) // 4)
    if (rational := linalg.to_flint(gram)) is None:
        squares = numbers.compute_spectrum(linalg.characteristic_polynomial(gram))
        return tuple(map(sqrt, reversed(squares)))
    families = group_singular_values(rational.charpoly())
    distinct = [(value, family.multiplicity) for family in families for value in family.values]
    distinct.sort(key=lambda pair: pair[0], reverse=True)
    return tuple(value for value, multiplicity in distinct for _ in range(multiplicity))


@function("norm(x: vector, p: real) -> real", brackets="‖‖")
def norm(vector: Vector, p: Number = 2) -> Number:
    """The p-norm of a vector, for `p >= 1` or `inf`; by default the Euclidean norm."""
    if p is INF:
        return reduce(numbers.maximum, map(absolute, (0, *vector)))
    if p == 1:
        return sum_numbers(map(absolute, vector))
    if p == 2:
        return sqrt(sum_numbers(entry * entry for entry in vector))
    if p < 1:
        raise UndefinedError(f"a p-norm needs p >= 1, not {format_short(p)}")
    if isinstance(p, int | fmpq):
        # A rational power is written out unless it is too long.
        exponent = numbers.ceil(p)
        bit_count = sum(min(count_rational_bits(entry) * exponent, numbers.MAX_BITS) for entry in vector)
        check_work_limit(bit_count, f"the {format_short(p)}-norm of {len(vector):,} entries")
    return power(sum_numbers(power(absolute(entry), p) for entry in vector), divide(1, p))


@function("norm(x: vector, A: matrix) -> real", definition="sqrt(x @ A @ x)", brackets="‖‖")
def weighted_norm(vector: Vector, matrix: Matrix) -> Number:
    """`sqrt(x @ A @ x)`, for a positive semidefinite matrix `A`."""
    if linalg.require_square(matrix) != len(vector):
        raise UndefinedError(f"the matrix has {len(matrix)} rows, but the vector has {len(vector)} entries")
    if not is_psd(matrix):
        raise UndefinedError("the matrix of a norm must be symmetric and positive semidefinite")
    [image] = linalg.multiply_matrices([vector], matrix)
    return sqrt(sum_numbers(x * y for x, y in zip(image, vector, strict=True)))


@function("norm(A: matrix, p: real) -> real", brackets="‖‖")
def operator_norm(matrix: Matrix, p: Number) -> Number:
    """The operator norm of a matrix for `p` = 1 (the largest absolute column sum), 2 (the largest singular
    value) or `inf` (the largest absolute row sum).
    """
    if p == 2:
        return next(iter(singular_values(matrix)), 0)
    if p is not INF and p != 1:
        raise UndefinedError(f'a matrix norm needs p = 1, 2, inf, "fro" or "nuc", not {format_short(p)}')
    return norm([norm(line, 1) for line in (matrix if p is INF else transpose(matrix))], INF)


@function("norm(A: matrix, kind: str) -> real", brackets="‖‖")
def named_norm(matrix: Matrix, kind: str) -> Number:
    """The Frobenius norm of a matrix for "fro", and the sum of its singular values for "nuc"."""
    if kind == "fro":
        return norm([entry for row in matrix for entry in row])
    if kind == "nuc":
        return sum_numbers(singular_values(matrix))
    raise UndefinedError(f"there is no norm {kind!r}{format_suggestion(kind, ('fro', 'nuc'))}")


@function("matrix_power(A: matrix, k: real) -> matrix")
def matrix_power(matrix: Matrix, exponent: Number) -> Rows:
    """A square matrix to an integer power, or a positive semidefinite one to any real power: `k = 1/2` gives
    the square root. A negative power of a singular matrix is undefined.
    """
    size = linalg.require_square(matrix)
    # An unsimplified real exponent may equal an integer, which only a comparison shows.
    if isinstance(exponent, Infinity) or exponent != (integer := numbers.floor(exponent)):
        return _compute_fractional_power(matrix, exponent)
    if (bit_count := integer.bit_length()) > _MAX_EXPONENT_BITS:
        raise UndecidedError(f"the exponent has {bit_count:,} bits; the limit is {_MAX_EXPONENT_BITS}")
    base = matrix if integer >= 0 else linalg.inverse(matrix)
    if not all(isinstance(entry, int | fmpq) for row in base for entry in row):
        linalg.check_irrational_work(size**3 * bit_count, base)
    result = linalg.make_scalar_matrix(size, 1)
    check_product_limits(base, transpose(base), bit_count + integer.bit_count())
    for bit in f"{abs(integer):b}":
        # All entries together are limited to 16 times the length of the longest permitted number.
        heights = [entry.height_bits() for row in result for entry in row if isinstance(entry, fmpq)]
        numbers.check_bit_limit(2 * max(0, sum(heights) // 16, *heights))
        result = linalg.multiply_unchecked(result, result)
        if bit == "1":
            result = linalg.multiply_unchecked(result, base)
    return result


def _compute_fractional_power(matrix: Matrix, exponent: Number) -> Rows:
    """Evaluate at `matrix` the Newton polynomial that interpolates the power at its eigenvalues."""
    if not is_psd(matrix):
        text = format_short(exponent)
        raise UndefinedError(f"the power {text} needs a symmetric positive semidefinite matrix")
    nodes = [value for value, _ in groupby(eigenvalues(matrix))]
    linalg.check_irrational_work(len(nodes) * len(matrix) ** 3, matrix)
    differences = [power(value, exponent) for value in nodes]
    for step in range(1, len(nodes)):
        for k in range(len(nodes) - 1, step - 1, -1):
            differences[k] = divide(differences[k] - differences[k - 1], nodes[k] - nodes[k - step])
    result = linalg.make_scalar_matrix(len(matrix), 0)
    for node, difference in zip(reversed(nodes), reversed(differences), strict=True):
        product = linalg.multiply_matrices(result, linalg.add_to_diagonal(matrix, -node))
        result = linalg.add_to_diagonal(product, difference)
    return result

"""Soft thresholding of singular values, without singular vectors.

For a singular value s > 0 of X, let E be the projector on the eigenspace of G = X'X at s^2. The sum of u v'
over the singular pairs of s is X E / s, whichever pairs are chosen, and E is a polynomial in G over Q(s^2).
"""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_poly

from exactcheck.errors import UndefinedError
from exactcheck.language.functions import function
from exactcheck.language.limits import RATIONAL_WORK, check_storage_limit, check_work_limit, count_words
from exactcheck.language.vocabulary.linear_algebra import count_columns, transpose
from exactcheck.language.vocabulary.matrix_limits import list_row_bits
from exactcheck.language.vocabulary.spectra import Conjugates, group_singular_values
from exactcheck.numbers import Number, absolute, compute_spectrum, format_short, power, sum_numbers

type RationalRows = Sequence[Sequence[fmpq]]


def _check_limits(data: RationalRows) -> None:
    """Check the projectors: an n by n matrix for each singular value, with entries as long as a minor."""
    size, rank = count_columns(data), min(len(data), count_columns(data))
    bits = 2 * rank * (1 + max(list_row_bits(transpose(data)), default=0))
    description = f"the spectral projectors of a {len(data):,} by {size:,} matrix"
    check_storage_limit(size**2 * (rank + 1) * (bits + 64), description)
    check_work_limit(size**2 * (size + len(data)) * (rank + 1) * count_words(bits), description)


def _to_flint(rows: RationalRows) -> fmpq_mat:
    return fmpq_mat(len(rows), count_columns(rows), [entry for row in rows for entry in row])


def _build_lagrange_projectors(gram: fmpq_mat) -> tuple[list[fmpq_mat], list[tuple[Conjugates, fmpq_poly]]]:
    """Return matrices Q, and each family of nonzero singular values with a polynomial w.

    At x = s^2 for any s of the family, E / x is w(x) times the sum of Q[k] x^k. This is Lagrange's formula
    E = q(G) / p'(x), for the minimal polynomial p of G and q(t) = p(t) / (t - x).
    """
    families = group_singular_values(gram.charpoly())
    minimal = prod((family.minimal for family in families), start=fmpq_poly([1]))
    one = gram**0
    parts = [one * minimal.leading_coefficient()]
    for coefficient in reversed(minimal.coeffs()[1:-1]):
        parts.insert(0, gram * parts[0] + one * coefficient)
    divisor = minimal.derivative().left_shift(1)
    return parts, [(family, divisor.xgcd(family.minimal)[1]) for family in families if family.minimal[0]]


def _compute_trace(matrix: fmpq_mat) -> fmpq:
    return sum((matrix[i, i] for i in range(matrix.nrows())), fmpq())


def _sum_powers(family: Conjugates, values: Sequence[Number], exponent: int) -> Number:
    polynomial = family.value_polynomial
    if polynomial is None or len(values) < len(family.values):
        return sum_numbers(power(value, exponent) for value in values)
    # Over all the roots of a rational polynomial the sum is rational (Euler), which avoids a tie test.
    degree = polynomial.degree()
    return (polynomial.derivative().left_shift(exponent) % polynomial)[degree - 1] / polynomial[degree]


@function(
    "soft_threshold_svd(X: rational_matrix, threshold: real) -> {matrix: matrix, rank: nat, values: vector}"
)
def soft_threshold_svd(data: RationalRows, threshold: Number) -> dict[str, Any]:
    """The matrix that `X` becomes when each singular value s is replaced by max(s - threshold, 0): the one
    minimiser of |B - X|^2 + 2 threshold |B|_nuc. The record also has its rank, computed from the traces of
    the spectral projectors, and its nonzero singular values in decreasing order.
    """
    if threshold < 0:
        raise UndefinedError(f"the threshold must not be negative, but it is {format_short(threshold)}")
    _check_limits(data)
    matrix = _to_flint(data)
    parts, families = _build_lagrange_projectors(matrix.transpose() * matrix)
    traces = fmpq_poly([_compute_trace(part) for part in parts])
    weights: list[Number] = [0] * len(parts)
    shrunk: list[tuple[Number, int]] = []
    for family, scale in families:
        kept = [value for value in family.values if value > threshold]
        # The trace of a projector is its rank.
        dimension = int((traces.left_shift(1) * scale % family.minimal)[0])
        shrunk += [(value - threshold, dimension) for value in kept]
        # Each kept s adds (s - threshold) s X E / s^2.
        moments = [
            _sum_powers(family, kept, 2 * j + 2) - threshold * _sum_powers(family, kept, 2 * j + 1)
            for j in range(family.minimal.degree())
        ]
        for k in range(len(parts)):
            reduced = scale.left_shift(k) % family.minimal
            weights[k] = weights[k] + sum_numbers(reduced[j] * moment for j, moment in enumerate(moments))
    shrunk.sort(key=lambda pair: pair[0], reverse=True)
    terms = [(weight, matrix * part) for weight, part in zip(weights, parts, strict=True)]
    return {
        "matrix": tuple(
            tuple(sum_numbers(w * term[i, j] for w, term in terms) for j in range(count_columns(data)))
            for i in range(len(data))
        ),
        "rank": sum(dimension for _, dimension in shrunk),
        "values": tuple(value for value, dimension in shrunk for _ in range(dimension)),
    }


@function("svd_coefficients(X: rational_matrix, B: rational_matrix) -> vector")
def svd_coefficients(data: RationalRows, other: RationalRows) -> tuple[Number, ...]:
    """The numbers `u @ B @ v` for the singular pairs (u, v) of `X` with nonzero singular values, in
    decreasing order of those. Where a singular value repeats, the pairs are chosen and ordered so that the
    sum of the first r squares is the largest possible, for every r at once.
    """
    if (shape := (len(data), count_columns(data))) != (other_shape := (len(other), count_columns(other))):
        raise UndefinedError(f"X and B differ in size: {shape} and {other_shape}")
    _check_limits(data)
    matrix = _to_flint(data)
    cross = matrix.transpose() * _to_flint(other)
    parts, families = _build_lagrange_projectors(matrix.transpose() * matrix)
    # u'Bv = v'Sv / s for the symmetric part S of X'B. By Jensen's inequality the squares are largest at the
    # eigenvectors of S on the eigenspace, whose eigenvalues are those of E S.
    products = [part * (cross + cross.transpose()) / 2 for part in parts]
    indices = range(cross.nrows())
    form = [[fmpq_poly([product[i, j] for product in products]) for j in indices] for i in indices]
    groups = []
    for family, scale in families:
        monic = _compute_restricted_polynomial(form, scale, family)
        for value in family.values:
            at_value = [sum_numbers(c * power(value, 2 * j) for j, c in enumerate(p.coeffs())) for p in monic]
            groups.append((value, sorted(compute_spectrum(at_value), key=absolute, reverse=True)))
    groups.sort(key=lambda pair: pair[0], reverse=True)
    return tuple(value * root for value, roots in groups for root in roots)


def _compute_restricted_polynomial(
    form: list[list[fmpq_poly]], scale: fmpq_poly, family: Conjugates
) -> list[fmpq_poly]:
    """Compute the characteristic polynomial of `scale * form` on the eigenspace, by Newton's identities."""
    modulus, indices = family.minimal, range(len(form))

    def sum_terms(terms: Iterable[fmpq_poly]) -> fmpq_poly:
        return sum(terms, fmpq_poly()) % modulus

    work = (family.multiplicity - 1) * len(form) ** 3 * modulus.degree() * RATIONAL_WORK
    check_work_limit(work, f"a singular value of multiplicity {family.multiplicity:,}")
    product = form
    traces: list[fmpq_poly] = []
    coefficients = [fmpq_poly([1])]
    for k in range(1, family.multiplicity + 1):
        if k > 1:
            product = [[sum_terms(row[m] * form[m][j] for m in indices) for j in indices] for row in product]
        traces.append(sum_terms(product[i][i] for i in indices) * scale**k % modulus)
        coefficients.insert(0, sum_terms(c * t for c, t in zip(coefficients, traces, strict=True)) / -k)
    return coefficients

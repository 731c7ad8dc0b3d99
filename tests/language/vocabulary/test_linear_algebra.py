"""Matrix functions against the definitions and against mpmath, on rational and irrational entries."""

import random
from itertools import combinations, permutations
from math import prod

import pytest
from flint import arb, fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import linear_algebra as la
from exactcheck.language.vocabulary import spectra
from exactcheck.language.vocabulary.linear_algebra import make_scalar_matrix, multiply_matrices, transpose
from exactcheck.numbers import INF, UNKNOWN, exp, log, make_enclosed, sqrt, sum_numbers
from tests.support.reals import is_close, mp, to_mp

POOLS = {
    "rational": [0, 0, 1, 1, -1, 2, fmpq(1, 2), fmpq(-3, 7)],
    "surd": [0, 0, 1, -1, sqrt(2), -sqrt(2), sqrt(3)],
    "transcendental": [0, 0, 1, -1, 2, exp(1), log(2)],
}
every_pool = pytest.mark.parametrize("pool", POOLS)


def generate_matrices(pool, count=20, square=True, largest=3):
    rng = random.Random(pool)
    for _ in range(count):
        m = rng.randint(1, largest)
        n = m if square else rng.randint(1, largest)
        rows = [tuple(rng.choice(POOLS[pool]) for _ in range(n)) for _ in range(m)]
        if m > 2 and rng.random() < 0.4:
            rows[2] = tuple(a - 2 * b for a, b in zip(rows[0], rows[1], strict=True))
        yield tuple(rows)


def symmetrise_matrix(A):
    return tuple(tuple(A[min(i, j)][max(i, j)] for j in range(len(A))) for i in range(len(A)))


def compute_leibniz_determinant(A):
    return sum_numbers(
        prod((A[i][j] for i, j in enumerate(p)), start=(-1) ** sum(a > b for a, b in combinations(p, 2)))
        for p in permutations(range(len(A)))
    )


@every_pool
def test_determinant_inverse_and_solve(pool):
    for A in generate_matrices(pool, largest=4):
        assert la.det(A) == compute_leibniz_determinant(A)
        if compute_leibniz_determinant(A) == 0:
            with pytest.raises(UndefinedError, match="singular"):
                la.inverse(A)
            continue
        assert multiply_matrices(A, la.inverse(A)) == make_scalar_matrix(len(A), 1)
        b = tuple(sqrt(k) for k in range(len(A)))
        assert multiply_matrices([la.solve(A, b)], transpose(A)) == (b,)


def test_a_large_irrational_determinant():
    rng = random.Random(0)
    A = [[rng.choice(POOLS["transcendental"]) for _ in range(8)] for _ in range(8)]
    assert is_close(la.det(A), mp.det(to_mp(A)))
    assert la.det([*A[:7], [2 * x for x in A[0]]]) == 0


@every_pool
def test_rank_kernel_and_singular_values(pool):
    for A in generate_matrices(pool, square=False):
        expected = list(mp.svd_r(mp.matrix(to_mp(A)), compute_uv=False))
        assert is_close(spectra.singular_values(A), expected)
        assert la.rank(A) == sum(value > 1e-40 for value in expected)
        kernel = la.null_space(A)
        assert la.rank(kernel) == len(kernel) == len(A[0]) - la.rank(A)
        assert all(sum_numbers(a * x for a, x in zip(row, v, strict=True)) == 0 for row in A for v in kernel)


@every_pool
def test_pseudo_inverse_meets_the_penrose_conditions(pool):
    for A in generate_matrices(pool, count=5, square=False):
        B = la.pseudo_inverse(A)
        AB, BA = multiply_matrices(A, B), multiply_matrices(B, A)
        assert (multiply_matrices(AB, A), multiply_matrices(BA, B)) == (A, B)
        assert la.is_symmetric(AB) and la.is_symmetric(BA)


@every_pool
def test_eigenvalues_inertia_and_definiteness(pool):
    for A in map(symmetrise_matrix, generate_matrices(pool)):
        values = spectra.eigenvalues(A)
        expected = sorted(mp.eigsy(mp.matrix(to_mp(A)), eigvals_only=True))
        assert is_close(values, expected)
        assert (sum_numbers(values), prod(values)) == (la.trace(A), la.det(A))
        positive, negative = sum(x > 1e-40 for x in expected), sum(x < -1e-40 for x in expected)
        assert la.inertia(A) == {
            "positive": positive,
            "zero": len(A) - positive - negative,
            "negative": negative,
        }
        assert (la.is_psd(A), la.is_pd(A)) == (negative == 0, positive == len(A))


def test_large_irrational_matrices_go_through_elimination():
    rng = random.Random(1)
    for _ in range(12):
        A = symmetrise_matrix(
            [[rng.choice([0, 0, 0, 0, 0, 1, -2, sqrt(2)]) for _ in range(7)] for _ in range(7)]
        )
        expected = mp.eigsy(mp.matrix(to_mp(A)), eigvals_only=True)
        positive, negative = sum(x > 1e-40 for x in expected), sum(x < -1e-40 for x in expected)
        assert la.inertia(A) == {"positive": positive, "zero": 7 - positive - negative, "negative": negative}
        regular = positive + negative == 7
        gram = multiply_matrices(A, A)
        assert (la.is_psd(A), la.is_psd(gram), la.is_pd(gram)) == (negative == 0, True, regular)
        if regular:
            assert multiply_matrices(la.inverse(A), A) == make_scalar_matrix(7, 1)
        else:
            with pytest.raises(UndefinedError, match="singular"):
                la.inverse(A)


def test_repeated_irrational_eigenvalues():
    e = exp(1)
    A = [[e + 1 if i == j else 1 for j in range(4)] for i in range(4)]
    assert spectra.eigenvalues(A) == (e, e, e, e + 4)


def test_definiteness_needs_more_than_leading_minors():
    assert la.is_psd([[0, 0], [0, -1]]) is False
    assert la.is_psd([[1, 1], [0, 1]]) is False
    assert la.is_psd([[1, 0]]) is False
    assert (la.is_psd([[1, sqrt(2)], [sqrt(2), 2]]), la.is_pd([[1, sqrt(2)], [sqrt(2), 2]])) == (True, False)


def test_an_undecided_entry_decides_nothing():
    vague = make_enclosed(lambda bits: arb(0, 1), "near 0")
    assert la.is_psd([[vague]]) is UNKNOWN
    assert la.rank([[vague], [1]]) == 1
    with pytest.raises(UndecidedError):
        la.rank([[vague]])


def test_norms():
    x, A = (3, -4, 0), ((1, -2), (3, 4))
    assert [spectra.norm(x, p) for p in (1, 2, INF)] == [7, 5, 4]
    assert is_close(spectra.norm(x, fmpq(3, 2)), mp.cbrt(mp.sqrt(27) + 8) ** 2)
    assert [spectra.operator_norm(A, p) for p in (1, INF, 2)] == [6, 7, sqrt(15 + 5 * sqrt(5))]
    assert (spectra.named_norm(A, "fro"), spectra.named_norm(A, "nuc")) == (sqrt(30), sqrt(50))
    assert spectra.weighted_norm((1, 2), ((2, 1), (1, 3))) == sqrt(18)
    assert spectra.norm((), INF) == 0


def test_matrix_powers():
    assert spectra.matrix_power(((1, 1), (1, 0)), 10) == ((89, 55), (55, 34))
    assert spectra.matrix_power(((1, 1), (0, 1)), -(10**30)) == ((1, -(10**30)), (0, 1))
    for A in (((2, 1), (1, 3)), ((2, 1, 0), (1, 3, 1), (0, 1, 5)), ((1, 1), (1, 1)), ((exp(1), 1), (1, 1))):
        root = spectra.matrix_power(A, fmpq(1, 2))
        assert multiply_matrices(root, root) == A
        assert is_close(spectra.named_norm(root, "fro"), mp.sqrt(to_mp(la.trace(A))))
    with pytest.raises(UndecidedError, match="too large"):
        spectra.matrix_power(((1, 1), (1, 0)), 10**12)


def test_constructors():
    context = Context(oracle=None)
    assert la.identity(context, 2) == la.diag(context, (1, 1)) == ((1, 0), (0, 1))
    assert la.outer(context, (1, 2), (3, 4, 5)) == ((3, 4, 5), (6, 8, 10))
    assert la.kron(context, ((1, 2),), ((1, 0), (0, 3))) == ((1, 0, 2, 0), (0, 3, 0, 6))
    assert la.diagonal(((1, 2, 3), (4, 5, 6))) == (1, 5)
    with pytest.raises(UndecidedError, match="limit"):
        la.identity(context, 10**9)


def test_the_empty_matrix():
    assert (la.det(()), la.rank(()), la.inverse(()), la.is_pd(()), la.trace(())) == (1, 0, (), True, 0)
    assert la.pseudo_inverse(((), ())) == ()
    assert spectra.singular_values(((), ())) == spectra.eigenvalues(()) == spectra.matrix_power((), 3) == ()
    assert spectra.weighted_norm((), ()) == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: la.det(((1, 2),)),
        lambda: la.trace(((1, 2),)),
        lambda: la.det(((INF,),)),
        lambda: la.solve(((1,),), (1, 2)),
        lambda: spectra.eigenvalues(((0, 1), (0, 0))),
        lambda: spectra.norm((1,), fmpq(1, 2)),
        lambda: spectra.operator_norm(((1,),), 3),
        lambda: spectra.named_norm(((1,),), "frobenius"),
        lambda: spectra.weighted_norm((1,), ((-1,),)),
        lambda: spectra.matrix_power(((-1,),), fmpq(1, 2)),
        lambda: spectra.matrix_power(((0,),), fmpq(-1, 2)),
    ],
)
def test_unmet_preconditions_are_undefined(call):
    with pytest.raises(UndefinedError):
        call()

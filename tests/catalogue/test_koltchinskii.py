"""The estimator against mpmath's SVD and its optimality certificate, and the statements on random data."""

import random

import pytest
from flint import fmpq

from exactcheck.catalogue.koltchinskii import soft_threshold_svd, svd_coefficients
from exactcheck.language.vocabulary.linear_algebra import add_to_diagonal, multiply_matrices, rank, transpose
from exactcheck.language.vocabulary.spectra import operator_norm
from exactcheck.numbers import ceil, sqrt
from tests.support.reals import is_close, mp, to_mp
from tests.support.statements import verify_entry

ROTATION = [[fmpq(3, 5), fmpq(-4, 5)], [fmpq(4, 5), fmpq(3, 5)]]


def draw_matrix(rng, rows, columns, size=3):
    return [[fmpq(rng.randint(-size, size)) for _ in range(columns)] for _ in range(rows)]


def duplicate_block(A):
    """A block matrix with each singular value of A twice."""
    zeros = [fmpq(0)] * len(A[0])
    return [[*row, *zeros] for row in A] + [[*zeros, *row] for row in A]


def make_observation(X):
    positions = [[j, k] for j in range(len(X)) for k in range(len(X[0]))]
    return {"idx": positions, "y": [X[j][k] for j, k in positions]}


def test_the_estimator_agrees_with_a_numerical_svd():
    rng = random.Random(0)
    matrices = [draw_matrix(rng, rng.randint(1, 4), rng.randint(1, 4)) for _ in range(30)]
    for X in [
        *matrices,
        duplicate_block(draw_matrix(rng, 2, 2)),
        duplicate_block(draw_matrix(rng, 3, 3)),
        ROTATION,
    ]:
        threshold = rng.choice([fmpq(1, 2), 1, 2, sqrt(2)])
        U, S, V = mp.svd_r(mp.matrix(to_mp(X)))
        shrunk = [max(s - to_mp(threshold), 0) for s in S]
        estimate = soft_threshold_svd(X, threshold)
        assert is_close(estimate["matrix"], (U * mp.diag(shrunk) * V).tolist())
        assert is_close(estimate["values"], [s for s in shrunk if s > 1e-40])
        assert estimate["rank"] == len(estimate["values"])


def test_the_estimator_has_its_rank_and_optimality_certificate_exactly():
    rng = random.Random(1)
    for _ in range(12):
        X, threshold = draw_matrix(rng, 2, rng.randint(1, 3)), rng.randint(1, 3)
        estimate = soft_threshold_svd(X, threshold)
        pairs = [list(zip(*rows, strict=True)) for rows in zip(X, estimate["matrix"], strict=True)]
        assert rank(estimate["matrix"]) == estimate["rank"]
        assert operator_norm([[x - a for x, a in row] for row in pairs], 2) <= threshold
        assert sum((x - a) * a for row in pairs for x, a in row) == threshold * sum(estimate["values"])


def test_coefficients_agree_with_a_numerical_svd():
    rng = random.Random(2)
    for _ in range(15):
        X, B = draw_matrix(rng, 3, 4, size=9), draw_matrix(rng, 3, 4)
        U, _, V = mp.svd_r(mp.matrix(to_mp(X)))
        inner = U.T * mp.matrix(to_mp(B)) * V.T
        assert is_close(svd_coefficients(X, B), [inner[k, k] for k in range(3)])


def test_coefficients_take_the_worst_svd_of_a_repeated_value():
    rng = random.Random(3)
    for X in (
        duplicate_block(draw_matrix(rng, 2, 2, size=9)),
        duplicate_block(draw_matrix(rng, 3, 3, size=9)),
    ):
        B = draw_matrix(rng, len(X), len(X))
        U, _, V = mp.svd_r(mp.matrix(to_mp(X)))
        inner = U.T * mp.matrix(to_mp(B)) * V.T
        blocks = [inner[k : k + 2, k : k + 2] for k in range(0, len(X), 2)]
        worst = [sorted(mp.eigsy((C + C.T) / 2, eigvals_only=True), key=abs, reverse=True) for C in blocks]
        assert is_close(svd_coefficients(X, B), [c for pair in worst for c in pair])


def draw_instance(rng):
    m1, m2, inner = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 2)
    A0 = multiply_matrices(draw_matrix(rng, m1, inner), draw_matrix(rng, inner, m2, size=20))
    noise = draw_matrix(rng, m1, m2, size=1)
    X = [[a + e for a, e in zip(*rows, strict=True)] for rows in zip(A0, noise, strict=True)]
    lam = fmpq(2 * max(ceil(operator_norm(noise, 2)), 1), m1 * m2)
    data = {"m1": m1, "m2": m2, **make_observation(X), "lam": lam}
    return data, {"A0": A0, "delta": rng.choice(["1/10", "1/3"]), "B": rng.choice([A0, X, noise])}


@pytest.mark.parametrize(
    ("name", "more"),
    [
        *[(name, ["A0", "delta"]) for name in ("theorem_8", "perturbation", "eq_5_1", "eq_5_2", "eq_5_3")],
        ("rank_count", []),
        ("projector_residual", []),
        ("projector_noise", ["A0"]),
        ("eq_3_2", ["B"]),
    ],
)
def test_true_on_random_instances(name, more):
    rng, verdicts = random.Random(name), []
    for _ in range(15):
        data, extra = draw_instance(rng)
        verdicts.append(
            verify_entry(f"koltchinskii.{name}", data | {key: extra[key] for key in more}).verdict
        )
    assert set(verdicts) <= {"holds", "vacuous"}
    assert verdicts.count("holds") >= 8


@pytest.mark.parametrize("size", [3, 8])
def test_equalities_with_singular_values_of_high_degree(size):
    factor = draw_matrix(random.Random(size), size, size)
    A0 = add_to_diagonal(multiply_matrices(factor, transpose(factor)), 3)
    instance = {"A0": A0, **make_observation(add_to_diagonal(A0, 1)), "lam": fmpq(2, size**2), "delta": "1/3"}
    theorem = verify_entry("koltchinskii.theorem_8", instance)
    assert (theorem.verdict, theorem.values["gap"]) == ("holds", True)
    assert theorem.values["error_sq"] == theorem.values["error_bound"] == fmpq(size, 4)
    weyl = verify_entry("koltchinskii.perturbation", instance)
    assert (weyl.verdict, weyl.values["shift"]) == ("holds", 1)

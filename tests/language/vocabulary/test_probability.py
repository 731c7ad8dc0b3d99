import random
from collections import defaultdict
from itertools import product
from math import prod

import mpmath
import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import probability as p
from exactcheck.numbers import INF, divide, sqrt
from tests.support.instances import generate_distribution
from tests.support.reals import is_close, to_mpf

HALF = fmpq(1, 2)


@pytest.fixture
def context():
    return Context(oracle=None)


def compute_pushforward(n, distribution, statistic):
    """The law of a statistic, from every sequence of draws."""
    law = defaultdict(fmpq)
    for draws in product(range(len(distribution)), repeat=n):
        if mass := prod(distribution[draw] for draw in draws):
            law[statistic(draws)] += mass
    return sorted(law.items())


@pytest.mark.parametrize("seed", range(30))
def test_laws_agree_with_listing_every_sequence(context, seed):
    rng = random.Random(seed)
    n, size = rng.randint(0, 4), rng.randint(1, 4)
    distribution = generate_distribution(rng, size)
    values = tuple(fmpq(rng.randint(-3, 3), rng.choice([1, 1, 1, 2, 97])) for _ in range(size))
    counts = compute_pushforward(n, distribution, lambda draws: tuple(map(draws.count, range(size))))
    assert list(p.count_vectors(context, n, distribution)) == counts
    assert list(p.samples(context, n, distribution)) == compute_pushforward(n, distribution, tuple)
    sums = compute_pushforward(n, distribution, lambda draws: sum(values[draw] for draw in draws))
    assert list(p.sum_law(context, n, distribution, values)) == sums


def test_a_long_convolution_has_the_right_moments(context):
    distribution, values = (HALF, fmpq(1, 3), fmpq(1, 6)), (fmpq(1, 2), fmpq(-1), fmpq(0))
    sums, masses = zip(*p.sum_law(context, 300, distribution, values), strict=True)
    assert sum(x * mass for x, mass in zip(sums, masses, strict=True)) == 300 * fmpq(-1, 12)
    assert p.variance(masses, sums) == 300 * (fmpq(11, 24) - fmpq(1, 144))


def test_rows_of_a_count_table_are_independent(context):
    law = dict(p.count_tables(context, 2, ((HALF, HALF), (0, 1), (fmpq(1, 3), fmpq(2, 3)))))
    assert len(law) == 9
    assert law[(1, 1), (0, 2), (2, 0)] == fmpq(1, 18)
    assert sum(law.values()) == 1


def test_probabilities_may_be_irrational(context):
    root = divide(1, sqrt(2))
    assert dict(p.count_vectors(context, 2, (root, 1 - root)))[1, 1] == sqrt(2) - 1


def test_a_certain_outcome_consumes_no_budget(context):
    assert p.count_vectors(context, 10**12, (0, 1)) == (((0, 10**12), 1),)


@pytest.mark.parametrize(
    "call",
    [
        lambda context: p.count_vectors(context, 10**9, (HALF, HALF)),
        lambda context: p.count_vectors(context, 10**6, (HALF, HALF)),
        lambda context: p.count_vectors(context, 2, (fmpq(1, 1900),) * 1900),
        lambda context: p.count_tables(context, 100, ((HALF, HALF),) * 8),
        lambda context: p.samples(context, 100, (HALF, HALF)),
        lambda context: p.samples(context, 10**12, (1,)),
        lambda context: p.sum_law(context, 10**6, (HALF, HALF), (fmpq(0), fmpq(1))),
    ],
)
def test_large_enumerations_are_refused_before_they_start(context, call):
    with pytest.raises(UndecidedError, match="--max-size"):
        call(context)


@pytest.mark.parametrize("bad", [(), (HALF,), (2, -1), (INF, 0)])
def test_a_vector_that_is_not_a_distribution_is_undefined(context, bad):
    for call in (
        lambda: p.count_vectors(context, 1, bad),
        lambda: p.entropy(bad),
        lambda: p.variance(bad, bad),
    ):
        with pytest.raises(UndefinedError):
            call()


def test_lengths_must_agree():
    with pytest.raises(UndefinedError, match="lengths 1 and 2"):
        p.total_variation((1,), (1, 0))


def test_a_constant_has_no_variance():
    assert p.variance((0, 1), (sqrt(3), sqrt(1 + sqrt(2)))) == 0


def test_quantiles_are_closed_on_the_left():
    law = ((3, fmpq(1, 4)), (1, HALF), (2, 0), (1, fmpq(1, 4)))
    assert [p.quantile(law, level) for level in (fmpq(1, 9), fmpq(3, 4), fmpq(4, 5), 1)] == [1, 1, 3, 3]
    with pytest.raises(UndefinedError):
        p.quantile(law, 0)


@pytest.mark.parametrize("seed", range(20))
def test_distances_agree_with_mpmath(seed):
    rng = random.Random(seed)
    first, second = generate_distribution(rng, 3), generate_distribution(rng, 3)
    with mpmath.workprec(300):
        pairs = [(to_mpf(a), to_mpf(b)) for a, b in zip(first, second, strict=True)]
        expected = {
            p.total_variation: sum(max(a - b, 0) for a, b in pairs),
            p.hellinger_squared: sum((mpmath.sqrt(a) - mpmath.sqrt(b)) ** 2 for a, b in pairs),
            lambda a, _: p.entropy(a): -sum(a * mpmath.log(a) for a, _ in pairs if a),
        }
        if any(a and not b for a, b in pairs):
            assert p.kl_divergence(first, second) == p.chi_squared(first, second) == INF
        else:
            expected[p.kl_divergence] = sum(a * mpmath.log(a / b) for a, b in pairs if a)
            expected[p.chi_squared] = sum((a - b) ** 2 / b for a, b in pairs if b)
        for distance, value in expected.items():
            assert is_close(distance(first, second), value)

"""Finite probability: exact laws of samples, and distances between distributions.

A distribution is a vector of probabilities on 0, 1, ... A law is a list of pairs (outcome, probability),
without the outcomes of probability 0, so an expectation reads `sum(p * f(x) for x, p in law)`.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from math import prod

from flint import fmpq, fmpz_poly

from exactcheck import numbers
from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.vocabulary.arithmetic import binomial, lcm
from exactcheck.language.vocabulary.lists import count_combinations
from exactcheck.numbers import INF, Number, Real, divide, format_short, log, power, sum_numbers

type Vector = tuple[Number, ...]
type Counts = tuple[int, ...]
type Law[Outcome] = tuple[tuple[Outcome, Number], ...]

#: An outcome with its probability is charged as one item for each block of this many bits.
BLOCK_BITS = 512
_ENTRY_BITS = 64


def require_distribution(probabilities: Sequence[Number], description: str = "the distribution") -> None:
    """Raise UndefinedError unless the entries are nonnegative and sum to 1."""
    for index, probability in enumerate(probabilities):
        if probability < 0:
            raise UndefinedError(f"entry {index} of {description} is {format_short(probability)}, below 0")
    mass = sum_numbers(probabilities)
    if mass != 1:
        raise UndefinedError(f"{description} sums to {format_short(mass)}, not 1")


def _pair_with_distribution(distribution: Vector, other: Vector) -> list[tuple[Number, Number]]:
    require_distribution(distribution)
    if len(distribution) != len(other):
        raise UndefinedError(f"the lengths {len(distribution)} and {len(other)} differ")
    return list(zip(distribution, other, strict=True))


def _pair_distributions(first: Vector, second: Vector) -> list[tuple[Number, Number]]:
    require_distribution(second)
    return _pair_with_distribution(first, second)


def _find_support(distribution: Vector) -> list[int]:
    require_distribution(distribution)
    return [index for index, probability in enumerate(distribution) if probability != 0]


def _compute_common_denominator(distribution: Vector) -> int:
    return lcm(tuple({int(probability.q) for probability in distribution if isinstance(probability, fmpq)}))


def _count_blocks(n: int, distribution: Vector) -> int:
    """Count the blocks that store the probability of one sample of `n` draws."""
    # Irrational probabilities have no denominator, but their multinomial coefficients are as long.
    base = max(_compute_common_denominator(distribution), sum(isinstance(p, Real) for p in distribution))
    return 1 + n * (base - 1).bit_length() // BLOCK_BITS


def measure_count_tables(n: int, rows: Sequence[Vector]) -> tuple[int, int]:
    """Return the number of count tables for `n` draws from each row, and the blocks per probability."""
    tables = count_combinations(binomial(n + len(_find_support(row)) - 1, n) for row in rows)
    return tables, 1 + sum(_count_blocks(n, row) - 1 for row in rows)


def check_law_size(context: Context, size: int, blocks: int, description: str, entries: int = 0) -> None:
    """Check the limits on a law with `size` outcomes, each with `entries` entries and `blocks` blocks."""
    context.check_size_limit(size, description)
    blocks += entries * _ENTRY_BITS // BLOCK_BITS
    context.check_size_limit(size * blocks, f"blocks of {BLOCK_BITS} bits in {size:,} {description}")


def _generate_compositions(n: int, parts: int) -> Iterator[tuple[Counts, int]]:
    """Yield the compositions of `n` into `parts`, in lexicographic order, with multinomial coefficients."""
    stack: list[tuple[Counts, int, int]] = [((), n, 1)]
    while stack:
        head, remaining, coefficient = stack.pop()
        if remaining == 0 or len(head) == parts - 1:
            yield head + (0,) * (parts - 1 - len(head)) + (remaining,), coefficient
            continue
        for count in range(remaining, -1, -1):
            stack.append(((*head, count), remaining - count, coefficient))
            coefficient = coefficient * count // (remaining - count + 1)


@function("count_vectors(n: nat, p: vector) -> list[(list[nat], real)]")
def count_vectors(context: Context, n: int, distribution: Vector) -> Law[Counts]:
    """The multinomial law: each vector of counts that `n` independent draws from the distribution `p` can
    give, with its exact probability. An expectation is `sum(q * f(c) for c, q in count_vectors(n, p))`.
    """
    support = _find_support(distribution)
    size, blocks = measure_count_tables(n, [distribution])
    check_law_size(context, size, blocks, "count vectors", len(distribution))
    # With the denominators cleared, each probability is reduced once and not after every factor.
    denominator = _compute_common_denominator(distribution)
    scale = power(denominator, n)
    weights = [distribution[index] * denominator for index in support]
    powers: list[dict[int, Number]] = [{} for _ in support]
    law = []
    compositions = _generate_compositions(n, len(support))
    for parts, coefficient in context.iterate_within_limit(compositions, size, "count vectors"):
        counts = [0] * len(distribution)
        weight: Number = coefficient
        for index, count, base, cached_powers in zip(support, parts, weights, powers, strict=True):
            if count:
                if count not in cached_powers:
                    cached_powers[count] = power(base, count)
                counts[index] = count
                weight = weight * cached_powers[count]
        law.append((tuple(counts), divide(weight, scale)))
    return tuple(law)


def _multiply_laws[T](context: Context, laws: Sequence[Law[T]], description: str) -> Law[tuple[T, ...]]:
    choices = context.iterate_within_limit(product(*laws), prod(map(len, laws)), description)
    return tuple((tuple(outcome for outcome, _ in pairs), prod(p for _, p in pairs)) for pairs in choices)


@function(
    "count_tables(n: nat, rows: list[vector]) -> list[(list[list[nat]], real)]",
    definition="[([c for c, q in draws], prod(q for c, q in draws))"
    " for draws in product([count_vectors(n, p) for p in rows])]",
)
def count_tables(context: Context, n: int, rows: tuple[Vector, ...]) -> Law[tuple[Counts, ...]]:
    """Each table of counts that `n` independent draws from every distribution in `rows` can give, with its
    exact probability: the data of a generative model.
    """
    check_law_size(context, *measure_count_tables(n, rows), "count tables", len(rows))
    return _multiply_laws(context, [count_vectors(context, n, row) for row in rows], "count tables")


@function(
    "samples(n: nat, p: vector) -> list[(list[nat], real)]",
    definition="[(xs, prod(p[x] for x in xs))"
    " for xs in sequences([i for i in range(len(p)) if p[i] != 0], n)]",
)
def samples(context: Context, n: int, distribution: Vector) -> Law[Counts]:
    """Each sequence of `n` independent draws from the distribution `p`, with its exact probability. Where
    the order of the draws does not matter, `count_vectors` is far shorter.
    """
    law = tuple((index, distribution[index]) for index in _find_support(distribution))
    context.check_size_limit(n, "draws in a sample")
    check_law_size(context, count_combinations([len(law)] * n), _count_blocks(n, distribution), "samples", n)
    return _multiply_laws(context, [law] * n, "samples")


@function("sum_law(n: nat, p: rational_vector, values: rational_vector) -> list[(real, real)]")
def sum_law(
    context: Context, n: int, distribution: tuple[fmpq, ...], values: tuple[fmpq, ...]
) -> Law[Number]:
    """The law of the sum of `values[i]` over `n` independent draws `i` from the distribution `p`: pairs
    (sum, probability), in increasing order of the sum.
    """
    masses: dict[fmpq, fmpq] = {}
    _pair_with_distribution(distribution, values)
    for index in _find_support(distribution):
        masses[values[index]] = masses.get(values[index], fmpq(0)) + distribution[index]
    points = sorted(masses)
    merged = tuple(masses[point] for point in points)
    step = reduce(fmpq.gcd, (point - points[0] for point in points), fmpq(0))
    lattice_indices = [int((point - points[0]) / step) if step else 0 for point in points]
    size, (tables, blocks) = n * lattice_indices[-1] + 1, measure_count_tables(n, [merged])
    if tables <= size:
        sums: dict[fmpq, Number] = {}
        for counts, probability in count_vectors(context, n, merged):
            value = sum((count * point for count, point in zip(counts, points, strict=True)), fmpq(0))
            sums[value] = sums.get(value, 0) + probability
        return tuple((value, sums[value]) for value in sorted(sums))
    # On a short lattice the convolution is a power of the generating polynomial.
    check_law_size(context, size, blocks, "possible sums")
    denominator = _compute_common_denominator(merged)
    generating = fmpz_poly()
    for lattice_index, mass in zip(lattice_indices, merged, strict=True):
        generating[lattice_index] = (mass * denominator).p
    scale = denominator**n
    weights = context.iterate_within_limit(enumerate((generating**n).coeffs()), size, "possible sums")
    return tuple((n * points[0] + k * step, fmpq(weight, scale)) for k, weight in weights if weight)


@function(
    "variance(p: vector, values: vector) -> real", definition="p @ [(x - p @ values) ** 2 for x in values]"
)
def variance(distribution: Vector, values: Vector) -> Number:
    """The variance of `values[i]` when `i` is drawn from the distribution `p`. The mean is `p @ values`."""
    (_, origin), *rest = [(p, value) for p, value in _pair_with_distribution(distribution, values) if p != 0]
    # Measured from one of its own values, a constant variable has variance exactly 0 with no zero test.
    offsets = [(p, value - origin) for p, value in rest]
    mean = sum_numbers(p * offset for p, offset in offsets)
    return sum_numbers(p * offset * offset for p, offset in offsets) - mean * mean


@function(
    "quantile(law: list[(real, real)], level: real) -> real",
    definition="min(x for x, p in law if sum(q for y, q in law if y <= x) >= level)",
)
def quantile(law: Law[Number], level: Number) -> Number:
    """The least outcome `x` of a list of pairs (outcome, probability) such that the probability of an outcome
    at most `x` is at least `level`, for `level` in (0, 1].
    """
    require_distribution([probability for _, probability in law])
    if not 0 < level <= 1:
        raise UndefinedError(f"the level of a quantile is in (0, 1], not {format_short(level)}")
    *lower, (largest, _) = sorted(law, key=lambda pair: pair[0])
    mass: Number = 0
    for outcome, probability in lower:
        mass = mass + probability
        if mass >= level:
            return outcome
    return largest


@function("total_variation(p: vector, q: vector) -> real", definition="sum(abs(p - q)) / 2")
def total_variation(first: Vector, second: Vector) -> Number:
    """The total variation distance between two distributions: half the l1 distance, in [0, 1]."""
    return divide(sum_numbers(numbers.absolute(p - q) for p, q in _pair_distributions(first, second)), 2)


@function(
    "hellinger_squared(p: vector, q: vector) -> real",
    definition="2 - 2 * sum(sqrt(x * y) for x, y in zip(p, q))",
)
def hellinger_squared(first: Vector, second: Vector) -> Number:
    """The squared Hellinger distance, the sum of (sqrt(p[i]) - sqrt(q[i]))^2, with no factor 1/2."""
    return 2 - 2 * sum_numbers(numbers.sqrt(p * q) for p, q in _pair_distributions(first, second))


@function(
    "kl_divergence(p: vector, q: vector) -> real",
    definition="sum(inf if y == 0 else x * log(x / y) for x, y in zip(p, q) if x != 0)",
)
def kl_divergence(first: Vector, second: Vector) -> Number:
    """The Kullback-Leibler divergence, the sum of p[i] log(p[i] / q[i]) over the support of `p`, in nats. It
    is `inf` if `q` vanishes somewhere on that support.
    """
    pairs = [(p, q) for p, q in _pair_distributions(first, second) if p != 0]
    if any(q == 0 for _, q in pairs):
        return INF
    return sum_numbers(p * log(divide(p, q)) for p, q in pairs)


@function(
    "chi_squared(p: vector, q: vector) -> real",
    definition="sum(inf if y == 0 else (x - y) ** 2 / y for x, y in zip(p, q) if x != y)",
)
def chi_squared(first: Vector, second: Vector) -> Number:
    """The chi-squared divergence, the sum of (p[i] - q[i])^2 / q[i]. It is `inf` if `q` vanishes somewhere on
    the support of `p`.
    """
    pairs = [(p, q) for p, q in _pair_distributions(first, second) if p != 0]
    if any(q == 0 for _, q in pairs):
        return INF
    return sum_numbers(divide(p * p, q) for p, q in pairs) - 1


@function("entropy(p: vector) -> real", definition="-sum(x * log(x) for x in p if x != 0)")
def entropy(distribution: Vector) -> Number:
    """The Shannon entropy of a distribution, in nats."""
    return -sum_numbers(distribution[i] * log(distribution[i]) for i in _find_support(distribution))

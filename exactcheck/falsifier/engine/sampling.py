"""Random numbers, sizes and distributions.

Most false statements fail at a tie, and independent random numbers never tie. So each candidate is sampled
under one profile: a few numbers, and one denominator. This is swarm testing (Groce et al., ISSTA 2012).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb
from random import Random
from typing import Any

from flint import fmpq

from exactcheck.falsifier.engine.ranges import Range, list_simple_rationals

#: The pairs of an outcome and its nonzero probability.
type SparseDistribution = tuple[tuple[int, fmpq], ...]


def parse_rationals(text: str) -> tuple[fmpq, ...]:
    return tuple(map(fmpq, text.split()))


_SMALL_POOLS = [
    parse_rationals(pool)
    for pool in ("0 1", "0 1", "0 1/2 1", "0 1 -1", "0 1 -1", "0 1 2", "0 0 0 1 -1", "0 1 -1 2 -2 1/2 -1/2")
]
_FRACTIONS = parse_rationals("1/2 1/2 1/2 1/2 1/3 2/3 1/4 3/4 1/10 9/10 9/10 1/100 99/100")
_SIZES = (1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 5)
_DENOMINATORS = (1, 1, 1, 2, 2, 2, 2, 3, 4, 4, 6, 10, 100)
#: Not the object `rationals.ZERO` to which edits clamp: repair locates a slot by the identity of its value.
ZERO_WEIGHT = fmpq(0)
_ROTATION_PROBABILITY = 0.15
_MAX_CACHED_DISTRIBUTIONS, _MAX_CACHED_WIDTH = 200, 4


@dataclass(frozen=True)
class SamplingProfile:
    #: The typical length of a list, or number of nodes of a structure.
    size: int = 1
    #: The maximum number of branches at a node of a structure.
    max_branches: int = 1
    numbers: tuple[fmpq, ...] = parse_rationals("0")
    #: Of all probabilities.
    denominator: int = 1
    #: The probability that a part repeats an earlier one.
    repeat_probability: float = 0.0
    #: The maximum bit length of an integer that is not a size.
    integer_bits: int = 1
    #: If nonzero, structures and square matrices are circulant, and repeated lists rotate by this offset.
    rotation: int = 0
    #: The probability that a variable is zero or empty, which satisfies most hypotheses.
    zero_probability: float = 0.0


ZERO_PROFILE = SamplingProfile(size=0)


def sample_profile(rng: Random, exploration_level: float, literals: Sequence[fmpq] = ()) -> SamplingProfile:
    """A higher `exploration_level`, from 0 to 1, makes large sizes and numbers more likely."""
    size = rng.choice(_SIZES)
    if rng.random() < exploration_level / 8:
        size = rng.randint(4, rng.choice((6, 8, 12, 24)))
    elif exploration_level < 0.2:
        size = min(size, 3)
    if rng.random() < _ROTATION_PROBABILITY:
        size, denominator = rng.choice((2, 3, 3, 3, 4)), rng.choice((1, 1, 1, 2, 4))
        return SamplingProfile(size, 2, rng.choice(_SMALL_POOLS), denominator, 0.9, 2, rng.choice((1, -1)))
    is_wide = exploration_level > 0 and rng.random() < 0.2 + exploration_level / 3
    return SamplingProfile(
        size,
        max_branches=rng.choice((1, 2, 2, 2, 2, 3)),
        numbers=_sample_wide_pool(rng, literals) if is_wide else rng.choice(_SMALL_POOLS),
        denominator=rng.choice(_DENOMINATORS if exploration_level else (1, 1, 2)),
        repeat_probability=rng.choice((0, 0, 0, 0.2, 0.6, 0.9)),
        integer_bits=rng.choice((2, 3, 4, 5, 7, 10, 14) if is_wide else (1, 2, 2)),
        zero_probability=rng.choice((0, 0, 0, 0.2, 0.5)),
    )


def _sample_wide_pool(rng: Random, literals: Sequence[fmpq]) -> tuple[fmpq, ...]:
    count = rng.choice((3, 5, 12))
    match rng.randrange(5 if literals else 4):
        case 0:
            pool = [fmpq(rng.randint(0, 9)) for _ in range(count)]
        case 1:
            pool = [abs(x) for x in rng.choices(list_simple_rationals()[: rng.choice((30, 200))], k=count)]
        case 2:
            digits = rng.choice((1, 2, 3, 6))
            pool = [fmpq(10) ** rng.randint(-digits, digits) * rng.choice((1, 1, 2, 5)) for _ in range(count)]
            pool += parse_rationals("0 1")
        case 3:
            pool = [fmpq(rng.randint(0, 20), 20) for _ in range(count)]
        case _:
            near = [(x, x, x + 1, x - 1, 2 * x, x / 2, x * x, 1 / x) for x in rng.choices(literals, k=count)]
            pool = [*map(rng.choice, near), *parse_rationals("0 1")]
    return tuple(pool) if rng.random() < 0.4 else (*pool, *(-x for x in pool))


def sample_number(rng: Random, profile: SamplingProfile, bounds: Range) -> Any:
    low, high = bounds.low, bounds.high
    if bounds.infinities and rng.random() < 0.1:
        return rng.choice(bounds.infinities)
    if bounds.is_integer:
        return _sample_integer(rng, profile, bounds)
    x = rng.choice(profile.numbers)
    if (low is None and high is None) or (bounds.contains(x) and rng.random() < 0.85):
        return x + 0  # A new object, so that repair can match an operand's value to its slot by identity.
    if low is None or high is None:
        return bounds.clamp(low + (abs(x) or 1) if high is None else high - (abs(x) or 1))
    fraction = rng.randrange(2) if rng.random() < 0.25 and bounds.low_closed else rng.choice(_FRACTIONS)
    return bounds.clamp(low + (high - low) * fraction)


def _sample_integer(rng: Random, profile: SamplingProfile, bounds: Range) -> Any:
    low, high = bounds.low, bounds.high
    if low is not None and high is not None and (high - low < 8 or rng.random() < 0.3):
        return rng.choice((low, high)) if rng.random() < 0.1 else rng.randint(low, high)
    if rng.random() < 0.3 and (x := rng.choice(profile.numbers)).q == 1 and bounds.contains(x):
        return int(x.p)
    distance, origin = rng.randint(0, 2 ** rng.randint(1, profile.integer_bits)), bounds.clamp(0)
    choices = [x for x in (origin + distance, origin - distance) if bounds.contains(x)]
    return rng.choice(choices) if choices else origin


def sample_size(rng: Random, typical: int, bounds: Range) -> int:
    size = typical
    if rng.random() >= 0.6 and typical:
        size = rng.randint(0 if rng.random() < 0.2 else 1, typical)
    if bounds.high is not None and bounds.high - bounds.low < 12 and rng.random() < 0.25:
        size = rng.randint(bounds.low, bounds.high)
    elif size < bounds.low - 1:
        size += bounds.low - 1
    return int(bounds.clamp(size))


def sample_distribution(rng: Random, profile: SamplingProfile, width: int) -> tuple[fmpq, ...]:
    weights = dict(sample_sparse_distributions(rng, profile, width, 1)[0])
    return tuple([weights.get(outcome, ZERO_WEIGHT) for outcome in range(width)])


def sample_sparse_distributions(
    rng: Random, profile: SamplingProfile, width: int, count: int
) -> list[SparseDistribution]:
    if width <= _MAX_CACHED_WIDTH:
        return rng.choices(_list_distributions(width, profile.denominator), k=count)
    return [_sample_sparse(rng, width, profile.denominator) for _ in range(count)]


@lru_cache(maxsize=256)
def _list_distributions(width: int, denominator: int) -> tuple[SparseDistribution, ...]:
    """List all distributions if they are few, with point masses repeated; otherwise a fixed sample."""
    if denominator > 6 or comb(width + denominator - 1, denominator) > _MAX_CACHED_DISTRIBUTIONS:
        rng = Random(denominator)
        return tuple(_sample_sparse(rng, width, denominator) for _ in range(_MAX_CACHED_DISTRIBUTIONS))
    multisets = combinations_with_replacement(range(width), denominator)
    rows = [tuple((t, fmpq(k, denominator)) for t, k in Counter(units).items()) for units in multisets]
    point_masses = [row for row in rows if len(row) == 1]
    return (*rows, *point_masses * (len(rows) // (3 * width)))


def _sample_sparse(rng: Random, width: int, denominator: int) -> SparseDistribution:
    count = min(denominator, width if rng.random() < 0.4 else rng.randint(1, width))
    support = rng.sample(range(width), count)
    cuts = range(1, count) if rng.random() < 0.3 else rng.sample(range(1, denominator), count - 1)
    ends = [0, *sorted(cuts), denominator]
    return tuple(sorted((t, fmpq(ends[i + 1] - ends[i], denominator)) for i, t in enumerate(support)))

"""The exact rewriting must keep every value, since a tie is concluded from it."""

import random
from contextlib import suppress

import pytest
from flint import arb, fmpq, fmpq_poly

from exactcheck.errors import UndefinedError
from exactcheck.numbers import (
    Real,
    absolute,
    compute_spectrum,
    divide,
    enclose,
    exp,
    find_real_roots,
    log,
    make_enclosed,
    power,
    sqrt,
    sum_numbers,
)
from exactcheck.numbers.computed import to_number
from exactcheck.numbers.graph import Maximum
from exactcheck.numbers.signs import simplify_graph
from exactcheck.numbers.tower import Budget, Tower

#: Shifts, dilations and reflections of a few polynomials, so that the roots are related in every known way.
ROOTS = [
    [root for root, _ in find_real_roots(fmpq_poly(coefficients)(fmpq_poly(inner)))]
    for coefficients in ([1, -3, 0, 1], [-1, -4, 0, 1], [1, 0, -10, 0, 1], [-1, -1, 0, 0, 1])
    for inner in ([0, 1], [1, -1], [3, 2])
]
ROOTS += [compute_spectrum([divide(1, c), -3, 0, 1]) for c in (sqrt(2), 1 - exp(1))]


def generate_expression(rng):
    """A few atoms are reused throughout, so that much cancels."""
    family = rng.choice(ROOTS)
    pool = [*(fmpq(rng.randint(-12, 12), rng.randint(1, 4)) for _ in range(3)), sqrt(rng.choice([2, 3, 6]))]
    pool += rng.choice([[], [exp(fmpq(1, 2)), log(6)], [*family, rng.choice(rng.choice(ROOTS))]])
    steps = [
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: a * b,
        lambda a, b: divide(a, b),
        lambda a, b: sqrt(a * a * absolute(b)),
        lambda a, b: power(absolute(a), fmpq(rng.randint(-4, 4), rng.randint(1, 3))),
        lambda a, b: log(absolute(a * b)),
        lambda a, b: exp(a) if absolute(a) < 20 else b,
        lambda a, b: sum_numbers(a * root * root + b * root for root in family),
        lambda a, b: (
            to_number(Maximum(None, a.node, b.node)) if isinstance(a, Real) and isinstance(b, Real) else a
        ),
    ]
    for _ in range(rng.randint(2, 7)):
        with suppress(UndefinedError):
            pool.append(rng.choice(steps)(rng.choice(pool[-3:]), rng.choice(pool)))
    return pool[-1]


@pytest.mark.parametrize("seed", range(4))
def test_rewriting_preserves_the_value(seed):
    rng, changed = random.Random(seed), 0
    for _ in range(60):
        x = generate_expression(rng)
        if isinstance(x, Real):
            rewritten = to_number(simplify_graph(x.node, Budget(500_000)))
            assert enclose(rewritten, 100).overlaps(enclose(x, 100)), x
            changed += repr(rewritten) != repr(x)
    assert changed > 10


@pytest.mark.parametrize("side", [1, -1])
def test_a_common_root_with_the_relation_does_not_imply_zero(side):
    # The relation of u has the roots v and -v, so u - v shares a root with it whichever of them u is.
    tower = Tower(8, Budget())
    wide = tower.generators[
        tower.adjoin_generator(make_enclosed(lambda bits: arb(0, 1), "wide").node)
    ].variable
    v = tower.generators[tower.adjoin_generator(sqrt(2).node, lambda v: v * v - 2)].variable
    u = tower.generators[tower.adjoin_generator((side * sqrt(2)).node, lambda u: u * u - 2)].variable
    assert tower.sign(u - v) == (0 if side > 0 else -1)
    assert tower._has_common_root(u - v, u * u - 2, tower.list_generators(u)[0], 0) == (side > 0)
    assert tower.sign(wide * (u + side * v)) is None

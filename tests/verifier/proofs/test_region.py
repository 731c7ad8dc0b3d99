"""Evident signs and cell decompositions, against brute force."""

import random
from itertools import pairwise, product
from math import prod

import pytest
from flint import fmpq, fmpq_poly

from exactcheck.numbers import find_real_roots
from exactcheck.prover.points import compute_sign_at, contains_point
from exactcheck.verifier.proofs.boxes import Interval
from exactcheck.verifier.proofs.cells import separate_roots
from exactcheck.verifier.proofs.signs import RELATIONS
from exactcheck.verifier.proofs.term_parser import parse_term
from exactcheck.verifier.proofs.terms import Generator
from tests.support.proofs import make_region

GRID = [fmpq(k, 2) for k in range(-4, 5)] + [fmpq(1, 100), fmpq(99, 100), fmpq(50)]
FACTORS = [
    "x",
    "y",
    "(x - 1)",
    "(y + 1)",
    "(x + y)",
    "(x*y - 1)",
    "(x^2 + y^2)",
    "(1 - x*y^2)",
    "(exp(x) - 1)",
    "exp(y)",
]


def test_evident_signs_include_every_sign_on_a_grid():
    rng, informative_count = random.Random(1), 0
    for _ in range(120):
        bounds = [
            f"{x} - {end} {rng.choice(ops)} 0"
            for x in "xy"
            for end, ops in ((0, ">≥"), (1, "<≤"))
            if rng.random() < 0.7
        ]
        other = f"{'*'.join(rng.sample(FACTORS, 2))} {rng.choice(list(RELATIONS))} 0"
        region = make_region(*(fact.replace("≥", ">=").replace("≤", "<=") for fact in bounds), other)
        points = [
            dict(zip(map(Generator, "xy"), xy, strict=True))
            for xy in rng.sample(list(product(GRID, GRID)), 40)
        ]
        inside = [point for point in points if contains_point(region, point)]
        for operator in ("*", " + ", " - ", "/"):
            term = parse_term(operator.join(rng.sample(FACTORS, 2)))
            assert {compute_sign_at(term, point) for point in inside} - {None} <= region.get_signs(term), (
                region.facts,
                term,
            )
            informative_count += len(region.get_signs(term)) < 3 and bool(inside)
    assert informative_count > 100


@pytest.mark.parametrize(
    ("facts", "text", "relation"),
    [
        (["g >= 0", "g - 1 < 0", "a >= 0", "a - 1 <= 0"], "1 - g*(1 - a)", ">"),
        (["g >= 0", "g - 1 <= 0", "a >= 0", "a - 1 <= 0"], "1 - g*(1 - a)", ">="),
        (["x >= 0", "y >= 0"], "x + y", ">="),
        (["x >= 0", "x != 0"], "x + y^2", ">"),
        (["x*y > 0", "x < 0"], "y", "<"),
        (["x - 1 > 0"], "log(x)", ">"),
        ([], "log(2) - 7/10", "<"),
    ],
)
def test_open_and_closed_endpoints_are_distinguished(facts, text, relation):
    assert make_region(*facts).get_signs(parse_term(text)) == RELATIONS[relation]


@pytest.mark.parametrize("seed", range(20))
def test_each_gap_between_separating_points_contains_one_root(seed):
    rng = random.Random(seed)
    polynomials = [fmpq_poly([rng.randint(-9, 9) for _ in range(rng.randint(2, 6))]) for _ in range(3)]
    polynomials += [
        fmpq_poly([0, 1]) ** 2,
        fmpq_poly([-1, 10**12]),
        fmpq_poly([-(10**40), 0, 1]),
        polynomials[0],
    ]
    roots = [root for root, _ in find_real_roots(prod(p for p in polynomials if p))]
    points = separate_roots(polynomials, Interval())
    assert all(a < root < b for (a, b), root in zip(pairwise(points), roots, strict=True))
    near = separate_roots(polynomials, Interval(fmpq(0), fmpq(1)))
    assert all(sum(a < root < b for root in roots) == 1 for a, b in pairwise(near))
    assert all(near[0] < root < near[-1] for root in roots if 0 <= root <= 1)

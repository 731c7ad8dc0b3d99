"""The two decision procedures among the rules, against z3."""

import random
from contextlib import suppress

import z3

from exactcheck.errors import CertificateError, UndecidedError
from exactcheck.verifier.proofs.region import UnknownSignError
from exactcheck.verifier.proofs.rules import derive_signs
from exactcheck.verifier.proofs.term_parser import parse_term
from tests.support.proofs import make_region


def make_random_polynomial(rng, names):
    def make_product():
        return "*".join([str(rng.randint(1, 3)), *rng.choices(names, k=rng.randint(0, 2))])

    text = f"{make_product()} - {make_product()} {rng.choice('+-')} {rng.choice(names)}"
    return rng.choice([text, text, f"({text})^2 + ({make_product()} - 1)^2 - {rng.choice(['0', '1/1000'])}"])


def convert_to_z3(term):
    products = (
        z3.Product(z3.RealVal(str(c)), *(z3.Real(g.text) for g, k in powers for _ in range(k)))
        for c, powers in term.monomials
    )
    return z3.Sum(z3.RealVal(0), *products)


def make_sign_constraint(term, signs):
    value = convert_to_z3(term)
    return z3.Or([(value < 0, value == 0, value > 0)[sign + 1] for sign in signs])


def count_excluded_signs(seed):
    """Count the signs that a random step excludes, each of which z3 must find impossible."""
    rng = random.Random(seed)
    names = rng.sample("xyz", rng.choice([1, 2, 2, 2, 3]))
    bounds = [
        f"{x} {end} {rng.choice(ops)} 0"
        for x in names
        for end, ops in ((f"+ {rng.randint(0, 2)}", [">", ">="]), ("- 1", ["<", "<="]))
    ]
    using = [make_random_polynomial(rng, names) for _ in range(rng.randint(0, 2))]
    facts = [f"{text} {rng.choice(['<', '>', '<', '>', '<=', '>=', '!=', '=='])} 0" for text in using]
    region, term = (
        make_region(*rng.sample(bounds, rng.randint(0, len(bounds))), *facts),
        parse_term(make_random_polynomial(rng, names)),
    )
    inside = [rng.choice(["0", "1/2"]) for _ in names]
    step = {"rule": "roots" if len(names) == 1 else "cells", "order": names, "inside": inside, "using": using}
    with suppress(CertificateError, UndecidedError, UnknownSignError):
        excluded = {-1, 0, 1} - derive_signs(region, term, step)
        solver = z3.SolverFor("QF_NRA")
        solver.set(timeout=5000)
        solver.add(
            make_sign_constraint(term, excluded), *(make_sign_constraint(*fact) for fact in region.facts)
        )
        assert solver.check() != z3.sat, (seed, term, region.facts, solver.model())
        return len(excluded & region.get_signs(term))
    return 0


def test_no_sign_that_occurs_is_excluded():
    assert sum(map(count_excluded_signs, range(150))) >= 20

"""No proof step, however it is chosen, shows a sign that the term does not have."""

import random
from collections import Counter
from functools import cache
from itertools import product

import mpmath
import pytest

from exactcheck.errors import CertificateError, UndecidedError
from exactcheck.verifier.proofs.region import UnknownSignError, build_region
from exactcheck.verifier.proofs.rules import derive_signs
from exactcheck.verifier.proofs.signs import RELATIONS
from exactcheck.verifier.proofs.term_parser import parse_term
from exactcheck.verifier.replay import check_certificate

#: The grid contains the endpoints, poles and roots of the terms below. A much smaller value is a rounded 0.
GRID = list(product([-3, -1, -0.5, 0, 0.25, 0.5, 1, 1.5, 2, 4], repeat=2))
NEGLIGIBLE = 1e-25
EVALUATE = {"rule": "evaluate"}
EVIDENT = {"rule": "evident"}
RULES = [
    "evident",
    "enclosure",
    "roots",
    "cells",
    "split",
    "sum",
    "apply",
    "tangent",
    "substitute",
    "monotone",
]
TANGENTS = ["exp(x) - x - 1", "x - 1 - log(x)", "exp(x) - x - 2"]
CONSTANTS = ["0", "1", "-1", "2", "1/2", "4"]
LINEAR = ["x", "y", "x - 1", "y - 1", "x + 1", "y - 2", "2*x - 1", "4 - y", "2 - x", "x - y", "x + y - 1"]
POLYNOMIALS = [*LINEAR, "x*y - 1", "x^2 - y", "x^2 + y^2 - 1", "y - y^2", "4*x - x^2", "x^2 - 2", "x^3 - x"]


def _get_sign(value):
    return 0 if abs(value) < NEGLIGIBLE else 1 if value > 0 else -1


def _evaluate_term(term, point):
    """Evaluate in mpmath. Raises `ArithmeticError` where the term is not defined."""
    total = mpmath.mpf(0)
    for coefficient, powers in term.monomials:
        monomial = mpmath.mpf(int(coefficient.p)) / int(coefficient.q)
        total += monomial * mpmath.fprod(_evaluate_generator(g, point) ** k for g, k in powers)
    if term.is_polynomial:
        return total
    den = _evaluate_term(term.denominator, point)
    return total / (den if _get_sign(den) else 0)


def _evaluate_generator(generator, point):
    if generator.kind is None:
        return mpmath.mpf(point["xy".index(generator.text)])
    argument = _evaluate_term(generator.argument, point)
    if _get_sign(argument) < {"exp": -1, "sqrt": 0, "log": 1}[generator.kind]:
        raise ArithmeticError
    return getattr(mpmath, generator.kind)(argument if _get_sign(argument) else 0)


@cache
def compute_sign_at(term, point):
    try:
        with mpmath.workdps(60):
            return _get_sign(_evaluate_term(term, point))
    except ArithmeticError:
        return None


def make_random_term(rng, pool):
    def make_part():
        inner = rng.choice(pool)
        return f"{rng.choice(['', '', '', '', '', '', 'sqrt', 'log', 'exp'])}({inner})"

    shape = rng.choice(["{}", "{} + {}", "{} - {}", "{} * {}", "{} / {}", "{}^2 + {}", "1/{} - {}"])
    return shape.format(make_part(), rng.choice([make_part(), f"({rng.choice(CONSTANTS[1:])})"]))


def make_random_step(rng, pool, depth):
    def make_substep():
        return make_random_step(rng, pool, depth - 1) if depth else EVIDENT

    def sample_items(items, max_count):
        return rng.sample(items, rng.randint(0, max_count))

    x, other = rng.sample("xy", 2)
    anchors = [*CONSTANTS, other]
    renamings = [("u^2", f"sqrt({x})"), ("1/u", f"1/{x}"), ("exp(u)", f"log({x})"), ("1 - u", f"1 - {x}")]
    value, definition = rng.choice([*renamings, (other, other), (f"u + {other}", f"{x} - {other}")])
    cut = rng.choice([["<", ">="], ["<=", ">"], ["==", "!="], ["<", ">"], ["<", "==", ">"]])
    rule = rng.choice(RULES)
    fields = {
        "roots": lambda: {"using": sample_items(pool, 2)},
        "cells": lambda: {
            "order": [x, other],
            "inside": rng.sample(CONSTANTS, 2),
            "using": sample_items(pool, 2),
        },
        "split": lambda: {"on": rng.choice(pool), "cases": {relation: make_substep() for relation in cut}},
        "tangent": lambda: {"at": rng.choice(["x", "x - 1", "log(x)"])},
        "sum": lambda: {"parts": [{"factors": rng.choices(pool, k=2)}], "rest": make_substep()},
        "apply": lambda: {
            "function": rng.choice(["square", "log", "exp"]),
            "left": rng.choice(pool + CONSTANTS),
            "then": make_substep(),
        },
        "substitute": lambda: {
            "variable": x,
            "value": value,
            "where": {"u": definition},
            "then": make_substep(),
        },
        "monotone": lambda: {
            "variable": x,
            "from": rng.choice(anchors),
            "within": sample_items(anchors, 1),
            "upwards": rng.random() < 0.5,
            "start": make_substep(),
            "slope": make_substep(),
        },
    }
    return {"rule": rule} | fields.get(rule, dict)()


def check_random_steps(seed, count):
    """Count, for each rule, the steps that excluded a sign on a region that contains grid points."""
    rng, informative_counts = random.Random(seed), Counter()
    for _ in range(count):
        pool = rng.choice([POLYNOMIALS, POLYNOMIALS, [text for text in POLYNOMIALS if "y" not in text]])
        # The facts are drawn to hold at one point, so that the region is not empty.
        inside, texts = (
            rng.choice(GRID),
            [*rng.sample(LINEAR, rng.randint(1, 7)), make_random_term(rng, pool)],
        )
        facts = [
            (
                term,
                rng.choice([signs for signs in RELATIONS.values() if compute_sign_at(term, inside) in signs]),
            )
            for term in map(parse_term, texts)
            if compute_sign_at(term, inside) is not None
        ]
        region = build_region(facts)
        points = [p for p in GRID if all(compute_sign_at(term, p) in signs for term, signs in facts)]
        term = parse_term(rng.choice(TANGENTS) if rng.random() < 0.1 else make_random_term(rng, pool))
        actual = {compute_sign_at(term, point) for point in points} - {None}
        for _ in range(8):
            step = make_random_step(rng, pool, 1)
            try:
                derived = derive_signs(region, term, step)
            except CertificateError, UnknownSignError, UndecidedError:
                continue
            assert actual <= derived, (facts, term, step)
            informative_counts[step["rule"]] += bool(actual) and len(derived) < 3
    return informative_counts


def test_random_steps_show_only_true_signs():
    informative_counts = check_random_steps(0, 250)
    assert all(informative_counts[rule] for rule in RULES)


def make_split(term, outside, inside, proof):
    return {"rule": "split", "on": term, "cases": {outside: EVALUATE, inside: proof}}


def make_have(term, relation, proof):
    return {"rule": "have", "lemmas": [{"term": term, "is": relation, "proof": proof}], "then": EVALUATE}


def make_interval_proof(x, low, high, proof):
    """Return a proof that applies `proof` on the open interval (low, high)."""
    return make_split(f"{x} - ({low})", "<=", ">", make_split(f"{x} - ({high})", ">=", "<", proof))


def make_proof_certificate(variables, claim, proof):
    statement = {"given": variables, "claim": {"it": claim}}
    empty = {"drop": [], "instance": {}, "values": {}, "witnesses": []}
    return {"format": 1, "statement": statement, "verdict": "proved", "proof": proof, **empty}


@pytest.mark.parametrize("order", [["x", "y"], ["y", "x"]])
def test_order_of_a_decomposition_does_not_swap_the_variables(order):
    def make_certificate(term):
        cells = {"rule": "cells", "order": order, "inside": ["1/2", "1/2"], "using": []}
        proof = make_interval_proof("x", 0, 1, make_interval_proof("y", 0, 4, make_have(term, ">=", cells)))
        return make_proof_certificate({"x": "real in (0, 1)", "y": "real in (0, 4)"}, f"{term} >= 0", proof)

    assert check_certificate(make_certificate("4*y - y^2 + x - x^2")).verdict == "proved"
    with pytest.raises(CertificateError):
        check_certificate(make_certificate("4*x - x^2 + y - y^2"))


def make_monotone(anchor):
    fields = {"variable": "x", "from": anchor, "within": ["2"], "upwards": True}
    return {"rule": "monotone", "start": EVIDENT, "slope": EVIDENT, **fields}


@pytest.mark.parametrize(
    ("claim", "proof"),
    [
        pytest.param(
            "x != 0", {"rule": "split", "on": "x", "cases": {"<": EVALUATE, ">": EVALUATE}}, id="gap"
        ),
        pytest.param("x != 0", make_split("1/x^2", "<=", ">", EVALUATE), id="split-at-a-pole"),
        pytest.param("x >= 0", make_have("sqrt(x)", ">=", EVIDENT), id="undefined-lemma"),
        pytest.param("x/x == 1", EVALUATE, id="cancelled-pole"),
        pytest.param("x > 0", make_split("x", ">", "<=", {"rule": "empty"}), id="not-empty"),
        pytest.param(
            "x == 0 or -1/x > 0",
            make_split("x", "==", "!=", make_have("-1/x", ">", make_monotone("-1"))),
            id="monotone-across-a-pole",
        ),
        pytest.param(
            "x >= 1",
            make_have("x - 1", ">=", {"rule": "apply", "function": "square", "left": "x", "then": EVIDENT}),
            id="square-of-a-negative",
        ),
        pytest.param(
            "x >= 0",
            make_have("x", ">=", {"rule": "substitute", "variable": "x", "value": "u^2", "then": EVIDENT}),
            id="unequal-substitute",
        ),
    ],
)
def test_forged_proofs_of_false_claims_are_rejected(claim, proof):
    with pytest.raises(CertificateError):
        check_certificate(
            make_proof_certificate({"x": "real in (-1, 2)"}, claim, make_interval_proof("x", -1, 2, proof))
        )

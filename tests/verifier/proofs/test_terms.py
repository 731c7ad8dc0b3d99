"""Terms and their normal forms, against mpmath."""

import random

import mpmath
import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError
from exactcheck.verifier.proofs.elementary import require_defined, substitute_terms
from exactcheck.verifier.proofs.region import UnknownSignError
from exactcheck.verifier.proofs.term_parser import parse_term
from exactcheck.verifier.proofs.terms import Generator, differentiate
from tests.support.proofs import make_region

X, Y = Generator("x"), Generator("y")
#: Here 0 < x < 1 < y.
REGION = make_region("x > 0", "x - 1 < 0", "y - 1 > 0")
POSITIVE_PARTS = ["x", "y", "(1 - x)", "(y - x)", "(x*y + 2)", "12", "(y - 1)^3", "x^2", "(x - 1)^2"]


def evaluate_term(term, point):
    if not term.is_polynomial:
        return evaluate_term(term.numerator, point) / evaluate_term(term.denominator, point)
    bases = {
        g: getattr(mpmath, g.kind)(evaluate_term(g.argument, point)) if g.kind else point[g]
        for g in term.generators
    }
    return sum(
        int(c.p) * mpmath.fprod(bases[g] ** k for g, k in powers) / int(c.q) for c, powers in term.monomials
    )


def make_random_text(rng, depth):
    first, second = rng.sample(POSITIVE_PARTS, 2)
    if depth == 0:
        return rng.choice(
            [
                f"sqrt({first}*{second})",
                f"log({first}/{second})",
                f"exp({first}/2 - {second})",
                f"exp(x/{first})",
                first,
            ]
        )
    left, right = make_random_text(rng, depth - 1), make_random_text(rng, depth - 1)
    return rng.choice(
        [f"({left} - {right})", f"{left}*{right}", f"({left})^2/{first}", f"exp(3*log({first})/2)*{left}"]
    )


@pytest.mark.parametrize("seed", range(25))
def test_normal_forms_and_derivatives_agree_with_mpmath(seed):
    term = parse_term(make_random_text(random.Random(seed), 2))
    normal = substitute_terms(REGION, term, {})
    assert parse_term(normal.text) == normal
    with mpmath.workdps(60):
        x, y = mpmath.mpf(3) / 7, mpmath.mpf(11) / 9
        assert mpmath.almosteq(
            evaluate_term(normal, {X: x, Y: y}), evaluate_term(term, {X: x, Y: y}), 1e-40, 1e-40
        )
        slope = mpmath.diff(lambda t: evaluate_term(term, {X: t, Y: y}), x)
        assert mpmath.almosteq(evaluate_term(differentiate(normal, X), {X: x, Y: y}), slope, 1e-25, 1e-25)


@pytest.mark.parametrize(
    "text",
    [
        "log(x*y^2/6) - log(x) - 2*log(y) + log(2) + log(3)",
        "sqrt(8*(x - 1)^2) - 2*sqrt(2)*(1 - x)",
        "exp(2*x + log(y)) - y*exp(x)^2",
        "log(sqrt(x)*exp(y)) - log(x)/2 - y",
        "(sqrt(x) - sqrt(y))*(sqrt(x) + sqrt(y)) - x + y",
    ],
)
def test_identities_are_formal(text):
    assert substitute_terms(REGION, parse_term(text), {}).is_zero


def test_substitution_is_simultaneous():
    swapped = substitute_terms(REGION, parse_term("x^2 - 3*y"), {X: parse_term("y"), Y: parse_term("x")})
    assert swapped == parse_term("y^2 - 3*x")


@pytest.mark.parametrize(
    "text", ["1/(x - 1/2)", "log(x - 1/2)", "sqrt(x - 1/2)", "exp(1/(y - 2))", "log(log(y))"]
)
def test_term_that_is_undefined_somewhere_is_refused(text):
    with pytest.raises(UnknownSignError):
        require_defined(make_region("x > 0", "y - 1 >= 0"), parse_term(text))


@pytest.mark.parametrize("text", ["", "x +", "(x", "x y", "2^x", "sin(x)", "sqrt(1/x)", "x^-1", "1.5", "x)"])
def test_malformed_text_is_refused(text):
    with pytest.raises(ValueError):
        parse_term(text)


@pytest.mark.parametrize("text", ["x^100000", "(9^999)^999999", "(a + b + c + d + e + f + g + h)^60"])
def test_huge_term_is_refused_before_it_is_built(text):
    with pytest.raises(UndecidedError):
        parse_term(text)


def test_long_integers_are_parsed():
    assert parse_term("1" + "0" * 5000).rational == fmpq(10) ** 5000

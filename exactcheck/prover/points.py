"""Evaluate terms at rational points."""

from collections.abc import Callable, Mapping
from math import prod

from flint import arb, fmpq

from exactcheck import numbers
from exactcheck.errors import UndecidedError
from exactcheck.numbers import Number, divide, power, sum_numbers, use_precision
from exactcheck.verifier.proofs.elementary import substitute_terms
from exactcheck.verifier.proofs.region import Region, UnknownSignError
from exactcheck.verifier.proofs.signs import Signs
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, make_constant

type Point = Mapping[Generator, fmpq]

PRECISION = 320
_MAX_EXPONENT = 10_000


def is_algebraic(term: SymbolicTerm) -> bool:
    """Return whether the variables occur under no atom but square roots."""
    return all(
        g.argument is None or not g.argument.variables or (g.kind == "sqrt" and is_algebraic(g.argument))
        for g in term.generators
    )


def has_atoms(term: SymbolicTerm) -> bool:
    return any(g.kind for g in term.generators)


def evaluate_generators[T](
    term: SymbolicTerm, point: Mapping[Generator, T], library: object, evaluate: Callable[[SymbolicTerm], T]
) -> dict[Generator, T]:
    """Evaluate the generators of `term`, with the `sqrt`, `exp` and `log` of `library` for its atoms."""
    return {
        g: getattr(library, g.kind)(evaluate(g.argument)) if g.kind and g.argument else point[g]
        for g in term.generators
    }


def enclose_at(term: SymbolicTerm, point: Point) -> arb:
    """Return an enclosure of the value, which is not finite if `term` is undefined at `point`."""
    with use_precision(PRECISION):
        balls = {x: arb(point[x]) for x in term.generators if x.kind is None}
        values = evaluate_generators(term, balls, arb, lambda argument: enclose_at(argument, point))
        result = arb(0)
        for coefficient, powers in term.monomials:
            monomial = arb(coefficient)
            for generator, exponent in powers:
                for _ in range(exponent):
                    monomial *= values[generator]
            result += monomial
        return result if term.is_polynomial else result / enclose_at(term.denominator, point)


def substitute_point(term: SymbolicTerm, point: Point) -> SymbolicTerm | None:
    """Return the value as a term without variables, or None if it is not shown to be defined."""
    if not has_atoms(term):
        values = [point[g] for g in term.generators]
        if not values:
            return term
        den = term.den(*values)
        return make_constant(term.num(*values) / den) if den else None
    try:
        return substitute_terms(Region(), term, {x: make_constant(point[x]) for x in term.variables})
    except UnknownSignError, UndecidedError:
        return None


def approximate_at(term: SymbolicTerm, point: Point) -> fmpq | None:
    """Return the value if it is rational, and otherwise a close rational."""
    value = substitute_point(term, point)
    if value is None or value.rational is not None:
        return None if value is None else value.rational
    ball = enclose_at(value, {})
    with use_precision(PRECISION // 2):
        usable = ball.is_finite() and abs(abs(ball).log()) < _MAX_EXPONENT
        return (+ball).mid().fmpq() if usable else None


def compute_sign_at(term: SymbolicTerm, point: Point, *, zero_matters: bool = True) -> int | None:
    """Return the exact sign, or None if it is undefined or undecided. Confirming a zero is slower."""
    if has_atoms(term):
        ball = enclose_at(term, point)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
        if not zero_matters:
            return None
    value = substitute_point(term, point)
    signs = () if value is None else Region().get_signs(value)
    return min(signs) if len(signs) == 1 else None


def evaluate_at(term: SymbolicTerm, point: Mapping[Generator, Number]) -> Number:
    """Return the value at any real point. Raises as the functions of `numbers` do."""
    values = evaluate_generators(term, point, numbers, lambda argument: evaluate_at(argument, point))
    num = sum_numbers(prod((power(values[g], k) for g, k in powers), start=c) for c, powers in term.monomials)
    return num if term.is_polynomial else divide(num, evaluate_at(term.denominator, point))


def contains_point(region: Region, point: Point) -> bool:
    """Return whether `point` is shown to satisfy each fact whose variables it assigns."""
    facts = (fact for fact in reversed(region.facts) if fact[0].variables <= point.keys())
    return all(compute_sign_at(term, point, zero_matters=0 in signs) in signs for term, signs in facts)


def has_sign_at(region: Region, term: SymbolicTerm, signs: Signs, point: Point) -> bool:
    """Return whether `point` is shown to lie in `region` and to give `term` one of `signs`."""
    return compute_sign_at(term, point, zero_matters=0 in signs) in signs and contains_point(region, point)


def collect_variables(region: Region, *terms: SymbolicTerm) -> list[Generator]:
    return sorted({x for term in (*terms, *(term for term, _ in region.facts)) for x in term.variables})

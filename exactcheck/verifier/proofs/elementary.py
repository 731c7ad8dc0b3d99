"""Partial operations on terms. Each requires its result to be evidently defined on the whole region.

Atoms are kept in a normal form, so that identities such as log(x*y) = log(x) + log(y) are formal.
"""

from collections.abc import Iterator, Mapping, Set

from flint import fmpq, fmpz

from exactcheck.verifier.proofs import terms
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm

type Substitution = Mapping[Generator, SymbolicTerm]

#: exp(k*u) is written as a power of exp(u) up to this k.
_MAX_EXP_POWER = 64
_TRIAL_DIVISION_BITS = 16


def require_defined(region: Region, term: SymbolicTerm, smooth_in: Set[Generator] = frozenset()) -> None:
    """Require `term` to be defined on the whole region, and differentiable in the variables `smooth_in`."""
    for generator in term.generators:
        if (argument := generator.argument) is not None:
            require_defined(region, argument, smooth_in)
            if generator.kind != "exp":
                may_vanish = generator.kind == "sqrt" and not argument.variables & smooth_in
                region.require_signs(argument, NONNEGATIVE if may_vanish else POSITIVE)
    if not term.is_polynomial:
        region.require_signs(term.denominator, NONZERO)


def take_abs(region: Region, term: SymbolicTerm) -> SymbolicTerm:
    if region.get_signs(term) <= NONPOSITIVE:
        return -term
    return term if region.decide_sign(term, NONNEGATIVE) else -term


def take_sqrt(region: Region, term: SymbolicTerm) -> SymbolicTerm:
    """sqrt(u) = sqrt(|u|) is the product of the square roots of the magnitudes of the factors of u."""
    region.require_signs(term, NONNEGATIVE)
    if term.is_zero:
        return term
    parts = []
    for factor, exponent in _iter_factor_powers(term):
        magnitude = factor if exponent % 4 == 0 else take_abs(region, factor)
        parts += [magnitude ** (exponent // 2), _take_factor_sqrt(magnitude) if exponent % 2 else terms.ONE]
    return terms.multiply_terms(parts)


def _take_factor_sqrt(factor: SymbolicTerm) -> SymbolicTerm:
    value, inner = factor.rational, _get_atom_argument("exp", factor)
    if value is not None and value.p.is_square():
        return terms.make_constant(int(value.p.isqrt()))
    return terms.make_atom("sqrt", factor) if inner is None else _take_monomial_exp(fmpq(1, 2), inner)


def take_log(region: Region, term: SymbolicTerm) -> SymbolicTerm:
    """log(u) = log(|u|) is the sum of the logarithms of the magnitudes of the factors of u."""
    region.require_signs(term, POSITIVE)
    logs = (_take_factor_log(region, take_abs(region, f)) * k for f, k in _iter_factor_powers(term))
    return terms.add_terms(logs)


def _take_factor_log(region: Region, factor: SymbolicTerm) -> SymbolicTerm:
    if (inner := _get_atom_argument("sqrt", factor)) is not None:
        return take_log(region, inner) / 2
    return _get_atom_argument("exp", factor) or terms.make_atom("log", factor)


def take_exp(region: Region, term: SymbolicTerm) -> SymbolicTerm:
    """exp of a polynomial is the product over its monomials, and exp(k*log(u)/2) is a power of sqrt(u)."""
    if not term.is_polynomial:
        scale = term.factors[0]
        return _take_monomial_exp(scale, term / scale)
    parts = []
    for scale, powers in term.monomials:
        monomial = terms.multiply_terms(generator.term**k for generator, k in powers)
        inner = _get_atom_argument("log", monomial)
        if inner is not None and scale.q <= 2 and abs(scale) <= _MAX_EXP_POWER:
            parts.append((inner if scale.q == 1 else take_sqrt(region, inner)) ** int(scale.p))
        else:
            parts.append(_take_monomial_exp(scale, monomial))
    return terms.multiply_terms(parts)


def _take_monomial_exp(scale: fmpq, monomial: SymbolicTerm) -> SymbolicTerm:
    power = int(scale.p) if abs(scale.p) <= _MAX_EXP_POWER else 1 if scale > 0 else -1
    return terms.make_atom("exp", monomial * scale / power) ** power


_FUNCTIONS = {"sqrt": take_sqrt, "exp": take_exp, "log": take_log}


def substitute_terms(region: Region, term: SymbolicTerm, values: Substitution) -> SymbolicTerm:
    """Replace variables by `values`, and check every partial operation in `term` again."""
    if not term.is_polynomial:
        num, den = (substitute_terms(region, part, values) for part in (term.numerator, term.denominator))
        region.require_signs(den, NONZERO)
        return num / den
    images = {
        g: values.get(g, g.term)
        if g.kind is None or g.argument is None
        else _FUNCTIONS[g.kind](region, substitute_terms(region, g.argument, values))
        for g in term.generators
    }
    return _compose_polynomial(term, images)


def _compose_polynomial(term: SymbolicTerm, images: Substitution) -> SymbolicTerm:
    """Apply Horner's scheme to one generator after another."""
    changed = next((g for g in term.generators if images[g] != g.term), None)
    if changed is None:
        return term
    result = terms.make_constant(0)
    for coefficient in reversed(term.get_coefficients(changed)):
        result = result * images[changed] + _compose_polynomial(coefficient, images)
    return result


def _iter_factor_powers(term: SymbolicTerm) -> Iterator[tuple[SymbolicTerm, int]]:
    """Yield powers of integers and irreducible polynomials whose product is `term`, up to sign."""
    scale, factors = term.factors
    for integer, direction in ((abs(scale.p), 1), (scale.q, -1)):
        for base, exponent in fmpz(integer).factor_smooth(_TRIAL_DIVISION_BITS, 0):
            yield terms.make_constant(int(base)), direction * int(exponent)
    yield from factors


def _get_atom_argument(kind: str, term: SymbolicTerm) -> SymbolicTerm | None:
    """Return u if `term` is exactly kind(u)."""
    return next((g.argument for g in term.generators if g.kind == kind and g.term == term), None)

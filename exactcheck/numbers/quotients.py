"""Quotients of polynomials in a tower. The value of a denominator is never 0."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from flint import fmpq

from exactcheck.numbers.tower import Polynomial, Tower

_KEY_COST: Final = 20
_RATIONALISED_TERMS: Final = 8
_RATIONALISED_GENERATORS: Final = 4


class Quotient(NamedTuple):
    """`numer / denom`, with `denom` monic."""

    numer: Polynomial
    denom: Polynomial


def make_constant(tower: Tower, c: fmpq | int) -> Quotient:
    """Return the rational `c` as a quotient."""
    return Quotient(tower.ring.constant(c), tower.one)


def reduce_quotient(tower: Tower, numer: Polynomial, denom: Polynomial) -> Quotient:
    """Cancel the common factors of `numer / denom`. They divide `denom`, so their value is nonzero."""
    if denom.is_one():
        return Quotient(numer, denom)
    common = tower.find_common_factor(numer, denom)
    common = common * (denom.leading_coefficient() / common.leading_coefficient())
    return Quotient(numer / common, denom / common)


def add(tower: Tower, terms: Iterable[Quotient]) -> Quotient:
    """The sum of one or more terms. Those with the same denominator are added first."""
    groups: dict[str, list[Quotient]] = {}
    for term in terms:
        tower.budget.consume_work(len(term.denom) * _KEY_COST)
        groups.setdefault(str(term.denom), []).append(term)
    return _add_pairwise(tower, [_add_pairwise(tower, group) for group in groups.values()])


def _add_pairwise(tower: Tower, level: list[Quotient]) -> Quotient:
    while len(level) > 1:
        odd = level[-1:] if len(level) % 2 else []
        level = [_add_two(tower, a, b) for a, b in zip(level[::2], level[1::2], strict=False)] + odd
    return level[0]


def _add_two(tower: Tower, a: Quotient, b: Quotient) -> Quotient:
    if a.denom == b.denom:
        tower.budget.consume_work((len(a.numer) + len(b.numer)) * tower.term_size)
        return reduce_quotient(tower, a.numer + b.numer, a.denom)
    common = tower.find_common_factor(a.denom, b.denom)
    for_a, for_b = b.denom / common, a.denom / common
    numer = tower.multiply(a.numer, for_a) + tower.multiply(b.numer, for_b)
    return reduce_quotient(tower, numer, tower.multiply(a.denom, for_a))


def scale(c: fmpq, x: Quotient) -> Quotient:
    return Quotient(x.numer * c, x.denom)


def multiply(tower: Tower, factors: Iterable[Quotient]) -> Quotient:
    result = Quotient(tower.one, tower.one)
    for numer, denom in factors:
        numer, denom = tower.multiply(result.numer, numer), tower.multiply(result.denom, denom)
        result = reduce_quotient(tower, numer, denom)
    return result


def power(tower: Tower, x: Quotient, exponent: int) -> Quotient:
    """`x ** exponent`. The value of `x` is not 0 if the exponent is negative."""
    if exponent < 0:
        x = _rationalise_denominator(tower, x.denom, x.numer)
    if abs(exponent) == 1:
        return x
    return reduce_quotient(tower, tower.power(x.numer, abs(exponent)), tower.power(x.denom, abs(exponent)))


def _rationalise_denominator(tower: Tower, numer: Polynomial, denom: Polynomial) -> Quotient:
    """Move radicals out of a small denominator, so that equal numbers more often have one form."""
    for _ in range(_RATIONALISED_GENERATORS):
        conjugate = _find_conjugate(tower, denom) if len(denom) <= _RATIONALISED_TERMS else None
        # Under a reducible relation the conjugate of a nonzero number can be 0.
        if conjugate is None or not tower.get_enclosure_sign(conjugate):
            break
        numer, denom = tower.multiply(numer, conjugate), tower.multiply(denom, conjugate)
    return reduce_quotient(tower, numer, denom)


def _find_conjugate(tower: Tower, p: Polynomial) -> Polynomial | None:
    for index in tower.list_generators(p):
        generator = tower.generators[index]
        if generator.relation is None:
            continue
        parts = tower.collect_terms(p, (index,))
        if max(parts)[0] >= generator.degree:
            break
        if len(parts) == 1:
            [(exponent,)] = parts
            return generator.variable ** (generator.degree - exponent)
        if generator.degree == 2:
            return parts[0,] - parts[1,] * generator.variable
        break
    return None

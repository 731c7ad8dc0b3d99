"""Format regions and terms in the statement language, and terms in LaTeX."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from flint import fmpq
lazy import sympy

from exactcheck.language.trace import format_value
from exactcheck.numbers import INF, NEG_INF, Number, format_exact
from exactcheck.prover.constraints import get_constraints
from exactcheck.prover.points import collect_variables, evaluate_generators
from exactcheck.verifier.proofs.instances import SELECTOR_SUFFIX
from exactcheck.verifier.proofs.models import is_symbolic
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.signs import format_relation, negate_signs
from exactcheck.verifier.proofs.terms import SymbolicTerm, format_monomials


def format_interval(name: str, low: Number, high: Number, low_open: bool, high_open: bool) -> str:
    if (low == high) is True and not (low_open or high_open):
        return f"{name} == {format_exact(low)}"
    below = "" if low is NEG_INF else f"{format_exact(low)} {'<' if low_open else '<='} "
    above = "" if high is INF else f" {'<' if high_open else '<='} {format_exact(high)}"
    return f"{below}{name}{above}" if below or above else f"-inf < {name} < inf"


def format_conditions(region: Region, free: Mapping[str, object]) -> list[str]:
    """Return conditions whose conjunction is the region: the finite choices, the box, and the other facts."""
    texts = [text for name, value in free.items() for text in _format_choices(name, value)]
    variables = [x for x in collect_variables(region) if not x.text.endswith(SELECTOR_SUFFIX)]
    described = Region(bounds=region.get_box(variables))
    for x, side in described.bounds.items():
        if side.low is not NEG_INF or side.high is not INF:
            texts.append(format_interval(x.text, side.low, side.high, side.low_open, side.high_open))
    # The constraints are simpler than the facts, but omit some, such as a bound on an atom.
    constraints = dict.fromkeys(fact for x in variables for fact in get_constraints(region, x.term))
    for term, signs in (*constraints, *region.facts):
        if signs and term.variables <= {*variables} and not described.get_signs(term) <= signs:
            described = described.assume(term, signs)
            left, signs = (-term, negate_signs(signs)) if _has_leading_minus(term) else (term, signs)
            text = _format_sum(left) if left.is_polynomial else format_term(left)
            texts.append(f"{text} {format_relation(signs)} 0")
    return texts


def _format_choices(location: str, value: object) -> Iterator[str]:
    """Yield an equation for each part of a free value that is constant on the region."""
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _format_choices(f"{location}.{name}", part)
    elif isinstance(value, tuple) and all(type(part) is int for part in value):
        yield f"{location} == {list(value)}"
    elif isinstance(value, tuple):
        for index, part in enumerate(value):
            yield from _format_choices(f"{location}[{index}]", part)
    elif not is_symbolic(value):
        yield f"{location} == {format_value(value)}"


def format_region(region: Region, free: Mapping[str, object]) -> str:
    return " and ".join(format_conditions(region, free)) or "True"


def format_term(term: SymbolicTerm) -> str:
    """Format `term` as a product of its factors, each with its constant term first."""
    scale, factors = _orient_factors(term)
    if len(factors) == 1 and factors[0][1] == 1 and scale.q == 1:
        return _format_sum(term)

    def format_factors(number: int, side: int) -> list[str]:
        powers = [_format_power(f, k * side) for f, k in factors if k * side > 0]
        return [str(number)] * (number != 1) + powers

    above, below = format_factors(abs(int(scale.p)), 1), format_factors(int(scale.q), -1)
    text = "-" * (scale < 0) + ("*".join(above) or "1")
    return text if not below else f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"


def format_term_latex(term: SymbolicTerm) -> str:
    return str(sympy.latex(_convert_to_sympy(term), order="rev-lex", ln_notation=False))


def _convert_to_sympy(term: SymbolicTerm) -> Any:
    def convert_product(scale: fmpq, powers: Iterable[tuple[Any, int]]) -> Any:
        return sympy.Mul(sympy.Rational(int(scale.p), int(scale.q)), *(base**k for base, k in powers))

    def convert_sum(polynomial: SymbolicTerm) -> Any:
        variables = {x: sympy.Symbol(x.text) for x in polynomial.variables}
        bases = evaluate_generators(polynomial, variables, sympy, _convert_to_sympy)
        products = (convert_product(c, ((bases[g], k) for g, k in p)) for c, p in polynomial.monomials)
        return sympy.Add(*products)

    scale, factors = _orient_factors(term)
    return convert_product(scale, ((convert_sum(factor), k) for factor, k in factors))


def _orient_factors(term: SymbolicTerm) -> tuple[fmpq, list[tuple[SymbolicTerm, int]]]:
    scale, factors = term.factors
    flips = sum(k for f, k in factors if _has_leading_minus(f))
    return -scale if flips % 2 else scale, [(-f if _has_leading_minus(f) else f, k) for f, k in factors]


def _has_leading_minus(term: SymbolicTerm) -> bool:
    return bool(term.monomials[-1][0] < 0)


def _format_power(factor: SymbolicTerm, exponent: int) -> str:
    base = factor.text if len(factor.monomials) == 1 else f"({_format_sum(factor)})"
    return base if exponent == 1 else f"{base}^{exponent}"


def _format_sum(polynomial: SymbolicTerm) -> str:
    return format_monomials(reversed(polynomial.monomials))

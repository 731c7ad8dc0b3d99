"""Regions: the points that satisfy a list of sign conditions, and the signs that are evident on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from flint import fmpq

from exactcheck.verifier.proofs import signs as sign_sets
from exactcheck.verifier.proofs.boxes import Interval, compute_bernstein_signs, exceeds_bit_limit
from exactcheck.verifier.proofs.signs import Signs, get_rational_signs, multiply_signs
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm

type Fact = tuple[SymbolicTerm, Signs]
type _FactorSigns = Mapping[SymbolicTerm, Signs]

#: Facts about products are used by enumerating the signs of the factors, up to this many combinations.
_MAX_SIGN_PATTERNS = 729


class UnknownSignError(Exception):
    """It is not evident whether a term has one of certain signs. A lemma or a case split must come first."""

    def __init__(self, term: SymbolicTerm, signs: Signs) -> None:
        super().__init__(term, signs)
        self.term, self.signs = term, signs

    def __str__(self) -> str:
        return f"it is not evident that {self.term} {sign_sets.format_relation(self.signs)} 0"


@dataclass(frozen=True, eq=False)
class Region:
    """The points at which the term of each fact is defined and has one of the fact's signs.

    A method's result for a term is valid at each point of the region where that term is defined.
    """

    facts: tuple[Fact, ...] = ()
    #: What the facts imply about single irreducible polynomials, and about single generators.
    factor_signs: _FactorSigns = field(default_factory=dict)
    bounds: Mapping[Generator, Interval] = field(default_factory=dict)
    _factor_sign_cache: dict[SymbolicTerm, Signs] = field(default_factory=dict, init=False, repr=False)
    _sign_cache: dict[SymbolicTerm, Signs] = field(default_factory=dict, init=False, repr=False)
    _range_cache: dict[Generator, Interval] = field(default_factory=dict, init=False, repr=False)

    def assume(self, term: SymbolicTerm, signs: Signs) -> Region:
        """Return the part of this region where `term` has one of `signs`."""
        if (term, signs) in self.facts:
            return self
        facts = (*self.facts, (term, signs))
        factor_signs, bounds = dict(self.factor_signs), dict(self.bounds)
        related = _select_related_facts(facts, term)
        for factor in dict.fromkeys(f for other, _ in related for f, _ in other.factors[1]):
            known = factor_signs[factor] = self._infer_signs(factor, facts)
            if len(factor.generators) == 1 and factor.degree == 1:
                (generator,) = factor.generators
                offset, slope = (c.rational or fmpq(0) for c in factor.get_coefficients(generator))
                above = multiply_signs([(known, 1), (get_rational_signs(slope), 1)])
                bounds[generator] = bounds.get(generator, Interval()).restrict(-offset / slope, above)
        return Region(facts, factor_signs, bounds)

    def get_signs(self, term: SymbolicTerm) -> Signs:
        """Return the evident signs of `term`: those that the ranges and the facts allow its factors."""
        if term not in self._sign_cache:
            self._sign_cache[term] = self._infer_signs(term, self.facts)
        return self._sign_cache[term]

    @cached_property
    def is_empty(self) -> bool:
        """Whether the facts evidently contradict each other."""
        return any(not self.get_signs(term) for term, _ in reversed(self.facts))

    def drop_variable(self, x: Generator) -> Region:
        """Return the larger region of those facts in which `x` does not occur."""
        return build_region(fact for fact in self.facts if x not in fact[0].variables)

    def decide_sign(self, term: SymbolicTerm, signs: Signs) -> bool:
        """Return whether `term` has one of `signs`, or raise if the answer is not evident."""
        known = self.get_signs(term)
        if known <= signs or not known & signs:
            return known <= signs
        raise UnknownSignError(term, signs)

    def require_signs(self, term: SymbolicTerm, signs: Signs) -> None:
        if not self.get_signs(term) <= signs:
            raise UnknownSignError(term, signs)

    def get_range(self, generator: Generator) -> Interval:
        if generator not in self._range_cache:
            side, argument = self.bounds.get(generator, Interval()), generator.argument
            if generator.kind is not None and argument is not None:
                image = self.enclose(argument).enclose_image(generator.kind)
                for end, signs in ((image.low, sign_sets.NONNEGATIVE), (image.high, sign_sets.NONPOSITIVE)):
                    side = side.restrict(end, signs) if isinstance(end, fmpq) else side
                # The functions increase strictly, and sqrt(0) = 0, exp(0) = 1, log(1) = 0.
                signs = self._multiply_factors(argument - 1 if generator.kind == "log" else argument)
                if generator.kind == "exp":
                    side = side.restrict(fmpq(0), sign_sets.POSITIVE).restrict(fmpq(1), signs)
                else:
                    allowed = signs & sign_sets.NONNEGATIVE if generator.kind == "sqrt" else signs
                    side = side.restrict(fmpq(0), allowed)
            self._range_cache[generator] = side
        return self._range_cache[generator]

    def get_box(self, generators: Iterable[Generator]) -> dict[Generator, Interval]:
        return {generator: self.get_range(generator) for generator in generators}

    def enclose(self, term: SymbolicTerm) -> Interval:
        """Evaluate `term` in interval arithmetic on the ranges of its generators."""
        degrees = [int(degree) for degree in term.num.degrees()]
        if exceeds_bit_limit(len(term.num), degrees, list(self.get_box(term.generators).values())):
            return Interval()
        result = Interval(fmpq(0), fmpq(0))
        for coefficient, powers in term.monomials:
            monomial = Interval(coefficient, coefficient)
            for generator, exponent in powers:
                monomial *= self.get_range(generator) ** exponent
            result += monomial
        return result if term.is_polynomial else result * self.enclose(term.denominator).enclose_reciprocal()

    def _infer_signs(self, term: SymbolicTerm, facts: tuple[Fact, ...]) -> Signs:
        factors = [factor for factor, _ in term.factors[1]]
        related = _select_related_facts(facts, term)
        choices = [self._get_factor_signs(factor) for factor in factors]
        if not related or 3 ** sum(len(signs) > 1 for signs in choices) > _MAX_SIGN_PATTERNS:
            return self._multiply_factors(term).intersection(*(signs for t, signs in facts if t == term))
        result = sign_sets.NO_SIGNS
        for pattern in product(*choices):
            chosen = {factor: frozenset({sign}) for factor, sign in zip(factors, pattern, strict=True)}
            if all(self._multiply_factors(other, chosen) & signs for other, signs in related):
                result |= self._multiply_factors(term, chosen)
        return result

    def _multiply_factors(self, term: SymbolicTerm, chosen: _FactorSigns = frozendict()) -> Signs:
        """Multiply the signs of the factors of `term`, preferring those in `chosen`."""
        scale, factors = term.factors
        powers = [(chosen[f] if f in chosen else self._get_factor_signs(f), k) for f, k in factors]
        return multiply_signs([(get_rational_signs(scale), 1), *powers])

    def _get_factor_signs(self, factor: SymbolicTerm) -> Signs:
        """Return the signs of an irreducible polynomial, as if its generators varied independently."""
        if factor not in self._factor_sign_cache:
            signs = self.factor_signs.get(factor, sign_sets.ANY)
            if len(signs) > 1:
                box = self.get_box(factor.generators)
                sides = {generator: side.signs for generator, side in box.items()}
                signs &= sign_sets.add_signs(
                    multiply_signs([(get_rational_signs(c), 1), *((sides[g], k) for g, k in powers)])
                    for c, powers in factor.monomials
                )
                if len(signs) > 1:
                    signs &= compute_bernstein_signs(factor.num, list(box.values()))
                if len(signs) > 1:
                    signs &= self.enclose(factor).signs
            self._factor_sign_cache[factor] = signs
        return self._factor_sign_cache[factor]


def _select_related_facts(facts: tuple[Fact, ...], term: SymbolicTerm) -> list[Fact]:
    return [fact for fact in facts if not term.factor_set.isdisjoint(fact[0].factor_set)]


def build_region(facts: Iterable[Fact]) -> Region:
    region = Region()
    for term, signs in facts:
        region = region.assume(term, signs)
    return region


def make_bound_facts(generator: Generator, side: Interval) -> list[Fact]:
    ends = ((side.low, side.low_open, 1), (side.high, side.high_open, -1))
    return [
        ((generator.term - end) * direction, sign_sets.POSITIVE if excluded else sign_sets.NONNEGATIVE)
        for end, excluded, direction in ends
        if isinstance(end, fmpq)
    ]

"""Terms: rational functions over Q in variables and in the atoms sqrt(u), exp(u) and log(u).

A term is *defined* at a point if its denominator is not zero there and each atom's argument is defined and in
the atom's domain. The arithmetic here is formal. It preserves values wherever the operands are defined and
the divisor is not zero; the caller must ensure that (see `elementary`).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from math import comb, prod
from typing import Literal

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactcheck.errors import UndecidedError

MAX_DEGREE = 1_000
MAX_MONOMIALS = 5_000
#: A product is tried if it cannot have more monomials than this.
_MAX_POSSIBLE_MONOMIALS = 200_000
MAX_COEFFICIENT_BITS = 1_000_000

type AtomKind = Literal["sqrt", "exp", "log"]
type Monomial = tuple[fmpq, tuple[tuple[Generator, int], ...]]
type Quotient = tuple[fmpq_mpoly, fmpq_mpoly]
type Operand = SymbolicTerm | fmpq | int
#: A constant, and powers of irreducible polynomials.
type Factorisation = tuple[fmpq, tuple[tuple[SymbolicTerm, int], ...]]


@dataclass(frozen=True, order=True)
class Generator:
    """A variable or an atom, identified by its text. The argument of a square root is a polynomial."""

    text: str
    kind: AtomKind | None = field(default=None, compare=False)
    argument: SymbolicTerm | None = field(default=None, compare=False, repr=False)

    @cached_property
    def term(self) -> SymbolicTerm:
        ring = _get_ring(1)
        return SymbolicTerm((self,), ring.gen(0), ring.constant(1))


@dataclass(frozen=True, eq=False, repr=False)
class SymbolicTerm:
    """A fraction in lowest terms, with a monic denominator and no square root to a power above 1.

    `generators` are those that occur, sorted, so that equal fractions have equal texts.
    """

    generators: tuple[Generator, ...]
    #: `numerator` and `denominator` as polynomials in all of `generators`.
    num: fmpq_mpoly
    den: fmpq_mpoly

    @cached_property
    def text(self) -> str:
        parts = (self.num,) if self.is_polynomial else (self.num, self.den)
        texts = [format_monomials(_iter_monomials(self.generators, part)) for part in parts]
        return texts[0] if self.is_polynomial else f"({texts[0]})/({texts[1]})"

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SymbolicTerm) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def is_zero(self) -> bool:
        return self.num.is_zero()

    @property
    def is_polynomial(self) -> bool:
        return self.den.is_one()

    @property
    def rational(self) -> fmpq | None:
        """The value, if this is a rational constant."""
        if self.generators:
            return None
        return fmpq(0) if self.is_zero else self.num.leading_coefficient()

    @property
    def degree(self) -> int:
        """The total degree of the numerator."""
        return int(self.num.total_degree())

    @cached_property
    def numerator(self) -> SymbolicTerm:
        return self if self.is_polynomial else make_polynomial(self.generators, self.num)

    @cached_property
    def denominator(self) -> SymbolicTerm:
        return make_polynomial(self.generators, self.den)

    @cached_property
    def variables(self) -> frozenset[Generator]:
        """The variables that occur, also inside atoms."""
        return frozenset(x for g in self.generators for x in (g.argument.variables if g.argument else (g,)))

    @cached_property
    def monomials(self) -> tuple[Monomial, ...]:
        """The numerator's coefficients, each with its powers of generators."""
        return tuple(_iter_monomials(self.generators, self.num))

    @cached_property
    def factors(self) -> Factorisation:
        return _factor_term(self)

    @cached_property
    def factor_set(self) -> frozenset[SymbolicTerm]:
        return frozenset(factor for factor, _ in self.factors[1])

    def get_coefficients(self, generator: Generator) -> list[SymbolicTerm]:
        """Return the numerator's coefficients in `generator`, the constant one first."""
        if generator not in self.generators:
            return [self.numerator]
        index = self.generators.index(generator)
        return [make_polynomial(self.generators, c) for c in iter_coefficients(self.num, index)]

    def differentiate_numerator(self, index: int) -> SymbolicTerm:
        """Differentiate in generator `index`, with the others as independent variables."""
        return make_polynomial(self.generators, self.num.derivative(index))

    def __add__(self, other: Operand) -> SymbolicTerm:
        if (shift := other.rational if isinstance(other, SymbolicTerm) else other) is not None:
            return SymbolicTerm(self.generators, self.num + self.den * shift, self.den)
        generators, (a, b), (c, d) = _align_rings(self, other)
        if b == d:
            return _normalise_fraction(generators, a + c, b)
        numerator = _multiply_bounded(a, d) + _multiply_bounded(c, b)
        return _normalise_fraction(generators, numerator, _multiply_bounded(b, d))

    def __mul__(self, other: Operand) -> SymbolicTerm:
        scale = other.rational if isinstance(other, SymbolicTerm) else other
        if self.generators and scale is not None:
            return SymbolicTerm(self.generators, self.num * scale, self.den) if scale else make_constant(0)
        generators, (a, b), (c, d) = _align_rings(self, other)
        return _normalise_fraction(generators, _multiply_bounded(a, c), _multiply_bounded(b, d))

    def __truediv__(self, other: Operand) -> SymbolicTerm:
        generators, (a, b), (c, d) = _align_rings(self, other)
        return _normalise_fraction(generators, _multiply_bounded(a, d), _multiply_bounded(b, c))

    def __neg__(self) -> SymbolicTerm:
        return SymbolicTerm(self.generators, -self.num, self.den)

    def __sub__(self, other: Operand) -> SymbolicTerm:
        return self + -other

    def __pow__(self, exponent: int) -> SymbolicTerm:
        if exponent < 0:
            return (ONE / self) ** -exponent
        result = ONE
        for bit in f"{exponent:b}":
            result = result * result * self if bit == "1" else result * result
        return result


@cache
def _get_ring(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("g", size), "lex")


def make_constant(value: fmpq | int) -> SymbolicTerm:
    return SymbolicTerm((), _get_ring(0).constant(value), _get_ring(0).constant(1))


ONE = make_constant(1)


def make_atom(kind: AtomKind, argument: SymbolicTerm) -> SymbolicTerm:
    """Return the atom without simplifying it."""
    return Generator(f"{kind}({argument.text})", kind, argument).term


def make_polynomial(generators: tuple[Generator, ...], value: fmpq_mpoly) -> SymbolicTerm:
    return _normalise_fraction(generators, value, value.context().constant(1))


def add_terms(terms: Iterable[SymbolicTerm]) -> SymbolicTerm:
    """Sum pairwise, so that a long sum takes nearly linear time."""
    level = list(terms) or [make_constant(0)]
    while len(level) > 1:
        level = [sum(level[i + 1 : i + 2], level[i]) for i in range(0, len(level), 2)]
    return level[0]


def multiply_terms(terms: Iterable[SymbolicTerm]) -> SymbolicTerm:
    return prod(terms, start=ONE)


def lift_term(term: SymbolicTerm, generators: Sequence[Generator]) -> Quotient:
    """Return the numerator and denominator over `generators`, which must include those of `term`."""
    if term.generators == generators:
        return term.num, term.den
    ring = _get_ring(len(generators))
    if not term.generators:
        return ring.constant(term.rational or 0), ring.constant(1)
    # Not `project_to_context`, which ignores its mapping between rings of one size.
    images = [ring.gen(generators.index(g)) for g in term.generators]
    den = ring.constant(1) if term.is_polynomial else term.den.compose(*images, ctx=ring)
    return term.num.compose(*images, ctx=ring), den


def iter_coefficients(value: fmpq_mpoly, index: int) -> Iterator[fmpq_mpoly]:
    """Yield the coefficients of the powers of generator `index`, the constant one first."""
    generator = value.context().gen(index)
    for _ in range(max(value.degrees()[index], 0) + 1):
        value, coefficient = divmod(value, generator)
        yield coefficient


@lru_cache(maxsize=4096)
def differentiate(term: SymbolicTerm, x: Generator) -> SymbolicTerm:
    """Return the formal partial derivative, which is valid where `require_defined` shows smoothness."""
    if x not in term.variables:
        return make_constant(0)
    if not term.is_polynomial:
        num, den = term.numerator, term.denominator
        return (differentiate(num, x) - term * differentiate(den, x)) / den
    inner = (_differentiate_generator(g, x) for g in term.generators)
    return add_terms(term.differentiate_numerator(i) * slope for i, slope in enumerate(inner))


def _differentiate_generator(generator: Generator, x: Generator) -> SymbolicTerm:
    if generator.argument is None:
        return make_constant(int(generator == x))
    inner = differentiate(generator.argument, x)
    if generator.kind == "exp":
        return inner * generator.term
    return inner / (generator.argument if generator.kind == "log" else generator.term * 2)


def _align_rings(left: SymbolicTerm, right: Operand) -> tuple[tuple[Generator, ...], Quotient, Quotient]:
    other = right if isinstance(right, SymbolicTerm) else make_constant(right)
    generators = tuple(sorted({*left.generators, *other.generators}))
    return generators, lift_term(left, generators), lift_term(other, generators)


def _multiply_bounded(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    """Bound the size of the product before computing it, since FLINT aborts when memory runs out."""
    if a.is_zero() or b.is_one():
        return a
    if b.is_zero() or a.is_one():
        return b
    degree, size = int(a.total_degree() + b.total_degree()), a.context().nvars()
    bits = sum(max(c.height_bits() for c in p.coeffs()) for p in (a, b))
    if (
        degree > MAX_DEGREE
        or bits > MAX_COEFFICIENT_BITS
        or min(len(a) * len(b), comb(degree + size, size)) > _MAX_POSSIBLE_MONOMIALS
        or len(product := a * b) > MAX_MONOMIALS
    ):
        raise UndecidedError(
            f"a symbolic product of degree {degree:,} exceeds the limits of degree {MAX_DEGREE:,}, "
            f"{MAX_MONOMIALS:,} monomials or {MAX_COEFFICIENT_BITS:,} bits a coefficient; fix more variables"
        )
    return product


def _normalise_fraction(generators: tuple[Generator, ...], num: fmpq_mpoly, den: fmpq_mpoly) -> SymbolicTerm:
    if den.is_zero():
        raise ZeroDivisionError("division by the term 0")
    if not den.is_one():
        divisor = num.gcd(den) * den.leading_coefficient()
        num, den = num / divisor, den / divisor
    degrees = [max(a, b) for a, b in zip(num.degrees(), den.degrees(), strict=True)]
    for index, g in enumerate(generators):
        if g.kind == "sqrt" and degrees[index] > 1:
            reduce_powers = partial(_reduce_root_powers, generators, index)
            return reduce_powers(num) / reduce_powers(den)
    used = [index for index, degree in enumerate(degrees) if degree > 0]
    if len(used) < len(generators):
        ring = _get_ring(len(used))
        mapping: dict[str | int, str | int] = {old: new for new, old in enumerate(used)}
        num, den = num.project_to_context(ring, mapping), den.project_to_context(ring, mapping)
    return SymbolicTerm(tuple(generators[index] for index in used), num, den)


def _reduce_root_powers(generators: tuple[Generator, ...], index: int, value: fmpq_mpoly) -> SymbolicTerm:
    """Rewrite sqrt(u)^2 as u. This terminates, since u contains only atoms that are nested less deeply."""
    root = generators[index]
    powers = (ONE, root.term)
    return add_terms(
        make_polynomial(generators, c) * (root.argument or make_constant(0)) ** (k // 2) * powers[k % 2]
        for k, c in enumerate(iter_coefficients(value, index))
    )


@lru_cache(maxsize=16384)
def _factor_term(term: SymbolicTerm) -> Factorisation:
    if term.rational is not None:
        return term.rational, ()
    (num_scale, num_factors), (den_scale, den_factors) = term.num.factor(), term.den.factor()
    powers = [*num_factors, *((f, -k) for f, k in den_factors)]
    factors = [(make_polynomial(term.generators, f), int(k)) for f, k in powers]
    return num_scale / den_scale, tuple(sorted(factors, key=lambda pair: (len(pair[0].text), pair[0].text)))


def _iter_monomials(generators: tuple[Generator, ...], value: fmpq_mpoly) -> Iterator[Monomial]:
    for exponents, c in value.terms():
        yield c, tuple((g, int(k)) for g, k in zip(generators, exponents, strict=True) if k)


def format_monomials(monomials: Iterable[Monomial]) -> str:
    summands = []
    for c, factors in monomials:
        powers = [g.text if k == 1 else f"{g.text}^{k}" for g, k in factors]
        body = "*".join(powers if powers and abs(c) == 1 else [str(abs(c)), *powers])
        summands.append(f" - {body}" if c < 0 else f" + {body}")
    text = "".join(summands) or " + 0"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"

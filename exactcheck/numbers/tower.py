"""Polynomials in real generators, some of which satisfy a known equation over the earlier ones.

Every generator denotes a definite real number, and every operation preserves the value of a polynomial at
those numbers. So a polynomial that reduces to 0 has the value 0. The converse is not assumed: generators may
have unknown relations, and only an enclosure proves that a value is nonzero.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any, Final

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactcheck.numbers import arithmetic
from exactcheck.numbers.arithmetic import Value
from exactcheck.numbers.graph import Node, enclose_node, get_ball_sign
from exactcheck.numbers.rationals import MAX_BITS, ONE
from exactcheck.numbers.real import sign

type Polynomial = fmpq_mpoly
type RelationBuilder = Callable[[Polynomial], Polynomial]

_PRECISIONS: Final = (64, 256, 1024)
#: Work is counted in products of small terms, each of which takes some tens of nanoseconds.
_MAX_WORK: Final = 50_000_000
_MAX_STEP: Final = 5_000_000
_CALL_COST: Final = 200
_TERM_COST: Final = 20
#: FLINT's gcd and factoring use dense representations, so they are skipped above these sizes.
_GCD_DEGREE, _GCD_TERMS = 4000, 2000
_FACTOR_DEGREE, _FACTOR_TERMS = 64, 200
_MAX_EUCLID_DEGREE: Final = 128
_MAX_NESTING: Final = 40


class TooLargeError(Exception):
    """An exact step would exceed the limits."""


class TowerFullError(Exception):
    """The tower has no variable left for another generator."""


@dataclass
class Budget:
    """The remaining work that one zero test may do."""

    remaining: int = _MAX_WORK

    def consume_work(self, work: int) -> None:
        """Deduct `work` before doing it. Raises `TooLargeError` if it exceeds a limit."""
        if work > min(self.remaining, _MAX_STEP):
            raise TooLargeError
        self.remaining -= work + _CALL_COST


@dataclass(frozen=True)
class Generator:
    """A variable, its value, and optionally a `relation`: a monic polynomial of `degree` with value 0."""

    variable: Polynomial
    value: Value
    relation: Polynomial | None
    degree: int


class Tower:
    """A polynomial ring to which generators are adjoined. Each is identified by its variable's index."""

    def __init__(self, capacity: int, budget: Budget) -> None:
        self.ring = fmpq_mpoly_ctx.get(("x", capacity), "lex")
        self.one = self.ring.constant(1)
        self.generators: dict[int, Generator] = {}
        self.budget = budget
        self._capacity = capacity
        #: Every term stores an exponent for every variable.
        self.term_size = 1 + capacity // 64

    def adjoin_generator(self, value: Value, relation: RelationBuilder | None = None) -> int:
        """Add a generator and return its index. `relation` builds its relation from its variable."""
        # Later generators get lower indices. In lexicographic order a relation then leads with the power
        # of its own generator, and a remainder lowers that power.
        index = self._capacity - 1 - len(self.generators)
        if index < 0:
            raise TowerFullError
        variable = self.ring.gen(index)
        equation = relation(variable) if relation else None
        degree = 0 if equation is None else int(equation.degrees()[index])
        self.generators[index] = Generator(variable, value, equation, degree)
        return index

    def list_generators(self, p: Polynomial) -> list[int]:
        """Return the indices of the generators that occur in `p`, newest first."""
        return [index for index, degree in enumerate(p.degrees()) if degree > 0]

    def multiply(self, a: Polynomial, b: Polynomial) -> Polynomial:
        """The product, reduced by the relations."""
        if a.is_one() or b.is_one():
            return b if a.is_one() else a
        self._charge_product(a, b)
        product = a * b
        if a.is_constant() or b.is_constant():
            return product
        degrees = product.degrees()
        for index, generator in reversed(self.generators.items()):
            if generator.relation is not None and (excess := int(degrees[index]) - generator.degree) >= 0:
                self._charge_product(product, generator.relation, 1 + min(excess, len(product)))
                product %= generator.relation
                degrees = product.degrees()
        return product

    def _charge_product(self, a: Polynomial, b: Polynomial, times: int = 1) -> None:
        bits = sum(max((c.height_bits() for c in p.coeffs()), default=0) for p in (a, b))
        if bits > MAX_BITS:
            raise TooLargeError
        weight = bits // 128 + self.term_size
        overhead = _TERM_COST * (len(a) + len(b)) + self._capacity
        self.budget.consume_work(times * len(a) * len(b) * weight + overhead)

    def power(self, p: Polynomial, exponent: int) -> Polynomial:
        """`p ** exponent` for `exponent >= 0`."""
        result = self.one
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, p)
        return result

    def find_common_factor(self, a: Polynomial, b: Polynomial) -> Polynomial:
        """Return the polynomial gcd, or a smaller common divisor if the operands are too large."""
        if a.is_zero() or b.is_zero():
            return a + b
        if a.is_constant() or b.is_constant():
            return self.one
        if a * b.leading_coefficient() == b * a.leading_coefficient():
            return a
        degree = int(max(a.total_degree(), b.total_degree()))
        if min(len(a), len(b)) == 1 or degree > _GCD_DEGREE or max(len(a), len(b)) > _GCD_TERMS:
            return a.term_content().gcd(b.term_content())
        self._charge_product(a, b)
        self.budget.consume_work(_TERM_COST * degree * (len(a) + len(b)) // 8)
        return a.gcd(b)

    def factor(self, p: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
        """Return a rational and powers of monic polynomials whose product is the nonzero `p`."""
        if p.is_constant():
            return p.leading_coefficient(), []
        self.budget.consume_work(len(p) + self._capacity)
        monomial = p.term_content()
        factors = [(self.generators[i].variable, int(k)) for i, k in enumerate(monomial.degrees()) if k]
        rest = p / monomial
        if not rest.is_constant():
            parts = [(rest, 1)]
            if rest.total_degree() <= _FACTOR_DEGREE and len(rest) <= _FACTOR_TERMS:
                self._charge_product(rest, rest, _TERM_COST)
                parts = rest.factor()[1]
            factors += [(part / part.leading_coefficient(), int(k)) for part, k in parts]
        return p.leading_coefficient(), factors

    def list_terms(self, p: Polynomial) -> list[tuple[tuple[int, ...], fmpq]]:
        """Return the exponents and the coefficient of each term."""
        self.budget.consume_work(len(p) * (_TERM_COST + 2 * self._capacity))
        return [(tuple(map(int, exponents)), c) for exponents, c in zip(p.monoms(), p.coeffs(), strict=True)]

    def collect_terms(self, p: Polynomial, indices: Collection[int]) -> dict[tuple[int, ...], Polynomial]:
        """View `p` as a polynomial in the generators at `indices`, mapping exponents to coefficients."""
        groups: dict[tuple[int, ...], dict[Any, fmpq]] = {}
        for exponents, coefficient in self.list_terms(p):
            rest = tuple(0 if index in indices else k for index, k in enumerate(exponents))
            groups.setdefault(tuple(exponents[index] for index in indices), {})[rest] = coefficient
        return {key: self.ring.from_dict(group) for key, group in groups.items()}

    def to_value(self, p: Polynomial) -> Value:
        """Return the number that `p` denotes."""
        self.budget.consume_work(len(p) * _CALL_COST)
        return arithmetic.combine_terms((c, self._evaluate_monomial(ks)) for ks, c in self.list_terms(p))

    def _evaluate_monomial(self, exponents: tuple[int, ...]) -> Value:
        factors = [(self.generators[index].value, k) for index, k in enumerate(exponents) if k]
        initial: Value = ONE
        return reduce(arithmetic.multiply, (arithmetic.integer_power(x, k) for x, k in factors), initial)

    def get_enclosure_sign(self, p: Polynomial) -> int:
        """Return the sign of the value if an enclosure at one of `_PRECISIONS` decides it, else 0."""
        value = self.to_value(p)
        if not isinstance(value, Node):
            return sign(value)
        return next(filter(None, (get_ball_sign(enclose_node(value, bits)) for bits in _PRECISIONS)), 0)

    def sign(self, p: Polynomial, nesting: int = 0) -> int | None:
        """The sign of the value, or None if it is undecided."""
        if p.is_zero():
            return 0
        if result := self.get_enclosure_sign(p):
            return result
        index = self.list_generators(p)[0]
        generator = self.generators[index]
        if nesting > _MAX_NESTING:
            return None
        if generator.relation is None or generator.degree > _MAX_EUCLID_DEGREE:
            coefficients = self.collect_terms(p, (index,)).values()
            return 0 if all(self.sign(c, nesting + 1) == 0 for c in coefficients) else None
        return 0 if self._has_common_root(p, generator.relation, index, nesting + 1) else None

    def _has_common_root(self, p: Polynomial, relation: Polynomial, index: int, nesting: int) -> bool:
        """Whether `p` provably vanishes at the generator u, a root of a possibly reducible relation m.

        Euclid's algorithm, with the earlier generators at their values, gives g = gcd(p, m) and m = g * h.
        If h(u) is not 0 then g(u) is, and so is p(u).
        """
        modulus = self._to_dense(relation, index)
        divisor, remainder = modulus, self._to_dense(p, index)
        while True:
            # The leading coefficient must be known not to be 0, or the next division would prove nothing.
            while remainder and not (leading := self.sign(remainder[-1], nesting)):
                if leading is None:
                    return False
                remainder.pop()
            if not remainder:
                break
            if len(remainder) == 1:
                return False
            content = reduce(self.find_common_factor, remainder)
            content *= (remainder[-1] / content).leading_coefficient()
            primitive = [c / content for c in remainder]
            divisor, remainder = primitive, self._pseudo_divide(divisor, primitive)[1]
        cofactor = self.ring.constant(0)
        for coefficient in reversed(self._pseudo_divide(modulus, divisor)[0]):
            cofactor = cofactor * self.generators[index].variable + coefficient
        return self.get_enclosure_sign(cofactor) != 0

    def _to_dense(self, p: Polynomial, index: int) -> list[Polynomial]:
        collected = self.collect_terms(p, (index,))
        return [collected.get((k,), self.ring.constant(0)) for k in range(max(collected)[0] + 1)]

    def _pseudo_divide(self, a: list[Polynomial], b: list[Polynomial]) -> tuple[list[Polynomial], ...]:
        """Return q and r, shorter than b, with q*b + r = a times a power of b's leading coefficient."""
        quotient: list[Polynomial] = []
        remainder = list(a)
        while len(remainder) >= len(b):
            leading = remainder.pop()
            quotient = [leading, *(self.multiply(c, b[-1]) for c in quotient)]
            remainder = [self.multiply(c, b[-1]) for c in remainder]
            for k, c in enumerate(b[:-1], len(remainder) + 1 - len(b)):
                remainder[k] = remainder[k] - self.multiply(leading, c)
        return quotient, remainder

"""Rewrite an expression graph as a quotient of polynomials, by the laws of powers and logarithms.

Radicands and the arguments of logarithms are split into factors, and exponents into terms, so that numbers
related by those laws are expressed in the same generators. Each rewriting is an identity of real numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import lcm
from typing import Final

from flint import fmpq, fmpq_poly, fmpz

from exactcheck.numbers import arithmetic, graph, quotients
from exactcheck.numbers.arithmetic import Value
from exactcheck.numbers.conjugates import RootFamily, find_root_ratio
from exactcheck.numbers.coprime import CoprimeBase
from exactcheck.numbers.graph import INITIAL_PRECISION, Node, isolate_real_roots, walk_postorder
from exactcheck.numbers.quotients import Quotient
from exactcheck.numbers.rationals import ONE
from exactcheck.numbers.tower import Polynomial, TooLargeError, Tower

#: A positive number that is not split further: an integer, a polynomial, or the exponential of a quotient.
type Base = fmpz | Polynomial | Quotient

_MAX_EXPONENT_BITS: Final = 4096
_MAX_DIVIDED_DEGREE: Final = 32


@dataclass
class GeneratorHints:
    """What one pass records about the generators it needed, so that the next pass starts with them."""

    integers: CoprimeBase = field(default_factory=CoprimeBase)
    #: For each integer, a common denominator of the powers of it that were needed.
    degrees: dict[fmpz, int] = field(default_factory=dict)
    #: The same for all exponentials together.
    exponential_degree: int = 1
    #: Whether the roots of one polynomial need all their relations to each other.
    link_roots: bool = False
    revisions: int = 0

    def count_revisions(self) -> int:
        """Return a counter that increases whenever an existing generator turns out to be too coarse."""
        return self.revisions + self.integers.split_count


class NormalForm:
    """One rewriting pass over a graph."""

    def __init__(self, tower: Tower, hints: GeneratorHints) -> None:
        self.tower = tower
        self._hints = hints
        self._indices: dict[object, int] = {}
        #: The generators that are `base ** (1/degree)`, and those that are `log(base)`.
        self._radicals: dict[int, tuple[Base, int]] = {}
        self._logarithms: dict[int, fmpz | Polynomial] = {}
        self._families: dict[str, RootFamily] = {}
        self._centred: list[list[fmpq]] = []

    def rewrite_graph(self, root: Node, is_expanded: Callable[[Node], bool]) -> Quotient:
        """Return the normal form of `root`. A node that is unexpanded or too large becomes a generator."""
        forms: dict[Node, Quotient] = {}
        for node in walk_postorder(root, lambda operand: not is_expanded(operand)):
            operands = [forms.get(operand) or self._adjoin_opaque(operand) for operand in node.operands]
            try:
                forms[node] = self._rewrite_node(node, operands)
            except TooLargeError:
                forms[node] = self._adjoin_opaque(node)
        return forms[root]

    def _rewrite_node(self, node: Node, operands: list[Quotient]) -> Quotient:
        tower = self.tower
        match node:
            case graph.Constant():
                return quotients.make_constant(tower, node.data)
            case graph.Sum():
                terms = map(quotients.scale, node.data[1:], operands, strict=True)
                total = quotients.add(tower, [quotients.make_constant(tower, node.data[0]), *terms])
                return self._reduce_power_sums(total)
            case graph.Product():
                return quotients.multiply(tower, operands)
            case graph.Power():
                return quotients.power(tower, operands[0], node.data)
            case graph.Radical():
                factors = self._factorise(operands[0])
                return quotients.multiply(tower, [self._rewrite_power(x, k / node.data) for x, k in factors])
            case graph.Log():
                logs = [quotients.scale(k, self._rewrite_log(x)) for x, k in self._factorise(operands[0])]
                return quotients.add(tower, [quotients.make_constant(tower, 0), *logs])
            case graph.Exp():
                return self._rewrite_exp(operands[0])
            case graph.Root():
                return self._rewrite_root(node)
            case graph.SpectralRoot():
                return self._rewrite_spectral_root(node, operands)
            case graph.Maximum():
                numer, denom = quotients.add(tower, [operands[0], quotients.scale(-ONE, operands[1])])
                return operands[0 if self._require_sign(numer) * self._require_sign(denom) >= 0 else 1]
        return self._adjoin_opaque(node)

    def _require_sign(self, p: Polynomial) -> int:
        sign = self.tower.sign(p)
        if sign is None:
            raise TooLargeError
        return sign

    def _get_variable(self, index: int, exponent: int = 1) -> Quotient:
        return Quotient(self.tower.generators[index].variable ** exponent, self.tower.one)

    def _adjoin_opaque(self, node: Node) -> Quotient:
        key = node.get_key()
        if key not in self._indices:
            self._indices[key] = self.tower.adjoin_generator(node)
        return self._get_variable(self._indices[key])

    def to_value(self, x: Quotient) -> Value:
        """Return the number that the quotient `x` denotes."""
        numer, denom = map(self.tower.to_value, x)
        return arithmetic.multiply(numer, arithmetic.integer_power(denom, -1))

    def _evaluate_base(self, base: Base) -> Value:
        if isinstance(base, Quotient):
            return arithmetic.exponential(self.to_value(base))
        return fmpq(base) if isinstance(base, fmpz) else self.tower.to_value(base)

    def _factorise(self, x: Quotient) -> list[tuple[Base, fmpq]]:
        """Return bases and exponents whose product is `x > 0`: the absolute values of its factors."""
        factors: list[tuple[Base, fmpq]] = []
        for p, side in ((x.numer, ONE), (x.denom, -ONE)):
            content, parts = self.tower.factor(p)
            for n, exponent in ((abs(content.p), side), (content.q, -side)):
                factors += [(base, exponent * k) for base, k in self._hints.integers.factor(n)]
            for part, k in parts:
                index = self.tower.list_generators(part)[0]
                if len(part) == 1 and index in self._radicals:
                    base, degree = self._radicals[index]
                    factors.append((base, side * k / degree))
                else:
                    factors.append((part * self._require_sign(part), side * k))
        return factors

    def _rewrite_power(self, base: Base, exponent: fmpq) -> Quotient:
        if exponent.height_bits() > _MAX_EXPONENT_BITS:
            raise TooLargeError
        degree = self._choose_degree(base, int(exponent.q))
        steps = int((exponent * degree).p)
        if isinstance(base, Quotient):
            power = self._get_variable(self._adjoin_radical(base, degree), abs(steps))
            return power if steps >= 0 else Quotient(power.denom, power.numer)
        integer_part, steps = divmod(steps, degree)
        factors = [self._get_variable(self._adjoin_radical(base, degree), steps)] if steps else []
        if integer_part:
            one = self.tower.one
            factors.append(quotients.power(self.tower, Quotient(one * base, one), integer_part))
        return quotients.multiply(self.tower, factors)

    def _choose_degree(self, base: Base, required: int) -> int:
        """Return the degree of the root of `base` to adjoin, a multiple of `required`."""
        hints = self._hints
        if isinstance(base, Quotient):
            previous = hints.exponential_degree
            degree = lcm(previous, required)
            if degree.bit_length() > _MAX_EXPONENT_BITS:
                raise TooLargeError
            hints.exponential_degree = degree
            hints.revisions += degree != previous and bool(self._radicals)
        elif isinstance(base, fmpz) and required > 1:
            previous = hints.degrees.get(base, required)
            degree = hints.degrees[base] = lcm(previous, required)
            hints.revisions += degree != previous
        else:
            degree = required
        return degree

    def _adjoin_radical(self, base: Base, degree: int) -> int:
        key = ("radical", type(base), str(base), degree)
        if key not in self._indices:
            value = arithmetic.positive_power(self._evaluate_base(base), fmpq(1, degree))
            relation = None if isinstance(base, Quotient) else lambda u: u**degree - base
            self._indices[key] = self.tower.adjoin_generator(value, relation)
            self._radicals[self._indices[key]] = base, degree
        return self._indices[key]

    def _rewrite_log(self, base: Base) -> Quotient:
        if isinstance(base, Quotient):
            return base
        key = ("log", str(base))
        if key not in self._indices:
            self._indices[key] = self.tower.adjoin_generator(arithmetic.logarithm(self._evaluate_base(base)))
            self._logarithms[self._indices[key]] = base
        return self._get_variable(self._indices[key])

    def _rewrite_exp(self, x: Quotient) -> Quotient:
        tower = self.tower
        is_small = x.denom.is_one() or x.numer.total_degree() <= _MAX_DIVIDED_DEGREE
        quotient, remainder = divmod(x.numer, x.denom) if is_small else (tower.ring.constant(0), x.numer)
        powers = []
        for numer, denom in ((quotient, tower.one), (remainder, x.denom)):
            for exponents, coefficient in tower.list_terms(numer):
                term = quotients.reduce_quotient(tower, tower.ring.from_dict({exponents: 1}), denom)
                base: Base = term
                if term.denom.is_one() and term.numer.total_degree() == 1:
                    base = self._logarithms.get(tower.list_generators(term.numer)[0], term)
                powers.append(self._rewrite_power(base, coefficient))
        return quotients.multiply(tower, powers)

    def _rewrite_spectral_root(self, node: Node, coefficients: list[Quotient]) -> Quotient:
        # With d a common denominator, d times the root is a root of a monic polynomial without denominators.
        tower, d = self.tower, self.tower.one
        for _, denom in coefficients:
            tower.budget.consume_work(len(d) * len(denom))
            d = d * (denom / tower.find_common_factor(d, denom))
        scaled = [
            tower.multiply(tower.multiply(numer, d / denom), tower.power(d, k))
            for k, (numer, denom) in enumerate(reversed(coefficients))
        ]
        family = self._get_family(scaled, d)
        root = family.adjoin_root(node.data, arithmetic.multiply(node, tower.to_value(d)))
        return quotients.reduce_quotient(tower, root, d)

    def _rewrite_root(self, node: Node) -> Quotient:
        # Roots are centred on their mean, and scaled to those of an earlier polynomial if possible, so that
        # the roots of p(x) and of p(a x + b) are the same generators.
        coefficients, index = node.data
        mean = fmpq(-coefficients[-2], coefficients[-1] * (len(coefficients) - 1))
        centred = (fmpq_poly(list(coefficients))(fmpq_poly([mean, 1])) / coefficients[-1]).coeffs()[-2::-1]
        ratio = next(filter(None, (find_root_ratio(earlier, centred) for earlier in self._centred)), None)
        if ratio is None:
            self._centred.append(centred)
            ratio = ONE
        if ratio < 0:
            index = len(isolate_real_roots(coefficients, INITIAL_PRECISION)) - 1 - index
        one = self.tower.one
        family = self._get_family([one * c / ratio**k for k, c in enumerate(centred, 1)], one)
        root = family.adjoin_root(index, arithmetic.scale(1 / ratio, arithmetic.subtract(node, mean)))
        return Quotient(ratio * root + mean, one)

    def _get_family(self, coefficients: list[Polynomial], scale: Polynomial) -> RootFamily:
        # The scale is part of the key, because a negative one reverses the numbering of the roots.
        key = str((coefficients, scale))
        if key not in self._families:
            self._families[key] = RootFamily(self.tower, coefficients, self._hints.link_roots)
        return self._families[key]

    def _reduce_power_sums(self, x: Quotient) -> Quotient:
        for family in self._families.values():
            x = Quotient(family.reduce_power_sums(x.numer), x.denom)
        return x

    @property
    def has_conjugates(self) -> bool:
        """Whether two of the generators are roots of one polynomial."""
        return any(len(family.generator_indices) > 1 for family in self._families.values())

    def has_cancelling_logs(self, p: Polynomial) -> bool:
        """Whether `p` is proved 0 by a relation between logarithms that factoring does not reveal.

        The sum of c * log(b) is 0 if the product of b**c is 1, as with log(sqrt(2) + 1) + log(sqrt(2) - 1).
        """
        tower = self.tower
        for factor, _ in tower.factor(p)[1]:
            others = [index for index in tower.list_generators(factor) if index not in self._logarithms]
            if all(self._is_product_one(part) for part in tower.collect_terms(factor, others).values()):
                return True
        return False

    def _is_product_one(self, combination: Polynomial) -> bool:
        tower = self.tower
        terms = tower.list_terms(combination / combination.leading_coefficient())
        if any(sum(exponents) != 1 for exponents, _ in terms):
            return False
        denominator = lcm(*(int(c.q) for _, c in terms))
        sides = [tower.one, tower.one]
        for exponents, c in terms:
            base = tower.one * self._logarithms[exponents.index(1)]
            sides[c < 0] = tower.multiply(sides[c < 0], tower.power(base, abs(int((c * denominator).p))))
        return tower.sign(sides[0] - sides[1]) == 0

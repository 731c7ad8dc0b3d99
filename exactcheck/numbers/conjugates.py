"""Several roots of one polynomial as generators of a tower, and the relations between them."""

from functools import reduce
from typing import Final

from flint import fmpq

from exactcheck.numbers.arithmetic import Value
from exactcheck.numbers.rationals import find_exact_root
from exactcheck.numbers.tower import Polynomial, Tower

_DIVISION_COST: Final = 20


def find_root_ratio(first: list[fmpq], second: list[fmpq]) -> fmpq | None:
    """Find a rational that scales the roots of `first` to those of `second`, if there is one.

    Each is a monic irreducible polynomial, given by its non-leading coefficients in descending order.
    """
    if len(first) != len(second):
        return None
    magnitude = find_exact_root(abs(second[-1] / first[-1]), len(first))
    for factor in (magnitude, -magnitude) if magnitude else ():
        if all(a * factor**k == b for k, (a, b) in enumerate(zip(first, second, strict=True), 1)):
            return factor
    return None


class RootFamily:
    """Distinct roots of the monic polynomial with these non-leading `coefficients`, in descending order.

    By default each root is only known to satisfy the polynomial. If `linked`, each further root satisfies the
    quotient by the earlier roots' linear factors. These relations (Cauchy's modules) reduce every symmetric
    function of the roots to the coefficients, but their size is exponential in the degree.
    """

    def __init__(self, tower: Tower, coefficients: list[Polynomial], linked: bool) -> None:
        self._tower, self._coefficients, self._linked = tower, coefficients, linked
        #: Maps the number of each adjoined root to its generator's index in the tower.
        self.generator_indices: dict[int, int] = {}

    def adjoin_root(self, index: int, value: Value) -> Polynomial:
        """Return root number `index`, which equals `value`, adjoining a generator on first use."""
        if index not in self.generator_indices:
            self.generator_indices[index] = self._tower.adjoin_generator(value, self._build_relation)
        generator = self._tower.generators[self.generator_indices[index]]
        if generator.degree == 1 and generator.relation is not None:
            return generator.variable - generator.relation
        return generator.variable

    def _build_relation(self, u: Polynomial) -> Polynomial:
        tower = self._tower
        if not (self._linked and self.generator_indices):
            return reduce(lambda higher, c: higher * u + c, self._coefficients, tower.one)
        # The divided difference (m(u) - m(r)) / (u - r) of the last relation m is 0, since u is not r.
        previous = next(reversed(self.generator_indices.values()))
        generator = tower.generators[previous]
        relation = generator.relation or tower.one
        tower.budget.consume_work(len(relation) * generator.degree * _DIVISION_COST)
        terms = tower.collect_terms(relation, (previous,))
        substituted = sum((c * u**k for (k,), c in terms.items()), tower.one * 0)
        return (substituted - relation) / (u - generator.variable)

    def reduce_power_sums(self, p: Polynomial) -> Polynomial:
        """Replace each sum of k-th powers of all the roots in `p` by its value (Newton's identities)."""
        tower, coefficients = self._tower, self._coefficients
        if self._linked or len(self.generator_indices) < len(coefficients):
            return p
        indices = list(self.generator_indices.values())
        parts = tower.collect_terms(p, indices)
        sums: list[Polynomial] = []
        for k, coefficient in enumerate(coefficients[:-1], 1):
            lower = (tower.multiply(c, s) for c, s in zip(coefficients, reversed(sums), strict=False))
            sums.append(-sum(lower, k * coefficient))
            if (factor := parts.get((k, *[0] * (len(indices) - 1)))) is not None:
                zero = sum((tower.generators[i].variable ** k for i in indices), -sums[-1])
                p = p - tower.multiply(factor, zero)
        return p

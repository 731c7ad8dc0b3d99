"""The exact law of the statistics of n labelled observations that determine empirical risks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb, lcm
from operator import mul

from flint import fmpq, fmpz, fmpz_mpoly_ctx

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.limits import RATIONAL_WORK, check_storage_limit, check_work_limit, count_words
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary import probability as probability_laws
from exactcheck.language.vocabulary.arithmetic import binomial
from exactcheck.language.vocabulary.probability import Counts, check_law_size, require_distribution
from exactcheck.models.rows import abbreviate_value

type Classifier = tuple[int, ...]


def to_point_mask(classifier: Sequence[int], points: int) -> int:
    if any(x >= points for x in classifier):
        raise UndefinedError(f"the point {abbreviate_value(max(classifier))} is outside 0, ..., {points - 1}")
    return sum(1 << x for x in set(classifier))


@dataclass(frozen=True)
class SampleDistribution:
    """Samples of size n, reduced to the counts that distinguish the given classifiers.

    Points that every classifier treats alike form a cell, and a cell on which all agree is ignored.
    Differences of empirical risks depend only on each cell's balance: its observations with label 1 minus
    those with label 0.
    """

    n: int
    #: For each cell, the probabilities of an observation in it with label 0 and with label 1.
    cells: tuple[tuple[fmpq, fmpq], ...]
    #: For each classifier, 1 at the cells that it contains and 0 at the others.
    rows: dict[Classifier, Counts]

    @cached_property
    def _denominator(self) -> int:
        return lcm(*(int(p.q) for cell in self.cells for p in cell))

    @cached_property
    def scale(self) -> fmpz:
        """The sum of the weights of all outcomes."""
        return fmpz(self._denominator) ** self.n

    def count_excess_errors(self, classifier: Classifier, balances: Counts) -> int:
        """Count the errors of `classifier` minus those of a classifier that contains no cell."""
        return -sum(map(mul, self.rows[classifier], balances, strict=True))

    def mark_disagreements(self, first: Classifier, second: Classifier) -> Counts:
        """Return 1 at the cells on which two classifiers differ, and 0 at the others."""
        return tuple(a ^ b for a, b in zip(self.rows[first], self.rows[second], strict=True))

    def generate_outcomes(self, context: Context, with_sizes: bool) -> Iterator[tuple[Counts, Counts, fmpz]]:
        """Yield each outcome's balances, its observations per cell if `with_sizes`, and its weight.

        The weights are the coefficients of the n-th power of the generating polynomial of one observation.
        """
        count, n = len(self.cells), self.n
        context.check_array_size(4 * count**2)
        # An exponent is the balance plus 1, since it cannot be negative.
        ignored = (1,) * count + (0,) * (count if with_sizes else 0)
        steps = {ignored: 1 - sum((p for cell in self.cells for p in cell), fmpq())}
        for index, cell in enumerate(self.cells):
            for label, probability in enumerate(cell):
                exponents = list(ignored)
                exponents[index] = 2 * label
                if with_sizes:
                    exponents[count + index] = 1
                steps[tuple(exponents)] = probability
        weights = {step: (p * self._denominator).p for step, p in steps.items() if p}
        size = binomial(n + len(weights) - 1, n)
        if not with_sizes and n <= context.max_size:
            # The balances are lattice points of the l1 ball of radius n.
            size = min(size, sum(2**k * comb(count, k) * comb(n, k) for k in range(min(count, n) + 1)))
        blocks = 1 + n * (self._denominator - 1).bit_length() // probability_laws.BLOCK_BITS
        check_law_size(context, size, blocks, "distinct samples")
        check_storage_limit(size * len(ignored) * 64, f"the counts of {size:,} samples")
        law = fmpz_mpoly_ctx.get(("x", len(ignored)), "lex").from_dict(weights) ** n
        for term in context.iterate_within_limit(range(len(law)), len(law), "samples"):
            exponents = list(map(int, law.monomial(term)))
            yield tuple([e - n for e in exponents[:count]]), tuple(exponents[count:]), law.coefficient(term)


def build_sample_distribution(
    px: Sequence[fmpq], eta: Sequence[fmpq], n: int, classifiers: Sequence[Classifier]
) -> SampleDistribution:
    """Validate a distribution of labelled points, and group the points into cells."""
    require_distribution(px)
    if len(eta) != len(px) or not all(0 <= p <= 1 for p in eta):
        raise UndefinedError(f"eta must be {len(px)} probabilities, got {format_value(tuple(eta))}")
    if n == 0:
        raise UndefinedError("a sample needs at least one observation, got n = 0")
    work = len(classifiers) * len(px) * (RATIONAL_WORK + count_words(len(px)))
    check_work_limit(work, f"{len(px):,} points")
    masks = {classifier: to_point_mask(classifier, len(px)) for classifier in classifiers}
    cells: dict[Counts, tuple[fmpq, fmpq]] = {}
    for x, (p, positive) in enumerate(zip(px, eta, strict=True)):
        column = tuple(mask >> x & 1 for mask in masks.values())
        if p and len(set(column)) > 1:
            zeros, ones = cells.get(column, (fmpq(), fmpq()))
            cells[column] = (zeros + p * (1 - positive), ones + p * positive)
    rows = {classifier: tuple(column[i] for column in cells) for i, classifier in enumerate(masks)}
    return SampleDistribution(n, tuple(cells.values()), rows)

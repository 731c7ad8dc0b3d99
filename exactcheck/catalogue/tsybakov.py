"""Empirical risk minimisation over nets, and Tsybakov's adaptive choice among them.

A classifier is the list of the points that it labels 1. Any minimiser may be taken, so each law here gives,
with its probability, the list of the results of all tie-breaks.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from operator import mul, sub
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from exactcheck.catalogue import _labelled_samples as labelled_samples
from exactcheck.catalogue._bracketing import enumerate_brackets, find_minimum_cover_size
from exactcheck.catalogue._labelled_samples import Classifier, SampleDistribution
from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import check_work_limit, count_words
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary.probability import Counts, Law, Vector, require_distribution
from exactcheck.numbers import ceil, divide, floor, log, maximum, power, sqrt

type Rationals = Sequence[fmpq]
type Class = Sequence[Classifier]
type Errors = dict[Classifier, int]

_SAMPLING = "px: rational_vector, eta: rational_vector, n: nat"
_COMPARISON_TYPE = "{h: list[nat], g: list[nat], de: real}"
_NETS = "nets: list[list[list[nat]]], rho: rational_vector"


def _normalise_classifiers(classifiers: Class) -> list[Classifier]:
    if not classifiers:
        raise UndefinedError("a class needs at least one classifier, got an empty list")
    return sorted({tuple(sorted(set(classifier))) for classifier in classifiers})


def _compute_law[T](
    context: Context, samples: SampleDistribution, with_sizes: bool, select: Callable[[Counts, Counts], T]
) -> Law[T]:
    """Compute the law of `select(balances, sizes)`, where `sizes` is empty unless `with_sizes`."""
    weights: dict[T, fmpz] = defaultdict(fmpz)
    for balances, sizes, weight in samples.generate_outcomes(context, with_sizes):
        weights[select(balances, sizes)] += weight
    return tuple((outcome, fmpq(weight, samples.scale)) for outcome, weight in weights.items())


def _count_errors(context: Context, samples: SampleDistribution, balances: Counts) -> Errors:
    context.consume_steps(len(samples.rows))
    return {classifier: samples.count_excess_errors(classifier, balances) for classifier in samples.rows}


def _find_minimisers(classifiers: Class, errors: Errors) -> tuple[Classifier, ...]:
    least = min([errors[classifier] for classifier in classifiers])
    return tuple([classifier for classifier in classifiers if errors[classifier] == least])


@function("bracketing_numbers(px: rational_vector, cls: list[list[nat]]) -> list[(nat, real)]")
def bracketing_numbers(context: Context, px: Rationals, classifiers: Class) -> tuple[tuple[int, fmpq], ...]:
    """The steps of the bracketing number NB(w): the fewest groups into which the class splits so that in each
    the union less the intersection has mass at most w. A pair (m, w) says that NB is m from the previous
    pair's width (or 0) up to, but not at, w. From the last width on, NB is 1.
    """
    require_distribution(px)
    check_work_limit(len(classifiers) * len(px) * count_words(len(px)), f"{len(px):,} points")
    members = [labelled_samples.to_point_mask(G, len(px)) for G in _normalise_classifiers(classifiers)]
    widths = enumerate_brackets(context, px, members)
    levels = sorted(set(widths.values()))

    @cache
    def count_groups(level: int) -> int:
        narrow = [group for group, width in widths.items() if width <= levels[level]]
        return find_minimum_cover_size(context, narrow, len(members))

    # NB never rises with the width, so an interval with equal values at its ends has no step.
    steps, intervals = [], [(0, len(levels) - 1)]
    while intervals:
        low, high = intervals.pop()
        if count_groups(low) == count_groups(high):
            continue
        if high == low + 1:
            steps.append((count_groups(low), levels[high]))
        else:
            intervals += [((low + high) // 2, high), (low, (low + high) // 2)]
    return tuple(steps)


@function(
    f"deviation_tail({_SAMPLING}, cls: list[list[nat]], H: list[nat], means: vector, levels: vector) -> real"
)
def deviation_tail(
    context: Context,
    px: Rationals,
    eta: Rationals,
    n: int,
    classifiers: Class,
    reference: Classifier,
    means: Vector,
    levels: Vector,
) -> fmpq:
    """The probability that |Rn(G) - Rn(H) - means[i]| >= levels[i] for some G = cls[i], where Rn is the share
    of wrong labels among n independent observations. A point x has probability `px[x]`, and then label 1 has
    probability `eta[x]`.
    """
    if not len(classifiers) == len(means) == len(levels):
        lengths = f"{len(means)} means and {len(levels)} levels"
        raise UndefinedError(f"{len(classifiers)} classifiers have {lengths}")
    samples = labelled_samples.build_sample_distribution(px, eta, n, [*classifiers, reference])
    # n (Rn(G) - Rn(H)) is an integer, so the levels are rounded once, and no sample needs a real number.
    tests = []
    for G, mean, level in zip(classifiers, means, levels, strict=True):
        row = tuple(map(sub, samples.rows[reference], samples.rows[G], strict=True))
        tests.append((row, floor(n * (mean - level)), ceil(n * (mean + level))))
    reached = fmpz()
    for balances, _, weight in samples.generate_outcomes(context, False):
        context.consume_steps(len(tests))
        if not all(low < sum(map(mul, row, balances, strict=True)) < high for row, low, high in tests):
            reached += weight
    return fmpq(reached, samples.scale)


@function(f"erm_law({_SAMPLING}, net: list[list[nat]]) -> list[(list[list[nat]], real)]")
def erm_law(context: Context, px: Rationals, eta: Rationals, n: int, net: Class) -> Law[Class]:
    """The law of the list of all minimisers over a net of the empirical risk on n observations."""
    net = _normalise_classifiers(net)
    samples = labelled_samples.build_sample_distribution(px, eta, n, net)
    count_errors = partial(_count_errors, context, samples)
    return _compute_law(context, samples, False, lambda x, _: _find_minimisers(net, count_errors(x)))


class _Selection(NamedTuple):
    jhat: int
    output: Classifier
    #: The minimiser chosen in the net that is being followed, if any.
    followed: Classifier


@dataclass
class _Procedure:
    """The adaptive choice of a net, on one sample at a time."""

    context: Context
    samples: SampleDistribution
    nets: list[list[Classifier]]
    rho: Rationals

    def __post_init__(self) -> None:
        n = self.samples.n
        # |Rn(G) - Rn(H)| <= de(G, H) <= de(G, H)^q, which is at most T once log(n)^2 >= sqrt(n).
        self.tests_can_fail = len(self.nets) > 1 and not power(log(n), 2) >= sqrt(n)
        self.tolerance = cache(self._compute_tolerance)
        self.differences = cache(self.samples.mark_disagreements)

    def _compute_tolerance(self, k: int, disagreements: int) -> int:
        """Compute the largest difference in error counts that is within T_k."""
        n, rho = self.samples.n, self.rho[k]
        spread = divide(power(fmpq(disagreements, n), (1 - rho) / 2), sqrt(n))
        return floor(n * power(log(n), 2) * maximum(power(n, -1 / (1 + rho)), spread))

    def count_disagreements(self, first: Classifier, second: Classifier, sizes: Counts) -> int:
        return sum(map(mul, self.differences(first, second), sizes, strict=True))

    def list_passing(self, k: int, j: int, chosen: Classifier, errors: Errors, sizes: Counts) -> Class:
        """Return S(k, j): the members of net j that pass the test against the minimiser chosen in net k."""
        if not self.tests_can_fail:
            return self.nets[j]
        self.context.consume_steps(len(self.nets[j]))
        return [
            member
            for member in self.nets[j]
            if abs(errors[member] - errors[chosen])
            <= self.tolerance(k, self.count_disagreements(member, chosen, sizes))
        ]

    def enumerate_selections(self, errors: Errors, sizes: Counts, follow: int | None) -> set[_Selection]:
        """Enumerate the results over the joint choices of minimisers.

        From the last net down, a state holds the lower indices that have passed all tests so far, and the
        least index known to be admissible. An index always passes its own test.
        """
        states = {(frozenset(range(len(self.nets))), _Selection(len(self.nets), (), ()))}
        for k in reversed(range(len(self.nets))):
            earlier, states = states, set()
            for chosen in _find_minimisers(self.nets[k], errors):
                self.context.consume_steps(len(earlier))
                passed = {j for j in range(k) if self.list_passing(k, j, chosen, errors, sizes)}
                for admissible, (jhat, output, followed) in earlier:
                    best = (k, chosen) if k in admissible else (jhat, output)
                    states.add((admissible & passed, _Selection(*best, chosen if k == follow else followed)))
        return {selection for _, selection in states}

    def enumerate_comparisons(self, errors: Errors, sizes: Counts, j: int) -> set[tuple[Classifier, ...]]:
        """Enumerate the pairs (h(j, jhat), g[j])."""
        pairs: set[tuple[Classifier, ...]] = set()
        for jhat, chosen in {(s.jhat, s.followed) for s in self.enumerate_selections(errors, sizes, j)}:
            close = self.list_passing(j, jhat, chosen, errors, sizes) if jhat <= j else ()
            pairs |= {(h, chosen) for h in _find_minimisers(close or [chosen], errors)}
        return pairs


def _build_procedure(
    context: Context, px: Rationals, eta: Rationals, n: int, nets: Sequence[Class], rho: Rationals
) -> _Procedure:
    if not nets or len(rho) != len(nets) or not all(0 < value < 1 for value in rho):
        actual = format_value(rho)
        raise UndefinedError(f"{len(nets)} nets need as many rho in (0, 1), and at least one: {actual}")
    classes = [_normalise_classifiers(net) for net in nets]
    samples = labelled_samples.build_sample_distribution(px, eta, n, [G for net in classes for G in net])
    return _Procedure(context, samples, classes, rho)


@function(f"aggregation_law({_SAMPLING}, {_NETS}) -> list[(list[{{jhat: nat, output: list[nat]}}], real)]")
def aggregation_law(
    context: Context, px: Rationals, eta: Rationals, n: int, nets: Sequence[Class], rho: Rationals
) -> Law[tuple[dict[str, Any], ...]]:
    """The law of Tsybakov's adaptive classifier. With g[k] a minimiser of Rn over `nets[k]`, let S(k, j) hold
    the G of `nets[j]` with |Rn(G) - Rn(g[k])| <= log(n)^2 max(n^(-1/(1 + rho[k])), de(G, g[k])^((1 -
    rho[k])/2) / sqrt(n)), where de is the share of observations on which two classifiers differ. Then `jhat`
    is the least j with S(k, j) nonempty for all k >= j, and `output` is g[jhat]. An outcome lists the results
    of all tie-breaks.
    """
    procedure = _build_procedure(context, px, eta, n, nets, rho)
    samples = procedure.samples

    def select_nets(balances: Counts, sizes: Counts) -> frozenset[_Selection]:
        errors = _count_errors(context, samples, balances)
        return frozenset(procedure.enumerate_selections(errors, sizes, None))

    law = _compute_law(context, samples, procedure.tests_can_fail, select_nets)
    return tuple((tuple({"jhat": s.jhat, "output": s.output} for s in sorted(ties)), p) for ties, p in law)


@function(f"comparison_law({_SAMPLING}, {_NETS}, j: nat) -> list[(list[{_COMPARISON_TYPE}], real)]")
def comparison_law(
    context: Context, px: Rationals, eta: Rationals, n: int, nets: Sequence[Class], rho: Rationals, j: int
) -> Law[tuple[dict[str, Any], ...]]:
    """In the terms of `aggregation_law`, the law of g = g[j], of a minimiser h of Rn over S(j, jhat), and of
    de(h, g). If that set is empty or jhat > j, h is g. An outcome lists the results of all tie-breaks.
    """
    procedure = _build_procedure(context, px, eta, n, nets, rho)
    samples = procedure.samples
    if j >= len(nets):
        raise UndefinedError(f"there is no net {format_value(j)}: the last is {len(nets) - 1}")

    def list_pairs(balances: Counts, sizes: Counts) -> list[tuple[Classifier, ...]]:
        return sorted(procedure.enumerate_comparisons(_count_errors(context, samples, balances), sizes, j))

    # Without tests, the pairs depend only on the balances.
    list_untested_pairs = cache(lambda balances: list_pairs(balances, ()))

    def compare_pairs(balances: Counts, sizes: Counts) -> tuple[tuple[Classifier, Classifier, int], ...]:
        pairs = list_pairs(balances, sizes) if procedure.tests_can_fail else list_untested_pairs(balances)
        return tuple([(h, g, procedure.count_disagreements(h, g, sizes)) for h, g in pairs])

    law = _compute_law(context, samples, True, compare_pairs)
    return tuple((tuple({"h": h, "g": g, "de": fmpq(k, n)} for h, g, k in ties), p) for ties, p in law)

"""How far a ground formula is from a truth value, and which comparisons would have to change.

This is the branch distance of search-based testing (Korel 1990): a conjunction sums the distances of its
parts, and a disjunction takes the minimum. It guides the search and decides nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log
from typing import assert_never

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine import formulas
from exactcheck.falsifier.engine.formulas import RELATIONS, And, Evaluation, Formula, Not, Operand, Or
from exactcheck.falsifier.engine.ranges import MAX_FLOAT, to_float
from exactcheck.numbers import Infinity, Number, Real

#: Maps the two sides of a false comparison, and their absolute difference, to its distance.
type Metric = Callable[[float, float, float], float]

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
#: The distance of a comparison that is false by an arbitrarily small margin.
_MIN_DISTANCE = 1e-18
UNKNOWN_DISTANCE = 2.0


@dataclass(slots=True)
class Atom:
    """A comparison that should hold or, without a `symbol`, any other test."""

    is_satisfied: bool
    operands: tuple[Operand, ...]
    symbol: str | None = None
    values: tuple[Number, ...] = ()
    #: The approximate absolute difference of the values, and the sum of their magnitudes.
    gap: float = 1.0
    scale: float = 1.0

    def refresh_values(self, evaluation: Evaluation) -> Atom:
        values = tuple([operand.evaluate(evaluation) for operand in self.operands])
        return Atom(self.is_satisfied, self.operands, self.symbol, values, self.gap, self.scale)

    def test_values(self) -> bool:
        return bool(RELATIONS[self.symbol or ""](*self.values))


@dataclass(slots=True)
class BranchDistance:
    #: 0 if the formula has the requested truth value.
    distance: float
    #: Satisfying all of these would give it that value.
    atoms: Sequence[Atom]


def measure_absolute(x: float, y: float, gap: float) -> float:
    return gap / (1 + gap) if gap < 1e6 else 1 + log(gap) / 1e3


def measure_relative(x: float, y: float, gap: float) -> float:
    """Use the ratio of the sides, so that scaling everything down gains nothing."""
    if not x or not y or (x > 0) != (y > 0):
        return 1 + measure_absolute(x, y, gap) / 2 if gap else 1.1
    ratio = gap / abs(x) if gap < 1e-6 * abs(x) else abs(log(abs(x)) - log(abs(y)))
    return ratio / (1 + ratio)


def measure_without_ties(x: float, y: float, gap: float) -> float:
    """As `measure_relative`, with a penalty for ties, near which an inequality usually holds."""
    return measure_relative(x, y, gap) if gap else 1.1


class DistanceEvaluator:
    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        #: False once a positive distance no longer implies the opposite truth value.
        self.is_exact = True

    def measure_source(self, evaluation: Evaluation, source: object, polarity: bool) -> BranchDistance:
        try:
            return self.measure_formula(evaluation.unroll(source), polarity)
        except EvaluationError:
            return self._measure_unknown(())

    def measure_formula(self, formula: Formula, polarity: bool) -> BranchDistance:
        """Return the distance of `formula` from the truth value `polarity`."""
        match formula:
            case formulas.Comparison():
                return self._measure_comparison(formula, polarity)
            case formulas.Lazy():
                self.is_exact &= formula.is_exact
                try:
                    return self.measure_formula(formula.expand(polarity), polarity)
                except EvaluationError:
                    return self._measure_unknown(formula.operands)
            case And() | Or():
                combine = self._sum_distances if (type(formula) is And) == polarity else self._find_nearest
                return combine(formula.parts, polarity)
            case Not(part):
                return self.measure_formula(part, not polarity)
            case formulas.Iff(left, right):
                right = right if polarity else Not(right)
                return self._find_nearest((And((left, right)), And((Not(left), Not(right)))), True)
            case formulas.Predicate(truth, operands):
                is_satisfied = bool(truth) is polarity
                return BranchDistance(0.0 if is_satisfied else 1.0, [Atom(is_satisfied, operands)])
            case formulas.Unknown(_, operands):
                return self._measure_unknown(operands)
        assert_never(formula)

    def _measure_unknown(self, operands: tuple[Operand, ...]) -> BranchDistance:
        self.is_exact = False
        return BranchDistance(UNKNOWN_DISTANCE, [Atom(False, operands)])

    def _measure_comparison(self, comparison: formulas.Comparison, polarity: bool) -> BranchDistance:
        symbol, (a, b) = comparison.symbol if polarity else _NEGATED[comparison.symbol], comparison.values
        is_satisfied = bool(RELATIONS[symbol](a, b))
        x, y = to_float(a), to_float(b)
        gap, scale = abs(x - y), abs(x) + abs(y)
        if isinstance(a, Infinity) or isinstance(b, Infinity):
            gap = scale = MAX_FLOAT
        elif gap < 1e-9 * scale:
            if isinstance(a, Real) or isinstance(b, Real):
                gap *= gap > 1e-15 * scale
            elif a != b:
                gap = abs(to_float(a - b))
        distance = 0.0 if is_satisfied else 1.0 if symbol == "!=" else self.metric(x, y, gap) + _MIN_DISTANCE
        return BranchDistance(distance, [Atom(is_satisfied, comparison.operands, symbol, (a, b), gap, scale)])

    def _sum_distances(self, parts: Iterable[Formula], polarity: bool) -> BranchDistance:
        distance = 0.0
        atoms: list[Atom] = []
        for part in parts:
            result = self.measure_formula(part, polarity)
            distance += result.distance
            atoms += result.atoms
        return BranchDistance(distance, atoms)

    def _find_nearest(self, parts: Iterable[Formula], polarity: bool) -> BranchDistance:
        nearest = None
        for part in parts:
            result = self.measure_formula(part, polarity)
            if nearest is None or result.distance < nearest.distance:
                nearest = result
                if not result.distance:
                    break
        return nearest or BranchDistance(UNKNOWN_DISTANCE, [])

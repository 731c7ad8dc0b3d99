"""Compute the value of an expression as a piecewise formula in the free variables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from math import prod
from typing import Any

from flint import fmpq_poly

from exactcheck.errors import EvaluationError, InputError, UndecidedError, UndefinedError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.writing import get_model_fields
from exactcheck.language.context import Context
from exactcheck.language.types import Value
from exactcheck.models import MDP
from exactcheck.numbers import INF, NEG_INF, Number, as_rational, find_real_roots, format_exact, sign
from exactcheck.numbers.computed import Computed
from exactcheck.prover.case_splitting import STEP_BUDGETS, CaseSplitter
from exactcheck.prover.constraints import solve_linear
from exactcheck.prover.formatting import format_interval, format_region, format_term
from exactcheck.prover.goals import ProofSearch
from exactcheck.prover.point_search import find_points, is_instance
from exactcheck.prover.points import collect_variables, evaluate_at, has_atoms
from exactcheck.prover.sizes import infer_sizes
from exactcheck.prover.strategies import STRATEGIES
from exactcheck.prover.time_limits import DEFAULT_SECONDS, Deadlines, call_with_time_limit
from exactcheck.verifier.proofs import replay
from exactcheck.verifier.proofs.boxes import Interval
from exactcheck.verifier.proofs.cells import make_univariate, separate_roots
from exactcheck.verifier.proofs.elementary import substitute_terms
from exactcheck.verifier.proofs.region import Region, UnknownSignError
from exactcheck.verifier.proofs.replay import RegionEvaluation, RegionStatus
from exactcheck.verifier.proofs.signs import ZERO
from exactcheck.verifier.proofs.symbolic import Symbolic
from exactcheck.verifier.proofs.terms import Generator, lift_term, make_constant


@dataclass(frozen=True)
class Formula:
    """A number in a piece's value."""

    text: str
    #: Its text for `parse_term`. None for a number that is no term, such as infinity.
    term: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Piece:
    #: The piece is their disjunction, or the whole range if there are none.
    conditions: tuple[str, ...]
    #: Lists and records of formulas, booleans and strings. None if the expression is undefined.
    value: Any
    #: The reason, if the expression is undefined.
    undefined: str | None = None


@dataclass(frozen=True)
class _Leaf:
    region: Region
    evaluation: RegionEvaluation
    value: Value = None

    @cached_property
    def formula_key(self) -> tuple[str, ...]:
        return (self.evaluation.reason or "", *map(_format_entry, _flatten_value(self.value)))


def compute_closed_form(
    case: Case, expression: str, context: Context, seconds: float = DEFAULT_SECONDS
) -> list[Piece]:
    """Return the formula of `expression` on each part of the range where the hypotheses hold.

    The proof checker confirms that the parts cover the range.
    """
    return call_with_time_limit(partial(_compute_pieces, expression, context), case, seconds)


def _compute_pieces(expression: str, context: Context, case: Case, deadlines: Deadlines) -> list[Piece]:
    with prefix_errors(case.name):
        symbolic = replay.make_symbolic_case(infer_sizes(case, context))
    symbolic = replace(symbolic, statement=replace(symbolic.statement, claims={}))
    with prefix_errors("the query"):
        node = symbolic.statement.parse_expression(expression)

    def evaluate_leaf(region: Region) -> _Leaf:
        evaluation = replay.evaluate_region(symbolic, context, region)
        if evaluation.status is not RegionStatus.HOLDS or evaluation.evaluator is None:
            return _Leaf(region, evaluation)
        try:
            return _Leaf(region, evaluation, evaluation.evaluator.evaluate(node))
        except EvaluationError as error:
            status = RegionStatus.UNDEFINED if isinstance(error, UndefinedError) else RegionStatus.UNDECIDED
            return _Leaf(region, replace(evaluation, status=status, reason=error.format_with_subterm()))

    def accept_region(region: Region, evaluation: RegionEvaluation) -> bool:
        if evaluation.status not in (RegionStatus.UNDECIDED, RegionStatus.INVALID):
            return True
        if deadlines.lemmas.is_expired:
            raise UndecidedError("the time limit expired during the search; fix more variables")
        message = f"{evaluation.reason}, where {format_region(region, evaluation.free)}"
        points = find_points(region, [], deadlines.search)
        if evaluation.status is RegionStatus.INVALID and any(is_instance(symbolic, x) for x in points):
            raise InputError(f"{message}; narrow the range in the type")
        raise UndecidedError(message)

    def evaluate(region: Region) -> RegionEvaluation:
        return evaluate_leaf(region).evaluation

    search = ProofSearch(STRATEGIES, deadlines.lemmas)
    splitter = CaseSplitter(search, evaluate, accept_region, STEP_BUDGETS[1], deadlines.search)
    with prefix_errors(case.name):
        if (proof := splitter.cover_range()) is None:
            raise UndecidedError("the range could not be split into regions")
    excluded = (RegionStatus.OUTSIDE, RegionStatus.VACUOUS)
    leaves = [*map(evaluate_leaf, replay.iter_leaf_regions(proof))]
    leaves = [leaf for leaf in leaves if leaf.evaluation.status not in excluded]
    variables = {x for leaf in leaves for x in collect_variables(leaf.region)}
    is_line = len(variables) == 1 and not any(has_atoms(t) for leaf in leaves for t, _ in leaf.region.facts)
    if is_line and all(list(leaf.evaluation.free) == [min(variables).text] for leaf in leaves):
        return list(_merge_intervals(leaves, min(variables)))
    return _merge_regions(leaves)


def _merge_intervals(leaves: Sequence[_Leaf], x: Generator) -> Iterator[Piece]:
    """Split the line at the roots of all facts, and merge adjacent cells that have the same formula."""
    terms = (term for leaf in leaves for term, _ in leaf.region.facts)
    parts = [make_univariate(part, ()) for term in terms for part in lift_term(term, [x])]
    roots = [root for root, _ in find_real_roots(prod((p for p in parts if p), start=fmpq_poly([1])))]
    gaps = zip(pairwise([NEG_INF, *roots, INF]), separate_roots(parts, Interval()), strict=True)
    cells: list[tuple[Number, Number, _Leaf | None]] = []
    for (low, high), inside in gaps:
        cells.append((low, high, _find_containing_leaf(leaves, x, inside)))
        if high is not INF:
            cells.append((high, high, _find_containing_leaf(leaves, x, high)))
    # A point at which a neighbour's formula has the same value is merged with that neighbour.
    for index in range(1, len(cells), 2):
        coordinate, _, own = cells[index]
        for _, _, other in (cells[index - 1], cells[index + 1]):
            if own and other and _is_equal_at(own, other, x, coordinate):
                cells[index] = (coordinate, coordinate, other)
                break
    for _, group in groupby(enumerate(cells), lambda pair: pair[1][2] and pair[1][2].formula_key):
        run = list(group)
        (first, (low, _, _)), (last, (_, high, leaf)) = run[0], run[-1]
        if leaf:  # The cells with an even index are open intervals.
            yield _make_piece(leaf, [format_interval(x.text, low, high, first % 2 == 0, last % 2 == 0)])


def _find_containing_leaf(leaves: Sequence[_Leaf], x: Generator, coordinate: Number) -> _Leaf | None:
    for leaf in leaves:
        with suppress(UndefinedError):
            if all(sign(evaluate_at(term, {x: coordinate})) in signs for term, signs in leaf.region.facts):
                return leaf
    return None


def _is_equal_at(first: _Leaf, second: _Leaf, x: Generator, coordinate: Number) -> bool:
    def evaluate_entry(number: Value) -> Value:
        return evaluate_at(number.term, {x: coordinate}) if isinstance(number, Symbolic) else number

    if first.value is None or second.value is None:
        return first.formula_key == second.formula_key
    try:
        left, right = ([*map(evaluate_entry, _flatten_value(leaf.value))] for leaf in (first, second))
        return len(left) == len(right) and all((a == b) is True for a, b in zip(left, right, strict=True))
    except EvaluationError:
        return False


def _merge_regions(leaves: Sequence[_Leaf]) -> list[Piece]:
    """Merge regions that have the same formula, also where equations reduce one formula to another."""
    groups: list[list[_Leaf]] = []
    for leaf in sorted(leaves, key=lambda x: sum(x.region.get_signs(t) == ZERO for t, _ in x.region.facts)):
        group = next((group for group in groups if _is_specialisation(group[0], leaf)), None)
        if group is None:
            groups.append(group := [])
        group.append(leaf)
    if len(groups) == 1:
        return [_make_piece(groups[0][0], [])]
    return [_make_piece(xs[0], [format_region(x.region, x.evaluation.free) for x in xs]) for xs in groups]


def _is_specialisation(general: _Leaf, special: _Leaf) -> bool:
    if general.formula_key == special.formula_key or general.value is None or special.value is None:
        return general.formula_key == special.formula_key
    region = special.region
    factors = (f for t, _ in region.facts for f in t.factor_set if len(f.variables) == 1)
    zeros = [f for f in factors if region.get_signs(f) == ZERO]
    values = {x: root for zero in zeros for x in zero.variables if (root := solve_linear(zero, x))}

    def reduce_entries(leaf: _Leaf) -> list[str]:
        return [
            _format_entry(substitute_terms(region, x.term, values) if isinstance(x, Symbolic) else x)
            for x in _flatten_value(leaf.value)
        ]

    try:
        return reduce_entries(general) == reduce_entries(special)
    except UnknownSignError:
        return False


def _flatten_value(value: Value) -> Iterator[Value]:
    """Yield the scalars in `value`, and the length of each list."""
    if isinstance(value, MDP):
        yield from _flatten_value((value.rows, value.rewards))
    elif isinstance(value, tuple | dict):
        yield len(value)
        for part in value.values() if isinstance(value, dict) else value:
            yield from _flatten_value(part)
    else:
        yield value


def _format_entry(entry: Value) -> str:
    """Unlike `str`, this distinguishes long irrational numbers that have the same enclosure."""
    return format_exact(entry) if isinstance(entry, Computed) else str(entry)


def _make_piece(leaf: _Leaf, conditions: Sequence[str]) -> Piece:
    reason = leaf.evaluation.reason if leaf.value is None else None
    return Piece(tuple(conditions), convert_to_formulas(leaf.value), reason)


def convert_to_formulas(value: Value) -> Any:
    """Return `value` as a `Piece` holds it."""
    if isinstance(value, MDP):
        return convert_to_formulas(get_model_fields(value))
    if isinstance(value, tuple):
        return list(map(convert_to_formulas, value))
    if isinstance(value, dict):
        return {name: convert_to_formulas(part) for name, part in value.items()}
    if isinstance(value, Symbolic):
        return Formula(format_term(value.term), value.term.text)
    if isinstance(value, bool) or not isinstance(value, Number):
        return value
    if (rational := as_rational(value)) is not None:
        return Formula(str(rational), str(rational))
    with suppress(UndecidedError, UnknownSignError):
        return Formula(format_exact(value), Symbolic(make_constant(0), Region()).convert_to_term(value).text)
    return Formula(format_exact(value))

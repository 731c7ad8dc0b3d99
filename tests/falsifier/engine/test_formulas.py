"""The three folds over ground formulas agree with a truth table."""

from random import Random

import pytest

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.falsifier.engine.branch_distance import DistanceEvaluator, measure_absolute
from exactcheck.falsifier.engine.formulas import (
    And,
    Comparison,
    Iff,
    Lazy,
    Not,
    Or,
    Predicate,
    Unknown,
    decide_formula,
)
from exactcheck.falsifier.engine.smt_terms import SmtScript
from exactcheck.solvers.smt import SmtStatus, SmtStrategy, solve_smt

UNKNOWN = Unknown(UndecidedError("unknown"))
TRUE, FALSE = Predicate(True), Predicate(False)
#: For each symbol, the signs of `left - right` at which it holds.
SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


def sample_formula(rng, depth, make_number=int):
    """Return a random formula, and its truth value computed directly."""
    if depth == 0:
        symbol, a, b = rng.choice(list(SIGNS)), rng.randint(0, 2), rng.randint(0, 2)
        return Comparison(symbol, (make_number(a), b), ()), (a > b) - (a < b) in SIGNS[symbol]
    (p, x), (q, y) = (sample_formula(rng, depth - 1, make_number) for _ in range(2))
    return rng.choice(
        [
            (And((p, q)), x and y),
            (Or((p, q)), x or y),
            (Not(p), not x),
            (Iff(p, q), x == y),
            (Lazy(lambda _: p), x),
        ]
    )


def measure_distance(formula, polarity=True):
    return DistanceEvaluator(measure_absolute).measure_formula(formula, polarity)


def test_truth_and_distance_match_the_truth_table():
    rng = Random(0)
    for _ in range(500):
        formula, expected = sample_formula(rng, 3)
        assert decide_formula(formula) is expected
        assert (
            measure_distance(formula, expected).distance
            == 0
            < measure_distance(formula, not expected).distance
        )


@pytest.mark.parametrize("seed", range(12))
def test_smt_encoding_matches_the_truth_table(seed):
    script = SmtScript(has_junk_values=False)

    def pin_unknown(value):
        term = script.declare_unknown(value + 5)
        script.add_assertion(script.compare_numbers(term, "==", value))
        return term

    formula, expected = sample_formula(Random(seed), 3, pin_unknown)
    script.add_assertion(script.encode_formula(formula, True))
    status = solve_smt("\n".join(script.lines), [], timeout=60, strategy=SmtStrategy.CORE).status
    assert status is (SmtStatus.SAT if expected else SmtStatus.UNSAT)


def test_conjunction_sums_distances_and_disjunction_takes_the_minimum():
    near, far = Comparison("<=", (1, 0), ()), Comparison("<=", (3, 0), ())
    assert measure_distance(And((near, far))).distance == pytest.approx(1 / 2 + 3 / 4)
    assert [atom.values for atom in measure_distance(Or((far, near))).atoms] == [(1, 0)]
    assert [atom.symbol for atom in measure_distance(Not(And((near, far)))).atoms] == [">"]


def test_unknown_part_matters_only_if_no_other_part_decides():
    assert decide_formula(And((UNKNOWN, FALSE))) is False
    assert decide_formula(Or((UNKNOWN, TRUE))) is True
    for formula in (And((UNKNOWN, TRUE)), Or((FALSE, UNKNOWN)), Not(UNKNOWN), Iff(TRUE, UNKNOWN)):
        with pytest.raises(UndecidedError, match="unknown"):
            decide_formula(formula)


def test_inexact_formula_is_undecided_between_its_bounds():
    def make_bounds(sufficient, necessary):
        return Lazy(lambda polarity: sufficient if polarity else necessary, is_exact=False)

    assert decide_formula(make_bounds(TRUE, TRUE)) is True
    assert decide_formula(make_bounds(UNKNOWN, FALSE)) is False
    with pytest.raises(UndecidedError, match="neither proved nor refuted"):
        decide_formula(make_bounds(FALSE, TRUE))


def test_error_in_a_lazy_part_makes_the_distance_inexact():
    def fail(_):
        raise UndefinedError("1 / 0")

    evaluator = DistanceEvaluator(measure_absolute)
    assert evaluator.measure_formula(Or((TRUE, Lazy(fail))), True).distance == 0
    assert evaluator.is_exact
    assert evaluator.measure_formula(And((TRUE, Lazy(fail))), True).distance > 0
    assert not evaluator.is_exact

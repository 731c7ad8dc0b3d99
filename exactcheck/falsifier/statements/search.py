"""Search one case for a counterexample."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from exactcheck.errors import EvaluationError, InputError
from exactcheck.falsifier.engine.generation import SizeBounds
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, UNDEFINED, Goal, Purpose, SearchStatistics
from exactcheck.falsifier.scheduler import Budget, ScheduleResult, run_goals
from exactcheck.falsifier.statements.frontend import build_instance_case
from exactcheck.falsifier.statements.problem import StatementProblem
from exactcheck.formats.cases import Case
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.verdicts import Status, Verdict
from exactcheck.runtime.progress import Progress
from exactcheck.solvers import find_witness
from exactcheck.verifier.verdicts import evaluate_formula
from exactcheck.verifier.verification import Verification, verify_case

_MIN_NONDEGENERATE_SIZE = 2
#: The vacuity check runs after the deadline, so its enumerations are small.
_STATIC_MAX_SIZE = 10_000


@dataclass(frozen=True)
class SearchConstraints:
    """The options `--no-junk`, `--no-degenerate` and `--largest`."""

    no_junk: bool = False
    no_degenerate: bool = False
    largest: int | None = None

    def create_goal(self, drop: tuple[str, ...]) -> Goal:
        minimum = _MIN_NONDEGENERATE_SIZE * self.no_degenerate
        if self.largest is not None and self.largest < minimum:
            raise InputError(
                f"a size of at most {self.largest} is degenerate; allow {minimum}, or allow degenerate sizes"
            )
        return Goal(drop, allows_junk=not self.no_junk, sizes=SizeBounds(minimum, self.largest))


@dataclass(frozen=True)
class SearchResult:
    """Each instance in it has been verified in the calling process."""

    case: Case
    budget: Budget
    constraints: SearchConstraints
    verdict: Verdict
    statistics: SearchStatistics
    was_interrupted: bool
    counterexample: Verification | None
    #: By claim, the instance with the least slack.
    tightest: Mapping[str, Verification]
    #: An instance that satisfies the hypotheses, and on which a claim is undefined.
    undefined: Verification | None
    #: The values at which the constants were fixed.
    constants: Mapping[str, object]


def search_case(
    case: Case,
    budget: Budget | None = None,
    constraints: SearchConstraints | None = None,
    progress: Progress | None = None,
) -> SearchResult:
    """Search the variables that the instance of `case` leaves free."""
    budget, constraints = budget or Budget(), constraints or SearchConstraints()
    problem = StatementProblem(case, budget.max_size)
    result = run_goals(problem, [constraints.create_goal(case.drop)], budget, progress)
    return build_search_result(problem, budget, constraints, result)


def build_search_result(
    problem: StatementProblem, budget: Budget, constraints: SearchConstraints, result: ScheduleResult
) -> SearchResult:
    """The first goal of `result` must be to refute the case."""
    case, statistics, fixed = problem.case, result.statistics[0], problem.get_space().fixed
    counterexample = verify_instance(problem, statistics, COUNTEREXAMPLE, Verdict.REFUTED)
    tightest = {
        name: verify_instance(problem, statistics, ("tightest", name), Verdict.HOLDS, Verdict.UNDEFINED)
        for name in (() if counterexample else case.statement.claims)
    }
    return SearchResult(
        case,
        budget,
        constraints,
        Verdict.REFUTED if counterexample else _classify_unrefuted(problem, statistics),
        statistics,
        result.was_interrupted,
        counterexample,
        {name: verification for name, verification in tightest.items() if verification},
        None if counterexample else verify_instance(problem, statistics, UNDEFINED, Verdict.UNDEFINED),
        {name: fixed[name] for name in case.statement.constants if name in fixed},
    )


def _classify_unrefuted(problem: StatementProblem, statistics: SearchStatistics) -> Verdict:
    if not statistics.valid and (statistics.is_exhaustive or _is_statically_vacuous(problem)):
        return Verdict.VACUOUS
    # A counterexample that `verify` did not confirm still ended the search.
    is_undecided = statistics.is_inconclusive or COUNTEREXAMPLE in statistics.instances
    return Verdict.UNDECIDED if is_undecided else Verdict.NOT_REFUTED


def _is_statically_vacuous(problem: StatementProblem) -> bool:
    """Return whether the fixed variables alone empty a number's type or falsify a hypothesis."""
    space, statement = problem.get_space(), problem.case.statement
    max_size = min(problem.max_size, _STATIC_MAX_SIZE)
    evaluator = Evaluator(statement, space.fixed, Context(find_witness, max_size))
    return space.has_empty_domain(max_size) or any(
        evaluate_formula(evaluator, formula).status == Status.FAILS
        for name, formula in statement.hypotheses.items()
        if name not in problem.case.drop and statement.find_variables([formula]) <= space.fixed.keys()
    )


def verify_instance(
    problem: StatementProblem,
    statistics: SearchStatistics,
    purpose: Purpose,
    *verdicts: Verdict,
    drop: tuple[str, ...] | None = None,
) -> Verification | None:
    """Verify the instance that the workers kept for `purpose`. Return it if its verdict is in `verdicts`."""
    if purpose not in statistics.instances:
        return None
    try:
        values = problem.get_space().restore_values(statistics.instances[purpose].values, problem.max_size)
        case = build_instance_case(problem.case, values, problem.case.drop if drop is None else drop)
        result = verify_case(case, Context(find_witness, problem.max_size))
    except InputError, EvaluationError:
        return None
    return replace(result, case=replace(case, expect=result.verdict)) if result.verdict in verdicts else None

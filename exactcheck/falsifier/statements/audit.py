"""Audit one case: are its hypotheses satisfiable and needed, and are its claims and constants tight?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, EXAMPLE, Goal, SearchStatistics
from exactcheck.falsifier.scheduler import Budget, run_goals
from exactcheck.falsifier.statements.constants import BoundKind
from exactcheck.falsifier.statements.problem import StatementProblem
from exactcheck.falsifier.statements.search import (
    SearchConstraints,
    SearchResult,
    build_search_result,
    verify_instance,
)
from exactcheck.formats.cases import Case
from exactcheck.language import types
from exactcheck.language.domains import get_static_type
from exactcheck.language.verdicts import Status, Verdict
from exactcheck.runtime.progress import Progress
from exactcheck.verifier.verification import Verification


@dataclass(frozen=True)
class AuditResult:
    """Each instance in it has been verified in the calling process."""

    #: The search with all the case's hypotheses.
    search: SearchResult
    #: An instance that satisfies all the hypotheses.
    example: Verification | None
    is_example_trivial: bool
    #: By hypothesis, an instance that violates it and a claim and satisfies the others, if one was found.
    needed: Mapping[str, Verification | None]
    #: By constant, the counterexamples with the most extreme values.
    bounds: Mapping[str, Mapping[BoundKind, Verification]]
    #: By hypothesis, the search that violates it.
    statistics: Mapping[str, SearchStatistics]

    @property
    def verdict(self) -> Verdict:
        return self.search.verdict


def audit_case(
    case: Case,
    budget: Budget | None = None,
    constraints: SearchConstraints | None = None,
    progress: Progress | None = None,
) -> AuditResult:
    """The searches share `budget.seconds`, and each may use `budget.tries`."""
    budget, constraints = budget or Budget(), constraints or SearchConstraints()
    problem, statement = StatementProblem(case, budget.max_size), case.statement
    main = constraints.create_goal(case.drop)
    goals = [replace(main, collects_examples=True)]
    for name in statement.hypotheses:
        if name not in case.drop:
            goals.append(replace(main, drop=statement.validate_drop([*case.drop, name]), negated=name))
    for name in statement.constants:
        if get_static_type(statement.variables[name].domain) in types.NUMBERS:
            goals.append(replace(main, constant=name))
    result = run_goals(problem, goals, budget, progress)
    search = build_search_result(problem, budget, constraints, result)
    pairs = list(zip(goals, result.statistics, strict=True))
    example = verify_instance(problem, search.statistics, EXAMPLE, Verdict.HOLDS)
    is_trivial = example is not None and any(search.statistics.instances[EXAMPLE].rank[:2])
    if not example and (example := search.counterexample or search.undefined):
        evaluator = example.evaluator
        is_trivial = bool(evaluator.junk_notes or problem.get_space().count_degeneracies(evaluator.variables))
    return AuditResult(
        search,
        example,
        is_trivial,
        {goal.negated: _verify_necessity(problem, goal, x) for goal, x in pairs if goal.negated},
        {goal.constant: _verify_bounds(problem, x) for goal, x in pairs if goal.constant},
        {goal.negated: x for goal, x in pairs if goal.negated},
    )


def _verify_necessity(
    problem: StatementProblem, goal: Goal, statistics: SearchStatistics
) -> Verification | None:
    result = verify_instance(problem, statistics, COUNTEREXAMPLE, Verdict.REFUTED, drop=goal.drop)
    is_violated = result and result.dropped[goal.negated or ""].status in (Status.FAILS, Status.UNDEFINED)
    return result if is_violated else None


def _verify_bounds(problem: StatementProblem, statistics: SearchStatistics) -> dict[BoundKind, Verification]:
    bounds: dict[BoundKind, Verification] = {}
    for kind in BoundKind:
        is_informative = kind is not BoundKind.AT or not bounds
        if is_informative and (
            result := verify_instance(problem, statistics, ("bound", kind), Verdict.REFUTED)
        ):
            bounds[kind] = result
    return bounds

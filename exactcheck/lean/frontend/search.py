"""Search Lean theorems: export each, look for a counterexample, prove it, and give a verdict."""

import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from math import inf

from exactcheck.errors import InputError, UndecidedError, UnsupportedError, format_suggestion
from exactcheck.falsifier.engine.generation import SizeBounds
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, Goal, SearchStatistics
from exactcheck.falsifier.scheduler import DEFAULT_SECONDS, Budget, run_goals
from exactcheck.language.verdicts import Verdict
from exactcheck.lean.frontend.adapter import LeanEvaluation, LeanProblem, Role, read_binders, select_equations
from exactcheck.lean.frontend.disproof import Disproof, DisproofWriter, Target, format_instance
from exactcheck.lean.frontend.explanation import explain_counterexample
from exactcheck.lean.frontend.goals import GRACE_SECONDS
from exactcheck.lean.frontend.printing import HOLE
from exactcheck.lean.frontend.proof_search import VECTOR_NOTATION
from exactcheck.lean.frontend.server import LeanRequestError
from exactcheck.lean.frontend.source import Declaration, LeanFile
from exactcheck.runtime.deadline import Deadline
from exactcheck.runtime.progress import Progress

_EXPORT_SECONDS, _PROOF_SECONDS, _VACUITY_SECONDS = 120.0, 60.0, 10.0
#: Of a theorem's share of a time limit, the fractions by which its search and its proof search end.
_SEARCH_SHARE, _PROOF_SHARE = 0.5, 0.8
_FINITE_TYPES = ("fun size : Nat => Fin size", "fun size : Nat => Fin (size + 1)")
_NUMBER_TYPES = ("Real", "Nat", "Int", "Rat")
#: Each type binder takes the first type for which Lean finds the instances. Both orders are searched.
_TYPE_PREFERENCES = ((*_FINITE_TYPES, *_NUMBER_TYPES), (*_NUMBER_TYPES, *_FINITE_TYPES))
#: The exporter's messages about the command's options, as opposed to the statement.
_OPTION_ERROR = re.compile("--fix|there is no hypothesis|cannot drop")


@dataclass(frozen=True)
class TheoremOptions:
    #: By binder name, the Lean term to which it is fixed.
    fixed: Mapping[str, str] = frozendict()
    #: The names of the hypotheses to leave out.
    drop: tuple[str, ...] = ()
    #: The largest size or count to try.
    largest: int | None = None


@dataclass
class TheoremResult:
    file: str
    line: int
    theorem: str
    drop: tuple[str, ...] = ()
    verdict: Verdict = Verdict.UNDECIDED
    #: By binder name, the Lean terms of the counterexample.
    instance: dict[str, str] | None = None
    reasons: list[str] = field(default_factory=list)
    junk_values: list[str] = field(default_factory=list)
    #: The constants without an evaluation rule that the statement refers to.
    unsupported: list[str] = field(default_factory=list)
    statistics: SearchStatistics = field(default_factory=SearchStatistics)
    #: The disproof, or the proof that the hypotheses are contradictory.
    disproof: Disproof | None = None
    #: The complete Lean file that ends in `disproof`.
    output_text: str | None = None
    #: Why the verdict is `undecided`, or why a `candidate` has no disproof.
    problem: str | None = None
    was_interrupted: bool = False
    seconds: dict[str, float] = field(default_factory=lambda: {"export": 0.0, "search": 0.0, "proof": 0.0})


def search_theorems(
    file: LeanFile,
    declarations: Sequence[Declaration],
    budget: Budget,
    options: TheoremOptions,
    deadline: Deadline,
    progress: Progress | None = None,
) -> Iterator[TheoremResult]:
    """Yield the result of each declaration. They share the time until `deadline` equally."""
    for index, declaration in enumerate(declarations):
        seconds = deadline.seconds_left / (len(declarations) - index)
        if seconds < inf:
            search_seconds, overtime = max(seconds * _SEARCH_SHARE, 0.01), min(budget.overtime, seconds / 10)
            budget = replace(budget, seconds=search_seconds, overtime=overtime)
        search = _TheoremSearch(file, declaration, options, Deadline.after(seconds * _PROOF_SHARE), progress)
        yield search.compute_result(budget)


@dataclass
class _TheoremSearch:
    file: LeanFile
    declaration: Declaration
    options: TheoremOptions
    #: For proving. If it never expires, each proof has a default time limit.
    deadline: Deadline
    progress: Progress | None

    def __post_init__(self) -> None:
        name, line = self.declaration.name, self.declaration.line
        self.result = TheoremResult(str(self.file.path), line, name, self.options.drop)

    def compute_result(self, budget: Budget) -> TheoremResult:
        result, statistics = self.result, self.result.statistics
        problems: list[LeanProblem] = []
        with self._run_stage("export"):
            target, problems = self._export_problems(budget.max_size)
        if problems and (budget.seconds or not budget.tries):
            budget = replace(budget, seconds=(budget.seconds or DEFAULT_SECONDS) / len(problems))
        for problem in problems:
            self._search_problem(target, problem, budget)
            if result.verdict is Verdict.REFUTED or result.was_interrupted:
                return result
        if statistics.undecided and result.verdict is Verdict.UNDECIDED:
            self._search_heuristically(target, problems[0], budget)
        if result.verdict is Verdict.UNDECIDED and not statistics.is_inconclusive:
            result.verdict, result.problem = Verdict.NOT_REFUTED, None
        elif (
            result.instance is None and statistics.blocked and not statistics.valid and not self.options.fixed
        ):
            with self._run_stage("proof"), suppress(LeanRequestError):
                self._prove_vacuity(replace(target, disproof_name=self.declaration.vacuity_name))
        return result

    def _search_problem(self, target: Target, problem: LeanProblem, budget: Budget) -> None:
        counterexample = None
        with self._run_stage("search"):
            counterexample = self._find_counterexample(problem, budget)
        if counterexample:
            with self._run_stage("proof"):
                self._write_disproof(target, counterexample)

    def _search_heuristically(self, target: Target, problem: LeanProblem, budget: Budget) -> None:
        """Search again with undecided quantifiers judged by samples. Only an accepted disproof is kept."""
        if budget.seconds:
            budget = replace(budget, seconds=min(budget.seconds, self.deadline.seconds_left / 3 + 0.01))
        attempt = replace(self)
        attempt._search_problem(target, replace(problem, is_heuristic=True), budget)
        for stage, seconds in attempt.result.seconds.items():
            self.result.seconds[stage] += seconds
        self.result.was_interrupted = attempt.result.was_interrupted
        if attempt.result.verdict is Verdict.REFUTED:
            vars(self.result).update(vars(attempt.result) | {"seconds": self.result.seconds})

    @contextmanager
    def _run_stage(self, stage: str) -> Iterator[None]:
        """Time a stage, and record an `UndecidedError` in the result."""
        start = time.monotonic()
        try:
            yield
        except UnsupportedError as error:
            self._add_unsupported([str(error)])
        except UndecidedError as error:
            self.result.problem = str(error)
        except InputError:
            raise
        except Exception as error:
            # One theorem must not cost the results of the others.
            if sys.flags.dev_mode:
                raise
            self.result.problem = f"internal error, {error!r}; `python -X dev` shows where"
        finally:
            self.result.seconds[stage] += time.monotonic() - start

    def _add_unsupported(self, names: list[str]) -> None:
        self.result.unsupported = list(dict.fromkeys([*names, *self.result.unsupported]))

    def _export_problems(self, max_size: int) -> tuple[Target, list[LeanProblem]]:
        session = self.file.open_session(Deadline.after(_EXPORT_SECONDS))
        name, fixed, drop = self.declaration.name, self.options.fixed, self.options.drop
        problems: dict[tuple[str, ...], LeanProblem] = {}
        for candidates in _TYPE_PREFERENCES:
            request = {
                "name": name,
                "drop": drop,
                "fixed": list(fixed.items()),
                "type_candidates": candidates,
            }
            try:
                response = session.send_request("statement", **request)
            except LeanRequestError as error:
                if _OPTION_ERROR.match(str(error)):
                    raise InputError(f"{self.file.path}:{self.declaration.line}: {error}") from None
                raise UndecidedError(f"the statement cannot be exported: {error}") from None
            if "missing_instance" in response:
                raise UnsupportedError(response["missing_instance"])
            binders = read_binders(response["binders"])
            names = [x.name.rstrip("✝") for x in binders if x.role is not Role.INSTANCE]
            if unknown := sorted(fixed.keys() - names):
                raise InputError(f"{name} has no binder {unknown[0]!r}{format_suggestion(unknown[0], names)}")
            equations = select_equations(response["equations"])
            types = tuple(x.text for x in binders if x.role is Role.TYPE)
            problems[types] = LeanProblem(
                session.program, binders, response["conclusion"], equations, max_size
            )
            if not types:
                break
        target = Target(name, drop, self.declaration.disproof_name, response["text"], session.environment)
        return target, list(problems.values())

    def _find_counterexample(self, problem: LeanProblem, budget: Budget) -> LeanEvaluation | None:
        nodes = problem.program.iterate_reachable([problem.conclusion, *(x.type for x in problem.binders)])
        self._add_unsupported([node[1] for node in nodes if node[0] == "unsupported"])
        front_end = problem.create_front_end()
        goal = Goal(sizes=SizeBounds(maximum=self.options.largest))
        outcome = run_goals(problem, [goal], budget, self.progress)
        statistics, self.result.was_interrupted = outcome.statistics[0], outcome.was_interrupted
        self.result.statistics.merge(statistics)
        self._add_unsupported([name for name, _ in statistics.unsupported.most_common()])
        found = statistics.instances.get(COUNTEREXAMPLE)
        return LeanEvaluation(front_end, found.values, budget.max_size) if found else None

    def _write_disproof(self, target: Target, evaluation: LeanEvaluation) -> None:
        result = self.result
        session = self.file.open_session(self._get_deadline(_PROOF_SECONDS))
        has_vector_notation = VECTOR_NOTATION in session.lemmas
        result.reasons, result.junk_values = explain_counterexample(evaluation, has_vector_notation)
        result.verdict, result.instance = Verdict.CANDIDATE, format_instance(evaluation, has_vector_notation)
        result.instance = {name: term.replace(HOLE, "⋯") for name, term in result.instance.items()}
        result.disproof = result.output_text = result.problem = None
        self._record_proof(
            target, DisproofWriter(session, target).write_disproof(evaluation), Verdict.REFUTED
        )

    def _prove_vacuity(self, target: Target) -> None:
        session = self.file.open_session(self.deadline.limit_to(_VACUITY_SECONDS))
        target = replace(target, is_vacuity=True)
        if (proof := DisproofWriter(session, target).write_vacuity_proof()) and proof.is_accepted:
            self._record_proof(target, proof, Verdict.VACUOUS)

    def _record_proof(self, target: Target, proof: Disproof, verdict: Verdict) -> None:
        self.result.disproof = proof
        self.result.output_text = self.file.format_output(target, proof, self._get_deadline(GRACE_SECONDS))
        if proof.is_accepted:
            self.result.verdict = verdict

    def _get_deadline(self, default_seconds: float) -> Deadline:
        return self.deadline if self.deadline.end < inf else Deadline.after(default_seconds)

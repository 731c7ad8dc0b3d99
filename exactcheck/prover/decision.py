"""Decide a case for all values of its free variables."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from flint import fmpq

from exactcheck.errors import CertificateError, EvaluationError, InputError, UndecidedError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.certificates import Certificate, make_certificate
from exactcheck.formats.instances import InstanceReader
from exactcheck.formats.writing import get_model_fields, serialize_instance, serialize_round_trip
from exactcheck.language.context import Context
from exactcheck.language.trace import format_bindings
from exactcheck.language.types import Value
from exactcheck.language.verdicts import Verdict
from exactcheck.prover.case_splitting import STEP_BUDGETS, CaseSplitter
from exactcheck.prover.formatting import format_conditions
from exactcheck.prover.goals import ProofSearch, Step
from exactcheck.prover.point_search import RealPoint, find_points, is_instance
from exactcheck.prover.points import evaluate_at
from exactcheck.prover.sizes import infer_sizes
from exactcheck.prover.smt import check_satisfiability
from exactcheck.prover.strategies import STRATEGIES
from exactcheck.prover.time_limits import DEFAULT_SECONDS, Deadlines, call_with_time_limit
from exactcheck.runtime.deadline import Deadline
from exactcheck.runtime.interrupts import call_until
from exactcheck.solvers.smt import SmtSession
from exactcheck.verifier.proofs import replay
from exactcheck.verifier.proofs.instances import list_free_variables
from exactcheck.verifier.proofs.models import ParametricMDP
from exactcheck.verifier.proofs.region import Fact, Region
from exactcheck.verifier.proofs.replay import RegionEvaluation, RegionStatus
from exactcheck.verifier.proofs.symbolic import Symbolic
from exactcheck.verifier.replay import check_certificate
from exactcheck.verifier.verification import Verification, build_certificate, verify_case

_MAX_VERIFIED_POINTS = 6
_Z3_SECONDS = _POINT_SEARCH_SECONDS = 3.0
#: Limits on the search for an instance that shows a proof not to be vacuous.
_EXAMPLE_SECONDS, _MAX_EXAMPLE_REGIONS = 1.0, 8


@dataclass(frozen=True)
class UnresolvedRegion:
    """A region that was not shown to be empty, and on which the statement was not shown to hold."""

    #: Their conjunction is exactly the region.
    conditions: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Decision:
    #: With the sizes that its data determines added to its instance.
    case: Case
    #: PROVED, REFUTED, UNDEFINED or UNDECIDED.
    verdict: Verdict
    #: If PROVED: the checked certificate.
    proof: Certificate | None = None
    #: If REFUTED or UNDEFINED: `case` with a value for each free variable.
    counterexample: Case | None = None
    #: If UNDECIDED: the first such region.
    unresolved: UnresolvedRegion | None = None
    #: What qualifies the verdict: possible vacuity, a timeout, and the notes that `verify` would give.
    notes: tuple[str, ...] = ()
    #: Of the counterexample, or of a proved case with pins.
    verification: Verification | None = None

    def get_certificate(self) -> Certificate | None:
        return self.proof or (build_certificate(self.verification) if self.verification else None)


def prove_case(case: Case, context: Context, seconds: float = DEFAULT_SECONDS) -> Decision:
    """Search for a proof or a counterexample, and check it, within `seconds` of CPU time."""
    try:
        with prefix_errors(case.name):
            decision = call_with_time_limit(partial(decide_case, context=context), case, seconds)
    except UndecidedError as error:
        return Decision(case, Verdict.UNDECIDED, unresolved=UnresolvedRegion((), error.format_with_subterm()))
    # A verification cannot leave the worker. This repeats one that has finished there.
    uses_pins = case.pins and decision.verdict is not Verdict.UNDECIDED
    verified_case = case if uses_pins else decision.counterexample
    return replace(decision, verification=verify_case(verified_case, context) if verified_case else None)


def decide_case(case: Case, deadlines: Deadlines, context: Context) -> Decision:
    """Do the work of `prove_case` in this process, and leave `verification` unset."""
    case = infer_sizes(case, context)
    replay.require_provable(case, context)
    if case.pins and (free := list_free_variables(case)):
        raise InputError(f"[values] pins one instance, but {free[0]} is free; state each pin as a claim")
    if case.pins:
        verify_case(case, Context(context.oracle, context.max_size))
    search = ProofSearch(STRATEGIES, deadlines.lemmas)
    attempt = _ProofAttempt(replace(case, pins={}), context, search, deadlines)
    proof = attempt.find_proof()
    if found := attempt.counterexample:
        return Decision(case, found.verdict, counterexample=found.case)
    notes: tuple[str, ...]
    if proof is None:
        notes = ("The search reached its time limit.",) if deadlines.lemmas.is_expired else ()
        return Decision(case, Verdict.UNDECIDED, unresolved=attempt.describe_unresolved(), notes=notes)
    certificate = _certify_proof(case, proof, context, deadlines.total)
    notes = (*context.notes, *attempt.rounding_notes.values(), *attempt.check_vacuity())
    return Decision(case, Verdict.PROVED, certificate, notes=notes)


def _certify_proof(case: Case, proof: Step, context: Context, deadline: Deadline) -> Certificate:
    """Return the certificate once the checker has accepted its JSON form, or raise `UndecidedError`."""
    values = InstanceReader(case, context).read_fixed_variables()
    dependent = {name: raw for name, raw in case.instance.items() if name not in values}
    instance = serialize_round_trip(case.statement, values, case.instance) | serialize_instance(dependent)
    unchecked = make_certificate(case, instance, Verdict.PROVED, {}, context.witnesses) | {"proof": proof}
    certificate: Certificate = json.loads(json.dumps(unchecked))
    check = partial(check_certificate, certificate, case.statement.declarations.vocabulary, context.max_size)
    try:
        call_until(deadline, check, "the check of the proof that was found")
    except CertificateError as error:
        raise UndecidedError(f"the checker rejected the proof that was found: {error}") from None
    return certificate


class _CounterexampleFoundError(Exception):
    """Ends the case splitting."""


@dataclass
class _ProofAttempt:
    case: Case
    context: Context
    search: ProofSearch
    deadlines: Deadlines
    counterexample: Verification | None = None
    #: One note for each subterm that Lean would round, keyed by its text.
    rounding_notes: dict[str, str] = field(default_factory=dict)
    _unresolved: list[tuple[Region, RegionEvaluation]] = field(default_factory=list)
    _holding_regions: list[Region] = field(default_factory=list)
    _is_z3_unsat: dict[tuple[Fact, ...], bool] = field(default_factory=dict)
    _smt_session: SmtSession = field(default_factory=SmtSession)

    def find_proof(self) -> Step | None:
        """Split the whole range with each step budget in turn."""
        evaluate = partial(replay.evaluate_region, replay.make_symbolic_case(self.case), self.context)
        for budget in STEP_BUDGETS:
            earlier, self._unresolved, self._holding_regions = self._unresolved, [], []
            splitter = CaseSplitter(self.search, evaluate, self._accept_region, budget, self.deadlines.search)
            try:
                proof = splitter.cover_range()
            except _CounterexampleFoundError:
                return None
            if proof or self.counterexample:
                return proof
            if self.search.deadline.is_expired:
                # Prefer a region that an earlier round evaluated to one at which this round timed out.
                self._unresolved += earlier
                self._unresolved.sort(key=lambda pair: not pair[1].evaluator)
                break
        return None

    def describe_unresolved(self) -> UnresolvedRegion:
        if not self._unresolved:
            return UnresolvedRegion((), "the range could not be split into regions")
        region, evaluation = self._unresolved[0]
        formula, reason = evaluation.formula, evaluation.reason
        if evaluation.status is RegionStatus.UNDECIDED:
            reason = f"{f'{formula}: ' if formula else ''}{reason or 'a comparison is not decided'}"
        else:
            consequence = {
                RegionStatus.FAILS: f"the claim {formula!r} would be false",
                RegionStatus.UNDEFINED: f"the formula {formula!r} would be undefined ({reason})",
            }.get(evaluation.status, f"the instance would be invalid ({reason})")
            reason = (
                "No instance was found in this region, and no proof that it is empty. "
                f"At such an instance, {consequence}."
            )
            if self._is_z3_unsat.get(region.facts):
                reason += " z3 finds no point in the region, which is not a proof."
        return UnresolvedRegion(tuple(format_conditions(region, evaluation.free)), reason)

    def check_vacuity(self) -> list[str]:
        """Return a note on a proved case, unless an instance is found that meets the hypotheses."""
        scope = " with these fixed values" if self.case.instance or self.case.statement.constants else ""
        if not self._holding_regions:
            return [f"No instance{scope} meets the hypotheses, so the claims hold vacuously."]
        deadline = self.deadlines.total.limit_to(_EXAMPLE_SECONDS)
        regions = self._holding_regions[:_MAX_EXAMPLE_REGIONS]
        points = (point for region in regions for point in find_points(region, [], deadline))
        matches = (is_instance(self.case, point) for point in points)
        with suppress(UndecidedError):
            if call_until(deadline, partial(any, matches), "the search for an instance"):
                return []
        return [f"No instance{scope} was found that meets the hypotheses, so the claims may hold vacuously."]

    def _accept_region(self, region: Region, evaluation: RegionEvaluation) -> bool:
        if evaluation.status.is_accepted:
            if evaluation.status is RegionStatus.HOLDS:
                self._holding_regions.append(region)
            for node, note in evaluation.evaluator.rounding_notes.items() if evaluation.evaluator else ():
                self.rounding_notes.setdefault(node.text, note)
            return True
        # Recorded first, because the deadline may interrupt the search below.
        self._unresolved.append((region, evaluation))
        if evaluation.evaluator is None and evaluation.status is not RegionStatus.INVALID:
            return False
        if self._find_counterexample(region, evaluation) or evaluation.status is RegionStatus.UNDECIDED:
            return False
        if region.facts not in self._is_z3_unsat:
            seconds = min(_Z3_SECONDS, self.deadlines.search.seconds_left / 4)
            self._is_z3_unsat[region.facts], point = check_satisfiability(region, seconds, self._smt_session)
            if point is not None:
                self.search.hints.append(point)
                self._find_counterexample(region, evaluation)
        return False

    def _find_counterexample(self, region: Region, evaluation: RegionEvaluation) -> bool:
        points = find_points(region, self.search.hints, self.deadlines.search.limit_to(_POINT_SEARCH_SECONDS))
        return any(self._confirm_point(evaluation, point) for point in islice(points, _MAX_VERIFIED_POINTS))

    def _confirm_point(self, evaluation: RegionEvaluation, point: RealPoint) -> bool:
        """Verify the instance at `point`. Return whether the statement is undefined there; raise if false."""
        try:
            values = {name: _instantiate_value(value, point) for name, value in evaluation.free.items()}
            case = replace(self.case, instance={**self.case.instance, **serialize_instance(values)})
            verification = verify_case(case, Context(self.context.oracle, self.context.max_size))
        except EvaluationError:
            return False
        except InputError:
            if evaluation.status is RegionStatus.INVALID and is_instance(self.case, point):
                where = f" at {format_bindings(values)}; narrow the range in its type" if values else ""
                raise InputError(f"{evaluation.reason}{where}") from None
            return False
        if verification.verdict is Verdict.REFUTED:
            self.counterexample = verification
            raise _CounterexampleFoundError
        if verification.verdict is Verdict.UNDEFINED:
            self.counterexample = self.counterexample or verification
        return verification.verdict is Verdict.UNDEFINED


def _instantiate_value(value: Value, point: RealPoint) -> Value:
    """Evaluate a symbolic value at `point`, with 0 for each variable that no fact constrains."""
    if isinstance(value, Symbolic):
        return evaluate_at(value.term, {x: point.get(x, fmpq(0)) for x in value.term.variables})
    if isinstance(value, ParametricMDP):
        return _instantiate_value(get_model_fields(value), point)
    if isinstance(value, dict):
        return {name: _instantiate_value(part, point) for name, part in value.items()}
    return tuple(_instantiate_value(part, point) for part in value) if isinstance(value, tuple) else value

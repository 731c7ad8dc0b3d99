"""Check a proof of a case: its regions cover every value, and on each the statement evidently holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from exactcheck.errors import CertificateError, InputError, UndecidedError, UndefinedError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.instances import InstanceReader
from exactcheck.language.context import Context
from exactcheck.language.domains import iterate_expressions
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import require_variable
from exactcheck.language.tree import Existential, Node, iterate_children
from exactcheck.language.verdicts import Status
from exactcheck.verifier.proofs.instances import NotFreeError, OutOfDomainError, SymbolicReader
from exactcheck.verifier.proofs.queries import ParametricContext
from exactcheck.verifier.proofs.region import Region, UnknownSignError
from exactcheck.verifier.proofs.rules import assume_lemmas, require_empty
from exactcheck.verifier.proofs.steps import read_cases, read_field
from exactcheck.verifier.proofs.vocabulary import make_symbolic_statement
from exactcheck.verifier.verdicts import Outcome, evaluate_formula


class RegionStatus(StrEnum):
    """The values of `Status`, and the three that are decided before any claim."""

    HOLDS = auto()
    FAILS = auto()
    UNDEFINED = auto()
    UNDECIDED = auto()
    #: A free variable is outside its type.
    OUTSIDE = auto()
    #: A fixed variable, whose value depends on the free ones, is outside its type.
    INVALID = auto()
    VACUOUS = auto()

    @property
    def is_accepted(self) -> bool:
        return self in (RegionStatus.OUTSIDE, RegionStatus.VACUOUS, RegionStatus.HOLDS)


@dataclass(frozen=True)
class RegionEvaluation:
    """The result of the statement at every point of one region."""

    status: RegionStatus
    #: The name of the hypothesis or claim that decided the status.
    formula: str | None = None
    reason: str | None = None
    evaluator: Evaluator | None = None
    #: The free variables, with their values on this region.
    free: Mapping[str, object] = field(default_factory=dict)


def require_provable(case: Case, context: Context) -> None:
    """Raises `InputError` if there is no claim, or if a fixed value is outside a type that is fixed too.

    `evaluate_region` would miss such a value where it leaves a free variable an empty range.
    """
    statement = case.statement
    if not statement.claims:
        raise InputError("there is nothing to prove; add a [statement.claim]")
    evaluator = Evaluator(statement, InstanceReader(case, context).read_fixed_variables(), context)
    for name in evaluator.variables:
        declared = statement.variables[name]
        nodes = [*iterate_expressions(declared.domain), *filter(None, [declared.condition])]
        if statement.find_variables(nodes) <= evaluator.variables.keys():
            with prefix_errors("instance"):
                require_variable(evaluator, name)


def make_symbolic_case(case: Case) -> Case:
    return replace(case, statement=make_symbolic_statement(case.statement))


def evaluate_region(case: Case, context: Context, region: Region) -> RegionEvaluation:
    """Evaluate a symbolic case. Raises `UnknownSignError` at the first comparison that is not evident."""
    reader, statement = SymbolicReader(case, ParametricContext(context), region), case.statement
    try:
        evaluator = reader.complete_instance()
    except OutOfDomainError:
        return RegionEvaluation(RegionStatus.OUTSIDE)
    except NotFreeError:
        raise
    except (InputError, UndefinedError, UndecidedError) as error:
        status = RegionStatus.UNDECIDED if isinstance(error, UndecidedError) else RegionStatus.INVALID
        return RegionEvaluation(status, reason=str(error), free=reader.free)
    hypotheses = {name: formula for name, formula in statement.hypotheses.items() if name not in case.drop}
    for formulas, if_false in ((hypotheses, RegionStatus.VACUOUS), (statement.claims, RegionStatus.FAILS)):
        for name, formula in formulas.items():
            outcome = _evaluate_formula(evaluator, formula)
            if outcome.status is not Status.HOLDS:
                status = if_false if outcome.status is Status.FAILS else RegionStatus(outcome.status)
                return RegionEvaluation(status, name, outcome.reason, evaluator, reader.free)
    return RegionEvaluation(RegionStatus.HOLDS, evaluator=evaluator, free=reader.free)


def _evaluate_formula(evaluator: Evaluator, formula: Node) -> Outcome:
    """One true side decides an existential formula only if the other side could be evaluated too.

    That side may be undecided just because its numbers are symbolic, and true at a point, where the formula
    is then undefined.
    """
    if isinstance(formula, Existential):
        for side in iterate_children(formula):
            if (outcome := evaluate_formula(evaluator, side)).status is Status.UNDECIDED and outcome.reason:
                return outcome
    return evaluate_formula(evaluator, formula)


def iter_leaf_regions(proof: object) -> Iterator[Region]:
    """Check the lemmas and splits of a proof, and yield the regions that it leaves to evaluation."""
    pending = [(Region(), proof)]
    while pending:
        region, step = pending.pop()
        rule = read_field(step, "rule", str)
        if not isinstance(step, dict) or rule == "evaluate":
            yield region
        elif rule == "have":
            pending.append((assume_lemmas(region, step), step.get("then")))
        elif rule == "split":
            pending += reversed(list(read_cases(region, step)))
        elif rule == "empty":
            require_empty(region)
        else:
            raise CertificateError(f"the rule {rule!r} cannot prove a statement")


def check_proof(case: Case, proof: object, context: Context) -> None:
    """Raises `CertificateError` unless the proof shows that the case holds for all free values."""
    require_provable(case, context)
    symbolic = make_symbolic_case(case)
    try:
        for region in iter_leaf_regions(proof):
            if not (result := evaluate_region(symbolic, context, region)).status.is_accepted:
                subject, reason = result.formula or "the instance", result.reason or "it evaluates to false"
                raise CertificateError(f"on one of its regions, {subject} is not shown to hold: {reason}")
    except UnknownSignError as error:
        raise CertificateError(f"the proof has a gap: {error}") from None
    except ZeroDivisionError:
        raise CertificateError("the proof divides by the term 0") from None

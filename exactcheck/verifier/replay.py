"""Replay a certificate, with its stored witnesses in place of the solvers."""

from dataclasses import dataclass
from typing import Any

from exactcheck.errors import CertificateError, InputError, UndecidedError
from exactcheck.formats import certificates
from exactcheck.formats.cases import Case
from exactcheck.formats.certificates import Certificate
from exactcheck.kernel.query import Query, Witness
from exactcheck.language.context import DEFAULT_MAX_SIZE, Context
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.verdicts import Agreement, PinStatus, Status, Verdict
from exactcheck.verifier.verification import Verification, compute_verdict
lazy from exactcheck.verifier.proofs.replay import check_proof


@dataclass(frozen=True)
class ReplayResult:
    """An accepted certificate."""

    case: Case
    verdict: Verdict
    #: None for a proof, which covers a range of instances.
    verification: Verification | None = None

    @property
    def migration_notes(self) -> tuple[str, ...]:
        """Where the statement of a format 1 certificate means something else than its text does today."""
        return tuple(self.case.statement.declarations.dialect.notes)


class _ReplayContext(Context):
    def handle_rejected_witness[Answer](self, query: Query[Answer], error: CertificateError) -> Answer:
        raise CertificateError(f"its {query.kind} witness is wrong: {error}") from error


def check_certificate(
    certificate: Certificate, vocabulary: FunctionRegistry | None = None, max_size: int = DEFAULT_MAX_SIZE
) -> ReplayResult:
    """Raises `CertificateError` if the certificate is rejected, and `UndecidedError` at a limit."""

    def look_up_witness(query: Query[Any]) -> Witness:
        if (key := (query.kind, certificates.compute_digest(query))) not in witnesses:
            raise CertificateError(f"a {query.kind} witness is missing")
        return witnesses[key]

    certificates.require_format(certificate)
    try:
        case = certificates.read_certified_case(certificate, vocabulary)
        witnesses: dict[tuple[str, str], Witness] = certificates.read_witnesses(certificate)
        context = _ReplayContext(look_up_witness, max_size)
        if case.expect is not Verdict.PROVED:
            if "proof" in certificate:
                raise CertificateError(f"only the verdict `proved` comes with a proof, not `{case.expect}`")
            return _replay_instance(case, context)
        if case.pins:
            raise CertificateError(f"a proof has no values, but there are values for {', '.join(case.pins)}")
        check_proof(case, certificate.get("proof"), context)
        return ReplayResult(case, Verdict.PROVED)
    except InputError as error:
        raise CertificateError(str(error)) from None
    except RecursionError:
        raise CertificateError("it is nested too deeply") from None


def _replay_instance(case: Case, context: Context) -> ReplayResult:
    result = compute_verdict(case, context)
    if result.agreement is Agreement.NO:
        details = (pin.detail for pin in result.pins.values() if pin.status is PinStatus.DIFFERS)
        raise CertificateError(next(details, f"the verdict is {result.verdict}, not {case.expect}"))
    if result.agreement is Agreement.UNDECIDED:
        outcomes = (*result.judgement.hypotheses.values(), *result.judgement.claims.values())
        reasons = [outcome.reason for outcome in outcomes if outcome.status is Status.UNDECIDED]
        reasons += [pin.detail for pin in result.pins.values() if pin.status is PinStatus.UNDECIDED]
        raise UndecidedError(next(filter(None, reasons), "a comparison is not decided"))
    return ReplayResult(case, result.verdict, result)

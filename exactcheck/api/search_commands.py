"""`search`, `audit` and `prove` as Python functions. An `instance` fixes only some variables."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from exactcheck.api.commands import build_result
from exactcheck.api.results import Result
from exactcheck.api.statements import Subject, Table, build_case
from exactcheck.api.user_functions import UserFunctions
from exactcheck.errors import InputError
from exactcheck.formats.cases import Case
from exactcheck.language.context import DEFAULT_MAX_SIZE, Context
from exactcheck.language.source import expect_table
from exactcheck.language.verdicts import Verdict
from exactcheck.lean.toolchain import list_lean_files
from exactcheck.report.layout import Line, render_lines
from exactcheck.runtime.memory import guard_memory
from exactcheck.solvers import find_witness
from exactcheck.verifier.verification import Verification
lazy from exactcheck.api.lean_search import search_lean_files
lazy from exactcheck.falsifier.scheduler import Budget
lazy from exactcheck.falsifier.statements.audit import audit_case
lazy from exactcheck.falsifier.statements.search import SearchConstraints, SearchResult, search_case
lazy from exactcheck.prover.decision import prove_case
lazy from exactcheck.prover.time_limits import DEFAULT_SECONDS
lazy from exactcheck.report.audit import format_audit, serialize_audit
lazy from exactcheck.report.proofs import format_decision, serialize_decision
lazy from exactcheck.report.search import format_search, serialize_search


def _make_result(
    verdict: Verdict, verification: Verification | None, data: Mapping[str, Any], lines: Iterable[Line]
) -> Result:
    base = build_result(verification) if verification else Result(verdict=verdict)
    return replace(base, verdict=verdict, data=data, report="\n".join(render_lines(lines)))


class SearchOptions(TypedDict, total=False):
    """The options of the commands `search` and `audit`."""

    drop: str | Iterable[str]
    seconds: float | None
    tries: int | None
    seed: int
    #: 0, the default, is the calling process. None is a process for each core.
    workers: int | None
    no_junk: bool
    no_degenerate: bool
    largest: int | None
    functions: UserFunctions
    max_size: int


def _parse_budget(options: SearchOptions) -> Budget:
    expect_table(options, SearchOptions.__annotations__)
    for name, value in (("seconds", options.get("seconds")), ("tries", options.get("tries"))):
        if value is not None and not value > 0:
            raise InputError(f"{name} must be positive, got {value!r}")
    if (workers := options.get("workers", 0)) is not None and workers < 0:
        raise InputError(f"workers must not be negative, got {workers!r}")
    return Budget(
        seconds=options.get("seconds"),
        tries=options.get("tries"),
        seed=options.get("seed", 0),
        workers=workers,
        max_size=options.get("max_size", DEFAULT_MAX_SIZE),
    )


def _parse_search_options(
    subject: Subject, instance: Table | None, options: SearchOptions
) -> tuple[Case, Budget, SearchConstraints]:
    budget = _parse_budget(options)
    constraints = SearchConstraints(
        options.get("no_junk", False), options.get("no_degenerate", False), options.get("largest")
    )
    case = build_case(subject, instance, options.get("drop", ()), options.get("functions", ()))
    return case, budget, constraints


def _list_names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _get_counterexample(search_result: SearchResult) -> Verification | None:
    if search_result.was_interrupted:
        # The scheduler catches the interrupt to report partial results, but the calling program must stop.
        raise KeyboardInterrupt
    return search_result.counterexample


@guard_memory()
def search(
    subject: Subject,
    instance: Table | None = None,
    *,
    theorem: str | Iterable[str] = (),
    **options: Unpack[SearchOptions],
) -> Result:
    """Look for a small counterexample. The options are the command's, as in `drop=[...]` and `seed=1`.

    For a Lean file, or a directory of them, `theorem` selects declarations and `instance` fixes binders.

    >>> result = search({"statement": {"given": {"n": "nat"}, "claim": {"grows": "2**n >= n**2"}}})
    >>> result.verdict, result.instance
    ('refuted', {'n': 3})
    """
    if isinstance(subject, str | PathLike) and (paths := list_lean_files(Path(subject))):
        if unsupported := options.keys() & {"no_junk", "no_degenerate", "functions"}:
            raise InputError(f"{min(unsupported)} does not apply to a Lean file")
        names, drop = (_list_names(x) for x in (theorem, options.get("drop", ())))
        return search_lean_files(
            paths, names, instance or {}, drop, options.get("largest"), _parse_budget(options)
        )
    if theorem:
        raise InputError(f"theorem={theorem!r} applies to a Lean file, but the subject is not one")
    outcome = search_case(*_parse_search_options(subject, instance, options))
    return _make_result(
        outcome.verdict, _get_counterexample(outcome), serialize_search(outcome), format_search(outcome)
    )


@guard_memory()
def audit(subject: Subject, instance: Table | None = None, **options: Unpack[SearchOptions]) -> Result:
    """Like `search`. The result's `hypotheses` maps each name to "needed" or "unknown"."""
    outcome = audit_case(*_parse_search_options(subject, instance, options))
    data = serialize_audit(outcome)
    result = _make_result(outcome.verdict, _get_counterexample(outcome.search), data, format_audit(outcome))
    return replace(result, hypotheses=data["hypotheses"])


@guard_memory()
def prove(
    subject: Subject,
    instance: Table | None = None,
    *,
    drop: str | Iterable[str] = (),
    seconds: float | None = None,
    functions: UserFunctions = (),
    max_size: int = DEFAULT_MAX_SIZE,
) -> Result:
    """Decide a statement for all values of its free real variables.

    >>> prove({"statement": {"given": {"p": "real in [0, 1]"}, "claim": {"it": "p * (1 - p) <= 1/4"}}})
    <Result: proved>
    """
    case = build_case(subject, instance, drop, functions)
    decision = prove_case(
        case, Context(find_witness, max_size), DEFAULT_SECONDS if seconds is None else seconds
    )
    result = _make_result(
        decision.verdict, decision.verification, serialize_decision(decision), format_decision(decision)
    )
    proof = decision.proof
    return replace(result, certify=lambda: proof) if proof else result

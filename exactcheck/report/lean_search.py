"""The report of a search on a Lean theorem, as lines and as JSON."""

from collections.abc import Iterator

from exactcheck.lean.frontend.disproof import Disproof
from exactcheck.lean.frontend.search import TheoremResult
from exactcheck.report.layout import Line, Severity, get_severity

_MAX_LISTED_COUNT = 5


def _format_names(names: list[str]) -> str:
    omitted_count = len(names) - _MAX_LISTED_COUNT
    return ", ".join(names[:_MAX_LISTED_COUNT]) + (f" and {omitted_count} more" if omitted_count > 0 else "")


def format_theorem_result(result: TheoremResult) -> list[Line]:
    without = f" without {', '.join(result.drop)}" if result.drop else ""
    heading = f"{result.file}:{result.line} {result.theorem}{without}: {result.verdict}"
    details = _format_counts(result) if result.instance is None else _format_counterexample(result)
    lines = [Line(heading, severity=get_severity(result.verdict)), *details]
    lines += _format_check(result.disproof) if result.disproof else []
    return [*lines, *[Line(result.problem or "", 1, Severity.WARNING)] * bool(result.problem)]


def _format_counterexample(result: TheoremResult) -> Iterator[Line]:
    yield from (Line(f"{name} := {term}", 1) for name, term in (result.instance or {}).items())
    yield from (Line(reason, 1) for reason in result.reasons)
    yield from (Line(f"junk value: {text}", 1, Severity.WARNING) for text in result.junk_values)


def _format_check(disproof: Disproof) -> Iterator[Line]:
    if disproof.is_accepted:
        yield Line(f"Lean accepts {disproof.name}; axioms: {', '.join(disproof.axioms) or 'none'}")
        return
    yield Line(
        f"{disproof.name} is incomplete; axioms: {', '.join(disproof.axioms)}",
        severity=Severity.WARNING,
    )
    yield from (Line(f"open goal: {' '.join(goal.split())}", 1) for goal in disproof.open_goals)
    yield from (Line(f"{name} depends on sorry", 1) for name in disproof.unproved)


def _format_counts(result: TheoremResult) -> Iterator[Line]:
    statistics = result.statistics
    if statistics.tried:
        yield Line(
            f"{statistics.tried:,} instances tried; {statistics.valid:,} met the hypotheses, "
            f"and the conclusion was true on {statistics.decided:,}",
            1,
        )
    if undecided_count := statistics.undecided + statistics.lost:
        cause = f": {statistics.error}" if statistics.error else ""
        yield Line(f"{undecided_count:,} were undecided{cause}", 1)
    if not statistics.valid:
        yield from (
            Line(f"{name} rejected {count:,}", 1)
            for name, count in statistics.blocked.most_common(_MAX_LISTED_COUNT)
        )
    if result.unsupported:
        yield Line(f"unsupported: {_format_names(result.unsupported)}", 1, Severity.WARNING)


def serialize_theorem_result(result: TheoremResult) -> dict[str, object]:
    disproof = result.disproof
    status = "not_run" if disproof is None else "accepted" if disproof.is_accepted else "incomplete"
    return {
        "file": result.file,
        "line": result.line,
        "theorem": result.theorem,
        "drop": list(result.drop),
        "verdict": result.verdict,
        "reason": result.problem,
        "instance": result.instance,
        "comparisons": result.reasons,
        "junk_values": result.junk_values,
        "unsupported": result.unsupported,
        "open_goals": disproof.open_goals if disproof else [],
        "tried": result.statistics.tried,
        "valid": result.statistics.valid,
        "check": {
            "status": status,
            "axioms": disproof.axioms if disproof else [],
            "unproved": disproof.unproved if disproof else [],
        },
        "seconds": {stage: round(seconds, 3) for stage, seconds in result.seconds.items()},
    }

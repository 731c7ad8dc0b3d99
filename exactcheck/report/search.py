"""The report of a search, as text and as JSON, and its counterexample as a case file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from exactcheck.errors import UndecidedError
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, SearchStatistics
from exactcheck.falsifier.statements.search import SearchResult
from exactcheck.formats.writing import format_case, serialize_instance
from exactcheck.language.trace import format_bindings
from exactcheck.language.verdicts import Status, Verdict
from exactcheck.numbers import Number
from exactcheck.report import statements
from exactcheck.report import verification as report
from exactcheck.report.layout import Line, Severity, make_section
from exactcheck.report.statements import collapse_whitespace, format_titles, make_line
from exactcheck.verifier.verification import Verification, serialize_values

_MAX_LINE_LENGTH, _MAX_LISTED = 600, 6


def format_search_headline(search: SearchResult) -> Line:
    case, verdict = search.case, search.verdict
    text = f"{case.name}{' without ' + ', '.join(case.drop) if case.drop else ''}: {verdict}"
    is_expected = case.expect == verdict.expectation
    if case.expect != Verdict.HOLDS:
        text += ", as expected" if is_expected else f", but the case expects {case.expect}"
    severity = Severity.WARNING if verdict == Verdict.UNDECIDED else Severity.FAILURE
    return Line(text, severity=Severity.SUCCESS if is_expected else severity)


def format_search(search: SearchResult) -> list[Line]:
    headline, titles = format_search_headline(search), format_titles(search.case)
    if result := search.counterexample:
        return [
            headline,
            *titles,
            Line(f"Found in {format_count(search.statistics.tried, 'try', 'tries')}, then shrunk.", 1),
            *make_section("Counterexample", format_instance(result, 1)),
            *(line for line in report.format_verification(result) if line not in titles),
        ]
    return [
        headline,
        *titles,
        *format_statistics(search),
        *make_section("Least slack seen", format_tightest(search)),
        *make_section("A claim is undefined", format_undefined(search)),
        *format_notes(search),
    ]


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_statistics(search: SearchResult) -> Iterator[Line]:
    statistics = search.statistics
    tried = format_count(statistics.tried, "instance")
    yield Line(f"Tried {tried}; {statistics.valid:,} met the hypotheses.", 1)
    if blockers := _rank_blockers(statistics):
        shown = [f"{name} {count:,}" for name, count in list(blockers.items())[:_MAX_LISTED]]
        more = [f"and {len(blockers) - len(shown)} more"] if len(blockers) > len(shown) else []
        yield Line(f"First hypothesis to reject the others: {', '.join(shown + more)}.", 1)
    yield from (Line(text, 1, Severity.WARNING) for text in _list_warnings(search))
    if statistics.is_exhaustive:
        yield Line("These are all the instances there are.", 1)
    elif search.verdict == Verdict.VACUOUS:
        yield Line("No instance exists: a type is empty, or the fixed values violate a hypothesis.", 1)
    elif not search.counterexample:
        prefix = "It was interrupted. " if search.was_interrupted else ""
        yield Line(f"{prefix}This is not a proof.", 1, Severity.DETAIL)


def _list_warnings(search: SearchResult) -> Iterator[str]:
    statistics = search.statistics
    if unsupported_count := statistics.unsupported.total():
        reason = collapse_whitespace(statistics.unsupported_message or "")
        yield f"{unsupported_count:,} hit an unsupported operation: {reason}."
    if undecided_count := statistics.undecided - unsupported_count:
        yield f"{undecided_count:,} could not be decided within the limits of one try."
    if COUNTEREXAMPLE in statistics.instances and not search.counterexample:
        yield "The search stopped at a counterexample that `verify` did not confirm."
    if statistics.junk:
        yield f"{statistics.junk:,} refuted it only by using a junk value."
    if statistics.lost:
        yield f"{statistics.lost:,} were lost: {statistics.error or 'a worker crashed'}."


def _rank_blockers(statistics: SearchStatistics) -> dict[str, int]:
    return dict(sorted(statistics.blocked.items(), key=lambda pair: (-pair[1], pair[0])))


def format_tightest(search: SearchResult) -> Iterator[Line]:
    for name, result in search.tightest.items():
        yield Line(f"{name}: {explain_claim(result, name)}", 1)
        yield from format_instance(result, 2)


def format_undefined(search: SearchResult) -> Iterator[Line]:
    if result := search.undefined:
        for name, reason in _get_undefined_reasons(result).items():
            yield Line(f"{name}: {reason}", 1, Severity.WARNING)
        yield from format_instance(result, 2)


def _get_undefined_reasons(result: Verification) -> dict[str, str | None]:
    return {name: x.reason for name, x in result.judgement.claims.items() if x.status == Status.UNDEFINED}


def format_notes(search: SearchResult) -> list[Line]:
    return make_section("Notes", map(make_line, _list_notes(search)))


def _list_notes(search: SearchResult) -> list[str]:
    statement, constraints, notes = search.case.statement, search.constraints, []
    if search.constants:
        caveat = statement.source.metadata.get("caveat", statements.CONSTANTS_CAVEAT)
        notes.append(f"Constants: {format_bindings(search.constants)}. {caveat}")
    if fixed := [name for name in search.case.instance if name not in statement.constants]:
        notes.append(f"The case fixes {', '.join(fixed)}.")
    if constraints.largest is not None:
        notes.append(f"Sizes were at most {constraints.largest}, where their types allow that.")
    if constraints.no_degenerate:
        notes.append("Sizes were at least 2, where their types allow that.")
    return notes


def explain_claim(result: Verification, name: str) -> str:
    sentences = report.explain_outcome(result.case.statement.claims[name], result.judgement.claims[name])
    return sentences[0] if sentences else f"it {result.judgement.claims[name].status}"


def list_failed_claims(result: Verification) -> list[str]:
    return [name for name, outcome in result.judgement.claims.items() if outcome.status == Status.FAILS]


def format_instance(result: Verification, indent: int) -> Iterator[Line]:
    for name, data in _flatten_fields(_serialize_variables(result, dense=False)):
        yield Line(report.truncate_text(f"{name} = {_format_value(data)}", _MAX_LINE_LENGTH), indent)


def _serialize_variables(result: Verification, dense: bool) -> dict[str, Any]:
    """A fixed value without an exact form is shown as the expression that defines it."""
    data, instance, constants = {}, result.case.instance, result.case.statement.source.constants
    for name, value in result.evaluator.variables.items():
        data[name] = instance[name] if name in instance else constants[name]["default"]
        with suppress(UndecidedError):
            if dense and data[name] == serialize_instance(value):
                data[name] = serialize_instance(value, dense=True)
    return data


def _flatten_fields(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each field of a model or record separately."""
    for name, data in table.items():
        if isinstance(data, list) and data and isinstance(data[0], dict):
            yield from _flatten_fields({f"{name}[{index}]": item for index, item in enumerate(data)})
        elif isinstance(data, dict):
            yield from _flatten_fields({f"{name}.{key}": part for key, part in data.items()})
        else:
            yield name, data


def _format_value(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ", ".join(f"{key}: {_format_value(part)}" for key, part in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(_format_value, data))}]"
    return str(data).lower() if isinstance(data, bool) else str(data)


def format_case_file(result: Verification, summary: str) -> str:
    """Format a case file that `verify` confirms, with the explanations as comments."""
    case = result.case
    comments = [summary, *filter(None, [statements.format_heading(case.statement)])]
    outcomes = result.judgement.claims
    for name in list_failed_claims(result) or outcomes:
        comments.append(f"{name} {outcomes[name].status}: {explain_claim(result, name)}")
    comments += map(collapse_whitespace, report.collect_notes(result))
    return format_case(
        case.statement,
        result.evaluator.variables,
        drop=case.drop,
        expect=result.verdict,
        comments=comments,
        instance=case.instance,
    )


def serialize_verified_instance(result: Verification | None) -> dict[str, Any] | None:
    return _serialize_variables(result, dense=True) if result else None


def serialize_search(search: SearchResult) -> dict[str, Any]:
    statistics, result, undefined = search.statistics, search.counterexample, search.undefined
    return {
        **report.serialize_verdict(search.case, search.verdict),
        "instance": serialize_verified_instance(result),
        "claims": {name: x.status for name, x in result.judgement.claims.items()} if result else {},
        "constants": serialize_values(search.constants),
        "tried": statistics.tried,
        "valid": statistics.valid,
        "blocked": _rank_blockers(statistics),
        "undecided": statistics.undecided,
        "unsupported": dict(statistics.unsupported.most_common(_MAX_LISTED)),
        "lost": statistics.lost,
        "exhaustive": statistics.is_exhaustive,
        "interrupted": search.was_interrupted,
        "seed": search.budget.seed,
        "tightest": {
            name: {**serialize_values(_get_slack(x, name)), "instance": serialize_verified_instance(x)}
            for name, x in search.tightest.items()
        },
        "undefined": undefined
        and {"claims": _get_undefined_reasons(undefined), "instance": serialize_verified_instance(undefined)},
        "notes": report.collect_notes(result) if result else _list_notes(search),
    }


def _get_slack(result: Verification, claim: str) -> dict[str, Number]:
    slacks = list(map(report.compute_slack, report.select_comparisons(result.judgement.claims[claim])))
    return {"slack": abs(slacks[0])} if slacks and slacks[0] is not None else {}

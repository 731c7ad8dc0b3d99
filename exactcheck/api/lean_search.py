"""`search` on Lean files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from exactcheck.api.results import Result
from exactcheck.errors import InputError
from exactcheck.falsifier.scheduler import Budget
from exactcheck.language.verdicts import Verdict
from exactcheck.lean.frontend.search import TheoremOptions, TheoremResult, search_theorems
from exactcheck.lean.frontend.source import LeanFile
from exactcheck.report.layout import render_lines
from exactcheck.report.lean_search import format_theorem_result, serialize_theorem_result
from exactcheck.runtime.deadline import Deadline

#: The verdict of several theorems is the first of these that any has.
_VERDICT_ORDER = (Verdict.REFUTED, Verdict.VACUOUS, Verdict.CANDIDATE, Verdict.UNDECIDED, Verdict.NOT_REFUTED)


def _convert_result(result: TheoremResult) -> Result:
    if result.was_interrupted:
        raise KeyboardInterrupt
    report = "\n".join(render_lines(format_theorem_result(result)))
    data = serialize_theorem_result(result)
    return Result(
        verdict=result.verdict,
        instance=result.instance,
        data=data,
        report=report,
        disproof=result.output_text,
    )


def search_lean_files(
    paths: Sequence[Path],
    names: Iterable[str],
    fixed: Mapping[str, object],
    drop: Iterable[str],
    largest: int | None,
    budget: Budget,
) -> Result:
    """Return the result of the first theorem with the gravest verdict, with all results as its `theorems`."""
    options = TheoremOptions({name: str(term) for name, term in fixed.items()}, tuple(drop), largest)
    results: list[Result] = []
    for path in paths:
        with LeanFile(path) as file:
            if file.errors:
                raise InputError("\n".join(file.errors))
            declarations = file.select_declarations(list(names))
            results += map(_convert_result, search_theorems(file, declarations, budget, options, Deadline()))
    if not results:
        raise InputError(
            f"no theorem of {', '.join(map(str, paths))} depends on sorry; name one with theorem="
        )
    gravest = min(results, key=lambda result: _VERDICT_ORDER.index(result.verdict))
    return replace(gravest, theorems=tuple(results), report="\n".join(x.report for x in results))

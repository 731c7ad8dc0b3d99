"""`exactcheck search`"""

from argparse import ArgumentParser, Namespace

from exactcheck.cli.execution import check_output_path, report_output_errors
from exactcheck.cli.search_runner import SearchReport, add_search_arguments, expand_inputs, run_searches
from exactcheck.errors import InputError
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.search import SearchConstraints, search_case
from exactcheck.formats.cases import Case
from exactcheck.report.layout import Line
from exactcheck.report.search import format_case_file, format_search, serialize_search
from exactcheck.runtime.output import write_file
from exactcheck.runtime.progress import Progress
lazy from exactcheck.cli.lean_search import run_lean_searches

EXAMPLE = "exactcheck search gordon.corollary_4_1 --drop self_weighted --out fig4.toml"


def add_arguments(parser: ArgumentParser) -> None:
    add_search_arguments(parser)
    add = parser.add_argument
    add(
        "--out",
        metavar="FILE",
        help="write the counterexample: a case file, or the disproof of a Lean theorem",
    )
    add(
        "--theorem",
        action="append",
        default=[],
        metavar="NAME",
        help="Lean: only this declaration; may be repeated",
    )
    add(
        "--fix",
        action="append",
        default=[],
        metavar="X=TERM",
        help="Lean: fix a binder to a term; may be repeated",
    )


def run(arguments: Namespace) -> int:
    inputs = expand_inputs(arguments)
    if any(is_lean := [str(name).endswith(".lean") for name in inputs]):
        if not all(is_lean):
            raise InputError(f"search {inputs[is_lean.index(False)]} and the Lean files in separate commands")
        return run_lean_searches(arguments, inputs)
    if arguments.theorem or arguments.fix:
        raise InputError(
            "--theorem and --fix apply to Lean files; in a TOML file, fix variables under [instance]"
        )
    if arguments.out and len(inputs) > 1:
        raise InputError(f"--out writes one counterexample, so it needs one statement, got {len(inputs)}")
    output_path = arguments.out and check_output_path(arguments.out, inputs)

    def search(
        case: Case, budget: Budget, constraints: SearchConstraints, progress: Progress
    ) -> SearchReport:
        result = search_case(case, budget, constraints, progress)
        counterexample, lines = result.counterexample, format_search(result)
        if output_path and counterexample:
            summary = f"A counterexample, found by `exactcheck search` with seed {budget.seed}."
            with report_output_errors(arguments):
                write_file(output_path, format_case_file(counterexample, summary))
                lines += [Line(""), Line(f"Wrote {output_path}")]
        elif output_path:
            lines += [Line(""), Line(f"There is nothing to write to {output_path}")]
        instances = [("The counterexample", counterexample)] if counterexample else []
        instances += [(f"The least slack in {name}", x) for name, x in result.tightest.items()]
        return SearchReport(result, lines, lambda: serialize_search(result), instances)

    return run_searches(arguments, inputs, search)

"""`exactcheck audit`"""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from exactcheck.cli.execution import list_input_files, report_output_errors
from exactcheck.cli.search_runner import SearchReport, add_search_arguments, expand_inputs, run_searches
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.audit import audit_case
from exactcheck.falsifier.statements.search import SearchConstraints
from exactcheck.formats.cases import Case
from exactcheck.report.audit import format_audit, list_instances, serialize_audit
from exactcheck.report.layout import Line
from exactcheck.report.search import format_case_file, format_count
from exactcheck.runtime.output import create_output_directory, is_same_file, write_file
from exactcheck.runtime.progress import Progress

EXAMPLE = "exactcheck audit cheung_round.lemma_2 --out audited"


def add_arguments(parser: ArgumentParser) -> None:
    add_search_arguments(parser)
    parser.add_argument("--out", metavar="DIRECTORY", help="write each instance of the report as a case file")


def run(arguments: Namespace) -> int:
    inputs = expand_inputs(arguments)
    directory = arguments.out and create_output_directory(Path(arguments.out))
    reserved_paths = [*list_input_files(inputs), Path(arguments.html or "")] if directory else []

    def audit(case: Case, budget: Budget, constraints: SearchConstraints, progress: Progress) -> SearchReport:
        result = audit_case(case, budget, constraints, progress)
        lines, instances = format_audit(result), list(list_instances(result))
        if directory:
            prefix, written_count = Path(case.name).name.removesuffix(".toml"), 0
            for label, caption, verification in instances:
                path = _reserve_path(directory, f"{prefix}_{label}", reserved_paths)
                with report_output_errors(arguments):
                    write_file(path, format_case_file(verification, caption))
                    written_count += 1
            lines += [Line(""), Line(f"Wrote {format_count(written_count, 'case')} to {directory}")]
        captioned = [(x.caption, x.verification) for x in instances]
        return SearchReport(result.search, lines, lambda: serialize_audit(result), captioned)

    return run_searches(arguments, inputs, audit)


def _reserve_path(directory: Path, label: str, reserved_paths: list[Path]) -> Path:
    """Sanitise the user's `label` as a file name, and extend it until it is no input and no other output."""
    path = directory / f"{re.sub(r'\W', '_', label, flags=re.ASCII)[:200]}.toml"
    while any(is_same_file(path, other) for other in reserved_paths):
        path = path.with_stem(f"{path.stem}_")
    reserved_paths.append(path)
    return path

"""`exactcheck lean`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from exactcheck.cli.console import print_json, print_lines, show_status
from exactcheck.cli.execution import (
    STATUS_OF_AGREEMENT,
    UNEXPECTED,
    check_output_path,
    combine_statuses,
    create_context,
    load_input,
    process_inputs,
    report_output_errors,
)
from exactcheck.errors import prefix_errors
from exactcheck.lean.export.compilation import Compilation, compile_file
from exactcheck.lean.export.data import make_data_file
from exactcheck.lean.export.layout import LeanFile, describe_omitted_pin
from exactcheck.lean.export.theorem import make_theorem_file
from exactcheck.lean.toolchain import find_lean
from exactcheck.report.layout import Line, Severity
from exactcheck.report.verification import format_headline
from exactcheck.runtime.output import write_file
from exactcheck.verifier.verification import verify_case

EXAMPLE = "exactcheck lean cases/gordon_fig4.toml --out Fig4.lean --check"
_STYLES = {"theorem": make_theorem_file, "data": make_data_file}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("case", metavar="CASE", help="a case with a whole instance, as `search --out` writes")
    parser.add_argument("--out", required=True, metavar="FILE", help="the Lean file to write")
    parser.add_argument(
        "--style",
        choices=_STYLES,
        default="theorem",
        help="a self-contained proof of the verdict (the default), or tables for a proof of your own",
    )
    parser.add_argument("--check", action="store_true", help="run Lean on the file, and audit its axioms")


def run(arguments: Namespace) -> int:
    output_path = check_output_path(arguments.out, [arguments.case])
    program = find_lean() if arguments.check else None

    def export_case(name: str) -> int:
        verification = verify_case(load_input(arguments, name), create_context(arguments))
        with prefix_errors(name):
            file = _STYLES[arguments.style](verification)
        written_path = None
        with report_output_errors(arguments):
            write_file(output_path, file.text)
            written_path = output_path
        show_status("running Lean" if program else "")
        compilation = compile_file(program, file, output_path.parent) if program else None
        if arguments.json:
            result = {
                "file": name,
                "verdict": verification.verdict,
                "out": written_path and str(written_path),
            }
            contents = {"theorems": list(file.theorems), "omitted_pins": dict(file.omitted_pins)}
            print_json(result | {"style": arguments.style} | contents | _serialize_compilation(compilation))
        else:
            print_lines([format_headline(verification), *_format_report(written_path, file, compilation)])
        is_rejected = compilation and compilation.problem
        return UNEXPECTED if is_rejected else STATUS_OF_AGREEMENT[verification.agreement]

    return combine_statuses(process_inputs(arguments, [arguments.case], export_case))


def _serialize_compilation(compilation: Compilation | None) -> dict[str, object]:
    if compilation is None:
        return {"check": "not_run"}
    if compilation.problem:
        return {"check": "rejected", "reason": compilation.problem}
    return {"check": "accepted", "axioms": list(compilation.axioms)}


def _format_report(path: Path | None, file: LeanFile, compilation: Compilation | None) -> Iterator[Line]:
    yield Line(f"wrote {path}" if path else "the file was not written")
    yield from (Line(f"theorem {name}", 1) for name in file.theorems)
    yield from (Line(describe_omitted_pin(*pin), 1, Severity.WARNING) for pin in file.omitted_pins.items())
    if compilation is None:
        yield Line("not compiled; --check runs Lean on it", 0, Severity.DETAIL)
    elif compilation.problem:
        yield Line("Lean does not accept it:", 0, Severity.FAILURE)
        yield from (Line(text, 1) for text in compilation.problem.splitlines())
    elif file.theorems:
        yield Line(f"Lean accepts it; axioms: {', '.join(compilation.axioms) or 'none'}", 0, Severity.SUCCESS)
    else:
        yield Line("Lean reads the tables, with a stub for Mathlib; they prove nothing", 0, Severity.SUCCESS)

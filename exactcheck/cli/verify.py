"""`exactcheck verify`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from exactcheck.cli.console import print_json, print_lines
from exactcheck.cli.execution import (
    EXPECTED,
    STATUS_OF_AGREEMENT,
    check_output_path,
    combine_statuses,
    create_context,
    load_input,
    process_inputs,
    report_output_errors,
)
from exactcheck.errors import InputError
from exactcheck.formats.cases import list_case_files
from exactcheck.report.layout import Line, Severity
from exactcheck.report.verification import format_headline, format_verification, serialize_verification
from exactcheck.runtime.output import write_file
from exactcheck.verifier.verification import build_certificate, verify_case
lazy from exactcheck.formats.certificates import write_certificate
lazy from exactcheck.report.html.page import build_case_article, render_page

EXAMPLE = "exactcheck verify cases/gordon_fig4.toml --certificate fig4.json"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a case, or a directory of cases")
    parser.add_argument("--certificate", metavar="OUT", help="write a certificate that `check` replays")
    parser.add_argument("--html", metavar="FILE", help="also write the report as one self-contained page")


def run(arguments: Namespace) -> int:
    files = [
        file
        for name in arguments.files
        for file in (list_case_files(Path(name), cases_only=True) if Path(name).is_dir() else [name])
    ]
    if arguments.certificate and len(files) > 1:
        raise InputError(f"a certificate holds one case, so --certificate needs one file, got {len(files)}")
    certificate_path = arguments.certificate and check_output_path(arguments.certificate, files)
    html_path = arguments.html and check_output_path(arguments.html, files)
    verifications = []

    def verify_file(file: str | Path) -> int:
        verification = verify_case(load_input(arguments, file), create_context(arguments))
        status = STATUS_OF_AGREEMENT[verification.agreement]
        if html_path:
            verifications.append(verification)
        if certificate_path:
            with report_output_errors(arguments):
                write_certificate(certificate_path, build_certificate(verification))
        if arguments.json:
            print_json(serialize_verification(verification))
        elif isinstance(file, Path) and status == EXPECTED:  # The file is from a directory.
            print_lines([format_headline(verification)])
        else:
            separator = [Line("")] * (len(files) > 1)
            print_lines([format_headline(verification), *format_verification(verification), *separator])
        return status

    statuses = process_inputs(arguments, files, verify_file)
    if verifications:
        write_file(html_path, render_page(" ".join(arguments.files), map(build_case_article, verifications)))
    if len(files) > 1 and not arguments.json:
        summary = f"{statuses.count(EXPECTED)} of {len(files)} cases are as expected"
        print_lines([Line(summary, severity=Severity.HEADING)])
    return combine_statuses(statuses)

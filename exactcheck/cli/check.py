"""`exactcheck check`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from exactcheck.cli.console import print_json, print_lines
from exactcheck.cli.execution import EXPECTED, UNEXPECTED, combine_statuses, process_inputs
from exactcheck.errors import CertificateError
from exactcheck.formats.certificates import load_certificate
from exactcheck.language.verdicts import Verdict
from exactcheck.report.layout import Line, Severity
from exactcheck.report.replay import format_replay, serialize_replay
from exactcheck.verifier.replay import check_certificate

EXAMPLE = """
exactcheck verify cases/gordon_fig4.toml --certificate fig4.json
exactcheck check fig4.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("certificates", nargs="+", metavar="CERTIFICATE", help="a file from --certificate")


def run(arguments: Namespace) -> int:
    def check_file(file: str) -> int:
        certificate = load_certificate(Path(file))
        try:
            replay = check_certificate(certificate, max_size=arguments.max_size)
        except CertificateError as error:
            if arguments.json:
                print_json({"file": file, "verdict": Verdict.REJECTED, "reason": str(error)})
            else:
                print_lines([Line(f"{file}: rejected: {error}", severity=Severity.FAILURE)])
            return UNEXPECTED
        if arguments.json:
            print_json(serialize_replay(replay) | {"file": file})
        else:
            print_lines(
                [
                    Line(f"{file}: accepted: {replay.verdict}", severity=Severity.SUCCESS),
                    *format_replay(replay),
                ]
            )
        return EXPECTED

    return combine_statuses(process_inputs(arguments, arguments.certificates, check_file))

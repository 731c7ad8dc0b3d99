"""`exactcheck prove`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from exactcheck.cli.console import print_error, print_json, print_lines
from exactcheck.cli.execution import (
    EXPECTED,
    UNDECIDED,
    UNEXPECTED,
    check_output_path,
    combine_statuses,
    create_context,
    get_exit_status,
    load_input,
    process_inputs,
    report_output_errors,
)
from exactcheck.errors import InputError, UndecidedError, prefix_errors
from exactcheck.formats.certificates import write_certificate
from exactcheck.formats.writing import format_case
from exactcheck.language.verdicts import PinStatus
from exactcheck.prover.time_limits import DEFAULT_SECONDS
from exactcheck.report.layout import Line
from exactcheck.runtime.output import write_file
lazy from exactcheck.prover.decision import Decision, prove_case
lazy from exactcheck.report.proofs import format_decision, serialize_decision

EXAMPLE = """
exactcheck prove foster.lemma_a_7 --certificate proof.json
exactcheck prove foster.hard_family --fix A=3
"""
#: The share of `--seconds` for the prover. The rest is for starting up and reporting.
_PROVER_SHARE = 0.8
_EXIT_STATUS_OF_PIN = {
    PinStatus.MATCHES: EXPECTED,
    PinStatus.DIFFERS: UNEXPECTED,
    PinStatus.UNDECIDED: UNDECIDED,
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="ID_OR_FILE",
        help="a catalogue id, or a case whose instance may be partial",
    )
    add("--fix", action="append", default=[], metavar="NAME=VALUE", help="fix a variable, as [instance] does")
    add("--drop", action="append", default=[], metavar="H", help="omit a hypothesis")
    add("--certificate", metavar="OUT", help="write a certificate that `check` replays")
    add("--out", metavar="CASE", help="write a counterexample as a case file")


def run(arguments: Namespace) -> int:
    inputs = arguments.inputs
    if (arguments.certificate or arguments.out) and len(inputs) > 1:
        raise InputError(f"--certificate and --out each write one file, but there are {len(inputs)} inputs")
    fixed = dict(map(_parse_assignment, arguments.fix))
    # A fixed value may name a model file, relative to the case.
    files = [*inputs, *(Path(inputs[0]).parent / value for value in fixed.values())]
    certificate_path, case_path = (
        name and check_output_path(name, files) for name in (arguments.certificate, arguments.out)
    )
    seconds = _PROVER_SHARE * arguments.seconds / len(inputs) if arguments.seconds else DEFAULT_SECONDS

    def prove_input(name: str) -> int:
        case = load_input(arguments, name)
        with prefix_errors("--drop"):
            drop = case.statement.validate_drop([*case.drop, *arguments.drop])
        case = replace(case, instance={**case.instance, **fixed}, drop=drop)
        decision = prove_case(case, create_context(arguments), seconds)
        if arguments.json:
            print_json(serialize_decision(decision))
        else:
            print_lines([*format_decision(decision), *[Line("")] * (len(inputs) > 1)])
        statuses = [get_exit_status(decision.verdict, case.expect)]
        for path, write in ((case_path, _write_counterexample), (certificate_path, _write_certificate)):
            try:
                if path:
                    with report_output_errors(arguments):
                        write(path, decision)
            except UndecidedError as error:  # A number in the instance has no exact form.
                print_error(f"{path} was not written: {error}")
                statuses.append(UNDECIDED)
        pins = decision.verification.pins.values() if decision.verification else ()
        return combine_statuses([*statuses, *(_EXIT_STATUS_OF_PIN[pin.status] for pin in pins)])

    return combine_statuses(process_inputs(arguments, inputs, prove_input))


def _write_counterexample(path: Path, decision: Decision) -> None:
    if decision.counterexample and decision.verification:
        case, values = decision.case, decision.verification.evaluator.variables
        text = format_case(
            case.statement, values, drop=case.drop, expect=decision.verdict, instance=case.instance
        )
        write_file(path, text)


def _write_certificate(path: Path, decision: Decision) -> None:
    if certificate := decision.get_certificate():
        write_certificate(path, certificate)
    else:
        print_error(f"no certificate was written to {path}, as the verdict is {decision.verdict}")


def _parse_assignment(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"--fix: {text!r} is not of the form NAME=VALUE, such as A=3")
    return name, value

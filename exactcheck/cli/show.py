"""`exactcheck show`"""

from argparse import ArgumentParser, Namespace

from exactcheck.cli.console import print_json, print_lines
from exactcheck.cli.execution import EXPECTED, combine_statuses, process_inputs
from exactcheck.formats.cases import load_case
from exactcheck.report.layout import make_section
from exactcheck.report.statements import format_statement, serialize_statement
from exactcheck.report.vocabulary import describe_functions

EXAMPLE = "exactcheck show agrawal_jia.lemma_5_6"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("statements", nargs="+", metavar="ID_OR_FILE", help="a catalogue id, or a file")


def run(arguments: Namespace) -> int:
    def show_statement(reference: str) -> int:
        statement = load_case(reference).statement
        if arguments.json:
            print_json(serialize_statement(statement))
        else:
            print_lines([*format_statement(statement), *make_section("Where", describe_functions(statement))])
        return EXPECTED

    return combine_statuses(process_inputs(arguments, arguments.statements, show_statement))

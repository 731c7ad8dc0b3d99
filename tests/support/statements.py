"""Shortcuts for tests that evaluate expressions, statements and cases."""

from pathlib import Path

from exactcheck import catalogue
from exactcheck.cli import main
from exactcheck.formats.cases import Case, read_case
from exactcheck.formats.files import parse_toml
from exactcheck.language.context import Context
from exactcheck.solvers import find_witness
from exactcheck.verifier.verification import verify_case

ROOT = Path(__file__).parents[2]
CASES = ROOT / "cases"


def verify_tables(case, **limits):
    """Verify a case that is given as a `Case`, as its tables, or as TOML text."""
    if isinstance(case, str):
        case = parse_toml(case)
    return verify_case(case if isinstance(case, Case) else read_case(case), Context(find_witness, **limits))


def verify_entry(id, instance, drop=()):
    """Verify the catalogue statement `id` on an instance of numbers, strings, lists and models."""
    return verify_tables(Case(catalogue.load_statement(id), instance, tuple(drop)))


def evaluate_expression(expression, **statement):
    """Evaluate `expression` in the scope of the `statement` tables. Evaluation errors propagate."""
    lets = statement.pop("let", {}) | {"_result": expression}
    instance = statement.pop("instance", {})
    verification = verify_tables({"statement": statement | {"let": lets}, "instance": instance})
    return verification.evaluator.evaluate_let("_result")


def run_command(capsys, *arguments):
    """Run `exactcheck` in this process, and return its exit status, stdout and stderr."""
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()

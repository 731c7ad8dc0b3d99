"""`exactcheck solve`"""

import gc
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from exactcheck.api.solving import Problem, Request, build_problem
from exactcheck.cli.console import print_json, print_lines
from exactcheck.cli.execution import (
    EXPECTED,
    check_output_path,
    combine_statuses,
    create_context,
    process_inputs,
    report_output_errors,
)
from exactcheck.errors import InputError
from exactcheck.formats.certificates import write_certificate
from exactcheck.formats.instances import MissingVariableError
from exactcheck.formats.writing import serialize_result
from exactcheck.language.context import Context
from exactcheck.language.trace import format_value
from exactcheck.language.types import Value
from exactcheck.numbers import Number, Real, format_decimal, format_exact, format_short
from exactcheck.report.layout import Line, make_section
from exactcheck.runtime.timing import measure_without_imports
lazy from exactcheck.api.parametric import solve_parametric
lazy from exactcheck.prover.closed_forms import convert_to_formulas
lazy from exactcheck.report.closed_forms import (
    format_closed_form,
    format_latex,
    serialize_closed_form,
    serialize_latex,
)

EXAMPLE = """
exactcheck solve model.drn.gz 'Pmax=? [F "goal"]' --policy --certificate answer.json
exactcheck solve model.toml 'optimal_value(M, 0.9)'
"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a TOML, DRN (also .gz), PRISM or JANI file")
    add("query", metavar="QUERY", help="""an expression in M, or a query such as R{"time"}min=? [F "goal"]""")
    add("--policy", action="store_true", help="also give an optimal policy")
    add("--certificate", metavar="OUT", help="write a certificate that `check` replays")
    add("--reward", metavar="NAME", help="the reward model, if the file has several")
    add("--state", type=int, metavar="S", help="answer at this state, not at the initial ones")
    add(
        "--constants",
        type=_parse_assignments,
        action="extend",
        default=[],
        metavar="NAME=VALUE,...",
        help="constants of a PRISM or JANI file, or numbers in the instance of a TOML file",
    )
    add(
        "--free",
        type=_parse_declaration,
        action="append",
        default=[],
        metavar="NAME=TYPE",
        help="answer as a formula in this variable, as in 'gamma=real in [0, 1)'",
    )
    add("--latex", action="store_true", help="print the value or the formula in LaTeX")


def _parse_declaration(text: str) -> tuple[str, str]:
    name, _, kind = (part.strip() for part in text.partition("="))
    if not (name.isidentifier() and kind):
        raise ArgumentTypeError(f"{text!r} is not of the form 'p=real in (0, 1)'")
    return name, kind


def _parse_assignments(text: str) -> list[tuple[str, str]]:
    parts = [part.partition("=") for part in text.split(",")]
    if not all(name.strip() and value.strip() for name, _, value in parts):
        raise ArgumentTypeError(f"{text!r} is not of the form N=5,p=1/3")
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _to_unique_dict(pairs: Iterable[tuple[str, str]], option: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} both {values[name]!r} and {value!r}")
    return values


def run(arguments: Namespace) -> int:
    certificate = arguments.certificate and check_output_path(arguments.certificate, [arguments.model])
    constants, free = (
        _to_unique_dict(arguments.constants, "--constants"),
        _to_unique_dict(arguments.free, "--free"),
    )
    request = Request(arguments.query, arguments.reward, arguments.state, constants, arguments.policy)

    def solve(file: str) -> int:
        context = create_context(arguments)
        started = time.perf_counter()
        try:
            problem = None if free else build_problem(Path(file), request, context)
        except MissingVariableError:
            problem = None
        if problem is None:
            return _print_closed_forms(arguments, request, free, context)
        answer, solve_seconds = measure_without_imports(partial(problem.compute_outputs, context))
        seconds = {"load": time.perf_counter() - started - solve_seconds, "solve": solve_seconds}
        data = {"file": file, "query": request.query, "value": serialize_result(answer["value"])}
        if certificate:
            with report_output_errors(arguments):
                write_certificate(certificate, problem.build_certificate(answer, context))
        if arguments.json:
            extras = {"policy": answer.get("policy"), "states": problem.states}
            if arguments.latex:
                extras["latex"] = serialize_latex(convert_to_formulas(answer["value"]))
            data |= {key: value for key, value in extras.items() if value is not None}
            print_json(data | {"expression": problem.expression, "seconds": seconds})
        else:
            print_lines(_format_report(problem, answer, arguments.latex))
        return EXPECTED

    # A large model is millions of objects without cycles, which the collector would scan again and again.
    gc.disable()
    try:
        return combine_statuses(process_inputs(arguments, [arguments.model], solve))
    finally:
        gc.enable()


def _print_closed_forms(
    arguments: Namespace, request: Request, free: Mapping[str, str], context: Context
) -> int:
    if arguments.certificate:
        raise InputError(
            "the model has free variables; to certify a formula, state it as a claim and use prove"
        )
    pieces = solve_parametric(Path(arguments.model), request, free, context)
    if arguments.json:
        print_json({"file": arguments.model, "query": request.query, "pieces": serialize_closed_form(pieces)})
    else:
        print_lines(format_closed_form(pieces, latex=arguments.latex))
    return EXPECTED


def _format_report(problem: Problem, answer: Mapping[str, Value], latex: bool) -> Iterator[Line]:
    value, format_entry = answer["value"], _format_latex if latex else _format_full_value
    if type(value) is tuple and value:
        for index, entry in zip(problem.states or range(len(value)), value, strict=True):
            yield Line(f"{index}: {format_entry(entry)}")
    else:
        yield Line(format_entry(value))
    policy = answer.get("policy", ())
    yield from make_section(
        "Policy", (Line(f"{state}: {_format_full_value(action)}", 1) for state, action in enumerate(policy))
    )


def _format_latex(value: Value) -> str:
    return format_latex(convert_to_formulas(value))


def _format_full_value(value: Value) -> str:
    """Format `value` without abbreviating any number."""
    if type(value) is tuple:
        return f"[{', '.join(_format_full_value(entry).partition(' ≈ ')[0] for entry in value)}]"
    if type(value) is dict:
        return "{" + ", ".join(f"{name}: {_format_full_value(part)}" for name, part in value.items()) + "}"
    if isinstance(value, bool | Real) or not isinstance(value, Number):
        return format_value(value)
    exact, short = format_exact(value), format_short(value)
    return short if short.startswith(exact) else f"{exact} ≈ {format_decimal(value)}"

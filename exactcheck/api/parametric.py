"""Answer a query about a model with free variables by a closed form in those variables."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from exactcheck import catalogue
from exactcheck.api import model_files
from exactcheck.api.solving import (
    ModelSource,
    Request,
    build_policy_expression,
    build_problem,
    collect_names,
    parse_query_expression,
)
from exactcheck.errors import InputError, prefix_errors
from exactcheck.formats.cases import Case, read_case
from exactcheck.formats.labelled import LabelledModel
from exactcheck.formats.prism.queries import is_property
from exactcheck.language.context import Context
from exactcheck.language.statement import build_statement
from exactcheck.models import MDP, SSP
from exactcheck.prover.closed_forms import Piece, compute_closed_form


def solve_parametric(
    origin: ModelSource, request: Request, free: Mapping[str, str], context: Context
) -> list[Piece]:
    """The answer on each piece of the range. `free` has the types of new variables, or of ones to unset."""
    for name in free.keys() & request.constants.keys():
        raise InputError(f"{name} cannot be both free and the constant {request.constants[name]}")
    root = None if is_property(request.query) else parse_query_expression(origin, request)
    names = collect_names(root) if root else set()
    if not (isinstance(origin, Path) and model_files.is_toml(origin)):
        for name in sorted(free.keys() - names):
            raise InputError(
                f"{name} is not a variable of the query; only a TOML model can have free entries"
            )
    case, skeleton = _read_parametric_case(origin, request)
    source = case.statement.source
    if root is None:
        if skeleton is None:
            raise InputError(f"{case.name}: a PRISM query needs an mdp named M, written as a table")
        expression = _translate_to_expression(skeleton, request, context)
    elif request.policy:
        expression = f"{{value: {root.text}, policy: {build_policy_expression(root, source)}}}"
    else:
        expression = request.query
    names -= {*case.statement.variables, *source.let, *free}
    lets = (
        {name: str(list(states)) for name, states in skeleton.labels.items() if name in names}
        if skeleton
        else {}
    )
    given = {name: kind for name, kind in source.given.items() if name not in free}
    with prefix_errors("the free variables"):
        extended = replace(source, given={**free, **given}, let={**source.let, **lets})
        statement = build_statement(extended, catalogue.get_registry())
    instance = {name: raw for name, raw in case.instance.items() if name not in free}
    return compute_closed_form(replace(case, statement=statement, instance=instance), expression, context)


def _read_parametric_case(origin: ModelSource, request: Request) -> tuple[Case, LabelledModel | None]:
    """The case, and a model with the states, actions and labels of its M, if M is written as a table."""
    if isinstance(origin, Path) and model_files.is_toml(origin):
        case = model_files.read_toml_case(origin, request.constants)
        table = case.instance.get("M")
        rows = table.get("P") if isinstance(table, Mapping) and "r" in table else None
        if not (rows and isinstance(rows, list) and all(x and isinstance(x, list) for x in rows)):
            return case, None
        loops = MDP.from_rows([[{s: 1} for _ in x] for s, x in enumerate(rows)], [[0] * len(x) for x in rows])
        with prefix_errors(case.name):
            return case, model_files.attach_labels(loops, model_files.read_case_labels(case, loops.size))
    if isinstance(origin, SSP):
        return read_case({"statement": {"given": {"M": "ssp"}}, "instance": {"M": origin}}), None
    model = model_files.read_model_file(origin, request.constants) if isinstance(origin, Path) else origin
    instance = {"M": model.get_mdp(request.reward)}
    return read_case({"statement": {"given": {"M": "mdp"}}, "instance": instance}), model


def _translate_to_expression(skeleton: LabelledModel, request: Request, context: Context) -> str:
    """The query as one expression in M alone."""
    problem = build_problem(skeleton, request, context)
    lets = problem.statement.source.let
    expression = f"{{value: {lets['value']}, policy: {lets['policy']}}}" if request.policy else lets["value"]
    expression = expression.replace("_values[", f"({lets.get('_values')})[")
    sets = {
        name: str(list(x) if type(x) is tuple else x) for name, x in problem.values.items() if name != "M"
    }
    return re.sub(r"\w+", lambda word: sets.get(word[0], word[0]), expression)

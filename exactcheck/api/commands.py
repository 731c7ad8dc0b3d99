"""`verify`, `check` and `solve` as Python functions."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, overload

from exactcheck.api import model_files
from exactcheck.api.conversion import to_python_value
from exactcheck.api.functions import call_function, get_overloads
from exactcheck.api.models import MDP, SSP
from exactcheck.api.results import Result, Solution
from exactcheck.api.solving import ModelSource, Problem, Request, build_problem
from exactcheck.api.statements import Subject, Table, build_case
from exactcheck.api.user_functions import UserFunctions, extend_registry
from exactcheck.errors import CertificateError, InputError, UndecidedError
from exactcheck.formats.certificates import load_certificate
from exactcheck.formats.instances import MissingVariableError
from exactcheck.interop.numbering import Numbering
from exactcheck.interop.values import Number, Values
from exactcheck.language.context import DEFAULT_MAX_SIZE, Context
from exactcheck.language.verdicts import Verdict
from exactcheck.report.layout import Line, render_lines
from exactcheck.report.replay import format_replay, serialize_replay
from exactcheck.report.verification import format_headline, format_verification, serialize_verification
from exactcheck.runtime.memory import guard_memory
from exactcheck.solvers import find_witness
from exactcheck.verifier.replay import check_certificate
from exactcheck.verifier.verification import Verification, build_certificate, verify_case
lazy from exactcheck.api.parametric import solve_parametric
lazy from exactcheck.report.closed_forms import serialize_closed_form


def build_result(verification: Verification) -> Result:
    data = serialize_verification(verification)
    lets = verification.case.statement.lets
    values = {**verification.evaluator.lets, **verification.values}
    return Result(
        verdict=verification.verdict,
        hypotheses=data["hypotheses"],
        claims=data["claims"],
        pins=data["pins"],
        values={key: to_python_value(values[key], lets[key].type) for key in data["values"] if key in values},
        instance=to_python_value(dict(verification.evaluator.variables)),
        data=data,
        report="\n".join(render_lines([format_headline(verification), *format_verification(verification)])),
        certify=lambda: build_certificate(verification),
    )


def _build_error_result(verdict: Verdict, reason: str) -> Result:
    return Result(verdict=verdict, data={"verdict": verdict, "reason": reason}, report=f"{verdict}: {reason}")


@guard_memory()
def verify(
    subject: Subject,
    instance: Table | None = None,
    *,
    drop: str | Iterable[str] = (),
    values: Table | None = None,
    functions: UserFunctions = (),
    max_size: int = DEFAULT_MAX_SIZE,
) -> Result:
    """Evaluate a statement on one instance. `values` pins named quantities.

    >>> result = verify({"statement": {"given": {"x": "real"}, "claim": {"grows": "x**2 >= x"}}}, {"x": 0.5})
    >>> result.verdict, result.claims
    ('refuted', {'grows': 'fails'})
    """
    case = build_case(subject, instance, drop, functions, values)
    try:
        return build_result(verify_case(case, Context(find_witness, max_size)))
    except UndecidedError as error:
        return _build_error_result(Verdict.UNDECIDED, error.format_with_subterm())


@guard_memory()
def check(
    certificate: str | PathLike[str] | Mapping[str, Any],
    *,
    functions: UserFunctions = (),
    max_size: int = DEFAULT_MAX_SIZE,
) -> Result:
    """Replay a certificate, or its file, with no solver. The verdict is the certified one, or "rejected"."""
    content = dict(certificate) if isinstance(certificate, Mapping) else load_certificate(Path(certificate))
    try:
        replay = check_certificate(content, extend_registry(functions), max_size)
    except CertificateError as error:
        return _build_error_result(Verdict.REJECTED, str(error))
    except UndecidedError as error:
        return _build_error_result(Verdict.UNDECIDED, error.format_with_subterm())
    result = build_result(replay.verification) if replay.verification else Result(verdict=replay.verdict)
    report = "\n".join(render_lines([Line(f"accepted: {replay.verdict}"), *format_replay(replay)]))
    return replace(result, data=serialize_replay(replay), report=report, certify=lambda: content)


@overload
def solve(
    model: MDP | SSP | str | PathLike[str],
    query: str,
    *,
    policy: bool = ...,
    state: int | None = ...,
    reward: str | None = ...,
    constants: Mapping[str, object] | None = ...,
    free: Mapping[str, str] | None = ...,
    max_size: int = ...,
) -> Solution: ...
@overload
def solve(model: Iterable[Iterable[Any]], query: Iterable[Any]) -> Values[Number]: ...
@guard_memory()
def solve(
    model: Any,
    query: Any,
    *,
    policy: bool = False,
    state: int | None = None,
    reward: str | None = None,
    constants: Mapping[str, object] | None = None,
    free: Mapping[str, str] | None = None,
    max_size: int = DEFAULT_MAX_SIZE,
) -> Any:
    """Answer a query about a model or a model file. Given a matrix and a vector, solve `A @ x == b`.

    >>> M = MDP([[["1/3", "2/3"], [1, 0]], [[0, 1]]], labels={"goal": [1]})
    >>> solution = solve(M, 'Tmin=? [F "goal"]', policy=True)
    >>> solution.value, solution.policy
    (Fraction(3, 2), [0, 0])
    """
    if not isinstance(query, str):
        return call_function(get_overloads("solve"), (model, query), {}, max_size)
    source: ModelSource
    numbering = None
    if isinstance(model, MDP | SSP):
        if constants:
            raise InputError(f"constants {list(constants)} were given, but only a model file has constants")
        if isinstance(model, SSP):
            source = model.exact
        else:
            source = model_files.attach_labels(model.exact, model.expand().labels)
            if (numbering := model.numbering) and state is not None:
                state = numbering.to_model_state(state)
    elif isinstance(model, str | PathLike):
        source = Path(model)
    else:
        raise InputError(f"model must be an MDP, an SSP or the path of a file, got {type(model).__name__}")
    constant_texts = {name: str(value) for name, value in (constants or {}).items()}
    context = Context(find_witness, max_size)
    request = Request(query, reward, None if state is None else int(state), constant_texts, policy)
    if not free:
        with suppress(MissingVariableError):
            return _compute_solution(build_problem(source, request, context), context, numbering)
    pieces = serialize_closed_form(solve_parametric(source, request, free or {}, context))
    return Solution(value=pieces, expression=query)


def _compute_solution(problem: Problem, context: Context, numbering: Numbering | None) -> Solution:
    answer, lets = problem.compute_outputs(context), problem.statement.lets
    outputs = dict(answer)
    if numbering and "policy" in answer:
        translate, policy = numbering.to_source_policy, answer["policy"]
        is_stationary = bool(policy) and not isinstance(policy[0], tuple)
        outputs["policy"] = translate(policy) if is_stationary else tuple(map(translate, policy))
    return Solution(
        **{role: to_python_value(outputs[role], lets[name].type) for role, name in problem.outputs.items()},
        expression=problem.expression,
        certify=lambda: problem.build_certificate(answer, context),
    )

"""Call vocabulary functions from Python."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from exactcheck import catalogue
from exactcheck.api.conversion import to_exact_value, to_python_value
from exactcheck.api.models import Model
from exactcheck.errors import InputError, format_suggestion
from exactcheck.interop.numbering import Numbering
from exactcheck.interop.snapping import snap_distributions
from exactcheck.interop.values import EpisodicValues, Values
from exactcheck.language import types
from exactcheck.language.context import DEFAULT_MAX_SIZE, Context
from exactcheck.language.functions import Function, function, list_functions
from exactcheck.language.types import ListOf, TupleOf, Type, Value
from exactcheck.models import MDP, SSP, Averager
from exactcheck.solvers import find_witness

#: The parameters of functions on a model `M` that hold policies or start distributions.
_DISTRIBUTION_PARAMETERS = ("pi", "Pi", "first", "start", "mu")
_VALUE_FUNCTIONS = ("optimal_value", "policy_value", "optimal_q_values", "policy_q_values")
_TYPES: Mapping[type, Type] = {
    bool: types.BOOL,
    str: types.STR,
    MDP: types.MDP,
    SSP: types.SSP,
    Averager: types.AVERAGER,
}


def infer_type(value: Value) -> Type:
    """Return the least type of the statement language that contains `value`."""
    if type(value) is int:
        return types.NAT if value >= 0 else types.INT
    if type(value) is tuple:
        item_types = [infer_type(item) for item in value]
        common_type = types.join_types(*set(item_types))
        return TupleOf(tuple(item_types)) if common_type is None else ListOf(common_type)
    if type(value) is dict:
        return types.make_record_type({name: infer_type(part) for name, part in value.items()})
    return _TYPES.get(type(value), types.REAL)


def call_function(
    overloads: Sequence[Function], positional: Sequence[Any], named: Mapping[str, Any], max_size: int
) -> Any:
    """Call the first of `overloads` that accepts the arguments, as the evaluator would."""
    name = overloads[0].name
    if len(positional) > 1 and overloads[0].signature.is_variadic:
        positional = [positional]
    parameters = list(overloads[0].signature.parameters)
    numbering = None
    if parameters[:1] == ["M"]:
        numbering = _get_numbering(positional[0] if positional else named.get("M"))
        positional = list(map(_snap_argument, chain(parameters, repeat("")), positional, strict=False))
        named = {key: _snap_argument(key, value) for key, value in named.items()}
    values = [to_exact_value(value, f"argument {i + 1} of {name}") for i, value in enumerate(positional)]
    keywords = {key: to_exact_value(value, f"{key} of {name}") for key, value in named.items()}
    for overload in overloads:
        keyword_order = list(overload.signature.parameters)[len(values) :][: len(keywords)]
        if set(keyword_order) != keywords.keys():
            continue
        arguments = [*values, *(keywords[key] for key in keyword_order)]
        argument_types = list(map(infer_type, arguments))
        if (result_type := overload.infer_result_type(argument_types)) is not None:
            conversions = zip(overload.get_conversions(argument_types), arguments, strict=True)
            arguments = [convert(x) if convert else x for convert, x in conversions]
            return _call_overload(overload, arguments, result_type, numbering, max_size)
    actual = [
        *map(str, map(infer_type, values)),
        *(f"{key}={infer_type(x)}" for key, x in keywords.items()),
    ]
    declarations = " or ".join(overload.declaration for overload in overloads)
    raise InputError(f"{name} does not take ({', '.join(actual)}); it is {declarations}")


def _get_numbering(argument: object) -> Numbering | None:
    """Return the source numbering of a model, or the common one of a list of models."""
    models = argument if isinstance(argument, list | tuple) else [argument]
    numberings = [model.numbering for model in models if isinstance(model, Model)]
    for index, numbering in enumerate(numberings):
        if numbering != numberings[0]:
            raise InputError(f"M[{index}] and M[0] number their states or actions differently; use expand()")
    return numberings[0] if numberings else None


def _snap_argument(parameter: str, value: Any) -> Any:
    return snap_distributions(value, parameter) if parameter in _DISTRIBUTION_PARAMETERS else value


def _call_overload(
    overload: Function, arguments: list[Any], result_type: Type, numbering: Numbering | None, max_size: int
) -> Any:
    context = [Context(find_witness, max_size)] if overload.takes_context else []
    if numbering is None:
        return to_python_value(overload.implementation(*context, *arguments), result_type)
    named = dict(zip(overload.signature.parameters, arguments, strict=False))
    result = overload.implementation(*context, *numbering.to_model_arguments(overload, named))
    result = to_python_value(numbering.to_source_result(overload, named, result), result_type)
    if isinstance(result, Model):
        result.numbering = numbering.derive_for(overload)
    elif overload.name in _VALUE_FUNCTIONS and isinstance(result, Values):
        result = EpisodicValues(result)
        result.terminal_states = numbering.terminal_states
    return result


def format_documentation(overloads: Sequence[Function]) -> str:
    """Format the declarations of a function, each group followed by its description."""
    groups: dict[str, list[str]] = {}
    for overload in overloads:
        groups.setdefault(inspect.getdoc(overload.implementation) or "", []).append(overload.declaration)
    return "\n\n".join("\n".join([*declarations, "", text]).rstrip() for text, declarations in groups.items())


@function("all(conditions: list[bool]) -> bool")
def _all(conditions: Sequence[bool]) -> bool:
    """Whether every condition holds."""
    return all(conditions)


@function("any(conditions: list[bool]) -> bool")
def _any(conditions: Sequence[bool]) -> bool:
    """Whether some condition holds."""
    return any(conditions)


@function("implies(premise: bool, conclusion: bool) -> bool")
def _implies(premise: bool, conclusion: bool) -> bool:
    """Whether the premise fails or the conclusion holds."""
    return conclusion or not premise


@function("iff(left: bool, right: bool) -> bool")
def _iff(left: bool, right: bool) -> bool:
    """Whether both hold or both fail."""
    return left == right


def get_overloads(name: str) -> Sequence[Function]:
    # In statements the four above are syntax, because they short-circuit. Here the arguments are values.
    logical = [overload for overload in list_functions(__name__) if overload.name == name]
    return logical or catalogue.get_registry().get_overloads(name)


def list_builtin_functions() -> dict[str, Sequence[Function]]:
    names = [
        *(overload.name for overload in list_functions(__name__)),
        *catalogue.get_registry().list_names(),
    ]
    return {name: get_overloads(name) for name in names}


def make_python_function(name: str) -> Callable[..., Any]:
    """Wrap the vocabulary's function `name` so that it takes and returns Python values."""
    overloads = get_overloads(name)
    if not overloads:
        hint = format_suggestion(name, list_builtin_functions())
        raise AttributeError(f"module 'exactcheck' has no attribute {name!r}{hint}")

    def wrapper(*positional: Any, max_size: int = DEFAULT_MAX_SIZE, **named: Any) -> Any:
        return call_function(overloads, positional, named, max_size)

    wrapper.__name__ = wrapper.__qualname__ = name
    wrapper.__module__, wrapper.__doc__ = "exactcheck", format_documentation(overloads)
    return wrapper

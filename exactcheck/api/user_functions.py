"""Functions that users add to the vocabulary."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from exactcheck import catalogue
from exactcheck.api.conversion import to_exact_value, to_python_value
from exactcheck.api.functions import infer_type
from exactcheck.errors import InputError, UndefinedError, prefix_errors
from exactcheck.interop.values import is_float, is_list, list_entries
from exactcheck.language.functions import Function, FunctionRegistry, get_declared_overloads
from exactcheck.language.signatures import TypePattern, parse_signature
from exactcheck.language.types import Value

type UserFunctions = Iterable[Callable[..., Any]]


def function[F: Callable[..., Any]](declaration: str) -> Callable[[F], F]:
    """Declare a Python function for use in statements, which receive it through `functions=[...]`.

    It takes and returns the same types as the other functions of `exactcheck`. Verdicts trust it, and
    their certificates say so.

    >>> import exactcheck
    >>> @exactcheck.function("digit_sum(n: nat) -> nat")
    ... def digit_sum(n):
    ...     return sum(map(int, str(n)))
    >>> nines = exactcheck.Statement(
    ...     given={"n": "nat"}, claim={"same": "digit_sum(n) % 9 == n % 9"}, functions=[digit_sum]
    ... )
    >>> result = exactcheck.verify(nines, {"n": 2718})
    >>> result.verdict, result.certificate()["functions"]
    ('holds', ['digit_sum'])
    """
    if not isinstance(declaration, str):
        raise InputError(
            f'expected a declaration, as in @function("f(x: real) -> real"), got {declaration!r}'
        )
    with prefix_errors(f"the declaration {declaration!r}"):
        signature = parse_signature(declaration)
    name = declaration.partition("(")[0].strip()
    if _has_type_variable(signature.result):
        raise InputError(f"{declaration!r} must return a definite type, such as real or vector")

    parameter_types = [pattern.instantiate({}) for pattern in signature.parameters.values()]

    def decorate(implementation: F) -> F:
        def call_implementation(*arguments: Value) -> Value:
            try:
                result = implementation(*map(to_python_value, arguments, parameter_types, strict=True))
            except ZeroDivisionError:
                raise UndefinedError(f"{name} divides by zero") from None
            return _convert_result(result, signature.result, name)

        call_implementation.__doc__ = implementation.__doc__ or "A user-defined function."
        overload = Function(declaration, call_implementation)
        vars(implementation)["overloads"] = (overload, *get_declared_overloads(implementation))
        return implementation

    return decorate


def _has_type_variable(pattern: TypePattern) -> bool:
    return pattern.name in ("N", "T", "U", "V") or any(map(_has_type_variable, pattern.parts))


def _convert_result(result: Any, pattern: TypePattern, name: str) -> Value:
    """Validate `result` against its declared type, on which the evaluator relies."""
    value = to_exact_value(_reject_floats(result, name), f"the result of {name}")
    value_type = infer_type(value)
    if not pattern.match_type(value_type, {}):
        raise UndefinedError(f"{name} returned type {value_type}, which its declaration does not allow")
    conversion = pattern.get_conversion(value_type)
    try:
        return conversion(value) if conversion else value
    except UndefinedError as error:
        raise UndefinedError(f"the result of {name} violates its declaration: {error}") from None


def _reject_floats(result: Any, name: str) -> Any:
    if isinstance(result, Mapping):
        return {key: _reject_floats(part, name) for key, part in result.items()}
    if is_list(result):
        return [_reject_floats(part, name) for part in list_entries(result, name)]
    if is_float(result) and not math.isinf(result):
        raise UndefinedError(
            f"{name} returned the float {result}, which may be rounded; "
            "compute with Fraction, exactcheck.sqrt, exactcheck.exp and exactcheck.log"
        )
    return result


def extend_registry(functions: UserFunctions) -> FunctionRegistry | None:
    """Return the registry extended by `functions`, or None if there are none."""
    overloads: list[Function] = []
    for implementation in functions:
        if not get_declared_overloads(implementation):
            name = getattr(implementation, "__name__", implementation)
            raise InputError(f'{name} is not declared; put @exactcheck.function("f(x: real) -> real") on it')
        overloads += get_declared_overloads(implementation)
    return catalogue.get_registry().with_overrides(overloads) if overloads else None

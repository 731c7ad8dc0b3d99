"""Adapt the built-in functions to symbolic numbers. On fixed arguments each behaves as usual.

A function of reals runs on symbolic numbers unchanged, since it uses only the operations of `numbers`. A
function of rationals or models does so only if it has a `symbolic` mode or a replacement.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from typing import Any, assert_never

from exactcheck.errors import UndecidedError
from exactcheck.language.functions import Function, FunctionRegistry, SymbolicMode
from exactcheck.language.signatures import Conversion
from exactcheck.language.statement import Statement, build_statement
from exactcheck.language.types import Type, Value
from exactcheck.verifier.proofs.models import apply_policy, build_skeleton, is_symbolic
from exactcheck.verifier.proofs.replacements import REPLACEMENTS


@dataclass(frozen=True)
class _SymbolicFunction(Function):
    """Accepts symbolic numbers for parameters that are declared rational."""

    def get_conversions(self, arguments: Sequence[Type]) -> list[Conversion | None]:
        declaration = re.sub(r"rational\b", "real", self.declaration.replace("rational_", ""))
        real_conversions = Function(declaration, self.implementation).get_conversions(arguments)
        pairs = zip(super().get_conversions(arguments), real_conversions, strict=True)
        return [fixed and _combine_conversions(fixed, symbolic) for fixed, symbolic in pairs]


def _combine_conversions(fixed: Conversion, symbolic: Conversion | None) -> Conversion:
    return lambda value: fixed(value) if not is_symbolic(value) else symbolic(value) if symbolic else value


def _adapt_function(function: Function, is_user_function: bool) -> Function:
    name, original, context_count = function.name, function.implementation, int(function.takes_context)
    model_kinds = set(re.findall(r"\b(?:mdp|ssp|averager)\b", function.declaration.partition("(")[2]))
    is_supported = (function.symbolic is not None or original in REPLACEMENTS) and model_kinds <= {"mdp"}
    if not (is_supported or model_kinds or is_user_function):
        return function

    @wraps(original)
    def call_function(*parameters: Any) -> Value:
        context, arguments = parameters[:context_count], parameters[context_count:]
        if not is_symbolic(arguments):
            return original(*parameters)
        if not is_supported:
            raise UndecidedError(f"{name} cannot be applied to free variables; fix them in [instance]")
        model, *rest = arguments
        match function.symbolic:
            case SymbolicMode.CHAIN:
                return original(*context, apply_policy(model, rest[0]), (0,) * model.size, *rest[1:])
            case SymbolicMode.GRAPH:
                return original(*context, build_skeleton(model), *rest)
            case SymbolicMode.DIRECT | None:
                return REPLACEMENTS.get(original, original)(*parameters)
            case _:
                assert_never(function.symbolic)

    adapted = replace(function, implementation=call_function)
    attributes = (getattr(adapted, x.name) for x in fields(adapted))
    return _SymbolicFunction(*attributes) if is_supported else adapted


class _SymbolicRegistry(FunctionRegistry):
    def get_overloads(self, name: str) -> Sequence[Function]:
        return [_adapt_function(x, x in self.overrides) for x in super().get_overloads(name)]


def make_symbolic_statement(statement: Statement) -> Statement:
    """Return the same statement, bound to functions that accept symbolic numbers."""
    base = statement.declarations.vocabulary
    return build_statement(statement.source, _SymbolicRegistry(base.packages, base.overrides), statement.id)

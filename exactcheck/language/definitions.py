"""Unfold the `definition` of a built-in function."""

from exactcheck.language import tree
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.parser import parse_expression
from exactcheck.language.typecheck import Declarations, check_types


def unfold_call(call: tree.BuiltinCall) -> tree.UserCall | None:
    """Rewrite `call` as a call of its function's type-checked definition, or return None if there is none.

    Names in the definition refer to the built-in functions, even where the statement redefines them.
    """
    function = call.function
    if function.definition is None:
        return None
    omitted = function.defaults[len(call.arguments) - function.required_count :]
    arguments = (*call.arguments, *(parse_expression(repr(default)) for default in omitted))
    scope = {name: x.type for name, x in zip(function.signature.parameters, arguments, strict=True)}
    body = parse_expression(function.definition)
    definition = tree.Definition(function.name, tuple(scope), tuple(scope.values()))
    declarations = Declarations(FunctionRegistry(), {}, {}, {})
    definition.body = check_types(declarations, lambda checker: checker.check_node(body, scope))
    return tree.UserCall(definition, arguments, text=call.text, type=call.type)

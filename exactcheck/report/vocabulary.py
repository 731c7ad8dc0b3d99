"""Describe built-in functions from their declarations and docstrings."""

from collections.abc import Iterator
from inspect import getdoc

from exactcheck.language.functions import Function
from exactcheck.language.statement import Statement
from exactcheck.language.tree import BuiltinCall
from exactcheck.report.layout import Line
from exactcheck.report.statements import collapse_whitespace

_ELEMENTARY_MODULES = ("arithmetic", "lists", "structure")


def get_summary(function: Function) -> str:
    """Return the first paragraph of the docstring, which is the user documentation."""
    return collapse_whitespace((getdoc(function.implementation) or "").partition("\n\n")[0])


def describe_functions(statement: Statement) -> Iterator[Line]:
    """Describe the functions that `statement` calls, except elementary ones such as `sum` and `range`."""
    nodes = statement.iterate_reachable(
        [*statement.lets.values(), *statement.hypotheses.values(), *statement.claims.values()]
    )
    functions = {node.function for node in nodes if isinstance(node, BuiltinCall)}
    for function in sorted(functions, key=lambda function: function.declaration):
        if function.implementation.__module__.rpartition(".")[2] not in _ELEMENTARY_MODULES:
            parameters = ", ".join(function.signature.parameters)
            yield Line(f"{function.name}({parameters}): {get_summary(function)}", 1)

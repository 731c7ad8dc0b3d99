"""Cache the calls of expensive built-in functions during a search.

Neighbouring candidates share most values, so they repeatedly need the same policy's gain or the same inverse.
"""

from collections.abc import Hashable
from dataclasses import replace
from inspect import Parameter, signature

from exactcheck.language import tree
from exactcheck.language.context import Context
from exactcheck.language.functions import Function
from exactcheck.language.memoization import make_memo_key
from exactcheck.language.statement import Statement, build_statement
from exactcheck.language.types import Value
from exactcheck.solvers import find_witness
from exactcheck.solvers.screening import ScreeningContext

_MAX_CACHE_SIZE = 5_000
_EXPENSIVE_TYPES = ("mdp", "ssp", "matrix")


class CachingContext(ScreeningContext):
    def __init__(self, max_size: int, cache: dict[Hashable, tuple[Value, Value]]) -> None:
        super().__init__(find_witness, max_size)
        #: By call: its arguments, which must stay alive because some are keyed by identity, and its value.
        self.cache = cache


def memoize_statement(statement: Statement) -> Statement:
    """Return a copy of `statement` whose expensive functions use the cache of a `CachingContext`."""
    nodes = statement.iterate_reachable([*statement.hypotheses.values(), *statement.claims.values()])
    names = {x.function.name for x in nodes if isinstance(x, tree.BuiltinCall) and _is_expensive(x.function)}
    if not names:
        return statement
    registry = statement.declarations.vocabulary
    overloads = [x for name in sorted(names) for x in registry.get_overloads(name)]
    overrides = [_memoize_function(x) if _is_expensive(x) else x for x in overloads]
    return build_statement(statement.source, registry.with_overrides(overrides))


def _is_expensive(function: Function) -> bool:
    parameters = function.declaration.partition("(")[2].rpartition("->")[0]
    return function.memoize and not function.shape_only and any(x in parameters for x in _EXPENSIVE_TYPES)


def _memoize_function(function: Function) -> Function:
    implementation, takes_context = function.implementation, function.takes_context

    def call_cached(context: Context, *arguments: Value) -> Value:
        cache = context.cache if isinstance(context, CachingContext) else {}
        key = (call_cached, make_memo_key(arguments, structural=True))
        if key not in cache:
            value = implementation(context, *arguments) if takes_context else implementation(*arguments)
            if len(cache) >= _MAX_CACHE_SIZE:
                cache.clear()
            cache[key] = arguments, value
        return cache[key][1]

    # The type checker reads the optional parameters from the signature.
    parameters = list(signature(implementation).parameters.values())[takes_context:]
    vars(call_cached)["__signature__"] = signature(implementation).replace(
        parameters=[Parameter("context", Parameter.POSITIONAL_ONLY), *parameters]
    )
    return replace(function, implementation=call_cached)

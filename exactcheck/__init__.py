"""Check statements from reinforcement-learning and learning theory exactly.

Every function of the statement language is an attribute of this package, beside the names in `__all__`.
Each is loaded on first use, so importing the package costs nothing.

>>> import exactcheck
>>> M = exactcheck.MDP([[[0.5, 0.5]], [[1, 0]]], [[0], [1]])
>>> exactcheck.diameter(M), exactcheck.optimal_value(M, 0.5)
(Fraction(2, 1), [Fraction(2, 5), Fraction(6, 5)])
"""

import builtins
from importlib import import_module
lazy from importlib.util import find_spec

#: The module of each name that is not a function of the vocabulary.
_EXPORTS = {
    **dict.fromkeys(("MDP", "SSP", "Averager"), "api.models"),
    **dict.fromkeys(("verify", "check", "solve"), "api.commands"),
    **dict.fromkeys(("search", "audit", "prove"), "api.search_commands"),
    **dict.fromkeys(("Result", "Solution"), "api.results"),
    **dict.fromkeys(("ExactReal", "Number", "Values"), "interop.values"),
    **dict.fromkeys(("ExactcheckError", "InputError", "UndefinedError", "UndecidedError"), "errors"),
    "Statement": "api.statements",
    "Snap": "interop.snapping",
    "function": "api.user_functions",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> object:
    if name in _EXPORTS:
        attribute = getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
    elif name == "__version__":
        attribute = import_module("importlib.metadata").version(__name__)
    elif name.startswith("_") or not name.isidentifier():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    elif find_spec(f"{__name__}.{name}"):
        # `from exactcheck import models` calls this first, and must not load the vocabulary.
        return import_module(f"{__name__}.{name}")
    else:
        attribute = import_module(f"{__name__}.api.functions").make_python_function(name)
    globals()[name] = attribute
    return attribute


def __dir__() -> list[str]:
    # The vocabulary has its own `sorted`, which shadows the built-in here after its first use.
    return builtins.sorted({*_EXPORTS, *import_module(f"{__name__}.api.functions").list_builtin_functions()})

"""Declare built-in functions with their attributes, and look them up by name."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache, cached_property
from importlib import import_module
from inspect import Parameter, signature
from typing import Any

from exactcheck.language.signatures import Conversion, Signature, parse_signature
from exactcheck.language.types import Type, Value

_UNION = re.compile(r"([\w\[\]]+) \| ([\w\[\]]+)")


class SymbolicMode(StrEnum):
    """How a proof calls a function on a model whose probabilities or rewards are symbolic."""

    #: On the model itself: the function only does arithmetic and asks queries.
    DIRECT = auto()
    #: On the Markov chain of the policy that is its second argument.
    CHAIN = auto()
    #: On a rational model with the same transition graph.
    GRAPH = auto()


DIRECT, CHAIN, GRAPH = SymbolicMode


@dataclass(frozen=True)
class Function:
    """One overload of a built-in function, with everything that the commands need to know about it."""

    #: Such as "optimal_value(M: mdp, gamma: rational) -> vector".
    declaration: str
    implementation: Callable[..., Any]
    #: For a predicate: takes the same arguments, and returns the reason for the result.
    explains: Callable[..., str] | None = None
    #: An expression in the parameters that equals the call wherever the call is defined. The SMT translation
    #: and the Lean export unfold it. No verdict depends on it.
    definition: str | None = None
    #: Takes the arguments of an undefined call, and returns Mathlib's junk value, or None if there is none.
    junk: Callable[..., Value] | None = None
    #: None: a proof runs a function of reals on symbolic numbers, and refuses symbolic models.
    symbolic: SymbolicMode | None = None
    #: False if the result is a maximum or minimum, and so not a rational function of the arguments.
    smooth: bool = True
    #: False if the search gains nothing by caching calls, although they take a model or a matrix.
    memoize: bool = True
    #: The result depends on the dimensions of the arguments, and not on their entries.
    shape_only: bool = False
    #: The result is a range of indices.
    index_range: bool = False
    #: The delimiters that replace the name in typeset output. A second argument becomes a subscript.
    brackets: str | None = None
    #: The radical sign, or the operator that is typeset in front of a comprehension, such as "∑".
    symbol: str | None = None

    @property
    def name(self) -> str:
        return self.declaration.partition("(")[0].strip()

    @cached_property
    def signature(self) -> Signature:
        return parse_signature(self.declaration)

    @cached_property
    def takes_context(self) -> bool:
        return takes_context(self.implementation)

    @cached_property
    def defaults(self) -> tuple[Value, ...]:
        """The default values of the optional parameters, which come last."""
        parameters = list(signature(self.implementation).parameters.values())[self.takes_context :]
        declared = parameters[: len(self.signature.parameters)]
        return tuple(parameter.default for parameter in declared if parameter.default is not Parameter.empty)

    @property
    def required_count(self) -> int:
        return len(self.signature.parameters) - len(self.defaults)

    def infer_result_type(self, arguments: Sequence[Type]) -> Type | None:
        """Return the type of a call with these argument types, or None if they do not match."""
        patterns = self.signature.parameters.values()
        variables: dict[str, Type] = {}
        matches = self.required_count <= len(arguments) <= len(patterns) and all(
            pattern.match_type(argument, variables)
            for pattern, argument in zip(patterns, arguments, strict=False)
        )
        return self.signature.result.instantiate(variables) if matches else None

    def get_conversions(self, arguments: Sequence[Type]) -> list[Conversion | None]:
        pairs = zip(self.signature.parameters.values(), arguments, strict=False)
        return [pattern.get_conversion(argument) for pattern, argument in pairs]


def takes_context(implementation: Callable[..., Any]) -> bool:
    return next(iter(signature(implementation).parameters), None) == "context"


def function[F: Callable[..., Any]](declaration: str, **attributes: Any) -> Callable[[F], F]:
    """Declare a Python function as a built-in with these `Function` attributes, and return it unchanged.

    A parameter type `A | B` declares one overload for each. A call takes the first overload that matches.
    """

    def declare(implementation: F) -> F:
        overloads = [Function(text, implementation, **attributes) for text in _expand_unions(declaration)]
        vars(implementation)["overloads"] = (*overloads, *get_declared_overloads(implementation))
        return implementation

    return declare


def _expand_unions(declaration: str) -> list[str]:
    if not (union := _UNION.search(declaration)):
        return [declaration]
    head, tail = declaration[: union.start()], declaration[union.end() :]
    return [text for option in union.groups() for text in _expand_unions(head + option + tail)]


def get_declared_overloads(implementation: object) -> tuple[Function, ...]:
    """Return the overloads that `function` has attached to `implementation`."""
    return getattr(implementation, "__dict__", {}).get("overloads", ())  # type: ignore[no-any-return]


def list_functions(module_name: str) -> Iterator[Function]:
    for member in list(vars(import_module(module_name)).values()):
        if callable(member) and getattr(member, "__module__", None) == module_name:
            yield from get_declared_overloads(member)


def list_modules(package_name: str, name: str | None = None) -> list[str]:
    """List the modules in the package's `FUNCTION_INDEX`: all, or those that may declare `name`."""
    index: dict[str, str] = import_module(package_name).FUNCTION_INDEX
    modules = [module for module, names in index.items() if name is None or name in names.split()]
    return [f"{package_name}.{module}" for module in modules or (m for m in index if index[m] == "*")]


@cache
def _load_overloads(package_name: str, name: str) -> tuple[Function, ...]:
    overloads = [*list_functions(module) for module in list_modules(package_name, name)]
    return tuple(overload for overload in overloads if overload.name == name)


@dataclass(frozen=True)
class FunctionRegistry:
    """The functions that a statement may call."""

    #: The first package that declares a name provides all its overloads.
    packages: tuple[str, ...] = ("exactcheck.language.vocabulary",)
    #: These replace every other function of the same name.
    overrides: tuple[Function, ...] = ()

    def with_overrides(self, functions: Iterable[Function]) -> FunctionRegistry:
        return FunctionRegistry(self.packages, (*functions, *self.overrides))

    def get_overloads(self, name: str) -> Sequence[Function]:
        overloads = tuple(overload for overload in self.overrides if overload.name == name)
        for package in self.packages:
            overloads = overloads or _load_overloads(package, name)
        return overloads

    def list_names(self) -> list[str]:
        modules = [*list_modules(package) for package in self.packages]
        builtins = [*list_functions(module) for module in modules]
        return list(dict.fromkeys(overload.name for overload in (*self.overrides, *builtins)))

"""Write `exactcheck/__init__.pyi`, which declares the vocabulary's functions for type checkers and editors.

Run `python -m exactcheck.api.stubs` after changing the vocabulary. A test fails until that is done.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import exactcheck
from exactcheck.api.functions import format_documentation, list_builtin_functions
from exactcheck.language.functions import Function
from exactcheck.language.signatures import TypePattern

PATH = Path(__file__).parent.parent / "__init__.pyi"

_HEADER = """\
# Written by `python -m exactcheck.api.stubs`. Do not edit.
# ruff: noqa
# fmt: off
# mypy: disable-error-code="overload-overlap, overload-cannot-match"
import builtins as _b
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import Any as _Any, SupportsFloat as _Float, SupportsIndex as _Index, overload as _overload
"""
_SIMPLE_TYPES = {"mdp": "MDP", "ssp": "SSP", "averager": "Averager", "bool": "_b.bool", "str": "_b.str"}


def _format_annotation(pattern: TypePattern, *, result: bool) -> str:
    if pattern.name in ("list", "table"):
        item = _format_annotation(pattern.parts[0], result=result)
        return f"Values[{item}]" if result else f"_Iterable[{item}]"
    if pattern.name in ("nat", "int"):
        return "_b.int" if result else "_Index"
    if pattern.name in ("real", "rational", "N"):
        return "Number" if result else "_Float | _b.str"
    if pattern.name == "record":
        return "_b.dict[_b.str, _Any]" if result else "_Mapping[_b.str, _Any]"
    if pattern.name == "tuple":
        return "Values[_Any]" if result else "_Iterable[_Any]"
    return _SIMPLE_TYPES.get(pattern.name, "_Any")


def _format_signatures(function: Function) -> Iterator[str]:
    signature = function.signature
    parameters = [
        f"{name}: {_format_annotation(pattern, result=False)}{' = ...' * (i >= function.required_count)}"
        for i, (name, pattern) in enumerate(signature.parameters.items())
    ]
    suffix = f"max_size: _b.int = ...) -> {_format_annotation(signature.result, result=True)}:"
    yield f"def {function.name}({', '.join([*parameters, '*'])}, {suffix}"
    if signature.is_variadic:
        (pattern,) = signature.parameters.values()
        yield f"def {function.name}(*items: {_format_annotation(pattern.parts[0], result=False)}, {suffix}"


def _format_definitions(overloads: Sequence[Function]) -> Iterator[str]:
    descriptions = {text: format_documentation([f]) for f in overloads for text in _format_signatures(f)}
    for signature, text in descriptions.items():
        summary = " ".join(text.split("\n\n")[1].split()) if "\n\n" in text else ""
        yield "@_overload\n" * (len(descriptions) > 1) + f"{signature}\n    {summary!r}\n"


def generate_stub() -> str:
    exports: dict[str, str] = vars(exactcheck)["_EXPORTS"]
    imports = [f"from exactcheck.{module} import {name} as {name}\n" for name, module in exports.items()]
    functions = [
        overloads for name, overloads in sorted(list_builtin_functions().items()) if name not in exports
    ]
    definitions = [text for overloads in functions for text in _format_definitions(overloads)]
    return "".join([_HEADER, *imports, "\n__version__: _b.str\n\n", *definitions])


if __name__ == "__main__":
    PATH.write_text(generate_stub(), encoding="utf-8")

"""Write values as Lean terms. A proof field is written as the hole `?_`."""

import re
from dataclasses import dataclass

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.enumeration import find_values, list_samples
from exactcheck.lean.frontend.evaluator import Evaluator
from exactcheck.lean.frontend.functions import Formula, Piecewise
from exactcheck.lean.frontend.rules.order import get_scalar, to_number
from exactcheck.lean.frontend.values import (
    ENNREAL,
    EREAL,
    ExtendedType,
    FinType,
    FunctionKind,
    FunctionType,
    InductiveType,
    ListType,
    Scalar,
    Simple,
    Type,
    Value,
    destruct_value,
    get_type_name,
)
from exactcheck.numbers import INF, Infinity, Number, as_rational, format_exact

HOLE = "?_"
_RELATIONS = {"==": "=", "<=": "≤", ">=": "≥"}
_VARIABLE_NAMES = "xyzuvw"
#: The exact forms of irrational numbers that mean the same in Lean, once the functions are renamed.
_ELEMENTARY = re.compile(r"(?:sqrt\(|exp\(|log\(|\^\d|[-+*/() \d])+")


def parenthesize(text: str) -> str:
    """Return `text` as a function argument."""
    return (
        text
        if re.fullmatch(r"[\w.⊤⊥∅]+|\?_|\(\)|!?\[(?:[^][]|\[[^][]*\])*\]|⟨[^⟨⟩]*⟩|\([^()]*\)", text)
        else f"({text})"
    )


def format_number(number: Number) -> str:
    if (rational := as_rational(number)) is not None:
        return str(rational).replace("/", " / ")
    if not _ELEMENTARY.fullmatch(text := format_exact(number)):
        raise UndecidedError(f"the number {text} has no Lean term")
    return re.sub(r"(sqrt|exp|log)\(", r"Real.\1 (", text)


@dataclass(frozen=True)
class ValuePrinter:
    evaluator: Evaluator
    #: Whether Mathlib's `![a, b]` is available.
    has_vector_notation: bool

    def format_value(self, type_: Type, value: Value, depth: int = 0) -> str:
        """`depth` is the number of enclosing binders. Raises `UndecidedError` if `value` has no term."""
        match type_:
            case Scalar() | FinType():
                return format_number(value)
            case Simple.BOOL:
                return "true" if value else "false"
            case Simple.PROP:
                return str(self.evaluator.decide(value))
            case Simple.INSTANCE:
                return "inferInstance"
            case ExtendedType():
                return self._format_extended(type_, value, depth)
            case ListType(item, is_finset):
                items = ", ".join(self.format_value(item, x, depth) for x in value)
                return f"[{items}]" if not is_finset else f"{{{items}}}" if value else "∅"
            case InductiveType():
                return self._format_constructed(type_, value, depth)
            case FunctionType(kind=FunctionKind.MATRIX):
                return f"Matrix.of {parenthesize(self._format_function(type_, value, depth))}"
            case FunctionType():
                return self._format_function(type_, value, depth)
        if value is None:
            return HOLE
        raise UndecidedError(f"a value of {get_type_name(type_)} has no Lean term")

    def _format_extended(self, type_: ExtendedType, value: Value, depth: int) -> str:
        if isinstance(type_.base, FinType):
            index, fields = value
            end = "⊤" if type_.is_top else "⊥"
            return (
                f"↑({self.format_value(type_.base, fields[0], depth)} : Fin {type_.base.size})"
                if index
                else end
            )
        if isinstance(number := to_number(type_, value), Infinity):
            return "⊤" if number is INF else "⊥"
        text = format_number(number)
        if text.isdigit() and (type_ != EREAL or int(text) < 2):
            return text
        return (
            f"ENNReal.ofReal {parenthesize(text)}"
            if type_ == ENNREAL
            else f"↑({text} : {get_scalar(type_).value})"
        )

    def _format_constructed(self, type_: InductiveType, value: Value, depth: int) -> str:
        index, fields = destruct_value(type_.name, value)
        constructor = type_.constructors[index]
        texts = [
            HOLE
            if field.is_proof
            else self.format_value(type_.get_field_type(index, fields[:position]), fields[position], depth)
            for position, field in enumerate(constructor.fields)
        ]
        if type_.name in ("Prod", "PUnit"):
            return f"({', '.join(texts)})"
        if constructor.name.endswith(".mk") and len(type_.constructors) == 1:
            if type_.name in ("Subtype", "Sigma") or not texts:
                return f"⟨{', '.join(texts)}⟩"
            assignments = (
                f"{field.name} := {text}" for field, text in zip(constructor.fields, texts, strict=True)
            )
            return f"{{ {', '.join(assignments)} }}"
        return " ".join([constructor.name.removeprefix("Option."), *map(parenthesize, texts)])

    def _format_function(self, type_: FunctionType, function: Value, depth: int) -> str:
        name = _VARIABLE_NAMES[depth] if depth < len(_VARIABLE_NAMES) else f"x{depth}"
        if isinstance(function, Formula):
            return _format_formula(function, name)
        if isinstance(function, Piecewise):
            pieces = [
                (symbol, key, self.format_value(type_.get_codomain(key), x, depth + 1))
                for symbol, key, x in function.pieces
            ]
            default = self.format_value(type_.get_codomain(None), function.default, depth + 1)
            return self._format_pieces(type_, name, pieces, default, depth)
        if (keys := find_values(self.evaluator, type_.domain)) is None:
            raise UndecidedError("a computed function on an infinite type has no Lean term")
        texts = [self.format_value(type_.get_codomain(key), function(key), depth + 1) for key in keys]
        is_fin = isinstance(type_.domain, FinType)
        if type_.kind is FunctionKind.SET:
            members = [
                self.format_value(type_.domain, key, depth)
                for key, x in zip(keys, texts, strict=True)
                if x == "True"
            ]
            return (
                "∅"
                if not members
                else "Set.univ"
                if len(members) == len(keys)
                else f"{{{', '.join(members)}}}"
            )
        if not keys:
            samples = (
                () if is_fin or type_.is_dependent else list_samples(self.evaluator, type_.get_codomain(None))
            )
            if not samples:
                return f"fun {name} => {f'{name}.elim0' if is_fin else f'nomatch {name}'}"
            texts = [self.format_value(type_.get_codomain(None), samples[0], depth + 1)]
        if type_.is_dependent:
            cases = (
                f"| {self.format_value(type_.domain, key, depth)} => {parenthesize(x)}"
                for key, x in zip(keys, texts, strict=True)
            )
            return f"(fun {' '.join(cases)})"
        if is_fin and self.has_vector_notation and len(set(texts)) > 1:
            return f"![{', '.join(texts)}]"
        default = max(reversed(texts), key=texts.count)
        return self._format_pieces(
            type_,
            name,
            [("==", k, x) for k, x in zip(keys, texts, strict=False) if x != default],
            default,
            depth,
        )

    def _format_pieces(
        self, type_: FunctionType, name: str, pieces: list[tuple[str, Value, str]], default: str, depth: int
    ) -> str:
        is_predicate = not type_.is_dependent and type_.get_codomain(None) is Simple.PROP
        body = default
        for symbol, key, text in reversed(pieces):
            if text == body:
                continue
            test = f"{name} {_RELATIONS[symbol]} {self.format_value(type_.domain, key, depth + 1)}"
            if not is_predicate:
                branch = f"({text})" if text.startswith(("if ", "fun ", "open ")) else text
                body = f"if {test} then {branch} else {body}"
            elif text == "True":
                body = test if body == "False" else f"({test}) ∨ {body}"
            else:
                body = f"¬({test})" if body == "True" else f"¬({test}) ∧ ({body})"
        if type_.kind is FunctionKind.SET:
            return {"True": "Set.univ", "False": "∅"}.get(body, f"{{{name} | {body}}}")
        if body == default:
            return f"fun _ {body.removeprefix('fun ')}" if body.startswith("fun _ ") else f"fun _ => {body}"
        is_decidable = is_predicate or isinstance(type_.domain, Scalar | FinType | Simple)
        return f"{'' if is_decidable else 'open Classical in '}fun {name} => {body}"


def _format_formula(formula: Formula, name: str) -> str:
    codomain = formula.type.get_codomain(None)
    x = name if formula.type.domain is codomain else f"({name} : {codomain.value})"
    shapes = {"square": f"{x} ^ 2", "cube": f"{x} ^ 3", "absolute": f"|{x}|"}
    shape = shapes.get(formula.family) or f"{parenthesize(format_number(formula.base))} ^ {name}"
    terms = [
        factor if coefficient == 1 else f"{parenthesize(format_number(coefficient))} * {factor}"
        for coefficient, factor in ((formula.coefficient, shape), (formula.slope, x))
        if coefficient != 0
    ]
    if not terms:
        return f"fun _ => {format_number(formula.constant)}"
    constant = [parenthesize(format_number(formula.constant))] if formula.constant != 0 else []
    return f"fun ({name} : {formula.type.domain.value}) => {' + '.join(terms + constant)}"

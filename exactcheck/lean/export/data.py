"""Export a case's instance, quantities and witnesses as `![...]` tables, for a proof with Mathlib."""

import dataclasses
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from flint import fmpq

from exactcheck.errors import InputError, UndecidedError
from exactcheck.formats.writing import get_model_fields
from exactcheck.language import tree, types
from exactcheck.language.parser import parse_expression
from exactcheck.language.trace import format_value
from exactcheck.language.types import Type, Value
from exactcheck.lean.export.kinds import flatten_array, get_field_types
from exactcheck.lean.export.layout import LeanFile, format_header, get_namespace, wrap_declaration
from exactcheck.lean.export.names import NameAllocator, escape_comment, format_string_literal
from exactcheck.models import MDP, SSP
from exactcheck.numbers import INF, UNKNOWN, Infinity, Real, format_decimal, format_exact
from exactcheck.verifier.verification import Verification

IMPORT = "import Mathlib"
#: Replaces the import under `--check`, which therefore tests only the syntax and shapes of the tables.
MATHLIB_STUB = (
    'notation "ℕ" => Nat notation "ℤ" => Int notation "ℝ" => Rat abbrev EReal := Rat axiom top : EReal '
    'notation "⊤" => top notation "⊥" => -top axiom Real.toEReal : ℝ → EReal axiom Real.sqrt : ℝ → ℝ '
    "axiom Real.exp : ℝ → ℝ axiom Real.log : ℝ → ℝ axiom Real.rpow : ℝ → ℝ → ℝ "
    "def vecCons {α : Type} {n : Nat} (x : α) (v : Fin n → α) : Fin (n + 1) → α := Fin.cases x v "
    'syntax "![" term,* "]" : term macro_rules | `(![]) => `(Fin.elim0) | `(![$x]) => `(vecCons $x ![]) '
    "| `(![$x, $xs,*]) => `(vecCons $x ![$xs,*])"
)

_GUIDE = (
    "These tables prove nothing by themselves. Indices start at 0; P is indexed by state, action, next state."
)
#: A model with more states is written as its list of transitions.
_MAX_DENSE_STATES = 32
#: An enumeration can produce thousands of witnesses, or of ragged rows.
_MAX_TABLES = 100
#: In characters. Lean takes minutes to elaborate a formula with thousands of terms.
_MAX_FORMULA_LENGTH = 4_000
_SCALARS: dict[Type, str] = {types.NAT: "ℕ", types.REAL: "ℝ", types.BOOL: "Bool", types.STR: "String"}
#: The exported fields of a certified answer, or else of its witness.
_WITNESS_TYPES: dict[str, Type] = {
    "value": types.REAL,
    "policy": types.ListOf(types.NAT),
    "rank": types.ListOf(types.NAT),
    **dict.fromkeys(("values", "gain", "potential", "point", "multipliers", "ray"), types.VECTOR),
}
_MATHLIB_FUNCTIONS = {"sqrt": "Real.sqrt", "exp": "Real.exp", "log": "Real.log"}


def make_data_file(verification: Verification) -> LeanFile:
    evaluator, statement = verification.evaluator, verification.case.statement
    outcomes = verification.judgement.hypotheses | verification.judgement.claims
    statuses = "; ".join(f"{name} {outcome.status}" for name, outcome in outcomes.items())
    header = format_header(verification, f"On this instance: {statuses}." * bool(statuses), _GUIDE)
    namespace, writer = get_namespace(verification.case), _TableWriter()
    options = "set_option maxRecDepth 100000\nset_option maxHeartbeats 4000000"
    parts = [IMPORT, header, f"noncomputable section\nnamespace {namespace}\n{options}", "/-! ## Instance -/"]
    for name, variable in statement.variables.items():
        value, value_type = evaluator.variables[name], statement.declarations.variables[name]
        parts += writer.format_tables(name, f"{name} : {variable.domain.text}", value, value_type)
    parts += ["/-! ## Quantities -/"] * bool(verification.values)
    for name, value in verification.values.items():
        description = f"{name} = {statement.source.let[name]}. Its value is {format_value(value)}."
        parts += writer.format_tables(name, description, value, statement.lets[name].type)
    witnesses = evaluator.context.witnesses
    parts += ["/-! ## Witnesses -/"] * bool(witnesses)
    for index, (query, witness) in enumerate(islice(witnesses.items(), _MAX_TABLES), 1):
        parts += writer.format_witness(index, query, evaluator.context.answer_query(query), witness)
    if len(witnesses) > _MAX_TABLES:
        parts.append(f"-- {len(witnesses) - _MAX_TABLES:,} more witnesses are in the case's certificate.")
    return LeanFile("\n\n".join(map(wrap_declaration, [*parts, f"end {namespace}\nend"])) + "\n")


class _TableWriter:
    def __init__(self) -> None:
        self._names = NameAllocator(("Fin", "Real", "EReal", "Classical"))
        self._models: dict[Value, str] = {}

    def format_tables(self, name: str, description: str, value: Value, value_type: Type) -> Iterator[str]:
        """Yield one table if `value` is a rectangular array, and otherwise the tables of its components."""
        is_list = isinstance(value_type, types.ListOf)
        depth, entry = types.get_array_shape(value_type) if is_list else (0, value_type)
        shape, description = _get_shape(value, depth), escape_comment(description)
        if isinstance(entry, types.BasicType) and entry not in types.MODEL_FIELDS and shape is not None:
            yield self._format_table(name, description, value, shape, entry)
        elif isinstance(value, MDP | SSP) and value.size > _MAX_DENSE_STATES:
            self._models[value] = name
            yield from self._format_sparse_model(name, description, value)
        elif isinstance(value, tuple) and len(value) > _MAX_TABLES:
            yield f"/- {description}\n{escape_comment(format_value(value))} -/"
        else:
            if value_type in types.MODEL_FIELDS:
                self._models[value] = name
            for label, part, part_type in _list_components(value, value_type):
                yield from self.format_tables(f"{name}_{label}", f"Part {label} of {name}.", part, part_type)

    def _format_table(self, name: str, comment: str, value: Value, shape: list[int], entry: Type) -> str:
        entries = list(flatten_array(value))
        if any(x is UNKNOWN for x in entries):
            return f"/- {comment}: not decided. -/"
        is_extended = any(isinstance(x, Infinity) for x in entries)
        if approximations := [format_decimal(x, 20) for x in entries[:_MAX_TABLES] if isinstance(x, Real)]:
            comment += f" (the irrational entries are near {', '.join(approximations)})"
        try:
            literal = _format_literal(value, is_extended)
        except UndecidedError, InputError:
            return f"/- {comment}: known by its bounds, or too long to write exactly. -/"
        indices = "".join(f"Fin {size} → " for size in shape)
        scalar = "EReal" if is_extended else _SCALARS.get(entry, "ℤ")
        return f"/-- {comment} -/\ndef {self._names.allocate_global(name)} : {indices}{scalar} := {literal}"

    def _format_sparse_model(self, name: str, comment: str, model: MDP | SSP) -> Iterator[str]:
        rewards, suffix = (model.rewards, "r") if isinstance(model, MDP) else (model.costs, "c")
        choices = [(s, a, row) for s, rows in enumerate(model.rows) for a, row in enumerate(rows)]
        transitions = ", ".join(f"({s}, {a}, {t}, {p})" for s, a, row in choices for t, p in row)
        amounts = ", ".join(f"({s}, {a}, {rewards[s][a]})" for s, a, _ in choices)
        yield (
            f"/-- {comment}: each state, action, next state and positive probability. -/\n"
            f"def {self._names.allocate_global(f'{name}_P')} : List (ℕ × ℕ × ℕ × ℝ) := [{transitions}]"
        )
        table = self._names.allocate_global(f"{name}_{suffix}")
        yield f"/-- Each state, action, and reward or cost. -/\ndef {table} : List (ℕ × ℕ × ℝ) := [{amounts}]"

    def format_witness(
        self, index: int, query: Any, answer: Value, witness: Mapping[str, Any]
    ) -> Iterator[str]:
        name, arguments = f"{query.kind}{index}", []
        for field in dataclasses.fields(query):
            is_model = isinstance(part := getattr(query, field.name), MDP | SSP)
            if is_model and part not in self._models:
                model_type = types.MDP if isinstance(part, MDP) else types.SSP
                yield from self.format_tables(f"{name}_M", f"The model of {name}", part, model_type)
            arguments.append(f"{field.name} = {self._models[part] if is_model else format_value(part)}")
        description = f"{query.kind} with {', '.join(arguments)}"
        if type(answer) is tuple:
            layers = tuple(INF if x is None else x for x in answer)
            yield from self.format_tables(name, description, layers, types.VECTOR)
        for key, value_type in _WITNESS_TYPES.items():
            part = getattr(answer, key, None)
            part = witness.get(key) if part is None else part
            if isinstance(part, tuple | list | fmpq | Infinity):
                value = tuple(part) if isinstance(part, list) else part
                yield from self.format_tables(f"{name}_{key}", f"{key}: {description}", value, value_type)


def _list_components(value: Value, value_type: Type) -> list[tuple[object, Value, Type]]:
    if isinstance(value_type, types.ListOf):
        return [(index, part, value_type.item) for index, part in enumerate(value)]
    if isinstance(value_type, types.TupleOf):
        return [(index, value[index], item) for index, item in enumerate(value_type.items)]
    fields = value if isinstance(value, Mapping) else get_model_fields(value)
    return [(name, fields[name], field_type) for name, field_type in get_field_types(value_type).items()]


def _get_shape(value: Value, depth: int) -> list[int] | None:
    """Return the dimensions of a rectangular array, or None for a ragged one, which is never padded."""
    level, shape = [value], []
    for _ in range(depth):
        size, *others = set(map(len, level)) or {0}
        if others:
            return None
        shape.append(size)
        level = [part for row in level for part in row]
    return shape


def _format_literal(value: Value, is_extended: bool) -> str:
    if isinstance(value, tuple):
        return f"![{', '.join(_format_literal(part, is_extended) for part in value)}]"
    if isinstance(value, bool | str):
        return format_string_literal(value) if isinstance(value, str) else str(value).lower()
    if isinstance(value, Infinity):
        return "⊤" if value > 0 else "⊥"
    text = _format_irrational(value) if isinstance(value, Real) else format_exact(value)
    return f"Real.toEReal ({text})" if is_extended else text


def _format_irrational(number: Real) -> str:
    if len(text := format_exact(number)) > _MAX_FORMULA_LENGTH:
        raise UndecidedError(f"the formula has {len(text):,} characters, above {_MAX_FORMULA_LENGTH:,}")
    return _format_formula(parse_expression(text))


def _format_formula(node: tree.Node) -> str:
    """Format the output of `format_exact`, once parsed, in Mathlib's notation."""
    match node:
        case tree.Literal(value):
            return format_exact(value)
        case tree.Negation(operand):
            return f"-{_format_operand(operand)}"
        case tree.Arithmetic(first, steps):
            tail = "".join(f" {step.operator} {_format_operand(step.operand)}" for step in steps)
            return _format_operand(first) + tail
        case tree.Power(base, tree.Literal(int() as exponent)):
            return f"{_format_operand(base)} ^ {exponent}"
        case tree.Power(base, exponent):
            return f"Real.rpow {_format_operand(base)} {_format_operand(exponent)}"
        case tree.UnresolvedCall(name, (argument,)) if name in _MATHLIB_FUNCTIONS:
            return f"{_MATHLIB_FUNCTIONS[name]} {_format_operand(argument)}"
        case tree.UnresolvedCall("root", (tree.SequenceLiteral(coefficients), tree.Literal(index))):
            return _format_root([_format_operand(coefficient) for coefficient in coefficients], index)
    raise UndecidedError(f"{tree.quote_node(node)} has no notation in Mathlib")


def _format_operand(node: tree.Node) -> str:
    text = _format_formula(node)
    return text if text.isdigit() else f"({text})"


def _format_root(coefficients: list[str], index: int) -> str:
    """Format the entry at `index` in the increasing list of a polynomial's real roots."""
    polynomial = " + ".join(f"{coefficient} * x ^ {power}" for power, coefficient in enumerate(coefficients))
    return (
        f"(Classical.epsilon fun roots : List ℝ => roots.Pairwise (· < ·) ∧ "
        f"∀ x : ℝ, x ∈ roots ↔ {polynomial} = 0).getD {index} 0"
    )

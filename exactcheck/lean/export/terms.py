"""Lean terms that carry their own proof.

A `LeanTerm` is three Lean expressions of the same structure: a mathematical object over the field K, a closed
program that evaluates it at the instance, and a proof that the program's result describes the object. The
prelude has an evaluator `f_eval` and a lemma `f_sound` for each operation `f`, so they are built together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from exactcheck.lean.export.kinds import INT, PROP, REAL, Kind

#: ints, from the lowest to the highest.
BINDER, ARROW, OR, AND, NOT, RELATION, SUM, PRODUCT, SIGN, POWER, CALL, ATOM = range(12)
_CONNECTIVES = {"and": ("∧", AND), "or": ("∨", OR), "implies": ("→", ARROW), "iff": ("↔", ARROW)}


@dataclass(frozen=True)
class LeanTerm:
    kind: Kind
    text: str
    #: `evaluator` and `proof` are parenthesized unless they are atoms.
    evaluator: str
    proof: str
    precedence: int = ATOM
    #: Whether the text leaves its type to the context, as `1 / 2` does. Lean would default to `Nat`.
    is_untyped: bool = False
    #: For a numeral, a list literal or a conditional: rebuilds it at a wider kind, which avoids a cast.
    rebuild_as: Callable[[Kind], LeanTerm | None] | None = None
    #: For a tuple or record literal. Lean reduces its projections, after which `fst_sound` does not unify.
    components: Sequence[LeanTerm] = ()

    def format_operand(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    @property
    def argument(self) -> str:
        return self.format_operand(ATOM)


def make_variable(name: str, kind: Kind) -> LeanTerm:
    """`name` denotes the object, its evaluation, and the hypothesis that relates them."""
    return LeanTerm(kind, name, name, name)


def format_application(head: str, *arguments: str) -> str:
    return f"({' '.join((head, *arguments))})" if arguments else head


def make_operation(
    name: str, kind: Kind, text: str, precedence: int, *operands: LeanTerm, options: Sequence[str] = ()
) -> LeanTerm:
    """Justify `text` by `name_eval` and `name_sound`. The evaluator takes `options` before the operands."""
    evaluator = format_application(f"{name}_eval", *options, *(operand.evaluator for operand in operands))
    proof = format_application(f"{name}_sound", *(operand.proof for operand in operands))
    return LeanTerm(kind, text, evaluator, proof, precedence)


def make_call(
    name: str, kind: Kind, *operands: LeanTerm, options: Sequence[str] = (), head: str = ""
) -> LeanTerm:
    text = " ".join((head or name, *(operand.argument for operand in operands)))
    return make_operation(name, kind, text, CALL, *operands, options=options)


def make_infix(
    name: str, kind: Kind, left: LeanTerm, sign: str, right: LeanTerm, level: int, options: Sequence[str] = ()
) -> LeanTerm:
    """At the precedence `level`, arithmetic associates to the left, and `∧`, `∨` and `→` to the right."""
    first = left.format_operand(level if level >= SUM else level + 1)
    second = right.format_operand(level if level <= AND and sign != "↔" else level + 1)
    term = make_operation(name, kind, f"{first} {sign} {second}", level, left, right, options=options)
    return replace(term, is_untyped=kind is not PROP and left.is_untyped and right.is_untyped)


def make_binder(name: str, kind: Kind, text: str, items: LeanTerm, variable: str, body: LeanTerm) -> LeanTerm:
    """Apply the operation `name` to the list `items` and the function from `variable` to `body`."""
    evaluator = f"({name}_eval {items.evaluator} fun {variable} => {body.evaluator})"
    proof = f"({name}_sound {items.proof} fun _ _ {variable} => {body.proof})"
    return LeanTerm(kind, text, evaluator, proof, BINDER)


def make_boolean(value: bool) -> LeanTerm:
    if value:
        return LeanTerm(PROP, "True", "(some true)", "(sound_true True.intro)")
    return LeanTerm(PROP, "False", "(some false)", "(sound_false False.elim)")


def negate_formula(formula: LeanTerm) -> LeanTerm:
    return make_operation("not", PROP, f"¬{formula.format_operand(CALL)}", NOT, formula)


def connect_formulas(operator: str, formulas: Sequence[LeanTerm]) -> LeanTerm:
    sign, precedence = _CONNECTIVES[operator]
    *earlier, result = formulas or [make_boolean(operator == "and")]
    for formula in reversed(earlier):
        result = make_infix(operator, PROP, formula, sign, result, precedence)
    # `p → q ↔ r` would be read as `(p → q) ↔ r`.
    return replace(result, precedence=BINDER) if operator == "iff" else result


def make_numeral(digits: str) -> LeanTerm:
    real = LeanTerm(REAL, digits, f"(numeral_eval {digits})", "numeral_sound", is_untyped=True)
    integer = LeanTerm(INT, digits, f"(int_eval {digits})", "int_sound", is_untyped=True)
    return replace(integer, rebuild_as=lambda kind: real if kind is REAL else None)

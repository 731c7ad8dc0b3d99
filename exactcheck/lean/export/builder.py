"""Build the terms that depend on kinds: conversions, lists, tuples, records and arithmetic."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from exactcheck.lean.export import terms
from exactcheck.lean.export.kinds import (
    EXT,
    INT,
    NOTHING,
    PROP,
    REAL,
    STRING,
    SYMBOLIC,
    Kind,
    ListKind,
    ProductKind,
    get_item_kind,
    join_kinds,
)
from exactcheck.lean.export.names import NameAllocator
from exactcheck.lean.export.terms import LeanTerm, format_application, make_call, make_infix, make_operation

type TermFunction = Callable[[LeanTerm], LeanTerm]

#: The Lean type of each kind, and the type of its evaluation.
_SCALAR_TYPES: dict[Kind, tuple[str, str]] = {
    NOTHING: ("Int", "Int"),
    INT: ("Int", "Int"),
    REAL: ("K", "Box"),
    SYMBOLIC: ("K", "Symbolic"),
    EXT: ("Ext K", "Ext Box"),
    PROP: ("Prop", "Bool"),
    STRING: ("String", "String"),
}
_PREFIXES: dict[Kind, str] = {INT: "int", REAL: "", SYMBOLIC: "sym", EXT: "ext", STRING: "string"}
_RING_OPERATORS = {"+": ("add", terms.SUM), "-": ("sub", terms.SUM), "*": ("mul", terms.PRODUCT)}
#: The prelude's name for each fold, its binary operation, and its identity element if it has one.
FOLDS = {
    "sum": ("sum", "add", "0"),
    "prod": ("prod", "mul", "1"),
    "max": ("maximum", "larger", None),
    "min": ("minimum", "smaller", None),
}
#: Lean's symbol for each relation, the operation that decides it, and whether it swaps the operands.
_RELATIONS = {
    "<": ("<", "lt", False),
    "<=": ("≤", "le", False),
    ">": (">", "lt", True),
    ">=": ("≥", "le", True),
    "==": ("=", "eq", False),
}


def _prefix_name(kind: Kind, name: str) -> str:
    """Return the prelude's name for an operation on `kind`, such as `add`, `intAdd` or `extAdd`."""
    return _PREFIXES[kind] + name[0].upper() + name[1:] if _PREFIXES[kind] else name


def _get_finite_kind(kind: Kind) -> Kind:
    return SYMBOLIC if kind is SYMBOLIC else REAL


def _parenthesize(text: str) -> str:
    return f"({text})" if " " in text else text


def _has_same_object_type(first: Kind, second: Kind) -> bool:
    while isinstance(first, ListKind) and isinstance(second, ListKind):
        first, second = first.item, second.item
    return {first, second} == {REAL, SYMBOLIC}


class TermBuilder:
    def __init__(self, names: NameAllocator, total: bool) -> None:
        self.names = names
        #: The option of a partial operation's evaluator that enables Mathlib's junk values.
        self.total = ("true" if total else "false",)
        #: The declarations so far: those of the statement, and those that only its proof uses.
        self.definitions: list[str] = []
        self.proofs: list[str] = []
        self._structures: dict[ProductKind, str] = {}
        self._scope: list[str] = []

    @contextmanager
    def bind_local(self, text: str) -> Iterator[str]:
        self._scope.append(self.names.allocate_local(text, self._scope))
        try:
            yield self._scope[-1]
        finally:
            self._scope.pop()

    @contextmanager
    def enter_top_level(self) -> Iterator[None]:
        enclosing, self._scope = self._scope, []
        try:
            yield
        finally:
            self._scope = enclosing

    def format_type(self, kind: Kind, evaluated: bool = False) -> str:
        """Return the Lean type of `kind`, or with `evaluated` the type of its evaluation."""
        if isinstance(kind, ListKind):
            return f"List {_parenthesize(self.format_type(kind.item, evaluated))}"
        if not isinstance(kind, ProductKind):
            return _SCALAR_TYPES[kind][evaluated]
        if kind.names and not evaluated:
            return f"{self._declare_structure(kind)} K"
        return " × ".join(_parenthesize(self.format_type(part, evaluated)) for part in kind.kinds) or "Int"

    def format_evaluator_type(self, kind: Kind) -> str:
        return f"Option {_parenthesize(self.format_type(kind, evaluated=True))}"

    def ascribe_type(self, term: LeanTerm) -> LeanTerm:
        """Add a type ascription to `term` if Lean could not infer its type."""
        if not term.is_untyped:
            return term
        text = f"({term.text} : {self.format_type(term.kind)})"
        return replace(term, text=text, precedence=terms.ATOM, is_untyped=False)

    def convert_typed(self, term: LeanTerm, kind: Kind) -> LeanTerm:
        return self.ascribe_type(self.convert(term, kind))

    def convert(self, term: LeanTerm, kind: Kind) -> LeanTerm:
        """Convert `term` to `kind`. Narrowing is undefined for a value that is not of the narrower kind."""
        if term.kind == kind:
            return term
        if term.kind is NOTHING or kind is NOTHING:
            evaluator = f"(none : {self.format_evaluator_type(kind)})"
            return LeanTerm(kind, "undefined", evaluator, "sound_none", is_untyped=True)
        if term.rebuild_as and (rebuilt := term.rebuild_as(kind)):
            return rebuilt
        if isinstance(kind, ListKind):
            if isinstance(term.kind, ProductKind):
                return self.make_list(self.list_components(term), kind.item)
            entrywise = self.map_list(term, "x", lambda item: self.convert(item, kind.item))
            if not _has_same_object_type(term.kind, kind):
                return entrywise
            proof = format_application("unmapped", entrywise.proof)
            return replace(term, kind=kind, evaluator=entrywise.evaluator, proof=proof, rebuild_as=None)
        if isinstance(kind, ProductKind):
            return self.make_product(kind, self.list_components(term))
        if kind is EXT:
            return make_call("fin", EXT, self.convert_typed(term, REAL), head="Ext.fin")
        if kind is INT:
            return make_call("toInt", INT, self.convert_typed(term, REAL))
        if kind is SYMBOLIC or term.kind is SYMBOLIC:
            name, real = ("remember", self.convert(term, REAL)) if kind is SYMBOLIC else ("forget", term)
            converted = make_operation(name, kind, real.text, real.precedence, real)
            return replace(converted, is_untyped=real.is_untyped)
        if term.kind is EXT:
            return make_call("finite", REAL, self.ascribe_type(term))
        return replace(make_call("ofInt", REAL, term), is_untyped=True)

    def convert_to_list(self, term: LeanTerm) -> LeanTerm:
        return self.convert_typed(term, ListKind(get_item_kind(term.kind)))

    def _bind_item(
        self, items: LeanTerm, variable: str, body: TermFunction
    ) -> tuple[LeanTerm, str, LeanTerm]:
        """Return `items` as a list, a fresh name for its items, and `body` applied to that name."""
        items = self.convert_to_list(items)
        with self.bind_local(variable) as name:
            return items, name, self.ascribe_type(body(terms.make_variable(name, get_item_kind(items.kind))))

    def map_list(self, items: LeanTerm, variable: str, body: TermFunction, method: str = "map") -> LeanTerm:
        """`method` is "map", or "flatMap" for a `body` that returns lists."""
        items, name, result = self._bind_item(items, variable, body)
        kind = ListKind(result.kind) if method == "map" else result.kind
        text = f"{items.argument}.{method} fun {name} => {result.text}"
        return terms.make_binder(method, kind, text, items, name, result)

    def filter_list(self, items: LeanTerm, variable: str, predicate: TermFunction) -> LeanTerm:
        items, name, condition = self._bind_item(items, variable, predicate)
        text = f"keep {items.argument} fun {name} => {condition.text}"
        return terms.make_binder("keep", items.kind, text, items, name, condition)

    def quantify_list(self, operator: str, items: LeanTerm, variable: str, body: TermFunction) -> LeanTerm:
        items, name, condition = self._bind_item(items, variable, body)
        symbol = "∀" if operator == "all" else "∃"
        text = f"{symbol} {name} ∈ {items.format_operand(terms.SUM)}, {condition.text}"
        return terms.make_binder(operator, PROP, text, items, name, condition)

    def make_list(self, items: Sequence[LeanTerm], item_kind: Kind | None = None) -> LeanTerm:
        def rebuild_as(kind: Kind) -> LeanTerm | None:
            return self.make_list(items, kind.item) if isinstance(kind, ListKind) else None

        item_kind = join_kinds(*(item.kind for item in items)) if item_kind is None else item_kind
        converted = [self.convert(item, item_kind) for item in items]
        closing = ")" * len(items)
        empty = format_application("nil_eval", _parenthesize(self.format_type(item_kind, evaluated=True)))
        return LeanTerm(
            ListKind(item_kind),
            f"[{', '.join(item.text for item in converted)}]",
            "".join(f"(cons_eval {item.evaluator} " for item in converted) + empty + closing,
            "".join(f"(cons_sound {item.proof} " for item in converted) + "nil_sound" + closing,
            is_untyped=all(item.is_untyped for item in converted),
            rebuild_as=rebuild_as,
        )

    def make_product(self, kind: ProductKind, parts: Sequence[LeanTerm]) -> LeanTerm:
        """Make a tuple or record. It evaluates to nested pairs, or to 0 if it is empty."""
        converted = [self.convert(part, expected) for part, expected in zip(parts, kind.kinds, strict=True)]
        *earlier, result = converted or [terms.make_numeral("0")]
        for part in reversed(earlier):
            result = make_operation("pair", kind, "", terms.ATOM, part, result)
        arguments = ", ".join(part.text for part in converted)
        if kind.names:
            text, proof = f"⟨{arguments}⟩", f"({self._declare_structure(kind)}_sound {result.proof})"
        else:
            text, proof = f"({arguments or 0})", result.proof
        is_untyped = bool(kind.names) or not converted or any(part.is_untyped for part in converted)
        return LeanTerm(kind, text, result.evaluator, proof, is_untyped=is_untyped, components=converted)

    def list_components(self, product: LeanTerm) -> list[LeanTerm]:
        if product.components:
            return list(product.components)
        kind, product = product.kind, self.ascribe_type(product)
        if not isinstance(kind, ProductKind):
            return []
        components = _project_components(product, kind.kinds)
        if not kind.names:
            return components
        name = self._declare_structure(kind)
        return [
            LeanTerm(
                part.kind, f"{product.argument}.{field}", part.evaluator, f"({name}!{i} {product.proof})"
            )
            for i, (field, part) in enumerate(zip(_list_field_names(kind), components, strict=True))
        ]

    def _declare_structure(self, kind: ProductKind) -> str:
        if kind in self._structures:
            return self._structures[kind]
        types = [self.format_type(part) for part in kind.kinds]
        name = self._structures[kind] = self.names.allocate_global(kind.model or "Record")
        fields = _list_field_names(kind)
        lines = "".join(f"\n  {field} : {text}" for field, text in zip(fields, types, strict=True))
        placeholders = ", ".join(["undefined"] * len(fields))
        self.definitions.append(
            f"structure {name} (K : Type) where{lines}\ninstance : Nonempty ({name} K) := ⟨⟨{placeholders}⟩⟩"
        )
        data = _parenthesize(self.format_type(kind, evaluated=True))
        pairs = f"({', '.join(f'x.{field}' for field in fields)})"
        binders = "".join(f" {{x{i} : {text}}}" for i, text in enumerate(types))
        parts = ", ".join(f"x{i}" for i in range(len(types)))
        analytic = " [Analytic K]" * ("Symbolic" in data)
        lemmas = [
            f"instance{analytic} : Approx ({name} K) {data} := ⟨fun x => Approx.rel {pairs}⟩",
            f"theorem {name}_sound{analytic}{binders} {{a : Option {data}}} (h : Sound ({parts}) a) : "
            f"Sound (⟨{parts}⟩ : {name} K) a := ⟨h.out⟩",
        ]
        for i, part in enumerate(_project_components(terms.make_variable("a", kind), kind.kinds)):
            lemmas.append(
                f"theorem {name}!{i}{analytic} {{x : {name} K}} {{a : Option {data}}} (h : Sound x a) : "
                f"Sound x.{fields[i]} {part.evaluator} := have a : Sound {pairs} a := ⟨h.out⟩; {part.proof}"
            )
        self.proofs.append("\n".join(lemmas))
        return name

    def index_list(self, items: LeanTerm, index: LeanTerm) -> LeanTerm:
        items, index = self.convert_to_list(items), self.convert(index, INT)
        text = f"{items.argument}⟦{index.text}⟧"
        return make_operation("entry", get_item_kind(items.kind), text, terms.ATOM, items, index)

    def make_conditional(self, condition: LeanTerm, then: LeanTerm, otherwise: LeanTerm) -> LeanTerm:
        def rebuild_as(kind: Kind) -> LeanTerm:
            return self.make_conditional(condition, self.convert(then, kind), self.convert(otherwise, kind))

        kind = join_kinds(then.kind, otherwise.kind)
        first, second = self.convert(then, kind), self.convert(otherwise, kind)
        text = f"if {condition.text} then {first.format_operand(terms.ARROW)} else {second.text}"
        term = make_operation("choose", kind, text, terms.BINDER, condition, first, second)
        return replace(term, is_untyped=first.is_untyped or second.is_untyped, rebuild_as=rebuild_as)

    def make_recursion(self, self_name: str, parameters: Sequence[LeanTerm], body: LeanTerm) -> LeanTerm:
        """Apply to `parameters` the recursive function whose `body` refers to it as `self_name`."""
        kinds = [*(parameter.kind for parameter in parameters), body.kind]
        function = " → ".join(map(self.format_type, kinds))
        program = " → ".join(map(self.format_evaluator_type, kinds))
        names = " ".join(parameter.text for parameter in parameters)
        hypotheses = " ".join(f"_ _ {parameter.text}" for parameter in parameters)
        objects, data = ([f"{letter}!{i}" for i in range(len(parameters))] for letter in "xa")
        premises = "".join(f"∀ {x} {a}, Sound {x} {a} → " for x, a in zip(objects, data, strict=True))
        results = f"{format_application('exact!', *objects)} {format_application('computed!', *data)}"
        relation = f"fun (exact! : {function}) (computed! : {program}) => {premises}Sound {results}"
        return LeanTerm(
            body.kind,
            f"recursion (fun ({self_name} : {function}) {names} => {body.text}) {names}",
            f"(recursion_eval (fun{' _' * len(parameters)} => none) "
            f"(fun ({self_name} : {program}) {names} => {body.evaluator}) {names})",
            f"(recursion_sound ({relation}) (by exact fun _ {hypotheses} => sound_none) "
            f"(by exact fun _ _ {self_name} {hypotheses} => {body.proof}) {hypotheses})",
            terms.CALL,
        )

    def negate_number(self, number: LeanTerm) -> LeanTerm:
        def rebuild_as(kind: Kind) -> LeanTerm | None:
            return self.negate_number(self.convert(number, kind)) if kind is REAL else None

        kind = join_kinds(number.kind, INT)
        operand = self.convert(number, kind)
        text = f"-{operand.format_operand(terms.POWER)}"
        term = make_operation(_prefix_name(kind, "neg"), kind, text, terms.SIGN, operand)
        is_literal = kind is INT and number.rebuild_as
        return replace(term, is_untyped=operand.is_untyped, rebuild_as=rebuild_as if is_literal else None)

    def apply_arithmetic(self, left: LeanTerm, operator: str, right: LeanTerm) -> LeanTerm:
        """Apply `+ - * / // %` to two numbers."""
        if operator in ("//", "%"):
            return self._apply_floor_division(left, operator, right)
        kind = join_kinds(left.kind, right.kind, REAL if operator == "/" else INT)
        left, right = self.convert(left, kind), self.convert(right, kind)
        if operator == "/":
            return make_infix(_prefix_name(kind, "div"), kind, left, "/", right, terms.PRODUCT, self.total)
        if operator == "-" and kind is EXT:
            operator, right = "+", self.negate_number(right)
        name, precedence = _RING_OPERATORS[operator]
        return make_infix(_prefix_name(kind, name), kind, left, operator, right, precedence)

    def _apply_floor_division(self, left: LeanTerm, operator: str, right: LeanTerm) -> LeanTerm:
        """The type checker has already reduced the Euclidean division of Lean semantics to this one."""
        if join_kinds(left.kind, right.kind, INT) is INT:
            name, head = ("quotient", "Int.fdiv") if operator == "//" else ("remainder", "Int.fmod")
            operands = self.convert(left, INT), self.convert(right, INT)
            return make_call(name, INT, *operands, options=self.total, head=head)
        quotient = self.apply_floor(self.apply_arithmetic(left, "/", right))
        if operator == "//":
            return quotient
        return self.apply_arithmetic(left, "-", self.apply_arithmetic(right, "*", quotient))

    def apply_floor(self, number: LeanTerm) -> LeanTerm:
        if number.kind is INT:
            return number
        kind = _get_finite_kind(number.kind)
        return make_call(_prefix_name(kind, "floor"), INT, self.convert_typed(number, kind), head="floor")

    def apply_analytic(self, name: str, number: LeanTerm, is_partial: bool) -> LeanTerm:
        """Apply `sqrt`, `exp` or `log`."""
        operand, options = self.convert_typed(number, SYMBOLIC), self.total if is_partial else ()
        return make_call(_prefix_name(SYMBOLIC, name), SYMBOLIC, operand, options=options, head=name)

    def apply_power(self, base: LeanTerm, exponent: LeanTerm, is_natural: bool) -> LeanTerm:
        """Raise `base` to an integer `exponent`, which is nonnegative if `is_natural`."""
        kind = INT if is_natural and base.kind is INT else _get_finite_kind(base.kind)
        base, exponent = self.convert(base, kind), self.convert(exponent, INT)
        if exponent.text.isdigit():
            name, base = _prefix_name(kind, "natPow"), self.ascribe_type(base)
            evaluator = format_application(f"{name}_eval", base.evaluator, exponent.text)
            text = f"{base.format_operand(terms.CALL)} ^ {exponent.text}"
            return LeanTerm(kind, text, evaluator, f"({name}_sound {base.proof})", terms.POWER)
        if kind is INT:
            return make_call("intPow", INT, base, exponent)
        name, base, exponent = _prefix_name(kind, "pow"), self.ascribe_type(base), self.ascribe_type(exponent)
        text = f"{base.format_operand(terms.CALL)} ^ {exponent.format_operand(terms.CALL)}"
        return make_operation(name, kind, text, terms.POWER, base, exponent, options=self.total)

    def compare_terms(self, left: LeanTerm, operator: str, right: LeanTerm) -> LeanTerm:
        """Compare two numbers, or test two strings or two propositions for equality."""
        kind = join_kinds(left.kind, right.kind, INT)
        left, right = self.convert(left, kind), self.convert(right, kind)
        if operator == "!=":
            return terms.negate_formula(self.compare_terms(left, "==", right))
        if kind is PROP:
            return terms.connect_formulas("iff", (left, right))
        symbol, name, is_swapped = _RELATIONS[operator]
        left = self.ascribe_type(left) if right.is_untyped else left
        text = f"{left.format_operand(terms.SUM)} {symbol} {right.format_operand(terms.SUM)}"
        operands = (right, left) if is_swapped else (left, right)
        return make_operation(_prefix_name(kind, name), PROP, text, terms.RELATION, *operands)

    def fold_list(self, function_name: str, numbers: LeanTerm) -> LeanTerm:
        name, operation, identity = FOLDS[function_name]
        kind = join_kinds(get_item_kind(numbers.kind), INT)
        numbers, step = self.convert_typed(numbers, ListKind(kind)), _prefix_name(kind, operation)
        lemma = f"(fun _ _ a _ _ b => {step}_sound a b)"
        if identity:
            start = self.convert(terms.make_numeral(identity), kind)
            evaluator = format_application("fold_eval", f"{step}_eval", start.evaluator, numbers.evaluator)
            proof = format_application("foldr_sound", lemma, start.proof, numbers.proof)
        else:
            evaluator = format_application("reduce_eval", f"{step}_eval", numbers.evaluator)
            proof = format_application("reduce_sound", lemma, numbers.proof)
        return LeanTerm(kind, f"{name} {numbers.argument}", evaluator, proof, terms.CALL)


def _project_components(product: LeanTerm, kinds: Sequence[Kind]) -> list[LeanTerm]:
    components = []
    for kind in kinds[:-1]:
        components.append(make_operation("fst", kind, f"{product.argument}.1", terms.ATOM, product))
        product = make_operation("snd", NOTHING, f"{product.argument}.2", terms.ATOM, product)
    return [*components, *(replace(product, kind=kind) for kind in kinds[-1:])]


def _list_field_names(kind: ProductKind) -> list[str]:
    names = NameAllocator(())
    return [names.allocate_global(name) for name in kind.names]

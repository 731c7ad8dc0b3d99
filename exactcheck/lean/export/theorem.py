"""Generate a self-contained Lean file that proves a case's verdict."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import methodcaller

from flint import fmpq

from exactcheck.formats.instances import InstanceReader
from exactcheck.language import tree, types
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.tree import Node
from exactcheck.language.types import Value
from exactcheck.language.verdicts import PinStatus, Status, Verdict
from exactcheck.lean.export import layout, terms
from exactcheck.lean.export.builder import TermBuilder
from exactcheck.lean.export.dependency_pruning import find_identifiers, list_declared_names, select_blocks
from exactcheck.lean.export.kinds import ExportError
from exactcheck.lean.export.layout import LeanFile
from exactcheck.lean.export.lowering import Lowering
from exactcheck.lean.export.membership import make_membership_formula
from exactcheck.lean.export.names import NameAllocator
from exactcheck.lean.export.primitives import WitnessRecorder
from exactcheck.lean.export.terms import LeanTerm
from exactcheck.lean.export.translation import FIELD, Translator
from exactcheck.lean.export.values import list_irrationals, list_pin_conditions, make_value_node
from exactcheck.numbers import format_exact
from exactcheck.verifier.pins import read_pins
from exactcheck.verifier.verdicts import evaluate_formula
from exactcheck.verifier.verification import Verification

_OPTIONS = (
    "autoImplicit false",
    "linter.unusedVariables false",
    "linter.unusedSectionVars false",
    "linter.unusedSimpArgs false",
    "maxRecDepth 100000",
    "maxHeartbeats 4000000",
)
_THEOREMS = ("counterexample", "refuted", "satisfied")
#: Lean needs over a minute, and gigabytes, for an instance with more numbers than this.
MAX_NUMBERS = 5_000
#: Lean's kernel is far slower than the evaluator, so it gets this fraction of `--max-size`.
_KERNEL_SLOWDOWN = 100
#: A call whose argument is not a rational literal, or a fractional power.
_WITHOUT_CLOSED_FORM = re.compile(r"\w\((?![-\d/]+\))|\*\* *\(")


def make_theorem_file(verification: Verification) -> LeanFile:
    """Raise `ExportError` unless the case holds or is refuted, and uses only exportable functions."""
    verdict, values = verification.verdict, verification.evaluator.variables
    if verdict not in (Verdict.HOLDS, Verdict.REFUTED):
        raise ExportError(f"the verdict is {verdict}, and only a case that holds or is refuted has a theorem")
    _check_size("the instance", dict(values))
    export = _Export(verification)
    formulas = [*export.define_hypotheses(), *map(export.define_claim, _select_claims(verification))]
    pins = read_pins(InstanceReader(verification.case, verification.evaluator.context))
    omitted = {
        name: reason
        for name, pin in pins.items()
        if (reason := _try_export(verification, methodcaller("define_pin", name, pin)))
    }
    pinned = [export.define_pin(name, pin) for name, pin in pins.items() if name not in omitted]
    return _assemble_file(export, _format_theorems(export, formulas, pinned), omitted)


def _select_claims(verification: Verification) -> list[str]:
    """Return all claims if the case holds, and otherwise one false claim, preferably an exportable one."""
    claims = verification.judgement.claims
    if verification.verdict is Verdict.HOLDS:
        return list(claims)
    *earlier, last = (name for name, outcome in claims.items() if outcome.status is Status.FAILS)
    exportable = (x for x in earlier if not _try_export(verification, methodcaller("define_claim", x)))
    return [next(exportable, last)]


def _try_export(verification: Verification, define: Callable[[_Export], LeanTerm]) -> str | None:
    """Return why `define` fails, or None. It gets its own `_Export`, as a failure leaves declarations."""
    try:
        define(_Export(verification))
    except ExportError as error:
        return error.reason
    return None


class _Export:
    """The declarations and witnesses of one file."""

    def __init__(self, verification: Verification) -> None:
        self.verification, self.witnesses = verification, WitnessRecorder()
        self._original, values = verification.case.statement, verification.evaluator.variables
        self._lowering = Lowering(self.witnesses.list_functions())
        self._lowered = statement = self._lowering.lower_statement(self._original)
        names = NameAllocator([*list_declared_names(), *_THEOREMS])
        self.translator = Translator(statement, TermBuilder(names, statement.lean_semantics))
        variable_types = statement.declarations.variables
        nodes = {
            x: make_value_node(self._lowering, values[x], variable_types[x]) for x in statement.variables
        }
        self.translator.add_variables(nodes)
        context = verification.evaluator.context
        context = Context(context.oracle, context.max_size // _KERNEL_SLOWDOWN)
        self._evaluator = Evaluator(statement, values, context)

    def define_hypotheses(self) -> Iterator[LeanTerm]:
        for name, variable in self._original.variables.items():
            domain, where = variable.domain, variable.condition
            if formula := make_membership_formula(self._lowering, domain, self._make_reference(name)):
                yield self._define_formula(f"type_{name}", f"{name} : {domain.text}", formula)
            if where:
                yield self._define_formula(f"where_{name}", where.text, self._lowering.lower_node(where))
        for name in self.verification.judgement.hypotheses:
            source = self._original.hypotheses[name].text
            yield self._define_formula(f"assume_{name}", source, self._lowered.hypotheses[name])

    def define_claim(self, name: str) -> LeanTerm:
        source, status = self._original.claims[name].text, self.verification.judgement.claims[name].status
        return self._define_formula(f"claim_{name}", source, self._lowered.claims[name], status)

    def define_pin(self, name: str, pin: Value) -> LeanTerm:
        outcome = self.verification.pins[name]
        if outcome.status is not PinStatus.MATCHES:
            raise ExportError(f"the pin is not confirmed: {outcome.detail}")
        if pin is None:
            raise ExportError("it is pinned as undefined, and Lean's functions are total")
        _check_size("the pin", pin)
        conditions = tuple(list_pin_conditions(self._lowering, self._make_reference(name), pin))
        formula = tree.Connective("and", conditions, text=name, type=types.BOOL)
        proofs, start = self.translator.builder.proofs, len(self.translator.builder.proofs)
        term = self._define_formula(f"pin_{name}", f"The pinned value of {name}.", formula)
        # The kernel decides a tie between irrational numbers only by their closed forms.
        drops_forms = "forget_eval" in find_identifiers("\n".join(proofs[start:]))
        for text in map(format_exact, list_irrationals(pin)):
            if drops_forms or _WITHOUT_CLOSED_FORM.search(text):
                raise ExportError(
                    f"Lean's kernel cannot decide equality with {text} here; pin rational bounds"
                )
        return term

    def _make_reference(self, name: str) -> tree.Name:
        if name in self._lowered.lets:
            return tree.Name(name, "let", text=name, type=self._lowered.lets[name].type)
        return tree.Name(name, "variable", text=name, type=self._lowered.declarations.variables[name])

    def _define_formula(self, name: str, doc: str, node: Node, expected: Status = Status.HOLDS) -> LeanTerm:
        """Declare `node`, and evaluate it as Lean will. That records the witnesses and tests the lowering."""
        term = self.translator.define_expression(name, doc, node)
        outcome = evaluate_formula(self._evaluator, node)
        if outcome.status is not expected:
            reason = outcome.reason or f"the status is {outcome.status}, expected {expected}"
            raise ExportError(f"{name} cannot be evaluated with the definitions for Lean: {reason}")
        return term


def _check_size(description: str, value: Value) -> None:
    if (count := _count_numbers(value)) > MAX_NUMBERS:
        raise ExportError(f"{description} has {count:,} numbers, and a theorem takes up to {MAX_NUMBERS:,}")


def _count_numbers(value: Value) -> int:
    if isinstance(value, tuple | dict):
        return sum(map(_count_numbers, value.values() if isinstance(value, dict) else value))
    return getattr(value, "size", 1) * sum(getattr(value, "action_counts", [getattr(value, "size", 1)]))


def _format_rational(number: fmpq) -> str:
    if fmpq(number).q == 1:
        return str(number)
    return f"mkRat {number.p if number > 0 else f'({number.p})'} {number.q}"


def _format_vector(numbers: Iterable[fmpq]) -> str:
    return f"[{', '.join(map(_format_rational, numbers))}]"


def _format_witness_tables(export: _Export) -> Iterator[str]:
    for primitive, name in export.translator.witness_tables.items():
        entries = [
            f"\n  ({_format_vector(key)}, [{', '.join(map(_format_vector, witness))}])"
            for key, witness in export.witnesses.list_witnesses(primitive)
        ]
        yield f"def {name} : Witnesses := [{','.join(entries)}]"


def _format_theorems(export: _Export, formulas: list[LeanTerm], pins: list[LeanTerm]) -> dict[str, str]:
    translator = export.translator
    variables, constants = translator.variables, translator.statement.constants
    facts = [translator.substitute_instance(formula, variables) for formula in formulas]
    pin_facts = [translator.substitute_instance(pin, variables) for pin in pins]
    pin_description = " The pinned quantities have the stated values." * bool(pins)
    if export.verification.verdict is Verdict.HOLDS:
        description = f"The instance meets the hypotheses and the claims.{pin_description}"
        return {"satisfied": _format_decided_theorem("satisfied", description, [*facts, *pin_facts])}
    *hypotheses, claim = facts
    description = f"The instance meets the hypotheses, and not the claim.{pin_description}"
    given = [name for name in variables if name not in constants]
    binders = translator.format_binders([variables[name] for name in given])
    implication = " → ".join(translator.substitute_instance(formula, constants).text for formula in formulas)
    names = [f"h{index}!" for index in range(len(hypotheses))]
    arguments = [translator.substitute_instance(variables[name], given).text for name in given]
    conjuncts = [*hypotheses, terms.negate_formula(claim), *pin_facts]
    return {
        "counterexample": _format_decided_theorem("counterexample", description, conjuncts),
        "refuted": (
            "/-- The statement is false over every Archimedean ordered field, such as the reals. -/\n"
            f"theorem refuted {FIELD} :\n    ¬ ({f'∀{binders}, ' if given else ''}{implication}) :=\n"
            f"  have {_format_pattern([*names, 'not_claim!', *'_' * bool(pins)])} := counterexample K\n"
            f"  fun statement! => not_claim! {terms.format_application('statement!', *arguments, *names)}"
        ),
    }


def _format_pattern(names: Sequence[str]) -> str:
    return f"⟨{', '.join(names)}⟩" if len(names) > 1 else names[0]


def _format_decided_theorem(name: str, description: str, facts: Sequence[LeanTerm]) -> str:
    """Prove the conjunction of `facts` in one kernel call, which evaluates each quantity only once."""
    conjunction = terms.connect_formulas("and", facts)
    return (
        f"/-- {description} -/\ntheorem {name} {FIELD} :\n    {conjunction.text} :=\n"
        f"  true_of_eval (o := {conjunction.evaluator}) {conjunction.proof}\n    (by decide +kernel)"
    )


def format_preamble(namespace: str) -> str:
    options = (f"set_option {option}" for option in _OPTIONS)
    return "\n".join(["noncomputable section", f"namespace {namespace}", *options, "open Classical"])


def _assemble_file(export: _Export, theorems: Mapping[str, str], omitted_pins: Mapping[str, str]) -> LeanFile:
    verification, builder = export.verification, export.translator.builder
    proofs = [*_format_witness_tables(export), *builder.proofs, *theorems.values()]
    proof_names = find_identifiers("\n".join(proofs))
    definition_names = {"OrderedField", *find_identifiers("\n".join(builder.definitions))}
    # An operator does not mention its definition by name, but its soundness lemma does.
    definition_names |= {name.removesuffix("_sound") for name in proof_names if name.endswith("_sound")}
    prelude = select_blocks(definition_names)
    lemmas = [block for block in select_blocks(definition_names | proof_names) if block not in prelude]
    analytic = any("Analytic" in block.declares for block in prelude)
    field = "(K : Type) [OrderedField K]" + " [Analytic K]" * analytic

    def format_statement_section(declarations: Iterable[str]) -> list[str]:
        wrapped = (layout.wrap_declaration(text.replace(FIELD, field)) for text in declarations)
        return ["namespace Statement", *wrapped, "end Statement"]

    namespace = layout.get_namespace(verification.case)
    names = [f"{namespace}.Statement.{name}" for name in theorems]
    guide = f"Read parts 1 and 2, and `{'` and `'.join(theorems)}` at the end. Lean checks the rest."
    omissions = (layout.describe_omitted_pin(name, reason) for name, reason in omitted_pins.items())
    parts = [
        layout.format_header(verification, *omissions, guide),
        format_preamble(namespace),
        "/-! ## 1. Definitions -/",
        *(block.text for block in prelude),
        "/-! ## 2. The instance and the statement -/",
        *format_statement_section(builder.definitions),
        "/-! ## 3. Evaluators and their soundness -/",
        *(block.text for block in lemmas),
        "/-! ## 4. The witnesses and the proof -/",
        *format_statement_section(proofs),
        f"end {namespace}\nend",
    ]
    return LeanFile("\n\n".join(parts) + "\n", tuple(names), omitted_pins)

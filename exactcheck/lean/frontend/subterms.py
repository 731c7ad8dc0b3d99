"""Proof steps for subterms that `simp` cannot evaluate: roots, exponentials, logarithms and suprema.

A step states the subterm's exact value, or rational bounds on it, as a `have`. The lemmas below reduce that
statement to simpler goals, which the proof search then treats like any other.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from flint import fmpq

from exactcheck.errors import EvaluationError
from exactcheck.lean.frontend.evaluator import Evaluator
from exactcheck.lean.frontend.goals import Goal, GoalSession
from exactcheck.lean.frontend.printing import ValuePrinter, format_number
from exactcheck.lean.frontend.program import Term, iterate_subterms
from exactcheck.lean.frontend.values import ListType, Scalar, Type, Value
from exactcheck.numbers import Number, as_rational, ceil, divide, floor, power

_FINSET_CONSTANTS = (
    "Icc",
    "Ico",
    "Ioc",
    "Ioo",
    "Iic",
    "Iio",
    "Ici",
    "Ioi",
    "powerset",
    "powersetCard",
    "univ",
)
#: By constant, the tactics that reduce `subterm = value`, `bound ≤ subterm` and `subterm ≤ bound`.
_EQUATION_TACTICS: Mapping[str, tuple[str, ...]] = {
    **{f"Finset.{name}": ("decide",) for name in _FINSET_CONSTANTS},
    "Real.sqrt": (
        "refine (Real.sqrt_eq_iff_mul_self_eq ?_ ?_).mpr ?_",
        "refine Real.sqrt_eq_zero_of_nonpos ?_",
    ),
    "Int.floor": ("refine Int.floor_eq_iff.mpr ⟨?_, ?_⟩",),
    "Int.ceil": ("refine Int.ceil_eq_iff.mpr ⟨?_, ?_⟩",),
    "Nat.floor": ("refine (Nat.floor_eq_iff ?_).mpr ⟨?_, ?_⟩",),
    "Nat.ceil": ("refine (Nat.ceil_eq_iff ?_).mpr ⟨?_, ?_⟩",),
    "SupSet.sSup": (
        "refine IsGreatest.csSup_eq ⟨?_, ?_⟩",
        "refine Real.sSup_of_not_bddAbove ?_",
        "refine (congrArg sSup (Set.eq_empty_of_forall_notMem ?_)).trans (by simp)",
        "refine csSup_eq_of_forall_le_of_forall_lt_exists_gt ?_ ?_ ?_",
    ),
    "InfSet.sInf": (
        "refine IsLeast.csInf_eq ⟨?_, ?_⟩",
        "refine Real.sInf_of_not_bddBelow ?_",
        "refine (congrArg sInf (Set.eq_empty_of_forall_notMem ?_)).trans (by simp)",
        "refine csInf_eq_of_forall_ge_of_forall_gt_exists_lt ?_ ?_ ?_",
    ),
    "iSup": ("refine IsGreatest.csSup_eq ⟨?_, ?_⟩", "refine Real.iSup_of_not_bddAbove ?_"),
    "iInf": ("refine IsLeast.csInf_eq ⟨?_, ?_⟩", "refine Real.iInf_of_not_bddBelow ?_"),
}
_LOWER_BOUND_TACTICS = {
    "Real.sqrt": "refine Real.le_sqrt_of_sq_le ?_",
    "Real.log": "refine (Real.le_log_iff_exp_le ?_).mpr ?_",
    "Real.pi": "linarith [Real.pi_gt_d20]",
}
_UPPER_BOUND_TACTICS = {
    "Real.sqrt": "refine Real.sqrt_le_iff.mpr ⟨?_, ?_⟩",
    "Real.log": "refine (Real.log_le_iff_le_exp ?_).mpr ?_",
    "Real.pi": "linarith [Real.pi_lt_d20]",
}
_HEADS = [*_EQUATION_TACTICS, "Real.log", "Real.exp", "Real.pi"]
_PRECISIONS = (3, 8, 16)
_MAX_EXP_DOUBLINGS = 14


def iterate_subterm_steps(session: GoalSession, goal: Goal, name: str) -> Iterator[str]:
    """Yield tactics that eliminate or bound a subterm of the target. `name` is free for a hypothesis."""
    if not any(
        node[0] == "primitive" and node[1] in _HEADS
        for node in session.program.iterate_reachable(goal.target)
    ):
        return
    evaluator = Evaluator(session.program)
    irrationals = []
    for subterm in session.send_request("subterms", goal=goal.goal_id, heads=_HEADS)["subterms"]:
        with suppress(EvaluationError):
            type_, value = (evaluator.evaluate(subterm[key], {}) for key in ("type", "term"))
            if type_ is Scalar.REAL and as_rational(value) is None:
                irrationals.append((subterm["text"], value))
            elif subterm["head"] in _EQUATION_TACTICS:
                text = _format_exact_value(ValuePrinter(evaluator, True), type_, value)
                yield f"rw [show {subterm['text']} = {text} from ?_]"
                return
    for bits in _PRECISIONS if irrationals else ():
        facts = " ∧ ".join(_format_bounds(text, value, bits) for text, value in irrationals)
        yield from (f"suffices {name} : {facts} by {tactic}" for tactic in ("linarith", "nlinarith"))


def _format_exact_value(printer: ValuePrinter, type_: Type, value: Value) -> str:
    """A `Finset` is written over its list, because `simp` then needs no proof that the elements differ."""
    if isinstance(type_, ListType):
        return f"Finset.mk (Multiset.ofList {printer.format_value(ListType(type_.item), value)}) (by decide)"
    return printer.format_value(type_, value)


def _round_outwards(value: Number, bits: int) -> tuple[fmpq, fmpq]:
    """Return bounds on a nonzero `value` that have its sign, and about `bits` significant bits."""
    scale = fmpq(2) ** bits
    while abs(value) * scale < 2**bits:
        scale *= 2
    return floor(value * scale) / scale, ceil(value * scale) / scale


def _format_bounds(text: str, value: Number, bits: int) -> str:
    low, high = map(format_number, _round_outwards(value, bits))
    return f"({low} : ℝ) ≤ {text} ∧ {text} ≤ ({high} : ℝ)"


def iterate_reductions(session: GoalSession, goal: Goal) -> Iterator[str]:
    """Yield the lemma applications for a closed target of the form that a subterm step leaves."""
    match goal.target:
        case ["primitive", "Eq", _, [["primitive", head, *_], other]] if not _has_special_subterm(other):
            yield from _EQUATION_TACTICS.get(head, ())
        case ["primitive", "LE.le", _, [other, ["primitive", head, _, arguments]]] if (
            head in _HEADS and not _has_special_subterm(other)
        ):
            yield from _iterate_bound_tactics(session, head, arguments, other, is_lower=True)
        case ["primitive", "LE.le", _, [["primitive", head, _, arguments], other]] if (
            head in _HEADS and not _has_special_subterm(other)
        ):
            yield from _iterate_bound_tactics(session, head, arguments, other, is_lower=False)


def _has_special_subterm(term: Term) -> bool:
    return any(node[0] == "primitive" and node[1] in _HEADS for node in iterate_subterms(term))


def _iterate_bound_tactics(
    session: GoalSession, head: str, arguments: list[Term], bound_term: Term, is_lower: bool
) -> Iterator[str]:
    if head != "Real.exp":
        if tactic := (_LOWER_BOUND_TACTICS if is_lower else _UPPER_BOUND_TACTICS).get(head):
            yield tactic
        return
    # For t ≤ n, (1 - t / n) ^ n ≤ exp (-t). The upper bound follows by taking reciprocals.
    with suppress(EvaluationError, KeyError):
        evaluator = Evaluator(session.program)
        argument, bound = (evaluator.evaluate(term, {}) for term in (arguments[0], bound_term))
        exponent, target = (-argument, bound) if is_lower else (argument, divide(1, bound))
        for doublings in range(_MAX_EXP_DOUBLINGS + 1):
            count = 1 << doublings
            if (t := as_rational(exponent)) is None:
                t = _round_outwards(exponent, doublings + 2)[1]
            if t <= count and target <= power(fmpq(1) - t / count, count):
                lemma = (
                    f"Real.one_sub_div_pow_le_exp_neg (n := {count}) (t := {format_number(t)}) (by norm_num)"
                )
                numeric = f"(by set_option exponentiation.threshold {count + 256} in norm_num)"
                if is_lower:
                    yield f"refine le_trans (le_trans {numeric} ({lemma})) (Real.exp_le_exp.mpr ?_)"
                else:
                    reciprocal = f"(inv_le_of_inv_le₀ ?_ (le_trans {numeric} ({lemma})))"
                    monotone = "(le_of_le_of_eq (Real.exp_le_exp.mpr ?_) (Real.exp_neg _))"
                    yield f"refine le_trans {monotone} {reciprocal}"
                return

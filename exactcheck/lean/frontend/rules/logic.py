"""Connectives, quantifiers and conditionals."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

from exactcheck.lean.frontend.propositions import (
    Equivalence,
    Negation,
    Proposition,
    Quantified,
    Thunk,
    conjoin,
    defer,
    disjoin,
    join_over,
)
from exactcheck.lean.frontend.rules.registry import rule
from exactcheck.lean.frontend.values import FunctionType, Value

rule("True")(lambda _: True)
rule("False")(lambda _: False)
rule("Not")(lambda _, part: Negation(part))
rule("And", is_lazy=True)(lambda _, left, right: conjoin(left, right))
rule("Or", is_lazy=True)(lambda _, left, right: disjoin(left, right))
rule("Iff", is_lazy=True)(lambda _, left, right: Equivalence(left, right))
rule("List.TFAE", lemmas="List.tfae_cons_cons")(
    lambda _, parts: join_over(True, combinations(parts, 2), lambda pair: Equivalence(*map(defer, pair)))
)
rule("Decidable.decide")(lambda evaluator, proposition: evaluator.decide(proposition))


@rule("Exists", types=(0,))
def quantify_existentially(_: Any, type_: FunctionType, body: Callable[[Value], Proposition]) -> Proposition:
    return Quantified(False, type_.domain, body)


@rule("ite", is_lazy=True)
def select_branch(
    evaluator: Any, condition: Thunk, then: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    return then() if evaluator.decide(condition()) else otherwise()


@rule("dite", is_lazy=True)
def select_dependent_branch(
    evaluator: Any, condition: Thunk, then: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    return select_branch(evaluator, condition, then, otherwise)(None)

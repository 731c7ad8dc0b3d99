"""The table of rules, and the decorator that fills it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from exactcheck.lean.frontend.values import Value

#: In `Rule.types`, the type of the application itself.
RESULT = -1

SCALARS = ("Nat", "Int", "Rat", "Real", "NNReal")
EXTENDED = ("WithTop", "WithBot", "ENat", "ENNReal", "EReal")


class Rule(NamedTuple):
    #: Takes the evaluator, the `types`, and the explicit arguments of the constant.
    evaluate: Callable[..., Value]
    #: The types to pass, each as the index of an explicit argument or as `RESULT`.
    types: Sequence[int]
    #: The head constants of the first type to which the rule applies. Other instances are unfolded.
    carriers: Sequence[str]
    #: The `simp` lemmas that evaluate the constant. Those that the user's Lean lacks are omitted.
    lemmas: Sequence[str]
    #: Whether types and arguments are passed as functions of no argument.
    is_lazy: bool


RULES: dict[str, Rule] = {}


def rule[F: Callable[..., Any]](
    *names: str,
    types: Sequence[int] = (),
    carriers: Sequence[str] = (),
    lemmas: str = "",
    is_lazy: bool = False,
) -> Callable[[F], F]:
    """Register the decorated function for the constants `names`. `lemmas` is separated by spaces."""

    def register(evaluate: F) -> F:
        RULES.update(dict.fromkeys(names, Rule(evaluate, types, carriers, lemmas.split(), is_lazy)))
        return evaluate

    return register

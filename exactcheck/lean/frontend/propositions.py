"""The values of type `Prop`: formulas whose subformulas are evaluated on demand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.values import Type, Value
from exactcheck.numbers import Number
from exactcheck.runtime.deadline import DeadlineExceededError

type Proposition = bool | Comparison | Equality | Negation | Junction | Equivalence | Quantified
type Thunk = Callable[[], Proposition]


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    #: One of `<`, `<=` and `==`.
    symbol: str
    left: Number
    right: Number


@dataclass(frozen=True, slots=True, eq=False)
class Equality:
    """An equation between values that are not numbers. `expand` compares their components."""

    left: Value
    right: Value
    expand: Thunk


@dataclass(frozen=True, slots=True, eq=False)
class Negation:
    part: Proposition


@dataclass(frozen=True, slots=True, eq=False)
class Junction:
    is_conjunction: bool
    parts: Sequence[Thunk]


@dataclass(frozen=True, slots=True, eq=False)
class Equivalence:
    left: Thunk
    right: Thunk


@dataclass(frozen=True, slots=True, eq=False)
class Quantified:
    is_universal: bool
    type: Type
    body: Callable[[Value], Proposition]
    name: str = "x"


def conjoin(*parts: Thunk) -> Junction:
    return Junction(True, parts)


def disjoin(*parts: Thunk) -> Junction:
    return Junction(False, parts)


def imply(premise: Thunk, conclusion: Thunk) -> Junction:
    return disjoin(lambda: Negation(premise()), conclusion)


def join_over[T](is_conjunction: bool, items: Iterable[T], body: Callable[[T], Proposition]) -> Junction:
    return Junction(is_conjunction, [partial(body, item) for item in items])


def defer(proposition: Proposition) -> Thunk:
    return lambda: proposition


@contextmanager
def suppress_undecided() -> Iterator[None]:
    """Continue after an undecided computation, unless the whole evaluation has timed out."""
    try:
        yield
    except DeadlineExceededError:
        raise
    except UndecidedError:
        return


def is_proposition(value: Value) -> bool:
    return isinstance(value, bool | Comparison | Equality | Negation | Junction | Equivalence | Quantified)

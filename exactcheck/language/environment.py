"""What compiled code runs against: the environment of an instance, a frame, and the site of an error."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from exactcheck.errors import EvaluationError
from exactcheck.language.context import Context
from exactcheck.language.products import ProductCache
from exactcheck.language.trace import Trace, format_bindings
from exactcheck.language.tree import Definition, Node, quote_node
from exactcheck.language.types import Value

#: The values of the bound variables, in one evaluation of one let, function or formula.
type Frame = list[Value]
#: The index in the frame of each bound variable.
type Slots = Mapping[str, int]
type Code = Callable[[Environment, Frame], Value]
#: None evaluates without tracing. Otherwise it is the truth value with which a node supports its formula.
type Polarity = bool | None

_MIN_PROGRESS_LENGTH = 1024


class Site(NamedTuple):
    """A node, and the bound variables that are in scope there."""

    node: Node
    slots: Slots

    def get_bindings(self, frame: Frame) -> dict[str, Value]:
        return {name: frame[slot] for name, slot in self.slots.items()}

    def describe(self, frame: Frame) -> str:
        bindings = format_bindings(self.get_bindings(frame))
        return f"{quote_node(self.node)} at {bindings}" if bindings else quote_node(self.node)

    def attach_location(self, error: EvaluationError, frame: Frame) -> EvaluationError:
        error.subterm = error.subterm or self.describe(frame)
        return error


class Environment(ABC):
    """The state of the evaluation of one instance. `Evaluator` adds the calls back into the compiler."""

    trace: Trace

    def __init__(self, variables: Mapping[str, Value], context: Context) -> None:
        self.variables, self.context = variables, context
        #: The lets that have been evaluated.
        self.lets: dict[str, Value] = {}
        #: Under Lean semantics, a note for each subterm that took a junk value.
        self.junk_notes: dict[Node, str] = {}
        #: Under Lean semantics, a note for each subterm that Lean's ℕ or ℤ would truncate or floor.
        self.rounding_notes: dict[Node, str] = {}
        #: Each entry holds the arguments, which keeps identity keys valid, and the result.
        self._memo: dict[Hashable, tuple[Value, Value]] = {}

    @abstractmethod
    def evaluate_let(self, name: str) -> Value: ...

    @abstractmethod
    def call_definition(self, callee: Definition, arguments: Value, polarity: Polarity = None) -> Value: ...

    @cached_property
    def products(self) -> ProductCache:
        return ProductCache()

    def start_loop(self, items: Sequence[Value], steps_per_item: int, site: Site) -> Iterable[Value]:
        """Consume the steps of a loop over `items`, and report the progress of a long one."""
        context = self.context
        context.remaining_steps -= len(items) * steps_per_item
        if context.remaining_steps < 0:
            context.consume_steps(0)
        if len(items) < _MIN_PROGRESS_LENGTH:
            return items
        return context.track_progress(items, len(items), f"terms of {quote_node(site.node, 40)}")

    def get_dense_rows(self, model: Value, state: int) -> Value:
        """`M.P[s]`"""
        key = (id(model), state)
        if (cached := self._memo.get(key)) is None:
            actions = range(model.action_counts[state])
            self.context.consume_steps(len(actions) * model.size)
            cached = self._memo[key] = (model, tuple([model.get_dense_row(state, a) for a in actions]))
        return cached[1]

    def get_dense_transitions(self, model: Value) -> Value:
        """`M.P`"""
        if (cached := self._memo.get(id(model))) is None:
            self.context.check_array_size(sum(model.action_counts) * model.size)
            table = tuple([self.get_dense_rows(model, state) for state in range(model.size)])
            cached = self._memo[id(model)] = (model, table)
        return cached[1]

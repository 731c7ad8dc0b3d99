"""Evaluate the expressions of a statement on one instance."""

import sys
import threading
from collections.abc import Mapping

from exactcheck.errors import EvaluationError, UndecidedError
from exactcheck.language.compiler import compile_routine
from exactcheck.language.context import Context
from exactcheck.language.environment import Environment, Polarity
from exactcheck.language.memoization import make_memo_key
from exactcheck.language.statement import Statement
from exactcheck.language.trace import Trace
from exactcheck.language.tree import Definition, Node
from exactcheck.language.types import Value

#: The depth of calls is limited to `max_size // _SIZE_PER_LEVEL + _SIZE_PER_LEVEL`.
_SIZE_PER_LEVEL = 40
#: From this depth until the outermost call returns, that limit replaces Python's recursion limit.
_LIFT_DEPTH = 2
_LIFTED_LIMIT = 2**30
#: A call is memoized, and so costs memory.
_STEPS_PER_CALL = 25


class _RecursionLimit:
    """Python has one limit for all threads. The first evaluator lifts it, and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.holders: set[object] = set()
        self._saved_limit = _LIFTED_LIMIT

    def lift(self, holder: object) -> None:
        with self._lock:
            if not self.holders:
                self._saved_limit = sys.getrecursionlimit()
            self.holders.add(holder)
            sys.setrecursionlimit(_LIFTED_LIMIT)

    def restore(self, holder: object) -> None:
        with self._lock:
            self.holders.remove(holder)
            if not self.holders:
                sys.setrecursionlimit(self._saved_limit)


_RECURSION_LIMIT = _RecursionLimit()


class Evaluator(Environment):
    """Lets are lazy, and lets and calls are memoized. `variables` may gain entries, but none may change."""

    def __init__(self, statement: Statement, variables: Mapping[str, Value], context: Context) -> None:
        super().__init__(variables, context)
        self.statement = statement
        self._failed_lets: dict[str, EvaluationError] = {}
        self._depth = 0

    def evaluate(self, node: Node, bindings: Mapping[str, Value] = frozendict()) -> Value:
        """The value of a node of the statement, given the bound variables in its scope.

        Raises `UndefinedError` or `UndecidedError`. The value of a formula may be `UNKNOWN`.
        """
        return compile_routine(self.statement, node, tuple(bindings), None)(self, tuple(bindings.values()))

    def evaluate_with_trace(self, formula: Node, trace: Trace) -> Value:
        """As `evaluate`, and record the decisive comparisons in `trace`."""
        self.trace = trace
        return self._evaluate_body(formula, (), (), True)

    def evaluate_let(self, name: str) -> Value:
        if name in self._failed_lets:
            raise self._failed_lets[name].with_traceback(None)
        if name not in self.lets:
            try:
                self.lets[name] = self._evaluate_body(self.statement.lets[name], (), (), None)
            except EvaluationError as error:
                self._failed_lets[name] = error
                raise
        return self.lets[name]

    def call_definition(self, callee: Definition, arguments: Value, polarity: Polarity = None) -> Value:
        parts = list(arguments)
        for index in callee.unhashed_indices:
            parts[index] = make_memo_key(parts[index])
        try:
            cached = self._memo.get(key := (callee, polarity, *parts))
        except TypeError:  # Under `prove` and SMT, an integer or a model may be symbolic and have no hash.
            cached = self._memo.get(key := (callee, polarity, *map(make_memo_key, arguments)))
        if cached is None:
            self.context.consume_steps(_STEPS_PER_CALL)
            value = self._evaluate_body(callee.body, callee.parameters, arguments, polarity)
            cached = self._memo[key] = (arguments, value)
        return cached[1]

    def _evaluate_body(self, body: Node, names: tuple[str, ...], values: Value, polarity: Polarity) -> Value:
        depth = self._depth
        if depth > _LIFT_DEPTH and depth > self.context.max_size // _SIZE_PER_LEVEL + _SIZE_PER_LEVEL:
            raise UndecidedError(f"the recursion is {depth:,} calls deep; raise the limit with --max-size")
        self._depth = depth + 1
        try:
            if depth == _LIFT_DEPTH and self not in _RECURSION_LIMIT.holders:
                _RECURSION_LIMIT.lift(self)
            return compile_routine(self.statement, body, names, polarity)(self, values)
        finally:
            self._depth = depth
            if depth == 0 and self in _RECURSION_LIMIT.holders:
                _RECURSION_LIMIT.restore(self)

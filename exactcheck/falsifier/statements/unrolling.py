"""Unroll a statement's connectives, quantifiers and comparisons into a ground formula.

`translation.SymbolicEvaluation` reuses this walk, and overrides only how its leaves are evaluated.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from exactcheck.falsifier.engine import formulas
from exactcheck.falsifier.engine.formulas import And, Comparison, Formula, Lazy, Not, Or, Predicate
from exactcheck.falsifier.engine.slots import Value
from exactcheck.falsifier.statements.dependencies import TOP_SCOPE, NodeOperand, Scope, bind_arguments
from exactcheck.language import tree, types
from exactcheck.language.comparisons import pair_entries
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import Bindings, bind_pattern
from exactcheck.language.signatures import to_natural
from exactcheck.language.statement import Statement, cache_per_statement
from exactcheck.language.tree import Loop, Node

#: A concrete or symbolic truth value of a loop's filters.
type Guard = Value

_COST_PER_QUERY = 100


class StatementEvaluation(formulas.Evaluation):
    _steps_per_iteration = 4

    def __init__(self, evaluator: Evaluator, node_count: int = 0) -> None:
        self.values, self.max_size = evaluator.variables, evaluator.context.max_size
        self.evaluator, self._node_count = evaluator, node_count
        self._initial_steps = evaluator.context.remaining_steps

    @property
    def has_junk(self) -> bool:  # type: ignore[override]
        return bool(self.evaluator.junk_notes)

    def consume_steps(self, count: int) -> None:
        self.evaluator.context.consume_steps(count)

    def count_steps(self) -> int:
        return self._initial_steps - self.evaluator.context.remaining_steps

    def estimate_cost(self) -> float:
        query_count = len(self.evaluator.context.witnesses)
        return (self.count_steps() + self._node_count) / 2 + _COST_PER_QUERY * query_count

    def evaluate_node(self, node: Node, bindings: Bindings) -> Value:
        return self.evaluator.evaluate(node, bindings)

    def decide(self, source: Node) -> bool:
        return bool(self.evaluator.evaluate(source))

    def unroll(self, source: Node, scope: Scope = TOP_SCOPE, position: tuple[int, ...] = ()) -> Formula:
        """With a `position`, `source` is an array of formulas, and the result is that entry."""
        operand = NodeOperand(source, scope, position)
        return Lazy(partial(self._expand_node, operand), (operand,), type(source) is not tree.Existential)

    def _expand_node(self, operand: NodeOperand, polarity: bool) -> Formula:
        node, scope, position = operand.node, operand.scope, operand.position
        if isinstance(node, tree.Comparison):
            if _is_numeric_chain(self.evaluator.statement, node):
                return self._expand_chain(node, scope, polarity)
        elif formula := self._expand_connective(node, scope, polarity):
            return formula
        match node:
            case tree.Conditional(condition, then, otherwise):
                branch = then if self.evaluate_node(condition, scope.bindings) else otherwise
                return self.unroll(branch, scope, position)
            case tree.Name(name, "let"):
                return self.unroll(self.evaluator.statement.lets[name], TOP_SCOPE, position)
            case tree.UserCall(definition) if not definition.recursive:
                inner = Scope(bind_arguments(self.evaluator, node, scope.bindings), scope, node)
                return self.unroll(definition.body, inner, position)
            case tree.Index(base, index):
                entry = to_natural(self.evaluate_node(index, scope.bindings))
                return self.unroll(base, scope, (entry, *position))
            case tree.SequenceLiteral(items) if position and position[0] < len(items):
                return self.unroll(items[position[0]], scope, position[1:])
            case tree.Comprehension(body, loops) if position:
                if position[0] < len(iterations := list(self._iterate_loops(loops, scope))):
                    return self.unroll(body, iterations[position[0]][1], position[1:])
        truth = operand.evaluate(self) if position else self.evaluate_node(node, scope.bindings)
        return Predicate(truth, (operand,))

    def _expand_connective(self, node: Node, scope: Scope, polarity: bool) -> Formula | None:
        unroll = self.unroll
        match node:
            case tree.Quantifier(operator, body, loops):
                is_universal, iterations = operator == "all", self._iterate_loops(loops, scope)
                parts = (_add_guard(guard, unroll(body, inner), is_universal) for guard, inner in iterations)
                return And(parts) if is_universal else Or(parts)
            case tree.Connective("and" | "or" as operator, operands):
                return (And if operator == "and" else Or)(unroll(operand, scope) for operand in operands)
            case tree.Connective("implies", (premise, conclusion)):
                # The conclusion is deferred, since a symbolic `unroll` evaluates at once.
                return Or((Not(unroll(premise, scope)), Lazy(lambda _: unroll(conclusion, scope))))
            case tree.Connective("iff", (left, right)):
                return formulas.Iff(unroll(left, scope), unroll(right, scope))
            case tree.Not(operand):
                return Not(unroll(operand, scope))
            case tree.Existential(proved_by, refuted_by):
                return unroll(proved_by, scope) if polarity else Not(unroll(refuted_by, scope))
        return None

    def _iterate_loops(self, loops: Sequence[Loop], scope: Scope) -> Iterator[tuple[Guard, Scope]]:
        """Yield each iteration that the filters may accept, with the condition under which they do."""
        loop, pattern, outer = loops[0], loops[0].pattern, scope.bindings
        items = self.evaluate_node(loop.items, outer)
        self.consume_steps(len(items) * self._steps_per_iteration)
        for index, item in enumerate(items):
            bound = {pattern: item} if type(pattern) is str else dict(bind_pattern(pattern, item))
            inner = Scope({**outer, **bound}, scope, loop, index)
            guard = not loop.filters or self._conjoin_guards(
                self.evaluate_node(x, inner.bindings) for x in loop.filters
            )
            if guard is not False and len(loops) == 1:
                yield guard, inner
            elif guard is not False:
                for inner_guard, innermost in self._iterate_loops(loops[1:], inner):
                    yield self._conjoin_guards((guard, inner_guard)), innermost

    def _conjoin_guards(self, guards: Value) -> Guard:
        return all(guards)

    def _expand_chain(self, node: tree.Comparison, scope: Scope, polarity: bool) -> Formula:
        first, steps = NodeOperand(node.first, scope), node.steps
        if len(steps) == 1:
            return self._expand_link(first, steps[0].operator, NodeOperand(steps[0].operand, scope), polarity)
        links = zip(steps, pairwise([first, *(NodeOperand(x.operand, scope) for x in steps)]), strict=True)
        return And(self._expand_link(left, step.operator, right, polarity) for step, (left, right) in links)

    def _expand_link(self, left: NodeOperand, symbol: str, right: NodeOperand, polarity: bool) -> Formula:
        if polarity and symbol in formulas.ORDERS:
            # max(xs) <= b holds if every x <= b does, and each of those is a smoother objective.
            lower, upper = ("max", "min") if symbol[0] == "<" else ("min", "max")
            if entries := self._list_arguments(left, lower):
                return And(self._expand_link(entry, symbol, right, True) for entry in entries)
            if entries := self._list_arguments(right, upper):
                return And(self._expand_link(left, symbol, entry, True) for entry in entries)
        a, b = self._evaluate_operand(left), self._evaluate_operand(right)
        return self._compare_values(left, symbol, right, a, b)

    def _evaluate_operand(self, operand: NodeOperand) -> Value:
        return self.evaluator.evaluate(operand.node, operand.scope.bindings)

    def _compare_values(
        self, left: NodeOperand, symbol: str, right: NodeOperand, a: Value, b: Value
    ) -> Formula:
        if type(a) is not tuple and type(b) is not tuple:
            return Comparison(symbol, (a, b), (left, right))
        return (Or if symbol == "!=" else And)(
            Comparison(symbol, (x, y), (left.select_entry(position), right.select_entry(position)))
            for position, x, y in pair_entries(a, b)
        )

    def _list_arguments(self, operand: NodeOperand, function: str) -> list[NodeOperand]:
        """If `operand` applies `function` to a list literal or a comprehension, return the entries."""
        node, scope = operand.node, operand.scope
        while isinstance(node, tree.Name) and node.kind == "let":
            node, scope = self.evaluator.statement.lets[node.name], TOP_SCOPE
        if isinstance(node, tree.BuiltinCall) and node.function.name == function:
            match node.arguments:
                case (tree.SequenceLiteral(items),):
                    return [NodeOperand(item, scope) for item in items]
                case (tree.Comprehension(body, loops),):
                    return [NodeOperand(body, inner) for _, inner in self._iterate_loops(loops, scope)]
        return []


def _add_guard(guard: Guard, body: Formula, is_universal: bool) -> Formula:
    if guard is True:
        return body
    return Or((Not(Predicate(guard)), body)) if is_universal else And((Predicate(guard), body))


@cache_per_statement
def _is_numeric_chain(statement: Statement, node: tree.Comparison) -> bool:
    operand_types = (node.first.type, *(step.operand.type for step in node.steps))
    is_numeric = all(x is types.REAL or types.get_array_shape(x)[1] in types.NUMBERS for x in operand_types)
    return is_numeric and all(step.operator in formulas.RELATIONS for step in node.steps)

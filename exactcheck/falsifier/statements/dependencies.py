"""Subexpressions as operands of the engine: how to evaluate one again, and which paths it reads."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactcheck.errors import EvaluationError, UndefinedError
from exactcheck.falsifier.engine.formulas import Operand
from exactcheck.falsifier.engine.slots import Path, Value
from exactcheck.language import tree, types
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import Bindings, bind_pattern
from exactcheck.language.statement import Statement, cache_per_statement
from exactcheck.language.tree import Loop, Node

#: For each field of a model, its key in the model's table.
_TABLE_KEYS = {"P": "P", "r": "r", "c": "r", "k": "r", "b": "P", "B": "P"}


@dataclass(slots=True)
class Scope:
    """Bound variables with their origin, so that they can be recomputed on another candidate."""

    bindings: Bindings
    parent: Scope | None = None
    #: A call, or a loop of which this is the given `iteration`.
    origin: Loop | tree.UserCall | None = None
    iteration: int = 0

    def recompute_bindings(self, evaluator: Evaluator) -> Bindings:
        if self.parent is None or self.origin is None:
            return self.bindings
        outer = self.parent.recompute_bindings(evaluator)
        if isinstance(self.origin, tree.UserCall):
            return bind_arguments(evaluator, self.origin, outer)
        item = _get_item(evaluator.evaluate(self.origin.items, outer), self.iteration)
        return {**outer, **dict(bind_pattern(self.origin.pattern, item))}


TOP_SCOPE = Scope({})


def bind_arguments(evaluator: Evaluator, call: tree.UserCall, bindings: Bindings) -> Bindings:
    values = [evaluator.evaluate(argument, bindings) for argument in call.arguments]
    return dict(zip(call.definition.parameters, values, strict=True))


def _get_item(items: Value, index: Any) -> Value:
    if index >= len(items):
        raise UndefinedError(f"index {index} is outside a list of {len(items)} entries")
    return items[index]


@dataclass(slots=True, eq=False)
class NodeOperand(Operand):
    node: Node
    scope: Scope
    #: The indices of one entry, if the node is an array.
    position: Path = ()

    def select_entry(self, position: Path) -> NodeOperand:
        return NodeOperand(self.node, self.scope, position)

    def evaluate(self, evaluation: Any) -> Value:
        value = evaluation.evaluator.evaluate(self.node, self.scope.recompute_bindings(evaluation.evaluator))
        for index in self.position:
            value = _get_item(value, index) if type(value) is tuple else value
        return value

    def list_reads(self, evaluation: Any) -> Iterator[Path]:
        evaluator, scope = evaluation.evaluator, self.scope
        reads = _find_reads(evaluator.statement, self.node)
        yield from ((name,) for name in sorted(reads.variables))
        yield from (_resolve_path(evaluator, name, steps, scope.bindings) for name, steps in reads.accesses)
        # A bound variable may itself be part of a variable, as in `for row in M.r`.
        while reads.bound and scope.parent is not None and (origin := scope.origin) is not None:
            scope = scope.parent
            if isinstance(origin, tree.UserCall):
                for name, argument in zip(origin.definition.parameters, origin.arguments, strict=True):
                    if name in reads.bound:
                        yield from NodeOperand(argument, scope).list_reads(evaluation)
                return
            is_index_range = isinstance(origin.items, tree.BuiltinCall) and origin.items.function.index_range
            if not is_index_range and not reads.bound.isdisjoint(tree.list_pattern_names(origin.pattern)):
                yield from NodeOperand(origin.items, scope).list_reads(evaluation)

    def get_source(self) -> Node:
        return self.node

    def get_variable(self) -> str:
        return self.node.text.partition("[")[0]

    def get_indices(self) -> list[int]:
        return [x for x in self.scope.bindings.values() if type(x) is int]

    def is_literal(self) -> bool:
        return isinstance(self.node, tree.Literal)

    def is_smooth(self, evaluation: Any) -> bool:
        return _is_smooth(evaluation.evaluator.statement, self.node)


@cache_per_statement
def _is_smooth(statement: Statement, root: Node) -> bool:
    calls = (x for x in statement.iterate_reachable([root]) if isinstance(x, tree.BuiltinCall))
    return all(call.function.smooth or call.type in types.INTEGERS for call in calls)


class _Reads(NamedTuple):
    #: Variables with the indices and fields that follow them, such as `M.r[s]`.
    accesses: list[tuple[str, list[Node | str]]]
    #: Variables that are read through lets and functions.
    variables: set[str]
    bound: set[str]


@cache_per_statement
def _find_reads(statement: Statement, root: Node) -> _Reads:
    reads, pending = _Reads([], set(), set()), [root]
    while pending:
        node, steps = pending.pop(), list[Node | str]()
        while isinstance(node, tree.Index | tree.Field):
            steps.insert(0, node.index if isinstance(node, tree.Index) else node.name)
            node = node.base
        pending += [step for step in steps if not isinstance(step, str)]
        match node:
            case tree.Name(name, "variable"):
                reads.accesses.append((name, steps))
            case tree.Name(name, "local"):
                reads.bound.add(name)
            case tree.Name():
                reads.variables.update(statement.find_variables([node]))
            case tree.UserCall(definition):
                reads.variables.update(statement.find_variables([definition.body]))
        pending += tree.iterate_children(node)
    return reads


def _resolve_path(evaluator: Evaluator, name: str, steps: list[Node | str], bindings: Bindings) -> Path:
    """Return the longest prefix of an access whose indices can be evaluated under `bindings`."""
    path, value = [name], evaluator.variables[name]
    with suppress(EvaluationError, LookupError, TypeError):
        for step in steps:
            if isinstance(step, str):
                is_record = type(value) is dict
                path.append(step if is_record else _TABLE_KEYS[step])
                value = value[step] if is_record else None
            elif _find_reads(evaluator.statement, step).bound <= bindings.keys():
                path.append(index := evaluator.evaluate(step, bindings))
                value = value and value[index]
                if steps[0] in ("b", "B"):
                    break
            else:
                break
    return tuple(path)

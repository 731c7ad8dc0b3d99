"""Compile a typed tree to nested closures, once for all the instances of a statement.

Closures call each other directly, never through a generator or a built-in, so deep recursion in a
`define` uses no C stack.
"""

from collections.abc import Callable, Sequence
from operator import length_hint
from typing import assert_never

from exactcheck.errors import EvaluationError, UndecidedError, UndefinedError
from exactcheck.language import comparisons, operations, tree, types
from exactcheck.language.comparisons import are_equal, negate_truth, select_comparison, short_circuit
from exactcheck.language.context import STEPS_PER_ENTRY
from exactcheck.language.environment import Code, Environment, Frame, Polarity, Site, Slots
from exactcheck.language.observers import observe_atom, observe_comparison, observe_compound
from exactcheck.language.operations import charge_traversal, make_builtin_call, map_result
from exactcheck.language.signatures import require_length
from exactcheck.language.statement import Statement, cache_per_statement
from exactcheck.language.tree import Loop, Node, Pattern, Step
from exactcheck.language.types import Value
from exactcheck.numbers import UNKNOWN, Truth

_MINUS_ONE = tree.Literal(-1, text="-1", type=types.INT)


@cache_per_statement
def compile_routine(
    statement: Statement, node: Node, parameters: tuple[str, ...], polarity: Polarity
) -> Callable[[Environment, Sequence[Value]], Value]:
    """Compile `node` to a function of an environment and the values of `parameters`."""
    compiler = _Compiler(statement, len(parameters))
    code = compiler.compile(node, {name: slot for slot, name in enumerate(parameters)}, polarity)
    local_slots = (None,) * (compiler.slot_count - len(parameters))
    return lambda env, arguments: code(env, [*arguments, *local_slots])


@cache_per_statement
def _wrap_let(statement: Statement, name: str) -> tree.Definition:
    """A let as a function without parameters, so that its traced evaluation is memoized too."""
    definition = tree.Definition(name, (), ())
    definition.body = statement.lets[name]
    return definition


class _Compiler:
    def __init__(self, statement: Statement, slot_count: int) -> None:
        self.statement, self.lean, self.slot_count = statement, statement.lean_semantics, slot_count

    def _allocate_slot(self) -> int:
        self.slot_count += 1
        return self.slot_count - 1

    def compile(self, node: Node, slots: Slots, polarity: Polarity = None) -> Code:
        site = Site(node, slots)
        if polarity is None:
            return self._compile_node(site, None)
        match node:
            case tree.Name(name, "let"):
                callee, arguments = _wrap_let(self.statement, name), self._compile_tuple((), slots)
            case tree.UserCall(callee) if not callee.recursive:
                arguments = self._compile_tuple(node.arguments, slots)
            case tree.Connective(operator) if operator != "iff":
                return observe_compound(self._compile_node(site, polarity), polarity)
            case tree.Comparison() | tree.Not() | tree.Quantifier() | tree.Conditional() | tree.Existential():
                return observe_compound(self._compile_node(site, polarity), polarity)
            case tree.BuiltinCall(function) if function.explains:
                codes = self._compile_arguments(site, node)
                return observe_atom(site, self._compile_node(site, None), polarity, codes)
            case _:
                return observe_atom(site, self._compile_node(site, None), polarity)
        call: Code = lambda env, frame: env.call_definition(callee, arguments(env, frame), polarity)  # noqa: E731
        return observe_compound(observe_atom(site, call, polarity), polarity)

    def _compile_node(self, site: Site, polarity: Polarity) -> Code:
        node, slots = site
        opposite = None if polarity is None else not polarity
        match node:
            case tree.Literal(value):
                return lambda env, frame: value
            case tree.Name(name, "variable"):
                return lambda env, frame: env.variables[name]
            case tree.Name(name, "let"):
                return lambda env, frame: env.lets[name] if name in env.lets else env.evaluate_let(name)
            case tree.Name(name):
                slot = slots[name]
                return lambda env, frame: frame[slot]
            case tree.Negation(operand):
                return self._compile_arithmetic(site, _MINUS_ONE, [Step("*", operand, node.type)])
            case tree.Power(base, exponent):
                return self._compile_arithmetic(site, base, [Step("**", exponent, node.type)])
            case tree.Arithmetic(first, steps):
                return self._compile_arithmetic(site, first, steps)
            case tree.Comparison():
                return self._compile_comparison(site, node, polarity)
            case tree.Not(operand):
                return _make_negation(self.compile(operand, slots, opposite))
            case tree.Connective("iff", operands):
                return map_result(site, self._compile_tuple(operands, slots), lambda pair: are_equal(*pair))
            case tree.Connective("implies", (premise, conclusion)):
                is_vacuous = _make_negation(self.compile(premise, slots))
                return _make_connective(True, [is_vacuous, self.compile(conclusion, slots, polarity)])
            case tree.Connective(operator, operands):
                codes = [self.compile(operand, slots, polarity) for operand in operands]
                return _make_connective(operator == "or", codes)
            case tree.Quantifier(_, _, loops):
                return self._compile_quantifier(site, node, loops, slots, polarity)
            case tree.Conditional(condition, then, otherwise):
                test = self._compile_condition(condition, slots)
                yes, no = self.compile(then, slots, polarity), self.compile(otherwise, slots, polarity)
                return lambda env, frame: yes(env, frame) if test(env, frame) else no(env, frame)
            case tree.Existential(proved_by, refuted_by):
                sides = self.compile(proved_by, slots, polarity), self.compile(refuted_by, slots, opposite)
                return _make_existential(site, sides)
            case tree.Comprehension(body, loops):
                entries = self._compile_entries(site, body, loops, slots)
                return lambda env, frame: tuple(entries(env, frame))
            case tree.Index():
                return self._compile_index(site, node)
            case tree.Slice(base, start, stop, stride):
                parts = [part or tree.Literal(None, text="") for part in (base, start, stop, stride)]
                sliced = map_result(site, self._compile_tuple(parts, slots), operations.slice_list)
                return charge_traversal(site, sliced, 1)
            case tree.Field(base):
                return operations.make_field_access(site, node, self.compile(base, slots))
            case tree.SequenceLiteral(items):
                return self._compile_tuple(items, slots)
            case tree.Record(names, items):
                values = self._compile_tuple(items, slots)
                return lambda env, frame: dict(zip(names, values(env, frame), strict=True))
            case tree.BuiltinCall():
                return make_builtin_call(site, node, self._compile_arguments(site, node), self.lean)
            case tree.UserCall(definition, arguments):
                return _make_user_call(site, definition, self._compile_tuple(arguments, slots))
            case tree.UnresolvedCall():
                raise TypeError(f"{tree.quote_node(node)} was not type-checked")
            case _:
                assert_never(node)

    def _compile_tuple(self, items: Sequence[Node], slots: Slots) -> Code:
        return operations.make_tuple([self.compile(item, slots) for item in items])

    def _compile_index(self, site: Site, node: tree.Index) -> Code:
        slots = site.slots
        if model := _match_transition_table(node.base):
            return operations.make_state_rows(site, *(self.compile(x, slots) for x in (model, node.index)))
        base: Node = node
        path: list[int] = []
        while isinstance(base, tree.Index) and not _match_transition_table(base.base):
            index = base.index
            if not (isinstance(index, tree.Name) and index.kind == "local" and index.type is types.NAT):
                break
            base, path = base.base, [slots[index.name], *path]
        if path:
            return operations.make_slot_index(site, self.compile(base, slots), path)
        return operations.make_index(site, self.compile(node.base, slots), self.compile(node.index, slots))

    def _compile_arguments(self, site: Site, node: tree.BuiltinCall) -> list[Code]:
        function, codes = node.function, []
        patterns = function.signature.parameters.values()
        conversions = function.get_conversions([argument.type for argument in node.arguments])
        for argument, pattern, convert in zip(node.arguments, patterns, conversions, strict=False):
            depth = 0 if function.shape_only else pattern.depth
            code = charge_traversal(site, self.compile(argument, site.slots), depth)
            codes.append(map_result(site, code, convert) if convert else code)
        return codes

    def _compile_condition(self, node: Node, slots: Slots) -> Code:
        """A test that must be decided: `bool(UNKNOWN)` raises `UndecidedError`."""
        return map_result(Site(node, slots), self.compile(node, slots), bool)

    def _compile_arithmetic(self, site: Site, first: Node, steps: Sequence[Step]) -> Code:
        match first, steps[0]:
            case tree.Index(tree.Index(table, state), action), Step("@", vector, types.REAL) if (
                model := _match_transition_table(table)
            ):
                parts = [self.compile(part, site.slots) for part in (model, state, action, vector)]
                start = operations.make_sparse_expectation(site, *parts)
                kind, steps = steps[0].type, steps[1:]
            case _:
                start, kind = self.compile(first, site.slots), first.type
        links = [(step, self.compile(step.operand, site.slots)) for step in steps]
        return operations.make_arithmetic(site, start, kind, links, self.lean) if links else start

    def _compile_comparison(self, site: Site, node: tree.Comparison, polarity: Polarity) -> Code:
        def compile_side(operand: Node, is_traversed: bool) -> Code:
            depth = types.get_array_shape(operand.type)[0] if is_traversed else 0
            return charge_traversal(site, self.compile(operand, site.slots), depth)

        links, left_node, left = [], node.first, compile_side(node.first, True)
        for step_count, (symbol, right_node, _) in enumerate(node.steps, 1):
            is_lookup = comparisons.is_lookup(symbol, left_node.type, right_node.type)
            right = next_left = compile_side(right_node, not is_lookup)
            if step_count < len(node.steps):
                right, next_left = _share_operand(right, self._allocate_slot())
            test = select_comparison(symbol, left_node.type, right_node.type)
            if polarity is None:
                links.append(_make_comparison(site, test, left, right))
            else:
                text = node.text if len(node.steps) == 1 else f"{left_node.text} {symbol} {right_node.text}"
                links.append(observe_comparison(site, text, symbol, test, left, right, polarity))
            left_node, left = right_node, next_left
        return links[0] if len(links) == 1 else _make_connective(False, links)

    def _compile_iteration(
        self, loop: Loop, slots: Slots, compile_body: Callable[[Slots], Code], skipped: Value
    ) -> tuple[int, Code]:
        """The slot of the loop's item, and one iteration, whose value is `skipped` if a filter fails."""
        slot, inner_slots = self._allocate_slot(), dict(slots)
        splits = self._bind_pattern(loop.pattern, slot, inner_slots)
        body = compile_body(inner_slots)
        for condition in reversed(loop.filters):
            body = _make_filter(self._compile_condition(condition, inner_slots), body, skipped)
        return slot, _make_unpacking(Site(loop.items, slots), splits, body) if splits else body

    def _bind_pattern(self, pattern: Pattern, slot: int, slots: dict[str, int]) -> list[tuple[int, int, int]]:
        """Add the names of `pattern` to `slots`. Each result is a slot, and the range it unpacks into."""
        if isinstance(pattern, str):
            slots[pattern] = slot
            return []
        parts = {self._allocate_slot(): part for part in pattern}
        nested = [*self._bind_pattern(part, target, slots) for target, part in parts.items()]
        return [(slot, min(parts), max(parts) + 1), *nested]

    def _compile_entries(self, site: Site, body: Node, loops: Sequence[Loop], slots: Slots) -> Code:
        if not loops:
            return self._compile_tuple([body], slots)
        items = self.compile(loops[0].items, slots)
        rest, is_map = loops[1:], len(loops) == 1 and not loops[0].filters

        def compile_body(inner: Slots) -> Code:
            return self.compile(body, inner) if is_map else self._compile_entries(site, body, rest, inner)

        slot, iteration = self._compile_iteration(loops[0], slots, compile_body, ())

        def collect_entries(env: Environment, frame: Frame) -> list[Value]:
            values = env.start_loop(items(env, frame), STEPS_PER_ENTRY, site)
            if is_map:
                return [iteration(env, frame) for frame[slot] in values]
            return [entry for frame[slot] in values for entry in iteration(env, frame)]

        return collect_entries

    def _compile_quantifier(
        self, site: Site, node: tree.Quantifier, loops: Sequence[Loop], slots: Slots, polarity: Polarity
    ) -> Code:
        if not loops:
            return self.compile(node.body, slots, polarity)
        items, stop = self.compile(loops[0].items, slots), node.operator == "any"
        slot, iteration = self._compile_iteration(
            loops[0], slots, lambda x: self._compile_quantifier(site, node, loops[1:], x, polarity), not stop
        )

        def evaluate_quantifier(env: Environment, frame: Frame) -> Truth:
            def test_item(item: Value) -> Value:
                frame[slot] = item
                return iteration(env, frame)

            values = iter(env.start_loop(items(env, frame), 1, site))
            truth = short_circuit(stop, values, test_item)
            env.context.remaining_steps += length_hint(values)
            return truth

        return evaluate_quantifier


def _match_transition_table(node: Node) -> Node | None:
    """`M`, if `node` is `M.P`."""
    if isinstance(node, tree.Field) and node.name == "P" and node.base.type in (types.MDP, types.SSP):
        return node.base
    return None


def _make_negation(operand: Code) -> Code:
    return lambda env, frame: negate_truth(operand(env, frame))


def _make_connective(stop: bool, operands: Sequence[Code]) -> Code:
    return lambda env, frame: short_circuit(stop, operands, lambda operand: operand(env, frame))


def _make_comparison(site: Site, test: Callable[[Value, Value], Truth], left: Code, right: Code) -> Code:
    def compare_sides(env: Environment, frame: Frame) -> Truth:
        try:
            return test(left(env, frame), right(env, frame))
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None

    return compare_sides


def _share_operand(operand: Code, slot: int) -> tuple[Code, Code]:
    """For the `b` of `a < b < c`: code that evaluates and stores it, and code that loads it."""

    def store_operand(env: Environment, frame: Frame) -> Value:
        frame[slot] = value = operand(env, frame)
        return value

    return store_operand, lambda env, frame: frame[slot]


def _make_filter(test: Code, body: Code, skipped: Value) -> Code:
    return lambda env, frame: body(env, frame) if test(env, frame) else skipped


def _make_unpacking(site: Site, splits: Sequence[tuple[int, int, int]], body: Code) -> Code:
    def unpack_item(env: Environment, frame: Frame) -> Value:
        try:
            for source, start, stop in splits:
                frame[start:stop] = require_length(frame[source], stop - start)
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None
        return body(env, frame)

    return unpack_item


def _make_user_call(site: Site, definition: tree.Definition, arguments: Code) -> Code:
    def call_definition(env: Environment, frame: Frame) -> Value:
        try:
            return env.call_definition(definition, arguments(env, frame))
        except EvaluationError as error:
            # Without its traceback, an error unwinds a deep recursion in linear time and memory.
            raise site.attach_location(error, frame).with_traceback(None) from None

    return call_definition


def _make_existential(site: Site, sides: tuple[Code, Code]) -> Code:
    def decide_existence(env: Environment, frame: Frame) -> Truth:
        outcomes = []
        for side in sides:
            try:
                outcomes.append(side(env, frame))
            except EvaluationError as error:
                outcomes.append(error)
        proved, refuted = outcomes
        if proved is True and refuted is True:
            conflict = UndefinedError("proved_by and refuted_by are both true, so one is wrong")
            raise site.attach_location(conflict, frame)
        if proved is True or refuted is True:
            return proved is True
        # An undecided side may be true, and then it would not matter that the other is undefined.
        errors: list[Exception] = [x for x in outcomes if isinstance(x, UndecidedError)]
        if UNKNOWN not in outcomes:
            errors += [x for x in outcomes if isinstance(x, UndefinedError)]
        if errors:
            raise errors[0]
        return UNKNOWN

    return decide_existence

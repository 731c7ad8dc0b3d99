"""Closures for the nodes that evaluate all their operands: arithmetic, indexing and built-in calls."""

from collections.abc import Callable, Sequence
from itertools import chain

from exactcheck.errors import EvaluationError, InputError, UndefinedError
from exactcheck.language import arithmetic, tree, types
from exactcheck.language.arithmetic import SCALAR_OPERATIONS, lift_entrywise, require_within_bit_limit
from exactcheck.language.environment import Code, Environment, Frame, Site
from exactcheck.language.products import require_lengths
from exactcheck.language.signatures import to_integer, to_natural
from exactcheck.language.trace import format_compact_value, format_value
from exactcheck.language.tree import Step
from exactcheck.language.types import Type, Value
from exactcheck.numbers import floor, sum_numbers

type _BinaryCode = Callable[[Environment, Frame, Value, Value], Value]

_MODEL_ATTRIBUTES = {"r": "rewards", "c": "costs"}
#: The steps of the enclosing loop iteration cover a pass over this many entries.
_UNCOUNTED_ENTRIES = 32
_NATURALS = (types.NAT, types.DIFFERENCE)


def make_arithmetic(site: Site, first: Code, kind: Type, steps: list[tuple[Step, Code]], lean: bool) -> Code:
    """A chain of operators, whose first operand has the type `kind`."""
    if len(steps) == 1 and (scalar := _get_scalar_operation(steps[0][0], kind, lean)):
        second = steps[0][1]

        def apply_once(env: Environment, frame: Frame) -> Value:
            try:
                return require_within_bit_limit(scalar(first(env, frame), second(env, frame)))
            except EvaluationError as error:
                raise site.attach_location(error, frame) from None

        return apply_once

    links = []
    for step, operand in steps:
        links.append((_make_binary(site, step, kind, lean), operand))
        kind = step.type

    def fold_steps(env: Environment, frame: Frame) -> Value:
        value = first(env, frame)
        try:
            for operation, operand in links:
                value = operation(env, frame, value, operand(env, frame))
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None
        return value

    return fold_steps


def _get_scalar_operation(step: Step, left: Type, lean: bool) -> arithmetic.Operation | None:
    """The operation of a step on two numbers, unless Lean semantics gives it a junk value or a note."""
    is_special = lean and (step.operator in arithmetic.JUNK_VALUES or _make_rounding_check(step, left))
    return SCALAR_OPERATIONS.get(step.operator) if step.type in types.NUMBERS and not is_special else None


def _make_binary(site: Site, step: Step, left: Type, lean: bool) -> _BinaryCode:
    if scalar := _get_scalar_operation(step, left, lean):
        return lambda env, frame, a, b: require_within_bit_limit(scalar(a, b))
    depths = types.get_array_shape(left)[0], types.get_array_shape(step.operand.type)[0]
    left_depth, right_depth, depth = *depths, max(depths)

    def multiply_arrays(env: Environment, frame: Frame, a: Value, b: Value) -> Value:
        entry_count = _count_entries(env, a, left_depth)
        if right_depth == 2 and b and _count_entries(env, b, 2):
            env.context.check_array_size(entry_count // len(b) * len(b[0]))
        return env.products.multiply(a, b, left_depth, right_depth)

    if step.operator == "@":
        return multiply_arrays
    lifted = lift_entrywise(SCALAR_OPERATIONS[step.operator], *depths)
    junk = arithmetic.JUNK_VALUES.get(step.operator) if lean else None
    check_rounding = _make_rounding_check(step, left) if lean else None

    def apply_operator(env: Environment, frame: Frame, a: Value, b: Value) -> Value:
        if depth:
            env.context.consume_steps(_count_entries(env, a if left_depth else b, depth))
        try:
            value = lifted(a, b)
        except UndefinedError as error:
            if junk is None or junk(a, b) is None:
                raise
            return _record_junk(env, site, frame, error, lift_entrywise(junk, *depths)(a, b))
        if check_rounding and site.node not in env.rounding_notes and (note := check_rounding(value)):
            step_text = format_compact_value(value)
            env.rounding_notes[site.node] = f"{site.describe(frame)} has the step {step_text}, {note}"
        return value

    return apply_operator


def _count_entries(env: Environment, array: Value, depth: int) -> int:
    """Count the entries at `depth`, and check the size limit: with shared rows, a huge array is cheap."""
    entry_count, rows = len(array), array
    for level in range(1, depth):
        if level > 1:
            env.context.check_array_size(entry_count)
            rows = tuple(chain.from_iterable(rows))
        entry_count = sum(map(len, rows))
    if entry_count > _UNCOUNTED_ENTRIES:
        env.context.check_array_size(entry_count)
    return entry_count


def charge_traversal(site: Site, operand: Code, depth: int) -> Code:
    """`operand`, which also consumes the steps of a pass over `depth` levels of its value."""

    def charge_steps(env: Environment, frame: Frame) -> Value:
        array = operand(env, frame)
        if depth > 1 or len(array) > _UNCOUNTED_ENTRIES:
            try:
                _count_entries(env, array, depth)
            except EvaluationError as error:
                raise site.attach_location(error, frame) from None
        return array

    return charge_steps if depth else operand


def _make_rounding_check(step: Step, left: Type) -> Callable[[Value], str | None] | None:
    """For a step that Lean computes in ℕ or ℤ, a function that describes a result on which Lean differs."""
    if step.operator == "-" and step.type is types.DIFFERENCE:
        return lambda value: "which Lean's ℕ would truncate to 0" if value < 0 else None
    if step.operator == "/" and left in types.INTEGERS and step.operand.type in types.INTEGERS:
        ring = "ℕ" if left in _NATURALS and step.operand.type in _NATURALS else "ℤ"
        return lambda value: f"which Lean's {ring} would floor" if value != floor(value) else None
    return None


def _record_junk(env: Environment, site: Site, frame: Frame, error: UndefinedError, junk: Value) -> Value:
    if site.node not in env.junk_notes:
        used = f"Mathlib's value {format_value(junk)} is used"
        env.junk_notes[site.node] = f"{site.describe(frame)}: {error}; {used}"
    return junk


def make_builtin_call(site: Site, node: tree.BuiltinCall, arguments: Sequence[Code], lean: bool) -> Code:
    implementation, junk = node.function.implementation, node.function.junk if lean else None
    leading: list[Code] = [lambda env, frame: env.context] if node.function.takes_context else []
    evaluate_arguments = make_tuple([*leading, *arguments])

    def call_builtin(env: Environment, frame: Frame) -> Value:
        values = evaluate_arguments(env, frame)
        try:
            try:
                return implementation(*values)
            except InputError as error:
                raise UndefinedError(str(error)) from None
            except UndefinedError as error:
                if junk is None or (value := junk(*values[len(leading) :])) is None:
                    raise
                return _record_junk(env, site, frame, error, value)
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None

    return call_builtin


def make_tuple(parts: Sequence[Code]) -> Code:
    """The common lengths are unrolled, which halves the cost of a call."""
    match parts:
        case [first]:
            return lambda env, frame: (first(env, frame),)
        case [first, second]:
            return lambda env, frame: (first(env, frame), second(env, frame))
        case [first, second, third]:
            return lambda env, frame: (first(env, frame), second(env, frame), third(env, frame))
    return lambda env, frame: tuple([part(env, frame) for part in parts])


def map_result(site: Site, operand: Code, convert: Callable[[Value], Value]) -> Code:
    def convert_result(env: Environment, frame: Frame) -> Value:
        value = operand(env, frame)
        try:
            return convert(value)
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None

    return convert_result


def make_index(site: Site, base: Code, index_code: Code) -> Code:
    def get_entry(env: Environment, frame: Frame) -> Value:
        items, index = base(env, frame), index_code(env, frame)
        if type(index) is not int or not 0 <= index < len(items):
            index = _validate_index(site, frame, index, len(items))
        return items[index]

    return get_entry


def make_slot_index(site: Site, base: Code, slots: Sequence[int]) -> Code:
    """`base[i][j]...` for bound variables of type nat, in one closure."""

    def get_entry(env: Environment, frame: Frame) -> Value:
        value = base(env, frame)
        for slot in slots:
            try:
                value = value[frame[slot]]
            except IndexError:
                _validate_index(site, frame, frame[slot], len(value))
        return value

    return get_entry


def _validate_index(site: Site, frame: Frame, number: Value, length: int) -> int:
    try:
        if not 0 <= (index := to_integer(number)) < length:
            problem = f"index {format_value(index)} is outside a list of length {length}"
            raise UndefinedError(f"{problem} (indices count up from 0)")
    except EvaluationError as error:
        raise site.attach_location(error, frame) from None
    return index


def slice_list(parts: tuple[Value, ...]) -> Value:
    """`items[start:stop:stride]`. As in Python, the bounds are clipped to the list."""
    items, start, stop, stride = parts
    start, stop = (end if end is None else to_natural(end) for end in (start, stop))
    stride = stride if stride is None else to_integer(stride)
    if stride == 0:
        raise UndefinedError("the step of a slice is 0")
    return items[start:stop:stride]


def make_field_access(site: Site, node: tree.Field, base: Code) -> Code:
    name, attribute = node.name, _MODEL_ATTRIBUTES.get(node.name, node.name)
    if isinstance(node.base.type, types.RecordOf):
        return lambda env, frame: base(env, frame)[name]
    if name != "P":
        return lambda env, frame: getattr(base(env, frame), attribute)

    def get_transitions(env: Environment, frame: Frame) -> Value:
        try:
            return env.get_dense_transitions(base(env, frame))
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None

    return get_transitions


def make_state_rows(site: Site, base: Code, state_code: Code) -> Code:
    """`M.P[s]`, which leaves the rows of the other states sparse."""

    def get_rows(env: Environment, frame: Frame) -> Value:
        model, state = base(env, frame), state_code(env, frame)
        if type(state) is not int or not 0 <= state < model.size:
            state = _validate_index(site, frame, state, model.size)
        return env.get_dense_rows(model, state)

    return get_rows


def make_sparse_expectation(site: Site, base: Code, state: Code, action: Code, vector: Code) -> Code:
    """`M.P[s][a] @ v`, summed over the successors only."""
    sparse_row = make_index(site, make_index(site, lambda env, frame: base(env, frame).rows, state), action)

    def compute_expectation(env: Environment, frame: Frame) -> Value:
        row, values = sparse_row(env, frame), vector(env, frame)
        try:
            require_lengths(base(env, frame).size, len(values))
            return require_within_bit_limit(sum_numbers([p * values[successor] for successor, p in row]))
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None

    return compute_expectation

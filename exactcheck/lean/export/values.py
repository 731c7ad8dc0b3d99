"""Convert instance values and pins to expressions, so that they translate like the rest of a statement."""

from collections.abc import Iterator, Mapping

from exactcheck.formats.writing import get_model_fields
from exactcheck.language import tree, types
from exactcheck.language.tree import Node
from exactcheck.language.types import Type, Value
from exactcheck.lean.export.kinds import get_field_types
from exactcheck.lean.export.lowering import Lowering
from exactcheck.numbers import Real, format_exact
from exactcheck.verifier.pins import PinInterval


def make_value_node(lowering: Lowering, value: Value, value_type: Type) -> Node:
    if isinstance(value, Real):
        return lowering.lower_template(format_exact(value))
    if isinstance(value_type, types.ListOf):
        items = tuple(make_value_node(lowering, item, value_type.item) for item in value)
        return tree.SequenceLiteral(items, text="", type=value_type)
    if not (fields := get_field_types(value_type)):
        return tree.Literal(value, text="", type=value_type)
    parts = value if isinstance(value, Mapping) else get_model_fields(value)
    items = tuple(make_value_node(lowering, parts[name], field) for name, field in fields.items())
    return tree.Record(tuple(fields), items, text="", type=value_type)


def list_pin_conditions(lowering: Lowering, quantity: Node, pin: Value) -> Iterator[Node]:
    """Yield lowered formulas whose conjunction states that `quantity` matches `pin`."""
    if isinstance(pin, PinInterval):
        low, high = (make_value_node(lowering, end, types.REAL) for end in (pin.low, pin.high))
        yield lowering.lower_template("low <= x <= high", low=low, x=quantity, high=high)
    elif isinstance(pin, dict):
        for name, part in pin.items():
            yield from list_pin_conditions(lowering, lowering.lower_template(f"x.{name}", x=quantity), part)
    elif isinstance(pin, tuple) and not _is_exact_array(pin, quantity.type):
        if isinstance(quantity.type, types.ListOf):
            yield lowering.lower_template(f"len(x) == {len(pin)}", x=quantity)
        for index, part in enumerate(pin):
            yield from list_pin_conditions(lowering, lowering.lower_template(f"x[{index}]", x=quantity), part)
    else:
        yield lowering.lower_template("x == y", x=quantity, y=make_value_node(lowering, pin, quantity.type))


def list_irrationals(pin: Value) -> list[Real]:
    if isinstance(pin, PinInterval):
        return list_irrationals((pin.low, pin.high))
    if isinstance(pin, tuple | dict):
        return [*list_irrationals(part) for part in (pin.values() if isinstance(pin, dict) else pin)]
    return [pin] if isinstance(pin, Real) else []


def _is_exact_array(pin: Value, value_type: Type) -> bool:
    if isinstance(value_type, types.ListOf):
        return all(_is_exact_array(item, value_type.item) for item in pin)
    return not isinstance(pin, PinInterval | dict | tuple)

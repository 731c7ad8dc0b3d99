"""The operand types that each operator accepts, and the type of its result."""

from typing import NoReturn

from exactcheck.errors import InputError
from exactcheck.language import types
from exactcheck.language.tree import Negation, Node, quote_node
from exactcheck.language.types import NAT, NUMBERS, Type, get_array_shape

#: What to write instead, when an operator does not accept lists.
_HINTS = {
    "*": "; write u @ v for a dot or matrix product, or a comprehension for an entrywise one",
    "+": "; + on lists is vector addition, and concat(xs, ys) joins them",
    "@": "; @ multiplies vectors and matrices, and * multiplies by a number",
    "**": "; use matrix_power(A, k), or a comprehension for entrywise powers",
}


class TypeCheckError(InputError):
    #: The innermost entry at fault, such as "let.V".
    location: str | None = None


def raise_type_error(node: Node, problem: str) -> NoReturn:
    raise TypeCheckError(f"{problem}, in {quote_node(node)}")


def infer_arithmetic_type(node: Node, operator: str, left: Type, right: Type) -> Type:
    (left_depth, left_entry), (right_depth, right_entry) = get_array_shape(left), get_array_shape(right)
    if operator == "@":
        is_valid = left_depth >= 1 and right_depth in (1, 2)
    elif operator in ("+", "-", "*"):
        is_valid = 0 in (left_depth, right_depth) or (left_depth == right_depth and operator != "*")
    else:
        is_valid = right_depth == 0 and (operator == "/" or left_depth == 0)
    if not (is_valid and left_entry in NUMBERS and right_entry in NUMBERS):
        if isinstance(node, Negation):
            raise_type_error(node, f"cannot negate {right}")
        raise_type_error(node, f"`{operator}` does not take {left} and {right}{_HINTS.get(operator, '')}")
    depth = left_depth + right_depth - 2 if operator == "@" else max(left_depth, right_depth)
    return types.make_array_type(depth, _infer_entry_type(operator, left_entry, right_entry))


def _infer_entry_type(operator: str, left: Type, right: Type) -> Type:
    widest = max(NAT, left, right, key=NUMBERS.index)
    if operator in ("/", "**"):
        return left if operator == "**" and right is NAT else types.REAL
    if operator == "//" and widest not in types.INTEGERS:
        return types.INT
    return types.DIFFERENCE if operator == "-" and widest is NAT else widest


def are_comparable(operator: str, left: Type, right: Type) -> bool:
    if operator in ("in", "not in"):
        item = types.get_item_type(right)
        return item is not None and types.join_types(left, item) is not None
    (left_depth, left_entry), (right_depth, right_entry) = get_array_shape(left), get_array_shape(right)
    if left_entry in NUMBERS and right_entry in NUMBERS:
        if left_depth == right_depth or 0 in (left_depth, right_depth):
            return True
        if types.NOTHING not in (left_entry, right_entry):
            return False
    return operator in ("==", "!=") and types.join_types(left, right) is not None

"""Reals given by an expression graph: everything that roots, `exp` and `log` make from rationals."""

from collections.abc import Callable
from typing import Any, Final

from flint import arb, fmpq, fmpz

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.numbers import arithmetic, graph
from exactcheck.numbers.arithmetic import Value, as_node
from exactcheck.numbers.formulas import MAX_FORMULA_LENGTH, format_graph
from exactcheck.numbers.graph import INITIAL_PRECISION, Node, enclose_node, refine_enclosures
from exactcheck.numbers.real import Finite, Number, Real
from exactcheck.numbers.signs import decide_sign, find_rational_value
from exactcheck.numbers.truth import UNKNOWN, Unknown

_GUARD_BITS: Final = 16
_REPR_LENGTH: Final = 200


class Computed(Real):
    """The value of an expression graph, evaluated lazily to the precision that comparisons need."""

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        self.node: Final = node

    def __add__(self, other: Number) -> Number:
        value = to_value(other)
        return NotImplemented if value is None else to_number(arithmetic.add(self.node, value))

    def __sub__(self, other: Number) -> Number:
        value = to_value(other)
        return NotImplemented if value is None else to_number(arithmetic.subtract(self.node, value))

    def __mul__(self, other: Number) -> Number:
        value = to_value(other)
        return NotImplemented if value is None else to_number(arithmetic.multiply(self.node, value))

    def compare(self, other: Number) -> int | Unknown:
        value = to_value(other)
        if value is None:
            return NotImplemented  # type: ignore[no-any-return]
        if order := self._compare_enclosures(value):
            return order
        return decide_sign(arithmetic.subtract(self.node, value))

    def _compare_enclosures(self, value: Value) -> int:
        """Return the sign of `self - value` if enclosures at the initial precision decide it, else 0."""
        own_ball = enclose_node(self.node, INITIAL_PRECISION)
        other_ball = enclose_node(value, INITIAL_PRECISION) if isinstance(value, Node) else arb(value)
        return 1 if own_ball > other_ball else -1 if own_ball < other_ball else 0

    def maximum(self, other: Finite) -> Number:
        value = to_value(other)
        if value is None:
            return NotImplemented  # type: ignore[no-any-return]
        if order := self._compare_enclosures(value):
            return self if order > 0 else other
        # Deciding equality here, between two numbers, is much cheaper than inside a later zero test.
        ordering = decide_sign(arithmetic.subtract(self.node, value), exhaustive=False)
        if ordering is UNKNOWN:
            return Computed(graph.Maximum(None, self.node, as_node(value)))
        return self if ordering > 0 else other

    def reciprocal(self) -> Number:
        if self.sign() == 0:
            raise UndefinedError("division by zero")
        return to_number(arithmetic.integer_power(self.node, -1))

    def power(self, exponent: fmpq) -> Number:
        return compute_power(self.node, exponent, self.sign)

    def exp(self) -> Number:
        return to_number(arithmetic.exponential(self.node))

    def log(self) -> Number:
        return compute_log(self.node, self.sign())

    def floor(self) -> int:
        for ball in refine_enclosures(self.node):
            if ball.is_finite() and ball.rad() < fmpq(1, 8):
                low, high = graph.get_endpoints(ball, self.node.precision)
                if high - low < 1:
                    candidate = int(high.floor())
                    return candidate if low >= candidate or self >= candidate else candidate - 1
        raise UndecidedError(f"{self!r} is too large or too ill-conditioned to be rounded to an integer")

    def enclose(self, bits: int) -> arb:
        for step, ball in enumerate(refine_enclosures(self.node, max(bits + _GUARD_BITS, INITIAL_PRECISION))):
            if ball.is_finite() and ball.rel_accuracy_bits() >= bits:
                return ball
            # If the value is exactly 0, no enclosure has a significant bit.
            if step == 1 and self.compare(0) == 0:
                return arb(0)
        if not ball.is_finite():
            raise UndecidedError(f"{self!r} could not be enclosed within the precision limit")
        return ball

    def as_rational(self) -> fmpq | None:
        return find_rational_value(self.node)

    def to_text(self) -> str:
        if (text := format_graph(self.node)) is None:
            raise UndecidedError(f"the exact form of {self!r} has over {MAX_FORMULA_LENGTH:,} characters")
        return text

    def __repr__(self) -> str:
        return _describe_value(self.node)

    def __reduce__(self) -> tuple[Any, ...]:
        # Balls do not pickle, and pickle would recurse over a deep graph.
        indices = {node: index for index, node in enumerate(graph.walk_postorder(self.node))}
        steps = [(type(node), node.data, [indices[x] for x in node.operands]) for node in indices]
        return _rebuild_graph, (steps,)


def _rebuild_graph(steps: list[tuple[type[Node], Any, list[int]]]) -> Computed:
    nodes: list[Node] = []
    for node_type, data, operands in steps:
        nodes.append(node_type(data, *(nodes[index] for index in operands)))
    return Computed(nodes[-1])


def to_value(x: object) -> Value | None:
    """Convert `x` to a rational or a graph; return None for any other type."""
    if isinstance(x, Computed):
        return x.node
    return x if isinstance(x, fmpq) else fmpq(x) if isinstance(x, (int, fmpz)) else None


def to_number(value: Value) -> fmpq | Computed:
    """Wrap a graph in a `Computed`; return a rational unchanged."""
    return Computed(value) if isinstance(value, Node) else value


def compute_power(base: Value, exponent: fmpq, get_base_sign: Callable[[], int]) -> Number:
    """Return `base ** exponent`. `get_base_sign` is called only if the result depends on the sign."""
    is_integer = exponent.q == 1
    base_sign = 1 if is_integer and exponent >= 0 else get_base_sign()
    if base_sign == 0:
        if exponent < 0:
            raise UndefinedError(f"division by zero: 0 to the negative power {_describe_value(exponent)}")
        return 0
    if is_integer:
        return to_number(arithmetic.integer_power(base, int(exponent.p)))
    if base_sign < 0:
        operation = "square root" if exponent == fmpq(1, 2) else "fractional power"
        raise UndefinedError(f"the negative number {_describe_value(base)} has no {operation}")
    return to_number(arithmetic.positive_power(base, exponent))


def compute_log(x: Value, x_sign: int) -> Number:
    """Return `log(x)`, where `x_sign` is the sign of `x`."""
    if x_sign <= 0:
        raise UndefinedError(f"log needs a positive argument, got {_describe_value(x) if x_sign else 0}")
    return to_number(arithmetic.logarithm(x))


def _describe_value(value: Value) -> str:
    """Return the formula of `value` if it is short, else an enclosure."""
    node = as_node(value)
    return format_graph(node, _REPR_LENGTH) or str(enclose_node(node, INITIAL_PRECISION))

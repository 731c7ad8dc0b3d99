"""Expression graphs of real numbers, and their enclosures in balls.

A node always denotes a real number: its creator has checked the operands' signs. Graphs may be deep and
heavily shared, so nothing here recurses. Threads may share nodes: only `enclose_node` mutates one.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, Final

from flint import acb_poly, arb, arb_poly, fmpq, fmpz, fmpz_poly

from exactcheck.errors import UndecidedError
from exactcheck.numbers.precision import call_with_precision, get_precision, use_precision
from exactcheck.numbers.rationals import MAX_BITS, ZERO, check_bit_limit

#: The working precision starts here and is quadrupled until a comparison is decided.
INITIAL_PRECISION: Final = 64
MAX_PRECISION: Final = 1 << 18
#: Above `_MIN_PRECISION_LIMIT` bits, the precision times the node count is limited to this.
_MAX_WORK: Final = 1 << 23
_MIN_PRECISION_LIMIT: Final = 1 << 12


class Node:
    """An operation with its exact `data`, applied to `operands`."""

    __slots__ = ("ball", "data", "operands", "precision")
    ball: arb

    def __init__(self, data: Any, *operands: Node) -> None:
        self.data = data
        self.operands = operands
        #: The working precision at which `ball` was computed; 0 before that.
        self.precision = 0

    def evaluate(self) -> arb:
        """Compute an enclosure, possibly non-finite, at the working precision from the operands' balls."""
        raise NotImplementedError

    def get_key(self) -> object:
        """Return a key that only equal nodes share: structural for functions of a rational, else `self`."""
        operands = self.operands
        if not operands:
            return type(self), self.data
        if len(operands) == 1 and type(operands[0]) is Constant:
            return type(self), self.data, operands[0].data
        return self


class Constant(Node):
    """The rational `data`."""

    __slots__ = ()

    def evaluate(self) -> arb:
        return arb(self.data)


class Sum(Node):
    """`data[0] + data[1] * operands[0] + data[2] * operands[1] + ...`, with rational data."""

    __slots__ = ()

    def evaluate(self) -> arb:
        result = arb(self.data[0])
        for coefficient, operand in zip(self.data[1:], self.operands, strict=True):
            result += operand.ball * coefficient
        return result


class Product(Node):
    """The product of two operands."""

    __slots__ = ()

    def evaluate(self) -> arb:
        return self.operands[0].ball * self.operands[1].ball


class Power(Node):
    """The operand to the integer power `data`. If that is negative, the operand is not 0."""

    __slots__ = ()

    def evaluate(self) -> arb:
        base = self.operands[0].ball
        if base.contains(0) and self.data > 0:
            # Arb's general power uses a logarithm, and returns nan near 0.
            return arb(0, 1) * base.abs_upper() ** fmpz(self.data)
        return base ** fmpz(self.data)


class Radical(Node):
    """The positive root, of degree `data`, of a positive operand."""

    __slots__ = ()

    def evaluate(self) -> arb:
        radicand = self.operands[0].ball
        return radicand.sqrt() if self.data == 2 else (radicand.log() / self.data).exp()


class Exp(Node):
    """The exponential of the operand."""

    __slots__ = ()

    def evaluate(self) -> arb:
        return self.operands[0].ball.exp()


class Log(Node):
    """The logarithm of a positive operand."""

    __slots__ = ()

    def evaluate(self) -> arb:
        return self.operands[0].ball.log()


class Maximum(Node):
    """The larger of two operands."""

    __slots__ = ()

    def evaluate(self) -> arb:
        return self.operands[0].ball.max(self.operands[1].ball)


class Root(Node):
    """With `data = (coefficients, k)`: the k-th smallest real root, from 0, of an irreducible polynomial."""

    __slots__ = ()

    def evaluate(self) -> arb:
        (coefficients, index), bits = self.data, get_precision()
        ball = isolate_real_roots(coefficients, min(bits, _MIN_PRECISION_LIMIT))[int(index)]
        return ball if bits <= _MIN_PRECISION_LIMIT else _refine_root(arb_poly(list(coefficients)), ball)


class SpectralRoot(Node):
    """The `data`-th smallest root, from 0, of a monic polynomial whose roots are all real and simple.

    The operands are the non-leading coefficients, in ascending order.
    """

    __slots__ = ()

    def evaluate(self) -> arb:
        polynomial = arb_poly([*(operand.ball for operand in self.operands), arb(1)])
        if not all(operand.ball.is_finite() for operand in self.operands):
            return arb.nan()
        try:
            isolated = acb_poly(polynomial).roots(maxprec=2 * min(get_precision(), _MIN_PRECISION_LIMIT))
        except ValueError:
            return arb.nan()
        balls = sorted((root.real for root in isolated), key=arb.mid)
        if not all(lower < upper for lower, upper in pairwise(balls)):
            return arb.nan()
        return _refine_root(polynomial, balls[int(self.data)])


def _refine_root(polynomial: arb_poly, ball: arb) -> arb:
    """Apply interval Newton steps while they halve `ball`. By the mean value theorem each keeps the root."""
    derivative = polynomial.derivative()
    while True:
        narrower = ball.mid() - polynomial(ball.mid()) / derivative(ball)
        if not (narrower.is_finite() and 2 * narrower.rad() < ball.rad()):
            return ball
        ball = narrower


class Enclosed(Node):
    """With `data = (enclosure, description)`: a number known only through `enclosure(precision)`."""

    __slots__ = ()

    def evaluate(self) -> arb:
        ball: arb = self.data[0](min(get_precision(), _MIN_PRECISION_LIMIT))
        return ball


@lru_cache(maxsize=256)
def isolate_real_roots(coefficients: tuple[int, ...], precision: int) -> tuple[arb, ...]:
    """Return balls around the real roots of a square-free integer polynomial, ascending."""
    with use_precision(precision):
        roots: list[Any] = fmpz_poly(list(coefficients)).complex_roots()
    # Arb gives disjoint balls, and an imaginary part of exactly 0 to the real roots and no others.
    return tuple(sorted((root.real for root, _ in roots if root.imag.is_zero()), key=arb.mid))


def walk_postorder(root: Node, skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Yield each node under `root` once, operands first, without entering operands that satisfy `skip`."""
    seen = {root}
    stack = [(root, iter(root.operands))]
    while stack:
        for operand in stack[-1][1]:
            if operand not in seen and not skip(operand):
                seen.add(operand)
                stack.append((operand, iter(operand.operands)))
                break
        else:
            yield stack.pop()[0]


def enclose_node(root: Node, precision: int) -> arb:
    """Return an enclosure, possibly non-finite, computed at `precision` bits or more."""
    if root.precision < precision:
        call_with_precision(precision, _evaluate_graph, root)
    return root.ball


def _evaluate_graph(root: Node, precision: int) -> None:
    # Another thread may have refined the root while this one waited for the precision lock.
    if root.precision < precision:
        for node in walk_postorder(root, lambda operand: operand.precision >= precision):
            node.ball = node.evaluate()
            node.precision = precision


def refine_enclosures(root: Node, precision: int = INITIAL_PRECISION) -> Iterator[arb]:
    """Yield enclosures of increasing precision, up to the limit."""
    yield enclose_node(root, precision)
    while (precision := 4 * precision) <= _MIN_PRECISION_LIMIT:
        yield enclose_node(root, precision)
    limit = min(MAX_PRECISION, _MAX_WORK // sum(1 for _ in walk_postorder(root)))
    while precision <= limit:
        yield enclose_node(root, precision)
        precision *= 4


def get_ball_sign(ball: arb) -> int:
    """Return the sign common to all points of `ball`, or 0 if there is none."""
    return 1 if ball > 0 else -1 if ball < 0 else 0


def get_binary_exponent(point: arb) -> int:
    """Return the least e with `|point| < 2**e`, for a finite ball of radius 0; 0 for zero."""
    mantissa, exponent = point.man_exp()
    return int(exponent) + mantissa.bit_length()


def get_endpoints(ball: arb, precision: int) -> tuple[fmpq, fmpq]:
    """Return rational bounds on `ball`, rounded outwards to `precision` bits."""
    if not ball.is_finite():
        raise UndecidedError(f"a number's enclosure at {precision:,} bits is not finite: {ball}")
    with use_precision(precision):
        return _round_outward(ball.lower(), -1), _round_outward(ball.upper(), 1)


def _round_outward(point: arb, direction: int) -> fmpq:
    exponent = get_binary_exponent(point)
    check_bit_limit(exponent)
    if exponent < -MAX_BITS:
        return fmpq(direction, 1 << INITIAL_PRECISION) if get_ball_sign(point) == direction else ZERO
    return point.fmpq()

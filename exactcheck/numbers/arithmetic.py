"""Arithmetic on expression graphs, with the simplifications that are cheap at construction time.

These functions check no signs: the caller has checked that divisors are nonzero, and that radicands and the
arguments of logarithms are positive.
"""

from collections.abc import Iterable
from typing import Final

from flint import fmpq, fmpz

from exactcheck.numbers import rationals
from exactcheck.numbers.graph import Constant, Exp, Log, Node, Power, Product, Radical, Sum, walk_postorder
from exactcheck.numbers.rationals import MAX_BITS, ONE, ZERO, find_exact_root, split_square

type Value = fmpq | Node

#: A longer sum becomes a single operand of the next sum, so that adding a term takes constant time.
_MAX_MERGED_TERMS: Final = 16
#: Products of sums of square roots are expanded up to this many terms, of this many bits.
_MAX_EXPANDED_TERMS: Final = 16
_MAX_EXPANDED_BITS: Final = 2048
_MAX_FACTOR_BITS: Final = 512
_MAX_FLATTENED_BITS: Final = 1 << 14


def as_node(x: Value) -> Node:
    """Wrap a rational in a `Constant`; return a node unchanged."""
    return x if isinstance(x, Node) else Constant(x)


def combine_terms(terms: Iterable[tuple[fmpq, Value]]) -> Value:
    """Sum `coefficient * value` over `terms`, collecting like terms."""
    constant = ZERO
    collected: dict[object, tuple[fmpq, Node]] = {}
    for factor, value in terms:
        if not isinstance(value, Node):
            constant += factor * value
            continue
        parts: Iterable[tuple[fmpq, Node]] = ((ONE, value),)
        if type(value) is Sum and len(value.operands) <= _MAX_MERGED_TERMS:
            constant += factor * value.data[0]
            parts = zip(value.data[1:], value.operands, strict=True)
        for coefficient, node in parts:
            key = node.get_key()
            previous = collected.get(key)
            scaled = factor * coefficient
            collected[key] = (scaled, node) if previous is None else (previous[0] + scaled, previous[1])
    nonzero = [term for term in collected.values() if term[0]]
    if not nonzero:
        return constant
    if len(nonzero) == 1 and not constant and nonzero[0][0] == 1:
        return nonzero[0][1]
    coefficients, operands = zip(*nonzero, strict=True)
    return Sum((constant, *coefficients), *operands)


def flatten_sums(root: Node) -> Value:
    """Merge the nested sums at the top of the graph into one sum of equal value."""
    if type(root) is not Sum:
        return root
    weights: dict[Node, fmpq] = {root: ONE}
    constant = ZERO
    # In reverse postorder, a sum's weight is complete before it is propagated to its operands.
    for node in reversed(list(walk_postorder(root, lambda operand: type(operand) is not Sum))):
        weight = weights.pop(node)
        if weight.height_bits() > _MAX_FLATTENED_BITS:
            return root
        constant += weight * node.data[0]
        for coefficient, operand in zip(node.data[1:], node.operands, strict=True):
            weights[operand] = weights.get(operand, ZERO) + weight * coefficient
    return combine_terms([(ONE, constant), *((weight, node) for node, weight in weights.items())])


def add(a: Value, b: Value) -> Value:
    return combine_terms(((ONE, a), (ONE, b)))


def subtract(a: Value, b: Value) -> Value:
    return combine_terms(((ONE, a), (-ONE, b)))


def scale(factor: fmpq, x: Value) -> Value:
    return combine_terms(((factor, x),))


def multiply(a: Value, b: Value) -> Value:
    if not isinstance(a, Node):
        return scale(a, b)
    if not isinstance(b, Node):
        return scale(b, a)
    left, right = _as_surds(a), _as_surds(b)
    if left and right and len(left) * len(right) <= _MAX_EXPANDED_TERMS:
        # sqrt(m) * sqrt(n) = g * sqrt(m/g * n/g) for g = gcd(m, n).
        return combine_terms(
            (c * d * (g := m.gcd(n)), _make_sqrt((m // g) * (n // g))) for c, m in left for d, n in right
        )
    (c, a), (d, b) = _split_factor(a), _split_factor(b)
    if a.get_key() == b.get_key():
        return scale(c * d, _raise_node(a, 2))
    if type(a) is Exp and type(b) is Exp:
        return scale(c * d, exponential(add(_get_argument(a), _get_argument(b))))
    return scale(c * d, Product(None, a, b))


def integer_power(x: Value, exponent: int) -> Value:
    """`x ** exponent`. A rational result above `MAX_BITS` stays a node, which can still be enclosed."""
    if not isinstance(x, Node):
        if rationals.estimate_power_bits(x, exponent) > MAX_BITS:
            return Power(exponent, Constant(x))
        return rationals.rational_power(x, exponent)
    if exponent in (0, 1):
        return x if exponent else ONE
    factor, node = _split_factor(x)
    if node is not x:
        return multiply(integer_power(factor, exponent), integer_power(node, exponent))
    surds = _as_surds(x)
    if surds and len(surds) == 1:
        [(c, n)], (half, odd) = surds, divmod(exponent, 2)
        return multiply(integer_power(c * c * n, half), x if odd else ONE)
    if surds and exponent == 2:
        return multiply(x, x)
    if surds and len(surds) == 2 and exponent == -1:
        (c, m), (d, n) = surds
        if norm := c * c * m - d * d * n:
            return combine_terms(((c / norm, _make_sqrt(m)), (-d / norm, _make_sqrt(n))))
    return _raise_node(x, exponent)


def positive_power(x: Value, exponent: fmpq) -> Value:
    """`x ** exponent` for `x > 0`."""
    if type(x) is Exp:
        return exponential(scale(exponent, _get_argument(x)))
    return integer_power(_make_radical(x, int(exponent.q)), int(exponent.p))


def exponential(x: Value) -> Value:
    if not isinstance(x, Node):
        return Exp(None, Constant(x)) if x else ONE
    return _get_argument(x) if type(x) is Log else Exp(None, x)


def logarithm(x: Value) -> Value:
    """`log(x)` for `x > 0`."""
    if not isinstance(x, Node):
        return ZERO if x == 1 else Log(None, Constant(x))
    return _get_argument(x) if type(x) is Exp else Log(None, x)


def _get_argument(node: Node) -> Value:
    operand = node.operands[0]
    value: Value = operand.data if type(operand) is Constant else operand
    return value


def _split_factor(node: Node) -> tuple[fmpq, Node]:
    # A large factor stays in the node: extracted from every product, it would grow unboundedly in a loop.
    single = type(node) is Sum and len(node.operands) == 1 and not node.data[0]
    if single and node.data[1].height_bits() <= _MAX_FACTOR_BITS:
        return node.data[1], node.operands[0]
    return ONE, node


def _raise_node(node: Node, exponent: int) -> Value:
    if type(node) is Exp:
        return exponential(scale(fmpq(exponent), _get_argument(node)))
    if type(node) is Radical and exponent % node.data == 0 and type(node.operands[0]) is not Radical:
        radicand, rest = _get_argument(node), exponent // node.data
        if rest == 1:
            return radicand
        return Power(rest, radicand) if isinstance(radicand, Node) else integer_power(radicand, rest)
    return Power(exponent, node)


def _make_radical(x: Value, degree: int) -> Value:
    if degree == 1:
        return x
    if isinstance(x, Node):
        denested = _denest_sqrt(x) if degree == 2 else None
        return Radical(degree, x) if denested is None else denested
    if degree == 2:
        (a, m), (b, n) = split_square(x.p), split_square(x.q)
        return scale(fmpq(a, b * n), _make_sqrt(m * n))
    root = find_exact_root(x, degree)
    return Radical(degree, Constant(x)) if root is None else root


def _denest_sqrt(x: Node) -> Value | None:
    """sqrt(a ± b*sqrt(n)) = sqrt((a + d)/2) ± sqrt((a - d)/2), if d = sqrt(a*a - b*b*n) is rational."""
    surds = _as_surds(x)
    if surds is None or len(surds) != 2 or surds[0][1] != 1:
        return None
    (a, _), (b, n) = surds
    d = find_exact_root(a * a - b * b * n, 2) if a * a >= b * b * n else None
    if d is None:
        return None
    return combine_terms(((ONE, _make_radical((a + d) / 2, 2)), (b / abs(b), _make_radical((a - d) / 2, 2))))


def _make_sqrt(n: fmpz) -> Value:
    return fmpq(n.isqrt()) if n.is_square() else Radical(2, Constant(fmpq(n)))


def _as_surds(node: Node) -> list[tuple[fmpq, fmpz]] | None:
    """Return pairs (c, n) such that `node` is the sum of c * sqrt(n), if it is a small sum of that form."""
    constant, coefficients, operands = ZERO, (ONE,), (node,)
    if type(node) is Sum and len(node.operands) <= _MAX_EXPANDED_TERMS:
        constant, coefficients, operands = node.data[0], node.data[1:], node.operands  # type: ignore[assignment]
    surds = [(constant, fmpz(1))] if constant else []
    for coefficient, operand in zip(coefficients, operands, strict=True):
        if type(operand) is not Radical or operand.data != 2 or type(operand.operands[0]) is not Constant:
            return None
        surds.append((coefficient, operand.operands[0].data.p))
    return surds if all(c.height_bits() + n.bit_length() <= _MAX_EXPANDED_BITS for c, n in surds) else None

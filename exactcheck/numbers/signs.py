"""Decide the sign of an expression graph: enclosures prove it nonzero, and algebra proves it zero."""

from collections.abc import Iterator
from itertools import islice
from typing import Final

from flint import fmpq

from exactcheck.numbers import graph
from exactcheck.numbers.arithmetic import Value, flatten_sums, subtract
from exactcheck.numbers.graph import Node, Sum, get_ball_sign, refine_enclosures, walk_postorder
from exactcheck.numbers.normal_form import GeneratorHints, NormalForm
from exactcheck.numbers.rationals import ZERO, find_simplest_between
from exactcheck.numbers.real import sign
from exactcheck.numbers.tower import Budget, TooLargeError, Tower, TowerFullError
from exactcheck.numbers.truth import UNKNOWN, Unknown

#: The exact zero test starts once an enclosure of 0 has this radius, or after this many enclosures.
_NARROW_RADIUS: Final = fmpq(1, 2**128)
_EARLY_ENCLOSURES: Final = 4
_FIRST_CAPACITY, _MAX_CAPACITY = 8, 2048
_MAX_PASSES: Final = 6
_GUESS_PRECISION, _GUESS_BITS = 256, 160
_SMALL_GRAPH, _SMALL_WORK = 60, 200_000


def decide_sign(node: Value, *, exhaustive: bool = True) -> int | Unknown:
    """Return the sign of `node`, or UNKNOWN. The costly high precisions are tried only if `exhaustive`."""
    if not isinstance(node, Node):
        return sign(node)
    balls = refine_enclosures(node)
    for ball in islice(balls, _EARLY_ENCLOSURES):
        if result := get_ball_sign(ball):
            return result
        if ball.rad() < _NARROW_RADIUS:
            break
    simpler = simplify_graph(node, Budget())
    if not isinstance(simpler, Node):
        return sign(simpler)
    # Exact cancellation saves precision, but expanding products can lose some, so refine both forms.
    sequences = [balls] if simpler is node else [refine_enclosures(simpler), balls]
    while current := [ball for sequence in sequences for ball in islice(sequence, 1)]:
        if result := next(filter(None, map(get_ball_sign, current)), 0):
            return result
        if not exhaustive:
            break
    return UNKNOWN


def find_rational_value(node: Node) -> fmpq | None:
    """Return the value if a cheap test proves it rational. Reports call this for every printed number."""
    # A rational of small height is the simplest one in a narrow enclosure, and a zero test confirms it.
    ball = graph.enclose_node(node, _GUESS_PRECISION)
    if ball.rad() * 2**_GUESS_BITS < 1 and abs(ball) < 2**_GUESS_BITS:
        guess = find_simplest_between(*graph.get_endpoints(ball, _GUESS_PRECISION))
        if guess.q.bit_length() < _GUESS_BITS // 2:
            difference = subtract(node, guess)
            if isinstance(difference, Node) and decide_sign(difference, exhaustive=False) == 0:
                return guess
    if next(islice(walk_postorder(node), _SMALL_GRAPH, None), None) is not None:
        return None
    value = simplify_graph(node, Budget(_SMALL_WORK))
    return None if isinstance(value, Node) else value


def simplify_graph(node: Node, budget: Budget) -> Value:
    """Return an equal value after exact cancellation: a rational whenever it is proved to be 0."""
    flat = flatten_sums(node)
    if not isinstance(flat, Node):
        return flat
    for root, depth in _iter_expansions(flat):
        expanded, complete = _collect_upper_nodes(root, depth)
        value = _normalise_graph(root, expanded, budget, complete)
        if isinstance(value, fmpq) or complete:
            return flat if value is None else value
    return node


def _iter_expansions(node: Node) -> Iterator[tuple[Node, int | None]]:
    """Yield graphs with increasing expansion depths. Equality rarely depends on deep shared operands."""
    yield node, 4
    merged = _merge_duplicates(node)
    yield from ((merged, 1), (merged, 8), (merged, None))


def _collect_upper_nodes(root: Node, depth: int | None) -> tuple[set[Node], bool]:
    """Return the nodes within `depth` edges of `root`, with their constants, and whether that is all."""
    if depth is None:
        return set(walk_postorder(root)), True
    reached, level = {root}, {root}
    for _ in range(depth):
        level = {operand for node in level for operand in node.operands} - reached
        reached |= level
    beyond = {operand for node in level for operand in node.operands} - reached
    constants = {node for node in beyond if type(node) is graph.Constant}
    return reached | constants, beyond == constants


def _normalise_graph(root: Node, expanded: set[Node], budget: Budget, exhaustive: bool) -> Value | None:
    """Return the value of the normal form, or None. Unless `exhaustive`, only a result of 0 is returned."""
    hints, capacity, passes = GeneratorHints(), _FIRST_CAPACITY, 0
    while capacity <= _MAX_CAPACITY:
        revision_count = hints.count_revisions()
        form = NormalForm(Tower(capacity, budget), hints)
        try:
            result = form.rewrite_graph(root, expanded.__contains__)
            if result.numer.is_zero():
                return ZERO
            passes += 1
            if hints.count_revisions() > revision_count and passes < _MAX_PASSES:
                continue
            if not exhaustive:
                return None
            if form.has_conjugates and not hints.link_roots:
                hints.link_roots = True
                continue
            numer_sign = form.tower.sign(result.numer)
            if numer_sign == 0 or (numer_sign is None and form.has_cancelling_logs(result.numer)):
                return ZERO
            return form.to_value(result)
        except TowerFullError:
            capacity *= 4
        except TooLargeError:
            break
    return None


def _merge_duplicates(root: Node) -> Node:
    """Copy the graph with common subexpressions merged."""
    copies: dict[Node, Node] = {}
    unique: dict[object, Node] = {}
    for node in walk_postorder(root):
        data, operands = node.data, [copies[operand] for operand in node.operands]
        if type(node) is Sum:
            terms: dict[Node, fmpq] = {}
            for coefficient, operand in zip(data[1:], operands, strict=True):
                terms[operand] = terms.get(operand, ZERO) + coefficient
            operands = [operand for operand, coefficient in terms.items() if coefficient]
            data = (data[0], *(terms[operand] for operand in operands))
            key: object = (Sum, data[0], frozenset(zip(data[1:], operands, strict=True)))
        else:
            is_commutative = type(node) in (graph.Product, graph.Maximum)
            key = (type(node), data, frozenset(operands) if is_commutative else tuple(operands))
        if key not in unique:
            unique[key] = type(node)(data, *operands)
        copies[node] = unique[key]
    return copies[root]

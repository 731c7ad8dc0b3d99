"""Numbers that stand for a term on a region, so that the ordinary evaluator runs on all its points at once.

A comparison gives the answer that it has at every point of the region, or raises `UnknownSignError`. So all
points take the same path through the statement, and every operation that succeeds is defined at each.
"""

from flint import arb, fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.numbers import Finite, Infinity, Number, Real, exp, graph, log, maximum, power, sum_numbers
from exactcheck.numbers.computed import Computed
from exactcheck.verifier.proofs.elementary import take_abs, take_exp, take_log, take_sqrt
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.terms import SymbolicTerm, make_constant

#: Roots of these degrees are nested square roots. Others are written with exp and log.
_SQUARE_ROOTS = {2: 1, 4: 2, 8: 3}
#: `floor` makes one case for each possible value.
_MAX_FLOOR_VALUES = 256


class Symbolic(Real):
    __slots__ = ("region", "term")

    def __init__(self, term: SymbolicTerm, region: Region) -> None:
        self.term, self.region = term, region

    def _wrap_term(self, term: SymbolicTerm) -> Finite:
        return Symbolic(term, self.region) if term.rational is None else term.rational

    def convert_to_term(self, number: Number) -> SymbolicTerm:
        if isinstance(number, Symbolic):
            return number.term
        if isinstance(number, Computed):
            return self.convert_to_term(self._rebuild_constant(number))
        if isinstance(number, int | fmpq):
            return make_constant(number)
        raise UndecidedError(f"{number} cannot be combined with a free variable")

    def _rebuild_constant(self, number: Computed) -> Number:
        """Repeat the operations that define an irrational constant on symbolic numbers."""
        values: dict[graph.Node, Symbolic] = {}
        for node in graph.walk_postorder(number.node):
            parts = [values[operand] for operand in node.operands]
            match node:
                case graph.Constant():
                    value = node.data
                case graph.Sum():
                    offset, *weights = node.data
                    value = offset + sum_numbers(c * x for c, x in zip(weights, parts, strict=True))
                case graph.Product():
                    value = parts[0] * parts[1]
                case graph.Power():
                    value = power(parts[0], node.data)
                case graph.Radical():
                    value = power(parts[0], fmpq(1, node.data))
                case graph.Exp() | graph.Log():
                    value = (exp if isinstance(node, graph.Exp) else log)(parts[0])
                case graph.Maximum():
                    value = maximum(*parts)
                case _:
                    raise UndecidedError(f"a free variable cannot be combined with the constant {number}")
            values[node] = Symbolic(self.convert_to_term(value), self.region)
        return values[number.node]

    def __add__(self, other: Number) -> Number:
        if isinstance(other, int | fmpq):
            return self._wrap_term(self.term + other) if other else self
        if isinstance(other, Infinity):
            return other
        return self._wrap_term(self.term + self.convert_to_term(other))

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, int | fmpq):
            return self._wrap_term(self.term * other) if other else fmpq(0)
        if isinstance(other, Infinity):
            return other * self
        return self._wrap_term(self.term * self.convert_to_term(other))

    def _test_order(self, other: Number, signs: tuple[int, ...]) -> bool:
        """Ask only whether the sign is among `signs`, which may be evident where the sign itself is not."""
        if isinstance(other, Infinity):
            return -other.sign in signs
        return self.region.decide_sign(self.term - self.convert_to_term(other), frozenset(signs))

    def compare(self, other: Number) -> int:
        return 1 if self > other else -1 if self < other else 0

    def maximum(self, other: Finite) -> Number:
        difference = self.term - self.convert_to_term(other)
        return self if take_abs(self.region, difference) == difference else other

    def absolute(self) -> Number:
        return self._wrap_term(take_abs(self.region, self.term))

    def reciprocal(self) -> Number:
        return self.power(fmpq(-1))

    def power(self, exponent: fmpq) -> Number:
        degree = int(exponent.q)
        if degree > 1 and self < 0:
            operation = "square root" if degree == 2 else "fractional power"
            raise UndefinedError(f"a negative number has no {operation}, got {self}")
        if exponent < 0 and self == 0:
            raise UndefinedError("division by zero")
        if degree == 1 or degree in _SQUARE_ROOTS:
            root = self.term
            for _ in range(_SQUARE_ROOTS.get(degree, 0)):
                root = take_sqrt(self.region, root)
            return self._wrap_term(root ** int(exponent.p))
        if self == 0:
            return 0
        return self._wrap_term(take_exp(self.region, take_log(self.region, self.term) * exponent))

    def exp(self) -> Number:
        return self._wrap_term(take_exp(self.region, self.term))

    def log(self) -> Number:
        if self <= 0:
            raise UndefinedError(f"only a positive number has a logarithm, got {self}")
        return self._wrap_term(take_log(self.region, self.term))

    def floor(self) -> int:
        low, high = self.region.enclose(self.term).endpoints
        if not (isinstance(low, fmpq) and isinstance(high, fmpq)) or high - low > _MAX_FLOOR_VALUES:
            raise UndecidedError(f"floor({self.term}) may take more than {_MAX_FLOOR_VALUES} values")
        return self.clamp_floor(int(low.floor()), int(high.floor()))

    def clamp_floor(self, low: int, high: int) -> int:
        """Return the floor, clamped to [low, high]. Stored proofs depend on these comparisons."""
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self >= middle else (low, middle - 1)
        return low

    def enclose(self, bits: int) -> arb:
        raise UndecidedError(f"this operation needs a fixed number, not {self.term}")

    def as_rational(self) -> fmpq | None:
        return self.term.rational

    def to_text(self) -> str:
        return self.term.text

    __repr__ = to_text

"""The number types: rationals, the two infinities, and the interface of every other real."""

from abc import abstractmethod
from typing import Final

from flint import arb, fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.numbers.truth import UNKNOWN, Truth, Unknown


class Real:
    """A finite number that is not known to be rational.

    An operator returns NotImplemented for an operand of an unsupported type, so a subclass that supports more
    types is reached through its reflected method. Equality is three-valued, so instances are unhashable.
    """

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    @abstractmethod
    def __add__(self, other: Number) -> Number: ...

    @abstractmethod
    def __mul__(self, other: Number) -> Number: ...

    @abstractmethod
    def compare(self, other: Number) -> int | Unknown:
        """The sign of `self - other`, or NotImplemented."""

    @abstractmethod
    def reciprocal(self) -> Number:
        """`1 / self`."""

    @abstractmethod
    def power(self, exponent: fmpq) -> Number:
        """`self ** exponent`."""

    @abstractmethod
    def exp(self) -> Number:
        """The exponential."""

    @abstractmethod
    def log(self) -> Number:
        """The natural logarithm."""

    @abstractmethod
    def floor(self) -> int:
        """The greatest integer that is not above `self`."""

    @abstractmethod
    def maximum(self, other: Finite) -> Number:
        """The larger of the two, or NotImplemented."""

    @abstractmethod
    def enclose(self, bits: int) -> arb:
        """Return a finite ball that contains `self`, with `bits` significant bits if possible."""

    @abstractmethod
    def as_rational(self) -> fmpq | None:
        """Return the value if it can be proved rational, else None."""

    @abstractmethod
    def to_text(self) -> str:
        """Return an expression of the statement language with this value."""

    def sqrt(self) -> Number:
        """The nonnegative square root."""
        return self.power(fmpq(1, 2))

    def absolute(self) -> Number:
        """The absolute value."""
        return self.maximum(-self)  # type: ignore[arg-type]

    def sign(self) -> int:
        """-1, 0 or 1."""
        order = self.compare(0)
        if order is UNKNOWN:
            raise UndecidedError(f"{self!r} could be neither separated from 0 nor proved equal to it")
        return order

    def __radd__(self, other: Number) -> Number:
        return self.__add__(other)

    def __rmul__(self, other: Number) -> Number:
        return self.__mul__(other)

    def __neg__(self) -> Number:
        return self * -1

    def __pos__(self) -> Number:
        return self

    def __abs__(self) -> Number:
        return self.absolute()

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __bool__(self) -> bool:
        return bool(self != 0)

    def _test_order(self, other: Number, signs: tuple[int, ...]) -> Truth:
        order = self.compare(other)
        if order is UNKNOWN or order is NotImplemented:
            return order
        return order in signs

    def __lt__(self, other: Number) -> Truth:
        return self._test_order(other, (-1,))

    def __le__(self, other: Number) -> Truth:
        return self._test_order(other, (-1, 0))

    def __gt__(self, other: Number) -> Truth:
        return self._test_order(other, (1,))

    def __ge__(self, other: Number) -> Truth:
        return self._test_order(other, (0, 1))

    def __eq__(self, other: Number) -> Truth:  # type: ignore[override]
        return self._test_order(other, (0,))

    def __ne__(self, other: Number) -> Truth:  # type: ignore[override]
        return self._test_order(other, (-1, 1))


class Infinity:
    """`INF` or `NEG_INF`; there are no other instances. As in measure theory, `0 * INF` is 0."""

    __slots__ = ("sign",)

    def __init__(self, sign: int) -> None:
        self.sign: Final = sign

    def __reduce__(self) -> str:
        return "INF" if self.sign > 0 else "NEG_INF"

    def __repr__(self) -> str:
        return "inf" if self.sign > 0 else "-inf"

    def __neg__(self) -> Infinity:
        return NEG_INF if self.sign > 0 else INF

    def __pos__(self) -> Infinity:
        return self

    def __abs__(self) -> Infinity:
        return INF

    def __add__(self, other: Number) -> Infinity:
        if not isinstance(other, Number):
            return NotImplemented
        if other is -self:
            raise UndefinedError("inf - inf is undefined")
        return self

    __radd__ = __add__

    def __sub__(self, other: Number) -> Infinity:
        return self.__add__(-other)

    def __rsub__(self, other: Number) -> Infinity:
        return (-self).__add__(other)

    def __mul__(self, other: Number) -> Infinity | int:
        if not isinstance(other, Number):
            return NotImplemented
        other_sign = sign(other)
        return 0 if other_sign == 0 else self if other_sign > 0 else -self

    __rmul__ = __mul__

    def __lt__(self, other: Number) -> bool:
        return self.sign < 0 and other is not self if isinstance(other, Number) else NotImplemented

    def __le__(self, other: Number) -> bool:
        return self.sign < 0 or other is self if isinstance(other, Number) else NotImplemented

    def __gt__(self, other: Number) -> bool:
        return self.sign > 0 and other is not self if isinstance(other, Number) else NotImplemented

    def __ge__(self, other: Number) -> bool:
        return self.sign > 0 or other is self if isinstance(other, Number) else NotImplemented


INF: Final[Infinity] = Infinity(1)
NEG_INF: Final[Infinity] = Infinity(-1)

# These are not `type` statements, so that `isinstance` accepts them.
Rational = int | fmpq
Finite = int | fmpq | Real
Number = int | fmpq | Infinity | Real


def sign(x: Number) -> int:
    """-1, 0 or 1. Raises UndecidedError if `x` can be neither separated from 0 nor proved equal to it."""
    if isinstance(x, Real):
        return x.sign()
    if isinstance(x, Infinity):
        return x.sign
    return 1 if x > 0 else -1 if x < 0 else 0

"""Convert numbers and lists between Python's libraries and the exact core.

The core's rational type is `fmpq`, which silently compares unequal to the same `Fraction`, so no result
may contain one.
"""

import math
import numbers
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, SupportsIndex, overload

from flint import fmpq, fmpz

from exactcheck import numbers as exact
from exactcheck.errors import InputError, prefix_errors
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import INF, NEG_INF, Infinity, Real
lazy from exactcheck.interop.arrays import to_array, to_scalar_array


class Values[Item](tuple[Item, ...]):
    """An immutable list result. It equals a list or a tuple with the same entries.

    >>> Values([Fraction(1, 2), 3]) == [Fraction(1, 2), 3]
    True
    """

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return tuple.__ne__(self, tuple(other) if isinstance(other, list) else other)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Values[Item]: ...
    def __getitem__(self, index: Any) -> Any:
        selected = tuple.__getitem__(self, index)
        return Values(selected) if isinstance(index, slice) else selected

    def __repr__(self) -> str:
        return repr(list(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_array(list(self), dtype)


class EpisodicValues[Item](Values[Item]):
    """The values of each state of a Gymnasium model, with the states at which `assert_close` also accepts 0.

    Solvers give a terminal state either the value of its own row of `P`, as these do, or 0.
    """

    terminal_states: Collection[int] = ()


class _ResultFraction(Fraction):
    """A `Fraction` that `np.allclose` accepts, and that prints beyond Python's limit of 4,300 digits."""

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_scalar_array(self, dtype)

    def __str__(self) -> str:
        return str(fmpq(self.numerator, self.denominator))

    def __repr__(self) -> str:
        return f"Fraction({fmpz(self.numerator)}, {fmpz(self.denominator)})"


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies a `Rational` unreduced; given two integers it would repeat a slow gcd."""

    numerator: int
    denominator: int


def to_fraction(value: fmpq) -> Fraction:
    numerator, denominator = int(value.p), int(value.q)
    if denominator.bit_length() < 256 and numerator.bit_length() < 256:
        return _ResultFraction(numerator, denominator)
    return _ResultFraction(_LowestTerms(numerator, denominator))  # type: ignore[call-overload, no-any-return, unused-ignore]


def _make_operator(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: ExactReal, other: object) -> Any:
        if not is_number(other):
            return NotImplemented
        operands = (self.exact, to_exact_number(other))
        return to_python_number(operation(*(operands[::-1] if reflected else operands)))

    return method


class ExactReal(numbers.Number):
    """A number that is not known to be rational, such as `sqrt(2)`.

    It supports arithmetic with any other number. A comparison is exact, or raises `UndecidedError`.

    >>> import exactcheck
    >>> root = exactcheck.sqrt(2)
    >>> root * root == 2, Fraction(7, 5) < root < 1.42, root < math.inf
    (True, True, True)
    """

    __slots__ = ("exact",)
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, value: Real) -> None:
        self.exact = value

    __add__ = __radd__ = _make_operator(operator.add)
    __mul__ = __rmul__ = _make_operator(operator.mul)
    __sub__, __rsub__ = _make_operator(operator.sub), _make_operator(operator.sub, reflected=True)
    __truediv__, __rtruediv__ = _make_operator(exact.divide), _make_operator(exact.divide, reflected=True)
    __pow__, __rpow__ = _make_operator(exact.power), _make_operator(exact.power, reflected=True)
    __lt__, __le__ = _make_operator(operator.lt), _make_operator(operator.le)
    __gt__, __ge__ = _make_operator(operator.gt), _make_operator(operator.ge)
    __eq__, __ne__ = _make_operator(operator.eq), _make_operator(operator.ne)

    def __neg__(self) -> Number:
        return to_python_number(-self.exact)  # type: ignore[no-any-return]

    def __abs__(self) -> Number:
        return to_python_number(abs(self.exact))  # type: ignore[no-any-return]

    def __bool__(self) -> bool:
        return bool(self.exact)

    def __floor__(self) -> int:
        return exact.floor(self.exact)

    def __ceil__(self) -> int:
        return exact.ceil(self.exact)

    def __float__(self) -> float:
        return float(sum(self.bounds()) / 2)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_scalar_array(self, dtype)

    def bounds(self, bits: int = 64) -> tuple[Fraction, Fraction]:
        """Return two fractions that enclose the number and agree to about `bits` binary digits."""
        low, high = exact.compute_bounds(self.exact, bits)
        return to_fraction(low), to_fraction(high)

    def __repr__(self) -> str:
        return exact.format_short(self.exact)


#: A numerical result. The only floats are `math.inf` and `-math.inf`.
Number = int | Fraction | float | ExactReal


def is_number(value: object) -> bool:
    is_known_type = isinstance(value, numbers.Real | Decimal | fmpq | fmpz | Infinity | Real | ExactReal)
    return is_known_type or getattr(value, "is_number", False) is True


def is_float(value: object) -> bool:
    return isinstance(value, float) or getattr(getattr(value, "dtype", None), "kind", None) == "f"


def to_exact_number(value: Any, location: str = "the value") -> exact.Number:
    """Convert `value` to a number of the core. A float is read as its shortest decimal, so 0.1 is 1/10."""
    if type(value) in (int, fmpq):
        return value  # type: ignore[no-any-return]
    if isinstance(value, float) and math.isfinite(value):
        numerator, denominator = Decimal(float.__repr__(value)).as_integer_ratio()
        return numerator if denominator == 1 else fmpq(numerator, denominator)
    if isinstance(value, Infinity | Real):
        return value
    if isinstance(value, ExactReal):
        return value.exact
    if isinstance(value, numbers.Integral | fmpz):
        return int(value)
    if isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if getattr(value, "is_number", False) is True:
        return _convert_sympy_number(value, location)
    if isinstance(value, numbers.Real | Decimal | str):
        with prefix_errors(location):
            return exact.parse_number(str(value))
    if type(value).__name__ == "ndarray" and value.shape == ():
        return to_exact_number(value[()], location)
    raise InputError(f"{location} is {abbreviate_value(repr(value))}, but it must be a number")


def _convert_sympy_number(value: Any, location: str) -> exact.Number:
    parts = [to_exact_number(part, location) for part in value.args]
    match type(value).__name__:
        case "Add":
            return exact.sum_numbers(parts)
        case "Mul":
            return math.prod(parts)  # type: ignore[arg-type, no-any-return, unused-ignore]
        case "Pow":
            return exact.power(*parts)
        case "exp":
            return exact.exp(*parts)
        case "Exp1":
            return exact.exp(1)
        case "log" if len(parts) == 1:
            return exact.log(*parts)
        case "Float" if value._prec <= 53:
            return to_exact_number(float(value), location)
        case "Float":
            return to_exact_number(str(value), location)
        case "Infinity" | "NegativeInfinity":
            return to_exact_number(float(value), location)
    raise InputError(
        f"{location} is {abbreviate_value(value)}; only arithmetic, powers, exp and log are read from sympy"
    )


def list_entries(value: Any, location: str) -> list[Any]:
    """Split a list, an array, a sparse matrix or a sympy matrix along its first axis."""
    if hasattr(value, "toarray"):
        value = value.toarray()
    if getattr(value, "is_Matrix", False) is True:
        return list(value) if value.cols == 1 else value.tolist()
    if type(value).__name__ == "matrix":
        value = value.__array__()
    if getattr(value, "ndim", None) == 1 and str(getattr(value, "dtype", "")) in ("float64", "int64"):
        # Fast path for these dtypes only: tolist() would widen a float32 and change its shortest decimal.
        return value.tolist()  # type: ignore[no-any-return]
    if isinstance(value, set | frozenset):
        return sorted(value)
    if not is_list(value):
        raise InputError(f"{location} is {abbreviate_value(repr(value))}, but it must be a list")
    return list(value)


def read_numbers(values: Any, location: str) -> list[Any]:
    return [to_exact_number(x, f"{location}[{i}]") for i, x in enumerate(list_entries(values, location))]


def is_list(value: object) -> bool:
    if isinstance(value, str | bytes | Mapping) or getattr(value, "shape", None) == ():
        return False
    return isinstance(value, Iterable) or getattr(value, "is_Matrix", False) is True


def to_python_number(value: Any) -> Any:
    """Convert a scalar of the core. An unknown truth value raises `UndecidedError`."""
    if type(value) is fmpq:
        return to_fraction(value)
    if value is INF or value is NEG_INF:
        return math.inf * value.sign
    if isinstance(value, Real):
        return ExactReal(value)
    return bool(value) if value is exact.UNKNOWN else value

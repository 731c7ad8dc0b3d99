"""Format numbers: exactly, as decimals, and briefly for reports."""

from typing import Final

from flint import arb, fmpq, fmpz

from exactcheck.errors import UndecidedError
from exactcheck.numbers.computed import Computed
from exactcheck.numbers.formulas import format_graph
from exactcheck.numbers.graph import get_binary_exponent
from exactcheck.numbers.precision import use_precision
from exactcheck.numbers.real import Infinity, Number, Real

_SHORT_LENGTH: Final = 40
_SHORT_FORMULA: Final = 60
_SHORT_DIGITS: Final = 6
_KEPT_DIGITS: Final = 8
#: A fraction this short, such as 7/2, is printed without its decimal.
_MAX_BARE_LENGTH: Final = 3
_MAX_EXPONENT_BITS: Final = 1000


def format_exact(x: Number) -> str:
    """Return text that the statement language parses as `x`. Raises `UndecidedError` if it is too long."""
    if isinstance(x, Real):
        return x.to_text()
    return str(fmpz(x)) if isinstance(x, int) else str(x)


def format_decimal(x: Number, digits: int = _SHORT_DIGITS) -> str:
    """Round `x` to `digits` significant digits, without trailing zeros.

    A number that cannot be enclosed so tightly gets fewer digits, or the form `0.5 ± 0.5`.

    >>> format_decimal(fmpq(2, 3), 4), format_decimal(10**30, 4), format_decimal(fmpq(-1, 8), 4)
    ('0.6667', '1e30', '-0.125')
    """
    if isinstance(x, Infinity):
        return str(x)
    if not isinstance(x, Real):
        return _format_rounded(fmpq(x), 0, digits)
    ball = x.enclose(4 * digits + 32)
    supported = digits if ball.is_exact() else min(digits, ball.rel_accuracy_bits() * 3 // 10)
    if supported < 1:
        return " ± ".join(_format_rounded(*_split_exponent(part, 2), 2) for part in (ball.mid(), ball.rad()))
    return _format_rounded(*_split_exponent(ball.mid(), digits), supported)


def _format_rounded(value: fmpq, shift: int, digits: int) -> str:
    """Format `value * 10**shift` as a decimal."""
    if not value:
        return "0"
    magnitude = abs(value)
    # A lower bound on the exponent of the leading digit, since log10(2) = 0.30102999566...
    exponent = (magnitude.p.bit_length() - magnitude.q.bit_length() - 1) * 30102999566 // 10**11 - 1
    magnitude *= fmpq(10) ** (digits - 1 - exponent)
    while (rounded := (magnitude + fmpq(1, 2)).floor()) >= fmpz(10) ** digits:
        magnitude, exponent = magnitude / 10, exponent + 1
    return "-" * (value < 0) + _insert_point(str(rounded).rstrip("0"), exponent + shift, digits)


def _split_exponent(point: arb, digits: int) -> tuple[fmpq, int]:
    """Return `(m, e)` with `m` of moderate size and `m * 10**e` close to `point`."""
    if point.is_zero():
        return fmpq(0), 0
    size = get_binary_exponent(point).bit_length()
    if size > _MAX_EXPONENT_BITS:
        raise UndecidedError(f"an exponent has {size:,} bits, above the limit of {_MAX_EXPONENT_BITS:,}")
    with use_precision(4 * digits + 64 + 2 * size):
        shift = int(abs(point).log_base(10).mid().fmpq().floor())
        return (point / arb(10) ** shift).mid().fmpq(), shift


def _insert_point(mantissa: str, exponent: int, digits: int) -> str:
    if not -5 <= exponent < max(digits, _SHORT_DIGITS):
        return f"{mantissa[0]}.{mantissa[1:]}".rstrip(".") + f"e{exponent}"
    if exponent < 0:
        return "0." + "0" * (-exponent - 1) + mantissa
    return f"{mantissa[: exponent + 1].ljust(exponent + 1, '0')}.{mantissa[exponent + 1 :]}".rstrip(".")


def format_short(x: Number) -> str:
    """Format `x` for a report: exactly if that is short, with a decimal unless it is trivial.

    >>> format_short(fmpq(7, 2)), format_short(fmpq(22, 7)), format_short(fmpq(9, 10))
    ('7/2', '22/7 ≈ 3.14286', '9/10 = 0.9')
    """
    if isinstance(x, Computed):
        return _format_short_real(x)
    text = format_exact(x)
    if not isinstance(x, int | fmpq):
        return text
    if len(text) > _SHORT_LENGTH:
        return f"{'/'.join(map(_abbreviate_integer, text.split('/')))} ≈ {format_decimal(x)}"
    if x.denominator == 1 or len(text.lstrip("-")) <= _MAX_BARE_LENGTH:
        return text
    decimal = format_decimal(x)
    return f"{text} {'=' if decimal == format_decimal(x, 4 * _SHORT_LENGTH) else '≈'} {decimal}"


def _format_short_real(x: Computed) -> str:
    rational = x.as_rational()
    if rational is not None:
        return format_short(rational)
    formula = format_graph(x.node, _SHORT_FORMULA)
    try:
        decimal = f"≈ {format_decimal(x)}"
    except UndecidedError:
        return formula or "a number beyond the precision limit"
    return f"{formula} {decimal}" if formula else decimal


def _abbreviate_integer(integer: str) -> str:
    if len(integer) <= _SHORT_LENGTH // 2:
        return integer
    return f"{integer[:_KEPT_DIGITS]}…({len(integer.lstrip('-')):,} digits)"

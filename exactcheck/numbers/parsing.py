"""Parse number literals."""

import re
import unicodedata
from typing import Final

from flint import fmpq, fmpz

from exactcheck.errors import InputError
from exactcheck.numbers.real import INF, Infinity, Rational

#: The largest absolute exponent in scientific notation.
MAX_EXPONENT: Final = 1_000_000

_DIGITS: Final = r"[0-9]+(?:_[0-9]+)*"
_DECIMAL: Final = re.compile(
    rf"([+-]?)\s*(?=\.?[0-9])({_DIGITS})?(?:\.({_DIGITS})?)?(?:[eE]([+-]?{_DIGITS}))?"
)
_INFINITE: Final = re.compile(r"([+-]?)\s*(?:inf|infinity|∞)", re.IGNORECASE)
_VULGAR: Final = re.compile("[¼-¾⅐-⅞]")
_PUNCTUATION: Final = str.maketrans("−–⁄∕÷", "--///")
_HINTS: Final = (
    (r"[+-]?[0-9.]*,[0-9,.]*", "a comma is ambiguous; write 1.5 for a decimal or 1_500 for thousands"),
    (
        r"[+-]?[0-9]+(?:\s+[0-9]+\s*/\s*[0-9]+|\s*[¼-¾⅐-⅞])",
        "it could be a sum or a product; write one fraction, such as 7/5 for 1 + 2/5",
    ),
    (r"[+-]?[0-9.]+(?:\s+[0-9.]+)+", "remove the spaces, or group digits as in 1_000"),
    (r"[+-]?[0-9.]+\s*%", "write a percentage as a fraction, such as 5/100"),
    (r"(?s).*", "write an integer, a decimal such as 0.25 or 1e-12, a fraction such as 1/3, or inf"),
)


def parse_number(text: str) -> Rational | Infinity:
    """Return the exact value of an integer, decimal, fraction or infinity; an int if it is integral.

    >>> [parse_number(text) for text in ("0.1", "−1 / 3", "½", "1_000", "2.5e-3", "∞")]
    [1/10, -1/3, 1/2, 1000, 1/400, inf]
    """
    normalized = text.strip().translate(_PUNCTUATION)
    if _VULGAR.fullmatch(normalized.lstrip("+-")):
        normalized = unicodedata.normalize("NFKC", normalized).translate(_PUNCTUATION)
    parts = [_DECIMAL.fullmatch(part.strip()) for part in normalized.split("/", 1)]
    values = [_parse_decimal(part, text) for part in parts if part]
    if len(values) < len(parts):
        if infinite := _INFINITE.fullmatch(normalized):
            return -INF if infinite[1] == "-" else INF
        hint = next(hint for pattern, hint in _HINTS if re.fullmatch(pattern, normalized[:200]))
        raise InputError(f"{_quote_text(text)} is not a number: {hint}")
    if len(values) == 2 and not values[1]:
        raise InputError(f"{_quote_text(text)} divides by zero; write inf if that is meant")
    value = values[0] / values[1] if len(values) == 2 else values[0]
    return int(value.p) if value.q == 1 else value


def _parse_decimal(match: re.Match[str], text: str) -> fmpq:
    # fmpz, unlike int, reads any number of digits.
    sign, whole, fraction, exponent = (group.replace("_", "") for group in match.groups(""))
    shift = fmpz(exponent.lstrip("+") or 0)
    if abs(shift) > MAX_EXPONENT:
        raise InputError(f"the exponent of {_quote_text(text)} is too large (limit: ±{MAX_EXPONENT:,})")
    value = fmpz(whole + fraction) * fmpq(10) ** (int(shift) - len(fraction))
    return -value if sign == "-" else value


def _quote_text(text: str) -> str:
    return repr(text if len(text) <= 40 else f"{text[:24]}...{text[-12:]}")

"""The exceptions that exactcheck raises on purpose, and helpers for their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
lazy from difflib import get_close_matches

_MAX_LISTED_CHOICES = 16


class ExactcheckError(Exception):
    """Base class of every error that exactcheck raises on purpose."""


class InputError(ExactcheckError, ValueError):
    """The input is malformed. The message gives the location, the value and the fix."""


class EvaluationError(ExactcheckError):
    """An expression could not be evaluated."""

    #: The innermost failing subterm, with its bound variables. The evaluator sets it.
    subterm: str | None = None

    def format_with_subterm(self) -> str:
        return f"{self}, in {self.subterm}" if self.subterm else str(self)


class UndefinedError(EvaluationError, ArithmeticError):
    """A partial operation was applied outside its domain."""


class UndecidedError(EvaluationError):
    """The result could not be established within the precision, size and time limits."""


class SizeLimitError(UndecidedError):
    """An enumeration or a count of steps exceeds the limit that `max_size` sets."""


class UnsupportedError(UndecidedError):
    """An operation is not implemented for these operands, so no larger limit would help."""


class CertificateError(ExactcheckError):
    """A witness or certificate does not prove its claim."""


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Prefix `location` to the message of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def format_suggestion(name: str, known: Iterable[str]) -> str:
    """Return a suffix for an "unknown name" message: the closest of `known`, or all of them if few."""
    names = list(known)
    matches = [other for other in names if other.lower() == name.lower()] or get_close_matches(name, names, 1)
    if matches:
        return f"; did you mean {matches[0]!r}?"
    return f"; the choices are {', '.join(names)}" if 0 < len(names) <= _MAX_LISTED_CHOICES else ""

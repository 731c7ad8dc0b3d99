"""Read the fields of an untrusted witness. Every failure is a `CertificateError`."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn
lazy from string.templatelib import Template

from flint import fmpq, fmpz

from exactcheck.errors import CertificateError
from exactcheck.kernel.query import Witness
from exactcheck.models.rows import format_message


def reject_witness(message: Template) -> NoReturn:
    raise CertificateError(format_message(message))


def require(condition: bool, message: Template) -> None:
    """Reject the witness with `message` unless `condition` is true."""
    if not condition:
        reject_witness(message)


def read_field(witness: Witness, name: str) -> Any:
    """Return the unvalidated content of a required field."""
    if not (type(witness) is dict or isinstance(witness, Mapping)) or name not in witness:
        reject_witness(t"the witness has no field '{name}'")
    return witness[name]


def read_list(witness: Witness, name: str, length: int | None = None) -> Sequence[Any]:
    """Read a list of unvalidated items, such as nested witnesses."""
    value = read_field(witness, name)
    if not isinstance(value, list | tuple):
        if getattr(value, "ndim", 0) == 0:
            reject_witness(t"{name} must be a list, got {reprlib.repr(value)}")
        value = value.tolist()
    if length is not None and len(value) != length:
        reject_witness(t"{name} has {len(value)} entries, not {length}")
    items: Sequence[Any] = value
    return items


def read_integer(witness: Witness, name: str, below: int) -> int:
    """Read an integer in `range(below)`."""
    return read_integers({name: [read_field(witness, name)]}, name, 1, below)[0]


def read_integers(witness: Witness, name: str, length: int | None, below: int) -> tuple[int, ...]:
    """Read a list of integers in `range(below)`."""
    items = read_list(witness, name, length)
    for item in items:
        if type(item) is not int or not 0 <= item < below:
            reject_witness(t"{name} contains {reprlib.repr(item)}, not a natural number below {below}")
    return tuple(items)


def read_rationals(witness: Witness, name: str, length: int | None = None) -> tuple[fmpq, ...]:
    return tuple([x if type(x) is fmpq else _as_rational(x, name) for x in read_list(witness, name, length)])


def read_scaled(witness: Witness, length: int | None = None) -> tuple[Sequence[Any], int]:
    """Read the field `values`, and the positive `denominator` (default 1) that divides each of them.

    Integers stay integers, since arithmetic over a common denominator needs no gcd.
    """
    values = tuple(read_list(witness, "values", length))
    if not set(map(type, values)) <= {int, fmpz, fmpq}:
        values = read_rationals(witness, "values")  # Rejects the first entry of another type.
    if "denominator" not in witness:
        return values, 1
    denominator = _as_rational(witness["denominator"], "denominator")
    require(denominator.q == 1 and denominator.p > 0, t"denominator is {denominator}, not a positive integer")
    return values, int(denominator.p)


def _as_rational(value: Any, name: str) -> fmpq:
    if type(value) is fmpq:
        return value
    if type(value) is int or type(value) is fmpz:
        return fmpq(value)
    reject_witness(t"{name} contains {reprlib.repr(value)}, not a rational number")

"""Validate nested lists of probabilities and rewards, and make them sparse."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn
lazy from string.templatelib import Template

from flint import fmpq, fmpz

from exactcheck.errors import InputError

#: Pairs of a successor and its positive probability, in order of successor.
Row = tuple[tuple[int, fmpq], ...]
#: `rows[s][a]`
Rows = tuple[tuple[Row, ...], ...]
#: `rewards[s][a]`
Rewards = tuple[tuple[fmpq, ...], ...]
#: One probability for each state, or a mapping from successors to probabilities, or pairs of these.
RowLike = Sequence[Any] | Mapping[int, Any]

ZERO, ONE = fmpq(0), fmpq(1)
_MAX_VALUE_LENGTH = 60


def abbreviate_value(value: object) -> str:
    """Format `value` for an error message, abbreviated if long."""
    text = str(fmpz(value) if type(value) is int else value)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:25]}...{text[-25:]}"


def format_message(template: Template) -> str:
    """Render `template` with each interpolated value abbreviated."""
    return "".join(part if isinstance(part, str) else abbreviate_value(part.value) for part in template)


def reject_input(message: Template) -> NoReturn:
    raise InputError(format_message(message))


def require_rational(value: object, location: str) -> fmpq:
    """Convert `value` to `fmpq`, or raise an `InputError` that names `location`."""
    if isinstance(value, fmpq):
        return value
    if isinstance(value, int | fmpz):
        return fmpq(value)
    raise InputError(f"{location} is {abbreviate_value(value)}, but it must be a finite rational number")


def require_rationals(values: Iterable[object], location: str) -> tuple[fmpq, ...]:
    """Apply `require_rational` to each of `values`."""
    items = enumerate(values)
    return tuple([x if type(x) is fmpq else require_rational(x, f"{location}[{i}]") for i, x in items])


def raise_sum_error(location: str, mass: fmpq) -> NoReturn:
    """Report a distribution whose mass is not 1."""
    raise InputError(
        f"{location} sums to {abbreviate_value(mass)}, not 1; entries are exact and never renormalised, "
        'so write thirds as "1/3"'
    )


def validate_rows(rows: Sequence[Sequence[RowLike]], *, substochastic: bool = False) -> Rows:
    """Validate `P[s][a]` and make it sparse. Each row sums to 1, or to at most 1 if `substochastic`."""
    size = len(rows)
    if size == 0:
        raise InputError("P is empty; a model needs at least one state")
    result = []
    for state, choices in enumerate(rows):
        if len(choices) == 0:
            raise InputError(f"P[{state}] is empty; every state needs an action, if only a self-loop")
        sparse = [_validate_row(row, size, state, a, substochastic) for a, row in enumerate(choices)]
        result.append(tuple(sparse))
    return tuple(result)


def _validate_row(row: RowLike, size: int, state: int, action: int, substochastic: bool) -> Row:
    pairs: Iterable[tuple[int, Any]]
    if not isinstance(row, tuple | list) and isinstance(row, Mapping):
        pairs = _merge_pairs(row.items(), size, state, action)
    elif len(row) == 0 or type(row[0]) is tuple:
        pairs = _merge_pairs(row, size, state, action)
    elif len(row) == size:
        pairs = enumerate(row)
    else:
        raise InputError(f"P[{state}][{action}] has {len(row)} entries, but there are {size} states")
    entries = []
    mass = ZERO
    for successor, given in pairs:
        p = given if type(given) is fmpq else require_rational(given, f"P[{state}][{action}][{successor}]")
        if p:
            if p < ZERO:
                _raise_negative_error(state, action, successor, p)
            entries.append((successor, p))
            mass += p
    if mass != ONE:
        if not substochastic:
            raise_sum_error(f"P[{state}][{action}]", mass)
        if mass > ONE:
            reject_input(t"P[{state}][{action}] sums to {mass}, but it must be at most 1")
    return tuple(entries)


def _merge_pairs(pairs: Iterable[tuple[int, Any]], size: int, state: int, action: int) -> Row:
    """Sort by successor; the probabilities of a repeated successor add."""
    merged: dict[int, fmpq] = {}
    for successor, given in pairs:
        if type(successor) is not int or not 0 <= successor < size:
            reject_input(t"P[{state}][{action}] leads to {successor}, but the states are 0 to {size - 1}")
        p = given if type(given) is fmpq else require_rational(given, f"P[{state}][{action}][{successor}]")
        if successor in merged:
            if min(p, merged[successor]) < ZERO:
                _raise_negative_error(state, action, successor, min(p, merged[successor]))
            p += merged[successor]
        merged[successor] = p
    return tuple(sorted(merged.items()))


def _raise_negative_error(state: int, action: int, successor: int, p: fmpq) -> NoReturn:
    reject_input(t"P[{state}][{action}][{successor}] is {p}; a probability cannot be negative")


def validate_rewards(rewards: Sequence[Sequence[object]], rows: Rows, name: str) -> Rewards:
    """Validate a table that has one rational for each state and action of `rows`."""
    if len(rewards) != len(rows):
        raise InputError(f"{name} has {len(rewards)} entries, but P has {len(rows)} states")
    for state, choices in enumerate(rows):
        if (count := len(rewards[state])) != len(choices):
            reject_input(t"{name}[{state}] has {count} entries, but P[{state}] has {len(choices)} actions")
    return tuple([require_rationals(row, f"{name}[{state}]") for state, row in enumerate(rewards)])


def to_dense_row(row: Row, size: int) -> tuple[fmpq, ...]:
    """Return one probability for each of `size` states."""
    entries = [ZERO] * size
    for successor, p in row:
        entries[successor] = p
    return tuple(entries)


def compute_mean(row: Row, values: Sequence[fmpq]) -> fmpq:
    """Return the mean of `values` under the distribution `row`."""
    mean = ZERO
    for successor, p in row:
        mean += p * values[successor]
    return mean

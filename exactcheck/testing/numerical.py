"""Assertions that compare a solver's floats and policies with exact results."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import exactcheck as ec
from exactcheck.api.models import MDP
from exactcheck.errors import InputError
from exactcheck.interop.values import EpisodicValues, is_list, is_number, list_entries, to_exact_number
from exactcheck.numbers import INF, Infinity, Number, absolute, format_short

type _Index = tuple[int, ...]


def _read_tolerance(tol: object) -> Number:
    value = to_exact_number(tol, "tol")
    if value < 0 or value is INF:
        raise InputError(f"tol is {tol}, but it must be finite and nonnegative")
    return value


def _compute_distance(first: Number, second: Number) -> Number:
    if isinstance(first, Infinity) or isinstance(second, Infinity):
        return 0 if first is second else INF
    return absolute(first - second)


def _pair_entries(theirs: Any, exact: Any, index: _Index) -> Iterator[tuple[_Index, Any, Any]]:
    """Yield each index of two arrays of the same shape, with both entries."""
    __tracebackhide__ = True
    if not is_list(exact):
        if not (is_number(theirs) or isinstance(theirs, str) or getattr(theirs, "shape", None) == ()):
            raise AssertionError(f"{_format_index(index)}: expected a number, got {theirs!r}")
        yield index, theirs, exact
        return
    expected = list_entries(exact, "exact")
    if isinstance(theirs, Mapping) and theirs.keys() == set(range(len(expected))):
        theirs = [theirs[state] for state in range(len(expected))]
    actual = list_entries(theirs, "theirs") if is_list(theirs) else None
    if actual is None or len(actual) != len(expected):
        description = repr(theirs) if actual is None else len(actual)
        raise AssertionError(f"{_format_index(index)}: expected {len(expected)} entries, got {description}")
    for position, pair in enumerate(zip(actual, expected, strict=True)):
        yield from _pair_entries(*pair, (*index, position))


def _format_index(index: _Index) -> str:
    if len(index) == 1:
        return f"state {index[0]}"
    return "entry " + "".join(f"[{i}]" for i in index) if index else "the value"


def assert_close(theirs: Any, exact: Any, tol: object = 0, *, relative: bool = False) -> None:
    """Fail unless each of `theirs` is within `tol` of `exact`, or within `tol * |exact|` if `relative`.

    Both are numbers, or arrays of one shape. The comparison itself is exact. An infinity is close only
    to itself, and nan to nothing.

    >>> assert_close([0.5, 0.333], ["1/2", "1/3"], 1e-4)
    Traceback (most recent call last):
    AssertionError: state 1: got 0.333, but the exact value is 1/3; the gap is 1/3000 ≈ 0.000333333, above the tolerance 0.0001 (1 of 2 entries fail)
    """  # noqa: E501
    __tracebackhide__ = True
    tolerance, failures, count = _read_tolerance(tol), [], 0
    terminal = exact.terminal_states if isinstance(exact, EpisodicValues) else ()
    for index, actual, expected in _pair_entries(theirs, exact, ()):
        count += 1
        if index and index[0] in terminal and actual == 0:
            continue
        value = to_exact_number(expected, "exact")
        is_nan = actual != actual
        gap = INF if is_nan else _compute_distance(to_exact_number(actual, _format_index(index)), value)
        if gap is INF or gap > (tolerance * absolute(value) if relative else tolerance):
            failures.append((gap, index, actual, value))
    if failures:
        gap, index, actual, value = max(failures, key=lambda failure: failure[0])
        summary = f" ({len(failures)} of {count} entries fail)" if count > 1 else ""
        raise AssertionError(
            f"{_format_index(index)}: got {actual}, but the exact value is {format_short(value)}; the gap is "
            f"{format_short(gap)}, above the {'relative ' * relative}tolerance {tol}{summary}"
        )


def assert_optimal(
    M: MDP,
    policy: Any,
    gamma: object = None,
    *,
    horizon: int | None = None,
    average: bool = False,
    reach: Iterable[int] | None = None,
    until: Iterable[int] | None = None,
    direction: Literal["min", "max"] = "max",
    tol: object = 0,
) -> None:
    """Fail unless `policy` is within `tol` of optimal from every state. Any of several tied actions passes.

    The objective is one of: the value discounted by `gamma`; the reward over `horizon` steps, discounted if
    `gamma` is given, with `policy[h][s]` for each step; the `average` reward; the probability to `reach`
    some states; the total reward `until` some states. A policy may be stochastic.

    >>> M = MDP([[{0: 1}, {1: 1}], [{1: 1}]], [[1, 0], [2]])
    >>> assert_optimal(M, [1, 0], gamma=0.9)
    >>> assert_optimal(M, [0, 0], gamma=0.9)
    Traceback (most recent call last):
    AssertionError: state 0: the policy's value is 10, but the optimum is 18; the gap is 8, above the tolerance 0 (1 of 2 states fail). An optimal policy differs at state 0: action 1, not 0
    """  # noqa: E501
    __tracebackhide__ = True
    objectives = [gamma is not None or horizon is not None, average, reach is not None, until is not None]
    if (count := sum(objectives)) != 1:
        raise InputError(f"give exactly one objective, not {count}: gamma, horizon, average, reach or until")
    if direction not in ("min", "max"):
        raise InputError(f'direction is {direction!r}, but it must be "min" or "max"')
    tolerance, policy = _read_tolerance(tol), list_entries(policy, "policy")
    if horizon is not None and len(policy) != horizon:
        raise InputError(f"the policy must have one entry for each of {horizon} steps, not {len(policy)}")
    sign, find_policy = 1, None
    if reach is not None or until is not None:
        targets = list_entries(until if reach is None else reach, "the targets")
        evaluate = ec.total_reward if reach is None else ec.reach_probability
        actual = evaluate(ec.under_policy(M, policy), targets, direction)
        optimal = evaluate(M, targets, direction)
        optimise = ec.total_reward_policy if reach is None else ec.reach_policy
        find_policy = partial(optimise, M, targets, direction)
    else:
        if direction == "min":
            sign, M = -1, ec.scaled_rewards(M, -1)
        discount: Any = 1 if gamma is None else gamma
        if horizon is not None:
            actual = ec.finite_horizon_policy_value(M, policy, discount)[0]
            optimal = ec.finite_horizon_value(M, horizon, discount)[0]
        elif average:
            actual, optimal = ec.policy_gain(M, policy), ec.optimal_gain(M)
            find_policy = partial(ec.gain_optimal_policy, M)
        else:
            actual, optimal = ec.policy_value(M, policy, discount), ec.optimal_value(M, discount)
            find_policy = partial(ec.optimal_policy, M, discount)
    pairs = [[to_exact_number(sign * x) for x in pair] for pair in zip(actual, optimal, strict=True)]
    gaps = [_compute_distance(*pair) for pair in pairs]
    terminal = M.numbering.terminal_states if M.numbering else ()
    if failing := [state for state, gap in enumerate(gaps) if gap > tolerance and state not in terminal]:
        state = max(failing, key=gaps.__getitem__)
        value, optimum = map(format_short, pairs[state])
        is_deterministic = not any(map(is_list, policy))
        hint = _describe_difference(policy, find_policy()) if find_policy and is_deterministic else ""
        raise AssertionError(
            f"state {state}: the policy's value is {value}, but the optimum is {optimum}; the gap is "
            f"{format_short(gaps[state])}, above the tolerance {tol} "
            f"({len(failing)} of {len(gaps)} states fail){hint}"
        )


def _describe_difference(policy: list[Any], optimal: Any) -> str:
    pairs = enumerate(zip(policy, optimal, strict=True))
    differences = [f"state {s}: action {b}, not {a}" for s, (a, b) in pairs if a != b]
    return f". An optimal policy differs at {'; '.join(differences[:5])}{'; ...' * (len(differences) > 5)}"

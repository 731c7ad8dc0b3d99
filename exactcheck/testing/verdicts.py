"""Assertions on the verdict of a statement."""

from collections.abc import Iterable
from typing import Any

from exactcheck.api.commands import verify
from exactcheck.api.results import Result
from exactcheck.api.statements import Subject, Table
from exactcheck.errors import InputError, format_suggestion
from exactcheck.language.verdicts import PinStatus, Status, Verdict


def _assert_verdict(result: Result, expected: Verdict) -> Result:
    __tracebackhide__ = True
    if result.verdict != expected:
        raise AssertionError(f"the verdict is {result.verdict}, not {expected}\n{result}")
    if unmatched := [name for name, status in result.pins.items() if status != PinStatus.MATCHES]:
        raise AssertionError(f"the values of {', '.join(unmatched)} are not confirmed\n{result}")
    return result


def assert_holds(subject: Subject, instance: Table | None = None, **options: Any) -> Result:
    """Fail unless the instance satisfies every hypothesis and every claim. `options` are those of `verify`.

    A vacuous, undefined or undecided case fails, so a test cannot pass without evaluating the claims.
    """
    __tracebackhide__ = True
    return _assert_verdict(verify(subject, instance, **options), Verdict.HOLDS)


def assert_refuted(
    subject: Subject, instance: Table | None = None, *, claims: Iterable[str] = (), **options: Any
) -> Result:
    """Fail unless the instance satisfies every hypothesis and violates a claim, and all of `claims`."""
    __tracebackhide__ = True
    result = _assert_verdict(verify(subject, instance, **options), Verdict.REFUTED)
    for name in [claims] if isinstance(claims, str) else claims:
        if name not in result.claims:
            raise InputError(f"there is no claim {name!r}{format_suggestion(name, result.claims)}")
        if result.claims[name] != Status.FAILS:
            raise AssertionError(f"the claim {name} is not refuted\n{result}")
    return result

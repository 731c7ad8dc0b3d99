"""The result types of the Python commands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from exactcheck.errors import InputError
from exactcheck.formats.certificates import Certificate, write_certificate
from exactcheck.interop.values import Values
from exactcheck.language.verdicts import PinStatus, Verdict


@dataclass(frozen=True, kw_only=True)
class _Certifiable:
    certify: Callable[[], Certificate] | None = field(default=None, repr=False, compare=False)

    def certificate(self, path: str | PathLike[str] | None = None) -> Certificate:
        """Return the certificate that `check` replays, and write it to `path` if that is given."""
        if self.certify is None:
            raise InputError(f"{self!r} has no certificate")
        certificate = self.certify()
        if path is not None:
            write_certificate(Path(path), certificate)
        return certificate


@dataclass(frozen=True, kw_only=True)
class Result(_Certifiable):
    """A verdict. It is true if the statement holds and no pin differs, and prints as the command's report."""

    verdict: Verdict
    #: Statuses by name, as in the command's JSON.
    hypotheses: Mapping[str, str] = field(default_factory=dict)
    claims: Mapping[str, str] = field(default_factory=dict)
    pins: Mapping[str, str] = field(default_factory=dict)
    #: The named quantities.
    values: Mapping[str, Any] = field(default_factory=dict)
    #: The variables. From `search`, `audit` and `prove` it is the counterexample, if there is one.
    instance: Mapping[str, Any] | None = None
    #: The command's `--json` output.
    data: Mapping[str, Any] = field(default_factory=dict)
    report: str = ""
    #: From `search` on a Lean file: the text of a Lean file with the disproof, and a result for each theorem.
    disproof: str | None = None
    theorems: Sequence[Result] = ()

    def __bool__(self) -> bool:
        return Verdict(self.verdict).expectation == Verdict.HOLDS and set(self.pins.values()) <= {
            PinStatus.MATCHES
        }

    def __str__(self) -> str:
        return self.report

    def __repr__(self) -> str:
        return f"<Result: {self.verdict}>"


@dataclass(frozen=True, kw_only=True)
class Solution(_Certifiable):
    """The answer to a query. With free variables, `value` lists pieces: dicts with "where" and "value"."""

    value: Any
    #: An optimal policy, if requested.
    policy: Values[Any] | None = None
    #: The query in the statement language.
    expression: str = ""

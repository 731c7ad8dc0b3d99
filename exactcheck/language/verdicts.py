"""Verdicts and statuses. Their values are the strings of case files, certificates and JSON output."""

from enum import StrEnum, auto


class PlainStrEnum(StrEnum):
    """Its `repr` is that of its value, because the Python API documents these results as strings."""

    def __repr__(self) -> str:
        return repr(self.value)


class Verdict(PlainStrEnum):
    HOLDS = auto()
    REFUTED = auto()
    VACUOUS = auto()
    UNDEFINED = auto()
    UNDECIDED = auto()
    NOT_REFUTED = auto()
    PROVED = auto()
    #: Of a Lean statement with a counterexample whose Lean proof is incomplete.
    CANDIDATE = auto()
    #: Of a certificate that `check` does not accept.
    REJECTED = auto()

    @property
    def expectation(self) -> Verdict:
        """The value of a case's `expect` that this verdict satisfies."""
        return Verdict.HOLDS if self in (Verdict.NOT_REFUTED, Verdict.PROVED) else self


class Status(PlainStrEnum):
    """The result of one hypothesis or claim."""

    HOLDS = auto()
    FAILS = auto()
    UNDEFINED = auto()
    UNDECIDED = auto()


class PinStatus(PlainStrEnum):
    MATCHES = auto()
    DIFFERS = auto()
    UNDECIDED = auto()


class Agreement(PlainStrEnum):
    """Whether the verdict and the pins are those that the case expects."""

    YES = auto()
    NO = auto()
    UNDECIDED = auto()

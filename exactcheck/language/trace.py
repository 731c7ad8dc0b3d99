"""Record the comparisons that explain a formula's value, and format values. No verdict depends on this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from flint import arb

from exactcheck.errors import EvaluationError
from exactcheck.language.comparisons import ORDERS, Position, are_equal, pair_entries
from exactcheck.language.types import Value
from exactcheck.numbers import Infinity, Number, Real, Truth, format_short

MAX_FAILURES = 6
_GAP_BITS = 53
_SHOWN_ENTRIES = 8
_SHOWN_DEPTH = 4


@dataclass(frozen=True)
class ComparisonRecord:
    """One test inside a formula, at one assignment of its bound variables."""

    text: str
    truth: Truth
    bindings: Mapping[str, Value]
    #: Of a comparison: its operator and both sides, at `position` if they are lists.
    operator: str | None = None
    left: Value = None
    right: Value = None
    position: Position = ()
    #: Of a built-in predicate: the explanation of its result.
    reason: str | None = None

    @property
    def slack(self) -> Value:
        """The margin by which an inequality of finite numbers holds, negative if it fails; else None."""
        if self.operator not in ORDERS or isinstance(self.left, Infinity) or isinstance(self.right, Infinity):
            return None
        return self.right - self.left if self.operator in ("<", "<=") else self.left - self.right


@dataclass
class Trace:
    test_count: int = 0
    #: The number of tests against the formula. `failures` has the first `MAX_FAILURES` of them.
    failure_count: int = 0
    failures: list[ComparisonRecord] = field(default_factory=list)
    #: The supporting test with the least gap between its sides, after an estimate of that gap.
    tightest: tuple[Value, ComparisonRecord] | None = None

    def record_test(self, supports: bool, gap: Value, make_record: Callable[[], ComparisonRecord]) -> None:
        self.test_count += 1
        if not supports:
            self.failure_count += 1
            if len(self.failures) < MAX_FAILURES:
                self.failures.append(make_record())
        elif not self.tightest or (gap is not None and (self.tightest[0] is None or gap < self.tightest[0])):
            self.tightest = (gap, make_record())


def estimate_gap(left: Value, right: Value) -> Value:
    if isinstance(left, Infinity) or isinstance(right, Infinity):
        return None
    if type(left) is int and type(right) is int:
        return abs(left - right)
    try:
        # Exact subtraction of long fractions would cost more than the comparison that it describes.
        a, b = [x.enclose(_GAP_BITS) if isinstance(x, Real) else arb(x) for x in (left, right)]
    except EvaluationError:
        return None
    return abs(a - b).mid()


def find_critical_entry(symbol: str, a: Value, b: Value, truth: Truth) -> tuple[Position, Value, Value]:
    """Of a comparison of lists, the first pair of entries that fails, or else the closest pair."""
    whole = ((), a, b)
    if symbol not in ORDERS and (symbol != "==" or truth is True):
        return whole
    try:
        pairs = pair_entries(a, b)
        if truth is not True:
            test = ORDERS.get(symbol, are_equal)
            return next((pair for pair in pairs if test(pair[1], pair[2]) is truth), whole)
        gaps = ((gap, pair) for pair in pairs if (gap := estimate_gap(pair[1], pair[2])) is not None)
        closest = min(gaps, key=lambda entry: entry[0], default=None)
        return closest[1] if closest else next(pair_entries(a, b), whole)
    except EvaluationError:
        return whole


def format_value(value: Value, format_number: Callable[[Number], str] = format_short, depth: int = 0) -> str:
    """Format any value briefly. Inside a list or a record, a number is formatted compactly."""
    if type(value) in (tuple, dict) and depth > _SHOWN_DEPTH:
        return "…"
    if type(value) is tuple:
        parts = [format_compact_value(entry, depth + 1) for entry in value[:_SHOWN_ENTRIES]]
        omitted = [f"… {len(value) - _SHOWN_ENTRIES:,} more"] if len(value) > _SHOWN_ENTRIES else []
        return f"[{', '.join(parts + omitted)}]"
    if type(value) is dict:
        fields = (f"{name}: {format_compact_value(x, depth + 1)}" for name, x in value.items())
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Number):
        return format_number(value)
    return f"<{type(value).__name__} with {value.size} states>" if hasattr(value, "size") else repr(value)


def format_compact_value(value: Value, depth: int = 0) -> str:
    """As `format_value`, with either the exact form of a number or its decimal, not both."""
    return format_value(value, _format_compact_number, depth)


def _format_compact_number(number: Number) -> str:
    exact, _, decimal = format_short(number).replace(" = ", " ≈ ").partition("≈ ")
    return f"≈{decimal}" if decimal and not 0 < len(exact) <= 20 else exact.strip()


def format_bindings(bindings: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} = {format_compact_value(x)}" for name, x in bindings.items() if name[0] != "_")

"""The only call of z3: SMT-LIB text in, FLINT values out. Its answers are proposals, never verdicts.

z3 runs in its own thread while the caller waits. In the main thread it would delay signal handlers until the
native call returns, and lose a `KeyboardInterrupt` raised in one of its bindings' finalizers.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum, auto
from threading import Event, Thread
from time import monotonic
from typing import Any, Final, assert_never

from flint import fmpq, fmpq_poly
lazy import z3

#: z3 gets this many seconds to notice a timeout, and as many for an interrupt. Then it is no longer awaited.
_GRACE_PERIOD: Final = 0.25
#: In seconds. z3 stores its timeout as a 32-bit count of milliseconds.
_MAX_TIMEOUT: Final = 4_000_000


class SmtStatus(StrEnum):
    SAT = auto()
    UNSAT = auto()
    UNKNOWN = auto()


class SmtStrategy(StrEnum):
    #: z3's own choice of tactic, for quantifiers and for mixed integer and real terms.
    DEFAULT = auto()
    #: z3's core solver, without preprocessing. It accepts integers.
    CORE = auto()
    #: Cylindrical algebraic decomposition, for polynomials over the reals.
    NLSAT = auto()
    #: z3's default portfolio for polynomials over the reals.
    QF_NRA = auto()


@dataclass(frozen=True)
class SmtResult:
    status: SmtStatus
    #: z3's own count of its work, which unlike time is reproducible.
    step_count: int = 0
    #: If `status` is SAT, the value of each requested variable; an approximation if it is irrational.
    values: dict[str, fmpq] = field(default_factory=dict)
    #: For each variable with an irrational value, a polynomial that has this value as a root.
    polynomials: dict[str, fmpq_poly] = field(default_factory=dict)


@dataclass
class SmtSession:
    """Keeps a z3 context between calls: one is slow to create, and its history affects later answers."""

    #: A context is not thread-safe, so a call removes it from this list while using it.
    idle_contexts: list[Any] = field(default_factory=list)


def solve_smt(
    script: str,
    variables: Collection[str],
    *,
    timeout: float,
    strategy: SmtStrategy,
    step_limit: int = 0,
    digits: int = 40,
    session: SmtSession | None = None,
) -> SmtResult:
    """Check the declarations and assertions in `script`, and return the values of the numeric `variables`.

    The status is UNKNOWN after `timeout` seconds or `step_limit` steps (0 for no limit). An irrational value
    is approximated to `digits` decimal places. Any thread may call this, and Ctrl-C raises as usual.
    """
    timeout = min(max(timeout, 0.001), _MAX_TIMEOUT)
    create_context = z3.Context  # Imports z3 before the timeout starts.
    try:
        context = session.idle_contexts.pop() if session else None
    except IndexError:
        context = None
    outcome: SmtResult | Exception = SmtResult(SmtStatus.UNKNOWN)
    finished = Event()

    def run_solver() -> None:
        nonlocal context, outcome
        try:
            context = context or create_context()
            options = {"rlimit": step_limit, "timeout": int(1000 * timeout), "ctrl_c": False}
            outcome = _check_script(_create_solver(strategy, context), options, script, variables, digits)
        except Exception as error:
            outcome = error
        context = context if session else None
        finished.set()

    try:
        Thread(target=run_solver, name="z3", daemon=True).start()
        if not finished.wait(timeout + _GRACE_PERIOD):
            return SmtResult(SmtStatus.UNKNOWN)
    finally:
        # z3 ignores an interrupt that precedes its check, so repeat it. The context is not reused.
        deadline = monotonic() + _GRACE_PERIOD
        while not finished.is_set() and monotonic() < deadline:
            if active_context := context:
                active_context.interrupt()
            finished.wait(0.005)
    if isinstance(outcome, Exception):
        raise outcome
    if session:
        session.idle_contexts.append(context)
    return outcome


def _create_solver(strategy: SmtStrategy, context: Any) -> Any:
    match strategy:
        case SmtStrategy.DEFAULT:
            return z3.Solver(ctx=context)
        case SmtStrategy.CORE:
            return z3.SimpleSolver(context)
        case SmtStrategy.NLSAT:
            return z3.Tactic("qfnra-nlsat", context).solver()
        case SmtStrategy.QF_NRA:
            return z3.SolverFor("QF_NRA", context)
    assert_never(strategy)


def _check_script(
    solver: Any, options: dict[str, int], script: str, variables: Collection[str], digits: int
) -> SmtResult:
    solver.set(**options)
    solver.from_string(script)
    initial_count = _get_step_count(solver)
    result = SmtResult(SmtStatus(repr(solver.check())), _get_step_count(solver) - initial_count)
    if result.status is SmtStatus.SAT:
        model = solver.model()
        declarations = {declaration.name(): declaration for declaration in model.decls()}
        for name in variables:
            # The model omits a variable whose value does not matter.
            value = model[declarations[name]] if name in declarations else z3.IntVal(0, solver.ctx)
            if z3.is_algebraic_value(value):
                result.polynomials[name] = fmpq_poly([fmpq(c.as_string()) for c in value.poly()])
                value = value.approx(digits)
            result.values[name] = fmpq(value.as_string())
    return result


def _get_step_count(solver: Any) -> int:
    return int(dict(iter(solver.statistics())).get("rlimit count", 0))

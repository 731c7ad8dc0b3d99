"""The z3 call: values, limits, threads and Ctrl-C."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
import z3
from flint import fmpq

from exactcheck.solvers import smt
from exactcheck.solvers.smt import SmtSession, SmtStatus, SmtStrategy, solve_smt

# Forty distinct integers among 39 values: unsatisfiable, and exponential for z3.
PIGEONHOLE = "".join(
    [f"(declare-const x{i} Int) (assert (<= 1 x{i} 39))" for i in range(40)]
    + [f"(assert (distinct x{i} x{j}))" for i, j in combinations(range(40), 2)]
)


def solve_for_x(assertion, strategy=SmtStrategy.QF_NRA, **options):
    script = f"(declare-const x Real) (declare-const unused Real) (assert {assertion})"
    return solve_smt(script, ["x", "unused"], timeout=60, strategy=strategy, **options)


@pytest.mark.parametrize("strategy", SmtStrategy)
def test_rational_values_are_exact(strategy):
    result = solve_for_x("(= (* 3 x) (- 7))", strategy)
    assert (result.status, result.polynomials) == (SmtStatus.SAT, {})
    assert result.values == {"x": fmpq(-7, 3), "unused": 0}
    assert solve_for_x("(< x 1 x)", strategy).status is SmtStatus.UNSAT


def test_an_irrational_value_has_an_approximation_and_a_polynomial():
    result = solve_for_x("(and (> x 0) (= (* x x) 2))", SmtStrategy.NLSAT, digits=30)
    assert result.polynomials["x"].coeffs() == [-2, 0, 1]
    assert result.values["x"] > 0
    assert abs(result.values["x"] ** 2 - 2) < fmpq(3, 10**30)


def test_the_default_strategy_accepts_quantifiers_over_mixed_terms():
    # n is the least integer above 7/2.
    script = """(declare-const n Int) (assert (> (to_real n) 3.5))
        (assert (forall ((k Int)) (=> (> (to_real k) 3.5) (<= n k))))"""
    assert solve_smt(script, ["n"], timeout=60, strategy=SmtStrategy.DEFAULT).values == {"n": 4}


def test_the_step_limit_is_reproducible():
    first, second = (
        solve_smt(PIGEONHOLE, [], timeout=60, strategy=SmtStrategy.CORE, step_limit=50_000) for _ in range(2)
    )
    assert first == second
    assert first.status is SmtStatus.UNKNOWN
    assert first.step_count > 0


@pytest.mark.parametrize("timeout", [-1, 0, 0.1])
def test_a_timeout_gives_unknown_and_leaves_the_session_usable(timeout):
    session = SmtSession()
    result = solve_smt(PIGEONHOLE, [], timeout=timeout, strategy=SmtStrategy.CORE, session=session)
    assert result.status is SmtStatus.UNKNOWN
    assert solve_for_x("(= x 1)", session=session).values["x"] == 1


def test_the_timeout_holds_when_z3_ignores_it(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(smt, "_check_script", lambda *_: released.wait())
    session = SmtSession()
    result = solve_smt("", [], timeout=0.01, strategy=SmtStrategy.CORE, session=session)
    released.set()
    assert (result.status, session.idle_contexts) == (SmtStatus.UNKNOWN, [])


def test_a_malformed_script_raises_in_the_caller():
    with pytest.raises(z3.Z3Exception, match="unknown constant y"):
        solve_for_x("(= x y)")


@pytest.mark.parametrize("session", [None, SmtSession()], ids=["no session", "shared session"])
def test_concurrent_calls_get_their_own_answers(session):
    def find_square_root(n):
        return solve_for_x(f"(and (> x 0) (= (* x x) {n * n}))", session=session).values["x"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(find_square_root, range(1, 25))) == list(range(1, 25))


INTERRUPTED_PROGRAM = """
import signal, sys, threading, z3
from exactcheck.solvers.smt import SmtStrategy, solve_smt

def announce_check(solver, check=z3.Solver.check):
    print("checking", flush=True)
    return check(solver)

z3.Solver.check = announce_check
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    solve_smt(sys.argv[1], [], timeout=3600, strategy=SmtStrategy.CORE)
except KeyboardInterrupt:
    for thread in threading.enumerate()[1:]:
        thread.join()
    print("interrupted")
"""


def test_ctrl_c_raises_keyboard_interrupt_and_stops_z3():
    command = [sys.executable, "-c", INTERRUPTED_PROGRAM, PIGEONHOLE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "checking\n"
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "interrupted\n"
        finally:
            process.kill()

"""FLINT's working precision is shared by all threads, so one module guards it."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import arb, ctx, fmpq

from exactcheck.numbers import enclose, exp, format_decimal, sqrt, use_precision
from exactcheck.numbers.graph import enclose_node


@pytest.fixture
def pool():
    """Four threads that switch as often as the interpreter allows."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as executor:
        yield executor
    sys.setswitchinterval(interval)


def test_nested_blocks_restore_the_precision_after_an_error():
    initial = ctx.prec
    with use_precision(100):
        with pytest.raises(KeyError), use_precision(300):
            raise KeyError
        assert ctx.prec == 100
    assert ctx.prec == initial


def test_each_thread_computes_at_its_own_precision(pool):
    def measure_mantissas(bits):
        with use_precision(bits):
            return {(arb(1) / 3).mid().man_exp()[0].bit_length() for _ in range(200)}

    initial, precisions = ctx.prec, range(101, 301, 2)
    assert list(pool.map(measure_mantissas, precisions)) == [{bits} for bits in precisions]
    assert ctx.prec == initial


def test_concurrent_close_comparisons_are_decided(pool):
    def compare_with_tangent(n):
        x = fmpq(1, n**9)
        return exp(x) > 1 + x, format_decimal(exp(x) - 1, 30)

    initial, inputs = ctx.prec, range(100, 400)
    assert list(pool.map(compare_with_tangent, inputs)) == list(map(compare_with_tangent, inputs))
    assert ctx.prec == initial


def test_a_shared_number_never_loses_accuracy(pool):
    precisions = [3000, 64, 1000, 200] * 2
    for n in range(2, 30):
        x = exp(sqrt(n) + sqrt(2 * n + 1)) + 1
        balls = pool.map(enclose, [x] * len(precisions), precisions)
        assert all(ball.rel_accuracy_bits() >= bits for ball, bits in zip(balls, precisions, strict=True))
        assert enclose_node(x.node, 64).rel_accuracy_bits() >= 3000


def exit_with_precision():
    initial = ctx.prec
    with use_precision(64):
        sys.exit(initial)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_inherits_no_lock_or_precision_from_another_thread():
    entered = threading.Event()

    def hold_precision():
        with use_precision(200):
            entered.set()
            threading.Event().wait(0.2)

    initial, thread = ctx.prec, threading.Thread(target=hold_precision)
    thread.start()
    entered.wait()
    child = multiprocessing.get_context("fork").Process(target=exit_with_precision, daemon=True)
    child.start()
    child.join(60)
    thread.join()
    assert child.exitcode == initial

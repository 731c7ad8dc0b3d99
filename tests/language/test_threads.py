"""Evaluators in different threads share Python's recursion limit."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from exactcheck import catalogue
from exactcheck.formats.cases import read_case
from exactcheck.language.functions import Function
from tests.support.statements import verify_tables


def test_recursion_stays_possible_when_an_earlier_thread_finishes():
    """Thread 0 enters first and leaves first, while thread 1 has 3,000 more levels to descend."""
    entered, released = [[threading.Event(), threading.Event()] for _ in range(2)]

    def pause(index):
        entered[index].set()
        return released[index].wait(60)

    def get_verdict(index):
        statement = {
            "define": {"f(k)": f"k == 3000 or ((k != 10 or pause({index})) and f(k + 1))"},
            "claim": {"returns": "f(0)"},
        }
        registry = catalogue.get_registry().with_overrides([Function("pause(index: nat) -> bool", pause)])
        return verify_tables(read_case({"statement": statement}, vocabulary=registry)).verdict

    limit, futures = sys.getrecursionlimit(), []
    with ThreadPoolExecutor(2) as pool:
        for index in range(2):
            futures.append(pool.submit(get_verdict, index))
            assert entered[index].wait(60)
        verdicts = []
        for event, future in zip(released, futures, strict=True):
            event.set()
            verdicts.append(future.exception() or future.result())
    assert verdicts == ["holds", "holds"]
    assert sys.getrecursionlimit() == limit

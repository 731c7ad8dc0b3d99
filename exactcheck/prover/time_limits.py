"""Keep the prover within its time limit, which is in CPU seconds so that machine load changes no verdict."""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import NamedTuple

from exactcheck.formats.cases import Case
from exactcheck.runtime.deadline import Deadline
from exactcheck.runtime.interrupts import call_until
from exactcheck.runtime.processes import call_in_worker

DEFAULT_SECONDS = 30.0
_LEMMA_SHARE, _SEARCH_SHARE = 0.75, 0.9
#: A worker is killed this long after the limit. An import that is under way is not interrupted.
_GRACE_SECONDS = 2.0


class Deadlines(NamedTuple):
    #: The earliest, which leaves time to reach an unresolved region and search it for a counterexample.
    lemmas: Deadline
    #: Leaves time to check a proof, or to describe the unresolved region.
    search: Deadline
    total: Deadline


def call_with_time_limit[T](function: Callable[[Case, Deadlines], T], case: Case, seconds: float) -> T:
    """Return `function(case, deadlines)`, or raise `DeadlineExceededError` after `seconds`.

    The call runs in a worker, because only killing a process stops a FLINT call. A statement with user
    functions cannot be sent there, since they exist only in this process.
    """
    call: Callable[[], T] = partial(_call_with_deadlines, function, case, seconds)
    if case.statement.declarations.vocabulary.overrides:
        return call()
    return call_in_worker(call, cpu_seconds=seconds + _GRACE_SECONDS)


def _call_with_deadlines[T](function: Callable[[Case, Deadlines], T], case: Case, seconds: float) -> T:
    deadlines = make_deadlines(seconds)
    return call_until(deadlines.total, partial(function, case, deadlines), "the evaluation of the case")


def make_deadlines(seconds: float) -> Deadlines:
    shares = (_LEMMA_SHARE, _SEARCH_SHARE, 1)
    return Deadlines(*(Deadline.after(share * seconds, process_time) for share in shares))

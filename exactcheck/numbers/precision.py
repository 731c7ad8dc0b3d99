"""The only access to FLINT's working precision, which is one variable shared by all threads."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock

from flint import ctx

_LOCK = RLock()
# A forked child must not inherit a lock, and a precision, that belong to a thread it does not have.
os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


@contextmanager
def use_precision(bits: int) -> Iterator[None]:
    """Run the block's ball arithmetic at `bits` bits, then restore the previous precision.

    Blocks may nest. Other threads wait to enter theirs, so a block must not `yield` or wait for a thread.
    Outside any block, balls are still rigorous, but their width depends on what other threads are doing.
    """
    with _LOCK:
        previous = ctx.prec
        try:
            ctx.prec = bits
            yield
        finally:
            ctx.prec = previous


def call_with_precision[T](bits: int, function: Callable[[T, int], None], argument: T) -> None:
    """Call `function(argument, bits)` as if under `use_precision`, without a generator's overhead."""
    with _LOCK:
        previous = ctx.prec
        try:
            ctx.prec = bits
            function(argument, bits)
        finally:
            ctx.prec = previous


def get_precision() -> int:
    """Return the precision, in bits, of the enclosing `use_precision` block."""
    return ctx.prec

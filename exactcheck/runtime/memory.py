"""Raise `MemoryError` shortly before memory runs out, because FLINT aborts when an allocation fails."""

import mmap
import os
import resource
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_INTERVAL_SECONDS = 0.02
#: More than can be allocated and filled between two checks.
_RESERVE_BYTES = 96 << 20
_MAX_PHYSICAL_FRACTION = 0.8


@contextmanager
def guard_memory() -> Iterator[None]:
    """Raise `MemoryError` in the block, once, when address space or physical memory is nearly exhausted."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    physical_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    max_bytes = max(_MAX_PHYSICAL_FRACTION * physical_bytes, _get_peak_bytes())

    def check_memory(*_: object) -> None:
        if _get_peak_bytes() > max_bytes or not _has_reserve():
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise MemoryError

    previous_handler = signal.signal(signal.SIGPROF, check_memory)
    previous_timer = signal.setitimer(signal.ITIMER_PROF, _INTERVAL_SECONDS, _INTERVAL_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)
        signal.setitimer(signal.ITIMER_PROF, *previous_timer)


def _get_peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _has_reserve() -> bool:
    """Mapping pages without touching them is free, and fails under `ulimit -v` as an allocation would."""
    try:
        mmap.mmap(-1, _RESERVE_BYTES, mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True
